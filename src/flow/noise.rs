//! The noise that a flow is trained on, and how a value with its error becomes a condition.

use rand::Rng;
use serde::{Deserialize, Serialize};

use super::preprocess::Scaling;
use crate::numerics::normal;
use crate::numerics::random::Stream;

/// The scaled value, its scaled relative error, and a flag for "not observed".
pub(super) const FEATURES_PER_OBSERVABLE: usize = 3;
/// The scaled relative error runs from minus this to this, which gives it about unit variance.
const ERROR_FEATURE_SPAN: f64 = 1.7;
/// Relative errors lie in this range.
pub(super) const RELATIVE_ERROR_LIMITS: [f64; 2] = [1e-6, 10.0];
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
    /// The range of sigma over the measured value, which is drawn log-uniformly.
    pub relative_errors: [f64; 2],
    /// For each observable, how often it is not observed.
    pub missing: Vec<f64>,
}

impl Noise {
    pub(super) fn are_valid_errors([least, most]: [f64; 2]) -> bool {
        RELATIVE_ERROR_LIMITS[0] <= least
            && MIN_ERROR_SPAN * least <= most
            && most <= RELATIVE_ERROR_LIMITS[1]
    }

    /// A measured value and its sigma, which is infinite if it is not observed.
    ///
    /// The range limits sigma relative to the *measured* value. A limit relative to the truth would
    /// tell the network that the truth exceeds sigma over that limit, and so cut the posterior.
    pub(super) fn measure(&self, observable: usize, truth: f64, stream: &mut Stream) -> (f64, f64) {
        if stream.random_bool(self.missing[observable]) {
            return (f64::NAN, f64::INFINITY);
        }
        let [least, most] = self.relative_errors;
        let narrowest = least / (1.0 + MAX_DEVIATION * least);
        let widest = (most / (1.0 - MAX_DEVIATION * most).max(0.0)).min(MAX_SIGMA_PER_TRUE_VALUE);
        let ln_span = (widest / narrowest).ln();
        // The chance of acceptance is the same for every truth, so the prior is not bent.
        loop {
            let sigma = truth * narrowest * (ln_span * stream.random::<f64>()).exp();
            let value = truth + sigma * normal::draw(stream);
            if (least * value..=most * value).contains(&sigma) {
                return (value, sigma);
            }
        }
    }

    pub(super) fn features(
        &self,
        scaling: &Scaling,
        value: f64,
        sigma: f64,
    ) -> [f64; FEATURES_PER_OBSERVABLE] {
        if sigma.is_infinite() {
            return [0.0, ERROR_FEATURE_SPAN, 1.0];
        }
        let [least, most] = self.relative_errors;
        let share = (sigma / value / least).ln() / (most / least).ln();
        [scaling.apply(value), ERROR_FEATURE_SPAN * (2.0 * share - 1.0), 0.0]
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
        let noise = Noise { relative_errors: [0.005, 0.4], missing: vec![0.0] };
        let stream = &mut Stream::seed_from_u64(1);
        let mut hits_per_likelihood = |truth: f64| {
            let measurements = (0..1_000_000).map(|_| noise.measure(0, truth, stream));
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
