//! Solids. Each law gives the pressure P(V, T) and a heat capacity; the rest follows:
//!
//! K_T = -V dP/dV,  alpha = (dP/dT) / K_T,  C_P = C_V + alpha^2 K_T V T

use num_dual::{Dual64, DualNum};

use super::debye::debye;
use crate::interior::constants::{GAS_CONSTANT, GPA};
use crate::numerics::roots::{self, Tangent};

const REFERENCE_TEMPERATURE_K: f64 = 300.0;
/// Bounds on ln(V0 / V). The upper one stops short of where Birch-Murnaghan turns over.
const COMPRESSIONS: [f64; 2] = [-0.7, 3.2];
const COMPRESSION_TOLERANCE: f64 = 1e-10;
/// A typical solid's K and K', for a first guess by Murnaghan's law.
const TYPICAL_MODULUS_PA: f64 = 170.0 * GPA;
const TYPICAL_MODULUS_SLOPE: f64 = 3.7;

/// One end member.
pub(in crate::interior) struct Solid {
    pub name: &'static str,
    pub molar_mass_kg: f64,
    /// The density at which the law's volume ratio x = V / V0 is one.
    pub reference_density_kg_m3: f64,
    pub atoms_per_formula: f64,
    pub law: Law,
}

pub(in crate::interior) enum Law {
    /// Birch-Murnaghan, with a volume and a modulus that depend on temperature.
    Expanding {
        cold: Stiffness,
        /// a and b in alpha = a + b T.
        expansivity: [f64; 2],
        modulus_pa_per_k: f64,
    },
    /// Birch-Murnaghan, with Debye phonons and perhaps conduction electrons.
    BirchMurnaghanDebye { cold: Stiffness, phonons: Phonons, electrons: Option<Electrons> },
    /// Holzapfel's form, which tends to a gas of this many electrons, with Debye phonons.
    HolzapfelDebye { cold: Stiffness, electrons_per_formula: f64, phonons: Phonons },
    /// Iron at super-Earth pressures.
    HakimIron,
}

/// The bulk modulus at zero pressure, and its derivative by pressure.
#[derive(Clone, Copy)]
pub(in crate::interior) struct Stiffness {
    pub modulus_pa: f64,
    pub modulus_slope: f64,
}

/// gamma = gamma0 x^q, and theta = theta0 exp((gamma0 - gamma) / q).
#[derive(Clone, Copy)]
pub(in crate::interior) struct Phonons {
    pub theta0_k: f64,
    pub gamma0: f64,
    pub q: f64,
}

/// C_V = beta0 x^exponent T, with a constant Gruneisen parameter.
pub(in crate::interior) struct Electrons {
    pub beta0_j_kg_k2: f64,
    pub exponent: f64,
    pub gamma: f64,
}

/// Molar quantities, which add up in a mixture.
#[derive(Debug, Clone, Copy, Default)]
pub(in crate::interior) struct MolarState {
    pub volume_m3: f64,
    /// alpha V, or dV/dT at constant pressure.
    pub expansion_m3_per_k: f64,
    pub c_p_j_per_k: f64,
}

/// One part's share of the pressure and of the molar C_V.
#[derive(Clone, Copy)]
struct Response {
    pressure_pa: Dual64,
    c_v: f64,
}

