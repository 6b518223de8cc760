//! Importance sampling from the fitted flow, which makes the posterior and ln Z exact.

use serde::{Deserialize, Serialize};

use super::proposal::{Draw, Proposal};
use super::{Peak, score, unfinished};
use crate::error::Result;
use crate::flow::Surrogate;
use crate::numerics::memory;
use crate::numerics::random::{self, Purpose};
use crate::posterior::{Estimate, Verdict, WeightSums};
use crate::retrieval::engine::{Calls, Outcome, Request, Task, Want};

/// Whatever the target, this gives ln Z to 0.05.
const LEAST_ESS: usize = 500;
/// A poor flow gets this many calls for each effective draw wanted.
const MAX_CALLS_PER_ESS: usize = 10;
const LEAST_BATCH: usize = 50;
/// A batch aims at no more than this share of the target, since the ESS per draw is an estimate.
const BATCH_SHARE: f64 = 0.5;
const MAX_WEIGHT: f64 = 0.05;
/// The flow does not cover a point where the posterior's density is this many times its own.
const UNCOVERED_RATIO: f64 = 100.0;
const MAX_UNCOVERED_MASS: f64 = 0.03;
/// A flow that has less ESS per draw can miss the ends of a thin, curved ridge
/// altogether, and no draw would show it.
const LEAST_EFFICIENCY: f64 = 0.4;

#[derive(Serialize, Deserialize)]
pub(super) struct Sampling {
    pub surrogate: Surrogate,
    /// The last of them may still be in flight.
    draws: Vec<Draw>,
}

impl Sampling {
    pub(super) fn new(surrogate: Surrogate) -> Self {
        Self { surrogate, draws: Vec::new() }
    }

    /// The next batch, or `None` if no more are wanted.
    pub(super) fn request(
        &mut self,
        task: &Task,
        calls: &Calls,
        peaks: &[Peak],
    ) -> Result<Option<Request>> {
        let Some(count) = self.next_batch_len(task, calls) else { return Ok(None) };
        let stream = &mut random::stream(task.seed, Purpose::Proposals, self.draws.len());
        let proposal = Proposal::new(&self.surrogate, peaks, task.dim);
        let (z, draws) = proposal.draw(calls.len(), count, stream)?;
        memory::grow(&mut self.draws, count, "draws")?;
        self.draws.extend(draws);
        Ok(Some(Request { cube: score::cube_of(z.view()), want: Want::Values }))
    }

    fn next_batch_len(&self, task: &Task, calls: &Calls) -> Option<usize> {
        let (count, target) = (self.draws.len(), target_ess(task));
        let ess = self.sums(task, calls).ess();
        if ess >= target as f64 || count >= MAX_CALLS_PER_ESS * target {
            return None;
        }
        let calls_per_ess = (count as f64 / ess.max(1.0)).clamp(1.0, BATCH_SHARE.recip());
        let wanted = (target as f64 - ess).min(BATCH_SHARE * target as f64) * calls_per_ess;
        let len = (wanted as usize).max(LEAST_BATCH).max(task.least_batch);
        // With no calls left, a batch that does not fit tells the run to wait for a larger budget.
        Some(match task.max_calls.saturating_sub(calls.len()) {
            0 => len,
            calls_left => len.min(calls_left),
        })
    }

    /// The draws that the model has answered, each with its ln L.
    fn answered<'a>(
        &'a self,
        task: &'a Task,
        calls: &'a Calls,
    ) -> impl Iterator<Item = (Draw, f64)> + Clone {
        let answered = self.draws.iter().take_while(|draw| draw.row < calls.len());
        answered.map(|&draw| (draw, task.likelihood.ln_l(calls.chi_squared(draw.row))))
    }

    pub(super) fn sums(&self, task: &Task, calls: &Calls) -> WeightSums {
        WeightSums::of(self.answered(task, calls).map(|(draw, ln_l)| ln_l + draw.ln_measure))
    }

    pub(super) fn outcome(&self, task: &Task, calls: &Calls) -> Result<Outcome> {
        let (answered, sums) = (self.answered(task, calls), self.sums(task, calls));
        if sums.ess() == 0.0 {
            return Ok(unfinished("the model has accepted no draw of the fitted flow"));
        }
        let mut draws = Vec::new();
        memory::reserve(&mut draws, sums.count(), "draws")?;
        draws.extend(answered.clone().map(|(draw, ln_l)| (draw.row, ln_l + draw.ln_measure)));

        let own = answered.filter(|(draw, _)| draw.is_flows_own);
        let own = own.map(|(draw, ln_l)| ln_l + draw.ln_flow_measure);
        let elbo = (own.clone().count() > 1).then(|| Estimate::mean_of(own));
        let (verdict, reason) = match self.doubt(task, calls, &sums) {
            Some(doubt) => (Verdict::NotConverged, doubt),
            None => (
                Verdict::Trusted,
                "the model corrected the flow's draws, and they pass every check".into(),
            ),
        };
        Ok(Outcome {
            draws,
            evidence: Some(sums.ln_evidence()),
            elbo,
            verdict,
            remarks: vec![reason],
        })
    }

    fn doubt(&self, task: &Task, calls: &Calls, sums: &WeightSums) -> Option<String> {
        let ln_least_uncovered = sums.ln_evidence().value + UNCOVERED_RATIO.ln();
        let uncovered = (self.answered(task, calls))
            .filter(|(draw, ln_l)| ln_l + draw.ln_flow_measure > ln_least_uncovered)
            .map(|(draw, ln_l)| (ln_l + draw.ln_measure - sums.ln_sum()).exp());
        let (uncovered_mass, target) = (uncovered.sum::<f64>(), target_ess(task));

        let accepted = self.answered(task, calls).filter(|(_, ln_l)| ln_l.is_finite());
        let efficiency = sums.ess() / accepted.count() as f64;

        let fault = if uncovered_mass > MAX_UNCOVERED_MASS {
            let percent = 100.0 * uncovered_mass;
            format!(
                "about {percent:.0} % of the posterior lies in a mode or tail that the flow does not cover"
            )
        } else if sums.largest_share() > MAX_WEIGHT {
            format!("one draw has {:.0} % of the weight", 100.0 * sums.largest_share())
        } else if sums.ess() < target as f64 {
            format!(
                "{} draws have an ESS of {:.0}, short of the target of {target}",
                sums.count(),
                sums.ess()
            )
        } else if efficiency < LEAST_EFFICIENCY {
            format!("an ESS per draw of {efficiency:.2} is too low to rule out a missed part")
        } else {
            return None;
        };
        Some(format!("{fault}; retrieval.method = \"emulated\" follows harder posteriors"))
    }
}

fn target_ess(task: &Task) -> usize {
    task.target_ess.max(LEAST_ESS)
}
