//! The Gaussian proposal, which learns its covariance from the chains.

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::numerics::mixing::BEST_STEP;
use crate::retrieval::situation::{Situation, are_counts};

const PRIOR_VARIANCE: f64 = 1.0 / 12.0;
/// The best chance of a move is about the first of these, plus the second over the dimension.
const OPTIMAL_CHANCE: [f64; 2] = [0.234, 0.206];
/// The change of the log step for a unit error in that chance.
const TUNING_GAIN: f64 = 0.3;
/// A model with noise of its own could drive the step to zero, and a flat posterior to infinity.
const LN_STEP_LIMITS: [f64; 2] = [-30.0, 1.5];
/// Haario's epsilon, as a share of each variance. It keeps the covariance positive definite.
const JITTER: f64 = 1e-10;

#[derive(Serialize, Deserialize)]
pub(super) struct Proposal {
    /// Since the last but one time that the proposal forgot.
    history: Scatter,
    /// Since the last time.
    recent: Scatter,
    ln_step: f64,
}

impl Proposal {
    pub(super) fn new(dim: usize, chains: usize) -> Self {
        let prior = Scatter::starting_from(DMatrix::identity(dim, dim) * PRIOR_VARIANCE, chains);
        let ln_step = (BEST_STEP / (dim as f64).sqrt()).ln();
        Self { history: prior.clone(), recent: prior, ln_step }
    }

    /// Takes in the place of each chain after a step.
    pub(super) fn learn(&mut self, places: &[DVector<f64>]) {
        self.history.add(places);
        self.recent.add(places);
    }

    /// Steers the step towards the best chance of a move (Andrieu & Thoms 2008). `vigour` is
    /// from 0 to 1.
    pub(super) fn tune(&mut self, chance: f64, vigour: f64) {
        let best = OPTIMAL_CHANCE[0] + OPTIMAL_CHANCE[1] / self.history.sum.nrows() as f64;
        let [least, most] = LN_STEP_LIMITS;
        self.ln_step = (self.ln_step + vigour * TUNING_GAIN * (chance - best)).clamp(least, most);
    }

    /// Drops the older history, since the way down from the prior says nothing of the posterior.
    pub(super) fn forget(&mut self) {
        let fresh = Scatter::starting_from(self.recent.covariance(), self.recent.means.len());
        self.history = std::mem::replace(&mut self.recent, fresh);
    }

    /// The matrix that turns standard normal deviates into a step.
    pub(super) fn factor(&self) -> Result<DMatrix<f64>> {
        let mut covariance = self.history.covariance();
        covariance.set_diagonal(&(covariance.diagonal() * (1.0 + JITTER)));
        let cholesky = covariance.cholesky().ok_or_else(|| {
            Error::Numerical(
                "the chains have stopped moving; check that the model gives one answer for one point"
                    .into(),
            )
        })?;
        Ok(cholesky.unpack() * self.ln_step.exp())
    }

    pub(super) fn fits(&self, now: Situation<'_>, chains: usize) -> bool {
        self.history.fits(now, chains) && self.recent.fits(now, chains)
    }
}

/// Haario's recursion, about each chain's own mean: a step across modes would suit none of them.
#[derive(Clone, Serialize, Deserialize)]
struct Scatter {
    steps: usize,
    means: Vec<DVector<f64>>,
    sum: DMatrix<f64>,
}

impl Scatter {
    /// The guess counts as one point.
    fn starting_from(guess: DMatrix<f64>, chains: usize) -> Self {
        Self { steps: 0, means: vec![DVector::zeros(guess.nrows()); chains], sum: guess }
    }

    fn add(&mut self, places: &[DVector<f64>]) {
        self.steps += 1;
        let share = (self.steps as f64).recip();
        for (mean, place) in self.means.iter_mut().zip(places) {
            let offset = place - &*mean;
            self.sum.ger(1.0 - share, &offset, &offset, 1.0);
            mean.axpy(share, &offset, 1.0);
        }
    }

    fn covariance(&self) -> DMatrix<f64> {
        &self.sum / (1 + self.steps.saturating_sub(1) * self.means.len()) as f64
    }

    fn fits(&self, now: Situation<'_>, chains: usize) -> bool {
        self.means.len() == chains
            && now.has_points(&self.means)
            && now.has_square(&self.sum)
            && are_counts(&[self.steps])
    }
}
