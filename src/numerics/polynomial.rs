//! Polynomials.

use std::ops::{Add, Mul};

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
