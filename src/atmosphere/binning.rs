//! From the points of a grid to bins: a mean over their cells, with no weighting by starlight.
//! Only the points that some bin uses are kept.

use std::ops::Range;

use super::bins::Bin;
use super::grid::{Grid, Span};
use crate::error::{Error, Result};
use crate::numerics::lanes::{TILE_LANES, Tile, vectorised};

/// Independent partial sums, so that a long sum need not wait for each addition.
const PARTIAL_SUMS: usize = 8;

pub(super) struct Binning {
    /// Of the kept points, rising.
    pub wavenumbers_per_cm: Vec<f64>,
    /// Each bin's wavelength and full width.
    pub bins_um: Vec<[f64; 2]>,
    pub instruments: Vec<usize>,
    /// The bins whose widths come from their neighbours, and not from the user or from a channel.
    pub inferred_widths: usize,
    /// The widths of the kept points' cells, as shares of the widest, and zero beyond them.
    pub cell_weights: Vec<Tile>,
    /// Among the kept points.
    spans: Vec<Span>,
    /// One over the sum of each bin's weights.
    scales: Vec<f64>,
    /// Whether a bin starts or ends in each tile.
    has_edge: Vec<bool>,
}

impl Binning {
    /// With no bins, each point of the grid is one, in the order of wavelength.
    pub(super) fn new(grid: &Grid, bins: &[Bin]) -> Result<Self> {
        if bins.is_empty() {
            let points = (0..grid.wavenumbers_per_cm.len()).rev();
            let bins_um: Vec<_> = points.clone().map(|point| grid.bin_um(point)).collect();
            let instruments = vec![0; bins_um.len()];
            return Ok(Self::of_spans(
                grid,
                points.map(Span::of_point).collect(),
                bins_um,
                instruments,
            ));
        }
        let mut spans = Vec::new();
        let mut bins_um = Vec::new();
        let mut inferred_widths = 0;
        for (index, bin) in bins.iter().enumerate() {
            let span = grid.span(bin).map_err(|problem| {
                Error::Config(format!("bin {index}, at {:?} um, {problem}", bin.wavelength_um))
            })?;
            let [_, channel_width_um] = grid.bin_um(span.points.start);
            let is_whole_point = span.points.len() == 1 && span.outside == [0.0; 2];
            let width_um = bin.full_width_um.filter(|_| bin.is_width_stated || !is_whole_point);
            bins_um.push([bin.wavelength_um, width_um.unwrap_or(channel_width_um)]);
            inferred_widths += usize::from(!bin.is_width_stated && !is_whole_point);
            spans.push(span);
        }
        let instruments = bins.iter().map(|bin| bin.instrument).collect();
        Ok(Self { inferred_widths, ..Self::of_spans(grid, spans, bins_um, instruments) })
    }

    fn of_spans(
        grid: &Grid,
        mut spans: Vec<Span>,
        bins_um: Vec<[f64; 2]>,
        instruments: Vec<usize>,
    ) -> Self {
        let kept = union(spans.iter().map(|span| span.points.clone()).collect());
        let mut has_edge = vec![false; kept.len().div_ceil(TILE_LANES)];
        for span in &mut spans {
            let start = kept.partition_point(|&point| point < span.points.start);
            span.points = start..start + span.points.len();
            has_edge[start / TILE_LANES] = true;
            has_edge[(span.points.end - 1) / TILE_LANES] = true;
        }

        let widths = kept.iter().map(|&point| grid.cell_weight(point));
        let widest = widths.clone().fold(0.0, f64::max);
        let mut cell_weights = vec![Tile::ZERO; has_edge.len()];
        for (weight, width) in Tile::flat_mut(&mut cell_weights).iter_mut().zip(widths) {
            *weight = (width / widest) as f32;
        }
        let scales =
            spans.iter().map(|span| sum_over(span, Tile::flat(&cell_weights)).recip()).collect();
        let wavenumbers_per_cm = kept.iter().map(|&point| grid.wavenumbers_per_cm[point]).collect();
        Self {
            wavenumbers_per_cm,
            bins_um,
            instruments,
            inferred_widths: 0,
            cell_weights,
            spans,
            scales,
            has_edge,
        }
    }

    pub(super) fn tiles(&self) -> usize {
        self.cell_weights.len()
    }

    /// The bins that lie within a single cell, and so claim more detail than the table has.
    pub(super) fn unresolved(&self) -> impl Iterator<Item = usize> {
        const ROUNDING: f64 = 0.2;
        let is_unresolved = |span: &Span| {
            span.points.len() <= 2
                && span.points.len() as f64 - span.outside[0] - span.outside[1] < 1.0 - ROUNDING
        };
        (0..self.spans.len()).filter(move |&bin| is_unresolved(&self.spans[bin]))
    }

    /// Whether the points of this tile and the next count in the same bins, all in full. Their
    /// weighted values may then be added before [`Self::means`] sees them.
    pub(super) fn merges_with_next(&self, tile: usize) -> bool {
        !self.has_edge[tile] && !self.has_edge[tile + 1]
    }

    /// Writes each bin's mean, from values that were multiplied by [`Self::cell_weights`].
    pub(super) fn means<'a>(&self, weighted: &[Tile], means: impl Iterator<Item = &'a mut f64>) {
        vectorised(
            #[inline(always)]
            || {
                for ((mean, span), scale) in means.zip(&self.spans).zip(&self.scales) {
                    *mean = scale * sum_over(span, Tile::flat(weighted));
                }
            },
        );
    }

    /// The adjoint of the weighting and the means: the derivative by each point's value.
    pub(super) fn spread(&self, by_mean: impl Iterator<Item = f64>) -> Vec<Tile> {
        let mut by_value = vec![Tile::ZERO; self.tiles()];
        let points = Tile::flat_mut(&mut by_value);
        for ((by_mean, span), scale) in by_mean.zip(&self.spans).zip(&self.scales) {
            let whole = by_mean * scale;
            let last = span.points.len() - 1;
            let points = &mut points[span.points.clone()];
            if last == 0 {
                points[0] += (whole * (1.0 - span.outside[0] - span.outside[1])) as f32;
                continue;
            }
            points[0] += (whole * (1.0 - span.outside[0])) as f32;
            points[last] += (whole * (1.0 - span.outside[1])) as f32;
            points[1..last].iter_mut().for_each(|point| *point += whole as f32);
        }
        for (tile, &weights) in by_value.iter_mut().zip(&self.cell_weights) {
            *tile = *tile * weights;
        }
        by_value
    }
}

/// The points that lie in any of the ranges, rising.
fn union(mut ranges: Vec<Range<usize>>) -> Vec<usize> {
    ranges.sort_by_key(|range| range.start);
    let mut points: Vec<usize> = Vec::new();
    for range in ranges {
        let next_new = points.last().map_or(0, |last| last + 1);
        points.extend(range.start.max(next_new)..range.end);
    }
    points
}

#[inline(always)]
fn sum_over(span: &Span, values: &[f32]) -> f64 {
    let values = &values[span.points.clone()];
    let (chunks, rest) = values.as_chunks::<PARTIAL_SUMS>();
    let mut sums = [0.0; PARTIAL_SUMS];
    for chunk in chunks {
        for index in 0..PARTIAL_SUMS {
            sums[index] += f64::from(chunk[index]);
        }
    }
    let whole = sums.into_iter().chain(rest.iter().map(|&value| f64::from(value))).sum::<f64>();
    whole
        - span.outside[0] * f64::from(values[0])
        - span.outside[1] * f64::from(values[values.len() - 1])
}
