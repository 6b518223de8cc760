//! The map from a latent space, where importance sampling proposes, to the parameters.

use nalgebra::{DMatrix, DVector};
use ndarray::{Array1, Array2, ArrayView2, aview1};

use crate::error::Result;
use crate::flow::{Flow, Transformed};
use crate::numerics::{memory, normal};
use crate::posterior::Posterior;
use crate::problem::Factors;

/// With fewer effective draws for each parameter, a covariance would be no better than the prior's.
const LEAST_ESS_PER_PARAMETER: f64 = 5.0;

/// It should take a standard normal to something near the posterior.
pub(super) enum Guide<'a> {
    /// A flow, at this condition.
    Network(&'a Flow, &'a Array2<f64>),
    /// A Gaussian, in the space where the prior is a standard normal.
    Gaussian { mean: DVector<f64>, factor: DMatrix<f64> },
}

impl Guide<'_> {
    /// The Gaussian with the moments of some draws or, if they are too few, the prior.
    pub(super) fn around(draws: &Posterior, prior: &Factors) -> Self {
        let dim = prior.dim();
        let (mut mean, mut scatter) = (DVector::zeros(dim), DMatrix::zeros(dim, dim));
        let mut total = 0.0;
        for (draw, &weight) in draws.samples.rows().into_iter().zip(&draws.weights) {
            let mut cube = DVector::from_iterator(dim, draw.iter().copied());
            if weight > 0.0 && prior.map_to_cube(cube.as_mut_slice()) {
                let offset = cube.map(normal::probit) - &mean;
                total += weight;
                mean.axpy(weight / total, &offset, 1.0);
                scatter.ger(weight * (1.0 - weight / total), &offset, &offset, 1.0);
            }
        }
        let are_enough = draws.ess >= LEAST_ESS_PER_PARAMETER * dim as f64;
        match scatter.cholesky().filter(|_| are_enough) {
            Some(cholesky) => Self::Gaussian { mean, factor: cholesky.unpack() },
            None => {
                Self::Gaussian { mean: DVector::zeros(dim), factor: DMatrix::identity(dim, dim) }
            }
        }
    }

    pub(super) fn inverse(&self, z: ArrayView2<'_, f64>, prior: &Factors) -> Result<Transformed> {
        let (mean, factor) = match self {
            Self::Network(flow, condition) => {
                return Ok(within(prior, flow.inverse_or_nan(z, condition.view())?));
            }
            Self::Gaussian { mean, factor } => (mean, factor),
        };
        let ln_volume = factor.diagonal().map(f64::ln).sum();
        let mut points = memory::zeros(z.nrows(), z.ncols(), "draws")?;
        let mut ln_dets = Array1::zeros(z.nrows());
        for (row, z) in z.outer_iter().enumerate() {
            let deviates = mean + factor * DVector::from_iterator(z.len(), z.iter().copied());
            let mut theta = deviates.map(normal::cube_level);
            prior.map_from_cube(theta.as_mut_slice());
            points.row_mut(row).assign(&aview1(theta.as_slice()));
            ln_dets[row] =
                ln_volume + normal::ln_density(&deviates) - prior.ln_density(theta.as_slice());
        }
        Ok(Transformed { points, ln_dets })
    }
}

/// A draw may overflow, and one of a flow that holds no prior may fall outside it. Such a draw gets
/// no weight, and its place goes to the prior's centre, so that the model sees only points that it
/// was made for.
fn within(prior: &Factors, mut theta: Transformed) -> Transformed {
    let mut centre = vec![0.5; prior.dim()];
    prior.map_from_cube(&mut centre);
    let mut cube = centre.clone();
    for (mut point, ln_det) in theta.points.rows_mut().into_iter().zip(&mut theta.ln_dets) {
        point.view().assign_to(&mut cube[..]);
        if ln_det.is_nan() || !prior.map_to_cube(&mut cube) {
            point.assign(&aview1(&centre));
            *ln_det = f64::NEG_INFINITY;
        }
    }
    theta
}
