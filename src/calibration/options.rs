//! The settings of a calibration.

use serde::Deserialize;

use crate::error::{Result, ensure};
use crate::numerics::whole_number;

/// Fewer would blur the ranks enough to hide a fault.
const LEAST_DRAWS: usize = 16;
const MAX_DRAWS: usize = 1_000_000;

/// The `[calibration]` table.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CalibrationOptions {
    /// One seed gives one answer.
    pub seed: u64,
    /// The network's draws for each held-out row.
    #[serde(deserialize_with = "whole_number")]
    pub draws: usize,
}

impl Default for CalibrationOptions {
    fn default() -> Self {
        Self { seed: 1, draws: 256 }
    }
}

impl CalibrationOptions {
    pub(crate) fn check(&self) -> Result<()> {
        ensure!(
            (LEAST_DRAWS..=MAX_DRAWS).contains(&self.draws),
            Config,
            "calibration.draws is {}; it must be from {LEAST_DRAWS} to {MAX_DRAWS}",
            self.draws
        );
        Ok(())
    }
}
