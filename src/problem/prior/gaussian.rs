//! Gaussian distributions: truncated, or correlated.

use std::ops::Range;

use nalgebra::{DMatrix, DVector};
use ndarray::{ArrayView2, ArrayViewMut2};

use super::distribution::{Distribution, Extent};
use crate::error::{Result, ensure};
use crate::numerics::normal;
use crate::problem::correlation;

/// The cube's faces are moved in to here, so that they map to finite values.
const LEVELS: [f64; 2] = [f64::MIN_POSITIVE, 1.0 - f64::EPSILON / 2.0];
/// The mass that a parameter's range leaves out on each side.
const NEGLIGIBLE_MASS: f64 = f64::EPSILON;
/// Further from the mean, or narrower, an interval would have fewer than seven good digits.
const FARTHEST_BOUND_SD: f64 = 1e4;
const NARROWEST_INTERVAL_SD: f64 = 1e-8;

/// It works with the logarithm of the upper tail's mass, which is accurate however far out that
/// tail is. So an interval that lies mostly below the mean is mirrored.
pub(super) struct Gaussian {
    index: usize,
    mean: f64,
    /// The standard deviation, negated if the interval is mirrored.
    scale: f64,
    bounds: [f64; 2],
    /// The log of the mass beyond the near end of the interval.
    ln_near_tail: f64,
    /// The log of the share of that mass which is also beyond the far end.
    ln_share_cut: f64,
}

impl Gaussian {
    pub(super) fn new(index: usize, mean: f64, sd: f64, bounds: [f64; 2]) -> Result<Self> {
        ensure_mean(index, mean)?;
        ensure!(
            sd > 0.0 && (FARTHEST_BOUND_SD * sd).is_finite(),
            Argument,
            "sd[{index}] is {sd:?}; it must be positive and finite"
        );
        let [lower, upper] = bounds;
        let (below, above) = ((lower - mean) / sd, (upper - mean) / sd);
        let (scale, near, far) =
            if above >= -below { (sd, below, above) } else { (-sd, -above, -below) };
        ensure!(
            far - near >= NARROWEST_INTERVAL_SD && near <= FARTHEST_BOUND_SD,
            Argument,
            "lower[{index}] is {lower:?} and upper[{index}] is {upper:?}; bounds must be rising, \
             at least {NARROWEST_INTERVAL_SD:e} sd apart, and reach within {FARTHEST_BOUND_SD} sd \
             of the mean of {mean:?}"
        );
        let ln_near_tail = normal::ln_tail(near);
        let ln_share_cut = normal::ln_tail(far) - ln_near_tail;
        Ok(Self { index, mean, scale, bounds, ln_near_tail, ln_share_cut })
    }

    fn share_kept(&self) -> f64 {
        -self.ln_share_cut.exp_m1()
    }

    fn quantile(&self, level: f64) -> f64 {
        let level = level.clamp(LEVELS[0], LEVELS[1]);
        let (passed, left) =
            if self.scale > 0.0 { (level, 1.0 - level) } else { (1.0 - level, level) };
        // Each form keeps the digits of a level near its own end.
        let ln_share_beyond = if passed < left {
            (-passed * self.share_kept()).ln_1p()
        } else {
            (left + passed * self.ln_share_cut.exp()).ln()
        };
        let z = normal::deviate_of_ln_tail(self.ln_near_tail + ln_share_beyond);
        (self.mean + self.scale * z).clamp(self.bounds[0], self.bounds[1])
    }

    fn ln_density_at(&self, value: f64) -> f64 {
        let z = (value - self.mean) / self.scale;
        normal::ln_density(&[z]) - self.ln_near_tail - (self.share_kept() * self.scale.abs()).ln()
    }
}

impl Distribution for Gaussian {
    fn extents(&self) -> Vec<Extent> {
        let range = [NEGLIGIBLE_MASS, 1.0 - NEGLIGIBLE_MASS].map(|level| self.quantile(level));
        vec![Extent { index: self.index, bounds: self.bounds, range }]
    }

    fn map_from_cube(&self, point: &mut [f64]) {
        point[self.index] = self.quantile(point[self.index]);
    }

    fn map_to_cube(&self, point: &mut [f64]) -> bool {
        let value = point[self.index];
        let ln_share_beyond = normal::ln_tail((value - self.mean) / self.scale) - self.ln_near_tail;
        let share_below = if self.scale > 0.0 {
            -ln_share_beyond.exp_m1()
        } else {
            ln_share_beyond.exp() - self.ln_share_cut.exp()
        };
        point[self.index] = share_below / self.share_kept();
        (self.bounds[0]..=self.bounds[1]).contains(&value)
    }

