//! Highest-density regions (Hyndman 1996).
//!
//! A kernel estimate only orders the points of a grid. The regions are then filled with the draws'
//! own weights, so the smoothing does not widen them.

use ndarray::{Array2, ArrayViewMut2, Axis};

use super::kernel::{GRID_POINTS, Grid};
use crate::error::{Result, ensure};
use crate::numerics::memory;
use crate::posterior::{Marginal, Posterior};

/// All the highest-density regions of two columns.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct RegionMap {
    /// The first and last of each column's even points, which are its least and greatest draw.
    pub bounds: [[f64; 2]; 2],
    /// For each `[first column's point][second's]`, the weight at denser points. The 68 % region is
    /// where it is below 0.68.
    pub levels: Array2<f64>,
}

impl Marginal {
    /// The intervals, in rising order, that hold this share of the weight at the highest density.
    pub fn highest_density(&self, level: f64) -> Result<Vec<[f64; 2]>> {
        ensure!(
            level > 0.0 && level < 1.0,
            Argument,
            "level is {level:?}; it must be a fraction above 0 and below 1"
        );
        let grid = Grid::over(self, GRID_POINTS, 1);
        let masses = grid.masses(self).insert_axis(Axis(0));
        let mut levels = grid.smoothed_within(masses.row(0)).insert_axis(Axis(0));
        densities_to_levels(levels.view_mut(), &masses)?;

        let inside: Vec<usize> =
            (0..GRID_POINTS).filter(|&index| levels[[0, index]] < level).collect();
        let runs = inside.chunk_by(|index, next| index + 1 == *next);
        Ok(runs.map(|run| [grid.point(run[0]), grid.point(run[run.len() - 1])]).collect())
    }
}

impl Posterior {
    /// The highest-density regions of two columns, on `side` by `side` points, for a contour plot.
    pub fn region_map(&self, columns: [usize; 2], side: usize) -> Result<RegionMap> {
        self.map_on(columns, side, |_, marginal| Grid::over(marginal, side, 2))
    }

    /// The same with a kernel of this standard deviation along each column, in its unit, in place
    /// of Silverman's, which blurs narrow modes that lie far apart.
    pub fn region_map_with_kernel(
        &self,
        columns: [usize; 2],
        side: usize,
        bandwidths: [f64; 2],
    ) -> Result<RegionMap> {
        ensure!(
            bandwidths.iter().all(|width| (0.0..f64::INFINITY).contains(width)),
            Argument,
            "bandwidths is {bandwidths:?}; each must be finite and not negative"
        );
        self.map_on(columns, side, |axis, marginal| {
            Grid::between(marginal.range(), bandwidths[axis], side)
        })
    }

    fn map_on(
        &self,
        columns: [usize; 2],
        side: usize,
        grid_of: impl Fn(usize, &Marginal) -> Grid,
    ) -> Result<RegionMap> {
        ensure!(
            (2..=GRID_POINTS).contains(&side),
            Argument,
            "side is {side}; it must be from 2 to {GRID_POINTS} points"
        );
        let marginals = [self.marginal(columns[0])?, self.marginal(columns[1])?];
        let grids = [0, 1].map(|axis| grid_of(axis, &marginals[axis]));
        let mut masses = memory::zeros(side, side, "the map")?;
        for (draw, weight) in self.samples.rows().into_iter().zip(&self.weights) {
            for (first, first_share) in grids[0].neighbours(draw[columns[0]]) {
                for (second, second_share) in grids[1].neighbours(draw[columns[1]]) {
                    masses[[first, second]] += weight * first_share * second_share;
                }
            }
        }

        let mut levels = memory::zeros(side, side, "the map")?;
        levels.assign(&masses);
        for (axis, grid) in grids.iter().enumerate() {
            for mut lane in levels.lanes_mut(Axis(axis)) {
                let smoothed = grid.smoothed_within(lane.view());
                lane.assign(&smoothed);
            }
        }
        densities_to_levels(levels.view_mut(), &masses)?;
        Ok(RegionMap { bounds: marginals.each_ref().map(Marginal::range), levels })
    }
}

