//! Adam (Kingma & Ba 2015) with decoupled weight decay, in a single pass over one subnet.

use serde::{Deserialize, Serialize};

use super::subnet::{Dense, Subnet};
use crate::error::Result;
use crate::numerics::lanes::vectorised;

const MEAN_DECAY: f32 = 0.9;
const SQUARE_DECAY: f32 = 0.999;
const EPSILON: f32 = 1e-8;
/// Added to each gradient, so that a dead unit's averages never become slow denormal numbers.
const DENORMAL_GUARD: f32 = 1e-15;
/// A gradient is cut to this multiple of the usual norm: one stray point in a flow's tail can
/// give a gradient that would swamp the averages for thousands of steps.
const MAX_NORM_RATIO: f32 = 2.0;
const NORM_DECAY: f32 = 0.95;
/// By name, for the GPU's form of the step.
#[cfg(feature = "cuda")]
pub(super) const CONSTANTS: [(&str, f32); 6] = [
    ("MEAN_DECAY", MEAN_DECAY),
    ("SQUARE_DECAY", SQUARE_DECAY),
    ("EPSILON", EPSILON),
    ("DENORMAL_GUARD", DENORMAL_GUARD),
    ("MAX_NORM_RATIO", MAX_NORM_RATIO),
    ("NORM_DECAY", NORM_DECAY),
];
/// Partial sums of a norm. Their number is fixed, so that the vector width changes nothing.
const NORM_LANES: usize = 16;

/// How far one step goes.
#[derive(Clone, Copy)]
pub(super) struct Stride {
    pub learning_rate: f32,
    pub weight_decay: f32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Adam {
    means: Vec<Dense>,
    squares: Vec<Dense>,
    steps: i32,
    usual_norm: Option<f32>,
}

/// What Adam holds besides its averages.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Counters {
    pub steps: i32,
    pub usual_norm: Option<f32>,
}

impl Adam {
    pub(super) fn new(subnet: &Subnet) -> Result<Self> {
        Ok(Self {
            means: subnet.zeros_like()?,
            squares: subnet.zeros_like()?,
            steps: 0,
            usual_norm: None,
        })
    }

    /// Those of the gradients, and then those of their squares.
    pub(super) fn averages(&self) -> impl Iterator<Item = &f32> {
        self.means.iter().chain(&self.squares).flat_map(Dense::rows).flatten()
    }

    pub(super) fn counters(&self) -> Counters {
        Counters { steps: self.steps, usual_norm: self.usual_norm }
    }

    pub(super) fn restore(&mut self, counters: Counters, averages: impl IntoIterator<Item = f32>) {
        Counters { steps: self.steps, usual_norm: self.usual_norm } = counters;
        let layers = self.means.iter_mut().chain(&mut self.squares);
        for (target, value) in layers.flat_map(Dense::rows_mut).flatten().zip(averages) {
            *target = value;
        }
    }

    /// Takes one step. A gradient that is not finite is passed over.
    pub(super) fn step(&mut self, subnet: &mut Subnet, gradients: &[Dense], stride: Stride) {
        vectorised(
            #[inline(always)]
            || {
                let norm = norm(gradients);
                if norm.is_finite() && norm > 0.0 {
                    let scale = self.clip(norm) / norm;
                    self.update(subnet, gradients, scale, stride);
                }
            },
        );
    }

    fn clip(&mut self, norm: f32) -> f32 {
        let usual = self.usual_norm.unwrap_or(norm);
        let clipped = norm.min(MAX_NORM_RATIO * usual);
        self.usual_norm = Some(NORM_DECAY * usual + (1.0 - NORM_DECAY) * clipped);
        clipped
    }

    #[inline(always)]
    fn update(&mut self, subnet: &mut Subnet, gradients: &[Dense], scale: f32, stride: Stride) {
        let Stride { learning_rate, weight_decay } = stride;
        let decay = learning_rate * weight_decay;
        self.steps = self.steps.saturating_add(1);
        // The averages start at zero, and these undo that bias.
        let square_correction = (1.0 - SQUARE_DECAY.powi(self.steps)).sqrt();
        let rate = learning_rate * square_correction / (1.0 - MEAN_DECAY.powi(self.steps));
        let epsilon = EPSILON * square_correction;

        for (index, layer) in subnet.layers.iter_mut().enumerate() {
            let averages = self.means[index].rows_mut().zip(self.squares[index].rows_mut());
            for ((weights, gradients), (means, squares)) in
                layer.rows_mut().zip(gradients[index].rows()).zip(averages)
            {
                let averages = means.iter_mut().zip(squares);
                for ((weight, gradient), (mean, square)) in
                    weights.iter_mut().zip(gradients).zip(averages)
                {
                    let gradient = scale * gradient + DENORMAL_GUARD;
                    *mean += (1.0 - MEAN_DECAY) * (gradient - *mean);
                    *square += (1.0 - SQUARE_DECAY) * (gradient * gradient - *square);
                    *weight -= decay * *weight + rate * *mean / (square.sqrt() + epsilon);
                }
            }
        }
    }
}

#[inline(always)]
fn norm(gradients: &[Dense]) -> f32 {
    let mut sums = [0.0; NORM_LANES];
    let mut rest = 0.0;
    for layer in gradients {
        for row in layer.rows() {
            let (groups, tail) = row.as_chunks::<NORM_LANES>();
            for group in groups {
                for (sum, value) in sums.iter_mut().zip(group) {
                    *sum += value * value;
                }
            }
            rest += tail.iter().map(|value| value * value).sum::<f32>();
        }
    }
    (sums.iter().sum::<f32>() + rest).sqrt()
}
