//! Tempered rounds: train the emulator, and call the model where it says that L^beta has its mass.

use std::ops::Range;

use nalgebra::DVector;
use ndarray::{Array2, Axis, concatenate};
use serde::{Deserialize, Serialize};

use super::schedule::{Report, Schedule};
use super::training::Syllabus;
use crate::error::Result;
use crate::numerics::mixture::Tails;
use crate::numerics::normal::cube_level;
use crate::numerics::random::{self, Purpose, Stream};
use crate::retrieval::descent::Descent;
use crate::retrieval::engine::{Calls, Task};
use crate::retrieval::landscape::{
    Emulator, Exploration, LEAST_BETA, Landscape, Misses, first_beta, laplace_mixture,
    latin_hypercube,
};
use crate::retrieval::situation::Situation;

const LEAST_BATCH: usize = 80;
const BATCH_PER_DIM: usize = 12;
const PARTICLES: usize = 600;
const WARM_LEVEL: f64 = 1.0 / 3.0;
/// At beta = 1 a round has enough cold draws to show a fault in a few percent of the posterior.
const LEAST_POSTERIOR_DRAWS: usize = 100;
/// The shares of a batch that are quenched, and from the warm particles. The rest is cold.
const QUENCHED_SHARE: f64 = 0.4;
const WARM_SHARE: f64 = 0.2;
/// Of the correction's draws, as [`Landscape`] has it.
const CORRECTIONS_WARM_SHARE: f64 = 0.08;

/// The first draws around the modes, per dimension: for each, and for all together.
const DRAWS_PER_MODE: usize = 6;
const MAX_MODE_DRAWS: usize = 36;
const MODE_TAILS: Tails = Tails::Student(4);
/// Scouts have surveyed the prior, so the rounds after them can start colder.
const LEAST_BETA_AFTER_SCOUTS: f64 = 0.04;
/// The rounds leave this many calls of the budget for each effective draw wanted.
const RESERVE_PER_ESS: f64 = 1.5;

#[derive(Serialize, Deserialize)]
pub(super) struct Rounds {
    /// The scouts' modes, in z.
    modes: Vec<DVector<f64>>,
    /// The calls to learn from.
    rows: Vec<usize>,
    pub schedule: Schedule,
    pub emulator: Option<Emulator>,
    /// The emulated ln L of the batch in flight, which starts with its cold draws.
    predictions: Vec<f64>,
}

impl Rounds {
    /// Also returns the first batch, in the cube: points across the prior, and then around the
    /// modes.
    pub(super) fn new(
        task: &Task,
        modes: &[&Descent],
        visited: &[usize],
    ) -> Result<(Self, Array2<f64>)> {
        let stream = &mut random::stream(task.seed, Purpose::Rounds, 0);
        let mut cube = latin_hypercube(spread_len(task), task.dim, stream);
        if let Some(around) = laplace_mixture(modes.iter().copied(), MODE_TAILS) {
            let count = task.dim * MAX_MODE_DRAWS.min(DRAWS_PER_MODE * modes.len());
            let (z, _) = around.draw_rows(count, stream)?;
            cube.append(Axis(0), z.mapv_into(cube_level).view())?;
        }
        let rounds = Self {
            modes: modes.iter().map(|mode| mode.z.clone()).collect(),
            rows: visited.to_vec(),
            schedule: Schedule::new(if modes.is_empty() {
                LEAST_BETA
            } else {
                LEAST_BETA_AFTER_SCOUTS
            }),
            emulator: None,
            predictions: Vec::new(),
        };
        Ok((rounds, cube))
    }

