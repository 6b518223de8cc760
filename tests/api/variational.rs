use std::f64::consts::TAU;
use std::ops::ControlFlow;

use exoflow::{
    Config, Error, Estimate, Flow, Model, Observation, Posterior, Prior, Rejection, Retrieval,
    Threads, Verdict,
};
use ndarray::{Array2, array};

use crate::common::formula::Formula;
use crate::common::*;
use crate::decay::{Decay, SIGMA, retrieval_of};

/// Written by release 0.1. It must open, and mean the same, in every later one.
const VERSION_1: &[u8] = include_bytes!("../data/variational_v1.safetensors");
const BRIEF: &str =
    "variational = { layers = 2, hidden = [6], annealing_steps = 20, max_steps = 120 }\n";

fn toml(keys: &str) -> String {
    format!("[retrieval]\nmethod = 'variational'\nscouts = 8\n{keys}")
}

fn finished(model: &dyn Model, prior: Prior, observation: Observation, keys: &str) -> Retrieval {
    let mut retrieval = retrieval_of(prior, observation, &toml(keys));
    retrieval.run(model).unwrap();
    retrieval
}

fn no_condition() -> Array2<f64> {
    Array2::zeros((1, 0))
}

fn assert_right(posterior: &Posterior, ln_z: f64) {
    let exact = Estimate { value: ln_z, error: 0.002 };
    assert_eq!(posterior.verdict(), Verdict::Trusted, "{posterior}");
    assert!(tension(posterior.evidence().unwrap(), exact) < 3.5, "ln Z is {ln_z}\n{posterior}");
}

fn gap(posterior: &Posterior) -> f64 {
    posterior.evidence().unwrap().value - posterior.elbo().unwrap().value
}

/// By the midpoint rule, for a box in two parameters.
fn grid_ln_z(model: &dyn Model, observation: &Observation) -> f64 {
    const SIDE: usize = 700;
    let bounds = model.prior().unwrap().bounds();
    let theta = Array2::from_shape_fn((SIDE * SIDE, 2), |(row, axis)| {
        let (node, [lower, upper]) = ([row / SIDE, row % SIDE][axis], bounds[axis]);
        lower + (upper - lower) * (node as f64 + 0.5) / SIDE as f64
    });
    let y = model.evaluate(theta.view(), Threads::ONE).unwrap().y;
    ln_mean(&observation.ln_likelihoods(y.view()).unwrap()).value
}

/// A curved ridge that ends in a cliff, as a gas with an upper limit gives.
fn upper_limit() -> (Formula, Observation) {
    let model = Formula::new(&[[-3.0, 3.0], [-12.0, -2.0]], 2, |theta, y| {
        let gas = 10_f64.powf(0.5 * (theta[1] + 6.0));
        y.copy_from_slice(&[theta[0] + 0.4 * gas, gas]);
    });
    (model, Observation::new(&[0.5, 0.0], &[0.1, 1.0]).unwrap())
}

#[test]
fn a_linear_gaussian_problem_has_its_closed_form_in_any_dimension() {
    // The last is narrower than single precision could tell.
    for (dim, sigma) in [(1, 0.3), (4, 0.3), (2, 1e-7)] {
        let model = Formula::new(&vec![[0.0, 1.0]; dim], dim, |theta, y| y.copy_from_slice(theta));
        let prior = Prior::gaussian(&vec![0.0; dim], &vec![1.0; dim]).unwrap();
        let observation = Observation::new(&vec![0.8; dim], &vec![sigma; dim]).unwrap();
        let posterior =
            finished(&model, prior, observation, "target_ess = 2000").posterior().unwrap();

        let variance = 1.0 + sigma * sigma;
        assert_right(&posterior, -0.5 * dim as f64 * (0.64 / variance + (TAU * variance).ln()));
        assert!(gap(&posterior).abs() < 0.05, "{posterior}");
        let (mean, sd) = posterior.moments(dim - 1).unwrap();
        assert!((mean - 0.8 / variance).abs() < 0.1 * sigma);
        assert!((sd * variance.sqrt() / sigma - 1.0).abs() < 0.06);
    }
}

#[test]
fn training_learns_what_the_start_lacks() {
    let (model, observation) = upper_limit();
    let run = |keys| {
        finished(&model, model.prior().unwrap(), observation.clone(), keys).posterior().unwrap()
    };
    let (trained, untrained) =
        (run("target_ess = 10000"), run("variational = { annealing_steps = 0, max_steps = 1 }"));
    assert_right(&trained, grid_ln_z(&model, &observation));
    assert!(gap(&trained) < 0.2 && gap(&untrained) > 10.0, "{trained}\n{untrained}");
    assert!(trained.explanation().contains("the ELBO had stopped rising"));
}

