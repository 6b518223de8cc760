//! The matrix product behind every subnet: `target = finish(start + left * right)`.
//!
//! Two kernels compute it. The dense one keeps a tile of the target in registers. The sparse one
//! skips the zeros that a ReLU leaves in `left`, by walking a bit mask of the others. Both add the
//! terms of each element in the same order, so neither the kernel, the vector width nor the
//! number of rows changes a result.

#![allow(unsafe_code)]

use std::ops::Range;

use pulp::{Simd, WithSimd};

use super::matrix::{Matrix, View};
use super::processor;
use crate::error::Result;

/// Terms per pass of the sparse kernel: one bit mask, and a block of `right` that stays in L1.
const SPARSE_DEPTH: usize = u64::BITS as usize;
/// Vectors per row in the sparse kernel: from enough to hide most of the latency of two FMA units,
/// to as many as sixteen registers can hold.
const SPARSE_VECTORS: [usize; 2] = [7, 13];
/// A wider block of `right` would leave L1.
const SPARSE_PANEL_COLUMNS: usize = 128;
/// Rows whose masks are held at once.
const SPARSE_ROWS: usize = 256;
/// Above this share of non-zero values, the dense kernel is faster.
const SPARSE_MAX_DENSITY: f32 = 0.65;
/// Terms per pass of the dense kernel.
const DENSE_DEPTH: usize = 2 * SPARSE_DEPTH;
/// With this many vector registers, a tile of six rows can be four vectors wide.
const MANY_REGISTERS: usize = 32;

/// What the product is added to.
#[derive(Clone, Copy)]
pub(crate) enum Start<'a> {
    Zero,
    /// The same row, such as a bias, for every row of the target.
    Row(View<'a>),
    /// What the target already holds.
    Target,
}

/// What is done to the sum.
#[derive(Clone, Copy)]
pub(crate) enum Finish<'a> {
    Nothing,
    Relu,
    /// Zero wherever this matrix is not positive: the derivative of a ReLU with that output.
    Gate(&'a Matrix),
}

/// One product. `right` and a starting row must be views of a [`Matrix`].
#[derive(Clone, Copy)]
pub(crate) struct Product<'a> {
    pub start: Start<'a>,
    pub left: View<'a>,
    pub right: View<'a>,
    pub finish: Finish<'a>,
}

impl Product<'_> {
    /// Writes the product to `target`, which must have its shape.
    pub(crate) fn write(self, target: &mut Matrix) {
        self.assert_fits(target);
        processor::widest().dispatch(Job { product: self, target });
    }

    /// Everything that the kernels' unchecked loads and stores rely on.
    fn assert_fits(&self, target: &Matrix) {
        let Self { left, right, .. } = self;
        let is_padded_like_target = |view: &View<'_>, rows: usize| {
            (view.rows, view.columns) == (rows, target.columns())
                && (view.row_stride, view.column_stride) == (target.stride(), 1)
                && view.values.len() == rows * target.stride()
        };
        assert!(left.rows == target.rows() && left.rows > 0 && left.columns > 0);
        let last = (left.rows - 1) * left.row_stride + (left.columns - 1) * left.column_stride;
        assert!(last < left.values.len());
        assert!(is_padded_like_target(right, left.columns));
        if let Start::Row(row) = &self.start {
            assert!(is_padded_like_target(row, 1));
        }
        if let Finish::Gate(gate) = self.finish {
            assert!(is_padded_like_target(&gate.view(), left.rows));
        }
    }
}

/// The plain product. `target` takes its shape.
pub(crate) fn multiply(left: View<'_>, right: &Matrix, target: &mut Matrix) -> Result<()> {
    target.reshape(left.rows, right.columns())?;
    Product { start: Start::Zero, left, right: right.view(), finish: Finish::Nothing }
        .write(target);
    Ok(())
}

/// Adds the plain product to `target`.
pub(crate) fn add_product(left: View<'_>, right: &Matrix, target: &mut Matrix) {
    Product { start: Start::Target, left, right: right.view(), finish: Finish::Nothing }
        .write(target);
}

struct Job<'a> {
    product: Product<'a>,
    target: &'a mut Matrix,
}

impl WithSimd for Job<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Product { left, right, .. } = self.product;
        let kernel = Kernel {
            simd,
            product: self.product,
            target: self.target.padded_mut().as_mut_ptr(),
            stride: right.row_stride,
            width: right.columns.next_multiple_of(S::F32_LANES),
        };
        let vectors = sparse_vectors(kernel.width / S::F32_LANES, widest_sparse_panel::<S>());
        let sparse_width = if vectors > 0 && is_sparse(&left) { vectors * S::F32_LANES } else { 0 };
        kernel.sparse(0..sparse_width);
        kernel.dense(sparse_width..kernel.width);
    }
}

