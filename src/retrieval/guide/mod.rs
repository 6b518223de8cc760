//! The flow that `retrieval.proposal` names, checked against the problem.

mod aim;
mod conditioned;

use std::path::Path;
use std::sync::Arc;

pub(super) use self::aim::Aim;
use super::Retrieval;
use crate::error::{Error, Result, ensure};
use crate::flow::{Flow, MAX_WEIGHT_FILE_BYTES};
use crate::formats::file;
use crate::problem::{fingerprint, list_names};
use crate::retrieval_options::Method;

pub(super) struct Guide {
    /// Of its weight file.
    pub fingerprint: u64,
    /// Or why the flow is of no use for this observation and prior.
    pub aim: Result<Aim, String>,
}

impl Retrieval {
    /// Before the start, makes a trained flow the proposal, as [`RetrievalOptions::proposal`] does
    /// with a file. The model corrects its draws, and the default engine takes over if they are
    /// poor.
    ///
    /// [`RetrievalOptions::proposal`]: crate::RetrievalOptions::proposal
    pub fn set_proposal(&mut self, flow: impl Into<Arc<Flow>>) -> Result<()> {
        let flow = flow.into();
        self.set_guide(fingerprint(&flow.to_bytes()?), flow)
    }

    pub(super) fn load_proposal(&mut self, path: &Path) -> Result<()> {
        // The file's own bytes, since a later release may write the same flow otherwise.
        let bytes = file::read(path, MAX_WEIGHT_FILE_BYTES)?;
        let flow = Flow::from_bytes(&bytes).map_err(|error| error.in_file(path))?;
        self.set_guide(fingerprint(&bytes), flow.into())
    }

    fn set_guide(&mut self, fingerprint: u64, flow: Arc<Flow>) -> Result<()> {
        ensure!(
            self.task.is_none() && self.run.is_none(),
            Argument,
            "retrieval has started; set its proposal before the first ask or run"
        );
        let observation = self.observation_for("retrieval.proposal")?;
        ensure!(
            self.options.method == Method::Emulated,
            Config,
            "retrieval.proposal is for the default method alone; leave out retrieval.method, or the \
             proposal"
        );
        let prior = self.prior.factors().map_err(|_| {
            Error::Unavailable(
                "retrieval.proposal needs the prior's density, which a transform of the host's own \
                 does not give; build the prior from exoflow's kinds, or leave out the proposal"
                    .into(),
            )
        })?;
        let description = flow.description();
        let (parameters, observables) = (&description.parameters, &description.observables);
        ensure!(
            parameters.len() == prior.dim(),
            Argument,
            "retrieval.proposal has {} parameters ({}) and the prior has {}; give a flow that was \
             trained on this model",
            parameters.len(),
            list_names(parameters),
            prior.dim()
        );
        ensure!(
            observables.is_empty() || observables.len() == observation.dim(),
            Argument,
            "retrieval.proposal has {} observables ({}) and the observation has {}; give a value \
             for each, or a flow that was trained on these",
            observables.len(),
            list_names(observables),
            observation.dim()
        );
        let aim = match Aim::new(flow, prior, observation, &self.options, self.threads) {
            Err(Error::Numerical(reason)) => Err(reason),
            aim => Ok(aim?),
        };
        self.guide = Some(Arc::new(Guide { fingerprint, aim }));
        Ok(())
    }
}
