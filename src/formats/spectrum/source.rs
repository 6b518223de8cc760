//! The keys of a `[[spectrum]]` table.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use serde::Deserialize;

use super::identifier;
use super::units::{DepthUnit, WavelengthUnit};
use crate::error::{Result, ensure};

/// One `[[spectrum]]` table of the config: a file, and whatever the file leaves unsaid.
///
/// `docs/spectra.md` describes the other keys, which are set by deserialising.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SpectrumSource {
    /// The text file to read.
    pub file: PathBuf,
    pub(super) instrument: Option<String>,
    pub(super) format: Option<Format>,
    #[serde(default)]
    pub(super) columns: BTreeMap<Role, ColumnChoice>,
    pub(super) wavelength_unit: Option<WavelengthUnit>,
    pub(super) depth_unit: Option<DepthUnit>,
    pub(super) block: Option<usize>,
    #[serde(default)]
    pub(super) filter_widths_um: BTreeMap<String, f64>,
    pub(super) wavelength_range_um: Option<[f64; 2]>,
    #[serde(default)]
    pub(super) skip_invalid_rows: bool,
}

/// The values of the key `format`.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Format {
    Taurex,
    Spx,
}

/// What a column holds: a key of `columns`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Role {
    Wavelength,
    Depth,
    Error,
    ErrorMinus,
    ErrorPlus,
    FullWidth,
    HalfWidth,
    LowerEdge,
    UpperEdge,
    Instrument,
    Bad,
    Limit,
}

/// A value of `columns`.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(untagged, expecting = "expected a column's number from 1, its name, or false for none")]
pub(super) enum ColumnChoice {
    Number(usize),
    Name(String),
    /// Only `false` is valid.
    Present(bool),
}

impl SpectrumSource {
    pub(super) fn check(&self) -> Result<()> {
        if let Some(name) = &self.instrument {
            ensure!(
                identifier(name).as_ref() == Some(name),
                Config,
                "instrument is \"{name}\"; it becomes part of a parameter's name, so use only \
                 ASCII letters, digits and underscores"
            );
        }
        if let Some([shortest, longest]) = self.wavelength_range_um {
            ensure!(
                shortest < longest,
                Config,
                "wavelength_range_um is [{shortest}, {longest}]; give the shorter wavelength first"
            );
        }
        for (name, width_um) in &self.filter_widths_um {
            ensure!(
                width_um.is_finite() && *width_um > 0.0,
                Config,
                "filter_widths_um.{name} is {width_um}; give the filter's full width in um"
            );
        }
        Ok(())
    }

    /// Whether `columns` speaks of this role, or of a rival.
    pub(super) fn settles(&self, role: Role) -> bool {
        self.columns.keys().any(|given| given.rivals(role))
    }

    /// The config's `columns` line, with these columns in place of those that they rival.
    pub(super) fn columns_line(&self, changes: &[(Role, usize)]) -> String {
        let mut columns = self.columns.clone();
        columns.retain(|role, _| !changes.iter().any(|(new, _)| new.rivals(*role)));
        columns.extend(changes.iter().map(|&(role, at)| (role, ColumnChoice::Number(at + 1))));
        let entries: Vec<String> =
            columns.iter().map(|(role, choice)| format!("{role} = {choice}")).collect();
        format!("columns = {{ {} }}", entries.join(", "))
    }
}

impl Role {
    /// The ways to give the same thing, best first. A way is one column or a pair.
    pub(super) fn ways(self) -> &'static [&'static [Role]] {
        use Role::*;
        match self {
            Wavelength => &[&[Wavelength]],
            Depth => &[&[Depth]],
            Error | ErrorMinus | ErrorPlus => &[&[ErrorMinus, ErrorPlus], &[Error]],
            FullWidth | HalfWidth | LowerEdge | UpperEdge => {
                &[&[LowerEdge, UpperEdge], &[FullWidth], &[HalfWidth]]
            }
            Instrument => &[&[Instrument]],
            Bad => &[&[Bad]],
            Limit => &[&[Limit]],
        }
    }

    /// The roles of all its ways.
    pub(super) fn family(self) -> Vec<Role> {
        self.ways().concat()
    }

    /// Whether both serve to give the same thing.
    pub(super) fn rivals(self, other: Self) -> bool {
        self.ways() == other.ways()
    }
}

impl fmt::Display for Role {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Wavelength => "wavelength",
            Self::Depth => "depth",
            Self::Error => "error",
            Self::ErrorMinus => "error_minus",
            Self::ErrorPlus => "error_plus",
            Self::FullWidth => "full_width",
            Self::HalfWidth => "half_width",
            Self::LowerEdge => "lower_edge",
            Self::UpperEdge => "upper_edge",
            Self::Instrument => "instrument",
            Self::Bad => "bad",
            Self::Limit => "limit",
        })
    }
}

impl fmt::Display for ColumnChoice {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Name(name) => toml::Value::from(name.as_str()).fmt(formatter),
            Self::Present(present) => present.fmt(formatter),
        }
    }
}
