//! A user's covariance matrix, checked and factored.

use nalgebra::DMatrix;
use ndarray::ArrayView2;

use crate::error::{Error, Result, ensure};
use crate::numerics::memory;

/// How far a covariance may be from symmetric, as a correlation: single-precision rounding.
const SYMMETRY_TOLERANCE: f64 = 1e-6;

/// The lower Cholesky factor of the correlations among some rows, whose variances are positive.
pub(super) fn factor(covariance: ArrayView2<'_, f64>, rows: &[usize]) -> Result<DMatrix<f64>> {
    let len = rows.len();
    let mut values = memory::filled(len * len, 1.0, "the covariance")?;
    for (row, &i) in rows.iter().enumerate() {
        for (column, &j) in rows[..row].iter().enumerate() {
            let (below, above) = (covariance[[i, j]], covariance[[j, i]]);
            let scale = covariance[[i, i]].sqrt() * covariance[[j, j]].sqrt();
            ensure!(
                (below - above).abs() <= SYMMETRY_TOLERANCE * scale,
                Argument,
                "covariance[{i}][{j}] is {below:?} and covariance[{j}][{i}] is {above:?}; the \
                 matrix must be finite and symmetric"
            );
            values[row * len + column] = below.midpoint(above) / scale;
            values[column * len + row] = values[row * len + column];
        }
    }
    let cholesky = DMatrix::from_vec(len, len, values).cholesky().ok_or_else(|| {
        Error::Argument(
            "covariance is not positive definite; check that its correlations are consistent and \
             below 1 in size"
                .into(),
        )
    })?;
    Ok(cholesky.unpack())
}

/// The log of a triangular factor's determinant.
pub(super) fn ln_determinant(factor: &DMatrix<f64>) -> f64 {
    (0..factor.nrows()).map(|index| factor[(index, index)].ln()).sum()
}