/// The widest panel of the sparse kernel, in vectors.
#[inline(always)]
fn widest_sparse_panel<S: Simd>() -> usize {
    SPARSE_VECTORS[1].min(SPARSE_PANEL_COLUMNS / S::F32_LANES)
}

/// How many of these vectors the sparse kernel can cover with its panels.
#[inline(always)]
fn sparse_vectors(vectors: usize, widest: usize) -> usize {
    vectors.min(vectors / SPARSE_VECTORS[0] * widest)
}

/// The first of the fewest and most even panels that cover them.
#[inline(always)]
fn first_panel(vectors: usize, widest: usize) -> usize {
    vectors.div_ceil(vectors.div_ceil(widest))
}

/// Judges by a diagonal, which meets every row and column. A wrong answer only costs time.
#[inline(always)]
fn is_sparse(left: &View<'_>) -> bool {
    let (mut row, mut column, mut non_zero) = (0, 0, 0);
    let samples = left.rows.max(left.columns);
    for _ in 0..samples {
        let value = left.values[row * left.row_stride + column * left.column_stride];
        non_zero += usize::from(value != 0.0);
        row = if row + 1 == left.rows { 0 } else { row + 1 };
        column = if column + 1 == left.columns { 0 } else { column + 1 };
    }
    non_zero as f32 <= SPARSE_MAX_DENSITY * samples as f32
}

#[inline(always)]
fn blocks(len: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len).step_by(size).map(move |first| first..len.min(first + size))
}

/// A checked product. Every index below stays within `left.rows` rows, `left.columns` terms and
/// `width` columns, and `width` is at most the padded length of a row.
struct Kernel<'a, S> {
    simd: S,
    product: Product<'a>,
    target: *mut f32,
    stride: usize,
    width: usize,
}

