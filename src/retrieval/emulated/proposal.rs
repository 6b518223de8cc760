//! A density in z that covers the emulated posterior. It costs no call of the model.

use nalgebra::DVector;
use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use rand::Rng;
use rand::seq::index;

use super::particles::Particles;
use super::rounds::{Rounds, laplace_mixture};
use super::{Landscape, knob};
use crate::error::{Error, Result};
use crate::flow::{Architecture, Flow, Trainer, TrainingOptions};
use crate::numerics::mixture::{Mixture, Tails};
use crate::numerics::random::{self, Purpose, Stream};
use crate::numerics::{Threads, normal};
use crate::posterior::{WeightSums, systematic_picks};
use crate::retrieval::descent::{cube_level, probit};
use crate::retrieval::engine::Calls;

const PARTICLES: usize = 2000;
const QUENCHED: usize = 48;
const WARM_BETA: f64 = 0.5;
const DEFENCE_TAILS: Tails = Tails::Student(5);
/// The shares of the defence: a fit to the warm particles, the quenched points, and the prior.
const WARM_SHARE: f64 = 0.1;
const QUENCHED_SHARE: f64 = 0.06;
const PRIOR_SHARE: f64 = 0.01;

/// A job of draws has its own random stream, so this number is part of what a seed means.
pub(super) const JOB_DRAWS: usize = 4096;
const MAX_PASSES: usize = 8;
/// With this ESS per draw twice running, the proposal is good.
const GOOD_EFFICIENCY: f64 = 0.15;
const MOVES: usize = 12;
const FIT_ITERATIONS: usize = 6;

pub(super) struct Proposal {
    mixture: Mixture,
    flow: Option<Flow>,
}

/// Draws, with what the emulator makes of them.
pub(super) struct Draws {
    pub cube: Array2<f64>,
    /// The log of the prior's density over the proposal's.
    pub ln_ratios: Vec<f64>,
    pub ln_l: Vec<f64>,
    components: Vec<usize>,
}

impl Draws {
    pub(super) fn ln_weights(&self) -> impl ExactSizeIterator<Item = f64> + Clone {
        self.ln_ratios.iter().zip(&self.ln_l).map(|(ln_ratio, ln_l)| ln_ratio + ln_l)
    }
}

const FLOW_SHARE: f64 = 0.6;

impl Proposal {
    pub(super) fn build(
        rounds: &Rounds,
        land: Landscape<'_>,
        calls: &Calls,
        stream: &mut Stream,
    ) -> Result<Self> {
        let dim = land.task.dim;
        let plan = ([WARM_BETA, 1.0], PARTICLES, QUENCHED);
        let ([warm, cold], quenched) = rounds.explore(land, calls, plan, stream)?;
        let prior = Mixture::standard(dim, Tails::Normal);
        let first_count = (PARTICLES / (20 * dim)).clamp(1, 8);
        let fit = |start: &Mixture,
                   particles: &Particles,
                   added: usize,
                   iterations: usize,
                   stream: &mut Stream| {
            let z = probits(particles.cube.view());
            let seeds = z.select(Axis(0), &index::sample(stream, z.nrows(), added).into_vec());
            start.grown(z.view(), seeds.view(), iterations).unwrap_or_else(|| start.clone())
        };
        let whole = fit(&prior, &warm, 0, 3, stream);
        let warm_fit = fit(&whole, &warm, first_count, 2 * FIT_ITERATIONS, stream);
        let mut fitted = fit(&warm_fit, &cold, 0, FIT_ITERATIONS, stream);

        let mut defence = (warm_fit.with_tails(DEFENCE_TAILS).unwrap_or(warm_fit))
            .blended_with(prior, PRIOR_SHARE / (PRIOR_SHARE + WARM_SHARE));
        let defence_share = WARM_SHARE + QUENCHED_SHARE + PRIOR_SHARE;
        if let Some(peaks) = laplace_mixture(quenched.iter(), DEFENCE_TAILS) {
            defence = defence.blended_with(peaks, QUENCHED_SHARE / defence_share);
        }
        let tails = Tails::Student(knob("NU", 6.0 + dim as f64) as u32);
        let defended = |fitted: &Mixture| {
            fitted
                .with_tails(tails)
                .unwrap_or_else(|| fitted.clone())
                .blended_with(defence.clone(), defence_share)
        };

        let mut proposal = Self { mixture: defended(&fitted), flow: None };
        let mut was_good = false;
        for pass in 0..knob("PASSES", MAX_PASSES as f64) as usize {
            let jobs = (8 * (pass + 1)).min(32);
            let draws = proposal.draw(land, jobs, stream)?;
            let efficiency = WeightSums::of(draws.iter().flat_map(Draws::ln_weights)).efficiency();
            if knob("LOG", 0.0) > 0.0 {
                eprintln!(
                    "  pass {pass} components {} efficiency {efficiency:.4} cpu {:.2}",
                    fitted.len(),
                    super::cpu()
                );
            }
            let is_good = efficiency > GOOD_EFFICIENCY;
            if is_good && was_good {
                break;
            }
            was_good = is_good;

            let count = (knob("RESAMPLE", 400.0) as usize * dim * (pass + 1)).min(40_000);
            let mut particles = resample(&draws, count, stream)?;
            particles.mix(knob("PMOVES", MOVES as f64) as usize, land, stream)?;
            let added =
                (count / (knob("PERCOMP", 30.0) as usize * dim)).saturating_sub(fitted.len());
            fitted = fit(&fitted, &particles, added, FIT_ITERATIONS, stream);
            proposal.mixture = defended(&fitted);
            if pass as f64 >= knob("FLOW", 99.0) && !is_good && dim > 1 {
                proposal.flow = Some(train_flow(&particles, land.task.threads, stream)?);
            }
        }
        Ok(proposal)
    }

