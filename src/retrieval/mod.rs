//! Retrievals for any model: an engine asks for batches of points, and is told the results.

mod descent;
mod emulated;
mod engine;
mod scouts;

use ndarray::{Array2, aview1};

use self::emulated::Emulated;
use self::engine::{Calls, Engine, Reply, Task, Want};
use crate::error::Result;
use crate::inference::RetrievalOptions;
use crate::numerics::Threads;
use crate::posterior::{Posterior, WeightSums};
use crate::problem::{Model, Observation, Prior, Quantity};

/// A run in progress.
pub struct Retrieval {
    prior: Prior,
    observation: Observation,
    columns: Vec<Quantity>,
    task: Task,
    calls: Calls,
    engine: Emulated,
}

impl Retrieval {
    /// A run that has not yet called its model.
    pub fn new(
        prior: Prior,
        observation: Observation,
        options: &RetrievalOptions,
        threads: Threads,
    ) -> Result<Self> {
        let task = Task {
            dim: prior.dim(),
            likelihood: observation.likelihood(),
            offer: Want::Values,
            seed: options.seed,
            scouts: None,
            least_batch: 0,
            target_ess: options.target_ess.unwrap_or(1000),
            max_calls: options.max_model_calls.unwrap_or(100_000),
            threads,
        };
        let calls = Calls::new(task.dim, observation.measurements().len());
        let engine = Emulated::new(&task);
        Ok(Self { prior, observation, columns: Vec::new(), task, calls, engine })
    }

    /// Calls the model until the run has finished.
    pub fn run(&mut self, model: &dyn Model) -> Result<()> {
        self.columns = model.quantities().parameters.clone();
        let mut first = self.calls.len();
        loop {
            let slopes = Array2::zeros((self.calls.len() - first, 0));
            let reply = Reply { rows: first..self.calls.len(), slopes: slopes.view() };
            let Some(request) = self.engine.advance(&self.task, &self.calls, &reply)? else {
                return Ok(());
            };
            first = self.calls.len();
            if first + request.cube.nrows() > self.task.max_calls {
                return Ok(());
            }
            let mut theta = request.cube.clone();
            for mut point in theta.rows_mut() {
                self.prior.map_from_cube(point.as_slice_mut().unwrap())?;
            }
            let y = model.evaluate(theta.view(), self.task.threads)?.y;
            for (cube, y) in request.cube.rows().into_iter().zip(y.rows()) {
                let residuals = self.observation.whitened_residuals(y);
                self.calls.push(&cube.to_vec(), Some(residuals.as_slice()))?;
            }
        }
    }

    /// The result so far.
    pub fn posterior(&self) -> Result<Posterior> {
        let outcome = self.engine.outcome(&self.task, &self.calls)?;
        let ln_weights = outcome.draws.iter().map(|draw| draw.1);
        let sums = WeightSums::of(ln_weights.clone());
        let mut samples = Array2::zeros((outcome.draws.len(), self.task.dim));
        for (mut sample, (row, _)) in samples.rows_mut().into_iter().zip(&outcome.draws) {
            let mut point = self.calls.cube(*row).to_vec();
            self.prior.map_from_cube(&mut point)?;
            sample.assign(&aview1(&point));
        }
        Ok(Posterior {
            columns: self.columns.clone(),
            dim: self.task.dim,
            samples,
            weights: sums.normalise(ln_weights)?,
            ess: sums.ess(),
            evidence: outcome.evidence,
            elbo: outcome.elbo,
            model_calls: self.calls.len(),
            verdict: outcome.verdict,
            remarks: outcome.remarks,
            data_identity: Some(self.observation.data_identity()),
        })
    }
}
