//! Named quantities, each fixed or free, and given as itself or as its logarithm.

use std::f64::consts::LN_10;
use std::ops::Index;

use indexmap::IndexMap;

use super::settings::Parameter;
use crate::error::{Error, Result, ensure};
use crate::numerics::real::Real;
use crate::numerics::spelling::closest;
use crate::problem::{Factor, Prior, Quantity, Rejection};

const LOG_PREFIX: &str = "log10_";

/// The values that a quantity can take.
#[derive(Debug, Clone, Copy)]
pub(super) enum Domain {
    Any,
    Positive,
    NonNegative,
    Fraction,
}

impl Domain {
    fn holds(self, value: f64) -> bool {
        value.is_finite()
            && match self {
                Self::Any => true,
                Self::Positive => value > 0.0,
                Self::NonNegative => value >= 0.0,
                Self::Fraction => (0.0..=1.0).contains(&value),
            }
    }

    fn wording(self) -> &'static str {
        match self {
            Self::Any => "finite",
            Self::Positive => "finite and positive",
            Self::NonNegative => "finite and not negative",
            Self::Fraction => "from 0 to 1",
        }
    }
}

/// Where a quantity is among the [`Values`].
#[derive(Debug, Clone, Copy)]
pub(super) struct Slot(usize);

/// Every quantity at one point, with logarithms undone.
pub(super) struct Values<R>(Vec<R>);

impl<R> Index<Slot> for Values<R> {
    type Output = R;

    fn index(&self, slot: Slot) -> &R {
        &self.0[slot.0]
    }
}

struct Entry {
    /// Without the prefix of a logarithm.
    name: String,
    is_logarithm: bool,
    parameter: Parameter,
    /// The unit and domain, once a part of the model has asked for it.
    meaning: Option<(&'static str, Domain)>,
}

impl Entry {
    fn key(&self) -> String {
        let prefix = if self.is_logarithm { LOG_PREFIX } else { "" };
        format!("{prefix}{}", self.name)
    }

    fn value_of<R: Real>(&self, given: R) -> R {
        if self.is_logarithm { (given * LN_10).exp() } else { given }
    }

    fn bounds(&self) -> [f64; 2] {
        match self.parameter {
            Parameter::Fixed(value) => [self.value_of(value); 2],
            Parameter::Free(bounds) => bounds.map(|bound| self.value_of(bound)),
        }
    }

    fn check(&self, domain: Domain) -> Result<()> {
        let (key, name) = (self.key(), &self.name);
        let [lower, upper] = self.bounds();
        let given = match self.parameter {
            Parameter::Fixed(value) => format!("{value:?}"),
            Parameter::Free(bounds) => {
                ensure!(
                    bounds[0] < bounds[1] && (bounds[1] - bounds[0]).is_finite(),
                    Config,
                    "model.parameters.{key} is {bounds:?}; give finite bounds, the lower first, or \
                     one number to fix it"
                );
                format!("{bounds:?}")
            }
        };
        // A prior may start at zero, which it never draws.
        let starts_well = domain.holds(lower) || lower == 0.0;
        let hint =
            if lower < 0.0 { format!(", or be given as {LOG_PREFIX}{name}") } else { "".into() };
        ensure!(
            starts_well && domain.holds(upper),
            Config,
            "model.parameters.{key} is {given}; {name} must be {}{hint}",
            domain.wording()
        );
        Ok(())
    }
}

/// The table `[model.parameters]`. Each part of the model claims the names that it knows.
pub(super) struct Parameters {
    entries: Vec<Entry>,
    asked: Vec<String>,
    missing: Vec<String>,
}

impl Parameters {
    pub(super) fn new(given: &IndexMap<String, Parameter>) -> Result<Self> {
        let mut entries: Vec<Entry> = Vec::new();
        for (key, &parameter) in given {
            let name = key.strip_prefix(LOG_PREFIX).unwrap_or(key).to_owned();
            ensure!(
                entries.iter().all(|entry| entry.name != name),
                Config,
                "model.parameters has both {name} and {LOG_PREFIX}{name}; keep one"
            );
            entries.push(Entry { is_logarithm: name != *key, name, parameter, meaning: None });
        }
        Ok(Self { entries, asked: Vec::new(), missing: Vec::new() })
    }

