//! The engine that needs only ln L, over many seeds. These studies are ignored unless asked for.

use exoflow::{Method, RetrievalOptions};

use super::{problems, solve};
use crate::common::classics;

const CLASSICS: [&str; 22] = [
    "egg_box",
    "shells2",
    "shells10",
    "rosenbrock2",
    "rosenbrock6",
    "terraces",
    "plateau",
    "top_hat",
    "edge",
    "flat",
    "constant",
    "periodic",
    "heavy_tails",
    "funnel",
    "unequal_peaks",
    "spike",
    "many_peaks",
    "aliases",
    "swapped_lines",
    "sharp",
    "half_rejected",
    "penalised",
];

/// At most one seed in ten may be wrong.
fn study(names: &[&str], seeds: u64) {
    let is_often_wrong = |name: &&&str| {
        let Some(problem) = problems::named(name) else { return false };
        let options =
            |seed| RetrievalOptions { seed, method: Method::Scalar, ..Default::default() };
        let wrong = (1..=seeds).filter(|&seed| !solve(name, &problem, &options(seed)).is_right());
        10 * wrong.count() as u64 > seeds
    };
    assert_eq!(names.iter().filter(is_often_wrong).collect::<Vec<_>>(), [&""; 0]);
}

#[test]
#[ignore = "a study"]
fn scalar_study_of_few_parameters() {
    study(&["cloudy6", "bimodal7", "clear7"], 10);
}

#[test]
#[ignore = "a study"]
fn scalar_study_of_many_parameters() {
    study(&["linear12", "emission16"], 10);
}

#[test]
#[ignore = "a study"]
fn scalar_study_of_real_spectra() {
    study(&["case1", "wasp43b_dayside"], 10);
}

#[test]
#[ignore = "a study"]
fn scalar_study_of_hard_models() {
    study(&["case2_complete", "noisy", "jumpy"], 1);
}

#[test]
#[ignore = "a study"]
fn scalar_study_of_the_classics() {
    let mut failures = Vec::new();
    for name in CLASSICS {
        let problem = classics::named(name);
        for seed in 1..=3 {
            let score = problem.solve(&format!("seed = {seed}"));
            println!("{name:16} seed {seed:3} {score}");
            failures.extend((!score.is_right()).then_some((name, seed)));
        }
    }
    assert_eq!(failures, []);
}
