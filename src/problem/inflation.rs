//! A factor s on all error bars, with a log-uniform prior, integrated out of the likelihood.
//!
//! With n measurements, y = ln(upper / s) and a = chi^2 / (2 upper^2), the likelihood over its
//! uninflated peak is
//!
//! ```text
//! mean over s of s^-n exp(-chi^2 / (2 s^2)) = exp(-a) upper^-n mean over y of exp(n y - a (e^2y -
//! 1))
//! ```
//!
//! This is a difference of incomplete gamma functions, which are slow, and cancel for large n. So
//! the log of all but exp(-a) is found by quadrature, and tabulated against ln(chi^2 + lower^2).

use rand::Rng;

use crate::error::{Result, ensure};
use crate::numerics::hermite::HermiteTable;
use crate::numerics::quadrature::gauss_legendre;
use crate::numerics::random::Stream;
use crate::numerics::roots::Tangent;

const FACTORS: [f64; 2] = [1e-6, 1e6];
const LN_L_TOLERANCE: f64 = 1e-7;
/// The table ends at this chi^2 per measurement with the widest errors. It is straight beyond.
const LAST_REDUCED_CHI_SQUARED: f64 = 1e12;
/// A draw at any larger chi^2 is `upper` too, and the arithmetic would overflow.
const LARGEST_CHI_SQUARED: f64 = 1e100;
/// The integrand is dropped where its log is this far below its peak.
const NEGLIGIBLE_DROP: f64 = 36.0;
/// A panel of the quadrature lets the integrand's log fall by about this much.
const DROP_PER_PANEL: f64 = 4.0;
const POINTS_PER_PANEL: usize = 8;

#[derive(Debug)]
pub(crate) struct Inflation {
    family: Family,
    table: HermiteTable,
}

impl Inflation {
    pub(crate) const REQUIREMENT: &str = "two rising factors from 1e-6 to 1e6";

    pub(crate) fn accepts(lower: f64, upper: f64) -> bool {
        FACTORS[0] <= lower && lower < upper && upper <= FACTORS[1]
    }

    pub(super) fn new(measurements: usize, lower: f64, upper: f64) -> Result<Self> {
        ensure!(
            Self::accepts(lower, upper),
            Argument,
            "lower is {lower:?} and upper is {upper:?}; an error inflation needs {}",
            Self::REQUIREMENT
        );
        let family = Family { count: measurements as f64, lower, upper };
        let offset = lower * lower;
        let first = offset.ln();
        let last = (LAST_REDUCED_CHI_SQUARED * family.count.max(1.0) * upper * upper).ln();
        let steps = 0..=(last - first).ceil() as usize;
        let knots: Vec<f64> = steps.map(|step| first + step as f64).collect();

        let rule = gauss_legendre(POINTS_PER_PANEL);
        let table = HermiteTable::fit(&knots, LN_L_TOLERANCE, |x| {
            let Tangent { value, slope } = family.given((x.exp() - offset).max(0.0)).ln_mean(&rule);
            let by_chi_squared = slope / (2.0 * upper * upper);
            Tangent { value: value - family.count * upper.ln(), slope: by_chi_squared * x.exp() }
        });
        Ok(Self { family, table })
    }

    pub(super) fn bounds(&self) -> [f64; 2] {
        [self.family.lower, self.family.upper]
    }

    /// ln L less its uninflated peak, and the slope of that by chi^2.
    #[inline]
    pub(super) fn ln_l(&self, chi_squared: f64) -> Tangent {
        let Family { lower, upper, .. } = self.family;
        let shifted = chi_squared.min(f64::MAX) + lower * lower;
        let Tangent { value, slope } = self.table.at(shifted.ln());
        let last_slope = -0.5 / (upper * upper);
        Tangent { value: value + last_slope * chi_squared, slope: slope / shifted + last_slope }
    }

