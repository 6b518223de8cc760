//! One planet's interior, or the reason why it has none.

use anyhow::{Context, ensure};
use exoflow::catalogue::{Cause, Omission, Planet};
use exoflow::{Config, Error, Flow, Model, Observation, Posterior, Threads, Verdict};
use ndarray::aview2;
use serde::{Deserialize, Serialize};

use crate::shared;
use crate::table::to_digits;

/// The ending of a column at each of [`Posterior::LEVELS`].
pub const LEVEL_NAMES: [&str; Posterior::LEVELS.len()] = ["p02", "p16", "p50", "p84", "p98"];
pub const OBSERVABLES: [&str; 4] = ["m_tot", "r_tot", "si_fe", "mg_fe"];
/// Just above Neptune's. A planet of iron, rock and liquid water stays below 3.
const GIANT_RADIUS_EARTH: f64 = 4.0;
const SIGNIFICANT_DIGITS: usize = 5;
/// A trusted fit whose medians miss the data by more than this gets a remark.
const TENSION_SIGMAS: f64 = 2.0;

const TRUSTED: &str = "trusted";

/// What became of a row.
#[derive(Clone, Serialize, Deserialize)]
pub struct Fit {
    /// A verdict, or the kind of reason why there is none.
    pub status: String,
    /// Empty if there is nothing to say.
    pub remark: String,
    /// Whether the user must look at it: a doubtful verdict, or a row that could not be read.
    pub is_doubtful: bool,
    /// Only if the planet was fitted.
    pub diagnostics: Option<Diagnostics>,
    /// For each of the posterior's columns, at [`Posterior::LEVELS`]. Only a trusted fit has any.
    pub quantiles: Vec<Vec<Option<f64>>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Diagnostics {
    pub ln_z: Option<f64>,
    pub ln_z_error: Option<f64>,
    pub ess: u64,
    pub model_calls: usize,
}

pub struct Fitter<'a> {
    config: &'a Config,
    pub model: Box<dyn Model>,
    pub flow: Flow,
    mass_bounds: [f64; 2],
}

impl Fit {
    pub fn is_trusted(&self) -> bool {
        self.status == TRUSTED
    }

    pub fn omitted(omission: &Omission) -> Self {
        let is_doubtful = omission.cause == Cause::Invalid;
        Self { is_doubtful, ..Self::without_numbers(omission.cause, &omission.reason) }
    }

    fn without_numbers(status: impl ToString, remark: impl ToString) -> Self {
        Self {
            status: status.to_string(),
            remark: remark.to_string(),
            is_doubtful: false,
            diagnostics: None,
            quantiles: Vec::new(),
        }
    }

    fn failed(cause: &Error) -> Self {
        Self { is_doubtful: true, ..Self::without_numbers("failed", cause) }
    }

    fn of(posterior: &Posterior) -> exoflow::Result<Self> {
        let is_trusted = posterior.verdict() == Verdict::Trusted;
        let quantiles = |column| -> exoflow::Result<_> {
            let values = posterior.quantiles(column, &Posterior::LEVELS)?;
            Ok(values.into_iter().map(rounded).collect())
        };
        let columns = if is_trusted { posterior.columns().len() } else { 0 };
        let evidence = posterior.evidence().ok();
        // The status has the verdict, and a trusted one's reason would be the same in every row.
        let remarks = posterior.remarks().get(usize::from(is_trusted)..).unwrap_or_default();
        Ok(Self {
            status: posterior.verdict().to_string().replace(' ', "_"),
            remark: remarks.join("; "),
            is_doubtful: !is_trusted,
            diagnostics: Some(Diagnostics {
                ln_z: evidence.and_then(|ln_z| rounded(ln_z.value)),
                ln_z_error: evidence.and_then(|ln_z| rounded(ln_z.error)),
                ess: posterior.ess() as u64,
                model_calls: posterior.model_calls(),
            }),
            quantiles: (0..columns).map(quantiles).collect::<Result<_, _>>()?,
        })
    }
}

