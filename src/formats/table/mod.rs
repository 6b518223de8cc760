//! Text tables as people save them: column names, units and rows of cells.
//!
//! Delimited text (CSV, TSV, ECSV, aligned columns) and IPAC tables come out alike. What the
//! columns mean is for the caller to decide.

mod delimited;
mod header;
mod ipac;
mod lines;
mod named;
mod notes;
mod number;
mod separator;
mod stream;
#[cfg(test)]
mod tests;

use std::path::Path;

pub(crate) use lines::{Line, LineKind, lines, lines_within};
pub(crate) use number::{DecimalMark, is_missing};
pub(crate) use separator::words;
pub(crate) use stream::TextRows;

use super::{file, hdf5};
use crate::error::{Result, ensure};
use crate::numerics::memory;

const MAX_FILE_BYTES: usize = 128 << 20;
const MAX_COLUMNS: usize = 2000;
const MAX_CELLS: usize = 20_000_000;
/// HDF5, which netCDF-4 is too, and the two classic kinds of netCDF.
const HDF5_AND_NETCDF_SIGNATURES: [&[u8]; 3] = [hdf5::SIGNATURE, b"CDF\x01", b"CDF\x02"];
/// What a spreadsheet calls a last row that it has computed from the others.
const WORDS_FOR_SUMMARY: [&str; 6] = ["total", "totals", "grand total", "sum", "mean", "average"];
/// This many cells of one length show that a column is written in a fixed format.
const FIXED_FORMAT_ROWS: usize = 8;
/// A spreadsheet evaluates a cell that starts with one of these, even in quotes.
const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

/// What a file says of a column. Each text is empty if it says nothing.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Column {
    pub name: String,
    /// From a row of units or from metadata. A unit within the name stays there.
    pub unit: String,
    pub description: String,
}

impl Column {
    pub(crate) fn named(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }
}

/// A table of text cells, with what its file says about them.
#[derive(Debug, Default)]
pub(crate) struct Table {
    pub columns: Vec<Column>,
    pub decimal_mark: DecimalMark,
    keywords: Vec<(String, String)>,
    /// The `@name` lines, each with its line number.
    sections: Vec<(usize, String)>,
    records: Vec<Record>,
    /// The cells of all whole rows, end to end.
    cell_text: Vec<u8>,
    cell_bounds: Vec<usize>,
}

#[derive(Debug)]
struct Record {
    line_number: usize,
    first_cell: Result<usize, Damage>,
}

/// Why a row's cells cannot be trusted.
#[derive(Debug, Clone, Copy)]
enum Damage {
    CellCount(usize),
    Misaligned,
    CutShort,
    Summary,
}

/// One line of data.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    table: &'a Table,
    record: &'a Record,
}

/// A text for a cell of a CSV file, with an apostrophe before it if it would be read as a formula.
pub fn spreadsheet_text(text: &str) -> String {
    if text.starts_with(FORMULA_STARTS) { format!("'{text}") } else { text.to_owned() }
}

/// Reads a file that should be text.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    let bytes = file::read(path, MAX_FILE_BYTES)?;
    ensure_text(&bytes).map_err(|error| error.in_file(path))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn ensure_text(bytes: &[u8]) -> Result<()> {
    ensure!(
        !HDF5_AND_NETCDF_SIGNATURES.iter().any(|signature| bytes.starts_with(signature)),
        Format,
        "this is an HDF5 or netCDF file, and only text tables are read; export its columns as CSV"
    );
    ensure!(
        !bytes.contains(&0),
        Format,
        "this is not UTF-8 text, for it holds zero bytes; save the table as CSV in UTF-8"
    );
    Ok(())
}

impl Table {
    /// `is_unit` knows the caller's units, so that a row of them is not taken for the names.
    pub(crate) fn parse(text: &str, is_unit: fn(&str) -> bool) -> Result<Self> {
        Self::parse_with(text, |lines| delimited::parse(lines, is_unit))
    }

    /// A table that starts at the line with the most names that `is_known` accepts. Its rows need
    /// hold no numbers.
    pub(crate) fn parse_named(
        text: &str,
        is_known: &dyn Fn(&str) -> bool,
        is_unit: fn(&str) -> bool,
    ) -> Result<Self> {
        Self::parse_with(text, |lines| named::parse(lines, is_known, is_unit))
    }

    fn parse_with(text: &str, delimited: impl FnOnce(&[Line]) -> Result<Self>) -> Result<Self> {
        let lines = lines(text)?;
        let mut table = match ipac::is_ipac(&lines) {
            true => ipac::parse(&lines)?,
            false => delimited(&lines)?,
        };
        notes::annotate(&mut table, &lines);
        table.decimal_mark = DecimalMark::of((0..table.cell_count()).map(|at| table.cell(at)));
        table.mark_a_cut_end(text, lines.last().map(|line| line.number));
        if table.ends_with_summary()
            && let Some(record) = table.records.last_mut()
        {
            record.first_cell = Err(Damage::Summary);
        }
        Ok(table)
    }

    fn mark_a_cut_end(&mut self, text: &str, last_line: Option<usize>) {
        if !text.ends_with(char::is_whitespace) && self.last_number_is_short() {
            let last_record = self.records.last_mut();
            if let Some(record) = last_record.filter(|last| Some(last.line_number) == last_line) {
                record.first_cell = Err(Damage::CutShort);
            }
        }
    }