    /// Learns from a batch. Returns the next, or `None` once the emulator is as good as it gets, or
    /// if there is nothing to learn from.
    pub(super) fn advance(
        &mut self,
        task: &Task,
        calls: &Calls,
        batch: Range<usize>,
    ) -> Result<Option<Array2<f64>>> {
        let ln_l: Vec<f64> =
            batch.clone().map(|row| task.likelihood.ln_l(calls.chi_squared(row))).collect();
        self.rows.extend(batch);
        if self.rows.iter().all(|&row| calls.chi_squared(row).is_infinite()) {
            return Ok(None);
        }
        let (beta, predictions) = (self.schedule.beta, std::mem::take(&mut self.predictions));
        if self.emulator.is_none() {
            let of_prior = ln_l.iter().copied().take(spread_len(task));
            self.schedule.beta = first_beta(of_prior, task.dim).max(beta).min(1.0);
        } else if !predictions.is_empty() {
            let cold_len = cold_len(task, beta);
            let misses = Misses::of(&ln_l, &predictions, cold_len, beta, task.dim);
            self.schedule.follow(Report::new(&misses, cold_len));
        }

        let syllabus = Syllabus { task, calls, rows: &self.rows, schedule: &self.schedule };
        let stream = &mut random::stream(task.seed, Purpose::Emulator, calls.len());
        self.emulator = Some(syllabus.train(self.emulator.as_ref(), stream)?);

        let reserve = batch_len(task) + (RESERVE_PER_ESS * task.target_ess as f64) as usize;
        let is_out_of_calls = beta == 1.0 && calls.len() + reserve > task.max_calls;
        let is_last = self.schedule.is_finished() || is_out_of_calls;
        let Some(land) = self.landscape(task).filter(|_| !is_last) else { return Ok(None) };
        let points =
            self.next_batch(land, &mut random::stream(task.seed, Purpose::Rounds, calls.len()))?;
        self.predictions = land.ln_l(points.view())?;
        Ok(Some(points))
    }

    pub(super) fn landscape<'a>(&'a self, task: &'a Task) -> Option<Landscape<'a>> {
        self.emulator.as_ref().map(|emulator| Landscape {
            task,
            emulator,
            likelihood: &task.likelihood,
            anchors: &self.modes,
            peaks: &[],
            warm_share: CORRECTIONS_WARM_SHARE,
        })
    }

    fn next_batch(&self, land: Landscape<'_>, stream: &mut Stream) -> Result<Array2<f64>> {
        let (len, beta) = (batch_len(land.task), self.schedule.beta);
        let particles = len.max(PARTICLES);
        let plan = Exploration { beta, warm_level: WARM_LEVEL, particles, quenched: len };
        let found = plan.run(land, stream)?;

        let quenched_len = (QUENCHED_SHARE * len as f64) as usize;
        let quenched = found.worthy_quenched(quenched_len, beta, land, stream)?;
        let warm_len = (WARM_SHARE * len as f64) as usize + quenched_len - quenched.nrows();
        let cold = found.cold.some(cold_len(land.task, beta), stream);
        let parts = [cold, found.warm.some(warm_len, stream), quenched];
        Ok(concatenate(Axis(0), &parts.each_ref().map(|part| part.view()))?)
    }

    pub(super) fn fits(&self, now: Situation<'_>) -> bool {
        let predicted = self.predictions.len();
        let cold_len = cold_len(now.task, self.schedule.beta);
        (predicted == 0 || (predicted == now.batch_len && predicted >= cold_len))
            && now.has_points(&self.modes)
            && now.has_rows(&self.rows)
            && self.schedule.is_sound()
            && self.emulator.iter().all(|emulator| emulator.fits(now))
    }
}

fn batch_len(task: &Task) -> usize {
    LEAST_BATCH.max(BATCH_PER_DIM * task.dim).max(task.least_batch)
}

fn cold_len(task: &Task, beta: f64) -> usize {
    let len = batch_len(task);
    let usual = len - (WARM_SHARE * len as f64) as usize - (QUENCHED_SHARE * len as f64) as usize;
    if beta == 1.0 { usual.max(LEAST_POSTERIOR_DRAWS) } else { usual }
}

/// The first points, which cover the prior.
fn spread_len(task: &Task) -> usize {
    2 * batch_len(task)
}
