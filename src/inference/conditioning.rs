//! From an observation to the nearest condition that the network was trained on.
//!
//! The two may differ, since the weights always use the observation itself.

use ndarray::{Array2, ArrayView2};

use crate::error::{Result, ensure, rounded};
use crate::flow::{Description, Noise};
use crate::numerics::normal;
use crate::problem::{Measurement, Observation, list_names};

/// Noise carries a measured value this many sigma past the range of the true ones.
const NOISE_REACH: f64 = 2.0;
/// This far outside the prior's range, a value has five sixths of its likelihood cut off.
const FAR_SIGMA: f64 = 1.0;
/// A value this many times the largest true one is far outside, however wide its error.
const FAR_RATIO: f64 = 2.0;
/// In standard deviations of an observable's logarithm.
const USUAL_DEVIATIONS: f64 = 3.0;
/// In this share of right spectra, noise alone carries some bin too far outside its range.
const FALSE_ALARMS: f64 = 1e-3;
/// An error bar that was rounded may miss a range by this factor.
const SIGMA_SLACK: f64 = 1.01;
const MAX_LISTED: usize = 4;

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
            observation.with_errors_of_at_least(|it| noise.sigma_range(it.index, it.value)[0]);
        let reach = chance_reach(description).max(NOISE_REACH);
        let mut measurements = observation.measurements().iter().peekable();
        for index in 0..count {
            let observable = Observable { index, description, noise };
            let measured = measurements.next_if(|measured| measured.index == index);
            let (value, sigma) = observable.nearest_known(measured, reach);
            conditioning.condition[[0, index]] = value;
            conditioning.condition[[0, count + index]] = sigma;
            conditioning.strange_errors.extend(observable.strange_error(measured));
        }
        abridge(&mut conditioning.strange_errors);
        Ok(conditioning)
    }

    /// The measured values that lie outside the range of the training set and of `predictions`,
    /// which may reach further under other model settings.
    pub(super) fn outliers(&self, predictions: &[ArrayView2<'_, f64>]) -> Outliers {
        let mut outliers = Outliers::default();
        let far_sigma = chance_reach(self.description).max(FAR_SIGMA);
        for measured in self.observation.measurements() {
            let Measurement { index, value, .. } = *measured;
            let [mut least, mut most] = self.description.observable_ranges[index];
            for &predicted in predictions.iter().flat_map(|y| y.column(index)) {
                (least, most) = (least.min(predicted), most.max(predicted));
            }
            let edge = value.clamp(least, most);
            if edge != value {
                let is_many_times =
                    !self.description.has_sigmas() && least > 0.0 && value > FAR_RATIO * most;
                let is_far = measured.residual(edge).abs() > far_sigma || is_many_times;
                let list = if is_far { &mut outliers.far } else { &mut outliers.near };
                let name = &self.description.observables[index].name;
                list.push(format!(
                    "{name} is {value:?}, and the prior ends at about {:?}",
                    rounded(edge)
                ));
            }
        }
        abridge(&mut outliers.far);
        abridge(&mut outliers.near);
        outliers
    }
}

/// How many sigma past its range chance carries the worst bin of a spectrum. Zero for other flows.
fn chance_reach(description: &Description) -> f64 {
    let share = FALSE_ALARMS / description.observables.len() as f64;
    if description.has_sigmas() { -normal::quantile(share) } else { 0.0 }
}

/// A spectrum may have thousands of remarks of one kind.
fn abridge(remarks: &mut Vec<String>) {
    if let Some(more @ 1..) = remarks.len().checked_sub(MAX_LISTED) {
        remarks.truncate(MAX_LISTED);
        remarks.push(format!("and {more} more like these"));
    }
}

/// What the network knows of one observable.
struct Observable<'a> {
    index: usize,
    description: &'a Description,
    noise: &'a Noise,
}

impl Observable<'_> {
    /// A value and its sigma. The value lies at most `reach` sigma outside the training range.
    fn nearest_known(&self, measured: Option<&Measurement>, reach: f64) -> (f64, f64) {
        let [least, most] = self.description.observable_ranges[self.index];
        let scaling = self.description.observable_scalings[self.index];
        let (value, sigma) =
            measured.map_or((least.midpoint(most), f64::INFINITY), Measurement::moments);
        let within_reach = |sigma: f64| value.clamp(least - reach * sigma, most + reach * sigma);

        if !self.noise.is_relative() {
            let [narrowest, widest] = self.noise.sigma_range(self.index, value);
            let sigma = sigma.clamp(narrowest, widest);
            return match measured {
                Some(_) => (within_reach(sigma), sigma),
                None if self.may_be_missing() => (f64::NAN, f64::INFINITY),
                None => (scaling.mean, sigma),
            };
        }
        let [narrowest, widest] = self.noise.relative_errors;
        let usual_limit = scaling.undo(USUAL_DEVIATIONS);
        let says_nothing = sigma >= most || sigma >= usual_limit.max(widest * value);
        if says_nothing && self.may_be_missing() {
            return (f64::NAN, f64::INFINITY);
        }
        let sigma = sigma.min(most);
        let value = within_reach(sigma).max(sigma / widest);
        (value, sigma.max(narrowest * value))
    }

    fn strange_error(&self, measured: Option<&Measurement>) -> Option<String> {
        let name = &self.description.observables[self.index].name;
        let Some(measured) = measured else {
            return (!self.may_be_missing())
                .then(|| format!("{name} was always observed in training"));
        };
        let (value, sigma) = measured.moments();
        let known = if self.noise.is_relative() {
            let [narrowest, widest] = self.noise.relative_errors;
            let is_known = (narrowest..=widest).contains(&(sigma / value));
            (!is_known).then(|| format!("relative errors from {narrowest} to {widest}"))
        } else {
            let [narrowest, widest] = self.noise.sigma_range(self.index, value).map(rounded);
            let is_known = (narrowest / SIGMA_SLACK..=widest * SIGMA_SLACK).contains(&sigma);
            (!is_known).then(|| format!("errors from {narrowest:?} to {widest:?}"))
        };
        known
            .map(|known| format!("{name} is {value:?} +- {sigma:?}, and the network knows {known}"))
    }

    fn may_be_missing(&self) -> bool {
        self.noise.missing[self.index] > 0.0
    }
}