    /// An empty table, with room for a row from each of `lines`.
    pub(crate) fn with_room(columns: Vec<Column>, lines: &[Line]) -> Result<Self> {
        let cell_count = columns.len().saturating_mul(lines.len());
        ensure!(
            columns.len() <= MAX_COLUMNS && cell_count <= MAX_CELLS,
            Format,
            "the table has {} columns and {} rows; the limits are {MAX_COLUMNS} columns and \
             {MAX_CELLS} cells",
            columns.len(),
            lines.len()
        );
        let mut table = Self { columns, ..Self::default() };
        let text_bytes = lines.iter().map(|line| line.text.len()).sum();
        memory::reserve(&mut table.records, lines.len(), "a table's rows")?;
        memory::reserve(&mut table.cell_text, text_bytes, "a table's cells")?;
        memory::reserve(&mut table.cell_bounds, cell_count + 1, "a table's cells")?;
        table.cell_bounds.push(0);
        Ok(table)
    }

    /// Adds a row. It is damaged unless it has a cell for each column, and only empty ones beyond.
    pub(crate) fn push_row(&mut self, line_number: usize, cells: &[impl AsRef<str>]) {
        let split = cells.split_at_checked(self.columns.len());
        let Some((cells, _)) = split.filter(|(_, extra)| filled_len(extra) == 0) else {
            return self.push_damaged_row(line_number, Damage::CellCount(cells.len()));
        };
        self.records.push(Record { line_number, first_cell: Ok(self.cell_count()) });
        for cell in cells {
            self.cell_text.extend(cell.as_ref().bytes());
            self.cell_bounds.push(self.cell_text.len());
        }
    }

    fn push_damaged_row(&mut self, line_number: usize, damage: Damage) {
        self.records.push(Record { line_number, first_cell: Err(damage) });
    }

    pub(crate) fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> + DoubleEndedIterator {
        self.records.iter().map(|record| Row { table: self, record })
    }

    /// The value of a keyword above the rows, whatever its letter case.
    pub(crate) fn keyword(&self, key: &str) -> Option<&str> {
        let (_, value) = self.keywords.iter().find(|(name, _)| name.eq_ignore_ascii_case(key))?;
        Some(value)
    }

    /// Whether any row has a value in this column.
    pub(crate) fn has_values(&self, column: usize) -> bool {
        self.rows().any(|row| !is_missing(row.cell(column)))
    }

    /// A column's number and name, for a message.
    pub(crate) fn describe(&self, column: usize) -> String {
        match self.columns[column].name.as_str() {
            "" => format!("column {}", column + 1),
            name => format!("column {} (\"{name:.60}\")", column + 1),
        }
    }

    fn cell_count(&self) -> usize {
        self.cell_bounds.len() - 1
    }

    fn cell(&self, index: usize) -> &str {
        let bytes = &self.cell_text[self.cell_bounds[index]..self.cell_bounds[index + 1]];
        str::from_utf8(bytes).unwrap_or_default()
    }

    /// Its numbers could pass for a measurement.
    fn ends_with_summary(&self) -> bool {
        let is_summary = |row: Row| {
            let mut cells = (0..self.columns.len()).map(|column| row.cell(column));
            let label = cells.find(|cell| !cell.is_empty()).unwrap_or("").trim_end_matches(':');
            WORDS_FOR_SUMMARY.iter().any(|word| label.eq_ignore_ascii_case(word))
        };
        let mut upwards = self.rows().rev().map(is_summary);
        (upwards.next(), upwards.next()) == (Some(true), Some(false))
    }

    /// A file that is cut within its last number still has all its cells.
    fn last_number_is_short(&self) -> bool {
        let last_column = self.columns.len().saturating_sub(1);
        let mut cells = self.rows().rev().map(|row| row.cell(last_column));
        let Some(last) = cells.next().filter(|cell| number::is_number(cell)) else { return false };
        let lengths: Vec<usize> = cells.take(FIXED_FORMAT_ROWS).map(str::len).collect();
        lengths.len() == FIXED_FORMAT_ROWS
            && lengths.iter().all(|&length| length == lengths[0] && length > last.len())
    }
}

impl<'a> Row<'a> {
    pub(crate) fn line_number(self) -> usize {
        self.record.line_number
    }

    /// Without its quotes and surrounding spaces. A damaged row's cells are empty.
    pub(crate) fn cell(self, column: usize) -> &'a str {
        self.record.first_cell.map_or("", |first| self.table.cell(first + column))
    }

    /// The name on the nearest `@name` line above.
    pub(crate) fn section(self) -> Option<&'a str> {
        let sections = &self.table.sections;
        let above = sections.partition_point(|(line, _)| *line < self.record.line_number);
        sections[..above].last().map(|(_, name)| name.as_str())
    }

    /// What is wrong with the row as a whole, if anything.
    pub(crate) fn damage(self) -> Option<String> {
        let cause = match self.record.first_cell.err()? {
            Damage::CellCount(count) => format!(
                "has {count} cells where the table has {} columns; check that the file is whole, \
                 and that any note in it starts with #",
                self.table.columns.len()
            ),
            Damage::Misaligned => "has a value under a bar of the header, where an IPAC table \
                                   must have a space"
                .into(),
            Damage::CutShort => "ends the file with a shorter number than those above it, as if \
                                 cut off; if it is whole, end the line"
                .into(),
            Damage::Summary => "is a total or a mean of the rows above it; remove it".into(),
        };
        Some(format!("line {} {cause}", self.record.line_number))
    }
}

/// The number of cells, without the empty ones that trailing separators make.
fn filled_len(cells: &[impl AsRef<str>]) -> usize {
    cells.iter().rposition(|cell| !cell.as_ref().is_empty()).map_or(0, |last| last + 1)
}
