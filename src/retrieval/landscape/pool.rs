//! A large pool of draws from the proposal, and the order in which the model should check them.
//!
//! It is a priority sample (Duffield et al. 2007): a draw with score s gets the key U / s, with U
//! uniform. If t is the first key not reached, each draw before it had the chance min(1, s t).

use ndarray::Array2;
use rand::Rng;
use rand::distr::Open01;
use serde::{Deserialize, Serialize};

use super::Landscape;
use super::proposal::{Draws, Proposal};
use crate::error::{Result, ensure};
use crate::numerics::memory;
use crate::numerics::random::Stream;
use crate::posterior::WeightSums;
use crate::retrieval::engine::{Calls, Task};
use crate::retrieval::situation::Situation;

/// The pool grows by this many jobs until it has its ESS, or its most draws.
const JOBS_PER_STEP: usize = 16;
const WANTED_ESS: f64 = 10_000.0;
const LEAST_DRAWS_WITH_HOLES: usize = 190_000;
const MAX_DRAWS: usize = 400_000;
const CANDIDATES: usize = 2500;
const LEAST_CANDIDATES: usize = 500;
/// A pool is that large for each so much of the target. After each batch a checkpoint writes all
/// the pools so far, so their number must not grow with it.
const USUAL_TARGET_ESS: usize = 25_000;
/// The share of the score that follows nothing.
const FLAT_SHARE: f64 = 0.005;

#[derive(Serialize, Deserialize)]
pub(in crate::retrieval) struct Pool {
    /// By rising key.
    candidates: Vec<Candidate>,
    /// The calls of the first candidates.
    pub rows: Vec<usize>,
    size: usize,
    /// The emulator's evidence.
    pub ln_z: f64,
}

#[derive(Serialize, Deserialize)]
struct Candidate {
    /// Empty once it is handed out.
    points: Vec<f64>,
    ln_ratio: f64,
    ln_l: f64,
    score: f64,
    key: f64,
}

/// A draw that the model has checked.
pub(in crate::retrieval) struct Checked {
    pub row: usize,
    /// The sum of any function times this estimates its mean over the prior.
    pub ln_measure: f64,
    /// The chance that it had to be checked.
    pub chance: f64,
    pub emulated_ln_l: f64,
}

impl Checked {
    pub(in crate::retrieval) fn ln_weight(&self, task: &Task, calls: &Calls) -> f64 {
        self.ln_measure + task.likelihood.ln_l(calls.chi_squared(self.row))
    }
}

impl Pool {
    pub(in crate::retrieval) fn draw(
        proposal: &Proposal,
        land: Landscape<'_>,
        stream: &mut Stream,
    ) -> Result<Self> {
        let scale = land.task.target_ess.div_ceil(USUAL_TARGET_ESS);
        let count = (scale * CANDIDATES).max(land.task.least_batch) + 1;
        let mut candidates: Vec<Candidate> = Vec::new();
        let mut last_key = f64::INFINITY;
        let mut sums = WeightSums::of(std::iter::empty());
        let mut ln_means = None;
        loop {
            let jobs = proposal.draw(land, JOBS_PER_STEP, stream)?;
            // Any scores are valid, so the first draws' means serve for all.
            let [cold, warm] =
                *ln_means.get_or_insert_with(|| [1.0, 0.5].map(|beta| ln_mean(&jobs, beta)));
            for job in &jobs {
                memory::grow(&mut candidates, job.ln_l.len(), "the pool")?;
                for (row, (&ln_ratio, &ln_l)) in job.ln_ratios.iter().zip(&job.ln_l).enumerate() {
                    let score = (1.0 - land.warm_share - FLAT_SHARE)
                        * (ln_ratio + ln_l - cold).exp()
                        + land.warm_share * (ln_ratio + 0.5 * ln_l - warm).exp()
                        + FLAT_SHARE;
                    let key = stream.sample::<f64, _>(Open01) / score;
                    if key < last_key {
                        let points = job.points.row(row).to_vec();
                        candidates.push(Candidate { points, ln_ratio, ln_l, score, key });
                    }
                }
                if candidates.len() >= 2 * count {
                    keep_first(&mut candidates, count);
                    last_key = candidates[count - 1].key;
                }
                sums = sums.merged(WeightSums::of(job.ln_weights()));
            }
            let is_large = !proposal.may_have_holes() || sums.count() >= LEAST_DRAWS_WITH_HOLES;
            let is_enough = is_large && sums.ess() >= scale as f64 * WANTED_ESS;
            if is_enough || sums.count() >= scale * MAX_DRAWS {
                let (ln_z, ess) = (sums.ln_evidence().value, sums.ess());
                // Past its own ESS, a pool has little more to give.
                let worthwhile = (ess as usize).max(scale * LEAST_CANDIDATES);
                keep_first(&mut candidates, count.min(worthwhile));
                ensure!(
                    candidates.len() > 1,
                    Numerical,
                    "the emulator gives no finite ln L; check the model for huge values"
                );
                return Ok(Self { candidates, rows: Vec::new(), size: sums.count(), ln_z });
            }
        }
    }

    /// The last candidate only lends its key.
    pub(in crate::retrieval) fn left(&self) -> usize {
        self.candidates.len() - 1 - self.rows.len()
    }

    /// The next points, at most `count`. Their calls then go into `rows`.
    pub(in crate::retrieval) fn hand_out(&mut self, count: usize) -> Result<Array2<f64>> {
        let count = count.min(self.left());
        let next = &mut self.candidates[self.rows.len()..][..count];
        let levels: Vec<f64> =
            next.iter_mut().flat_map(|it| std::mem::take(&mut it.points)).collect();
        Ok(Array2::from_shape_vec((count, levels.len() / count), levels)?)
    }

    /// Drops the candidates that will not be called, to keep a checkpoint small.
    pub(in crate::retrieval) fn close(&mut self) {
        self.candidates.truncate(self.rows.len() + 1);
    }

    pub(in crate::retrieval) fn checked(&self) -> impl Iterator<Item = Checked> + Clone {
        let threshold = self.candidates[self.rows.len()].key;
        self.rows.iter().zip(&self.candidates).map(move |(&row, candidate)| {
            let chance = (candidate.score * threshold).min(1.0);
            let ln_measure = candidate.ln_ratio - (chance * self.size as f64).ln();
            Checked { row, ln_measure, chance, emulated_ln_l: candidate.ln_l }
        })
    }

    pub(super) fn fits(&self, now: Situation<'_>) -> bool {
        let handed_out = self.rows.len() + now.batch_len;
        handed_out < self.candidates.len()
            && self.candidates[handed_out..].iter().all(|it| it.points.len() == now.task.dim)
            && now.has_rows(&self.rows)
    }
}

fn keep_first(candidates: &mut Vec<Candidate>, count: usize) {
    candidates.sort_unstable_by(|first, second| first.key.total_cmp(&second.key));
    candidates.truncate(count);
}

/// The log of the prior's mean of L^beta.
fn ln_mean(jobs: &[Draws], beta: f64) -> f64 {
    let pairs = jobs.iter().flat_map(|job| job.ln_ratios.iter().zip(&job.ln_l));
    WeightSums::of(pairs.map(|(ln_ratio, ln_l)| ln_ratio + beta * ln_l)).ln_evidence().value
}
