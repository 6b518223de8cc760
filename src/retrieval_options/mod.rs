//! The `[retrieval]` table, which serves a retrieval and a trained flow's posterior alike.

mod metropolis;
mod variational;

use std::path::PathBuf;

use serde::{Deserialize, Deserializer};

pub use self::metropolis::MetropolisOptions;
pub use self::variational::VariationalOptions;
use crate::error::{Result, ensure};
use crate::numerics::whole_number;

const DEFAULT_TARGET_ESS: usize = 10_000;
const MAX_TARGET_ESS: usize = 1_000_000_000;
const DEFAULT_CALLS_PER_ESS: usize = 50;
/// The default budget is never less, so that a small target still leaves room to adapt.
const LEAST_DEFAULT_CALLS: usize = 200_000;
/// Fewer draws say too little of their own weights.
const LEAST_CALLS: usize = 1000;

/// A retrieval's calls cost far more than a trained flow's.
const RETRIEVAL_TARGET_ESS: usize = 1000;
const RETRIEVAL_LEAST_DEFAULT_CALLS: usize = 100_000;
/// A retrieval keeps every call.
const RETRIEVAL_MAX_TARGET_ESS: usize = 1_000_000;
const MAX_SCOUTS: usize = 10_000;
const MAX_LEAST_BATCH: usize = 100_000;
/// A chain takes an autocorrelation time, of tens or hundreds of calls, for each effective draw.
const METROPOLIS_CALLS_PER_ESS: usize = 500;
const METROPOLIS_LEAST_DEFAULT_CALLS: usize = 500_000;
/// With ln L alone, a hard posterior can take hundreds of thousands of calls.
const SCALAR_LEAST_DEFAULT_CALLS: usize = 2_000_000;
/// The least budget must hold one condition's draws.
const MAX_DRAWS_PER_CONDITION: usize = LEAST_CALLS;

/// The engine of a retrieval.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Method {
    /// A search for modes, an emulator, and exact importance sampling. Without an observation there
    /// is nothing to emulate, and it means [`Self::Scalar`].
    #[default]
    Emulated,
    /// A flow that is fitted to the ELBO, and exact importance sampling.
    Variational,
    /// Adaptive Metropolis chains, which give no ln Z.
    Metropolis,
    /// Importance sampling that learns from ln L alone.
    Scalar,
}

/// What a rejected point means for ln Z. The posterior is the same either way.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Rejected {
    /// It has zero likelihood.
    #[default]
    Zero,
    /// It is no part of the prior, which is renormalised over the rest, as MultiNest does.
    OutsidePrior,
}

impl Rejected {
    /// As a config spells it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Zero => "zero",
            Self::OutsidePrior => "outside_prior",
        }
    }
}

/// How a flow that was trained on exact observables weighs those that it draws from the errors.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Weighting {
    /// By their prior-predictive density p(y), which gives the posterior and ln Z.
    #[default]
    Predictive,
    /// Equally, as Haldemann et al. 2023 do. That is the posterior only if p(y) is flat.
    #[serde(rename = "equation_31")]
    Equation31,
}

/// The `[retrieval]` table.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RetrievalOptions {
    /// One seed gives one answer.
    pub seed: u64,
    /// The effective sample size to reach; if not given, 1000, or 10,000 from a trained flow.
    #[serde(deserialize_with = "some_whole_number")]
    pub target_ess: Option<usize>,
    /// The most points that the model may evaluate. If not given, 50 times the target ESS, and at
    /// least 100,000, or 200,000 for a trained flow. Metropolis gets 500 times, and at least
    /// 500,000. The scalar method gets at least 2,000,000.
    #[serde(deserialize_with = "some_whole_number")]
    pub max_model_calls: Option<usize>,
    /// Where a long retrieval keeps its state. A trained flow's posterior keeps none.
    pub checkpoint: Option<PathBuf>,
    /// Whether a damaged checkpoint is cut back to the part that is whole, and not refused.
    pub salvage: bool,
    /// The host's name for its model and its settings. A checkpoint of another is refused.
    pub model_id: String,
    /// The engine.
    pub method: Method,
    /// Whether the model's derivatives are used, if it has any.
    pub derivatives: bool,
    /// The number of searches for modes. If not given, the engine chooses.
    #[serde(deserialize_with = "some_whole_number")]
    pub scouts: Option<usize>,
    /// A batch has this many points where the engine can use them, to keep many workers busy.
    #[serde(deserialize_with = "whole_number")]
    pub least_batch: usize,
    /// For [`Method::Scalar`]: the parameters, counted from 0, whose prior's two ends meet.
    pub periodic: Vec<usize>,
    /// For [`Method::Scalar`]: what a rejected point means for ln Z.
    pub rejected: Rejected,
    /// The weight file of a trained flow, whose draws a [`Retrieval`](crate::Retrieval) corrects.
    pub proposal: Option<PathBuf>,
    /// For [`Method::Variational`].
    pub variational: VariationalOptions,
    /// For [`Method::Metropolis`].
    pub metropolis: MetropolisOptions,
    /// For a flow that was trained on exact observables: the weight file of its p(y).
    pub predictive: Option<PathBuf>,
    /// For such a flow: whether p(y) is used.
    pub weighting: Weighting,
    /// For such a flow: its draws for each draw of the observables, the M of N x M.
    #[serde(deserialize_with = "whole_number")]
    pub draws_per_condition: usize,
}

