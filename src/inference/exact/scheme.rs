//! The N x M draws, in rounds until they are worth enough or the budget ends.

use ndarray::{Array2, ArrayView1, ArrayView2, Axis};

use super::conditions::{Conditions, is_within};
use super::diagnosis;
use crate::error::{Result, ensure};
use crate::flow::Flow;
use crate::inference::conditioning::Conditioning;
use crate::numerics::random::{self, Purpose, Stream};
use crate::numerics::{Threads, memory, normal};
use crate::posterior::{Leakage, Posterior, Provenance, WeightSums, padded_bounds};
use crate::problem::{Factors, Model, Quantity};
use crate::retrieval_options::{RetrievalOptions, Weighting};

/// Each job has its own random stream, so this number is part of what a seed means.
const DRAWS_PER_JOB: usize = 256;
/// Under p(y), a draw that leaks is made again, lest its condition lose its share. The paper drops
/// it.
const RETRIES: usize = 4;
const LEAST_JOBS_PER_ROUND: usize = 4;
/// A round adds at most this many times the jobs before it, whose worth is only an estimate.
const MAX_GROWTH: f64 = 8.0;

pub(super) struct Scheme<'a> {
    pub flow: &'a Flow,
    pub conditioning: &'a Conditioning<'a>,
    pub conditions: Conditions<'a>,
    /// Without it, the prior is taken to fill the training range.
    pub prior: Option<&'a Factors>,
    /// For Eq. 31: it rejects draws and adds its derived values, and changes no weight.
    pub model: Option<&'a dyn Model>,
    pub options: &'a RetrievalOptions,
    pub threads: Threads,
}

/// What one job drew.
#[derive(Clone, Default)]
struct Piece {
    /// The draws that were kept, each with its condition's weight.
    samples: Array2<f64>,
    ln_weights: Vec<f64>,
    /// For each condition: its weight, and that times the share of its draws that were kept.
    ln_offered: Vec<f64>,
    ln_kept: Vec<f64>,
    /// The sum of the weights of the draws that leaked at their first attempt.
    ln_leaked: f64,
    from_errors: usize,
    dropped_from_errors: usize,
    model_calls: usize,
}

