//! A trained flow's posterior for an observation.
//!
//! The flow proposes, and importance sampling with the model makes the result exact. With
//! w = L(theta) p(theta) / q(theta),
//!
//! ```text
//! Z = mean of w        ELBO = mean of ln w <= ln Z
//! ```

mod adaptation;
mod best_fit;
mod compatibility;
mod conditioning;
mod diagnosis;
mod exact;
mod extrapolation;
mod guide;
mod hint;
mod importance;
mod proposer;

use self::conditioning::Conditioning;
use self::guide::Guide;
use crate::error::{Result, ensure};
use crate::flow::Flow;
use crate::numerics::{Threads, memory};
use crate::posterior::{Posterior, Provenance};
use crate::problem::{Model, Observation};
use crate::retrieval_options::{RetrievalOptions, Weighting};

pub(crate) use best_fit::chi_squared_limit;
pub(crate) use extrapolation::extrapolation;
pub(crate) use hint::Hint;
pub(crate) use proposer::unsolved_draws;

impl Flow {
    /// The posterior for an observation.
    ///
    /// With a model, the draws are corrected by importance sampling, and come with ln Z, the ELBO
    /// and the model's derived values, and the remarks end with its warnings. Without, they are the
    /// network's own, and unverified.
    ///
    /// A flow that was trained on exact observables also needs their density p(y), from
    /// [`Trainer::train_predictive`](crate::flow::Trainer::train_predictive), as the file that
    /// [`RetrievalOptions::predictive`] names. It gives ln Z even without a model, and no ELBO.
    pub fn posterior(
        &self,
        observation: &Observation,
        model: Option<&dyn Model>,
        options: &RetrievalOptions,
        threads: Threads,
    ) -> Result<Posterior> {
        self.any_posterior(None, observation, model, options, threads)
    }

    /// As [`Self::posterior`] for a flow that was trained on exact observables, with its p(y) given
    /// as a flow and not as a file.
    pub fn posterior_with_predictive(
        &self,
        predictive: &Self,
        observation: &Observation,
        model: Option<&dyn Model>,
        options: &RetrievalOptions,
        threads: Threads,
    ) -> Result<Posterior> {
        ensure!(
            self.description().noise.is_none(),
            Argument,
            "flow was trained on noisy observations, so it has no use for predictive; leave that out"
        );
        self.any_posterior(Some(predictive), observation, model, options, threads)
    }

    fn any_posterior(
        &self,
        predictive: Option<&Self>,
        observation: &Observation,
        model: Option<&dyn Model>,
        options: &RetrievalOptions,
        threads: Threads,
    ) -> Result<Posterior> {
        options.check()?;
        ensure!(
            !observation.likelihood().is_inflated(),
            Argument,
            "observation has an error inflation, and a trained flow is conditioned on known error \
             bars; leave the inflation out, or run a retrieval"
        );
        ensure!(
            self.description().noise.is_none() || options.weighting == Weighting::Predictive,
            Config,
            "retrieval.weighting is \"equation_31\", which needs a flow that was trained on exact \
             observables, and this one knows noisy ones; leave it out"
        );
        let conditioning = Conditioning::new(self.description(), observation)?;
        let mut posterior = match model {
            _ if self.description().noise.is_none() => {
                exact::posterior(self, predictive, &conditioning, model, options, threads)?
            }
            Some(model) => {
                let prior = compatibility::shared_prior(self.description(), model)?;
                let guide = Guide::Network(self, &conditioning.condition);
                importance::correct(guide, &prior, &conditioning, model, options, threads)?
            }
            None => self.uncorrected(&conditioning, options, threads)?,
        };
        if options.checkpoint.is_some() {
            posterior
                .remarks
                .push("a trained flow keeps no checkpoint, so none was written".into());
        }
        Ok(posterior.with_remarks(model.map_or(&[], Model::warnings)))
    }

    fn uncorrected(
        &self,
        conditioning: &Conditioning<'_>,
        options: &RetrievalOptions,
        threads: Threads,
    ) -> Result<Posterior> {
        ensure!(
            conditioning.observation.is_independent_and_symmetric(),
            Argument,
            "model is missing, and the observation's errors are asymmetric or correlated; the \
             network alone knows neither kind, so give the model"
        );
        let count = options.ess_or_default();
        let (verdict, remarks) = diagnosis::without_model(conditioning);
        Ok(Posterior {
            columns: self.description().parameters.clone(),
            dim: self.description().parameters.len(),
            samples: self.sample(count, conditioning.condition.view(), options.seed, threads)?,
            weights: memory::filled(count, (count as f64).recip(), "weights")?,
            ess: count as f64,
            evidence: None,
            elbo: None,
            model_calls: 0,
            verdict,
            remarks,
            data_identity: Some(conditioning.observation.data_identity()),
            chains: None,
            leakage: None,
            bounds: self.description().parameter_map.bounds(),
            ln_posteriors: None,
            provenance: Some(Provenance::new(options.seed, None)),
        })
    }
}
