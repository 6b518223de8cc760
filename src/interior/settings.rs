//! The interior model's settings, and the surfaces that the built-in water can treat.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

use super::eos::water::saturation_pressure_pa;
use crate::error::{Result, ensure};

const TRIPLE_POINT_K: f64 = 273.16;
/// Up to these temperatures, radii with the built-in water are within 2 % of AQUA's recipe.
const HOTTEST_LIQUID_K: f64 = 500.0;
const HOTTEST_DENSE_FLUID_K: f64 = 1500.0;
const DENSE_FLUID_FROM_PA: f64 = 1e8;

const SURFACE_PRESSURES_PA: [f64; 2] = [0.1, 1e10];
const SURFACE_TEMPERATURES_K: [f64; 2] = [100.0, 1e4];
const TEMPERATURE_STEPS_K: [f64; 2] = [0.0, 1e4];

/// How the structure equations are solved.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Solver {
    /// Fixed steps over tabulated equations of state. The total radius is good to 2e-4.
    #[default]
    Tabulated,
    /// Adaptive steps over the equations of state themselves. Radii are good to 1e-5.
    Accurate,
}

/// The `[model]` table for `kind = "interior"`.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct InteriorSettings {
    /// The solver.
    pub solver: Solver,
    /// The pressure at the total radius.
    pub surface_pressure_pa: f64,
    /// The temperature there.
    pub surface_temperature_k: f64,
    /// Added to the temperature on entering the mantle from above.
    pub mantle_temperature_step_k: f64,
    /// Added to the temperature on entering the core from above.
    pub core_temperature_step_k: f64,
    /// AQUA's pressure-temperature table, to use instead of the built-in water.
    pub water_table: Option<PathBuf>,
}

impl Default for InteriorSettings {
    fn default() -> Self {
        Self {
            solver: Solver::default(),
            surface_pressure_pa: 1e5,
            surface_temperature_k: 300.0,
            mantle_temperature_step_k: 0.0,
            core_temperature_step_k: 0.0,
            water_table: None,
        }
    }
}

impl InteriorSettings {
    pub(super) fn check(&self) -> Result<()> {
        for (key, value, [lower, upper]) in self.numbers() {
            ensure!(
                (lower..=upper).contains(&value),
                Config,
                "model.{key} is {value:?}; it must be from {lower} to {upper}"
            );
        }
        match self.water_table {
            Some(_) => Ok(()),
            None => self.check_built_in_water(),
        }
    }

    /// The settings that define the planet, as TOML. The solver is not one of them.
    pub(super) fn physics(&self, water_table_checksum: Option<u32>) -> String {
        let mut table = BTreeMap::<String, toml::Value>::new();
        table.insert("kind".into(), "interior".into());
        for (key, value, _) in self.numbers() {
            table.insert(key.into(), value.into());
        }
        if let Some(name) = self.water_table.as_ref().and_then(|path| path.file_name()) {
            table.insert("water_table".into(), name.to_string_lossy().as_ref().into());
        }
        if let Some(checksum) = water_table_checksum {
            table.insert("water_table_checksum".into(), checksum.into());
        }
        toml::Table::from_iter(table).to_string()
    }

    #[rustfmt::skip]
    fn numbers(&self) -> [(&'static str, f64, [f64; 2]); 4] {
        [
            ("surface_pressure_pa", self.surface_pressure_pa, SURFACE_PRESSURES_PA),
            ("surface_temperature_k", self.surface_temperature_k, SURFACE_TEMPERATURES_K),
            ("mantle_temperature_step_k", self.mantle_temperature_step_k, TEMPERATURE_STEPS_K),
            ("core_temperature_step_k", self.core_temperature_step_k, TEMPERATURE_STEPS_K),
        ]
    }

    fn check_built_in_water(&self) -> Result<()> {
        let (pressure_pa, temperature_k) = (self.surface_pressure_pa, self.surface_temperature_k);
        let refuse_if = |is_refused: bool, reason: String| {
            ensure!(
                !is_refused,
                Config,
                "model.surface_pressure_pa is {pressure_pa:e} and model.surface_temperature_k is \
                 {temperature_k:?}: {reason}, or give an AQUA table as model.water_table"
            );
            Ok(())
        };
        refuse_if(
            temperature_k < TRIPLE_POINT_K,
            format!("the built-in water has no ordinary ice; use at least {TRIPLE_POINT_K} K"),
        )?;
        refuse_if(
            temperature_k > HOTTEST_DENSE_FLUID_K,
            format!(
                "the built-in water is not known to give radii within 2 % for a surface this \
                 hot; use at most {HOTTEST_DENSE_FLUID_K} K"
            ),
        )?;
        if temperature_k > HOTTEST_LIQUID_K {
            return refuse_if(
                pressure_pa < DENSE_FLUID_FROM_PA,
                format!(
                    "above {HOTTEST_LIQUID_K} K the built-in water gives radii within 2 % only as \
                     a dense fluid, not as steam or near boiling; use at least \
                     {DENSE_FLUID_FROM_PA:e} Pa"
                ),
            );
        }
        let boiling_pa = saturation_pressure_pa(temperature_k);
        refuse_if(
            pressure_pa < boiling_pa,
            format!(
                "that is steam, for which the built-in water gives radii up to 16 % off; use more \
                 than {boiling_pa:.4e} Pa"
            ),
        )
    }
}
