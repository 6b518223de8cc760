//! Numbers that may carry derivatives, so that a formula is written once for both uses.

use std::iter::Sum;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// The four operations with a `T` on the right.
pub(crate) trait Arithmetic<T>:
    Add<T, Output = Self>
    + Sub<T, Output = Self>
    + Mul<T, Output = Self>
    + Div<T, Output = Self>
    + Sized
{
}

impl<Left, T> Arithmetic<T> for Left where
    Left: Add<T, Output = Left>
        + Sub<T, Output = Left>
        + Mul<T, Output = Left>
        + Div<T, Output = Left>
{
}

/// `f64`, or a [`Dual`](super::dual::Dual) whose value has the same bits.
pub(crate) trait Real:
    Copy + From<f64> + Arithmetic<Self> + Arithmetic<f64> + Neg<Output = Self> + Sum
{
    fn value(self) -> f64;

    /// A function of this number, given its value and its derivative.
    fn chain(self, value: f64, derivative: f64) -> Self;

    #[inline(always)]
    fn recip(self) -> Self {
        let inverse = self.value().recip();
        self.chain(inverse, -inverse * inverse)
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        let root = self.value().sqrt();
        self.chain(root, 0.5 / root)
    }

    fn exp(self) -> Self {
        let power = self.value().exp();
        self.chain(power, power)
    }

    fn exp_m1(self) -> Self {
        let excess = self.value().exp_m1();
        self.chain(excess, excess + 1.0)
    }

    fn ln(self) -> Self {
        self.chain(self.value().ln(), self.value().recip())
    }

    fn powf(self, exponent: f64) -> Self {
        self.chain(self.value().powf(exponent), exponent * self.value().powf(exponent - 1.0))
    }
}

impl Real for f64 {
    #[inline(always)]
    fn value(self) -> f64 {
        self
    }

    #[inline(always)]
    fn chain(self, value: f64, _derivative: f64) -> Self {
        value
    }
}

/// The nodes around `x` with their weights in a linear interpolation, which is held at the first
/// and last. The nodes must rise. On an end node, the derivative is that from inside.
#[inline(always)]
pub(crate) fn neighbours<Node, X>(nodes: &[Node], x: X) -> impl Iterator<Item = (usize, X)>
where
    Node: Real,
    X: Real + Arithmetic<Node>,
{
    let last = nodes.len() - 1;
    let (one, at) = (X::from(1.0), x.value());
    let (first, second) = if at < nodes[0].value() || last == 0 {
        ((0, one), None)
    } else if at > nodes[last].value() {
        ((last, one), None)
    } else {
        let above = nodes.partition_point(|node| node.value() <= at).clamp(1, last);
        let share = (x - nodes[above - 1]) / (nodes[above] - nodes[above - 1]);
        ((above - 1, one - share), Some((above, share)))
    };
    std::iter::once(first).chain(second)
}

/// `x`, held within 0 and 1.
pub(crate) fn ramp<R: Real>(x: R) -> R {
    if (0.0..=1.0).contains(&x.value()) { x } else { R::from(x.value().clamp(0.0, 1.0)) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::dual::Dual;

    #[test]
    fn interpolation_is_held_outside_and_has_its_inner_slope_on_the_ends() {
        let nodes = [1.0, 2.0, 4.0];
        let square = |x: f64| {
            let x = Dual::variable(x, 0);
            let sum: Dual = neighbours(&nodes, x).map(|(at, w)| w * nodes[at].powi(2)).sum();
            (sum.value(), sum.slopes[0])
        };
        let expected = [(1.0, 0.0), (1.0, 3.0), (10.0, 6.0), (16.0, 6.0), (16.0, 0.0)];
        assert_eq!([0.5, 1.0, 3.0, 4.0, 5.0].map(square), expected);
    }
}
