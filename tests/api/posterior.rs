use std::ops::ControlFlow;

use exoflow::interior::{Interior, InteriorSettings};
use exoflow::{
    Config, Error, Estimate, Flow, Marginal, Model, ModelQuantities, Observation, Prior, Quantity,
    Rejection, RetrievalOptions, Threads, Verdict,
};
use ndarray::{Array2, array};

use crate::atmosphere::PLANET;
use crate::common::atmosphere::{PPM, atmosphere, depths};
use crate::common::*;

#[test]
fn k2_111b_matches_the_exact_posterior() {
    let posterior = corrected(&k2_111b(), &to_ess(200_000));
    let (ln_z, elbo) = (posterior.evidence().unwrap(), posterior.elbo().unwrap());
    assert_eq!(posterior.verdict(), Verdict::Trusted);
    assert!(
        posterior.ess() >= 200_000.0 && posterior.ess() >= 0.5 * posterior.model_calls() as f64
    );
    assert!(
        worst_quantile_error(&posterior, include_str!("../data/k2_111b_posterior.csv")) <= 0.05
    );
    assert!((0.0..0.1).contains(&(ln_z.value - elbo.value)));

    for (column, raw) in uncorrected_k2_111b(50_000).columns().into_iter().enumerate() {
        let exact = posterior.marginal(column).unwrap();
        assert!(Marginal::new(raw).unwrap().hellinger(&exact) <= 0.05);
    }
}

#[test]
fn every_value_of_a_posterior_is_finite() {
    let no_ratios = Observation::new(&K2_111B, &[0.765, 0.1, UNSEEN, 999.0]).unwrap();
    for (seed, observation) in (1..=6).zip([k2_111b(), no_ratios].iter().cycle()) {
        let posterior = corrected(observation, &RetrievalOptions { seed, ..Default::default() });
        assert!(posterior.samples().iter().all(|value| value.is_finite()));
        assert!(posterior.verdict() == Verdict::Trusted && posterior.model_calls() < 15_000);
        assert!((posterior.weights().iter().sum::<f64>() - 1.0).abs() < 1e-8);
    }
}

#[test]
fn a_planet_that_the_model_made_is_never_a_misfit() {
    let hot = InteriorSettings {
        surface_pressure_pa: 1e8,
        surface_temperature_k: 1500.0,
        ..Default::default()
    };
    let model = Interior::new(&hot).unwrap();
    let mut planets = awkward_planets(30, 5);
    planets.row_mut(0).assign(&array![0.6, 0.3, 0.5, 0.1, 0.42, 0.5]);
    planets.row_mut(1).assign(&array![14.0, 0.02, 0.66, 0.1, 0.42, 0.5]);
    for theta in planets.rows() {
        let (y, _) = solve(&model, &theta.to_vec());
        let observation = Observation::new(&y, &y.map(|value| 0.005 * value)).unwrap();
        let options = RetrievalOptions { max_model_calls: Some(5000), ..to_ess(1) };
        let posterior = FLOW.posterior(&observation, Some(&model), &options, Threads::ONE).unwrap();
        match posterior.verdict() {
            Verdict::Trusted => assert!(posterior.ess() >= 1000.0),
            verdict => assert_eq!(verdict, Verdict::NotConverged, "{theta}"),
        }
    }
}

#[test]
fn draws_that_the_model_cannot_solve_make_it_incomplete() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "1e4 200 1000 0\n1e4 999 1000 0\n3e11 200 4000 0\n3e11 999 4000 0")
        .unwrap();
    let shallow = InteriorSettings { water_table: Some(file.path().into()), ..Default::default() };
    let model = Interior::new(&shallow).unwrap();
    let posterior = FLOW.posterior(&k2_111b(), Some(&model), &to_ess(10), threads(2)).unwrap();
    assert_eq!(posterior.verdict(), Verdict::Incomplete);
    assert!(posterior.explanation().contains("equation of state ends at 3.000e11 Pa"));
}

