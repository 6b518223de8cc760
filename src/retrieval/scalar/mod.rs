//! The engine that needs only ln L. Climbs look for the modes, an emulator learns ln L in tempered
//! rounds, inference runs on the emulator, and the model corrects the result.

mod batch;
mod census;
mod climber;
mod crowd;
mod judgement;
mod ledger;
mod rounds;
mod schedule;
mod search;
mod share;
mod summits;
mod syllabus;
mod training;
mod whitening;

use std::ops::Range;

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use self::census::Census;
use self::ledger::{Ledger, seams_between};
use self::rounds::Rounds;
use self::search::Search;
use self::share::Gauge;
use super::engine::{Calls, Engine, Outcome, Reply, Request, Survey, Task, Want};
use super::landscape::{Correction, best_fits};
use super::situation::Situation;
use crate::error::Result;
use crate::numerics::random::{self, Purpose, Stream};
use crate::posterior::Estimate;

/// A round has this many calls, and so many more for each dimension and for its square.
const BATCH_TERMS: [usize; 3] = [200, 20, 3];
const MAX_BATCH: usize = 8000;
/// An emulator that fails its correction is trained further this many times.
const MAX_RETRIES: usize = 3;

#[derive(Serialize, Deserialize)]
pub(super) struct Scalar {
    census: Census,
    /// The share of the prior that the model accepts, once the census has ended.
    share: Option<Estimate>,
    /// As [`Ledger`] has them. They are set when the search ends.
    seams: Vec<f64>,
    /// The search's, which stands however well the sampling goes.
    doubt: Option<String>,
    stage: Stage,
}

#[derive(Serialize, Deserialize)]
enum Stage {
    Census,
    Gauging(Gauge),
    Search(Search),
    Learning(Box<Learning>),
}

#[derive(Serialize, Deserialize)]
struct Learning {
    rounds: Rounds,
    /// While the emulator is frozen.
    correction: Option<Correction>,
    retries: usize,
}

impl Scalar {
    pub(super) fn new(task: &Task) -> Self {
        Self {
            census: Census::default(),
            share: None,
            seams: vec![0.0; task.dim],
            doubt: None,
            stage: Stage::Census,
        }
    }

    fn search(&self, ledger: Ledger<'_>) -> Search {
        Search::new(self.census.telling(ledger), self.census.len, ledger)
    }

    fn learning(&self) -> Option<(&Rounds, Option<&Correction>)> {
        let Stage::Learning(learning) = &self.stage else { return None };
        Some((&learning.rounds, learning.correction.as_ref()))
    }

    fn next_cube(
        &mut self,
        task: &Task,
        calls: &Calls,
        batch: Range<usize>,
    ) -> Result<Option<Array2<f64>>> {
        let ledger = Ledger { task, calls, seams: &self.seams };
        match &mut self.stage {
            Stage::Census => {
                if let Some(cube) = self.census.advance(ledger) {
                    return Ok(Some(cube));
                }
                let share = *self.share.insert(self.census.accepted_share(ledger));
                self.stage = match share.value {
                    0.0 => return Ok(None),
                    _ if task.renormalises && share::is_vague(share) => {
                        Stage::Gauging(Gauge::default())
                    }
                    _ => Stage::Search(self.search(ledger)),
                };
            }
            Stage::Gauging(gauge) => {
                if let Some(share) = &mut self.share
                    && let Some(cube) = gauge.advance(share, ledger)?
                {
                    return Ok(Some(cube));
                }
                self.stage = Stage::Search(self.search(ledger));
            }
            Stage::Search(search) => {
                if let Some(cube) = search.advance(batch, ledger) {
                    return Ok(Some(cube));
                }
                let rows: Vec<usize> = search.summits.notable().map(|summit| summit.row).collect();
                self.doubt = search.doubt();
                self.seams = seams_between(&rows, task, calls);
                let rounds =
                    Rounds::new(&self.census, search, Ledger { task, calls, seams: &self.seams });
                let learning = Learning { rounds, correction: None, retries: 0 };
                self.stage = Stage::Learning(Box::new(learning));
            }
            Stage::Learning(learning) => {
                let points = learning.advance(&self.census, batch, ledger)?;
                return Ok(points.map(|points| ledger.to_hosts_cube(task.chart.to_cube(points))));
            }
        }
        self.next_cube(task, calls, 0..0)
    }

