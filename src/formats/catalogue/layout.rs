//! Which column holds what, and in which unit.

use std::collections::BTreeMap;

use super::cell::Cell;
use super::options::{AbundanceUnit, CatalogueOptions, MassUnit, RadiusUnit};
use super::vocabulary::{self, BEST_MASS_RANKS, Fact, Label, Part, Quantity, Unit};
use crate::bodies::*;
use crate::error::{Error, Result, ensure};
use crate::formats::table::{Row, Table, is_missing};

/// exoplanet.eu's columns state no units. Its table is known by both of the first names, with any
/// of the others.
const EXOPLANET_EU_NAMES: ([&str; 2], [&str; 4]) = (
    ["masserrormin", "radiuserrormin"],
    ["planetstatus", "massmeasurementtype", "massdetectiontype", "angulardistance"],
);
const MAX_NAMES_LISTED: usize = 12;

/// A column of measurements.
#[derive(Debug, Clone, Copy)]
pub(super) struct Field {
    pub column: usize,
    /// Only Si/Fe and Mg/Fe may have none.
    pub unit: Option<Unit>,
    /// Takes a mass or a radius to the model's unit.
    pub scale: f64,
    /// An error in per cent of its value.
    pub is_percent: bool,
}

pub(super) struct Layout<'a> {
    pub table: &'a Table,
    fields: BTreeMap<(Quantity, Part), Field>,
    /// With their columns, best first.
    facts: Vec<(Fact, usize)>,
    /// The Archive's "mass or minimum mass", without the column that says which it is.
    pub is_mass_of_unknown_kind: bool,
    /// [Fe/H] is the Archive's `st_met`, which in some rows is [M/H].
    pub is_iron_a_metallicity: bool,
    pub is_of_exoplanet_eu: bool,
    pub remarks: Vec<String>,
}

/// A column whose name is understood.
#[derive(Clone, Copy)]
struct Labelled {
    column: usize,
    quantity: Quantity,
    label: Label,
}

impl Labelled {
    fn is_metallicity(&self) -> bool {
        self.quantity == Quantity::FeH && self.label.archive_rank.is_some()
    }
}

impl<'a> Layout<'a> {
    pub(super) fn new(table: &'a Table, options: &CatalogueOptions) -> Result<Self> {
        for (old, _) in &options.renamed {
            ensure!(
                table.columns.iter().any(|column| column.name.eq_ignore_ascii_case(old)),
                Format,
                "it has no column \"{old}\" to rename; its columns are {}",
                list_names(table)
            );
        }
        let names: Vec<&str> = table.columns.iter().map(|it| options.meant_by(&it.name)).collect();
        let labelled = chosen(labelled(table, &names));
        let mut facts: Vec<_> =
            names.iter().enumerate().filter_map(|(at, name)| Some((Fact::of(name)?, at))).collect();
        facts.sort_by_key(|((_, rank), _)| *rank);

        let mut layout = Self {
            table,
            fields: BTreeMap::new(),
            facts: facts.into_iter().map(|((fact, _), column)| (fact, column)).collect(),
            is_mass_of_unknown_kind: false,
            is_iron_a_metallicity: labelled.iter().any(Labelled::is_metallicity),
            is_of_exoplanet_eu: is_of_exoplanet_eu(&names),
            remarks: unread(table, &names, &labelled),
        };
        layout.is_mass_of_unknown_kind = layout.column_of(Fact::MassOrigin).is_none()
            && labelled.iter().any(|it| {
                let is_best_mass = |rank| BEST_MASS_RANKS.contains(&rank);
                it.quantity == Quantity::Mass && it.label.archive_rank.is_some_and(is_best_mass)
            });
        // Values come first, since their errors may take their units.
        let (values, others): (Vec<_>, Vec<_>) =
            labelled.into_iter().partition(|it| it.label.part == Part::Value);

        for labelled in values.into_iter().chain(others) {
            layout.add(labelled, options)?;
        }
        layout.check()?;
        layout.refuse_stray_units()?;
        Ok(layout)
    }

