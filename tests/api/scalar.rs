//! The engine that needs only ln L. `tests/c/likelihood.c` has its bad likelihoods and checkpoints.

use exoflow::Verdict;
use rand::Rng;

use crate::common::classics::{self, Classic};
use crate::common::{normal, seeded};

fn assert_right(problem: &Classic, keys: &str) {
    let score = problem.solve(&format!("target_ess = 2000\n{keys}"));
    assert!(score.is_right(), "{score}");
}

#[test]
fn a_spike_is_weighed_against_the_slab_beneath_it() {
    assert_right(&classics::named("spike"), "");
}

#[test]
fn a_peak_across_the_seams_is_one_peak() {
    assert_right(&classics::named("periodic"), "");
}

#[test]
fn a_huge_penalty_over_most_of_the_prior_does_no_harm() {
    assert_right(&classics::named("penalised"), "");
}

#[test]
fn the_search_goes_on_until_it_has_every_alias() {
    assert_right(&classics::named("aliases"), "");
}

#[test]
fn a_search_that_ends_while_it_still_finds_peaks_says_so() {
    let posterior =
        classics::named("many_peaks").solve("scouts = 20\nmax_model_calls = 3000").posterior;
    assert!(posterior.explanation().contains("others are likely to be missing"), "{posterior}");
}

#[test]
fn a_small_accepted_share_is_measured_in_few_calls() {
    // ln L is zero wherever it is defined.
    let problem = Classic { ln_z: 0.0, ..classics::named("top_hat") };
    let score = problem.solve("rejected = 'outside_prior'");
    assert!(score.is_right() && score.price < 20_000, "{score}");
}

#[test]
fn noise_that_would_bias_ln_z_is_named() {
    let Classic { ln_l, ln_z, quantiles, periodic } = classics::named("one_dimension");
    let noisy = move |u: &[f64]| ln_l(u) + normal(&mut seeded(u[0].to_bits()));
    let posterior =
        Classic { ln_l: Box::new(noisy), ln_z, quantiles, periodic }.solve("").posterior;
    assert_eq!(posterior.verdict(), Verdict::NotConverged);
    assert!(posterior.explanation().contains("ln L is noisy"), "{posterior}");
}

#[test]
fn a_run_that_any_budget_cuts_short_says_so_and_can_go_on() {
    let problem = classics::named("one_dimension");
    let calls = problem.solve("").price;
    let stream = &mut seeded(1);
    for budget in [stream.random_range(1000..calls / 2), calls - 700] {
        let mut retrieval =
            problem.finish(problem.retrieval(&format!("max_model_calls = {budget}")));
        assert_eq!(retrieval.posterior().unwrap().verdict(), Verdict::NotConverged, "{budget}");
        retrieval.extend(None, Some(10 * calls)).unwrap();
        let posterior = problem.finish(retrieval).posterior().unwrap();
        assert_eq!(posterior.verdict(), Verdict::Trusted, "{budget}");
        assert!((posterior.evidence().unwrap().value - problem.ln_z).abs() < 0.1);
    }
}
