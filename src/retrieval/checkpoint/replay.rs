//! From the records of a journal back to a run.

use std::path::Path;

use super::{Entry, Identity};
use crate::error::{Error, Result, ensure};
use crate::retrieval::answer::Finding;
use crate::retrieval::batch::Batch;
use crate::retrieval::engine::Want;
use crate::retrieval::history::{Evaluated, History};
use crate::retrieval::state::State;

const REMEDY: &str = "restore it from a copy, or remove it to start again";

/// A run, as its checkpoint left it.
pub(in crate::retrieval) struct Saved {
    pub state: State,
    pub history: History,
    pub batch: Batch,
}

pub(super) struct Replay<'a> {
    path: &'a Path,
    known: &'a Identity,
    dim: usize,
    identity: Option<Identity>,
    state: Option<State>,
    history: History,
    batch: Batch,
}

impl<'a> Replay<'a> {
    pub(super) fn new(path: &'a Path, known: &'a Identity, dim: usize, history: History) -> Self {
        Self { path, known, dim, identity: None, state: None, history, batch: Batch::default() }
    }

    pub(super) fn apply(&mut self, record: &[u8]) -> Result<()> {
        let entry: Entry<Identity, State, Evaluated> =
            ciborium::from_reader(record).map_err(|cause| {
                Error::Format(format!("a record cannot be read ({cause}); {REMEDY}"))
            })?;
        let is_first = self.identity.is_none();
        ensure_consistent(is_first == matches!(entry, Entry::Problem(_)))?;
        match entry {
            Entry::Problem(identity) => {
                identity.ensure_same(self.known, self.path)?;
                self.identity = Some(identity);
            }
            Entry::State(state) => self.close_batch(state)?,
            Entry::HandedOut(ids) => {
                for id in ids {
                    ensure_consistent(self.batch.waiting.contains(&id))?;
                    *self.batch.interruptions.entry(id).or_default() += 1;
                }
            }
            Entry::Recalled(ids) => {
                for id in ids {
                    let count = self.batch.interruptions.entry(id).or_default();
                    *count = count.saturating_sub(1);
                }
                self.batch.interruptions.retain(|_, count| *count > 0);
            }
            Entry::Evaluated(point) => self.add(point)?,
        }
        Ok(())
    }

    pub(super) fn finish(self) -> Result<(Option<Identity>, Option<Saved>)> {
        let Self { identity, state, history, batch, .. } = self;
        ensure!(
            state.is_some() || history.len() == 0,
            Format,
            "the engine's state is lost, so nothing can be salvaged; {REMEDY}"
        );
        Ok((identity, state.map(|state| Saved { state, history, batch })))
    }

    fn add(&mut self, point: Evaluated) -> Result<()> {
        let finding = &point.finding;
        let residual_len =
            if finding.is_rejected() { 0 } else { self.history.calls.residual_len() };
        ensure_consistent(point.cube.len() == self.dim && point.theta.len() == self.dim)?;
        ensure_consistent(finding.residuals.len() == residual_len)?;
        if self.state.is_some() {
            ensure_consistent(self.batch.waiting.contains(&point.id))?;
            ensure_consistent(finding.is_rejected() || self.has_whole_slopes(finding))?;
            self.batch.answer(point);
            Ok(())
        } else {
            // A rewritten file starts with the whole history.
            self.add_to_history(point)
        }
    }

    fn has_whole_slopes(&self, finding: &Finding) -> bool {
        let rows = match finding.kind {
            Want::Values => 0,
            Want::Gradients => 1,
            Want::Jacobians => finding.residuals.len(),
        };
        finding.slopes.len() == rows * self.dim
    }

    fn add_to_history(&mut self, point: Evaluated) -> Result<()> {
        ensure_consistent(point.id == self.history.len())?;
        self.history.reserve(1)?;
        self.history.push(point);
        Ok(())
    }

    fn close_batch(&mut self, state: State) -> Result<()> {
        let closed = std::mem::take(&mut self.batch);
        closed.answered.into_values().try_for_each(|point| self.add_to_history(point))?;
        ensure_consistent(state.calls == self.history.len())?;
        ensure_consistent(state.request.iter().all(|request| request.cube.ncols() == self.dim))?;
        self.batch = state.new_batch();
        self.state = Some(state);
        Ok(())
    }
}

pub(super) fn ensure_consistent(holds: bool) -> Result<()> {
    ensure!(holds, Format, "its records contradict each other; {REMEDY}");
    Ok(())
}
