//! The linear map from basis spectra to the optical depths of rays.

use std::f64::consts::LOG2_E;
use std::ops::Range;

use super::basis::{Basis, Scale};
use super::column::Column;
use crate::numerics::real::Real;
use crate::numerics::sparse::{BLOCK, BlockPattern};

/// Collects how far each ray runs through each layer, one block of rays at a time. Optical depths
/// come out in base 2, which is the cheaper exponential.
pub(super) struct Paths<'a, R> {
    basis: &'a Basis,
    /// For each layer, by [`Scale`].
    scales: Vec<[R; 3]>,
    /// For each basis spectrum, its weight in each ray of the open block, if it has one yet.
    open: Vec<Option<[R; BLOCK]>>,
    pattern: BlockPattern,
    weights: &'a mut Vec<R>,
}

impl<'a, R: Real> Paths<'a, R> {
    /// The map's weights are appended to `weights`.
    #[inline(always)]
    pub(super) fn new(
        basis: &'a Basis,
        column: &Column<R>,
        hazy_shares: &[R],
        weights: &'a mut Vec<R>,
    ) -> Self {
        let mut scales = Vec::with_capacity(column.densities_per_m3.len());
        for (layer, &density_per_m3) in column.densities_per_m3.iter().enumerate() {
            let hazy_share = hazy_shares.get(layer).copied().unwrap_or(R::from(0.0));
            scales.push(Scale::all_of(density_per_m3, hazy_share));
        }
        let blocks = scales.len().div_ceil(BLOCK);
        let pattern = BlockPattern::with_capacity(blocks, blocks * basis.len());
        Self { basis, scales, open: vec![None; basis.len()], pattern, weights }
    }

    /// The rays of each block. There is one ray for each layer.
    #[inline(always)]
    pub(super) fn blocks(&self) -> impl Iterator<Item = Range<usize>> + use<R> {
        let rays = self.scales.len();
        (0..rays).step_by(BLOCK).map(move |first| first..rays.min(first + BLOCK))
    }

    /// Sends the rays of the open block through a layer.
    #[inline(always)]
    pub(super) fn cross(&mut self, layer: usize, lengths_m: &[R; BLOCK]) {
        for &(spectrum, scale, weight) in &self.basis.of_layers[layer] {
            let per_metre = self.scales[layer][scale as usize] * (weight * LOG2_E);
            let sums = self.open[spectrum].get_or_insert([R::from(0.0); BLOCK]);
            for ray in 0..BLOCK {
                sums[ray] = sums[ray] + lengths_m[ray] * per_metre;
            }
        }
    }

    #[inline(always)]
    pub(super) fn close_block(&mut self) {
        for (spectrum, sums) in self.open.iter_mut().enumerate() {
            if let Some(weights) = sums {
                self.pattern.push(spectrum);
                self.weights.extend_from_slice(weights);
                *sums = None;
            }
        }
        self.pattern.close_group();
    }

    pub(super) fn finish(self) -> BlockPattern {
        self.pattern
    }
}
