//! Whether a model can correct a flow's draws.

use crate::error::{Result, ensure};
use crate::flow::{Description, ParameterMap};
use crate::problem::{Factors, Model, list_names};

pub(super) fn ensure_same_columns(description: &Description, model: &dyn Model) -> Result<()> {
    let quantities = model.quantities();
    for (what, of_flow, of_model) in [
        ("parameters", &description.parameters, &quantities.parameters),
        ("observables", &description.observables, &quantities.observables),
    ] {
        ensure!(
            of_flow == of_model,
            Argument,
            "model has the {what} {}, and the flow has {}; give the model that the flow was \
             trained on, with the same names and units",
            list_names(of_model),
            list_names(of_flow)
        );
    }
    Ok(())
}

/// The flow's prior, once the model is known to be the kind that it was trained on. A flow from a
/// table holds none, and takes the model's.
pub(super) fn shared_prior(description: &Description, model: &dyn Model) -> Result<Factors> {
    ensure_same_columns(description, model)?;
    let ParameterMap::Prior(prior) = &description.parameter_map else {
        return reachable(description, model.prior()?.factors()?.clone());
    };
    ensure!(
        model.prior().ok().is_none_or(|own| own.factors() == Ok(prior)),
        Argument,
        "model has another prior than the flow was trained on; train a flow on this model"
    );
    Ok(prior.clone())
}

/// No weight can make up for a part of the prior that the flow never draws.
fn reachable(description: &Description, prior: Factors) -> Result<Factors> {
    let bounds = description.parameter_map.bounds().into_iter().zip(prior.bounds());
    for (parameter, (of_flow, of_prior)) in description.parameters.iter().zip(bounds) {
        ensure!(
            of_flow[0] <= of_prior[0] && of_prior[1] <= of_flow[1],
            Argument,
            "the flow draws {} only within {of_flow:?}, and the model's prior spans {of_prior:?}; run a \
             retrieval with the flow as retrieval.proposal, or train one over the whole prior",
            parameter.name
        );
    }
    Ok(prior)
}
