//! Polynomials: evaluation, and least-squares fits.

use std::ops::{Add, Mul};

use nalgebra::DMatrix;

/// Horner's rule, for coefficients in rising order.
#[inline(always)]
pub(crate) fn evaluate<T>(coefficients: &[f64], x: T) -> T
where
    T: Copy + From<f64> + Mul<Output = T> + Add<f64, Output = T>,
{
    let (&highest, others) = coefficients.split_last().unwrap_or((&0.0, &[]));
    let mut sum = T::from(highest);
    for &coefficient in others.iter().rev() {
        sum = sum * x + coefficient;
    }
    sum
}

/// The coefficients that best give each column of `targets` from the columns of `design`.
pub(crate) fn least_squares(
    design: DMatrix<f64>,
    mut targets: DMatrix<f64>,
) -> Option<DMatrix<f64>> {
    let unknowns = design.ncols();
    if design.nrows() < unknowns {
        return None;
    }
    let factors = design.qr();
    factors.q_tr_mul(&mut targets);
    factors.r().solve_upper_triangular(&targets.rows(0, unknowns))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fit_recovers_a_polynomial() {
        let truth = [2.0, -1.0, 0.5];
        let design = DMatrix::from_fn(9, 3, |x, power| (x as f64).powi(power as i32));
        let targets = DMatrix::from_fn(9, 1, |x, _| evaluate(&truth, x as f64));
        let fitted = least_squares(design, targets).unwrap();
        assert!(fitted.iter().zip(truth).all(|(got, want)| (got - want).abs() < 1e-12));
    }
}
