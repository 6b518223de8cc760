//! The end members of the mantle and the core. `docs/interior.md` says how sure each value is.

use super::solid::{Electrons, Law, Phonons, Solid, Stiffness};
use crate::interior::constants::GPA;
use crate::interior::constants::molar_mass::{FE, FEO, MGO, S, SIO2};

// The mantle follows Sotin et al. (2007). A mineral's two end members share their law.

const OLIVINE: Law = Law::Expanding {
    cold: stiffness(128.0, 4.3),
    expansivity: [2.832e-5, 7.58e-9],
    modulus_pa_per_k: -0.016 * GPA,
};
const PYROXENE: Law = Law::Expanding {
    cold: stiffness(111.0, 7.0),
    expansivity: [2.86e-5, 7.2e-9],
    modulus_pa_per_k: 0.0,
};
const PEROVSKITE: Law = Law::BirchMurnaghanDebye {
    cold: stiffness(263.0, 3.9),
    phonons: Phonons { theta0_k: 1017.0, gamma0: 1.96, q: 2.5 },
    electrons: None,
};
const OXIDE: Law = Law::BirchMurnaghanDebye {
    cold: stiffness(157.0, 4.4),
    phonons: Phonons { theta0_k: 430.0, gamma0: 1.45, q: 3.0 },
    electrons: None,
};

/// Fei et al. (2016).
const FEI_IRON: Law = Law::BirchMurnaghanDebye {
    cold: stiffness(172.7, 4.79),
    phonons: Phonons { theta0_k: 422.0, gamma0: 1.74, q: 0.78 },
    electrons: Some(Electrons { beta0_j_kg_k2: 0.07, exponent: 1.34, gamma: 2.0 }),
};
const HAKIM_VOLUME_M3: f64 = 4.28575e-6;

/// The cold part is from Hakim et al. (2018), and the phonons from Alibert (2014).
const IRON_SULPHIDE: Law = Law::HolzapfelDebye {
    cold: stiffness(144.3, 4.79),
    electrons_per_formula: 42.0,
    phonons: Phonons { theta0_k: 998.0, gamma0: 1.36, q: 0.91 },
};

#[rustfmt::skip]
pub(in crate::interior) static UPPER_MANTLE: [Solid; 4] = [
    solid("forsterite",    2.0 * MGO + SIO2,   3222.0, 7.0,  OLIVINE),
    solid("fayalite",      2.0 * FEO + SIO2,   4404.0, 7.0,  OLIVINE),
    solid("enstatite",     2.0 * (MGO + SIO2), 3215.0, 10.0, PYROXENE),
    solid("ferrosilite",   2.0 * (FEO + SIO2), 4014.0, 10.0, PYROXENE),
];

#[rustfmt::skip]
pub(in crate::interior) static LOWER_MANTLE: [Solid; 4] = [
    solid("mg_perovskite", MGO + SIO2, 4108.0, 5.0, PEROVSKITE),
    solid("fe_perovskite", FEO + SIO2, 5178.0, 5.0, PEROVSKITE),
    solid("periclase",     MGO,        3584.0, 2.0, OXIDE),
    solid("wuestite",      FEO,        5864.0, 2.0, OXIDE),
];

pub(in crate::interior) static SHALLOW_CORE: [Solid; 2] =
    [solid("fe_fei", FE, 8269.5, 1.0, FEI_IRON), FES];

pub(in crate::interior) static DEEP_CORE: [Solid; 2] =
    [solid("fe_hakim", FE, FE / HAKIM_VOLUME_M3, 1.0, Law::HakimIron), FES];

const FES: Solid = solid("fes", FE + S, 6118.0, 2.0, IRON_SULPHIDE);

const fn stiffness(modulus_gpa: f64, modulus_slope: f64) -> Stiffness {
    Stiffness { modulus_pa: modulus_gpa * GPA, modulus_slope }
}

const fn solid(
    name: &'static str,
    molar_mass_kg: f64,
    reference_density_kg_m3: f64,
    atoms_per_formula: f64,
    law: Law,
) -> Solid {
    Solid { name, molar_mass_kg, reference_density_kg_m3, atoms_per_formula, law }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_solid_matches_an_independent_code() {
        let all = [&UPPER_MANTLE[..], &LOWER_MANTLE, &SHALLOW_CORE, &DEEP_CORE];
        for row in include_str!("../../../tests/data/eos_solids.csv").lines().skip(1) {
            let fields: Vec<&str> = row.split(',').collect();
            let number = |index: usize| fields[index].parse::<f64>().unwrap();
            let solid = all.into_iter().flatten().find(|solid| solid.name == fields[0]).unwrap();
            let state = solid.state(number(1), number(2), None).unwrap();
            for (got, want, tolerance) in [
                (solid.molar_mass_kg / state.volume_m3, number(3), 1e-7),
                (state.expansion_m3_per_k / state.volume_m3, number(5), 1e-5),
                (state.c_p_j_per_k / solid.molar_mass_kg, number(6), 1e-5),
            ] {
                assert!((got / want - 1.0).abs() < tolerance, "{got} in {row}");
            }
        }
    }

    #[test]
    fn a_solid_too_hot_to_exist_has_no_state() {
        assert!(SHALLOW_CORE[0].state(1e5, 15_000.0, None).is_none());
    }
}
