//! A mode's Laplace approximation, in z.

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use super::descent::Descent;
use crate::numerics::least_squares::covariance_of;
use crate::numerics::mixture::{Mixture, Tails};

#[derive(Serialize, Deserialize)]
pub(super) struct Peak {
    pub centre: DVector<f64>,
    pub precision: DMatrix<f64>,
    /// Its part of ln Z.
    pub ln_mass: f64,
}

impl Peak {
    /// Where a scout ended, unless its curvature has overflowed.
    pub(super) fn of(descent: &Descent) -> Option<Self> {
        let precision = descent.whole_curvature().clone();
        let ln_mass = -0.5 * (descent.objective + precision.clone().cholesky()?.ln_determinant());
        Some(Self { centre: descent.z.clone(), precision, ln_mass })
    }

    /// One equal component for each.
    pub(super) fn mixture<'a>(
        peaks: impl Iterator<Item = &'a Self>,
        tails: Tails,
    ) -> Option<Mixture> {
        let component = |peak: &Self| Some((peak.centre.clone(), covariance_of(&peak.precision)?));
        Mixture::of_peaks(peaks.filter_map(component), tails)
    }

    pub(super) fn has_dim(&self, dim: usize) -> bool {
        self.centre.len() == dim && self.precision.shape() == (dim, dim)
    }
}