#[test]
fn a_posterior_beyond_the_opacity_tables_is_out_of_range_and_has_the_models_warnings() {
    let parameters = format!("{PLANET}temperature_k = [1000, 4000]\nlog10_vmr_H2O = [-4, -2]");
    let model = atmosphere("transit", "layers = 20", &parameters);
    let config = Config::parse("training = { simulations = 200, epochs = 1, sigmas = 3e-4 }");
    let trained = config.unwrap().trainer().train_on_model(&*model, |_| ControlFlow::Continue(()));
    let flow = trained.unwrap();
    // The tables end at 2950 K.
    for (temperature_k, verdict) in [(1500.0, Verdict::Trusted), (3600.0, Verdict::OutOfRange)] {
        let y = depths(&*model, &[temperature_k, -3.0]);
        let observation = Observation::new(&y, &vec![300.0 * PPM; y.len()]).unwrap();
        let posterior =
            flow.posterior(&observation, Some(&*model), &to_ess(1), Threads::ONE).unwrap();
        assert_eq!(posterior.verdict(), verdict, "{posterior}");
        let blames_tables = posterior.remarks()[0].contains("beyond the model's tables");
        assert_eq!(blames_tables, verdict == Verdict::OutOfRange, "{posterior}");
        assert!(!model.warnings().is_empty() && posterior.remarks().ends_with(model.warnings()));
    }
}

#[test]
fn the_evidence_matches_a_plain_prior_average() {
    let wide = [1.5, 0.15, 0.5, 0.7];
    let correlated =
        Array2::from_shape_fn((4, 4), |(i, j)| wide[i] * wide[j] * if i == j { 1.0 } else { 0.8 });
    let observations = [
        Observation::new(&K2_111B, &wide),
        Observation::new(&[1.0, 0.98, 0.0, 0.0], &[0.3, 0.08, UNSEEN, UNSEEN]),
        Observation::new(&[14.0, 1.55, 0.05, 0.0], &[2.0, 0.08, 0.05, UNSEEN]),
        Observation::new(&[0.0, 2.3, -0.1, 0.3], &[UNSEEN, 0.1, 0.3, 0.2]),
        Observation::new(&[0.0; 4], &[UNSEEN; 4]),
        Observation::asymmetric(&K2_111B, &[0.4, 0.3, 0.2, 1.2], &[2.5, 0.05, 0.9, 0.2]),
        Observation::correlated(&K2_111B, correlated.view()),
    ];
    let warm = InteriorSettings {
        surface_pressure_pa: 1e8,
        surface_temperature_k: 1000.0,
        ..Default::default()
    };
    for model in [&*MODEL, &Interior::new(&warm).unwrap()] {
        let theta = model.prior().unwrap().sample(300_000, 1).unwrap();
        let y = model.evaluate(theta.view(), threads(2)).unwrap().y;
        for (index, observation) in observations.iter().enumerate() {
            let observation = observation.as_ref().unwrap();
            let posterior =
                FLOW.posterior(observation, Some(model), &to_ess(5000), Threads::ONE).unwrap();
            let found = posterior.evidence().unwrap();
            let plain = ln_mean(&observation.ln_likelihoods(y.view()).unwrap());
            assert_eq!(posterior.verdict(), Verdict::Trusted, "case {index}");
            assert!(found.error <= 0.03 && plain.error < 0.06, "case {index}: {plain:?}");
            assert!(tension(found, plain) < 3.5, "case {index}: {found:?} against {plain:?}");
        }
    }
}

#[test]
fn planets_that_the_model_cannot_make_are_named_promptly() {
    for (y, sigma, verdict) in [
        ([5.0, 0.9, 0.0, 0.0], [0.2, 0.02, UNSEEN, UNSEEN], Verdict::Misfit),
        ([5.29, 1.0, 1.82, 2.51], K2_111B_SIGMA, Verdict::Misfit),
        ([5.0, 4.0, 1.0, 1.0], [0.5, 0.1, 0.2, 0.2], Verdict::Misfit),
        ([5.0, 1.7, 1.0, 4.0], [0.3, 0.05, 0.1, 0.3], Verdict::Misfit),
        ([40.0, 2.5, 1.0, 1.0], [4.0, 0.1, 0.2, 0.2], Verdict::Misfit),
        ([3e25, 1e7, 1.0, 1.0], [1e24, 1e5, 1.0, 1.0], Verdict::Misfit),
        ([20.0, 2.6, 0.0, 0.0], [3.0, 0.1, UNSEEN, UNSEEN], Verdict::OutOfRange),
        ([40.0, 2.5, 0.0, 0.0], [16.0, 0.2, UNSEEN, UNSEEN], Verdict::OutOfRange),
    ] {
        let posterior = corrected(&Observation::new(&y, &sigma).unwrap(), &Default::default());
        assert_eq!(posterior.verdict(), verdict, "{y:?}");
        assert!(posterior.model_calls() < 60_000, "{y:?}");
    }
}

