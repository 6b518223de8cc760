//! The variational retrieval over many seeds. `tests/long/variational.sh` runs these.

use exoflow::{
    Method, Model, ModelCall, Observation, Response, Retrieval, RetrievalOptions, Threads, Verdict,
    Want,
};
use ndarray::ArrayView2;

use super::{REFERENCE_PROBLEMS, problems};
use crate::common::known::Known;

/// Those of Yip et al. 2024, who count a call with its gradient as one.
const PAPERS_CALLS: usize = 9570;
/// The paper has no such calls, so they are not let off as lightly.
const JACOBIAN_PRICE: usize = 3;

fn options(seed: u64) -> RetrievalOptions {
    RetrievalOptions { seed, method: Method::Variational, ..Default::default() }
}

/// A host with vector-Jacobian products and nothing more, as in the paper.
fn answer_with_gradients(
    model: &dyn Model,
    observation: &Observation,
    call: ModelCall<'_>,
) -> Response {
    let mut derived = vec![0.0; model.quantities().derived.len()];
    if model.evaluate_point(call.theta, call.y, &mut derived).is_err() {
        return Response::Reject;
    }
    if call.want == Want::Gradients {
        let y = ArrayView2::from_shape((1, call.y.len()), &*call.y).unwrap();
        let cotangent = observation.ln_likelihood_gradients(y).unwrap();
        let model = model.differentiable().unwrap();
        model.vjp_point(call.theta, cotangent.as_slice().unwrap(), call.y, call.slopes).unwrap();
    }
    Response::Fine
}

#[test]
#[ignore = "a study"]
fn case_2_is_within_one_nat_in_the_papers_calls() {
    let Some(Known { model, observation, ln_z, .. }) = problems::named("case2_complete") else {
        return;
    };
    let mut failures = 0;
    for (offer, seed) in [Want::Jacobians, Want::Gradients]
        .into_iter()
        .flat_map(|offer| (1..=10).map(move |seed| (offer, seed)))
    {
        let prior = model.prior().unwrap();
        let mut retrieval =
            Retrieval::new(prior, observation.clone(), &options(seed), Threads::ONE).unwrap();
        if offer == Want::Jacobians {
            retrieval.run(&*model).unwrap();
        } else {
            retrieval.offer_gradients().unwrap();
            let host = |call: ModelCall<'_>| answer_with_gradients(&*model, &observation, call);
            retrieval.run_callback(host, None).unwrap();
        }

        let (posterior, tally) = (retrieval.posterior().unwrap(), retrieval.tally());
        let calls = tally.calls + (JACOBIAN_PRICE - 1) * tally.jacobians;
        let gap = ln_z - posterior.elbo().unwrap().value;
        let error = posterior.evidence().unwrap().value - ln_z;
        let verdict = posterior.verdict();
        println!(
            "{offer:?}, seed {seed:2}: {calls} calls, of which {} gradients; ELBO short by {gap:.2}; ln Z {error:+.3}; {verdict}",
            tally.gradients
        );
        let is_met = calls <= PAPERS_CALLS && gap <= 1.0 && error.abs() <= 0.1;
        failures += usize::from(!is_met || verdict != Verdict::Trusted);
    }
    assert_eq!(failures, 0);
}

#[test]
#[ignore = "a study"]
fn a_wrong_answer_is_doubted() {
    let mut failures = 0;
    for name in REFERENCE_PROBLEMS {
        let Some(problem) = problems::named(name) else { return };
        for seed in 1..=5 {
            let score = problem.solve(&options(seed));
            let is_doubted = score.posterior.verdict() == Verdict::NotConverged;
            println!("{name:16} {seed}: {score}{}", if is_doubted { ", doubted" } else { "" });
            failures += usize::from(!score.is_right() && !is_doubted);
        }
    }
    assert_eq!(failures, 0);
}