impl<S: Simd> Kernel<'_, S> {
    #[inline(always)]
    fn dense(&self, columns: Range<usize>) {
        for terms in blocks(self.product.left.columns, DENSE_DEPTH) {
            let mut column = columns.start;
            while column < columns.end {
                let vectors = (columns.end - column) / S::F32_LANES;
                column += if vectors >= 4 && S::REGISTER_COUNT >= MANY_REGISTERS {
                    self.dense_panel::<6, 4>(column, &terms)
                } else if vectors >= 2 {
                    self.dense_panel::<6, 2>(column, &terms)
                } else {
                    self.dense_panel::<8, 1>(column, &terms)
                };
            }
        }
    }

    /// Covers all rows of a panel with tiles, and returns its width.
    #[inline(always)]
    fn dense_panel<const ROWS: usize, const VECTORS: usize>(
        &self,
        column: usize,
        terms: &Range<usize>,
    ) -> usize {
        let rows = self.product.left.rows;
        let mut row = 0;
        while row + ROWS <= rows {
            row += self.dense_tile::<ROWS, VECTORS>(row, column, terms);
        }
        while row + 2 <= rows {
            row += self.dense_tile::<2, VECTORS>(row, column, terms);
        }
        if row < rows {
            self.dense_tile::<1, VECTORS>(row, column, terms);
        }
        VECTORS * S::F32_LANES
    }

    /// Adds `terms` to one tile, and returns its height.
    #[inline(always)]
    fn dense_tile<const ROWS: usize, const VECTORS: usize>(
        &self,
        row: usize,
        column: usize,
        terms: &Range<usize>,
    ) -> usize {
        let mut sums = [[self.simd.splat_f32s(0.0); VECTORS]; ROWS];
        for (offset, sum) in sums.iter_mut().enumerate() {
            *sum = self.load_sums(row + offset, column, terms);
        }
        for term in terms.clone() {
            let weights = self.load(self.product.right.values.as_ptr(), term, column);
            for (offset, sum) in sums.iter_mut().enumerate() {
                self.accumulate(sum, self.left(row + offset, term), weights);
            }
        }
        for (offset, sum) in sums.into_iter().enumerate() {
            self.store_sums(sum, row + offset, column, terms);
        }
        ROWS
    }

    #[inline(always)]
    fn sparse(&self, columns: Range<usize>) {
        if columns.is_empty() {
            return;
        }
        let left = &self.product.left;
        let mut masks = [0; SPARSE_ROWS];
        for rows in blocks(left.rows, SPARSE_ROWS) {
            for terms in blocks(left.columns, SPARSE_DEPTH) {
                let masks = &mut masks[..rows.len()];
                self.mark_non_zeros(rows.start, &terms, masks);
                let mut column = columns.start;
                while column < columns.end {
                    let vectors = (columns.end - column) / S::F32_LANES;
                    column += match first_panel(vectors, widest_sparse_panel::<S>()) {
                        ..=7 => self.sparse_panel::<7>(rows.start, column, &terms, masks),
                        8 => self.sparse_panel::<8>(rows.start, column, &terms, masks),
                        9 => self.sparse_panel::<9>(rows.start, column, &terms, masks),
                        10 => self.sparse_panel::<10>(rows.start, column, &terms, masks),
                        11 => self.sparse_panel::<11>(rows.start, column, &terms, masks),
                        12 => self.sparse_panel::<12>(rows.start, column, &terms, masks),
                        _ => self.sparse_panel::<13>(rows.start, column, &terms, masks),
                    };
                }
            }
        }
    }

    /// Reads `left` along whichever direction is contiguous, so that the loops vectorise.
    #[inline(always)]
    fn mark_non_zeros(&self, first_row: usize, terms: &Range<usize>, masks: &mut [u64]) {
        let left = &self.product.left;
        masks.fill(0);
        if left.column_stride == 1 {
            for (row, mask) in (first_row..).zip(masks) {
                let values = &left.values[row * left.row_stride..][terms.clone()];
                *mask = match values.first_chunk::<SPARSE_DEPTH>() {
                    Some(whole_block) => non_zero_bits(whole_block),
                    None => non_zero_bits(values),
                };
            }
        } else {
            assert!(left.row_stride == 1 || left.rows == 1);
            for (bit, term) in terms.clone().enumerate() {
                let values = &left.values[first_row + term * left.column_stride..];
                for (mask, &value) in masks.iter_mut().zip(values) {
                    *mask |= u64::from(value != 0.0) << bit;
                }
            }
        }
    }

    /// Adds `terms` to the rows that have these masks, and returns the panel's width.
    #[inline(always)]
    fn sparse_panel<const VECTORS: usize>(
        &self,
        first_row: usize,
        column: usize,
        terms: &Range<usize>,
        masks: &[u64],
    ) -> usize {
        assert!(column + VECTORS * S::F32_LANES <= self.width);
        for (row, mut mask) in (first_row..).zip(masks.iter().copied()) {
            let mut sums = self.load_sums::<VECTORS>(row, column, terms);
            while mask != 0 {
                let term = terms.start + mask.trailing_zeros() as usize;
                mask &= mask - 1;
                let weights = self.load(self.product.right.values.as_ptr(), term, column);
                self.accumulate(&mut sums, self.left(row, term), weights);
            }
            self.store_sums(sums, row, column, terms);
        }
        VECTORS * S::F32_LANES
    }

    #[inline(always)]
    fn accumulate<const N: usize>(&self, sums: &mut [S::f32s; N], by: f32, weights: [S::f32s; N]) {
        let factor = self.simd.splat_f32s(by);
        for (sum, weight) in sums.iter_mut().zip(weights) {
            *sum = self.simd.mul_add_e_f32s(factor, weight, *sum);
        }
    }

    /// The sums of all terms before `terms`.
    #[inline(always)]
    fn load_sums<const N: usize>(
        &self,
        row: usize,
        column: usize,
        terms: &Range<usize>,
    ) -> [S::f32s; N] {
        match self.product.start {
            Start::Zero if terms.start == 0 => [self.simd.splat_f32s(0.0); N],
            Start::Row(start) if terms.start == 0 => self.load(start.values.as_ptr(), 0, column),
            _ => self.load(self.target, row, column),
        }
    }

    /// Stores the sums of all terms up to `terms`, finished if these are the last.
    #[inline(always)]
    fn store_sums<const N: usize>(
        &self,
        mut sums: [S::f32s; N],
        row: usize,
        column: usize,
        terms: &Range<usize>,
    ) {
        let simd = self.simd;
        let zero = simd.splat_f32s(0.0);
        let is_last = terms.end == self.product.left.columns;
        match self.product.finish {
            Finish::Relu if is_last => {
                // A selection, because `max` would hide a NaN.
                for sum in &mut sums {
                    *sum = simd.select_f32s(simd.less_than_f32s(*sum, zero), zero, *sum);
                }
            }
            Finish::Gate(gate) if is_last => {
                let gates = self.load::<N>(gate.padded().as_ptr(), row, column);
                for (sum, gate) in sums.iter_mut().zip(gates) {
                    *sum = simd.select_f32s(simd.greater_than_f32s(gate, zero), *sum, zero);
                }
            }
            _ => {}
        }
        debug_assert!(row < self.product.left.rows && column + N * S::F32_LANES <= self.width);
        // SAFETY: see `Kernel`; `assert_fits` checked the target's shape.
        unsafe {
            let address = self.target.add(row * self.stride + column);
            address.cast::<[S::f32s; N]>().write_unaligned(sums);
        }
    }

    /// `matrix` is the start of the target or of a matrix that is padded like it.
    #[inline(always)]
    fn load<const N: usize>(&self, matrix: *const f32, row: usize, column: usize) -> [S::f32s; N] {
        debug_assert!(column + N * S::F32_LANES <= self.width);
        // SAFETY: see `Kernel`; `assert_fits` checked each matrix's shape.
        unsafe {
            let address = matrix.add(row * self.stride + column);
            address.cast::<[S::f32s; N]>().read_unaligned()
        }
    }

    #[inline(always)]
    fn left(&self, row: usize, term: usize) -> f32 {
        let left = &self.product.left;
        let index = row * left.row_stride + term * left.column_stride;
        // SAFETY: see `Kernel`; `assert_fits` checked the index of the last element.
        unsafe { *left.values.get_unchecked(index) }
    }
}

