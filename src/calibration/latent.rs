//! Whether a flow takes held-out rows to a standard normal.

use ndarray::{Array1, Array2, ArrayView1};

use crate::error::Result;
use crate::numerics::{memory, normal};
use crate::posterior::Marginal;

/// The held-out rows in the latent space, which has an axis for each parameter.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Latent {
    /// It should be zero, to about one over the root of the number of rows.
    pub mean: Array1<f64>,
    /// It should be the identity, as nearly.
    pub covariance: Array2<f64>,
    /// Each axis's Kolmogorov-Smirnov distance from a standard normal. Chance alone takes it past
    /// 1.36 over the root of the number of rows once in twenty times.
    pub distance: Array1<f64>,
}

impl Latent {
    pub(super) fn of(mut z: Array2<f64>) -> Result<Self> {
        let (rows, dim) = z.dim();
        let distance = z.columns().into_iter().map(distance_from_normal).collect::<Result<_>>()?;
        let mean = z.sum_axis(ndarray::Axis(0)) / rows as f64;
        z -= &mean;
        let mut covariance = memory::zeros(dim, dim, "the latent covariance")?;
        for ((first, second), slot) in covariance.indexed_iter_mut() {
            *slot = z.column(first).dot(&z.column(second)) / rows as f64;
        }
        Ok(Self { mean, covariance, distance })
    }
}

fn distance_from_normal(values: ArrayView1<'_, f64>) -> Result<f64> {
    let (mut below, mut distance) = (0.0, 0.0_f64);
    for draw in Marginal::new(values)?.draws {
        let expected = normal::cdf(draw.value);
        distance = distance.max(expected - below);
        below += draw.weight;
        distance = distance.max(below - expected);
    }
    Ok(distance)
}