    /// The names that were given, without the prefix of a logarithm.
    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|entry| entry.name.as_str())
    }

    pub(super) fn optional(
        &mut self,
        name: &str,
        unit: &'static str,
        domain: Domain,
    ) -> Option<Slot> {
        self.asked.push(name.to_owned());
        let index = self.names().position(|given| given == name)?;
        self.entries[index].meaning = Some((unit, domain));
        Some(Slot(index))
    }

    pub(super) fn or(
        &mut self,
        default: f64,
        name: &str,
        unit: &'static str,
        domain: Domain,
    ) -> Slot {
        self.optional(name, unit, domain).unwrap_or_else(|| {
            self.entries.push(Entry {
                name: name.to_owned(),
                is_logarithm: false,
                parameter: Parameter::Fixed(default),
                meaning: Some((unit, domain)),
            });
            Slot(self.entries.len() - 1)
        })
    }

    /// If it is missing, [`Self::check`] says so, once it can tell that from a typing slip.
    pub(super) fn required(&mut self, name: &str, unit: &'static str, domain: Domain) -> Slot {
        if self.optional(name, unit, domain).is_none() {
            self.missing.push(name.to_owned());
        }
        self.or(f64::NAN, name, unit, domain)
    }

    /// Refuses what no part has claimed, what is missing, and impossible values.
    pub(super) fn check(&self) -> Result<()> {
        if let Some(unknown) = self.entries.iter().find(|entry| entry.meaning.is_none()) {
            let remedy = match closest(&unknown.name, self.asked.iter().map(String::as_str)) {
                Some(choice) => format!("did you mean `{choice}`?"),
                None => {
                    "a gas is given as in vmr_H2O, and docs/atmosphere.md lists the rest".into()
                }
            };
            let key = unknown.key();
            return Err(Error::Config(format!("model.parameters.{key} is unknown; {remedy}")));
        }
        ensure!(
            self.missing.is_empty(),
            Config,
            "[model.parameters] lacks {}; give each a number to fix it, or [lower, upper] to make \
             it free",
            self.missing.join(", ")
        );
        self.meanings().try_for_each(|(entry, _, domain)| entry.check(domain))
    }

    fn meanings(&self) -> impl Iterator<Item = (&Entry, &'static str, Domain)> {
        self.entries.iter().filter_map(|entry| {
            let (unit, domain) = entry.meaning?;
            Some((entry, unit, domain))
        })
    }

    pub(super) fn is_free(&self, slot: Slot) -> bool {
        matches!(self.entries[slot.0].parameter, Parameter::Free(_))
    }

    /// The least and greatest value under the prior.
    pub(super) fn bounds(&self, slot: Slot) -> [f64; 2] {
        self.entries[slot.0].bounds()
    }

    /// The columns of `theta`.
    pub(super) fn free(&self) -> Vec<Quantity> {
        let mut quantities = Vec::new();
        for (entry, unit, _) in self.meanings() {
            if let Parameter::Free(_) = entry.parameter {
                let is_log_of_unit = entry.is_logarithm && !unit.is_empty();
                let unit = if is_log_of_unit { format!("log10({unit})") } else { unit.to_owned() };
                quantities.push(Quantity { name: entry.key(), unit });
            }
        }
        quantities
    }

    pub(super) fn prior(&self) -> Result<Prior> {
        let mut factors = Vec::new();
        for entry in &self.entries {
            if let Parameter::Free([lower, upper]) = entry.parameter {
                factors.push(Factor::Uniform { index: factors.len(), lower, upper });
            }
        }
        ensure!(
            !factors.is_empty(),
            Unavailable,
            "this model has no free parameter; give one as [lower, upper] in [model.parameters]"
        );
        Prior::new(factors)
    }

    /// `theta` gives the value of each column, by its index.
    pub(super) fn values<R: Real>(
        &self,
        theta: impl Fn(usize) -> R,
    ) -> Result<Values<R>, Rejection> {
        let mut values = Vec::with_capacity(self.entries.len());
        let mut columns = 0;
        for (entry, _, domain) in self.meanings() {
            let value = match entry.parameter {
                Parameter::Fixed(value) => R::from(entry.value_of(value)),
                Parameter::Free(_) => {
                    columns += 1;
                    entry.value_of(theta(columns - 1))
                }
            };
            if !domain.holds(value.value()) {
                let (name, wording) = (&entry.name, domain.wording());
                let reason = format!("{name} is {:?}; it must be {wording}", value.value());
                return Err(Rejection::Unphysical(reason));
            }
            values.push(value);
        }
        Ok(Values(values))
    }

    /// Each corner of the prior of these quantities. The others are at their lower bounds.
    pub(super) fn corners(&self, slots: &[Slot]) -> impl Iterator<Item = Values<f64>> {
        (0..1_usize << slots.len()).map(move |corner| {
            let mut values: Vec<f64> = self.entries.iter().map(|entry| entry.bounds()[0]).collect();
            for (bit, &slot) in slots.iter().enumerate() {
                values[slot.0] = self.bounds(slot)[corner >> bit & 1];
            }
            Values(values)
        })
    }
}
