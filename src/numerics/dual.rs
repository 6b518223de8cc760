//! Values with their first derivatives, for inner loops.
//!
//! `num-dual`, which the equations of state use, tests each vector of derivatives for absence and
//! rounds values differently from `f64`. This type does neither, and so becomes plain SIMD.

use std::iter::Sum;
use std::ops::{Add, Div, Mul, Neg, Sub};

use super::lanes::side_by_side;
use super::real::Real;

/// The derivatives that a [`Dual`] carries: one AVX-512 vector.
pub(crate) const SLOPES: usize = 8;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Dual {
    pub slopes: [f64; SLOPES],
    value: f64,
}

impl Dual {
    /// The variable with this index among the [`SLOPES`].
    pub(crate) fn variable(value: f64, index: usize) -> Self {
        Self::new(value, |slope| if slope == index { 1.0 } else { 0.0 })
    }

    #[inline(always)]
    fn new(value: f64, slope: impl Fn(usize) -> f64) -> Self {
        Self { slopes: side_by_side(slope), value }
    }

    /// The chain rule for a function of two numbers.
    #[inline(always)]
    fn chain_with(self, other: Self, value: f64, (by_self, by_other): (f64, f64)) -> Self {
        Self::new(value, |at| by_self * self.slopes[at] + by_other * other.slopes[at])
    }
}

impl Real for Dual {
    #[inline(always)]
    fn value(self) -> f64 {
        self.value
    }

    #[inline(always)]
    fn chain(self, value: f64, derivative: f64) -> Self {
        Self::new(value, |at| derivative * self.slopes[at])
    }
}

impl From<f64> for Dual {
    #[inline(always)]
    fn from(value: f64) -> Self {
        Self { slopes: [0.0; SLOPES], value }
    }
}

/// Takes the derivatives of `left operator right` by `left` and by `right`.
macro_rules! operation {
    ($operator:ident, $method:ident, |$left:pat_param, $right:pat_param| $derivatives:expr) => {
        impl $operator for Dual {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                let ($left, $right) = (self.value, other.value);
                self.chain_with(other, self.value.$method(other.value), $derivatives)
            }
        }

        impl $operator<f64> for Dual {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                let ($left, $right) = (self.value, other);
                let (by_left, _): (f64, f64) = $derivatives;
                self.chain(self.value.$method(other), by_left)
            }
        }
    };
}
operation!(Add, add, |_, _| (1.0, 1.0));
operation!(Sub, sub, |_, _| (1.0, -1.0));
operation!(Mul, mul, |left, right| (right, left));
operation!(Div, div, |left, right| (1.0 / right, -left / right / right));

impl Neg for Dual {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        self.chain(-self.value, -1.0)
    }
}

impl Sum for Dual {
    #[inline(always)]
    fn sum<Terms: Iterator<Item = Self>>(terms: Terms) -> Self {
        terms.fold(Self::from(0.0), Add::add)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn every_operation<R: Real>(x: R, y: R) -> R {
        let ratio = (x * y - x / y + 2.0) / 3.0 - 0.5;
        (-ratio).exp() * 1.5 + x.sqrt().ln() * y.recip().exp_m1() + y.powf(0.2)
    }

    #[test]
    fn values_are_those_of_f64_and_slopes_those_of_finite_differences() {
        let (x, y, step) = (1.3, 0.7, 1e-6);
        let dual = every_operation(Dual::variable(x, 0), Dual::variable(y, 5));
        assert_eq!(dual.value(), every_operation(x, y));
        for (index, dx, dy) in [(0, step, 0.0), (5, 0.0, step), (3, 0.0, 0.0)] {
            let rise = every_operation(x + dx, y + dy) - every_operation(x - dx, y - dy);
            assert!((dual.slopes[index] - rise / (2.0 * step)).abs() < 1e-8);
        }
    }
}
