//! The batch in flight. Each of its points is waiting, owed or answered.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::history::Evaluated;

/// Points are named by their ids, which are their rows in the history.
#[derive(Default)]
pub(super) struct Batch {
    pub waiting: BTreeSet<usize>,
    /// The least waiting id is always handed out first, so the least of these is the oldest.
    pub owed: BTreeSet<usize>,
    pub answered: BTreeMap<usize, Evaluated>,
    /// For each unanswered point, how many earlier processes ended while they owed it.
    pub interruptions: BTreeMap<usize, usize>,
    /// Each point's parameters, once the prior has given them.
    pub theta: BTreeMap<usize, Vec<f64>>,
}

impl Batch {
    pub(super) fn new(ids: Range<usize>) -> Self {
        Self { waiting: ids.collect(), ..Self::default() }
    }

    pub(super) fn is_complete(&self) -> bool {
        self.waiting.is_empty() && self.owed.is_empty()
    }

    pub(super) fn hand_out(&mut self, id: usize) {
        self.waiting.remove(&id);
        self.owed.insert(id);
    }

    pub(super) fn answer(&mut self, point: Evaluated) {
        self.waiting.remove(&point.id);
        self.owed.remove(&point.id);
        self.interruptions.remove(&point.id);
        self.answered.insert(point.id, point);
    }

    /// Makes every owed point wait again, and returns them.
    pub(super) fn recall(&mut self) -> Vec<usize> {
        let ids: Vec<usize> = std::mem::take(&mut self.owed).into_iter().collect();
        self.waiting.extend(&ids);
        ids
    }
}