    pub(super) fn field(&self, quantity: Quantity, part: Part) -> Option<Field> {
        self.fields.get(&(quantity, part)).copied()
    }

    pub(super) fn column_of(&self, fact: Fact) -> Option<usize> {
        self.columns_of(fact).next()
    }

    pub(super) fn columns_of(&self, wanted: Fact) -> impl Iterator<Item = usize> {
        self.facts.iter().filter(move |(fact, _)| *fact == wanted).map(|(_, column)| *column)
    }

    /// Empty if the table has no such column.
    pub(super) fn cell_of<'row>(&self, row: Row<'row>, fact: Fact) -> &'row str {
        self.column_of(fact).map_or("", |column| row.cell(column))
    }

    fn has(&self, quantity: Quantity) -> bool {
        self.field(quantity, Part::Value).is_some()
    }

    fn add(&mut self, labelled: Labelled, options: &CatalogueOptions) -> Result<()> {
        let Labelled { column, quantity, label } = labelled;
        let name = self.table.describe(column);
        let of_value = self.field(quantity, Part::Value).and_then(|value| value.unit);
        let unit = match (label.unit, given_unit(quantity, options)) {
            (Some(Unit::Earth), Some(Unit::EarthEquatorial)) => Some(Unit::EarthEquatorial),
            (Some(Unit::EarthEquatorial), Some(Unit::Earth)) => label.unit,
            (Some(stated), Some(given)) if stated != given => {
                return Err(Error::Format(format!(
                    "{name} states another unit than the one that is given for the {quantity}; \
                     leave that option out"
                )));
            }
            (stated, given) => stated.or(of_value).or(given).or_else(|| match quantity {
                Quantity::Mass | Quantity::MinimumMass | Quantity::Radius => {
                    self.is_of_exoplanet_eu.then_some(Unit::Jupiter)
                }
                _ => None,
            }),
        };
        let scale = scale(quantity, unit).ok_or_else(|| no_unit(&name, quantity))?;
        ensure!(
            !matches!(quantity, Quantity::SiFe | Quantity::MgFe)
                || label.part == Part::Value
                || (unit == Some(Unit::Dex)) == (of_value == Some(Unit::Dex)),
            Format,
            "{name} has another unit than its value; give both in dex, or both as ratios"
        );
        let is_in_dex = unit == Some(Unit::Dex)
            || matches!(quantity, Quantity::SiH | Quantity::MgH | Quantity::FeH);
        ensure!(
            !(label.is_percent && is_in_dex),
            Format,
            "{name} is in per cent, and its value in dex; give the error in dex too"
        );
        let field = Field { column, unit, scale, is_percent: label.is_percent };
        if let Some(first) = self.fields.insert((quantity, label.part), field) {
            return Err(Error::Format(format!(
                "{} and {name} both give the same part of the {quantity}; remove one, or rename it \
                 (--column \"{}=unused\")",
                self.table.describe(first.column),
                self.table.columns[column].name
            )));
        }
        Ok(())
    }

    /// A nameless row of words above the first numbers gives units, which would change them all.
    fn refuse_stray_units(&self) -> Result<()> {
        let measurements = self.fields.iter().filter(|((_, part), _)| *part != Part::Limit);
        let columns: Vec<usize> = measurements.map(|(_, field)| field.column).collect();
        for row in self.table.rows() {
            let mut filled = columns.iter().copied().filter(|&at| !is_missing(row.cell(at)));
            if filled.clone().any(|at| Cell::parse(row.cell(at), self.table.decimal_mark).is_ok()) {
                break;
            }
            let name = vocabulary::joined(self.cell_of(row, Fact::Name));
            let is_nameless = is_missing(&name) || ["unit", "units"].contains(&name.as_str());
            let is_word = |cell: &str| cell.contains(|it: char| it.is_alphabetic() || it == '%');
            if let Some(column) = filled.find(|&at| is_nameless && is_word(row.cell(at))) {
                return Err(Error::Format(format!(
                    "line {} looks like a row of units that is not understood: {} has \"{:.40}\"; \
                     put the units into the names, as in mass_earth or mass_err_pct, and remove \
                     the line",
                    row.line_number(),
                    self.table.describe(column),
                    row.cell(column)
                )));
            }
        }
        Ok(())
    }

    fn check(&self) -> Result<()> {
        use Quantity::*;
        let has_mass = self.has(Mass) || self.has(MinimumMass);
        for (quantity, is_there) in
            [(Mass, has_mass), (Radius, self.has(Radius) || self.has(RadiusRatio))]
        {
            ensure!(
                is_there,
                Format,
                "no column holds the {quantity} in Earth or Jupiter units; name one \
                 \"{quantity}_earth\" or \"{quantity}_jupiter\", or say which it is (--column \
                 \"NAME={quantity}_earth\"). Its columns are {}",
                list_names(self.table)
            );
        }
        Ok(())
    }
}

