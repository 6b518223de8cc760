//! Linear least squares, and the steps of Levenberg-Marquardt descents.

use nalgebra::{DMatrix, DVector};

/// What to take off the point, given J'J and J'r. `None` if that overflows.
pub(crate) fn damped_step(
    curvature: &DMatrix<f64>,
    gradient: &DVector<f64>,
    damping: f64,
) -> Option<DVector<f64>> {
    let damped = curvature + DMatrix::identity(gradient.len(), gradient.len()) * damping;
    Some(damped.cholesky()?.solve(gradient)).filter(|step| step.norm_squared().is_finite())
}

/// `None` unless the precision is positive definite.
pub(crate) fn covariance_of(precision: &DMatrix<f64>) -> Option<DMatrix<f64>> {
    Some(precision.clone().cholesky()?.inverse())
}

/// The coefficients that best give each column of `targets` from the columns of `design`.
pub(crate) fn solve(design: DMatrix<f64>, mut targets: DMatrix<f64>) -> Option<DMatrix<f64>> {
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
    use crate::numerics::polynomial;

    #[test]
    fn a_fit_recovers_a_polynomial() {
        let truth = [2.0, -1.0, 0.5];
        let design = DMatrix::from_fn(9, 3, |x, power| (x as f64).powi(power as i32));
        let targets = DMatrix::from_fn(9, 1, |x, _| polynomial::evaluate(&truth, x as f64));
        let fitted = solve(design, targets).unwrap();
        assert!(fitted.iter().zip(truth).all(|(got, want)| (got - want).abs() < 1e-12));
    }
}
