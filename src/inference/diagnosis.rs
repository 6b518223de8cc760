//! Verdicts, and their reasons.

use super::best_fit::Fit;
use super::conditioning::{Conditioning, Outliers};
use super::extrapolation::extrapolation;
use crate::error::{Result, rounded};
use crate::flow::Description;
use crate::posterior::{Posterior, Verdict};
use crate::problem::Model;

/// What a run with the model has found.
pub(super) struct Findings {
    pub fit: Fit,
    /// Why the draws are not yet enough, if they are not.
    pub shortfall: Option<String>,
    /// What the model could not solve, if that matters.
    pub failures: Option<String>,
    pub outliers: Outliers,
}

/// The verdict, and remarks that start with its reason.
pub(super) fn with_model(
    conditioning: &Conditioning<'_>,
    findings: Findings,
) -> (Verdict, Vec<String>) {
    let Findings { fit, shortfall, failures, outliers } = findings;
    let unknown_fit = (fit == Fit::Unknown).then(|| "no draw fits the observation".into());
    let (verdict, mut remarks) = if let Some(failures) = failures {
        let reason = format!("{failures}, so part of the posterior is missing; check its settings");
        (Verdict::Incomplete, vec![reason])
    } else if let Fit::Missed(sigma) = fit {
        let reason = format!(
            "the model cannot make this observation: its nearest prediction is {:?} sigma away; \
             check the values, their errors and their units",
            rounded(sigma)
        );
        (Verdict::Misfit, vec![reason])
    } else if let Some(shortfall) = shortfall.or(unknown_fit) {
        let reason = format!("{shortfall}; raise retrieval.max_model_calls");
        (Verdict::NotConverged, [&[reason], &conditioning.strange_errors[..]].concat())
    } else if !outliers.far.is_empty() {
        (Verdict::OutOfRange, vec!["the prior cuts off most of the likelihood".into()])
    } else {
        (Verdict::Trusted, vec!["the model corrected the draws, and they pass every check".into()])
    };
    remarks.extend(outliers.far.into_iter().chain(outliers.near));
    (verdict, remarks)
}

/// Adds what only the finished posterior and the model's own account can show.
pub(super) fn review(
    mut posterior: Posterior,
    flow: &Description,
    model: &dyn Model,
) -> Result<Posterior> {
    if posterior.verdict == Verdict::Trusted
        && let Some(reason) = extrapolation(model, &posterior)?
    {
        posterior.verdict = Verdict::OutOfRange;
        posterior.remarks[0] = reason;
    }
    // A flow from a table or a callback records no settings.
    let knows_settings = flow.noise.is_some() && !flow.model_settings.is_empty();
    if knows_settings && model.settings() != flow.model_settings {
        let remark = "the flow was trained for other model settings: the weights allow for that, \
                      but one trained for these would need fewer calls";
        posterior.remarks.push(remark.into());
    }
    Ok(posterior)
}

pub(super) fn without_model(conditioning: &Conditioning<'_>) -> (Verdict, Vec<String>) {
    let Outliers { far, near } = conditioning.outliers(&[]);
    let (verdict, reason) = if far.is_empty() && conditioning.strange_errors.is_empty() {
        (
            Verdict::Unverified,
            "these are the network's own draws; give the model to check and correct them",
        )
    } else {
        (
            Verdict::OutOfRange,
            "these draws are unverified, and the network was not trained for them; give the model",
        )
    };
    (verdict, [vec![reason.into()], far, conditioning.strange_errors.clone(), near].concat())
}