#[test]
fn without_the_model_nothing_is_vouched_for() {
    let uncorrected = |observation: &Observation| {
        FLOW.posterior(observation, None, &Default::default(), Threads::ONE)
    };
    let posterior = uncorrected(&k2_111b()).unwrap();
    assert_eq!((posterior.verdict(), posterior.ess()), (Verdict::Unverified, 10_000.0));
    assert!(matches!(posterior.elbo(), Err(Error::Unavailable(_))));

    for (y, sigma) in [([40.0, 2.5, 1.0, 1.0], K2_111B_SIGMA), (K2_111B, [1e-3; 4])] {
        let posterior = uncorrected(&Observation::new(&y, &sigma).unwrap()).unwrap();
        assert_eq!(posterior.verdict(), Verdict::OutOfRange);
    }
    let lopsided = Observation::asymmetric(&K2_111B, &K2_111B_SIGMA, &[1.0; 4]).unwrap();
    assert!(uncorrected(&lopsided).unwrap_err().to_string().contains("give the model"));
}

#[test]
fn the_budget_is_kept_and_a_shortfall_is_the_verdict() {
    for budget in [1000, 2049, 30_000] {
        let options = RetrievalOptions { max_model_calls: Some(budget), ..to_ess(40_000) };
        let posterior = corrected(&k2_111b(), &options);
        assert_eq!((posterior.verdict(), posterior.model_calls()), (Verdict::NotConverged, budget));
    }
}

#[test]
fn one_seed_gives_one_posterior_at_any_thread_count() {
    let narrow = Observation::new(&[3.0, 1.5, 0.9, 1.1], &[0.005, 0.002, 0.2, UNSEEN]).unwrap();
    for observation in [k2_111b(), narrow] {
        let serial = corrected(&observation, &to_ess(3000));
        assert_eq!(serial.verdict(), Verdict::Trusted);
        assert!(
            FLOW.posterior(&observation, Some(&*MODEL), &to_ess(3000), threads(3)).unwrap()
                == serial
        );
        assert!(corrected(&observation, &RetrievalOptions { seed: 2, ..to_ess(3000) }) != serial);
    }
}

/// y = (a + b, a + 2 b). It rejects every point with a above 2.
struct HalfLinear(ModelQuantities, Prior);

impl HalfLinear {
    fn new(prior: Prior) -> Self {
        let named = |names: [&str; 2]| names.map(|name| Quantity::new(name, "")).to_vec();
        let (parameters, observables) = (named(["a", "b"]), named(["u", "v"]));
        Self(ModelQuantities { parameters, observables, ..Default::default() }, prior)
    }

    fn untrained_flow(&self) -> exoflow::Result<Flow> {
        let config =
            Config::parse("training = { simulations = 50, epochs = 1, learning_rate = 1e-9 }");
        config?.trainer().train_on_model(self, |_| ControlFlow::Continue(()))
    }
}

impl Model for HalfLinear {
    fn quantities(&self) -> &ModelQuantities {
        &self.0
    }

    fn evaluate_point(&self, theta: &[f64], y: &mut [f64], _: &mut [f64]) -> Result<(), Rejection> {
        y.copy_from_slice(&[theta[0] + theta[1], theta[0] + 2.0 * theta[1]]);
        if theta[0] > 2.0 { Err(Rejection::Unphysical("a is above 2".into())) } else { Ok(()) }
    }

