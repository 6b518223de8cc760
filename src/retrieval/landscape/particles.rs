//! Draws from the emulated posterior, by sequential Monte Carlo.

use ndarray::{Array2, Axis, s};
use rand::Rng;
use rand::distr::Open01;
use rand::seq::index;

use super::Landscape;
use crate::error::Result;
use crate::numerics::mixing::BEST_STEP;
use crate::numerics::random::Stream;
use crate::posterior::{bearable_power, systematic_picks, tempered};

/// Each level of temperature keeps this share of the ESS.
const LEVEL_EFFICIENCY: f64 = 0.5;
const MAX_LEVELS: usize = 400;
const LEAST_MOVES: usize = 8;
/// Steps are the best for a normal (ter Braak 2006) times a factor whose log lies here, since a
/// curved ridge needs short ones.
const LN_STEP_FACTORS: std::ops::Range<f64> = -2.5..0.3;
/// Neighbours in the list are related, so their differences follow the local shape.
const NEIGHBOURS_SHARE: usize = 40;

#[derive(Clone)]
pub(in crate::retrieval) struct Particles {
    pub points: Array2<f64>,
    pub ln_l: Vec<f64>,
    beta: f64,
}

impl Particles {
    pub(in crate::retrieval) fn from_prior(
        count: usize,
        land: Landscape<'_>,
        stream: &mut Stream,
    ) -> Result<Self> {
        let cube = Array2::from_shape_fn((count, land.task.dim), |_| stream.sample(Open01));
        let points = land.task.chart.of_cube(cube);
        Ok(Self { ln_l: land.ln_l(points.view())?, points, beta: 0.0 })
    }

    pub(in crate::retrieval) fn of_posterior(points: Array2<f64>, ln_l: Vec<f64>) -> Self {
        Self { points, ln_l, beta: 1.0 }
    }

    /// `count` of them, at random.
    pub(in crate::retrieval) fn some(&self, count: usize, stream: &mut Stream) -> Array2<f64> {
        self.points.select(Axis(0), &index::sample(stream, self.len(), count).into_vec())
    }

    fn len(&self) -> usize {
        self.ln_l.len()
    }

    pub(in crate::retrieval) fn cool_to(
        &mut self,
        beta: f64,
        land: Landscape<'_>,
        stream: &mut Stream,
    ) -> Result<()> {
        for level in 1..=MAX_LEVELS {
            let left = beta - self.beta;
            if left <= 0.0 {
                break;
            }
            let ln_weights = self.ln_l.iter().map(|ln_l| left * ln_l);
            let efficiency = if level < MAX_LEVELS { LEVEL_EFFICIENCY } else { 0.0 };
            let power = bearable_power(ln_weights.clone(), efficiency);
            let weights = tempered(ln_weights, power)?;
            let picks: Vec<usize> =
                systematic_picks(&weights, self.len(), stream.random()).collect();
            self.points = self.points.select(Axis(0), &picks);
            self.ln_l = picks.iter().map(|&pick| self.ln_l[pick]).collect();
            self.beta = if power < 1.0 { self.beta + power * left } else { beta };
            self.mix(LEAST_MOVES.max(land.task.dim), land, stream)?;
        }
        Ok(())
    }

    /// Metropolis moves along the differences between other particles.
    pub(in crate::retrieval) fn mix(
        &mut self,
        moves: usize,
        land: Landscape<'_>,
        stream: &mut Stream,
    ) -> Result<()> {
        let mut trials = self.points.clone();
        let mut movers = Vec::new();
        for _ in 0..moves {
            movers.clear();
            for index in 0..self.len() {
                let trial = trials.row_mut(movers.len()).into_slice().expect("rows are contiguous");
                self.propose(index, trial, stream);
                let ln_prior = land.task.chart.ln_prior(&*trial);
                if ln_prior.is_finite() {
                    movers
                        .push((index, ln_prior - land.task.chart.ln_prior(self.points.row(index))));
                }
            }
            let trials = trials.slice(s![..movers.len(), ..]);
            for ((&(index, ln_prior_ratio), trial), ln_l) in
                movers.iter().zip(trials.rows()).zip(land.ln_l(trials)?)
            {
                let ln_ratio = ln_prior_ratio + self.beta * (ln_l - self.ln_l[index]);
                if ln_ratio >= 0.0 || stream.random::<f64>() < ln_ratio.exp() {
                    self.points.row_mut(index).assign(&trial);
                    self.ln_l[index] = ln_l;
                }
            }
        }
        Ok(())
    }

    fn propose(&self, index: usize, trial: &mut [f64], stream: &mut Stream) {
        let count = self.len();
        let reach = if stream.random() { count / 2 } else { count.div_ceil(NEIGHBOURS_SHARE) };
        let mut other = || {
            let offset = stream.random_range(1..=reach);
            self.points.row(
                (if stream.random() { index + offset } else { index + count - offset }) % count,
            )
        };
        let (from, to) = (other(), other());
        let step = BEST_STEP / (2.0 * trial.len() as f64).sqrt()
            * stream.random_range(LN_STEP_FACTORS).exp();

        for (axis, value) in trial.iter_mut().enumerate() {
            *value = self.points[[index, axis]] + step * (to[axis] - from[axis]);
        }
    }
}
