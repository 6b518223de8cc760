//! Between the user's numbers and the network's, which are near a standard normal.

use ndarray::ArrayView1;
use serde::{Deserialize, Serialize};

use crate::numerics::normal;
use crate::problem::Factors;

/// The edges of the unit cube are moved in by this much, so that they map to finite values.
const CUBE_MARGIN: f64 = f64::EPSILON;

/// Standardises one value, or its logarithm.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scaling {
    /// Whether the natural logarithm is taken first.
    pub log: bool,
    /// What is then subtracted.
    pub mean: f64,
    /// What the result is divided by.
    pub sd: f64,
}

/// How parameters reach the network.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ParameterMap {
    /// To the prior's unit cube, and through the normal quantile function. The prior becomes a
    /// standard normal, and no draw can leave it.
    Prior(Factors),
    /// Each parameter on its own, with no bounds.
    Scaled(Vec<Scaling>),
}

impl Scaling {
    /// A constant column is only centred.
    pub(super) fn fit<T: Copy + Into<f64>>(column: ArrayView1<'_, T>, log: bool) -> Self {
        let unscaled = Self { log, mean: 0.0, sd: 1.0 };
        let values = || column.iter().map(|&value| unscaled.apply(value.into()));
        let count = column.len() as f64;
        let mean = values().sum::<f64>() / count;
        let sd = (values().map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt();
        let is_constant = sd <= mean.abs() * f64::EPSILON * count;
        Self { log, mean, sd: if is_constant { mean.abs().max(1.0) } else { sd } }
    }

    pub(super) fn is_valid(&self) -> bool {
        self.mean.is_finite() && self.sd.is_finite() && self.sd > 0.0
    }

    pub(super) fn accepts(&self, value: f64) -> bool {
        !self.log || value > 0.0
    }

    pub(crate) fn undo(&self, scaled: f64) -> f64 {
        let unscaled = self.mean + self.sd * scaled;
        if self.log { unscaled.exp() } else { unscaled }
    }

    fn ln_slope_of_undoing(&self, scaled: f64) -> f64 {
        self.sd.ln() + if self.log { self.mean + self.sd * scaled } else { 0.0 }
    }

    pub(super) fn apply(&self, value: f64) -> f64 {
        (if self.log { value.ln() } else { value } - self.mean) / self.sd
    }
}

impl ParameterMap {
    pub(super) fn dim(&self) -> usize {
        match self {
            Self::Prior(prior) => prior.dim(),
            Self::Scaled(scalings) => scalings.len(),
        }
    }

    /// Maps a point in place, and returns the log-determinant. `None` outside the map's domain.
    pub(super) fn apply(&self, point: &mut [f64]) -> Option<f64> {
        match self {
            Self::Prior(prior) => {
                let ln_prior = prior.ln_density(point);
                prior.map_to_cube(point).then_some(())?;
                for level in point.iter_mut() {
                    *level = normal::quantile(level.clamp(CUBE_MARGIN, 1.0 - CUBE_MARGIN));
                }
                Some(ln_prior - normal::ln_density(&*point))
            }
            Self::Scaled(scalings) => {
                let mut ln_det = 0.0;
                for (value, scaling) in point.iter_mut().zip(scalings) {
                    *value = scaling.accepts(*value).then(|| scaling.apply(*value))?;
                    ln_det -= scaling.ln_slope_of_undoing(*value);
                }
                Some(ln_det)
            }
        }
    }

    /// Undoes [`Self::apply`], and returns the log-determinant of that.
    pub(super) fn undo(&self, point: &mut [f64]) -> f64 {
        match self {
            Self::Prior(prior) => {
                let ln_normal = normal::ln_density(&*point);
                for value in point.iter_mut() {
                    *value = normal::cdf(*value);
                }
                prior.map_from_cube(point);
                ln_normal - prior.ln_density(point)
            }
            Self::Scaled(scalings) => {
                let mut ln_det = 0.0;
                for (value, scaling) in point.iter_mut().zip(scalings) {
                    ln_det += scaling.ln_slope_of_undoing(*value);
                    *value = scaling.undo(*value);
                }
                ln_det
            }
        }
    }
}
