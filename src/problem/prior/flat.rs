//! Distributions that are flat in a parameter, in its logarithm, or on a triangle.

use ndarray::ArrayViewMut2;

use super::distribution::{Distribution, Extent};
use crate::error::{Result, ensure};

pub(super) struct Uniform {
    index: usize,
    lower: f64,
    upper: f64,
}

impl Uniform {
    pub(super) fn new(index: usize, lower: f64, upper: f64) -> Result<Self> {
        ensure!(
            lower < upper && (upper - lower).is_finite(),
            Argument,
            "lower[{index}] is {lower:?} and upper[{index}] is {upper:?}; bounds must be finite \
             and rising"
        );
        Ok(Self { index, lower, upper })
    }
}

impl Distribution for Uniform {
    fn extents(&self) -> Vec<Extent> {
        vec![bounded(self.index, [self.lower, self.upper])]
    }

    fn map_from_cube(&self, point: &mut [f64]) {
        let Self { index, lower, upper } = *self;
        point[index] = (lower + point[index] * (upper - lower)).min(upper);
    }

    fn map_to_cube(&self, point: &mut [f64]) -> bool {
        let Self { index, lower, upper } = *self;
        let value = point[index];
        point[index] = (value - lower) / (upper - lower);
        (lower..=upper).contains(&value)
    }

    fn ln_density(&self, _theta: &[f64]) -> f64 {
        -(self.upper - self.lower).ln()
    }

    fn write_jacobian(&self, _cube: &[f64], jacobian: &mut ArrayViewMut2<'_, f64>) {
        jacobian[[self.index, self.index]] = self.upper - self.lower;
    }
}

pub(super) struct LogUniform {
    index: usize,
    lower: f64,
    upper: f64,
    ln_ratio: f64,
}

impl LogUniform {
    pub(super) fn new(index: usize, lower: f64, upper: f64) -> Result<Self> {
        let ln_ratio = (upper / lower).ln();
        ensure!(
            lower > 0.0 && ln_ratio > 0.0 && ln_ratio.is_finite(),
            Argument,
            "lower[{index}] is {lower:?} and upper[{index}] is {upper:?}; log-uniform bounds must \
             be positive and rising with a finite ratio: give the values, not their logarithms"
        );
        Ok(Self { index, lower, upper, ln_ratio })
    }

    fn quantile(&self, level: f64) -> f64 {
        (self.lower * (level * self.ln_ratio).exp()).min(self.upper)
    }
}

impl Distribution for LogUniform {
    fn extents(&self) -> Vec<Extent> {
        vec![bounded(self.index, [self.lower, self.upper])]
    }

    fn map_from_cube(&self, point: &mut [f64]) {
        point[self.index] = self.quantile(point[self.index]);
    }

    fn map_to_cube(&self, point: &mut [f64]) -> bool {
        let value = point[self.index];
        point[self.index] = (value / self.lower).ln() / self.ln_ratio;
        (self.lower..=self.upper).contains(&value)
    }

    fn ln_density(&self, theta: &[f64]) -> f64 {
        -(theta[self.index] * self.ln_ratio).ln()
    }

    fn write_jacobian(&self, cube: &[f64], jacobian: &mut ArrayViewMut2<'_, f64>) {
        jacobian[[self.index, self.index]] = self.quantile(cube[self.index]) * self.ln_ratio;
    }
}

/// Its coordinates are the first fraction's distribution function, and second / (1 - first).
pub(super) struct Simplex {
    first: usize,
    second: usize,
    lower: f64,
    upper: f64,
}

impl Simplex {
    pub(super) fn new([first, second]: [usize; 2], lower: f64, upper: f64) -> Result<Self> {
        ensure!(
            0.0 <= lower && lower < upper && upper <= 1.0,
            Argument,
            "lower[{first}] is {lower:?} and upper[{first}] is {upper:?}; the bounds of a fraction \
             must be rising, and within [0, 1]"
        );
        Ok(Self { first, second, lower, upper })
    }

    fn area(&self) -> f64 {
        area_beyond(self.lower) - area_beyond(self.upper)
    }

    fn first_fraction(&self, level: f64) -> f64 {
        let area = (1.0 - level) * area_beyond(self.lower) + level * area_beyond(self.upper);
        (1.0 - (2.0 * area).sqrt()).clamp(self.lower, self.upper)
    }
}

impl Distribution for Simplex {
    fn extents(&self) -> Vec<Extent> {
        let Self { first, second, lower, upper } = *self;
        vec![bounded(first, [lower, upper]), bounded(second, [0.0, 1.0 - lower])]
    }

    fn map_from_cube(&self, point: &mut [f64]) {
        point[self.first] = self.first_fraction(point[self.first]);
        point[self.second] *= 1.0 - point[self.first];
    }

    fn map_to_cube(&self, point: &mut [f64]) -> bool {
        let (first, second) = (point[self.first], point[self.second]);
        point[self.first] = (area_beyond(self.lower) - area_beyond(first)) / self.area();
        point[self.second] = second / (1.0 - first).max(f64::MIN_POSITIVE);
        (self.lower..=self.upper).contains(&first) && second >= 0.0 && first + second <= 1.0
    }

    fn ln_density(&self, _theta: &[f64]) -> f64 {
        -self.area().ln()
    }

    fn write_jacobian(&self, cube: &[f64], jacobian: &mut ArrayViewMut2<'_, f64>) {
        let Self { first, second, .. } = *self;
        let room = 1.0 - self.first_fraction(cube[first]);
        jacobian[[first, first]] = self.area() / room;
        jacobian[[second, first]] = -cube[second] * self.area() / room;
        jacobian[[second, second]] = room;
    }
}

/// The area of the part of the triangle where the first fraction exceeds this one.
fn area_beyond(fraction: f64) -> f64 {
    0.5 * (1.0 - fraction).powi(2)
}

fn bounded(index: usize, bounds: [f64; 2]) -> Extent {
    Extent { index, bounds, range: bounds }
}
