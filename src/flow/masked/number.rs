//! What a map of one variable computes with. It is written once, without branches, and runs on
//! SIMD lanes for its values and on dual numbers for its derivatives.

use std::ops::{Add, Div, Mul, Sub};

use crate::numerics::dual::Dual;
use crate::numerics::lanes::{Lanes, side_by_side};
use crate::numerics::real::Real;
use crate::numerics::vector_math;

pub(super) trait Number:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    fn constant(value: f32) -> Self;
    fn abs(self) -> Self;
    fn exp(self) -> Self;
    fn ln(self) -> Self;
    fn sqrt(self) -> Self;
    /// `then` where this is below `bound`, and `otherwise` elsewhere.
    fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self;
}

impl<const COUNT: usize> Number for Lanes<COUNT> {
    #[inline(always)]
    fn constant(value: f32) -> Self {
        Self([value; COUNT])
    }

    #[inline(always)]
    fn abs(self) -> Self {
        self.map(f32::abs)
    }

    #[inline(always)]
    fn exp(self) -> Self {
        self.map(vector_math::exp)
    }

    #[inline(always)]
    fn ln(self) -> Self {
        self.map(vector_math::ln)
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        self.map(f32::sqrt)
    }

    #[inline(always)]
    fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self {
        Self(side_by_side(
            #[inline(always)]
            |at| {
                // Both are read first, or the compiler picks between their addresses.
                let (then, otherwise) = (then.0[at].to_bits(), otherwise.0[at].to_bits());
                let mask = u32::from(self.0[at] < bound.0[at]).wrapping_neg();
                f32::from_bits(then & mask | otherwise & !mask)
            },
        ))
    }
}

impl Number for Dual {
    fn constant(value: f32) -> Self {
        f64::from(value).into()
    }

    fn abs(self) -> Self {
        if self.value() < 0.0 { -self } else { self }
    }

    fn exp(self) -> Self {
        Real::exp(self)
    }

    fn ln(self) -> Self {
        Real::ln(self)
    }

    fn sqrt(self) -> Self {
        Real::sqrt(self)
    }

    fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self {
        if self.value() < bound.value() { then } else { otherwise }
    }
}