#[test]
fn gradients_serve_as_differences_do_with_an_inflation_and_rejections() {
    let mut model = Decay::new(12);
    model.refusal = |theta| (theta[0] > 4.0).then(|| Rejection::Unphysical("too bright".into()));
    let observation = model.observation(4.0 * SIGMA).with_inflation(0.5, 20.0).unwrap();
    let ln_z = grid_ln_z(&model, &observation);
    for derivatives in [true, false] {
        let keys = format!("derivatives = {derivatives}");
        let retrieval = finished(&model, model.prior().unwrap(), observation.clone(), &keys);
        let posterior = retrieval.posterior().unwrap();
        assert_right(&posterior, ln_z);
        assert!(gap(&posterior) < 0.1, "{posterior}");
        assert_eq!(retrieval.tally().gradients > 0, derivatives);
    }
}

#[test]
fn a_posterior_against_a_wall_of_rejections_is_right() {
    let mut model = Decay::new(12);
    model.refusal = |theta| (theta[0] > 2.0).then(|| Rejection::Unphysical("too bright".into()));
    let posterior = model.posterior(&toml(""));
    assert_right(&posterior, grid_ln_z(&model, &model.observation(SIGMA)));
    assert_eq!(posterior.elbo().unwrap().value, f64::NEG_INFINITY);
}

#[test]
fn a_rejected_finite_difference_does_not_widen_the_start() {
    let model = Formula::new(&[[0.0, 1.0]; 2], 2, |theta, y| y.copy_from_slice(theta))
        .rejecting(|theta| theta[0] > 0.52);
    let observation = Observation::new(&[0.5; 2], &[0.05; 2]).unwrap();
    for seed in 1..=3 {
        let keys = format!("seed = {seed}\nderivatives = false\n{BRIEF}");
        let retrieval = finished(&model, model.prior().unwrap(), observation.clone(), &keys);
        // The wall is 0.4 sigma from the peak, and leaves 65.5 % of it.
        assert_right(&retrieval.posterior().unwrap(), 0.655_f64.ln());
        let tally = retrieval.tally();
        assert!(tally.rejected < tally.calls / 2, "{tally:?}");
    }
}

#[test]
fn a_posterior_too_far_out_in_the_prior_is_out_of_range() {
    let model = Formula::new(&[[0.0, 1.0]], 1, |theta, y| y.copy_from_slice(theta));
    let verdict_at = |value: f64| {
        let prior = Prior::gaussian(&[0.0], &[1.0]).unwrap();
        let observation = Observation::new(&[value], &[0.1]).unwrap();
        finished(&model, prior, observation, BRIEF).posterior().unwrap().verdict()
    };
    assert_eq!(verdict_at(6.5), Verdict::Trusted);
    assert_eq!([-7.2, 7.2].map(verdict_at), [Verdict::OutOfRange; 2]);
}

#[test]
fn a_second_mode_is_weighed_and_doubted() {
    let model = Formula::new(&[[-3.0, 3.0]; 2], 2, |theta, y| {
        y.copy_from_slice(&[theta[0].powi(2), theta[1]])
    });
    let observation = Observation::new(&[4.0, 0.0], &[0.1, 0.1]).unwrap();
    let posterior =
        finished(&model, model.prior().unwrap(), observation.clone(), "").posterior().unwrap();
    assert_eq!(posterior.verdict(), Verdict::NotConverged);
    assert!(posterior.explanation().contains("mode or tail that the flow does not cover"));
    let exact = Estimate { value: grid_ln_z(&model, &observation), error: 0.0 };
    assert!(tension(posterior.evidence().unwrap(), exact) < 3.5, "{posterior}");
    assert!((gap(&posterior) - 2_f64.ln()).abs() < 0.15, "{posterior}");
}

#[test]
fn a_spoiled_flow_fails_the_verdict() {
    let keys = "variational = { learning_rate = 1, annealing_steps = 0, max_steps = 60 }";
    let posterior = Decay::new(12).posterior(&toml(keys));
    assert_eq!(posterior.verdict(), Verdict::NotConverged, "{posterior}");
}

#[test]
fn a_small_budget_is_kept_and_can_be_raised() {
    let model = Decay::new(12);
    let mut retrieval = model.retrieval(&toml("max_model_calls = 1000\nderivatives = false"));
    retrieval.run(&model).unwrap();
    let starved = retrieval.posterior().unwrap();
    assert_eq!((starved.verdict(), starved.model_calls()), (Verdict::NotConverged, 1000));
    retrieval.extend(Some(1500), Some(9000)).unwrap();
    let posterior = model.finish(retrieval);
    assert!(posterior.ess() >= 1500.0);
    // The budget had cut the flow's training short.
    assert!(posterior.explanation().contains("too low to rule out"), "{posterior}");
    assert_eq!(model.take_calls(), posterior.model_calls());
}

