//! Importance sampling: a pilot batch, adaptation if the flow's draws are poor, then draws from one
//! fixed proposal until there are enough.

use ndarray::Array2;

use super::adaptation::{self, GOOD_EFFICIENCY};
use super::best_fit::{self, Fit};
use super::conditioning::Conditioning;
use super::diagnosis::{self, Findings};
use super::guide::Guide;
use super::proposer::{Batch, Proposal, Proposer};
use crate::error::{Result, ensure};
use crate::numerics::{Threads, memory};
use crate::posterior::{Estimate, Posterior, Provenance, WeightSums, padded_bounds};
use crate::problem::{Factors, Model};
use crate::retrieval_options::RetrievalOptions;

const PILOT_DRAWS: usize = 2048;
const MIN_BATCH: usize = 1024;
/// A batch is at most this many times the draws before it, whose ESS per draw is only an estimate.
const MAX_BATCH_GROWTH: usize = 8;
/// A batch aims this far past the target, so that it is usually the last.
const OVERSHOOT: f64 = 1.03;
/// Fewer effective draws say too little of their own weights. These give ln Z to 0.03.
const LEAST_ESS: usize = 1200;
/// An adapted proposal can settle on a part of the posterior, and its ESS would not show it. Only
/// the defence can find the rest, so its draws alone must be worth this many from the posterior.
const LEAST_DEFENCE_ESS: f64 = 20.0;
/// A misfit gets no more calls than this, so that it returns promptly.
const MISFIT_CALLS: usize = 40_000;
/// Draws with less than this share of the mean weight are not kept. They lie far out in the
/// defence's tails, where derived values can be infinite.
const NEGLIGIBLE_WEIGHT: f64 = 1e-9;

pub(super) fn correct(
    guide: Guide<'_>,
    prior: &Factors,
    conditioning: &Conditioning<'_>,
    model: &dyn Model,
    options: &RetrievalOptions,
    threads: Threads,
) -> Result<Posterior> {
    let description = conditioning.description;
    let columns = [&description.parameters[..], &model.quantities().derived].concat();
    let target_ess = options.ess_or_default().max(LEAST_ESS);
    let max_calls = options.calls_or_default();
    // A target that cannot fit in memory should fail now, and not after hours.
    let least_values = target_ess.min(max_calls).saturating_mul(2 * columns.len());
    memory::reserve(&mut Vec::<f64>::new(), least_values, "retrieval.target_ess draws")?;

    let seed = options.seed;
    let proposer =
        Proposer { guide, prior, model, conditioning, seed, threads, calls: 0, max_calls };
    let mut run =
        Run { proposer, proposal: Proposal::of_flow(prior.dim()), batches: Vec::new(), target_ess };
    let (elbo, findings) = run.sample()?;
    let (verdict, remarks) = diagnosis::with_model(conditioning, findings);

    let sums = run.sums();
    let Draws { samples, weights, ln_posteriors } = gather(run.batches, &sums, columns.len())?;
    let posterior = Posterior {
        bounds: padded_bounds(prior.bounds(), columns.len()),
        columns,
        dim: prior.dim(),
        samples,
        weights,
        ess: sums.ess(),
        evidence: Some(sums.ln_evidence()),
        elbo: Some(elbo),
        model_calls: run.proposer.calls,
        verdict,
        remarks,
        data_identity: Some(conditioning.observation.data_identity()),
        chains: None,
        leakage: None,
        ln_posteriors: Some(ln_posteriors),
        provenance: Some(Provenance::new(seed, Some(model.settings()))),
    };
    diagnosis::review(posterior, description, model)
}

struct Run<'a> {
    proposer: Proposer<'a>,
    proposal: Proposal,
    /// The draws that count, which all come from the proposal.
    batches: Vec<Batch>,
    target_ess: usize,
}

