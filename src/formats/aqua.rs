//! The pressure-temperature table of the AQUA equation of state for water
//! (Haldemann et al. 2020, A&A 643, A105).
//!
//! Each row starts with pressure in Pa, temperature in K, density in kg/m3 and the adiabatic
//! gradient. Pressure is the outer loop. Lines that do not start with four numbers are skipped.

use std::ops::Range;
use std::path::Path;

use ndarray::Array2;

use super::{file, fortran_number};
use crate::error::{Result, ensure};
use crate::numerics::memory;

/// Ten times the published table.
const MAX_FILE_BYTES: usize = 512 << 20;
/// AQUA's other tables start with a density, which stays far below this.
const MIN_TOP_PRESSURE_PA: f64 = 1e9;
/// At these pressures and the table's lowest temperature, water has such a density.
const TELLTALE_PRESSURES_PA: Range<f64> = 1e9..1e11;
const TELLTALE_DENSITIES_KG_M3: Range<f64> = 300.0..4000.0;

/// The table's values, indexed by pressure and then temperature.
pub(crate) struct AquaTable {
    pub pressures_pa: Vec<f64>,
    pub temperatures_k: Vec<f64>,
    pub densities_kg_m3: Array2<f64>,
    pub nabla_ad: Array2<f64>,
}

struct Row {
    line_number: usize,
    pressure_pa: f64,
    temperature_k: f64,
    density_kg_m3: f64,
    nabla_ad: f64,
}

impl AquaTable {
    pub(crate) fn load(path: &Path) -> Result<Self> {
        let bytes = file::read(path, MAX_FILE_BYTES)?;
        Self::parse(&bytes).map_err(|error| error.in_file(path))
    }

    fn parse(bytes: &[u8]) -> Result<Self> {
        let rows = read_rows(bytes)?;
        ensure!(
            !rows.is_empty(),
            Format,
            "no line starts with four numbers (pressure, temperature, density, adiabatic \
             gradient); save the table as UTF-8 text with decimal points"
        );
        let shares_first_pressure = |row: &&Row| row.pressure_pa == rows[0].pressure_pa;
        let width = rows.iter().take_while(shares_first_pressure).count();
        check_grid(&rows, width)?;
        check_units(&rows)?;

        let what = "the water table";
        let grid = |value: fn(&Row) -> f64| -> Result<Array2<f64>> {
            let values = memory::collected(rows.iter().map(value), what)?;
            Ok(Array2::from_shape_vec((rows.len() / width, width), values)?)
        };
        let first_rows = rows.iter().step_by(width);
        Ok(Self {
            pressures_pa: memory::collected(first_rows.map(|row| row.pressure_pa), what)?,
            temperatures_k: memory::collected(
                rows[..width].iter().map(|row| row.temperature_k),
                what,
            )?,
            densities_kg_m3: grid(|row| row.density_kg_m3)?,
            nabla_ad: grid(|row| row.nabla_ad)?,
        })
    }
}

fn read_rows(bytes: &[u8]) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    let line_end = if bytes.contains(&b'\n') { b'\n' } else { b'\r' };
    for (line_number, line) in (1..).zip(bytes.split(|&byte| byte == line_end)) {
        if let Some(row) = str::from_utf8(line).ok().and_then(|line| parse_row(line_number, line)) {
            if rows.len() == rows.capacity() {
                memory::reserve(&mut rows, line_number, "the water table")?;
            }
            rows.push(row);
        }
    }
    Ok(rows)
}

fn parse_row(line_number: usize, line: &str) -> Option<Row> {
    // Commas separate only if nothing else does, so that a decimal comma never splits a number.
    let split_at = |separators: &[char]| {
        let fields =
            line.trim_start_matches('\u{feff}').split(separators).filter(|field| !field.is_empty());
        let mut numbers =
            fields.map(|field| fortran_number::parse_printed(field.trim().trim_matches('"')));
        Some(Row {
            line_number,
            pressure_pa: numbers.next()??,
            temperature_k: numbers.next()??,
            density_kg_m3: numbers.next()??,
            nabla_ad: numbers.next()??,
        })
    };
    split_at(&[' ', '\t', ';', '|']).or_else(|| split_at(&[',']))
}

