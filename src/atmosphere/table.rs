//! Opacities in single precision, on the kept points and cut into tiles.
//!
//! The layout is `[temperature][pressure][tile][quadrature point]`, so one evaluation reads each
//! row that it needs from start to end, and no other.

use std::ops::Range;

use ndarray::ArrayView1;

use super::constants::UM_PER_CM;
use super::grid::nearest;
use super::levels::Levels;
use super::lookup::Lookup;
use crate::error::{Result, ensure, rounded};
use crate::formats::opacity::{CiaTable, GasTable};
use crate::numerics::lanes::{TILE_LANES, Tile};
use crate::numerics::memory;
use crate::numerics::real::neighbours;

/// The unit of a table's values, which brings them into the range of `f32`.
pub(super) const UNIT_M2: f64 = 1e-24;
/// The density at which a CIA table holds the cross-section per molecule.
pub(super) const CIA_DENSITY_PER_M3: f64 = 1e25;
/// In [`UNIT_M2`]. Less absorbs nothing on any path, and would lead to slow subnormal numbers.
const NEGLIGIBLE: f64 = 1e-18;
/// In [`UNIT_M2`]. More is just as opaque, and a sum could overflow.
const OPAQUE: f64 = 1e25;
/// Two tables have the same point if their wavenumbers agree to this share.
const SAME_POINT: f64 = 1e-9;
/// Channels are often stored in single precision, or to five digits.
const SAME_CHANNEL: f64 = 1e-4;
/// A longer stretch of unused points is not read.
const LONGEST_SKIP: usize = 2048;

pub(super) struct Table {
    /// Rising. One node means that it does not depend on temperature.
    pub temperatures_k: Vec<f64>,
    /// Rising, and only those that the layers reach.
    pub ln_pressures: Vec<f64>,
    /// The weights of a k-table's quadrature points, or a single one.
    pub g_weights: Vec<f64>,
    /// Odd, or the rows that are read side by side could fall into the same sets of the cache.
    row_len: usize,
    tiles: Vec<Tile>,
}

/// A kept point as a blend of two neighbouring points of a file.
#[derive(Clone, Copy)]
struct Source {
    point: usize,
    below: usize,
    above: usize,
    above_share: f64,
}

impl Table {
    fn zeros(
        temperatures_k: Vec<f64>,
        ln_pressures: Vec<f64>,
        g_weights: Vec<f64>,
        points: usize,
    ) -> Result<Self> {
        let row_len = (points.div_ceil(TILE_LANES) * g_weights.len()) | 1;
        let len = row_len.saturating_mul(temperatures_k.len() * ln_pressures.len());
        let tiles = memory::filled(len, Tile::ZERO, "an opacity table")?;
        Ok(Self { temperatures_k, ln_pressures, g_weights, row_len, tiles })
    }

    /// Adds its values to a checksum. In single precision, they are the same on any processor.
    pub(super) fn add_to(&self, checksum: &mut crc32fast::Hasher) {
        checksum.update(bytemuck::cast_slice(&self.temperatures_k));
        self.tiles.iter().for_each(|tile| checksum.update(bytemuck::cast_slice(&tile.0)));
    }

    /// Other points of the file are interpolated, and a gas absorbs nothing beyond them.
    pub(super) fn of_gas(
        file: &GasTable,
        wavenumbers_per_cm: &[f64],
        levels: &Levels,
    ) -> Result<Self> {
        let ln_pressures: Vec<f64> =
            file.pressures_pa.iter().map(|pressure| pressure.ln()).collect();
        let pressures = nodes_reached(&ln_pressures, &levels.ln_pressures);
        let g_weights = file.g_weights.clone().unwrap_or_else(|| vec![1.0]);
        let g_count = g_weights.len();
        let reached = ln_pressures[pressures.clone()].to_vec();
        let mut table =
            Self::zeros(file.temperatures_k.clone(), reached, g_weights, wavenumbers_per_cm.len())?;

        let sources = sources(file, wavenumbers_per_cm)?;
        for run in sources.chunk_by(|first, second| second.below <= first.above + LONGEST_SKIP) {
            let first = run[0].below;
            let points = first..run[run.len() - 1].above + 1;
            let is_copy = |first: &Source, next: &Source| g_count == 1 && first.runs_on_to(next);
            let stretches: Vec<&[Source]> = run.chunk_by(is_copy).collect();
            file.read(pressures.clone(), points, &mut |pressure, temperature, values_m2| {
                let row = table.row(temperature, pressure - pressures.start);
                for stretch in &stretches {
                    table.fill(row, stretch, &values_m2[(stretch[0].below - first) * g_count..]);
                }
            })?;
        }
        Ok(table)
    }

