//! What a trained flow can tell a retrieval of where the posterior lies.

use ndarray::Array2;

use super::conditioning::Conditioning;
use super::diagnosis;
use crate::error::Result;
use crate::flow::Flow;
use crate::numerics::Threads;
use crate::posterior::Verdict;
use crate::problem::Observation;
use crate::retrieval_options::{RetrievalOptions, Weighting};

/// Enough to train a small flow on.
const DRAWS: usize = 20_000;

pub(crate) enum Hint {
    /// The flow's density at this condition is near the posterior.
    Condition(Array2<f64>),
    /// These parameters are, from a flow that knows only exact observables.
    Draws(Array2<f64>),
}

impl Flow {
    /// Also returns whether the flow was trained on observations like this one.
    pub(crate) fn hint(
        &self,
        observation: &Observation,
        options: &RetrievalOptions,
        threads: Threads,
    ) -> Result<(Hint, bool)> {
        let description = self.description();
        if description.observables.is_empty() {
            return Ok((Hint::Condition(Array2::zeros((1, 0))), false));
        }
        let observation = &observation.without_inflation();
        if description.noise.is_some() {
            let conditioning = Conditioning::new(description, observation)?;
            let is_known = diagnosis::without_model(&conditioning).0 == Verdict::Unverified;
            return Ok((Hint::Condition(conditioning.condition), is_known));
        }

        // The model's weights make up for a missing p(y), but only p(y) can fill in a missing
        // value.
        let is_complete = observation.measurements().len() == observation.dim();
        let can_do_without = options.predictive.is_none() && is_complete;
        let options = RetrievalOptions {
            seed: options.seed,
            target_ess: Some(DRAWS),
            predictive: options.predictive.clone(),
            weighting: if can_do_without { Weighting::Equation31 } else { Weighting::Predictive },
            ..Default::default()
        };
        let rough = self.posterior(observation, None, &options, threads)?;
        let draws = rough.resample(DRAWS, options.seed)?;
        Ok((Hint::Draws(draws), rough.verdict() == Verdict::Unverified))
    }
}
