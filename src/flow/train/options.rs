//! The settings of a training run.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::error::{Result, ensure};
use crate::flow::noise::{MIN_ERROR_SPAN, Noise, RELATIVE_ERROR_LIMITS};
use crate::numerics::whole_number;

const MAX_BATCH_SIZE: usize = 65_536;
/// Rows are shuffled by 32-bit index.
pub(super) const MAX_ROWS: usize = u32::MAX as usize;

/// The `[training]` table.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TrainingOptions {
    /// Fixes the simulations, the first weights, the shuffling and the noise.
    pub seed: u64,
    /// The most passes over the training set. The learning rate falls to zero over them.
    #[serde(deserialize_with = "whole_number")]
    pub epochs: usize,
    /// Rows in one step.
    #[serde(deserialize_with = "whole_number")]
    pub batch_size: usize,
    /// Adam's highest learning rate.
    pub learning_rate: f64,
    /// Each step shrinks the weights by this times the learning rate. Without it, most ReLU units
    /// die in a long run.
    pub weight_decay: f64,
    /// The share of the rows that is held out to judge each epoch.
    pub validation_fraction: f64,
    /// Training stops after this many epochs without a better validation loss.
    #[serde(deserialize_with = "whole_number")]
    pub patience: usize,

    /// On a model: how many points of its prior to simulate.
    #[serde(deserialize_with = "whole_number")]
    pub simulations: usize,
    /// On a model: the range of sigma over the measured value.
    pub relative_errors: [f64; 2],
    /// On a model: how often each observable, by name, is not observed.
    pub missing: BTreeMap<String, f64>,

    /// On arrays: the names of the columns of `theta`.
    pub parameters: Vec<String>,
    /// On arrays: the names of the columns of `y`.
    pub observables: Vec<String>,
    /// On arrays: the unit of each column, by name.
    pub units: BTreeMap<String, String>,
    /// On arrays: the names of the columns whose logarithm the network sees.
    pub logarithmic: Vec<String>,
}

impl Default for TrainingOptions {
    fn default() -> Self {
        Self {
            seed: 1,
            epochs: 50,
            batch_size: 512,
            learning_rate: 1e-3,
            weight_decay: 0.03,
            validation_fraction: 0.05,
            patience: 10,
            simulations: 200_000,
            relative_errors: [0.005, 0.4],
            missing: BTreeMap::new(),
            parameters: Vec::new(),
            observables: Vec::new(),
            units: BTreeMap::new(),
            logarithmic: Vec::new(),
        }
    }
}

impl TrainingOptions {
    pub(crate) fn check(&self) -> Result<()> {
        for (key, value, least, most) in [
            ("epochs", self.epochs, 1, MAX_ROWS),
            ("batch_size", self.batch_size, 1, MAX_BATCH_SIZE),
            ("patience", self.patience, 1, MAX_ROWS),
            ("simulations", self.simulations, 2, MAX_ROWS),
        ] {
            ensure!(
                (least..=most).contains(&value),
                Config,
                "training.{key} is {value}; it must be from {least} to {most}"
            );
        }
        for (key, value) in [
            ("learning_rate", self.learning_rate),
            ("validation_fraction", self.validation_fraction),
        ] {
            ensure!(
                value > 0.0 && value < 1.0,
                Config,
                "training.{key} is {value}; it must be above 0 and below 1"
            );
        }
        ensure!(
            (0.0..=1.0).contains(&self.weight_decay),
            Config,
            "training.weight_decay is {}; it must be from 0 to 1",
            self.weight_decay
        );
        ensure!(
            Noise::are_valid_errors(self.relative_errors),
            Config,
            "training.relative_errors is {:?}; it must lie within {:?}, and rise by a \
             factor of at least {MIN_ERROR_SPAN}",
            self.relative_errors,
            RELATIVE_ERROR_LIMITS
        );
        for (name, share) in &self.missing {
            ensure!(
                (0.0..1.0).contains(share),
                Config,
                "training.missing.{name} is {share}; it must be at least 0 and below 1"
            );
        }
        Ok(())
    }
}
