//! `exoflow simulate`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use exoflow::Error;
use exoflow::flow::{Shard, Source, TrainingOptions, TrainingProgress};
use serde_json::json;

use crate::ending::Outcome;
use crate::interrupt::{self, Interrupt};
use crate::shared::{self, Shared, provenance};
use crate::{output, progress};

/// An interruption loses only the one that is under way.
const DEFAULT_SHARDS: usize = 16;
/// Each is a file.
const MAX_SHARDS: usize = 100_000;

const EXAMPLES: &str = "\
Examples:
  exoflow simulate training.toml --output shards
  exoflow simulate training.toml --output shards --shards 100 --shard $SLURM_ARRAY_TASK_ID
  exoflow train training.toml --set training.tables=shards

The set has training.simulations rows, and is the same however it is cut. Its shards that are
already there are kept, so the same command goes on after an interruption.";

/// Run a model over its prior, and save the rows for training
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The model and a [training] table, as TOML
    run_file: PathBuf,
    /// The folder for the shards [default: NAME_shards, for NAME.toml]
    #[arg(short, long, value_name = "FOLDER")]
    output: Option<PathBuf>,
    /// Into how many files to cut the set [default: 16]
    #[arg(long, value_name = "N")]
    shards: Option<usize>,
    /// Make only this one of them, counting from 0
    #[arg(long, value_name = "INDEX", requires = "shards")]
    shard: Option<usize>,
}

pub fn run(arguments: &Arguments, shared: &Shared) -> Result<Outcome> {
    let config = shared.load(&arguments.run_file)?;
    let trainer = config.trainer();
    let TrainingOptions { seed, simulations, .. } = trainer.options;
    let by_default = || output::named_after(&arguments.run_file, "_shards");
    let folder = arguments.output.clone().unwrap_or_else(by_default);
    let model = shared::model(&config)?;

    let (mut paths, mut jobs) = (Vec::new(), Vec::new());
    for shard in shards(arguments, simulations)? {
        let path = folder.join(format!("seed{seed}_shard{:05}.safetensors", shard.index));
        if !trainer.has_simulated(Source::Model(&*model), shard, &path)? {
            jobs.push((shard, shared.claim(&path)?));
        }
        paths.push(path.display().to_string());
    }

    let interrupt = Interrupt::catch()?;
    let bar = progress::spinner("simulating");
    let kept = paths.len() - jobs.len();
    for (done, (shard, file)) in jobs.iter().enumerate() {
        let mut watch = |now: TrainingProgress| {
            progress::advance(&bar, (done as f64 + now.share_done) / jobs.len() as f64);
            interrupt.check()
        };
        match trainer.simulate(Source::Model(&*model), *shard, file.prepared()?, &mut watch) {
            Err(Error::Stopped(_)) => {
                return Err(interrupt::stopped(format!(
                    "{} of {} shards are saved; give the same command again to go on",
                    kept + done,
                    paths.len()
                )));
            }
            ending => ending?,
        }
    }
    drop(bar);

    let words = format!(
        "Shards of the set of {simulations} simulations in \"{}\": {} made, {kept} already there.",
        folder.display(),
        jobs.len()
    );
    let provenance = provenance(&config, seed);
    shared.report(words, &json!({ "files": paths, "kept": kept, "provenance": provenance }))?;
    Ok(Outcome::Done)
}

fn shards(arguments: &Arguments, simulations: usize) -> Result<Vec<Shard>> {
    let count = arguments.shards.unwrap_or(DEFAULT_SHARDS.min(simulations));
    let most = MAX_SHARDS.min(simulations);
    ensure!((1..=most).contains(&count), "--shards is {count}; it must be from 1 to {most}");
    let indices = match arguments.shard {
        Some(index) => {
            ensure!(index < count, "--shard is {index}; it must be from 0 to {}", count - 1);
            index..index + 1
        }
        None => 0..count,
    };
    Ok(indices.map(|index| Shard { index, count }).collect())
}
