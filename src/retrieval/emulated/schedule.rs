//! How fast beta rises, and when the rounds end, from how well each batch was predicted.

use serde::{Deserialize, Serialize};

use crate::numerics::order::spread;
use crate::retrieval::landscape::{LEAST_BETA, LETDOWN, Misses};
use crate::retrieval::situation::are_counts;

/// Spreads of the emulator's errors in beta ln L.
const EXACT: f64 = 0.01;
const EXCELLENT: f64 = 0.15;
const GOOD: f64 = 0.35;
const FAIR: f64 = 1.0;
const POOR: f64 = 3.0;
/// An excellent round hurries on only below this beta.
const HOT_BETA: f64 = 0.1;
const MAX_LETDOWN_SHARE: f64 = 0.015;

/// The rounds end after this many in a row at beta = 1 that are good and bring no surprise.
const CALM_ROUNDS: usize = 2;
/// If this many rounds at beta = 1 bring no good one, the network's width is doubled.
const PATIENCE: usize = 8;
const HARD_ROUNDS: usize = 6;
const MAX_COLD_ROUNDS: usize = 16;

#[derive(Serialize, Deserialize)]
pub(super) struct Schedule {
    pub beta: f64,
    pub wants_wider_network: bool,
    cold_rounds: usize,
    calm_rounds: usize,
    was_ever_good: bool,
    is_held: bool,
}

/// How a batch compares with its predictions.
pub(super) struct Report {
    spread: f64,
    is_surprising: bool,
}

impl Report {
    /// The batch starts with `cold_len` cold draws.
    pub(super) fn new(misses: &Misses, cold_len: usize) -> Self {
        let of_cold = misses.errors[..cold_len].iter().copied();
        let letdowns =
            of_cold.clone().filter(|&error| error.is_finite() && error < LETDOWN).count();
        let is_surprising =
            misses.surprises > 0 || letdowns as f64 > MAX_LETDOWN_SHARE * cold_len as f64;
        Self { spread: spread(of_cold), is_surprising }
    }
}

impl Schedule {
    pub(super) fn new(beta: f64) -> Self {
        Self {
            beta,
            wants_wider_network: false,
            cold_rounds: 0,
            calm_rounds: 0,
            was_ever_good: false,
            is_held: false,
        }
    }

    pub(super) fn is_sound(&self) -> bool {
        (LEAST_BETA..=1.0).contains(&self.beta) && are_counts(&[self.cold_rounds, self.calm_rounds])
    }

    pub(super) fn is_finished(&self) -> bool {
        self.calm_rounds >= CALM_ROUNDS || self.cold_rounds >= MAX_COLD_ROUNDS
    }

    /// A posterior that was hard to learn is likely to have thin branches.
    pub(super) fn was_hard(&self) -> bool {
        self.cold_rounds >= HARD_ROUNDS
    }

    /// Asks for one more calm round, if there are any left.
    pub(super) fn reopen(&mut self) {
        self.calm_rounds = CALM_ROUNDS - 1;
    }

    pub(super) fn follow(&mut self, Report { spread, is_surprising }: Report) {
        if self.beta == 1.0 {
            self.cold_rounds += 1;
            self.calm_rounds = match spread {
                _ if is_surprising => 0,
                ..EXACT => CALM_ROUNDS,
                ..GOOD => self.calm_rounds + 1,
                _ => 0,
            };
            self.was_ever_good |= spread < GOOD;
            self.wants_wider_network |= self.cold_rounds >= PATIENCE && !self.was_ever_good;
        }
        let rise = match spread {
            ..EXACT => 100.0,
            ..EXCELLENT if self.beta < HOT_BETA => 9.0,
            ..FAIR => 3.0,
            ..POOR => 2.0,
            // To hold until the emulator is good would stall: a hot posterior is the harder one.
            _ if self.is_held => 2.0,
            _ => 1.0,
        };
        self.is_held = rise == 1.0;
        self.beta = (self.beta * rise).min(1.0);
    }
}
