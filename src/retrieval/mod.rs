//! Retrievals for any model: an engine asks for batches of points, and is told the results.
//!
//! This file sets a retrieval up. `ask_tell` is the core, `drivers` and `built_in` are loops over
//! it, `engine` is all that an engine sees of them, and `method` lists the engines.

mod answer;
mod ask_tell;
mod batch;
mod built_in;
mod chart;
mod checkpoint;
mod declarations;
mod defended_flow;
mod derivative_check;
mod descent;
mod diagnosis;
mod drivers;
mod emulated;
mod engine;
mod fitted_flow;
mod guide;
mod guided;
mod history;
mod importance;
mod interface;
mod landscape;
mod method;
mod metropolis;
mod packed;
mod peak;
mod proposal_flow;
mod result;
mod run;
mod scalar;
mod scouts;
mod situation;
mod start;
mod state;
mod variational;

use std::sync::Arc;

use self::checkpoint::Checkpoint;
use self::engine::Task;
use self::guide::Guide;
use self::interface::Interface;
use self::run::Run;
use crate::error::{Error, Result, ensure};
use crate::numerics::Threads;
use crate::problem::{Likelihood, Observation, Prior, Quantity};
use crate::retrieval_options::{Method, RetrievalOptions};

pub use self::answer::Answer;
pub use self::ask_tell::{Interruption, Points};
pub use self::checkpoint::CheckpointSummary;
pub use self::derivative_check::DerivativeCheck;
pub use self::drivers::{ModelCall, Response, Watcher};
pub use self::engine::Want;
pub use self::history::Tally;
pub use self::interface::Strides;
pub use self::result::RetrievalProgress;

const INFLATION_COLUMN: &str = "error_inflation";

/// A run in progress. It starts at the first ask or run, which resumes its checkpoint.
///
/// ```
/// use exoflow::{Answer, Factor, Observation, Prior, Retrieval, RetrievalOptions, Threads};
///
/// let prior = Prior::new(vec![Factor::Uniform { index: 0, lower: 0.0, upper: 3.0 }])?;
/// let observation = Observation::new(&[4.0], &[0.1])?;
/// let options = RetrievalOptions::default();
/// let mut retrieval = Retrieval::new(prior, observation, &options, Threads::ONE)?;
/// while let Some(point) = retrieval.ask(1)? {
///     let y = [point.theta[[0, 0]].powi(2)];
///     retrieval.tell(&[(point.ids[0], Answer { y: &y, ..Answer::default() })])?;
/// }
/// let (mean, _) = retrieval.posterior()?.moments(0)?;
/// assert!((mean - 2.0).abs() < 0.01);
/// # Ok::<(), exoflow::Error>(())
/// ```
pub struct Retrieval {
    prior: Prior,
    /// Without one, the host tells ln L.
    observation: Option<Observation>,
    options: RetrievalOptions,
    threads: Threads,
    guide: Option<Arc<Guide>>,
    interface: Interface,
    /// From the start on, when the model is known and has been checked against the checkpoint.
    task: Option<Task>,
    /// It is locked and empty, and waits for the run to start.
    new_checkpoint: Option<Checkpoint>,
    /// One from a checkpoint may be here before the start, to be asked where it was interrupted.
    run: Option<Run>,
    /// Where a built-in model left its tables, if that matters to the last run's posterior.
    extrapolation: Option<String>,
    /// Those of a built-in model.
    warnings: Vec<String>,
}

impl Retrieval {
    /// A run that has not yet called its model, nor touched its checkpoint.
    pub fn new(
        prior: Prior,
        observation: Observation,
        options: &RetrievalOptions,
        threads: Threads,
    ) -> Result<Self> {
        Self::set_up(prior, Some(observation), options.clone(), threads)
    }

