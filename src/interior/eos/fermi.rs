//! The free energy of an ideal electron gas, from the Fermi-Dirac integrals
//! I_j(chi) = integral from 0 to infinity of u^j / (1 + exp(u - chi)) du.

use std::f64::consts::PI;

use num_dual::{Dual64, DualNum};

use super::{Jet, lift};
use crate::numerics::polynomial;
use crate::numerics::roots::{self, Tangent};

/// Above this chi, Sommerfeld's expansion in (pi / chi)^2 is exact to rounding.
const SOMMERFELD_LIMIT: f64 = 80.0;
const SOMMERFELD_HALF: [f64; 4] = [1.0, 1.0 / 8.0, 7.0 / 640.0, 31.0 / 3072.0];
const SOMMERFELD_THREE_HALVES: [f64; 4] = [1.0, 5.0 / 8.0, -7.0 / 384.0, -155.0 / 21504.0];
/// The trapezoid rule's step in sqrt(u), which narrows as the Fermi edge sharpens.
const WIDEST_STEP: f64 = 0.14;
const STEP_TIMES_ROOT_CHI: f64 = 0.28;
/// How far beyond the Fermi edge the integrand matters.
const TAIL_LENGTH: f64 = 45.0;
const RELATIVE_TOLERANCE: f64 = 1e-11;

struct Integrals {
    half: f64,
    three_halves: f64,
    /// d I_{1/2} / d chi.
    half_slope: f64,
}

/// chi - (2/3) I_{3/2} / I_{1/2}, the free energy per electron over kT, given I_{1/2}.
pub(super) fn free_energy_per_electron(half: Jet) -> Jet {
    let y = half.re;
    // The classical and the degenerate limit enclose chi.
    let classical = (2.0 * y / PI.sqrt()).ln();
    let degenerate = (1.5 * y).powf(2.0 / 3.0);
    if !(classical + degenerate).is_finite() {
        return Jet::from(f64::NAN);
    }
    let guess = if y < 1.0 { classical } else { degenerate };
    let tolerance = RELATIVE_TOLERANCE * (1.0 + guess.abs());
    let root = roots::newton([classical - 1.0, degenerate + 1.0], guess, tolerance, |chi| {
        let integrals = Integrals::at(chi);
        let value = (integrals.half / y).ln();
        let slope = integrals.half_slope / integrals.half;
        (Tangent { value, slope }, integrals)
    });
    let Some((chi, integrals)) = root else {
        return Jet::from(f64::NAN);
    };

    let pressure_term = 2.0 / 3.0 * integrals.three_halves / y;
    let slope = pressure_term / y;
    let curvature = (1.0 / integrals.half_slope - 2.0 * slope) / y;
    lift(half, [chi - pressure_term, slope, curvature])
}

impl Integrals {
    fn at(chi: f64) -> Self {
        if chi > SOMMERFELD_LIMIT { Self::degenerate(chi) } else { Self::by_quadrature(chi) }
    }

    fn degenerate(chi: f64) -> Self {
        let (half, half_slope) = num_dual::first_derivative(
            |chi: Dual64| {
                let series = polynomial::evaluate(&SOMMERFELD_HALF, (chi / PI).powi(-2));
                chi * chi.sqrt() * series * (2.0 / 3.0)
            },
            chi,
        );
        let series = polynomial::evaluate(&SOMMERFELD_THREE_HALVES, (PI / chi).powi(2));
        let three_halves = 2.0 / 5.0 * chi * chi * chi.sqrt() * series;
        Self { half, three_halves, half_slope }
    }

    /// With u = v^2 the integrands are smooth and even, so the trapezoid rule converges fast.
    fn by_quadrature(chi: f64) -> Self {
        let edge = chi.max(0.0);
        let step = WIDEST_STEP.min(STEP_TIMES_ROOT_CHI / edge.sqrt());
        let node_count = ((edge + TAIL_LENGTH).sqrt() / step) as u32;
        let mut sums = Self { half: 0.0, three_halves: 0.0, half_slope: 0.0 };
        // exp(u - chi) by a recurrence, since the second difference of u is constant.
        let mut boltzmann = (-chi).exp();
        let mut growth = step.powi(2).exp();
        let acceleration = growth.powi(2);
        for node in 1..=node_count {
            boltzmann *= growth;
            growth *= acceleration;
            let u = (f64::from(node) * step).powi(2);
            let occupation = 1.0 / (1.0 + boltzmann);
            let term = 2.0 * step * u * occupation;
            sums.half += term;
            sums.three_halves += term * u;
            sums.half_slope += term * (1.0 - occupation);
        }
        sums
    }
}
