//! Rows into planets, or into the reasons why they are none.

use super::abundances;
use super::layout::Layout;
use super::measure::{Cells, only_a_limit};
use super::options::CatalogueOptions;
use super::origin::Origin;
use super::planet::{Cause, Entry, Measured, Omission, Planet};
use super::vocabulary::{Fact, Quantity};
use crate::error::Result;
use crate::formats::table::{Row, is_missing};
use crate::numerics::memory;

/// A mass this near its minimum is a copy of it, perhaps rounded in another unit.
const COPY_TOLERANCE: f64 = 5e-3;
/// From here on, M sin i is within 2 % of the mass.
const EDGE_ON_SINE: f64 = 0.98;
const MAX_TEXT_CHARS: usize = 200;

struct Reader<'a> {
    options: &'a CatalogueOptions,
    planet: Cells<'a>,
    /// Usually the same row.
    star: Cells<'a>,
    notes: Vec<String>,
}

pub(super) fn read(layout: &Layout, options: &CatalogueOptions) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    memory::reserve(&mut entries, layout.table.rows().len(), "a catalogue's rows")?;
    let mut systems = Systems::default();
    for row in layout.table.rows() {
        let (star, number) = systems.star_of(row, layout);
        let [planet, star] = [row, star].map(|row| Cells { layout, row });
        let mut name = plain_text(layout.cell_of(star.row, Fact::Name));
        if let Some(number) = number {
            name += &format!(" planet {number}");
        }
        let mut reader = Reader { options, planet, star, notes: Vec::new() };
        let planet = reader.planet();
        entries.push(Entry {
            line: row.line_number(),
            name,
            reference: plain_text(link_text(layout.cell_of(row, Fact::Reference))),
            notes: if planet.is_ok() { reader.notes } else { Vec::new() },
            planet,
        });
    }
    Ok(entries)
}

/// plaNETic gives a star only on the row of its first planet, with the number of its planets.
#[derive(Default)]
struct Systems<'a> {
    /// The star's row, its number of planets, and how many of them were seen.
    current: Option<(Row<'a>, f64, u32)>,
}

impl<'a> Systems<'a> {
    /// The row that holds this row's star and, if the table has systems, its place in its own.
    fn star_of(&mut self, row: Row<'a>, layout: &Layout) -> (Row<'a>, Option<u32>) {
        let count = layout.cell_of(row, Fact::PlanetsOfStar);
        if !is_missing(count) || !is_missing(layout.cell_of(row, Fact::Name)) {
            self.current = layout.table.decimal_mark.parse(count).map(|count| (row, count, 0));
        }
        match &mut self.current {
            Some((star, count, seen)) if f64::from(*seen) < *count => {
                *seen += 1;
                (*star, Some(*seen))
            }
            _ => (row, None),
        }
    }
}

