//! Measurements, and their likelihood.

use std::sync::Arc;

use nalgebra::{DMatrix, DVector};
use ndarray::{Array2, ArrayView1, ArrayView2, ArrayViewMut1, aview1};
use rand::Rng;

use super::identity::Identity;
use super::inflation::Inflation;
use super::{Likelihood, Measurement, correlation};
use crate::error::{Result, ensure, ensure_shape};
use crate::numerics::memory;
use crate::numerics::normal::{self, HALF_LN_TWO_PI};
use crate::numerics::random::Stream;

/// Far above the longest spectrum.
const MAX_LEN: usize = 10_000_000;
/// Factoring a larger covariance would take minutes.
const MAX_CORRELATED_LEN: usize = 10_000;

/// Measured values with Gaussian errors. An infinite error means "not observed", and the value
/// beside it is then ignored. A clone shares its data.
#[derive(Debug, Clone)]
pub struct Observation {
    len: usize,
    measurements: Arc<Vec<Measurement>>,
    /// The Cholesky factor of the measurements' correlation matrix.
    correlation_factor: Option<Arc<DMatrix<f64>>>,
    /// Of the covariances as they were given, which are not kept, and of any logarithms.
    correlation_identity: Identity,
    likelihood: Likelihood,
}

impl Observation {
    /// Independent, symmetric errors.
    pub fn new(y: &[f64], sigma: &[f64]) -> Result<Self> {
        Self::independent(y, [("sigma", sigma); 2])
    }

    /// Independent errors as a catalogue gives them: `y - sigma_minus` and `y + sigma_plus` are
    /// each one sigma away. The likelihood is the continuous, normalised split normal.
    pub fn asymmetric(y: &[f64], sigma_minus: &[f64], sigma_plus: &[f64]) -> Result<Self> {
        Self::independent(y, [("sigma_minus", sigma_minus), ("sigma_plus", sigma_plus)])
    }

    /// Errors with a covariance matrix. The row and column of an infinite variance are ignored.
    pub fn correlated(y: &[f64], covariance: ArrayView2<'_, f64>) -> Result<Self> {
        ensure!(
            (1..=MAX_CORRELATED_LEN).contains(&y.len()),
            Argument,
            "y has {} values; correlated errors need from 1 to {MAX_CORRELATED_LEN}",
            y.len()
        );
        ensure_shape("covariance", covariance.dim(), (y.len(), y.len()))?;
        for (index, &variance) in covariance.diag().iter().enumerate() {
            ensure!(
                variance > 0.0,
                Argument,
                "covariance[{index}][{index}] is {variance:?}; variances must be positive \
                 (+infinity means not observed)"
            );
        }
        let sigma = memory::collected(covariance.diag().iter().map(|v| v.sqrt()), "sigma")?;
        let mut observation = Self::new(y, &sigma)?;

        let rows: Vec<usize> = observation.measurements.iter().map(|each| each.index).collect();
        let pairs = || rows.iter().flat_map(|&i| rows.iter().map(move |&j| [i, j]));
        if pairs().any(|[i, j]| i != j && covariance[[i, j]] != 0.0) {
            observation.correlate(covariance, &rows)?;
            observation.correlation_identity =
                Identity::EMPTY.with_values(pairs().map(|pair| covariance[pair]));
        }
        Ok(observation)
    }

    /// The same measurements, with an unknown factor on all of their error bars. Its prior is
    /// log-uniform from `lower` to `upper`, and replaces any earlier one.
    ///
    /// The factor is integrated out of the likelihood, so it is no parameter of a retrieval. The
    /// posterior has it as the column `error_inflation`.
    pub fn with_inflation(&self, lower: f64, upper: f64) -> Result<Self> {
        let mut inflated = self.clone();
        let inflation = Inflation::new(self.measurements.len(), lower, upper)?;
        inflated.likelihood.inflation = Some(Arc::new(inflation));
        Ok(inflated)
    }

