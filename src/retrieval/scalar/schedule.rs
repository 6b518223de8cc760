//! How fast beta rises, and when the rounds end.

use serde::{Deserialize, Serialize};

use crate::retrieval::landscape::LEAST_BETA;
use crate::retrieval::situation::are_counts;

/// Below this beta, it rises as far as should bring the emulator's errors to this spread.
const SLOW_BETA: f64 = 0.01;
const BEARABLE_SPREAD: f64 = 1.5;
const FAST_RISES: [f64; 2] = [2.0, 10.0];
/// From there on, branches and modes that will share the posterior come out of a wider plain that
/// fits worse. Each is a small part of that, so only many calls find them.
const SLOW_RISE: f64 = 1.4;

/// Training leans this much toward a high ln L, until its errors spread beyond the first of these.
/// Beyond the second, the emulator is lost.
const OPTIMISM: f32 = 4.0;
const SOBER_SPREAD: f64 = 1.0;
const LOST_SPREAD: f64 = 1.5;

/// A round at beta = 1 is calm if its errors have less spread, fewer of its calls are upsets, and
/// less of the emulated posterior is new.
const GOOD_SPREAD: f64 = 0.4;
const MAX_UPSET_SHARE: f64 = 0.01;
const MAX_NEW_SHARE: f64 = 0.02;
const CALM_ROUNDS: usize = 2;
const HARD_ROUNDS: usize = 6;
const MAX_COLD_ROUNDS: usize = 20;
/// Noise in ln L raises ln Z by half its variance, which is too much from here on.
pub(super) const MAX_NOISE: f64 = 0.3;

#[derive(Serialize, Deserialize)]
pub(super) struct Schedule {
    pub beta: f64,
    /// The standard deviation of ln L at one point, once it is measured.
    pub noise: Option<f64>,
    /// Of the last round's errors.
    spread: f64,
    cold_rounds: usize,
    calm_rounds: usize,
}

/// How a round went. Errors are in beta ln L.
pub(super) struct Report {
    pub spread: f64,
    /// The share of the calls that were far from their predictions, where that matters.
    pub upset_share: f64,
    /// The share of the emulated posterior that was unknown a few rounds ago.
    pub new_share: f64,
    /// Whether the emulator lacked a mode that a climb had found.
    pub lacks_a_summit: bool,
    /// The beta at which the round's own calls would still be a fair sample.
    pub safe_beta: f64,
}

impl Schedule {
    pub(super) fn new(beta: f64) -> Self {
        Self {
            beta: beta.max(LEAST_BETA),
            noise: None,
            spread: 0.0,
            cold_rounds: 0,
            calm_rounds: 0,
        }
    }

    pub(super) fn is_sound(&self) -> bool {
        (LEAST_BETA..=1.0).contains(&self.beta) && are_counts(&[self.cold_rounds, self.calm_rounds])
    }

    pub(super) fn is_finished(&self) -> bool {
        let is_too_noisy = self.noise.is_some_and(|noise| noise > MAX_NOISE);
        self.calm_rounds >= CALM_ROUNDS || self.cold_rounds >= MAX_COLD_ROUNDS || is_too_noisy
    }

    /// A posterior that was hard to learn is likely to have thin branches.
    pub(super) fn was_hard(&self) -> bool {
        self.cold_rounds >= HARD_ROUNDS
    }

    /// Whether the emulator is too poor to say where the next calls should go.
    pub(super) fn is_lost(&self) -> bool {
        self.spread > LOST_SPREAD
    }

    /// An emulator that is too low gets no calls to put it right. But a poor one is too high in so
    /// many places that those would take all the calls.
    pub(super) fn optimism(&self) -> f32 {
        if self.spread > SOBER_SPREAD { 1.0 } else { OPTIMISM }
    }

    /// Asks for one more calm round, if there are any left.
    pub(super) fn reopen(&mut self) {
        self.calm_rounds = self.calm_rounds.min(CALM_ROUNDS - 1);
    }

    pub(super) fn follow(&mut self, report: &Report) {
        // It is NaN if no cold draw was accepted.
        self.spread = report.spread.min(f64::MAX);
        if self.beta == 1.0 {
            let is_calm = report.spread < GOOD_SPREAD.hypot(self.noise.unwrap_or(0.0))
                && report.upset_share <= MAX_UPSET_SHARE
                && report.new_share <= MAX_NEW_SHARE
                && !report.lacks_a_summit;
            self.calm_rounds = if is_calm { self.calm_rounds + 1 } else { 0 };
            self.cold_rounds += 1;
        } else if self.beta < SLOW_BETA {
            let [least, most] = FAST_RISES;
            let rise = (BEARABLE_SPREAD / report.spread).max(least).min(most);
            self.beta = (self.beta * rise).max(report.safe_beta).min(SLOW_BETA);
        } else {
            self.beta = (self.beta * SLOW_RISE).min(1.0);
        }
    }
}
