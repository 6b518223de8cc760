//! The default engine. Scouts find the modes, an emulator learns the model around them, inference
//! runs on the emulator, and the model corrects the result.

mod regression;
mod rounds;
mod schedule;
#[cfg(test)]
mod tests;
mod training;

use std::ops::Range;

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use self::rounds::Rounds;
use super::engine::{Calls, Engine, Outcome, Reply, Request, Survey, Task, Want};
use super::landscape::{Correction, best_fits};
use super::scouts::Scouts;
use super::situation::Situation;
use crate::error::Result;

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

    pub(super) fn fits(&self, now: Situation<'_>) -> bool {
        match &self.stage {
            Stage::Scouting(scouts) => scouts.fits(now),
            Stage::Learning(learning) => learning.fits(now),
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
                let learning = Learning { rounds, correction: None, retries: 0 };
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
        Ok(match tally.filter(|tally| tally.sums.ess() > 0.0) {
            Some(tally) => {
                let doubt = tally.doubt(task);
                tally.into_outcome(doubt)
            }
            None => best_fits(task, calls),
        })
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
        correction.record(batch);

        let tally = correction.tally(task, calls);
        if tally.wants_training() && self.retries < MAX_RETRIES {
            // Draws that trained the emulator cannot judge it, so the correction starts afresh.
            self.retries += 1;
            self.correction = None;
            self.rounds.schedule.reopen();
            return self.advance(task, calls, calls.len() - tally.sums.count()..calls.len());
        }
        correction.next_batch(&tally, land, self.rounds.schedule.was_hard(), self.retries, calls)
    }

    fn fits(&self, now: Situation<'_>) -> bool {
        match &self.correction {
            Some(correction) => correction.fits(now) && self.rounds.fits(now.without_batch()),
            None => self.rounds.fits(now),
        }
    }
}
