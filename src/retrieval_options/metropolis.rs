//! The settings of adaptive Metropolis.

use serde::{Deserialize, Serialize};

use crate::error::{Result, ensure};
use crate::numerics::whole_number;

/// One chain could not show that it has missed a part of the posterior.
const LEAST_CHAINS: usize = 2;
const MAX_CHAINS: usize = 1000;

/// The `[retrieval.metropolis]` table.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MetropolisOptions {
    /// The number of chains. A batch has one point of each.
    #[serde(deserialize_with = "whole_number")]
    pub chains: usize,
    /// The fewest steps of each chain to discard. The burn-in goes on until the chains agree.
    #[serde(deserialize_with = "whole_number")]
    pub least_burn_in: usize,
}

impl Default for MetropolisOptions {
    fn default() -> Self {
        Self { chains: 8, least_burn_in: 0 }
    }
}

impl MetropolisOptions {
    /// As every checkpoint records them, so the text must never change.
    pub(crate) fn identity(self) -> String {
        let Self { chains, least_burn_in } = self;
        format!("MetropolisOptions {{ chains: {chains}, least_burn_in: {least_burn_in} }}")
    }

    pub(super) fn check(self) -> Result<()> {
        ensure!(
            (LEAST_CHAINS..=MAX_CHAINS).contains(&self.chains),
            Config,
            "retrieval.metropolis.chains is {}; it must be from {LEAST_CHAINS} to {MAX_CHAINS}",
            self.chains
        );
        Ok(())
    }
}
