//! The search for modes: climbs from draws of the prior.

use std::ops::Range;

use nalgebra::DVector;
use ndarray::{Array2, Axis, concatenate};
use serde::{Deserialize, Serialize};

use super::climber::{Climber, Progress};
use super::ledger::Ledger;
use super::summits::Summits;
use super::{batch_len, stream_for};
use crate::retrieval::descent::{cube_of, rows_of};
use crate::retrieval::landscape::latin_hypercube;
use crate::retrieval::scouts::expected_calls;
use crate::retrieval::situation::{Situation, are_counts};

/// The usual search ends at this count, or after these calls for each squared dimension.
const USUAL_COUNT: usize = 96;
const CALLS_PER_SQUARED_DIM: usize = 45;
const CALL_LIMITS: [usize; 2] = [2500, 100_000];
/// No default search takes more than one of so many parts of the budget.
const BUDGET_PARTS: usize = 2;
/// Lesser summits show that there are several basins. For one of them, and for more, the search
/// goes on to these counts, within these calls. The last meets a basin that drains a twentieth of
/// the prior in nine runs of ten, and the rounds find most of the rest.
const WARY_COUNTS: [usize; 2] = [16, 44];
const MAX_WARY_CALLS: usize = 25_000;
/// As much mass as lies in massifs that one climb alone has reached may lie in unknown ones (Good
/// 1953). While that is above this share, the search goes on: for longer the more massifs there
/// are, and up to so many times its usual calls.
const MAX_LONE_SHARE: f64 = 0.03;
const LONGEST_SEARCH: usize = 60;
/// A search that ends above this share is in doubt, and advises so many times its climbs.
const DOUBTFUL_LONE_SHARE: f64 = 2.0 * MAX_LONE_SHARE;
const ADVISED_GROWTH: usize = 4;
/// A massif with so many arrivals vouches for the search.
const VOUCHING_ARRIVALS: usize = 2;
/// Among so many summits of no account, it needs more.
const RUGGED_SUMMITS: usize = 30;
const RUGGED_ARRIVALS: usize = 12;
const MAX_RUGGED_CALLS: usize = 50_000;

/// Climbs start from this share of the draws. The very best would all lie in the widest basin.
const CLIMBING_SHARE: f64 = 0.3;
/// Climbs under way at once: this many, or one for so many that have begun. Those that follow can
/// stop where these have ended.
const LEAST_ACTIVE: usize = 6;
const BEGUN_PER_ACTIVE: usize = 5;
/// A step is idle if it gains less than this, or than this share of what it lacks of the best.
const LEAST_GAIN: f64 = 0.3;
const LEAST_GAIN_SHARE: f64 = 0.01;
const MAX_IDLE_STEPS: usize = 2;
const LEAST_MAX_STEPS: usize = 30;
const MAX_STEPS_PER_DIM: usize = 3;
/// Half way between two summits, ln L is this far below their mean if there is a valley.
const LEAST_VALLEY: f64 = 1.0;

#[derive(Serialize, Deserialize)]
pub(super) struct Search {
    /// Its calls are all those from this row on.
    pub first_row: usize,
    pub summits: Summits,
    /// The calls to start from, of which the last is the next.
    starts: Vec<usize>,
    /// Whether new draws from the prior are worth their calls, when those starts are used up.
    can_draw: bool,
    begun: usize,
    active: Vec<Climb>,
}

#[derive(Serialize, Deserialize)]
struct Climb {
    climber: Climber,
    /// In a row.
    idle_steps: usize,
    /// Once it has ended: the row of the heaviest summit then. A last call, half way there, tells a
    /// peak of its own from a slope that it gave up on.
    rival: Option<usize>,
}

impl Search {
    /// It starts from the best of the `telling` calls, which are among `draws` from the prior.
    pub(super) fn new(telling: Vec<usize>, draws: usize, ledger: Ledger<'_>) -> Self {
        Self {
            first_row: ledger.len(),
            summits: Summits::default(),
            can_draw: telling.len() * batch_len(ledger.task) > draws,
            starts: best_of(telling, draws, ledger),
            begun: 0,
            active: Vec::new(),
        }
    }

