//! What is fuzzed. A target reads its input as a user's file, and then uses what it has read.

mod c_calls;
mod checkpoints;
#[allow(dead_code)]
#[path = "../../../tests/api/decay.rs"]
mod decay;
mod flows;
mod models;
mod posteriors;
mod tables;

use std::fs;
use std::ops::ControlFlow;
use std::path::Path;

use exoflow::Config;

const TEST_DATA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/data");
const TINY_TRAINING: &str = "
    network = { blocks = 1, hidden = [3] }
    training = { simulations = 24, epochs = 2, batch_size = 10, validation_fraction = 0.2 }";

pub struct Target {
    pub name: &'static str,
    /// It gives `None` where the input is refused.
    pub run: fn(&[u8]) -> Option<()>,
    /// Those that the library writes. The suite adds files of the checkout.
    pub seeds: fn() -> Vec<Vec<u8>>,
}

pub static TARGETS: [Target; 12] = [
    Target { name: "weights", run: flows::load, seeds: flows::weight_files },
    Target { name: "pytorch", run: flows::import, seeds: Vec::new },
    Target { name: "retrieval", run: checkpoints::retrieve, seeds: checkpoints::of_retrievals },
    Target { name: "training", run: checkpoints::train, seeds: checkpoints::of_training },
    Target { name: "posterior", run: posteriors::load, seeds: posteriors::files },
    Target { name: "opacity", run: models::with_opacity, seeds: models::nemesis_files },
    Target { name: "water", run: models::with_water_table, seeds: Vec::new },
    Target { name: "run_file", run: models::of_run_file, seeds: Vec::new },
    Target { name: "spectrum", run: tables::read_spectrum, seeds: Vec::new },
    Target { name: "catalogue", run: tables::read_catalogue, seeds: Vec::new },
    Target { name: "simulations", run: tables::read_simulations, seeds: tables::shards },
    Target { name: "c_calls", run: c_calls::run, seeds: c_calls::sequences },
];

/// Later parts replace the keys of earlier ones.
fn config(parts: &[&str]) -> Config {
    let mut config = Config::default();
    parts.iter().for_each(|toml| config.update(toml).unwrap());
    config
}

fn put(path: impl AsRef<Path>, bytes: &[u8]) {
    fs::write(path, bytes).unwrap();
}

fn test_data(name: &str) -> Vec<u8> {
    fs::read(Path::new(TEST_DATA).join(name)).unwrap()
}

/// A watcher that lets a run make so many reports.
fn stop_after<Report>(mut reports: usize) -> impl FnMut(Report) -> ControlFlow<()> {
    move |_| {
        reports = reports.saturating_sub(1);
        if reports == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}
