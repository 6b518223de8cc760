//! Single-precision matrices, laid out for the SIMD products.

use bytemuck::{Pod, Zeroable};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::lanes::vectorised;
use super::memory;
use crate::error::{Error, Result, ensure};

/// Values in a cache line, which is also the widest SIMD vector.
const LINE: usize = 16;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([f32; LINE]);

/// A row-major matrix whose rows are padded to whole cache lines.
///
/// A row takes an odd number of lines. With a power of two, a column of lines would fall into a
/// few cache sets and evict itself.
#[derive(Default, Clone, Serialize, Deserialize)]
#[serde(try_from = "Array2<f32>", into = "Array2<f32>")]
pub(crate) struct Matrix {
    rows: usize,
    columns: usize,
    lines: Vec<Line>,
}

impl Matrix {
    pub(crate) fn zeros(rows: usize, columns: usize) -> Result<Self> {
        let mut matrix = Self::default();
        matrix.reshape(rows, columns)?;
        Ok(matrix)
    }

    pub(crate) fn from_fn(
        rows: usize,
        columns: usize,
        mut value: impl FnMut(usize, usize) -> f32,
    ) -> Result<Self> {
        let mut matrix = Self::zeros(rows, columns)?;
        for (row, values) in matrix.iter_rows_mut().enumerate() {
            values.iter_mut().enumerate().for_each(|(column, cell)| *cell = value(row, column));
        }
        Ok(matrix)
    }

    /// Changes the shape and keeps the memory. The values are then arbitrary.
    pub(crate) fn reshape(&mut self, rows: usize, columns: usize) -> Result<()> {
        let line_count = rows.saturating_mul(lines_per_row(columns));
        if let Some(missing) = line_count.checked_sub(self.lines.len()) {
            memory::reserve(&mut self.lines, missing, "a network's matrix")?;
            self.lines.resize(line_count, Line::zeroed());
        }
        (self.rows, self.columns) = (rows, columns);
        Ok(())
    }

    pub(crate) fn rows(&self) -> usize {
        self.rows
    }

    pub(crate) fn columns(&self) -> usize {
        self.columns
    }

    /// The distance between rows in [`Self::padded`].
    pub(crate) fn stride(&self) -> usize {
        lines_per_row(self.columns) * LINE
    }

    /// All rows with their padding.
    pub(crate) fn padded(&self) -> &[f32] {
        &bytemuck::cast_slice(&self.lines)[..self.rows * self.stride()]
    }

    pub(crate) fn padded_mut(&mut self) -> &mut [f32] {
        let len = self.rows * self.stride();
        &mut bytemuck::cast_slice_mut(&mut self.lines)[..len]
    }

    pub(crate) fn row(&self, index: usize) -> &[f32] {
        &self.padded()[index * self.stride()..][..self.columns]
    }

    pub(crate) fn iter_rows(&self) -> impl Iterator<Item = &[f32]> {
        let rows = self.padded().chunks_exact(self.stride());
        rows.map(|row| &row[..self.columns])
    }

    pub(crate) fn iter_rows_mut(&mut self) -> impl Iterator<Item = &mut [f32]> {
        let (stride, columns) = (self.stride(), self.columns);
        let rows = self.padded_mut().chunks_exact_mut(stride);
        rows.map(move |row| &mut row[..columns])
    }

    pub(crate) fn row_mut(&mut self, index: usize) -> &mut [f32] {
        let (stride, columns) = (self.stride(), self.columns);
        &mut self.padded_mut()[index * stride..][..columns]
    }