    /// Takes in a batch, and returns the next, or `None` when the search has ended.
    pub(super) fn advance(
        &mut self,
        batch: Range<usize>,
        ledger: Ledger<'_>,
    ) -> Option<Array2<f64>> {
        let (task, mut row) = (ledger.task, batch.start);
        for climb in std::mem::take(&mut self.active) {
            let count = climb.point_count();
            let climb = self.absorb(climb, row, ledger);
            self.active.extend(climb);
            row += count;
        }
        let accepted = (row..batch.end).filter(|&row| ledger.accepts(row));
        self.starts.extend(best_of(accepted.collect(), batch.end - row, ledger));

        let mut draws = 0;
        while self.has_room(ledger) && self.wants_another(ledger) {
            let Some(start) = self.starts.pop() else {
                draws = if self.can_draw { batch_len(task) } else { 0 };
                break;
            };
            self.active.push(Climb {
                climber: Climber::new(start, ledger),
                idle_steps: 0,
                rival: None,
            });
            self.begun += 1;
        }
        let points: Vec<DVector<f64>> =
            self.active.iter().flat_map(|climb| climb.points(ledger)).collect();
        let draws = latin_hypercube(draws, task.dim, &mut stream_for(ledger));
        Some(concatenate![Axis(0), cube_of(&points, task.dim), draws])
            .filter(|cube| !cube.is_empty())
    }

    /// Objects if it was still finding separate modes at its end.
    pub(super) fn doubt(&self) -> Option<String> {
        let massifs = self.summits.massifs();
        let is_unsure = rare_share(&massifs, VOUCHING_ARRIVALS) > DOUBTFUL_LONE_SHARE;
        (is_unsure && (lone_count(&massifs) > 1 || self.is_rugged())).then(|| {
            format!(
                "of {} climbs, one alone reached some of the {} separate peaks, so others are \
                 likely to be missing; narrow the prior, as by ordering parameters that can be \
                 swapped, or set retrieval.scouts = {}",
                self.begun,
                massifs.len(),
                ADVISED_GROWTH * self.begun
            )
        })
    }

    /// The climb after its calls, which begin at `row`, unless it is over.
    fn absorb(&mut self, mut climb: Climb, row: usize, ledger: Ledger<'_>) -> Option<Climb> {
        let climber = &mut climb.climber;
        if let Some(rival) = climb.rival {
            let chord = ledger.ln_l(rival).midpoint(ledger.ln_l(climber.row));
            self.summits.add(climber, (ledger.ln_l(row) > chord - LEAST_VALLEY).then_some(rival));
            return None;
        }
        let Progress::Gained(gain) = climber.absorb(row, ledger) else { return Some(climb) };
        if self.summits.welcome(climber) {
            return None;
        }
        let lack = climber.depth - self.summits.least_depth();
        let is_idle = gain < LEAST_GAIN.max(LEAST_GAIN_SHARE * lack);
        climb.idle_steps = if is_idle { climb.idle_steps + 1 } else { 0 };
        let most_steps = LEAST_MAX_STEPS + MAX_STEPS_PER_DIM * ledger.task.dim;
        if climb.idle_steps >= MAX_IDLE_STEPS || climber.steps >= most_steps {
            climb.rival = self.summits.all().first().map(|summit| summit.row);
            if climb.rival.is_none() {
                self.summits.add(climber, None);
                return None;
            }
        }
        Some(climb)
    }

    fn has_room(&self, ledger: Ledger<'_>) -> bool {
        let for_workers = ledger.task.least_batch / ledger.task.dim;
        self.active.len() < LEAST_ACTIVE.max(self.begun / BEGUN_PER_ACTIVE).max(for_workers)
    }

