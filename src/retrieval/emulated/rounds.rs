//! Tempered rounds: train the emulator, call the model where it says that L^beta has its mass, and
//! raise beta as fast as the predictions allow.

use nalgebra::DVector;
use ndarray::{Array2, ArrayView2, Axis, concatenate};
use rand::Rng;
use rand::distr::Open01;
use rand::seq::{SliceRandom, index};
use serde::{Deserialize, Serialize};

use super::emulator::Emulator;
use super::particles::Particles;
use super::quench::quench;
use super::training::Syllabus;
use super::{Landscape, knob};
use crate::error::{Error, Result};
use crate::numerics::mixture::{Mixture, Tails};
use crate::numerics::random::{self, Purpose, Stream};
use crate::retrieval::descent::{Descent, cube_level, cube_of, probit};
use crate::retrieval::engine::{Calls, Task};

const LEAST_BATCH: usize = 80;
const BATCH_PER_DIM: usize = 12;
const PARTICLES: usize = 600;
/// The shares of a batch from the particles at beta, and at a third of it. The rest is quenched.
const COLD_SHARE: f64 = 0.4;
const WARM_SHARE: f64 = 0.2;
/// The levels that a quench starts from, and the warm one, as shares of beta.
const HOT_LEVELS: [f64; 2] = [1.0 / 30.0, 1.0 / 10.0];
const WARM_LEVEL: f64 = 1.0 / 3.0;

/// The first draws around the modes, per dimension: for each, and for all together.
const DRAWS_PER_MODE: usize = 6;
const MAX_MODE_DRAWS: usize = 36;
const MODE_TAILS: Tails = Tails::Student(4);
/// The first beta spreads the mass over this share of the prior.
const FIRST_SHARE: f64 = 0.2;

const LEAST_WIDTH: usize = 48;
const WIDTH_PER_DIM: usize = 3;
const WIDTH_MULTIPLE: usize = 16;
const TRAINING_STEPS: usize = 600;
/// Training takes longer in proportion above this many calls, and twice as long from this beta on.
const CALLS_PER_TRAINING: usize = 1500;
const CAREFUL_BETA: f64 = 0.1;

/// Spreads of the emulator's error in beta ln L.
const EXACT: f64 = 0.01;
const EXCELLENT: f64 = 0.15;
const GOOD: f64 = 0.3;
const FAIR: f64 = 1.0;
const POOR: f64 = 3.0;
/// A call this far above its prediction, in beta ln L, is a surprise if it holds any mass.
const SURPRISE: f64 = 1.5;
/// The rounds end after this many in a row at beta = 1 that are good and bring no surprise.
const CALM_ROUNDS: usize = 2;
/// After this many rounds at beta = 1 the network's width is doubled, and after as many again the
/// rounds end.
const PATIENCE: usize = 8;
const MAX_ROUNDS: usize = 60;

#[derive(Serialize, Deserialize)]
pub(super) struct Rounds {
    /// The scouts' modes, in z.
    modes: Vec<DVector<f64>>,
    /// The calls to learn from.
    rows: Vec<usize>,
    emulator: Option<Emulator>,
    /// Zero until the first calls are in.
    beta: f64,
    count: usize,
    cold_count: usize,
    calm_count: usize,
    is_held: bool,
    /// The emulated ln L of the batch in flight, which starts with its cold draws.
    predictions: Vec<f64>,
}

impl Rounds {
    /// Also returns the first batch: points across the prior, and then around the modes.
    pub(super) fn new(task: &Task, modes: &[&Descent], visited: &[usize]) -> (Self, Array2<f64>) {
        let stream = &mut random::stream(task.seed, Purpose::Rounds, 0);
        let mut cube = latin_hypercube(2 * batch_len(task), task.dim, stream);
        if let Some(around) = laplace_mixture(modes.iter().copied(), MODE_TAILS) {
            let mut point = vec![0.0; task.dim];
            for _ in 0..task.dim * MAX_MODE_DRAWS.min(DRAWS_PER_MODE * modes.len()) {
                around.draw(stream, &mut point);
                point.iter_mut().for_each(|z| *z = cube_level(*z));
                cube.push_row(ndarray::aview1(&point)).expect("a point has the cube's dimension");
            }
        }
        let rounds = Self {
            modes: modes.iter().map(|mode| mode.z.clone()).collect(),
            rows: if knob("VISITED", 1.0) > 0.0 { visited.to_vec() } else { Vec::new() },
            emulator: None,
            beta: 0.0,
            count: 0,
            cold_count: 0,
            calm_count: 0,
            is_held: false,
            predictions: Vec::new(),
        };
        (rounds, cube)
    }

