//! Gaussian kernel density estimates on an even grid, and the MAP estimate that they give.

use ndarray::{Array1, ArrayView1, s};

use crate::posterior::Marginal;

/// As in the paper.
pub(super) const GRID_POINTS: usize = 1024;
/// Silverman's rule (Eq. 27).
const BANDWIDTH_FACTOR: f64 = 1.06;
const QUARTILE_SPAN_PER_SD: f64 = 1.34;
/// In bandwidths. The kernel is cut where it has fallen to 4e-5 of its peak.
const REACH: f64 = 4.5;
/// The levels between which draws are no strays.
const BULK: [f64; 2] = [0.02, 0.98];

impl Marginal {
    /// The MAP estimate: the peak of a Gaussian kernel estimate with Silverman's bandwidth, on
    /// 1,024 points over the range of the draws. Strays far beyond the rest do not widen that
    /// range.
    pub fn mode(&self) -> f64 {
        let ([least, most], [low, high]) = (self.range(), BULK.map(|level| self.quantile(level)));
        let range = [least.max(low - (high - low)), most.min(high + (high - low))];
        let grid = Grid::between(range, self.bandwidth(1), GRID_POINTS);
        let density = grid.smoothed(grid.masses(self).view());
        let points = density.iter().enumerate();
        grid.point(points.max_by(|first, second| first.1.total_cmp(second.1)).map_or(0, |it| it.0))
    }

    /// For one axis of an estimate in `dim` dimensions.
    fn bandwidth(&self, dim: u32) -> f64 {
        let sd = self.central_moment(2).sqrt();
        let robust_sd = (self.quantile(0.75) - self.quantile(0.25)) / QUARTILE_SPAN_PER_SD;
        let spread = if robust_sd > 0.0 { sd.min(robust_sd) } else { sd };
        BANDWIDTH_FACTOR * spread * self.ess.powf(-1.0 / f64::from(dim + 4))
    }
}

/// Even points over the draws, with the kernel on them.
pub(super) struct Grid {
    least: f64,
    step: f64,
    len: usize,
    /// Of odd length, with its peak in the middle.
    kernel: Array1<f64>,
}

impl Grid {
    /// `len` is at least 2, and small.
    pub(super) fn over(marginal: &Marginal, len: usize, dim: u32) -> Self {
        Self::between(marginal.range(), marginal.bandwidth(dim), len)
    }

    pub(super) fn between([least, most]: [f64; 2], bandwidth: f64, len: usize) -> Self {
        let step = (most - least) / (len - 1) as f64;
        let width = (bandwidth / step).max(f64::MIN_POSITIVE);
        let reach = if step > 0.0 { ((REACH * width) as usize).min(len - 1) } else { 0 };
        let mut kernel = Array1::ones(2 * reach + 1);
        for offset in 1..=reach {
            kernel[reach + offset] = (-0.5 * (offset as f64 / width).powi(2)).exp();
            kernel[reach - offset] = kernel[reach + offset];
        }
        Self { least, step, len, kernel }
    }

    pub(super) fn point(&self, index: usize) -> f64 {
        self.least + self.step * index as f64
    }

    /// The two points around a value, each with its share of it.
    pub(super) fn neighbours(&self, value: f64) -> [(usize, f64); 2] {
        let place = if self.step > 0.0 { (value - self.least) / self.step } else { 0.0 };
        let below = (place as usize).min(self.len - 2);
        let share = (place - below as f64).clamp(0.0, 1.0);
        [(below, 1.0 - share), (below + 1, share)]
    }

    pub(super) fn masses(&self, marginal: &Marginal) -> Array1<f64> {
        let mut masses = Array1::zeros(self.len);
        let reach = self.least - self.step..=self.point(self.len);
        for draw in marginal.draws.iter().filter(|draw| reach.contains(&draw.value)) {
            for (index, share) in self.neighbours(draw.value) {
                masses[index] += share * draw.weight;
            }
        }
        masses
    }

    /// The density, up to a factor. It falls to half at a sharp edge, as the paper's does.
    fn smoothed(&self, masses: ArrayView1<'_, f64>) -> Array1<f64> {
        self.spread(masses).slice_move(s![self.reach()..self.reach() + self.len])
    }

    /// The same, with what spills over each end folded back, so that an edge keeps its height.
    pub(super) fn smoothed_within(&self, masses: ArrayView1<'_, f64>) -> Array1<f64> {
        let (spread, reach) = (self.spread(masses), self.reach());
        let (first, last) = (reach, reach + self.len - 1);
        let mut density = spread.slice(s![first..=last]).to_owned();
        for offset in 0..=reach {
            density[offset] += spread[first - offset];
            density[self.len - 1 - offset] += spread[last + offset];
        }
        density
    }

    /// The convolution with the kernel, which has `reach` more points at each end.
    fn spread(&self, masses: ArrayView1<'_, f64>) -> Array1<f64> {
        let mut spread = Array1::zeros(self.len + 2 * self.reach());
        for (index, &mass) in masses.iter().enumerate().filter(|(_, mass)| **mass > 0.0) {
            spread.slice_mut(s![index..index + self.kernel.len()]).scaled_add(mass, &self.kernel);
        }
        spread
    }

    fn reach(&self) -> usize {
        self.kernel.len() / 2
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;
    use crate::numerics::random::Stream;

    #[test]
    fn the_mode_is_that_of_the_papers_plain_sum() {
        let stream = &mut Stream::seed_from_u64(1);
        for _ in 0..20 {
            let gamma = |_| -(stream.random::<f64>() * stream.random::<f64>()).ln();
            let mut draws: Vec<f64> = (0..400).map(gamma).collect();
            draws.sort_by(f64::total_cmp);
            let sd = ndarray::aview1(&draws).std(0.0);
            let quartile_span = (draws[299] + draws[300] - draws[99] - draws[100]) / 2.0;
            let bandwidth = 1.06 * sd.min(quartile_span / 1.34) * 400_f64.powf(-0.2);
            let density = |x: f64| -> f64 {
                draws.iter().map(|draw| (-0.5 * ((x - draw) / bandwidth).powi(2)).exp()).sum()
            };
            let grid = Array1::linspace(draws[0], draws[399], 1024);
            let peak = grid.iter().max_by(|a, b| density(**a).total_cmp(&density(**b))).unwrap();
            let mode = Marginal::new(&draws).unwrap().mode();
            assert!((mode - peak).abs() <= 1.01 * (grid[1] - grid[0]), "{mode} and {peak}");
        }
    }

    #[test]
    fn draws_that_are_mostly_one_value_have_that_mode() {
        for draws in [&[3.0][..], &[3.0, 3.0], &[3.0, 3.0, 3.0, 3.0, 3.0, 3.0, 3.0, 3.0, 900.0]] {
            assert_eq!(Marginal::new(draws).unwrap().mode(), 3.0);
        }
    }

    #[test]
    fn a_stray_draw_does_not_move_the_mode() {
        let mut draws: Vec<f64> = (1..200)
            .map(|index| 5.0 + crate::numerics::normal::quantile(f64::from(index) / 200.0))
            .collect();
        draws.push(1e12);
        assert!((Marginal::new(&draws).unwrap().mode() - 5.0).abs() < 0.05);
    }
}
