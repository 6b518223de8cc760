//! The rows that give no point, and what to tell the user of them.

use indexmap::IndexSet;

use super::ask;
use super::source::SpectrumSource;
use crate::error::Result;

const MAX_FILTERS_LISTED: usize = 30;
const MAX_LINES_LISTED: usize = 10;

/// Why a row gives no point.
pub(super) enum Omission<'a> {
    OutOfRange,
    FlaggedBad,
    Limit,
    UnknownFilter(&'a str),
    Invalid(String),
}

/// The line numbers of the rows that were left out, by cause.
#[derive(Default)]
pub(super) struct Omitted<'a> {
    flagged_bad: Vec<usize>,
    limits: Vec<usize>,
    invalid: Vec<usize>,
    first_fault: Option<String>,
    filter_lines: Vec<usize>,
    filters: IndexSet<&'a str>,
}

impl<'a> Omitted<'a> {
    pub(super) fn add(&mut self, line_number: usize, omission: Omission<'a>) {
        match omission {
            Omission::OutOfRange => {}
            Omission::FlaggedBad => self.flagged_bad.push(line_number),
            Omission::Limit => self.limits.push(line_number),
            Omission::UnknownFilter(name) => {
                self.filter_lines.push(line_number);
                if self.filters.len() < MAX_FILTERS_LISTED {
                    self.filters.insert(name);
                }
            }
            Omission::Invalid(fault) => {
                self.invalid.push(line_number);
                self.first_fault.get_or_insert(fault);
            }
        }
    }

    /// A filter lies far from its neighbours, so they say nothing of its width.
    pub(super) fn ensure_filters_are_known(&self, source: &SpectrumSource) -> Result<()> {
        if self.filters.is_empty() {
            return Ok(());
        }
        let known = source.filter_widths_um.iter().map(|(name, &width)| (name.as_str(), width));
        let widths = known.chain(self.filters.iter().map(|&name| (name, f64::NAN)));
        let widths: toml::Table = widths.map(|(name, width)| (name.into(), width.into())).collect();
        let problem = format!(
            "it has a name in place of a width in {}. Leave those out with wavelength_range_um; \
             or, with each filter's full width for nan",
            describe_rows(&self.filter_lines)
        );
        Err(ask(&problem, &[format!("filter_widths_um = {}", toml::Value::Table(widths))]))
    }

    pub(super) fn remarks(&self) -> Vec<String> {
        let first_fault = self.first_fault.as_deref().unwrap_or_default();
        let causes = [
            (&self.flagged_bad, "flagged as bad in the file".into()),
            (&self.limits, "limits and not measurements".into()),
            (&self.invalid, format!("invalid, as at {first_fault}")),
        ];
        let found = causes.into_iter().filter(|(lines, _)| !lines.is_empty());
        found.map(|(lines, cause)| format!("left out {}: {cause}", describe_rows(lines))).collect()
    }
}

fn describe_rows(line_numbers: &[usize]) -> String {
    if let [only] = line_numbers {
        return format!("1 row (line {only})");
    }
    let listed: Vec<String> =
        line_numbers.iter().take(MAX_LINES_LISTED).map(usize::to_string).collect();
    let more = if line_numbers.len() > listed.len() { ", ..." } else { "" };
    format!("{} rows (lines {}{more})", line_numbers.len(), listed.join(", "))
}
