//! The start of a run, afresh or from its checkpoint.

use std::collections::BTreeSet;

use super::Retrieval;
use super::answer::LARGEST_LN_L;
use super::batch::Batch;
use super::chart::Chart;
use super::checkpoint::{Checkpoint, Identity, Saved};
use super::engine::{Task, Want};
use super::history::History;
use super::interface::{self, Interface};
use super::method::{self, AnyEngine};
use super::run::Run;
use super::situation::Situation;
use super::state::State;
use crate::error::Result;
use crate::retrieval_options::{Method, Rejected};

impl Retrieval {
    /// Fixes the model, which is the host's own unless one is given. An error changes nothing.
    pub(super) fn start(&mut self, model: Option<Interface>) -> Result<()> {
        if self.task.is_some() {
            return Ok(());
        }
        let interface = model.unwrap_or_else(|| self.interface.clone());
        interface::ensure_distinct(&self.columns(&interface))?;
        let task = self.task_for(&interface)?;

        self.resume()?;
        let is_resumed = self.run.is_some();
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
        if let Some(checkpoint) = run.checkpoint.as_ref().filter(|_| is_resumed) {
            checkpoint.ensure_consistent(self.can_resume(&run, &task))?;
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
    pub(super) fn resume(&mut self) -> Result<()> {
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

    /// Whether a run from a checkpoint fits the task. Its replay has checked all that needs none.
    fn can_resume(&self, run: &Run, task: &Task) -> bool {
        let (state, calls) = (&run.state, &run.history.calls);
        let now = Situation {
            task,
            calls: calls.len(),
            batch_len: state.request_len(),
            want: run.wish(),
        };
        let in_flight = run.batch.answered.values().map(|point| point.finding.chi_squared);
        let mut chi_squared = (0..calls.len()).map(|row| calls.chi_squared(row)).chain(in_flight);
        let least = if self.observation.is_some() { 0.0 } else { -2.0 * LARGEST_LN_L };
        let mut levels = state.request.iter().flat_map(|request| &request.cube);
        chi_squared.all(|value| value >= least)
            && levels.all(|level| (0.0..=1.0).contains(level))
            && now.want <= task.offer
            && state.engine.fits(now, &self.options)
    }

    /// How many residuals of each call are kept, if the engine has a use for them.
    fn residual_len(&self) -> Option<usize> {
        self.measurements().filter(|_| self.options.method != Method::Scalar)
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
