//! The distribution of one quantity, as weighted draws.

use crate::error::{Result, ensure, ensure_finite};
use crate::numerics::memory;

/// The draws of one quantity, in rising order. [`crate::calibration`] has its yardsticks.
#[derive(Debug, Clone, PartialEq)]
pub struct Marginal {
    /// At least one, with weights that add up to one.
    pub(crate) draws: Vec<Draw>,
    pub(crate) ess: f64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Draw {
    pub value: f64,
    pub weight: f64,
    /// The weight below it, and half of its own.
    level: f64,
}

impl Marginal {
    /// From independent, equally weighted draws. [`super::Posterior::marginal`] gives weighted ones.
    pub fn new<'a, Draws>(draws: Draws) -> Result<Self>
    where
        Draws: IntoIterator<Item = &'a f64, IntoIter: ExactSizeIterator> + Copy,
    {
        let count = draws.into_iter().len() as f64;
        ensure!(count > 0.0, Argument, "draws is empty; give at least one");
        ensure_finite("draws", draws)?;
        Self::weighted(draws.into_iter().map(|&value| (value, count.recip())), count)
    }

    pub(super) fn weighted(
        pairs: impl ExactSizeIterator<Item = (f64, f64)>,
        ess: f64,
    ) -> Result<Self> {
        let draws = pairs.map(|(value, weight)| Draw { value, weight, level: 0.0 });
        let mut draws = memory::collected(draws, "sorted draws")?;
        draws.sort_unstable_by(|first, second| first.value.total_cmp(&second.value));
        let mut below = 0.0;
        for draw in &mut draws {
            draw.level = below + 0.5 * draw.weight;
            below += draw.weight;
        }
        Ok(Self { draws, ess })
    }

    /// The quantiles at `levels`. Each draw stands at the middle of its weight.
    pub fn quantiles(&self, levels: &[f64]) -> Result<Vec<f64>> {
        for (index, level) in levels.iter().enumerate() {
            ensure!(
                (0.0..=1.0).contains(level),
                Argument,
                "levels[{index}] is {level:?}; a level is a fraction from 0 to 1"
            );
        }
        memory::collected(levels.iter().map(|&level| self.quantile(level)), "quantiles")
    }

    pub(crate) fn quantile(&self, level: f64) -> f64 {
        let above = self.draws.partition_point(|draw| draw.level < level);
        let low = self.draws[above.saturating_sub(1)];
        let high = self.draws[above.min(self.draws.len() - 1)];
        if low.value == high.value {
            return low.value;
        }
        low.value + (high.value - low.value) * (level - low.level) / (high.level - low.level)
    }

    /// The least and the greatest draw.
    pub(crate) fn range(&self) -> [f64; 2] {
        [self.draws[0].value, self.draws[self.draws.len() - 1].value]
    }

    /// The mean of this power of the distance from the mean.
    pub(crate) fn central_moment(&self, power: i32) -> f64 {
        let mean: f64 = self.draws.iter().map(|draw| draw.weight * draw.value).sum();
        self.draws.iter().map(|draw| draw.weight * (draw.value - mean).powi(power)).sum()
    }
}