impl Default for RetrievalOptions {
    fn default() -> Self {
        Self {
            seed: 1,
            target_ess: None,
            max_model_calls: None,
            checkpoint: None,
            salvage: false,
            model_id: String::new(),
            method: Method::default(),
            derivatives: true,
            scouts: None,
            least_batch: 0,
            periodic: Vec::new(),
            rejected: Rejected::default(),
            proposal: None,
            variational: VariationalOptions::default(),
            metropolis: MetropolisOptions::default(),
            predictive: None,
            weighting: Weighting::default(),
            draws_per_condition: 1,
        }
    }
}

impl RetrievalOptions {
    pub(crate) fn check(&self) -> Result<()> {
        let ess = self.ess_or_default();
        ensure!(
            (1..=MAX_TARGET_ESS).contains(&ess),
            Config,
            "retrieval.target_ess is {ess}; it must be from 1 to {MAX_TARGET_ESS}"
        );
        let calls = self.calls_or_default();
        ensure!(
            calls >= LEAST_CALLS,
            Config,
            "retrieval.max_model_calls is {calls}; it must be at least {LEAST_CALLS}"
        );
        let scouts = self.scouts.unwrap_or(0);
        ensure!(
            scouts <= MAX_SCOUTS,
            Config,
            "retrieval.scouts is {scouts}; it must be from 0 to {MAX_SCOUTS}"
        );
        ensure!(
            self.least_batch <= MAX_LEAST_BATCH,
            Config,
            "retrieval.least_batch is {}; it must be at most {MAX_LEAST_BATCH}",
            self.least_batch
        );
        self.variational.check()?;
        ensure!(
            (1..=MAX_DRAWS_PER_CONDITION).contains(&self.draws_per_condition),
            Config,
            "retrieval.draws_per_condition is {}; it must be from 1 to {MAX_DRAWS_PER_CONDITION}",
            self.draws_per_condition
        );
        self.metropolis.check()
    }

    /// Checks the options for a retrieval, and returns its target ESS and its budget of calls.
    pub(crate) fn retrieval_limits(&self) -> Result<(usize, usize)> {
        self.check()?;
        let ess = self.retrieval_target_ess();
        ensure!(
            ess <= RETRIEVAL_MAX_TARGET_ESS,
            Config,
            "retrieval.target_ess is {ess}; for a retrieval it must be at most \
             {RETRIEVAL_MAX_TARGET_ESS}"
        );
        ensure!(
            self.rejected == Rejected::Zero || self.method == Method::Scalar,
            Config,
            "retrieval.rejected is \"outside_prior\", which only the scalar method can honour; set \
             retrieval.method = \"scalar\", or leave it out"
        );
        let least_default = match self.method {
            Method::Emulated | Method::Variational => RETRIEVAL_LEAST_DEFAULT_CALLS,
            Method::Metropolis => {
                (METROPOLIS_CALLS_PER_ESS * ess).max(METROPOLIS_LEAST_DEFAULT_CALLS)
            }
            Method::Scalar => SCALAR_LEAST_DEFAULT_CALLS,
        };
        Ok((ess, self.calls_for(ess, least_default)))
    }

    /// For each of `dim` parameters, whether it is periodic.
    pub(crate) fn periodic_flags(&self, dim: usize) -> Result<Vec<bool>> {
        let mut flags = vec![false; dim];
        for &index in &self.periodic {
            ensure!(
                index < dim,
                Config,
                "retrieval.periodic holds {index}, and the prior has {dim} parameters; count them \
                 from 0"
            );
            flags[index] = true;
        }
        Ok(flags)
    }

    pub(crate) fn retrieval_target_ess(&self) -> usize {
        self.target_ess.unwrap_or(RETRIEVAL_TARGET_ESS)
    }

    pub(crate) fn ess_or_default(&self) -> usize {
        self.target_ess.unwrap_or(DEFAULT_TARGET_ESS)
    }

    pub(crate) fn calls_or_default(&self) -> usize {
        self.calls_for(self.ess_or_default(), LEAST_DEFAULT_CALLS)
    }

    fn calls_for(&self, ess: usize, least_default: usize) -> usize {
        let default = ess.saturating_mul(DEFAULT_CALLS_PER_ESS).max(least_default);
        self.max_model_calls.unwrap_or(default)
    }
}

fn some_whole_number<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<usize>, D::Error> {
    whole_number(deserializer).map(Some)
}
