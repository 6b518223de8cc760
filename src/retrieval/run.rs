//! The steps of a run. Each is noted in the checkpoint.

use ndarray::Array2;

use super::answer::Finding;
use super::batch::Batch;
use super::checkpoint::{Checkpoint, Record};
use super::engine::{Reply, Task, Want};
use super::history::{Evaluated, History, Tally};
use super::state::State;
use crate::error::{Error, Result};
use crate::numerics::memory;
use crate::panics;
use crate::problem::Prior;

/// After so many rejections and nothing else, more calls would be wasted.
const HOPELESS_REJECTIONS: usize = 2000;
/// A host that tells ln L often rejects most of its prior. This finds a share of 1e-4 in all but
/// one run in 20,000.
const HOPELESS_REJECTIONS_OF_LN_L: usize = 100_000;

/// How far a run is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    Working,
    /// The next batch does not fit in the budget.
    OutOfCalls,
    Finished,
}

pub(super) struct Run {
    pub state: State,
    pub history: History,
    pub batch: Batch,
    pub checkpoint: Option<Checkpoint>,
    /// An engine that has failed may be half way through a step, so it is never used again.
    pub failure: Option<Error>,
}

impl Run {
    pub(super) fn standing(&self, task: &Task) -> Standing {
        let State { calls, request, target_ess, max_calls, .. } = &self.state;
        let is_extended = task.target_ess > *target_ess || task.max_calls > *max_calls;
        let fits = calls + self.state.request_len() <= task.max_calls;
        match request {
            None if !is_extended => Standing::Finished,
            Some(_) if !fits && !self.batch.is_complete() => Standing::OutOfCalls,
            _ => Standing::Working,
        }
    }

    /// What the engine wishes for the batch in flight.
    pub(super) fn wish(&self) -> Want {
        self.state.request.as_ref().map_or(Want::Values, |request| request.want)
    }

    pub(super) fn tally(&self) -> Tally {
        let mut tally = self.history.tally;
        self.batch.answered.values().for_each(|point| tally.count(&point.finding));
        tally
    }

    /// Moves on to the next batch if this one is complete, and brings the checkpoint up to date.
    pub(super) fn prepare(&mut self, task: &Task, prior: &Prior) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)?;
        self.save()?;
        if self.batch.is_complete() && self.standing(task) == Standing::Working {
            self.advance(task, prior)?;
            self.save()?;
        }
        if self.standing(task) == Standing::Working {
            return self.map_from_cube(prior);
        }
        self.checkpoint.iter_mut().for_each(Checkpoint::release);
        self.history.ensure_any_accepted(self.history.tally)
    }

    /// Gives every unanswered point its parameters.
    pub(super) fn map_from_cube(&mut self, prior: &Prior) -> Result<()> {
        if !self.batch.theta.is_empty() {
            return Ok(());
        }
        let mapped = self.batch.waiting.iter().map(|&id| {
            let mut point = self.cube(id);
            prior.map_from_cube(&mut point)?;
            Ok((id, point))
        });
        self.batch.theta = mapped.collect::<Result<_>>()?;
        Ok(())
    }

    /// Hands out at most `most` points, once the checkpoint knows of them.
    pub(super) fn hand_out(&mut self, most: usize) -> Result<Vec<usize>> {
        let ids: Vec<usize> = self.batch.waiting.iter().copied().take(most).collect();
        if let Some(checkpoint) = &mut self.checkpoint {
            checkpoint.write_now(&Record::HandedOut(ids.clone()))?;
        }
        ids.iter().for_each(|&id| self.batch.hand_out(id));
        Ok(ids)
    }

    pub(super) fn answer(&mut self, id: usize, mut finding: Finding) -> Result<()> {
        if self.history.calls.residual_len() == 0 {
            // The engine has no use for them.
            finding.residuals = Vec::new();
        }
        let theta = self.batch.theta[&id].clone();
        let point = Evaluated { id, cube: self.cube(id), theta, finding };
        if let Some(checkpoint) = &mut self.checkpoint {
            checkpoint.write_soon(&Record::Evaluated(&point))?;
        }
        self.batch.answer(point);
        Ok(())
    }

    pub(super) fn recall(&mut self) -> Result<()> {
        let ids = self.batch.recall();
        match &mut self.checkpoint {
            Some(checkpoint) if !ids.is_empty() => checkpoint.write_soon(&Record::Recalled(ids)),
            _ => Ok(()),
        }
    }

    fn cube(&self, id: usize) -> Vec<f64> {
        let cube =
            self.state.request.as_ref().map(|request| request.cube.row(id - self.state.calls));
        cube.map(|row| row.to_vec()).unwrap_or_default()
    }

    fn save(&mut self) -> Result<()> {
        self.checkpoint.as_mut().map_or(Ok(()), Checkpoint::flush)
    }

    fn advance(&mut self, task: &Task, prior: &Prior) -> Result<()> {
        let tally = self.tally();
        let hopeless =
            if task.has_residuals { HOPELESS_REJECTIONS } else { HOPELESS_REJECTIONS_OF_LN_L };
        if tally.calls >= hopeless {
            self.history.ensure_any_accepted(tally)?;
        }
        let slopes = self.slopes(task, prior)?;
        self.history.reserve(self.batch.answered.len())?;
        let answered = std::mem::take(&mut self.batch).answered;
        answered.into_values().for_each(|point| self.history.push(point));

        let outcome = panics::catch(|| self.step_engine(task, &slopes));
        outcome.map_err(|error| {
            let cause = self.history.ensure_any_accepted(tally).err();
            self.failure.insert(cause.unwrap_or(error)).clone()
        })
    }

    fn step_engine(&mut self, task: &Task, slopes: &Array2<f64>) -> Result<()> {
        let (state, history) = (&mut self.state, &self.history);
        let reply = Reply { rows: state.calls..history.len(), slopes: slopes.view() };
        state.request = state.engine.get_mut().advance(task, &history.calls, &reply)?;
        state.calls = history.len();
        state.target_ess = task.target_ess;
        state.max_calls = task.max_calls;
        self.batch = state.new_batch();
        self.checkpoint.as_mut().map_or(Ok(()), |checkpoint| checkpoint.commit(state, history))
    }

    fn slopes(&self, task: &Task, prior: &Prior) -> Result<Array2<f64>> {
        let wish = self.wish();
        let width = match wish {
            Want::Values => 0,
            Want::Gradients => task.dim,
            Want::Jacobians => task.dim * self.history.calls.residual_len(),
        };
        let mut slopes = memory::zeros(self.batch.answered.len(), width, "derivatives")?;
        if width > 0 {
            for (point, row) in self.batch.answered.values().zip(slopes.rows_mut()) {
                point.finding.slopes_by_cube(wish, prior, &point.cube, row)?;
            }
        }
        Ok(slopes)
    }
}
