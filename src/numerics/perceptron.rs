//! A small, smooth network for regression. Its layers have no biases: the last input, and the last
//! unit of each layer, are the constant one.

use std::f32::consts::LOG2_E;

use rand::Rng;
use rand_distr::weighted::WeightedAliasIndex;
use serde::{Deserialize, Serialize};

use super::lanes::vectorised;
use super::matrix::Matrix;
use super::product::{add_product, multiply};
use super::random::Stream;
use super::soap::Soap;
use super::{normal, vector_math};
use crate::error::{Error, Result};

const LAYERS: usize = 3;
/// Among the matrices in training, the map from the inputs follows the layers and that from the
/// units.
const BYPASS: usize = LAYERS + 1;
const BATCH: usize = 128;
pub(crate) const HIGHEST_RATE: f32 = 6e-3;
const WARM_UP_STEPS: f32 = 20.0;
/// Beyond this, a unit's output would lead to slow denormal numbers.
const SATURATION_HALVINGS: f32 = 30.0;

/// Hidden layers of SiLU units. A linear head on the last of them is the caller's.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Perceptron {
    /// One row for each input.
    layers: Vec<Matrix>,
}

/// Examples, one a row.
pub(crate) struct Lesson<'a> {
    pub inputs: &'a Matrix,
    pub targets: &'a Matrix,
    pub weights: &'a [f64],
    pub steps: usize,
}

/// Examples, one a row, and how to go through them.
pub(crate) struct Course<'a> {
    pub inputs: &'a Matrix,
    /// How often each is drawn.
    pub chances: &'a [f64],
    pub steps: usize,
    /// In place of [`HIGHEST_RATE`], which is that of the layers.
    pub head_rate: f32,
}

/// The linear maps whose sum gives the outputs.
pub(crate) struct Head<'a> {
    pub from_units: &'a mut Matrix,
    pub from_inputs: Option<&'a mut Matrix>,
}

impl Perceptron {
    pub(crate) fn random(inputs: usize, width: usize, stream: &mut Stream) -> Result<Self> {
        let layer = |index: usize| {
            let inputs = if index == 0 { inputs } else { width };
            let scale = (inputs as f64).sqrt().recip();
            Matrix::from_fn(inputs, width, |_, _| (scale * normal::draw(stream)) as f32)
        };
        Ok(Self { layers: (0..LAYERS).map(layer).collect::<Result<_>>()? })
    }

    pub(crate) fn width(&self) -> usize {
        self.layers[0].columns()
    }

    /// Keeps the function the same for new inputs, where an old one is `scale * new + shift`.
    pub(crate) fn rescale_inputs(&mut self, scales_and_shifts: impl Iterator<Item = (f64, f64)>) {
        let mut rows: Vec<&mut [f32]> = self.layers[0].iter_rows_mut().collect();
        let Some(biases) = rows.pop() else { return };
        for (weights, (scale, shift)) in rows.into_iter().zip(scales_and_shifts) {
            for (weight, bias) in weights.iter_mut().zip(&mut *biases) {
                *bias += *weight * shift as f32;
                *weight *= scale as f32;
            }
        }
    }

    /// Leaves the last layer's units in `units`.
    pub(crate) fn apply(
        &self,
        inputs: &Matrix,
        units: &mut Matrix,
        scratch: &mut Matrix,
    ) -> Result<()> {
        for (index, layer) in self.layers.iter().enumerate() {
            std::mem::swap(units, scratch);
            multiply(if index == 0 { inputs } else { &*scratch }.view(), layer, units)?;
            activate(units);
        }
        Ok(())
    }

    pub(crate) fn first_layer_mut(&mut self) -> &mut Matrix {
        &mut self.layers[0]
    }

    /// Trains the layers and `head`. `loss_slope` is the loss's derivative by an output, given that
    /// output and its target.
    pub(crate) fn train(
        &mut self,
        head: &mut Matrix,
        lesson: &Lesson<'_>,
        loss_slope: impl Fn(f32, f32) -> f32,
        stream: &mut Stream,
    ) -> Result<()> {
        // Half of a weight, in the logarithm, goes to how often its example is drawn.
        let chances: Vec<f64> = lesson.weights.iter().map(|weight| weight.sqrt()).collect();
        let course = Course {
            inputs: lesson.inputs,
            chances: &chances,
            steps: lesson.steps,
            head_rate: HIGHEST_RATE,
        };
        let slopes = |row: usize, outputs: &mut [f32]| {
            for (output, &target) in outputs.iter_mut().zip(lesson.targets.row(row)) {
                *output = chances[row] as f32 * loss_slope(*output, target);
            }
        };
        self.learn(Head { from_units: head, from_inputs: None }, &course, slopes, stream)
    }

    /// As [`Self::train`], for any loss. `slopes` turns an example's outputs into the loss's
    /// derivatives by them.
    pub(crate) fn learn(
        &mut self,
        head: Head<'_>,
        course: &Course<'_>,
        slopes: impl Fn(usize, &mut [f32]),
        stream: &mut Stream,
    ) -> Result<()> {
        let picker = WeightedAliasIndex::new(course.chances.to_vec())
            .map_err(|cause| Error::Internal(cause.to_string()))?;
        let mut matrices: Vec<&mut Matrix> =
            self.layers.iter_mut().chain([head.from_units]).chain(head.from_inputs).collect();
        let mut optimisers: Vec<Soap> =
            matrices.iter().map(|matrix| Soap::new(matrix)).collect::<Result<_>>()?;
        let mut pass = Pass::default();

        for step in 0..course.steps {
            let rows: [usize; BATCH] = std::array::from_fn(|_| stream.sample(&picker));
            pass.forward(&matrices, course.inputs, &rows)?;
            for (errors, &row) in pass.errors.iter_rows_mut().zip(&rows) {
                slopes(row, errors);
            }
            for (index, matrix) in matrices.iter_mut().enumerate().rev() {
                let rate = if index < LAYERS { HIGHEST_RATE } else { course.head_rate }
                    * (step as f32 / WARM_UP_STEPS).min(1.0)
                    * (1.0 - step as f32 / course.steps as f32);
                pass.backward(index, matrix)?;
                optimisers[index].step(matrix, &pass.gradient, rate)?;
            }
        }
        Ok(())
    }
}

