//! The default engine on problems with known answers. The studies over many seeds are ignored
//! unless asked for.

mod problems;
mod scalar;
mod synthetic;
mod variational;

use exoflow::RetrievalOptions;

use crate::common::known::{Known, Score, without_derivatives};

const REFERENCE_PROBLEMS: [&str; 8] = [
    "linear12",
    "clear7",
    "cloudy6",
    "bimodal7",
    "emission16",
    "wasp43b_dayside",
    "case1",
    "case2_complete",
];

fn most_calls(problem: &Known) -> usize {
    if problem.quantiles.len() <= 9 { 8500 } else { 14_000 }
}

fn solve(name: &str, problem: &Known, options: &RetrievalOptions) -> Score {
    let score = problem.solve(options);
    println!("{name:16} seed {:3} {score}", options.seed);
    score
}

#[test]
fn retrieval_finds_the_needle_and_weighs_it() {
    let Some(problem) = problems::named("bimodal7") else { return };
    // At the usual ESS, sampling noise alone would fail one seed in a few hundred.
    let options = RetrievalOptions { target_ess: Some(4000), ..without_derivatives(1) };
    assert!(solve("bimodal7", &problem, &options).is_right());
}

#[test]
#[ignore = "a study"]
fn retrieval_study_nine_seeds_of_ten_are_right() {
    let mut failures = Vec::new();
    for name in REFERENCE_PROBLEMS {
        let Some(problem) = problems::named(name) else { return };
        let solve_seeds = |label: &str, seeds: u64, derivatives: bool| -> Vec<Score> {
            let options = |seed| RetrievalOptions { seed, derivatives, ..Default::default() };
            (1..=seeds).map(|seed| solve(label, &problem, &options(seed))).collect()
        };
        let plain = solve_seeds(name, 10, false);
        let with_jacobians = solve_seeds(&format!("{name} + J"), 3, true);

        let good = plain.iter().filter(|it| it.is_right() && it.price <= most_calls(&problem));
        let mean_price =
            |scores: &[Score]| scores.iter().map(|it| it.price).sum::<usize>() / scores.len();
        let do_jacobians_help = with_jacobians.iter().all(Score::is_right)
            && mean_price(&with_jacobians) < mean_price(&plain);
        if good.count() < 9 || !do_jacobians_help {
            failures.push(name);
        }
    }
    assert_eq!(failures, [""; 0]);
}

#[test]
#[ignore = "a study"]
fn retrieval_study_the_stated_error_covers_the_truth() {
    let Some(problem) = problems::named("clear7") else { return };
    let mut tensions = Vec::new();
    for seed in 101..=200 {
        let score = problem.solve(&without_derivatives(seed));
        let error = score.posterior.evidence().unwrap().error;
        assert!(error <= 0.05, "seed {seed}: {error}");
        tensions.push(score.ln_z_error.abs() / error);
    }
    let within =
        [1.0, 2.0].map(|limit| tensions.iter().filter(|&&tension| tension <= limit).count());
    println!("of 100 seeds, {within:?} are within one and two stated errors");
    assert!(within[0] >= 55 && within[1] >= 88);
}

#[test]
#[ignore = "a study"]
fn retrieval_study_hard_models_end_right() {
    for name in ["k2_18b_grid", "bent30", "noisy", "jumpy", "half_rejected"] {
        let Some(problem) = problems::named(name) else { return };
        assert!((1..=2).all(|seed| solve(name, &problem, &without_derivatives(seed)).is_right()));
    }
}
