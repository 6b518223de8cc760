use std::ops::ControlFlow;

use exoflow::{Error, Observation, Posterior, RetrievalProgress, Verdict};

use crate::common::formula::Formula;
use crate::common::*;
use crate::decay::Decay;

const METROPOLIS: &str = "[retrieval]\nmethod = 'metropolis'\n";

#[test]
fn a_narrow_tilted_gaussian_has_its_moments_and_an_honest_ess() {
    // The sum is known a hundred times better than the difference.
    let model =
        Formula::new(&[[-10.0, 10.0]; 2], 2, |x, y| y.copy_from_slice(&[x[0] + x[1], x[0] - x[1]]));
    let sd = 0.5 * 0.001_f64.hypot(0.1);
    let mut squares = 0.0;
    for seed in 1..=20 {
        let observation = Observation::new(&[3.0, 1.0], &[0.001, 0.1]).unwrap();
        let posterior = by_metropolis(&model, observation, &format!("seed = {seed}"));
        assert_eq!(posterior.verdict(), Verdict::Trusted, "{posterior}");
        assert!(posterior.ess() >= 1000.0 && posterior.model_calls() < 40_000, "{posterior}");
        let (mean, found_sd) = posterior.moments(0).unwrap();
        assert!((found_sd / sd - 1.0).abs() < 0.08, "{posterior}");
        squares += ((mean - 2.0) / sd).powi(2) * posterior.ess();
    }
    // The 0.1 % and 99.9 % points of chi squared. Kish's ESS would give several times too much.
    assert!((5.9..45.3).contains(&squares), "{squares}");
}

#[test]
fn k2_111b_matches_the_exact_posterior() {
    let posterior = by_metropolis(&*MODEL, k2_111b(), "");
    let worst = worst_quantile_error(&posterior, include_str!("../data/k2_111b_posterior.csv"));
    assert_eq!(posterior.verdict(), Verdict::Trusted, "{posterior}");
    // Three times the noise of a 2-sigma quantile at an ESS of 1000.
    assert!(worst <= 0.25, "{worst}");
}

#[test]
fn the_chains_can_be_read_and_survive_a_file() {
    let posterior = Decay::new(12).posterior(METROPOLIS);
    let trace = posterior.trace(0).unwrap();
    assert!((trace.mean().unwrap() - posterior.moments(0).unwrap().0).abs() < 1e-12);
    let stays = trace.outer_iter().map(|chain| chain.to_vec().chunk_by(|a, b| a == b).count());
    assert_eq!((trace.nrows(), stays.sum()), (8, posterior.weights().len()));

    let times = [0, 1].map(|column| posterior.mixing(column).unwrap().autocorrelation_time);
    assert!(relative_error(posterior.ess(), trace.len() as f64 / times[0].max(times[1])) < 1e-9);
    let correlations = posterior.autocorrelation(2, 40).unwrap();
    assert!(correlations[0] == 1.0 && correlations[1] > 0.5 && correlations[39].abs() < 0.1);

    let loaded = Posterior::from_bytes(&posterior.to_bytes().unwrap()).unwrap();
    assert_eq!(loaded, posterior);
    assert!(
        matches!(loaded.evidence(), Err(Error::Unavailable(why)) if why.contains("Metropolis"))
    );
    let no_chain =
        with_changed_header(&posterior.to_bytes().unwrap(), "\"count\":8", "\"count\":0");
    assert!(matches!(Posterior::from_bytes(&no_chain), Err(Error::Format(_))));
}

#[test]
fn chains_in_different_modes_are_doubted() {
    let model = Formula::new(&[[-3.0, 3.0]], 1, |x, y| y[0] = x[0] * x[0]);
    let observation = Observation::new(&[4.0], &[0.05]).unwrap();
    let posterior = by_metropolis(&model, observation, "max_model_calls = 30000");
    assert_eq!(posterior.verdict(), Verdict::NotConverged);
    assert!(posterior.explanation().starts_with("not converged: the chains have not mixed"));
    assert!(
        posterior.ess() < 50.0 && posterior.mixing(0).unwrap().split_r_hat > 2.0,
        "{posterior}"
    );
}

#[test]
fn a_curved_ridge_and_a_false_mode_do_not_hold_the_chains() {
    // The second value rules out the negative root, where half of the chains settle first.
    let model = Formula::new(&[[-3.0, 3.0]; 2], 3, |x, y| {
        y.copy_from_slice(&[x[0] * x[0], x[0], x[1] - x[0].powi(3) / 8.0]);
    });
    let observation = Observation::new(&[4.0, 2.0, 0.0], &[0.05, 0.3, 0.01]).unwrap();
    let posterior = by_metropolis(&model, observation, "");
    assert_eq!(posterior.verdict(), Verdict::Trusted, "{posterior}");
    assert!(posterior.explanation().contains("were moved"), "{posterior}");
    let (mean, sd) = posterior.moments(0).unwrap();
    assert!((mean - 2.0).abs() < 0.002 && (sd / 0.0125 - 1.0).abs() < 0.08, "{posterior}");
}

#[test]
fn chains_find_their_way_out_of_rejected_points() {
    let model =
        Formula::new(&[[0.0, 1.0]], 1, |x, y| y[0] = if x[0] < 0.05 { 0.0 } else { f64::NAN });
    let posterior = by_metropolis(&model, Observation::new(&[0.0], &[1.0]).unwrap(), "");
    let (mean, sd) = posterior.moments(0).unwrap();
    assert_eq!(posterior.verdict(), Verdict::Trusted, "{posterior}");
    assert!((mean - 0.025).abs() < 0.002 && (sd - 0.05 / 12_f64.sqrt()).abs() < 0.001);
}

#[test]
fn threads_and_a_restart_change_no_bit() {
    let (model, folder) = (Decay::new(12), tempfile::tempdir().unwrap());
    let keys = format!("{METROPOLIS}metropolis.chains = 2\n");
    let expected = model.posterior(&keys);
    assert_eq!(model.posterior(&format!("threads = 3\n{keys}")), expected);

    let keys = format!("{keys}checkpoint = {:?}", folder.path().join("run.ckpt"));
    let mut stop = |progress: RetrievalProgress| match progress.stage {
        "sampling" => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    };
    let outcome = model.retrieval(&keys).run_watched(&model, Some(&mut stop));
    assert!(matches!(outcome, Err(Error::Stopped(_))));
    model.take_calls();
    assert_eq!(model.posterior(&keys), expected);
    assert!(model.take_calls() < expected.model_calls());
}

#[test]
fn a_spent_budget_says_so_and_a_larger_one_goes_on() {
    let model = Decay::new(12);
    let mut retrieval = model.retrieval(&format!("{METROPOLIS}max_model_calls = 1000"));
    retrieval.run(&model).unwrap();
    let short = retrieval.posterior().unwrap();
    assert!(short.verdict() == Verdict::NotConverged && short.model_calls() == 1000);
    retrieval.extend(None, Some(500_000)).unwrap();
    assert_eq!(model.finish(retrieval).verdict(), Verdict::Trusted);

    let keys = format!("{METROPOLIS}max_model_calls = 1000\nmetropolis.least_burn_in = 500");
    assert!(model.posterior(&keys).explanation().contains("not past their burn-in"));
}
