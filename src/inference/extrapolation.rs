//! Whether a posterior rests on values that its model holds at the edge of a table.

use crate::error::Result;
use crate::posterior::Posterior;
use crate::problem::Model;

/// So many draws are tried, and so many of them may show it.
const DRAWS: usize = 100;
const MAX_EXTRAPOLATED_DRAWS: usize = 5;

/// The reason for the verdict "out of range", if a noticeable part of the posterior does.
pub(crate) fn extrapolation(model: &dyn Model, posterior: &Posterior) -> Result<Option<String>> {
    let draws = posterior.resample(DRAWS, 0)?;
    let thetas = draws.rows().into_iter().map(|draw| draw.to_vec());
    let reasons: Vec<String> =
        thetas.filter_map(|theta| model.extrapolation(&theta[..posterior.dim()])).collect();
    Ok((reasons.len() > MAX_EXTRAPOLATED_DRAWS).then(|| {
        format!(
            "{} of {DRAWS} draws lie beyond the model's tables (in one, {}); use wider tables, or \
             a narrower prior",
            reasons.len(),
            reasons[0]
        )
    }))
}
