//! The engine that needs only ln L: importance sampling from the prior.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::engine::{Calls, Engine, Outcome, Reply, Request, Task, Want};
use crate::error::Result;
use crate::numerics::normal;
use crate::numerics::random::{self, Purpose};
use crate::posterior::{Estimate, Verdict, WeightSums};

const BATCH: usize = 1000;

#[derive(Serialize, Deserialize)]
pub(super) struct Scalar {
    batch_len: usize,
}

impl Scalar {
    pub(super) fn new(task: &Task) -> Self {
        Self { batch_len: BATCH.max(task.least_batch) }
    }
}

fn ln_likelihoods(task: &Task, calls: &Calls) -> impl Iterator<Item = f64> + Clone {
    (0..calls.len()).map(|row| task.likelihood.ln_l(calls.chi_squared(row)))
}

fn ess(task: &Task, calls: &Calls) -> f64 {
    WeightSums::of(ln_likelihoods(task, calls)).ess()
}

impl Engine for Scalar {
    fn advance(&mut self, task: &Task, calls: &Calls, _: &Reply<'_>) -> Result<Option<Request>> {
        if ess(task, calls) >= task.wanted_ess() as f64 {
            return Ok(None);
        }
        let stream = &mut random::stream(task.seed, Purpose::Proposals, calls.len());
        let z: Array2<f64> = normal::draw_rows(self.batch_len, task.dim, stream)?;
        Ok(Some(Request { cube: z.mapv(normal::cube_level), want: Want::Values }))
    }

    fn outcome(&self, task: &Task, calls: &Calls) -> Result<Outcome> {
        let all = ln_likelihoods(task, calls);
        let counted = all.clone().filter(|ln_l| ln_l.is_finite() || !task.renormalises);
        let is_accepted = all.clone().map(|ln_l| f64::from(ln_l.is_finite()));
        Ok(Outcome {
            draws: all.enumerate().collect(),
            evidence: Some(WeightSums::of(counted).ln_evidence()),
            elbo: None,
            accepted_share: Some(Estimate::mean_of(is_accepted)),
            verdict: Verdict::Trusted,
            remarks: vec!["the prior's draws have reached the target".into()],
        })
    }

    fn progress(&self, task: &Task, calls: &Calls) -> (&'static str, f64) {
        ("importance sampling", ess(task, calls))
    }
}
