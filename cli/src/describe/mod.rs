//! `exoflow describe`.

mod kind;
mod outputs;
mod run_file;
mod training;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use exoflow::{CheckpointSummary, Flow, Posterior};
use serde_json::{Value, json};

use self::kind::Kind;
use crate::calibrate::record::Record;
use crate::ending::Outcome;
use crate::results;
use crate::shared::Shared;
use crate::table::Table;

const EXAMPLES: &str = "\
Examples:
  exoflow describe wasp43b.toml                      # checks it and its data, and runs nothing
  exoflow describe wasp43b_results
  exoflow describe wasp43b_results/checkpoint.ckpt   # also while its run goes on";

/// Say what a run file holds, or any file that exoflow has written
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The file, or a folder of results
    file: PathBuf,
}

pub struct Description {
    kind: &'static str,
    paragraphs: Vec<String>,
    /// An object.
    json: Value,
}

pub fn run(arguments: &Arguments, shared: &Shared) -> Result<Outcome> {
    let path = &main_file(&arguments.file);
    ensure!(
        !path.is_dir(),
        "the folder \"{}\" holds no results; name a file in it",
        path.display()
    );
    let kind = Kind::of(path)?;
    if !matches!(kind, Kind::RunFile) {
        shared.refuse_set()?;
    }
    let read = |describe: fn(&Path) -> Result<Description>| {
        describe(path).with_context(|| format!("cannot read \"{}\"", path.display()))
    };
    let description = match kind {
        Kind::RunFile => run_file::describe(&shared.load(path)?)?,
        Kind::Weights => weights(&Flow::load(path)?),
        Kind::Posterior => posterior(&Posterior::load(path)?)?,
        Kind::Checkpoint => checkpoint(&CheckpointSummary::read(path)?),
        Kind::Shard => training::shard(path)?,
        Kind::TrainingCheckpoint => training::checkpoint(path)?,
        Kind::Calibration => calibration(&Record::load(path)?),
        Kind::Summary => read(outputs::summary)?,
        Kind::Export => read(outputs::export)?,
        Kind::Interiors => read(outputs::interiors)?,
        Kind::Journal => read(outputs::journal)?,
        Kind::CommentedTable => read(outputs::commented_table)?,
        Kind::Picture => read(outputs::picture)?,
    };
    description.report(shared)?;
    Ok(Outcome::Done)
}

/// A folder of results stands for its posterior or, until there is one, its checkpoint. A folder
/// of exports stands for its summary.
fn main_file(path: &Path) -> PathBuf {
    let files =
        [results::POSTERIOR, results::CHECKPOINT, results::SUMMARY].map(|name| path.join(name));
    files.into_iter().find(|file| file.exists()).unwrap_or_else(|| path.to_owned())
}

impl Description {
    pub fn report(mut self, shared: &Shared) -> Result<()> {
        self.json["kind"] = self.kind.into();
        self.paragraphs.retain(|paragraph| !paragraph.is_empty());
        let words = format!("A {}.\n\n{}", self.kind, self.paragraphs.join("\n\n"));
        shared.report(words, &self.json)
    }
}

pub fn weights(flow: &Flow) -> Description {
    let about = flow.description();
    let conditions = match &about.noise {
        _ if about.observables.is_empty() => String::new(),
        None => "It is conditioned on exact observables.".into(),
        Some(noise) => {
            let [least, most] = noise.relative_errors;
            let scale = if noise.is_relative() { "the measured value" } else { "its usual one" };
            format!(
                "It is conditioned on noisy observables, each with an error of {least} to {most} \
                 times {scale}."
            )
        }
    };
    let paragraphs = vec![
        Table::of_ranges("parameter", &about.parameters, &about.parameter_ranges).to_string(),
        Table::of_ranges("observable", &about.observables, &about.observable_ranges).to_string(),
        conditions,
        quoted("The model's settings", &about.model_settings),
        quoted("How it was made", &about.training),
    ];
    Description { kind: "weight file", paragraphs, json: json!(about) }
}

fn posterior(posterior: &Posterior) -> Result<Description> {
    let origin = match posterior.provenance() {
        Ok(origin) => outputs::origin(&json!(origin)),
        Err(lack) => format!("Note: {lack}."),
    };
    let paragraphs = vec![posterior.to_string(), origin];
    Ok(Description { kind: "posterior", paragraphs, json: results::summary(posterior)? })
}

fn calibration(Record { calibration, .. }: &Record) -> Description {
    let paragraphs =
        calibration.report.split("\n\n").map(|text| Table::of_lines("", text).to_string());
    Description { kind: "calibration", paragraphs: paragraphs.collect(), json: json!(calibration) }
}

fn checkpoint(summary: &CheckpointSummary) -> Description {
    let mut table = Table::default();
    table.add(["run", if summary.is_finished { "finished" } else { "not finished" }]);
    table.add([
        "model calls",
        &format!("{} of at most {}", summary.model_calls, summary.max_model_calls),
    ]);
    table.add(["target ESS", &summary.target_ess.to_string()]);
    let mut long_parts = Vec::new();
    // A fingerprint would tell a reader nothing.
    for (name, text) in summary.problem.iter().filter(|(_, text)| !text.starts_with('#')) {
        if text.contains('\n') {
            long_parts.push(quoted(name, text));
        } else {
            table.add([name, text]);
        }
    }
    let paragraphs = [vec![table.to_string()], long_parts].concat();
    Description { kind: "retrieval's checkpoint", paragraphs, json: json!(summary) }
}

/// Indented under a title, unless it is empty.
fn quoted(title: &str, text: &str) -> String {
    let lines = Table::of_lines("  ", text.trim());
    if text.trim().is_empty() { String::new() } else { format!("{title}:\n{lines}") }
}
