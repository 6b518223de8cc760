//! The likelihood as a function of chi squared.

/// All that an engine needs to know of the errors, once the residuals are whitened.
#[derive(Debug, Clone)]
pub(crate) struct Likelihood {
    pub(super) ln_peak: f64,
}

impl Likelihood {
    /// The normalised ln L. It falls as chi squared rises, to minus infinity at infinity.
    pub(crate) fn ln_l(&self, chi_squared: f64) -> f64 {
        self.ln_peak - 0.5 * chi_squared
    }

    /// -2 d(ln L) / d(chi^2): one over the square of the factor on the error bars.
    pub(crate) fn precision(&self, _chi_squared: f64) -> f64 {
        1.0
    }
}
