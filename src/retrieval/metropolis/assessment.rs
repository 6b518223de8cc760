//! Whether a stretch of the chains is a fair sample, and how much it is worth.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::numerics::memory;
use crate::numerics::mixing::Mixing;
use crate::posterior::Chains;
use crate::retrieval::engine::{Calls, Task};

/// Vehtari et al. 2021. It takes chains of about a hundred autocorrelation times to get below it.
const MIXED_R_HAT: f64 = 1.01;
/// The steps grow by a share in this range between reviews, which cost time and are noisy.
const GROWTH_LIMITS: [f64; 2] = [0.15, 1.0];

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Assessment {
    pub chains: Chains,
    /// Over the axes of the cube.
    pub worst: Mixing,
}

impl Assessment {
    /// `path` holds rows of `calls`, as `[chain][step]`.
    pub(super) fn of(task: &Task, calls: &Calls, path: &Array2<usize>) -> Result<Self> {
        let (count, steps) = path.dim();
        let mut trace = memory::zeros(count, steps, "the chains")?;
        let mut worst = Mixing::PERFECT;
        for axis in 0..task.dim {
            trace.zip_mut_with(path, |level, &row| *level = calls.cube(row)[axis]);
            worst = worst.worst(Mixing::of(trace.view())?);
        }
        Ok(Self { chains: Chains { count, steps }, worst })
    }

    pub(super) fn ess(&self) -> f64 {
        (self.chains.count * self.chains.steps) as f64 / self.worst.autocorrelation_time
    }

    pub(super) fn steps_to_next_review(&self, target_ess: usize) -> usize {
        let [least, most] = GROWTH_LIMITS;
        let growth = (target_ess as f64 / self.ess() - 1.0).clamp(least, most);
        (growth * self.chains.steps as f64) as usize
    }

    /// Why the chains are not yet enough, if they are not.
    pub(super) fn doubt(&self, target_ess: usize) -> Option<String> {
        let (r_hat, ess) = (self.worst.split_r_hat, self.ess());
        if r_hat > MIXED_R_HAT {
            Some(format!(
                "the chains have not mixed: their split R-hat is {r_hat:.3}, and must be at most \
                 {MIXED_R_HAT}; raise retrieval.max_model_calls or, if the posterior may have \
                 several modes, use retrieval.method = \"emulated\""
            ))
        } else if ess < target_ess as f64 {
            Some(format!(
                "the ESS is {ess:.0}, short of the target of {target_ess}; raise \
                 retrieval.max_model_calls"
            ))
        } else {
            None
        }
    }
}
