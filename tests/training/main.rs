//! Training from every source, through the Rust API.

mod best_epoch;
mod checkpoint;
#[path = "../common/mod.rs"]
mod common;
mod noise;
mod shards;
mod tables;

use std::ops::ControlFlow;

use exoflow::flow::{Source, Trainer, TrainingProgress};
use exoflow::{Config, Flow, Result};

use crate::common::formula::Formula;

const TINY: &str = "
    network = { blocks = 2, hidden = [8] }
    training = { simulations = 1000, epochs = 3, batch_size = 100 }";

/// With more keys, which replace those of a tiny network.
fn trainer(changes: &str) -> Trainer {
    let mut config = Config::parse(TINY).unwrap();
    config.update(changes).unwrap();
    config.trainer()
}

fn go_on(_: TrainingProgress) -> ControlFlow<()> {
    ControlFlow::Continue(())
}

fn train(changes: &str, source: Source<'_>) -> Result<Flow> {
    trainer(changes).train_from(source, &mut go_on)
}

/// It rejects a tenth of its prior.
fn small_model() -> Formula {
    let function = |x: &[f64], y: &mut [f64]| y.copy_from_slice(&[x[0] + x[1], x[0] * x[1], x[0]]);
    Formula::new(&[[1.0, 2.0], [3.0, 4.0]], 3, function).rejecting(|x| x[1] > 3.9)
}

/// Draws that differ unless two flows have the same weights and preprocessing.
fn fingerprint(flow: &Flow) -> ndarray::Array2<f64> {
    let condition = ndarray::Array2::from_elem((1, flow.description().condition_len()), 1.5);
    flow.sample(5, condition.view(), 1, exoflow::Threads::ONE).unwrap()
}

#[track_caller]
fn assert_refused<T>(result: Result<T>, cause: &str) {
    let message = result.err().expect(cause).to_string();
    assert!(message.contains(cause), "{message}");
}
