//! Levenberg-Marquardt steps on `misfit + |z - anchor|^2`, where z is the probit of the cube.
//!
//! The caller evaluates the points, so that many descents can share a batch.

use nalgebra::{DMatrix, DVector};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::numerics::least_squares::{covariance_of, damped_step};
use crate::numerics::normal::{LARGEST_Z, cube_level};

const FIRST_DAMPING: f64 = 10.0;
const DAMPING_ON_SUCCESS: f64 = 0.2;
const DAMPING_ON_FAILURE: f64 = 8.0;
/// A step moves no coordinate of z further.
const LONGEST_STEP: f64 = 1.0;

const FIRST_NUDGE: f64 = 1e-2;
const NUDGE_LIMITS: [f64; 2] = [1e-4, 0.1];
/// A finite difference aims to move the residuals this many sigma, and this share of their size.
/// That is far above a model's numerical noise, and still nearly linear.
const NUDGE_RESPONSE: f64 = 2.0;
const NUDGE_RESPONSE_SHARE: f64 = 0.01;

pub(super) fn rows_of(points: &[DVector<f64>], dim: usize) -> Array2<f64> {
    Array2::from_shape_fn((points.len(), dim), |(row, axis)| points[row][axis])
}

/// The points in the cube, one a row.
pub(super) fn cube_of(points: &[DVector<f64>], dim: usize) -> Array2<f64> {
    rows_of(points, dim).mapv_into(cube_level)
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Descent {
    pub z: DVector<f64>,
    pub objective: f64,
    /// Half the objective's Gauss-Newton Hessian, at the last linearisation.
    pub curvature: DMatrix<f64>,
    /// Only while `curvature` lacks an axis, as beside a rejected region.
    earlier_curvature: Option<DMatrix<f64>>,
    half_gradient: DVector<f64>,
    anchor: DVector<f64>,
    nudges: DVector<f64>,
    damping: f64,
}

impl Descent {
    pub(super) fn new(z: DVector<f64>, misfit: f64, anchor: DVector<f64>) -> Self {
        let dim = z.len();
        Self {
            objective: misfit + (&z - &anchor).norm_squared(),
            curvature: DMatrix::identity(dim, dim),
            earlier_curvature: None,
            half_gradient: DVector::zeros(dim),
            nudges: z.map(|z| FIRST_NUDGE.copysign(-z)),
            damping: FIRST_DAMPING,
            z,
            anchor,
        }
    }

    /// The points of a forward difference along each axis.
    pub(super) fn nudged(&self) -> impl Iterator<Item = DVector<f64>> {
        self.nudges.iter().enumerate().map(|(axis, nudge)| {
            let mut point = self.z.clone();
            point[axis] += nudge;
            point
        })
    }

    /// Linearises from the residuals at [`Self::nudged`], one point a column.
    pub(super) fn difference(
        &mut self,
        residuals: &DVector<f64>,
        mut nudged: DMatrix<f64>,
        precision: f64,
    ) {
        let response =
            (NUDGE_RESPONSE / precision.sqrt()).max(NUDGE_RESPONSE_SHARE * residuals.norm());
        let [least, most] = NUDGE_LIMITS;
        for (mut column, nudge) in nudged.column_iter_mut().zip(self.nudges.iter_mut()) {
            column -= residuals;
            column /= *nudge;
            *nudge = match column.norm() {
                // The model rejects that side, so the next difference takes the other.
                slope if slope.is_nan() => -*nudge,
                slope => (response / slope).clamp(least, most).copysign(*nudge),
            };
        }
        self.linearise(residuals, nudged, precision);
    }

    /// `jacobian` is by z, and `precision` is the misfit's slope by the residuals' squared norm.
    pub(super) fn linearise(
        &mut self,
        residuals: &DVector<f64>,
        mut jacobian: DMatrix<f64>,
        precision: f64,
    ) {
        let mut lacks_an_axis = false;
        for mut column in jacobian.column_iter_mut() {
            if !column.norm_squared().is_finite() {
                column.fill(0.0);
                lacks_an_axis = true;
            }
        }
        self.earlier_curvature = lacks_an_axis.then(|| self.whole_curvature().clone());
        let dim = self.z.len();
        self.curvature = jacobian.tr_mul(&jacobian) * precision + DMatrix::identity(dim, dim);
        self.half_gradient = jacobian.tr_mul(residuals) * precision + &self.z - &self.anchor;
    }

    /// The next point to try.
    pub(super) fn trial(&self) -> DVector<f64> {
        match damped_step(&self.curvature, &self.half_gradient, self.damping) {
            Some(step) => {
                let scale = (LONGEST_STEP / step.amax()).min(1.0);
                (&self.z - step * scale).map(|z| z.clamp(-LARGEST_Z, LARGEST_Z))
            }
            None => self.z.clone(),
        }
    }

    /// Moves to the trial if it is better, and returns the gain.
    pub(super) fn judge(&mut self, trial: DVector<f64>, misfit: f64) -> Option<f64> {
        let objective = misfit + (&trial - &self.anchor).norm_squared();
        let gain = self.objective - objective;
        if gain > 0.0 {
            (self.z, self.objective) = (trial, objective);
            self.damping *= DAMPING_ON_SUCCESS;
            Some(gain)
        } else {
            self.damping = (self.damping * DAMPING_ON_FAILURE).max(1.0);
            None
        }
    }

    /// The latest curvature that knows every axis. One that lacks an axis is as wide as the prior
    /// along it.
    pub(super) fn whole_curvature(&self) -> &DMatrix<f64> {
        self.earlier_curvature.as_ref().unwrap_or(&self.curvature)
    }

    /// Of the local Gaussian.
    pub(super) fn covariance(&self) -> Option<DMatrix<f64>> {
        covariance_of(&self.curvature)
    }

    /// The squared distance to a point, in the widths of the local Gaussian.
    pub(super) fn distance_squared(&self, z: &DVector<f64>) -> f64 {
        let offset = z - &self.z;
        offset.dot(&(&self.curvature * &offset))
    }

    pub(super) fn has_dim(&self, dim: usize) -> bool {
        let vectors = [&self.z, &self.half_gradient, &self.anchor, &self.nudges];
        let curvatures = [&self.curvature, self.whole_curvature()];
        vectors.iter().all(|it| it.len() == dim)
            && curvatures.iter().all(|it| it.shape() == (dim, dim))
    }
}