impl Solid {
    /// The stable root, if there is one. `guess_m3` only saves time.
    pub(in crate::interior) fn state(
        &self,
        pressure_pa: f64,
        temperature_k: f64,
        guess_m3: Option<f64>,
    ) -> Option<MolarState> {
        let guess = match guess_m3 {
            Some(volume_m3) => (self.reference_volume_m3() / volume_m3).ln(),
            None => {
                let stiffening = TYPICAL_MODULUS_SLOPE * pressure_pa / TYPICAL_MODULUS_PA;
                stiffening.ln_1p() / TYPICAL_MODULUS_SLOPE
            }
        };
        let (compression, modulus_pa) =
            roots::newton(COMPRESSIONS, guess, COMPRESSION_TOLERANCE, |at| {
                let compression = Dual64::from(at).derivative();
                let found = self.response(compression, temperature_k.into()).pressure_pa;
                // Where the solid is unstable, any stable root is further compressed.
                let value =
                    if found.eps > 0.0 { found.re - pressure_pa } else { f64::NEG_INFINITY };
                (Tangent { value, slope: found.eps }, found.eps)
            })?;

        let heated = self.response(compression.into(), Dual64::from(temperature_k).derivative());
        let volume_m3 = self.reference_volume_m3() * (-compression).exp();
        let expansion_m3_per_k = volume_m3 * heated.pressure_pa.eps / modulus_pa;
        let c_p_j_per_k = match self.law {
            // This law has no thermal model, so it takes Dulong and Petit's value.
            Law::Expanding { .. } => self.classical_heat_capacity(),
            _ => heated.c_v + expansion_m3_per_k * heated.pressure_pa.eps * temperature_k,
        };
        Some(MolarState { volume_m3, expansion_m3_per_k, c_p_j_per_k })
    }

    fn reference_volume_m3(&self) -> f64 {
        self.molar_mass_kg / self.reference_density_kg_m3
    }

    fn classical_heat_capacity(&self) -> f64 {
        3.0 * self.atoms_per_formula * GAS_CONSTANT
    }

    /// `compression` is ln(V0 / V).
    fn response(&self, compression: Dual64, temperature_k: Dual64) -> Response {
        let volume_m3 = (-compression).exp() * self.reference_volume_m3();
        let heating_k = temperature_k - REFERENCE_TEMPERATURE_K;
        let half_square_k2 = (temperature_k.powi(2) - REFERENCE_TEMPERATURE_K.powi(2)) * 0.5;
        match &self.law {
            Law::Expanding { cold, expansivity: [a, b], modulus_pa_per_k } => {
                let expansion = heating_k * *a + half_square_k2 * *b;
                let softening = heating_k * (modulus_pa_per_k / cold.modulus_pa) + 1.0;
                let pressure_pa = cold.birch_murnaghan(compression + expansion) * softening;
                Response { pressure_pa, c_v: 0.0 }
            }
            Law::BirchMurnaghanDebye { cold, phonons, electrons } => {
                let mut response = self.phonons(phonons, compression, volume_m3, temperature_k);
                response.pressure_pa += cold.birch_murnaghan(compression);
                if let Some(electrons) = electrons {
                    let beta0 = electrons.beta0_j_kg_k2 * self.molar_mass_kg;
                    let beta = (-compression * electrons.exponent).exp() * beta0;
                    response.pressure_pa += beta * half_square_k2 / volume_m3 * electrons.gamma;
                    response.c_v += beta.re * temperature_k.re;
                }
                response
            }
            Law::HolzapfelDebye { cold, electrons_per_formula, phonons } => {
                let mut response = self.phonons(phonons, compression, volume_m3, temperature_k);
                let curve = Holzapfel::toward_fermi_gas(
                    cold,
                    electrons_per_formula / self.reference_volume_m3(),
                );
                response.pressure_pa += curve.pressure_pa(compression);
                response
            }
            Law::HakimIron => hakim_iron(compression, volume_m3, temperature_k),
        }
    }

    /// The Mie-Gruneisen-Debye pressure, counted from the reference temperature.
    fn phonons(
        &self,
        phonons: &Phonons,
        compression: Dual64,
        volume_m3: Dual64,
        temperature_k: Dual64,
    ) -> Response {
        let gamma = (-compression * phonons.q).exp() * phonons.gamma0;
        let theta_k = ((-gamma + phonons.gamma0) / phonons.q).exp() * phonons.theta0_k;
        let z = theta_k / temperature_k;
        let warm = debye(z);
        let cold = debye(theta_k / REFERENCE_TEMPERATURE_K);
        let classical = self.classical_heat_capacity();
        let energy_j = (temperature_k * warm - cold * REFERENCE_TEMPERATURE_K) * classical;
        Response {
            pressure_pa: gamma * energy_j / volume_m3,
            c_v: classical * (4.0 * warm.re - 3.0 * z.re / z.re.exp_m1()),
        }
    }
}

