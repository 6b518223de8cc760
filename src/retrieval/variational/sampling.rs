//! The correction of the fitted flow.

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::flow::Surrogate;
use crate::posterior::Estimate;
use crate::retrieval::defended_flow::{DEFENCE_TAILS, DefendedFlow, LEAST_FITTED_EFFICIENCY};
use crate::retrieval::engine::{Calls, Outcome, Request, Task};
use crate::retrieval::importance::Sample;
use crate::retrieval::peak::Peak;

#[derive(Serialize, Deserialize)]
pub(super) struct Sampling {
    pub surrogate: Surrogate,
    pub draws: Sample,
}

impl Sampling {
    pub(super) fn new(surrogate: Surrogate) -> Self {
        Self { surrogate, draws: Sample::default() }
    }

    /// The next batch, or `None` if no more are wanted. The flow started at the first peak.
    pub(super) fn request(
        &mut self,
        task: &Task,
        calls: &Calls,
        peaks: &[Peak],
    ) -> Result<Option<Request>> {
        let Some(count) = self.draws.next_batch_len(task, calls) else { return Ok(None) };
        let further_peaks = Peak::mixture(peaks.iter().skip(1), DEFENCE_TAILS);
        let proposal = DefendedFlow::new(&self.surrogate, further_peaks, task.dim);
        let (z, draws) = proposal.draw(calls.len(), count, &mut self.draws.stream(task))?;
        self.draws.request(z.view(), draws).map(Some)
    }

    pub(super) fn outcome(&self, task: &Task, calls: &Calls) -> Result<Outcome> {
        let sums = self.draws.sums(task, calls);
        if sums.ess() == 0.0 {
            return Ok(Outcome::unfinished("the model has accepted no draw of the fitted flow"));
        }
        let own = self.draws.answered(task, calls).filter(|(draw, _)| draw.is_flows_own);
        let own = own.map(|(draw, ln_l)| ln_l + draw.ln_flow_measure);
        let elbo = (own.clone().count() > 1).then(|| Estimate::mean_of(own));
        let doubt = self.fault(task, calls, sums.ess()).map(|fault| {
            format!("{fault}; retrieval.method = \"emulated\" follows harder posteriors")
        });
        Ok(Outcome { elbo, ..self.draws.outcome(task, calls, sums.ln_evidence(), doubt)? })
    }

    fn fault(&self, task: &Task, calls: &Calls, ess: f64) -> Option<String> {
        let accepted = self.draws.answered(task, calls).filter(|(_, ln_l)| ln_l.is_finite());
        let efficiency = ess / accepted.count() as f64;
        let looseness = (efficiency < LEAST_FITTED_EFFICIENCY).then(|| {
            format!("an ESS per draw of {efficiency:.2} is too low to rule out a missed part")
        });
        self.draws.gap(task, calls).or(self.draws.shortfall(task, calls)).or(looseness)
    }
}
