//! The exponential integrals E1 and E2.
//!
//! The iteration in `statrs` asks for more digits than a double has, and can fail near 1.

use super::real::Real;

const EULER_GAMMA: f64 = std::f64::consts::EULER_GAMMA;
/// The series is used below it, and the continued fraction above.
const SERIES_LIMIT: f64 = 4.0;
/// Enough for twelve digits by either, at the limit.
const TERMS: u32 = 30;

/// E2(x), for x > 0.
pub(crate) fn e2<R: Real>(x: R) -> R {
    let at = x.value();
    let e1 = e1(at);
    x.chain((-at).exp() - at * e1, -e1)
}

fn e1(x: f64) -> f64 {
    let orders = (1..=TERMS).rev().map(f64::from);
    if x < SERIES_LIMIT {
        let series = orders.fold(0.0, |tail, n| x / n * (1.0 / n - tail));
        series - EULER_GAMMA - x.ln()
    } else {
        let fraction = orders.fold(0.0, |tail, n| n * n / (x + 2.0 * n + 1.0 - tail));
        (-x).exp() / (x + 1.0 - fraction)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_statrs() {
        for x in [1e-9, 0.01, 0.9, 2.5, 3.99, 4.0, 9.0, 60.0] {
            let expected = statrs::function::exponential::integral(x, 2).unwrap();
            assert!((e2(x) / expected - 1.0).abs() < 1e-11, "E2({x})");
        }
    }
}
