//! The directions along which draws are least like one Gaussian, by the fixed-point iteration of
//! independent component analysis. Two modes may be apart along one, and along no axis.

use nalgebra::{DMatrix, DVector};

/// The searches start from at most so many of the leading axes, which bounds their cost.
const MAX_STARTING_AXES: usize = 16;
const ITERATIONS: usize = 12;

/// A contrast's first and second derivative.
type Contrast = fn(f64) -> (f64, f64);

/// It finds a light mode beside a heavy one.
fn skewness(value: f64) -> (f64, f64) {
    (value * value, 2.0 * value)
}

/// It finds modes of like weight, and heavy tails do not distract it.
fn flatness(value: f64) -> (f64, f64) {
    let inverse_root = (1.0 + value * value).sqrt().recip();
    (value * inverse_root, inverse_root.powi(3))
}

/// Each draw's position along each direction, with one draw in each row of `points` and of the
/// result. The weights add up to one. Draws that span no volume have no directions.
pub(super) fn projections(points: &DMatrix<f64>, weights: &DVector<f64>) -> DMatrix<f64> {
    let (count, dim) = points.shape();
    let mut centred = points.clone();
    for mut column in centred.column_iter_mut() {
        column.add_scalar_mut(-column.dot(weights));
    }
    let mut weighted = centred.clone();
    weighted.column_iter_mut().for_each(|mut column| column.component_mul_assign(weights));
    let Some(factor) = (weighted.transpose() * &centred).cholesky().filter(|_| dim > 1) else {
        return DMatrix::zeros(count, 0);
    };
    let root = factor.unpack();
    let mut white_columns = centred.transpose();
    root.solve_lower_triangular_unchecked_mut(&mut white_columns);
    let white = white_columns.transpose();

    // Each axis as it is, and without what the earlier ones explain of it.
    let axes = dim.min(MAX_STARTING_AXES);
    let starts = DMatrix::from_fn(dim, 2 * axes - 1, |row, start| match start.checked_sub(axes) {
        None => root[(start, row)],
        Some(earlier) => f64::from(row == earlier + 1),
    });
    let mut found = DMatrix::zeros(dim, 2 * starts.ncols());
    for (index, contrast) in [skewness as Contrast, flatness].into_iter().enumerate() {
        let mut directions = starts.clone();
        for _ in 0..ITERATIONS {
            normalise(&mut directions);
            let mut pulls = &white * &directions;
            for (mut pull, mut direction) in
                pulls.column_iter_mut().zip(directions.column_iter_mut())
            {
                let mut mean_curvature = 0.0;
                for (value, weight) in pull.iter_mut().zip(weights.iter()) {
                    let (slope, curvature) = contrast(*value);
                    *value = weight * slope;
                    mean_curvature += weight * curvature;
                }
                direction *= -mean_curvature;
            }
            directions += &white_columns * pulls;
        }
        normalise(&mut directions);
        found.columns_mut(index * starts.ncols(), starts.ncols()).copy_from(&directions);
    }
    white * found
}

fn normalise(directions: &mut DMatrix<f64>) {
    for mut direction in directions.column_iter_mut() {
        direction.try_normalize_mut(0.0);
    }
}
