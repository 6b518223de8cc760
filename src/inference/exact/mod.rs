//! Noisy observations y* for a flow q(theta | y) that was trained on exact observables y.
//!
//! ```text
//! Z p(theta | y*) = integral of q(theta | y) L(y* | y) p(y) dy
//! ```
//!
//! Haldemann et al. 2023 draw y from the error bars N times, and theta from the network M times for
//! each. Their Eq. 31 leaves out the prior-predictive density p(y), which a second flow gives here.

mod conditions;
mod diagnosis;
mod predictive;
mod scheme;

use self::conditions::Conditions;
use self::predictive::Predictive;
use self::scheme::Scheme;
use super::conditioning::Conditioning;
use super::guide::Guide;
use super::{compatibility, importance};
use crate::error::{Error, Result};
use crate::flow::Flow;
use crate::numerics::Threads;
use crate::posterior::Posterior;
use crate::problem::{Factors, Model, Prior};
use crate::retrieval_options::{RetrievalOptions, Weighting};

/// Draws that only guide the model's own need no more than this.
const GUIDING_ESS: usize = 1000;

pub(super) fn posterior(
    flow: &Flow,
    predictive: Option<&Flow>,
    conditioning: &Conditioning<'_>,
    model: Option<&dyn Model>,
    options: &RetrievalOptions,
    threads: Threads,
) -> Result<Posterior> {
    let description = flow.description();
    let loaded;
    let predictive = match (options.weighting, predictive, &options.predictive) {
        (Weighting::Equation31, ..) => None,
        (_, Some(given), _) => Some(given),
        (_, None, Some(path)) => {
            loaded = Flow::load(path)?;
            Some(&loaded)
        }
        (_, None, None) => return Err(no_predictive()),
    };
    let predictive = predictive.map(|it| Predictive::new(it, description)).transpose()?;
    let prior = model.map(|model| prior_of(model, flow)).transpose()?;
    let prior = prior.as_ref().map(Prior::factors).transpose()?;

    let scheme = Scheme {
        flow,
        conditioning,
        conditions: Conditions::new(conditioning, predictive, options.seed)?,
        prior,
        model,
        options,
        threads,
    };
    match model.zip(prior) {
        Some((model, prior)) if options.weighting == Weighting::Predictive => {
            corrected(Scheme { model: None, ..scheme }, model, prior)
        }
        _ => scheme.run(options.ess_or_default()),
    }
}

/// The scheme's draws have no density to weigh them by, so they only show the model where to look.
fn corrected(scheme: Scheme<'_>, model: &dyn Model, prior: &Factors) -> Result<Posterior> {
    let Scheme { conditioning, options, threads, .. } = scheme;
    let rough = scheme.run(GUIDING_ESS)?;
    let guide = Guide::around(&rough, prior);
    let mut posterior = importance::correct(guide, prior, conditioning, model, options, threads)?;
    posterior.remarks.extend(rough.leakage.map(|leakage| leakage.to_string()));
    Ok(Posterior { elbo: None, leakage: rough.leakage, ..posterior })
}

fn prior_of(model: &dyn Model, flow: &Flow) -> Result<Prior> {
    compatibility::ensure_same_columns(flow.description(), model)?;
    model.prior()
}

fn no_predictive() -> Error {
    Error::Unavailable(
        "this flow was trained on exact observables, so a noisy observation also needs p(y), their \
         density under the prior; fit it with one of the exoflow_flow_train_predictive functions, \
         or with `exoflow train --predictive`, save it, and name its file in retrieval.predictive; \
         or set retrieval.weighting = \"equation_31\" for the scheme of Haldemann et al. 2023, \
         which is not the posterior"
            .into(),
    )
}