/// An error whose name is only "error" belongs to the column before it.
fn labelled(table: &Table, names: &[&str]) -> Vec<Labelled> {
    let mut all: Vec<Labelled> = Vec::new();
    for (column, name) in names.iter().enumerate() {
        // A flag has no unit, whatever stands below its name.
        let flag = Label::of(name, "").filter(|own| own.part == Part::Limit);
        let Some(label) = flag.or_else(|| Label::of(name, &table.columns[column].unit)) else {
            continue;
        };
        let names_its_quantity = Label::of(name, "").is_some_and(|own| own.quantity.is_some());
        let before = all.last().filter(|last| last.column + 1 == column).map(|last| last.quantity);
        match label.quantity {
            Some(quantity) if names_its_quantity || before == Some(quantity) => {
                all.push(Labelled { column, quantity, label });
            }
            Some(_) => {}
            None => all.extend(before.map(|quantity| Labelled { column, quantity, label })),
        }
    }
    all
}

/// Without errors that have no value, the Archive's lesser columns, and half of a radius.
fn chosen(mut all: Vec<Labelled>) -> Vec<Labelled> {
    if all.iter().any(|it| it.quantity == Quantity::FeH && !it.is_metallicity()) {
        all.retain(|it| !it.is_metallicity());
    }
    let values: Vec<Labelled> =
        all.iter().filter(|it| it.label.part == Part::Value).copied().collect();
    let values_of = |quantity: Quantity| values.iter().filter(move |it| it.quantity == quantity);
    let has = |quantity| values_of(quantity).next().is_some();
    let is_needed = |quantity| match quantity {
        Quantity::RadiusRatio | Quantity::StarRadius => {
            has(Quantity::RadiusRatio) && has(Quantity::StarRadius)
        }
        _ => has(quantity),
    };
    all.retain(|it| {
        let best_rank = values_of(it.quantity).filter_map(|value| value.label.archive_rank).min();
        is_needed(it.quantity) && it.label.archive_rank.is_none_or(|rank| Some(rank) == best_rank)
    });
    all
}

