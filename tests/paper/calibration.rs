//! The built-in network's calibration on noisy planets that it has never seen.

use exoflow::Model;
use exoflow::calibration::CalibrationOptions;
use ndarray::{Array2, aview1};

use crate::common::measuring::measured_planet;
use crate::common::*;

const PLANETS: usize = 100_000;
/// Ranks among so many draws blur a smooth miscalibration by about 6 % of its size.
const DRAWS: usize = 100;
/// Half of the paper's 0.7 %.
const TARGET: f64 = 0.0035;

#[test]
#[ignore = "long"]
fn the_built_in_network_halves_the_papers_calibration_error() {
    let stream = &mut seeded(14);
    let theta = MODEL.prior().unwrap().sample(PLANETS, 14).unwrap();
    let truths = MODEL.evaluate(theta.view(), threads(2)).unwrap().y;
    let mut conditions = Array2::zeros((PLANETS, 8));
    for (truths, mut condition) in truths.rows().into_iter().zip(conditions.rows_mut()) {
        condition.assign(&aview1(measured_planet(&truths.to_vec(), stream).as_flattened()));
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
