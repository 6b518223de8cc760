//! One observed value, and how far a prediction lies from it.

use std::f64::consts::FRAC_2_PI;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Measurement {
    /// Which observable it measures.
    pub index: usize,
    pub value: f64,
    pub sigma_minus: f64,
    pub sigma_plus: f64,
    /// Whether the errors are Gaussian in the logarithm. The sigmas still reach the values that are
    /// one error away.
    pub(super) is_logarithmic: bool,
}

impl Measurement {
    /// How many error bars a prediction lies above the measurement.
    pub(crate) fn residual(&self, predicted: f64) -> f64 {
        if self.is_logarithmic {
            return (predicted.max(0.0) / self.value).ln() / self.ln_sigma_towards(predicted);
        }
        (predicted - self.value) / self.sigma_towards(predicted)
    }

    /// One over the slope of the residual.
    pub(super) fn sigma_towards(&self, predicted: f64) -> f64 {
        if self.is_logarithmic {
            return predicted * self.ln_sigma_towards(predicted);
        }
        if predicted > self.value { self.sigma_plus } else { self.sigma_minus }
    }

    fn ln_sigma_towards(&self, predicted: f64) -> f64 {
        self.ln_sigmas()[usize::from(predicted > self.value)]
    }

    /// The errors of the logarithm, below and above.
    pub(super) fn ln_sigmas(&self) -> [f64; 2] {
        [-self.sigma_minus, self.sigma_plus].map(|step| (step / self.value).ln_1p().abs())
    }

    /// The mean and standard deviation of the likelihood, as a density of the true value.
    pub(crate) fn moments(&self) -> (f64, f64) {
        let skew = self.sigma_plus - self.sigma_minus;
        let variance = (1.0 - FRAC_2_PI) * skew * skew + self.sigma_minus * self.sigma_plus;
        (self.value + FRAC_2_PI.sqrt() * skew, variance.sqrt())
    }
}
