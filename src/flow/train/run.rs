//! The epochs of one training run.

use std::f64::consts::PI;
use std::ops::ControlFlow;
use std::slice::Chunks;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::data::{self, TrainingSet};
use super::learner::even_chunks;
use super::state::State;
use super::store::{RowStore, Window};
use super::{Progress, Trainer, TrainingProgress, TrainingWatcher, checkpoint};
use crate::error::Result;
use crate::flow::adam::Stride;
use crate::flow::chunk::Chunk;
use crate::flow::direction::Direction;
use crate::flow::network::Network;
use crate::flow::{Device, cuda};
use crate::numerics::random::{self, Purpose};
use crate::numerics::{Threads, memory};

/// The learning rate rises over this share of the steps, while Adam's averages are young.
const WARM_UP_SHARE: f64 = 0.02;
/// The most work that a kill can cost. The moments of writing change no result.
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(60);

pub(super) struct Run<'a> {
    trainer: &'a Trainer,
    state: &'a mut State,
    /// If it trains, the state's learner and loss are stale until they are fetched from it.
    gpu: Option<cuda::Learner>,
    watcher: TrainingWatcher<'a>,
    rows_per_epoch: usize,
    last_saved: Instant,
}

impl<'a> Run<'a> {
    /// Trains until the last epoch, until it stops improving, or until the watcher breaks.
    pub(super) fn complete(
        trainer: &'a Trainer,
        state: &'a mut State,
        data: &mut TrainingSet,
        watcher: TrainingWatcher<'a>,
    ) -> Result<ControlFlow<()>> {
        let gpu = match trainer.device {
            Device::Cpu => None,
            Device::Cuda => {
                Some(cuda::Learner::new(&state.learner.network, state.learner.optimisers())?)
            }
        };
        let (rows_per_epoch, last_saved) = (data.training.len(), Instant::now());
        let mut run = Self { trainer, state, gpu, watcher, rows_per_epoch, last_saved };
        run.save()?;
        let mut flow = ControlFlow::Continue(());
        while flow.is_continue() && !run.is_finished() {
            flow = run.epoch(data)?;
        }
        run.save()?;
        run.fetch_learner()?;
        Ok(flow)
    }

    fn is_finished(&self) -> bool {
        let (options, done) = (&self.trainer.options, self.state.history.len());
        let best = self.state.best_epoch().map_or(0, |best| best.epoch);
        done >= options.epochs || done - best >= options.patience
    }

    fn epoch(&mut self, data: &mut TrainingSet) -> Result<ControlFlow<()>> {
        let (options, epoch) = (&self.trainer.options, self.state.history.len() + 1);
        let shuffle = &mut random::stream(options.seed, Purpose::Shuffling, epoch);
        let mut rows_passed = 0;
        let pass = data.training.for_each_window(Some(shuffle), |Window { rows, order }| {
            for order in order.chunks(options.batch_size) {
                rows_passed += order.len();
                // A resumed run passes over what it has done.
                if rows_passed > self.state.rows_done {
                    self.step(Window { rows, order })?;
                    if self.report(false)?.is_break() {
                        return Ok(ControlFlow::Break(()));
                    }
                }
            }
            Ok(ControlFlow::Continue(()))
        })?;
        if pass.is_break() {
            return Ok(pass);
        }

        self.fetch_loss()?;
        let validation_loss = self.validate(&mut data.validation)?;
        let state = &mut *self.state;
        let training_loss = state.loss_sum / state.rows_done as f64;
        state.history.push(Progress { epoch, training_loss, validation_loss });
        (state.rows_done, state.loss_sum) = (0, 0.0);
        if state.best_epoch().is_some_and(|best| best.epoch == epoch) {
            let network = &state.learner.network;
            let copies = network.subnets.iter().map(|it| it.try_clone().map(Arc::new));
            state.best = Some(match &self.gpu {
                None => copies.collect::<Result<_>>()?,
                Some(gpu) => gpu.subnets(network)?,
            });
        }
        self.report(true)
    }

    fn step(&mut self, Window { rows, order }: Window<'_>) -> Result<()> {
        let Trainer { options, threads, .. } = self.trainer;
        let rows_before = self.rows_seen();
        // A short last batch has a noisier gradient, and gets a shorter step for it.
        let fullness = order.len() as f64 / options.batch_size.min(self.rows_per_epoch) as f64;
        let elapsed = self.share_of(rows_before as f64 + 0.5 * order.len() as f64);
        let stride = Stride {
            learning_rate: (options.learning_rate * schedule(elapsed) * fullness) as f32,
            weight_decay: options.weight_decay as f32,
        };

        let State { description, learner, rows_done, loss_sum, .. } = &mut *self.state;
        let chunk_of = |network: &Network, index: usize, order: &[u32]| {
            let noise =
                &mut random::stream(options.seed, Purpose::TrainingNoise, rows_before + index);
            data::chunk(description, network, (rows, order), noise)
        };
        if let Some(gpu) = &mut self.gpu {
            let network = &learner.network;
            let chunk_of = |index: usize, order: &[u32]| chunk_of(network, index, order);
            let batch = make_chunks(even_chunks(network, order), chunk_of, *threads)?;
            *loss_sum += gpu.take_loss()?;
            gpu.start_step(&batch, stride)?;
        } else {
            *loss_sum += learner.step(order, chunk_of, stride, *threads)? * order.len() as f64;
        }
        *rows_done += order.len();
        Ok(())
    }

