//! Transit: one ray grazes each layer, and stands for a ring of area A and transmittance t.
//!
//! ```text
//! depth = (R_planet^2 + sum of A (1 - t)) / R_star^2
//! ```

use super::column::{Column, Structure};
use super::parameters::Values;
use super::paths::Paths;
use super::settings::Conventions;
use crate::numerics::lanes::{Lanes, Tile, vectorised};
use crate::numerics::real::Real;
use crate::numerics::sparse::BLOCK;

/// A layer as the rays see it.
#[derive(Clone, Copy)]
struct Shell<R> {
    /// The impact parameter of its own ray.
    impact_m: R,
    outer_m: R,
    /// Over pi.
    ring_m2: R,
}

#[inline(always)]
fn shell<R: Real>(column: &Column<R>, layer: usize, conventions: Conventions) -> Shell<R> {
    let (floor_m, ceiling_m) = (column.radii_m[layer], column.radii_m[layer + 1]);
    let thickness_m = column.thickness_m(layer);
    let middle_m = floor_m + thickness_m * 0.5;
    let (impact_m, outer_m, ring_radius_m) = match conventions {
        Conventions::Accurate => (middle_m, ceiling_m, middle_m),
        Conventions::TaurexNewPath => (middle_m, ceiling_m, floor_m),
        Conventions::Taurex => {
            let lift_m = column.thickness_m(0) * 0.5;
            (floor_m + lift_m, middle_m + lift_m, floor_m)
        }
    };
    Shell { impact_m, outer_m, ring_m2: ring_radius_m * thickness_m * 2.0 }
}

/// Sends each ray through the layers from its own up.
#[inline(always)]
pub(super) fn trace<R: Real>(structure: &Structure, column: &Column<R>, paths: &mut Paths<'_, R>) {
    let layers = structure.levels.layers();
    let mut shells = Vec::with_capacity(layers);
    for layer in 0..layers {
        shells.push(shell(column, layer, structure.conventions));
    }
    for rays in paths.blocks() {
        let mut chords_m = [R::from(0.0); BLOCK];
        let mut lengths_m = chords_m;
        for layer in rays.start..layers {
            let outer_m = shells[layer].outer_m;
            for (row, ray) in (rays.start..rays.end.min(layer + 1)).enumerate() {
                let impact_m = shells[ray].impact_m;
                let chord_m = ((outer_m - impact_m) * (outer_m + impact_m)).sqrt() * 2.0;
                lengths_m[row] = chord_m - chords_m[row];
                chords_m[row] = chord_m;
            }
            paths.cross(layer, &lengths_m);
        }
        paths.close_block();
    }
}

/// Appends the weights of [`depth`], which are the rings' open areas, and returns the depth of what
/// is opaque at every wavelength.
#[inline(always)]
pub(super) fn add_weights<R: Real>(
    structure: &Structure,
    values: &Values<R>,
    column: &Column<R>,
    weights: &mut Vec<R>,
) -> R {
    let star_m = structure.planet.star_radius_m(values);
    let per_star_m2 = (star_m * star_m).recip();
    let mut opaque = column.radii_m[0] * column.radii_m[0] * per_star_m2;
    for (layer, open_share) in
        structure.clouds.open_shares(values, &structure.levels).into_iter().enumerate()
    {
        let ring = shell(column, layer, structure.conventions).ring_m2 * per_star_m2;
        let open = ring * open_share;
        opaque = opaque + (ring - open);
        weights.push(open);
    }
    opaque
}

/// The part of the depth that varies with wavelength.
pub(super) fn depth(rings: &[f32], transmittances: &[Tile]) -> Tile {
    vectorised(
        #[inline(always)]
        || {
            let mut depth = Tile::ZERO;
            for (&ring, &transmittance) in rings.iter().zip(transmittances) {
                depth.add_scaled(ring, &(Tile::ONE - transmittance));
            }
            depth
        },
    )
}

pub(super) fn depth_adjoint<const N: usize>(
    rings: &[f32],
    transmittances: &[Tile],
    by_depth: Tile,
    by_transmittance: &mut [Tile],
    by_ring: &mut [Lanes<N>],
) {
    vectorised(
        #[inline(always)]
        || {
            for (ray, &ring) in rings.iter().enumerate() {
                by_transmittance[ray] = by_depth * -ring;
                by_ring[ray].add_product(&by_depth, &(Tile::ONE - transmittances[ray]));
            }
        },
    );
}