/// Catches a table in other units, by a density that any water has.
fn check_units(rows: &[Row]) -> Result<()> {
    if let Some(row) = rows.iter().find(|row| TELLTALE_PRESSURES_PA.contains(&row.pressure_pa)) {
        ensure!(
            TELLTALE_DENSITIES_KG_M3.contains(&row.density_kg_m3),
            Format,
            "line {} has a density of {:?} at a pressure of {:e}, which is not water's; the units \
             must be Pa, K and kg/m3",
            row.line_number,
            row.density_kg_m3,
            row.pressure_pa
        );
    }
    Ok(())
}

/// `width` is the number of temperatures.
fn check_grid(rows: &[Row], width: usize) -> Result<()> {
    const REMEDY: &str = "every pressure needs the same rising temperatures, and pressures must \
                          rise; check that the table is whole";
    for (index, row) in rows.iter().enumerate() {
        let column = index % width;
        let pressure_fits = match (column, index.checked_sub(1)) {
            (_, None) => row.pressure_pa > 0.0,
            (0, Some(before)) => row.pressure_pa > rows[before].pressure_pa,
            (_, Some(before)) => row.pressure_pa == rows[before].pressure_pa,
        };
        let floor_k = column.checked_sub(1).map_or(0.0, |before| rows[before].temperature_k);
        let temperature_fits =
            row.temperature_k == rows[column].temperature_k && row.temperature_k > floor_k;
        ensure!(
            pressure_fits && temperature_fits && (row.pressure_pa + row.temperature_k).is_finite(),
            Format,
            "line {} ({:e} Pa, {} K) breaks the grid: {REMEDY}",
            row.line_number,
            row.pressure_pa,
            row.temperature_k
        );
    }
    let last = &rows[rows.len() - 1];
    ensure!(
        width >= 2 && rows.len() > width && rows.len().is_multiple_of(width),
        Format,
        "the grid is incomplete at line {}: {REMEDY}",
        last.line_number
    );
    ensure!(
        last.pressure_pa >= MIN_TOP_PRESSURE_PA,
        Format,
        "the first column ends at {:e}, too low for a pressure in Pa; use AQUA's \
         pressure-temperature table (aqua_eos_pt_v1_0.dat), not its rho-T or rho-u table",
        last.pressure_pa
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str =
        "1e5 300 990.5 0.1\n1e5 400 0.5 0.2\n1e10 300 1800 0.3\n1e10 400 1790 0.4\n";

    fn refusal(text: &str) -> String {
        AquaTable::parse(text.as_bytes()).err().unwrap().to_string()
    }

    #[test]
    fn the_way_a_table_was_saved_does_not_matter() {
        let variants = [
            format!("AQUA 2020\n2 2\n\npress temp rho ad_grad\n{CLEAN}\n\n"),
            format!("\u{feff}{}", CLEAN.replace('\n', "\r\n\r\n")),
            CLEAN.replace(' ', ", "),
            CLEAN.replace(' ', ";"),
            CLEAN.replace('e', "D").replace('\n', "\r"),
            CLEAN.replace(' ', "\t").to_uppercase(),
        ];
        for text in variants {
            let table = AquaTable::parse(text.as_bytes()).unwrap();
            assert_eq!(table.pressures_pa, [1e5, 1e10]);
            assert_eq!(table.temperatures_k, [300.0, 400.0]);
            assert_eq!(table.densities_kg_m3, ndarray::array![[990.5, 0.5], [1800.0, 1790.0]]);
            assert_eq!(table.nabla_ad, ndarray::array![[0.1, 0.2], [0.3, 0.4]]);
        }
    }

    #[test]
    fn other_tables_are_refused_with_the_cause() {
        assert!(refusal(&CLEAN.replace("1e10 400", "1e10 410")).contains("line 4"));
        assert!(refusal(&CLEAN.replace("1e10 400 1790 0.4\n", "")).contains("incomplete"));
        assert!(refusal(&CLEAN.replace("1e10", "2e5")).contains("rho-T"));
        assert!(refusal(&CLEAN.replace("1800", "1.8")).contains("the units must be"));
        assert!(refusal(&CLEAN.replace('.', ",")).contains("decimal points"));
    }
}
