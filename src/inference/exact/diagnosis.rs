//! The verdict on draws that no model has corrected. It is never one of trust.

use crate::inference::conditioning::{Conditioning, Outliers};
use crate::posterior::{Leakage, Verdict};
use crate::retrieval_options::Weighting;

/// A network that loses more of its draws than this is being asked what it has not learnt.
const MAX_LEAKED_SHARE: f64 = 0.5;

/// The verdict, and remarks that start with its reason.
pub(super) fn judge(
    conditioning: &Conditioning<'_>,
    weighting: Weighting,
    leakage: Leakage,
    ess: f64,
    target_ess: usize,
) -> (Verdict, Vec<String>) {
    let Outliers { far, near } = conditioning.outliers(&[]);
    let (verdict, objection) = if !far.is_empty() || leakage.parameters > MAX_LEAKED_SHARE {
        (Verdict::OutOfRange, Some("the network was not trained for this observation".into()))
    } else if ess < target_ess as f64 {
        let shortfall = format!(
            "the ESS is {ess:.0}, short of the target of {target_ess}; check that the model can \
             make this observation, and raise retrieval.max_model_calls, which bounds the draws"
        );
        (Verdict::NotConverged, Some(shortfall))
    } else {
        (Verdict::Unverified, None)
    };
    let nature = match weighting {
        Weighting::Predictive => {
            "these are the network's own draws, weighted by p(y), and the error of ln Z leaves out \
             that of the two networks; give the model to check and correct them"
        }
        Weighting::Equation31 => {
            "these draws follow Eq. 31 of Haldemann et al. 2023, which leaves out p(y), so they are \
             the posterior only if that is flat; no model has corrected them"
        }
    };
    let remarks = objection.into_iter().chain([nature.into(), leakage.to_string()]);
    (verdict, remarks.chain(far).chain(near).collect())
}
