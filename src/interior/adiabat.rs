//! The water layer's adiabat. It starts at the surface, so it is one curve for all planets.
//!
//! Nodes are placed so that ln rho and ln T are straight lines in ln P between them. They crowd
//! around each phase change, which therefore needs no handling of its own.

use super::eos::WaterState;
use super::eos::water::{LEAST_GUESS_KG_M3, Water};
use super::settings::InteriorSettings;
use crate::error::{Result, ensure};
use crate::formats::aqua::AquaTable;

/// Above the central pressure of the heaviest water planet.
const MAX_PRESSURE_PA: f64 = 5e13;
const LN_DENSITY_TOLERANCE: f64 = 1e-6;
const LN_TEMPERATURE_TOLERANCE: f64 = 5e-6;
/// Steps in ln P. The shortest is accepted whatever its error, which carries it across a jump.
const STEPS: [f64; 2] = [1e-9, 0.25];
const STEP_RESIZING: [f64; 2] = [0.25, 2.0];
const SAFETY: f64 = 0.9;
/// Bounds the time spent on a noisy table. A smooth one takes a few thousand.
const MAX_TRIALS: usize = 1_000_000;

#[derive(Clone, Copy)]
struct Node {
    ln_pressure: f64,
    ln_temperature: f64,
    ln_density: f64,
    /// The integral of dP / rho from the surface.
    enthalpy_j_kg: f64,
}

/// Water at one pressure on the adiabat.
pub(super) struct AdiabatPoint {
    pub temperature_k: f64,
    pub density_kg_m3: f64,
    /// Counted from the surface.
    pub enthalpy_j_kg: f64,
}

pub(super) struct Adiabat {
    pub surface_pressure_pa: f64,
    pub surface_temperature_k: f64,
    /// `None` for the built-in water.
    pub table_checksum: Option<u32>,
    nodes: Vec<Node>,
}

impl Adiabat {
    /// Follows the adiabat until the pressure limit, or until the equation of state ends.
    pub(super) fn of(settings: &InteriorSettings) -> Result<Self> {
        let water = match &settings.water_table {
            Some(path) => Water::Table(AquaTable::load(path)?),
            None => Water::BuiltIn,
        };
        let (pressure_pa, temperature_k) =
            (settings.surface_pressure_pa, settings.surface_temperature_k);
        let nodes = trace(&water, pressure_pa, temperature_k).unwrap_or_default();
        ensure!(
            nodes.len() >= 2,
            Config,
            "model.surface_pressure_pa is {pressure_pa:e} and model.surface_temperature_k is \
             {temperature_k}, where model.water_table has no values; choose a surface inside it"
        );
        Ok(Self {
            surface_pressure_pa: pressure_pa,
            surface_temperature_k: temperature_k,
            table_checksum: water.table_checksum(),
            nodes,
        })
    }

    pub(super) fn max_pressure_pa(&self) -> f64 {
        self.nodes[self.nodes.len() - 1].ln_pressure.exp()
    }

    /// `None` beyond [`Self::max_pressure_pa`].
    pub(super) fn at(&self, pressure_pa: f64) -> Option<AdiabatPoint> {
        let ln_pressure = pressure_pa.ln();
        let above = self.nodes.partition_point(|node| node.ln_pressure < ln_pressure).max(1);
        let (low, high) = (&self.nodes[above - 1], self.nodes.get(above)?);
        let share = (ln_pressure - low.ln_pressure) / (high.ln_pressure - low.ln_pressure);
        let between = |low: f64, high: f64| low + share * (high - low);
        let node = low.followed_by(
            ln_pressure,
            between(low.ln_temperature, high.ln_temperature),
            between(low.ln_density, high.ln_density),
        );
        Some(AdiabatPoint {
            temperature_k: node.ln_temperature.exp(),
            density_kg_m3: node.ln_density.exp(),
            enthalpy_j_kg: node.enthalpy_j_kg,
        })
    }
}

