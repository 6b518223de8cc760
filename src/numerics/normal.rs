//! The standard normal distribution.

use std::f64::consts::SQRT_2;

use rand::Rng;
use rand_distr::StandardNormal;
use statrs::function::erf::erfc_inv;

/// ln(2 pi) / 2.
pub(crate) const HALF_LN_TWO_PI: f64 = 0.918_938_533_204_672_8;

pub(crate) fn draw(stream: &mut impl Rng) -> f64 {
    stream.sample(StandardNormal)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quantile_undoes_the_distribution_function() {
        assert!((cdf(1.0) - 0.841_344_746_068_543).abs() < 1e-15);
        for tenths in -80..50 {
            let z = f64::from(tenths) / 10.0;
            assert!((quantile(cdf(z)) - z).abs() < 1e-9, "z = {z}");
        }
    }
}
