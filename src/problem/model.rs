//! Forward models.

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis};

use super::{Prior, Quantity};
use crate::error::{Error, Result, ensure_finite, ensure_shape};
use crate::numerics::{Threads, memory};

/// Points in one thread's job: enough to hide the queue, few enough to share a slow batch.
const POINTS_PER_JOB: usize = 32;

/// The columns of a model's inputs and outputs.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ModelQuantities {
    /// The inputs, `theta`.
    pub parameters: Vec<Quantity>,
    /// The outputs that are compared with data, `y`.
    pub observables: Vec<Quantity>,
    /// Further outputs, which a posterior carries beside the parameters.
    pub derived: Vec<Quantity>,
    /// The columns of [`Model::profile`].
    pub profile: Vec<Quantity>,
}

/// Why a point has no prediction. It gets zero likelihood, and is no error.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    /// No such object can exist.
    #[error("{0}")]
    Unphysical(String),
    /// It may exist, but the model cannot compute it. A posterior that meets such points is
    /// incomplete.
    #[error("{0}")]
    Unsolved(String),
}

/// A model's outputs, one row a point. The rows of a rejected point are NaN.
#[derive(Debug, Clone, PartialEq)]
pub struct Evaluation {
    /// The observables.
    pub y: Array2<f64>,
    /// The derived values.
    pub derived: Array2<f64>,
}

/// A map from parameters to observables.
pub trait Model: Send + Sync {
    /// The names and units of its columns.
    fn quantities(&self) -> &ModelQuantities;

    /// Fills `y` and `derived` for one finite point. The slices have the lengths of
    /// [`Self::quantities`].
    fn evaluate_point(
        &self,
        theta: &[f64],
        y: &mut [f64],
        derived: &mut [f64],
    ) -> Result<(), Rejection>;

    /// The prior that comes with the model.
    fn prior(&self) -> Result<Prior> {
        Err(Error::Unavailable("this model has no prior of its own".into()))
    }

    /// The settings that change its answers, as text for a weight file to record.
    fn settings(&self) -> String {
        String::new()
    }

    /// Fills each row of `levels` with the planet's state at one depth.
    fn profile(&self, _theta: &[f64], _levels: ArrayViewMut2<'_, f64>) -> Result<()> {
        Err(Error::Unavailable("this model has no radial profile".into()))
    }

    /// Evaluates each row of `theta`.
    fn evaluate(&self, theta: ArrayView2<'_, f64>, threads: Threads) -> Result<Evaluation> {
        let quantities = self.quantities();
        let mut y = memory::zeros(theta.nrows(), quantities.observables.len(), "y")?;
        let mut derived = memory::zeros(theta.nrows(), quantities.derived.len(), "derived values")?;
        self.evaluate_into(theta, y.view_mut(), Some(derived.view_mut()), threads)?;
        Ok(Evaluation { y, derived })
    }

    /// As [`Self::evaluate`], into the caller's arrays.
    fn evaluate_into(
        &self,
        theta: ArrayView2<'_, f64>,
        mut y: ArrayViewMut2<'_, f64>,
        mut derived: Option<ArrayViewMut2<'_, f64>>,
        threads: Threads,
    ) -> Result<()> {
        let quantities = self.quantities();
        let points = theta.nrows();
        ensure_shape("theta", theta.dim(), (points, quantities.parameters.len()))?;
        ensure_shape("y", y.dim(), (points, quantities.observables.len()))?;
        if let Some(derived) = &derived {
            ensure_shape("derived", derived.dim(), (points, quantities.derived.len()))?;
        }
        ensure_finite("theta", theta)?;

        let mut derived_chunks =
            derived.as_mut().map(|derived| derived.axis_chunks_iter_mut(Axis(0), POINTS_PER_JOB));
        let jobs = theta
            .axis_chunks_iter(Axis(0), POINTS_PER_JOB)
            .zip(y.axis_chunks_iter_mut(Axis(0), POINTS_PER_JOB))
            .map(|(theta, y)| (theta, y, derived_chunks.as_mut().and_then(Iterator::next)));
        threads.for_each(jobs, |(theta, y, derived)| {
            evaluate_rows(self, theta, y, derived);
            Ok(())
        })
    }

    /// Why `theta` is rejected, or `None` if it is not.
    fn rejection(&self, theta: &[f64]) -> Result<Option<Rejection>> {
        let quantities = self.quantities();
        ensure_shape("theta", (1, theta.len()), (1, quantities.parameters.len()))?;
        ensure_finite("theta", theta)?;
        let mut y = vec![0.0; quantities.observables.len()];
        let mut derived = vec![0.0; quantities.derived.len()];
        Ok(self.evaluate_point(theta, &mut y, &mut derived).err())
    }
}

/// Goes through one contiguous row, since the caller's arrays may have any strides.
fn evaluate_rows<M: Model + ?Sized>(
    model: &M,
    theta: ArrayView2<'_, f64>,
    mut y: ArrayViewMut2<'_, f64>,
    mut derived: Option<ArrayViewMut2<'_, f64>>,
) {
    let mut row = vec![0.0; theta.ncols() + y.ncols() + model.quantities().derived.len()];
    let (point, outputs) = row.split_at_mut(theta.ncols());
    let (point_y, point_derived) = outputs.split_at_mut(y.ncols());
    for index in 0..theta.nrows() {
        theta.row(index).assign_to(&mut *point);
        if model.evaluate_point(point, point_y, point_derived).is_err() {
            point_y.fill(f64::NAN);
            point_derived.fill(f64::NAN);
        }
        y.row_mut(index).assign(&ndarray::aview1(point_y));
        if let Some(derived) = &mut derived {
            derived.row_mut(index).assign(&ndarray::aview1(point_derived));
        }
    }
}
