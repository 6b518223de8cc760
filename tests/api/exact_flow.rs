//! Noisy observations for flows that were trained on exact ones.
//!
//! The parameters are standard normal, and each observable is the sum of two, so p(y) is a bell.

use std::ops::ControlFlow;

use exoflow::{
    Config, Error, Flow, Model, ModelQuantities, Observation, Posterior, Prior, Rejection, Result,
    RetrievalOptions, Threads, Verdict, Weighting,
};
use ndarray::{Array1, Array2, array};
use once_cell::sync::Lazy;

use crate::common::formula::Formula;
use crate::common::*;

/// What a network that trains in a second may miss by, in sd. Leaving out p(y) costs 0.5.
const NETWORK_MISS: f64 = 0.1;
const ON_THE_SLOPE: [f64; 2] = [2.0, 0.5];

/// With a flat prior on the positive side.
fn sums(observables: usize) -> Formula {
    Formula::new(&vec![[0.0, 9.0]; observables + 1], observables, |x, y| {
        y.iter_mut().zip(x.windows(2)).for_each(|(y, pair)| *y = pair[0] + pair[1]);
    })
}

struct WithNormalPrior(Formula);

impl Model for WithNormalPrior {
    fn quantities(&self) -> &ModelQuantities {
        self.0.quantities()
    }

    fn evaluate_point(&self, x: &[f64], y: &mut [f64], _: &mut [f64]) -> Result<(), Rejection> {
        self.0.evaluate_point(x, y, &mut [])
    }

    fn prior(&self) -> Result<Prior> {
        let dim = self.quantities().parameters.len();
        Prior::gaussian(&vec![0.0; dim], &vec![1.0; dim])
    }
}

struct Problem {
    model: WithNormalPrior,
    flow: Flow,
    predictive: Flow,
}

static BELL: Lazy<Problem> = Lazy::new(|| Problem::new(2));

impl Problem {
    fn new(observables: usize) -> Self {
        let model = WithNormalPrior(sums(observables));
        let toml = format!(
            "network = {{ blocks = 4, hidden = [32] }}
            training = {{ epochs = 12, learning_rate = 5e-3, simulations = 500000, \
            parameters = {:?}, observables = {:?} }}",
            &["x0", "x1", "x2"][..=observables],
            &["y0", "y1"][..observables]
        );
        let (mut trainer, go_on) =
            (Config::parse(&toml).unwrap().trainer(), |_| ControlFlow::Continue(()));
        let theta = model.prior().unwrap().sample(40_000, 7).unwrap();
        let y = model.evaluate(theta.view(), Threads::ONE).unwrap().y;
        let flow = trainer.train(theta.view(), y.view(), go_on).unwrap();
        // A bell is learnt at once. Of many epochs that tie, an early and noisy one could be the
        // best.
        trainer.options.epochs = 1;
        let predictive = trainer.train_predictive_on_model(&model, go_on).unwrap();
        Self { model, flow, predictive }
    }

    fn posterior(
        &self,
        observation: &Observation,
        with_model: bool,
        options: &RetrievalOptions,
    ) -> Result<Posterior> {
        let model = with_model.then_some(&self.model as &dyn Model);
        self.flow.posterior_with_predictive(
            &self.predictive,
            observation,
            model,
            options,
            Threads::ONE,
        )
    }

