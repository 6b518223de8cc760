//! `exoflow compare`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use exoflow::{Comparison, Estimate, Posterior, Strength, Verdict};
use serde_json::{Value, json};

use crate::ending::Outcome;
use crate::results;
use crate::shared::Shared;
use crate::table::Table;

const EXAMPLES: &str = "\
Examples:
  exoflow compare with_water_results no_water_results
  exoflow compare clear cloudy hazy --prior-weights 2,1,1

ln B is the log of the best model's Bayes factor over each other one. The odds include the prior
weights, and the words are those of Jeffreys' scale.";

/// Rank models of the same data by their evidence
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Posterior files, or folders of results
    #[arg(required = true, num_args = 2..)]
    posteriors: Vec<PathBuf>,
    /// How likely each model was beforehand, on any scale [default: all alike]
    #[arg(long, value_name = "W,W,...", value_delimiter = ',')]
    prior_weights: Vec<f64>,
}

struct Candidate {
    name: String,
    posterior: Posterior,
    ln_z: Estimate,
    prior_weight: f64,
}

pub fn run(arguments: &Arguments, shared: &Shared) -> Result<Outcome> {
    shared.refuse_set()?;
    let mut candidates = candidates(arguments)?;
    let ln_weight = |of: &Candidate| of.ln_z.value + of.prior_weight.ln();
    candidates.sort_by(|first, second| ln_weight(second).total_cmp(&ln_weight(first)));

    let best = &candidates[0];
    let mut table =
        Table::with_header(&["model", "ln Z", "verdict", "ln B", "ln odds", "against it"]);
    table.add(best.cells());
    let mut models = vec![best.json(None)];
    let mut outcome = Outcome::Done;
    for other in &candidates[1..] {
        let comparison = (best.posterior)
            .compare(&other.posterior, best.prior_weight / other.prior_weight)
            .with_context(|| format!("cannot compare \"{}\" with \"{}\"", best.name, other.name))?;
        let ln_odds = format!("{:.3}", comparison.ln_odds());
        let judgement = [with_error(comparison.ln_bayes_factor()), ln_odds, in_words(&comparison)];
        table.add(other.cells().into_iter().chain(judgement));
        models.push(other.json(Some(&comparison)));
        if comparison.verdict() != Verdict::Trusted {
            outcome = Outcome::Doubtful;
        }
    }
    shared.report(table, &json!({ "models": models }))?;
    Ok(outcome)
}

fn candidates(arguments: &Arguments) -> Result<Vec<Candidate>> {
    let Arguments { posteriors, prior_weights } = arguments;
    let are_positive = prior_weights.iter().all(|weight| *weight > 0.0 && weight.is_finite());
    ensure!(
        are_positive && [0, posteriors.len()].contains(&prior_weights.len()),
        "--prior-weights is {prior_weights:?}; give a positive number for each of the {} \
         posteriors",
        posteriors.len()
    );
    let load = |(index, path): (usize, &PathBuf)| {
        let (name, posterior) = (path.display().to_string(), results::load(path)?);
        let ln_z = posterior.evidence().with_context(|| format!("\"{name}\""))?;
        let prior_weight = prior_weights.get(index).copied().unwrap_or(1.0);
        Ok(Candidate { name, posterior, ln_z, prior_weight })
    };
    posteriors.iter().enumerate().map(load).collect()
}

impl Candidate {
    fn cells(&self) -> [String; 3] {
        [self.name.clone(), with_error(self.ln_z), self.posterior.verdict().to_string()]
    }

    fn json(&self, against_best: Option<&Comparison>) -> Value {
        let against_best = against_best.map(|comparison| {
            json!({
                "ln_bayes_factor": comparison.ln_bayes_factor(),
                "ln_odds": comparison.ln_odds(),
                "strength": comparison.strength().to_string(),
                "verdict": comparison.verdict(),
            })
        });
        json!({
            "name": self.name,
            "ln_z": self.ln_z,
            "verdict": self.posterior.verdict(),
            "prior_weight": self.prior_weight,
            "against_best": against_best,
            "provenance": self.posterior.provenance().ok(),
        })
    }
}

fn with_error(Estimate { value, error }: Estimate) -> String {
    format!("{value:.3} +- {error:.3}")
}

fn in_words(comparison: &Comparison) -> String {
    let words = match comparison.strength() {
        Strength::Inconclusive => Strength::Inconclusive.to_string(),
        strength => format!("{strength} evidence"),
    };
    match comparison.verdict() {
        Verdict::Trusted => words,
        doubt => format!("{words}; do not rely on it: a posterior is {doubt}"),
    }
}
