//! Retrievals for any model: an engine asks for batches of points, and is told the results.
//!
//! This file sets a retrieval up and starts it. `ask_tell` is the core, `drivers` and `built_in`
//! are loops over it, and `engine` is all that an engine sees of them.

mod answer;
mod ask_tell;
mod batch;
mod built_in;
mod chart;
mod checkpoint;
mod derivative_check;
mod descent;
mod diagnosis;
mod drivers;
mod emulated;
mod engine;
mod guided;
mod history;
mod importance;
mod interface;
mod landscape;
mod method;
mod metropolis;
mod peak;
mod proposal_flow;
mod result;
mod run;
mod scalar;
mod scouts;
mod variational;

use std::collections::BTreeSet;
use std::sync::Arc;

use self::batch::Batch;
use self::chart::Chart;
use self::checkpoint::{Checkpoint, Identity, Saved};
use self::engine::Task;
use self::guided::Guide;
use self::history::History;
use self::interface::Interface;
use self::method::AnyEngine;
use self::run::{Run, State};
use crate::error::{Error, Result, ensure};
use crate::numerics::Threads;
use crate::problem::{Likelihood, Observation, Prior, Quantity};
use crate::retrieval_options::{Method, Rejected, RetrievalOptions};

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

    /// The parameters, which are `theta_0` and so on until they are named.
    pub fn parameters(&self) -> &[Quantity] {
        &self.interface.parameters
    }

    /// The derived values that each answer must hold.
    pub fn derived(&self) -> &[Quantity] {
        &self.interface.derived
    }

    /// The length of a point's `y`, which is 1 if that holds ln L.
    pub fn observables(&self) -> usize {
        self.interface.observables
    }

    /// The length of a point's slopes of this kind, which is 0 if they were not offered.
    pub fn slopes_len(&self, want: Want) -> usize {
        self.interface.slopes_len(want)
    }

    /// The parameters, to be named before the start.
    pub fn parameters_mut(&mut self) -> Result<&mut [Quantity]> {
        Ok(&mut self.declared()?.parameters)
    }

    /// The derived values, to be named before the start.
    pub fn derived_mut(&mut self) -> Result<&mut [Quantity]> {
        Ok(&mut self.declared()?.derived)
    }

    /// Declares that each answer holds so many derived values, named `derived_0` and so on.
    pub fn set_derived_count(&mut self, count: usize) -> Result<()> {
        self.declared()?.set_derived_count(count)
    }

    /// Declares that the host can give the Jacobian of `y`, laid out with these strides.
    pub fn offer_jacobians(&mut self, strides: Strides) -> Result<()> {
        self.observation_for("a Jacobian")?;
        self.declared()?.set_jacobian(strides)
    }

    /// Declares that the host can give the gradient of ln L, as a vector-Jacobian product does.
    pub fn offer_gradients(&mut self) -> Result<()> {
        self.observation_for("a gradient")?;
        self.declared()?.has_gradients = true;
        Ok(())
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

    fn declared(&mut self) -> Result<&mut Interface> {
        ensure!(
            self.task.is_none(),
            Argument,
            "retrieval has started; declare names, derived values and derivatives before the first \
             ask or run"
        );
        Ok(&mut self.interface)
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

    /// How many residuals of each call are kept, if the engine has a use for them.
    fn residual_len(&self) -> Option<usize> {
        self.measurements().filter(|_| self.options.method != Method::Scalar)
    }

    /// Those of the posterior.
    fn columns(&self, interface: &Interface) -> Vec<Quantity> {
        let inflation =
            self.likelihood().is_inflated().then(|| Quantity::new(INFLATION_COLUMN, ""));
        interface.parameters.iter().chain(&interface.derived).cloned().chain(inflation).collect()
    }

    /// Fixes the model, which is the host's own unless one is given. An error changes nothing.
    fn start(&mut self, model: Option<Interface>) -> Result<()> {
        if self.task.is_some() {
            return Ok(());
        }
        let interface = model.unwrap_or_else(|| self.interface.clone());
        interface::ensure_distinct(&self.columns(&interface))?;
        let task = self.task_for(&interface)?;

        self.resume()?;
        let mut run = self.run.take().unwrap_or_else(|| Run {
            state: State::new(AnyEngine::new(&task, &self.options)),
            history: self.empty_history(),
            batch: Batch::default(),
            checkpoint: self.new_checkpoint.take(),
            failure: None,
        });
        if let Some(checkpoint) = &mut run.checkpoint {
            checkpoint.claim(self.identity_with_model(&interface, task.offer)?)?;
        }
        self.interface = interface;
        self.run = Some(run);
        self.task = Some(task);
        Ok(())
    }

    /// It may call a host's prior.
    fn task_for(&self, interface: &Interface) -> Result<Task> {
        let options = &self.options;
        let (target_ess, max_calls) = options.retrieval_limits()?;
        let has_residuals = self.residual_len().is_some();
        Ok(Task {
            dim: self.prior.dim(),
            chart: Chart::of(&self.prior)?,
            likelihood: self.likelihood(),
            has_residuals,
            periodic: options.periodic_flags(self.prior.dim())?,
            renormalises: options.rejected == Rejected::OutsidePrior,
            guide: self.guide.clone(),
            offer: if options.derivatives && has_residuals {
                interface.offer()
            } else {
                Want::Values
            },
            seed: options.seed,
            scouts: options.scouts,
            least_batch: options.least_batch,
            target_ess,
            max_calls,
            threads: self.threads,
        })
    }

    /// Opens the checkpoint, if there is one that is not yet open.
    fn resume(&mut self) -> Result<()> {
        let is_open = self.run.is_some() || self.new_checkpoint.is_some();
        let Some(path) = self.options.checkpoint.as_ref().filter(|_| !is_open) else {
            return Ok(());
        };
        let (known, history) = (self.identity()?, self.empty_history());
        match Checkpoint::open(path, self.options.salvage, &known, self.prior.dim(), history)? {
            (checkpoint, Some(Saved { state, history, batch })) => {
                let checkpoint = Some(checkpoint);
                self.run = Some(Run { state, history, batch, checkpoint, failure: None });
            }
            (checkpoint, None) => self.new_checkpoint = Some(checkpoint),
        }
        Ok(())
    }

    fn empty_history(&self) -> History {
        History::new(self.prior.dim(), self.residual_len().unwrap_or(0))
    }

    /// All that is known before the start.
    fn identity(&self) -> Result<Identity> {
        let options = &self.options;
        let identity = Identity::default().with_fingerprint("the prior", self.prior.identity()?);
        let identity = match &self.observation {
            Some(observation) => identity.with_fingerprint("the data", observation.identity()),
            None => identity.with("the data", "none: the host tells ln L"),
        };
        let mut identity = identity
            .with("retrieval.model_id", format_args!("\"{}\"", options.model_id))
            .with("retrieval.seed", options.seed)
            .with("retrieval.method", method::identity(options, self.guide.is_some()))
            .with(
                "retrieval.scouts",
                options.scouts.map_or("unset".into(), |count| count.to_string()),
            )
            .with("retrieval.least_batch", options.least_batch);
        if options.method == Method::Scalar {
            let periodic = BTreeSet::from_iter(&options.periodic);
            identity = identity
                .with("retrieval.periodic", format_args!("{:?}", Vec::from_iter(periodic)))
                .with("retrieval.rejected", options.rejected.name());
        }
        Ok(match &self.guide {
            Some(guide) => identity.with_fingerprint("retrieval.proposal", guide.fingerprint),
            None => identity,
        })
    }

    fn identity_with_model(&self, interface: &Interface, offer: Want) -> Result<Identity> {
        let offer = match offer {
            Want::Values => "none",
            Want::Gradients => "gradients",
            Want::Jacobians => "Jacobians",
        };
        Ok(self
            .identity()?
            .with("the model", interface.settings.as_deref().unwrap_or("the host's own"))
            .with("the number of derived values", interface.derived.len())
            .with("the use of derivatives", offer))
    }
}

fn needs_observation(purpose: &str) -> Error {
    Error::Unavailable(format!(
        "{purpose} needs an observation, and this retrieval is told ln L alone; leave it out, or give \
         the data and tell the model's predictions"
    ))
}
