//! What the lines around the rows say: keywords, sections, and each column's unit and meaning.

use super::lines::unpadded;
use super::{Column, Line, LineKind, Table};

/// Only this many lines at the top of a file are searched for keywords and units.
const MAX_PREAMBLE_LINES: usize = 10_000;
/// Name, unit, datatype, subtype, format, description and meta.
const MAX_ECSV_KEYS: usize = 7;

pub(super) fn annotate(table: &mut Table, lines: &[Line]) {
    let first_row = table.records.first().map_or(0, |record| record.line_number);
    let preamble_len = lines.partition_point(|line| line.number < first_row);
    let preamble = &lines[..preamble_len.min(MAX_PREAMBLE_LINES)];

    let comments = preamble.iter().filter(|line| line.kind == LineKind::Comment);
    for (key, value) in comments.clone().filter_map(|line| key_and_value(line.text)) {
        match described_column(&mut table.columns, key) {
            Some(column) => column.description = value.to_owned(),
            None => table.keywords.push((key.to_owned(), value.to_owned())),
        }
    }
    read_ecsv_units(&mut table.columns, comments.map(|line| line.text));

    // Pyrat Bay puts a keyword's value on the line below it.
    for pair in preamble.windows(2) {
        if (pair[0].kind, pair[1].kind) == (LineKind::Section, LineKind::Content) {
            table.keywords.push((pair[0].text.to_owned(), unpadded(pair[1].text).to_owned()));
        }
    }
    let sections = lines.iter().filter(|line| line.kind == LineKind::Section);
    table.sections = sections.map(|line| (line.number, line.text.to_owned())).collect();
}

/// From `key: value` or `key = value`.
fn key_and_value(text: &str) -> Option<(&str, &str)> {
    let (key, value) = text.split_once([':', '='])?;
    Some((unpadded(key), unpadded(value)))
}

/// The column that a comment such as `Column wave: ...` is about.
fn described_column<'a>(columns: &'a mut [Column], key: &str) -> Option<&'a mut Column> {
    let (word, name) = key.split_once(' ')?;
    column_named(columns, name.trim()).filter(|_| word.eq_ignore_ascii_case("column"))
}

fn column_named<'a>(columns: &'a mut [Column], name: &str) -> Option<&'a mut Column> {
    columns.iter_mut().find(|column| column.name.eq_ignore_ascii_case(name))
}

/// ECSV lists the columns in YAML, as `- {name: wave, unit: um}` or with a line for each key.
fn read_ecsv_units<'a>(columns: &mut [Column], comments: impl Iterator<Item = &'a str>) {
    let mut name = None;
    for comment in comments.skip_while(|comment| !comment.contains("%ECSV")) {
        if comment.trim_start().starts_with('-') {
            name = None;
        }
        let fields = comment.trim_matches([' ', '-', '{', '}']).split(',').take(MAX_ECSV_KEYS);
        for (key, value) in fields.filter_map(key_and_value) {
            match (key, name) {
                ("meta", None) => return,
                ("name", None) => name = Some(value),
                ("unit", Some(name)) => {
                    if let Some(column) = column_named(columns, name) {
                        column.unit = value.to_owned();
                    }
                }
                _ => {}
            }
        }
    }
}
