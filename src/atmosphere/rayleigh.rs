//! Rayleigh scattering, with the coefficients that TauREx 3 uses.
//!
//! H2 and He are series in the wavelength. The others follow from the refractive index m at
//! Loschmidt's density n, and the King factor F:
//!
//! ```text
//! sigma = 24 pi^3 F ((m^2 - 1) / (n (m^2 + 2)))^2 / wavelength^4
//! ```

use std::f64::consts::PI;

use super::constants::{METRES_PER_UM, UM_PER_CM};

const LOSCHMIDT_PER_M3: f64 = 2.686_780_5e25;
const ANGSTROMS_PER_CM: f64 = 1e8;

/// Strengths and poles, in um^-2, of the terms of m - 1.
const O2_TERMS: [(f64, f64); 1] = [(9.708931e-3, 75.4)];
const H2O_TERMS: [(f64, f64); 2] = [(5.792105e-2, 238.0185), (1.67917e-3, 57.362)];
const CO2_TERMS: [(f64, f64); 5] = [
    (6.991e-2, 166.175),
    (1.4472e-3, 79.609),
    (6.42941e-5, 56.3064),
    (5.21306e-5, 46.0196),
    (1.46847e-6, 0.0584738),
];

/// The cross-section of one molecule, or `None` for a gas with no formula.
pub(super) fn cross_section_m2(gas: &str, wavenumber_per_cm: f64) -> Option<f64> {
    let per_cm2 = wavenumber_per_cm.powi(2);
    let per_um2 = per_cm2 / UM_PER_CM.powi(2);
    let per_angstrom2 = per_cm2 / ANGSTROMS_PER_CM.powi(2);
    let series = |scale: f64, [first, second]: [f64; 2]| {
        scale * per_angstrom2.powi(2) * (1.0 + per_angstrom2 * (first + per_angstrom2 * second))
    };
    let poles = |terms: &[(f64, f64)]| -> f64 {
        terms.iter().map(|(strength, pole)| strength / (pole - per_um2)).sum()
    };

    let (refractivity, king_factor) = match gas {
        "H2" => return Some(series(8.14e-17, [1.572e6, 1.981e12])),
        "He" => return Some(series(5.484e-18, [2.44e5, 0.0])),
        "N2" => (1e-8 * (6498.2 + 3.0743305e14 / (1.44e10 - per_cm2)), 1.034 + 3.17e-12 * per_cm2),
        "O2" => (1.181494e-4 + poles(&O2_TERMS), 1.096),
        "CO2" => (poles(&CO2_TERMS), 1.1364),
        "CH4" => (1e-8 * (46662.0 + 4.02e-6 * per_cm2), 1.0),
        "CO" => (3.27e-4 * (1.0 + 8.1e-3 * per_um2), 1.016),
        "NH3" => (3.7e-4 * (1.0 + 1.2e-2 * per_um2), 1.0),
        "H2O" => (0.85 * poles(&H2O_TERMS), 6.51 / 4.81),
        _ => return None,
    };
    // This form of (m^2 - 1) / (m^2 + 2) stays finite on a pole.
    let polarisability_m3 = (1.0 - 3.0 / ((1.0 + refractivity).powi(2) + 2.0)) / LOSCHMIDT_PER_M3;
    let per_m2 = per_um2 / METRES_PER_UM.powi(2);
    Some(24.0 * PI.powi(3) * king_factor * (polarisability_m3 * per_m2).powi(2))
}
