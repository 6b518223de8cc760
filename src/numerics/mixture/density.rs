//! A mixture's density, for a tile of points at a time.

use ndarray::{ArrayView2, Axis};
use pulp::{Simd, WithSimd};

use super::{Component, Mixture, Tails};
use crate::numerics::lanes::{Lanes, TILE_LANES, Tile, vectorised};
use crate::numerics::processor;
use crate::numerics::vector_math;

/// A component this far below the largest, in the log, adds nothing.
const NEGLIGIBLE: f32 = -40.0;
/// A squared distance is cut to this, so that it stays finite.
const FARTHEST: f32 = 1e30;

/// What a tile of points owes to each component.
#[derive(Default)]
pub(super) struct Claims {
    /// For each component, its part of the density. The parts add up to one.
    pub parts: Vec<Tile>,
    /// Each coordinate as a sum of two singles, since a mode can be narrower than their last digit.
    coordinates: Vec<[Tile; 2]>,
    deviations: Vec<Tile>,
}

impl Mixture {
    /// The log density at each row.
    pub(crate) fn ln_densities(&self, points: ArrayView2<'_, f64>) -> Vec<f64> {
        let mut claims = Claims::default();
        let mut ln_densities = Vec::with_capacity(points.nrows());
        for tile in points.axis_chunks_iter(Axis(0), TILE_LANES) {
            let lanes = self.claim(tile, &mut claims).0;
            ln_densities.extend(lanes[..tile.nrows()].iter().map(|&value| f64::from(value)));
        }
        ln_densities
    }

    /// Fills `claims` for at most a tile of points, and returns their log densities.
    pub(super) fn claim(&self, points: ArrayView2<'_, f64>, claims: &mut Claims) -> Tile {
        let Claims { parts, coordinates, deviations } = claims;
        parts.resize(self.components.len(), Tile::ZERO);
        deviations.resize(points.ncols(), Tile::ZERO);
        coordinates.resize(points.ncols(), [Tile::ZERO; 2]);
        for ([high, low], values) in coordinates.iter_mut().zip(points.columns()) {
            for (lane, &value) in values.iter().enumerate() {
                [high.0[lane], low.0[lane]] = split(value);
            }
        }

        vectorised(
            #[inline(always)]
            || {
                let mut largest = Lanes([f32::MIN; TILE_LANES]);
                for (part, component) in parts.iter_mut().zip(&self.components) {
                    *part = component.ln_part(coordinates, deviations);
                    largest = largest.zip(*part, |most, ln| if ln > most { ln } else { most });
                }
                let mut sum = Tile::ZERO;
                for part in parts.iter_mut() {
                    *part = (*part - largest).map(
                        #[inline(always)]
                        |ln| vector_math::exp(if ln > NEGLIGIBLE { ln } else { NEGLIGIBLE }),
                    );
                    sum = sum + *part;
                }
                let scale = sum.map(f32::recip);
                for part in parts.iter_mut() {
                    *part = *part * scale;
                }
                largest + sum.map(vector_math::ln)
            },
        )
    }
}

impl Component {
    /// The log of its share times its density.
    #[inline(always)]
    fn ln_part(&self, coordinates: &[[Tile; 2]], deviations: &mut [Tile]) -> Tile {
        for ((deviation, &[high, low]), &centre) in
            deviations.iter_mut().zip(coordinates).zip(self.centre.as_slice())
        {
            let [centre_high, centre_low] = split(centre);
            *deviation = (high - centre_high) + (low - centre_low);
        }
        let distance_squared =
            processor::widest().dispatch(SquaredDistance { whitener: &self.whitener, deviations });
        let distance_squared = distance_squared.map(|it| if it < FARTHEST { it } else { FARTHEST });
        let fall = match self.tails {
            Tails::Normal => distance_squared,
            Tails::Student(freedom) => {
                let spread = distance_squared * (freedom as f32).recip() + 1.0;
                spread.map(vector_math::ln) * (freedom as f32 + deviations.len() as f32)
            }
        };
        fall * -0.5 + (self.ln_share + self.ln_peak_density + self.ln_tail_factor) as f32
    }
}

/// It names its vectors. Left to itself, the compiler shuffles the lanes at every term.
struct SquaredDistance<'a> {
    whitener: &'a [f32],
    deviations: &'a [Tile],
}

impl WithSimd for SquaredDistance<'_> {
    type Output = Tile;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Tile {
        let mut total = Tile::ZERO;
        let mut weights = self.whitener.iter();
        for row in 0..self.deviations.len() {
            let mut whitened = Tile::ZERO;
            let (sums, _) = S::as_mut_simd_f32s(&mut whitened.0);
            for (deviation, &weight) in self.deviations[..=row].iter().zip(&mut weights) {
                for (sum, &term) in sums.iter_mut().zip(S::as_simd_f32s(&deviation.0).0) {
                    *sum = simd.mul_add_f32s(term, simd.splat_f32s(weight), *sum);
                }
            }
            for (total, &sum) in S::as_mut_simd_f32s(&mut total.0).0.iter_mut().zip(&*sums) {
                *total = simd.mul_add_f32s(sum, sum, *total);
            }
        }
        total
    }
}

#[inline(always)]
fn split(value: f64) -> [f32; 2] {
    let high = value as f32;
    [high, (value - f64::from(high)) as f32]
}
