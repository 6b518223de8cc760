//! Exo_Transmit's cross-sections (`opacH2O.dat`).
//!
//! The first line lists the temperatures in K, and the second the pressures in Pa. Each wavelength
//! then has a line with its value in m, and for each pressure a line with a label and the
//! cross-section in m² at each temperature.

use std::ops::Range;

use super::location::Location;
use super::table::{
    MAX_NODES, MAX_POINTS, RowVisitor, StoredTable, Values, checked_count, visit_block,
};
use super::text::Lines;
use super::units;
use crate::error::Result;
use crate::numerics::memory;

const UM_PER_M: f64 = 1e6;
/// A wavelength in µm or nm is above this.
const MAX_WAVELENGTH_M: f64 = 0.01;
const AXIS_LINES: usize = 2;
const ROW: &str = "a row of cross-sections";

pub(super) fn open(location: &Location) -> Result<StoredTable> {
    let mut lines = Lines::open(location)?;
    let temperatures_k = read_axis(&mut lines, "temperatures")?;
    let pressures_pa = read_axis(&mut lines, "pressures")?;

    let mut wavenumbers_per_cm = Vec::new();
    let mut numbers = Vec::new();
    while lines.advance()? {
        lines.read_numbers(&mut numbers)?;
        let wavelength_m = match numbers[..] {
            [wavelength_m] if wavelength_m <= MAX_WAVELENGTH_M => wavelength_m,
            _ => return Err(lines.fault("should hold one wavelength in m, as in Exo_Transmit")),
        };
        let count = checked_count("wavelengths", wavenumbers_per_cm.len() as u64 + 1, MAX_POINTS)?;
        if count > wavenumbers_per_cm.capacity() {
            memory::reserve(&mut wavenumbers_per_cm, count, "a table's wavelengths")?;
        }
        wavenumbers_per_cm.push(units::wavenumber_per_cm(wavelength_m * UM_PER_M));
        skip(&mut lines, pressures_pa.len() - 1)?;
        // A file that is cut within this row would pass for a shorter table.
        read_row(&mut lines, temperatures_k.len(), &mut numbers)?;
    }

    let values = Box::new(TextValues {
        location: location.clone(),
        pressure_count: pressures_pa.len(),
        temperature_count: temperatures_k.len(),
    });
    Ok(StoredTable {
        pressures_pa,
        temperatures_k,
        wavenumbers_per_cm,
        g_weights: None,
        channel_edges_per_cm: None,
        unit_m2: 1.0,
        values,
    })
}

fn read_axis(lines: &mut Lines, name: &str) -> Result<Vec<f64>> {
    let mut axis = Vec::new();
    lines.advance_to(name)?;
    lines.read_numbers(&mut axis)?;
    checked_count(name, axis.len() as u64, MAX_NODES)?;
    Ok(axis)
}

fn skip(lines: &mut Lines, count: usize) -> Result<()> {
    (0..count).try_for_each(|_| lines.advance_to(ROW))
}

fn read_row(lines: &mut Lines, temperature_count: usize, numbers: &mut Vec<f64>) -> Result<()> {
    lines.advance_to(ROW)?;
    lines.read_numbers(numbers)?;
    if numbers.len() != 1 + temperature_count {
        return Err(lines.fault(format_args!("should hold a label and {temperature_count} values")));
    }
    Ok(())
}

struct TextValues {
    location: Location,
    pressure_count: usize,
    temperature_count: usize,
}

impl Values for TextValues {
    /// Gathers the whole slice in one pass, since the wavelength is the file's outermost index.
    fn read(
        &self,
        pressures: Range<usize>,
        points: Range<usize>,
        visit: &mut RowVisitor,
    ) -> Result<()> {
        let Self { pressure_count, temperature_count, .. } = *self;
        let plane_len = temperature_count * points.len();
        let mut block = memory::filled(pressures.len() * plane_len, 0.0, "a slice of a table")?;
        let mut numbers = Vec::new();

        let mut lines = Lines::open(&self.location)?;
        skip(&mut lines, AXIS_LINES + points.start * (1 + pressure_count))?;
        for column in 0..points.len() {
            skip(&mut lines, 1 + pressures.start)?;
            for plane in block.chunks_exact_mut(plane_len) {
                read_row(&mut lines, temperature_count, &mut numbers)?;
                for (row, &value) in plane.chunks_exact_mut(points.len()).zip(&numbers[1..]) {
                    row[column] = value;
                }
            }
            skip(&mut lines, pressure_count - pressures.end)?;
        }
        visit_block(pressures, 0..temperature_count, &mut block, visit)
    }
}