    /// Checks both kinds of result against draws from the prior, weighted by the likelihood.
    fn check(&self, observation: &Observation, options: &RetrievalOptions) {
        let theta = self.model.prior().unwrap().sample(1_000_000, 8).unwrap();
        let y = self.model.evaluate(theta.view(), Threads::ONE).unwrap().y;
        let ln_weights = observation.ln_likelihoods(y.view()).unwrap();
        let ln_z = ln_mean(&ln_weights);
        let weights = Array1::from(ln_weights).exp();
        let (exact, exact_y) = (moments(&theta, &weights), moments(&y, &weights));

        let rough = self.posterior(observation, false, options).unwrap();
        let (miss, ln_z_miss) =
            (worst_miss(&rough, &exact), rough.evidence().unwrap().value - ln_z.value);
        println!(
            "uncorrected: off by {miss:.3} sd, and {ln_z_miss:.3} in ln Z; {}",
            rough.leakage().unwrap()
        );
        assert_eq!(rough.verdict(), Verdict::Unverified, "{rough}");
        assert!(miss < NETWORK_MISS && ln_z_miss.abs() < 0.05, "{rough}");
        // The observables follow from the weights, whatever the network does along y's level sets.
        let y = self.model.evaluate(rough.samples(), Threads::ONE).unwrap().y;
        let miss = worst_of(&moments(&y, &rough.weights().to_vec().into()), &exact_y);
        println!("its observables are off by {miss:.3} sd");
        assert!(miss < 0.05);

        let corrected = self.posterior(observation, true, options).unwrap();
        let (miss, tension) =
            (worst_miss(&corrected, &exact), tension(corrected.evidence().unwrap(), ln_z));
        println!(
            "corrected: off by {miss:.3} sd, and {tension:.1} sigma in ln Z, in {} calls",
            corrected.model_calls()
        );
        assert_eq!(corrected.verdict(), Verdict::Trusted, "{corrected}");
        assert!(miss < 0.035 && tension < 3.5, "{corrected}");
    }
}

/// Each column's weighted mean and standard deviation.
fn moments(theta: &Array2<f64>, weights: &Array1<f64>) -> Vec<(f64, f64)> {
    let moment = |power| theta.powi(power).t().dot(weights) / weights.sum();
    moment(1)
        .iter()
        .zip(moment(2))
        .map(|(&mean, square)| (mean, (square - mean * mean).sqrt()))
        .collect()
}

/// Of any mean or standard deviation, in standard deviations.
fn worst_miss(posterior: &Posterior, exact: &[(f64, f64)]) -> f64 {
    let found: Vec<_> = (0..exact.len()).map(|column| posterior.moments(column).unwrap()).collect();
    worst_of(&found, exact)
}

fn worst_of(found: &[(f64, f64)], exact: &[(f64, f64)]) -> f64 {
    let pairs = found.iter().zip(exact);
    let misses =
        pairs.map(|(found, (mean, sd))| (found.0 - mean).abs().max((found.1 - sd).abs()) / sd);
    misses.fold(0.0, f64::max)
}

fn on_the_slope() -> Observation {
    Observation::new(&ON_THE_SLOPE, &[1.0; 2]).unwrap()
}

fn equation_31() -> RetrievalOptions {
    RetrievalOptions { weighting: Weighting::Equation31, ..Default::default() }
}

#[test]
fn the_weighted_scheme_is_the_posterior_for_every_kind_of_error() {
    let y = ON_THE_SLOPE;
    for observation in [
        on_the_slope(),
        Observation::new(&y, &[0.7, UNSEEN]).unwrap(),
        Observation::new(&y, &[0.5, 200.0]).unwrap(),
        Observation::asymmetric(&y, &[0.3, 1.5], &[1.5, 0.5]).unwrap(),
        Observation::correlated(&y, array![[1.0, -0.7], [-0.7, 1.0]].view()).unwrap(),
    ] {
        BELL.check(&observation, &Default::default());
    }
    BELL.check(&on_the_slope(), &RetrievalOptions { draws_per_condition: 5, ..Default::default() });
}

#[test]
fn one_observable_is_enough() {
    Problem::new(1).check(&Observation::new(&[2.0], &[1.0]).unwrap(), &Default::default());
}