    /// Makes the errors of these observables Gaussian in the logarithm, through the same values one
    /// error away. The errors so far must be independent, and `correlation` is that of each pair.
    pub(crate) fn with_logarithms(mut self, indices: &[usize], correlation: f64) -> Result<Self> {
        let mut correlations = Array2::eye(self.len);
        for measured in Arc::make_mut(&mut self.measurements) {
            let Measurement { index, value, sigma_minus, sigma_plus, .. } = *measured;
            if !indices.contains(&index) {
                continue;
            }
            ensure!(
                sigma_minus < value,
                Argument,
                "y[{index}] is {value:?}, and its error of {sigma_minus:?} reaches zero; in the \
                 logarithm it must be smaller"
            );
            measured.is_logarithmic = true;
            let [below, above] = measured.ln_sigmas();
            self.likelihood.ln_peak +=
                (sigma_minus.midpoint(sigma_plus) / (value * below.midpoint(above))).ln();
            for &other in indices.iter().filter(|&&other| other != index) {
                correlations[[index, other]] = correlation;
            }
            self.correlation_identity =
                self.correlation_identity.with_values([index as f64, correlation]);
        }
        if correlation != 0.0 {
            let rows: Vec<usize> = self.measurements.iter().map(|each| each.index).collect();
            self.correlate(correlations.view(), &rows)?;
        }
        Ok(self)
    }

    fn correlate(&mut self, covariance: ArrayView2<'_, f64>, rows: &[usize]) -> Result<()> {
        let factor = correlation::factor(covariance, rows)?;
        self.likelihood.ln_peak -= correlation::ln_determinant(&factor);
        self.correlation_factor = Some(Arc::new(factor));
        Ok(())
    }

    pub(crate) fn without_inflation(&self) -> Self {
        let mut plain = self.clone();
        plain.likelihood.inflation = None;
        plain
    }

    fn independent(y: &[f64], sides: [(&str, &[f64]); 2]) -> Result<Self> {
        let len = y.len();
        ensure!(
            (1..=MAX_LEN).contains(&len),
            Argument,
            "y has {len} values; an observation needs from 1 to {MAX_LEN}"
        );
        for (name, sigmas) in sides {
            check_sigmas(name, sigmas, len)?;
        }

        let mut measurements = Vec::new();
        memory::reserve(&mut measurements, len, "the observation")?;
        let mut ln_peak = 0.0;
        for (index, &value) in y.iter().enumerate() {
            let [sigma_minus, sigma_plus] = sides.map(|(_, sigmas)| sigmas[index]);
            ensure!(
                sigma_minus.is_finite() == sigma_plus.is_finite(),
                Argument,
                "sigma_minus[{index}] is {sigma_minus:?} and sigma_plus[{index}] is \
                 {sigma_plus:?}; give both, or make both +infinity for a value that was not observed"
            );
            if sigma_plus.is_finite() {
                ensure!(
                    value.is_finite(),
                    Argument,
                    "y[{index}] is {value:?}; give a finite value, or an error of +infinity if \
                     it was not observed"
                );
                ensure!(
                    sigma_minus.min(sigma_plus) >= f64::EPSILON * value.abs(),
                    Argument,
                    "y[{index}] is {value:?}, and its error of {:?} is below its last digit; give a \
                     larger one",
                    sigma_minus.min(sigma_plus)
                );
                ln_peak -= sigma_minus.midpoint(sigma_plus).ln() + HALF_LN_TWO_PI;
                let is_logarithmic = false;
                measurements.push(Measurement {
                    index,
                    value,
                    sigma_minus,
                    sigma_plus,
                    is_logarithmic,
                });
            }
        }
        Ok(Self {
            len,
            measurements: Arc::new(measurements),
            correlation_factor: None,
            correlation_identity: Identity::EMPTY,
            likelihood: Likelihood { ln_peak, inflation: None },
        })
    }

