//! `exoflow train`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use exoflow::flow::{Progress, Source, Trainer, TrainingProgress};
use exoflow::{Error, Flow, Model};

use crate::ending::Outcome;
use crate::interrupt::{self, Interrupt};
use crate::output::Destination;
use crate::shared::{self, Shared};
use crate::{checkpoint, describe, output, progress};

const EXAMPLES: &str = "\
Examples:
  exoflow example training && exoflow train training.toml --output network.safetensors
  exoflow train training.toml --set training.tables=shards --set training.epochs=20

The rows are those of training.tables or, without any, simulations of the model.
After Ctrl-C or a kill, the same command goes on from the checkpoint, FILE.ckpt.";

/// Train a flow on a model, on shards of simulations, or on your own tables
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The [network] and [training] tables, and any model, as TOML
    run_file: PathBuf,
    /// The weight file to write [default: NAME.safetensors, for NAME.toml]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Learn p(y) instead, the retrieval.predictive of a flow for exact observables
    /// [default file: NAME_predictive.safetensors]
    #[arg(long)]
    predictive: bool,
}

struct Job<'a> {
    trainer: Trainer,
    model: Option<&'a dyn Model>,
    is_predictive: bool,
    /// The file itself, which for p(y) is not quite the one that the trainer names.
    checkpoint: &'a Path,
    interrupt: Interrupt,
}

pub fn run(arguments: &Arguments, shared: &Shared) -> Result<Outcome> {
    let config = shared.load(&arguments.run_file)?;
    let is_predictive = arguments.predictive;
    let suffix = if is_predictive { "_predictive.safetensors" } else { ".safetensors" };
    let by_default = || output::named_after(&arguments.run_file, suffix);
    let path = arguments.output.clone().unwrap_or_else(by_default);
    let file = shared.claim(&path)?;

    let mut trainer = config.trainer();
    let has_tables = !trainer.options.tables.is_empty();
    ensure!(
        has_tables || config.gives("model"),
        "the config has no training.tables and no [model] table; give one to train on"
    );
    let model = (!has_tables).then(|| shared::model(&config)).transpose()?;
    let is_own_checkpoint = trainer.options.checkpoint.is_none();
    let named = trainer.options.checkpoint.get_or_insert(path.with_added_extension("ckpt"));
    let checkpoint =
        &if is_predictive { Trainer::predictive_checkpoint(named) } else { named.clone() };
    Destination::claim(checkpoint, true)?.prepared()?;

    let interrupt = Interrupt::catch()?;
    let job = Job { trainer, model: model.as_deref(), is_predictive, checkpoint, interrupt };
    let flow = match is_own_checkpoint {
        true => checkpoint::resuming(checkpoint, shared.force, || job.run())?,
        false => job.run()?,
    };
    flow.save(file.prepared()?)?;
    if is_own_checkpoint {
        checkpoint::remove(checkpoint)?;
    }
    describe::weights(&flow).report(shared)?;
    output::tell(format_args!("The flow is in \"{}\".", path.display()));
    Ok(Outcome::Done)
}

impl Job<'_> {
    fn run(&self) -> Result<Flow> {
        let source = self.model.map_or(Source::Tables, Source::Model);
        let (mut bar, mut stage) = (progress::spinner("starting"), "");
        let mut is_resuming = self.checkpoint.exists();
        let mut is_stopped = false;
        let mut watch = |now: TrainingProgress| {
            if now.stage != stage {
                bar.finish_and_clear();
                if now.stage == "training" && std::mem::take(&mut is_resuming) {
                    output::tell(format_args!("Going on from \"{}\".", self.checkpoint.display()));
                }
                (bar, stage) = (progress::spinner(now.stage), now.stage);
            }
            progress::advance(&bar, now.share_done);
            if let Some(Progress { epoch, validation_loss, .. }) = now.last_epoch {
                bar.set_message(format!(
                    "{stage}: validation loss {validation_loss:.4} at epoch {epoch}"
                ));
            }
            let answer = self.interrupt.check();
            is_stopped |= answer.is_break();
            answer
        };
        let ending = match self.is_predictive {
            true => self.trainer.train_predictive_from(source, &mut watch),
            false => self.trainer.train_from(source, &mut watch),
        };
        // A run that was stopped gives its best weights so far, which must not pass for the result.
        match ending {
            Ok(_) | Err(Error::Stopped(_)) if is_stopped => Err(interrupt::stopped(self.advice())),
            ending => Ok(ending?),
        }
    }

    fn advice(&self) -> String {
        if self.checkpoint.exists() {
            let place = self.checkpoint.display();
            format!("the training is saved in \"{place}\"; give the same command again to go on")
        } else {
            "training had not begun, so nothing is saved; `exoflow simulate` keeps its rows".into()
        }
    }
}
