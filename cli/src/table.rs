//! Aligned columns, for people to read.

use std::fmt;

use exoflow::Quantity;

const GAP: &str = "  ";
const SIGNIFICANT_DIGITS: usize = 7;
/// Beyond these sizes, a number is written with an exponent.
const PLAIN_SIZES: std::ops::Range<f64> = 1e-4..1e7;

#[derive(Default)]
pub struct Table(Vec<Vec<String>>);

impl Table {
    pub fn with_header(names: &[&str]) -> Self {
        let mut table = Self::default();
        table.add(names);
        table
    }

    /// Each quantity's name, bounds and unit.
    pub fn of_ranges(title: &str, quantities: &[Quantity], ranges: &[[f64; 2]]) -> Self {
        let mut table = Self::with_header(&[title, "from", "to", "unit"]);
        // An imported flow has the largest numbers for a range that it was not told.
        let bound = |value: f64| if value.abs() < f64::MAX { number(value) } else { "-".into() };
        for (Quantity { name, unit }, &[least, most]) in quantities.iter().zip(ranges) {
            table.add([name, &bound(least), &bound(most), unit]);
        }
        table
    }

    pub fn of_lines(indent: &str, text: &str) -> Self {
        let mut table = Self::default();
        text.lines().for_each(|line| table.add([format!("{indent}{line}")]));
        table
    }

    pub fn add(&mut self, cells: impl IntoIterator<Item: ToString>) {
        // A name from a file must not steer the terminal.
        let printable = |cell: String| cell.replace(char::is_control, "\u{fffd}");
        self.0.push(cells.into_iter().map(|cell| printable(cell.to_string())).collect());
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = self.0.iter().map(Vec::len).max().unwrap_or(0);
        let width_of = |column: usize| {
            let cells = self.0.iter().filter_map(|row| row.get(column));
            cells.map(|cell| cell.chars().count()).max().unwrap_or(0)
        };
        let widths: Vec<usize> = (0..count).map(width_of).collect();
        for (index, row) in self.0.iter().enumerate() {
            let padded = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}"));
            let line = padded.collect::<Vec<_>>().join(GAP);
            write!(out, "{}{}", if index == 0 { "" } else { "\n" }, line.trim_end())?;
        }
        Ok(())
    }
}

/// With about the digits of single precision, and no trailing zeros.
pub fn number(value: f64) -> String {
    let rounded = to_digits(value, SIGNIFICANT_DIGITS);
    if rounded == 0.0 || PLAIN_SIZES.contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// To so many significant digits, which are at least one.
pub fn to_digits(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}