    /// The number of observables, observed or not.
    pub fn dim(&self) -> usize {
        self.len
    }

    /// Each value, with its errors below and above. One that was not observed is NaN.
    pub fn values(&self) -> Result<Vec<[f64; 3]>> {
        let unobserved = [f64::NAN, f64::INFINITY, f64::INFINITY];
        let mut values = memory::filled(self.len, unobserved, "the observation")?;
        for measured in self.measurements() {
            values[measured.index] = [measured.value, measured.sigma_minus, measured.sigma_plus];
        }
        Ok(values)
    }

    /// The normalised log likelihood of each row of predictions. A NaN gives minus infinity.
    pub fn ln_likelihoods(&self, y: ArrayView2<'_, f64>) -> Result<Vec<f64>> {
        ensure_shape("y", y.dim(), (y.nrows(), self.len))?;
        memory::collected(y.outer_iter().map(|row| self.ln_likelihood(row)), "likelihoods")
    }

    /// d(ln L) / dy for each row of predictions: the cotangent for a vector-Jacobian product. It is
    /// 0 for what was not observed, and NaN throughout a row with a NaN.
    pub fn ln_likelihood_gradients(&self, y: ArrayView2<'_, f64>) -> Result<Array2<f64>> {
        ensure_shape("y", y.dim(), (y.nrows(), self.len))?;
        let mut gradients = memory::zeros(y.nrows(), self.len, "gradients")?;
        for (mut gradient, y) in gradients.outer_iter_mut().zip(y.outer_iter()) {
            gradient.assign(&aview1(&self.ln_likelihood_gradient(y)?));
        }
        Ok(gradients)
    }

    pub(crate) fn likelihood(&self) -> Likelihood {
        self.likelihood.clone()
    }

    pub(crate) fn ln_likelihood(&self, y: ArrayView1<'_, f64>) -> f64 {
        self.likelihood.ln_l(self.chi_squared(y))
    }

    pub(crate) fn ln_likelihood_gradient(&self, y: ArrayView1<'_, f64>) -> Result<Vec<f64>> {
        let precision = self.likelihood.precision(self.chi_squared(y));
        let mut gradient = self.half_chi_squared_gradient(y)?;
        gradient.iter_mut().for_each(|slope| *slope *= -precision);
        Ok(gradient)
    }

    /// d(chi^2 / 2) / dy, which knows nothing of an inflation. It is NaN for a rejected point.
    pub(crate) fn half_chi_squared_gradient(&self, y: ArrayView1<'_, f64>) -> Result<Vec<f64>> {
        if is_rejected(y) {
            return memory::filled(self.len, f64::NAN, "a gradient");
        }
        let mut pulls = self.whitened_residuals(y);
        if let Some(factor) = &self.correlation_factor {
            factor.tr_solve_lower_triangular_unchecked_mut(&mut pulls);
        }
        let mut gradient = memory::filled(self.len, 0.0, "a gradient")?;
        for (measured, pull) in self.measurements.iter().zip(&pulls) {
            gradient[measured.index] = pull / measured.sigma_towards(y[measured.index]);
        }
        Ok(gradient)
    }

    /// Turns the slopes of `y`, as `[observable][axis]`, into those of
    /// [`Self::whitened_residuals`], as `[measurement][axis]`.
    pub(crate) fn residual_jacobian(
        &self,
        y: ArrayView1<'_, f64>,
        y_jacobian: ArrayView2<'_, f64>,
    ) -> Result<Array2<f64>> {
        let mut jacobian =
            memory::zeros(self.measurements.len(), y_jacobian.ncols(), "a Jacobian")?;
        for (mut column, slopes) in jacobian.columns_mut().into_iter().zip(y_jacobian.columns()) {
            let whitened =
                self.whitened(|each| slopes[each.index] / each.sigma_towards(y[each.index]));
            column.assign(&aview1(whitened.as_slice()));
        }
        Ok(jacobian)
    }

