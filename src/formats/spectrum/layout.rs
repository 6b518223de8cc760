//! Which column plays which role: as the config says, or else as the labels do.

use std::collections::BTreeMap;

use super::ask;
use super::format::TAUREX_COLUMN_COUNTS;
use super::label::Label;
use super::source::{ColumnChoice, Role, SpectrumSource};
use super::vocabulary::Word;
use crate::error::{Error, Result, ensure};
use crate::formats::table::Table;

/// One role of each family. The depth comes before the errors and limits that must go with it.
const FAMILIES: [Role; 7] = [
    Role::FullWidth,
    Role::Wavelength,
    Role::Depth,
    Role::Error,
    Role::Limit,
    Role::Bad,
    Role::Instrument,
];
const MAX_COLUMNS_LISTED: usize = 12;

/// A table, and the columns to read from it: a wavelength or two edges, a depth and its errors.
pub(super) struct Layout<'a> {
    pub table: &'a Table,
    labels: Vec<Label>,
    pub columns: BTreeMap<Role, usize>,
}

impl<'a> Layout<'a> {
    pub(super) fn new(
        table: &'a Table,
        labels: Vec<Label>,
        source: &SpectrumSource,
        remarks: &mut Vec<String>,
    ) -> Result<Self> {
        let mut layout = Self { table, labels, columns: BTreeMap::new() };
        for (&role, choice) in &source.columns {
            layout.choose(role, choice)?;
        }
        for family in FAMILIES {
            if source.settles(family) {
                layout.ensure_one_way(family)?;
            } else {
                layout.recognise(family, source)?;
            }
        }
        let mut missing = vec![Role::Wavelength, Role::Depth, Role::Error];
        missing.retain(|&role| !layout.gives(role));
        if !missing.is_empty() {
            return Err(layout.ask_for(&missing, source));
        }
        remarks.extend(layout.remarks(source));
        Ok(layout)
    }

    /// The first of these roles that has a column, and that column.
    pub(super) fn first_of(&self, roles: &[Role]) -> Option<(Role, usize)> {
        roles.iter().find_map(|&role| Some((role, *self.columns.get(&role)?)))
    }

    pub(super) fn label(&self, role: Role) -> Option<&Label> {
        self.columns.get(&role).map(|&column| &self.labels[column])
    }

    fn gives(&self, role: Role) -> bool {
        let has_edges = self.columns.contains_key(&Role::LowerEdge);
        self.first_of(&role.family()).is_some() || (role == Role::Wavelength && has_edges)
    }

    fn choose(&mut self, role: Role, choice: &ColumnChoice) -> Result<()> {
        let all = 0..self.labels.len();
        let matches: Vec<usize> = match choice {
            ColumnChoice::Present(false) => return Ok(()),
            ColumnChoice::Present(true) => Vec::new(),
            ColumnChoice::Number(number) => all.clone().filter(|at| at + 1 == *number).collect(),
            ColumnChoice::Name(name) => {
                let is_named = |at: &usize| self.table.columns[*at].name.eq_ignore_ascii_case(name);
                all.clone().filter(is_named).collect()
            }
        };
        let [column] = matches[..] else {
            return Err(Error::Config(format!(
                "columns.{role} is {choice}; give the number or name of just one of {}",
                self.list(all)
            )));
        };
        ensure!(
            !self.is_used(column),
            Config,
            "`columns` gives {} two roles; give each role its own column",
            self.table.describe(column)
        );
        self.columns.insert(role, column);
        Ok(())
    }

    fn ensure_one_way(&self, family: Role) -> Result<()> {
        let mut given = family.family();
        given.retain(|role| self.columns.contains_key(role));
        let spell =
            |way: &[Role]| way.iter().map(Role::to_string).collect::<Vec<_>>().join(" and ");
        ensure!(
            given.is_empty() || family.ways().contains(&given.as_slice()),
            Config,
            "`columns` gives {}; give either {}",
            spell(&given),
            family.ways().iter().map(|way| spell(way)).collect::<Vec<_>>().join(", or ")
        );
        Ok(())
    }

    /// Takes the best way for which the labels have columns.
    fn recognise(&mut self, family: Role, source: &SpectrumSource) -> Result<()> {
        for way in family.ways() {
            let candidates: Vec<Vec<usize>> =
                way.iter().map(|&role| self.candidates(role)).collect();
            if candidates.iter().any(Vec::is_empty) {
                continue;
            }
            let firsts: Vec<(Role, usize)> =
                way.iter().zip(&candidates).map(|(&role, columns)| (role, columns[0])).collect();
            if let Some(rivals) = candidates.iter().find(|columns| columns.len() > 1) {
                let problem = format!(
                    "{} could each be the one to read. To choose the first",
                    self.list(rivals.iter().copied())
                );
                return Err(ask(&problem, &[source.columns_line(&firsts)]));
            }
            self.columns.extend(firsts);
            break;
        }
        Ok(())
    }

