//! The search for modes: least-squares descents from draws of the prior.
//!
//! No weight can show that a mode is missing, so this search is the only guard against it.

mod modes;
mod scout;

use nalgebra::DVector;
use serde::{Deserialize, Serialize};

use self::scout::{Scout, Walker};
use super::descent::{Descent, cube_of};
use super::engine::{Calls, Reply, Request, Task, Want};
use super::situation::{Situation, are_counts};
use crate::numerics::normal;
use crate::numerics::random::{self, Purpose};

const DEFAULT_COUNT: usize = 96;
/// A brief search misses a mode that drains a quarter of the prior once in thirty runs.
const BRIEF_COUNT: usize = 12;
/// The default search goes on up to this count while one scout alone has reached some good fit.
const MAX_DEFAULT_COUNT: usize = 400;
const DEFAULT_CALLS: usize = 4200;
/// With Jacobians, this buys more scouts than the above does without.
const DEFAULT_CALLS_WITH_JACOBIANS: usize = 3000;
/// The default search takes at most this share of the budget.
const BUDGET_SHARE: f64 = 0.4;
/// What a call with a Jacobian is taken to cost.
const JACOBIAN_PRICE: usize = 3;
/// Scouts under way at once. Those that follow can stop where these have ended.
const LEAST_ACTIVE: usize = 12;
const MAX_TRIALS: usize = 40;
/// A scout ends when a step takes less than this off -2 ln L.
const LEAST_GAIN: f64 = 1.0;
/// Or less than this share of its distance from the best, for it would never arrive.
const LEAST_GAIN_SHARE: f64 = 0.01;
/// Residuals within this squared distance belong to one basin.
const SAME_BASIN: f64 = 25.0;
/// The basins that one scout alone has reached, and one more, over the number of scouts, estimate
/// the share of the prior that drains to unknown basins (Good 1953). The default search ends when
/// that share is one in this many.
const SCOUTS_PER_LONE_BASIN: usize = 60;

