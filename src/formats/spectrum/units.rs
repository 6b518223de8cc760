//! The units of wavelength and of depth.

use serde::Deserialize;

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
