//! The default engine. Scouts find the modes, an emulator learns the model around them, inference
//! runs on the emulator, and the model corrects the result.

mod correction;
mod emulator;
mod particles;
mod pool;
mod proposal;
mod quench;
mod regression;
mod rounds;
mod schedule;
#[cfg(test)]
mod tests;
mod training;

use std::ops::Range;

use nalgebra::DVector;
use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use self::correction::Correction;
use self::emulator::Emulator;
use self::pool::Pool;
use self::proposal::Proposal;
use self::rounds::Rounds;
use super::descent::rows_of;
use super::engine::{Calls, Engine, Outcome, Reply, Request, Task, Want};
use super::scouts::{Scouts, Survey};
use crate::error::Result;
use crate::numerics::random::{self, Purpose};
use crate::posterior::Verdict;

/// An emulator that fails its correction is trained further this many times.
const MAX_RETRIES: usize = 3;

#[derive(Serialize, Deserialize)]
pub(super) struct Emulated {
    stage: Stage,
    #[serde(flatten)]
    survey: Survey,
}

#[derive(Serialize, Deserialize)]
enum Stage {
    Scouting(Scouts),
    Learning(Box<Learning>),
}

#[derive(Serialize, Deserialize)]
struct Learning {
    rounds: Rounds,
    /// While the emulator is frozen.
    correction: Option<Correction>,
    retries: usize,
    /// It follows from the emulator, and is built again if a resumed run needs a new pool.
    #[serde(skip)]
    proposal: Option<Proposal>,
}

/// The emulated likelihood. Its points, and all others in this module, are in the task's chart.
#[derive(Clone, Copy)]
struct Landscape<'a> {
    task: &'a Task,
    emulator: &'a Emulator,
}

impl Landscape<'_> {
    fn ln_l(self, points: ArrayView2<'_, f64>) -> Result<Vec<f64>> {
        self.emulator.ln_l(&self.task.likelihood, points)
    }

    fn points_at(self, z: &[DVector<f64>]) -> Array2<f64> {
        self.task.chart.of_z(rows_of(z, self.task.dim))
    }
}

impl Emulated {
    pub(super) fn new(task: &Task) -> Self {
        Self::after(Scouts::new(task))
    }

    /// It goes on with a search that has begun.
    pub(super) fn after(scouts: Scouts) -> Self {
        Self { stage: Stage::Scouting(scouts), survey: Survey::default() }
    }

    fn correction(&self) -> Option<&Correction> {
        match &self.stage {
            Stage::Scouting(_) => None,
            Stage::Learning(learning) => learning.correction.as_ref(),
        }
    }
}

impl Engine for Emulated {
    fn advance(
        &mut self,
        task: &Task,
        calls: &Calls,
        reply: &Reply<'_>,
    ) -> Result<Option<Request>> {
        let cube = match &mut self.stage {
            Stage::Scouting(scouts) => {
                if let Some(request) = scouts.advance(task, calls, reply) {
                    return Ok(Some(request));
                }
                self.survey = scouts.survey();
                let (rounds, cube) = Rounds::new(task, &scouts.modes(), scouts.visited())?;
                let learning = Learning { rounds, correction: None, retries: 0, proposal: None };
                self.stage = Stage::Learning(Box::new(learning));
                Some(cube)
            }
            Stage::Learning(learning) => {
                let points = learning.advance(task, calls, reply.rows.clone())?;
                points.map(|points| task.chart.to_cube(points))
            }
        };
        Ok(cube.map(|cube| Request { cube, want: Want::Values }))
    }

    fn outcome(&self, task: &Task, calls: &Calls) -> Result<Outcome> {
        let tally = self.correction().map(|correction| correction.tally(task, calls));
        let (draws, evidence, doubt) = match tally.filter(|tally| tally.sums.ess() > 0.0) {
            Some(tally) => {
                let doubt = tally.doubt(task);
                (tally.draws, Some(tally.evidence), doubt)
            }
            None => {
                let draws =
                    (0..calls.len()).map(|row| (row, task.likelihood.ln_l(calls.chi_squared(row))));
                let doubt =
                    "sampling has not begun: these are the best fits so far, and no posterior";
                (draws.collect(), None, Some(doubt.into()))
            }
        };
        let verdict = if doubt.is_some() { Verdict::NotConverged } else { Verdict::Trusted };
        let passed = "the model corrected the draws, and they pass every check";
        let remarks = vec![doubt.unwrap_or(passed.into())];
        Ok(Outcome { draws, evidence, elbo: None, accepted_share: None, verdict, remarks })
    }

    fn progress(&self, task: &Task, calls: &Calls) -> (&'static str, f64) {
        match (&self.stage, self.correction()) {
            (Stage::Scouting(_), _) => ("searching for modes", 0.0),
            (_, None) => ("training the emulator", 0.0),
            (_, Some(correction)) => ("sampling", correction.sums(task, calls).ess()),
        }
    }

    fn survey(&self) -> Survey {
        self.survey.clone()
    }
}

impl Learning {
    fn advance(
        &mut self,
        task: &Task,
        calls: &Calls,
        batch: Range<usize>,
    ) -> Result<Option<Array2<f64>>> {
        let Some(correction) = &mut self.correction else {
            if let Some(points) = self.rounds.advance(task, calls, batch)? {
                return Ok(Some(points));
            }
            self.correction = Some(Correction::default());
            return self.advance(task, calls, 0..0);
        };
        let Some(land) = self.rounds.landscape(task) else { return Ok(None) };
        if let Some(pool) = correction.pools.last_mut() {
            pool.rows.extend(batch);
        }

        let tally = correction.tally(task, calls);
        if tally.wants_training() && self.retries < MAX_RETRIES {
            // Draws that trained the emulator cannot judge it, so the correction starts afresh.
            self.retries += 1;
            (self.correction, self.proposal) = (None, None);
            self.rounds.reopen();
            return self.advance(task, calls, calls.len() - tally.sums.count()..calls.len());
        }
        let Some(len) = tally.next_batch_len(task) else { return Ok(None) };

        if correction.pools.last().is_none_or(|pool| pool.left() == 0)
            || tally.wants_another_pool(task)
        {
            let stream = |piece| random::stream(task.seed, Purpose::Pool, piece);
            let proposal = match self.proposal.take() {
                Some(proposal) => proposal,
                None => Proposal::build(&self.rounds, land, &mut stream(self.retries))?,
            };
            correction.pools.iter_mut().for_each(Pool::close);
            correction.pools.push(Pool::draw(&proposal, land, &mut stream(calls.len()))?);
            self.proposal = Some(proposal);
        }
        correction.pools.last_mut().map(|pool| pool.hand_out(len)).transpose()
    }
}
