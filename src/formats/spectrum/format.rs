//! Formats that fix the order of their columns, and so need no names for them.

use super::label::Label;
use super::source::{Format, SpectrumSource};
use super::{spx, vocabulary};
use crate::error::{Result, ensure};
use crate::formats::table::{Column, Table};

const TAUREX_COLUMNS: [&str; 4] = ["wavelength (um)", "depth (fraction)", "error", "full width"];
/// The width is optional.
pub(super) const TAUREX_COLUMN_COUNTS: [usize; 2] = [3, 4];
/// After the depth, whose unit is under this keyword.
const PYRAT_BAY_COLUMNS: [&str; 4] = ["error", "wavelength (um)", "half width", "instrument"];
const PYRAT_BAY_KEYWORD: &str = "DEPTH_UNITS";

/// The file's table, and what is said of each of its columns.
pub(super) fn labelled_table(
    text: &str,
    source: &SpectrumSource,
    remarks: &mut Vec<String>,
) -> Result<(Table, Vec<Label>)> {
    let is_named_spx = source.file.extension().is_some_and(|end| end.eq_ignore_ascii_case("spx"));
    let table = if source.format.map_or(is_named_spx, |format| format == Format::Spx) {
        spx::parse(text, source.block, remarks)?
    } else {
        ensure!(source.block.is_none(), Config, "only an .spx file has blocks; remove `block`");
        Table::parse(text, vocabulary::is_unit)?
    };
    let labels = if source.format == Some(Format::Taurex) {
        taurex_labels(&table)?
    } else if let Some(depth_unit) = table.keyword(PYRAT_BAY_KEYWORD) {
        pyrat_bay_labels(&table, depth_unit)
    } else {
        table.columns.iter().map(Label::of).collect()
    };
    Ok((table, labels))
}

/// A header that agrees with the format is kept, for it may say more.
fn taurex_labels(table: &Table) -> Result<Vec<Label>> {
    const REMEDY: &str = "TauREx's are wavelength in um, depth as a fraction, error, and perhaps \
                          full width; remove `format`, and use `columns` if need be";
    let count = table.columns.len();
    ensure!(TAUREX_COLUMN_COUNTS.contains(&count), Config, "it has {count} columns, but {REMEDY}");
    let mut labels = Vec::new();
    for (index, (column, name)) in table.columns.iter().zip(TAUREX_COLUMNS).enumerate() {
        let (own, fixed) = (Label::of(column), Label::of(&Column::named(name)));
        if own.role().is_none() || !own.qualifiers.is_empty() {
            labels.push(fixed);
            continue;
        }
        let both = Label::of(&Column { name: format!("{} {name}", column.name), ..column.clone() });
        let units_agree = fixed.wavelength_unit().is_none() || both.wavelength_unit().is_some();
        let scales_agree = fixed.depth_unit().is_none_or(|unit| both.depth_unit() == Some(unit));
        ensure!(
            own.role() == fixed.role() && units_agree && scales_agree,
            Config,
            "{} does not fit the format: {REMEDY}",
            table.describe(index)
        );
        labels.push(both);
    }
    Ok(labels)
}

fn pyrat_bay_labels(table: &Table, depth_unit: &str) -> Vec<Label> {
    let unit = if depth_unit.eq_ignore_ascii_case("none") { "fraction" } else { depth_unit };
    let depth = format!("depth ({unit})");
    let names = [depth.as_str()].into_iter().chain(PYRAT_BAY_COLUMNS);
    let mut labels: Vec<Label> = names.map(|name| Label::of(&Column::named(name))).collect();
    labels.resize_with(table.columns.len(), Label::default);
    labels
}

/// Whether an `@name` line names an instrument. Pyrat Bay's `@DATA` only starts the rows.
pub(super) fn is_instrument(section: &str) -> bool {
    !section.eq_ignore_ascii_case("DATA")
}