    /// The noise is the same at every epoch, so that losses can be compared.
    fn validate(&mut self, held_out: &mut RowStore) -> Result<f64> {
        let Trainer { options, threads, .. } = self.trainer;
        let (description, network) = (&self.state.description, &self.state.learner.network);
        let chunk_points = network.chunk_points();
        let (mut total, mut chunks_done) = (0.0, 0);
        let _ = held_out.for_each_window(None, |Window { rows, order }| {
            let chunk_of = |piece: usize, order: &[u32]| {
                let noise = &mut random::stream(options.seed, Purpose::ValidationNoise, piece);
                data::chunk(description, network, (rows, order), noise)
            };
            // A GPU has room for about a batch.
            let gpu_rows = options.batch_size.next_multiple_of(chunk_points);
            for order in order.chunks(if self.gpu.is_some() { gpu_rows } else { order.len() }) {
                let chunks = order.chunks(chunk_points);
                let chunk_of = |index: usize, order: &[u32]| chunk_of(chunks_done + index, order);
                total += match &mut self.gpu {
                    None => sum_losses(network, chunks, chunk_of, *threads)?,
                    Some(gpu) => gpu.loss_of(&make_chunks(chunks, chunk_of, *threads)?)?,
                };
                chunks_done += order.len().div_ceil(chunk_points);
            }
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(total / held_out.len() as f64)
    }

    fn report(&mut self, ends_epoch: bool) -> Result<ControlFlow<()>> {
        if self.last_saved.elapsed() >= CHECKPOINT_INTERVAL {
            self.save()?;
        }
        let share_done = self.share_of(self.rows_seen() as f64);
        let last_epoch = self.state.history.last().copied();
        Ok((self.watcher)(TrainingProgress {
            stage: "training",
            share_done,
            last_epoch,
            ends_epoch,
        }))
    }

    fn fetch_loss(&mut self) -> Result<()> {
        if let Some(gpu) = &mut self.gpu {
            self.state.loss_sum += gpu.take_loss()?;
        }
        Ok(())
    }

    fn fetch_learner(&mut self) -> Result<()> {
        if let Some(gpu) = &self.gpu {
            let learner = &mut self.state.learner;
            learner.network.subnets = gpu.subnets(&learner.network)?;
            gpu.copy_optimisers(learner.optimisers_mut())?;
        }
        Ok(())
    }

    fn save(&mut self) -> Result<()> {
        self.fetch_loss()?;
        if self.trainer.options.checkpoint.is_some() {
            self.fetch_learner()?;
        }
        checkpoint::save(self.trainer, self.state)?;
        self.last_saved = Instant::now();
        Ok(())
    }

    fn rows_seen(&self) -> usize {
        self.state.history.len() * self.rows_per_epoch + self.state.rows_done
    }

    fn share_of(&self, rows: f64) -> f64 {
        rows / (self.trainer.options.epochs as f64 * self.rows_per_epoch as f64)
    }
}

fn make_chunks(
    orders: Chunks<'_, u32>,
    chunk_of: impl Fn(usize, &[u32]) -> Chunk + Sync,
    threads: Threads,
) -> Result<Vec<Chunk>> {
    let mut chunks: Vec<Option<Chunk>> = orders.clone().map(|_| None).collect();
    threads.for_each(orders.zip(&mut chunks).enumerate(), |(index, (order, chunk))| {
        *chunk = Some(chunk_of(index, order));
        Ok(())
    })?;
    Ok(chunks.into_iter().flatten().collect())
}

fn sum_losses(
    network: &Network,
    orders: Chunks<'_, u32>,
    chunk_of: impl Fn(usize, &[u32]) -> Chunk + Sync,
    threads: Threads,
) -> Result<f64> {
    let mut losses = memory::filled(orders.len(), 0.0, "validation losses")?;
    let jobs = orders.zip(&mut losses).enumerate();
    threads.for_each_with(jobs, Vec::new, |activations, (index, (order, loss))| {
        let mut chunk = chunk_of(index, order);
        let ln_dets = network.transform(Direction::Forward, &mut chunk, activations)?;
        let mut z = vec![0.0; network.dim];
        for (point, ln_det) in ln_dets.into_iter().enumerate() {
            chunk.get(point, &mut z);
            *loss += 0.5 * z.iter().map(|z| z * z).sum::<f64>() - ln_det;
        }
        Ok(())
    })?;
    Ok(losses.iter().sum())
}

/// The share of the highest learning rate, at this share of the run: a ramp, then half a cosine.
fn schedule(elapsed: f64) -> f64 {
    (elapsed / WARM_UP_SHARE).min(1.0) * 0.5 * (1.0 + (PI * elapsed).cos())
}
