//! Importance sampling from a flow, which makes the posterior and ln Z exact.

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use super::defended_flow::Draw;
use super::engine::{Calls, MAX_WEIGHT, Outcome, Request, Task, Want, heavy_draw};
use super::situation::Situation;
use crate::error::Result;
use crate::numerics::memory;
use crate::numerics::normal::cube_level;
use crate::numerics::random::{self, Purpose, Stream};
use crate::posterior::{Estimate, WeightSums};

/// A poor flow gets this many calls for each effective draw wanted.
const MAX_CALLS_PER_ESS: usize = 10;
const LEAST_BATCH: usize = 50;
/// A batch aims at no more than this share of the target, since the ESS per draw is an estimate.
const BATCH_SHARE: f64 = 0.5;
/// The flow does not cover a point where the posterior's density is this many times its own.
const UNCOVERED_RATIO: f64 = 100.0;
const MAX_UNCOVERED_MASS: f64 = 0.03;

/// The draws so far. The last of them may still be in flight.
#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Sample(Vec<Draw>);

impl Sample {
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = usize> {
        self.0.iter().map(|draw| draw.row)
    }

    /// For the next batch.
    pub(super) fn stream(&self, task: &Task) -> Stream {
        random::stream(task.seed, Purpose::Proposals, self.len())
    }

    /// Adds the draws at these points, and asks for their calls.
    pub(super) fn request(&mut self, z: ArrayView2<'_, f64>, draws: Vec<Draw>) -> Result<Request> {
        memory::grow(&mut self.0, draws.len(), "draws")?;
        self.0.extend(draws);
        Ok(Request { cube: cube_of(z), want: Want::Values })
    }

    /// `None` if no more draws are wanted.
    pub(super) fn next_batch_len(&self, task: &Task, calls: &Calls) -> Option<usize> {
        let (count, target) = (self.len(), task.wanted_ess());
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
    pub(super) fn answered<'a>(
        &'a self,
        task: &'a Task,
        calls: &'a Calls,
    ) -> impl Iterator<Item = (Draw, f64)> + Clone {
        let answered = self.0.iter().take_while(|draw| draw.row < calls.len());
        answered.map(|&draw| (draw, task.likelihood.ln_l(calls.chi_squared(draw.row))))
    }

    pub(super) fn sums(&self, task: &Task, calls: &Calls) -> WeightSums {
        WeightSums::of(self.answered(task, calls).map(|(draw, ln_l)| ln_l + draw.ln_measure))
    }

    /// It is trusted unless there is a doubt, and has no ELBO.
    pub(super) fn outcome(
        &self,
        task: &Task,
        calls: &Calls,
        evidence: Estimate,
        doubt: Option<String>,
    ) -> Result<Outcome> {
        let mut draws = Vec::new();
        memory::reserve(&mut draws, self.len(), "draws")?;
        let answered = self.answered(task, calls);
        draws.extend(answered.map(|(draw, ln_l)| (draw.row, ln_l + draw.ln_measure)));
        let passed = "the model corrected the flow's draws, and they pass every check";
        Ok(Outcome { evidence: Some(evidence), ..Outcome::judged(draws, doubt, passed) })
    }

    /// Objects if the defences have found mass that the flow leaves out.
    pub(super) fn gap(&self, task: &Task, calls: &Calls) -> Option<String> {
        let sums = self.sums(task, calls);
        let ln_least_uncovered = sums.ln_evidence().value + UNCOVERED_RATIO.ln();
        let uncovered = (self.answered(task, calls))
            .filter(|(draw, ln_l)| ln_l + draw.ln_flow_measure > ln_least_uncovered)
            .map(|(draw, ln_l)| (ln_l + draw.ln_measure - sums.ln_sum()).exp());
        let mass: f64 = uncovered.sum();
        (mass > MAX_UNCOVERED_MASS).then(|| {
            format!(
                "about {:.0} % of the posterior lies in a mode or tail that the flow does not cover",
                100.0 * mass
            )
        })
    }

    /// Objects if the weights are not yet those of a finished run.
    pub(super) fn shortfall(&self, task: &Task, calls: &Calls) -> Option<String> {
        let (sums, target) = (self.sums(task, calls), task.wanted_ess());
        let (count, ess) = (sums.count(), sums.ess());
        let lack = (ess < target as f64).then(|| {
            format!("{count} draws have an ESS of {ess:.0}, short of the target of {target}")
        });
        heavy_draw(&sums, MAX_WEIGHT).or(lack)
    }

    pub(super) fn fits(&self, now: Situation<'_>) -> bool {
        self.rows().all(|row| row < now.calls + now.batch_len)
    }
}

/// A draw that has overflowed goes to the middle of the cube, and its answer counts for nothing.
pub(super) fn cube_of(z: ArrayView2<'_, f64>) -> Array2<f64> {
    z.mapv(|z| cube_level(if z.is_nan() { 0.0 } else { z }))
}