    /// Learns from a batch. Returns the next, or `None` once the emulator is as good as it gets, or
    /// if there is nothing to learn from.
    pub(super) fn advance(
        &mut self,
        task: &Task,
        calls: &Calls,
        batch: std::ops::Range<usize>,
    ) -> Result<Option<Array2<f64>>> {
        let ln_l: Vec<f64> =
            batch.clone().map(|row| task.likelihood.ln_l(calls.chi_squared(row))).collect();
        self.rows.extend(batch);
        if self.rows.iter().all(|&row| calls.chi_squared(row).is_infinite()) {
            return Ok(None);
        }
        if self.beta == 0.0 {
            self.beta = first_beta(&ln_l[..2 * batch_len(task)], task.dim);
            self.beta = self.beta.max(knob("BETA0", 0.0));
        } else if !self.predictions.is_empty() {
            self.judge(&ln_l, task);
        }

        self.count += 1;
        let is_out_of_calls = calls.len() + batch_len(task) + 2 * task.target_ess > task.max_calls;
        let is_last = self.calm_count >= CALM_ROUNDS
            || self.cold_count >= 2 * PATIENCE
            || self.count > MAX_ROUNDS
            || (is_out_of_calls && self.beta == 1.0);
        if is_last {
            self.beta = 1.0;
        }
        self.train(task, calls)?;
        self.predictions.clear();
        let Some(land) = self.landscape(task).filter(|_| !is_last) else { return Ok(None) };
        let cube = self.next_batch(land, calls)?;
        self.predictions = land.ln_l(cube.view())?;
        Ok(Some(cube))
    }

    /// Asks for more rounds, after the emulator has failed on the next batch to come in.
    pub(super) fn reopen(&mut self) {
        self.calm_count = CALM_ROUNDS - 1;
    }

    pub(super) fn landscape<'a>(&'a self, task: &'a Task) -> Option<Landscape<'a>> {
        self.emulator.as_ref().map(|emulator| Landscape { task, emulator })
    }

    /// Particles at each level of beta in turn, with points quenched from hotter ones.
    pub(super) fn explore<const LEVELS: usize>(
        &self,
        land: Landscape<'_>,
        calls: &Calls,
        (levels, particle_count, quench_count): ([f64; LEVELS], usize, usize),
        stream: &mut Stream,
    ) -> Result<([Particles; LEVELS], Vec<Descent>)> {
        let mut particles = Particles::from_prior(particle_count, land, stream)?;
        let mut starts: Vec<DVector<f64>> = Vec::new();
        for level in HOT_LEVELS {
            particles.cool_to(level * self.beta, land, stream)?;
            let picks =
                index::sample(stream, particle_count, (quench_count / 3).min(particle_count));
            starts.extend(picks.iter().map(|pick| probit(particles.cube.row(pick))));
        }
        starts.extend(
            self.modes.iter().cycle().take(self.modes.len().max(quench_count / 3)).cloned(),
        );
        let mut found = levels.map(|_| particles.clone());
        for (found, level) in found.iter_mut().zip(levels) {
            particles.cool_to(level * self.beta, land, stream)?;
            found.clone_from(&particles);
        }

        let least =
            self.rows.iter().map(|&row| calls.chi_squared(row)).fold(f64::INFINITY, f64::min);
        let precision = self.beta * land.task.likelihood.precision(least);
        Ok((found, quench(starts, precision, land, stream)?))
    }

