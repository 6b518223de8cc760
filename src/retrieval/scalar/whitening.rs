//! Uncorrelated inputs, in which a network learns a thin ridge as easily as a round peak.
//!
//! Each map here is affine: it multiplies a row of coordinates that ends in a one.

use nalgebra::{DMatrix, DVector};
use ndarray::{Array2, ArrayView2};

use crate::error::Result;
use crate::numerics::matrix::Matrix;
use crate::numerics::product::multiply;
use crate::retrieval::landscape::Frame;

/// Single precision resolves no thinner direction.
const LEAST_VARIANCE: f64 = 1e-10;

pub(super) struct Whitening {
    pub frame: Frame,
    /// From the frame.
    pub whitener: DMatrix<f64>,
    /// To the frame.
    colourer: DMatrix<f64>,
}

impl Whitening {
    pub(super) fn around(points: &Array2<f64>, weights: &[f64]) -> Self {
        let (frame, dim) = (Frame::around(points, weights), points.ncols());
        let total: f64 = weights.iter().sum();
        let mut correlation = DMatrix::zeros(dim, dim);
        let mut offset = DVector::zeros(dim);
        for (point, weight) in points.rows().into_iter().zip(weights) {
            for axis in 0..dim {
                offset[axis] = (point[axis] - frame.centres[axis]) / frame.widths[axis];
            }
            correlation.syger(weight / total, &offset, &offset, 1.0);
        }

        let axes = correlation.symmetric_eigen();
        let [whitener, colourer] = [-0.5, 0.5].map(|power| {
            let mut axes = axes.clone();
            axes.eigenvalues.apply(|variance| *variance = variance.max(LEAST_VARIANCE).powf(power));
            let mut map = axes.recompose().resize(dim + 1, dim + 1, 0.0);
            map[(dim, dim)] = 1.0;
            map
        });
        Self { frame, whitener, colourer }
    }

    pub(super) fn inputs(&self, points: ArrayView2<'_, f64>) -> Result<Matrix> {
        let mut inputs = Matrix::default();
        multiply(self.frame.inputs(points)?.view(), &in_single(&self.whitener)?, &mut inputs)?;
        Ok(inputs)
    }

    /// From white inputs to those of another frame.
    pub(super) fn map_to(&self, other: &Frame) -> DMatrix<f64> {
        let (own, dim) = (&self.frame, other.centres.len());
        let mut map = DMatrix::identity(dim + 1, dim + 1);
        for axis in 0..dim {
            map[(axis, axis)] = own.widths[axis] / other.widths[axis];
            map[(dim, axis)] = (own.centres[axis] - other.centres[axis]) / other.widths[axis];
        }
        &self.colourer * map
    }
}

/// The product, summed in double precision.
pub(super) fn mapped(map: &DMatrix<f64>, weights: &Matrix) -> Result<Matrix> {
    let weight = |row: usize, column: usize| f64::from(weights.row(row)[column]);
    in_single(&(map * DMatrix::from_fn(weights.rows(), weights.columns(), weight)))
}

fn in_single(values: &DMatrix<f64>) -> Result<Matrix> {
    Matrix::from_fn(values.nrows(), values.ncols(), |row, column| values[(row, column)] as f32)
}
