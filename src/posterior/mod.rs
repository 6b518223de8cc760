//! Weighted samples, with the evidence and a verdict. Every engine returns this one type.

mod chains;
mod comparison;
mod draws;
mod export;
mod file;
mod leakage;
mod marginal;
mod modes;
mod provenance;
mod report;
mod verdict;
mod weights;

use ndarray::{Array2, ArrayView1, ArrayView2, ArrayViewMut2};
use rand::Rng;
use rand::seq::SliceRandom;

use crate::error::{Error, Result, ensure, ensure_finite, ensure_shape};
use crate::numerics::memory;
use crate::numerics::random::{self, Purpose};
use crate::problem::{Quantity, list_names};

pub use chains::Chains;
pub use comparison::{Comparison, Strength};
pub use export::{MultinestLayout, MultinestOptions};
pub use leakage::Leakage;
pub use marginal::Marginal;
pub use provenance::Provenance;
pub(crate) use report::number;
pub use verdict::Verdict;
pub use weights::Estimate;
pub(crate) use weights::{WeightSums, bearable_power, systematic_picks, tempered};

/// The result of a retrieval. Its `Display` is a table of quantiles with the diagnostics.
#[derive(Debug, Clone, PartialEq)]
pub struct Posterior {
    pub(crate) columns: Vec<Quantity>,
    pub(crate) dim: usize,
    /// At least one row, and none that the model rejected.
    pub(crate) samples: Array2<f64>,
    pub(crate) weights: Vec<f64>,
    pub(crate) ess: f64,
    pub(crate) evidence: Option<Estimate>,
    pub(crate) elbo: Option<Estimate>,
    pub(crate) model_calls: usize,
    pub(crate) verdict: Verdict,
    /// The reason for the verdict, and then anything else that the user should know.
    pub(crate) remarks: Vec<String>,
    /// A fingerprint of the measured values, unless the host kept them and told only ln L.
    pub(crate) data_identity: Option<u64>,
    pub(crate) chains: Option<Chains>,
    pub(crate) leakage: Option<Leakage>,
    /// For each column.
    pub(crate) bounds: Vec<[f64; 2]>,
    pub(crate) ln_posteriors: Option<Vec<f64>>,
    /// Only a file of version 1 has none.
    pub(crate) provenance: Option<Provenance>,
}

/// The bounds of the first columns, and open ones for the rest.
pub(crate) fn padded_bounds(mut bounds: Vec<[f64; 2]>, columns: usize) -> Vec<[f64; 2]> {
    bounds.resize(columns, [f64::NEG_INFINITY, f64::INFINITY]);
    bounds
}

impl Posterior {
    /// The quantiles of the table and the summary: the median, and the bounds of the central one
    /// and two sigma.
    pub const LEVELS: [f64; 5] = [0.02275, 0.15865, 0.5, 0.84135, 0.97725];

    /// The parameters, and then the model's derived values if there was a model.
    pub fn columns(&self) -> &[Quantity] {
        &self.columns
    }

    /// The number of parameters, which are the first columns.
    pub fn dim(&self) -> usize {
        self.dim
    }

    /// The index of the column with this name.
    pub fn column(&self, name: &str) -> Result<usize> {
        let index = self.columns.iter().position(|column| column.name == name);
        index.ok_or_else(|| {
            let hint = if self.model_calls == 0 { " (derived columns need a model)" } else { "" };
            let choices = list_names(&self.columns);
            Error::Argument(format!("name is \"{name}\"; the columns are {choices}{hint}"))
        })
    }

