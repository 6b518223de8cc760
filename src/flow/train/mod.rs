//! Maximum-likelihood training, with validation and early stopping.

mod adam;
mod data;
mod learner;
mod options;
mod tape;
mod variational;

use std::f64::consts::PI;
use std::ops::ControlFlow;
use std::sync::Arc;

use ndarray::ArrayView2;
use rand::seq::SliceRandom;
use serde::Serialize;

use self::adam::Stride;
use self::data::TrainingSet;
use super::Flow;
use super::layer::Direction;
use super::network::{Architecture, Network};
use super::subnet::Subnet;
use crate::error::{Error, Result};
use crate::numerics::random::{self, Purpose};
use crate::numerics::{Threads, memory};
use crate::problem::Model;

pub(super) use learner::Learner;
pub use options::TrainingOptions;
pub(crate) use variational::VariationalLearner;

/// The learning rate rises over this share of the steps, while Adam's averages are young.
const WARM_UP_SHARE: f64 = 0.02;

/// The state of a training run after an epoch. A loss is the mean of |z|^2 / 2 - ln |det| for the
/// preprocessed parameters.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Progress {
    /// Epochs done.
    pub epoch: usize,
    /// The mean over the epoch's steps.
    pub training_loss: f64,
    /// On the held-out rows, at the epoch's end.
    pub validation_loss: f64,
}

/// Trains new flows. Each run calls `progress` after every epoch, and ends early if that breaks.
/// It returns the weights that had the best validation loss.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Trainer {
    /// The shape of the network.
    pub network: Architecture,
    /// The schedule and the data's description.
    pub options: TrainingOptions,
    /// The threads to use.
    pub threads: Threads,
}

/// What a weight file records of its training.
#[derive(Serialize)]
struct Record<'a> {
    exoflow_version: &'a str,
    best_epoch: usize,
    validation_loss: f64,
    network: &'a Architecture,
    training: &'a TrainingOptions,
}

