//! Fits the emulator to the model's calls, most closely where the likelihood is high.

use nalgebra::DMatrix;
use ndarray::{Array2, Axis};

use super::emulator::{Emulator, Frame, Gate};
use super::knob;
use crate::error::{Error, Result};
use crate::numerics::matrix::Matrix;
use crate::numerics::perceptron::{Lesson, Perceptron, sigmoid};
use crate::numerics::random::Stream;
use crate::numerics::{memory, normal};
use crate::retrieval::engine::{Calls, Task};

/// A point's weight falls to a quarter at this much of -2 beta ln L below the best, per dimension.
const WEIGHT_SCALE: f64 = 4.0;
/// The network trains on this many combinations of the residuals at most.
const MAX_COMPONENTS: usize = 48;
/// A linear fit that misses by less than this, in sigma, needs no network.
const NEGLIGIBLE_MISS: f64 = 1e-3;
/// The least-squares fits' ridge, as a share of each feature's squared norm.
const RIDGE: f64 = 1e-11;
const LEAST_WIDTH: f64 = 1e-9;
/// A gate is trained if rejected points hold more of the weight.
const GATED_SHARE: f64 = 0.1;
const GATE_WIDTH: usize = 16;
const GATE_STEPS: usize = 400;

/// The calls to learn from, and how closely.
pub(super) struct Syllabus<'a> {
    pub task: &'a Task,
    pub calls: &'a Calls,
    pub rows: &'a [usize],
    pub beta: f64,
    pub width: usize,
    pub steps: usize,
}

impl Syllabus<'_> {
    /// Goes on from the last emulator, if it has the same width. At least one call was accepted.
    pub(super) fn train(&self, last: Option<&Emulator>, stream: &mut Stream) -> Result<Emulator> {
        let (accepted, rejected): (Vec<usize>, Vec<usize>) =
            self.rows.iter().partition(|&&row| self.calls.chi_squared(row).is_finite());
        let ln_l: Vec<f64> = accepted
            .iter()
            .map(|&row| self.task.likelihood.ln_l(self.calls.chi_squared(row)))
            .collect();
        let best_ln_l = ln_l.iter().copied().fold(f64::MIN, f64::max);
        let weights = self.weights(&ln_l, best_ln_l);

        let cube = self.cube(&accepted);
        let frame = frame_of(&cube, &weights);
        let network = match last.filter(|last| last.network.width() == self.width) {
            Some(last) => reframed(last, &frame),
            None => Perceptron::random(self.task.dim + 1, self.width, stream)?,
        };
        let mut examples =
            Examples { inputs: Matrix::default(), weights, residuals: DMatrix::zeros(0, 0) };
        frame.write_inputs(cube.view(), &mut examples.inputs)?;
        examples.residuals = self.weighted_residuals(&accepted, &examples.weights)?;

        let network = examples.teach(network, self.steps, stream)?;
        let mut emulator = examples.emulator(frame, network)?;
        if !rejected.is_empty() {
            let ln_l = emulator.ln_l(&self.task.likelihood, self.cube(&rejected).view())?;
            let rejected_weights = self.weights(&ln_l, best_ln_l);
            let [lost, kept] =
                [&rejected_weights, &examples.weights].map(|it| it.iter().sum::<f64>());
            if lost > GATED_SHARE * (lost + kept) {
                let rows = [accepted, rejected].concat();
                let weights = [examples.weights, rejected_weights].concat();
                emulator.gate = Some(self.gate(&emulator.frame, &rows, &weights, stream)?);
            }
        }
        Ok(emulator)
    }

    fn weights(&self, ln_l: &[f64], best_ln_l: f64) -> Vec<f64> {
        let scale = 2.0 * self.beta / (knob("WSCALE", WEIGHT_SCALE) * self.task.dim as f64);
        ln_l.iter().map(|ln_l| (1.0 + scale * (best_ln_l - ln_l).max(0.0)).powi(-2)).collect()
    }

    fn cube(&self, rows: &[usize]) -> Array2<f64> {
        Array2::from_shape_fn((rows.len(), self.task.dim), |(at, axis)| {
            self.calls.cube(rows[at])[axis]
        })
    }

    fn weighted_residuals(&self, rows: &[usize], weights: &[f64]) -> Result<DMatrix<f64>> {
        let len = self.calls.residual_len();
        let values = memory::filled(rows.len() * len, 0.0, "the emulator's examples")?;
        let mut residuals = DMatrix::from_vec(len, rows.len(), values);
        for ((mut column, &row), weight) in residuals.column_iter_mut().zip(rows).zip(weights) {
            let root = weight.sqrt();
            column
                .iter_mut()
                .zip(self.calls.residuals(row))
                .for_each(|(to, &r)| *to = root * f64::from(r));
        }
        Ok(residuals)
    }

    fn gate(
        &self,
        frame: &Frame,
        rows: &[usize],
        weights: &[f64],
        stream: &mut Stream,
    ) -> Result<Gate> {
        let mut inputs = Matrix::default();
        frame.write_inputs(self.cube(rows).view(), &mut inputs)?;
        let is_accepted = |at: usize, _| f32::from(self.calls.chi_squared(rows[at]).is_finite());
        let targets = Matrix::from_fn(rows.len(), 1, is_accepted)?;
        let mut network = Perceptron::random(self.task.dim + 1, GATE_WIDTH, stream)?;
        let mut head = Matrix::zeros(GATE_WIDTH, 1)?;
        let lesson = Lesson { inputs: &inputs, targets: &targets, weights, steps: GATE_STEPS };
        network.train(&mut head, &lesson, |ln_odds, label| sigmoid(ln_odds) - label, stream)?;
        Ok(Gate { network, head })
    }
}

