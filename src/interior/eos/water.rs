//! Water at a given pressure and temperature: which phase it is in, and that phase's state.
//!
//! The built-in equation of state is two of AQUA's ingredients, a fluid and the high-pressure
//! ices. The fluid also stands in for ices III to VI.

use super::{Jet, WaterState, ice, water_fluid, water_table};
use crate::formats::aqua::AquaTable;
use crate::interior::constants::GPA;
use crate::numerics::roots::{self, Tangent};

const CRITICAL_TEMPERATURE_K: f64 = 647.096;
const CRITICAL_PRESSURE_PA: f64 = 22.064e6;
/// Above the critical temperature, the fluid is taken to be gas-like below this pressure.
const GAS_LIKE_BELOW_PA: f64 = 1e8;
const ALWAYS_FLUID_ABOVE_K: f64 = 2250.0;
/// Across this range the ice formula hands over to the fluid one, as in AQUA.
const HANDOVER_PA: [f64; 2] = [300.0 * GPA, 700.0 * GPA];

/// A dense phase is never sought from below this.
pub(in crate::interior) const LEAST_GUESS_KG_M3: f64 = 1000.0;
const KG_M3_PER_G_CM3: f64 = 1000.0;
const FLUID_DENSITIES_G_CM3: [f64; 2] = [1e-10, 100.0];
const ICE_DENSITIES_G_CM3: [f64; 2] = [1.45, 6.5];
const LN_DENSITY_TOLERANCE: f64 = 1e-9;
const SPECIFIC_GAS_CONSTANT_J_KG_K: f64 = 461.5;

pub(in crate::interior) enum Water {
    BuiltIn,
    Table(AquaTable),
}

impl Water {
    /// Of a table's values, however its file spells them.
    pub(in crate::interior) fn table_checksum(&self) -> Option<u32> {
        let Self::Table(table) = self else { return None };
        let axes = table.pressures_pa.iter().chain(&table.temperatures_k);
        let mut checksum = crc32fast::Hasher::new();
        for value in axes.chain(&table.densities_kg_m3).chain(&table.nabla_ad) {
            checksum.update(&value.to_le_bytes());
        }
        Some(checksum.finalize())
    }

    /// A good guess of the density only saves time.
    pub(in crate::interior) fn state(
        &self,
        pressure_pa: f64,
        temperature_k: f64,
        guess_kg_m3: f64,
    ) -> Option<WaterState> {
        if let Self::Table(table) = self {
            return water_table::interpolate(table, pressure_pa, temperature_k);
        }
        let solve = |phase: Phase| phase.solve(pressure_pa, temperature_k, guess_kg_m3);
        let [start_pa, end_pa] = HANDOVER_PA;
        if !is_frozen(pressure_pa, temperature_k) || pressure_pa >= end_pa {
            let is_gas = is_gas_like(pressure_pa, temperature_k);
            return solve(if is_gas { Phase::Gas } else { Phase::DenseFluid });
        }
        let ice = solve(Phase::Ice)?;
        if pressure_pa <= start_pa {
            return Some(ice);
        }
        let fluid = solve(Phase::DenseFluid)?;
        let share = (pressure_pa / start_pa).ln() / (end_pa / start_pa).ln();
        let blend = |ice: f64, fluid: f64| ice + share * (fluid - ice);
        Some(WaterState {
            density_kg_m3: blend(ice.density_kg_m3, fluid.density_kg_m3),
            nabla_ad: blend(ice.nabla_ad, fluid.nabla_ad),
        })
    }
}

/// The boiling curve below the critical temperature (Wagner & Pruss 2002).
pub(in crate::interior) fn saturation_pressure_pa(temperature_k: f64) -> f64 {
    const POWERS: [f64; 6] = [1.0, 1.5, 3.0, 3.5, 4.0, 7.5];
    #[rustfmt::skip]
    const COEFFICIENTS: [f64; 6] =
        [-7.85951783, 1.84408259, -11.7866497, 22.6807411, -15.9618719, 1.80122502];

    let reduced = temperature_k / CRITICAL_TEMPERATURE_K;
    let terms = COEFFICIENTS.into_iter().zip(POWERS);
    let sum: f64 = terms.map(|(factor, power)| factor * (1.0 - reduced).powf(power)).sum();
    CRITICAL_PRESSURE_PA * (sum / reduced).exp()
}

fn is_gas_like(pressure_pa: f64, temperature_k: f64) -> bool {
    if temperature_k < CRITICAL_TEMPERATURE_K {
        pressure_pa < saturation_pressure_pa(temperature_k)
    } else {
        pressure_pa < GAS_LIKE_BELOW_PA
    }
}