impl Scheme<'_> {
    pub(super) fn run(&self, target_ess: usize) -> Result<Posterior> {
        let per_condition = self.options.draws_per_condition;
        let max_conditions = self.options.calls_or_default() / per_condition;
        let per_job = (DRAWS_PER_JOB / per_condition).max(1);
        let max_jobs = max_conditions.div_ceil(per_job);
        // A target that cannot fit in memory should fail now, and not after hours.
        let least_draws = target_ess.min(max_conditions).saturating_mul(per_condition);
        let least_values = least_draws.saturating_mul(2 * self.columns().len());
        memory::reserve(&mut Vec::<f64>::new(), least_values, "retrieval.target_ess draws")?;

        let mut pieces = Vec::new();
        let mut ess = 0.0;
        while ess < target_ess as f64 && pieces.len() < max_jobs {
            let done = pieces.len();
            let growth = (target_ess as f64 / ess - 1.0).min(MAX_GROWTH);
            let jobs =
                ((growth * done as f64) as usize).max(LEAST_JOBS_PER_ROUND).min(max_jobs - done);
            memory::reserve(&mut pieces, jobs, "draws")?;
            pieces.resize(done + jobs, Piece::default());
            self.threads.for_each(pieces.iter_mut().enumerate().skip(done), |(job, piece)| {
                *piece = self.piece(job, per_job.min(max_conditions - job * per_job))?;
                Ok(())
            })?;
            ess = sums_of(&pieces, |piece| &piece.ln_kept).ess();
        }
        self.gather(&pieces, target_ess)
    }

    fn columns(&self) -> Vec<Quantity> {
        let derived = self.model.iter().flat_map(|model| &model.quantities().derived);
        self.flow.description().parameters.iter().chain(derived).cloned().collect()
    }

    fn piece(&self, job: usize, conditions: usize) -> Result<Piece> {
        let stream = &mut random::stream(self.options.seed, Purpose::Conditions, job);
        let per_condition = self.options.draws_per_condition;
        let drawn = self.conditions.draw(conditions, stream)?;
        let owners: Vec<usize> =
            (0..drawn.y.nrows() * per_condition).map(|draw| draw / per_condition).collect();
        let y = drawn.y.select(Axis(0), &owners);
        let ln_weight_of = |&row: &usize| drawn.ln_weights[owners[row]];

        let (mut samples, model_calls) = self.attempt(y.view(), stream)?;
        let mut leaked: Vec<usize> = (0..owners.len()).collect();
        leaked.retain(|&row| is_rejected(samples.row(row)));
        let ln_leaked = WeightSums::of(leaked.iter().map(ln_weight_of)).ln_sum();
        let retries = if self.options.weighting == Weighting::Predictive { RETRIES } else { 0 };
        for _ in 0..retries {
            let (again, _) = self.attempt(y.select(Axis(0), &leaked).view(), stream)?;
            for (&row, draw) in leaked.iter().zip(again.outer_iter()) {
                samples.row_mut(row).assign(&draw);
            }
            leaked.retain(|&row| is_rejected(samples.row(row)));
        }

        let kept: Vec<usize> = (0..owners.len()).filter(|row| !leaked.contains(row)).collect();
        let mut ln_offered = drawn.ln_weights.clone();
        ln_offered.resize(conditions, f64::NEG_INFINITY);
        let ln_kept = kept.chunk_by(|&row, &next| owners[row] == owners[next]).map(|draws| {
            ln_weight_of(&draws[0]) + (draws.len() as f64 / per_condition as f64).ln()
        });
        Ok(Piece {
            samples: samples.select(Axis(0), &kept),
            ln_weights: kept.iter().map(ln_weight_of).collect(),
            ln_offered,
            ln_kept: ln_kept.collect(),
            ln_leaked: ln_leaked - (per_condition as f64).ln(),
            from_errors: drawn.from_errors,
            dropped_from_errors: drawn.dropped_from_errors,
            model_calls,
        })
    }

    /// One draw for each condition, which is NaN if it is rejected, and the model's calls.
    fn attempt(&self, y: ArrayView2<'_, f64>, stream: &mut Stream) -> Result<(Array2<f64>, usize)> {
        let z = normal::draw_rows(y.nrows(), self.flow.description().parameters.len(), stream)?;
        let theta = self.flow.inverse_or_nan(z.view(), y)?.points;
        let allowed: Vec<usize> =
            (0..y.nrows()).filter(|&row| self.is_allowed(theta.row(row))).collect();
        let mut found = theta.select(Axis(0), &allowed);
        if let Some(model) = self.model {
            let evaluation = model.evaluate(found.view(), Threads::ONE)?;
            found.append(Axis(1), evaluation.derived.view())?;
            for (mut draw, y) in found.outer_iter_mut().zip(evaluation.y.outer_iter()) {
                if y.iter().any(|value| value.is_nan()) {
                    draw.fill(f64::NAN);
                }
            }
        }
        let mut samples = Array2::from_elem((y.nrows(), found.ncols()), f64::NAN);
        for (&row, draw) in allowed.iter().zip(found.outer_iter()) {
            samples.row_mut(row).assign(&draw);
        }
        Ok((samples, self.model.map_or(0, |_| allowed.len())))
    }

    fn is_allowed(&self, point: ArrayView1<'_, f64>) -> bool {
        is_within(point, &self.flow.description().parameter_ranges)
            && self.prior.is_none_or(|prior| prior.map_to_cube(&mut point.to_vec()))
    }

    fn gather(&self, pieces: &[Piece], target_ess: usize) -> Result<Posterior> {
        let ess = sums_of(pieces, |piece| &piece.ln_kept).ess();
        let offered = sums_of(pieces, |piece| &piece.ln_offered);
        let (leakage, columns) = (leakage(pieces, &offered), self.columns());
        ensure!(
            ess > 0.0,
            Numerical,
            "no draw for the observation is left: {leakage}; check its values and their units"
        );
        let count = pieces.iter().map(|piece| piece.ln_weights.len()).sum();
        let (mut values, mut ln_weights) = (Vec::new(), Vec::new());
        memory::reserve(&mut values, count * columns.len(), "draws")?;
        memory::reserve(&mut ln_weights, count, "weights")?;
        for piece in pieces {
            values.extend(&piece.samples);
            ln_weights.extend(&piece.ln_weights);
        }

        let weighting = self.options.weighting;
        let (verdict, remarks) =
            diagnosis::judge(self.conditioning, weighting, leakage, ess, target_ess);
        Ok(Posterior {
            bounds: padded_bounds(self.flow.description().parameter_ranges.clone(), columns.len()),
            dim: self.flow.description().parameters.len(),
            samples: Array2::from_shape_vec((count, columns.len()), values)?,
            columns,
            weights: WeightSums::of(ln_weights.iter().copied())
                .normalise(ln_weights.into_iter())?,
            ess,
            evidence: (weighting == Weighting::Predictive).then(|| offered.ln_evidence()),
            elbo: None,
            model_calls: pieces.iter().map(|piece| piece.model_calls).sum(),
            verdict,
            remarks,
            data_identity: Some(self.conditioning.observation.data_identity()),
            chains: None,
            leakage: Some(leakage),
            ln_posteriors: None,
            provenance: Some(Provenance::new(self.options.seed, self.model.map(Model::settings))),
        })
    }
}

/// The draws of one condition are not independent, so the ESS and ln Z count the conditions.
fn sums_of(pieces: &[Piece], ln_weights: fn(&Piece) -> &Vec<f64>) -> WeightSums {
    WeightSums::of(pieces.iter().flat_map(ln_weights).copied())
}

fn is_rejected(draw: ArrayView1<'_, f64>) -> bool {
    draw[0].is_nan()
}

fn leakage(pieces: &[Piece], offered: &WeightSums) -> Leakage {
    let leaked = WeightSums::of(pieces.iter().map(|piece| piece.ln_leaked));
    let total = |count: fn(&Piece) -> usize| pieces.iter().map(count).sum::<usize>() as f64;
    let share = |ratio: f64| if ratio.is_nan() { 0.0 } else { ratio.min(1.0) };
    Leakage {
        observables: share(total(|it| it.dropped_from_errors) / total(|it| it.from_errors)),
        parameters: share((leaked.ln_sum() - offered.ln_sum()).exp()),
    }
}
