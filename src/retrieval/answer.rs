//! From what a model says of a point to what an engine needs.

use ndarray::{Array1, ArrayView1, ArrayView2, ArrayViewMut1, aview1, s};
use serde::{Deserialize, Serialize};

use super::engine::Want;
use super::interface::Interface;
use super::packed;
use crate::error::{Result, ensure};
use crate::numerics::memory;
use crate::problem::{Observation, Prior};

/// Residuals are cut to this size, so that their squares stay within single precision.
const LARGEST_RESIDUAL: f64 = 1e15;
/// A told ln L is kept within this size, so that sums and differences of a few stay finite.
pub(super) const LARGEST_LN_L: f64 = 1e300;

/// A host's reply for one point.
#[derive(Debug, Clone, Copy, Default)]
pub struct Answer<'a> {
    /// The observables or, without an observation, ln L. A NaN among them rejects the point.
    pub y: &'a [f64],
    /// The derived values.
    pub derived: &'a [f64],
    /// What the batch wants: nothing, the gradient of ln L by theta, or the Jacobian of `y`.
    pub slopes: &'a [f64],
}

/// An answer, set against the observation.
#[derive(Serialize, Deserialize)]
pub(super) struct Finding {
    /// The kind of call that gave it.
    pub kind: Want,
    /// Infinite for a rejected point, whose arrays are then empty.
    pub chi_squared: f64,
    #[serde(with = "packed")]
    pub residuals: Vec<f32>,
    #[serde(with = "packed")]
    pub derived: Vec<f64>,
    /// As [`Want`] describes them for `kind`, but by theta.
    #[serde(with = "packed")]
    pub slopes: Vec<f64>,
    /// Why a point that may be physical has no prediction.
    pub unsolved: Option<String>,
}

impl Finding {
    pub(super) fn rejected(kind: Want, unsolved: Option<String>) -> Self {
        Self {
            kind,
            chi_squared: f64::INFINITY,
            residuals: Vec::new(),
            derived: Vec::new(),
            slopes: Vec::new(),
            unsolved,
        }
    }

    pub(super) fn new(
        kind: Want,
        theta: &[f64],
        answer: Answer<'_>,
        observation: Option<&Observation>,
        interface: &Interface,
    ) -> Result<Self> {
        match observation {
            Some(observation) => Self::of_prediction(kind, answer, observation, interface),
            None => Self::of_ln_l(theta, answer),
        }
    }

    fn of_ln_l(theta: &[f64], answer: Answer<'_>) -> Result<Self> {
        let ln_l = answer.y[0];
        let rejected = Self::rejected(Want::Values, None);
        if ln_l.is_nan() || ln_l == f64::NEG_INFINITY {
            return Ok(rejected);
        }
        ensure!(
            ln_l <= LARGEST_LN_L,
            Numerical,
            "ln L is {ln_l:?}, which would give one point all of the posterior; keep it at most \
             {LARGEST_LN_L:e}, or reject the point, whose parameters are {theta:?}"
        );
        Ok(Self {
            chi_squared: -2.0 * ln_l.max(-LARGEST_LN_L),
            derived: memory::collected(answer.derived.iter().copied(), "derived values")?,
            ..rejected
        })
    }

    fn of_prediction(
        kind: Want,
        answer: Answer<'_>,
        observation: &Observation,
        interface: &Interface,
    ) -> Result<Self> {
        let y = aview1(answer.y);
        let residuals = observation.whitened_residuals(y);
        // Once cut, a fill value such as 1e300 would be a plateau that no engine can learn from.
        let is_filler =
            !residuals.is_empty() && residuals.iter().all(|r| r.abs() >= LARGEST_RESIDUAL);
        let is_undefined =
            y.iter().any(|value| value.is_nan()) || residuals.iter().any(|r| !r.is_finite());
        if is_undefined || is_filler {
            return Ok(Self::rejected(kind, None));
        }
        let cut = residuals.iter().map(|r| r.clamp(-LARGEST_RESIDUAL, LARGEST_RESIDUAL));
        let chi_squared = cut.clone().map(|r| r * r).sum();
        let slopes = match kind {
            Want::Values => Vec::new(),
            Want::Gradients => {
                let precision = observation.likelihood().precision(chi_squared);
                let gradient = &answer.slopes[..interface.parameters.len()];
                gradient.iter().map(|slope| -slope / precision).collect()
            }
            Want::Jacobians => {
                let jacobian = interface.view_jacobian(answer.slopes)?;
                let whitened = observation.residual_jacobian(y, jacobian)?;
                memory::collected(whitened.iter().copied(), "a Jacobian")?
            }
        };
        Ok(Self {
            kind,
            chi_squared,
            residuals: memory::collected(cut.map(|r| r as f32), "residuals")?,
            derived: memory::collected(answer.derived.iter().copied(), "derived values")?,
            slopes,
            unsolved: None,
        })
    }

