//! The climb of the annealed ELBO (Yip et al. 2024, Eq. 12), one step a batch:
//!
//! ```text
//! mean over the flow's draws of ln L / beta + ln prior - ln q
//! ```

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::schedule::{self, CYCLE_STEPS};
use super::score;
use crate::error::Result;
use crate::flow::{Surrogate, VariationalLearner, Whitening};
use crate::numerics::normal;
use crate::numerics::order::median;
use crate::numerics::random::{self, Purpose};
use crate::retrieval::engine::{Calls, Reply, Request, Task};
use crate::retrieval::situation::{Situation, are_counts, is_shaped_like};
use crate::retrieval_options::VariationalOptions;

/// Training ends once the run has spent this share of its budget.
const BUDGET_SHARE: f64 = 0.75;
/// Or after this many cycles that each add less than this to the best ELBO. The paper judges single
/// steps, whose five draws are mostly noise.
const PATIENCE_CYCLES: usize = 2;
const LEAST_GAIN: f64 = 0.03;
/// A later flow is preferred, unless its cycle's ELBO is this far below the best.
const LARGEST_LOSS: f64 = 0.1;
/// A log weight counts as at most this far below the median, so that no stray draw judges a cycle.
const LARGEST_DEFICIT: f64 = 10.0;

#[derive(Serialize, Deserialize)]
pub(super) struct Training {
    learner: VariationalLearner,
    /// Those that are done.
    steps: usize,
    /// The draws of the step in flight, their latent points, and the flow's log density at each.
    z: Array2<f64>,
    latents: Array2<f64>,
    ln_densities: Vec<f64>,
    /// Of the accepted draws in this cycle of the rate, since beta reached 1.
    ln_weights: Vec<f64>,
    best_elbo: f64,
    cycles_without_gain: usize,
    /// The flow at the end of the last good cycle, where the rate was least.
    kept: Option<Surrogate>,
}

impl Training {
    pub(super) fn new(task: &Task, options: &VariationalOptions, start: Whitening) -> Result<Self> {
        let stream = &mut random::stream(task.seed, Purpose::InitialWeights, 0);
        let surrogate = Surrogate::new(start, options.layers, &options.hidden, stream)?;
        Ok(Self {
            learner: VariationalLearner::new(surrogate)?,
            steps: 0,
            z: Array2::default((0, 0)),
            latents: Array2::default((0, 0)),
            ln_densities: Vec::new(),
            ln_weights: Vec::new(),
            best_elbo: f64::MIN,
            cycles_without_gain: 0,
            kept: None,
        })
    }

    pub(super) fn request(&mut self, task: &Task, options: &VariationalOptions) -> Result<Request> {
        let to_fill_batch = task.least_batch.div_ceil(score::calls_per_draw(task));
        let count = options.samples.max(to_fill_batch).min(self.learner.surrogate.most_points());
        let stream = &mut random::stream(task.seed, Purpose::Variational, self.steps);
        self.latents = normal::draw_rows(count, task.dim, stream)?;
        let draws = self.learner.draw(self.latents.view())?;
        (self.z, self.ln_densities) = (draws.z, draws.ln_densities);
        Ok(score::request(task, self.learner.surrogate.whitening(), self.z.view()))
    }

    pub(super) fn absorb(
        &mut self,
        task: &Task,
        options: &VariationalOptions,
        calls: &Calls,
        reply: &Reply<'_>,
    ) -> Result<()> {
        let (whitening, beta) =
            (self.learner.surrogate.whitening(), schedule::beta(options, self.steps));
        let scores = score::of_draws(task, whitening, self.z.view(), beta, calls, reply);
        let rate = schedule::learning_rate(options, self.steps);
        self.learner.step(self.latents.view(), scores.view(), rate as f32)?;

        if beta == 1.0 {
            let rows = reply.rows.clone().step_by(score::calls_per_draw(task));
            for ((row, z), ln_q) in rows.zip(self.z.outer_iter()).zip(&self.ln_densities) {
                let ln_l = task.likelihood.ln_l(calls.chi_squared(row));
                let ln_weight = ln_l + normal::ln_density(z) - ln_q;
                self.ln_weights.extend(ln_weight.is_finite().then_some(ln_weight));
            }
        }
        self.steps += 1;
        if self.steps.is_multiple_of(CYCLE_STEPS) && beta == 1.0 {
            self.judge_cycle()?;
        }
        Ok(())
    }

    fn judge_cycle(&mut self) -> Result<()> {
        let elbo = robust_mean(&std::mem::take(&mut self.ln_weights));
        if elbo > self.best_elbo + LEAST_GAIN {
            self.cycles_without_gain = 0;
        } else {
            self.cycles_without_gain += 1;
        }
        if elbo > self.best_elbo - LARGEST_LOSS {
            self.kept = Some(self.learner.surrogate.try_clone()?);
        }
        self.best_elbo = self.best_elbo.max(elbo);
        Ok(())
    }

    /// If training is over, says how it ended.
    pub(super) fn ending(
        &self,
        task: &Task,
        options: &VariationalOptions,
        calls: &Calls,
    ) -> Option<String> {
        let cause = if self.cycles_without_gain >= PATIENCE_CYCLES {
            "the ELBO had stopped rising"
        } else if self.steps >= options.max_steps {
            "retrieval.variational.max_steps ended it"
        } else if calls.len() as f64 >= BUDGET_SHARE * task.max_calls as f64 {
            "the rest of retrieval.max_model_calls was needed for the weights"
        } else {
            return None;
        };
        Some(format!("the flow was trained for {} steps, when {cause}", self.steps))
    }

    pub(super) fn best(&self) -> &Surrogate {
        self.kept.as_ref().unwrap_or(&self.learner.surrogate)
    }

    /// `new` is one for the same task and options.
    pub(super) fn fits(&self, now: Situation<'_>, new: &Self) -> bool {
        let (task, count) = (now.task, self.z.nrows());
        (1..=new.best().most_points()).contains(&count)
            && [self.z.dim(), self.latents.dim()] == [(count, task.dim); 2]
            && count * score::calls_per_draw(task) == now.batch_len
            && now.want == score::want(task)
            && is_shaped_like(&self.learner, &new.learner)
            && is_shaped_like(self.best(), new.best())
            && are_counts(&[self.steps, self.cycles_without_gain])
    }
}

fn robust_mean(ln_weights: &[f64]) -> f64 {
    let Some(median) = median(ln_weights.iter().copied()) else { return f64::NEG_INFINITY };
    let floored = ln_weights.iter().map(|ln_weight| ln_weight.max(median - LARGEST_DEFICIT));
    floored.sum::<f64>() / ln_weights.len() as f64
}