    fn train(&mut self, task: &Task, calls: &Calls) -> Result<()> {
        let width = LEAST_WIDTH.max((WIDTH_PER_DIM * task.dim).next_multiple_of(WIDTH_MULTIPLE));
        let width = if self.cold_count >= PATIENCE { 2 * width } else { width };
        let is_new = self.emulator.as_ref().is_none_or(|last| last.network.width() != width);
        let mut steps = knob("STEPS", TRAINING_STEPS as f64) as usize
            * self.rows.len().max(CALLS_PER_TRAINING)
            / CALLS_PER_TRAINING;
        if self.beta >= CAREFUL_BETA {
            steps *= if is_new { 4 } else { 2 };
        }
        let syllabus = Syllabus { task, calls, rows: &self.rows, beta: self.beta, width, steps };
        let stream = &mut random::stream(task.seed, Purpose::Emulator, self.count);
        self.emulator = Some(syllabus.train(self.emulator.as_ref(), stream)?);
        Ok(())
    }

    fn next_batch(&self, land: Landscape<'_>, calls: &Calls) -> Result<Array2<f64>> {
        let len = batch_len(land.task);
        let stream = &mut random::stream(land.task.seed, Purpose::Rounds, self.count);
        let plan = ([WARM_LEVEL, 1.0], len.max(knob("PARTICLES", PARTICLES as f64) as usize), len);
        let ([warm, cold], quenched) = self.explore(land, calls, plan, stream)?;

        let quenched: Vec<_> = quenched.into_iter().map(|descent| descent.z).collect();
        let quenched = cube_of(&quenched, land.task.dim);
        let appeal = self.appeal(quenched.view(), &cold, land)?;
        let [cold_len, warm_len] =
            [COLD_SHARE, WARM_SHARE].map(|share| (share * len as f64) as usize);
        let picks = index::sample_weighted(
            stream,
            appeal.len(),
            |at| appeal[at],
            len - cold_len - warm_len,
        )
        .map_err(|cause| Error::Internal(cause.to_string()))?;
        let quenched = quenched.select(Axis(0), &picks.into_vec());

        let mut some_of = |particles: &Particles, count: usize| {
            particles
                .cube
                .select(Axis(0), &index::sample(stream, particles.len(), count).into_vec())
        };
        let parts =
            [some_of(&cold, cold_len), some_of(&warm, len - cold_len - quenched.nrows()), quenched];
        Ok(concatenate(Axis(0), &parts.each_ref().map(|part| part.view()))?)
    }

