//! IPAC tables, which the NASA Exoplanet Archive serves.
//!
//! Up to four header lines give names, types, units and null values between bars. A row's cells lie
//! between the positions of those bars, so that they may hold spaces.

use super::{Column, Damage, Line, LineKind, Table};
use crate::error::{Result, ensure};

const BAR: char = '|';
const UNITS_LINE: usize = 2;
const NULLS_LINE: usize = 3;

/// Only the header has bars; a table with bars in every row is delimited by them.
pub(super) fn is_ipac(lines: &[Line]) -> bool {
    let mut content = lines.iter().filter(|line| line.kind == LineKind::Content);
    let has_header = content.clone().any(is_header);
    has_header && content.next_back().is_some_and(|last| !last.text.contains(BAR))
}

pub(super) fn parse(lines: &[Line]) -> Result<Table> {
    let from_header = &lines[lines.iter().position(is_header).unwrap_or_default()..];
    let header_len = from_header.iter().take_while(|line| is_header(line)).count();
    let (header, body) = from_header.split_at(header_len);
    let fields = |index: usize| -> Vec<&str> {
        let text = header.get(index).map_or("", |line| line.text.trim());
        text.split_terminator(BAR).skip(1).map(|field| field.trim_matches([' ', '-'])).collect()
    };
    let mut columns: Vec<Column> = fields(0).into_iter().map(Column::named).collect();
    ensure!(!columns.is_empty(), Format, "its IPAC header names no column");
    for (column, unit) in columns.iter_mut().zip(fields(UNITS_LINE)) {
        column.unit = unit.to_owned();
    }
    let nulls = header.get(NULLS_LINE).map_or("", |line| line.text).split(BAR).skip(1);
    let nulls: Vec<&str> = nulls.map(str::trim).collect();
    let header_letters = header.first().map_or("", |line| line.text).chars().enumerate();
    let bars: Vec<usize> = header_letters
        .filter_map(|(position, letter)| (letter == BAR).then_some(position))
        .collect();

    let mut table = Table::with_room(columns, body)?;
    for line in body.iter().filter(|line| line.kind == LineKind::Content) {
        let Some(mut cells) = cut(line.text, &bars) else {
            table.push_damaged_row(line.number, Damage::Misaligned);
            continue;
        };
        for (cell, null) in cells.iter_mut().zip(&nulls) {
            if cell == null {
                cell.clear();
            }
        }
        table.push_row(line.number, &cells);
    }
    Ok(table)
}

fn is_header(line: &Line) -> bool {
    let text = line.text.trim();
    line.kind == LineKind::Content && text.starts_with(BAR) && text.ends_with(BAR)
}

/// The cells that the line reaches, unless something stands under a bar.
fn cut(line: &str, bars: &[usize]) -> Option<Vec<String>> {
    let letters: Vec<char> = line.chars().collect();
    if bars.iter().filter_map(|&bar| letters.get(bar)).any(|letter| !letter.is_whitespace()) {
        return None;
    }
    let reached = bars.windows(2).take_while(|pair| pair[0] < letters.len());
    let cells =
        reached.map(|pair| String::from_iter(&letters[pair[0]..pair[1].min(letters.len())]));
    Some(cells.map(|cell| cell.trim().to_owned()).collect())
}
