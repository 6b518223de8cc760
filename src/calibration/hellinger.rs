//! The Hellinger distance between two histograms (Eqs. 37 and 38).

use crate::posterior::Marginal;

impl Marginal {
    /// From 0 for the same distribution to 1 for disjoint ones. The bins are equal, span both
    /// samples, and are as many as Doane's rule gives for the one that bears fewer.
    pub fn hellinger(&self, other: &Self) -> f64 {
        let ([own_least, own_most], [least, most]) = (self.range(), other.range());
        let range = [own_least.min(least), own_most.max(most)];
        let bins = self.doane_bins().min(other.doane_bins());
        let shares = self.histogram(range, bins).into_iter().zip(other.histogram(range, bins));
        // This equals 1 less the Bhattacharyya coefficient, and loses no digits near zero.
        let squares: f64 = shares.map(|(own, other)| (own.sqrt() - other.sqrt()).powi(2)).sum();
        (0.5 * squares).sqrt().min(1.0)
    }

    /// Doane 1976, with the effective sample size.
    fn doane_bins(&self) -> usize {
        let count = self.ess.max(3.0);
        let skewness = self.central_moment(3) / self.central_moment(2).powf(1.5);
        let skewness = if skewness.is_finite() { skewness.abs() } else { 0.0 };
        let its_error = (6.0 * (count - 2.0) / ((count + 1.0) * (count + 3.0))).sqrt();
        (1.0 + count.log2() + (1.0 + skewness / its_error).log2()).ceil() as usize
    }

    fn histogram(&self, [least, most]: [f64; 2], bins: usize) -> Vec<f64> {
        let mut shares = vec![0.0; bins];
        let span = (most - least).max(f64::MIN_POSITIVE);
        for draw in &self.draws {
            let bin = ((draw.value - least) / span * bins as f64) as usize;
            shares[bin.min(bins - 1)] += draw.weight;
        }
        shares
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::normal;

    fn of_quantiles(count: u32, quantile: impl Fn(f64) -> f64) -> Marginal {
        let levels = (0..count).map(|index| (f64::from(index) + 0.5) / f64::from(count));
        Marginal::new(&levels.map(quantile).collect::<Vec<f64>>()).unwrap()
    }

    #[test]
    fn shifted_normals_have_the_closed_form() {
        let shifted = |shift: f64| of_quantiles(100_000, |level| shift + normal::quantile(level));
        for shift in [0.0, 0.1, 1.0, 50.0_f64] {
            let exact = (1.0 - (-shift * shift / 8.0).exp()).sqrt();
            let found = shifted(0.0).hellinger(&shifted(shift));
            assert!((found - exact).abs() <= 0.02 * exact, "{found} for a shift of {shift}");
        }
    }

    #[test]
    fn skewness_adds_bins() {
        assert_eq!(of_quantiles(1000, |level| level).doane_bins(), 11);
        // The density 2 x has a skewness of -0.566, which is 7.3 of its errors.
        assert_eq!(of_quantiles(1000, f64::sqrt).doane_bins(), 15);
    }
}
