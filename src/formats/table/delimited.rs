//! Tables whose cells are separated by a delimiter or by spaces.

use std::collections::BTreeMap;

use super::header::{self, Shape};
use super::number::is_number;
use super::separator::Separator;
use super::{Column, Line, LineKind, Table, filled_len};
use crate::error::{Error, Result};

/// The separator and the number of columns are judged from about this many lines.
const SAMPLE_LINES: usize = 100;

pub(super) fn parse(lines: &[Line], is_unit: fn(&str) -> bool) -> Result<Table> {
    let is_content = |line: &&Line| line.kind == LineKind::Content;
    let stride = lines.iter().filter(is_content).count() / SAMPLE_LINES + 1;
    let sampled_lines = lines.iter().filter(is_content).rev().step_by(stride);
    let sample: Vec<&str> = sampled_lines.map(|line| line.text).collect();
    let mut separator = Separator::of(&sample);

    let no_rows = || Error::Format("it has no rows of numbers; check that it is a table".into());
    let shape = typical_shape(&sample, &mut separator).ok_or_else(no_rows)?;
    let first_row = lines
        .iter()
        .position(|line| is_content(&line) && is_row(&separator.split(line.text), shape))
        .ok_or_else(no_rows)?;
    let (preamble, body) = lines.split_at(first_row);

    let columns = header::find(preamble, &mut separator, shape, is_unit)
        .unwrap_or_else(|| vec![Column::default(); shape.filled_cells]);
    let mut table = Table::with_room(columns, body)?;
    for line in body.iter().filter(is_content) {
        table.push_row(line.number, &separator.split(line.text));
    }
    Ok(table)
}

/// The commonest shape among the lines that hold a number.
fn typical_shape(sample: &[&str], separator: &mut Separator) -> Option<Shape> {
    let mut tallies = BTreeMap::new();
    for cells in sample.iter().map(|line| separator.split(line)) {
        let numbers = count_numbers(&cells);
        if numbers > 0 {
            let (lines, all_numbers, filled_cells) =
                tallies.entry(cells.len()).or_insert((0, 0, 0));
            *lines += 1;
            *all_numbers += numbers;
            *filled_cells = filled_len(&cells).max(*filled_cells);
        }
    }
    let (cells, (_, _, filled_cells)) = tallies.into_iter().max_by_key(|(_, tally)| *tally)?;
    Some(Shape { cells, filled_cells })
}

/// Generous, because a damaged first row must be reported, and not passed over as a title.
fn is_row(cells: &[String], shape: Shape) -> bool {
    let numbers = count_numbers(cells);
    let starts_with_number = cells.first().is_some_and(|cell| is_number(cell));
    (starts_with_number && numbers > 1) || (cells.len() == shape.cells && numbers > 0)
}

fn count_numbers(cells: &[String]) -> usize {
    cells.iter().filter(|cell| is_number(cell)).count()
}
