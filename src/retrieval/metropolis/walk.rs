//! The chains' places, and the rule that moves them.
//!
//! Step s of chain c is call `s * chains + c`. Whether it was accepted follows from the calls and
//! the seed, so the path is retraced when it is needed, and a checkpoint's state stays small.

use nalgebra::DVector;
use ndarray::Array2;
use rand::Rng;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::numerics::memory;
use crate::numerics::random::{self, Purpose};
use crate::retrieval::engine::{Calls, Task};
use crate::retrieval::situation::Situation;

/// To matter at this deficit, a mode would have to be 150 times as wide on every axis, and more.
const HOPELESS_LN_L: f64 = 20.0;
const HOPELESS_LN_L_PER_PARAMETER: f64 = 5.0;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Walk {
    /// The steps that each chain has taken, of which the first is its start.
    pub steps: usize,
    /// The call at which each chain stands.
    pub rows: Vec<usize>,
}

impl Walk {
    pub(super) fn new(chains: usize) -> Self {
        Self { steps: 0, rows: (0..chains).collect() }
    }

    /// Whether a chain has yet to find a point that the model accepts.
    pub(super) fn is_lost(&self, calls: &Calls, chain: usize) -> bool {
        self.steps == 0 || calls.chi_squared(self.rows[chain]).is_infinite()
    }

    /// Takes each chain's next step. Returns the mean chance of a move, if any chain had a place.
    pub(super) fn step(&mut self, task: &Task, calls: &Calls) -> Option<f64> {
        let stream = &mut random::stream(task.seed, Purpose::ChainAcceptance, self.steps);
        let ln_l = |row: usize| task.likelihood.ln_l(calls.chi_squared(row));
        let (mut chances, mut placed) = (0.0, 0);
        for chain in 0..self.rows.len() {
            let proposed = self.steps * self.rows.len() + chain;
            let mut chance = 1.0;
            if !self.is_lost(calls, chain) {
                let ln_ratio = ln_l(proposed) - ln_l(self.rows[chain]);
                chance = libm::exp(ln_ratio).min(1.0);
                chances += chance;
                placed += 1;
            }
            if stream.random::<f64>() < chance {
                self.rows[chain] = proposed;
            }
        }
        self.steps += 1;
        (placed > 0).then(|| chances / f64::from(placed))
    }

    /// Moves each chain that is far worse than the best to that one's place, and counts them.
    pub(super) fn rescue_stragglers(&mut self, task: &Task, calls: &Calls) -> usize {
        let ln_l = |row: &usize| task.likelihood.ln_l(calls.chi_squared(*row));
        let by_fit = |first: &usize, second: &usize| ln_l(first).total_cmp(&ln_l(second));
        let best = self.rows.iter().copied().max_by(by_fit).unwrap_or_default();
        let least = ln_l(&best) - HOPELESS_LN_L - HOPELESS_LN_L_PER_PARAMETER * task.dim as f64;
        let stragglers = self.rows.iter_mut().filter(|row| ln_l(row) < least);
        stragglers.map(|row| *row = best).count()
    }

    /// Where the chains stood after each of their next `steps` steps, as `[chain][step]`.
    pub(super) fn retrace(
        &self,
        task: &Task,
        calls: &Calls,
        steps: usize,
    ) -> Result<Array2<usize>> {
        let mut path = memory::zeros(self.rows.len(), steps, "the chains")?;
        let mut walk = self.clone();
        for mut rows in path.columns_mut() {
            walk.step(task, calls);
            rows.assign(&ndarray::aview1(&walk.rows));
        }
        Ok(path)
    }

    pub(super) fn fits(&self, now: Situation<'_>, chains: usize) -> bool {
        self.rows.len() == chains && (self.steps == 0 || now.has_rows(&self.rows))
    }
}

pub(super) fn place(calls: &Calls, row: usize) -> DVector<f64> {
    DVector::from_column_slice(calls.cube(row))
}
