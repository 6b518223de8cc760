//! The distribution of one quantity, as weighted draws.

use std::cmp::Ordering;

use crate::error::{Result, ensure, ensure_finite};
use crate::numerics::memory;

/// For more quantiles, or fewer draws, a whole sort is as fast as selections.
const FEW_LEVELS: usize = 8;
const FEW_DRAWS: usize = 64;
/// More than rounding can do to a sum of weights, or than they may lack of one.
const LEVEL_SLACK: f64 = 1e-5;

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
    /// From independent, equally weighted draws. [`super::Posterior::marginal`] gives weighted
    /// ones.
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
        Self::arranged(pairs, ess, sort)
    }

    /// [`Self::quantiles`] of values and their weights, which it sorts only around the levels.
    pub(super) fn quantiles_of(
        pairs: impl ExactSizeIterator<Item = (f64, f64)>,
        levels: &[f64],
    ) -> Result<Vec<f64>> {
        let arrange = |draws: &mut [Draw]| {
            if levels.len() > FEW_LEVELS { sort(draws) } else { sort_around(levels, draws, 0.0) }
        };
        Self::arranged(pairs, 1.0, arrange)?.quantiles(levels)
    }

    fn arranged(
        pairs: impl ExactSizeIterator<Item = (f64, f64)>,
        ess: f64,
        arrange: impl FnOnce(&mut [Draw]),
    ) -> Result<Self> {
        let draws = pairs.map(|(value, weight)| Draw { value, weight, level: 0.0 });
        let mut draws = memory::collected(draws, "sorted draws")?;
        arrange(&mut draws);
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

fn by_value(first: &Draw, second: &Draw) -> Ordering {
    first.value.total_cmp(&second.value)
}

fn sort(draws: &mut [Draw]) {
    draws.sort_unstable_by(by_value);
}

/// Puts the draws on either side of each level in their sorted places. `below` is the weight of
/// those that come before these.
fn sort_around(levels: &[f64], draws: &mut [Draw], below: f64) {
    if draws.len() <= FEW_DRAWS {
        return sort(draws);
    }
    let (lower, pivot, upper) = draws.select_nth_unstable_by(draws.len() / 2, by_value);
    let start = below + lower.iter().map(|draw| draw.weight).sum::<f64>();
    let middle = start + 0.5 * pivot.weight;
    let (mut in_lower, mut in_upper) = (levels.to_vec(), levels.to_vec());
    in_lower.retain(|&level| level <= middle + LEVEL_SLACK);
    in_upper.retain(|&level| level >= middle - LEVEL_SLACK);
    for (levels, draws, below) in
        [(in_lower, lower, below), (in_upper, upper, start + pivot.weight)]
    {
        if !levels.is_empty() {
            sort_around(&levels, draws, below);
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;
    use crate::numerics::random::Stream;

    #[test]
    fn selections_give_the_quantiles_of_a_whole_sort() {
        let stream = &mut Stream::seed_from_u64(1);
        for _ in 0..300 {
            let (len, skew) = (stream.random_range(1..2000), stream.random_range(0..12));
            let mut pair = || (stream.random::<f64>(), (stream.random::<f64>() + 0.2).powi(skew));
            let pairs: Vec<(f64, f64)> = (0..len).map(|_| pair()).collect();
            let total: f64 = pairs.iter().map(|(_, weight)| weight).sum();
            let pairs = pairs.iter().map(|&(value, weight)| (value, weight / total));
            let levels = [stream.random(), 1.0, 0.5, 0.0, stream.random()];

            let expected = Marginal::weighted(pairs.clone(), 1.0).unwrap().quantiles(&levels);
            let found = Marginal::quantiles_of(pairs, &levels).unwrap();
            for (found, expected) in found.into_iter().zip(expected.unwrap()) {
                assert!((found - expected).abs() < 1e-8, "{found} against {expected}");
            }
        }
    }
}
