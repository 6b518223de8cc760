//! Model selection. For two models of the same data,
//!
//! ```text
//! ln B = ln Z1 - ln Z2        ln(posterior odds) = ln B + ln(prior odds)
//! ```
//!
//! The ELBO never stands in for ln Z, because its gap differs from one model to the next.

use std::fmt;

use super::{Estimate, Posterior, Verdict};
use crate::error::{Error, Result, ensure};

/// Jeffreys' scale: the least size of the log odds that earns each word.
const SCALE: [(f64, Strength); 3] =
    [(5.0, Strength::Decisive), (2.5, Strength::Strong), (1.0, Strength::Significant)];
/// A misfit's verdict may hide that its run was cut short. Below this ESS, so it was.
const LEAST_MISFIT_ESS: f64 = 100.0;

/// How strongly the odds favour one model, on Jeffreys' scale.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    /// The log odds are below 1 in size.
    Inconclusive,
    /// From 1, or about 3 to 1.
    Significant,
    /// From 2.5, or about 12 to 1.
    Strong,
    /// From 5, or about 150 to 1.
    Decisive,
}

/// How a first model compares with a second. Its `Display` says so in one line.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Comparison {
    ln_bayes_factor: Estimate,
    prior_odds: f64,
    /// For each posterior, the verdict that doubts its ln Z, if any.
    doubts: [Option<Verdict>; 2],
}

impl Posterior {
    /// Compares this posterior's model with that of `other`. `prior_odds` is how much likelier
    /// this model was beforehand: 1 for no preference. Posteriors that are known to be of
    /// different measured values are refused.
    pub fn compare(&self, other: &Self, prior_odds: f64) -> Result<Comparison> {
        ensure!(
            prior_odds > 0.0 && prior_odds.is_finite(),
            Argument,
            "prior_odds is {prior_odds:?}; it must be positive and finite (1 for no preference)"
        );
        ensure!(
            self.data_identity.zip(other.data_identity).is_none_or(|(own, other)| own == other),
            Argument,
            "other is a posterior of different measured values; a Bayes factor needs the same \
             values, in the same order and units"
        );
        let evidence_of = |posterior: &Self, place: &str| {
            let named = |cause| Error::Unavailable(format!("in the {place} posterior, {cause}"));
            posterior.evidence().map_err(named)
        };
        let (first, second) = (evidence_of(self, "first")?, evidence_of(other, "second")?);
        let ln_bayes_factor =
            Estimate { value: first.value - second.value, error: first.error.hypot(second.error) };
        Ok(Comparison { ln_bayes_factor, prior_odds, doubts: [self.doubt(), other.doubt()] })
    }

    fn doubt(&self) -> Option<Verdict> {
        match self.verdict {
            Verdict::Misfit if self.ess < LEAST_MISFIT_ESS => Some(Verdict::NotConverged),
            // A model that fits badly has a low ln Z, and not a doubtful one.
            Verdict::Trusted | Verdict::Misfit => None,
            verdict => Some(verdict),
        }
    }
}

impl Comparison {
    /// The natural log of the Bayes factor. It is positive if the data favour the first model.
    pub fn ln_bayes_factor(&self) -> Estimate {
        self.ln_bayes_factor
    }

    /// The natural log of the posterior odds. Its error is that of the Bayes factor.
    pub fn ln_odds(&self) -> f64 {
        self.ln_bayes_factor.value + self.prior_odds.ln()
    }

    /// Of the posterior odds, for whichever model they favour.
    pub fn strength(&self) -> Strength {
        let step = SCALE.into_iter().find(|(least, _)| self.ln_odds().abs() >= *least);
        step.map_or(Strength::Inconclusive, |(_, strength)| strength)
    }

    /// Trusted, or the first verdict that doubts its ln Z.
    pub fn verdict(&self) -> Verdict {
        self.doubts[0].or(self.doubts[1]).unwrap_or(Verdict::Trusted)
    }
}

impl fmt::Display for Strength {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Inconclusive => "inconclusive",
            Self::Significant => "significant",
            Self::Strong => "strong",
            Self::Decisive => "decisive",
        })
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Estimate { value, error } = self.ln_bayes_factor;
        write!(out, "ln B = {value:.2} +- {error:.2}")?;
        if self.prior_odds != 1.0 {
            write!(out, ", and with the prior odds, ln(odds) = {:.2}", self.ln_odds())?;
        }
        write!(out, ": {}", self.strength())?;
        if self.strength() != Strength::Inconclusive {
            let favoured = if self.ln_odds() > 0.0 { "first" } else { "second" };
            write!(out, " support for the {favoured} model")?;
        }
        for (place, doubt) in ["first", "second"].into_iter().zip(self.doubts) {
            if let Some(verdict) = doubt {
                write!(out, "; do not rely on it: the {place} posterior is {verdict}")?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::posterior::tests::ramp;

    fn with_ln_z(value: f64, error: f64, verdict: Verdict) -> Posterior {
        let elbo = Some(Estimate { value: -1000.0, error: 1.0 });
        Posterior { evidence: Some(Estimate { value, error }), elbo, verdict, ..ramp() }
    }

    #[test]
    fn the_words_follow_the_odds() {
        let base = with_ln_z(100.0, 0.04, Verdict::Trusted);
        for (ln_z, prior_odds, ending) in [
            (100.9, 1.0, "ln B = 0.90 +- 0.05: inconclusive"),
            (98.0, 1.0, "ln B = -2.00 +- 0.05: significant support for the second model"),
            (102.5, 1.0, ": strong support for the first model"),
            (103.0, 10.0, "ln(odds) = 5.30: decisive support for the first model"),
        ] {
            let first = with_ln_z(ln_z, 0.03, Verdict::Misfit);
            let comparison = first.compare(&base, prior_odds).unwrap();
            assert!(comparison.to_string().ends_with(ending), "{comparison}");
            assert_eq!(comparison.verdict(), Verdict::Trusted);
        }
    }

    #[test]
    fn a_doubt_on_either_side_is_told() {
        let sound = with_ln_z(9.0, 0.03, Verdict::Trusted);
        let starved = with_ln_z(0.0, 0.5, Verdict::NotConverged);
        let starved_misfit = Posterior { ess: 4.0, ..with_ln_z(0.0, 0.5, Verdict::Misfit) };
        for doubtful in [starved, starved_misfit] {
            assert_eq!(doubtful.compare(&sound, 1.0).unwrap().verdict(), Verdict::NotConverged);
            let words = sound.compare(&doubtful, 1.0).unwrap().to_string();
            assert!(words.ends_with("the second posterior is not converged"), "{words}");
        }
    }

    #[test]
    fn the_elbo_is_no_substitute() {
        let sound = with_ln_z(9.0, 0.03, Verdict::Trusted);
        let elbo_only = Posterior { evidence: None, model_calls: 10, ..sound.clone() };
        let message = sound.compare(&elbo_only, 1.0).unwrap_err().to_string();
        assert!(message.contains("second posterior") && message.contains("max_model_calls"));
    }
}
