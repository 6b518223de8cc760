//! The unit of each column that is read: as the config says, or else as its label does.

use std::collections::BTreeMap;

use super::label::Label;
use super::layout::Layout;
use super::source::{Role, SpectrumSource};
use super::units::{DepthUnit, Unit};
use super::{ask, median};
use crate::error::{Result, ensure};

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
