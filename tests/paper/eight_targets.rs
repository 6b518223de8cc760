//! The paper's own network (section 4): eight targets, given four exact observables.

use std::ops::ControlFlow;

use exoflow::calibration::{Calibration, CalibrationOptions};
use exoflow::flow::Progress;
use exoflow::{Config, Flow, Model, Posterior, Threads, Verdict};
use ndarray::{Array2, ArrayView2, Axis, concatenate, s};

use crate::common::*;

const PLANETS: usize = 5_900_000;
const HELD_OUT: usize = 20_000;
const RECALCULATED: usize = 5000;
const DRAWS: usize = 100;
const PREDICTIVE_ROWS: usize = 500_000;
const TARGET: f64 = 0.007;
/// The mean recalculation errors of the paper's section 4.1.2, in percent.
const PAPER_RECALCULATION: [f64; 4] = [-0.01, 1.19, 3.68, 3.68];
/// The other six targets follow from `x_sio2` and `x_s`, so the density of all eight is singular.
/// This much relative noise on those six, in training only, makes it finite.
const JITTER: f64 = 0.003;
const FREE_TARGETS: [&str; 2] = ["x_sio2", "x_s"];
/// The paper has this for all but its water layer, where it has up to 0.103.
const HELLINGER_TARGET: f64 = 0.05;
const TARGETS: [&str; 8] =
    ["r_core", "d_mantle", "d_vol", "w_core", "w_vol", "x_sio2", "x_mgo", "x_s"];
const OBSERVABLES: [&str; 4] = ["m_tot", "r_tot", "si_fe", "mg_fe"];
const RECIPE: &str = "
    network = { blocks = 8, hidden = [512, 512] }
    [training]
    epochs = 1
    validation_fraction = 0.003
    bounds = { x_sio2 = [0.3333333, 0.5], x_s = [0, 0.5] }";
const PREDICTIVE_RECIPE: &str = "
    network = { blocks = 6, hidden = [48, 48] }
    training = { epochs = 6, learning_rate = 3e-3 }";

fn config(recipe: &str) -> Config {
    let mut names = [&TARGETS[..], &OBSERVABLES].concat();
    names.retain(|name| !FREE_TARGETS.contains(name));
    let mut config = Config::parse(&format!(
        "training = {{ parameters = {TARGETS:?}, observables = {OBSERVABLES:?}, logarithmic = {names:?} }}"
    ))
    .unwrap();
    config.update(recipe).unwrap();
    config
}

/// The targets and the observables of planets from the prior.
fn planets(count: usize, seed: u64) -> [Array2<f64>; 2] {
    let theta = MODEL.prior().unwrap().sample(count, seed).unwrap();
    let evaluation = MODEL.evaluate(theta.view(), Threads::ONE).unwrap();
    let quantities = MODEL.quantities();
    let columns = [&quantities.parameters[..], &quantities.derived].concat();
    let places = TARGETS.map(|name| columns.iter().position(|it| it.name == name).unwrap());
    [concatenate![Axis(1), theta, evaluation.derived].select(Axis(1), &places), evaluation.y]
}

fn report(progress: Progress) -> ControlFlow<()> {
    println!("{progress:.3?}");
    ControlFlow::Continue(())
}

fn calibrate(flow: &Flow, rows: usize, model: Option<&dyn Model>) -> Calibration {
    let [targets, y] = planets(rows, 2);
    let options = CalibrationOptions { draws: DRAWS, ..Default::default() };
    flow.calibrate(targets.view(), y.view(), model, &options, Threads::ONE).unwrap()
}

/// The largest Hellinger distance from Metropolis: by Eq. 31 as printed, and weighted by p(y).
fn compare_k2_111b(flow: &Flow, y: ArrayView2<'_, f64>) -> [f64; 2] {
    let mut config = config(PREDICTIVE_RECIPE);
    let rows = y.slice(s![..PREDICTIVE_ROWS, ..]);
    let predictive = config.trainer().train_predictive(rows, report).unwrap();
    let chains = by_metropolis(&*MODEL, k2_111b(), "target_ess = 30000");
    assert_eq!(chains.verdict(), Verdict::Trusted);

    println!("Hellinger distances from Metropolis for K2-111 b\n{TARGETS:?}");
    ["equation_31", "predictive"].map(|weighting| {
        let keys = format!("retrieval = {{ target_ess = 30000, weighting = '{weighting}' }}");
        config.update(&keys).unwrap();
        let (planet, options) = (k2_111b(), config.retrieval());
        let found = flow
            .posterior_with_predictive(&predictive, &planet, None, options, Threads::ONE)
            .unwrap();
        let distances = TARGETS.map(|name| {
            let marginal = |of: &Posterior| of.marginal(of.column(name).unwrap()).unwrap();
            marginal(&found).hellinger(&marginal(&chains))
        });
        println!("{distances:.3?} with weighting = \"{weighting}\"");
        distances.into_iter().fold(0.0, f64::max)
    })
}

#[test]
#[ignore = "long"]
fn the_eight_target_network_is_calibrated() {
    let [mut targets, y] = planets(PLANETS, 1);
    let stream = &mut seeded(3);
    for (name, mut column) in TARGETS.iter().zip(targets.columns_mut()) {
        if !FREE_TARGETS.contains(name) {
            column.map_inplace(|target| *target *= 1.0 + JITTER * normal(stream));
        }
    }
    let flow = config(RECIPE).trainer().train(targets.view(), y.view(), report).unwrap();
    flow.save(concat!(env!("CARGO_TARGET_TMPDIR"), "/eight_targets.safetensors")).unwrap();

    let calibration = calibrate(&flow, HELD_OUT, None);
    println!("{calibration}");
    let recalculation = calibrate(&flow, RECALCULATED, Some(&*MODEL)).recalculation.unwrap();
    let (percentiles, rejected) = (recalculation.percentiles_percent, recalculation.rejected);
    println!("Recalculation errors of {OBSERVABLES:?}, in percent\n{percentiles:.3}");
    println!("The model rejects {:.2} % of the draws", 100.0 * rejected.mean().unwrap());
    let [as_printed, weighted] = compare_k2_111b(&flow, y.view());

    assert!(calibration.calibration_error.iter().all(|&error| error <= TARGET));
    for (found, paper) in percentiles.column(1).iter().zip(PAPER_RECALCULATION) {
        assert!(found.abs() <= paper.abs());
    }
    assert!(weighted < HELLINGER_TARGET && weighted < as_printed);
}