/// AQUA's melting curves of ices VII and X, each scaled by the temperature at which it starts.
fn is_frozen(pressure_pa: f64, temperature_k: f64) -> bool {
    const ICE_VII: (f64, [f64; 4]) = (355.0, [2.6752, -0.0269, -0.46234, 0.1237]);
    const ICE_X: (f64, [f64; 4]) = (1634.6, [1.7818, 0.2408, 0.8310, -0.1444]);

    let (start_k, [a1, a2, a3, a4]) = if temperature_k < ICE_X.0 { ICE_VII } else { ICE_X };
    let h = (temperature_k / start_k).max(1.0);
    let log10_melting_pa = (a1 * h.powf(a2) + a3 / h + a4 / h.powi(3)).exp() - 1.0;
    temperature_k <= ALWAYS_FLUID_ABOVE_K && pressure_pa.log10() >= log10_melting_pa
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// The lowest root of the fluid's van der Waals loop.
    Gas,
    /// Its highest root.
    DenseFluid,
    Ice,
}

impl Phase {
    fn solve(self, pressure_pa: f64, temperature_k: f64, guess_kg_m3: f64) -> Option<WaterState> {
        let range = if self == Self::Ice { ICE_DENSITIES_G_CM3 } else { FLUID_DENSITIES_G_CM3 };
        // Newton's method reaches the outermost root if it starts outside the loop.
        let guess_g_cm3 = match self {
            Self::Gas => {
                pressure_pa / (SPECIFIC_GAS_CONSTANT_J_KG_K * temperature_k * KG_M3_PER_G_CM3)
            }
            Self::DenseFluid | Self::Ice => guess_kg_m3.max(LEAST_GUESS_KG_M3) / KG_M3_PER_G_CM3,
        };
        let root = roots::newton(
            range.map(f64::ln),
            guess_g_cm3.ln(),
            LN_DENSITY_TOLERANCE,
            |ln_density| {
                let (found_pa, bulk_modulus_pa, state) =
                    self.at_density(ln_density.exp(), temperature_k);
                let tangent = Tangent { value: found_pa - pressure_pa, slope: bulk_modulus_pa };
                (tangent, state)
            },
        );
        root.map(|(_, state)| state)
    }

    /// The pressure, the isothermal bulk modulus and the state.
    fn at_density(self, density_g_cm3: f64, temperature_k: f64) -> (f64, f64, WaterState) {
        let free_energy =
            if self == Self::Ice { ice::free_energy } else { water_fluid::free_energy };
        let density = density_g_cm3 * KG_M3_PER_G_CM3;
        let (_, gradient, hessian) = num_dual::hessian(
            |point: nalgebra::Vector2<Jet>| free_energy(point[0] / KG_M3_PER_G_CM3, point[1]),
            &nalgebra::Vector2::new(density, temperature_k),
        );
        let pressure = density.powi(2) * gradient[0];
        let bulk_modulus = 2.0 * pressure + density.powi(3) * hessian[(0, 0)];
        let pressure_per_k = density.powi(2) * hessian[(0, 1)];
        let c_v = -temperature_k * hessian[(1, 1)];
        let gruneisen = pressure_per_k / (density * c_v);
        let adiabatic_modulus = bulk_modulus + gruneisen * temperature_k * pressure_per_k;
        let nabla_ad = pressure * gruneisen / adiabatic_modulus;
        (pressure, bulk_modulus, WaterState { density_kg_m3: density, nabla_ad })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_phase_matches_an_independent_code() {
        let rows = include_str!("../../../tests/data/eos_water.csv").lines().skip(1);
        for row in rows {
            let fields: Vec<&str> = row.split(',').collect();
            let number = |index: usize| fields[index].parse::<f64>().unwrap();
            let (pressure_pa, temperature_k) = (number(1), number(2));
            let phase = match fields[0] {
                "ice" => Some(Phase::Ice),
                "fluid" if is_gas_like(pressure_pa, temperature_k) => Some(Phase::Gas),
                "fluid" => Some(Phase::DenseFluid),
                _ => None,
            };
            let state = match phase {
                Some(phase) => phase.solve(pressure_pa, temperature_k, LEAST_GUESS_KG_M3),
                None => Water::BuiltIn.state(pressure_pa, temperature_k, LEAST_GUESS_KG_M3),
            };
            assert!((state.unwrap().density_kg_m3 / number(3) - 1.0).abs() < 1e-6, "{row}");
            assert!((state.unwrap().nabla_ad / number(7) - 1.0).abs() < 1e-4, "{row}");
        }
    }

    #[test]
    fn water_boils_at_one_atmosphere_and_100_celsius() {
        assert!((saturation_pressure_pa(373.15) - 101_418.0).abs() < 1.0);
    }
}
