//! The share of the prior that the model accepts, by which ln Z may be renormalised.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::ledger::Ledger;
use super::stream_for;
use crate::error::Result;
use crate::numerics::mixture::{Mixture, Tails};
use crate::numerics::normal::{self, cube_level};
use crate::posterior::Estimate;
use crate::retrieval::situation::Situation;

/// Where the share enters ln Z, this relative error is wanted of it, within so many draws.
const WANTED_ERROR: f64 = 0.025;
const MAX_DRAWS: usize = 100_000;
const LEAST_BATCH: usize = 1000;
/// The draws follow a fit to the first so many accepted calls, and this share of them the prior.
const FITTED_CALLS: usize = 5000;
const PRIOR_SHARE: f64 = 0.3;
const CALLS_PER_COMPONENT: usize = 100;
const MAX_COMPONENTS: usize = 6;
const TAILS: Tails = Tails::Student(6);
/// Above this share, the prior's own draws do as well.
const LARGE_SHARE: f64 = 0.3;

/// Importance sampling, for a share that the census has left too vague.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Gauge {
    /// For each of the latest calls, the prior's density over that of its draw.
    ratios: Vec<f64>,
}

/// Whether a share that enters ln Z needs more draws.
pub(super) fn is_vague(share: Estimate) -> bool {
    share.error > WANTED_ERROR * share.value
}

impl Gauge {
    /// Improves `share` with its calls so far, and returns the next, if it wants more.
    pub(super) fn advance(
        &mut self,
        share: &mut Estimate,
        ledger: Ledger<'_>,
    ) -> Result<Option<Array2<f64>>> {
        if !self.ratios.is_empty() {
            let calls = (ledger.len() - self.ratios.len()..).zip(&self.ratios);
            let found =
                Estimate::mean_of(calls.map(|(row, ratio)| ratio * f64::from(ledger.accepts(row))));
            // No accepted draw at all says only that the draws were too few.
            *share = if found.value > 0.0 { found } else { *share };
        }
        if !is_vague(*share) || self.ratios.len() >= MAX_DRAWS {
            return Ok(None);
        }

        let (task, stream) = (ledger.task, &mut stream_for(ledger));
        let accepted = (0..ledger.len()).filter(|&row| ledger.accepts(row));
        let rows: Vec<usize> = accepted.take(FITTED_CALLS).collect();
        let z = task.chart.to_z(ledger.points(&rows)?);
        let weights = vec![1.0 / rows.len() as f64; rows.len()];
        let components = rows.len().div_ceil(CALLS_PER_COMPONENT).min(MAX_COMPONENTS);
        let prior = Mixture::standard(task.dim, Tails::Normal);
        let proposal = match Mixture::fit(z.view(), &weights, components, TAILS, stream) {
            Some(fit) if share.value < LARGE_SHARE => fit.blended_with(prior, PRIOR_SHARE),
            _ => prior,
        };

        let count = LEAST_BATCH.max(task.least_batch).max(self.ratios.len() / 2);
        let (z, _) = proposal.draw_rows(count, stream)?;
        let pairs = z.rows().into_iter().zip(proposal.ln_densities(z.view()));
        self.ratios.extend(
            pairs.map(|(point, ln_density)| (normal::ln_density(point) - ln_density).exp()),
        );
        Ok(Some(z.mapv_into(cube_level)))
    }

    pub(super) fn fits(&self, now: Situation<'_>) -> bool {
        self.ratios.len() <= now.calls + now.batch_len
    }
}
