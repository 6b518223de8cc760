//! What a flow is to learn from a source. It is settled before the first row is read.

use super::TrainingOptions;
use super::options::{Conditions, MAX_ROWS};
use super::source::{Columns, Feed};
use crate::error::{Error, Result, ensure};
use crate::flow::description::Description;
use crate::flow::limits::{MAX_DIM, MAX_OBSERVABLES};
use crate::flow::noise::Noise;
use crate::flow::preprocess::{ParameterMap, Scaling, Tally};
use crate::problem::{Quantity, list_names};

/// A flow needs two columns, so p(y) of a single observable has independent noise beside it. That
/// is then integrated out, like any observable that was not observed.
pub(crate) const PADDING: &str = "padding";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Target {
    /// The parameters, given the observables.
    Posterior,
    /// The observables, given nothing.
    Predictive,
}

pub(super) struct Plan {
    pub target: Target,
    /// The flow's own, which for p(y) are not the source's.
    pub columns: Columns,
    /// The number of parameters in a row of the source.
    pub given_dim: usize,
    /// Each column's scaling, but for its mean and spread.
    pub unscaled: Vec<Scaling>,
    noise: Option<Noise>,
}

impl Plan {
    pub(super) fn new(feed: &Feed<'_>, target: Target, options: &TrainingOptions) -> Result<Self> {
        let given = &feed.columns;
        let is_noisy = target == Target::Posterior
            && match options.conditions {
                Some(conditions) => conditions == Conditions::Noisy,
                None => feed.is_simulated || options.sigmas.is_some(),
            };
        let noise = is_noisy.then(|| noise_of(&given.observables, options)).transpose()?;
        let columns = match target {
            Target::Posterior => given.clone(),
            Target::Predictive => over_observables(given)?,
        };
        ensure_size(feed.len, &columns)?;

        let mut known = [&given.parameters[..], &given.observables].concat();
        if given.parameters.is_empty() {
            known.extend(options.parameters.iter().map(|name| Quantity::new(name, "")));
        }
        // One config may serve a table and a model, which has no use for the table's names.
        if !(is_noisy && given.prior.is_some()) {
            ensure_known("logarithmic", &options.logarithmic, &known)?;
        }
        if !feed.is_simulated {
            ensure_known("units", options.units.keys(), &known)?;
        }

        if given.prior.is_none() && target == Target::Posterior {
            ensure_known("bounds", options.bounds.keys(), &given.parameters)?;
        }

        let is_listed = |quantity: &Quantity| options.logarithmic.contains(&quantity.name);
        let parameters = columns.parameters.iter().map(|it| match columns.prior {
            Some(_) => Scaling::unscaled(false, None),
            None => Scaling::unscaled(is_listed(it), options.bounds.get(&it.name).copied()),
        });
        // Absolute errors can make a measured value negative, and relative ones never do.
        let is_logarithmic = |it| noise.as_ref().map_or_else(|| is_listed(it), Noise::is_relative);
        let observables =
            columns.observables.iter().map(|it| Scaling::unscaled(is_logarithmic(it), None));
        let unscaled = parameters.chain(observables).collect();
        Ok(Self { target, columns, given_dim: given.parameters.len(), unscaled, noise })
    }

    /// The number of values that the network gets for one condition.
    pub(super) fn feature_len(&self) -> usize {
        Noise::feature_len(self.noise.as_ref(), self.columns.observables.len())
    }

    /// For a value that its column's tally would not take.
    pub(super) fn refusal(&self, place: &str, column: usize, value: f64) -> Error {
        let fault = format!("{place}, {}, is {value}", self.name(column));
        if !value.is_finite() {
            Error::Argument(format!("{fault}; a parameter must be finite"))
        } else if let Some(bounds) = self.unscaled[column].bounds {
            Error::Argument(format!("{fault}; widen its training.bounds from {bounds:?}"))
        } else if self.noise.is_some() && column >= self.columns.parameters.len() {
            Error::Unavailable(format!(
                "{fault}; relative errors need positive observables, so give training.sigmas"
            ))
        } else {
            Error::Argument(format!("{fault}; a column in training.logarithmic must be positive"))
        }
    }

