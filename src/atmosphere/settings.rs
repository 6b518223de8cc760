//! The settings of the atmosphere models.

use std::path::PathBuf;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::error::{Result, ensure};
use crate::numerics::whole_number;

const LAYERS: [usize; 2] = [2, 1000];
const ANGLES: [usize; 2] = [1, 32];
const PRESSURES_PA: [f64; 2] = [1e-12, 1e10];
const SMOOTHING_PERCENT: [f64; 2] = [0.0, 100.0];
const MAX_PARAMETERS: usize = 500;
const MAX_CIA_PAIRS: usize = 50;

/// Which approximations the model makes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Conventions {
    /// Exact shells, true wavelength bins, random overlap, and clouds with continuous edges.
    #[default]
    Accurate,
    /// Those of TauREx 3, for comparison.
    Taurex,
    /// The same, with its `new_path_method`.
    TaurexNewPath,
}

/// How the lines of the gases in k-tables lie to each other.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GasOverlap {
    /// Independently, so that transmittances multiply.
    Random,
    /// On top of each other, so that opacities add at each quadrature point.
    SameG,
}

/// The unit of the pressures in a NEMESIS `.kta` file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PressureUnit {
    /// As NEMESIS defines the format.
    Atm,
    /// As TauREx and Exo_k read it.
    Bar,
}

/// A quantity of the atmosphere.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a number to fix it, or [lower, upper] to make it free")]
pub enum Parameter {
    /// It has this value.
    Fixed(f64),
    /// It is a column of `theta`, with a prior that is uniform between these bounds.
    Free([f64; 2]),
}

/// The `[model]` table for `kind = "transit"` or `"eclipse"`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AtmosphereSettings {
    /// Which approximations are made.
    pub conventions: Conventions,
    /// The number of layers, which are evenly spaced in log pressure.
    #[serde(deserialize_with = "whole_number")]
    pub layers: usize,
    /// The pressure at the planet's radius.
    pub bottom_pressure_pa: f64,
    /// The pressure above the last layer.
    pub top_pressure_pa: f64,
    /// The width of the running mean over an N-point profile, as a share of the layers.
    pub smoothing_percent: f64,
    /// The Gauss-Legendre angles of an eclipse.
    #[serde(deserialize_with = "whole_number")]
    pub angles: usize,
    /// Opacity files, and folders of them. With none, the built-in set is used.
    pub opacities: Vec<PathBuf>,
    /// The gases that need no table. They count in the mean mass and in Rayleigh scattering.
    pub without_table: Vec<String>,
    /// Whether the gases absorb in their lines.
    pub absorption: bool,
    /// The pairs whose collisions absorb.
    pub cia: Vec<String>,
    /// Whether the gases scatter.
    pub rayleigh: bool,
    /// By default that of the conventions.
    pub gas_overlap: Option<GasOverlap>,
    /// By default that of the conventions.
    pub kta_pressure_unit: Option<PressureUnit>,
    /// States that a k-table's channels meet halfway between their centres, if its file does not
    /// give their edges.
    pub adjoining_channels: bool,
    /// The centres of the bins, if there is no spectrum to take them from. With neither, the
    /// bins are the points of the opacity tables.
    pub wavelengths_um: Vec<f64>,
    /// The widths of those bins. By default they reach halfway to their neighbours.
    pub full_widths_um: Vec<f64>,
    /// The quantities by name. The free ones are the columns of `theta`, in this order.
    pub parameters: IndexMap<String, Parameter>,
}

impl Default for AtmosphereSettings {
    fn default() -> Self {
        Self {
            conventions: Conventions::default(),
            layers: 70,
            bottom_pressure_pa: 1e6,
            top_pressure_pa: 1e-5,
            smoothing_percent: 10.0,
            angles: 4,
            opacities: Vec::new(),
            without_table: vec!["N2".into()],
            absorption: true,
            cia: vec!["H2-H2".into(), "H2-He".into()],
            rayleigh: true,
            gas_overlap: None,
            kta_pressure_unit: None,
            adjoining_channels: false,
            wavelengths_um: Vec::new(),
            full_widths_um: Vec::new(),
            parameters: IndexMap::new(),
        }
    }
}

impl AtmosphereSettings {
    pub(super) fn check(&self) -> Result<()> {
        ensure_within("layers", self.layers, LAYERS)?;
        ensure_within("angles", self.angles, ANGLES)?;
        ensure_within("bottom_pressure_pa", self.bottom_pressure_pa, PRESSURES_PA)?;
        ensure_within("top_pressure_pa", self.top_pressure_pa, PRESSURES_PA)?;
        ensure_within("smoothing_percent", self.smoothing_percent, SMOOTHING_PERCENT)?;
        ensure!(
            self.top_pressure_pa < self.bottom_pressure_pa,
            Config,
            "model.top_pressure_pa is {:?}; it must be below bottom_pressure_pa, {:?}",
            self.top_pressure_pa,
            self.bottom_pressure_pa
        );
        let lists = [
            ("parameters", self.parameters.len(), MAX_PARAMETERS),
            ("cia", self.cia.len(), MAX_CIA_PAIRS),
        ];
        for (key, len, limit) in lists {
            ensure!(len <= limit, Config, "model.{key} has {len} entries; the limit is {limit}");
        }
        Ok(())
    }

    pub(super) fn is_accurate(&self) -> bool {
        self.conventions == Conventions::Accurate
    }

    pub(super) fn overlap(&self) -> GasOverlap {
        let usual = if self.is_accurate() { GasOverlap::Random } else { GasOverlap::SameG };
        self.gas_overlap.unwrap_or(usual)
    }

    pub(super) fn kta_pressure_unit_pa(&self) -> f64 {
        const ATM_PA: f64 = 101_325.0;
        const BAR_PA: f64 = 1e5;
        let usual = if self.is_accurate() { PressureUnit::Atm } else { PressureUnit::Bar };
        match self.kta_pressure_unit.unwrap_or(usual) {
            PressureUnit::Atm => ATM_PA,
            PressureUnit::Bar => BAR_PA,
        }
    }

    /// The settings as text, with no folder that would tie it to one machine.
    pub(super) fn physics(&self) -> String {
        let names = self.opacities.iter().filter_map(|path| path.file_name());
        let portable = Self { opacities: names.map(PathBuf::from).collect(), ..self.clone() };
        toml::to_string(&portable).unwrap_or_default()
    }
}

fn ensure_within<T>(key: &str, value: T, [lower, upper]: [T; 2]) -> Result<()>
where
    T: PartialOrd + std::fmt::Debug,
{
    ensure!(
        lower <= value && value <= upper,
        Config,
        "model.{key} is {value:?}; it must be from {lower:?} to {upper:?}"
    );
    Ok(())
}
