//! Posterior files.

use exoflow::{Flow, Model, MultinestOptions, Observation, Posterior, Threads};

use super::decay::Decay;
use super::{config, test_data};
use crate::findings::{Judged, report};

/// Of a summary's levels, a map's side, lags and draws.
const FEW: usize = 8;

pub fn load(input: &[u8]) -> Option<()> {
    let posterior = Posterior::from_bytes(input).judged()?;
    if let Err(error) = Posterior::from_bytes(&posterior.to_bytes().judged()?) {
        report(format!("a saved posterior does not load: {error}"));
    }
    drop(posterior.to_string());
    posterior.summary().judged();
    posterior.compare(&posterior, 2.0).judged().map(|comparison| comparison.to_string());
    posterior.write_csv("out.csv").judged();
    posterior.write_draws("out.csv", FEW, 1).judged();
    posterior.write_getdist("out").judged();
    posterior.write_multinest("out", &MultinestOptions::default(), &[0]).judged();

    let last = posterior.columns().len() - 1;
    posterior.region_map([0, last], 2 * FEW).judged();
    posterior.mixing(last).judged();
    posterior.autocorrelation(last, FEW).judged();
    posterior.trace(last).judged();
    let marginal = posterior.marginal(last).judged()?;
    marginal.rank(marginal.mode() + marginal.width_68()).judged();
    marginal.hellinger(&posterior.marginal(0).judged()?);
    marginal.highest_density(0.9).judged().map(drop)
}

/// One of chains, and one of a flow that no model has corrected.
pub fn files() -> Vec<Vec<u8>> {
    let model = Decay::new(2);
    let keys =
        "retrieval = { method = 'metropolis', max_model_calls = 1000, metropolis.chains = 2 }";
    let flow = Flow::from_bytes(&test_data("flow_v2.safetensors")).unwrap();
    let len = flow.description().observables.len();
    let observation = Observation::new(&vec![1.5; len], &vec![0.1; len]).unwrap();
    let few = config(&["retrieval.target_ess = 100"]);
    let unverified =
        flow.posterior(&observation, None::<&dyn Model>, few.retrieval(), Threads::ONE);
    [model.posterior(keys), unverified.unwrap()].map(|it| it.to_bytes().unwrap()).into()
}
