//! The unit of each column that is read: as the config says, or else as its label does.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::label::Label;
use super::layout::Layout;
use super::source::{Role, SpectrumSource};
use super::{ask, median};
use crate::error::{Result, ensure};

/// The values of the key `wavelength_unit`.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum WavelengthUnit {
    Um,
    Nm,
    Angstrom,
    M,
}

/// The values of the key `depth_unit`.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum DepthUnit {
    Fraction,
    Percent,
    /// Parts per thousand.
    Ppt,
    Ppm,
    /// Rp/Rs, whose square is the depth.
    RadiusRatio,
}

/// What the units of wavelength and of depth have in common.
pub(super) trait Unit: Copy + PartialEq + 'static {
    const KEY: &str;
    /// Each unit with its name in the config, and the numbers up to which it is the one shown as
    /// an example in advice.
    const ALL: &[(Self, &str, f64)];

    /// How many of it make one micrometre, or a depth of one.
    fn divisor(self) -> f64;

    /// The line that sets this unit, with the others in a comment.
    fn config_line(self) -> String {
        let names = |is_self: bool| {
            let units = Self::ALL.iter().filter(|(unit, ..)| (*unit == self) == is_self);
            units.map(|(_, name, _)| format!("\"{name}\"")).collect::<Vec<_>>().join(", ")
        };
        format!("{} = {}  # or {}", Self::KEY, names(true), names(false))
    }
}

impl Unit for WavelengthUnit {
    const KEY: &str = "wavelength_unit";
    const ALL: &[(Self, &str, f64)] = &[
        (Self::M, "m", 1e-3),
        (Self::Um, "um", 100.0),
        (Self::Nm, "nm", 3000.0),
        (Self::Angstrom, "angstrom", f64::INFINITY),
    ];

    fn divisor(self) -> f64 {
        match self {
            Self::Um => 1.0,
            Self::Nm => 1e3,
            Self::Angstrom => 1e4,
            Self::M => 1e-6,
        }
    }
}

impl Unit for DepthUnit {
    const KEY: &str = "depth_unit";
    const ALL: &[(Self, &str, f64)] = &[
        (Self::Fraction, "fraction", 0.05),
        (Self::Percent, "percent", 5.0),
        (Self::Ppt, "ppt", 0.0),
        (Self::Ppm, "ppm", f64::INFINITY),
        (Self::RadiusRatio, "radius_ratio", 0.0),
    ];

    fn divisor(self) -> f64 {
        match self {
            Self::Fraction | Self::RadiusRatio => 1.0,
            Self::Percent => 1e2,
            Self::Ppt => 1e3,
            Self::Ppm => 1e6,
        }
    }
}

/// How to turn each column's numbers into micrometres or fractions.
pub(super) struct Units {
    divisors: BTreeMap<Role, f64>,
    pub depth_unit: DepthUnit,
}

/// The unit of the wavelengths or of the depths, which their widths or errors may share.
struct MainUnit<U> {
    column: usize,
    labelled: Option<U>,
    configured: Option<U>,
}

impl Units {
    pub(super) fn new(
        layout: &Layout,
        source: &SpectrumSource,
        remarks: &mut Vec<String>,
    ) -> Result<Self> {
        let wavelength_roles = [vec![Role::Wavelength], Role::FullWidth.family()].concat();
        let wavelength = MainUnit::new(
            layout,
            &wavelength_roles,
            Label::wavelength_unit,
            source.wavelength_unit,
        );
        let depth = MainUnit::new(layout, &[Role::Depth], Label::depth_unit, source.depth_unit);
        let is_labelled_ratio = layout.label(Role::Depth).is_some_and(Label::is_radius_ratio);
        let (Some(wavelength_unit), Some(depth_unit)) = (wavelength.unit(), depth.unit()) else {
            let hint = is_labelled_ratio.then_some(DepthUnit::RadiusRatio);
            let questions = [wavelength.question(layout, None), depth.question(layout, hint)];
            let (columns, lines): (Vec<_>, Vec<_>) = questions.into_iter().flatten().unzip();
            let problem = format!(
                "it does not state the unit of {}. With what its source says",
                columns.join(" or ")
            );
            return Err(ask(&problem, &lines));
        };
        if source.format.is_none() {
            remarks.extend(wavelength.remark(layout).into_iter().chain(depth.remark(layout)));
        }

        let mut divisors = BTreeMap::from([(Role::Depth, depth_unit.divisor())]);
        for role in wavelength_roles {
            let own = layout.label(role).and_then(Label::wavelength_unit);
            divisors.insert(role, wavelength.exception(own).unwrap_or(wavelength_unit).divisor());
        }
        for role in Role::Error.family() {
            let Some(label) = layout.label(role) else { continue };
            let own = depth.exception(label.scale(None));
            let is_of_depth = match depth_unit {
                DepthUnit::RadiusRatio => own.is_none_or(|unit| unit == DepthUnit::Fraction),
                _ => !label.is_radius_ratio() || is_labelled_ratio,
            };
            ensure!(
                is_of_depth,
                Config,
                "of {} and its error, {}, only one seems to be Rp/Rs; choose columns that match",
                layout.table.describe(depth.column),
                layout.table.describe(layout.columns[&role])
            );
            divisors.insert(role, own.unwrap_or(depth_unit).divisor());
        }
        Ok(Self { divisors, depth_unit })
    }

    /// In micrometres, as a fraction, or as Rp/Rs.
    pub(super) fn convert(&self, role: Role, number: f64) -> f64 {
        self.divisors.get(&role).map_or(number, |divisor| number / divisor)
    }
}

impl<U: Unit> MainUnit<U> {
    /// That of the first of `roles` which the layout has.
    fn new(
        layout: &Layout,
        roles: &[Role],
        unit_of: fn(&Label) -> Option<U>,
        configured: Option<U>,
    ) -> Self {
        let (role, column) = layout.first_of(roles).unwrap_or((roles[0], 0));
        Self { column, labelled: layout.label(role).and_then(unit_of), configured }
    }

    fn unit(&self) -> Option<U> {
        self.configured.or(self.labelled)
    }

    /// A width or error keeps a unit of its own only if that differs from the main column's.
    fn exception(&self, own: Option<U>) -> Option<U> {
        own.filter(|_| own != self.labelled)
    }

    /// The column and the line to add, if the unit is unknown.
    fn question(&self, layout: &Layout, hint: Option<U>) -> Option<(String, String)> {
        if self.unit().is_some() {
            return None;
        }
        let table = layout.table;
        let numbers =
            table.rows().filter_map(|row| table.decimal_mark.parse(row.cell(self.column)));
        let typical = median(numbers.map(f64::abs)).unwrap_or_default();
        let (example, ..) = U::ALL.iter().find(|(_, _, largest)| typical <= *largest)?;
        Some((table.describe(self.column), hint.unwrap_or(*example).config_line()))
    }

    fn remark(&self, layout: &Layout) -> Option<String> {
        let column = layout.table.describe(self.column);
        (self.labelled? != self.configured?)
            .then(|| format!("{} overrides the unit that the file gives for {column}", U::KEY))
    }
}