impl<'a> Fitter<'a> {
    pub fn new(config: &'a Config) -> anyhow::Result<Self> {
        ensure!(
            !config.gives("observation") && !config.gives("spectrum"),
            "the config has an [observation] or a [[spectrum]], and here the planets give the \
             data; leave it out"
        );
        for key in ["retrieval.method", "retrieval.checkpoint"] {
            ensure!(
                !config.gives(key),
                "{key} is given, and these planets are fitted by a trained flow; leave it out, or \
                 use `exoflow retrieve`"
            );
        }
        let not_interior =
            "model.kind is not \"interior\"; use `exoflow retrieve` for other models";
        let model = shared::model(config)?;
        let observables = model.quantities().observables.iter().map(|it| it.name.as_str());
        ensure!(observables.eq(OBSERVABLES), not_interior);
        let flow = config.flow()?.context(not_interior)?;
        Ok(Self { config, mass_bounds: model.prior()?.bounds()[0], model, flow })
    }

    /// The row of a planet that is plainly not of the model's kind, and so is not worth a fit.
    pub fn screen(&self, planet: &Planet) -> Option<Fit> {
        let (mass, radius) = (planet.mass, planet.radius);
        let [least, most] = self.mass_bounds;
        if radius.value - radius.sigma_minus > GIANT_RADIUS_EARTH {
            let remark = format!(
                "the radius is {:.1} Earth radii, and the model has no gas to make more than \
                 {GIANT_RADIUS_EARTH}",
                radius.value
            );
            return Some(Fit::without_numbers("giant", remark));
        }
        let is_outside =
            mass.value + mass.sigma_plus < least || mass.value - mass.sigma_minus > most;
        is_outside.then(|| {
            let remark = format!(
                "the mass is {} Earth masses, over one error outside the prior's {least} to {most}",
                to_digits(mass.value, SIGNIFICANT_DIGITS)
            );
            Fit::without_numbers("outside_prior", remark)
        })
    }

    /// An error is one that any planet would meet. A planet's own is in its [`Fit`].
    pub fn fit(
        &self,
        planet: &Planet,
        threads: Threads,
    ) -> exoflow::Result<(Fit, Option<Posterior>)> {
        let observation = match planet.observation() {
            Ok(observation) => observation,
            Err(cause) => return Ok((Fit::failed(&cause), None)),
        };
        match self.flow.posterior(
            &observation,
            Some(&*self.model),
            self.config.retrieval(),
            threads,
        ) {
            Ok(posterior) => {
                let tension = tension(&posterior, planet, &observation)?;
                let posterior = posterior.with_config(self.config).with_remarks(tension.as_slice());
                Ok((Fit::of(&posterior)?, Some(posterior)))
            }
            Err(cause @ (Error::Numerical(_) | Error::Internal(_))) => {
                Ok((Fit::failed(&cause), None))
            }
            Err(cause) => Err(cause),
        }
    }

    /// The names of a posterior's columns.
    pub fn columns(&self) -> Vec<&str> {
        let quantities = self.model.quantities();
        quantities.parameters.iter().chain(&quantities.derived).map(|it| it.name.as_str()).collect()
    }
}

/// A verdict asks only whether some planet of the prior fits. This asks it of the typical one.
fn tension(
    posterior: &Posterior,
    planet: &Planet,
    observation: &Observation,
) -> exoflow::Result<Option<String>> {
    if posterior.verdict() != Verdict::Trusted {
        return Ok(None);
    }
    let mut medians = [0.0; OBSERVABLES.len()];
    let mut measured = medians;
    let mut comparisons = Vec::new();
    for (at, (name, given)) in OBSERVABLES.into_iter().zip(planet.observables()).enumerate() {
        medians[at] = posterior.quantiles(posterior.column(name)?, &[0.5])?[0];
        measured[at] = given.map_or(medians[at], |given| given.value);
        if given.is_some() {
            comparisons.push(format!("{name} {:.2} for {:.2}", medians[at], measured[at]));
        }
    }
    let ln_likelihoods = observation.ln_likelihoods(aview2(&[measured, medians]))?;
    let sigmas = (2.0 * (ln_likelihoods[0] - ln_likelihoods[1])).sqrt();
    Ok((sigmas > TENSION_SIGMAS).then(|| {
        format!(
            "the medians miss the data by {sigmas:.1} sigma jointly ({}), so the prior or the \
             model shapes this result",
            comparisons.join(", ")
        )
    }))
}

/// `None` unless it is finite, as in JSON.
fn rounded(value: f64) -> Option<f64> {
    Some(to_digits(value, SIGNIFICANT_DIGITS)).filter(|value| value.is_finite())
}
