//! Simulated measurements of an interior, whose error bars say nothing of the truth.

use rand::Rng;
use rand_chacha::ChaCha8Rng;

use super::{UNSEEN, normal};

/// Of the measured value.
const RELATIVE_ERRORS: [f64; 2] = [0.005, 0.4];
const UNSEEN_SHARES: [f64; 4] = [0.0, 0.0, 0.25, 0.25];

/// The four measured values, and their sigmas.
pub fn measured_planet(truths: &[f64], stream: &mut ChaCha8Rng) -> [[f64; 4]; 2] {
    let [mut y, mut sigma] = [[UNSEEN; 4]; 2];
    for (index, &truth) in truths.iter().enumerate() {
        if !stream.random_bool(UNSEEN_SHARES[index]) {
            (y[index], sigma[index]) = measure(truth, stream);
        }
    }
    [y, sigma]
}

/// A measured value and its sigma. Sigma is log-uniform well past the range on both sides, and is
/// chosen by the measured value alone: otherwise it would say something of the truth.
fn measure(truth: f64, stream: &mut ChaCha8Rng) -> (f64, f64) {
    let [least, most] = RELATIVE_ERRORS;
    loop {
        let sigma = truth * 10_f64.powf(stream.random_range(-3.0..2.5));
        let value = truth + sigma * normal(stream);
        if (least * value..=most * value).contains(&sigma) {
            return (value, sigma);
        }
    }
}
