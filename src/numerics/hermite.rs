//! A smooth function of one variable, tabulated as cubic pieces that share values and slopes.

use super::roots::Tangent;

/// Rounding in the function's values must not be taken for an error of the pieces.
const ROUNDING: f64 = 16.0 * f64::EPSILON;
const MAX_HALVINGS: usize = 24;

/// Past its last knot it goes on as a straight line.
#[derive(Debug)]
pub(crate) struct HermiteTable {
    starts: Vec<f64>,
    /// Each piece's coefficients, by the power of the distance from its start.
    pieces: Vec<[f64; 4]>,
}

impl HermiteTable {
    /// Halves the intervals between rising `knots` until each is within `tolerance`.
    pub(crate) fn fit(knots: &[f64], tolerance: f64, function: impl Fn(f64) -> Tangent) -> Self {
        let mut table = Self { starts: Vec::new(), pieces: Vec::new() };
        let (mut start, mut left) = (knots[0], function(knots[0]));
        let mut ends: Vec<_> = knots[1..].iter().rev().map(|&x| (x, function(x), 0)).collect();
        while let Some((end, right, halvings)) = ends.pop() {
            let half = 0.5 * (end - start);
            let piece = cubic_between(left, right, end - start);
            let (exact, found) = (function(start + half), evaluate(&piece, half));
            // The value alone would miss an error that changes its sign in the middle.
            let error =
                (found.value - exact.value).abs() + half * (found.slope - exact.slope).abs();
            if error > tolerance + ROUNDING * exact.value.abs() && halvings < MAX_HALVINGS {
                ends.extend([(end, right, halvings + 1), (start + half, exact, halvings + 1)]);
            } else {
                table.starts.push(start);
                table.pieces.push(piece);
                (start, left) = (end, right);
            }
        }
        table.starts.push(start);
        table.pieces.push([left.value, left.slope, 0.0, 0.0]);
        table
    }

    /// The value and slope at a finite `x`.
    #[inline]
    pub(crate) fn at(&self, x: f64) -> Tangent {
        let index = self.starts.partition_point(|&start| start <= x).saturating_sub(1);
        evaluate(&self.pieces[index], x - self.starts[index])
    }
}

fn cubic_between(left: Tangent, right: Tangent, width: f64) -> [f64; 4] {
    let secant = (right.value - left.value) / width;
    let quadratic = (3.0 * secant - 2.0 * left.slope - right.slope) / width;
    let cubic = (left.slope + right.slope - 2.0 * secant) / (width * width);
    [left.value, left.slope, quadratic, cubic]
}

#[inline]
fn evaluate(&[constant, linear, quadratic, cubic]: &[f64; 4], x: f64) -> Tangent {
    Tangent {
        value: constant + x * (linear + x * (quadratic + x * cubic)),
        slope: linear + x * (2.0 * quadratic + x * 3.0 * cubic),
    }
}
