//! Fits the emulator to the model's calls, most closely where the likelihood is high.

use nalgebra::DMatrix;
use ndarray::Array2;

use super::regression::Examples;
use super::schedule::Schedule;
use crate::error::Result;
use crate::numerics::matrix::Matrix;
use crate::numerics::memory;
use crate::numerics::order::quantile;
use crate::numerics::perceptron::{Lesson, Perceptron, sigmoid};
use crate::numerics::random::Stream;
use crate::retrieval::engine::{Calls, Task};
use crate::retrieval::landscape::{Emulator, Frame, Gate};

/// A call's weight falls to a quarter at this much of beta ln L below the best, per dimension.
const WEIGHT_SCALE: f64 = 3.0;
const TYPICAL_WEIGHT: f64 = 0.25;

const LEAST_UNITS: usize = 48;
const UNITS_PER_DIM: usize = 3;
/// Whole cache lines.
const UNITS_MULTIPLE: usize = 16;
const STEPS: usize = 600;
/// Training takes longer in proportion between these numbers of calls.
const SCALING_CALLS: [usize; 2] = [1500, 9000];
/// It takes twice as long from this beta on, and twice again for a new network.
const CAREFUL_BETA: f64 = 0.2;

/// A gate is trained if rejected points hold more of the weight.
const GATED_SHARE: f64 = 0.1;
const GATE_UNITS: usize = 16;
const GATE_STEPS: usize = 400;

/// The calls to learn from. The model accepted at least one.
pub(super) struct Syllabus<'a> {
    pub task: &'a Task,
    pub calls: &'a Calls,
    pub rows: &'a [usize],
    pub schedule: &'a Schedule,
}

impl Syllabus<'_> {
    /// Goes on from the last emulator, if it has the same width.
    pub(super) fn train(&self, last: Option<&Emulator>, stream: &mut Stream) -> Result<Emulator> {
        let likelihood = &self.task.likelihood;
        let (accepted, rejected): (Vec<usize>, Vec<usize>) =
            self.rows.iter().partition(|&&row| self.calls.chi_squared(row).is_finite());
        let chi_squared = accepted.iter().map(|&row| self.calls.chi_squared(row));
        let least_chi_squared = chi_squared.clone().fold(f64::MAX, f64::min);
        let ln_l: Vec<f64> = chi_squared.map(|value| likelihood.ln_l(value)).collect();
        let weights = self.weights(&ln_l, least_chi_squared);

        let points = self.points(&accepted);
        let frame = Frame::around(&points, &weights);
        let last = last.filter(|last| last.network.width() == self.width());
        let mut network = match last {
            Some(last) => reframed(last, &frame),
            None => Perceptron::random(self.task.dim + 1, self.width(), stream)?,
        };
        let residuals = self.weighted_residuals(&accepted, &weights)?;
        let examples =
            Examples { inputs: frame.inputs(points.view())?, weights: &weights, residuals };
        examples.ensure_room(&network)?;
        examples.teach(&mut network, self.steps(last.is_none()), stream)?;
        let [from_units, from_inputs] = examples.output_layer(&network)?;
        let precision = likelihood.precision(least_chi_squared);
        let mut emulator = Emulator {
            frame,
            network,
            from_units,
            from_inputs,
            precision,
            ln_l_offset: 0.0,
            gate: None,
        };

        let predictions = emulator.ln_l(likelihood, points.view())?;
        let typical = (0..weights.len()).filter(|&at| weights[at] >= TYPICAL_WEIGHT);
        emulator.ln_l_offset = quantile(typical.map(|at| ln_l[at] - predictions[at]), 0.5);

        let predictions = emulator.ln_l(likelihood, self.points(&rejected).view())?;
        let rejected_weights = self.weights(&predictions, least_chi_squared);
        let [lost, kept] = [&rejected_weights, &weights].map(|it| it.iter().sum::<f64>());
        if lost > GATED_SHARE * (lost + kept) {
            let (rows, weights) =
                ([accepted, rejected].concat(), [weights, rejected_weights].concat());
            emulator.gate = Some(self.gate(&emulator.frame, &rows, &weights, stream)?);
        }
        Ok(emulator)
    }

    fn width(&self) -> usize {
        let units =
            (UNITS_PER_DIM * self.task.dim).next_multiple_of(UNITS_MULTIPLE).max(LEAST_UNITS);
        if self.schedule.wants_wider_network { 2 * units } else { units }
    }

    fn steps(&self, is_new: bool) -> usize {
        let [few, many] = SCALING_CALLS;
        let doublings = usize::from(self.schedule.beta >= CAREFUL_BETA) + usize::from(is_new);
        (STEPS * self.rows.len().clamp(few, many) / few) << doublings
    }

    fn weights(&self, ln_l: &[f64], least_chi_squared: f64) -> Vec<f64> {
        let best_ln_l = self.task.likelihood.ln_l(least_chi_squared);
        let scale = self.schedule.beta / (WEIGHT_SCALE * self.task.dim as f64);
        ln_l.iter().map(|ln_l| (1.0 + scale * (best_ln_l - ln_l).max(0.0)).powi(-2)).collect()
    }

    fn points(&self, rows: &[usize]) -> Array2<f64> {
        let level = |(at, axis): (usize, usize)| self.calls.cube(rows[at])[axis];
        self.task.chart.of_cube(Array2::from_shape_fn((rows.len(), self.task.dim), level))
    }

    fn weighted_residuals(&self, rows: &[usize], weights: &[f64]) -> Result<DMatrix<f64>> {
        let len = self.calls.residual_len();
        let mut values = Vec::new();
        memory::reserve(&mut values, rows.len() * len, "the emulator's examples")?;
        for (&row, weight) in rows.iter().zip(weights) {
            let root = weight.sqrt();
            values.extend(self.calls.residuals(row).iter().map(|&r| root * f64::from(r)));
        }
        Ok(DMatrix::from_vec(len, rows.len(), values))
    }

    fn gate(
        &self,
        frame: &Frame,
        rows: &[usize],
        weights: &[f64],
        stream: &mut Stream,
    ) -> Result<Gate> {
        let inputs = frame.inputs(self.points(rows).view())?;
        let is_accepted = |at: usize, _| f32::from(self.calls.chi_squared(rows[at]).is_finite());
        let targets = Matrix::from_fn(rows.len(), 1, is_accepted)?;
        let mut network = Perceptron::random(self.task.dim + 1, GATE_UNITS, stream)?;
        let mut head = Matrix::zeros(GATE_UNITS, 1)?;
        let lesson = Lesson { inputs: &inputs, targets: &targets, weights, steps: GATE_STEPS };
        network.train(&mut head, &lesson, |ln_odds, label| sigmoid(ln_odds) - label, stream)?;
        Ok(Gate { network, head })
    }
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
