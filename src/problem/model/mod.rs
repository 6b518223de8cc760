//! Forward models.

mod batch;
mod derivatives;

use ndarray::{Array2, ArrayView2, ArrayViewMut2};

use self::batch::{Columns, for_each_point};
use super::{Prior, Quantity};
use crate::error::{Error, Result, ensure_finite, ensure_shape};
use crate::numerics::{Threads, memory};

pub use derivatives::Differentiable;

const NO_PROFILE: &str = "this model has no radial profile";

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

    /// What a user should know of it, such as where it reaches beyond its tables.
    fn warnings(&self) -> &[String] {
        &[]
    }

    /// If the prediction for one point rests noticeably on values that are held at the edge of a
    /// table, a few words with both ranges. `theta` is as for [`Self::evaluate_point`], and a
    /// call costs a few of those.
    fn extrapolation(&self, _theta: &[f64]) -> Option<String> {
        None
    }

    /// The wavelength and full width of each observable, if they are a spectrum.
    fn bins_um(&self) -> Result<&[[f64; 2]]> {
        Err(Error::Unavailable("this model's observables are not a spectrum".into()))
    }

    /// The model, if it has derivatives.
    fn differentiable(&self) -> Option<&dyn Differentiable> {
        None
    }

    /// A number of rows that [`Self::profile`] accepts. Some models accept no other.
    fn profile_levels(&self) -> Result<usize> {
        Err(Error::Unavailable(NO_PROFILE.into()))
    }

    /// Fills each row of `levels` with the planet's state at one depth.
    fn profile(&self, _theta: &[f64], _levels: ArrayViewMut2<'_, f64>) -> Result<()> {
        Err(Error::Unavailable(NO_PROFILE.into()))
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
        y: ArrayViewMut2<'_, f64>,
        derived: Option<ArrayViewMut2<'_, f64>>,
        threads: Threads,
    ) -> Result<()> {
        let quantities = self.quantities();
        for_each_point(
            [Columns("theta", quantities.parameters.len(), theta)],
            [
                Columns("y", quantities.observables.len(), Some(y.reborrow())),
                Columns("derived", quantities.derived.len(), derived.map(ArrayViewMut2::reborrow)),
            ],
            threads,
            |[theta], [y, derived]| self.evaluate_point(theta, y, derived),
        )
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
