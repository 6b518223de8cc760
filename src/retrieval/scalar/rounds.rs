//! Tempered rounds: train the emulator, and call the model where it says that L^beta has its mass.

use std::collections::VecDeque;
use std::ops::Range;

use nalgebra::DVector;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::batch::Batch;
use super::census::Census;
use super::ledger::Ledger;
use super::schedule::{Report, Schedule};
use super::search::Search;
use super::syllabus::{Scale, Syllabus};
use super::{batch_len, stream_for, training};
use crate::error::Result;
use crate::problem::Likelihood;
use crate::retrieval::engine::Task;
use crate::retrieval::landscape::{Emulator, Landscape, Particles, SURPRISE};
use crate::retrieval::peak::Peak;
use crate::retrieval::situation::Situation;

/// A training has this many steps for the usual dimension, and more in proportion beyond it. At
/// first, and at beta = 1, it has twice as many.
const STEPS: usize = 1200;
const USUAL_DIM: usize = 8;
/// An emulator that foresaw every call needs this many times fewer.
const EXACT_SAVING: usize = 3;
/// A summit within this deficit is an anchor. So is one further call for so many of a batch.
const ANCHOR_DEFICIT: f64 = 2.0;
const CALLS_PER_ANCHOR: usize = 4;
/// So many of the heaviest summits are followed.
const MAX_SUMMITS: usize = 300;
/// The rounds are as long again for each so many separate modes, up to a limit.
const MASSIFS_PER_EFFORT: usize = 8;
const MAX_EFFORT: usize = 4;
/// What is new in the emulated posterior is judged against the emulator of so many rounds before.
const MEMORY: usize = 3;
/// An emulator that knows only ln L has more flaws than one that knows the residuals.
const WARM_SHARE: f64 = 0.3;
/// The rounds leave this many calls of the budget for each effective draw wanted.
const RESERVE_PER_ESS: usize = 2;

#[derive(Serialize, Deserialize)]
pub(super) struct Rounds {
    /// The calls of the search.
    climbs: Range<usize>,
    /// The rows of the summits, and of those that may hold mass.
    summits: Vec<usize>,
    notable_summits: Vec<usize>,
    /// Of the latter.
    peaks: Vec<Peak>,
    /// Many separate modes take so many times the usual calls and training.
    effort: usize,
    pub schedule: Schedule,
    /// The latest is the last.
    emulators: VecDeque<Emulator>,
    anchors: Vec<DVector<f64>>,
    /// While it is in flight.
    batch: Option<Batch>,
    /// As the last [`Review`](super::batch::Review) had them.
    usual_ln_l: Option<f64>,
    was_exact: bool,
    /// The share of the emulated posterior that was unknown a few rounds ago.
    pub new_share: f64,
}

impl Rounds {
    pub(super) fn new(census: &Census, search: &Search, ledger: Ledger<'_>) -> Self {
        let summits = &search.summits;
        Self {
            climbs: search.first_row..ledger.len(),
            summits: summits.all().iter().take(MAX_SUMMITS).map(|summit| summit.row).collect(),
            notable_summits: summits.notable().take(MAX_SUMMITS).map(|summit| summit.row).collect(),
            peaks: summits.notable().take(MAX_SUMMITS).map(|summit| summit.peak(ledger)).collect(),
            effort: summits.massifs().len().div_ceil(MASSIFS_PER_EFFORT).clamp(1, MAX_EFFORT),
            schedule: Schedule::new(census.first_beta(ledger)),
            emulators: VecDeque::new(),
            anchors: Vec::new(),
            batch: None,
            usual_ln_l: None,
            was_exact: false,
            new_share: 1.0,
        }
    }