/// Replaces each point's density by the mass at the points that are denser.
fn densities_to_levels(mut densities: ArrayViewMut2<'_, f64>, masses: &Array2<f64>) -> Result<()> {
    let mut points = memory::collected(densities.iter_mut().zip(masses), "the map")?;
    points.sort_unstable_by(|first, second| second.0.total_cmp(first.0));
    let mut denser = 0.0_f64;
    for (slot, mass) in points {
        *slot = denser.min(1.0);
        denser += mass;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::problem::Quantity;

    /// A Fibonacci lattice over a square, weighted by a density.
    fn weighted([least, most]: [f64; 2], density: impl Fn(f64, f64) -> f64) -> Posterior {
        const POINTS: usize = 75_025;
        const STRIDES: [usize; 2] = [1, 46_368];
        let samples = Array2::from_shape_fn((POINTS, 2), |(row, column)| {
            least + (most - least) * (row * STRIDES[column] % POINTS) as f64 / (POINTS - 1) as f64
        });
        let weights = samples.map_axis(Axis(1), |point| density(point[0], point[1]));
        let columns = Quantity::list(&[("x", ""), ("y", "")]);
        Posterior::from_draws(columns, samples, weights.to_vec(), 1e4).unwrap()
    }

    fn bell(z: f64) -> f64 {
        (-0.5 * z * z).exp()
    }

    fn assert_intervals(found: &[[f64; 2]], expected: &[[f64; 2]], tolerance: f64) {
        assert_eq!(found.len(), expected.len(), "{found:?}");
        let mut pairs = found.as_flattened().iter().zip(expected.as_flattened());
        assert!(pairs.all(|(got, want)| (got - want).abs() < tolerance), "{found:?}");
    }

    #[test]
    fn the_yardsticks_honour_the_weights() {
        let posterior = weighted([-6.0, 6.0], |x, y| bell(x - 1.0) * bell(y));
        let [x, y] = [0, 1].map(|column| posterior.marginal(column).unwrap());
        assert!((x.mode() - 1.0).abs() < 0.01 && (x.width_68() - 1.9889).abs() < 0.01);
        assert!((x.rank(2.0).unwrap() - 0.8413).abs() < 0.003);
        assert!((x.hellinger(&y) - (1.0 - (-0.125_f64).exp()).sqrt()).abs() < 0.01);
        assert_intervals(&x.highest_density(0.95).unwrap(), &[[-0.96, 2.96]], 0.02);
    }

    #[test]
    fn a_region_may_split_or_touch_an_edge() {
        let twins =
            weighted([-8.0, 8.0], |x, _| bell(x - 4.0) + bell(x + 4.0)).marginal(0).unwrap();
        assert_intervals(
            &twins.highest_density(0.6827).unwrap(),
            &[[-5.0, -3.0], [3.0, 5.0]],
            0.03,
        );
        let ramp = weighted([0.0, 1.0], |x, _| x).marginal(0).unwrap();
        assert_intervals(&ramp.highest_density(0.19).unwrap(), &[[0.9, 1.0]], 0.003);
    }

    #[test]
    fn the_map_of_a_gaussian_has_the_closed_form() {
        let density = |x: f64, y: f64| bell(x - 1.0) * bell(y / 1.2);
        let map = weighted([-5.0, 5.0], density).region_map([0, 1], 101).unwrap();
        assert_eq!(map.bounds, [[-5.0, 5.0]; 2]);
        for ((first, second), level) in map.levels.indexed_iter() {
            let [x, y] = [first, second].map(|index| 0.1 * index as f64 - 5.0);
            assert!((level - (1.0 - density(x, y))).abs() < 0.02, "{level} at {x}, {y}");
        }
    }
}
