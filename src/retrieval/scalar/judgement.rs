//! When a correction sends the emulator back to its rounds, and when its result is in doubt.
//!
//! The limits are wider than the default engine's, since this emulator is rougher and is trained to
//! err on the high side.

use super::ledger::Ledger;
use super::rounds::Rounds;
use super::schedule::MAX_NOISE;
use crate::error::{Result, rounded};
use crate::posterior::Estimate;
use crate::retrieval::engine::{MAX_WEIGHT, heavy_draw};
use crate::retrieval::landscape::Tally;

/// The emulator is judged once this many of its draws are checked.
const CALLS_TO_JUDGE: usize = 600;
/// Of the ESS that an exact emulator would give.
const FAIR_EFFICIENCY: f64 = 0.3;
/// More letdowns than the first share are worth more rounds, and more than the second are a fault.
const NOTABLE_LETDOWNS: f64 = 0.04;
const MAX_LETDOWNS: f64 = 0.1;
/// If the last rounds found more of the posterior than this, further ones would find more still.
const DOUBTFUL_NEW_SHARE: f64 = 0.05;
/// Beyond this, ln L has too few digits left for the differences that weights need.
const LARGEST_LN_L: f64 = 1e13;
const MAX_SHARE_ERROR: f64 = 0.06;

pub(super) fn wants_more_rounds(tally: &Tally) -> bool {
    let is_poor = tally.sums.ess() < FAIR_EFFICIENCY * tally.emulated_sums.ess();
    tally.sums.count() >= CALLS_TO_JUDGE && (is_poor || tally.letdowns > NOTABLE_LETDOWNS)
}

/// Why the result cannot be trusted, with the remedy. `share` is given if it enters ln Z.
pub(super) fn doubt(
    tally: &Tally,
    rounds: &Rounds,
    share: Option<Estimate>,
    ledger: Ledger<'_>,
) -> Result<Option<String>> {
    let (best, noise) = (ledger.best_ln_l(), rounds.schedule.noise.unwrap_or(0.0));
    let share = share.filter(|share| share.error >= MAX_SHARE_ERROR * share.value);
    Ok(if best.abs() > LARGEST_LN_L {
        Some(format!(
            "the best ln L is {:e}, which is too large to show small differences; take a constant \
             off it, or check that the prior covers where the model is valid",
            rounded(best)
        ))
    } else if noise > MAX_NOISE {
        Some(format!(
            "ln L is noisy: it scatters by {:?} at one point, which raises ln Z by about {:?}; \
             bring that below {MAX_NOISE}, as with more photons or a finer tolerance",
            rounded(noise),
            rounded(0.5 * noise * noise)
        ))
    } else if !rounds.schedule.is_finished() {
        Some("the budget cut the search short; raise retrieval.max_model_calls".into())
    } else if let Some(fault) = emulator_fault(tally, rounds, ledger)? {
        Some(format!(
            "the emulator does not follow ln L ({fault}); look for jumps or many narrow peaks, or \
             tell the model's predictions in place of ln L, which teach far more"
        ))
    } else if let Some(Estimate { value, error }) = share {
        Some(format!(
            "the model accepts only {:?} of the prior, and that is known to {:.0} %; narrow the prior",
            rounded(value),
            100.0 * error / value
        ))
    } else {
        tally.shortfall(ledger.task)
    })
}

fn emulator_fault(tally: &Tally, rounds: &Rounds, ledger: Ledger<'_>) -> Result<Option<String>> {
    let percent = |share: f64| format!("{:.0} %", 100.0 * share);
    Ok(if rounds.lacks_a_summit(ledger)? {
        Some("it lacks a peak that a climb has found".into())
    } else if rounds.new_share > DOUBTFUL_NEW_SHARE {
        Some(format!("its last rounds still found {} of the posterior", percent(rounds.new_share)))
    } else if tally.letdowns > MAX_LETDOWNS {
        Some(format!("{} of its draws fit far worse than it says", percent(tally.letdowns)))
    } else {
        heavy_draw(&tally.sums, MAX_WEIGHT)
    })
}
