//! The noise that a flow is trained on, and how a value with its error becomes a condition.

use rand::Rng;
use serde::{Deserialize, Serialize};

use super::preprocess::Scaling;
use crate::numerics::normal;
use crate::numerics::random::Stream;

/// The scaled relative error runs from minus this to this, which gives it about unit variance.
const ERROR_FEATURE_SPAN: f64 = 1.7;
/// Relative errors lie in this range.
pub(super) const RELATIVE_ERROR_LIMITS: [f64; 2] = [1e-6, 10.0];
/// And factors on a usual error bar in this.
pub(super) const SIGMA_FACTOR_LIMITS: [f64; 2] = [1e-3, 1e3];
/// The widest relative error over the narrowest. Below it, drawing by rejection would crawl.
pub(super) const MIN_ERROR_SPAN: f64 = 1.1;
/// A true value may be as small as sigma over this. The posterior loses what lies below.
const MAX_SIGMA_PER_TRUE_VALUE: f64 = 300.0;
/// No draw falls further from the truth than this many sigma, to a part in a billion.
const MAX_DEVIATION: f64 = 6.0;

/// The errors of the observations that a flow knows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Noise {
    /// The range of sigma over its entry in [`Self::sigmas`] or, with none, over the measured
    /// value.
    pub relative_errors: [f64; 2],
    /// For each observable, how often it is not observed.
    pub missing: Vec<f64>,
    /// Each observable's usual error bar, or empty.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sigmas: Vec<f64>,
}

impl Noise {
    pub(super) fn are_valid_errors([least, most]: [f64; 2]) -> bool {
        RELATIVE_ERROR_LIMITS[0] <= least
            && MIN_ERROR_SPAN * least <= most
            && most <= RELATIVE_ERROR_LIMITS[1]
    }

    pub(super) fn are_valid_factors([least, most]: [f64; 2]) -> bool {
        SIGMA_FACTOR_LIMITS[0] <= least && least <= most && most <= SIGMA_FACTOR_LIMITS[1]
    }

    pub(super) fn is_valid_sigma(sigma: f64) -> bool {
        sigma > 0.0 && sigma.is_finite()
    }

    /// Whether it can serve observables of these scalings and ranges.
    pub(super) fn suits(&self, scalings: &[Scaling], ranges: &[[f64; 2]]) -> bool {
        let are_valid_errors = if self.is_relative() {
            Self::are_valid_errors(self.relative_errors) && ranges.iter().all(|it| it[0] > 0.0)
        } else {
            Self::are_valid_factors(self.relative_errors)
                && self.sigmas.len() == scalings.len()
                && self.sigmas.iter().copied().all(Self::is_valid_sigma)
        };
        are_valid_errors
            && self.missing.len() == scalings.len()
            && self.missing.iter().all(|share| (0.0..1.0).contains(share))
            && scalings.iter().all(|scaling| scaling.log == self.is_relative())
    }

    /// Whether the error bars are shares of the measured values.
    pub fn is_relative(&self) -> bool {
        self.sigmas.is_empty()
    }

    /// Zero for relative errors, which have none.
    pub(super) fn usual_sigma(&self, observable: usize) -> f64 {
        self.sigmas.get(observable).copied().unwrap_or(0.0)
    }

    /// The narrowest and widest error bar that the flow knows for this measured value.
    pub(crate) fn sigma_range(&self, observable: usize, value: f64) -> [f64; 2] {
        let unit = self.sigmas.get(observable).copied().unwrap_or(value.abs());
        self.relative_errors.map(|share| share * unit)
    }

    /// The number of values that the network gets for a condition of so many observables.
    pub(super) fn feature_len(noise: Option<&Self>, observables: usize) -> usize {
        observables
            * noise.map_or(1, |noise| noise.used_features().iter().filter(|&&it| it).count())
    }

