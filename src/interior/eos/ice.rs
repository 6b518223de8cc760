//! The free energy of ices VII and X (French & Redmer 2015, PRB 91, 014308; the HSE set):
//! electronic ground state, nuclear zero-point motion and thermal motion, each in kJ/g.

use num_dual::DualNum;

use super::Jet;
use super::debye::debye;
use crate::numerics::polynomial;

const J_KG_PER_KJ_G: f64 = 1e6;

const ELECTRONIC_IN_DENSITY: [f64; 4] = [-16.8923, -85.0197, 8.33865, -0.150425];
const ELECTRONIC_IN_LN_DENSITY: [f64; 3] = [0.0, 59.9442, 38.2224];

const ZERO_POINT_IN_DENSITY: [f64; 3] = [2.08, 0.272, 0.096];
/// The part of the zero-point energy that is lost between ice VII and ice X.
const TRANSITION_HEIGHT: f64 = 0.788;
const TRANSITION_RATE: f64 = 2.54e-5;
const TRANSITION_POWER: i32 = 10;

const DEBYE_TEMPERATURE_K: f64 = 700.0;
const EINSTEIN_TEMPERATURES_K: [f64; 4] = [1000.0, 2000.0, 4000.0, 8000.0];
/// For each power of the cube root of density, the weights of the Debye and Einstein terms.
#[rustfmt::skip]
const THERMAL_TERMS: [(i32, f64, [f64; 4]); 3] = [
    (-4,  6.869192e-3, [-2.604037e-2,  6.721305e-2, -1.178112e-1,  1.206828e-1]),
    (-3, -3.919234e-3, [ 2.104060e-2, -1.158057e-1,  1.754266e-1, -1.910820e-1]),
    (-2,  6.790631e-5, [-1.515928e-3,  5.234025e-2, -6.213482e-2,  7.712887e-2]),
];

/// The specific Helmholtz free energy, J/kg.
pub(super) fn free_energy(density_g_cm3: Jet, temperature_k: Jet) -> Jet {
    let electronic = polynomial::evaluate(&ELECTRONIC_IN_DENSITY, density_g_cm3)
        + polynomial::evaluate(&ELECTRONIC_IN_LN_DENSITY, density_g_cm3.ln());
    let transition = (density_g_cm3.powi(TRANSITION_POWER) * -TRANSITION_RATE).exp();
    let zero_point = polynomial::evaluate(&ZERO_POINT_IN_DENSITY, density_g_cm3)
        + transition * TRANSITION_HEIGHT;
    (electronic + zero_point + thermal(density_g_cm3, temperature_k)) * J_KG_PER_KJ_G
}

fn thermal(density_g_cm3: Jet, temperature_k: Jet) -> Jet {
    let reduced = |characteristic_k: f64| temperature_k.recip() * characteristic_k;
    let oscillator = |characteristic_k: f64| (-(-reduced(characteristic_k)).exp()).ln_1p();
    let debye_term = oscillator(DEBYE_TEMPERATURE_K) * 3.0 - debye(reduced(DEBYE_TEMPERATURE_K));
    let einstein_terms = EINSTEIN_TEMPERATURES_K.map(oscillator);

    let cube_root = density_g_cm3.cbrt();
    let mut sum = Jet::from(0.0);
    for (power, debye_weight, einstein_weights) in THERMAL_TERMS {
        let mut modes = debye_term * debye_weight;
        for (term, weight) in einstein_terms.into_iter().zip(einstein_weights) {
            modes += term * weight;
        }
        sum += cube_root.powi(power) * modes;
    }
    temperature_k * sum
}
