//! A box around a flow's draws, as a narrower prior for another sampler (Yip et al. 2024).

use ndarray::ArrayView2;

use super::{Flow, Processors};
use crate::error::{Result, ensure, ensure_shape};
use crate::numerics::memory;

const DRAWS: usize = 20_000;
const SEED: u64 = 1;
/// The draws left out on each side, which is 0.1 % of them.
const OUTLIERS: usize = 20;

impl Flow {
    /// For each parameter, the interval that holds the central 99.8 % of the flow's draws, widened
    /// on both sides by `margin` times its width, and cut to the flow's prior if it has one.
    /// `conditions` is one row, which is empty for the flow of a variational retrieval.
    pub fn bounds(
        &self,
        conditions: ArrayView2<'_, f64>,
        margin: f64,
        processors: impl Into<Processors>,
    ) -> Result<Vec<[f64; 2]>> {
        ensure!(
            margin >= 0.0 && margin.is_finite(),
            Argument,
            "margin is {margin:?}; it is a share of each interval's width, such as 0.5, and must be \
             finite and not negative"
        );
        ensure_shape("condition", conditions.dim(), (1, self.description.condition_len()))?;
        let draws = self.sample(DRAWS, conditions, SEED, processors)?;
        let limits = self.description.parameter_map.bounds();

        let mut bounds = Vec::new();
        for (column, [least, most]) in draws.columns().into_iter().zip(limits) {
            let mut values = memory::collected(column.iter().copied(), "draws")?;
            values.sort_unstable_by(f64::total_cmp);
            let (lower, upper) = (values[OUTLIERS], values[DRAWS - 1 - OUTLIERS]);
            let extra = margin * (upper - lower);
            bounds.push([(lower - extra).max(least), (upper + extra).min(most)]);
        }
        Ok(bounds)
    }
}
