//! A posterior that came from Markov chains.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::{Posterior, systematic_picks};
use crate::error::{Error, Result, ensure};
use crate::numerics::memory;
use crate::numerics::mixing::{self, Mixing};

/// A file holds each draw once, however long a chain stayed at it. So that a small one cannot claim
/// any amount of memory, chains with more steps than this must have moved so often.
const FREE_STEPS: usize = 1 << 22;
const MAX_STEPS_PER_DRAW: usize = 1000;

/// The Markov chains behind a posterior. Its draws are each chain's points in turn, weighted by the
/// steps that it stayed at them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Chains {
    /// How many there are.
    pub count: usize,
    /// Of each, after the burn-in.
    pub steps: usize,
}

impl Chains {
    pub(super) fn is_possible(self) -> bool {
        self.count > 0 && self.steps >= mixing::LEAST_STEPS
    }
}

impl Posterior {
    /// A column's value at each step after the burn-in, as `[chain][step]`.
    pub fn trace(&self, column: usize) -> Result<Array2<f64>> {
        let values = self.finite_values(column)?;
        let Chains { count, steps } = self.chains()?;
        let draws = self.weights.len();
        ensure!(
            count.saturating_mul(steps) <= FREE_STEPS.max(MAX_STEPS_PER_DRAW * draws),
            Unavailable,
            "the {count} chains of {steps} steps reached only {draws} points, so they did not \
             mix; use retrieval.method = \"emulated\""
        );
        let mut trace = memory::zeros(count, steps, "the chains")?;
        // Each weight is a whole number of steps, and a pick in mid-step is safe from rounding.
        let rows = systematic_picks(&self.weights, trace.len(), 0.5);
        trace.iter_mut().zip(rows).for_each(|(slot, row)| *slot = values[row]);
        Ok(trace)
    }

    /// A column's autocorrelation at the first `lags` lags, from 0.
    pub fn autocorrelation(&self, column: usize, lags: usize) -> Result<Vec<f64>> {
        let trace = self.trace(column)?;
        let steps = trace.ncols();
        ensure!(
            lags <= steps,
            Argument,
            "{lags} lags were asked for; each chain has {steps} steps, so ask for at most that many"
        );
        let mut correlations = mixing::autocorrelation(trace.view())?;
        correlations.truncate(lags);
        Ok(correlations)
    }

    /// A column's autocorrelation time and split R-hat.
    pub fn mixing(&self, column: usize) -> Result<Mixing> {
        Mixing::of(self.trace(column)?.view())
    }

    /// The number of Markov chains, and their length.
    pub fn chains(&self) -> Result<Chains> {
        self.chains.ok_or_else(|| {
            Error::Unavailable(
                "this posterior has no Markov chains; they come from a retrieval with \
                 retrieval.method = \"metropolis\" that has passed its burn-in"
                    .into(),
            )
        })
    }
}