    /// Of the scaled value, its scaled error, and a flag for "not observed". A spectrum is long, so
    /// it goes without those that never change.
    fn used_features(&self) -> [bool; 3] {
        let [least, most] = self.relative_errors;
        let may_be_missing = self.missing.iter().any(|&share| share > 0.0);
        [true, least < most, self.is_relative() || may_be_missing]
    }

    pub(super) fn write_features(
        &self,
        scalings: &[Scaling],
        condition: &[f64],
        features: &mut Vec<f64>,
    ) {
        let (values, sigmas) = condition.split_at(scalings.len());
        let [least, most] = self.relative_errors;
        let (used, ln_span) = (self.used_features(), (most / least).ln());
        for (index, (&value, &sigma)) in values.iter().zip(sigmas).enumerate() {
            let all = if sigma.is_infinite() {
                [0.0, ERROR_FEATURE_SPAN, 1.0]
            } else {
                let share = (sigma / self.sigma_range(index, value)[0]).ln() / ln_span;
                [scalings[index].apply(value), ERROR_FEATURE_SPAN * (2.0 * share - 1.0), 0.0]
            };
            features.extend(all.into_iter().zip(used).filter_map(|(it, used)| used.then_some(it)));
        }
    }

    /// Fills `condition` with measured values, and then their sigmas. A sigma is infinite if its
    /// observable is not observed.
    pub(super) fn measure(&self, truths: &[f64], stream: &mut Stream, condition: &mut [f64]) {
        let (values, sigmas) = condition.split_at_mut(truths.len());
        // Real error bars rise and fall together. Drawn one by one, they would never all be small.
        let (level, scatter): (f64, f64) = stream.random();
        let [least, most] = self.relative_errors;
        let ln_span = (most / least).ln();
        for (index, &truth) in truths.iter().enumerate() {
            (values[index], sigmas[index]) = if stream.random_bool(self.missing[index]) {
                (f64::NAN, f64::INFINITY)
            } else if self.is_relative() {
                self.measure_relative(truth, stream)
            } else {
                let share = level + scatter * (stream.random::<f64>() - level);
                let sigma = self.sigmas[index] * least * (share * ln_span).exp();
                (truth + sigma * normal::draw(stream), sigma)
            };
        }
    }

    /// The range limits sigma relative to the *measured* value. A limit relative to the truth would
    /// tell the network that the truth exceeds sigma over that limit, and so cut the posterior.
    fn measure_relative(&self, truth: f64, stream: &mut Stream) -> (f64, f64) {
        let [least, most] = self.relative_errors;
        let narrowest = least / (1.0 + MAX_DEVIATION * least);
        let widest = (most / (1.0 - MAX_DEVIATION * most).max(0.0)).min(MAX_SIGMA_PER_TRUE_VALUE);
        let ln_span = (widest / narrowest).ln();
        // The chance of acceptance is the same for every truth, so the prior is not bent.
        loop {
            let sigma = narrowest * (ln_span * stream.random::<f64>()).exp();
            let value = 1.0 + sigma * normal::draw(stream);
            if (least * value..=most * value).contains(&sigma) {
                return (truth * value, truth * sigma);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    /// Of two truths that are equally likely beforehand, a measurement must favour each by its
    /// likelihood alone, even at the widest errors.
    #[test]
    fn sigma_says_nothing_of_the_truth() {
        let noise = Noise { relative_errors: [0.005, 0.4], missing: vec![0.0], sigmas: Vec::new() };
        let stream = &mut Stream::seed_from_u64(1);
        let mut hits_per_likelihood = |truth: f64| {
            let measurements = (0..1_000_000).map(|_| noise.measure_relative(truth, stream));
            measurements
                .filter(|(value, sigma)| {
                    (0.95..1.05).contains(value) && (0.33..0.37).contains(sigma)
                })
                .map(|(value, sigma)| (0.5 * ((value - truth) / sigma).powi(2)).exp())
                .sum::<f64>()
        };
        let ratio = hits_per_likelihood(0.6) / hits_per_likelihood(1.1);
        assert!((ratio - 1.0).abs() < 0.08, "{ratio}");
    }
}
