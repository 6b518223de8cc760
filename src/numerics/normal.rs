//! The standard normal distribution.

use std::f64::consts::{LN_2, SQRT_2};

use ndarray::Array2;
use rand::Rng;
use rand_distr::StandardNormal;
use statrs::function::erf::erfc_inv;

use super::memory;
use crate::error::Result;

/// ln(2 pi) / 2.
pub(crate) const HALF_LN_TWO_PI: f64 = 0.918_938_533_204_672_8;

/// Beyond this, the unit cube's coordinates lose their digits.
pub(crate) const LARGEST_Z: f64 = 7.0;
/// Beyond this, the tail's mass comes near underflow, and its asymptotic series is exact.
const FAR_DEVIATE: f64 = 35.0;
const SERIES_TERMS: u32 = 6;
/// Newton's method starts within 0.4 % of a far deviate, and each step doubles its digits.
const NEWTON_STEPS: usize = 4;

pub(crate) fn draw(stream: &mut impl Rng) -> f64 {
    stream.sample(StandardNormal)
}

pub(crate) fn draw_rows(rows: usize, dim: usize, stream: &mut impl Rng) -> Result<Array2<f64>> {
    let mut draws = memory::zeros(rows, dim, "draws")?;
    draws.map_inplace(|value| *value = draw(stream));
    Ok(draws)
}

/// The log density of independent coordinates.
pub(crate) fn ln_density<'a>(point: impl IntoIterator<Item = &'a f64>) -> f64 {
    let terms = point.into_iter().map(|z| -0.5 * z * z - HALF_LN_TWO_PI);
    terms.sum()
}

pub(crate) fn cdf(z: f64) -> f64 {
    0.5 * libm::erfc(-z / SQRT_2)
}

pub(crate) fn quantile(level: f64) -> f64 {
    -SQRT_2 * erfc_inv(2.0 * level)
}

/// As [`cdf`], and never on a face of the unit cube, where a prior may be infinite.
pub(crate) fn cube_level(z: f64) -> f64 {
    cdf(z.clamp(-LARGEST_Z, LARGEST_Z))
}

/// Whether a level is as near to a face as [`cube_level`] goes, or nearer.
pub(crate) fn is_on_a_face(level: f64) -> bool {
    level <= cube_level(-LARGEST_Z) || level >= cube_level(LARGEST_Z)
}

/// As [`quantile`], and finite on the faces too.
pub(crate) fn probit(level: f64) -> f64 {
    quantile(level).clamp(-LARGEST_Z, LARGEST_Z)
}

/// The log of the mass above `z`, accurate in both tails.
pub(crate) fn ln_tail(z: f64) -> f64 {
    if z < 0.0 {
        (-cdf(z)).ln_1p()
    } else if z < FAR_DEVIATE {
        cdf(-z).ln()
    } else {
        // 1 - 1/z^2 + 3/z^4 - 15/z^6 + ...
        let nest = |inner: f64, term: u32| 1.0 - f64::from(2 * term - 1) * inner / (z * z);
        let series = (1..SERIES_TERMS).rev().fold(1.0, nest);
        ln_density(&[z]) - (z / series).ln()
    }
}

/// Undoes [`ln_tail`].
pub(crate) fn deviate_of_ln_tail(ln_mass: f64) -> f64 {
    if ln_mass > -LN_2 {
        return quantile(-ln_mass.exp_m1());
    }
    let mut z = (-2.0 * ln_mass).sqrt();
    if z < FAR_DEVIATE {
        return -quantile(ln_mass.exp());
    }
    for _ in 0..NEWTON_STEPS {
        z += (ln_tail(z) - ln_mass) / (z + z.recip());
    }
    z
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_tail_is_right_and_inverts_far_out() {
        assert!((ln_tail(36.0) - cdf(-36.0).ln()).abs() < 1e-12);
        for z in [-37.0, -8.0, -0.1, 0.0, 3.0, 34.8, 34.9, 35.1, 100.0, 1e4] {
            assert!((deviate_of_ln_tail(ln_tail(z)) - z).abs() <= 1e-13 * (1.0 + z.abs()), "{z}");
        }
    }

    #[test]
    fn the_quantile_undoes_the_distribution_function() {
        assert!((cdf(1.0) - 0.841_344_746_068_543).abs() < 1e-15);
        for tenths in -80..50 {
            let z = f64::from(tenths) / 10.0;
            assert!((quantile(cdf(z)) - z).abs() < 1e-9, "z = {z}");
        }
    }
}
