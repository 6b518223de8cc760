use std::ops::ControlFlow;

use exoflow::calibration::{Calibration, CalibrationOptions, calibration_error};
use exoflow::{Config, Error, Flow, Model, Observation, Threads};
use ndarray::{Array2, s};
use once_cell::sync::Lazy;
use rand::Rng;

use crate::common::formula::Formula;
use crate::common::*;

const SD: f64 = 0.5;
const OPTIONS: CalibrationOptions = CalibrationOptions { seed: 1, draws: 200 };

/// Parameters that scatter about their conditions.
fn table(rows: usize, sd: f64, seed: u64) -> (Array2<f64>, Array2<f64>) {
    let stream = &mut seeded(seed);
    let y = Array2::from_shape_simple_fn((rows, 2), || stream.random_range(10.0..14.0));
    (y.mapv(|y| y + sd * normal(stream)), y)
}

static GAUSSIAN: Lazy<Flow> = Lazy::new(|| {
    let toml = "network = { blocks = 2, hidden = [16] }
        [training]
        epochs = 12
        learning_rate = 1e-2
        parameters = ['x0', 'x1']
        observables = ['y0', 'y1']";
    let (theta, y) = table(40_000, SD, 1);
    let trainer = Config::parse(toml).unwrap().trainer();
    trainer.train(theta.view(), y.view(), |_| ControlFlow::Continue(())).unwrap()
});

fn calibration(rows: usize, sd: f64, model: Option<&dyn Model>, threads: Threads) -> Calibration {
    let (theta, y) = table(rows, sd, 2);
    GAUSSIAN.calibrate(theta.view(), y.view(), model, &OPTIONS, threads).unwrap()
}

#[test]
fn a_good_network_has_the_figures_of_its_gaussian() {
    let found = calibration(3000, SD, None, Threads::ONE);
    for (index, [least, most]) in GAUSSIAN.description().parameter_ranges.iter().enumerate() {
        assert!(found.calibration_error[index] < 0.015, "{found}");
        assert!((found.width_68[index] / (1.9889 * SD) - 1.0).abs() < 0.03, "{found}");
        // The mode of 200 draws has noise of its own.
        assert!((1.0..1.1).contains(&(found.rmse[index] / SD)), "{found}");
        assert_eq!(found.nrmse[index], found.rmse[index] / (most - least));
        assert!(found.latent.mean[index].abs() < 0.06 && found.latent.distance[index] < 0.035);
    }
    assert!(
        (&found.latent.covariance - Array2::<f64>::eye(2)).iter().all(|miss| miss.abs() < 0.08)
    );
}

#[test]
fn a_network_of_half_the_width_is_exposed() {
    let found = calibration(3000, 2.0 * SD, None, Threads::ONE);
    for index in 0..2 {
        // Its central 68 % holds 38.1 % of the truths.
        assert!((found.coverage_errors[[index, 67]] + 0.299).abs() < 0.03, "{found}");
        assert!((found.calibration_error[index] - 0.227).abs() < 0.025, "{found}");
        assert!((found.latent.covariance[[index, index]] - 4.0).abs() < 0.5, "{found}");
        assert!((found.latent.distance[index] - 0.161).abs() < 0.035, "{found}");
    }
}

#[test]
fn a_networks_own_draws_are_calibrated_with_the_fewest_draws() {
    let (_, y) = table(20_000, SD, 3);
    let theta = GAUSSIAN.sample(y.nrows(), y.view(), 4, Threads::ONE).unwrap();
    let few = CalibrationOptions { draws: 16, ..OPTIONS };
    let found = GAUSSIAN.calibrate(theta.view(), y.view(), None, &few, Threads::ONE).unwrap();
    assert!(found.coverage_errors.iter().all(|error| error.abs() < 0.012), "{found}");
}

#[test]
fn the_recalculation_finds_a_models_bias_at_any_thread_count() {
    let model = Formula::new(&[[0.0, 20.0]; 2], 2, |x, y| {
        y[0] = 1.1 * x[0];
        y[1] = if x[1] < 12.0 { x[1] } else { f64::NAN };
    });
    let found = calibration(400, SD, Some(&model), Threads::ONE);
    let recalculation = found.recalculation.as_ref().unwrap();
    assert!((recalculation.percentiles_percent[[0, 1]] - 10.0).abs() < 0.3, "{found}");
    assert!((recalculation.rejected.mean().unwrap() - 0.5).abs() < 0.07, "{found}");
    let threaded = calibration(400, SD, Some(&model), threads(3));
    assert_eq!(format!("{threaded:?}"), format!("{found:?}"));
    assert_eq!(threaded.ranks, found.ranks);
}

#[test]
fn the_ranks_of_corrected_posteriors_are_uniform_and_those_of_wrong_errors_are_not() {
    let (stream, sigma) = (&mut seeded(5), [0.2, 0.03, UNSEEN, UNSEEN]);
    let theta = MODEL.prior().unwrap().sample(60, 5).unwrap();
    let truths = MODEL.evaluate(theta.view(), Threads::ONE).unwrap().y;
    for (noise, is_right) in [(1.0, true), (4.0, false)] {
        let mut ranks = Vec::new();
        for (theta, truth) in theta.outer_iter().zip(truths.outer_iter()) {
            let mass = truth[0] + noise * sigma[0] * normal(stream);
            let y = [mass, truth[1] + sigma[1] * normal(stream), f64::NAN, f64::NAN];
            let posterior = corrected(&Observation::new(&y, &sigma).unwrap(), &to_ess(1));
            ranks.push(posterior.marginal(0).unwrap().rank(theta[0]).unwrap());
        }
        assert_eq!(calibration_error(&ranks).unwrap() < 0.12, is_right);
    }
}

#[test]
fn bad_rows_are_named() {
    let mut theta = MODEL.prior().unwrap().sample(3, 1).unwrap();
    theta[[2, 0]] = 99.0;
    let condition = Array2::from_shape_vec((1, 8), [K2_111B, K2_111B_SIGMA].concat()).unwrap();
    let refusal = |theta: ndarray::ArrayView2<f64>| match FLOW.calibrate(
        theta,
        condition.view(),
        None,
        &OPTIONS,
        Threads::ONE,
    ) {
        Err(Error::Argument(message)) => message,
        other => panic!("{other:?}"),
    };
    assert!(refusal(theta.view()).starts_with("row 2 of theta"));
    assert!(refusal(theta.slice(s![..0, ..])).starts_with("theta is empty"));
}
