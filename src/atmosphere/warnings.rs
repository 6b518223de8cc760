//! Where a model reaches beyond its tables, or rests on an assumption.

use super::absorbers::Files;
use super::binning::Binning;
use super::constants::UM_PER_CM;
use crate::error::rounded;

/// Tables are often stored in single precision.
const ROUNDING: f64 = 1e-6;

/// What the prior allows, each from least to greatest.
pub(super) struct Reach {
    pub temperatures_k: [f64; 2],
    pub pressures_pa: [f64; 2],
    pub wavenumbers_per_cm: [f64; 2],
}

pub(super) fn ends(values: &[f64]) -> [f64; 2] {
    let (first, last) = (values[0], values[values.len() - 1]);
    [first.min(last), first.max(last)]
}

/// One for each range that is passed, with the names of all tables that have it.
pub(super) fn of_tables(files: &Files, has_absorption: bool, reach: &Reach) -> Vec<String> {
    const HELD: &str = "beyond that, values are held at the edge";
    let in_um = |[low, high]: [f64; 2]| [UM_PER_CM / high, UM_PER_CM / low];
    let wavelengths_um = in_um(reach.wavenumbers_per_cm);
    let mut passed: Vec<(Vec<&str>, [String; 2])> = Vec::new();
    let mut compare =
        |name, what: &str, unit: &str, wanted: [f64; 2], held: [f64; 2], outcome: &str| {
            if wanted[0] < held[0] * (1.0 - ROUNDING) || wanted[1] > held[1] * (1.0 + ROUNDING) {
                let before = format!(
                    "the model's {what} run from {}, and the tables of",
                    span(wanted, unit)
                );
                let words = [before, format!("from {}; {outcome}", span(held, unit))];
                match passed.iter_mut().find(|(_, known)| *known == words) {
                    Some((names, _)) => names.push(name),
                    None => passed.push((vec![name], words)),
                }
            }
        };

    for (_, table) in files.gases.iter().filter(|_| has_absorption) {
        let gas = table.gas.as_str();
        compare(gas, "temperatures", "K", reach.temperatures_k, ends(&table.temperatures_k), HELD);
        compare(gas, "pressures", "Pa", reach.pressures_pa, ends(&table.pressures_pa), HELD);
        let covered_um = in_um(ends(&table.wavenumbers_per_cm));
        compare(
            gas,
            "wavelengths",
            "um",
            wavelengths_um,
            covered_um,
            "beyond that, they absorb nothing",
        );
    }
    for (pair, _, table) in &files.pairs {
        compare(pair, "temperatures", "K", reach.temperatures_k, ends(&table.temperatures_k), HELD);
        compare(
            pair,
            "wavelengths",
            "um",
            wavelengths_um,
            in_um(ends(&table.wavenumbers_per_cm)),
            HELD,
        );
    }
    passed
        .into_iter()
        .map(|(names, [before, after])| format!("{before} {} {after}", names.join(", ")))
        .collect()
}

pub(super) fn of_bins(binning: &Binning) -> Vec<String> {
    let mut warnings = Vec::new();
    if binning.inferred_widths > 0 {
        warnings.push(format!(
            "{} bins were given no width, and reach halfway to their neighbours",
            binning.inferred_widths
        ));
    }
    if let Some(first) = binning.unresolved().next() {
        warnings.push(format!(
            "{} bins, the first at {} um, are narrower than the opacity tables resolve; use finer \
             tables, or wider bins",
            binning.unresolved().count(),
            rounded(binning.bins_um[first][0])
        ));
    }
    warnings
}

fn span(range: [f64; 2], unit: &str) -> String {
    const PLAIN: std::ops::Range<f64> = 1e-2..1e5;
    let [low, high] = range.map(|value| {
        let value: f64 = format!("{value:.3e}").parse().unwrap_or(value);
        if PLAIN.contains(&value) || value == 0.0 {
            format!("{value}")
        } else {
            format!("{value:e}")
        }
    });
    format!("{low} to {high} {unit}")
}
