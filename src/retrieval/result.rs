//! What a run has found so far.

use super::engine::Task;
use super::history::Tally;
use super::run::Run;
use super::{Retrieval, diagnosis};
use crate::error::{Error, Result};
use crate::numerics::memory;
use crate::numerics::random::{self, Purpose};
use crate::posterior::{Estimate, Posterior, Provenance, Verdict, WeightSums, padded_bounds};
use crate::problem::Observation;

/// How a run is doing.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct RetrievalProgress {
    /// A few words on what the engine is doing.
    pub stage: &'static str,
    /// The model's calls, with those from before a restart.
    pub calls: usize,
    /// The effective sample size, which is 0 until there are draws.
    pub ess: f64,
    /// The effective sample size that the run works towards.
    pub target_ess: usize,
    /// The least so far, or infinity. Without an observation it is -2 ln L.
    pub chi_squared: f64,
}

impl Retrieval {
    /// The model's calls so far, with those from before a restart.
    pub fn tally(&self) -> Tally {
        self.started().map(|(_, run)| run.tally()).unwrap_or_default()
    }

    /// How the run was doing after its last whole batch.
    pub fn progress(&self) -> RetrievalProgress {
        let Some((task, run)) = self.started().filter(|(_, run)| run.failure.is_none()) else {
            let calls = self.tally().calls;
            return RetrievalProgress {
                stage: "idle",
                calls,
                ess: 0.0,
                target_ess: self.options.retrieval_target_ess(),
                chi_squared: f64::INFINITY,
            };
        };
        let (stage, ess) = run.state.engine.get().progress(task, &run.history.calls);
        let chi_squared = run.history.least_chi_squared();
        RetrievalProgress {
            stage,
            calls: run.history.len(),
            ess,
            target_ess: task.target_ess,
            chi_squared,
        }
    }

    /// The share of the prior that the model does not reject. Only the scalar method estimates it.
    pub fn accepted_share(&self) -> Result<Estimate> {
        let (task, run, _) = self.reportable()?;
        let outcome = run.state.engine.get().outcome(task, &run.history.calls)?;
        outcome.accepted_share.ok_or_else(|| {
            Error::Unavailable(
                "the accepted share of the prior is not known; let a retrieval with \
                 retrieval.method = \"scalar\" finish"
                    .into(),
            )
        })
    }

    /// The run and the row of its best fit, if it has anything to report.
    fn reportable(&self) -> Result<(&Task, &Run, usize)> {
        let too_early = || {
            Error::Unavailable(
                "the retrieval has no batch behind it; run it, or ask and tell".into(),
            )
        };
        let (task, run) = self.started().ok_or_else(too_early)?;
        run.failure.clone().map_or(Ok(()), Err)?;
        run.history.ensure_any_accepted(run.tally())?;
        Ok((task, run, run.history.best.ok_or_else(too_early)?))
    }

    /// The result so far. Before the run has finished, its verdict is "not converged".
    pub fn posterior(&self) -> Result<Posterior> {
        let (task, run, best) = self.reportable()?;
        let history = &run.history;
        let mut outcome = run.state.engine.get().outcome(task, &history.calls)?;
        diagnosis::review(
            &mut outcome,
            run,
            task,
            self.measurements(),
            self.extrapolation.as_deref(),
        );
        let mut draws = outcome.draws;
        draws.retain(|&(row, ln_weight)| {
            ln_weight.is_finite() && history.calls.chi_squared(row).is_finite()
        });
        if draws.is_empty() {
            draws.push((best, 0.0));
            outcome.verdict = Verdict::NotConverged;
            outcome
                .remarks
                .push("there are no draws yet, so the one sample is the best fit".into());
        }

        outcome.remarks.extend_from_slice(&self.warnings);

        let columns = self.columns(&self.interface);
        let mut samples = memory::zeros(draws.len(), columns.len(), "the posterior")?;
        let stream = &mut random::stream(task.seed, Purpose::Inflation, 0);
        for (mut sample, &(row, _)) in samples.rows_mut().into_iter().zip(&draws) {
            let note = &history.notes[row];
            let inflation = task.likelihood.draw_inflation(history.calls.chi_squared(row), stream);
            let values = note.theta.iter().chain(&note.derived).chain(&inflation);
            sample.iter_mut().zip(values).for_each(|(slot, value)| *slot = *value);
        }

        let mut bounds = padded_bounds(self.prior.bounds(), task.dim + self.derived().len());
        bounds.extend(task.likelihood.inflation_bounds());
        let ln_posteriors = draws.iter().map(|&(row, _)| {
            let ln_l = task.likelihood.ln_l(history.calls.chi_squared(row));
            ln_l + self.prior.ln_density(&history.notes[row].theta)
        });

        let ln_weights = draws.iter().map(|&(_, ln_weight)| ln_weight);
        let sums = WeightSums::of(ln_weights.clone());
        let (chains, chain_ess) = run.state.engine.get().chains().unzip();
        Ok(Posterior {
            columns,
            dim: task.dim,
            samples,
            weights: sums.normalise(ln_weights)?,
            ess: chain_ess.unwrap_or(sums.ess()),
            evidence: outcome.evidence,
            elbo: outcome.elbo,
            model_calls: history.len(),
            data_identity: self.observation.as_ref().map(Observation::data_identity),
            verdict: outcome.verdict,
            remarks: outcome.remarks,
            chains,
            leakage: None,
            bounds,
            ln_posteriors: Some(memory::collected(ln_posteriors, "the posterior")?),
            provenance: Some(Provenance::new(task.seed, self.interface.settings.clone())),
        })
    }
}
