//! `exoflow retrieve`.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use exoflow::{Config, Error, Flow, Model, Posterior, Retrieval, RetrievalProgress, Weighting};

use crate::ending::Outcome;
use crate::interrupt::{self, Interrupt};
use crate::output::{self, Destination};
use crate::results::{self, Exports};
use crate::shared::{self, Shared};
use crate::{checkpoint, progress};

/// The built-in network's direct way knows none of these.
const ENGINE_KEYS: [&str; 4] = [
    "retrieval.method",
    "retrieval.proposal",
    "retrieval.checkpoint",
    "observation.error_inflation",
];

const EXAMPLES: &str = "\
Examples:
  exoflow example wasp43b && exoflow retrieve wasp43b.toml
  exoflow retrieve wasp43b.toml --set retrieval.seed=2 --output second_seed
  exoflow retrieve k2_111b.toml --set retrieval.proposal=my_network.safetensors

The folder gets the posterior, its summary as JSON, CSV files and a chain for GetDist.
After Ctrl-C or a kill, the same command goes on from the checkpoint there.";

/// Find the posterior and the evidence of a run file's model and data
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The model, the data and the options, as TOML
    run_file: PathBuf,
    /// The folder for the results [default: NAME_results, for NAME.toml]
    #[arg(short, long, value_name = "FOLDER")]
    output: Option<PathBuf>,
    /// Keep no checkpoint in that folder
    #[arg(long)]
    no_checkpoint: bool,
}

pub fn run(arguments: &Arguments, shared: &Shared) -> Result<Outcome> {
    let config = shared.load(&arguments.run_file)?;
    let by_default = || output::named_after(&arguments.run_file, "_results");
    let folder = arguments.output.clone().unwrap_or_else(by_default);
    let file = shared.claim(&folder.join(results::POSTERIOR))?;
    let exports = Exports::claim(&folder, shared)?;

    let checkpoint = (!arguments.no_checkpoint).then(|| folder.join(results::CHECKPOINT));
    let posterior = match chosen_flow(&config)? {
        Some(flow) => from_flow(&flow, &config)?,
        None => from_engine(&config, checkpoint.as_deref(), shared.force)?,
    };
    let posterior = posterior.with_config(&config);
    posterior.save(file.prepared()?)?;
    exports.write(&posterior, None)?;
    shared.report(&posterior, &results::summary(&posterior)?)?;
    output::tell(format_args!("The results are in \"{}\".", folder.display()));
    Ok(posterior.verdict().into())
}

/// The trained flow to draw from directly, unless the config calls for an engine.
pub fn chosen_flow(config: &Config) -> Result<Option<Flow>> {
    let is_for_engine = ENGINE_KEYS.iter().any(|key| config.gives(key));
    let needs_flow =
        !config.gives("model") || config.retrieval().weighting == Weighting::Equation31;
    if is_for_engine && !needs_flow { Ok(None) } else { Ok(config.flow()?) }
}

fn from_flow(flow: &Flow, config: &Config) -> Result<Posterior> {
    let observation = config.observation_of(&flow.description().observables)?;
    let model = config.gives("model").then(|| shared::model(config)).transpose()?;
    let _spinner = progress::spinner("drawing from the trained flow");
    Ok(flow.posterior(&observation, model.as_deref(), config.retrieval(), config.threads())?)
}

fn from_engine(config: &Config, own_checkpoint: Option<&Path>, force: bool) -> Result<Posterior> {
    let model = shared::model(config)?;
    let Some(checkpoint) = config.retrieval().checkpoint.as_deref().or(own_checkpoint) else {
        return run_engine(&*model, config, None);
    };
    let interrupt = Interrupt::catch()?;
    let attempt = || run_engine(&*model, config, Some((checkpoint, &interrupt)));
    match config.retrieval().checkpoint {
        Some(_) => attempt(),
        None => checkpoint::resuming(checkpoint, force, attempt),
    }
}

fn run_engine(
    model: &dyn Model,
    config: &Config,
    saving: Option<(&Path, &Interrupt)>,
) -> Result<Posterior> {
    let (checkpoint, interrupt) = saving.unzip();
    let observation = config.observation_of(&model.quantities().observables)?;
    let mut options = config.retrieval().clone();
    options.checkpoint = checkpoint.map(Path::to_owned);
    let mut retrieval = Retrieval::new(model.prior()?, observation, &options, config.threads())?;
    if let Some(checkpoint) = checkpoint {
        Destination::claim(checkpoint, true)?.prepared()?;
    }
    let place = checkpoint.unwrap_or(Path::new("")).display();

    let bar = progress::spinner("starting");
    let mut is_first_report = true;
    let mut watch = |progress: RetrievalProgress| {
        let RetrievalProgress { stage, calls, ess, target_ess, chi_squared, .. } = progress;
        if std::mem::take(&mut is_first_report) && calls > 0 {
            bar.suspend(|| {
                output::tell(format_args!("Going on from {calls} calls in \"{place}\"."))
            });
        }
        if ess > 0.0 {
            progress::advance(&bar, ess / target_ess as f64);
        }
        bar.set_message(format!("{stage}: {calls} calls, least chi squared {chi_squared:.1}"));
        interrupt.map_or(ControlFlow::Continue(()), Interrupt::check)
    };
    match retrieval.run_watched(model, Some(&mut watch)) {
        Err(Error::Stopped(_)) => Err(interrupt::stopped(format!(
            "{} model calls are saved in \"{place}\"; give the same command again to go on",
            retrieval.tally().calls
        ))),
        ending => Ok(ending.and_then(|()| retrieval.posterior())?),
    }
}
