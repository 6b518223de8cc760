//! What a column's name, unit and description say that it holds.

use super::Geometry;
use super::source::Role;
use super::units::{DepthUnit, WavelengthUnit};
use super::vocabulary::{Word, Wording};
use crate::formats::table::{Column, is_missing};

#[derive(Debug, Clone, Default)]
pub(super) struct Label {
    words: Vec<Word>,
    /// Other words, such as "model" or "leaf 2". They could mean anything, so only the config can
    /// choose such a column.
    pub qualifiers: Vec<String>,
}

impl Label {
    pub(super) fn of(column: &Column) -> Self {
        let Wording { mut words, unknown: mut qualifiers } = Wording::of(&column.name);
        if !is_missing(&column.unit) {
            let unit = Wording::of(&column.unit);
            words.extend(unit.words);
            qualifiers.extend(unit.unknown);
        }
        // Free prose is believed only if every word of it is understood.
        let description = Wording::of(&column.description);
        if description.unknown.is_empty() {
            words.extend(description.words);
        }
        Self { words, qualifiers }
    }

    pub(super) fn has(&self, word: Word) -> bool {
        self.words.contains(&word)
    }

    fn has_any(&self, words: &[Word]) -> bool {
        words.iter().any(|&word| self.has(word))
    }

    pub(super) fn role(&self) -> Option<Role> {
        let of_depth = self.has_any(&[Word::Depth, Word::Transit, Word::Eclipse]);
        let of_wavelength = self.has_any(&[Word::Wavelength, Word::Width, Word::Half])
            || self.words.iter().any(|word| matches!(word, Word::Length(_)))
            || (self.has(Word::Bin) && !of_depth && !self.has(Word::Error));
        if self.has(Word::Bad) {
            Some(Role::Bad)
        } else if self.has(Word::Flag) || (of_depth && of_wavelength) {
            None
        } else if self.has(Word::Instrument) {
            (!of_depth && !of_wavelength && !self.has(Word::Error)).then_some(Role::Instrument)
        } else if of_wavelength {
            self.wavelength_role()
        } else {
            self.depth_role()
        }
    }

    fn wavelength_role(&self) -> Option<Role> {
        let is_extent = self.has_any(&[Word::Width, Word::Half, Word::Error]);
        match (is_extent, self.has(Word::Lower), self.has(Word::Upper)) {
            (false, true, false) => Some(Role::LowerEdge),
            (false, false, true) => Some(Role::UpperEdge),
            (false, false, false) => {
                let is_wavelength = self.has(Word::Wavelength) || self.wavelength_unit().is_some();
                is_wavelength.then_some(Role::Wavelength)
            }
            (true, false, false) if self.has(Word::Width) && !self.has(Word::Half) => {
                Some(Role::FullWidth)
            }
            (true, false, false) => Some(Role::HalfWidth),
            _ => None,
        }
    }

    fn depth_role(&self) -> Option<Role> {
        match (self.has(Word::Error), self.has(Word::Lower), self.has(Word::Upper)) {
            // A variance.
            _ if self.has(Word::Squared) && !self.has(Word::RadiusRatio) => None,
            (true, false, false) => Some(Role::Error),
            (true, true, false) => Some(Role::ErrorMinus),
            (true, false, true) => Some(Role::ErrorPlus),
            (false, false, false) if self.has(Word::Limit) => Some(Role::Limit),
            (false, false, false) => self.names_a_depth().then_some(Role::Depth),
            _ => None,
        }
    }

    fn names_a_depth(&self) -> bool {
        self.has_any(&[Word::Depth, Word::RadiusRatio, Word::FluxRatio])
    }

    /// Rp/Rs, or its error, and not their squares.
    pub(super) fn is_radius_ratio(&self) -> bool {
        self.has(Word::RadiusRatio) && !self.has(Word::Squared)
    }

    /// Whether this error or flag can belong to that depth.
    pub(super) fn goes_with(&self, depth: &Self) -> bool {
        let geometries = self.geometry().zip(depth.geometry());
        self.qualifiers == depth.qualifiers
            && geometries.is_none_or(|(own, other)| own == other)
            && (!self.names_a_depth() || self.is_radius_ratio() == depth.is_radius_ratio())
    }

    pub(super) fn geometry(&self) -> Option<Geometry> {
        match (self.has(Word::Transit), self.has(Word::Eclipse)) {
            (true, false) => Some(Geometry::Transit),
            (false, true) => Some(Geometry::Eclipse),
            _ => None,
        }
    }

    /// The unit that is written, or else the one that the Archive defines.
    pub(super) fn wavelength_unit(&self) -> Option<WavelengthUnit> {
        let written = self.words.iter().filter_map(|word| match word {
            Word::Length(unit) => Some(*unit),
            _ => None,
        });
        sole(written, self.has(Word::Archive).then_some(WavelengthUnit::Um))
    }

    /// The unit that is written, or else `unwritten`.
    pub(super) fn scale(&self, unwritten: Option<DepthUnit>) -> Option<DepthUnit> {
        let written = self.words.iter().filter_map(|word| match word {
            Word::Scale(unit) => Some(*unit),
            _ => None,
        });
        sole(written, unwritten)
    }

    /// The unit that is written, or else the one that the quantity has by definition.
    pub(super) fn depth_unit(&self) -> Option<DepthUnit> {
        let is_plain = self.qualifiers.is_empty();
        if self.is_radius_ratio() {
            // "Rp/Rs (ppm)" is as often a square that was not written.
            let is_unscaled = self.scale(Some(DepthUnit::Fraction)) == Some(DepthUnit::Fraction);
            (is_plain && is_unscaled).then_some(DepthUnit::RadiusRatio)
        } else if self.has(Word::Archive) {
            self.scale(Some(DepthUnit::Percent))
        } else {
            let is_ratio = self.has_any(&[Word::RadiusRatio, Word::FluxRatio]);
            self.scale((is_plain && is_ratio).then_some(DepthUnit::Fraction))
        }
    }
}

/// The one unit that is written, however often; `unwritten` if there is none.
fn sole<Unit: PartialEq>(
    mut written: impl Iterator<Item = Unit>,
    unwritten: Option<Unit>,
) -> Option<Unit> {
    let Some(first) = written.next() else { return unwritten };
    written.all(|unit| unit == first).then_some(first)
}
