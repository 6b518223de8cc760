//! The settings of a variational retrieval.

use serde::{Deserialize, Serialize};

use crate::error::{Result, ensure};

const MAX_LAYERS: usize = 64;
const MAX_HIDDEN_LAYERS: usize = 4;
/// A checkpoint holds four copies of the weights after every step.
const MAX_WIDTH: usize = 512;
const MAX_SAMPLES: usize = 256;
const MAX_STEPS: usize = 1_000_000;
const MAX_FIRST_BETA: f64 = 1e6;

/// The `[retrieval.variational]` table.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct VariationalOptions {
    /// The number of inverse autoregressive layers.
    pub layers: usize,
    /// The widths of the hidden layers of each.
    pub hidden: Vec<usize>,
    /// The draws that the model evaluates in one step.
    pub samples: usize,
    /// The peak of the first cycle of the rate.
    pub learning_rate: f64,
    /// ln L is divided by this at the first step. 1 turns annealing off.
    pub first_beta: f64,
    /// The steps over which beta falls geometrically to 1.
    pub annealing_steps: usize,
    /// Training ends here, if it has not stopped early.
    pub max_steps: usize,
}

impl Default for VariationalOptions {
    fn default() -> Self {
        Self {
            layers: 10,
            hidden: vec![64, 64],
            samples: 5,
            learning_rate: 4e-3,
            first_beta: 10.0,
            annealing_steps: 100,
            max_steps: 2000,
        }
    }
}

impl VariationalOptions {
    /// One key a line.
    pub(crate) fn to_toml(&self) -> String {
        toml::to_string(self).expect("a table of numbers is valid TOML")
    }

    pub(super) fn check(&self) -> Result<()> {
        let Self { hidden, learning_rate, first_beta, annealing_steps, max_steps, .. } = self;
        for (key, value, most) in [
            ("layers", self.layers, MAX_LAYERS),
            ("samples", self.samples, MAX_SAMPLES),
            ("max_steps", *max_steps, MAX_STEPS),
        ] {
            ensure!(
                (1..=most).contains(&value),
                Config,
                "retrieval.variational.{key} is {value}; it must be from 1 to {most}"
            );
        }
        ensure!(
            (1..=MAX_HIDDEN_LAYERS).contains(&hidden.len())
                && hidden.iter().all(|width| (1..=MAX_WIDTH).contains(width)),
            Config,
            "retrieval.variational.hidden is {hidden:?}; it must list 1 to {MAX_HIDDEN_LAYERS} \
             widths from 1 to {MAX_WIDTH}"
        );
        ensure!(
            *learning_rate > 0.0 && *learning_rate <= 1.0,
            Config,
            "retrieval.variational.learning_rate is {learning_rate:?}; it must be above 0, and at \
             most 1"
        );
        ensure!(
            (1.0..=MAX_FIRST_BETA).contains(first_beta),
            Config,
            "retrieval.variational.first_beta is {first_beta:?}; it must be from 1 to \
             {MAX_FIRST_BETA:e}"
        );
        ensure!(
            annealing_steps < max_steps,
            Config,
            "retrieval.variational.annealing_steps is {annealing_steps}; it must be less than \
             max_steps, which is {max_steps}"
        );
        Ok(())
    }
}
