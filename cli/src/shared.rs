//! The options that every command has.

use std::fmt::Display;
use std::path::Path;
use std::thread;

use anyhow::{Context, Result, ensure};
use clap::{ArgMatches, Args, Command, FromArgMatches, value_parser};
use exoflow::{Config, Model};
use serde_json::{Value, json};

use crate::assignment::key_and_value;
use crate::output::{self, Destination};

const MAX_THREADS: u16 = 1024;

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Shared {
    /// Set a config key, over the run file's: --set retrieval.seed=7
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_value)]
    set: Vec<(String, String)>,
    /// How many threads to use, which changes no result [default: the run file's, or all cores]
    #[arg(long, value_name = "N")]
    #[arg(value_parser = value_parser!(u16).range(1..=i64::from(MAX_THREADS)))]
    threads: Option<u16>,
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
    /// Replace results that exist
    #[arg(long)]
    pub force: bool,
}

impl Shared {
    /// Gives these options to each innermost command. As global ones, a `--set` after a command's
    /// name would silently replace one before it.
    pub fn add_to(command: Command) -> Command {
        if command.has_subcommands() {
            command.mut_subcommands(Self::add_to)
        } else {
            Self::augment_args(command)
        }
    }

    pub fn within(matches: &ArgMatches) -> Result<Self, clap::Error> {
        match matches.subcommand() {
            Some((_, inner)) => Self::within(inner),
            None => Self::from_arg_matches(matches),
        }
    }

    /// A run file's config, with `--set` and `--threads`.
    pub fn load(&self, run_file: &Path) -> Result<Config> {
        self.configure(Config::load(run_file)?)
    }

    /// `config` with `--set` and `--threads`.
    pub fn configure(&self, mut config: Config) -> Result<Config> {
        config.set(&self.set).context("with --set")?;
        let by_default = (!config.gives("threads")).then(all_cores);
        if let Some(count) = self.threads.or(by_default) {
            config.set(&[("threads", count.to_string())])?;
        }
        Ok(config)
    }

    /// For a command that reads no config, so that nobody takes a key to have had an effect.
    pub fn refuse_set(&self) -> Result<()> {
        ensure!(self.set.is_empty(), "no config is read here, so leave out --set");
        Ok(())
    }

    /// Call it before the work starts.
    pub fn claim(&self, path: &Path) -> Result<Destination> {
        Destination::claim(path, self.force)
    }

    /// Prints a command's result, in words or as JSON.
    pub fn report(&self, words: impl Display, json: &Value) -> Result<()> {
        if self.json { output::print(format_args!("{json:#}")) } else { output::print(words) }
    }
}

/// The config's model. The user is told its warnings.
pub fn model(config: &Config) -> Result<Box<dyn Model>> {
    let model = config.model()?;
    model.warnings().iter().for_each(|warning| output::tell(format_args!("warning: {warning}")));
    Ok(model)
}

/// What it takes to make a result again.
pub fn provenance(config: &Config, seed: u64) -> Value {
    json!({ "library_version": exoflow::VERSION, "seed": seed, "config": config.to_toml() })
}

/// Those that this process may use: the count follows a scheduler's CPU set and quota.
fn all_cores() -> u16 {
    let count = thread::available_parallelism().map_or(1, usize::from);
    count.min(MAX_THREADS.into()) as u16
}
