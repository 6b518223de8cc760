//! What a network that was trained on exact observables lost on a noisy one.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Posterior;
use crate::error::{Error, Result};

/// The shares of the draws that were rejected, each from 0 to 1.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Leakage {
    /// Of the observables that were drawn from the error bars: those outside the training range.
    pub observables: f64,
    /// Of the network's draws for the rest, by weight: those outside the prior or that range.
    pub parameters: f64,
}

impl Leakage {
    pub(super) fn is_possible(self) -> bool {
        [self.observables, self.parameters].iter().all(|share| (0.0..=1.0).contains(share))
    }
}

impl fmt::Display for Leakage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "{:.1} % of the error bars' draws left the training range, and {:.1} % of the \
             network's leaked out of the prior",
            100.0 * self.observables,
            100.0 * self.parameters
        )
    }
}

impl Posterior {
    /// The shares of the draws that were rejected, if the flow was trained on exact observables.
    pub fn leakage(&self) -> Result<Leakage> {
        self.leakage.ok_or_else(|| {
            Error::Unavailable(
                "this posterior has no leakage; only a flow that was trained on exact observables \
                 rejects draws"
                    .into(),
            )
        })
    }
}
