//! The toy model of section 3: a flat prior on a triangle, a linear map, and a cut on y2.

use std::ops::ControlFlow;

use exoflow::{Config, Marginal, Model, Observation, Posterior, Threads, Verdict};
use ndarray::Axis;

use crate::common::formula::Formula;
use crate::common::*;

/// Of x1, x2, y1 and y2.
const PAPER: [f64; 4] = [0.026, 0.022, 0.023, 0.046];
const TARGET: f64 = 0.02;
const RECIPE: &str = "
    retrieval.target_ess = 50000
    network = { blocks = 4, hidden = [32, 32] }
    [training]
    epochs = 20
    learning_rate = 5e-3
    parameters = ['x0', 'x1']
    observables = ['y0', 'y1']";

fn triangle() -> Formula {
    let slope = 3_f64.sqrt();
    Formula::new(&[[0.0, 1.0], [0.0, slope / 2.0]], 2, move |x, y| {
        y.copy_from_slice(&[x[0], x[0] + 2.0 * x[1]]);
        if x[1] > slope * x[0].min(1.0 - x[0]) || y[1] > 1.4 {
            y.fill(f64::NAN);
        }
    })
}

fn marginals(posterior: &Posterior) -> [Marginal; 4] {
    let x = posterior.resample(posterior.weights().len(), 1).unwrap();
    let y2 = &x.column(0) + 2.0 * &x.column(1);
    [x.column(0), x.column(1), x.column(0), y2.view()].map(|draws| Marginal::new(draws).unwrap())
}

#[test]
#[ignore = "long"]
fn the_triangle_matches_metropolis() {
    let (model, go_on) = (triangle(), |_| ControlFlow::Continue(()));
    let observation = Observation::new(&[0.4, 1.3], &[0.1, 0.1]).unwrap();
    let chains = by_metropolis(&model, observation.clone(), "target_ess = 50000");
    assert_eq!(chains.verdict(), Verdict::Trusted);
    let exact = marginals(&chains);

    let mut config = Config::parse(RECIPE).unwrap();
    let theta = model.prior().unwrap().sample(400_000, 1).unwrap();
    let y = model.evaluate(theta.view(), Threads::ONE).unwrap().y;
    let inside: Vec<usize> = (0..y.nrows()).filter(|&row| !y[[row, 0]].is_nan()).collect();
    let [theta, y] = [theta, y].map(|table| table.select(Axis(0), &inside));
    let flow = config.trainer().train(theta.view(), y.view(), go_on).unwrap();
    let predictive = config.trainer().train_predictive(y.view(), go_on).unwrap();

    println!("Hellinger distances of x1, x2, y1 and y2\n{PAPER:.3?} in the paper");
    let mut worst = 0.0_f64;
    for (name, weighting, model, is_judged) in [
        ("Eq. 31, with the model's rejections", "equation_31", Some(&model as &dyn Model), true),
        ("p(y), corrected by the model", "predictive", Some(&model), true),
        // Nothing tells it where the triangle's sloping sides are.
        ("p(y), with no model", "predictive", None, false),
    ] {
        config.update(&format!("retrieval.weighting = '{weighting}'")).unwrap();
        let options = config.retrieval();
        let found =
            flow.posterior_with_predictive(&predictive, &observation, model, options, Threads::ONE);
        let found = marginals(&found.unwrap());
        let distances: [f64; 4] =
            std::array::from_fn(|index| found[index].hellinger(&exact[index]));
        println!("{distances:.3?} by {name}");
        if is_judged {
            worst = distances.into_iter().fold(worst, f64::max);
        }
    }
    assert!(worst <= TARGET);
}