    pub(super) fn describe(&self, tallies: &[Tally]) -> Result<Description> {
        let Columns { parameters, observables, prior, model_settings } = self.columns.clone();
        let dim = parameters.len();
        let scaling_of = |(column, tally): (usize, &Tally)| {
            let noise = column.checked_sub(dim).zip(self.noise.as_ref());
            let scaling =
                tally.scaling(noise.map_or(0.0, |(index, noise)| noise.usual_sigma(index)));
            let name = self.name(column);
            ensure!(scaling.is_valid(), Argument, "the values of {name} overflow; rescale them");
            Ok(scaling)
        };
        let mut scalings: Vec<Scaling> =
            tallies.iter().enumerate().map(scaling_of).collect::<Result<_>>()?;
        let mut ranges: Vec<[f64; 2]> = tallies.iter().map(|tally| tally.range).collect();
        let (observable_scalings, observable_ranges) =
            (scalings.split_off(dim), ranges.split_off(dim));
        Ok(Description {
            parameters,
            parameter_ranges: prior.as_ref().map_or(ranges, |prior| prior.ranges()),
            parameter_map: prior.map_or(ParameterMap::Scaled(scalings), ParameterMap::Prior),
            observables,
            observable_ranges,
            observable_scalings,
            noise: self.noise.clone(),
            model_settings,
            training: String::new(),
        })
    }

    fn name(&self, column: usize) -> &str {
        let Columns { parameters, observables, .. } = &self.columns;
        &parameters.get(column).unwrap_or_else(|| &observables[column - parameters.len()]).name
    }
}

fn noise_of(observables: &[Quantity], options: &TrainingOptions) -> Result<Noise> {
    ensure!(!observables.is_empty(), Argument, "y is empty, so it can have no noise; give it");
    ensure_known("missing", options.missing.keys(), observables)?;
    let share = |quantity: &Quantity| options.missing.get(&quantity.name).copied().unwrap_or(0.0);
    let missing = observables.iter().map(share).collect();
    Ok(match &options.sigmas {
        None => Noise { relative_errors: options.relative_errors, missing, sigmas: Vec::new() },
        Some(sigmas) => Noise {
            relative_errors: options.sigma_factors,
            missing,
            sigmas: sigmas.for_each_of(observables.len(), &options.spectra)?,
        },
    })
}

fn over_observables(given: &Columns) -> Result<Columns> {
    let mut parameters = given.observables.clone();
    ensure!(!parameters.is_empty(), Argument, "y is empty; give the observables of the table");
    if parameters.len() == 1 {
        parameters.push(Quantity::new(PADDING, ""));
    }
    Ok(Columns { parameters, observables: Vec::new(), prior: None, ..given.clone() })
}

fn ensure_size(rows: Option<usize>, columns: &Columns) -> Result<()> {
    let (dim, observables) = (columns.parameters.len(), columns.observables.len());
    ensure!(
        (2..=MAX_DIM).contains(&dim) && observables <= MAX_OBSERVABLES,
        Argument,
        "the training set has {dim} parameters and {observables} observables; a flow needs 2 to \
         {MAX_DIM} parameters and at most {MAX_OBSERVABLES} observables"
    );
    let rows = rows.unwrap_or(0);
    ensure!(
        rows <= MAX_ROWS,
        Argument,
        "the training set has {rows} rows; the limit is {MAX_ROWS}"
    );
    Ok(())
}

fn ensure_known<'a>(
    key: &str,
    names: impl IntoIterator<Item = &'a String>,
    known: &[Quantity],
) -> Result<()> {
    for name in names {
        ensure!(
            known.iter().any(|quantity| quantity.name == *name),
            Config,
            "training.{key} names \"{name}\"; the choices are {}",
            list_names(known)
        );
    }
    Ok(())
}
