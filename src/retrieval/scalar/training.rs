//! Fits an emulator to ln L alone.
//!
//! The network gives a vector, and ln L is a ceiling less half its squared length. Nearly every
//! likelihood has that form, with residuals far smoother than ln L itself: a thin, curved ridge is
//! just where one of them changes sign. And the emulator cannot rise above its ceiling, so it has
//! no false spikes.

use nalgebra::DMatrix;

use super::syllabus::Syllabus;
use super::whitening::{Whitening, mapped};
use crate::error::Result;
use crate::numerics::matrix::Matrix;
use crate::numerics::normal;
use crate::numerics::perceptron::{Course, HIGHEST_RATE, Head, Perceptron};
use crate::numerics::random::Stream;
use crate::problem::Likelihood;
use crate::retrieval::landscape::{Emulator, weighted_features};

const LEAST_UNITS: usize = 48;
const UNITS_PER_DIM: usize = 4;
/// There are at least this many more residuals than dimensions.
const SPARE_RESIDUALS: usize = 4;
/// Whole cache lines.
const WIDTH_MULTIPLE: usize = 16;
const FIRST_HEAD_WEIGHT: f64 = 0.05;
/// The head learns at a rate in proportion to its size, or to this.
const LEAST_HEAD_SIZE: f32 = 0.5;
/// A larger head is refitted with this penalty on its squared weights.
const LARGE_HEAD_SIZE: f32 = 8.0;
const HEAD_RIDGE: f64 = 1e-7;
/// A network whose residuals have grown by more since its training is of no use.
const MAX_HEAD_SIZE: f32 = 1e4;

/// At this deficit a call is drawn half as often as the best.
const NEAR_DEFICIT: f64 = 2.0;
/// The frame fits closer than that: its weights are this power of the chances.
const FRAME_POWER: f64 = 2.5;
/// This share of the draws ignores the deficit, lest the far parts of the prior be forgotten.
const BLIND_SHARE: f64 = 0.05;

/// A call that the last emulator got wrong is drawn up to so many times more.
const MOST_FLAW: f64 = 4.0;

/// The loss is Huber's, on the level ln(1 + deficit). Its slope grows up to this error.
const HUBER_ERROR: f32 = 0.1;
/// The loss fades from this level on, and a wall has to reach no higher.
const FAR_LEVEL: f32 = 1.0;
/// A call is behind a wall if it is rejected, or this far above both that level and its prediction.
const WALL_HEIGHT: f32 = 5.0;
/// Better to call the model behind a wall than to lose what lies before it.
const WALL_WEIGHT: f32 = 0.5;

/// An emulator in training. Its inputs are white, and the squares of its outputs add up to the
/// deficit.
struct Pupil {
    network: Perceptron,
    from_units: Matrix,
    from_inputs: Matrix,
}

/// Goes on from the last emulator, if it can. Too low an ln L costs `optimism` times as much as
/// one that is too high.
pub(super) fn train(
    syllabus: &Syllabus,
    last: Option<&Emulator>,
    steps: usize,
    optimism: f32,
    stream: &mut Stream,
) -> Result<Emulator> {
    let pairs = syllabus.weights.iter().zip(&syllabus.deficits);
    let frame_weights: Vec<f64> =
        pairs.map(|(weight, &deficit)| weight * nearness(deficit).powf(FRAME_POWER)).collect();
    let whitening = Whitening::around(&syllabus.points, &frame_weights);
    let output_per_residual = (0.5 / syllabus.scale.unit).sqrt();

    let resumed = last.map(|last| Pupil::of(last, &whitening, output_per_residual)).transpose()?;
    let mut pupil = match resumed.filter(|pupil| pupil.head_size() < MAX_HEAD_SIZE) {
        Some(pupil) => pupil,
        None => Pupil::random(syllabus.points.ncols(), stream)?,
    };
    let inputs = whitening.inputs(syllabus.points.view())?;
    if pupil.head_size() > LARGE_HEAD_SIZE {
        pupil.shrink_head(&inputs, &frame_weights)?;
    }
    let course = Course {
        inputs: &inputs,
        chances: &chances(syllabus, last)?,
        steps,
        head_rate: HIGHEST_RATE * pupil.head_size().max(LEAST_HEAD_SIZE),
    };
    let levels: Vec<f32> = syllabus.deficits.iter().map(|deficit| deficit.ln_1p() as f32).collect();
    let head =
        Head { from_units: &mut pupil.from_units, from_inputs: Some(&mut pupil.from_inputs) };
    pupil.network.learn(
        head,
        &course,
        |row, outputs| loss_slopes(outputs, levels[row], optimism),
        stream,
    )?;

    pupil.remap(&whitening.whitener, output_per_residual.recip())?;
    let Pupil { network, from_units, from_inputs } = pupil;
    Ok(Emulator {
        frame: whitening.frame,
        network,
        from_units,
        from_inputs,
        precision: 1.0,
        ln_l_offset: syllabus.scale.ceiling,
        gate: None,
    })
}

fn nearness(deficit: f64) -> f64 {
    (1.0 + deficit / NEAR_DEFICIT).recip()
}