#[test]
fn neither_restarts_nor_threads_change_a_bit() {
    let (folder, model) = (tempfile::tempdir().unwrap(), Decay::new(12));
    let expected = model.posterior(&format!("threads = 3\n{}", toml(BRIEF)));
    let resumable = toml(&format!("{BRIEF}checkpoint = {:?}", folder.path().join("run.ckpt")));
    let mut restarts = 0;
    let posterior = loop {
        let mut replies = [ControlFlow::Continue(())].into_iter();
        let mut watcher = |_| replies.next().unwrap_or(ControlFlow::Break(()));
        let mut retrieval = model.retrieval(&resumable);
        match retrieval.run_watched(&model, Some(&mut watcher)) {
            Err(Error::Stopped(_)) => restarts += 1,
            outcome => break outcome.and_then(|()| retrieval.posterior()).unwrap(),
        }
    };
    assert!(restarts > 120 && posterior == expected);

    let changed = model.retrieval(&resumable.replace("layers = 2", "layers = 3")).run(&model);
    assert!(changed.unwrap_err().to_string().contains("to `layers = 3`"));
}

#[test]
fn the_fitted_flow_is_an_ordinary_one() {
    let (model, observation) = upper_limit();
    let prior = model.prior().unwrap();
    let retrieval = finished(&model, prior.clone(), observation.clone(), "");
    let bytes = retrieval.flow().unwrap().to_bytes().unwrap();
    let flow = Flow::from_bytes(&bytes).unwrap();
    assert!(flow.to_bytes().unwrap() == bytes);
    assert_eq!(flow.description().parameters, model.quantities().parameters);
    assert_eq!(
        Config::parse(&flow.description().training).unwrap().retrieval().variational,
        Default::default()
    );

    // Its draws and their density give the evidence, and the density adds up to one.
    let ln_q = |theta: &Array2<f64>| {
        flow.ln_density(theta.view(), no_condition().view(), Threads::ONE).unwrap()
    };
    let theta = flow.sample(50_000, no_condition().view(), 5, Threads::ONE).unwrap();
    let y = model.evaluate(theta.view(), Threads::ONE).unwrap().y;
    let ln_l = ndarray::Array1::from(observation.ln_likelihoods(y.view()).unwrap());
    let ln_volume = 60_f64.ln();
    let ln_z = grid_ln_z(&model, &observation);
    let reweighted = ln_mean(&(ln_l - ln_q(&theta) - ln_volume).to_vec()).value;
    assert!((reweighted - ln_z).abs() < 0.05, "{reweighted} against {ln_z}");
    let ln_mass = ln_mean(&ln_q(&prior.sample(100_000, 1).unwrap()).to_vec()).value + ln_volume;
    assert!(ln_mass.abs() < 0.05, "{ln_mass}");

    // A box from its bounds holds the same evidence, in less volume.
    let bounds = flow.bounds(no_condition().view(), 0.5, Threads::ONE).unwrap();
    let [lower, upper] = [0, 1].map(|side| [bounds[0][side], bounds[1][side]]);
    let box_volume = (upper[0] - lower[0]) * (upper[1] - lower[1]);
    assert!(lower[1] == -12.0 && box_volume < 40.0, "{bounds:?}");
    let narrowed =
        finished(&model, Prior::uniform(&lower, &upper).unwrap(), observation.clone(), "");
    assert_right(&narrowed.posterior().unwrap(), ln_z + ln_volume - box_volume.ln());
}

#[test]
fn a_flow_that_cannot_be_had_says_why() {
    let model = Decay::new(12);
    let own = Prior::from_transform(2, |cube, theta| {
        theta.copy_from_slice(&[5.0 * cube[0], 2.0 * cube[1]]);
        Ok(())
    });
    for (retrieval, words) in [
        (model.retrieval(""), "set retrieval.method"),
        (model.retrieval(&toml("")), "not yet fitted"),
        (finished(&model, own.unwrap(), model.observation(SIGMA), BRIEF), "host's own"),
    ] {
        assert!(matches!(retrieval.flow(), Err(Error::Unavailable(text)) if text.contains(words)));
    }
    for keys in ["samples = 0", "hidden = []", "first_beta = 0.5", "annealing_steps = 5000"] {
        let refusal = Config::parse(&format!("[retrieval.variational]\n{keys}")).unwrap_err();
        assert!(refusal.to_string().starts_with("retrieval.variational."), "{refusal}");
    }
}

#[test]
fn version_1_opens_whole_and_an_impossible_header_does_not() {
    let flow = Flow::from_bytes(VERSION_1).unwrap();
    assert!(flow.to_bytes().unwrap() == VERSION_1);
    let ln_q = flow
        .ln_density(array![[0.4, -7.0]].view(), no_condition().view(), Threads::ONE)
        .unwrap()[0];
    // From the formulas of docs/weight-file.md, in NumPy.
    assert!((ln_q + 1.11917).abs() < 1e-4, "{ln_q}");

    for (from, to, cause) in [
        ("\"ranks\":[0,1]", "\"ranks\":[1,0]", "breaks its own order"),
        ("\"ranks\":[0,1]", "\"ranks\":[0]", "impossible shape"),
        ("\"rows\":[[", "\"rows\":[[1.0,", "scaling"),
        ("\"rows\":[[", "\"rows\":[[-", "scaling"),
    ] {
        let error = Flow::from_bytes(&with_changed_header(VERSION_1, from, to)).err().unwrap();
        assert!(matches!(&error, Error::Format(text) if text.contains(cause)), "{to}: {error}");
    }
}