    fn wants_another(&self, ledger: Ledger<'_>) -> bool {
        let task = ledger.task;
        if let Some(count) = task.scouts {
            return self.begun < count;
        }
        let expected_calls =
            expected_calls(ledger.len() - self.first_row, self.begun, self.active.len());
        let [least, most] = CALL_LIMITS;
        let usual_calls = (CALLS_PER_SQUARED_DIM * task.dim.pow(2)).clamp(least, most);
        let is_within =
            |calls: usize| expected_calls <= calls.min(task.max_calls / BUDGET_PARTS) as f64;
        (self.begun < USUAL_COUNT && is_within(usual_calls))
            || (self.is_wary() && is_within(MAX_WARY_CALLS))
            || self.calls_while_unsure(usual_calls).is_some_and(is_within)
    }

    fn is_wary(&self) -> bool {
        WARY_COUNTS.iter().take(self.summits.lesser_count()).any(|&count| self.begun < count)
    }

    fn is_rugged(&self) -> bool {
        self.summits.lesser_count() >= RUGGED_SUMMITS
    }

    /// What the search may spend, if too much of the mass lies where few climbs have arrived.
    fn calls_while_unsure(&self, usual_calls: usize) -> Option<usize> {
        // The first to end is alone only for want of the others.
        let ended = self.begun - self.active.len();
        if ended < self.active.len() {
            return None;
        }
        let massifs = self.summits.massifs();
        let is_unsure = |arrivals| rare_share(&massifs, arrivals) > MAX_LONE_SHARE;
        let times = (lone_count(&massifs) * (massifs.len() + 1)).min(LONGEST_SEARCH);
        let for_lone = is_unsure(VOUCHING_ARRIVALS).then_some(times * usual_calls);
        let for_rugged =
            (self.is_rugged() && is_unsure(RUGGED_ARRIVALS)).then_some(MAX_RUGGED_CALLS);
        for_lone.max(for_rugged)
    }

    pub(super) fn fits(&self, now: Situation<'_>) -> bool {
        self.active.iter().all(|climb| climb.fits(now))
            && self.active.iter().map(Climb::point_count).sum::<usize>() <= now.batch_len
            && self.summits.all().iter().all(|summit| summit.fits(now))
            && now.has_rows(&self.starts)
            && self.first_row <= now.calls
            && self.begun >= self.active.len()
            && are_counts(&[self.begun])
    }
}

impl Climb {
    fn point_count(&self) -> usize {
        if self.rival.is_some() { 1 } else { self.climber.point_count() }
    }

    fn points(&self, ledger: Ledger<'_>) -> Vec<DVector<f64>> {
        let Some(rival) = self.rival else { return self.climber.points() };
        let chart = &ledger.task.chart;
        let ends = chart.of_z(rows_of(&[ledger.z(rival), self.climber.z.clone()], ledger.task.dim));
        let middle = chart.to_z(ends.sum_axis(Axis(0)).insert_axis(Axis(0)) / 2.0);
        vec![middle.row(0).to_vec().into()]
    }

    fn fits(&self, now: Situation<'_>) -> bool {
        self.climber.fits(now) && now.has_rows(&self.rival) && are_counts(&[self.idle_steps])
    }
}

fn lone_count(massifs: &[(f64, usize)]) -> usize {
    massifs.iter().filter(|(_, arrivals)| *arrivals == 1).count()
}

/// The mass of the massifs that have fewer arrivals.
fn rare_share(massifs: &[(f64, usize)], arrivals: usize) -> f64 {
    massifs.iter().filter(|massif| massif.1 < arrivals).map(|(share, _)| share).sum()
}

/// Those of `rows` that are worth a climb, in the order of their draws, which is random.
fn best_of(mut rows: Vec<usize>, draws: usize, ledger: Ledger<'_>) -> Vec<usize> {
    rows.sort_by(|&first, &second| ledger.ln_l(second).total_cmp(&ledger.ln_l(first)));
    rows.truncate((CLIMBING_SHARE * draws as f64) as usize);
    rows.sort_unstable();
    rows
}