    /// Draws s given chi^2, by rejection.
    pub(super) fn draw(&self, chi_squared: f64, stream: &mut Stream) -> f64 {
        let Family { lower, upper, .. } = self.family;
        let density = self.family.given(chi_squared.min(LARGEST_CHI_SQUARED));
        let [least, most] = density.ends.map(|end| density.edges(end).last().unwrap_or(0.0));
        loop {
            let offset = least + (most - least) * stream.random::<f64>();
            if stream.random::<f64>() < density.ln_ratio(offset).exp() {
                return (upper * (-density.mode - offset).exp()).clamp(lower, upper);
            }
        }
    }
}

/// The densities of y, one for each chi^2.
#[derive(Debug, Clone, Copy)]
struct Family {
    count: f64,
    lower: f64,
    upper: f64,
}

impl Family {
    fn given(&self, chi_squared: f64) -> Density {
        let Self { count, lower, upper } = *self;
        let (span, a) = ((upper / lower).ln(), chi_squared / (2.0 * upper * upper));
        let mode = (0.5 * (count / (2.0 * a).max(f64::MIN_POSITIVE)).ln()).clamp(0.0, span);
        Density {
            count,
            mode,
            ln_peak: count * mode - a * (2.0 * mode).exp_m1(),
            a_at_mode: a * (2.0 * mode).exp(),
            ends: [-mode, span - mode],
        }
    }
}

/// exp(n y - a (e^2y - 1)), whose log is concave. Its methods take the offset of y from the mode.
struct Density {
    count: f64,
    mode: f64,
    ln_peak: f64,
    a_at_mode: f64,
    /// The offsets of the prior's bounds.
    ends: [f64; 2],
}

impl Density {
    fn ln_ratio(&self, offset: f64) -> f64 {
        self.count * offset - self.a_at_mode * (2.0 * offset).exp_m1()
    }

    /// The edges of panels from the mode towards one end, as far as the density matters.
    fn edges(&self, end: f64) -> impl Iterator<Item = f64> {
        std::iter::successors(Some(0.0), move |&edge: &f64| {
            let a_here = self.a_at_mode * (2.0 * edge).exp();
            let (slope, curvature) = (self.count - 2.0 * a_here, 4.0 * a_here);
            let width = (1.0 + slope.abs() / DROP_PER_PANEL + curvature.sqrt()).recip();
            let matters = edge != end && self.ln_ratio(edge) > -NEGLIGIBLE_DROP;
            matters.then(|| (edge.abs() + width).min(end.abs()).copysign(end))
        })
    }

