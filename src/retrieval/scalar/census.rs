//! The first calls, which are draws from the prior. They find where ln L has anything to say.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::ledger::Ledger;
use super::{batch_len, stream_for};
use crate::posterior::Estimate;
use crate::retrieval::landscape::{first_beta, latin_hypercube};

const FIRST_BATCHES: usize = 2;
/// Each further batch adds this share of the calls so far.
const GROWTH: f64 = 0.25;
/// The census looks for this many calls above the lowest, and so many more for each dimension.
const LEAST_TELLING: usize = 20;
const TELLING_PER_DIM: usize = 4;
/// It gives up on a likelihood that looks constant, and later on one that looks like a refusal.
const MAX_CALLS_IF_LEVEL: usize = 5000;
const MAX_CALLS_IF_REFUSED: usize = 100_000;
const REFUSAL_LN_L: f64 = -1e9;
/// The emulator learns from this many batches of calls at the lowest level, and no more.
const MAX_LOW_BATCHES: usize = 8;

/// Its calls are the first of the run.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Census {
    pub len: usize,
}

impl Census {
    /// Counts all calls so far as its own, and returns the next, if it wants more.
    pub(super) fn advance(&mut self, ledger: Ledger<'_>) -> Option<Array2<f64>> {
        self.len = ledger.len();
        let task = ledger.task;
        let patience = match self.lowest(ledger) {
            REFUSAL_LN_L.. => MAX_CALLS_IF_LEVEL,
            _ => MAX_CALLS_IF_REFUSED,
        };
        let is_blind = self.telling(ledger).len() < LEAST_TELLING + TELLING_PER_DIM * task.dim;
        let wants_more = is_blind && self.len < patience;

        let count = (FIRST_BATCHES * batch_len(task)).max((GROWTH * self.len as f64) as usize);
        wants_more.then(|| latin_hypercube(count, task.dim, &mut stream_for(ledger)))
    }

    pub(super) fn accepted_share(&self, ledger: Ledger<'_>) -> Estimate {
        Estimate::mean_of((0..self.len).map(|row| f64::from(ledger.accepts(row))))
    }

    /// What a user should know of the search.
    pub(super) fn remark(&self, ledger: Ledger<'_>) -> Option<String> {
        if self.len > 0 && self.telling(ledger).is_empty() {
            Some(format!("ln L is the same at all {} draws from the prior", self.len))
        } else {
            (ledger.task.scouts == Some(0)).then(|| "no climbs looked for modes".into())
        }
    }

    /// It is one if the calls do not differ.
    pub(super) fn first_beta(&self, ledger: Ledger<'_>) -> f64 {
        let ln_l = self.telling(ledger).into_iter().map(|row| ledger.ln_l(row));
        first_beta(ln_l, ledger.task.dim).min(1.0)
    }

    /// Its calls, and the others before `end`, that are worth learning from.
    pub(super) fn lessons(&self, end: usize, ledger: Ledger<'_>) -> impl Iterator<Item = usize> {
        let (lowest, few) = (self.lowest(ledger), MAX_LOW_BATCHES * batch_len(ledger.task));
        (0..end).filter(move |&row| row < few || ledger.ln_l(row) > lowest)
    }

    /// Those above a plateau or a rejected region, which may fill nearly all of the prior.
    pub(super) fn telling(&self, ledger: Ledger<'_>) -> Vec<usize> {
        let lowest = self.lowest(ledger);
        (0..self.len).filter(|&row| ledger.ln_l(row) > lowest).collect()
    }

    fn lowest(&self, ledger: Ledger<'_>) -> f64 {
        (0..self.len).map(|row| ledger.ln_l(row)).fold(f64::INFINITY, f64::min)
    }
}
