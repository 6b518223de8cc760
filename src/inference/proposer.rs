//! Draws from a proposal in the flow's latent space, and weighs them with the model.

use ndarray::{Array2, ArrayViewMut2, Axis, aview1, s};

use super::conditioning::Conditioning;
use super::guide::Guide;
use crate::error::Result;

use crate::numerics::mixture::{Mixture, Tails};
use crate::numerics::random::{self, Purpose, Stream};
use crate::numerics::{Threads, memory, normal};
use crate::posterior::WeightSums;
use crate::problem::{Factors, Model, Rejection};

/// Each job has its own random stream, so this number is part of what a seed means.
const DRAWS_PER_JOB: usize = 256;
/// A posterior can lose this share of its draws without moving a quantile.
const MAX_UNSOLVED_SHARE: f64 = 1e-3;

const DEFENCE_TAILS: Tails = Tails::Student(4);
/// The defence's share beside the flow's own distribution, and beside a fitted one.
const FLOW_DEFENCE_SHARE: f64 = 0.08;
const FITTED_DEFENCE_SHARE: f64 = 0.2;

/// A density in the latent space. A share of it is the defence: heavy tails around the flow's
/// distribution, which bound the weights wherever the rest is too thin.
pub(super) struct Proposal {
    mixture: Mixture,
    defence: Mixture,
    pub defence_share: f64,
}

impl Proposal {
    /// Its first component is the flow's own latent distribution.
    pub(super) fn of_flow(dim: usize) -> Self {
        Self::defended(Mixture::standard(dim, Tails::Normal), dim, FLOW_DEFENCE_SHARE)
    }

    pub(super) fn of_fit(fitted: Mixture, dim: usize) -> Self {
        Self::defended(fitted, dim, FITTED_DEFENCE_SHARE)
    }

    fn defended(mixture: Mixture, dim: usize, defence_share: f64) -> Self {
        let defence = Mixture::standard(dim, DEFENCE_TAILS);
        Self {
            mixture: mixture.blended_with(defence.clone(), defence_share),
            defence,
            defence_share,
        }
    }
}

/// How one draw fared.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Score {
    pub ln_weight: f64,
    /// Its weight against the flow alone, if the proposal's first component gave it.
    pub ln_flow_weight: Option<f64>,
    /// Its weight against the defence alone.
    pub ln_defence_weight: f64,
    /// Of the likelihood times the prior.
    pub ln_posterior: f64,
}

/// Draws from one proposal.
pub(super) struct Batch {
    pub latents: Array2<f64>,
    /// The parameters, and then the derived values.
    pub samples: Array2<f64>,
    pub y: Array2<f64>,
    pub scores: Vec<Score>,
}

impl Batch {
    pub(super) fn ln_weights(&self) -> impl ExactSizeIterator<Item = f64> + Clone {
        self.scores.iter().map(|score| score.ln_weight)
    }

    pub(super) fn efficiency(&self) -> f64 {
        WeightSums::of(self.ln_weights()).efficiency()
    }
}

pub(super) struct Proposer<'a> {
    pub guide: Guide<'a>,
    pub prior: &'a Factors,
    pub model: &'a dyn Model,
    pub conditioning: &'a Conditioning<'a>,
    pub seed: u64,
    pub threads: Threads,
    /// Model calls so far, and the most that are allowed.
    pub calls: usize,
    pub max_calls: usize,
}

