//! Rows into points.

use std::ops::RangeInclusive;

use indexmap::IndexSet;

use super::conversion::Units;
use super::label::Label;
use super::layout::Layout;
use super::omissions::{Omission, Omitted};
use super::source::{Role, SpectrumSource};
use super::units::DepthUnit;
use super::{Geometry, Point, Spectrum, ask, format};
use crate::error::{Error, Result, ensure};
use crate::formats::table::{Row, is_missing};
use crate::numerics::memory;

const MAX_INSTRUMENTS: usize = 1000;
/// Wide enough for any instrument, yet nanometres that are read as micrometres fall outside.
const WAVELENGTHS_UM: RangeInclusive<f64> = 0.05..=200.0;
/// Noise makes a depth negative, but not by this many errors.
const MAX_ERRORS_BELOW_ZERO: f64 = 10.0;
const TOO_LARGE: &str = "in its unit it is more than all of the star's light; check depth_unit";

type RowResult<'a, T> = Result<T, Omission<'a>>;

struct Reader<'a> {
    layout: &'a Layout<'a>,
    units: &'a Units,
    source: &'a SpectrumSource,
}

/// The table's points. An instrument's name is as its rows give it, and empty if they do not.
pub(super) fn read(layout: &Layout, units: &Units, source: &SpectrumSource) -> Result<Spectrum> {
    let reader = Reader { layout, units, source };
    let mut points = Vec::new();
    memory::reserve(&mut points, layout.table.rows().len(), "a spectrum's points")?;
    let mut instruments = IndexSet::new();
    let mut omitted = Omitted::default();
    for row in layout.table.rows() {
        match reader.point(row) {
            Ok(point) => {
                let (instrument, _) = instruments.insert_full(reader.instrument(row));
                ensure!(
                    instrument < MAX_INSTRUMENTS,
                    Format,
                    "it names more than the limit of {MAX_INSTRUMENTS} instruments"
                );
                points.push(Point { instrument, ..point });
            }
            Err(Omission::Invalid(fault)) if !source.skip_invalid_rows => {
                let problem = format!("{fault}. Mend the file; or, to leave out such rows");
                let advice = ask(&problem, &["skip_invalid_rows = true".into()]);
                return Err(Error::Format(advice.to_string()));
            }
            Err(omission) => omitted.add(row.line_number(), omission),
        }
    }
    omitted.ensure_filters_are_known(source)?;
    let remarks = omitted.remarks();
    ensure!(
        !points.is_empty(),
        Format,
        "no row is left to fit: {}",
        if remarks.is_empty() {
            "none lies within wavelength_range_um".into()
        } else {
            remarks.join("; ")
        }
    );
    let instruments = instruments.into_iter().map(String::from).collect();
    let geometry = match units.depth_unit {
        DepthUnit::RadiusRatio => Some(Geometry::Transit),
        _ => layout.label(Role::Depth).and_then(Label::geometry),
    };
    Ok(Spectrum { points, instruments, remarks, geometry })
}

