//! Checkpoints: a journal of all that happens in a run, from which it goes on with no arithmetic.
//!
//! Each evaluation is appended once, and the engine's state after each batch. When old states
//! outweigh the rest, the file is written anew without them. So it stays within about twice its
//! useful size, and rewriting at most doubles the bytes that a run writes.

mod framing;
mod identity;
mod journal;
mod lock;
mod replay;
mod summary;

use std::path::Path;
use std::time::Instant;

use serde::{Deserialize, Serialize};

pub(super) use self::identity::Identity;
use self::journal::Journal;
use self::replay::Replay;
pub(super) use self::replay::Saved;
pub use self::summary::CheckpointSummary;
use super::history::{Evaluated, History};
use super::state::State;
use crate::error::Result;

/// So few bytes of old states are not worth a rewrite.
const TOLERATED_WASTE_BYTES: u64 = 1 << 20;
/// After so many, a run syncs its file at most once a second, lest tiny batches wait for the disk.
const FREE_SYNCS: u64 = 256;
/// About what the names and frame of an evaluation take.
const EVALUATION_OVERHEAD_BYTES: usize = 128;

/// An entry of the journal. It is generic so that writing can borrow what reading must own.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Entry<I, S, E> {
    /// The first entry.
    Problem(I),
    /// It closes the batch before it, and opens the next.
    State(S),
    HandedOut(Vec<usize>),
    Recalled(Vec<usize>),
    Evaluated(E),
}

pub(super) type Record<'a> = Entry<&'a Identity, &'a State, &'a Evaluated>;

pub(super) struct Checkpoint {
    journal: Journal,
    /// A new file has none until its run starts.
    identity: Option<Identity>,
    /// After a rewrite has failed, the length at which to try again.
    next_rewrite_len: u64,
    opened: Instant,
    syncs: u64,
    is_sync_owed: bool,
}

impl Checkpoint {
    /// Locks the file, and reads the run in it if the parts in `known` match. `history` is empty.
    pub(super) fn open(
        path: &Path,
        salvage: bool,
        known: &Identity,
        dim: usize,
        history: History,
    ) -> Result<(Self, Option<Saved>)> {
        let mut replay = Replay::new(path, known, dim, history);
        let journal = Journal::open(path, salvage, |record| replay.apply(record))?;
        let (identity, saved) = replay.finish().map_err(|error| error.in_file(path))?;
        let opened = Instant::now();
        Ok((
            Self { journal, identity, next_rewrite_len: 0, opened, syncs: 0, is_sync_owed: false },
            saved,
        ))
    }

    /// Refuses a file that is of another problem, and marks a new one as of this.
    pub(super) fn claim(&mut self, identity: Identity) -> Result<()> {
        match &self.identity {
            Some(saved) => saved.ensure_same(&identity, self.journal.path()),
            None => {
                self.journal.stage(&Record::Problem(&identity))?;
                self.identity = Some(identity);
                Ok(())
            }
        }
    }

    /// Refuses the file as damaged, unless what it gave passes a check of the caller's.
    pub(super) fn ensure_consistent(&self, holds: bool) -> Result<()> {
        replay::ensure_consistent(holds).map_err(|error| error.in_file(self.journal.path()))
    }

    /// For what must not happen unless it is on record.
    pub(super) fn write_now(&mut self, record: &Record<'_>) -> Result<()> {
        self.journal.write(record)
    }

    /// For what must not be lost. If the disk refuses it, it waits in memory for the next flush.
    pub(super) fn write_soon(&mut self, record: &Record<'_>) -> Result<()> {
        self.journal.stage(record)?;
        let _ = self.journal.flush();
        Ok(())
    }

    pub(super) fn flush(&mut self) -> Result<()> {
        self.journal.flush()
    }

    pub(super) fn release(&mut self) {
        if std::mem::take(&mut self.is_sync_owed) {
            self.journal.stage_commit();
            let _ = self.journal.flush();
        }
        self.journal.release();
    }

    /// Closes a batch. The next flush reports what the disk makes of it.
    pub(super) fn commit(&mut self, state: &State, history: &History) -> Result<()> {
        let state_bytes = self.journal.stage(&Record::State(state))?;
        self.is_sync_owed = self.syncs >= FREE_SYNCS + self.opened.elapsed().as_secs();
        if !self.is_sync_owed {
            self.syncs += 1;
            self.journal.stage_commit();
        }

        let useful_bytes = state_bytes + estimated_bytes(history);
        let len = self.journal.len();
        let is_wasteful = len > 2 * useful_bytes + TOLERATED_WASTE_BYTES;
        if is_wasteful && len >= self.next_rewrite_len {
            // A disk that has no room for a second copy may still have room to go on.
            self.next_rewrite_len = self.rewrite(state, history).map_or(2 * len, |()| 0);
        }
        Ok(())
    }

    fn rewrite(&mut self, state: &State, history: &History) -> Result<()> {
        self.journal.replace(|draft| {
            self.identity
                .iter()
                .try_for_each(|identity| draft.write(&Record::Problem(identity)))?;
            for id in 0..history.len() {
                draft.write(&Record::Evaluated(&history.get(id)))?;
            }
            draft.write(&Record::State(state))
        })
    }
}

fn estimated_bytes(history: &History) -> u64 {
    let Some(best) = history.best.map(|row| &history.notes[row]) else {
        return (history.len() * EVALUATION_OVERHEAD_BYTES) as u64;
    };
    let cube_and_theta = 2 * size_of_val(best.theta.as_slice());
    let residuals = history.calls.residual_len() * size_of::<f32>();
    let derived = size_of_val(best.derived.as_slice());
    (history.len() * (EVALUATION_OVERHEAD_BYTES + cube_and_theta + residuals + derived)) as u64
}
