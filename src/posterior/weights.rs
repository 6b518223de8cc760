//! Importance weights, and what they say of the evidence.

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::numerics::memory;

/// A Monte Carlo estimate.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// The estimate itself.
    pub value: f64,
    /// Its standard error.
    pub error: f64,
}

impl Estimate {
    /// The mean of independent values. One value of minus infinity makes it that, with no error.
    pub(crate) fn mean_of(values: impl Iterator<Item = f64> + Clone) -> Self {
        let count = values.clone().count() as f64;
        let value = values.clone().map(|value| value / count).sum::<f64>();
        if !value.is_finite() {
            return Self { value, error: 0.0 };
        }
        let squares: f64 = values.map(|other| (other - value).powi(2)).sum();
        Self { value, error: (squares / (count * (count - 1.0))).sqrt() }
    }
}

/// The sums that the ESS and the evidence need, kept relative to the largest weight.
#[derive(Debug, Clone, Copy)]
pub(crate) struct WeightSums {
    count: usize,
    ln_largest: f64,
    sum: f64,
    sum_of_squares: f64,
}

impl WeightSums {
    pub(crate) fn of(ln_weights: impl Iterator<Item = f64> + Clone) -> Self {
        let ln_largest = ln_weights.clone().fold(f64::MIN, f64::max);
        let mut sums = Self { count: 0, ln_largest, sum: 0.0, sum_of_squares: 0.0 };
        for ln_weight in ln_weights {
            let weight = (ln_weight - ln_largest).exp();
            sums.count += 1;
            sums.sum += weight;
            sums.sum_of_squares += weight * weight;
        }
        sums
    }

    /// Those of both sets of weights.
    pub(crate) fn merged(self, other: Self) -> Self {
        let ln_largest = self.ln_largest.max(other.ln_largest);
        let [own, others] = [self, other].map(|sums| (sums.ln_largest - ln_largest).exp());
        Self {
            count: self.count + other.count,
            ln_largest,
            sum: own * self.sum + others * other.sum,
            sum_of_squares: own * own * self.sum_of_squares
                + others * others * other.sum_of_squares,
        }
    }

    pub(crate) fn count(&self) -> usize {
        self.count
    }

    /// Kish's effective sample size, (sum w)^2 / sum w^2.
    pub(crate) fn ess(&self) -> f64 {
        if self.sum > 0.0 { self.sum.powi(2) / self.sum_of_squares } else { 0.0 }
    }

    /// The ESS per draw.
    pub(crate) fn efficiency(&self) -> f64 {
        self.ess() / self.count as f64
    }

    pub(crate) fn ln_sum(&self) -> f64 {
        self.ln_largest + self.sum.ln()
    }

    /// The largest weight over the sum of all.
    pub(crate) fn largest_share(&self) -> f64 {
        self.sum.recip()
    }

    /// The log of the mean weight.
    pub(crate) fn ln_evidence(&self) -> Estimate {
        let count = self.count as f64;
        Estimate {
            value: self.ln_largest + (self.sum / count).ln(),
            error: (self.ess().recip() - count.recip()).max(0.0).sqrt(),
        }
    }

    /// These weights, scaled by the sum of all.
    pub(crate) fn normalise(
        &self,
        ln_weights: impl ExactSizeIterator<Item = f64>,
    ) -> Result<Vec<f64>> {
        let weights = ln_weights.map(|ln_weight| (ln_weight - self.ln_largest).exp() / self.sum);
        memory::collected(weights, "weights")
    }
}

/// The largest power, up to one, that leaves the weights this ESS per draw.
pub(crate) fn bearable_power(
    ln_weights: impl Iterator<Item = f64> + Clone,
    efficiency: f64,
) -> f64 {
    const LEAST_LN_POWER: f64 = -80.0;
    const BISECTIONS: usize = 14;

    let is_bearable = |ln_power: f64| {
        let power = ln_power.exp();
        WeightSums::of(ln_weights.clone().map(|ln_weight| power * ln_weight)).efficiency()
            >= efficiency
    };
    if is_bearable(0.0) {
        return 1.0;
    }
    let (mut bearable, mut too_sharp) = (LEAST_LN_POWER, 0.0);
    for _ in 0..BISECTIONS {
        let middle = bearable.midpoint(too_sharp);
        if is_bearable(middle) {
            bearable = middle;
        } else {
            too_sharp = middle;
        }
    }
    bearable.exp()
}

/// The weights to this power, scaled to add up to one.
pub(crate) fn tempered(
    ln_weights: impl ExactSizeIterator<Item = f64> + Clone,
    power: f64,
) -> Result<Vec<f64>> {
    let ln_weights = ln_weights.map(|ln_weight| power * ln_weight);
    WeightSums::of(ln_weights.clone()).normalise(ln_weights)
}

/// The mean and standard deviation of values with their weights, which add up to one.
pub(super) fn moments(pairs: impl Iterator<Item = (f64, f64)> + Clone) -> (f64, f64) {
    let present = pairs.filter(|&(_, weight)| weight > 0.0);
    // A power of two keeps the squares in range, and changes no digit.
    let largest = present.clone().map(|(value, _)| value.abs()).fold(0.0, f64::max);
    let (_, exponent) = libm::frexp(largest.min(f64::MAX));
    let scaled = present.map(|(value, weight)| (libm::scalbn(value, -exponent), weight));
    let mean: f64 = scaled.clone().map(|(value, weight)| weight * value).sum();
    let variance: f64 = scaled.map(|(value, weight)| weight * (value - mean).powi(2)).sum();
    (libm::scalbn(mean, exponent), libm::scalbn(variance.sqrt(), exponent))
}

/// `count` rising indices, each as often as its weight says. The weights add up to one, and
/// `offset` is a uniform deviate.
pub(crate) fn systematic_picks(
    weights: &[f64],
    count: usize,
    offset: f64,
) -> impl Iterator<Item = usize> {
    let (mut source, mut reached) = (0, weights[0]);
    (0..count).map(move |rank| {
        while reached * (count as f64) < rank as f64 + offset && source + 1 < weights.len() {
            source += 1;
            reached += weights[source];
        }
        source
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moments_survive_any_exponent_and_what_has_no_weight() {
        for scale in [1e-310, 1.0, 1e300] {
            let pairs = [(scale, 0.5), (5.0 * scale, 0.5), (f64::NAN, 0.0)];
            let (mean, sd) = moments(pairs.into_iter());
            assert!((mean / scale - 3.0).abs() < 1e-9 && (sd / scale - 2.0).abs() < 1e-9);
        }
    }

    #[test]
    fn sums_survive_tiny_and_zero_weights() {
        let ln_weights = [1.0_f64, 3.0, 0.0, 0.0].map(|weight| weight.ln() - 5000.0);
        let sums = WeightSums::of(ln_weights.into_iter());
        assert!((sums.ess() - 1.6).abs() < 1e-9);
        assert!((sums.ln_evidence().value + 5000.0).abs() < 1e-9);
        assert!((sums.ln_evidence().error - 0.375_f64.sqrt()).abs() < 1e-9);
        assert_eq!(WeightSums::of([f64::NEG_INFINITY].into_iter()).ess(), 0.0);
    }
}