/// Where a scout ended. It stops early in a known basin, but its point may still be a new mode:
/// different parameters can give the same prediction.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct End {
    descent: Descent,
    basin: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Basin {
    row: usize,
    objective: f64,
    arrivals: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Scouts {
    count: usize,
    /// `None` if the user chose the count, which is then kept to.
    most_calls: Option<usize>,
    spent_calls: usize,
    draws: usize,
    active: Vec<Scout>,
    ends: Vec<End>,
    basins: Vec<Basin>,
    /// The calls that were not finite differences.
    visited: Vec<usize>,
    #[serde(default)]
    is_brief: bool,
}

impl Scouts {
    /// As many as the user chose, or else the default search.
    pub(super) fn new(task: &Task) -> Self {
        let has_jacobians = task.offer == Want::Jacobians;
        let usual_calls = if has_jacobians { DEFAULT_CALLS_WITH_JACOBIANS } else { DEFAULT_CALLS };
        let most_calls = usual_calls.min((BUDGET_SHARE * task.max_calls as f64) as usize);
        Self {
            count: task.scouts.unwrap_or(DEFAULT_COUNT),
            most_calls: task.scouts.is_none().then_some(most_calls),
            spent_calls: 0,
            draws: 0,
            active: Vec::new(),
            ends: Vec::new(),
            basins: Vec::new(),
            visited: Vec::new(),
            is_brief: false,
        }
    }

    /// As many as the user chose, or else a few, to check a flow that should know the modes.
    pub(super) fn brief(task: &Task) -> Self {
        let count = task.scouts.unwrap_or(BRIEF_COUNT);
        Self { count, most_calls: None, is_brief: task.scouts.is_none(), ..Self::new(task) }
    }

    /// This search, to go on as [`Self::new`] would have it, with further calls among the visited.
    pub(super) fn widened(&self, task: &Task, rows: impl Iterator<Item = usize>) -> Self {
        let Self { count, most_calls, is_brief, .. } = Self::new(task);
        let visited = self.visited.iter().copied().chain(rows).collect();
        Self { count, most_calls, visited, is_brief, ..self.clone() }
    }

    /// Takes in a reply, and returns the next request, or `None` when the search has ended.
    pub(super) fn advance(
        &mut self,
        task: &Task,
        calls: &Calls,
        reply: &Reply<'_>,
    ) -> Option<Request> {
        let mut row = reply.rows.start;
        for scout in std::mem::take(&mut self.active) {
            let used = scout.point_count();
            let next = self.absorb(scout, row, task, calls, reply);
            self.active.extend(next);
            row += used;
        }
        while self.wants_another(task) {
            let stream = &mut random::stream(task.seed, Purpose::Scouts, self.draws);
            self.active
                .push(Scout::Starting(DVector::from_fn(task.dim, |_, _| normal::draw(stream))));
            self.draws += 1;
        }

        let points: Vec<_> = self.active.iter().flat_map(Scout::points).collect();
        let (want, price) = match task.offer {
            Want::Jacobians => (Want::Jacobians, JACOBIAN_PRICE),
            Want::Values | Want::Gradients => (Want::Values, 1),
        };
        self.spent_calls += price * points.len();
        (!points.is_empty()).then(|| Request { cube: cube_of(&points, task.dim), want })
    }

    pub(super) fn visited(&self) -> &[usize] {
        &self.visited
    }

    fn best_objective(&self) -> f64 {
        self.basins.iter().map(|basin| basin.objective).fold(f64::INFINITY, f64::min)
    }

    fn wants_another(&self, task: &Task) -> bool {
        let started = self.ends.len() + self.active.len();
        let points_each = if task.offer == Want::Jacobians { 1 } else { task.dim.div_ceil(2) };
        let has_room = self.active.len() < LEAST_ACTIVE.max(task.least_batch / points_each);
        // A start that the model rejects does not count, but there must be an end to them.
        if !has_room || self.draws - started >= DEFAULT_CALLS {
            return false;
        }
        self.most_calls.map_or(started < self.count, |most_calls| {
            let expected_calls = expected_calls(self.spent_calls, started, self.active.len());
            let lone = self.basins.iter().filter(|basin| basin.arrivals == 1).count();
            let is_unsure = started < self.count.min(SCOUTS_PER_LONE_BASIN * (lone + 1));
            let has_lone_peak =
                || started < MAX_DEFAULT_COUNT && self.arrivals_by_peak().contains(&1);
            expected_calls <= most_calls as f64 && (is_unsure || has_lone_peak())
        })
    }

    /// The scout's next state, from its calls, which start at `row`.
    fn absorb(
        &mut self,
        scout: Scout,
        row: usize,
        task: &Task,
        calls: &Calls,
        reply: &Reply<'_>,
    ) -> Option<Scout> {
        let misfit = -2.0 * task.likelihood.ln_l(calls.chi_squared(row));
        let (mut walker, gain) = match scout {
            Scout::Nudging(mut walker) => {
                walker.difference(row, task, calls);
                return Some(walker.try_a_step());
            }
            Scout::Starting(z) => {
                self.visited.push(row);
                let descent = Descent::new(z, misfit, DVector::zeros(task.dim));
                misfit
                    .is_finite()
                    .then_some((Walker { descent, row, trials: 0 }, Some(f64::MAX)))?
            }
            Scout::Trying(mut walker, trial) => {
                self.visited.push(row);
                let gain = walker.descent.judge(trial, misfit);
                walker.row = if gain.is_some() { row } else { walker.row };
                (walker, gain)
            }
        };

        let basin = self.basin_of(walker.row, task, calls).filter(|_| walker.trials > 0);
        let objective = walker.descent.objective;
        let is_known = basin.is_some_and(|basin| self.basins[basin].objective <= objective);
        let least_gain = LEAST_GAIN.max(LEAST_GAIN_SHARE * (objective - self.best_objective()));
        if is_known || walker.trials >= MAX_TRIALS || gain.is_some_and(|gain| gain < least_gain) {
            self.end(walker, basin);
            None
        } else if gain.is_none() {
            Some(walker.try_a_step())
        } else if task.offer == Want::Jacobians {
            walker.take_jacobian(task, calls, reply);
            Some(walker.try_a_step())
        } else {
            Some(Scout::Nudging(walker))
        }
    }

    fn basin_of(&self, row: usize, task: &Task, calls: &Calls) -> Option<usize> {
        let precision = task.likelihood.precision(calls.chi_squared(row));
        self.basins.iter().position(|basin| {
            let offset = &calls.residuals(row) - &calls.residuals(basin.row);
            precision * f64::from(offset.dot(&offset)) < SAME_BASIN
        })
    }

    fn end(&mut self, Walker { descent, row, .. }: Walker, basin: Option<usize>) {
        let objective = descent.objective;
        let basin = basin.unwrap_or_else(|| {
            self.basins.push(Basin { row, objective, arrivals: 0 });
            self.basins.len() - 1
        });
        let reached = &mut self.basins[basin];
        reached.arrivals += 1;
        if objective < reached.objective {
            (reached.row, reached.objective) = (row, objective);
        }
        self.ends.push(End { descent, basin });
    }

    pub(super) fn fits(&self, now: Situation<'_>) -> bool {
        let asked: usize = self.active.iter().map(Scout::point_count).sum();
        let has_slopes = now.task.offer != Want::Jacobians || now.want == Want::Jacobians;
        (self.active.is_empty() || (asked == now.batch_len && has_slopes))
            && self.active.iter().all(|scout| scout.fits(now))
            && self.ends.iter().all(|end| end.descent.has_dim(now.task.dim))
            && self.ends.iter().all(|end| end.basin < self.basins.len())
            && self.basins.iter().all(|it| now.has_rows([&it.row]) && are_counts(&[it.arrivals]))
            && now.has_rows(&self.visited)
            && self.draws >= self.ends.len() + self.active.len()
            && are_counts(&[self.draws, self.spent_calls])
    }
}

/// What a search will have spent if it begins one more descent. Those under way have spent about
/// half of what they will.
pub(super) fn expected_calls(spent_calls: usize, begun: usize, under_way: usize) -> f64 {
    let progress = begun as f64 - 0.5 * under_way as f64;
    spent_calls as f64 * (begun + 1) as f64 / progress.max(1.0)
}
