//! Adaptive Metropolis (Haario et al. 2001), with several chains that share one proposal.
//!
//! The chains walk in the prior's unit cube, and start anywhere in it. The burn-in is a series of
//! ever longer stretches, and ends after the first in which the chains agree. From there on every
//! step is kept, and the proposal goes on learning at Haario's falling rate.

mod assessment;
mod proposal;
mod walk;

use nalgebra::DVector;
use rand::Rng;
use serde::{Deserialize, Serialize};

use self::assessment::Assessment;
use self::proposal::Proposal;
use self::walk::{Walk, place};
use super::engine::{Calls, Engine, Outcome, Reply, Request, Task, Want};
use super::situation::{Situation, are_counts};
use crate::error::Result;
use crate::numerics::random::{self, Purpose};
use crate::numerics::{memory, mixing, normal};
use crate::posterior::Chains;
use crate::retrieval_options::MetropolisOptions;

/// A stretch of the burn-in adds this share to the steps so far, and no stretch is shorter.
const BURN_IN_GROWTH: f64 = 0.4;
const LEAST_STRETCH: usize = 25;
/// The burn-in ends at this split R-hat, or with this share of the budget spent.
const BURNT_IN_R_HAT: f64 = 1.2;
const MAX_BURN_IN_SHARE: f64 = 0.3;
/// Before this many steps, a chain that lags may still be on its way to another mode.
const STRAGGLING_STEPS: usize = 500;

#[derive(Serialize, Deserialize)]
pub(super) struct Metropolis {
    least_burn_in: usize,
    walk: Walk,
    proposal: Proposal,
    /// The start of this stretch of the burn-in, or of the steps that are kept.
    mark: Walk,
    /// The step after which the chains are next judged.
    next_review: usize,
    /// How often a chain was moved out of a hopeless place in the burn-in.
    rescues: usize,
    stage: Stage,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Stage {
    BurningIn,
    /// With the last review, if there has been one.
    Sampling(Option<Assessment>),
}

impl Metropolis {
    pub(super) fn new(task: &Task, options: MetropolisOptions) -> Self {
        Self {
            least_burn_in: options.least_burn_in,
            walk: Walk::new(options.chains),
            proposal: Proposal::new(task.dim, options.chains),
            mark: Walk::new(options.chains),
            next_review: LEAST_STRETCH,
            rescues: 0,
            stage: Stage::BurningIn,
        }
    }

    fn assessment(&self) -> Option<&Assessment> {
        match &self.stage {
            Stage::BurningIn => None,
            Stage::Sampling(assessment) => assessment.as_ref(),
        }
    }

    fn places(&self, calls: &Calls) -> Vec<DVector<f64>> {
        self.walk.rows.iter().map(|&row| place(calls, row)).collect()
    }

    fn step(&mut self, task: &Task, calls: &Calls) {
        let chance = self.walk.step(task, calls);
        self.proposal.learn(&self.places(calls));
        // Only an adaptation that dies away leaves the posterior as it is.
        let vigour = match self.stage {
            Stage::BurningIn => 1.0,
            Stage::Sampling(_) => {
                LEAST_STRETCH as f64 / (LEAST_STRETCH + self.walk.steps - self.mark.steps) as f64
            }
        };
        if let Some(chance) = chance {
            self.proposal.tune(chance, vigour);
        }
    }

    fn review(&mut self, task: &Task, calls: &Calls) -> Result<()> {
        let steps = self.walk.steps - self.mark.steps;
        if steps < mixing::LEAST_STEPS {
            return Ok(());
        }
        let assessment = Assessment::of(task, calls, &self.mark.retrace(task, calls, steps)?)?;
        let stretch = match self.stage {
            Stage::BurningIn => self.end_stretch(task, calls, &assessment),
            Stage::Sampling(_) => {
                self.stage = Stage::Sampling(Some(assessment));
                assessment.steps_to_next_review(task.target_ess)
            }
        };
        self.next_review = self.walk.steps + stretch.max(LEAST_STRETCH);
        Ok(())
    }

    /// Discards a stretch of the burn-in, and returns the length of the next.
    fn end_stretch(&mut self, task: &Task, calls: &Calls, assessment: &Assessment) -> usize {
        let is_any_lost = (0..self.walk.rows.len()).any(|chain| self.walk.is_lost(calls, chain));
        let do_agree = assessment.worst.split_r_hat <= BURNT_IN_R_HAT;
        let is_overdue = calls.len() as f64 >= MAX_BURN_IN_SHARE * task.max_calls as f64;
        if (do_agree || is_overdue) && !is_any_lost && self.walk.steps >= self.least_burn_in {
            self.stage = Stage::Sampling(None);
        } else if self.walk.steps >= STRAGGLING_STEPS {
            self.rescues += self.walk.rescue_stragglers(task, calls);
        }
        self.proposal.forget();
        self.mark = self.walk.clone();
        (BURN_IN_GROWTH * self.walk.steps as f64) as usize
    }

