//! The long studies behind docs/accuracy.md. `make validate` runs them, and prints their figures.

mod common;
mod simulation_based;

use common::*;
use exoflow::interior::InteriorSettings;
use exoflow::{Estimate, Model, Observation, RetrievalOptions, Threads, Verdict};
use ndarray::Array2;
use rand::Rng;

const MASS_RANGE: [f64; 2] = [0.5, 15.0];

fn percentiles(mut values: Vec<f64>) -> [f64; 3] {
    values.sort_by(f64::total_cmp);
    [1, 10, 50].map(|percent| values[values.len() * percent / 100])
}

#[test]
#[ignore = "long"]
fn no_prior_draw_fails() {
    let theta = MODEL.prior().unwrap().sample(1_000_000, 11).unwrap();
    let evaluation = MODEL.evaluate(theta.view(), threads(2)).unwrap();
    assert!(evaluation.derived.iter().all(|value| value.is_finite() && *value >= 0.0));
}

#[test]
#[ignore = "long"]
fn the_default_solver_keeps_its_tolerances() {
    for (surface_pressure_pa, surface_temperature_k, steps_k, planets) in [
        (1e5, 300.0, [0.0, 0.0], 20_000),
        (1e5, 300.0, [1300.0, 800.0], 2000),
        (1e7, 500.0, [0.0, 0.0], 2000),
        (1e8, 1000.0, [0.0, 0.0], 2000),
        (1e8, 1500.0, [0.0, 0.0], 2000),
    ] {
        let [mantle_temperature_step_k, core_temperature_step_k] = steps_k;
        let settings = InteriorSettings {
            surface_pressure_pa,
            surface_temperature_k,
            mantle_temperature_step_k,
            core_temperature_step_k,
            ..Default::default()
        };
        let [total, mantle, core] =
            worst_solver_errors(&settings, awkward_planets(planets, 12).view());
        println!(
            "{surface_pressure_pa:e} Pa, {surface_temperature_k} K, steps {steps_k:?}: \
             worst errors {total:.1e}, {mantle:.1e}, {core:.1e}"
        );
        assert!(total <= 2e-4 && mantle <= 2e-3 && core <= 2e-3);
    }
}

/// Planets from the prior, measured with errors from 0.5 % to 40 %, and a quarter of ratios unseen.
fn measured_planets(count: usize, seed: u64) -> Vec<Observation> {
    let stream = &mut seeded(seed);
    let theta = MODEL.prior().unwrap().sample(count, seed).unwrap();
    let truths = MODEL.evaluate(theta.view(), Threads::ONE).unwrap().y;
    let measure = |truth: ndarray::ArrayView1<f64>| {
        let mut sigma = truth.mapv(|value| value * 0.005 * 80.0_f64.powf(stream.random()));
        let y = &truth + &sigma.mapv(|sigma| sigma * normal(stream));
        for ratio in [2, 3] {
            if stream.random_bool(0.25) {
                sigma[ratio] = UNSEEN;
            }
        }
        Observation::new(&y.to_vec(), &sigma.to_vec()).unwrap()
    };
    truths.rows().into_iter().map(measure).collect()
}

#[test]
#[ignore = "long"]
fn the_network_is_efficient_across_its_range() {
    let (mut efficiencies, mut doubted, mut worst_error) = (Vec::new(), 0, 0.0_f64);
    for observation in measured_planets(1000, 13) {
        let posterior =
            FLOW.posterior(&observation, Some(&*MODEL), &Default::default(), threads(2)).unwrap();
        efficiencies.push(posterior.ess() / posterior.model_calls() as f64);
        doubted += usize::from(posterior.verdict() != Verdict::Trusted);
        worst_error = worst_error.max(posterior.evidence().unwrap().error);
    }
    let [rare, low, median] = percentiles(efficiencies);
    println!("ESS per draw: median {median:.2}, 10 % below {low:.2}, 1 % below {rare:.2}");
    println!("{doubted} of 1000 not trusted; the largest error of ln Z is {worst_error:.3}");
    assert!(median >= 0.4 && doubted <= 10 && worst_error <= 0.03);
}

