//! Better proposals in the flow's latent space.
//!
//! A perfect flow makes the posterior a standard normal there. Where it does not (correlated or
//! very narrow errors, other model settings, a planet in tension with the prior), it still makes
//! it simple enough for a small mixture, which is fitted in rounds of tempered weights.

use super::proposer::{Batch, Proposal, Proposer};
use crate::error::Result;
use crate::numerics::mixture::{Mixture, Tails};
use crate::numerics::random::{self, Purpose};
use crate::posterior::{bearable_power, tempered};

const FITTED_TAILS: Tails = Tails::Student(12);

/// With this ESS per draw, a proposal is not worth improving.
pub(super) const GOOD_EFFICIENCY: f64 = 0.25;
/// With this much, the search ends even while it makes progress.
const EXCELLENT_EFFICIENCY: f64 = 0.45;
const FIRST_ROUND_DRAWS: usize = 4096;
const MAX_ROUND_DRAWS: usize = 4 * FIRST_ROUND_DRAWS;
/// A round makes progress if it beats the best ESS per draw by this factor.
const USEFUL_GAIN: f64 = 1.15;
/// Weights are tempered until they have this ESS per draw, so that a fit has enough to go on.
const FITTING_EFFICIENCY: f64 = 0.1;
/// Below this ESS per draw the proposal is still on its way, and the ESS itself is noise.
const SETTLED_EFFICIENCY: f64 = 0.02;
const DRAWS_PER_COMPONENT: usize = 600;

/// Looks for a better proposal than the one that gave `batch`, with up to half the calls left.
pub(super) fn improve(proposer: &mut Proposer<'_>, batch: &Batch) -> Result<Option<Proposal>> {
    let (mut best, mut best_efficiency) = (None, batch.efficiency());
    let mut latest = None;
    let mut draws = FIRST_ROUND_DRAWS;
    let reserved_calls = proposer.calls_left() / 2;
    let mut is_stale = false;
    while proposer.calls_left() >= reserved_calls + draws {
        let Some(proposal) = fit(latest.as_ref().unwrap_or(batch), proposer)? else {
            break;
        };
        let batch = latest.insert(proposer.draw(&proposal, draws)?);
        let efficiency = batch.efficiency();
        let is_progress = efficiency > USEFUL_GAIN * best_efficiency;
        if best_efficiency < SETTLED_EFFICIENCY || efficiency > best_efficiency {
            (best, best_efficiency) = (Some(proposal), efficiency);
        }
        let is_good_enough = best_efficiency >= EXCELLENT_EFFICIENCY
            || (!is_progress && best_efficiency >= GOOD_EFFICIENCY);
        if is_good_enough {
            break;
        }
        // A curved ridge needs more components, and they need more draws.
        if is_stale && !is_progress {
            if draws == MAX_ROUND_DRAWS && best_efficiency >= SETTLED_EFFICIENCY {
                break;
            }
            draws = MAX_ROUND_DRAWS.min(2 * draws);
        }
        is_stale = !is_progress;
    }
    Ok(best)
}

fn fit(batch: &Batch, proposer: &Proposer<'_>) -> Result<Option<Proposal>> {
    let power = bearable_power(batch.ln_weights(), FITTING_EFFICIENCY);
    let weights = tempered(batch.ln_weights(), power)?;
    let stream = &mut random::stream(proposer.seed, Purpose::MixtureFit, proposer.calls);
    let components = weights.len().div_ceil(DRAWS_PER_COMPONENT);
    let fitted = Mixture::fit(batch.latents.view(), &weights, components, FITTED_TAILS, stream);
    Ok(fitted.map(|mixture| Proposal::of_fit(mixture, batch.latents.ncols())))
}
