//! The exact correction: the model checks draws from the emulated posterior, and their weights make
//! up for the emulator's errors.

use std::ops::Range;

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::pool::{Checked, Pool};
use super::proposal::Proposal;
use super::{LETDOWN, Landscape, WALL};
use crate::error::{Result, rounded};
use crate::numerics::random::{self, Purpose};
use crate::posterior::{Estimate, WeightSums};
use crate::retrieval::engine::{Calls, MAX_WEIGHT, Outcome, Task, heavy_draw};
use crate::retrieval::situation::Situation;

const BATCH_LIMITS: [usize; 2] = [20, 300];
/// The emulator is judged once this many of its draws are checked.
const CALLS_TO_JUDGE: usize = 300;
const LEAST_EFFICIENCY: f64 = 0.2;
const MAX_GAP: f64 = 0.2;
/// As much mass as the letdowns have can be missing. More than the first share is worth another
/// training, and more than the second is a fault.
const NOTABLE_LETDOWNS: f64 = 0.035;
const MAX_LETDOWNS: f64 = 0.06;
/// Below this, more pools are drawn, for at most so many calls for each effective draw wanted.
const LEAST_POOL_ESS: f64 = 2000.0;
const POOL_CALLS_PER_ESS: f64 = 3.0;
/// The correction gives up on an ESS per draw below this.
const HOPELESS_EFFICIENCY: f64 = 0.1;

/// The pools of one emulator. Only the last has candidates left.
#[derive(Default, Serialize, Deserialize)]
pub(in crate::retrieval) struct Correction {
    pools: Vec<Pool>,
    /// It follows from the emulator, and is built again if a resumed run needs a new pool.
    #[serde(skip)]
    proposal: Option<Proposal>,
}

/// What the checked draws say.
pub(in crate::retrieval) struct Tally {
    pub draws: Vec<(usize, f64)>,
    pub sums: WeightSums,
    /// What they would be if the emulator were exact, which shows the proposal's own faults.
    pub emulated_sums: WeightSums,
    pub evidence: Estimate,
    /// ln Z less the emulator's.
    gap: f64,
    /// The share of the emulated posterior that the model puts far lower.
    pub letdowns: f64,
    accepted: usize,
    pool_ess: f64,
}

/// The outcome of a run whose correction has not begun.
pub(in crate::retrieval) fn best_fits(task: &Task, calls: &Calls) -> Outcome {
    let draws = (0..calls.len()).map(|row| (row, task.likelihood.ln_l(calls.chi_squared(row))));
    let doubt = "sampling has not begun: these are the best fits so far, and no posterior";
    Outcome { draws: draws.collect(), ..Outcome::unfinished(doubt) }
}

impl Correction {
    #[cfg(test)]
    pub(in crate::retrieval) fn from_mixture(mixture: crate::numerics::mixture::Mixture) -> Self {
        Self { pools: Vec::new(), proposal: Some(Proposal::of(mixture)) }
    }

    /// Notes the calls of the points that it last handed out.
    pub(in crate::retrieval) fn record(&mut self, batch: Range<usize>) {
        if let Some(pool) = self.pools.last_mut() {
            pool.rows.extend(batch);
        }
    }

    /// The next points to check, if any are wanted. `attempt` counts the corrections before this.
    pub(in crate::retrieval) fn next_batch(
        &mut self,
        tally: &Tally,
        land: Landscape<'_>,
        was_hard: bool,
        attempt: usize,
        calls: &Calls,
    ) -> Result<Option<Array2<f64>>> {
        let task = land.task;
        let Some(len) = tally.next_batch_len(task) else { return Ok(None) };
        if self.pools.last().is_none_or(|pool| pool.left() == 0) || tally.wants_another_pool(task) {
            let stream = |piece| random::stream(task.seed, Purpose::Pool, piece);
            let proposal = match self.proposal.take() {
                Some(proposal) => proposal,
                None => Proposal::build(was_hard, land, &mut stream(attempt))?,
            };
            self.pools.iter_mut().for_each(Pool::close);
            self.pools.push(Pool::draw(&proposal, land, &mut stream(calls.len()))?);
            self.proposal = Some(proposal);
        }
        self.pools.last_mut().map(|pool| pool.hand_out(len)).transpose()
    }