    fn ln_density(&self, theta: &[f64]) -> f64 {
        self.ln_density_at(theta[self.index])
    }

    fn write_jacobian(&self, cube: &[f64], jacobian: &mut ArrayViewMut2<'_, f64>) {
        let value = self.quantile(cube[self.index]);
        jacobian[[self.index, self.index]] = (-self.ln_density_at(value)).exp();
    }
}

/// theta = mean + factor probit(cube).
pub(super) struct CorrelatedGaussian {
    own: Range<usize>,
    mean: DVector<f64>,
    /// The lower Cholesky factor of the covariance.
    factor: DMatrix<f64>,
    ln_determinant: f64,
}

impl CorrelatedGaussian {
    pub(super) fn new(first: usize, mean: &[f64], covariance: &[f64]) -> Result<Self> {
        let dim = mean.len();
        super::ensure_dim(first.saturating_add(dim))?;
        ensure!(
            covariance.len() == dim * dim,
            Argument,
            "covariance has {} values and mean has {dim}; give the whole square matrix",
            covariance.len()
        );
        let covariance = ArrayView2::from_shape((dim, dim), covariance)?;
        for (index, (&mean, &variance)) in mean.iter().zip(covariance.diag()).enumerate() {
            ensure_mean(index, mean)?;
            ensure!(
                variance > 0.0 && variance.is_finite(),
                Argument,
                "covariance[{index}][{index}] is {variance:?}; variances must be positive and finite"
            );
        }
        let mut factor = correlation::factor(covariance, &Vec::from_iter(0..dim))?;
        for (mut row, variance) in factor.row_iter_mut().zip(covariance.diag()) {
            row *= variance.sqrt();
        }
        Ok(Self {
            own: first..first + dim,
            mean: DVector::from_column_slice(mean),
            ln_determinant: correlation::ln_determinant(&factor),
            factor,
        })
    }

    fn deviates_of_cube(&self, cube: &[f64]) -> DVector<f64> {
        let levels = DVector::from_column_slice(&cube[self.own.clone()]);
        levels.map(|level| normal::quantile(level.clamp(LEVELS[0], LEVELS[1])))
    }

    fn deviates_of_theta(&self, theta: &[f64]) -> DVector<f64> {
        let mut deviates = DVector::from_column_slice(&theta[self.own.clone()]) - &self.mean;
        self.factor.solve_lower_triangular_unchecked_mut(&mut deviates);
        deviates
    }
}

impl Distribution for CorrelatedGaussian {
    fn extents(&self) -> Vec<Extent> {
        let extent = |(row, index): (usize, usize)| {
            let reach = -normal::quantile(NEGLIGIBLE_MASS) * self.factor.row(row).norm();
            let range = [self.mean[row] - reach, self.mean[row] + reach];
            Extent { index, bounds: [f64::NEG_INFINITY, f64::INFINITY], range }
        };
        self.own.clone().enumerate().map(extent).collect()
    }

    fn map_from_cube(&self, point: &mut [f64]) {
        let theta = &self.mean + &self.factor * self.deviates_of_cube(point);
        point[self.own.clone()].copy_from_slice(theta.as_slice());
    }

    fn map_to_cube(&self, point: &mut [f64]) -> bool {
        let cube = self.deviates_of_theta(point).map(normal::cdf);
        point[self.own.clone()].copy_from_slice(cube.as_slice());
        true
    }

    fn ln_density(&self, theta: &[f64]) -> f64 {
        normal::ln_density(&self.deviates_of_theta(theta)) - self.ln_determinant
    }

    fn write_jacobian(&self, cube: &[f64], jacobian: &mut ArrayViewMut2<'_, f64>) {
        let first = self.own.start;
        for (axis, &z) in self.deviates_of_cube(cube).iter().enumerate() {
            let probit_slope = (-normal::ln_density(&[z])).exp();
            for (row, entry) in self.factor.column(axis).iter().enumerate() {
                jacobian[[first + row, first + axis]] = entry * probit_slope;
            }
        }
    }
}

fn ensure_mean(index: usize, mean: f64) -> Result<()> {
    ensure!(mean.is_finite(), Argument, "mean[{index}] is {mean:?}; it must be finite");
    Ok(())
}
