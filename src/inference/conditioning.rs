//! From an observation to the nearest condition that the network was trained on.
//!
//! The two may differ, since the weights always use the observation itself.

use ndarray::{Array2, ArrayView2};

use crate::error::{Result, ensure, rounded};
use crate::flow::{Description, Noise};
use crate::problem::{Measurement, Observation, list_names};

/// Noise carries a measured value this many sigma past the range of the true ones.
const NOISE_REACH: f64 = 2.0;
/// This far outside the prior's range, a value has five sixths of its likelihood cut off.
const FAR_SIGMA: f64 = 1.0;
/// A value this many times the largest true one is far outside, however wide its error.
const FAR_RATIO: f64 = 2.0;
/// In standard deviations of an observable's logarithm.
const USUAL_DEVIATIONS: f64 = 3.0;

/// Measured values outside the prior's range, in words.
#[derive(Default)]
pub(super) struct Outliers {
    pub far: Vec<String>,
    pub near: Vec<String>,
}

pub(super) struct Conditioning<'a> {
    pub observation: &'a Observation,
    /// One row: the values, and then their sigmas. A flow for exact observables has no use for it.
    pub condition: Array2<f64>,
    pub description: &'a Description,
    /// Each error bar, or lack of one, of a kind that the network never saw.
    pub strange_errors: Vec<String>,
    /// The observation, with no error narrower than the network knows.
    pub widened: Observation,
}

impl<'a> Conditioning<'a> {
    pub(super) fn new(description: &'a Description, observation: &'a Observation) -> Result<Self> {
        let count = description.observables.len();
        ensure!(
            observation.dim() == count,
            Argument,
            "observation has {} values; this flow needs {count}: {}",
            observation.dim(),
            list_names(&description.observables)
        );

        let mut conditioning = Self {
            observation,
            condition: Array2::zeros((1, 2 * count)),
            description,
            strange_errors: Vec::new(),
            widened: observation.clone(),
        };
        let Some(noise) = &description.noise else {
            return Ok(conditioning);
        };
        conditioning.widened =
            observation.with_relative_errors_of_at_least(noise.relative_errors[0]);
        let mut measurements = observation.measurements().iter().peekable();
        for index in 0..count {
            let observable = Observable {
                name: &description.observables[index].name,
                range: description.observable_ranges[index],
                usual_limit: description.observable_scalings[index].undo(USUAL_DEVIATIONS),
                may_be_missing: noise.missing[index] > 0.0,
                noise,
            };
            let measured = measurements.next_if(|measured| measured.index == index);
            let (value, sigma) = observable.nearest_known(measured);
            conditioning.condition[[0, index]] = value;
            conditioning.condition[[0, count + index]] = sigma;
            conditioning.strange_errors.extend(observable.strange_error(measured));
        }
        Ok(conditioning)
    }

    /// The measured values that lie outside the range of the training set and of `predictions`,
    /// which may reach further under other model settings.
    pub(super) fn outliers(&self, predictions: &[ArrayView2<'_, f64>]) -> Outliers {
        let mut outliers = Outliers::default();
        for measured in self.observation.measurements() {
            let Measurement { index, value, .. } = *measured;
            let [mut least, mut most] = self.description.observable_ranges[index];
            for &predicted in predictions.iter().flat_map(|y| y.column(index)) {
                (least, most) = (least.min(predicted), most.max(predicted));
            }
            let edge = value.clamp(least, most);
            if edge != value {
                let is_many_times = least > 0.0 && value > FAR_RATIO * most;
                let is_far = measured.residual(edge).abs() > FAR_SIGMA || is_many_times;
                let list = if is_far { &mut outliers.far } else { &mut outliers.near };
                let name = &self.description.observables[index].name;
                list.push(format!(
                    "{name} is {value:?}, and the prior ends at about {:?}",
                    rounded(edge)
                ));
            }
        }
        outliers
    }
}

/// What the network knows of one observable.
struct Observable<'a> {
    name: &'a str,
    range: [f64; 2],
    /// Few true values exceed it.
    usual_limit: f64,
    may_be_missing: bool,
    noise: &'a Noise,
}

impl Observable<'_> {
    fn nearest_known(&self, measured: Option<&Measurement>) -> (f64, f64) {
        let [least, most] = self.range;
        let [narrowest, widest] = self.noise.relative_errors;
        let (value, sigma) =
            measured.map_or((least.midpoint(most), f64::INFINITY), Measurement::moments);
        let says_nothing = sigma >= most || sigma >= self.usual_limit.max(widest * value);
        if says_nothing && self.may_be_missing {
            return (f64::NAN, f64::INFINITY);
        }
        let sigma = sigma.min(most);
        let value = value.clamp(least - NOISE_REACH * sigma, most + NOISE_REACH * sigma);
        let value = value.max(sigma / widest);
        (value, sigma.max(narrowest * value))
    }

    fn strange_error(&self, measured: Option<&Measurement>) -> Option<String> {
        let name = self.name;
        let Some(measured) = measured else {
            return (!self.may_be_missing)
                .then(|| format!("{name} was always observed in training"));
        };
        let [narrowest, widest] = self.noise.relative_errors;
        let (value, sigma) = measured.moments();
        (!(narrowest..=widest).contains(&(sigma / value))).then(|| {
            format!(
                "{name} is {value:?} +- {sigma:?}, and the network knows relative errors from \
                 {narrowest} to {widest}"
            )
        })
    }
}
