//! Single-precision functions without branches or library calls, so that loops over them
//! vectorise and give the same bits on every processor.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, LOG2_E, SQRT_2};

use pulp::Arch;

/// Applies `function` to every value with the widest vectors that the processor has.
#[inline(always)]
pub(crate) fn map(values: &[f32], function: impl Fn(f32) -> f32) -> Vec<f32> {
    let mut results = vec![0.0; values.len()];
    Arch::new().dispatch(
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
    /// Adding 1.5 * 2^23 rounds to an integer, which is then the low bits of the sum.
    const ROUNDER: f32 = 12_582_912.0;
    /// ln 2 in two parts, the first so short that its multiples are exact.
    const LN_2_HIGH: f32 = 355.0 / 512.0;
    const LN_2_LOW: f32 = (std::f64::consts::LN_2 - LN_2_HIGH as f64) as f32;
    const FACTORIALS: [f32; 8] = [1.0, 1.0, 2.0, 6.0, 24.0, 120.0, 720.0, 5040.0];
    const MANTISSA_BITS: u32 = f32::MANTISSA_DIGITS - 1;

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_functions_are_good_to_a_few_roundings() {
        let inputs: Vec<f32> = (-40_000..40_000).map(|step| step as f32 / 499.0).collect();
        let results = map(&inputs, exp).into_iter().zip(map(&inputs, atan));
        for (&x, (exp_x, atan_x)) in inputs.iter().zip(results) {
            let x = f64::from(x);
            assert!((f64::from(exp_x) / x.exp() - 1.0).abs() < 2e-7, "exp({x})");
            assert!((f64::from(atan_x) - x.atan()).abs() < 2e-7, "atan({x})");
        }
    }

    #[test]
    fn extreme_inputs() {
        assert!(exp(f32::NAN).is_nan() && atan(f32::NAN).is_nan());
        assert_eq!(atan(f32::NEG_INFINITY), -FRAC_PI_2);
        assert!(exp(1e30).is_finite() && exp(-1e30) > 0.0);
    }
}