    /// Learns from all calls so far. Returns the next, or `None` once the emulator is as good as
    /// it gets.
    pub(super) fn advance(
        &mut self,
        census: &Census,
        rows: Range<usize>,
        ledger: Ledger<'_>,
    ) -> Result<Option<Array2<f64>>> {
        let was_cold = self.schedule.beta == 1.0;
        if let Some(batch) = self.batch.take() {
            self.follow(&batch, rows, ledger)?;
        }
        let (task, beta, stream) = (ledger.task, self.schedule.beta, &mut stream_for(ledger));
        let scale = Scale::new(beta, self.usual_ln_l, ledger);
        let syllabus = Syllabus::new(census, &self.climbs, scale, ledger, stream)?;
        let steps = self.steps(task);
        let emulator = training::train(
            &syllabus,
            self.emulators.back(),
            steps,
            self.schedule.optimism(),
            stream,
        )?;
        self.emulators.push_back(emulator);
        self.emulators.drain(..self.emulators.len().saturating_sub(MEMORY + 1));

        let summits = self.summits.iter().copied();
        let summits = summits.filter(|&row| scale.deficit(ledger.ln_l(row)) < ANCHOR_DEFICIT);
        let others = syllabus.anchors(batch_len(task) / CALLS_PER_ANCHOR, stream);
        self.anchors = summits.chain(others).map(|row| ledger.z(row)).collect();

        let is_last = self.schedule.is_finished() || (was_cold && !Self::can_afford_one(ledger));
        let Some(land) = self.landscape(task).filter(|_| !is_last) else { return Ok(None) };
        let (batch, points, found) =
            Batch::new(self.effort * batch_len(task), &self.schedule, &syllabus, land, stream)?;
        self.new_share = self.new_share_of(&found.cold)?;
        self.batch = Some(batch);
        Ok(Some(points))
    }

    pub(super) fn can_afford_one(ledger: Ledger<'_>) -> bool {
        let task = ledger.task;
        ledger.len() + batch_len(task) + RESERVE_PER_ESS * task.wanted_ess() <= task.max_calls
    }

    pub(super) fn landscape<'a>(&'a self, task: &'a Task) -> Option<Landscape<'a>> {
        self.emulators.back().map(|emulator| Landscape {
            task,
            emulator,
            likelihood: &Likelihood::TOLD,
            anchors: &self.anchors,
            peaks: &self.peaks,
            warm_share: WARM_SHARE,
        })
    }

    /// Whether the emulator is far too low at a summit that may hold mass.
    pub(super) fn lacks_a_summit(&self, ledger: Ledger<'_>) -> Result<bool> {
        let rows = &self.notable_summits;
        let Some(land) = self.landscape(ledger.task) else { return Ok(false) };
        let predictions = land.ln_l(ledger.points(rows)?.view())?;
        Ok(rows.iter().zip(predictions).any(|(&row, guess)| ledger.ln_l(row) - guess > SURPRISE))
    }

    fn steps(&self, task: &Task) -> usize {
        let usual = self.effort * STEPS * task.dim.max(USUAL_DIM) / USUAL_DIM;
        match self.emulators.is_empty() || self.schedule.beta == 1.0 {
            _ if self.was_exact => usual / EXACT_SAVING,
            true => 2 * usual,
            false => usual,
        }
    }

    fn follow(&mut self, batch: &Batch, rows: Range<usize>, ledger: Ledger<'_>) -> Result<()> {
        let ln_l: Vec<f64> = rows.map(|row| ledger.ln_l(row)).collect();
        let review = batch.review(&ln_l, ledger.task.dim);
        (self.usual_ln_l, self.was_exact) = (review.usual_ln_l, review.is_exact);
        self.schedule.noise = self.schedule.noise.or(review.noise);
        self.schedule.follow(&Report {
            spread: review.spread,
            upset_share: review.upset_share,
            new_share: self.new_share,
            lacks_a_summit: self.lacks_a_summit(ledger)?,
            safe_beta: review.safe_beta,
        });
        Ok(())
    }

    fn new_share_of(&self, cold: &Particles) -> Result<f64> {
        let before = self.emulators[0].ln_l(&Likelihood::TOLD, cold.points.view())?;
        let rises = cold.ln_l.iter().zip(&before).map(|(now, before)| now - before);
        Ok(rises.filter(|&rise| rise > SURPRISE).count() as f64 / before.len() as f64)
    }

    pub(super) fn fits(&self, now: Situation<'_>) -> bool {
        self.climbs.start <= self.climbs.end
            && self.climbs.end <= now.calls
            && now.has_rows(self.summits.iter().chain(&self.notable_summits))
            && now.has_points(&self.anchors)
            && (1..=MAX_EFFORT).contains(&self.effort)
            && self.schedule.is_sound()
            && self.peaks.iter().all(|peak| peak.has_dim(now.task.dim))
            && self.emulators.iter().all(|emulator| emulator.fits(now))
            && self.batch.iter().all(|batch| batch.fits(now))
    }
}
