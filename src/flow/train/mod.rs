//! Maximum-likelihood training, with validation and early stopping.
//!
//! ```text
//! Source ─> Plan ─> TrainingSet, in memory or on disk ─> Run ─> Flow
//! ```

mod checkpoint;
mod data;
mod learner;
mod options;
mod plan;
mod progress;
mod run;
mod source;
mod state;
mod store;
mod tape;
mod variational;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use ndarray::{Array2, ArrayView2, s};
use serde::Serialize;

use self::data::TrainingSet;
use self::plan::{Plan, Target};
use self::progress::by_epoch;
use self::run::Run;
use self::source::is_rejected;
use self::state::State;
use super::network::{Architecture, Network};
use super::{Device, Flow, cuda};
use crate::error::{Error, Result};
use crate::numerics::{Threads, memory};
use crate::problem::{Model, Quantity};

pub(super) use learner::Learner;
pub use options::{Conditions, Sigmas, TrainingOptions};
pub(crate) use plan::PADDING;
pub use progress::{Progress, TrainingProgress, TrainingWatcher};
pub use source::{Function, Shard, Source};
pub(crate) use variational::VariationalLearner;

/// Trains new flows. Each run returns the weights that had the best validation loss, or the final
/// ones if they tie with those.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Trainer {
    /// The shape of the network.
    pub network: Architecture,
    /// The schedule and the data's description.
    pub options: TrainingOptions,
    /// The threads to use.
    pub threads: Threads,
    /// Where the network trains. Rows are simulated, read and given noise on the threads.
    pub device: Device,
}

/// Rows of a [`Source`] in memory, without those that the model rejected.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Simulations {
    /// The columns of `theta`.
    pub parameters: Vec<Quantity>,
    /// The columns of `y`.
    pub observables: Vec<Quantity>,
    /// One row a point.
    pub theta: Array2<f64>,
    /// Exact. [`Flow::measure`] gives them the noise that a flow was trained on.
    pub y: Array2<f64>,
}

/// What a run starts from.
enum Start {
    Stored(Box<State>),
    New(Learner),
}

/// What a weight file records of its training.
#[derive(Serialize)]
struct Record<'a> {
    exoflow_version: &'a str,
    /// Unless it is the CPU.
    device: Option<Device>,
    rows: usize,
    rejected_rows: usize,
    best_epoch: usize,
    validation_loss: f64,
    training_losses: Vec<f64>,
    validation_losses: Vec<f64>,
    network: &'a Architecture,
    training: TrainingOptions,
}

impl Trainer {
    /// Learns the density of the parameters given the observables, which are exact or noisy as
    /// [`TrainingOptions::conditions`] says.
    pub fn train_from(&self, source: Source<'_>, watcher: TrainingWatcher<'_>) -> Result<Flow> {
        self.learn(Target::Posterior, source, watcher)
    }

    /// Learns p(y), the density of the observables, for the posteriors of a flow that was trained
    /// on exact ones. The options of that flow serve here too, but for their checkpoint.
    pub fn train_predictive_from(
        &self,
        source: Source<'_>,
        watcher: TrainingWatcher<'_>,
    ) -> Result<Flow> {
        let mut trainer = self.clone();
        trainer.options.checkpoint =
            self.options.checkpoint.as_deref().map(Self::predictive_checkpoint);
        trainer.learn(Target::Predictive, source, watcher)
    }

    /// The file that the training of p(y) keeps in place of [`TrainingOptions::checkpoint`].
    pub fn predictive_checkpoint(checkpoint: &Path) -> PathBuf {
        let mut name = checkpoint.as_os_str().to_owned();
        name.push(".predictive");
        name.into()
    }

