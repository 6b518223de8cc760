//! Eclipse: plane-parallel layers that emit and absorb, over a black floor, beside a black star.
//! With G_i the share of the flux from level i that escapes (0 at the floor, 1 at the top),
//!
//! ```text
//! depth = (R_planet / R_star)^2 * sum of B(T_i) (G_i+1 - G_i) / B(T_star)
//! ```

use std::f64::consts::LOG2_E;

use super::column::{Column, Structure};
use super::constants::SECOND_RADIATION_CM_K;
use super::parameters::{Slot, Values};
use super::paths::Paths;
use crate::numerics::lanes::{Lanes, Tile, tiles_of, vectorised};
use crate::numerics::quadrature::gauss_legendre;
use crate::numerics::real::Real;
use crate::numerics::sparse::BLOCK;
use crate::numerics::vector_math::halvings;

/// A body is dark where its Boltzmann factor is below two to the minus this.
const DARK_HALVINGS: f32 = 70.0;

pub(super) struct Eclipse {
    star_temperature_k: Slot,
    /// One over the cosine of each angle.
    pub slants: Vec<f32>,
    /// The share of the flux that leaves at each angle.
    flux_shares: Vec<f32>,
    wavenumbers_per_cm: Vec<Tile>,
}

/// The weights of [`Eclipse::depth`], or the derivatives by them.
struct Parts<T> {
    /// The planet's area over the star's, and nothing else.
    area: T,
    /// For each level, by the deck.
    open_shares: T,
    /// hc / kT in base 2, for each layer and then the star.
    coldness_cm: T,
}

impl<'a> Parts<&'a [f32]> {
    #[inline(always)]
    fn of(weights: &'a [f32]) -> Self {
        let (area, rest) = weights.split_at(1);
        let (open_shares, coldness_cm) = rest.split_at(rest.len() / 2);
        Self { area, open_shares, coldness_cm }
    }
}

impl<'a, T> Parts<&'a mut [T]> {
    #[inline(always)]
    fn of_mut(sums: &'a mut [T]) -> Self {
        let (area, rest) = sums.split_at_mut(1);
        let (open_shares, coldness_cm) = rest.split_at_mut(rest.len() / 2);
        Self { area, open_shares, coldness_cm }
    }
}

/// What [`Eclipse::depth`] leaves for its adjoint.
#[derive(Default)]
pub(super) struct Emission {
    /// For each layer and then the star.
    planck: Vec<Tile>,
    /// For each level but the top, before the deck.
    escaping: Vec<Tile>,
}

/// Gives each layer a ray that crosses it alone. Their depths are added up from the top later.
#[inline(always)]
pub(super) fn trace<R: Real>(column: &Column<R>, paths: &mut Paths<'_, R>) {
    for rays in paths.blocks() {
        for (row, layer) in rays.enumerate() {
            let mut lengths_m = [R::from(0.0); BLOCK];
            lengths_m[row] = column.thickness_m(layer);
            paths.cross(layer, &lengths_m);
        }
        paths.close_block();
    }
}

impl Eclipse {
    pub(super) fn new(star_temperature_k: Slot, angles: usize, wavenumbers_per_cm: &[f64]) -> Self {
        let rule = gauss_legendre(angles).into_iter();
        let (slants, flux_shares) = rule
            .map(|(cosine, weight)| (cosine.recip() as f32, (2.0 * weight * cosine) as f32))
            .unzip();
        Self {
            star_temperature_k,
            slants,
            flux_shares,
            wavenumbers_per_cm: tiles_of(wavenumbers_per_cm),
        }
    }

    /// Appends the [`Parts`].
    #[inline(always)]
    pub(super) fn add_weights<R: Real>(
        &self,
        structure: &Structure,
        values: &Values<R>,
        column: &Column<R>,
        weights: &mut Vec<R>,
    ) {
        let ratio = column.radii_m[0] / structure.planet.star_radius_m(values);
        weights.push(ratio * ratio);
        // A deck is a black floor, at the temperature of the layer that it lies in.
        weights.extend(structure.clouds.open_shares(values, &structure.levels));
        for temperature_k in column.temperatures_k.iter().chain([&values[self.star_temperature_k]])
        {
            weights.push(temperature_k.recip() * (SECOND_RADIATION_CM_K * LOG2_E));
        }
    }