impl<'a> Reader<'a> {
    /// The point, but for its instrument. A row that is not wanted need not be valid.
    fn point(&self, row: Row<'a>) -> RowResult<'a, Point> {
        if let Some(damage) = row.damage() {
            return Err(Omission::Invalid(damage));
        }
        let wavelength_um = self.wavelength_um(row)?;
        if let Some([shortest, longest]) = self.source.wavelength_range_um
            && !(shortest..=longest).contains(&wavelength_um)
        {
            return Err(Omission::OutOfRange);
        }
        if self.flag(row, Role::Bad)? != 0.0 {
            return Err(Omission::FlaggedBad);
        }
        // The Archive's limits are 1 and -1. It also writes 2, beside a value that it calculated.
        if self.flag(row, Role::Limit)?.abs() == 1.0 {
            return Err(Omission::Limit);
        }
        let (depth, [sigma_minus, sigma_plus]) = self.depth_and_errors(row)?;
        let full_width_um = self.full_width_um(row, wavelength_um)?;
        Ok(Point { wavelength_um, full_width_um, depth, sigma_minus, sigma_plus, instrument: 0 })
    }

    fn instrument(&self, row: Row<'a>) -> &'a str {
        let cell = Some(self.cell(row, Role::Instrument)).filter(|name| !is_missing(name));
        cell.or(row.section().filter(|name| format::is_instrument(name))).unwrap_or_default()
    }

    /// Edges define the bin, whatever wavelength is quoted for it.
    fn wavelength_um(&self, row: Row) -> RowResult<'a, f64> {
        let checked = |role| {
            let wavelength_um = self.number(row, role)?;
            self.require(WAVELENGTHS_UM.contains(&wavelength_um), row, role, || {
                let (shortest, longest) = WAVELENGTHS_UM.into_inner();
                format!(
                    "in its unit it is not within {shortest} to {longest} um; check wavelength_unit"
                )
            })?;
            Ok(wavelength_um)
        };
        if self.has(Role::LowerEdge) {
            Ok(checked(Role::LowerEdge)?.midpoint(checked(Role::UpperEdge)?))
        } else {
            checked(Role::Wavelength)
        }
    }

    fn full_width_um(&self, row: Row<'a>, wavelength_um: f64) -> RowResult<'a, Option<f64>> {
        let Some((role, _)) = self.layout.first_of(&Role::FullWidth.family()) else {
            return Ok(None);
        };
        let cell = self.cell(row, role);
        let width_um = match role {
            Role::LowerEdge => self.number(row, Role::UpperEdge)? - self.number(row, role)?,
            _ if is_missing(cell) => return Ok(None),
            _ if cell.starts_with(char::is_alphabetic) => {
                *self.source.filter_widths_um.get(cell).ok_or(Omission::UnknownFilter(cell))?
            }
            Role::HalfWidth => 2.0 * self.number(row, role)?,
            _ => self.number(row, role)?,
        };
        self.require(width_um > 0.0 && width_um < 2.0 * wavelength_um, row, role, || {
            format!("it makes a bin {width_um} um wide at {wavelength_um} um; check `columns`")
        })?;
        Ok(Some(width_um))
    }

    fn depth_and_errors(&self, row: Row) -> RowResult<'a, (f64, [f64; 2])> {
        let value = self.number(row, Role::Depth)?;
        self.require(value.abs() < 1.0, row, Role::Depth, || TOO_LARGE.into())?;
        let errors = if self.has(Role::Error) {
            [self.error(row, Role::Error)?; 2]
        } else {
            [self.error(row, Role::ErrorMinus)?, self.error(row, Role::ErrorPlus)?]
        };
        if self.units.depth_unit == DepthUnit::RadiusRatio {
            let depth_errors = errors.map(|error| 2.0 * value * error);
            let is_positive = depth_errors.iter().all(|&error| error > 0.0);
            self.require(is_positive, row, Role::Depth, || "Rp/Rs must be positive".into())?;
            return Ok((value * value, depth_errors));
        }
        self.require(value > -MAX_ERRORS_BELOW_ZERO * errors[1], row, Role::Depth, || {
            "a depth cannot be so far below zero".into()
        })?;
        Ok((value, errors))
    }

    fn error(&self, row: Row, role: Role) -> RowResult<'a, f64> {
        let number = self.number(row, role)?;
        // The downward error is written with or without its sign.
        let error = if role == Role::ErrorMinus { number.abs() } else { number };
        self.require(error > 0.0, row, role, || "an error must be positive".into())?;
        self.require(error < 1.0, row, role, || TOO_LARGE.into())?;
        Ok(error)
    }

    /// Zero if there is no flag.
    fn flag(&self, row: Row, role: Role) -> RowResult<'a, f64> {
        match self.cell(row, role).to_ascii_lowercase().as_str() {
            "true" | "yes" => Ok(1.0),
            "false" | "no" => Ok(0.0),
            cell if is_missing(cell) => Ok(0.0),
            _ => self.number(row, role),
        }
    }

    fn has(&self, role: Role) -> bool {
        self.layout.columns.contains_key(&role)
    }

    fn cell<'row>(&self, row: Row<'row>, role: Role) -> &'row str {
        self.layout.columns.get(&role).map_or("", |&column| row.cell(column))
    }

    fn number(&self, row: Row, role: Role) -> RowResult<'a, f64> {
        match self.layout.table.decimal_mark.finite_number(self.cell(row, role)) {
            Ok(number) => Ok(self.units.convert(role, number)),
            Err(cause) => Err(self.invalid(row, role, cause)),
        }
    }

    fn require(
        &self,
        holds: bool,
        row: Row,
        role: Role,
        cause: impl FnOnce() -> String,
    ) -> RowResult<'a, ()> {
        if holds { Ok(()) } else { Err(self.invalid(row, role, &cause())) }
    }

    fn invalid(&self, row: Row, role: Role, cause: &str) -> Omission<'a> {
        let column = self.layout.columns.get(&role).map(|&at| self.layout.table.describe(at));
        Omission::Invalid(format!(
            "line {}, {}: the {role} is \"{:.40}\"; {cause}",
            row.line_number(),
            column.unwrap_or_default(),
            self.cell(row, role)
        ))
    }
}