    /// One draw a row. They mean nothing without [`Self::weights`].
    pub fn samples(&self) -> ArrayView2<'_, f64> {
        self.samples.view()
    }

    /// One for each draw. They add up to one.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// For each column, the hard edges that no draw can cross: infinite where none is known, as for
    /// a derived value or behind a host's transform.
    pub fn bounds(&self) -> &[[f64; 2]] {
        &self.bounds
    }

    /// For each draw, ln of the likelihood times the prior's density, if a model weighed the draws.
    /// A host's transform counts as a density of one.
    pub fn ln_posteriors(&self) -> Option<&[f64]> {
        self.ln_posteriors.as_deref()
    }

    /// The effective sample size: Kish's or, from Markov chains, their steps over their longest
    /// autocorrelation time.
    pub fn ess(&self) -> f64 {
        self.ess
    }

    /// ln Z, the log of the prior's mean of the normalised likelihood.
    pub fn evidence(&self) -> Result<Estimate> {
        ensure!(
            self.chains.is_none(),
            Unavailable,
            "ln Z is missing: Metropolis chains see only ratios of the posterior, and not its \
             normalisation; use retrieval.method = \"emulated\""
        );
        ensure!(
            self.evidence.is_some() || self.leakage.is_none(),
            Unavailable,
            "ln Z is missing: retrieval.weighting = \"equation_31\" leaves out p(y); use the \
             default weighting"
        );
        let cause = "the retrieval ended before it could estimate it; let it finish, or raise \
                     retrieval.max_model_calls";
        self.evidence.ok_or_else(|| self.missing("ln Z", cause))
    }

    /// The mean log weight of the flow's own draws, a lower bound on ln Z.
    pub fn elbo(&self) -> Result<Estimate> {
        ensure!(
            self.leakage.is_none(),
            Unavailable,
            "the ELBO is missing: a flow that was trained on exact observables has no density \
             for noisy ones; compare models by ln Z"
        );
        let cause = "only a retrieval that finishes with retrieval.method = \"variational\" has one; \
                     compare models by ln Z";
        self.elbo.ok_or_else(|| self.missing("the ELBO", cause))
    }

    /// How many points the model evaluated.
    pub fn model_calls(&self) -> usize {
        self.model_calls
    }

    /// Whether the result can be trusted.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// The verdict in words, with its reason and any remedy.
    pub fn explanation(&self) -> String {
        format!("{}: {}", self.verdict, self.remarks.join("; "))
    }

    /// The reason for the verdict, and then anything else that the user should know.
    pub fn remarks(&self) -> &[String] {
        &self.remarks
    }

    /// With more remarks, such as the model's [warnings](crate::Model::warnings), for its files to
    /// carry. The verdict stays as it is.
    pub fn with_remarks(mut self, remarks: &[String]) -> Self {
        self.remarks.extend_from_slice(remarks);
        self
    }

    /// A column's weighted quantiles. Each draw stands at the middle of its weight.
    pub fn quantiles(&self, column: usize, levels: &[f64]) -> Result<Vec<f64>> {
        Marginal::quantiles_of(self.with_weights(self.values(column)?), levels)
    }

    /// A column's distribution, for the yardsticks of [`crate::calibration`].
    pub fn marginal(&self, column: usize) -> Result<Marginal> {
        let values = self.finite_values(column)?;
        Marginal::weighted(self.with_weights(values), self.ess.clamp(1.0, values.len() as f64))
    }

    /// A column's weighted mean and standard deviation.
    pub fn moments(&self, column: usize) -> Result<(f64, f64)> {
        Ok(weights::moments(self.with_weights(self.values(column)?)))
    }

    /// `count` equally weighted draws in random order, by systematic resampling.
    pub fn resample(&self, count: usize, seed: u64) -> Result<Array2<f64>> {
        let mut draws = memory::zeros(count, self.columns.len(), "draws")?;
        self.resample_into(seed, draws.view_mut())?;
        Ok(draws)
    }

    /// As [`Self::resample`], into the caller's array.
    pub fn resample_into(&self, seed: u64, mut draws: ArrayViewMut2<'_, f64>) -> Result<()> {
        let count = draws.nrows();
        ensure_shape("draws", draws.dim(), (count, self.columns.len()))?;
        for (target, source) in self.resampling(count, seed)? {
            draws.row_mut(target).assign(&self.samples.row(source));
        }
        Ok(())
    }

    /// Pairs of a place among `count` equally weighted draws, and the row that goes there.
    fn resampling(&self, count: usize, seed: u64) -> Result<impl Iterator<Item = (usize, usize)>> {
        let stream = &mut random::stream(seed, Purpose::Resampling, 0);
        let mut targets = memory::collected(0..count, "draws")?;
        targets.shuffle(stream);
        Ok(targets.into_iter().zip(systematic_picks(&self.weights, count, stream.random())))
    }

    /// The rows that [`Self::resample`] gives.
    fn resampled_rows(&self, count: usize, seed: u64) -> Result<Vec<usize>> {
        let mut rows = memory::filled(count, 0, "draws")?;
        self.resampling(count, seed)?.for_each(|(target, source)| rows[target] = source);
        Ok(rows)
    }

    /// [`Self::ln_posteriors`], or why there are none.
    pub(crate) fn known_ln_posteriors(&self) -> Result<&[f64]> {
        let cause = "no model weighed these draws, or release 0.1 saved them; run it again";
        self.ln_posteriors().ok_or_else(|| self.missing("each draw's ln L", cause))
    }

    fn missing(&self, what: &str, cause_in_a_retrieval: &str) -> Error {
        Error::Unavailable(if self.model_calls == 0 {
            format!("{what} needs the model; draw the posterior again with one")
        } else {
            format!("{what} is missing: {cause_in_a_retrieval}")
        })
    }

    fn with_weights(
        &self,
        values: ArrayView1<'_, f64>,
    ) -> impl ExactSizeIterator<Item = (f64, f64)> + Clone {
        self.weights.iter().enumerate().map(move |(row, &weight)| (values[row], weight))
    }

    fn finite_values(&self, column: usize) -> Result<ArrayView1<'_, f64>> {
        let values = self.values(column)?;
        ensure_finite(&self.columns[column].name, values)?;
        Ok(values)
    }

    fn values(&self, column: usize) -> Result<ArrayView1<'_, f64>> {
        let count = self.columns.len();
        ensure!(column < count, Argument, "column is {column}; it must be from 0 to {}", count - 1);
        Ok(self.samples.column(column))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A grid on [0, 1] with the density 2 x.
    pub(super) fn ramp() -> Posterior {
        let count = 1000;
        let samples = Array2::from_shape_fn((count, 1), |(row, _)| {
            ((row * 7 % count) as f64 + 0.5) / count as f64
        });
        Posterior {
            columns: vec![Quantity::new("x", "m")],
            dim: 1,
            weights: samples.iter().map(|x| 2.0 * x / count as f64).collect(),
            samples,
            ess: 750.0,
            evidence: None,
            elbo: None,
            model_calls: 0,
            verdict: Verdict::Unverified,
            remarks: Vec::new(),
            data_identity: None,
            chains: None,
            leakage: None,
            bounds: vec![[0.0, 1.0]],
            ln_posteriors: None,
            provenance: None,
        }
    }

    #[test]
    fn summaries_match_the_closed_forms() {
        let posterior = ramp();
        let levels = [0.0, 0.01, 0.5, 0.9, 1.0];
        for (quantile, level) in posterior.quantiles(0, &levels).unwrap().into_iter().zip(levels) {
            assert!((quantile - level.sqrt()).abs() < 6e-4, "level {level}");
        }
        let (mean, sd) = posterior.moments(0).unwrap();
        assert!((mean - 2.0 / 3.0).abs() < 1e-6 && (sd * sd - 1.0 / 18.0).abs() < 1e-6);
    }

    #[test]
    fn any_part_of_a_resampling_follows_the_weights() {
        let draws = ramp().resample(20_000, 3).unwrap();
        assert!((draws.mean().unwrap() - 2.0 / 3.0).abs() < 1e-4);
        assert!((draws.slice(ndarray::s![..2000, ..]).mean().unwrap() - 2.0 / 3.0).abs() < 0.02);
    }
}
