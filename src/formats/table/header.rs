//! The names and units above a delimited table's rows.

use super::lines::unpadded;
use super::separator::{Separator, words};
use super::{Column, Line, LineKind, filled_len, is_missing};

/// Lines further than this above the rows are not tried as a header.
const MAX_LINES_TRIED: usize = 16;
const OPENING_BRACKETS: [char; 2] = ['(', '['];

/// How many cells a typical row has.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub cells: usize,
    /// Without those at the end that are always empty.
    pub filled_cells: usize,
}

/// The columns, if a line of the preamble has a name for each.
pub(super) fn find(
    preamble: &[Line],
    separator: &mut Separator,
    shape: Shape,
    is_unit: fn(&str) -> bool,
) -> Option<Vec<Column>> {
    let is_row_of_units = |cells: &Vec<String>| {
        cells.iter().all(|cell| is_missing(cell) || is_bracketed(cell) || is_unit(cell))
    };
    // A comment names the columns only if no plain line does.
    [LineKind::Content, LineKind::Comment].into_iter().find_map(|kind| {
        let upwards = preamble.iter().rev().filter(|line| line.kind == kind).take(MAX_LINES_TRIED);
        let mut units = Vec::new();
        for (distance, line) in upwards.enumerate() {
            let splits = ways_to_split(line.text, separator);
            if distance == 0
                && let Some(cells) = splits.iter().find(|cells| is_row_of_units(cells))
            {
                units.clone_from(cells);
            } else if let Some(names) = splits.into_iter().find(|names| fits(names, shape)) {
                return Some(columns(&names, &units));
            }
        }
        None
    })
}

pub(super) fn is_bracketed(cell: &str) -> bool {
    cell.starts_with(OPENING_BRACKETS) && cell.ends_with([')', ']'])
}

fn fits(names: &[String], shape: Shape) -> bool {
    (shape.filled_cells..=shape.cells).contains(&names.len())
}

pub(super) fn columns(names: &[String], units: &[String]) -> Vec<Column> {
    let mut columns: Vec<Column> = names.iter().map(|name| Column::named(name)).collect();
    for (column, unit) in columns.iter_mut().zip(units) {
        column.unit.clone_from(unit);
    }
    columns
}

/// Best first. A header is often typed with another separator than its rows were written with.
pub(super) fn ways_to_split(line: &str, separator: &mut Separator) -> Vec<Vec<String>> {
    let mut splits = Vec::new();
    if let Separator::Delimiter(_) = separator {
        splits.push(separator.split(line));
    }
    splits.extend(Separator::delimiters().map(|mut other| other.split(line)));
    let between_gaps = line.split("  ").map(unpadded).filter(|name| !name.is_empty());
    splits.push(between_gaps.map(String::from).collect());
    splits.push(Separator::Whitespace.split(line));
    splits.push(words_with_their_brackets(line));
    for cells in &mut splits {
        cells.truncate(filled_len(cells));
    }
    splits.retain(|cells| cells.len() > 1);
    splits
}

/// Keeps `depth (ppm)` together.
fn words_with_their_brackets(line: &str) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for word in words(line) {
        match names.last_mut() {
            Some(name) if word.starts_with(OPENING_BRACKETS) => name.extend([" ", word]),
            _ => names.push(word.to_owned()),
        }
    }
    names
}
