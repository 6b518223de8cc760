//! The maps of a scene applied to one tile of the spectrum, and their adjoint while the tile is
//! still in the cache.

use std::f32::consts::LN_2;
use std::ops::Range;

use super::Atmosphere;
use super::absorbers::Absorber;
use super::basis::{Basis, Mix, Row};
use super::clouds::HazeRows;
use super::eclipse::Emission;
use super::scene::{Layout, View};
use super::transit;
use crate::error::Result;
use crate::numerics::lanes::{Lanes, Tile, vectorised};
use crate::numerics::memory;
use crate::numerics::sparse::{BLOCK, Groups, Term};
use crate::numerics::vector_math::halvings;

/// A ray is blocked from this optical depth on, in base 2.
const OPAQUE_HALVINGS: f32 = 30.0;

/// One mix's work on a tile: a pass for each of its quadrature points.
struct Passes<'a> {
    terms: Groups<Term<'a>>,
    weights: Range<usize>,
    g_weights: &'a [f64],
    /// Of each pass if the adjoint is wanted, and otherwise of the last.
    spectra: &'a mut [Tile],
    transmittances: &'a mut [Tile],
    /// Their mean over the passes, if there are several.
    means: Vec<Tile>,
}

impl Passes<'_> {
    fn means(&self) -> &[Tile] {
        if self.g_weights.len() == 1 { self.transmittances } else { &self.means }
    }
}

pub(super) struct Sweep<'a> {
    view: &'a View,
    layout: &'a Layout,
    weights: &'a [f32],
    /// Each optical depth gives one transmittance for each.
    slants: &'a [f32],
    /// The basis spectra and the transmittances of one pass.
    spectra_len: usize,
    rays_len: usize,
    keeps_passes: bool,
    mixes: Vec<Passes<'a>>,
    /// The optical depths of a pass, or the derivatives by them.
    depths: Vec<Tile>,
    /// The product of the mixes' transmittances, if there are several.
    product: Vec<Tile>,
    emission: Emission,
    by_total: Vec<Tile>,
    by_mean: Vec<Tile>,
    by_spectra: Vec<Tile>,
}

impl<'a> Sweep<'a> {
    /// The passes of all mixes share `room`. As many smaller blocks, glibc would hand them back to
    /// the system after each point, which takes longer than the gradient itself.
    pub(super) fn new(
        model: &'a Atmosphere,
        basis: &'a Basis,
        layout: &'a Layout,
        weights: &'a [f32],
        haze_rows: &'a HazeRows,
        keeps_passes: bool,
        room: &'a mut Vec<Tile>,
    ) -> Result<Self> {
        let slants = match &model.view {
            View::Transit => &[1.0][..],
            View::Eclipse(eclipse) => &eclipse.slants,
        };
        let layers = model.structure.levels.layers();
        let (spectra_len, rays_len) = (basis.len(), layers * slants.len());
        let zeros_if = |is_needed: bool, len: usize| {
            memory::filled(
                if is_needed { len } else { 0 },
                Tile::ZERO,
                "the transmittances of a tile",
            )
        };

        let kept_of = |mix: &Mix| if keeps_passes { mix.g_weights.len() } else { 1 };
        let passes: usize = basis.mixes.iter().map(kept_of).sum();
        *room = zeros_if(true, passes * (spectra_len + rays_len))?;
        let mut room = &mut room[..];
        let mut take = |len: usize| room.split_off_mut(..len).unwrap_or_default();

        let mut mixes = Vec::with_capacity(layout.mixes.len());
        for (mix, (rows, range)) in basis.mixes.iter().zip(&layout.mixes) {
            let weights = &weights[range.clone()];
            mixes.push(Passes {
                terms: rows
                    .map(|(index, row)| term(&model.absorbers, haze_rows, *row, weights[index])),
                weights: range.clone(),
                g_weights: &mix.g_weights,
                spectra: take(kept_of(mix) * spectra_len),
                transmittances: take(kept_of(mix) * rays_len),
                means: zeros_if(mix.g_weights.len() > 1, rays_len)?,
            });
        }
        Ok(Self {
            depths: zeros_if(true, layers.next_multiple_of(BLOCK))?,
            product: zeros_if(mixes.len() > 1, rays_len)?,
            emission: Emission::default(),
            by_total: zeros_if(keeps_passes, rays_len)?,
            by_mean: zeros_if(keeps_passes && mixes.len() > 1, rays_len)?,
            by_spectra: zeros_if(keeps_passes, spectra_len)?,
            view: &model.view,
            layout,
            weights,
            slants,
            spectra_len,
            rays_len,
            keeps_passes,
            mixes,
        })
    }

    /// The depth at each point of a tile, less the baseline.
    pub(super) fn depth(&mut self, tile: usize) -> Tile {
        let path_weights = &self.weights[self.layout.path_weights.clone()];
        let adds_layers = matches!(self.view, View::Eclipse(_));
        for mix in &mut self.mixes {
            mix.means.fill(Tile::ZERO);
            for (g, &g_weight) in mix.g_weights.iter().enumerate() {
                let kept = if self.keeps_passes { g } else { 0 };
                let spectra = &mut mix.spectra[nth(kept, self.spectra_len)];
                let transmittances = &mut mix.transmittances[nth(kept, self.rays_len)];
                mix.terms.apply(tile * mix.g_weights.len() + g, spectra);
                self.layout.paths.apply(path_weights, spectra, &mut self.depths);
                if adds_layers {
                    accumulate(self.depths.iter_mut().rev());
                }
                attenuate(
                    &self.depths,
                    self.slants,
                    transmittances,
                    g_weight as f32,
                    &mut mix.means,
                );
            }
        }

        let total = match &self.mixes[..] {
            [only] => only.means(),
            [first, others @ ..] => multiply(first.means(), others.iter(), &mut self.product),
            [] => unreachable!("a basis has at least one mix"),
        };
        let view_weights = &self.weights[self.layout.view_weights.clone()];
        match self.view {
            View::Transit => transit::depth(view_weights, total),
            View::Eclipse(eclipse) => eclipse.depth(tile, view_weights, total, &mut self.emission),
        }
    }

