//! Sparse linear maps of [`Tile`]s, and their adjoints.
//!
//! An adjoint takes the derivative of some result by each output. It adds the derivative by each
//! weight to `by_weight`, lane by lane, so that one horizontal sum serves any number of tiles. It
//! skips the outputs that the result does not depend on, such as the depths of blocked rays.

use super::lanes::{Lanes, Tile, prefetch, vectorised};
use super::processor::has_avx512;

/// The outputs of a [`BlockPattern`] that read the same inputs.
pub(crate) const BLOCK: usize = 4;

/// A blend reads more rows side by side than the processor can follow, so it asks for each row's
/// tile this many slots before it needs it.
const SLOTS_AHEAD: usize = 2;

/// A list of lists.
#[derive(Debug, Clone)]
pub(crate) struct Groups<T> {
    items: Vec<T>,
    ends: Vec<usize>,
}

impl<T> Groups<T> {
    pub(crate) fn with_capacity(groups: usize, items: usize) -> Self {
        Self { items: Vec::with_capacity(items), ends: Vec::with_capacity(groups) }
    }

    /// Adds to the open group.
    #[inline(always)]
    pub(crate) fn push(&mut self, item: T) {
        self.items.push(item);
    }

    #[inline(always)]
    pub(crate) fn close_group(&mut self) {
        self.ends.push(self.items.len());
    }

    /// The same groups of other items.
    pub(crate) fn map<U>(&self, function: impl FnMut((usize, &T)) -> U) -> Groups<U> {
        let items = self.items.iter().enumerate().map(function).collect();
        Groups { items, ends: self.ends.clone() }
    }

    /// Where each group lies among the items.
    #[inline(always)]
    fn ranges(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        self.ends.iter().scan(0, |start, &end| Some(std::mem::replace(start, end)..end))
    }
}

/// A weight, and a row of a table, with a tile for each slot.
#[derive(Clone, Copy)]
pub(crate) struct Term<'a> {
    pub weight: f32,
    pub tiles: &'a [Tile],
}

/// Each output is the sum of one group of terms.
impl Groups<Term<'_>> {
    pub(crate) fn apply(&self, slot: usize, outputs: &mut [Tile]) {
        vectorised(
            #[inline(always)]
            || {
                for (output, range) in outputs.iter_mut().zip(self.ranges()) {
                    let mut sum = Tile::ZERO;
                    for term in &self.items[range] {
                        sum.add_scaled(term.weight, &term.tiles[slot]);
                        prefetch(term.tiles, slot + SLOTS_AHEAD);
                    }
                    *output = sum;
                }
            },
        );
    }

    pub(crate) fn adjoint<const N: usize>(
        &self,
        slot: usize,
        by_output: &[Tile],
        by_weight: &mut [Lanes<N>],
    ) {
        vectorised(
            #[inline(always)]
            || {
                for (&by_output, range) in by_output.iter().zip(self.ranges()) {
                    if by_output.is_zero() {
                        continue;
                    }
                    for (term, sum) in self.items[range.clone()].iter().zip(&mut by_weight[range]) {
                        sum.add_product(&by_output, &term.tiles[slot]);
                    }
                }
            },
        );
    }
}

/// For each [`BLOCK`] of outputs, the inputs that it reads. Each of those has a weight for every
/// output of the block.
pub(crate) type BlockPattern = Groups<usize>;

impl BlockPattern {
    pub(crate) fn apply(&self, weights: &[f32], inputs: &[Tile], outputs: &mut [Tile]) {
        if has_avx512() {
            self.apply_by::<BLOCK>(weights, inputs, outputs);
        } else {
            self.apply_by::<{ BLOCK / 2 }>(weights, inputs, outputs);
        }
    }

    /// `ROWS` outputs at a time, which should be as many as the registers hold beside one input.
    fn apply_by<const ROWS: usize>(&self, weights: &[f32], inputs: &[Tile], outputs: &mut [Tile]) {
        let (weights, _) = weights.as_chunks::<BLOCK>();
        let (blocks, _) = outputs.as_chunks_mut::<BLOCK>();
        vectorised(
            #[inline(always)]
            || {
                for (block, range) in blocks.iter_mut().zip(self.ranges()) {
                    let (indices, weights) = (&self.items[range.clone()], &weights[range]);
                    for first in (0..BLOCK).step_by(ROWS) {
                        let mut sums = [Tile::ZERO; ROWS];
                        for (&index, weights) in indices.iter().zip(weights) {
                            let input = inputs[index];
                            for row in 0..ROWS {
                                sums[row].add_scaled(weights[first + row], &input);
                            }
                        }
                        block[first..][..ROWS].copy_from_slice(&sums);
                    }
                }
            },
        );
    }

    /// Also writes the derivative by each input.
    pub(crate) fn adjoint<const N: usize>(
        &self,
        weights: &[f32],
        inputs: &[Tile],
        by_output: &[Tile],
        by_input: &mut [Tile],
        by_weight: &mut [Lanes<N>],
    ) {
        let (weights, _) = weights.as_chunks::<BLOCK>();
        let (by_weight, _) = by_weight.as_chunks_mut::<BLOCK>();
        let (blocks, _) = by_output.as_chunks::<BLOCK>();
        vectorised(
            #[inline(always)]
            || {
                by_input.fill(Tile::ZERO);
                for (block, range) in blocks.iter().zip(self.ranges()) {
                    if block.iter().all(
                        #[inline(always)]
                        |by_output| by_output.is_zero(),
                    ) {
                        continue;
                    }
                    let block = *block;
                    let entries = self.items[range.clone()].iter().zip(&weights[range.clone()]);
                    for ((&index, &weights), sums) in entries.zip(&mut by_weight[range]) {
                        let (input, mut by_this_input) = (inputs[index], by_input[index]);
                        for row in 0..BLOCK {
                            by_this_input.add_scaled(weights[row], &block[row]);
                            sums[row].add_product(&block[row], &input);
                        }
                        by_input[index] = by_this_input;
                    }
                }
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::lanes::tiles_of;

    /// A processor only ever takes one of the two paths.
    #[test]
    fn whole_and_half_blocks_give_the_plain_sums() {
        let inputs = tiles_of(&(0..96).map(f64::from).collect::<Vec<_>>());
        let pattern = BlockPattern { items: vec![0, 2], ends: vec![2] };
        let weights = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0];
        for apply in [BlockPattern::apply_by::<BLOCK>, BlockPattern::apply_by::<{ BLOCK / 2 }>] {
            let mut outputs = [Tile::ONE; BLOCK];
            apply(&pattern, &weights, &inputs, &mut outputs);
            for (row, output) in outputs.iter().enumerate() {
                assert_eq!(
                    output.0,
                    (inputs[0] * weights[row] + inputs[2] * weights[BLOCK + row]).0
                );
            }
        }
    }
}
