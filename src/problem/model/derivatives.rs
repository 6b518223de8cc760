//! Models that know their own derivatives.

use ndarray::{ArrayView2, ArrayViewMut2};

use super::batch::{Columns, for_each_point};
use super::{Model, Rejection};
use crate::error::Result;
use crate::numerics::Threads;

/// The derivatives of a model's observables by its parameters. Each call gives the observables
/// too. In a batch, the rows of a rejected point are NaN.
pub trait Differentiable: Model {
    /// Fills `y` for one finite point, and `gradient` with that of the sum of `cotangent * y`.
    fn vjp_point(
        &self,
        theta: &[f64],
        cotangent: &[f64],
        y: &mut [f64],
        gradient: &mut [f64],
    ) -> Result<(), Rejection>;

    /// Fills `y` for one finite point, and `jacobian[observable][parameter]`.
    fn jacobian_point(
        &self,
        theta: &[f64],
        y: &mut [f64],
        jacobian: &mut [f64],
    ) -> Result<(), Rejection>;

    /// Fills `derived` alone, for a point whose Jacobian was taken. By default it evaluates it.
    fn derived_point(&self, theta: &[f64], derived: &mut [f64]) -> Result<(), Rejection> {
        if derived.is_empty() {
            return Ok(());
        }
        self.evaluate_point(theta, &mut vec![0.0; self.quantities().observables.len()], derived)
    }

    /// The vector-Jacobian product for each row of `theta` and `cotangent`.
    fn vjp_into(
        &self,
        theta: ArrayView2<'_, f64>,
        cotangent: ArrayView2<'_, f64>,
        y: ArrayViewMut2<'_, f64>,
        gradient: ArrayViewMut2<'_, f64>,
        threads: Threads,
    ) -> Result<()> {
        let (dim, len) = (self.quantities().parameters.len(), self.quantities().observables.len());
        for_each_point(
            [
                Columns("theta", dim, theta.reborrow()),
                Columns("cotangent", len, cotangent.reborrow()),
            ],
            [
                Columns("y", len, Some(y.reborrow())),
                Columns("gradient", dim, Some(gradient.reborrow())),
            ],
            threads,
            |[theta, cotangent], [y, gradient]| self.vjp_point(theta, cotangent, y, gradient),
        )
    }

    /// The Jacobian for each row of `theta`, as one row of `jacobian`.
    fn jacobian_into(
        &self,
        theta: ArrayView2<'_, f64>,
        y: ArrayViewMut2<'_, f64>,
        jacobian: ArrayViewMut2<'_, f64>,
        threads: Threads,
    ) -> Result<()> {
        let (dim, len) = (self.quantities().parameters.len(), self.quantities().observables.len());
        for_each_point(
            [Columns("theta", dim, theta)],
            [
                Columns("y", len, Some(y.reborrow())),
                Columns("jacobian", len * dim, Some(jacobian.reborrow())),
            ],
            threads,
            |[theta], [y, jacobian]| self.jacobian_point(theta, y, jacobian),
        )
    }
}