impl Trainer {
    /// Learns the density of `theta` given exact values of `y`, which may have no columns.
    pub fn train(
        &self,
        theta: ArrayView2<'_, f64>,
        y: ArrayView2<'_, f64>,
        progress: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Flow> {
        self.check()?;
        self.run(TrainingSet::from_arrays(theta, y, &self.options)?, progress)
    }

    /// Simulates the model over its prior, and learns the posterior for noisy observations.
    pub fn train_on_model(
        &self,
        model: &dyn Model,
        progress: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Flow> {
        self.check()?;
        self.run(TrainingSet::simulate(model, &self.options, self.threads)?, progress)
    }

    fn check(&self) -> Result<()> {
        self.network.check()?;
        self.options.check()
    }

    fn run(
        &self,
        mut data: TrainingSet,
        mut progress: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Flow> {
        let options = &self.options;
        let mut rows = std::mem::take(&mut data.rows);
        rows.shuffle(&mut random::stream(options.seed, Purpose::Shuffling, 0));
        let held_out = (rows.len() as f64 * options.validation_fraction) as usize;
        let held_out = held_out.clamp(1, rows.len() - 1);
        let (validation_rows, training_rows) = rows.split_at_mut(held_out);

        let (dim, features) = (data.description.parameters.len(), data.description.feature_len());
        let mut learner =
            Learner::new(Network::random(&self.network, dim, features, options.seed)?)?;
        let mut best: Option<(Progress, Vec<Arc<Subnet>>)> = None;
        for epoch in 1..=options.epochs {
            let training_loss = self.train_epoch(&mut learner, &data, training_rows, epoch)?;
            let validation_loss = self.validate(&learner.network, &data, validation_rows)?;
            let now = Progress { epoch, training_loss, validation_loss };
            let (best_epoch, best_loss) = best
                .as_ref()
                .map_or((0, f64::INFINITY), |(best, _)| (best.epoch, best.validation_loss));
            let is_better = validation_loss < best_loss;
            if is_better {
                let copies =
                    learner.network.subnets.iter().map(|subnet| subnet.try_clone().map(Arc::new));
                best = Some((now, copies.collect::<Result<_>>()?));
            }
            if progress(now).is_break() || (!is_better && epoch - best_epoch >= options.patience) {
                break;
            }
        }

        let (best, subnets) = best.ok_or_else(|| {
            Error::Numerical(format!(
                "training diverged; lower training.learning_rate from {}",
                options.learning_rate
            ))
        })?;
        let mut description = data.description;
        description.training = self.record(best)?;
        Ok(Flow { description, network: Network { subnets, ..learner.network } })
    }

    fn train_epoch(
        &self,
        learner: &mut Learner,
        data: &TrainingSet,
        rows: &mut [u32],
        epoch: usize,
    ) -> Result<f64> {
        let options = &self.options;
        rows.shuffle(&mut random::stream(options.seed, Purpose::Shuffling, epoch));
        let steps_per_epoch = rows.len().div_ceil(options.batch_size);
        let total_steps = options.epochs as f64 * steps_per_epoch as f64;

        let mut loss_sum = 0.0;
        for (index, batch) in rows.chunks(options.batch_size).enumerate() {
            let step = (epoch - 1) * steps_per_epoch + index;
            let chunk_of = |network: &Network, chunk: usize, rows: &[u32]| {
                let piece = step.wrapping_mul(options.batch_size).wrapping_add(chunk);
                data.chunk(
                    network,
                    rows,
                    &mut random::stream(options.seed, Purpose::TrainingNoise, piece),
                )
            };
            // A short last batch has a noisier gradient, and gets a shorter step for it.
            let fullness = batch.len() as f64 / options.batch_size.min(rows.len()) as f64;
            let rate =
                options.learning_rate * schedule((step as f64 + 0.5) / total_steps) * fullness;
            let stride =
                Stride { learning_rate: rate as f32, weight_decay: options.weight_decay as f32 };
            loss_sum += learner.step(batch, chunk_of, stride, self.threads)? * batch.len() as f64;
        }
        Ok(loss_sum / rows.len() as f64)
    }

    /// The noise is the same at every epoch, so that losses can be compared.
    fn validate(&self, network: &Network, data: &TrainingSet, rows: &[u32]) -> Result<f64> {
        let chunks = rows.chunks(network.chunk_points());
        let mut losses = memory::filled(chunks.len(), 0.0, "validation losses")?;
        let jobs = chunks.zip(&mut losses).enumerate();
        self.threads.for_each_with(jobs, Vec::new, |activations, (index, (rows, loss))| {
            let stream = &mut random::stream(self.options.seed, Purpose::ValidationNoise, index);
            let mut chunk = data.chunk(network, rows, stream);
            let ln_dets = network.transform(Direction::Forward, &mut chunk, activations)?;
            let mut z = vec![0.0; network.dim];
            for (point, ln_det) in ln_dets.into_iter().enumerate() {
                chunk.get(point, &mut z);
                *loss += 0.5 * z.iter().map(|z| z * z).sum::<f64>() - ln_det;
            }
            Ok(())
        })?;
        Ok(losses.iter().sum::<f64>() / rows.len() as f64)
    }

    fn record(&self, best: Progress) -> Result<String> {
        let record = Record {
            exoflow_version: env!("CARGO_PKG_VERSION"),
            best_epoch: best.epoch,
            validation_loss: best.validation_loss,
            network: &self.network,
            training: &self.options,
        };
        toml::to_string(&record).map_err(|cause| Error::Internal(cause.to_string()))
    }
}

/// The share of the highest learning rate, at this share of the run: a ramp, then half a cosine.
fn schedule(elapsed: f64) -> f64 {
    (elapsed / WARM_UP_SHARE).min(1.0) * 0.5 * (1.0 + (PI * elapsed).cos())
}