/// Bit `i` is set where `values[i]` is not zero.
#[inline(always)]
fn non_zero_bits(values: &[f32]) -> u64 {
    let mut mask = 0;
    for (half, values) in values.chunks(u32::BITS as usize).enumerate() {
        // 32-bit lanes match the values' width, which halves the work.
        let mut bits = 0_u32;
        for (bit, &value) in values.iter().enumerate() {
            bits |= u32::from(value != 0.0) << bit;
        }
        mask |= u64::from(bits) << (half as u32 * u32::BITS);
    }
    mask
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;
    use crate::numerics::random::Stream;

    fn random(stream: &mut Stream, rows: usize, columns: usize, density: f64) -> Matrix {
        let mut matrix = Matrix::zeros(rows, columns).unwrap();
        for row in 0..rows {
            for value in matrix.row_mut(row) {
                if stream.random_bool(density) {
                    *value = stream.random_range(-1.0..1.0);
                }
            }
        }
        matrix
    }

    #[test]
    fn every_kernel_matches_a_plain_loop() {
        let stream = &mut Stream::seed_from_u64(1);
        for case in 0..108 {
            let rows = [1, 2, 7, 33, 270][stream.random_range(0..5)];
            let (terms, columns) = (stream.random_range(1..200), stream.random_range(1..300));
            let left = random(stream, rows, terms, [0.0, 0.4, 1.0][case / 9 % 3]);
            let mut flipped = Matrix::default();
            flipped.assign(left.view().transposed()).unwrap();
            let right = random(stream, terms, columns, 1.0);
            let bias = random(stream, 1, columns, 1.0);
            let other = random(stream, rows, columns, 1.0);
            let product = Product {
                start: [Start::Zero, Start::Row(bias.view()), Start::Target][case % 3],
                left: [left.view(), flipped.view().transposed()][case / 27 % 2],
                right: right.view(),
                finish: [Finish::Nothing, Finish::Relu, Finish::Gate(&other)][case / 3 % 3],
            };
            let expected = |row: usize, column: usize| {
                let old = other.row(row)[column];
                let mut sum = [0.0, bias.row(0)[column], old][case % 3];
                for term in 0..terms {
                    sum = left.row(row)[term].mul_add(right.row(term)[column], sum);
                }
                [sum, sum.max(0.0), if old > 0.0 { sum } else { 0.0 }][case / 3 % 3]
            };
            let targets = processor::on_each_path(|| {
                let mut target = other.clone();
                product.write(&mut target);
                target
            });
            for (path, target) in targets.iter().enumerate() {
                // Only the scalar fallback rounds twice where the others fuse.
                let tolerance = if path == 0 { 1e-4 } else { 0.0 };
                for (row, column) in ndarray::indices((rows, columns)) {
                    let error = target.row(row)[column] - expected(row, column);
                    assert!(error.abs() <= tolerance, "case {case} on path {path}");
                }
            }
        }
    }

    #[test]
    fn sparse_panels_fit_on_any_processor() {
        let [least, most] = SPARSE_VECTORS;
        for (widest, vectors) in
            (least..=most).flat_map(|widest| (0..200).map(move |it| (widest, it)))
        {
            let mut left = sparse_vectors(vectors, widest);
            assert!(left <= vectors && vectors - left < least);
            while left > 0 {
                let panel = first_panel(left, widest);
                assert!((least..=widest.min(left)).contains(&panel), "{vectors} by {widest}");
                left -= panel;
            }
        }
    }

    #[test]
    fn a_relu_keeps_nan() {
        let right = Matrix::zeros(1, 3).unwrap();
        let mut target = Matrix::zeros(1, 3).unwrap();
        let product = Product {
            start: Start::Zero,
            left: View::of(&[f32::NAN], 1),
            right: right.view(),
            finish: Finish::Relu,
        };
        product.write(&mut target);
        assert!(target.row(0).iter().all(|value| value.is_nan()));
    }
}
