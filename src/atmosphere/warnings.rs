//! Where a model reaches beyond its tables, or rests on an assumption.

use super::binning::Binning;
use super::column::Structure;
use super::coverage::{Coverage, range_um};
use super::parameters::Parameters;
use crate::error::rounded;
use crate::numerics::order::range_of;

/// One for each axis along which the prior passes a table.
pub(super) fn of_tables(
    coverage: &Coverage,
    structure: &Structure,
    parameters: &Parameters,
    wavenumbers_per_cm: &[f64],
) -> impl Iterator<Item = String> {
    const HELD: &str = "values are held at the edge";
    let Structure { profile, levels, planet, .. } = structure;
    let wavelengths_um = range_um(wavenumbers_per_cm);
    let reaches = [
        (&coverage.temperatures_k, profile.range_k(parameters, levels, planet), HELD),
        (&coverage.pressures_pa, range_of(&levels.pressures_pa), HELD),
        (&coverage.gas_wavelengths_um, wavelengths_um, "they absorb nothing"),
        (&coverage.pair_wavelengths_um, wavelengths_um, HELD),
    ];
    reaches.into_iter().filter_map(|(axis, wanted, outcome)| {
        Some(format!("the model's {}; beyond that, {outcome}", axis.passed_by(wanted)?))
    })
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
