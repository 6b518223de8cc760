//! The settings of a training run.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Deserializer, Serialize};

use crate::error::{Result, ensure};
use crate::flow::noise::{MIN_ERROR_SPAN, Noise, RELATIVE_ERROR_LIMITS, SIGMA_FACTOR_LIMITS};
use crate::flow::preprocess::Scaling;
use crate::formats::spectrum::{Spectrum, SpectrumSource};
use crate::numerics::whole_number;

const MAX_BATCH_SIZE: usize = 65_536;
const MAX_BUFFER_MB: usize = 1_000_000;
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

    /// A file that keeps the run's state. It is resumed if it exists.
    pub checkpoint: Option<PathBuf>,
    /// The most memory for rows. A larger set goes to a file in [`Self::scratch`].
    #[serde(deserialize_with = "whole_number")]
    pub buffer_mb: usize,
    /// A folder. By default it is the system's temporary one.
    pub scratch: Option<PathBuf>,

    /// On a model: how many points of its prior to simulate.
    #[serde(deserialize_with = "whole_number")]
    pub simulations: usize,
    /// The files and folders of [`Source::Tables`](super::Source::Tables).
    #[serde(deserialize_with = "one_or_more")]
    pub tables: Vec<PathBuf>,

    /// By default they are noisy for simulations and wherever there are [`Self::sigmas`].
    pub conditions: Option<Conditions>,
    /// Without [`Self::sigmas`]: the range of sigma over the measured value.
    pub relative_errors: [f64; 2],
    /// The usual error bars, in the observables' units.
    pub sigmas: Option<Sigmas>,
    /// The range of a factor on those.
    pub sigma_factors: [f64; 2],
    /// How often each observable, by name, is not observed.
    pub missing: BTreeMap<String, f64>,
    /// The config's `[[spectrum]]` tables, for [`Sigmas::Spectrum`].
    #[serde(skip)]
    pub spectra: Vec<SpectrumSource>,

    /// The names of the parameters, which choose the columns of a table. A built-in model and a
    /// shard have their own.
    pub parameters: Vec<String>,
    /// The same for the observables.
    pub observables: Vec<String>,
    /// The unit of each of those columns, by name.
    pub units: BTreeMap<String, String>,
    /// The names of the columns whose logarithm the network sees, where no prior or noise decides.
    pub logarithmic: Vec<String>,
    /// The least and greatest value that a parameter can have, by name, where no prior says so.
    pub bounds: BTreeMap<String, [f64; 2]>,
}

/// What a flow is conditioned on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Conditions {
    /// The observables as they are.
    Exact,
    /// Measurements of them, with their error bars. Both are drawn anew at each use of a row.
    Noisy,
}

/// The usual error bars of the observables.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[serde(expecting = "expected one number, a list with one for each observable, or \"spectrum\"")]
pub enum Sigmas {
    /// Those of the observed spectrum.
    Spectrum,
    /// The same for all.
    #[serde(untagged)]
    All(f64),
    /// One for each.
    #[serde(untagged)]
    Each(Vec<f64>),
}

impl Sigmas {
    pub(super) fn for_each_of(&self, count: usize, spectra: &[SpectrumSource]) -> Result<Vec<f64>> {
        let sigmas = match self {
            Self::All(sigma) => vec![*sigma; count],
            Self::Each(sigmas) => sigmas.clone(),
            Self::Spectrum => {
                ensure!(
                    !spectra.is_empty(),
                    Config,
                    "training.sigmas is \"spectrum\", and there is no [[spectrum]] table; add one"
                );
                let points = Spectrum::read(spectra)?.points;
                points.iter().map(|point| point.sigma_minus.midpoint(point.sigma_plus)).collect()
            }
        };
        ensure!(
            sigmas.len() == count,
            Config,
            "training.sigmas gives {} values for {count} observables; give one for each, or one \
             number for all",
            sigmas.len()
        );
        Ok(sigmas)
    }

    fn given(&self) -> &[f64] {
        match self {
            Self::Spectrum => &[],
            Self::All(sigma) => std::slice::from_ref(sigma),
            Self::Each(sigmas) => sigmas,
        }
    }
}

fn one_or_more<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<PathBuf>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a path, or a list of them")]
    enum Paths {
        One(PathBuf),
        Many(Vec<PathBuf>),
    }

    Ok(match Paths::deserialize(from)? {
        Paths::One(path) => vec![path],
        Paths::Many(paths) => paths,
    })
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
            checkpoint: None,
            buffer_mb: 1000,
            scratch: None,
            simulations: 200_000,
            tables: Vec::new(),
            conditions: None,
            relative_errors: [0.005, 0.4],
            sigmas: None,
            sigma_factors: [0.5, 2.0],
            spectra: Vec::new(),
            missing: BTreeMap::new(),
            parameters: Vec::new(),
            observables: Vec::new(),
            units: BTreeMap::new(),
            logarithmic: Vec::new(),
            bounds: BTreeMap::new(),
        }
    }
}

impl TrainingOptions {
    pub(super) fn scratch_folder(&self) -> PathBuf {
        self.scratch.clone().unwrap_or_else(std::env::temp_dir)
    }

    /// Without the paths that change no weight.
    pub(super) fn without_work_files(&self) -> Self {
        Self { checkpoint: None, scratch: None, ..self.clone() }
    }

    pub(crate) fn check(&self) -> Result<()> {
        for (key, value, least, most) in [
            ("epochs", self.epochs, 1, MAX_ROWS),
            ("batch_size", self.batch_size, 1, MAX_BATCH_SIZE),
            ("patience", self.patience, 1, MAX_ROWS),
            ("buffer_mb", self.buffer_mb, 1, MAX_BUFFER_MB),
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
        for (name, &bounds) in &self.bounds {
            ensure!(
                Scaling::unscaled(self.logarithmic.contains(name), Some(bounds)).is_valid(),
                Config,
                "training.bounds.{name} is {bounds:?}; give a finite [lower, upper], which is \
                 positive if the column is logarithmic"
            );
        }
        self.check_noise()
    }

    fn check_noise(&self) -> Result<()> {
        ensure!(
            self.sigmas.is_none() || self.conditions != Some(Conditions::Exact),
            Config,
            "training.conditions is \"exact\", and there are training.sigmas; leave one of them out"
        );
        for &sigma in self.sigmas.iter().flat_map(Sigmas::given) {
            ensure!(
                Noise::is_valid_sigma(sigma),
                Config,
                "training.sigmas holds {sigma:?}; each must be positive and finite"
            );
        }
        ensure!(
            Noise::are_valid_factors(self.sigma_factors),
            Config,
            "training.sigma_factors is {:?}; give [least, most] within {SIGMA_FACTOR_LIMITS:?}",
            self.sigma_factors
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