    /// Draws true values from the likelihood, as a density of them. It leaves the unobserved alone,
    /// and does not serve errors in the logarithm.
    pub(crate) fn draw(&self, stream: &mut Stream, mut y: ArrayViewMut1<'_, f64>) {
        let mut deviates = DVector::from_fn(self.measurements.len(), |_, _| normal::draw(stream));
        if let Some(factor) = &self.correlation_factor {
            deviates = &**factor * deviates;
        }
        for (measured, &deviate) in self.measurements.iter().zip(&deviates) {
            let Measurement { index, value, sigma_minus, sigma_plus, .. } = *measured;
            // Each side of a split normal has a mass in proportion to its width.
            y[index] = if sigma_minus == sigma_plus {
                value + sigma_plus * deviate
            } else if stream.random::<f64>() * (sigma_minus + sigma_plus) < sigma_plus {
                value + sigma_plus * deviate.abs()
            } else {
                value - sigma_minus * deviate.abs()
            };
        }
    }

    /// Infinite for a rejected point, and for no other.
    pub(crate) fn chi_squared(&self, y: ArrayView1<'_, f64>) -> f64 {
        if is_rejected(y) {
            return f64::INFINITY;
        }
        // `min` also replaces the NaN that an overflow can leave.
        self.whitened_residuals(y).norm_squared().min(f64::MAX)
    }

    /// One for each measurement, with the correlations taken out.
    pub(crate) fn whitened_residuals(&self, y: ArrayView1<'_, f64>) -> DVector<f64> {
        self.whitened(|measured| measured.residual(y[measured.index]))
    }

    fn whitened(&self, in_sigmas: impl Fn(&Measurement) -> f64) -> DVector<f64> {
        let values = self.measurements.iter().map(in_sigmas);
        let mut values = DVector::from_iterator(self.measurements.len(), values);
        if let Some(factor) = &self.correlation_factor {
            factor.solve_lower_triangular_unchecked_mut(&mut values);
        }
        values
    }

    /// A number that changes with the values, the errors and the inflation, and not with the
    /// processor.
    pub(crate) fn identity(&self) -> u64 {
        let measurements = self.measurements.iter().flat_map(|measured| {
            [measured.index as f64, measured.value, measured.sigma_minus, measured.sigma_plus]
        });
        let inflation = self.likelihood.inflation.iter().flat_map(|inflation| inflation.bounds());
        let values = [self.len as f64].into_iter().chain(measurements).chain(inflation);
        self.correlation_identity.with_values(values).0
    }

    /// The same for the measured values alone, since a Bayes factor may compare two accounts of
    /// their errors. It is blind to the difference between a host's single and double precision.
    pub(crate) fn data_identity(&self) -> u64 {
        let values = self.measurements.iter().map(|measured| f64::from(measured.value as f32));
        Identity::EMPTY.with_values(values).0
    }

    /// A copy for [`Self::chi_squared`] alone: its normalisation is left as it was.
    pub(crate) fn with_errors_of_at_least(&self, floor_of: impl Fn(&Measurement) -> f64) -> Self {
        let mut widened = self.clone();
        for measured in Arc::make_mut(&mut widened.measurements) {
            let floor = floor_of(measured);
            measured.sigma_minus = measured.sigma_minus.max(floor);
            measured.sigma_plus = measured.sigma_plus.max(floor);
        }
        widened
    }

    pub(crate) fn measurements(&self) -> &[Measurement] {
        &self.measurements
    }

    pub(crate) fn has_logarithms(&self) -> bool {
        self.measurements.iter().any(|measured| measured.is_logarithmic)
    }

    /// Whether one value and one sigma for each observable say everything.
    pub(crate) fn is_independent_and_symmetric(&self) -> bool {
        let is_symmetric = |measured: &Measurement| measured.sigma_minus == measured.sigma_plus;
        self.correlation_factor.is_none() && self.measurements.iter().all(is_symmetric)
    }
}