    /// A quenched point is worth a call if its likelihood is high, and no particle is near it.
    fn appeal(
        &self,
        quenched: ArrayView2<'_, f64>,
        cold: &Particles,
        land: Landscape<'_>,
    ) -> Result<Vec<f64>> {
        const MOST_NOVELTY: f64 = 4.0;
        const HOPELESS_DEFICIT: f64 = 10.0;
        let scales =
            cold.cube.var_axis(Axis(0), 0.0).mapv(|variance| variance.max(f64::EPSILON).recip());
        let distances = quenched.rows().into_iter().map(|point| {
            let distance_to = |particle: ndarray::ArrayView1<'_, f64>| {
                (0..point.len())
                    .map(|axis| scales[axis] * (point[axis] - particle[axis]).powi(2))
                    .sum()
            };
            cold.cube.rows().into_iter().map(distance_to).fold(f64::MAX, f64::min)
        });
        let distances: Vec<f64> = distances.collect();
        let usual_distance = percentile(distances.clone(), 0.5).max(f64::MIN_POSITIVE);
        let usual_ln_l = percentile(cold.ln_l.clone(), 0.5);
        let dim = land.task.dim as f64;
        let appeal = land.ln_l(quenched)?.into_iter().zip(distances).map(|(ln_l, distance)| {
            let deficit = (self.beta * (usual_ln_l - ln_l)).max(0.0);
            let novelty = (distance / usual_distance).min(MOST_NOVELTY);
            if deficit < 3.0 * dim + HOPELESS_DEFICIT {
                novelty * (-deficit / dim).exp()
            } else {
                0.0
            }
        });
        Ok(appeal.collect())
    }

    /// Compares a batch with its predictions, and chooses the next beta.
    fn judge(&mut self, ln_l: &[f64], task: &Task) {
        /// The distance from a normal's 10th percentile to its 90th.
        const NORMAL_SPREAD: f64 = 2.563;
        let errors: Vec<f64> = ln_l
            .iter()
            .zip(&self.predictions)
            .map(|(found, guess)| self.beta * (found - guess))
            .collect();
        let cold_len = (COLD_SHARE * ln_l.len() as f64) as usize;
        let accepted = |values: &[f64]| -> Vec<f64> {
            values[..cold_len].iter().copied().filter(|value| value.is_finite()).collect()
        };
        let spread = (percentile(accepted(&errors), 0.9) - percentile(accepted(&errors), 0.1))
            / NORMAL_SPREAD;
        let least_ln_l = percentile(accepted(ln_l), 0.5) - task.dim as f64 / self.beta;
        let is_surprised =
            errors.iter().zip(ln_l).any(|(&error, &ln_l)| error > SURPRISE && ln_l > least_ln_l);
        if knob("LOG", 0.0) > 0.0 {
            eprintln!(
                "  round {} beta {:.2e} err {spread:.3} surprise {is_surprised} rows {} cpu {:.2}",
                self.count,
                self.beta,
                self.rows.len(),
                super::cpu()
            );
        }

        if self.beta == 1.0 {
            self.cold_count += 1;
            self.calm_count = match spread {
                _ if is_surprised => 0,
                ..EXACT => CALM_ROUNDS,
                ..GOOD => self.calm_count + 1,
                _ => 0,
            };
        }
        let rise = match spread {
            ..EXACT => 100.0,
            ..EXCELLENT if self.beta < EXACT => 9.0,
            ..FAIR => 3.0,
            ..POOR => 2.0,
            // To hold until the emulator is good would stall: a hot posterior is the harder one.
            _ if self.is_held => 2.0,
            _ => 1.0,
        };
        self.is_held = rise == 1.0;
        self.beta = (self.beta * rise).min(1.0);
    }
}

/// One component for each descent's local Gaussian.
pub(super) fn laplace_mixture<'a>(
    descents: impl Iterator<Item = &'a Descent>,
    tails: Tails,
) -> Option<Mixture> {
    let peak = |descent: &Descent| {
        Some((descent.z.clone(), descent.curvature.clone().cholesky()?.inverse()))
    };
    Mixture::of_peaks(descents.filter_map(peak), tails)
}

fn batch_len(task: &Task) -> usize {
    LEAST_BATCH.max(BATCH_PER_DIM * task.dim).max(task.least_batch)
}

fn first_beta(ln_l: &[f64], dim: usize) -> f64 {
    let accepted: Vec<f64> = ln_l.iter().copied().filter(|ln_l| ln_l.is_finite()).collect();
    let fall = percentile(accepted.clone(), 1.0) - percentile(accepted, 1.0 - FIRST_SHARE);
    (0.5 * dim as f64 / fall).min(1.0)
}

fn latin_hypercube(count: usize, dim: usize, stream: &mut Stream) -> Array2<f64> {
    let mut cube = Array2::zeros((count, dim));
    let mut strata: Vec<usize> = (0..count).collect();
    for mut levels in cube.columns_mut() {
        strata.shuffle(stream);
        for (level, &stratum) in levels.iter_mut().zip(&strata) {
            *level = (stratum as f64 + stream.sample::<f64, _>(Open01)) / count as f64;
        }
    }
    cube
}

/// NaN if there are no values.
pub(super) fn percentile(mut values: Vec<f64>, level: f64) -> f64 {
    values.sort_unstable_by(f64::total_cmp);
    let rank = (level * (values.len() as f64 - 1.0)).round() as usize;
    values.get(rank).copied().unwrap_or(f64::NAN)
}