    /// The log of its mean over the prior, and the slope of that by a.
    fn ln_mean(&self, rule: &[(f64, f64)]) -> Tangent {
        let (mut integral, mut by_a) = (0.0, 0.0);
        for end in self.ends {
            for (inner, outer) in self.edges(end).zip(self.edges(end).skip(1)) {
                for (place, weight) in rule {
                    let offset = inner + place * (outer - inner);
                    let term = weight * (outer - inner).abs() * self.ln_ratio(offset).exp();
                    integral += term;
                    by_a -= term * (2.0 * (self.mode + offset)).exp_m1();
                }
            }
        }
        let span = self.ends[1] - self.ends[0];
        Tangent { value: self.ln_peak + (integral / span).ln(), slope: by_a / integral }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::random::{self, Purpose};

    const PRIORS: [[f64; 2]; 4] = [[1.0, 10.0], [0.3, 0.31], [0.5, 3.0], [1e-6, 1e6]];
    const COUNTS: [usize; 6] = [1, 2, 17, 400, 10_000, 1_000_000];

    /// ln L and the posterior mean of 1 / s^2, by Simpson's rule in ln s.
    fn brute_force(count: usize, [lower, upper]: [f64; 2], chi_squared: f64) -> [f64; 2] {
        const INTERVALS: u32 = 6000;
        let ln_l = |t: f64| -(count as f64) * t - 0.5 * chi_squared * (-2.0 * t).exp();
        let peak = (chi_squared / count as f64).sqrt().clamp(lower, upper).ln();
        let [from, to] = [lower.ln(), upper.ln()].map(|mut end| {
            while ln_l(end.midpoint(peak)) < ln_l(peak) - 30.0 {
                end = end.midpoint(peak);
            }
            end
        });
        let step = (to - from) / f64::from(INTERVALS);
        let (mut sum, mut moment) = (0.0, 0.0);
        for node in 0..=INTERVALS {
            let t = from + step * f64::from(node);
            let weight = if node % INTERVALS == 0 { 1 } else { 2 + 2 * (node % 2) };
            let term = f64::from(weight) * (ln_l(t) - ln_l(peak)).exp();
            sum += term;
            moment += term * (-2.0 * t).exp();
        }
        [ln_l(peak) + (sum * step / 3.0 / (upper / lower).ln()).ln(), moment / sum]
    }

    #[test]
    fn the_table_matches_brute_force() {
        for (count, prior) in COUNTS.into_iter().flat_map(|n| PRIORS.map(|prior| (n, prior))) {
            let inflation = Inflation::new(count, prior[0], prior[1]).unwrap();
            // The curve bends where the best s meets a bound, over a width of 1 / sqrt(n).
            let width = (count as f64).sqrt().recip();
            let near = (-12..=12).map(|step| (0.53 * width * f64::from(step)).exp());
            let ratios = near.chain([0.0, 1e-9, 1e-3, 0.4, 3.0, 70.0]);
            for ratio in ratios {
                for chi_squared in prior.map(|bound| ratio * count as f64 * bound * bound) {
                    let [ln_l, precision] = brute_force(count, prior, chi_squared);
                    let found = inflation.ln_l(chi_squared);
                    let case = format!("n {count}, {prior:?}, chi^2 {chi_squared}");
                    assert!((found.value - ln_l).abs() < 1e-6, "{case}: {}", found.value - ln_l);
                    assert!((-2.0 * found.slope / precision - 1.0).abs() < 1e-4, "{case}");
                }
            }
        }
    }

    #[test]
    fn it_falls_all_the_way_to_its_asymptote() {
        for (count, [lower, upper]) in COUNTS.into_iter().zip(PRIORS.into_iter().cycle()) {
            let inflation = Inflation::new(count, lower, upper).unwrap();
            let mut before = inflation.ln_l(0.0).value;
            for step in -4000..48_000 {
                let chi_squared = lower * lower * 10_f64.powf(f64::from(step) / 1000.0);
                let Tangent { value, slope } = inflation.ln_l(chi_squared);
                assert!(value <= before && slope < 0.0, "n {count}, chi^2 {chi_squared}");
                before = value;
                let twice_a = chi_squared / (upper * upper);
                if twice_a > 1e8 * count as f64 {
                    let ln_mean = -(twice_a * (upper / lower).ln()).ln();
                    let limit = ln_mean - count as f64 * upper.ln() - 0.5 * twice_a;
                    assert!((value - limit).abs() < 1e-6 + 1e-15 * twice_a);
                }
            }
            assert_eq!(inflation.ln_l(f64::INFINITY).value, f64::NEG_INFINITY);
        }
    }

    #[test]
    fn draws_have_the_posterior_mean_precision() {
        const DRAWS: u32 = 20_000;
        let stream = &mut random::stream(1, Purpose::Inflation, 0);
        let inflation = Inflation::new(17, 0.5, 3.0).unwrap();
        for chi_squared in [0.0, 5.0, 60.0, 200.0, 1e36, f64::MAX] {
            let sum: f64 = (0..DRAWS).map(|_| inflation.draw(chi_squared, stream).powi(-2)).sum();
            let precision = -2.0 * inflation.ln_l(chi_squared).slope;
            assert!((sum / f64::from(DRAWS) / precision - 1.0).abs() < 0.01, "{chi_squared}");
        }
    }
}