impl Node {
    /// Integrates the enthalpy exactly, for a density that is a power of pressure.
    #[inline(always)]
    fn followed_by(&self, ln_pressure: f64, ln_temperature: f64, ln_density: f64) -> Self {
        let step = ln_pressure - self.ln_pressure;
        let growth = step - (ln_density - self.ln_density);
        let mean_growth = if growth == 0.0 { 1.0 } else { growth.exp_m1() / growth };
        let gain_j_kg = (self.ln_pressure - self.ln_density).exp() * mean_growth * step;
        Self {
            ln_pressure,
            ln_temperature,
            ln_density,
            enthalpy_j_kg: self.enthalpy_j_kg + gain_j_kg,
        }
    }
}

fn trace(water: &Water, pressure_pa: f64, temperature_k: f64) -> Option<Vec<Node>> {
    let mut state = water.state(pressure_pa, temperature_k, LEAST_GUESS_KG_M3)?;
    let mut node = Node {
        ln_pressure: pressure_pa.ln(),
        ln_temperature: temperature_k.ln(),
        ln_density: state.density_kg_m3.ln(),
        enthalpy_j_kg: 0.0,
    };
    let mut nodes = vec![node];
    let [shortest, longest] = STEPS;
    let mut step = longest;
    for _ in 0..MAX_TRIALS {
        let error = match try_step(water, &node, state, step) {
            Some((next_node, next_state, error)) => {
                if error <= 1.0 || step <= shortest {
                    (node, state) = (next_node, next_state);
                    nodes.push(node);
                }
                error
            }
            None if step <= shortest => break,
            None => f64::INFINITY,
        };
        if node.ln_pressure >= MAX_PRESSURE_PA.ln() {
            break;
        }
        let resizing = (SAFETY / error.sqrt()).clamp(STEP_RESIZING[0], STEP_RESIZING[1]);
        step = (step * resizing).clamp(shortest, longest);
    }
    Some(nodes)
}

/// One midpoint step, and how far the curve strays from its chord in units of the tolerance.
fn try_step(
    water: &Water,
    from: &Node,
    start: WaterState,
    step: f64,
) -> Option<(Node, WaterState, f64)> {
    let state_after = |step: f64, nearby: WaterState| {
        let ln_temperature = from.ln_temperature + step * nearby.nabla_ad;
        water.state((from.ln_pressure + step).exp(), ln_temperature.exp(), nearby.density_kg_m3)
    };
    let middle = state_after(0.5 * step, start)?;
    let end = state_after(step, middle)?;
    let node = from.followed_by(
        from.ln_pressure + step,
        from.ln_temperature + step * middle.nabla_ad,
        end.density_kg_m3.ln(),
    );
    let density_sag = middle.density_kg_m3.ln() - from.ln_density.midpoint(node.ln_density);
    let temperature_sag = step * (end.nabla_ad - start.nabla_ad) / 8.0;
    let error =
        density_sag.abs() / LN_DENSITY_TOLERANCE + temperature_sag.abs() / LN_TEMPERATURE_TOLERANCE;
    Some((node, end, error))
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;
    use crate::numerics::random::Stream;

    #[test]
    fn every_accepted_surface_reaches_the_deepest_water() {
        let stream = &mut Stream::seed_from_u64(1);
        let random_surface = || InteriorSettings {
            surface_pressure_pa: 10.0_f64.powf(stream.random_range(3.0..10.0)),
            surface_temperature_k: 273.16 * 5.5_f64.powf(stream.random::<f64>().powi(2)),
            ..Default::default()
        };
        for settings in
            std::iter::repeat_with(random_surface).filter(|s| s.check().is_ok()).take(100)
        {
            let end_pa = Adiabat::of(&settings).unwrap().max_pressure_pa();
            assert!(end_pa >= MAX_PRESSURE_PA, "{settings:?} ends at {end_pa:e} Pa");
        }
    }

    #[test]
    fn the_default_adiabat_matches_an_independent_code() {
        let adiabat = Adiabat::of(&InteriorSettings::default()).unwrap();
        for row in include_str!("../../tests/data/water_adiabat_300k.csv").lines().skip(1) {
            let numbers: Vec<f64> = row.split(',').map(|field| field.parse().unwrap()).collect();
            let point = adiabat.at(numbers[0]).unwrap();
            assert!((point.temperature_k / numbers[1] - 1.0).abs() < 1e-4, "{row}");
            assert!((point.density_kg_m3 / numbers[2] - 1.0).abs() < 1e-5, "{row}");
        }
    }
}
