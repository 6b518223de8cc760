//! What tempered rounds go by: where beta starts, and how a batch compares with its predictions.

use crate::numerics::order::quantile;

/// An emulator's residuals are single-precision numbers, so no round can be hotter.
pub(in crate::retrieval) const LEAST_BETA: f64 = 1e-12;
/// The first beta spreads the mass over this share of the prior.
const FIRST_SHARE: f64 = 0.2;

/// A call this far above its prediction, in beta ln L, is a surprise.
pub(in crate::retrieval) const SURPRISE: f64 = 2.0;
/// One this far below is a letdown. Where a thin ridge is emulated beside its true place, that is
/// the only sign, and the true ridge's mass would be lost.
pub(in crate::retrieval) const LETDOWN: f64 = -2.0;
/// One this far below is behind a wall, like a rejected point, and says nothing of any ridge.
pub(in crate::retrieval) const WALL: f64 = -1e6;
/// A surprise may hold mass within so many roots of the dimension of the usual beta ln L.
const SURPRISE_REACH: f64 = 2.0;

/// From ln L at draws of the prior. It may be above one, and is NaN if none was accepted.
pub(in crate::retrieval) fn first_beta(ln_l: impl Iterator<Item = f64> + Clone, dim: usize) -> f64 {
    let [best, good] = [1.0, 1.0 - FIRST_SHARE].map(|level| quantile(ln_l.clone(), level));
    0.5 * dim as f64 / (best - good)
}

/// A batch beside its predictions.
pub(in crate::retrieval) struct Misses {
    /// How far each call is above its prediction, in beta ln L.
    pub errors: Vec<f64>,
    /// The median of the cold draws, or NaN if the model accepted none.
    pub usual_ln_l: f64,
    /// Those that may hold mass.
    pub surprises: usize,
}

impl Misses {
    /// The first `cold_len` points were drawn from the emulator at `beta`.
    pub(in crate::retrieval) fn of(
        ln_l: &[f64],
        predictions: &[f64],
        cold_len: usize,
        beta: f64,
        dim: usize,
    ) -> Self {
        let pairs = ln_l.iter().zip(predictions);
        let errors: Vec<f64> = pairs.map(|(found, guess)| beta * (found - guess)).collect();
        let usual_ln_l = quantile(ln_l[..cold_len].iter().copied(), 0.5);
        let least_ln_l = usual_ln_l - SURPRISE_REACH * (dim as f64).sqrt() / beta;
        let is_surprise = |&(&error, &ln_l): &(&f64, &f64)| error > SURPRISE && ln_l > least_ln_l;
        let surprises = errors.iter().zip(ln_l).filter(is_surprise).count();
        Self { errors, usual_ln_l, surprises }
    }
}