#[test]
fn equation_31_is_what_the_paper_prints_and_not_the_posterior() {
    let (stream, mut theta) =
        (&mut seeded(1), BELL.model.prior().unwrap().sample(200_000, 1).unwrap());
    for mut x in theta.outer_iter_mut() {
        // The shortest move to a given y turns a draw from the prior into one from p(x | y).
        let [y0, y1] = ON_THE_SLOPE.map(|value| value + normal(stream));
        let (first, second) = (y0 - x[0] - x[1], y1 - x[1] - x[2]);
        x += &(array![2.0 * first - second, first + second, 2.0 * second - first] / 3.0);
    }
    let as_printed = moments(&theta, &Array1::ones(theta.nrows()));
    let found = BELL.flow.posterior(&on_the_slope(), None, &equation_31(), Threads::ONE).unwrap();
    let weighted = BELL.posterior(&on_the_slope(), false, &Default::default()).unwrap();
    let misses = [&found, &weighted].map(|posterior| worst_miss(posterior, &as_printed));
    println!("Eq. 31 is off by {:.3} sd, and the posterior is {:.3} from it", misses[0], misses[1]);
    assert!(misses[0] < NETWORK_MISS && misses[1] > 0.4);
    assert!(found.explanation().starts_with("unverified: these draws follow Eq. 31"));
    assert!(matches!(found.evidence(), Err(Error::Unavailable(why)) if why.contains("p(y)")));

    // This model's prior rejects what is negative.
    let cut =
        BELL.flow.posterior(&on_the_slope(), Some(&sums(2)), &equation_31(), Threads::ONE).unwrap();
    let negative = theta.outer_iter().filter(|x| x.iter().any(|&x| x < 0.0)).count();
    assert!((cut.leakage().unwrap().parameters - negative as f64 / 2e5).abs() < 0.015, "{cut}");
    assert!(cut.samples().iter().all(|&x| x >= 0.0) && cut.verdict() == Verdict::OutOfRange);
}

#[test]
fn half_of_an_error_bar_on_the_edge_of_the_training_range_is_lost() {
    let edge = BELL.flow.description().observable_ranges[0][1];
    let observation = Observation::new(&[edge, edge / 2.0], &[0.3; 2]).unwrap();
    let posterior = BELL.posterior(&observation, false, &to_ess(3000)).unwrap();
    assert!((posterior.leakage().unwrap().observables - 0.5).abs() < 0.02, "{posterior}");
}

#[test]
fn a_file_and_threads_change_no_bit() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("predictive.safetensors");
    BELL.predictive.save(&path).unwrap();
    let config = Config::parse(&format!("retrieval.predictive = {path:?}")).unwrap();
    let expected = BELL.posterior(&on_the_slope(), false, &Default::default()).unwrap();
    let found = BELL.flow.posterior(&on_the_slope(), None, config.retrieval(), threads(3));
    assert!(found.unwrap() == expected);
    assert!(Posterior::from_bytes(&expected.to_bytes().unwrap()).unwrap() == expected);
}

#[test]
fn what_training_never_saw_ends_within_the_budget_and_is_doubted() {
    let options = RetrievalOptions { max_model_calls: Some(20_000), ..Default::default() };
    // The first is outside the training range. The second is inside it, and far from every row.
    let [far, strange] =
        [[30.0, 1.0], [5.0, -5.0]].map(|y| Observation::new(&y, &[0.1; 2]).unwrap());
    for observation in [&far, &strange] {
        let rough = BELL.posterior(observation, false, &options).unwrap();
        assert_eq!(rough.verdict(), Verdict::OutOfRange, "{rough}");
        assert!(rough.weights().len() <= 20_000);
    }
    assert_eq!(BELL.posterior(&far, true, &options).unwrap().verdict(), Verdict::Misfit);
}

#[test]
fn refusals_give_the_remedy() {
    let Problem { flow, .. } = &*BELL;
    let (one, plain) = (Threads::ONE, RetrievalOptions::default());
    let partial = Observation::new(&[0.3, 0.0], &[0.1, UNSEEN]).unwrap();
    let far = Observation::new(&[9.0, 9.0], &[0.1; 2]).unwrap();
    for (outcome, words) in [
        (flow.posterior(&on_the_slope(), None, &plain, one), "exoflow_flow_train_predictive"),
        (flow.posterior(&partial, None, &equation_31(), one), "leaves out y1"),
        (flow.posterior(&far, None, &equation_31(), one), "100.0 % of the error bars' draws"),
        (flow.posterior_with_predictive(flow, &far, None, &plain, one), "it must draw y0, y1"),
        (FLOW.posterior(&k2_111b(), None, &equation_31(), one), "knows noisy ones"),
    ] {
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}