/// Of columns that are passed over, and could have changed a fit.
fn unread(table: &Table, names: &[&str], labelled: &[Labelled]) -> Vec<String> {
    // The archives have dozens of flags and types that say nothing of a mass or a radius.
    let is_export =
        is_of_exoplanet_eu(names) || labelled.iter().any(|it| it.label.archive_rank.is_some());
    let remark = |(column, name): (usize, &&str)| {
        let unit = &table.columns[column].unit;
        let cause = if Label::of(name, "").is_some() && Label::of(name, unit).is_none() {
            format!("\"{unit:.40}\" is no unit that it can have")
        } else if vocabulary::mentions_rock(name) {
            "abundances are named si_fe and mg_fe, or [Si/H], [Mg/H] and [Fe/H], each with its \
             errors"
                .into()
        } else if vocabulary::mentions_kind(name)
            && (!is_export || vocabulary::mentions_mass_or_radius(name))
        {
            "if it marks limits or minimum masses, name it mass_limit, radius_limit or mass_type"
                .into()
        } else {
            return None;
        };
        Some(format!("{} is not read; {cause}", table.describe(column)))
    };
    let is_unread = |(column, name): &(usize, &&str)| {
        labelled.iter().all(|it| it.column != *column) && Fact::of(name).is_none()
    };
    names.iter().enumerate().filter(is_unread).filter_map(remark).take(MAX_NAMES_LISTED).collect()
}

fn is_of_exoplanet_eu(names: &[&str]) -> bool {
    let has = |wanted: &&str| names.iter().any(|name| vocabulary::joined(name) == *wanted);
    let (all_of, any_of) = EXOPLANET_EU_NAMES;
    all_of.iter().all(has) && any_of.iter().any(has)
}

fn given_unit(quantity: Quantity, options: &CatalogueOptions) -> Option<Unit> {
    Some(match quantity {
        Quantity::Mass | Quantity::MinimumMass => match options.mass_unit? {
            MassUnit::Earth => Unit::Earth,
            MassUnit::Jupiter => Unit::Jupiter,
        },
        Quantity::Radius => match options.radius_unit? {
            RadiusUnit::Earth => Unit::Earth,
            RadiusUnit::EarthEquatorial => Unit::EarthEquatorial,
            RadiusUnit::Jupiter => Unit::Jupiter,
        },
        Quantity::SiFe | Quantity::MgFe => match options.abundance_unit? {
            AbundanceUnit::Ratio => Unit::Ratio,
            AbundanceUnit::Dex => Unit::Dex,
        },
        _ => return None,
    })
}

/// `None` if the quantity cannot have this unit.
fn scale(quantity: Quantity, unit: Option<Unit>) -> Option<f64> {
    use Quantity::*;
    match (quantity, unit) {
        (Mass | MinimumMass, Some(Unit::Jupiter)) => Some(JUPITER_GM_M3_S2 / EARTH_GM_M3_S2),
        (Radius, Some(Unit::EarthEquatorial)) => Some(EARTH_EQUATORIAL_RADIUS_M / EARTH_RADIUS_M),
        (Radius, Some(Unit::Jupiter)) => Some(JUPITER_RADIUS_M / EARTH_RADIUS_M),
        (StarRadius, Some(Unit::Sun)) => Some(SUN_RADIUS_M / EARTH_RADIUS_M),
        (Mass | MinimumMass | Radius, Some(Unit::Earth))
        | (RadiusRatio | SiFe | MgFe, None | Some(Unit::Ratio))
        | (SiFe | MgFe | SiH | MgH | FeH, None | Some(Unit::Dex)) => Some(1.0),
        _ => None,
    }
}

fn no_unit(name: &str, quantity: Quantity) -> Error {
    let remedy = match quantity {
        Quantity::Mass | Quantity::MinimumMass => {
            "end its name with _earth or _jupiter, or give the mass unit (--mass-unit)"
        }
        Quantity::Radius => {
            "end its name with _earth or _jupiter, or give the radius unit (--radius-unit)"
        }
        Quantity::StarRadius => "give it in solar radii, and end its name with _rsun",
        _ => "leave the unit out of its name",
    };
    Error::Format(format!("{name} states no unit that the {quantity} can have; {remedy}"))
}

fn list_names(table: &Table) -> String {
    let first = table.columns.iter().take(MAX_NAMES_LISTED);
    let names: Vec<String> = first.map(|column| format!("\"{:.40}\"", column.name)).collect();
    names.join(", ") + if table.columns.len() > MAX_NAMES_LISTED { " and more" } else { "" }
}