    /// Jobs of [`JOB_DRAWS`] each.
    pub(super) fn draw(
        &self,
        land: Landscape<'_>,
        jobs: usize,
        stream: &mut Stream,
    ) -> Result<Vec<Draws>> {
        let seed = stream.random();
        let mut results: Vec<Option<Draws>> = (0..jobs).map(|_| None).collect();
        land.task.threads.for_each(results.iter_mut().enumerate(), |(job, result)| {
            *result = Some(self.draw_job(land, &mut random::stream(seed, Purpose::Pool, job))?);
            Ok(())
        })?;
        Ok(results.into_iter().flatten().collect())
    }

    fn draw_job(&self, land: Landscape<'_>, stream: &mut Stream) -> Result<Draws> {
        let dim = land.task.dim;
        let from_flow =
            if self.flow.is_some() { (FLOW_SHARE * JOB_DRAWS as f64) as usize } else { 0 };
        let mut z = Array2::zeros((JOB_DRAWS, dim));
        let mut components = vec![usize::MAX; from_flow];
        for mut point in z.rows_mut().into_iter().skip(from_flow) {
            components.push(
                self.mixture.draw(stream, point.as_slice_mut().expect("rows are contiguous")),
            );
        }
        let none = Array2::zeros((1, 0));
        let mut ln_flow = Array1::zeros(0);
        if let Some(flow) = &self.flow {
            let latents = Array2::from_shape_simple_fn((from_flow, dim), || normal::draw(stream));
            let drawn = flow.inverse(latents.view(), none.view(), Threads::ONE)?;
            z.slice_mut(s![..from_flow, ..]).assign(&drawn.points);
            ln_flow =
                latents.map_axis(Axis(1), |latent| normal::ln_density(latent)) - drawn.ln_dets;
            ln_flow.append(
                Axis(0),
                flow.ln_density(z.slice(s![from_flow.., ..]), none.view(), Threads::ONE)?.view(),
            )?;
        }
        let mut ln_densities = self.mixture.ln_densities(z.view());
        let share = from_flow as f64 / JOB_DRAWS as f64;
        for (ln_density, ln_flow) in ln_densities.iter_mut().zip(ln_flow) {
            let most = ln_density.max(ln_flow);
            *ln_density = most
                + ((1.0 - share) * (*ln_density - most).exp() + share * (ln_flow - most).exp())
                    .ln();
        }
        let pairs = z.rows().into_iter().zip(ln_densities);
        let ln_ratios =
            pairs.map(|(point, ln_density)| normal::ln_density(point) - ln_density).collect();
        let cube = z.mapv_into(cube_level);
        Ok(Draws { ln_l: land.ln_l(cube.view())?, cube, ln_ratios, components })
    }
}

fn train_flow(particles: &Particles, threads: Threads, stream: &mut Stream) -> Result<Flow> {
    let z = probits(particles.cube.view());
    let trainer = Trainer {
        network: Architecture {
            blocks: knob("BLOCKS", 5.0) as usize,
            hidden: vec![64, 64],
            clamp: 2.0,
        },
        options: TrainingOptions {
            seed: stream.random(),
            epochs: (knob("FSTEPS", 1500.0) as usize * 256).div_ceil(z.nrows()),
            batch_size: 256,
            learning_rate: 5e-3,
            ..Default::default()
        },
        threads,
    };
    trainer.train(z.view(), Array2::zeros((z.nrows(), 0)).view(), |_| {
        std::ops::ControlFlow::Continue(())
    })
}

/// Equally weighted particles, with those from one component next to each other.
fn resample(draws: &[Draws], count: usize, stream: &mut Stream) -> Result<Particles> {
    let ln_weights: Vec<f64> = draws.iter().flat_map(Draws::ln_weights).collect();
    let weights = WeightSums::of(ln_weights.iter().copied()).normalise(ln_weights.into_iter())?;
    let picks = systematic_picks(&weights, count, stream.random());
    let mut picks: Vec<_> =
        picks.map(|pick| (&draws[pick / JOB_DRAWS], pick % JOB_DRAWS)).collect();
    picks.sort_by_key(|(job, row)| job.components[*row]);
    let rows: Vec<_> = picks.iter().map(|(job, row)| job.cube.row(*row)).collect();
    let cube = ndarray::stack(Axis(0), &rows).map_err(Error::from)?;
    Ok(Particles::at(cube, picks.iter().map(|(job, row)| job.ln_l[*row]).collect(), 1.0))
}

fn probits(cube: ArrayView2<'_, f64>) -> Array2<f64> {
    let rows: Vec<DVector<f64>> = cube.rows().into_iter().map(probit).collect();
    Array2::from_shape_fn(cube.dim(), |(row, axis)| rows[row][axis])
}
