//! The flow of a variational retrieval, as an ordinary one.

use super::Retrieval;
use super::method::AnyEngine;
use crate::error::{Error, Result, ensure};
use crate::flow::Flow;
use crate::retrieval_options::Method;

impl Retrieval {
    /// The flow that a variational retrieval has fitted. It has no condition, and its draws are the
    /// approximation, without the weights that correct [`Self::posterior`].
    pub fn flow(&self) -> Result<Flow> {
        ensure!(
            self.options.method == Method::Variational,
            Unavailable,
            "this retrieval fits no flow; set retrieval.method = \"variational\""
        );
        let prior = self.prior.factors()?;
        let surrogate = self.started().and_then(|(_, run)| match &run.state.engine {
            AnyEngine::Variational(engine) => engine.surrogate(),
            _ => None,
        });
        let surrogate = surrogate.ok_or_else(|| {
            Error::Unavailable("the flow is not yet fitted; let the retrieval finish".into())
        })?;

        let options = self.options.variational.to_toml();
        let record = format!(
            "[retrieval]\nseed = {}\n\n[retrieval.variational]\n{options}",
            self.options.seed
        );
        let model = self.interface.settings.as_ref().unwrap_or(&self.options.model_id);
        surrogate.to_flow(prior, self.parameters(), model.clone(), record)
    }
}