    /// The columns whose labels leave no doubt that they can play this role.
    fn candidates(&self, role: Role) -> Vec<usize> {
        let belongs_to_depth = role == Role::Limit || role.rivals(Role::Error);
        let fits = |label: &Label| match self.label(Role::Depth) {
            Some(depth) if belongs_to_depth => label.goes_with(depth),
            _ => label.qualifiers.is_empty(),
        };
        let mut columns: Vec<usize> = self.unused_in_role(role).collect();
        columns.retain(|&column| fits(&self.labels[column]));
        // Rp/Rs beside a depth is the same measurement again.
        let is_not_ratio = |column: &usize| !self.labels[*column].is_radius_ratio();
        if role == Role::Depth && columns.iter().any(is_not_ratio) {
            columns.retain(is_not_ratio);
        }
        columns
    }

    fn is_used(&self, column: usize) -> bool {
        self.columns.values().any(|&used| used == column)
    }

    /// The columns with such a label that hold values and have no role yet.
    fn unused(&self, is_wanted: impl Fn(&Label) -> bool) -> impl Iterator<Item = usize> {
        let wanted = (0..self.labels.len()).filter(move |&column| is_wanted(&self.labels[column]));
        wanted.filter(|&column| !self.is_used(column) && self.table.has_values(column))
    }

    fn unused_in_role(&self, role: Role) -> impl Iterator<Item = usize> {
        self.unused(move |label| label.role() == Some(role))
    }

    fn ask_for(&self, missing: &[Role], source: &SpectrumSource) -> Error {
        let count = self.labels.len();
        // Damage explains more than any advice on columns could.
        if self.table.rows().all(|row| row.damage().is_some())
            && let Some(damage) = self.table.rows().find_map(|row| row.damage())
        {
            return Error::Format(damage);
        }
        let depths: Vec<usize> = self.unused_in_role(Role::Depth).collect();
        let is_limb = |&column: &usize| self.labels[column].has(Word::Limb);
        if missing.contains(&Role::Depth) && !depths.is_empty() && depths.iter().all(is_limb) {
            return Error::Format(format!(
                "{} are for parts of the planet's disc, and are not its depth; use the spectrum \
                 of the whole disc",
                self.list(depths.into_iter())
            ));
        }
        let is_nameless = self.table.columns.iter().all(|column| column.name.is_empty());
        if is_nameless && self.columns.is_empty() && TAUREX_COLUMN_COUNTS.contains(&count) {
            let problem = format!(
                "no line names its {count} columns. Say what they are with `columns`, as in \
                 {{ wavelength = 1, depth = 2, error = 3 }}; or, if they are wavelength in um, \
                 depth as a fraction, error and (if there are four) full width"
            );
            return ask(&problem, &["format = \"taurex\"".into()]);
        }

        let mut examples: Vec<(Role, usize)> = Vec::new();
        for &role in missing {
            let mut likeliest_first = self.unused_in_role(role).chain(self.unused(|_| true));
            match likeliest_first.find(|at| examples.iter().all(|(_, taken)| taken != at)) {
                Some(column) => examples.push((role, column)),
                None => {
                    return Error::Format(format!(
                        "it has no column of values left for the {role}; a spectrum needs a \
                         wavelength, a depth and an error"
                    ));
                }
            }
        }
        let roles: Vec<String> = missing.iter().map(Role::to_string).collect();
        let problem = format!(
            "it does not say plainly which of {} to read for: {}. With the numbers that you choose",
            self.list(self.unused(|_| true)),
            roles.join(", ")
        );
        ask(&problem, &[source.columns_line(&examples)])
    }

    /// On columns that may be misunderstood, or were passed over and could matter.
    fn remarks(&self, source: &SpectrumSource) -> Vec<String> {
        let mut remarks = Vec::new();
        let is_open = |family: Role| !self.gives(family) && !source.settles(family);
        let is_archive = self.labels.iter().any(|label| label.has(Word::Archive));
        let could_be_width =
            |label: &Label| label.role().is_none_or(|role| role.rivals(Role::FullWidth));
        let widths = self.list(self.unused(could_be_width));
        if is_open(Role::FullWidth) && !is_archive && !widths.is_empty() {
            remarks.push(format!(
                "no bin widths were read, and nothing from {widths}; set columns.full_width or \
                 columns.half_width to a column, or to false"
            ));
        }
        let flags = self.list(self.unused(|label| label.has(Word::Flag) || label.has(Word::Bad)));
        if is_open(Role::Bad) && !flags.is_empty() {
            remarks.push(format!(
                "no row was left out for its flag in {flags}; set columns.bad to a column that is \
                 0 in good rows, or to false"
            ));
        }
        if self.label(Role::Depth).is_some_and(|label| label.has(Word::Limb)) {
            let remark =
                "the depth is for a part of the planet's disc, yet is fitted as the whole's";
            remarks.push(remark.into());
        }
        remarks
    }

    fn list(&self, mut columns: impl Iterator<Item = usize>) -> String {
        let first_ones = columns.by_ref().take(MAX_COLUMNS_LISTED);
        let mut names: Vec<String> = first_ones.map(|at| self.table.describe(at)).collect();
        names.extend(columns.next().map(|_| "...".into()));
        names.join(", ")
    }
}
