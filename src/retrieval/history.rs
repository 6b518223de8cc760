//! Every evaluation of the batches that are complete.

use serde::{Deserialize, Serialize};

use super::answer::Finding;
use super::engine::{Calls, Want};
use super::packed;
use crate::error::{Error, Result};
use crate::numerics::memory;

/// A point with its answer.
#[derive(Serialize, Deserialize)]
pub(super) struct Evaluated {
    /// Its row in the history.
    pub id: usize,
    #[serde(with = "packed")]
    pub cube: Vec<f64>,
    #[serde(with = "packed")]
    pub theta: Vec<f64>,
    pub finding: Finding,
}

/// What a posterior needs of a call, and an engine does not.
pub(super) struct Note {
    pub kind: Want,
    pub theta: Vec<f64>,
    pub derived: Vec<f64>,
    pub unsolved: Option<String>,
}

/// The model's calls, each counted once.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Tally {
    /// All of them.
    pub calls: usize,
    /// Those that also gave a gradient.
    pub gradients: usize,
    /// Those that also gave a Jacobian.
    pub jacobians: usize,
    /// Those whose point was rejected.
    pub rejected: usize,
}

impl Tally {
    pub(super) fn count(&mut self, finding: &Finding) {
        self.calls += 1;
        self.gradients += usize::from(finding.kind == Want::Gradients);
        self.jacobians += usize::from(finding.kind == Want::Jacobians);
        self.rejected += usize::from(finding.is_rejected());
    }
}

pub(super) struct History {
    pub calls: Calls,
    pub notes: Vec<Note>,
    pub tally: Tally,
    /// The row with the least chi squared, if any was accepted.
    pub best: Option<usize>,
}

impl History {
    pub(super) fn new(dim: usize, residual_len: usize) -> Self {
        let calls = Calls::new(dim, residual_len);
        Self { calls, notes: Vec::new(), tally: Tally::default(), best: None }
    }

    pub(super) fn len(&self) -> usize {
        self.notes.len()
    }

    pub(super) fn least_chi_squared(&self) -> f64 {
        self.best.map_or(f64::INFINITY, |row| self.calls.chi_squared(row))
    }

    /// Refuses a run whose every call was rejected. `tally` may count the batch in flight too.
    pub(super) fn ensure_any_accepted(&self, tally: Tally) -> Result<()> {
        if tally.calls == 0 || tally.rejected < tally.calls {
            return Ok(());
        }
        let reason = self.notes.iter().find_map(|note| note.unsolved.as_ref());
        let sound_y = match self.calls.residual_len() {
            0 => "y, to finite numbers",
            _ => "every value of y, in the observation's units",
        };
        Err(Error::Numerical(format!(
            "the model rejected all of its {} points{}; check that it sets {sound_y}, and that the \
         prior covers where it is valid",
            tally.calls,
            reason.map(|reason| format!(" ({reason})")).unwrap_or_default()
        )))
    }

    /// Makes room, so that so many points can be pushed.
    pub(super) fn reserve(&mut self, points: usize) -> Result<()> {
        self.calls.reserve(points)?;
        memory::grow(&mut self.notes, points, "the model's calls")
    }

    pub(super) fn push(&mut self, point: Evaluated) {
        let Evaluated { id, cube, theta, finding } = point;
        if finding.chi_squared < self.least_chi_squared() {
            self.best = Some(id);
        }
        self.tally.count(&finding);
        let Finding { kind, chi_squared, residuals, derived, unsolved, .. } = finding;
        self.calls.push(&cube, &residuals, chi_squared);
        self.notes.push(Note { kind, theta, derived, unsolved });
    }

    /// A point as it was pushed, but for its slopes, which an engine needs only once.
    pub(super) fn get(&self, id: usize) -> Evaluated {
        let Note { kind, theta, derived, unsolved } = &self.notes[id];
        let mut finding = Finding::rejected(*kind, unsolved.clone());
        finding.chi_squared = self.calls.chi_squared(id);
        if !finding.is_rejected() {
            finding.residuals = self.calls.residuals(id).to_vec();
            finding.derived = derived.clone();
        }
        Evaluated { id, cube: self.calls.cube(id).to_vec(), theta: theta.clone(), finding }
    }
}
