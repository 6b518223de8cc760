//! Ask and tell: the host takes points, evaluates them as it likes, and hands back the answers.

use std::collections::HashSet;

use ndarray::{Array2, aview1};

use super::Retrieval;
use super::answer::{Answer, Finding};
use super::engine::Want;
use super::run::{Run, Standing};
use crate::error::{Error, Result, ensure};
use crate::numerics::memory;

/// Points to evaluate.
#[derive(Debug, Clone, PartialEq)]
pub struct Points {
    /// Each point's number in the run, which a restart does not change.
    pub ids: Vec<usize>,
    /// One point a row.
    pub theta: Array2<f64>,
    /// What their answers must hold besides the values.
    pub want: Want,
}

/// A point that an earlier process took and never answered.
#[derive(Debug, Clone, PartialEq)]
pub struct Interruption {
    /// Its number in the run.
    pub id: usize,
    /// Its parameters.
    pub theta: Vec<f64>,
    /// How many processes have ended on it. A scheduler's kill explains one, and hardly two.
    pub count: usize,
}

impl Retrieval {
    /// What the batch in flight wants, and how many of its points have yet to be handed out.
    /// Like [`Self::ask`], it first moves on to the next batch if every point is answered.
    pub fn batch(&mut self) -> Result<(Want, usize)> {
        self.start(None)?;
        let (task, run) = self.task.as_ref().zip(self.run.as_mut()).ok_or_else(not_started)?;
        run.prepare(task, &self.prior)?;
        Ok(match run.standing(task) {
            Standing::Working => (self.interface.call_for(run.wish()), run.batch.waiting.len()),
            Standing::OutOfCalls | Standing::Finished => (Want::Values, 0),
        })
    }

    /// Hands out at most `most` points, or `None` when the run has finished or spent its budget.
    /// [`Error::Pending`] means that answers are owed first. `most` never changes the result.
    pub fn ask(&mut self, most: usize) -> Result<Option<Points>> {
        ensure!(most > 0, Argument, "most is 0; ask for at least one point");
        let (want, waiting) = self.batch()?;
        let run = self.run.as_mut().ok_or_else(not_started)?;
        if waiting == 0 {
            let owed = run.batch.owed.len();
            ensure!(owed == 0, Pending, "{owed} points are owed; tell them before asking again");
            return Ok(None);
        }
        let mut theta = memory::zeros(most.min(waiting), self.prior.dim(), "theta")?;
        let ids = run.hand_out(most)?;
        for (mut row, id) in theta.rows_mut().into_iter().zip(&ids) {
            row.assign(&aview1(&run.batch.theta[id]));
        }
        Ok(Some(Points { ids, theta, want }))
    }

    /// The ids of the points that were handed out and are not yet answered, oldest first.
    pub fn owed(&self) -> impl Iterator<Item = usize> {
        self.started().into_iter().flat_map(|(_, run)| run.batch.owed.iter().copied())
    }

    /// What the answers for the owed points must hold besides the values.
    pub fn wanted(&self) -> Want {
        self.started().map_or(Want::Values, |(_, run)| self.interface.call_for(run.wish()))
    }

    /// Takes the answers for owed points, in any order. If one is at fault, none is taken.
    pub fn tell(&mut self, answers: &[(usize, Answer<'_>)]) -> Result<()> {
        self.check_answers(answers)?;
        let want = self.wanted();
        let run = self.run.as_mut().ok_or_else(not_started)?;
        let observation = self.observation.as_ref();
        let find = |(id, answer): &(usize, Answer<'_>)| {
            Finding::new(want, &run.batch.theta[id], *answer, observation, &self.interface)
        };
        let findings = answers.iter().map(find).collect::<Result<Vec<_>>>()?;
        answers.iter().zip(findings).try_for_each(|((id, _), finding)| run.answer(*id, finding))
    }

    /// Takes back every owed point, to hand it out again, as after a worker was lost.
    pub fn recall(&mut self) -> Result<()> {
        self.run.as_mut().map_or(Ok(()), |run| run.recall())
    }

    /// The points on which earlier processes ended, by the checkpoint.
    pub fn interruptions(&mut self) -> Result<Vec<Interruption>> {
        self.resume()?;
        let Some(run) = &mut self.run else {
            return Ok(Vec::new());
        };
        run.map_from_cube(&self.prior)?;
        let describe =
            |(&id, &count)| Interruption { id, theta: run.batch.theta[&id].clone(), count };
        Ok(run.batch.interruptions.iter().map(describe).collect())
    }

    /// Rejects an unanswered point of the batch in flight, without a call of the model.
    pub fn skip(&mut self, id: usize) -> Result<()> {
        self.resume()?;
        let is_open =
            |run: &&mut Run| run.batch.waiting.contains(&id) || run.batch.owed.contains(&id);
        let run = self.run.as_mut().filter(is_open).ok_or_else(|| {
            Error::Argument(format!(
                "id is {id}, which is no unanswered point of this batch; give that of an \
                 interrupted or owed point"
            ))
        })?;
        run.map_from_cube(&self.prior)?;
        run.answer(id, Finding::rejected(Want::Values, None))
    }

    fn check_answers(&self, answers: &[(usize, Answer<'_>)]) -> Result<()> {
        let run = self.started().map(|(_, run)| run).filter(|run| !run.batch.owed.is_empty());
        let run =
            run.ok_or_else(|| Error::Argument("no point is owed; ask before you tell".into()))?;
        let want = self.wanted();
        let mut seen = HashSet::new();
        for (index, (id, answer)) in answers.iter().enumerate() {
            ensure!(
                run.batch.owed.contains(id) && seen.insert(id),
                Argument,
                "ids[{index}] is {id}, which is not owed; tell each point that ask gave just once"
            );
            for (name, len, expected) in [
                ("y", answer.y.len(), self.interface.observables),
                ("derived", answer.derived.len(), self.interface.derived.len()),
            ] {
                ensure!(
                    len == expected,
                    Argument,
                    "{name} has {len} values for a point; it must have {expected}"
                );
            }
            let (len, least) = (answer.slopes.len(), self.interface.slopes_len(want));
            // A Jacobian may have columns to spare, and slopes that are not wanted are ignored.
            let fits = if want == Want::Gradients { len == least } else { len >= least };
            ensure!(
                fits,
                Argument,
                "slopes has {len} values for a point; this batch wants {want:?}, which take {least}"
            );
        }
        Ok(())
    }
}

pub(super) fn not_started() -> Error {
    Error::Internal("the retrieval has not started".into())
}