fn frame_of(cube: &Array2<f64>, weights: &[f64]) -> Frame {
    let weights = ndarray::aview1(weights);
    let centres = weights.dot(cube) / weights.sum();
    let variances =
        weights.dot(&(cube - &centres.view().insert_axis(Axis(0))).pow2()) / weights.sum();
    let widths = variances.iter().map(|variance| variance.sqrt().max(LEAST_WIDTH)).collect();
    Frame { centres: centres.to_vec(), widths }
}

fn reframed(last: &Emulator, new: &Frame) -> Perceptron {
    let old = &last.frame;
    let mut network = last.network.clone();
    network.rescale_inputs((0..new.centres.len()).map(|axis| {
        let shift = new.centres[axis] - old.centres[axis];
        (new.widths[axis] / old.widths[axis], shift / old.widths[axis])
    }));
    network
}

/// The accepted calls. A double-precision matrix has one a column, times the root of its weight.
struct Examples {
    inputs: Matrix,
    weights: Vec<f64>,
    residuals: DMatrix<f64>,
}

impl Examples {
    /// Trains the network on the main components of what a linear fit leaves.
    fn teach(
        &self,
        mut network: Perceptron,
        steps: usize,
        stream: &mut Stream,
    ) -> Result<Perceptron> {
        let features = self.features(&network)?;
        let linear = features.rows(network.width() - 1, self.inputs.columns()).into_owned();
        let mut curved = self.residuals.clone();
        curved.gemm(-1.0, &least_squares(&linear, &self.residuals)?, &linear, 1.0);
        let miss = (curved.norm_squared() / self.weights.iter().sum::<f64>()).sqrt();
        if miss < NEGLIGIBLE_MISS {
            return Ok(network);
        }

        let mut components = main_components(curved, stream);
        components /= miss;
        // The head starts at its best, with a linear part that then stays as it is.
        let fit = least_squares_with_ridge(&features, &components, knob("HRIDGE", 1e-5))?;
        let (width, dim) = (network.width(), self.inputs.columns() - 1);
        components.gemm(-1.0, &fit.columns(width, dim), &features.rows(width, dim), 1.0);
        let mut head =
            Matrix::from_fn(width, fit.nrows(), |unit, output| fit[(output, unit)] as f32)?;
        let targets =
            Matrix::from_fn(self.weights.len(), components.nrows(), |example, output| {
                (components[(output, example)] / self.weights[example].sqrt()) as f32
            })?;
        let lesson =
            Lesson { inputs: &self.inputs, targets: &targets, weights: &self.weights, steps };
        network.train(&mut head, &lesson, |output, target| output - target, stream)?;
        Ok(network)
    }

    /// Solves the output layer for every residual.
    fn emulator(&self, frame: Frame, network: Perceptron) -> Result<Emulator> {
        let features = self.features(&network)?;
        let factor = least_squares(&features, &self.residuals)?.qr().r();
        let lost = self.residuals.norm_squared() - (&factor * &features).norm_squared();
        let (width, dim) = (network.width(), frame.centres.len());
        let from_units =
            Matrix::from_fn(width, factor.nrows(), |unit, output| factor[(output, unit)] as f32)?;
        let from_inputs = Matrix::from_fn(dim + 1, factor.nrows(), |axis, output| {
            if axis < dim { factor[(output, width + axis)] as f32 } else { 0.0 }
        })?;
        let chi_squared_offset = 0.0 * lost;
        Ok(Emulator { frame, network, from_units, from_inputs, chi_squared_offset, gate: None })
    }

    /// The units, of which the last is one, and then the coordinates.
    fn features(&self, network: &Perceptron) -> Result<DMatrix<f64>> {
        let [mut units, mut scratch] = Default::default();
        network.apply(&self.inputs, &mut units, &mut scratch)?;
        let len = network.width() + self.inputs.columns() - 1;
        let mut features = DMatrix::zeros(len, self.weights.len());
        for (example, mut column) in features.column_iter_mut().enumerate() {
            let root = self.weights[example].sqrt();
            let values = units.row(example).iter().chain(self.inputs.row(example));
            column.iter_mut().zip(values).for_each(|(to, &value)| *to = root * f64::from(value));
        }
        Ok(features)
    }
}

fn least_squares(features: &DMatrix<f64>, targets: &DMatrix<f64>) -> Result<DMatrix<f64>> {
    least_squares_with_ridge(features, targets, RIDGE)
}

/// The map that takes each column of `features` nearest to that of `targets`.
fn least_squares_with_ridge(
    features: &DMatrix<f64>,
    targets: &DMatrix<f64>,
    ridge: f64,
) -> Result<DMatrix<f64>> {
    let transposed = features.transpose();
    let mut products = features * &transposed;
    let floor = ridge * products.trace() / products.nrows() as f64;
    products.set_diagonal(&products.diagonal().map(|square| square * (1.0 + ridge) + 1e-3 * floor));
    let factors = products.cholesky().ok_or_else(|| {
        Error::Numerical("the emulator's fit has failed; check the model for huge values".into())
    })?;
    Ok(factors.solve(&(targets * transposed).transpose()).transpose())
}

/// The columns in an orthonormal basis that holds most of them (Halko et al. 2011).
fn main_components(columns: DMatrix<f64>, stream: &mut Stream) -> DMatrix<f64> {
    if columns.nrows() <= MAX_COMPONENTS {
        return columns;
    }
    let mut basis = DMatrix::from_fn(columns.nrows(), MAX_COMPONENTS, |_, _| normal::draw(stream));
    for _ in 0..2 {
        basis = (&columns * (basis.transpose() * &columns).transpose()).qr().q();
    }
    basis.transpose() * columns
}
