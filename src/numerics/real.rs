//! Numbers that may carry derivatives, so that a formula is written once for both uses.

use std::ops::{Div, Sub};

use num_dual::{DualNum, DualSVec64};

/// The derivatives that a [`Dual`] carries: one AVX-512 vector.
pub(crate) const SLOPES: usize = 8;

/// A value with its derivatives by [`SLOPES`] variables.
pub(crate) type Dual = DualSVec64<SLOPES>;

/// `f64` or [`Dual`].
pub(crate) trait Real: DualNum<Primitive = f64> + Copy {}

impl<T: DualNum<Primitive = f64> + Copy> Real for T {}

pub(crate) fn slopes_of(number: Dual) -> [f64; SLOPES] {
    number.eps.unwrap_generic(nalgebra::Const, nalgebra::Const).into()
}

/// The nodes around `x` with their weights in a linear interpolation, which is held at the first
/// and last. The nodes must rise. On an end node, the derivative is that from inside.
#[inline(always)]
pub(crate) fn neighbours<Node, X>(nodes: &[Node], x: X) -> impl Iterator<Item = (usize, X)>
where
    Node: Real,
    X: Real + Sub<Node, Output = X> + Div<Node, Output = X>,
{
    let last = nodes.len() - 1;
    let (one, at) = (X::from(1.0), x.re());
    let (first, second) = if at < nodes[0].re() || last == 0 {
        ((0, one), None)
    } else if at > nodes[last].re() {
        ((last, one), None)
    } else {
        let above = nodes.partition_point(|node| node.re() <= at).clamp(1, last);
        let share = (x - nodes[above - 1]) / (nodes[above] - nodes[above - 1]);
        ((above - 1, one - share), Some((above, share)))
    };
    std::iter::once(first).chain(second)
}

/// `x`, held within 0 and 1.
pub(crate) fn ramp<R: Real>(x: R) -> R {
    if (0.0..=1.0).contains(&x.re()) { x } else { R::from(x.re().clamp(0.0, 1.0)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn interpolation_is_held_outside_and_has_its_inner_slope_on_the_ends() {
        let nodes = [1.0, 2.0, 4.0];
        let square = |x: f64| {
            let x = Dual::from(x).derivative(0);
            let sum: Dual = neighbours(&nodes, x).map(|(at, w)| w * nodes[at].powi(2)).sum();
            (sum.re, slopes_of(sum)[0])
        };
        let expected = [(1.0, 0.0), (1.0, 3.0), (10.0, 6.0), (16.0, 6.0), (16.0, 0.0)];
        assert_eq!([0.5, 1.0, 3.0, 4.0, 5.0].map(square), expected);
    }
}
