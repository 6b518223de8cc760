//! The settings of a retrieval.

use std::path::PathBuf;

use serde::{Deserialize, Deserializer};

use crate::error::{Result, ensure};
use crate::numerics::whole_number;

const DEFAULT_TARGET_ESS: usize = 10_000;
const MAX_TARGET_ESS: usize = 1_000_000_000;
const DEFAULT_CALLS_PER_ESS: usize = 50;
/// The default budget is never less, so that a small target still leaves room to adapt.
const LEAST_DEFAULT_CALLS: usize = 200_000;
/// Fewer draws say too little of their own weights.
const LEAST_CALLS: usize = 1000;

/// The `[retrieval]` table.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RetrievalOptions {
    /// One seed gives one answer.
    pub seed: u64,
    /// The effective sample size to reach; 10,000 if not given.
    #[serde(deserialize_with = "some_whole_number")]
    pub target_ess: Option<usize>,
    /// The most points that the model may evaluate. If not given, 50 times the target ESS, and at
    /// least 200,000.
    #[serde(deserialize_with = "some_whole_number")]
    pub max_model_calls: Option<usize>,
    /// Where a long retrieval keeps its state. A trained flow's posterior keeps none.
    pub checkpoint: Option<PathBuf>,
}

impl Default for RetrievalOptions {
    fn default() -> Self {
        Self { seed: 1, target_ess: None, max_model_calls: None, checkpoint: None }
    }
}

impl RetrievalOptions {
    pub(crate) fn check(&self) -> Result<()> {
        let ess = self.ess_or_default();
        ensure!(
            (1..=MAX_TARGET_ESS).contains(&ess),
            Config,
            "retrieval.target_ess is {ess}; it must be from 1 to {MAX_TARGET_ESS}"
        );
        let calls = self.calls_or_default();
        ensure!(
            calls >= LEAST_CALLS,
            Config,
            "retrieval.max_model_calls is {calls}; it must be at least {LEAST_CALLS}"
        );
        Ok(())
    }

    pub(super) fn ess_or_default(&self) -> usize {
        self.target_ess.unwrap_or(DEFAULT_TARGET_ESS)
    }

    pub(super) fn calls_or_default(&self) -> usize {
        let default = self.ess_or_default().saturating_mul(DEFAULT_CALLS_PER_ESS);
        self.max_model_calls.unwrap_or(default.max(LEAST_DEFAULT_CALLS))
    }
}

fn some_whole_number<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<usize>, D::Error> {
    whole_number(deserializer).map(Some)
}
