//! The free energy of fluid water (Mazevet et al. 2019, A&A 621, A128), in that paper's atomic
//! units. It blends a molecular liquid with a plasma:
//!
//! f = (R T / 6 g) [F_id + w F_mol + (1 - w) F_e + F_T - S_0]

use std::f64::consts::{PI, TAU};

use num_dual::DualNum;

use super::{Jet, fermi};

const HARTREE_K: f64 = 315_774.6;
/// One atomic mass unit per cubic Bohr radius.
const UNIT_DENSITY_G_CM3: f64 = 11.20587;
const ATOMIC_MASS_IN_ELECTRON_MASSES: f64 = 1_822.888_48;
const GAS_CONSTANT_J_KMOL_K: f64 = 8314.47;
const ATOMS_PER_MOLECULE: f64 = 3.0;
const MOLECULAR_MASS: f64 = 18.0;
const MEAN_ATOMIC_MASS: f64 = MOLECULAR_MASS / ATOMS_PER_MOLECULE;
const MEAN_NUCLEAR_CHARGE: f64 = 10.0 / ATOMS_PER_MOLECULE;
const CRITICAL_TEMPERATURE: f64 = 0.00205;
/// It shifts the entropy and nothing else.
const ENTROPY_OFFSET: f64 = 4.9;

/// The specific Helmholtz free energy, J/kg.
pub(super) fn free_energy(density_g_cm3: Jet, temperature_k: Jet) -> Jet {
    const BLEND_PER_DENSITY: f64 = 0.4;
    const BLEND_PER_TEMPERATURE: f64 = 90.0;

    let t = temperature_k / HARTREE_K;
    let atoms = density_g_cm3 / (MEAN_ATOMIC_MASS * UNIT_DENSITY_G_CM3);
    let molecules = atoms / ATOMS_PER_MOLECULE;
    let blend = density_g_cm3 * BLEND_PER_DENSITY + t * BLEND_PER_TEMPERATURE;
    let molecular_share = (blend.powi(4) + 1.0).recip();

    let per_atom = ideal(molecules, t)
        + molecular_share * molecular(molecules, t)
        + (-molecular_share + 1.0) * electronic(atoms, t)
        + thermal_correction(t)
        - ENTROPY_OFFSET;
    temperature_k * per_atom * (GAS_CONSTANT_J_KMOL_K / MEAN_ATOMIC_MASS)
}

fn ideal(molecules: Jet, t: Jet) -> Jet {
    let wavelength_squared = t.recip() * (TAU / (MOLECULAR_MASS * ATOMIC_MASS_IN_ELECTRON_MASSES));
    ((molecules * wavelength_squared.powf(1.5)).ln() - 1.0) / ATOMS_PER_MOLECULE
}

/// A van der Waals liquid, with one more term for repulsion.
fn molecular(molecules: Jet, t: Jet) -> Jet {
    const ATTRACTION: f64 = 2.357;
    const EXCLUDED_VOLUME: f64 = 340.8;
    const REPULSION_TEMPERATURE: f64 = 0.001_237_97;
    const REPULSION_EXPONENT: f64 = 2.384;

    let packing = molecules * EXCLUDED_VOLUME;
    let cold_stiffening = (t / REPULSION_TEMPERATURE).powf(-REPULSION_EXPONENT) + 1.0;
    let repulsion = packing + packing.powf(1.5) * cold_stiffening * (2.0 / 3.0);
    (repulsion - molecules / t * ATTRACTION) / ATOMS_PER_MOLECULE
}

/// An ideal gas of the electrons that are effectively free.
fn electronic(atoms: Jet, t: Jet) -> Jet {
    const CHARGE_FIT: [f64; 5] = [2.35, 0.09, 5.9, 3.78, 17.0];
    let [c1, c2, c3, c4, c5] = CHARGE_FIT;

    let r_s = (atoms * (4.0 / 3.0 * PI * MEAN_NUCLEAR_CHARGE)).recip().cbrt();
    let coupling = (r_s * t).recip();
    let dense_term = r_s * c1 / ((r_s * coupling.sqrt()).recip() * c2 + 1.0);
    let dilute_term = r_s.powf(c4) * c3 / (coupling.recip() * c5 + 1.0).powf(1.5);
    let charge = (dense_term + dilute_term + 1.0).recip() * MEAN_NUCLEAR_CHARGE;

    let fermi_half = (t / TAU).powf(-1.5) * atoms * charge * (PI.sqrt() / 4.0);
    charge * fermi::free_energy_per_electron(fermi_half)
}

/// Fitted to the heat capacity. The bracket is added: with the minus sign of early versions,
/// its derivative gives the wrong c_v.
fn thermal_correction(t: Jet) -> Jet {
    const HEAT_CAPACITY_FIT: [f64; 5] = [0.019, 2.5, 0.0069, 0.0031, 0.00558];
    let [c1, c2, c3, c4, c5] = HEAT_CAPACITY_FIT;

    let tau = t / CRITICAL_TEMPERATURE;
    let bracket = tau.powi(-2).ln_1p() * c3 + tau.atan() * c4;
    (tau * c1).powf(-c2).ln_1p() + bracket / CRITICAL_TEMPERATURE - t.recip() * c5
}