impl Stiffness {
    /// The third-order Birch-Murnaghan pressure.
    fn birch_murnaghan(&self, compression: Dual64) -> Dual64 {
        let inverse_length = (compression / 3.0).exp();
        let strain = inverse_length.powi(2) - 1.0;
        let third_order = strain * (0.75 * (self.modulus_slope - 4.0)) + 1.0;
        inverse_length.powi(5) * strain * third_order * (1.5 * self.modulus_pa)
    }
}

/// P = 3 K y^-5 (1 - y) exp(c0 (1 - y)) (1 + c2 y (1 - y)), with y^3 = V / V0.
struct Holzapfel {
    modulus_pa: f64,
    c0: f64,
    c2: f64,
}

impl Holzapfel {
    fn toward_fermi_gas(cold: &Stiffness, electron_mol_per_m3: f64) -> Self {
        /// The pressure of a Fermi gas of one mole of electrons in a cubic centimetre.
        const FERMI_GAS_PA: f64 = 1003.6 * GPA;
        const M3_PER_CM3: f64 = 1e-6;

        let fermi_gas_pa = FERMI_GAS_PA * (electron_mol_per_m3 * M3_PER_CM3).powf(5.0 / 3.0);
        let c0 = -(3.0 * cold.modulus_pa / fermi_gas_pa).ln();
        let c2 = 1.5 * (cold.modulus_slope - 3.0) - c0;
        Self { modulus_pa: cold.modulus_pa, c0, c2 }
    }

    fn pressure_pa(&self, compression: Dual64) -> Dual64 {
        let y = (-compression / 3.0).exp();
        let shortening = -y + 1.0;
        let shape = (shortening * self.c0).exp() * (y * shortening * self.c2 + 1.0);
        y.powi(-5) * shortening * shape * (3.0 * self.modulus_pa)
    }
}

/// The cold curve of Hakim et al. (2018), with the Einstein and anharmonic terms of Bouchet et
/// al. (2013).
fn hakim_iron(compression: Dual64, volume_m3: Dual64, temperature_k: Dual64) -> Response {
    const REFERENCE_PRESSURE_PA: f64 = 234.4 * GPA;
    const COLD_CURVE: Holzapfel = Holzapfel { modulus_pa: 1145.7 * GPA, c0: 3.19, c2: -2.40 };
    const THERMAL_VOLUME_M3: f64 = 6.29027e-6;
    const THETA0_K: f64 = 44.574;
    const GAMMA_LIMIT: f64 = 0.827;
    const GAMMA_EXCESS: f64 = 0.581;
    const GAMMA_EXPONENT: f64 = 0.826;
    const ANHARMONICITY_PER_K: f64 = 2.121e-4;
    const ANHARMONIC_EXPONENT: f64 = 1.891;

    let ln_z = (volume_m3 / THERMAL_VOLUME_M3).ln();
    let excess = (ln_z * GAMMA_EXPONENT).exp() * GAMMA_EXCESS;
    let ln_theta_ratio = (-excess + GAMMA_EXCESS) / GAMMA_EXPONENT - ln_z * GAMMA_LIMIT;
    let theta_k = ln_theta_ratio.exp() * THETA0_K;
    let u = theta_k / temperature_k;
    let occupation = u.exp_m1().recip();
    let anharmonicity = (ln_z * ANHARMONIC_EXPONENT).exp() * ANHARMONICITY_PER_K * temperature_k;

    let harmonic_k = (excess + GAMMA_LIMIT) * theta_k * (occupation + 0.5);
    let anharmonic_k = anharmonicity * temperature_k * (0.5 * ANHARMONIC_EXPONENT);
    let thermal_pa = (harmonic_k + anharmonic_k) / volume_m3 * (3.0 * GAS_CONSTANT);
    let einstein = u.re.powi(2) * occupation.re * (1.0 + occupation.re);
    Response {
        pressure_pa: COLD_CURVE.pressure_pa(compression) + thermal_pa + REFERENCE_PRESSURE_PA,
        c_v: 3.0 * GAS_CONSTANT * (einstein + anharmonicity.re),
    }
}
