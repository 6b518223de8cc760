//! The built-in network's calibration on noisy planets that it has never seen.

use exoflow::Model;
use exoflow::calibration::CalibrationOptions;
use ndarray::Array2;
use rand::Rng;
use rand_chacha::ChaCha8Rng;

use crate::common::*;

const PLANETS: usize = 100_000;
/// Ranks among so many draws blur a smooth miscalibration by about 6 % of its size.
const DRAWS: usize = 100;
/// Half of the paper's 0.7 %.
const TARGET: f64 = 0.0035;
/// Of the measured value.
const RELATIVE_ERRORS: [f64; 2] = [0.005, 0.4];
const UNSEEN_SHARES: [f64; 4] = [0.0, 0.0, 0.25, 0.25];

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

#[test]
#[ignore = "long"]
fn the_built_in_network_halves_the_papers_calibration_error() {
    let stream = &mut seeded(14);
    let theta = MODEL.prior().unwrap().sample(PLANETS, 14).unwrap();
    let truths = MODEL.evaluate(theta.view(), threads(2)).unwrap().y;
    let mut conditions = Array2::from_elem((PLANETS, 8), UNSEEN);
    for ((row, column), &truth) in truths.indexed_iter() {
        if !stream.random_bool(UNSEEN_SHARES[column]) {
            (conditions[[row, column]], conditions[[row, 4 + column]]) = measure(truth, stream);
        }
    }
    let options = CalibrationOptions { draws: DRAWS, ..Default::default() };
    let found =
        FLOW.calibrate(theta.view(), conditions.view(), None, &options, threads(2)).unwrap();
    println!("{found}");
    for (parameter, ranks) in found.parameters.iter().zip(found.ranks.columns()) {
        let error = exoflow::calibration::calibration_error(ranks.iter().take(20_000)).unwrap();
        println!("on the paper's 20,000 planets, {} has {:.2} %", parameter.name, 100.0 * error);
    }
    assert!(found.calibration_error.iter().all(|&error| error <= TARGET));
}
