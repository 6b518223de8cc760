//! The `exoflow` program. Each command is a module, with its `Arguments` and a `run`.

mod assignment;
mod checkpoint;
mod ending;
mod header;
mod interrupt;
mod output;
mod progress;
mod results;
mod shared;
mod table;

mod calibrate;
mod characterise;
mod compare;
mod describe;
mod example;
mod export;
mod forward;
mod import;
mod plot;
mod retrieve;
mod simulate;
mod train;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser};

use crate::ending::Outcome;
use crate::shared::Shared;

const ADVICE: &str = "\
To start:
  exoflow example k2_111b && exoflow retrieve k2_111b.toml

Exit status:
  0 done    1 failed    2 wrong usage    3 done, but doubtful    130 interrupted";

/// Bayesian exoplanet retrieval with normalising flows
#[derive(Parser)]
#[command(name = "exoflow", version = exoflow::VERSION, after_help = ADVICE)]
enum Command {
    Example(example::Arguments),
    Retrieve(retrieve::Arguments),
    Characterise(Box<characterise::Arguments>),
    Forward(forward::Arguments),
    Plot(plot::Arguments),
    Compare(compare::Arguments),
    Export(export::Arguments),
    Describe(describe::Arguments),
    Simulate(simulate::Arguments),
    Train(train::Arguments),
    Calibrate(calibrate::Arguments),
    Import(import::Arguments),
}

impl Command {
    fn run(&self, shared: &Shared) -> Result<Outcome> {
        match self {
            Self::Example(arguments) => example::run(arguments, shared),
            Self::Retrieve(arguments) => retrieve::run(arguments, shared),
            Self::Characterise(arguments) => characterise::run(arguments, shared),
            Self::Forward(arguments) => forward::run(arguments, shared),
            Self::Plot(arguments) => plot::run(arguments, shared),
            Self::Compare(arguments) => compare::run(arguments, shared),
            Self::Export(arguments) => export::run(arguments, shared),
            Self::Describe(arguments) => describe::run(arguments, shared),
            Self::Simulate(arguments) => simulate::run(arguments, shared),
            Self::Train(arguments) => train::run(arguments, shared),
            Self::Calibrate(arguments) => calibrate::run(arguments, shared),
            Self::Import(arguments) => import::run(arguments, shared),
        }
    }
}

fn main() -> ExitCode {
    let matches = Shared::add_to(Command::command()).get_matches();
    let command = Command::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let shared = Shared::within(&matches).unwrap_or_else(|error| error.exit());
    ending::exit_code(command.run(&shared), &shared)
}
