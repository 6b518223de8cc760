//! Measurements, and their likelihood.

use nalgebra::{DMatrix, DVector};
use ndarray::{ArrayView1, ArrayView2};

use super::Likelihood;
use crate::error::{Error, Result, ensure, ensure_shape};
use crate::numerics::memory;
use crate::numerics::normal::HALF_LN_TWO_PI;

/// Far above the longest spectrum.
const MAX_LEN: usize = 10_000_000;
/// Factoring a larger covariance would take minutes.
const MAX_CORRELATED_LEN: usize = 10_000;
/// How far a covariance may be from symmetric, as a correlation: single-precision rounding.
const SYMMETRY_TOLERANCE: f64 = 1e-6;

/// Measured values with Gaussian errors. An infinite error means "not observed", and the value
/// beside it is then ignored.
#[derive(Debug, Clone)]
pub struct Observation {
    len: usize,
    measurements: Vec<Measurement>,
    /// The Cholesky factor of the measurements' correlation matrix.
    correlation_factor: Option<DMatrix<f64>>,
    ln_peak_likelihood: f64,
}

/// One observed value.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Measurement {
    /// Which observable it measures.
    pub index: usize,
    pub value: f64,
    pub sigma_minus: f64,
    pub sigma_plus: f64,
}

impl Measurement {
    /// How many error bars a prediction lies above the measurement.
    pub(crate) fn residual(&self, predicted: f64) -> f64 {
        let excess = predicted - self.value;
        excess / if excess > 0.0 { self.sigma_plus } else { self.sigma_minus }
    }

    /// The mean and standard deviation of the likelihood, as a density of the true value.
    pub(crate) fn moments(&self) -> (f64, f64) {
        use std::f64::consts::FRAC_2_PI;
        let skew = self.sigma_plus - self.sigma_minus;
        let variance = (1.0 - FRAC_2_PI) * skew * skew + self.sigma_minus * self.sigma_plus;
        (self.value + FRAC_2_PI.sqrt() * skew, variance.sqrt())
    }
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

        let correlation = correlation_of(&observation.measurements, covariance)?;
        if !correlation.is_identity(0.0) {
            let cholesky = correlation.cholesky().ok_or_else(|| {
                Error::Argument(
                    "covariance is not positive definite; check that its correlations are \
                     consistent and below 1 in size"
                        .into(),
                )
            })?;
            observation.ln_peak_likelihood -= 0.5 * cholesky.ln_determinant();
            observation.correlation_factor = Some(cholesky.unpack());
        }
        Ok(observation)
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
        let mut ln_peak_likelihood = 0.0;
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
                ln_peak_likelihood -= sigma_minus.midpoint(sigma_plus).ln() + HALF_LN_TWO_PI;
                measurements.push(Measurement { index, value, sigma_minus, sigma_plus });
            }
        }
        Ok(Self { len, measurements, correlation_factor: None, ln_peak_likelihood })
    }

    /// The number of observables, observed or not.
    pub fn dim(&self) -> usize {
        self.len
    }

    /// Each value, with its errors below and above. One that was not observed is NaN.
    pub fn values(&self) -> Result<Vec<[f64; 3]>> {
        let unobserved = [f64::NAN, f64::INFINITY, f64::INFINITY];
        let mut values = memory::filled(self.len, unobserved, "the observation")?;
        for measured in &self.measurements {
            values[measured.index] = [measured.value, measured.sigma_minus, measured.sigma_plus];
        }
        Ok(values)
    }

    /// The normalised log likelihood of each row of predictions. A NaN gives minus infinity.
    pub fn ln_likelihoods(&self, y: ArrayView2<'_, f64>) -> Result<Vec<f64>> {
        ensure_shape("y", y.dim(), (y.nrows(), self.len))?;
        memory::collected(y.outer_iter().map(|row| self.ln_likelihood(row)), "likelihoods")
    }

    pub(crate) fn likelihood(&self) -> Likelihood {
        Likelihood { ln_peak: self.ln_peak_likelihood }
    }

    pub(crate) fn ln_likelihood(&self, y: ArrayView1<'_, f64>) -> f64 {
        self.ln_peak_likelihood - 0.5 * self.chi_squared(y)
    }

    /// Infinite for a rejected point, and for no other.
    pub(crate) fn chi_squared(&self, y: ArrayView1<'_, f64>) -> f64 {
        if y.iter().any(|value| value.is_nan()) {
            return f64::INFINITY;
        }
        // `min` also replaces the NaN that an overflow can leave.
        self.whitened_residuals(y).norm_squared().min(f64::MAX)
    }

    /// One for each measurement, with the correlations taken out.
    pub(crate) fn whitened_residuals(&self, y: ArrayView1<'_, f64>) -> DVector<f64> {
        let residuals =
            self.measurements.iter().map(|measured| measured.residual(y[measured.index]));
        let mut residuals = DVector::from_iterator(self.measurements.len(), residuals);
        if let Some(factor) = &self.correlation_factor {
            factor.solve_lower_triangular_unchecked_mut(&mut residuals);
        }
        residuals
    }

    /// A copy for [`Self::chi_squared`] alone: its normalisation is left as it was.
    pub(crate) fn with_relative_errors_of_at_least(&self, least: f64) -> Self {
        let mut widened = self.clone();
        for measured in &mut widened.measurements {
            let floor = least * measured.value.abs();
            measured.sigma_minus = measured.sigma_minus.max(floor);
            measured.sigma_plus = measured.sigma_plus.max(floor);
        }
        widened
    }

    pub(crate) fn measurements(&self) -> &[Measurement] {
        &self.measurements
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

fn correlation_of(
    measurements: &[Measurement],
    covariance: ArrayView2<'_, f64>,
) -> Result<DMatrix<f64>> {
    let len = measurements.len();
    let mut values = memory::filled(len * len, 1.0, "the covariance")?;
    for (row, first) in measurements.iter().enumerate() {
        for (column, second) in measurements[..row].iter().enumerate() {
            let (i, j) = (first.index, second.index);
            let (below, above) = (covariance[[i, j]], covariance[[j, i]]);
            let scale = first.sigma_plus * second.sigma_plus;
            ensure!(
                (below - above).abs() <= SYMMETRY_TOLERANCE * scale,
                Argument,
                "covariance[{i}][{j}] is {below:?} and covariance[{j}][{i}] is {above:?}; the \
                 matrix must be finite and symmetric"
            );
            values[row * len + column] = below.midpoint(above) / scale;
            values[column * len + row] = values[row * len + column];
        }
    }
    Ok(DMatrix::from_vec(len, len, values))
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