    pub(crate) fn view(&self) -> View<'_> {
        self.first_rows(self.rows)
    }

    pub(crate) fn first_rows(&self, rows: usize) -> View<'_> {
        View {
            values: &self.padded()[..rows * self.stride()],
            rows,
            columns: self.columns,
            row_stride: self.stride(),
            column_stride: 1,
        }
    }

    pub(crate) fn add_scaled(&mut self, scale: f32, other: &Self) {
        self.combine(
            other,
            #[inline(always)]
            |value, term| value + scale * term,
        );
    }

    /// Replaces each value by a function of it and of the same cell of `other`.
    #[inline(always)]
    pub(crate) fn combine(&mut self, other: &Self, function: impl Fn(f32, f32) -> f32) {
        vectorised(
            #[inline(always)]
            || {
                for (values, terms) in self.iter_rows_mut().zip(other.iter_rows()) {
                    for (value, &term) in values.iter_mut().zip(terms) {
                        *value = function(*value, term);
                    }
                }
            },
        );
    }

    pub(crate) fn fill_last_column(&mut self, value: f32) {
        self.iter_rows_mut().filter_map(<[f32]>::last_mut).for_each(|last| *last = value);
    }

    /// Takes the shape and values of `source`.
    pub(crate) fn assign(&mut self, source: View<'_>) -> Result<()> {
        self.reshape(source.rows, source.columns)?;
        let stride = self.stride();
        source.copy_to(self.padded_mut(), stride);
        Ok(())
    }
}

impl From<Matrix> for Array2<f32> {
    fn from(matrix: Matrix) -> Self {
        Self::from_shape_fn((matrix.rows, matrix.columns), |(row, column)| matrix.row(row)[column])
    }
}

impl TryFrom<Array2<f32>> for Matrix {
    type Error = Error;

    fn try_from(array: Array2<f32>) -> Result<Self> {
        /// An empty row takes a cache line in memory, and nothing in a file.
        const MAX_EMPTY_ROWS: usize = 1 << 14;
        let rows = array.nrows();
        ensure!(
            array.ncols() > 0 || rows <= MAX_EMPTY_ROWS,
            Format,
            "a matrix has {rows} empty rows"
        );
        Self::from_fn(array.nrows(), array.ncols(), |row, column| array[[row, column]])
    }
}

fn lines_per_row(columns: usize) -> usize {
    columns.div_ceil(LINE) | 1
}

/// A borrowed matrix with any strides.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub(super) values: &'a [f32],
    pub(super) rows: usize,
    pub(super) columns: usize,
    pub(super) row_stride: usize,
    pub(super) column_stride: usize,
}

impl<'a> View<'a> {
    /// Unpadded rows of `columns` values.
    pub(crate) fn of(values: &'a [f32], columns: usize) -> Self {
        Self {
            values,
            rows: values.len() / columns,
            columns,
            row_stride: columns,
            column_stride: 1,
        }
    }

    /// One row of ones. Its product with a matrix is the sum of that matrix's rows.
    pub(crate) fn ones(columns: usize) -> Self {
        Self { values: &[1.0], rows: 1, columns, row_stride: 0, column_stride: 0 }
    }

    pub(crate) fn transposed(self) -> Self {
        Self {
            values: self.values,
            rows: self.columns,
            columns: self.rows,
            row_stride: self.column_stride,
            column_stride: self.row_stride,
        }
    }

    /// The values row by row, unpadded.
    pub(crate) fn to_vec(self) -> Result<Vec<f32>> {
        let mut values = memory::filled(self.rows * self.columns, 0.0, "a network's matrix")?;
        self.copy_to(&mut values, self.columns);
        Ok(values)
    }

    /// Works in strips a cache line wide, so that a transposition uses each line that it fetches.
    fn copy_to(self, target: &mut [f32], target_stride: usize) {
        for first in (0..self.columns).step_by(LINE) {
            let strip = first..self.columns.min(first + LINE);
            for (row, target_row) in target.chunks_exact_mut(target_stride).enumerate() {
                let source = &self.values[row * self.row_stride + first * self.column_stride..];
                for (offset, value) in target_row[strip.clone()].iter_mut().enumerate() {
                    *value = source[offset * self.column_stride];
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_matrix_cannot_claim_memory_with_empty_rows() {
        assert!(Matrix::try_from(Array2::zeros((48, 0))).is_ok());
        assert!(matches!(Matrix::try_from(Array2::zeros((1 << 28, 0))), Err(Error::Format(_))));
    }
}
