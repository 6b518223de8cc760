//! A network that predicts the model's residuals, and from them the likelihood.
//!
//! The prediction is linear in the features: the last layer's units and the inputs. A QR factor of
//! that map gives chi squared at a cost that does not grow with the number of measurements.

use ndarray::{Array2, ArrayView2, Axis};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::numerics::matrix::Matrix;
use crate::numerics::perceptron::Perceptron;
use crate::numerics::product::{add_product, multiply};
use crate::numerics::random::{self, Purpose};
use crate::problem::Likelihood;
use crate::retrieval::situation::{Situation, is_shaped_like};

/// Points that go through the network together, so that their units stay in the cache.
const CHUNK_POINTS: usize = 96;
const LEAST_FRAME_WIDTH: f64 = 1e-9;
/// No engine makes a wider network.
const MAX_UNITS_PER_DIM: usize = 128;

#[derive(Clone, Serialize, Deserialize)]
pub(in crate::retrieval) struct Emulator {
    pub frame: Frame,
    pub network: Perceptron,
    /// From the units, and from the inputs, to residuals of the right length.
    pub from_units: Matrix,
    pub from_inputs: Matrix,
    /// The likelihood's precision at the best call.
    pub precision: f64,
    /// What the prediction's own errors usually take off ln L.
    pub ln_l_offset: f64,
    /// Only where the model rejects points that would otherwise count.
    pub gate: Option<Gate>,
}

/// The network's inputs are the chart's coordinates in this frame, and then one.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::retrieval) struct Frame {
    pub centres: Vec<f64>,
    pub widths: Vec<f64>,
}

/// A second network, for the log odds that the model accepts a point.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::retrieval) struct Gate {
    pub network: Perceptron,
    pub head: Matrix,
}

#[derive(Default)]
struct Workspace {
    inputs: Matrix,
    units: Matrix,
    outputs: Matrix,
}

impl Frame {
    pub(in crate::retrieval) fn around(points: &Array2<f64>, weights: &[f64]) -> Self {
        let weights = ndarray::aview1(weights);
        let centres = weights.dot(points) / weights.sum();
        let deviations = points - &centres.view().insert_axis(Axis(0));
        let variances = weights.dot(&deviations.pow2()) / weights.sum();
        let widths = variances.iter().map(|variance| variance.sqrt().max(LEAST_FRAME_WIDTH));
        Self { centres: centres.to_vec(), widths: widths.collect() }
    }

    pub(in crate::retrieval) fn inputs(&self, points: ArrayView2<'_, f64>) -> Result<Matrix> {
        let mut inputs = Matrix::default();
        self.write_inputs(points, &mut inputs)?;
        Ok(inputs)
    }

    fn write_inputs(&self, points: ArrayView2<'_, f64>, inputs: &mut Matrix) -> Result<()> {
        inputs.reshape(points.nrows(), points.ncols() + 1)?;
        for (inputs, point) in inputs.iter_rows_mut().zip(points.rows()) {
            let axes = self.centres.iter().zip(&self.widths);
            for ((input, level), (centre, width)) in inputs.iter_mut().zip(point).zip(axes) {
                *input = ((level - centre) / width) as f32;
            }
        }
        inputs.fill_last_column(1.0);
        Ok(())
    }
}

impl Emulator {
    /// The emulated ln L of each row, with the chance that the model accepts it.
    pub(in crate::retrieval) fn ln_l(
        &self,
        likelihood: &Likelihood,
        points: ArrayView2<'_, f64>,
    ) -> Result<Vec<f64>> {
        let mut ln_l = Vec::with_capacity(points.nrows());
        let mut work = Workspace::default();
        for chunk in points.axis_chunks_iter(Axis(0), CHUNK_POINTS) {
            self.predict(chunk, &mut work)?;
            let first = ln_l.len();
            for residuals in work.outputs.iter_rows() {
                // `min` also replaces the NaN of an overflow.
                let chi_squared = f64::from(squared_norm(residuals).min(f32::MAX));
                ln_l.push(likelihood.ln_l(chi_squared) + self.ln_l_offset);
            }
            if let Some(gate) = &self.gate {
                gate.network.apply(&work.inputs, &mut work.units, &mut work.outputs)?;
                multiply(work.units.view(), &gate.head, &mut work.outputs)?;
                for (ln_l, output) in ln_l[first..].iter_mut().zip(work.outputs.iter_rows()) {
                    let ln_odds = f64::from(output[0]);
                    *ln_l += ln_odds.min(0.0) - (-ln_odds.abs()).exp().ln_1p();
                }
            }
        }
        Ok(ln_l)
    }

    /// The predicted residuals of each row, in a basis of the emulator's own.
    pub(in crate::retrieval) fn residuals(
        &self,
        points: ArrayView2<'_, f64>,
    ) -> Result<Array2<f32>> {
        let mut work = Workspace::default();
        self.predict(points, &mut work)?;
        Ok(work.outputs.into())
    }

    fn predict(&self, points: ArrayView2<'_, f64>, work: &mut Workspace) -> Result<()> {
        self.frame.write_inputs(points, &mut work.inputs)?;
        self.network.apply(&work.inputs, &mut work.units, &mut work.outputs)?;
        multiply(work.units.view(), &self.from_units, &mut work.outputs)?;
        add_product(work.inputs.view(), &self.from_inputs, &mut work.outputs);
        Ok(())
    }

    pub(in crate::retrieval) fn fits(&self, now: Situation<'_>) -> bool {
        let (dim, Frame { centres, widths }) = (now.task.dim, &self.frame);
        let outputs = self.from_units.columns();
        // An observation may have no measurements.
        let are_outputs_enough = outputs > 0 || now.task.has_residuals;
        let does_gate_fit =
            |gate: &Gate| is_chained(dim, &gate.network, &gate.head) && gate.head.columns() == 1;
        (centres.len(), widths.len()) == (dim, dim)
            && is_chained(dim, &self.network, &self.from_units)
            && (self.from_inputs.rows(), self.from_inputs.columns()) == (dim + 1, outputs)
            && are_outputs_enough
            && self.gate.iter().all(does_gate_fit)
    }
}

/// Whether the network takes a frame's inputs, and the head takes its units.
fn is_chained(dim: usize, network: &Perceptron, head: &Matrix) -> bool {
    let (units, outputs) = (head.rows(), head.columns());
    let stream = &mut random::stream(0, Purpose::Emulator, 0);
    (1..=MAX_UNITS_PER_DIM * dim).contains(&units)
        && outputs <= units + dim
        && Perceptron::random(dim + 1, units, stream)
            .ok()
            .is_none_or(|new| is_shaped_like(network, &new))
}

fn squared_norm(values: &[f32]) -> f32 {
    let values = ndarray::aview1(values);
    values.dot(&values)
}
