//! Coordinates in which a model is about as smooth as in its own parameters.
//!
//! Under a flat prior that is the cube. Under a Gaussian one it is z, the probit of the cube: in
//! the cube, even a linear model would be bent, and steep at the faces.

use ndarray::Array2;

use crate::error::Result;
use crate::numerics::normal::{self, LARGEST_Z, cube_level, probit};
use crate::problem::Prior;

/// An axis is normal if, on both sides, going this far in z moves the parameters about this many
/// times as far as going to one does. A flat prior gives 1.5.
const FAR_Z: f64 = 3.0;
const NORMAL_RATIOS: std::ops::Range<f64> = 2.2..4.0;

pub(super) struct Chart {
    is_normal: Vec<bool>,
}

impl Chart {
    /// It probes the prior, which also tells the kind of a host's transform.
    pub(super) fn of(prior: &Prior) -> Result<Self> {
        let theta_at = |axis: usize, z: f64| {
            let mut point = vec![0.5; prior.dim()];
            point[axis] = normal::cdf(z);
            prior.map_from_cube(&mut point).map(|()| nalgebra::DVector::from(point))
        };
        let centre = theta_at(0, 0.0)?;
        let is_normal_toward = |axis: usize, side: f64| -> Result<bool> {
            let [near, far] = [theta_at(axis, side)?, theta_at(axis, side * FAR_Z)?];
            Ok(NORMAL_RATIOS.contains(&((far - &centre).amax() / (near - &centre).amax())))
        };
        let is_normal = |axis| Ok(is_normal_toward(axis, -1.0)? && is_normal_toward(axis, 1.0)?);
        Ok(Self { is_normal: (0..prior.dim()).map(is_normal).collect::<Result<_>>()? })
    }

    pub(super) fn of_cube(&self, cube: Array2<f64>) -> Array2<f64> {
        self.map(cube, |level| level, probit)
    }

    pub(super) fn to_cube(&self, points: Array2<f64>) -> Array2<f64> {
        self.map(points, |level| level, cube_level)
    }

    pub(super) fn of_z(&self, z: Array2<f64>) -> Array2<f64> {
        self.map(z, cube_level, |z| z.clamp(-LARGEST_Z, LARGEST_Z))
    }

    pub(super) fn to_z(&self, points: Array2<f64>) -> Array2<f64> {
        self.map(points, probit, |z| z)
    }

    /// Up to a constant, and minus infinity outside the prior.
    pub(super) fn ln_prior<'a>(&self, point: impl IntoIterator<Item = &'a f64>) -> f64 {
        let term = |(axis, &value): (usize, &f64)| match self.is_normal[axis] {
            true if value.abs() <= LARGEST_Z => -0.5 * value * value,
            false if value > 0.0 && value < 1.0 => 0.0,
            _ => f64::NEG_INFINITY,
        };
        point.into_iter().enumerate().map(term).sum()
    }

    fn map(
        &self,
        mut points: Array2<f64>,
        if_flat: fn(f64) -> f64,
        if_normal: fn(f64) -> f64,
    ) -> Array2<f64> {
        for (axis, mut values) in points.columns_mut().into_iter().enumerate() {
            values.mapv_inplace(if self.is_normal[axis] { if_normal } else { if_flat });
        }
        points
    }
}