    /// `transmittances` has one for each angle of each level.
    pub(super) fn depth(
        &self,
        tile: usize,
        weights: &[f32],
        transmittances: &[Tile],
        emission: &mut Emission,
    ) -> Tile {
        let parts = Parts::of(weights);
        let layers = parts.open_shares.len();
        emission.planck.resize(layers + 1, Tile::ZERO);
        emission.escaping.resize(layers, Tile::ZERO);
        vectorised(
            #[inline(always)]
            || {
                for (planck, &coldness_cm) in emission.planck.iter_mut().zip(parts.coldness_cm) {
                    *planck = (self.wavenumbers_per_cm[tile] * coldness_cm).map(occupation);
                }
                let of_levels = transmittances.chunks_exact(self.slants.len());
                for (escaping, of_angles) in emission.escaping.iter_mut().zip(of_levels).skip(1) {
                    let mut sum = Tile::ZERO;
                    for (&share, transmittance) in self.flux_shares.iter().zip(of_angles) {
                        sum.add_scaled(share, transmittance);
                    }
                    *escaping = sum;
                }
                emission.contrast(parts.open_shares) * parts.area[0]
            },
        )
    }

    pub(super) fn depth_adjoint<const N: usize>(
        &self,
        tile: usize,
        weights: &[f32],
        emission: &Emission,
        by_depth: Tile,
        by_transmittance: &mut [Tile],
        by_weight: &mut [Lanes<N>],
    ) {
        let (parts, by) = (Parts::of(weights), Parts::of_mut(by_weight));
        let layers = parts.open_shares.len();
        let Emission { planck, escaping } = emission;
        vectorised(
            #[inline(always)]
            || {
                let ln_planck_by_coldness =
                    self.wavenumbers_per_cm[tile] * -(LOG2_E.recip() as f32);
                let contrast = emission.contrast(parts.open_shares);
                let by_contrast = by_depth * parts.area[0];
                by.area[0].add_product(&by_depth, &contrast);
                let by_ln_star = by_contrast * contrast * -1.0;
                by.coldness_cm[layers]
                    .add_product(&by_ln_star, &(ln_planck_by_coldness * (planck[layers] + 1.0)));

                let by_flux = by_contrast * planck[layers].map(f32::recip);
                let of_levels = by_transmittance.chunks_exact_mut(self.slants.len());
                for (layer, by_angles) in of_levels.take(layers).enumerate() {
                    let by_ln_planck =
                        by_flux * planck[layer] * emission.seen(layer, parts.open_shares);
                    by.coldness_cm[layer].add_product(
                        &by_ln_planck,
                        &(ln_planck_by_coldness * (planck[layer] + 1.0)),
                    );

                    // Nothing escapes from under the floor, so level 0 has no derivative.
                    let by_share = by_flux * (planck[layer.saturating_sub(1)] - planck[layer]);
                    by.open_shares[layer].add_product(&by_share, &escaping[layer]);
                    for (by_angle, &flux_share) in by_angles.iter_mut().zip(&self.flux_shares) {
                        *by_angle = by_share * (flux_share * parts.open_shares[layer]);
                    }
                }
            },
        );
    }
}

impl Emission {
    /// G_i+1 - G_i.
    #[inline(always)]
    fn seen(&self, layer: usize, open_shares: &[f32]) -> Tile {
        let from_floor = self.escaping[layer] * open_shares[layer];
        match open_shares.get(layer + 1) {
            Some(&open_share) => self.escaping[layer + 1] * open_share - from_floor,
            None => Tile::ONE - from_floor,
        }
    }

    /// The planet's flux over the star's, for equal areas.
    #[inline(always)]
    fn contrast(&self, open_shares: &[f32]) -> Tile {
        let mut flux = Tile::ZERO;
        for layer in 0..open_shares.len() {
            flux.add_product(&self.planck[layer], &self.seen(layer, open_shares));
        }
        flux * self.planck[open_shares.len()].map(f32::recip)
    }
}

/// 1 / (2^x - 1): the Planck function, less the factor that planet and star share.
#[inline(always)]
fn occupation(x: f32) -> f32 {
    let boltzmann = halvings(x, DARK_HALVINGS);
    boltzmann / (1.0 - boltzmann)
}