impl Run<'_> {
    /// Fills `batches`, and returns the ELBO and the findings.
    fn sample(&mut self) -> Result<(Estimate, Findings)> {
        let conditioning = self.proposer.conditioning;
        self.add_batch(PILOT_DRAWS)?;
        let failures = self.proposer.failures(&self.batches[0])?;
        if failures.is_some() {
            self.proposer.limit_to(0);
        }
        // Very narrow error bars would make this first search hard, and a miss uncertain.
        let first_fit =
            best_fit::judge(&mut self.proposer, &conditioning.widened, &self.batches[0])?;
        if let Fit::Missed(_) = first_fit {
            self.proposer.limit_to(MISFIT_CALLS);
        }

        // One heavy weight can spoil a proposal that started well, so each batch is judged.
        while self.wants_more() && self.sums().efficiency() >= GOOD_EFFICIENCY {
            self.add_batch(self.next_batch_len())?;
        }
        let scores = self.batches.iter().flat_map(|batch| &batch.scores);
        let elbo = Estimate::mean_of(scores.filter_map(|score| score.ln_flow_weight));

        if self.wants_more() && self.proposer.calls_left() > self.proposer.calls {
            self.adapt()?;
        }
        while self.wants_more() {
            self.add_batch(self.next_batch_len())?;
        }

        Ok((elbo, self.findings(first_fit, failures)?))
    }

    /// Checks the pilot's findings again on the final draws.
    fn findings(&mut self, mut fit: Fit, mut failures: Option<String>) -> Result<Findings> {
        let conditioning = self.proposer.conditioning;
        let shortfall = self.shortfall();
        if let Some(largest) = self.batches.iter().max_by_key(|batch| batch.scores.len()) {
            if failures.is_none() {
                failures = self.proposer.failures(largest)?;
            }
            if shortfall.is_none() && !matches!(fit, Fit::Missed(_)) {
                fit = best_fit::judge(&mut self.proposer, conditioning.observation, largest)?;
            }
        }
        let predictions: Vec<_> = self.batches.iter().map(|batch| batch.y.view()).collect();
        Ok(Findings { fit, shortfall, failures, outliers: conditioning.outliers(&predictions) })
    }

    /// Starts afresh from a better proposal, if one is found.
    fn adapt(&mut self) -> Result<()> {
        let by_efficiency =
            |first: &&Batch, second: &&Batch| first.efficiency().total_cmp(&second.efficiency());
        if let Some(worst) = self.batches.iter().min_by(by_efficiency)
            && let Some(proposal) = adaptation::improve(&mut self.proposer, worst)?
        {
            // Draws that helped to choose a proposal would bias the evidence.
            self.batches.clear();
            self.proposal = proposal;
            self.add_batch(PILOT_DRAWS)?;
        }
        Ok(())
    }

    fn add_batch(&mut self, count: usize) -> Result<()> {
        self.batches.push(self.proposer.draw(&self.proposal, count)?);
        Ok(())
    }

    fn sums(&self) -> WeightSums {
        WeightSums::of(self.batches.iter().flat_map(Batch::ln_weights))
    }

    /// The ESS that the defence's share of the draws can expect, from the posterior mean of the
    /// weight that it would give.
    fn defence_ess(&self) -> f64 {
        let scores = self.batches.iter().flat_map(|batch| &batch.scores);
        let ln_z = self.sums().ln_evidence().value;
        let products =
            scores.map(|score| (score.ln_weight - ln_z) + (score.ln_defence_weight - ln_z));
        let products = WeightSums::of(products);
        self.proposal.defence_share * products.count() as f64 / products.ln_evidence().value.exp()
    }

    fn shortfall(&self) -> Option<String> {
        let (ess, target) = (self.sums().ess(), self.target_ess);
        if ess < target as f64 {
            Some(format!("the ESS is {ess:.0}, short of the target of {target}"))
        } else if self.defence_ess() < LEAST_DEFENCE_ESS {
            Some("the posterior is too far from the network's to rule out a missed part".into())
        } else {
            None
        }
    }

    fn wants_more(&self) -> bool {
        self.proposer.calls_left() > 0 && self.shortfall().is_some()
    }

    fn next_batch_len(&self) -> usize {
        let sums = self.sums();
        let growth =
            (self.target_ess as f64 / sums.ess()).max(LEAST_DEFENCE_ESS / self.defence_ess());
        let needed = (OVERSHOOT * growth * sums.count() as f64) as usize;
        needed.saturating_sub(sums.count()).min(MAX_BATCH_GROWTH * sums.count()).max(MIN_BATCH)
    }
}

/// The draws that have any weight.
struct Draws {
    samples: Array2<f64>,
    weights: Vec<f64>,
    ln_posteriors: Vec<f64>,
}

fn gather(batches: Vec<Batch>, sums: &WeightSums, width: usize) -> Result<Draws> {
    ensure!(sums.ess() > 0.0, Numerical, "the model rejects every draw; check its settings");
    let least_weight = NEGLIGIBLE_WEIGHT / sums.count() as f64;
    let (mut values, mut weights, mut ln_posteriors) = (Vec::new(), Vec::new(), Vec::new());
    memory::reserve(&mut values, sums.count() * width, "draws")?;
    memory::reserve(&mut weights, sums.count(), "weights")?;
    memory::reserve(&mut ln_posteriors, sums.count(), "draws")?;
    for batch in batches {
        for (row, weight) in sums.normalise(batch.ln_weights())?.into_iter().enumerate() {
            if weight > least_weight {
                values.extend(batch.samples.row(row));
                weights.push(weight);
                ln_posteriors.push(batch.scores[row].ln_posterior);
            }
        }
    }
    let samples = Array2::from_shape_vec((weights.len(), width), values)?;
    Ok(Draws { samples, weights, ln_posteriors })
}
