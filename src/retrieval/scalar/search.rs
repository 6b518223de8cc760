//! The search for modes: climbs from draws of the prior.

use std::ops::Range;

use nalgebra::{DMatrix, DVector};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::census::Census;
use super::climber::{Climber, Progress};
use super::ledger::Ledger;
use crate::retrieval::descent::cube_of;
use crate::retrieval::peak::Peak;

/// The default search ends at this count, or after these calls for each squared dimension.
const DEFAULT_COUNT: usize = 96;
const CALLS_PER_SQUARED_DIM: usize = 45;
const CALL_LIMITS: [usize; 2] = [2500, 100_000];
/// Climbs under way at once. Those that follow can stop where these have ended.
const LEAST_ACTIVE: usize = 6;
/// A step is idle if it gains less than this, or than this share of what it lacks of the best.
const LEAST_GAIN: f64 = 0.3;
const LEAST_GAIN_SHARE: f64 = 0.01;
const MAX_IDLE_STEPS: usize = 2;
const LEAST_MAX_STEPS: usize = 30;
const MAX_STEPS_PER_DIM: usize = 3;
/// A climb has reached a known summit if it is about this far below it, and within this many
/// squared widths of it for each dimension and for each nat that it lacks.
const ARRIVAL_EXCESS: Range<f64> = -1.0..20.0;
const ARRIVAL_REACH: f64 = 4.0;

#[derive(Serialize, Deserialize)]
pub(super) struct Search {
    /// The calls to start from, of which the last is the next.
    starts: Vec<usize>,
    begun: usize,
    /// Its calls are all those from this row on.
    pub first_row: usize,
    /// Each with its idle steps in a row.
    active: Vec<(Climber, usize)>,
    summits: Vec<Summit>,
}

/// Where a climb ended.
#[derive(Serialize, Deserialize)]
pub(super) struct Summit {
    pub row: usize,
    /// Its part of ln Z by Laplace's approximation, which is rough.
    ln_mass: f64,
    depth: f64,
    curvature: DMatrix<f64>,
}

impl Search {
    pub(super) fn new(census: &Census, ledger: Ledger<'_>) -> Self {
        let count = ledger.task.scouts.unwrap_or(DEFAULT_COUNT);
        let mut starts = census.starts(count, ledger);
        starts.truncate(count);
        Self { starts, begun: 0, first_row: ledger.len(), active: Vec::new(), summits: Vec::new() }
    }

    pub(super) fn summits(&self) -> &[Summit] {
        &self.summits
    }

    /// Takes in a batch, and returns the next, or `None` when the search has ended.
    pub(super) fn advance(
        &mut self,
        batch: Range<usize>,
        ledger: Ledger<'_>,
    ) -> Option<Array2<f64>> {
        let mut row = batch.start;
        for (mut climber, idle_steps) in std::mem::take(&mut self.active) {
            let count = climber.points().len();
            let idle_steps = match climber.absorb(row, ledger) {
                Progress::Underway => Some(idle_steps),
                Progress::Gained(gain) => self.review(&climber, gain, idle_steps, ledger),
            };
            self.active.extend(idle_steps.map(|idle_steps| (climber, idle_steps)));
            row += count;
        }
        while self.has_room(ledger)
            && let Some(start) = self.starts.pop()
        {
            self.active.push((Climber::new(start, ledger), 0));
            self.begun += 1;
        }

        let points: Vec<DVector<f64>> =
            self.active.iter().flat_map(|(climber, _)| climber.points()).collect();

        (!points.is_empty()).then(|| cube_of(&points, ledger.task.dim))
    }

    /// The climber's idle steps after this one, or `None` if its climb is over.
    fn review(
        &mut self,
        climber: &Climber,
        gain: f64,
        idle_steps: usize,
        ledger: Ledger<'_>,
    ) -> Option<usize> {
        if self.summits.iter().any(|summit| summit.is_reached_by(climber, ledger)) {
            return None;
        }
        let best = self.summits.iter().map(|summit| summit.depth).fold(climber.depth, f64::min);
        let is_idle = gain < LEAST_GAIN.max(LEAST_GAIN_SHARE * (climber.depth - best));
        let idle_steps = if is_idle { idle_steps + 1 } else { 0 };
        let most_steps = LEAST_MAX_STEPS + MAX_STEPS_PER_DIM * ledger.task.dim;
        if idle_steps < MAX_IDLE_STEPS && climber.steps < most_steps {
            return Some(idle_steps);
        }
        self.summits.push(Summit::of(climber));
        None
    }

    fn has_room(&self, ledger: Ledger<'_>) -> bool {
        let task = ledger.task;
        // Those under way have spent about half of what they will.
        let progress = self.begun as f64 - 0.5 * self.active.len() as f64;
        let spent_calls = ledger.len() - self.first_row;
        let expected_calls = spent_calls as f64 * (self.begun + 1) as f64 / progress.max(1.0);
        let [least, most] = CALL_LIMITS;
        let most_calls = (CALLS_PER_SQUARED_DIM * task.dim.pow(2)).clamp(least, most);
        let is_affordable = task.scouts.is_some() || expected_calls <= most_calls as f64;
        is_affordable && self.active.len() < LEAST_ACTIVE.max(task.least_batch / task.dim)
    }
}

impl Summit {
    /// Those whose mass is within this much of the largest, in the log.
    pub(super) fn within(ln_ratio: f64, summits: &[Self]) -> impl Iterator<Item = &Self> {
        let largest = summits.iter().map(|summit| summit.ln_mass).fold(f64::MIN, f64::max);
        summits.iter().filter(move |summit| summit.ln_mass > largest - ln_ratio)
    }

    /// In the z of `after`, which may have other seams than the ledger of its climb.
    pub(super) fn peak(&self, before: Ledger<'_>, after: Ledger<'_>) -> Peak {
        let (old, centre) = (before.z(self.row), after.z(self.row));
        let stretch = old.zip_map(&centre, |old, new| (0.5 * (old * old - new * new)).exp());
        let precision = self.curvature.component_mul(&(&stretch * stretch.transpose()));
        Peak { centre, precision, ln_mass: self.ln_mass }
    }

    fn of(climber: &Climber) -> Self {
        let (row, depth, curvature) = (climber.row, climber.depth, climber.curvature.clone());
        let curvatures = curvature.symmetric_eigenvalues();
        let ln_determinant: f64 = curvatures.iter().map(|value| value.max(1.0).ln()).sum();
        Self { row, ln_mass: -depth - 0.5 * ln_determinant, depth, curvature }
    }

    fn is_reached_by(&self, climber: &Climber, ledger: Ledger<'_>) -> bool {
        let excess = climber.depth - self.depth;
        let offset = ledger.z(self.row) - &climber.z;
        let reach = ARRIVAL_REACH * (offset.len() as f64 + excess);
        ARRIVAL_EXCESS.contains(&excess) && offset.dot(&(&self.curvature * &offset)) < reach
    }
}
