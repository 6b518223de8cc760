//! Sparse linear maps of [`Tile`]s, and their adjoints.
//!
//! An adjoint takes the derivative of some result by each output. It adds the derivative by each
//! weight to `by_weight`, lane by lane, so that one horizontal sum serves any number of tiles.

use super::lanes::{Lanes, Tile, prefetch, vectorised};

/// The outputs that a [`BlockPattern`] holds in registers at once.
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
        let (weights, _) = weights.as_chunks::<BLOCK>();
        let (blocks, _) = outputs.as_chunks_mut::<BLOCK>();
        vectorised(
            #[inline(always)]
            || {
                for (block, range) in blocks.iter_mut().zip(self.ranges()) {
                    let mut sums = [Tile::ZERO; BLOCK];
                    for (&input, weights) in self.items[range.clone()].iter().zip(&weights[range]) {
                        let input = inputs[input];
                        for row in 0..BLOCK {
                            sums[row].add_scaled(weights[row], &input);
                        }
                    }
                    *block = sums;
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
                for (&block, range) in blocks.iter().zip(self.ranges()) {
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
