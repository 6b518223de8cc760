//! The Debye function, D(z) = (3 / z^3) * integral from 0 to z of t^3 / (e^t - 1) dt.

use std::f64::consts::PI;

use num_dual::DualNum;

use super::lift;
use crate::numerics::polynomial;

/// Below it the power series converges faster, and above it the sum of exponentials.
const SERIES_LIMIT: f64 = 2.0;
/// Terms of the sum of exponentials that are smaller than this are dropped.
const NEGLIGIBLE: f64 = 1e-14;

/// B2, B4 and so on.
const BERNOULLI: [f64; 11] = [
    1.0 / 6.0,
    -1.0 / 30.0,
    1.0 / 42.0,
    -1.0 / 30.0,
    5.0 / 66.0,
    -691.0 / 2730.0,
    7.0 / 6.0,
    -3617.0 / 510.0,
    43867.0 / 798.0,
    -174611.0 / 330.0,
    854513.0 / 138.0,
];

/// The coefficients 3 B_n / ((n + 3) n!) of z^n, for n = 2, 4 and so on.
const SERIES: [f64; BERNOULLI.len()] = {
    let mut coefficients = BERNOULLI;
    let mut factorial = 1.0;
    let mut index = 0;
    while index < coefficients.len() {
        let n = 2.0 * (index + 1) as f64;
        factorial *= n * (n - 1.0);
        coefficients[index] *= 3.0 / ((n + 3.0) * factorial);
        index += 1;
    }
    coefficients
};

pub(super) fn debye<D: DualNum<Primitive = f64> + Copy>(z: D) -> D {
    let x = z.re();
    let decay = (-x).exp();
    let value = if x < SERIES_LIMIT {
        1.0 - 3.0 / 8.0 * x + x * x * polynomial::evaluate(&SERIES, x * x)
    } else {
        3.0 / x.powi(3) * (PI.powi(4) / 15.0 - integral_beyond(x, decay))
    };
    let occupation = decay / (1.0 - decay);
    let slope = 3.0 * (occupation - value / x);
    let curvature = 3.0 * (value / (x * x) - slope / x - occupation * (1.0 + occupation));
    lift(z, [value, slope, curvature])
}

/// The integral from `z` to infinity; `decay` is e^-z.
fn integral_beyond(z: f64, decay: f64) -> f64 {
    let (mut sum, mut k, mut power) = (0.0, 1.0_f64, decay);
    while power > NEGLIGIBLE {
        sum += power * polynomial::evaluate(&[6.0, 6.0, 3.0, 1.0], k * z) / k.powi(4);
        k += 1.0;
        power *= decay;
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_series_match_a_quadrature() {
        for z in [0.05_f64, 1.0, 1.999, 2.001, 7.0, 25.0] {
            let step = z / 200_000.0;
            let midpoints = (0..200_000).map(|index| (f64::from(index) + 0.5) * step);
            let integral: f64 = midpoints.map(|t| t.powi(3) / t.exp_m1() * step).sum();
            assert!((debye(z) * z.powi(3) / 3.0 / integral - 1.0).abs() < 1e-10, "z = {z}");
        }
    }
}
