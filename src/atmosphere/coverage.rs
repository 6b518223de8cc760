//! How far the opacity tables reach, and which of them a range passes.

use super::absorbers::Files;
use super::constants::UM_PER_CM;
use crate::error::to_digits;
use crate::numerics::order::range_of;

/// Tables are often stored in single precision.
const ROUNDING: f64 = 1e-6;

/// An axis of the tables, and the range of each that has it.
pub(super) struct Axis {
    quantity: &'static str,
    unit: &'static str,
    tables: Vec<(String, [f64; 2])>,
}

pub(super) struct Coverage {
    pub temperatures_k: Axis,
    pub pressures_pa: Axis,
    pub gas_wavelengths_um: Axis,
    pub pair_wavelengths_um: Axis,
}

impl Coverage {
    pub(super) fn new(files: &Files, has_absorption: bool) -> Self {
        let axis = |quantity, unit| Axis { quantity, unit, tables: Vec::new() };
        let mut coverage = Self {
            temperatures_k: axis("temperatures", "K"),
            pressures_pa: axis("pressures", "Pa"),
            gas_wavelengths_um: axis("wavelengths", "um"),
            pair_wavelengths_um: axis("wavelengths", "um"),
        };
        for (_, table) in files.gases.iter().filter(|_| has_absorption) {
            coverage.temperatures_k.add(&table.gas, range_of(&table.temperatures_k));
            coverage.pressures_pa.add(&table.gas, range_of(&table.pressures_pa));
            coverage.gas_wavelengths_um.add(&table.gas, range_um(&table.wavenumbers_per_cm));
        }
        for (pair, _, table) in &files.pairs {
            coverage.temperatures_k.add(pair, range_of(&table.temperatures_k));
            coverage.pair_wavelengths_um.add(pair, range_um(&table.wavenumbers_per_cm));
        }
        coverage
    }
}

impl Axis {
    fn add(&mut self, name: &str, range: [f64; 2]) {
        self.tables.push((name.to_owned(), range));
    }

    /// If `wanted` passes any table, words with both ranges: "pressures run from ...".
    pub(super) fn passed_by(&self, wanted: [f64; 2]) -> Option<String> {
        let mut passed: Vec<(String, String)> = Vec::new();
        for (name, held) in &self.tables {
            if wanted[0] < held[0] * (1.0 - ROUNDING) || wanted[1] > held[1] * (1.0 + ROUNDING) {
                let span = self.span(*held);
                match passed.iter_mut().find(|(_, known)| *known == span) {
                    Some((names, _)) => *names = format!("{names}, {name}"),
                    None => passed.push((name.clone(), span)),
                }
            }
        }
        let tables = passed.iter().map(|(names, span)| format!("of {names} from {span}"));
        let tables = tables.reduce(|first, second| format!("{first}, and {second}"))?;
        Some(format!("{} run from {}, and the tables {tables}", self.quantity, self.span(wanted)))
    }

    fn span(&self, range: [f64; 2]) -> String {
        const DIGITS: usize = 4;
        const PLAIN: std::ops::Range<f64> = 1e-2..1e5;
        let [low, high] = range.map(|value| {
            let value = to_digits(value, DIGITS);
            if PLAIN.contains(&value) || value == 0.0 {
                format!("{value}")
            } else {
                format!("{value:e}")
            }
        });
        format!("{low} to {high} {}", self.unit)
    }
}

pub(super) fn range_um(wavenumbers_per_cm: &[f64]) -> [f64; 2] {
    let [low, high] = range_of(wavenumbers_per_cm);
    [UM_PER_CM / high, UM_PER_CM / low]
}