    fn prior(&self) -> exoflow::Result<Prior> {
        Ok(self.1.clone())
    }
}

#[test]
fn a_useless_flow_costs_calls_and_not_correctness() {
    let model = HalfLinear::new(Prior::uniform(&[1.0; 2], &[3.0; 2]).unwrap());
    let untrained = model.untrained_flow().unwrap();

    // The truth lies on the edge of what is rejected, and the map's determinant is 1.
    let observation =
        Observation::correlated(&[4.0, 6.0], array![[4e-4, 1e-4], [1e-4, 9e-4]].view()).unwrap();
    let exact = Estimate { value: (0.5_f64 / 4.0).ln(), error: 0.0 };
    let posterior =
        untrained.posterior(&observation, Some(&model), &Default::default(), Threads::ONE).unwrap();
    assert_eq!(posterior.verdict(), Verdict::Trusted);
    assert!(tension(posterior.evidence().unwrap(), exact) < 3.0, "{:?}", posterior.evidence());
    assert!(posterior.samples().column(0).iter().all(|&a| a <= 2.0));

    let few_calls = RetrievalOptions { max_model_calls: Some(5000), ..Default::default() };
    let starved =
        untrained.posterior(&observation, Some(&model), &few_calls, Threads::ONE).unwrap();
    assert_eq!(starved.verdict(), Verdict::NotConverged);
    let mismatched = untrained.posterior(&observation, Some(&*MODEL), &few_calls, Threads::ONE);
    assert!(mismatched.unwrap_err().to_string().contains("the flow has a, b"));
}

#[test]
fn a_flow_weighs_by_a_prior_that_is_not_flat() {
    let gaussian = Prior::gaussian(&[3.0], &[0.3]).unwrap();
    let model =
        HalfLinear::new(Prior::log_uniform(&[0.1], &[2.0]).unwrap().join(&gaussian).unwrap());
    let flow = Flow::from_bytes(&model.untrained_flow().unwrap().to_bytes().unwrap()).unwrap();
    let observation = Observation::new(&[4.6, 8.0], &[0.2, 0.3]).unwrap();
    let posterior =
        flow.posterior(&observation, Some(&model), &to_ess(30_000), Threads::ONE).unwrap();

    // By the midpoint rule on a grid of 3000 by 3000.
    let exact = Estimate { value: -2.024_69, error: 0.0 };
    assert!(tension(posterior.evidence().unwrap(), exact) < 3.0, "{posterior}");
}

#[test]
fn a_flow_refuses_a_transform_and_an_inflation_by_name() {
    let own = Prior::from_transform(2, |cube, theta| {
        theta.copy_from_slice(cube);
        Ok(())
    });
    let (model, seen) =
        (HalfLinear::new(own.unwrap()), Observation::new(&[1.0; 2], &[0.1; 2]).unwrap());
    let refusal =
        model.untrained_flow().unwrap().posterior(&seen, Some(&model), &to_ess(1), Threads::ONE);
    assert!(refusal.unwrap_err().to_string().contains("transform of the host's own"));

    let inflated = k2_111b().with_inflation(1.0, 3.0).unwrap();
    let refusal = FLOW.posterior(&inflated, Some(&*MODEL), &to_ess(1), Threads::ONE).unwrap_err();
    assert!(refusal.to_string().contains("error inflation"));
}

#[test]
fn a_bayes_factor_needs_the_same_values() {
    let posterior = corrected(&k2_111b(), &to_ess(1));
    let wider = Observation::new(&K2_111B, &K2_111B_SIGMA.map(|sigma| 1.5 * sigma)).unwrap();
    let wider = corrected(&wider, &to_ess(1));
    let gain = posterior.evidence().unwrap().value - wider.evidence().unwrap().value;
    assert_eq!(posterior.compare(&wider, 1.0).unwrap().ln_bayes_factor().value, gain);

    let other = Observation::new(&[5.0, 1.82, 1.82, 2.51], &K2_111B_SIGMA).unwrap();
    let refusal = posterior.compare(&corrected(&other, &to_ess(1)), 1.0).unwrap_err();
    assert!(refusal.to_string().contains("different measured values"));
}