    fn checked_count(&self) -> usize {
        self.pools.iter().map(|pool| pool.rows.len()).sum()
    }

    /// The pools that have checked draws, each with the log of its share of them.
    fn used(&self) -> impl Iterator<Item = (&Pool, f64)> + Clone {
        let count = self.checked_count();
        let used = self.pools.iter().filter(|pool| !pool.rows.is_empty());
        used.map(move |pool| (pool, (pool.rows.len() as f64 / count as f64).ln()))
    }

    fn checked(&self) -> impl Iterator<Item = Checked> + Clone {
        self.used().flat_map(|(pool, ln_share)| {
            pool.checked()
                .map(move |draw| Checked { ln_measure: draw.ln_measure + ln_share, ..draw })
        })
    }

    /// Of the weights.
    pub(in crate::retrieval) fn sums(&self, task: &Task, calls: &Calls) -> WeightSums {
        WeightSums::of(self.checked().map(|draw| draw.ln_weight(task, calls)))
    }

    pub(in crate::retrieval) fn tally(&self, task: &Task, calls: &Calls) -> Tally {
        let checked = self.checked();
        let draws: Vec<(usize, f64)> =
            checked.clone().map(|draw| (draw.row, draw.ln_weight(task, calls))).collect();
        let sums = WeightSums::of(draws.iter().map(|draw| draw.1));

        let emulated = |draw: Checked| draw.ln_measure + draw.emulated_ln_l;
        let accepted = checked.clone().filter(|draw| calls.chi_squared(draw.row).is_finite());
        let emulated_sums = WeightSums::of(checked.clone().map(emulated));
        let ln_ratio = sums.ln_sum() - emulated_sums.ln_sum();
        let accepted = WeightSums::of(accepted.map(emulated));
        // A rejected point is no fault of the emulator's, whether or not it foresaw it.
        let gap = ln_ratio.abs().min((sums.ln_sum() - accepted.ln_sum()).abs());

        // The pools know the emulator's evidence far better than the checked draws alone do.
        let emulated_ln_z =
            WeightSums::of(self.used().map(|(pool, ln_share)| pool.ln_z + ln_share)).ln_sum();
        // Only a bare ln L can hide a rejection in a huge penalty.
        let floor = if task.has_residuals { f64::MIN } else { WALL };
        let is_letdown = |draw: &Checked| {
            let error = task.likelihood.ln_l(calls.chi_squared(draw.row)) - draw.emulated_ln_l;
            (floor..LETDOWN).contains(&error)
        };
        let ln_letdowns = WeightSums::of(checked.clone().filter(is_letdown).map(emulated)).ln_sum();
        let letdowns = (ln_letdowns - emulated_sums.ln_sum()).exp();
        let error = sums.ess().sqrt().recip().hypot(letdowns);
        let evidence = Estimate { value: emulated_ln_z + ln_ratio, error };
        // What the ESS would be if the model had checked every draw of the pools.
        let squares = checked
            .zip(&draws)
            .map(|(draw, (_, ln_weight))| draw.chance * (2.0 * (ln_weight - sums.ln_sum())).exp());
        let pool_ess = squares.sum::<f64>().recip();
        Tally {
            draws,
            sums,
            emulated_sums,
            evidence,
            gap,
            letdowns,
            accepted: accepted.count(),
            pool_ess,
        }
    }

    pub(in crate::retrieval) fn fits(&self, now: Situation<'_>) -> bool {
        let Some((last, closed)) = self.pools.split_last() else { return true };
        last.fits(now)
            && closed.iter().all(|pool| pool.fits(now.without_batch()))
            && self.checked_count() <= now.calls
    }
}

