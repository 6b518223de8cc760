//! Single-precision functions without branches or library calls, so that loops over them
//! vectorise and give the same bits on every processor.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, SQRT_2};

use super::lanes::vectorised;

/// Adding 1.5 * 2^23 rounds to an integer, which is then the low bits of the sum.
const ROUNDER: f32 = 12_582_912.0;
const MANTISSA_BITS: u32 = f32::MANTISSA_DIGITS - 1;

/// Applies `function` to every value with the widest vectors that the processor has.
#[inline(always)]
pub(crate) fn map(values: &[f32], function: impl Fn(f32) -> f32) -> Vec<f32> {
    let mut results = vec![0.0; values.len()];
    vectorised(
        #[inline(always)]
        || {
            for (result, &value) in results.iter_mut().zip(values) {
                *result = function(value);
            }
        },
    );
    results
}

/// e^x = 2^n e^r, with a Taylor series for |r| <= ln(2) / 2. Saturates outside +-87.
#[inline(always)]
pub(crate) fn exp(x: f32) -> f32 {
    const LIMIT: f32 = 87.0;
    /// ln 2 in two parts, the first so short that its multiples are exact.
    const LN_2_HIGH: f32 = 355.0 / 512.0;
    const LN_2_LOW: f32 = (std::f64::consts::LN_2 - LN_2_HIGH as f64) as f32;
    const FACTORIALS: [f32; 8] = [1.0, 1.0, 2.0, 6.0, 24.0, 120.0, 720.0, 5040.0];

    let x = x.clamp(-LIMIT, LIMIT);
    let shifted = x * LOG2_E + ROUNDER;
    let n = shifted - ROUNDER;
    let r = x - n * LN_2_HIGH - n * LN_2_LOW;

    let mut series = 0.0;
    for factorial in FACTORIALS.into_iter().rev() {
        series = series * r + 1.0 / factorial;
    }
    let exponent = shifted.to_bits() << MANTISSA_BITS;
    series * f32::from_bits(exponent.wrapping_add(1.0_f32.to_bits()))
}

/// 2^-x for x >= 0, in half the operations of [`exp`]. From `cutoff` on, which must be below 126,
/// it is exactly zero: products with it then stay clear of the slow subnormal numbers.
#[inline(always)]
pub(crate) fn halvings(x: f32, cutoff: f32) -> f32 {
    /// A minimax fit of 2^-r for |r| <= 1/2, from the highest power down.
    const FIT: [f32; 6] =
        [-0.001_326_472_7, 0.009_671_513, -0.055_507_336, 0.240_222_42, -0.693_146_97, 1.0];

    let shifted = ROUNDER - x;
    let r = x + (shifted - ROUNDER);
    let mut fit = FIT[0];
    for coefficient in &FIT[1..] {
        fit = fit.mul_add(r, *coefficient);
    }
    let power = f32::from_bits(fit.to_bits().wrapping_add(shifted.to_bits() << MANTISSA_BITS));
    if x < cutoff { power } else { 0.0 }
}

/// The logarithm of a positive, normal number: n ln 2 + 2 artanh((m - 1) / (m + 1)), with the
/// mantissa m within a factor of root 2 of one.
#[inline(always)]
pub(crate) fn ln(x: f32) -> f32 {
    const DIVISORS: [f32; 5] = [1.0, 3.0, 5.0, 7.0, 9.0];

    let exponent = x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) as i32 >> MANTISSA_BITS;
    let mantissa = f32::from_bits(x.to_bits().wrapping_sub((exponent << MANTISSA_BITS) as u32));
    let t = (mantissa - 1.0) / (mantissa + 1.0);
    let mut series = 0.0;
    for divisor in DIVISORS.into_iter().rev() {
        series = series * (t * t) + 2.0 / divisor;
    }
    exponent as f32 * LN_2 + t * series
}