/// A call matters if it is good or the last emulator takes it to be, and more if they differ.
fn chances(syllabus: &Syllabus, last: Option<&Emulator>) -> Result<Vec<f64>> {
    let foreseen: Vec<f64> = match last {
        Some(last) => {
            let predictions = last.ln_l(&Likelihood::TOLD, syllabus.points.view())?;
            predictions.into_iter().map(|ln_l| syllabus.scale.deficit(ln_l)).collect()
        }
        None => syllabus.deficits.clone(),
    };
    let chance = |at: usize| {
        let (found, foreseen) = (syllabus.deficits[at], foreseen[at]);
        let flaw = (found.ln_1p() - foreseen.ln_1p()).abs() / f64::from(HUBER_ERROR);
        syllabus.weights[at] * nearness(found.min(foreseen)) * (1.0 + flaw.min(MOST_FLAW))
    };
    let chances: Vec<f64> = (0..foreseen.len()).map(chance).collect();
    let blind = BLIND_SHARE * chances.iter().sum::<f64>() / chances.len() as f64;
    Ok(chances.into_iter().map(|chance| chance + blind).collect())
}

/// Turns an example's outputs into the loss's derivatives by them.
fn loss_slopes(outputs: &mut [f32], true_level: f32, optimism: f32) {
    let size = 1.0 + outputs.iter().map(|output| output * output).sum::<f32>();
    if !size.is_finite() {
        return outputs.fill(0.0);
    }
    let level = size.ln();
    let error = if true_level > level.max(FAR_LEVEL) + WALL_HEIGHT {
        WALL_WEIGHT * (level - FAR_LEVEL).clamp(-HUBER_ERROR, 0.0)
    } else {
        let error = (level - true_level).clamp(-HUBER_ERROR, HUBER_ERROR);
        let weight = if error > 0.0 { optimism } else { 1.0 };
        weight * error / level.min(true_level).max(FAR_LEVEL)
    };
    outputs.iter_mut().for_each(|output| *output *= error / size);
}

impl Pupil {
    fn random(dim: usize, stream: &mut Stream) -> Result<Self> {
        let units = (UNITS_PER_DIM * dim).next_multiple_of(WIDTH_MULTIPLE).max(LEAST_UNITS);
        let residuals = (dim + SPARE_RESIDUALS).next_multiple_of(WIDTH_MULTIPLE);
        let network = Perceptron::random(dim + 1, units, stream)?;
        let mut head = |rows: usize| {
            Matrix::from_fn(rows, residuals, |_, _| {
                (FIRST_HEAD_WEIGHT * normal::draw(stream)) as f32
            })
        };
        Ok(Self { network, from_units: head(units)?, from_inputs: head(dim + 1)? })
    }

    fn of(emulator: &Emulator, whitening: &Whitening, output_per_residual: f64) -> Result<Self> {
        let Emulator { network, from_units, from_inputs, .. } = emulator.clone();
        let mut pupil = Self { network, from_units, from_inputs };
        pupil.remap(&whitening.map_to(&emulator.frame), output_per_residual)?;
        Ok(pupil)
    }

    /// For new inputs, a row of which times `map` gives the old, and for outputs times `factor`.
    fn remap(&mut self, map: &DMatrix<f64>, factor: f64) -> Result<()> {
        let first = self.network.first_layer_mut();
        *first = mapped(map, first)?;
        self.from_inputs = mapped(&(map * factor), &self.from_inputs)?;
        self.from_units.iter_rows_mut().flatten().for_each(|weight| *weight *= factor as f32);
        Ok(())
    }

    /// Keeps the outputs where they matter, with smaller weights from the units. As beta rises
    /// those grow, though what they add may be nearly linear, and then magnify the noise of
    /// training.
    fn shrink_head(&mut self, inputs: &Matrix, weights: &[f64]) -> Result<()> {
        let (width, total) = (self.network.width(), weights.iter().sum::<f64>());
        let shares: Vec<f64> = weights.iter().map(|weight| weight / total).collect();
        let features = weighted_features(&self.network, inputs, inputs.columns(), &shares)?;
        let products = features.t().dot(&features);
        let products = DMatrix::from_fn(products.nrows(), products.ncols(), |row, column| {
            products[[row, column]]
        });
        let mut penalised = products.clone();
        (0..width).for_each(|unit| penalised[(unit, unit)] += HEAD_RIDGE);
        let Some(factors) = penalised.cholesky() else { return Ok(()) };

        // The weights from the inputs are free, so they only gain what the units give up.
        let kept = factors.solve(&products.columns(0, width));
        self.from_inputs
            .add_scaled(1.0, &mapped(&kept.rows_range(width..).into(), &self.from_units)?);
        self.from_units = mapped(&kept.rows(0, width).into(), &self.from_units)?;
        Ok(())
    }

    /// The usual length of the weights from one unit, or from one input.
    fn head_size(&self) -> f32 {
        let size = |matrix: &Matrix| {
            let squares: f32 = matrix.iter_rows().flatten().map(|weight| weight * weight).sum();
            (squares / matrix.rows() as f32).sqrt()
        };
        size(&self.from_units).max(size(&self.from_inputs))
    }
}
