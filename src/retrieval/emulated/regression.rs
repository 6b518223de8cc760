//! Weighted least squares of the residuals on a network's features.

use nalgebra::DMatrix;

use crate::error::{Error, Result};
use crate::numerics::matrix::Matrix;
use crate::numerics::perceptron::{Lesson, Perceptron};
use crate::numerics::random::Stream;
use crate::numerics::{memory, normal};
use crate::retrieval::landscape::weighted_features;

/// The network trains on this many combinations of the residuals at most.
const MAX_COMPONENTS: usize = 48;
const SUBSPACE_ITERATIONS: usize = 2;
/// A linear fit that misses by less than this, in sigma, needs no network.
const NEGLIGIBLE_MISS: f64 = 1e-3;
/// Ridges, as shares of the features' mean squared norm. Training needs a head of modest weights.
const RIDGE: f64 = 1e-11;
const HEAD_RIDGE: f64 = 1e-4;
/// A fit holds at most so many matrices of the features by the examples, or by the measurements.
const WORKING_MATRICES: usize = 6;

/// A double-precision matrix has one example a column, times the root of its weight.
pub(super) struct Examples<'a> {
    pub inputs: Matrix,
    pub weights: &'a [f64],
    pub residuals: DMatrix<f64>,
}

impl Examples<'_> {
    /// nalgebra's products abort when memory runs out, so their room is asked for beforehand.
    pub(super) fn ensure_room(&self, network: &Perceptron) -> Result<()> {
        let features = network.width() + self.inputs.columns();
        let len = WORKING_MATRICES * features * (self.residuals.nrows() + self.residuals.ncols());
        memory::reserve(std::hint::black_box(&mut Vec::<f64>::new()), len, "the emulator's fit")
    }

    /// Trains the network on the main components of what a linear fit leaves.
    pub(super) fn teach(
        &self,
        network: &mut Perceptron,
        steps: usize,
        stream: &mut Stream,
    ) -> Result<()> {
        let (width, dim) = (network.width(), self.inputs.columns() - 1);
        let features = self.features(network)?;
        let linear = features.rows(width - 1, dim + 1).into_owned();
        let slopes = least_squares(&linear, &self.residuals, RIDGE)?;
        let mut components = self.main_components(&slopes, &linear, stream);
        let miss = (components.norm_squared() / self.weights.iter().sum::<f64>()).sqrt();
        if miss < NEGLIGIBLE_MISS {
            return Ok(());
        }

        // The head starts at its best, with a linear part that then stays as it is.
        components /= miss;
        let fit = least_squares(&features, &components, HEAD_RIDGE)?;
        components.gemm(-1.0, &fit.columns(width, dim), &features.rows(width, dim), 1.0);
        let mut head =
            Matrix::from_fn(width, fit.nrows(), |unit, output| fit[(output, unit)] as f32)?;
        let targets =
            Matrix::from_fn(self.weights.len(), components.nrows(), |example, output| {
                (components[(output, example)] / self.weights[example].sqrt()) as f32
            })?;
        let lesson =
            Lesson { inputs: &self.inputs, targets: &targets, weights: self.weights, steps };
        network.train(&mut head, &lesson, |output, target| output - target, stream)
    }

    /// The maps from the units, and from the inputs, to a vector as long as the residuals.
    pub(super) fn output_layer(&self, network: &Perceptron) -> Result<[Matrix; 2]> {
        let factor = least_squares(&self.features(network)?, &self.residuals, RIDGE)?.qr().r();
        let (width, dim) = (network.width(), self.inputs.columns() - 1);
        let from_unit = |unit: usize, output: usize| factor[(output, unit)] as f32;
        // The units have a constant of their own.
        let from_input = |axis: usize, output: usize| {
            if axis < dim { from_unit(width + axis, output) } else { 0.0 }
        };
        Ok([
            Matrix::from_fn(width, factor.nrows(), from_unit)?,
            Matrix::from_fn(dim + 1, factor.nrows(), from_input)?,
        ])
    }

    /// The units, of which the last is one, and then the coordinates.
    fn features(&self, network: &Perceptron) -> Result<DMatrix<f64>> {
        let dim = self.inputs.columns() - 1;
        let features = weighted_features(network, &self.inputs, dim, self.weights)?;
        let (examples, len) = features.dim();
        let (values, _) = features.into_raw_vec_and_offset();
        Ok(DMatrix::from_vec(len, examples, values))
    }

    /// The residuals less `slopes * linear`, in an orthonormal basis that holds most of that
    /// (Halko et al. 2011). The difference itself is never formed, since it can be large.
    fn main_components(
        &self,
        slopes: &DMatrix<f64>,
        linear: &DMatrix<f64>,
        stream: &mut Stream,
    ) -> DMatrix<f64> {
        let len = self.residuals.nrows();
        let project = |basis: &DMatrix<f64>| {
            let onto = basis.transpose();
            &onto * &self.residuals - (&onto * slopes) * linear
        };
        let mut basis = DMatrix::from_fn(len, MAX_COMPONENTS.min(len), |_, _| normal::draw(stream));
        for _ in 0..SUBSPACE_ITERATIONS {
            let mixes = project(&basis).transpose();
            basis = (&self.residuals * &mixes - slopes * (linear * &mixes)).qr().q();
        }
        project(&basis)
    }
}

/// The map that takes each column of `features` nearest to that of `targets`.
fn least_squares(
    features: &DMatrix<f64>,
    targets: &DMatrix<f64>,
    ridge: f64,
) -> Result<DMatrix<f64>> {
    let transposed = features.transpose();
    let mut products = features * &transposed;
    products.set_diagonal(&products.diagonal().add_scalar(ridge * products.diagonal().mean()));
    let factors = products.cholesky().ok_or_else(|| {
        Error::Numerical("the emulator's fit has failed; check the model for huge values".into())
    })?;
    Ok(factors.solve(&(targets * transposed).transpose()).transpose())
}
