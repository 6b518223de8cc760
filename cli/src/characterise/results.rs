//! The results, as CSV, as JSON and in words.

use std::collections::{BTreeMap, HashMap};
use std::fmt::{self, Display};
use std::path::Path;

use anyhow::{Context, Result};
use exoflow::catalogue::Entry;
use exoflow::spreadsheet_text;
use serde_json::{Value, json};

use super::fit::{Fit, LEVEL_NAMES, OBSERVABLES};
use crate::table::Table;

/// pandas or a spreadsheet takes these for something other than text.
const RESERVED_WORDS: [&str; 6] = ["na", "n/a", "null", "none", "true", "false"];
/// A longer table is only counted on the terminal.
const MAX_ROWS_SHOWN: usize = 50;
const COLUMNS_SHOWN: [&str; 2] = ["w_core", "w_vol"];

pub struct Row<'a> {
    pub entry: &'a Entry,
    pub fit: &'a Fit,
    pub posterior_file: Option<&'a Path>,
}

pub struct Results<'a> {
    pub rows: Vec<Row<'a>>,
    /// The names of a posterior's columns.
    pub columns: Vec<&'a str>,
    /// Of the whole catalogue. Each row has them, since a CSV file has no other place.
    pub remarks: &'a [String],
}

/// What a table of results says of itself.
#[derive(Default)]
pub struct Overview {
    /// How many rows have each status.
    pub counts: BTreeMap<String, usize>,
    pub provenance: Value,
}

impl Overview {
    pub fn read(path: &Path) -> Result<Self> {
        let mut overview = Self::default();
        for row in csv::Reader::from_path(path)?.deserialize() {
            let row: HashMap<String, String> = row?;
            let cell =
                |name: &str| row.get(name).with_context(|| format!("it has no column {name}"));
            *overview.counts.entry(cell("status")?.clone()).or_default() += 1;
            // A table that was cut down for a picture may have lost these columns.
            if overview.provenance.is_null() && row.contains_key("config") {
                let parsed = |name: &str| serde_json::from_str::<Value>(row.get(name)?).ok();
                overview.provenance = json!({
                    "library_version": row.get("library_version"),
                    "seed": parsed("seed"),
                    "config": parsed("config"),
                });
            }
        }
        Ok(overview)
    }
}

impl Row<'_> {
    fn name(&self) -> String {
        match self.entry.name.as_str() {
            "" => format!("line {}", self.entry.line),
            name => name.to_owned(),
        }
    }

    fn remarks(&self, of_catalogue: &[String]) -> String {
        let all = [&self.fit.remark].into_iter().chain(&self.entry.notes).chain(of_catalogue);
        all.filter(|remark| !remark.is_empty()).cloned().collect::<Vec<_>>().join("; ")
    }

    fn quantile(&self, column: usize, level: usize) -> Option<f64> {
        *self.fit.quantiles.get(column)?.get(level)?
    }

    /// Each column's name and value.
    fn cells(&self, Results { columns, remarks, .. }: &Results) -> Vec<(String, Value)> {
        let mut cells = Vec::new();
        let mut add = |name: &str, value: Value| cells.push((name.to_owned(), value));
        add("name", json!(self.name()));
        add("line", json!(self.entry.line));
        add("status", json!(self.fit.status));
        add("remarks", json!(self.remarks(remarks)));
        for (column, name) in columns.iter().enumerate() {
            for (level, ending) in LEVEL_NAMES.iter().enumerate() {
                add(&format!("{name}_{ending}"), json!(self.quantile(column, level)));
            }
        }
        let diagnostics = self.fit.diagnostics.as_ref();
        add("ln_z", json!(diagnostics.and_then(|it| it.ln_z)));
        add("ln_z_error", json!(diagnostics.and_then(|it| it.ln_z_error)));
        add("ess", json!(diagnostics.map(|it| it.ess)));
        add("model_calls", json!(diagnostics.map(|it| it.model_calls)));
        let observed = self.entry.planet.as_ref().map_or([None; 4], |planet| planet.observables());
        for (name, measured) in OBSERVABLES.iter().zip(observed) {
            add(&format!("measured_{name}"), json!(measured.map(|it| it.value)));
            add(&format!("measured_{name}_minus"), json!(measured.map(|it| it.sigma_minus)));
            add(&format!("measured_{name}_plus"), json!(measured.map(|it| it.sigma_plus)));
        }
        add("reference", json!(self.entry.reference));
        add("posterior_file", json!(self.posterior_file.map(Path::to_string_lossy)));
        cells
    }

    /// As `0.10 +0.08 -0.06`.
    fn interval(&self, column: usize) -> Option<String> {
        let [_, low, median, high, _] = std::array::from_fn(|level| self.quantile(column, level));
        Some(format!("{:.2} +{:.2} -{:.2}", median?, high? - median?, median? - low?))
    }
}

impl Results<'_> {
    /// Each member of `provenance` gets a column, since pandas would stumble over a comment.
    pub fn to_csv(&self, provenance: &[(&str, String)]) -> Result<Vec<u8>> {
        let mut csv = csv::Writer::from_writer(Vec::new());
        for (index, row) in self.rows.iter().enumerate() {
            let cells = row.cells(self);
            if index == 0 {
                let names = cells.iter().map(|(name, _)| name.as_str());
                csv.write_record(names.chain(provenance.iter().map(|(name, _)| *name)))?;
            }
            let texts = cells.iter().map(|(name, value)| match value {
                Value::Null => String::new(),
                Value::String(text) => as_text(text, name == "name"),
                number => number.to_string(),
            });
            csv.write_record(texts.chain(provenance.iter().map(|(_, text)| text.clone())))?;
        }
        Ok(csv.into_inner()?)
    }

    pub fn to_json(&self) -> Value {
        self.rows.iter().map(|row| Value::from_iter(row.cells(self))).collect()
    }

    /// How many rows have each status.
    pub fn counts(&self) -> BTreeMap<&str, usize> {
        let mut counts = BTreeMap::new();
        for row in &self.rows {
            *counts.entry(row.fit.status.as_str()).or_default() += 1;
        }
        counts
    }

    fn write_rows(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown =
            || self.columns.iter().enumerate().filter(|(_, name)| COLUMNS_SHOWN.contains(name));
        let mut table = Table::default();
        table.add(
            ["name", "status"].iter().chain(shown().map(|(_, name)| name)).chain(&["remarks"]),
        );
        for row in &self.rows {
            let intervals = shown().map(|(column, _)| row.interval(column).unwrap_or_default());
            table.add(
                [row.name(), row.fit.status.clone()]
                    .into_iter()
                    .chain(intervals)
                    .chain([row.remarks(&[])]),
            );
        }
        writeln!(out, "{table}\n")
    }
}

impl Display for Results<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.rows.len() <= MAX_ROWS_SHOWN {
            self.write_rows(out)?;
        }
        let mut counts = Vec::from_iter(self.counts());
        counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        let counts: Vec<_> =
            counts.iter().map(|(status, count)| format!("{count} {status}")).collect();
        write!(out, "{}", counts.join(", "))
    }
}

/// An apostrophe keeps a cell from being read as a formula, and a name as a number, date or gap.
fn as_text(text: &str, is_name: bool) -> String {
    let is_no_word = || {
        !text.starts_with(char::is_alphanumeric)
            || !text.contains(char::is_alphabetic)
            || text.parse::<f64>().is_ok()
            || RESERVED_WORDS.iter().any(|word| text.eq_ignore_ascii_case(word))
    };
    if is_name && is_no_word() { format!("'{text}") } else { spreadsheet_text(text) }
}