fn check_sigmas(name: &str, sigmas: &[f64], len: usize) -> Result<()> {
    ensure!(
        sigmas.len() == len,
        Argument,
        "{name} has {} values and y has {len}; give one for each",
        sigmas.len()
    );
    for (index, &sigma) in sigmas.iter().enumerate() {
        ensure!(
            sigma > 0.0,
            Argument,
            "{name}[{index}] is {sigma:?}; uncertainties must be positive (+infinity means not \
             observed)"
        );
    }
    Ok(())
}

fn is_rejected(y: ArrayView1<'_, f64>) -> bool {
    y.iter().any(|value| value.is_nan())
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn the_split_normal_is_continuous_and_normalised() {
        let observation = Observation::asymmetric(&[1.0], &[0.2], &[0.5]).unwrap();
        let density = |y: f64| observation.ln_likelihoods(array![[y]].view()).unwrap()[0].exp();
        assert!((density(1.0 - 1e-9) - density(1.0 + 1e-9)).abs() < 1e-12);
        assert!((density(0.8) - density(1.5)).abs() < 1e-12);

        let moment = |power: i32| -> f64 {
            let grid = (-5000..6000).map(|step| f64::from(step) * 1e-3);
            grid.map(|y| density(y) * y.powi(power) * 1e-3).sum()
        };
        let (mean, sd) = observation.measurements()[0].moments();
        assert!((moment(0) - 1.0).abs() < 1e-8);
        assert!((moment(1) - mean).abs() < 1e-8);
        assert!((moment(2) - mean * mean - sd * sd).abs() < 1e-8);
    }

    #[test]
    fn correlated_errors_match_the_bivariate_formula() {
        let covariance = array![[4.0, 0.0, 0.6], [0.0, f64::INFINITY, 0.0], [0.6, 0.0, 0.25]];
        let observation = Observation::correlated(&[1.0, f64::NAN, 2.0], covariance.view());
        let (a, b, rho) = (0.5_f64, -1.0_f64, 0.6_f64);
        let expected = -(a * a - 2.0 * rho * a * b + b * b) / (2.0 * (1.0 - rho * rho))
            - (std::f64::consts::TAU * 2.0 * 0.5 * (1.0 - rho * rho).sqrt()).ln();
        let got =
            observation.unwrap().ln_likelihoods(array![[2.0, f64::INFINITY, 1.5]].view()).unwrap()
                [0];
        assert!((got - expected).abs() < 1e-12);
    }

    #[test]
    fn errors_in_the_logarithm_match_the_bivariate_log_normal() {
        let (values, ln_sigmas, rho) = ([1.5, 2.0], [0.2_f64, 0.3], 0.6_f64);
        let reach = |sign: f64| [0, 1].map(|at| values[at] * (sign * ln_sigmas[at]).exp_m1().abs());
        let linear = Observation::asymmetric(&values, &reach(-1.0), &reach(1.0)).unwrap();
        let observation = linear.with_logarithms(&[0, 1], rho).unwrap();

        let (a, b) = (2.5_f64, -1.5_f64);
        let predicted = array![1.5 * (0.2 * a).exp(), 2.0 * (0.3 * b).exp()];
        let expected = -(a * a - 2.0 * rho * a * b + b * b) / (2.0 * (1.0 - rho * rho))
            - (std::f64::consts::TAU * 1.5 * 0.2 * 2.0 * 0.3 * (1.0 - rho * rho).sqrt()).ln();
        assert!((observation.ln_likelihood(predicted.view()) - expected).abs() < 1e-12);
        assert!(observation.ln_likelihood(array![0.0, 0.0].view()) < -1e300);
    }

    fn every_kind() -> [Observation; 5] {
        let (y, unseen) = ([1.0, 0.0, 2.0], f64::INFINITY);
        let covariance = array![[4.0, 0.0, 0.6], [0.0, unseen, 0.0], [0.6, 0.0, 0.25]];
        let correlated = Observation::correlated(&y, covariance.view()).unwrap();
        [
            Observation::new(&y, &[2.0, unseen, 0.5]).unwrap(),
            Observation::asymmetric(&y, &[2.0, unseen, 0.3], &[0.7, unseen, 0.5]).unwrap(),
            (Observation::asymmetric(&y, &[0.4, unseen, 0.3], &[0.7, unseen, 0.5]).unwrap())
                .with_logarithms(&[0, 2], 0.5)
                .unwrap(),
            correlated.with_inflation(0.5, 4.0).unwrap(),
            correlated,
        ]
    }

    #[test]
    fn slopes_match_finite_differences() {
        const STEP: f64 = 1e-6;
        let (y, direction) = (array![3.0, 7.0, 0.5], array![0.4, 9.0, -1.3]);
        let (below, above) = (&y - STEP * &direction, &y + STEP * &direction);
        for observation in every_kind() {
            let gradient = observation.ln_likelihood_gradient(y.view()).unwrap();
            let rise =
                observation.ln_likelihood(above.view()) - observation.ln_likelihood(below.view());
            assert!((aview1(&gradient).dot(&direction) - rise / (2.0 * STEP)).abs() < 1e-6);

            let slopes = direction.view().insert_axis(ndarray::Axis(1));
            let jacobian = observation.residual_jacobian(y.view(), slopes).unwrap();
            let rises = observation.whitened_residuals(above.view())
                - observation.whitened_residuals(below.view());
            for row in 0..2 {
                assert!((jacobian[[row, 0]] - rises[row] / (2.0 * STEP)).abs() < 1e-6);
            }
        }
    }

    #[test]
    fn an_inflated_likelihood_is_the_mean_over_wider_errors() {
        const NODES: u32 = 2000;
        let predicted = array![3.0, -0.5];
        let with_factor =
            |s: f64| Observation::asymmetric(&[1.0, 2.0], &[s, 0.3 * s], &[2.0 * s, s]).unwrap();
        let factors = (0..NODES).map(|node| 8_f64.powf((f64::from(node) + 0.5) / f64::from(NODES)));
        let sum: f64 = factors.map(|s| with_factor(s).ln_likelihood(predicted.view()).exp()).sum();
        let inflated = with_factor(1.0).with_inflation(1.0, 8.0).unwrap();
        let ln_mean = (sum / f64::from(NODES)).ln();
        assert!((inflated.ln_likelihood(predicted.view()) - ln_mean).abs() < 1e-6);
    }

    #[test]
    fn errors_change_the_identity_and_not_that_of_the_data() {
        let identities = every_kind().map(|observation| observation.identity());
        assert_eq!(std::collections::BTreeSet::from(identities).len(), identities.len());
        let bare = Observation::new(&[1.0, 2.0], &[1.0; 2]).unwrap().data_identity();
        assert_eq!(every_kind().map(|observation| observation.data_identity()), [bare; 5]);
        assert_ne!(Observation::new(&[1.0, 2.001], &[1.0; 2]).unwrap().data_identity(), bare);
    }

    #[test]
    fn refusals_name_the_element() {
        let refusal = |outcome: Result<Observation>| outcome.unwrap_err().to_string();
        assert!(refusal(Observation::new(&[1.0, 2.0], &[1.0, 0.0])).starts_with("sigma[1] is 0"));
        assert!(refusal(Observation::new(&[f64::NAN], &[1.0])).starts_with("y[0] is NaN"));
        assert!(refusal(Observation::asymmetric(&[1.0], &[-1.0], &[1.0])).contains("minus[0]"));
        let lopsided = array![[1.0, 0.5], [0.0, 1.0]];
        assert!(refusal(Observation::correlated(&[1.0; 2], lopsided.view())).contains("symmetric"));
        let singular = array![[1.0, 1.0], [1.0, 1.0]];
        assert!(refusal(Observation::correlated(&[1.0; 2], singular.view())).contains("definite"));
    }
}
