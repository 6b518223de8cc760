//! The likelihood as a function of chi squared.

use std::sync::Arc;

use super::inflation::Inflation;
use crate::numerics::random::Stream;

/// All that an engine needs to know of the errors, once the residuals are whitened. A fitted
/// inflation is integrated out, so chi squared is always that of the error bars as given.
#[derive(Debug, Clone)]
pub(crate) struct Likelihood {
    pub(super) ln_peak: f64,
    pub(super) inflation: Option<Arc<Inflation>>,
}

impl Likelihood {
    /// That of a host which tells ln L itself, so that chi squared stands for -2 ln L.
    pub(crate) const TOLD: Self = Self { ln_peak: 0.0, inflation: None };

    /// The normalised ln L. It falls as chi squared rises, to minus infinity at infinity.
    #[inline]
    pub(crate) fn ln_l(&self, chi_squared: f64) -> f64 {
        match &self.inflation {
            Some(inflation) => self.ln_peak + inflation.ln_l(chi_squared).value,
            None => self.ln_peak - 0.5 * chi_squared,
        }
    }

    /// -2 d(ln L) / d(chi^2): the mean of one over the square of the factor on the error bars.
    #[inline]
    pub(crate) fn precision(&self, chi_squared: f64) -> f64 {
        self.inflation.as_ref().map_or(1.0, |inflation| -2.0 * inflation.ln_l(chi_squared).slope)
    }

    pub(crate) fn is_inflated(&self) -> bool {
        self.inflation.is_some()
    }

    /// The least and greatest factor on the error bars, if it is fitted.
    pub(crate) fn inflation_bounds(&self) -> Option<[f64; 2]> {
        self.inflation.as_ref().map(|inflation| inflation.bounds())
    }

    /// The most that the error bars can be multiplied by.
    pub(crate) fn largest_inflation(&self) -> f64 {
        self.inflation_bounds().map_or(1.0, |[_, upper]| upper)
    }

    /// Draws the factor on the error bars, if it is fitted, from its posterior at this chi squared.
    pub(crate) fn draw_inflation(&self, chi_squared: f64, stream: &mut Stream) -> Option<f64> {
        self.inflation.as_ref().map(|inflation| inflation.draw(chi_squared, stream))
    }
}