impl Tally {
    pub(in crate::retrieval) fn wants_training(&self) -> bool {
        let is_judged = self.sums.count() >= CALLS_TO_JUDGE;
        let is_spoiled = self.letdowns > NOTABLE_LETDOWNS || self.sums.largest_share() > MAX_WEIGHT;
        self.emulator_fault().is_some() || (is_judged && is_spoiled)
    }

    /// Whether a few heavy draws outweigh the pools so far.
    fn wants_another_pool(&self, task: &Task) -> bool {
        let calls = CALLS_TO_JUDGE as f64..POOL_CALLS_PER_ESS * task.wanted_ess() as f64;
        self.pool_ess < LEAST_POOL_ESS && calls.contains(&(self.sums.count() as f64))
    }

    /// What shows that the emulator is wrong where it counts.
    fn emulator_fault(&self) -> Option<String> {
        let (count, ess) = (self.sums.count(), self.sums.ess());
        let heaviest = MAX_WEIGHT + self.emulated_sums.largest_share();
        if count < CALLS_TO_JUDGE {
            None
        } else if 2 * self.accepted < count {
            Some(format!("the model rejects {} of its {count} draws", count - self.accepted))
        } else if ess < LEAST_EFFICIENCY * self.emulated_sums.ess() {
            Some(format!("{count} of its draws are worth only {ess:.0}"))
        } else if let Some(fault) = heavy_draw(&self.sums, heaviest) {
            Some(fault)
        } else if self.letdowns > MAX_LETDOWNS {
            Some(format!("{:.0} % of its draws fit far worse than it says", 100.0 * self.letdowns))
        } else {
            (self.gap > MAX_GAP).then(|| format!("its ln Z is off by {}", rounded(self.gap)))
        }
    }

    /// Why the result cannot be trusted, with the remedy.
    pub(in crate::retrieval) fn doubt(&self, task: &Task) -> Option<String> {
        let fault = self.emulator_fault().map(|fault| {
            format!(
                "the emulator does not follow the model ({fault}); look for noise, jumps or \
                 rejected points in the model near the best fit"
            )
        });
        fault.or_else(|| self.shortfall(task))
    }

    /// It is trusted unless there is a doubt.
    pub(in crate::retrieval) fn into_outcome(self, doubt: Option<String>) -> Outcome {
        let passed = "the model corrected the draws, and they pass every check";
        Outcome { evidence: Some(self.evidence), ..Outcome::judged(self.draws, doubt, passed) }
    }

    /// Objects if the draws are too few, or come from a poor proposal.
    pub(in crate::retrieval) fn shortfall(&self, task: &Task) -> Option<String> {
        let (ess, target) = (self.sums.ess(), task.wanted_ess() as f64);
        if self.pool_ess < LEAST_POOL_ESS {
            Some(format!(
                "the proposal has holes (its pool has an ESS of {:.0}); try parameters in which \
                 the posterior is less curved, or fewer",
                self.pool_ess
            ))
        } else {
            (ess < target).then(|| format!("the ESS is {ess:.0}, short of the target of {target}"))
        }
    }

    /// `None` if no more calls are wanted.
    fn next_batch_len(&self, task: &Task) -> Option<usize> {
        let (count, target) = (self.sums.count(), task.wanted_ess() as f64);
        let is_hopeless = count as f64 >= target && self.sums.efficiency() < HOPELESS_EFFICIENCY;
        let [least, most] = BATCH_LIMITS;
        let missing = match count {
            _ if count == 0 || self.wants_another_pool(task) => most,
            _ => (count as f64 * (target / self.sums.ess() - 1.0)) as usize,
        };
        let len = missing.clamp(least, most.max(task.target_ess / 10)).max(task.least_batch);
        let is_short = self.sums.ess() < target || self.wants_another_pool(task);
        (is_short && !is_hopeless).then_some(len)
    }
}