    pub(super) fn is_rejected(&self) -> bool {
        self.chi_squared == f64::INFINITY
    }

    /// Puts the slopes that an engine wished for into the zeros of `by_cube`. It may call a host's
    /// prior.
    pub(super) fn slopes_by_cube(
        &self,
        wish: Want,
        prior: &Prior,
        cube: &[f64],
        mut by_cube: ArrayViewMut1<'_, f64>,
    ) -> Result<()> {
        if self.is_rejected() {
            by_cube.fill(f64::NAN);
            return Ok(());
        }
        let dim = cube.len();
        let stretch = prior.cube_jacobian(cube)?;
        let by_theta = ArrayView2::from_shape((self.slopes.len() / dim, dim), &self.slopes)?;
        let mut chain = |row: usize, slopes: ArrayView1<'_, f64>| {
            let mut target = by_cube.slice_mut(s![row * dim..(row + 1) * dim]);
            for (&slope, by_axis) in slopes.iter().zip(stretch.rows()) {
                target.scaled_add(slope, &by_axis);
            }
        };
        if wish == self.kind {
            by_theta.rows().into_iter().enumerate().for_each(|(row, slopes)| chain(row, slopes));
        } else {
            // A gradient, from a Jacobian.
            let mut gradient = Array1::zeros(dim);
            for (&residual, slopes) in self.residuals.iter().zip(by_theta.rows()) {
                gradient.scaled_add(f64::from(residual), &slopes);
            }
            chain(0, gradient.view());
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;
    use crate::retrieval::{Retrieval, Strides};
    use crate::{RetrievalOptions, Threads};

    const STEP: f64 = 1e-6;

    /// With its Jacobian by columns, and a leading dimension of 4.
    fn model(theta: &[f64]) -> ([f64; 3], [f64; 8]) {
        let (a, b) = (theta[0], theta[1]);
        ([a * b, a + b, b * b], [b, 1.0, 0.0, f64::NAN, a, 1.0, 2.0 * b, f64::NAN])
    }

    #[test]
    fn every_kind_of_slope_reaches_an_engine_as_a_derivative_by_the_cube() {
        let prior = Prior::correlated_gaussian(&[1.0, 2.0], array![[1.0, 0.4], [0.4, 0.5]].view());
        let covariance = array![[4.0, 0.0, 0.6], [0.0, f64::INFINITY, 0.0], [0.6, 0.0, 0.25]];
        let observation = Observation::correlated(&[1.0, 0.0, 2.0], covariance.view()).unwrap();
        let inflated = observation.with_inflation(0.5, 4.0).unwrap();
        let options = RetrievalOptions::default();
        let mut retrieval =
            Retrieval::new(prior.unwrap(), inflated, &options, Threads::ONE).unwrap();
        retrieval.offer_jacobians(Strides::column_major(4)).unwrap();
        let Retrieval { prior, observation, interface, .. } = &retrieval;
        let observation = observation.as_ref().unwrap();

        let evaluate = |mut point: [f64; 2]| {
            prior.map_from_cube(&mut point).unwrap();
            model(&point)
        };
        let residuals = |cube| observation.whitened_residuals(aview1(&evaluate(cube).0));
        let cube = [0.3, 0.8];
        let by_axis = [[STEP, 0.0], [0.0, STEP]].map(|[first, second]| {
            let above = residuals([cube[0] + first, cube[1] + second]);
            (above - residuals([cube[0] - first, cube[1] - second])) / (2.0 * STEP)
        });
        let expected_jacobian = [by_axis[0][0], by_axis[1][0], by_axis[0][1], by_axis[1][1]];
        let expected_gradient = by_axis.map(|slopes| slopes.dot(&residuals(cube)));

        let (y, jacobian) = evaluate(cube);
        let cotangent = Array1::from(observation.ln_likelihood_gradient(aview1(&y)).unwrap());
        let gradient = cotangent.dot(&interface.view_jacobian(&jacobian).unwrap()).to_vec();
        for (kind, slopes, wish, expected) in [
            (Want::Jacobians, &jacobian[..], Want::Jacobians, &expected_jacobian[..]),
            (Want::Jacobians, &jacobian, Want::Gradients, &expected_gradient),
            (Want::Gradients, &gradient, Want::Gradients, &expected_gradient),
        ] {
            let answer = Answer { y: &y, derived: &[], slopes };
            let finding = Finding::of_prediction(kind, answer, observation, interface).unwrap();
            let mut found = Array1::zeros(expected.len());
            finding.slopes_by_cube(wish, prior, &cube, found.view_mut()).unwrap();
            for (found, expected) in found.iter().zip(expected) {
                assert!((found / expected - 1.0).abs() < 1e-5, "{kind:?} for {wish:?}: {found}");
            }
        }
    }
}
