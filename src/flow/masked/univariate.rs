//! The maps of one variable in a masked layer, with zuko's conventions: an affine one (MAF), and a
//! rational-quadratic spline (NSF; Durkan et al. 2019, Eqs. 4 to 8).

use serde::{Deserialize, Serialize};

use super::number::Number;
use crate::flow::direction::Direction;
use crate::flow::limits::CLAMPS;

pub(in crate::flow) const MAX_BINS: usize = 64;
/// A spline is the identity beyond this distance from zero.
const SPLINE_BOUND: f32 = 5.0;

/// In both, `clamp` bounds the log of a slope.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(in crate::flow) enum Univariate {
    /// Its controls are the shift and the log scale.
    Affine { clamp: f32 },
    /// Its controls are the bins' widths, their heights, and the slopes at the inner knots.
    Spline { clamp: f32, bins: usize },
}

/// One piece of a spline.
struct Bin<T> {
    left: T,
    bottom: T,
    width: T,
    height: T,
    /// At its left and right ends.
    slopes: [T; 2],
}

impl Univariate {
    /// The map that takes this many controls, if there is one.
    pub(in crate::flow) fn with_controls(controls: usize, clamp: f32) -> Option<Self> {
        let bins = (controls + 1) / 3;
        let maps = [Self::Affine { clamp }, Self::Spline { clamp, bins }];
        maps.into_iter().find(|map| map.is_valid() && map.controls() == controls)
    }

    pub(in crate::flow) fn controls(self) -> usize {
        match self {
            Self::Affine { .. } => 2,
            Self::Spline { bins, .. } => 3 * bins - 1,
        }
    }

    pub(in crate::flow) fn is_valid(self) -> bool {
        let (clamp, has_valid_bins) = match self {
            Self::Affine { clamp } => (clamp, true),
            Self::Spline { clamp, bins } => (clamp, (2..=MAX_BINS).contains(&bins)),
        };
        has_valid_bins && (CLAMPS[0]..=CLAMPS[1]).contains(&clamp)
    }

    /// The value on the other side, and the log of this direction's slope. It spoils `controls`.
    #[inline(always)]
    pub(super) fn apply<T: Number>(
        self,
        direction: Direction,
        value: T,
        controls: &mut [T],
    ) -> [T; 2] {
        let [output, ln_slope] = match self {
            Self::Affine { clamp } => {
                let (shift, ln_scale) = (controls[0], soft_clamp(controls[1], clamp));
                match direction {
                    Direction::Forward => [value * ln_scale.exp() + shift, ln_scale],
                    Direction::Inverse => [(value - shift) / ln_scale.exp(), ln_scale],
                }
            }
            Self::Spline { clamp, bins } => {
                let bound = T::constant(SPLINE_BOUND);
                let zero = T::constant(0.0);
                let inside = bound.if_below(value.abs(), zero, value);
                let bin = Bin::around(direction, inside, controls, bins, clamp);
                let [output, ln_slope] = bin.apply(direction, inside);
                [
                    bound.if_below(value.abs(), value, output),
                    bound.if_below(value.abs(), zero, ln_slope),
                ]
            }
        };
        [output, ln_slope * T::constant(direction.sign())]
    }
}

impl<T: Number> Bin<T> {
    #[inline(always)]
    fn around(direction: Direction, value: T, controls: &mut [T], bins: usize, clamp: f32) -> Self {
        let (widths, rest) = controls.split_at_mut(bins);
        let (heights, inner_slopes) = rest.split_at_mut(bins);
        to_lengths(widths, clamp);
        to_lengths(heights, clamp);

        // A control of zero gives the slope of one that both ends have.
        let end = T::constant(0.0);
        let (mut left, mut bottom) = (T::constant(-SPLINE_BOUND), T::constant(-SPLINE_BOUND));
        let slopes = [end, inner_slopes[0]];
        let mut bin = Self { left, bottom, width: widths[0], height: heights[0], slopes };
        for index in 1..bins {
            left = left + widths[index - 1];
            bottom = bottom + heights[index - 1];
            let edge = if direction == Direction::Forward { left } else { bottom };
            let right_slope = if index + 1 < bins { inner_slopes[index] } else { end };
            bin = Self {
                left: edge.if_below(value, left, bin.left),
                bottom: edge.if_below(value, bottom, bin.bottom),
                width: edge.if_below(value, widths[index], bin.width),
                height: edge.if_below(value, heights[index], bin.height),
                slopes: [
                    edge.if_below(value, inner_slopes[index - 1], bin.slopes[0]),
                    edge.if_below(value, right_slope, bin.slopes[1]),
                ],
            };
        }
        for slope in &mut bin.slopes {
            *slope = soft_clamp(*slope, clamp).exp();
        }
        bin
    }

    /// The value on the other side, and the log of dy / dx.
    #[inline(always)]
    fn apply(self, direction: Direction, value: T) -> [T; 2] {
        let Self { left, bottom, width, height, slopes: [d0, d1] } = self;
        let (one, two) = (T::constant(1.0), T::constant(2.0));
        let mean_slope = height / width;
        let excess = d0 + d1 - two * mean_slope;
        // The share of the bin's width that lies to the left of x.
        let share = match direction {
            Direction::Forward => (value - left) / width,
            Direction::Inverse => {
                // The root of a quadratic, with its discriminant as a sum that cannot cancel.
                let rise = (value - bottom) / height;
                let tilt = d0 * (one - rise) - d1 * rise;
                let cross = (two * mean_slope) * (two * mean_slope) * (rise * (one - rise)).abs();
                let lift = two * mean_slope * rise;
                let root = (tilt * tilt + cross).sqrt();
                let sum = tilt.if_below(T::constant(0.0), cross / (root + tilt.abs()), root + tilt);
                lift / (lift + sum)
            }
        };
        let rest = one - share;
        let denominator = mean_slope + excess * share * rest;
        let output = match direction {
            Direction::Forward => {
                bottom + height * share * (mean_slope * share + d0 * rest) / denominator
            }
            Direction::Inverse => left + share * width,
        };
        let blend = d1 * share * share + two * mean_slope * share * rest + d0 * rest * rest;
        let ratio = mean_slope / denominator;
        [output, (ratio * ratio * blend.abs()).ln()]
    }
}

/// From controls to the lengths that share the spline's span, by a softmax. Half the clamp on
/// widths and on heights bounds their ratios by the whole.
#[inline(always)]
fn to_lengths<T: Number>(controls: &mut [T], clamp: f32) {
    let mut total = T::constant(0.0);
    for control in controls.iter_mut() {
        *control = soft_clamp(*control, 0.5 * clamp).exp();
        total = total + *control;
    }
    let scale = T::constant(2.0 * SPLINE_BOUND) / total;
    for control in controls {
        *control = *control * scale;
    }
}

#[inline(always)]
fn soft_clamp<T: Number>(value: T, clamp: f32) -> T {
    value / (T::constant(1.0) + value.abs() * T::constant(clamp.recip()))
}