    /// A run whose host tells ln L itself, as the one value of `y`. NaN and minus infinity reject a
    /// point, and plus infinity is an error.
    ///
    /// ```
    /// use exoflow::{Factor, Prior, Response, Retrieval, RetrievalOptions, Threads};
    ///
    /// let prior = Prior::new(vec![Factor::Uniform { index: 0, lower: -5.0, upper: 5.0 }])?;
    /// let options = RetrievalOptions::default();
    /// let mut retrieval = Retrieval::of_likelihood(prior, &options, Threads::ONE)?;
    /// let laplace = |call: exoflow::ModelCall<'_>| {
    ///     call.y[0] = -2.0 * call.theta[0].abs();
    ///     Response::Fine
    /// };
    /// retrieval.run_callback(laplace, None)?;
    /// assert!((retrieval.posterior()?.evidence()?.value - 0.1_f64.ln()).abs() < 0.1);
    /// # Ok::<(), exoflow::Error>(())
    /// ```
    pub fn of_likelihood(
        prior: Prior,
        options: &RetrievalOptions,
        threads: Threads,
    ) -> Result<Self> {
        let method = match options.method {
            Method::Emulated | Method::Scalar => Method::Scalar,
            Method::Metropolis => Method::Metropolis,
            Method::Variational => return Err(needs_observation("the variational method")),
        };
        Self::set_up(prior, None, RetrievalOptions { method, ..options.clone() }, threads)
    }

    fn set_up(
        prior: Prior,
        observation: Option<Observation>,
        mut options: RetrievalOptions,
        threads: Threads,
    ) -> Result<Self> {
        options.retrieval_limits()?;
        options.periodic_flags(prior.dim())?;
        if let Some(path) = &mut options.checkpoint {
            // A model may change the working directory.
            *path = std::path::absolute(&path).map_err(|cause| Error::io("find", path, &cause))?;
        }
        let mut retrieval = Self {
            interface: Interface::plain(
                prior.dim(),
                observation.as_ref().map_or(1, Observation::dim),
            ),
            prior,
            observation,
            options,
            threads,
            guide: None,
            task: None,
            new_checkpoint: None,
            run: None,
            extrapolation: None,
            warnings: Vec::new(),
        };
        if let Some(path) = retrieval.options.proposal.clone() {
            retrieval.load_proposal(&path)?;
        }
        Ok(retrieval)
    }

    /// Raises the target or the budget, so that the next ask or run goes on. `None` keeps one, but
    /// a budget that was never given follows the target.
    pub fn extend(&mut self, target_ess: Option<usize>, max_calls: Option<usize>) -> Result<()> {
        let options = RetrievalOptions {
            target_ess: target_ess.or(self.options.target_ess),
            max_model_calls: max_calls.or(self.options.max_model_calls),
            ..self.options.clone()
        };
        let (target_ess, max_calls) = options.retrieval_limits()?;
        let (old_target_ess, old_max_calls) = self.options.retrieval_limits()?;
        for (name, value, before) in [
            ("target_ess", target_ess, old_target_ess),
            ("max_model_calls", max_calls, old_max_calls),
        ] {
            ensure!(
                value >= before,
                Argument,
                "{name} is {value}; it must be at least {before}, as it was"
            );
        }
        self.options = options;
        if let Some(task) = &mut self.task {
            (task.target_ess, task.max_calls) = (target_ess, max_calls);
        }
        Ok(())
    }

    fn started(&self) -> Option<(&Task, &Run)> {
        self.task.as_ref().zip(self.run.as_ref())
    }

    fn observation_for(&self, purpose: &str) -> Result<&Observation> {
        self.observation.as_ref().ok_or_else(|| needs_observation(purpose))
    }

    fn likelihood(&self) -> Likelihood {
        self.observation.as_ref().map_or(Likelihood::TOLD, Observation::likelihood)
    }

    /// How many values were measured, if there is an observation.
    fn measurements(&self) -> Option<usize> {
        self.observation.as_ref().map(|observation| observation.measurements().len())
    }

    /// Those of the posterior.
    fn columns(&self, interface: &Interface) -> Vec<Quantity> {
        let inflation =
            self.likelihood().is_inflated().then(|| Quantity::new(INFLATION_COLUMN, ""));
        interface.parameters.iter().chain(&interface.derived).cloned().chain(inflation).collect()
    }
}

fn needs_observation(purpose: &str) -> Error {
    Error::Unavailable(format!(
        "{purpose} needs an observation, and this retrieval is told ln L alone; leave it out, or give \
         the data and tell the model's predictions"
    ))
}