    /// [`Self::train_from`] on arrays, with a call of `progress` after each epoch. `y` may have no
    /// columns.
    pub fn train(
        &self,
        theta: ArrayView2<'_, f64>,
        y: ArrayView2<'_, f64>,
        progress: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Flow> {
        let source = Source::Arrays { theta: theta.reborrow(), y: y.reborrow() };
        self.train_from(source, &mut by_epoch(progress))
    }

    /// [`Self::train_from`] on a model, with a call of `progress` after each epoch.
    pub fn train_on_model(
        &self,
        model: &dyn Model,
        progress: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Flow> {
        self.train_from(Source::Model(model), &mut by_epoch(progress))
    }

    /// [`Self::train_predictive_from`] on the observables of a training table.
    pub fn train_predictive(
        &self,
        y: ArrayView2<'_, f64>,
        progress: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Flow> {
        let source = Source::Arrays { theta: y.slice(s![.., ..0]), y: y.view() };
        self.train_predictive_from(source, &mut by_epoch(progress))
    }

    /// [`Self::train_predictive_from`] on a model.
    pub fn train_predictive_on_model(
        &self,
        model: &dyn Model,
        progress: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Flow> {
        self.train_predictive_from(Source::Model(model), &mut by_epoch(progress))
    }

    /// All rows of a source, such as held-out ones for [`Flow::calibrate`]. A model gives the very
    /// rows that it would for training, so change [`TrainingOptions::seed`] for new ones.
    pub fn read(&self, source: Source<'_>) -> Result<Simulations> {
        self.options.check()?;
        let feed = source.open(&self.options, self.threads)?;
        let (dim, width) = (feed.columns.parameters.len(), feed.columns.width());
        let (mut theta, mut y, mut len) = (Vec::new(), Vec::new(), 0);
        let (prior, mut scratch) = (feed.columns.prior.as_ref(), Vec::new());
        (feed.pour)(&mut |block| {
            memory::grow(&mut theta, block.rows.nrows() * dim, "theta")?;
            memory::grow(&mut y, block.rows.nrows() * (width - dim), "y")?;
            for row in block.rows.rows() {
                if !is_rejected(row, dim, prior, &mut scratch) {
                    theta.extend(row.iter().take(dim));
                    y.extend(row.iter().skip(dim));
                    len += 1;
                }
            }
            Ok(())
        })?;
        Ok(Simulations {
            parameters: feed.columns.parameters,
            observables: feed.columns.observables,
            theta: Array2::from_shape_vec((len, dim), theta)?,
            y: Array2::from_shape_vec((len, width - dim), y)?,
        })
    }

    /// What can fail quickly comes before the rows, which may take hours.
    fn learn(
        &self,
        target: Target,
        source: Source<'_>,
        watcher: TrainingWatcher<'_>,
    ) -> Result<Flow> {
        self.network.check()?;
        self.options.check()?;
        if self.device == Device::Cuda {
            cuda::ensure_usable()?;
        }
        let feed = source.open(&self.options, self.threads)?;
        let plan = Plan::new(&feed, target, &self.options)?;
        let (dim, seed) = (plan.columns.parameters.len(), self.options.seed);
        let new_learner =
            || Learner::new(Network::random(&self.network, dim, plan.feature_len(), seed)?);
        let start = match checkpoint::load(self)? {
            Some(state) => Start::Stored(Box::new(state)),
            None => Start::New(new_learner()?),
        };

        let mut data = TrainingSet::gather(&plan, feed, &self.options, watcher)?;
        let mut state = match start {
            Start::Stored(state) => {
                checkpoint::ensure_same_data(self, &state, &data)?;
                *state
            }
            Start::New(learner) => {
                State::new(data.description.clone(), data.signatures.clone(), learner)
            }
        };
        let ending = Run::complete(self, &mut state, &mut data, watcher)?;

        let Some((best, subnets)) = state.best_epoch().zip(state.best.take()) else {
            return Err(match ending {
                ControlFlow::Break(()) if state.history.is_empty() => {
                    Error::Stopped("stopped before the end of the first epoch".into())
                }
                _ => Error::Numerical(format!(
                    "training diverged; lower training.learning_rate from {}",
                    self.options.learning_rate
                )),
            });
        };
        // The final weights are free of the noise of long steps, so they win a tie.
        let (epoch, network) = match state.history[..] {
            [.., last]
                if last.epoch == self.options.epochs
                    && last.ties_with(best, data.validation.len()) =>
            {
                (last, state.learner.network)
            }
            _ => (best, Network { subnets, ..state.learner.network }),
        };
        state.description.training = self.record(epoch, &state.history, &data)?;
        Ok(Flow::new(state.description, network))
    }

    fn record(&self, best: Progress, history: &[Progress], data: &TrainingSet) -> Result<String> {
        let record = Record {
            exoflow_version: env!("CARGO_PKG_VERSION"),
            device: Some(self.device).filter(|&device| device != Device::Cpu),
            rows: data.training.len() + data.validation.len(),
            rejected_rows: data.rejected,
            best_epoch: best.epoch,
            validation_loss: best.validation_loss,
            training_losses: history.iter().map(|epoch| epoch.training_loss).collect(),
            validation_losses: history.iter().map(|epoch| epoch.validation_loss).collect(),
            network: &self.network,
            training: self.options.without_work_files(),
        };
        toml::to_string(&record).map_err(|cause| Error::Internal(cause.to_string()))
    }
}