/// One batch on its way through the layers and the head, and back.
#[derive(Default)]
struct Pass {
    /// Of each layer, and of the head.
    inputs: [Matrix; LAYERS + 1],
    /// Of each layer's units by their sums.
    slopes: [Matrix; LAYERS],
    /// The outputs, and then the loss's derivatives by the sums of each layer in turn.
    errors: Matrix,
    gradient: Matrix,
    scratch: [Matrix; 2],
}

impl Pass {
    fn forward(
        &mut self,
        matrices: &[&mut Matrix],
        examples: &Matrix,
        rows: &[usize],
    ) -> Result<()> {
        self.inputs[0].reshape(rows.len(), examples.columns())?;
        for (input, &row) in self.inputs[0].iter_rows_mut().zip(rows) {
            input.copy_from_slice(examples.row(row));
        }
        for (index, slopes) in self.slopes.iter_mut().enumerate() {
            let (before, after) = self.inputs.split_at_mut(index + 1);
            multiply(before[index].view(), matrices[index], &mut after[0])?;
            activate_with_slopes(&mut after[0], slopes)?;
        }
        multiply(self.inputs[LAYERS].view(), matrices[LAYERS], &mut self.errors)?;
        if let Some(bypass) = matrices.get(BYPASS) {
            add_product(self.inputs[0].view(), bypass, &mut self.errors);
        }
        Ok(())
    }

    /// Finds the gradient of matrix `index`, and takes the errors through it.
    fn backward(&mut self, index: usize, matrix: &Matrix) -> Result<()> {
        let level = if index == BYPASS { 0 } else { index };
        multiply(self.inputs[level].view().transposed(), &self.errors, &mut self.gradient)?;
        let Some(below) = level.checked_sub(1) else { return Ok(()) };
        let [transposed, earlier] = &mut self.scratch;
        transposed.assign(matrix.view().transposed())?;
        multiply(self.errors.view(), transposed, earlier)?;
        std::mem::swap(&mut self.errors, earlier);
        self.errors.combine(&self.slopes[below], |error, slope| error * slope);
        Ok(())
    }
}

#[inline(always)]
pub(crate) fn sigmoid(x: f32) -> f32 {
    let fall = vector_math::halvings(x.abs() * LOG2_E, SATURATION_HALVINGS);
    (if x < 0.0 { fall } else { 1.0 }) / (1.0 + fall)
}

fn activate(sums: &mut Matrix) {
    vectorised(
        #[inline(always)]
        || {
            for row in sums.iter_rows_mut() {
                for value in row.iter_mut() {
                    *value *= sigmoid(*value);
                }
            }
        },
    );
    sums.fill_last_column(1.0);
}

fn activate_with_slopes(sums: &mut Matrix, slopes: &mut Matrix) -> Result<()> {
    slopes.reshape(sums.rows(), sums.columns())?;
    vectorised(
        #[inline(always)]
        || {
            for (row, slopes) in sums.iter_rows_mut().zip(slopes.iter_rows_mut()) {
                for (value, slope) in row.iter_mut().zip(slopes) {
                    let gate = sigmoid(*value);
                    *value *= gate;
                    *slope = gate + *value * (1.0 - gate);
                }
            }
        },
    );
    sums.fill_last_column(1.0);
    slopes.fill_last_column(0.0);
    Ok(())
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn a_smooth_function_is_learnt_and_survives_new_inputs() {
        let stream = &mut Stream::seed_from_u64(1);
        let mut inputs = Matrix::from_fn(800, 3, |_, _| stream.random_range(-2.0..2.0)).unwrap();
        inputs.fill_last_column(1.0);
        let function = |row: usize, _| inputs.row(row)[0].sin() * inputs.row(row)[1].tanh();
        let targets = Matrix::from_fn(800, 1, function).unwrap();
        let mut network = Perceptron::random(3, 32, stream).unwrap();
        let mut head = Matrix::zeros(32, 1).unwrap();
        let lesson =
            Lesson { inputs: &inputs, targets: &targets, weights: &[1.0; 800], steps: 1000 };
        network.train(&mut head, &lesson, |output, target| output - target, stream).unwrap();

        network.rescale_inputs([(2.0, 1.0), (0.5, -3.0)].into_iter());
        for row in inputs.iter_rows_mut() {
            (row[0], row[1]) = ((row[0] - 1.0) / 2.0, (row[1] + 3.0) / 0.5);
        }
        let [mut units, mut outputs] = Default::default();
        network.apply(&inputs, &mut units, &mut outputs).unwrap();
        multiply(units.view(), &head, &mut outputs).unwrap();
        let errors = (0..800).map(|row| (outputs.row(row)[0] - targets.row(row)[0]).powi(2));
        let error = (errors.sum::<f32>() / 800.0).sqrt();
        assert!(error < 3e-3, "{error}");
    }
}