impl Reader<'_> {
    fn planet(&mut self) -> Result<Planet, Omission> {
        let Cells { layout, row } = self.planet;
        if let Some(damage) = row.damage() {
            return Err(Cause::Invalid.because(damage));
        }
        if self.planet.is_raised(layout.cell_of(row, Fact::IsDefault)) == Some(false) {
            self.doubt(
                Cause::OtherSolution,
                "the Archive prefers another solution for this planet",
            )?;
        }
        let (mass, radius) = (self.mass()?.rounded(), self.radius()?.rounded());
        let ratios = abundances::read(self.star, self.options.sun, &mut self.notes)?;

        if self.planet.is_raised(layout.cell_of(row, Fact::IsControversial)) == Some(true) {
            self.notes.push("the Archive marks the planet as controversial".into());
        }
        let status = layout.cell_of(row, Fact::Status);
        if !is_missing(status) && !status.eq_ignore_ascii_case("confirmed") {
            self.notes.push(format!("the planet's status is \"{}\"", plain_text(status)));
        }
        let abundances::Abundances { si_fe, mg_fe, correlation } = ratios;
        Ok(Planet { mass, radius, si_fe, mg_fe, ratio_correlation: correlation })
    }

    fn mass(&mut self) -> Result<Measured, Omission> {
        let cells = self.planet;
        let [mass, minimum] = [Quantity::Mass, Quantity::MinimumMass].map(|it| cells.text(it));
        let origins = self.origins(Quantity::Mass, [Fact::MassOrigin, Fact::MassSource])?;
        let is_copy = self.is_mass_a_copy() && !origins.contains(&Origin::True);
        let is_only_minimum = is_missing(mass) && !is_missing(minimum);
        if origins.contains(&Origin::Minimum) || is_only_minimum || is_copy {
            self.doubt(Cause::MinimumMass, "the mass is only a minimum, M sin i")?;
        }
        if cells.layout.is_mass_of_unknown_kind {
            let note = "the table has no pl_bmassprov, so the mass may be a minimum or calculated";
            self.notes.push(note.into());
        }
        let quantity = if is_only_minimum { Quantity::MinimumMass } else { Quantity::Mass };
        cells.positive(quantity)?.ok_or_else(|| Cause::Missing.because("there is no mass"))
    }

    /// Many a table repeats M sin i as the mass, which is right only for an edge-on orbit.
    fn is_mass_a_copy(&self) -> bool {
        let cells = self.planet;
        let inclination_deg = cells.number(cells.layout.cell_of(cells.row, Fact::Inclination));
        let is_edge_on = inclination_deg.is_some_and(|it| it.to_radians().sin() >= EDGE_ON_SINE);
        let masses = cells.value(Quantity::Mass).zip(cells.value(Quantity::MinimumMass));
        !is_edge_on
            && masses.is_some_and(|(mass, minimum)| (mass / minimum - 1.0).abs() < COPY_TOLERANCE)
    }

    fn radius(&mut self) -> Result<Measured, Omission> {
        let origins = self.origins(Quantity::Radius, [Fact::RadiusOrigin, Fact::RadiusSource])?;
        if origins.contains(&Origin::Minimum) {
            return Err(only_a_limit(Quantity::Radius, "a lower"));
        }
        let missing = || Cause::Missing.because("there is no radius");
        // plaNETic leaves words in the cells that it does not use.
        let radius = self.planet.text(Quantity::Radius);
        let has_number = radius.contains(char::is_numeric);
        if has_number || is_missing(self.planet.text(Quantity::RadiusRatio)) {
            return self.planet.positive(Quantity::Radius)?.ok_or_else(missing);
        }
        let ratio = self.planet.positive(Quantity::RadiusRatio)?.ok_or_else(missing)?;
        let star = self.star.positive(Quantity::StarRadius)?.ok_or_else(missing)?;
        self.notes.push("the radius is the radius ratio times the star's radius".into());
        Ok(ratio.times(star))
    }

    /// What the row says of a value's kind. A limit, calculation or unknown word leaves it out.
    fn origins(
        &mut self,
        quantity: Quantity,
        [kinds, sources]: [Fact; 2],
    ) -> Result<Vec<Origin>, Omission> {
        let cells = self.planet;
        let Cells { layout, row } = cells;
        let mut origins = Vec::new();
        let columns_of = |fact| layout.columns_of(fact).map(move |column| (fact, column));
        for (fact, column) in columns_of(kinds).chain(columns_of(sources)) {
            let text = link_text(row.cell(column)).trim();
            match Origin::of(text) {
                Some(Origin::Limit(side)) => return Err(only_a_limit(quantity, side)),
                Some(Origin::Calculated) if !origins.contains(&Origin::Calculated) => {
                    let reason = format!(
                        "the {quantity} is marked \"{}\", and not as measured",
                        plain_text(text)
                    );
                    self.doubt(Cause::Calculated, &reason)?;
                    origins.push(Origin::Calculated);
                }
                Some(origin) => origins.push(origin),
                None if fact == kinds && cells.is_raised(text) == Some(true) => {
                    let name = &layout.table.columns[column].name;
                    return Err(Cause::Invalid.because(format!(
                        "{name} is \"{:.40}\", so the {quantity} may not be measured; write \
                         measured, minimum, calculated, upper limit or lower limit, or pass over \
                         the column (--column \"{name}=unused\")",
                        plain_text(text)
                    )));
                }
                None => {}
            }
        }
        Ok(origins)
    }

    /// Leaves the row out, unless the options accept this doubt.
    fn doubt(&mut self, cause: Cause, reason: &str) -> Result<(), Omission> {
        if !self.options.accepted.contains(&cause) {
            return Err(cause.because(reason));
        }
        self.notes.push(reason.to_owned());
        Ok(())
    }
}

/// The Archive writes a reference as `<a href=...>Doe et al. 2020</a>`.
fn link_text(cell: &str) -> &str {
    let link = cell.strip_prefix("<a ").and_then(|rest| rest.split_once('>'));
    link.map_or(cell, |(_, text)| text.trim_end_matches("</a>"))
}

/// With single spaces for any run of spaces and control characters.
fn plain_text(cell: &str) -> String {
    let words = cell.split(|letter: char| letter.is_whitespace() || letter.is_control());
    let text = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    text.chars().take(MAX_TEXT_CHARS).collect()
}
