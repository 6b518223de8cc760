//! Whether a posterior can be published.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What the diagnostics make of a posterior.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// It was corrected with the model, and passed every check.
    Trusted,
    /// It is a network's approximation, which no model has checked.
    Unverified,
    /// The budget of model calls ended before there were enough draws.
    NotConverged,
    /// No point of the prior comes near the observation: the model cannot make it.
    Misfit,
    /// The observation lies outside the prior's range or, with no model, the network's.
    OutOfRange,
    /// The model could not solve a part of the posterior.
    Incomplete,
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Trusted => "trusted",
            Self::Unverified => "unverified",
            Self::NotConverged => "not converged",
            Self::Misfit => "misfit",
            Self::OutOfRange => "out of range",
            Self::Incomplete => "incomplete",
        })
    }
}