/// Draws the mass around its measurement and the rest from the prior, with no network.
fn ln_z_without_the_network(observation: &Observation, mass: f64, sigma: f64) -> Estimate {
    const DRAWS: usize = 2_000_000;
    let window = [(mass - 5.0 * sigma).max(MASS_RANGE[0]), (mass + 5.0 * sigma).min(MASS_RANGE[1])];
    let share = (window[1] - window[0]) / (MASS_RANGE[1] - MASS_RANGE[0]);
    let mut theta: Array2<f64> = MODEL.prior().unwrap().sample(DRAWS, mass.to_bits()).unwrap();
    theta.column_mut(0).mapv_inplace(|draw| window[0] + (draw - MASS_RANGE[0]) * share);
    let y = MODEL.evaluate(theta.view(), threads(2)).unwrap().y;
    let mean = ln_mean(&observation.ln_likelihoods(y.view()).unwrap());
    Estimate { value: mean.value + share.ln(), ..mean }
}

#[test]
#[ignore = "long"]
fn the_evidence_is_right_across_the_range() {
    let planets = [
        [0.6, 0.3, 0.0, 0.1, 0.42, 0.52],
        [1.0, 0.325, 0.0, 0.0, 0.423, 0.519],
        [1.5, 0.2, 0.65, 0.2, 0.4, 0.5],
        [3.0, 0.9, 0.0, 0.05, 0.45, 0.3],
        [5.0, 0.05, 0.2, 0.4, 0.35, 0.6],
        [8.0, 0.3, 0.0, 0.3, 0.49, 0.3],
        [12.0, 0.1, 0.69, 0.2, 0.4, 0.4],
        [14.8, 0.6, 0.0, 0.1, 0.4, 0.2],
    ];
    let shares = [[0.2, 0.08, 0.3, 0.3], [0.03, 0.01, 0.1, 0.15], [0.01, 0.005, UNSEEN, UNSEEN]];
    let mut tensions = Vec::new();
    for (theta, shares) in planets.iter().flat_map(|theta| shares.map(|shares| (theta, shares))) {
        let (y, _) = solve(&MODEL, theta);
        let sigma: [f64; 4] = std::array::from_fn(|index| shares[index] * y[index]);
        let observation = Observation::new(&y, &sigma).unwrap();
        let posterior = corrected(&observation, &Default::default());
        let (found, plain) =
            (posterior.evidence().unwrap(), ln_z_without_the_network(&observation, y[0], sigma[0]));
        println!("{theta:?} {shares:?}: {found:.3?} against {plain:.3?}");
        assert!(posterior.verdict() == Verdict::Trusted && found.error <= 0.03);
        tensions.push(tension(found, plain));
    }
    let worst = tensions.iter().copied().fold(0.0, f64::max);
    println!("the worst of {} tensions is {worst:.2} sigma", tensions.len());
    assert!(worst <= 3.0);
}

#[test]
#[ignore = "long"]
fn the_stated_error_of_the_evidence_is_honest() {
    let dry_and_narrow =
        Observation::new(&[1.0, 0.975, 0.86, 1.05], &[0.01, 0.005, 0.02, 0.02]).unwrap();
    for observation in [k2_111b(), dry_and_narrow] {
        let truth = corrected(&observation, &RetrievalOptions { seed: 0, ..to_ess(1_000_000) })
            .evidence()
            .unwrap();
        let tensions: Vec<f64> = (1..=200)
            .map(|seed| corrected(&observation, &RetrievalOptions { seed, ..to_ess(2000) }))
            .map(|posterior| tension(posterior.evidence().unwrap(), truth))
            .collect();
        let [one, two] =
            [1.0, 2.0].map(|sigmas| tensions.iter().filter(|&&tension| tension <= sigmas).count());
        println!("of 200 seeds, {one} are within 1 sigma and {two} within 2");
        assert!(one >= 115 && two >= 180);
    }
}
