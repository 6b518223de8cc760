//! One quantity of one row, from its value, its errors and its limit flag.

use super::cell::Cell;
use super::layout::{Field, Layout};
use super::planet::{Cause, Measured, Omission};
use super::vocabulary::{Part, Quantity};
use crate::formats::table::{Row, is_missing};

/// What a limit flag says of a value that was measured.
const WORDS_FOR_NO: [&str; 5] = ["false", "no", "f", "n", "="];

/// A row, with the meaning of its columns.
#[derive(Clone, Copy)]
pub(super) struct Cells<'a> {
    pub layout: &'a Layout<'a>,
    pub row: Row<'a>,
}

impl Cells<'_> {
    /// In the model's unit, or `None` if the row has no value for it.
    pub(super) fn measured(self, quantity: Quantity) -> Result<Option<Measured>, Omission> {
        let Some(field) = self.layout.field(quantity, Part::Value) else { return Ok(None) };
        let limit = |side: &str| only_a_limit(quantity, side);
        let cell = Cell::parse(self.row.cell(field.column), self.layout.table.decimal_mark);
        let (value, own_errors) = match cell.map_err(|cause| self.invalid(field, cause))? {
            // Words in place of its errors are still a fault.
            Cell::Empty => return self.errors(quantity, 0.0).map(|_| None),
            Cell::UpperLimit => return Err(limit("an upper")),
            Cell::LowerLimit => return Err(limit("a lower")),
            Cell::Value(value) => (value, None),
            Cell::WithErrors(value, errors) => (value, Some(errors)),
        };
        if let Some(side) = self.flagged_limit(quantity) {
            return Err(limit(side));
        }
        let errors = match own_errors {
            Some([minus, _]) if minus < 0.0 => {
                return Err(self.invalid(field, "an error must be positive"));
            }
            Some(errors) => errors.map(|error| error * field.scale),
            None => self.errors(quantity, value * field.scale)?,
        };
        match errors {
            // exoplanet.eu marks a limit by an infinite error, or an upper one by errors of 100 %.
            _ if self.layout.is_of_exoplanet_eu && errors == [value * field.scale; 2] => {
                Err(limit("an upper"))
            }
            [f64::INFINITY, _] => Err(limit("an upper")),
            [_, f64::INFINITY] => Err(limit("a lower")),
            [0.0, 0.0] => Err(self.no_error_bar(quantity, "error bar")),
            [0.0, _] => Err(self.no_error_bar(quantity, "lower error")),
            [_, 0.0] => Err(self.no_error_bar(quantity, "upper error")),
            [sigma_minus, sigma_plus] => {
                Ok(Some(Measured { value: value * field.scale, sigma_minus, sigma_plus }))
            }
        }
    }

    /// As [`Self::measured`], for a quantity that cannot be zero or less.
    pub(super) fn positive(self, quantity: Quantity) -> Result<Option<Measured>, Omission> {
        match self.measured(quantity)? {
            Some(measured) if measured.value <= 0.0 => {
                Err(self.impossible(quantity, "it must be positive"))
            }
            measured => Ok(measured),
        }
    }

    /// The text of the quantity's value, which is empty if the table has no such column.
    pub(super) fn text(&self, quantity: Quantity) -> &str {
        self.layout.field(quantity, Part::Value).map_or("", |field| self.row.cell(field.column))
    }

    /// The quantity's value alone, in the model's unit.
    pub(super) fn value(self, quantity: Quantity) -> Option<f64> {
        Some(self.number(self.text(quantity))? * self.layout.field(quantity, Part::Value)?.scale)
    }

    /// A cell's number, without any errors that it holds.
    pub(super) fn number(self, cell: &str) -> Option<f64> {
        match Cell::parse(cell, self.layout.table.decimal_mark) {
            Ok(Cell::Value(value) | Cell::WithErrors(value, _)) => Some(value),
            _ => None,
        }
    }

    pub(super) fn impossible(self, quantity: Quantity, cause: &str) -> Omission {
        match self.layout.field(quantity, Part::Value) {
            Some(field) => self.invalid(field, cause),
            None => Cause::Invalid.because(cause),
        }
    }

    /// Whether a flag's cell says anything but "no". An empty one says nothing.
    pub(super) fn is_raised(self, flag: &str) -> Option<bool> {
        let is_no = self.layout.table.decimal_mark.parse(flag) == Some(0.0)
            || WORDS_FOR_NO.iter().any(|word| flag.eq_ignore_ascii_case(word));
        (!is_missing(flag)).then_some(!is_no)
    }

    /// The Archive writes 1 for an upper limit, and -1 for a lower one.
    fn flagged_limit(self, quantity: Quantity) -> Option<&'static str> {
        let flag = self.row.cell(self.layout.field(quantity, Part::Limit)?.column);
        self.is_raised(flag)?.then(|| match (self.layout.table.decimal_mark.parse(flag), flag) {
            (Some(1.0), _) | (_, "<") => "an upper",
            (Some(-1.0), _) | (_, ">") => "a lower",
            _ => "a",
        })
    }

    /// The errors below and above `value`, which is in the model's unit.
    fn errors(self, quantity: Quantity, value: f64) -> Result<[f64; 2], Omission> {
        let error = |side| self.error(quantity, side, value);
        Ok([error(Part::ErrorMinus)?, error(Part::ErrorPlus)?])
    }

    /// The error on one side, or zero if there is none.
    fn error(self, quantity: Quantity, side: Part, value: f64) -> Result<f64, Omission> {
        let mut fields =
            [side, Part::Error].into_iter().filter_map(|part| self.layout.field(quantity, part));
        let Some(field) = fields.find(|field| !is_missing(self.row.cell(field.column))) else {
            return Ok(0.0);
        };
        let (text, mark) = (self.row.cell(field.column), self.layout.table.decimal_mark);
        let text = text.trim_start_matches('±').trim_start();
        let text = if field.is_percent { text.trim_end_matches('%').trim_end() } else { text };
        let number = match mark.parse(text) {
            Some(number) if number.is_infinite() => number,
            _ => mark.finite_number(text).map_err(|cause| self.invalid(field, cause))?,
        };
        // The lower error is written with or without its sign.
        if number < 0.0 && side == Part::ErrorPlus {
            return Err(self.invalid(field, "only a lower error may be negative"));
        }
        Ok(number.abs() * if field.is_percent { value.abs() / 100.0 } else { field.scale })
    }

    fn no_error_bar(self, quantity: Quantity, what: &str) -> Omission {
        let has = |part| self.layout.field(quantity, part).is_some();
        let remedy = if has(Part::Error) || (has(Part::ErrorMinus) && has(Part::ErrorPlus)) {
            ""
        } else {
            "; write it as 5.3+-0.8 or 5.3+0.8-0.7, or in columns that end in _err, or in \
             _err_minus and _err_plus"
        };
        Cause::NoErrorBar.because(format!("the {quantity} has no {what}{remedy}"))
    }

    fn invalid(self, field: Field, cause: &str) -> Omission {
        let name = &self.layout.table.columns[field.column].name;
        Cause::Invalid
            .because(format!("{name} is \"{:.40}\"; {cause}", self.row.cell(field.column)))
    }
}

pub(super) fn only_a_limit(quantity: Quantity, side: &str) -> Omission {
    Cause::Limit.because(format!("the {quantity} is only {side} limit"))
}