/// The arctangent, by its Taylor series after a reduction to |t| <= tan(pi / 8).
#[inline(always)]
pub(crate) fn atan(x: f32) -> f32 {
    const TAN_PI_8: f32 = SQRT_2 - 1.0;
    const TAN_3_PI_8: f32 = SQRT_2 + 1.0;
    const DIVISORS: [f32; 8] = [1.0, -3.0, 5.0, -7.0, 9.0, -11.0, 13.0, -15.0];

    let size = x.abs();
    let (offset, numerator, denominator) = if size > TAN_3_PI_8 {
        (FRAC_PI_2, -1.0, size)
    } else if size > TAN_PI_8 {
        (FRAC_PI_4, size - 1.0, size + 1.0)
    } else {
        (0.0, size, 1.0)
    };
    let t = numerator / denominator;

    let mut series = 0.0;
    for divisor in DIVISORS.into_iter().rev() {
        series = series * (t * t) + 1.0 / divisor;
    }
    (offset + t * series).copysign(x)
}

/// The hyperbolic tangent, to a few roundings of one.
#[inline(always)]
pub(crate) fn tanh(x: f32) -> f32 {
    let decay = exp(-2.0 * x.abs());
    ((1.0 - decay) / (1.0 + decay)).copysign(x)
}

/// The complementary error function, to a few roundings of one (Abramowitz and Stegun, 7.1.26).
#[inline(always)]
pub(crate) fn erfc(x: f32) -> f32 {
    const RATE: f32 = 0.327_591_1;
    /// From the highest power down.
    const FIT: [f32; 5] = [1.061_405_4, -1.453_152_1, 1.421_413_8, -0.284_496_72, 0.254_829_6];

    let t = 1.0 / (1.0 + RATE * x.abs());
    let mut fit = 0.0;
    for coefficient in FIT {
        fit = (fit + coefficient) * t;
    }
    let tail = fit * exp(-x * x);
    if x < 0.0 { 2.0 - tail } else { tail }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_atan_tanh_and_erfc_are_good_to_a_few_roundings() {
        let inputs: Vec<f32> = (-40_000..40_000).map(|step| step as f32 / 499.0).collect();
        let results = map(&inputs, exp).into_iter().zip(map(&inputs, atan));
        for (&x, (exp_x, atan_x)) in inputs.iter().zip(results) {
            assert!((f64::from(tanh(x)) - f64::from(x).tanh()).abs() < 2e-7, "tanh({x})");
            assert!((f64::from(erfc(x)) - libm::erfc(x.into())).abs() < 7e-7, "erfc({x})");
            let x = f64::from(x);
            assert!((f64::from(exp_x) / x.exp() - 1.0).abs() < 2e-7, "exp({x})");
            assert!((f64::from(atan_x) - x.atan()).abs() < 2e-7, "atan({x})");
        }
    }

    #[test]
    fn halvings_are_good_to_a_few_roundings_and_end_at_zero() {
        for x in (0..50_000).map(|step| step as f32 / 499.0) {
            assert!(
                (f64::from(halvings(x, 120.0)) * f64::from(x).exp2() - 1.0).abs() < 3e-7,
                "{x}"
            );
        }
        assert_eq!(
            [0.0, 40.0, 1e30, f32::INFINITY].map(|x| halvings(x, 40.0)),
            [1.0, 0.0, 0.0, 0.0]
        );
    }

    #[test]
    fn logarithms_are_good_to_a_few_roundings() {
        for x in (-8000..8000).map(|step| (step as f32 / 99.0).exp()) {
            let exact = f64::from(x).ln();
            assert!((f64::from(ln(x)) - exact).abs() < 2e-7 * exact.abs().max(1.0), "{x}");
        }
    }

    #[test]
    fn extreme_inputs() {
        assert!(exp(f32::NAN).is_nan() && atan(f32::NAN).is_nan());
        assert_eq!(atan(f32::NEG_INFINITY), -FRAC_PI_2);
        assert!(exp(1e30).is_finite() && exp(-1e30) > 0.0);
    }
}