    fn request(&self, task: &Task, calls: &Calls) -> Result<Request> {
        let stream = &mut random::stream(task.seed, Purpose::ChainSteps, self.walk.steps);
        let factor = self.proposal.factor()?;
        let mut cube = memory::zeros(self.walk.rows.len(), task.dim, "the chains")?;
        for (chain, mut point) in cube.rows_mut().into_iter().enumerate() {
            let proposed = if self.walk.is_lost(calls, chain) {
                DVector::from_fn(task.dim, |_, _| stream.random())
            } else {
                let deviates = DVector::from_fn(task.dim, |_, _| normal::draw(stream));
                place(calls, self.walk.rows[chain]) + &factor * deviates
            };
            // Wrapping round keeps the proposal symmetric, which a reflection would not.
            for (level, proposed) in point.iter_mut().zip(&proposed) {
                *level = proposed.rem_euclid(1.0).clamp(f64::EPSILON, 1.0 - f64::EPSILON);
            }
        }
        Ok(Request { cube, want: Want::Values })
    }

    pub(super) fn fits(&self, now: Situation<'_>, options: MetropolisOptions) -> bool {
        let chains = options.chains;
        let Some(since_mark) = self.walk.steps.checked_sub(self.mark.steps) else { return false };
        let was_walked =
            |it: &Assessment| it.chains.count == chains && it.chains.steps <= since_mark;
        self.walk.steps.checked_mul(chains) == Some(now.calls)
            && [0, chains].contains(&now.batch_len)
            && self.walk.fits(now, chains)
            && self.mark.fits(now, chains)
            && self.proposal.fits(now, chains)
            && self.assessment().is_none_or(was_walked)
            && are_counts(&[self.rescues])
    }
}

impl Engine for Metropolis {
    fn advance(
        &mut self,
        task: &Task,
        calls: &Calls,
        reply: &Reply<'_>,
    ) -> Result<Option<Request>> {
        let is_budget_spent = calls.len() + self.walk.rows.len() > task.max_calls;
        if !reply.rows.is_empty() {
            self.step(task, calls);
            if self.walk.steps >= self.next_review || is_budget_spent {
                self.review(task, calls)?;
            }
        }
        let is_done = self.assessment().is_some_and(|last| last.doubt(task.target_ess).is_none());
        if is_done || is_budget_spent {
            return Ok(None);
        }
        self.request(task, calls).map(Some)
    }

    fn outcome(&self, task: &Task, calls: &Calls) -> Result<Outcome> {
        let Some(assessment) = self.assessment() else {
            let reason = "the chains are not past their burn-in; raise retrieval.max_model_calls";
            return Ok(Outcome::unfinished(reason));
        };
        let Chains { count, steps } = assessment.chains;
        let (path, _) = self.mark.retrace(task, calls, steps)?.into_raw_vec_and_offset();
        let mut draws = Vec::new();
        for stay in path.chunk_by(|row, next| row == next) {
            memory::grow(&mut draws, 1, "the chains")?;
            draws.push((stay[0], (stay.len() as f64).ln()));
        }

        let summary = format!(
            "{count} chains took {steps} steps each after a burn-in of {}, and moved at {:.0} % of \
             them; the longest autocorrelation time is {:.1} steps, and the worst split R-hat {:.3}",
            self.mark.steps,
            100.0 * draws.len() as f64 / path.len() as f64,
            assessment.worst.autocorrelation_time,
            assessment.worst.split_r_hat
        );
        let passed = "the chains agree, and have reached the target";
        let mut outcome = Outcome::judged(draws, assessment.doubt(task.target_ess), passed);
        outcome.remarks.push(summary);
        if self.rescues > 0 {
            outcome.remarks.push(format!(
                "{} chains were stuck at a far lower likelihood in the burn-in, and were moved",
                self.rescues
            ));
        }
        Ok(outcome)
    }

    fn progress(&self, _: &Task, _: &Calls) -> (&'static str, f64) {
        let stage = match self.stage {
            Stage::BurningIn => "burning in",
            Stage::Sampling(_) => "sampling",
        };
        (stage, self.assessment().map_or(0.0, Assessment::ess))
    }

    fn chains(&self) -> Option<(Chains, f64)> {
        self.assessment().map(|assessment| (assessment.chains, assessment.ess()))
    }
}
