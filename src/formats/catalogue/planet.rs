//! What a row of a catalogue gives.

use std::fmt;

use crate::error::to_digits;

/// A value keeps this many digits, so that a change of unit leaves no trace of rounding.
const SIGNIFICANT_DIGITS: usize = 7;

/// One row.
#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    /// The row's line in the file, from 1.
    pub line: usize,
    /// On one line, and without control characters. It is empty if the row gives none.
    pub name: String,
    /// The paper that the row is taken from, if it says.
    pub reference: String,
    /// The planet, or why it cannot be fitted.
    pub planet: Result<Planet, Omission>,
    /// What a user should know of the planet's values.
    pub notes: Vec<String>,
}

/// A planet's measurements, in the interior model's units.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Planet {
    /// In units of 5.9722e24 kg.
    pub mass: Measured,
    /// In units of 6.371e6 m.
    pub radius: Measured,
    /// Atoms of silicon for each of iron.
    pub si_fe: Option<Ratio>,
    /// Atoms of magnesium for each of iron.
    pub mg_fe: Option<Ratio>,
    /// The correlation of the two ratios' logarithms, if both rest on one measurement of iron.
    pub ratio_correlation: f64,
}

/// A value with its errors.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Measured {
    /// The best estimate.
    pub value: f64,
    /// The distance to the value that is one error lower.
    pub sigma_minus: f64,
    /// The distance to the value that is one error higher.
    pub sigma_plus: f64,
}

/// A plain ratio of atoms.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ratio {
    /// The ratio itself, and never its logarithm.
    pub measured: Measured,
    /// Whether it was given in dex, so that its errors are Gaussian in the logarithm.
    pub is_from_dex: bool,
}

/// Why a row gives no planet.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Omission {
    /// The kind of reason.
    pub cause: Cause,
    /// The reason in words, with the cell that is at fault.
    pub reason: String,
}

/// The kinds of [`Omission`]. Its `Display` is its name in snake case.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// The row is damaged, or a cell holds no possible value.
    Invalid,
    /// The Archive prefers another row for this planet.
    OtherSolution,
    /// There is no mass, or no radius.
    Missing,
    /// A value is only an upper or a lower limit.
    Limit,
    /// The mass is M sin i.
    MinimumMass,
    /// The mass or the radius comes from a model, such as a mass-radius relation.
    Calculated,
    /// A value lacks an error, on either side.
    NoErrorBar,
}

impl Planet {
    /// `m_tot`, `r_tot`, `si_fe` and `mg_fe`, where they were measured.
    pub fn observables(&self) -> [Option<Measured>; 4] {
        let [si_fe, mg_fe] = [self.si_fe, self.mg_fe].map(|ratio| Some(ratio?.measured));
        [Some(self.mass), Some(self.radius), si_fe, mg_fe]
    }
}

impl Measured {
    pub(super) fn rounded(self) -> Self {
        let [value, sigma_minus, sigma_plus] = [self.value, self.sigma_minus, self.sigma_plus]
            .map(|it| to_digits(it, SIGNIFICANT_DIGITS));
        Self { value, sigma_minus, sigma_plus }
    }

    /// The product of two independent values, to first order in their errors.
    pub(super) fn times(self, other: Self) -> Self {
        Self {
            value: self.value * other.value,
            sigma_minus: (self.sigma_minus * other.value).hypot(other.sigma_minus * self.value),
            sigma_plus: (self.sigma_plus * other.value).hypot(other.sigma_plus * self.value),
        }
    }

    /// The difference of two independent values.
    pub(super) fn minus(self, other: Self) -> Self {
        Self {
            value: self.value - other.value,
            sigma_minus: self.sigma_minus.hypot(other.sigma_plus),
            sigma_plus: self.sigma_plus.hypot(other.sigma_minus),
        }
    }

    pub(super) fn mean_sigma(self) -> f64 {
        self.sigma_minus.midpoint(self.sigma_plus)
    }
}

impl Cause {
    pub(super) fn because(self, reason: impl Into<String>) -> Omission {
        Omission { cause: self, reason: reason.into() }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Invalid => "invalid",
            Self::OtherSolution => "other_solution",
            Self::Missing => "missing",
            Self::Limit => "limit",
            Self::MinimumMass => "minimum_mass",
            Self::Calculated => "calculated",
            Self::NoErrorBar => "no_error_bar",
        })
    }
}