impl Proposer<'_> {
    pub(super) fn calls_left(&self) -> usize {
        self.max_calls - self.calls
    }

    /// Lowers the budget, so that no more than this many calls are left.
    pub(super) fn limit_to(&mut self, calls_left: usize) {
        self.max_calls = self.max_calls.min(self.calls + calls_left);
    }

    /// At most `count` new draws, as the budget allows.
    pub(super) fn draw(&mut self, proposal: &Proposal, count: usize) -> Result<Batch> {
        let count = count.min(self.calls_left());
        let dim = self.prior.dim();
        let mut batch = Batch {
            latents: memory::zeros(count, dim, "draws")?,
            samples: memory::zeros(count, dim + self.model.quantities().derived.len(), "draws")?,
            y: memory::zeros(count, self.conditioning.observation.dim(), "draws")?,
            scores: memory::filled(count, Score::default(), "draws")?,
        };
        let jobs = (batch.latents.axis_chunks_iter_mut(Axis(0), DRAWS_PER_JOB))
            .zip(batch.samples.axis_chunks_iter_mut(Axis(0), DRAWS_PER_JOB))
            .zip(batch.y.axis_chunks_iter_mut(Axis(0), DRAWS_PER_JOB))
            .zip(batch.scores.chunks_mut(DRAWS_PER_JOB))
            .enumerate();
        self.threads.for_each(jobs, |(index, (((latents, samples), y), scores))| {
            let first_call = self.calls + index * DRAWS_PER_JOB;
            let stream = &mut random::stream(self.seed, Purpose::Proposals, first_call);
            self.fill(proposal, stream, [latents, samples, y], scores)
        })?;
        self.calls += count;
        Ok(batch)
    }

    /// If the model could not solve a share of the batch that matters, says so with one reason.
    pub(super) fn failures(&self, batch: &Batch) -> Result<Option<String>> {
        let pairs = batch.samples.rows().into_iter().zip(batch.y.rows());
        let mut rejected = pairs.filter(|(_, y)| y.iter().any(|value| value.is_nan()));
        let Some((first, _)) = rejected.next() else {
            return Ok(None);
        };
        let share = (1 + rejected.count()) as f64 / batch.scores.len() as f64;
        let theta = first.slice(s![..self.prior.dim()]).to_vec();
        Ok(match self.model.rejection(&theta)? {
            Some(Rejection::Unsolved(reason)) => unsolved_draws(share, &reason),
            _ => None,
        })
    }

    fn fill(
        &self,
        proposal: &Proposal,
        stream: &mut Stream,
        [mut latents, mut samples, mut y]: [ArrayViewMut2<'_, f64>; 3],
        scores: &mut [Score],
    ) -> Result<()> {
        let dim = self.prior.dim();
        let mut z = vec![0.0; dim];
        for (mut row, score) in latents.rows_mut().into_iter().zip(scores.iter_mut()) {
            let component = proposal.mixture.draw(stream, &mut z);
            row.assign(&aview1(&z));
            score.ln_flow_weight = (component == 0).then(|| -normal::ln_density(&z));
        }
        let [whole, defence] =
            [&proposal.mixture, &proposal.defence].map(|it| it.ln_densities(latents.view()));
        for ((score, whole), defence) in scores.iter_mut().zip(whole).zip(defence) {
            (score.ln_weight, score.ln_defence_weight) = (-whole, -defence);
        }

        let observation = self.conditioning.observation;
        let theta = self.guide.inverse(latents.view(), self.prior)?;
        let evaluation = self.model.evaluate(theta.points.view(), Threads::ONE)?;
        samples.slice_mut(s![.., ..dim]).assign(&theta.points);
        samples.slice_mut(s![.., dim..]).assign(&evaluation.derived);
        y.assign(&evaluation.y);

        let mut point = vec![0.0; dim];
        for (row, score) in scores.iter_mut().enumerate() {
            theta.points.row(row).assign_to(&mut point[..]);
            let ln_prior = self.prior.ln_density(&point);
            score.ln_posterior = observation.ln_likelihood(y.row(row)) + ln_prior;
            let ln_target = score.ln_posterior + theta.ln_dets[row];
            score.ln_weight += ln_target;
            score.ln_defence_weight += ln_target;
            score.ln_flow_weight = score.ln_flow_weight.map(|ln_weight| ln_weight + ln_target);
        }
        Ok(())
    }
}

/// Objects if the model could not solve a share of the draws that matters.
pub(crate) fn unsolved_draws(share: f64, reason: &str) -> Option<String> {
    (share > MAX_UNSOLVED_SHARE)
        .then(|| format!("the model cannot solve {:.1} % of the draws ({reason})", 100.0 * share))
}