    /// Adds the derivative by each weight, given that by the depths of the last call.
    pub(super) fn adjoint<const N: usize>(
        &mut self,
        tile: usize,
        by_depth: Tile,
        by_weight: &mut [Lanes<N>],
    ) {
        let Layout { view_weights, path_weights, paths, .. } = self.layout;
        let (weights, by_view) =
            (&self.weights[view_weights.clone()], &mut by_weight[view_weights.clone()]);
        let total = if self.mixes.len() == 1 { self.mixes[0].means() } else { &self.product };
        match self.view {
            View::Transit => {
                transit::depth_adjoint(weights, total, by_depth, &mut self.by_total, by_view)
            }
            View::Eclipse(eclipse) => {
                eclipse.depth_adjoint(
                    tile,
                    weights,
                    &self.emission,
                    by_depth,
                    &mut self.by_total,
                    by_view,
                );
            }
        }

        for (index, mix) in self.mixes.iter().enumerate() {
            let others = self.mixes[..index].iter().chain(&self.mixes[index + 1..]);
            let by_mean = if self.mixes.len() == 1 {
                &self.by_total
            } else {
                multiply(&self.by_total, others, &mut self.by_mean)
            };
            for (g, &g_weight) in mix.g_weights.iter().enumerate() {
                let transmittances = &mix.transmittances[nth(g, self.rays_len)];
                attenuate_adjoint(
                    self.slants,
                    transmittances,
                    g_weight as f32,
                    by_mean,
                    &mut self.depths,
                );
                if let View::Eclipse(_) = self.view {
                    accumulate(self.depths.iter_mut());
                }
                paths.adjoint(
                    &self.weights[path_weights.clone()],
                    &mix.spectra[nth(g, self.spectra_len)],
                    &self.depths,
                    &mut self.by_spectra,
                    &mut by_weight[path_weights.clone()],
                );
                let slot = tile * mix.g_weights.len() + g;
                mix.terms.adjoint(slot, &self.by_spectra, &mut by_weight[mix.weights.clone()]);
            }
        }
    }
}

fn term<'a>(absorbers: &'a [Absorber], haze_rows: &'a HazeRows, row: Row, weight: f32) -> Term<'a> {
    let tiles = match &absorbers[row.absorber] {
        Absorber::Haze { row } => &haze_rows[*row],
        Absorber::Lines { table, .. }
        | Absorber::Collisions { table, .. }
        | Absorber::Rayleigh { table, .. } => table.tiles(row.index),
    };
    Term { weight, tiles }
}

fn nth(index: usize, len: usize) -> Range<usize> {
    index * len..(index + 1) * len
}

/// Replaces each tile with the sum up to it.
fn accumulate<'a>(tiles: impl Iterator<Item = &'a mut Tile>) {
    vectorised(
        #[inline(always)]
        || {
            let mut sum = Tile::ZERO;
            for tile in tiles {
                sum = sum + *tile;
                *tile = sum;
            }
        },
    );
}

/// Writes the transmittances, and adds them with `g_weight` to the means, if there are any.
fn attenuate(
    depths: &[Tile],
    slants: &[f32],
    transmittances: &mut [Tile],
    g_weight: f32,
    means: &mut [Tile],
) {
    vectorised(
        #[inline(always)]
        || {
            let mut means = means.iter_mut();
            for (&depth, of_slants) in
                depths.iter().zip(transmittances.chunks_exact_mut(slants.len()))
            {
                for (transmittance, &slant) in of_slants.iter_mut().zip(slants) {
                    *transmittance = depth.map(|depth| halvings(depth * slant, OPAQUE_HALVINGS));
                    if let Some(mean) = means.next() {
                        mean.add_scaled(g_weight, transmittance);
                    }
                }
            }
        },
    );
}

fn attenuate_adjoint(
    slants: &[f32],
    transmittances: &[Tile],
    g_weight: f32,
    by_mean: &[Tile],
    by_depth: &mut [Tile],
) {
    vectorised(
        #[inline(always)]
        || {
            let layers = transmittances.len() / slants.len();
            let rays =
                transmittances.chunks_exact(slants.len()).zip(by_mean.chunks_exact(slants.len()));
            for (by_depth, (transmittances, by_means)) in by_depth.iter_mut().zip(rays) {
                let mut sum = Tile::ZERO;
                for ((&transmittance, &by_mean), slant) in
                    transmittances.iter().zip(by_means).zip(slants)
                {
                    sum.add_scaled(-LN_2 * g_weight * slant, &(transmittance * by_mean));
                }
                *by_depth = sum;
            }
            by_depth[layers..].fill(Tile::ZERO);
        },
    );
}

/// `first` times the mean transmittances of the mixes.
fn multiply<'a, 'b: 'a, 'c>(
    first: &[Tile],
    mixes: impl Iterator<Item = &'a Passes<'b>>,
    product: &'c mut [Tile],
) -> &'c [Tile] {
    product.copy_from_slice(first);
    vectorised(
        #[inline(always)]
        || {
            for mix in mixes {
                for (product, &mean) in product.iter_mut().zip(mix.means()) {
                    *product = *product * mean;
                }
            }
        },
    );
    product
}