    pub(super) fn fits(&self, now: Situation<'_>) -> bool {
        let does_stage_fit = match &self.stage {
            Stage::Census => true,
            _ if self.census.len == 0 => false,
            Stage::Gauging(gauge) => gauge.fits(now),
            Stage::Search(search) => search.fits(now),
            Stage::Learning(learning) => learning.fits(now),
        };
        does_stage_fit && self.census.len <= now.calls && self.seams.len() == now.task.dim
    }
}

impl Engine for Scalar {
    fn advance(
        &mut self,
        task: &Task,
        calls: &Calls,
        reply: &Reply<'_>,
    ) -> Result<Option<Request>> {
        let cube = self.next_cube(task, calls, reply.rows.clone())?;
        Ok(cube.map(|cube| Request { cube, want: Want::Values }))
    }

    fn outcome(&self, task: &Task, calls: &Calls) -> Result<Outcome> {
        let ledger = Ledger { task, calls, seams: &self.seams };
        let tallied = self.learning().and_then(|(rounds, correction)| {
            Some((rounds, correction?.tally(task, calls))).filter(|(_, it)| it.sums.ess() > 0.0)
        });
        let mut outcome = match tallied {
            Some((rounds, mut tally)) => {
                let counted = self.share.filter(|_| task.renormalises);
                let doubt = judgement::doubt(&tally, rounds, counted, ledger)?;
                let Estimate { value, error } = &mut tally.evidence;
                *error = error.hypot(0.5 * rounds.schedule.noise.unwrap_or(0.0).powi(2));
                if let Some(share) = counted {
                    *value -= share.value.ln();
                    *error = error.hypot(share.error / share.value);
                }
                tally.into_outcome(doubt)
            }
            None => best_fits(task, calls),
        };
        outcome.accepted_share = self.share;
        outcome.remarks.extend(self.census.remark(ledger));
        Ok(outcome)
    }

    fn survey(&self) -> Survey {
        Survey { remark: None, doubt: self.doubt.clone() }
    }

    fn progress(&self, task: &Task, calls: &Calls) -> (&'static str, f64) {
        match self.learning() {
            None => ("searching for modes", 0.0),
            Some((_, None)) => ("training the emulator", 0.0),
            Some((_, Some(correction))) => ("sampling", correction.sums(task, calls).ess()),
        }
    }
}

impl Learning {
    fn advance(
        &mut self,
        census: &Census,
        batch: Range<usize>,
        ledger: Ledger<'_>,
    ) -> Result<Option<Array2<f64>>> {
        let Ledger { task, calls, .. } = ledger;
        let Some(correction) = &mut self.correction else {
            if let Some(points) = self.rounds.advance(census, batch, ledger)? {
                return Ok(Some(points));
            }
            self.correction = Some(Correction::default());
            return self.advance(census, 0..0, ledger);
        };
        correction.record(batch);

        let tally = correction.tally(task, calls);
        let schedule = &self.rounds.schedule;
        let has_failed = judgement::wants_more_rounds(&tally) && self.retries < MAX_RETRIES;
        // Rounds that the budget cut short go on when it is raised.
        if (has_failed || !schedule.is_finished()) && Rounds::can_afford_one(ledger) {
            // Draws that trained the emulator cannot judge it, so the correction starts afresh.
            self.retries += usize::from(has_failed);
            self.correction = None;
            self.rounds.schedule.reopen();
            return self.advance(census, 0..0, ledger);
        }
        let Some(land) = self.rounds.landscape(task) else { return Ok(None) };
        correction.next_batch(&tally, land, schedule.was_hard(), self.retries, calls)
    }

    fn fits(&self, now: Situation<'_>) -> bool {
        match &self.correction {
            Some(correction) => correction.fits(now) && self.rounds.fits(now.without_batch()),
            None => self.rounds.fits(now),
        }
    }
}

fn batch_len(task: &Task) -> usize {
    let [least, per_dim, per_square] = BATCH_TERMS;
    let usual = least + (per_dim + per_square * task.dim) * task.dim;
    usual.min(MAX_BATCH).max(task.least_batch)
}

/// For the work between this batch and the next.
fn stream_for(ledger: Ledger<'_>) -> Stream {
    random::stream(ledger.task.seed, Purpose::Rounds, ledger.len())
}