    /// Held at the ends of the file's wavenumbers.
    pub(super) fn of_cia(file: &CiaTable, wavenumbers_per_cm: &[f64]) -> Result<Self> {
        let mut table = Self::zeros(
            file.temperatures_k.clone(),
            vec![0.0],
            vec![1.0],
            wavenumbers_per_cm.len(),
        )?;
        for (point, &wavenumber) in wavenumbers_per_cm.iter().enumerate() {
            let around: Vec<_> = neighbours(&file.wavenumbers_per_cm, wavenumber).collect();
            let blend = |values: ArrayView1<'_, f64>| -> f64 {
                around.iter().map(|&(at, weight)| weight * values[at]).sum()
            };
            for (temperature, values_m5) in file.values_m5.outer_iter().enumerate() {
                table.set(
                    table.row(temperature, 0),
                    point,
                    0,
                    blend(values_m5) * CIA_DENSITY_PER_M3,
                );
            }
        }
        Ok(table)
    }

    /// The same in every layer.
    pub(super) fn of_constant(values_m2: &[f64]) -> Result<Self> {
        let mut table = Self::zeros(vec![0.0], vec![0.0], vec![1.0], values_m2.len())?;
        for (point, &value_m2) in values_m2.iter().enumerate() {
            table.set(0, point, 0, value_m2);
        }
        Ok(table)
    }

    /// The index of a node's row.
    #[inline(always)]
    pub(super) fn row(&self, temperature: usize, pressure: usize) -> usize {
        temperature * self.ln_pressures.len() + pressure
    }

    pub(super) fn tiles(&self, row: usize) -> &[Tile] {
        &self.tiles[row * self.row_len..][..self.row_len]
    }

    /// From one source, or from a stretch of the file's own points. The values start at the first.
    fn fill(&mut self, row: usize, stretch: &[Source], values_m2: &[f64]) {
        let g_count = self.g_weights.len();
        if let [source] = stretch {
            let above_m2 = &values_m2[(source.above - source.below) * g_count..][..g_count];
            for (g, (below, above)) in values_m2.iter().zip(above_m2).enumerate() {
                self.set(row, source.point, g, below + source.above_share * (above - below));
            }
        } else {
            let cells =
                &mut Tile::flat_mut(&mut self.tiles[row * self.row_len..])[stretch[0].point..];
            for (cell, &value_m2) in cells.iter_mut().zip(&values_m2[..stretch.len()]) {
                *cell = stored(value_m2);
            }
        }
    }

    #[inline(always)]
    fn set(&mut self, row: usize, point: usize, g: usize, value_m2: f64) {
        let slot = point / TILE_LANES * self.g_weights.len() + g;
        self.tiles[row * self.row_len + slot].0[point % TILE_LANES] = stored(value_m2);
    }
}

impl Source {
    /// Whether the two are neighbours among the kept points and in the file, with nothing to blend.
    fn runs_on_to(&self, next: &Self) -> bool {
        let are_own_points = self.below == self.above && next.below == next.above;
        are_own_points && (next.point, next.below) == (self.point + 1, self.below + 1)
    }
}

#[inline(always)]
fn stored(value_m2: f64) -> f32 {
    let value = value_m2 * UNIT_M2.recip();
    (if value < NEGLIGIBLE { 0.0 } else { value.min(OPAQUE) }) as f32
}

fn nodes_reached(nodes: &[f64], ln_pressures: &[f64]) -> Range<usize> {
    let read_at = |&own: &f64| [own, Lookup::MirroredPressure.ln_pressure(nodes, own)];
    let read = || ln_pressures.iter().flat_map(read_at);
    let used = || read().flat_map(|at| neighbours(nodes, at)).map(|(node, _)| node);
    used().min().unwrap_or(0)..used().max().unwrap_or(0) + 1
}

/// For each kept point that the file reaches.
fn sources(file: &GasTable, wavenumbers_per_cm: &[f64]) -> Result<Vec<Source>> {
    let own = &file.wavenumbers_per_cm;
    let has_channels = file.g_weights.is_some();
    let tolerance = if has_channels { SAME_CHANNEL } else { SAME_POINT };
    let mut sources = Vec::new();
    for (point, &wavenumber) in wavenumbers_per_cm.iter().enumerate() {
        let closest = nearest(own, wavenumber);
        if (own[closest] / wavenumber - 1.0).abs() <= tolerance {
            sources.push(Source { point, below: closest, above: closest, above_share: 0.0 });
        } else if let Some((above, above_share)) = neighbours(own, wavenumber).nth(1) {
            ensure!(
                !has_channels,
                Config,
                "the {} table ({}) has no channel at {} um, where another gas has one; k-tables \
                 cannot be interpolated, so give all gases the same channels",
                file.gas,
                file.origin,
                rounded(UM_PER_CM / wavenumber)
            );
            sources.push(Source { point, below: above - 1, above, above_share });
        }
    }
    Ok(sources)
}
