//! A density in z that covers the emulated posterior. It costs no call of the model.
//!
//! A mixture grows in passes of importance sampling, and a flow joins it if the posterior is too
//! curved for that. A defence with heavy tails bounds the weights.

use ndarray::{Array2, ArrayView2, Axis};
use rand::Rng;
use rand::seq::index;

use super::Landscape;
use super::exploration::Exploration;
use super::particles::Particles;
use super::quench::laplace_mixture;
use crate::error::Result;
use crate::numerics::mixture::{Mixture, Tails};
use crate::numerics::normal;
use crate::numerics::random::{self, Purpose, Stream};
use crate::posterior::{WeightSums, bearable_power, systematic_picks, tempered};
use crate::retrieval::proposal_flow::ProposalFlow;

const EXPLORATION: Exploration =
    Exploration { beta: 1.0, warm_level: 0.5, particles: 1500, quenched: 48 };
/// A thin branch that the particles lose is lost for good, so a hard posterior gets more of them:
/// this many over its dimension.
const THOROUGH_COORDINATES: usize = 48_000;
const MAX_THOROUGH_PARTICLES: usize = 8000;
const THOROUGH_QUENCHED: usize = 120;
/// The shares of the defence: a fit to the warm particles, the quenched points, and the prior.
const WARM_SHARE: f64 = 0.1;
const QUENCHED_SHARE: f64 = 0.06;
const PRIOR_SHARE: f64 = 0.01;
const DEFENCE_SHARE: f64 = WARM_SHARE + QUENCHED_SHARE + PRIOR_SHARE;
/// Of the first fit. The passes drop the peaks that hold no mass.
const PEAKS_SHARE: f64 = 0.1;
const DEFENCE_TAILS: Tails = Tails::Student(5);
/// The fitted components have this many degrees of freedom, and one for each dimension.
const LEAST_FREEDOM: usize = 6;

/// A job of draws has its own random stream, so these numbers are part of what a seed means.
const JOB_DRAWS: usize = 4096;
/// Those of them that come from the flow, if there is one.
const FLOW_DRAWS: usize = 2560;

/// Each pass takes this many more jobs, and this many more particles a dimension, than the last.
const JOBS_PER_PASS: usize = 8;
const PARTICLES_PER_DIM: usize = 400;
const MAX_PARTICLES: usize = 40_000;
const MIXTURE_PASSES: usize = 4;
const FLOW_PASSES: usize = 2;
const QUICK_PASSES: usize = 3;
/// The ESS per draw that is enough: twice running for the mixture, and once with a flow.
const GOOD_EFFICIENCY: f64 = 0.1;
const FAIR_EFFICIENCY: f64 = 0.02;
/// Weights are tempered until a draw is copied about this often at most. Moves then mend the rest.
const MAX_COPIES: usize = 8;
const LEAST_MOVES: usize = 12;
const FIT_ITERATIONS: usize = 6;
/// A component is fitted to this many particles for each dimension.
const COMPONENT_PARTICLES_PER_DIM: usize = 30;
const MAX_FIRST_COMPONENTS: usize = 8;

pub(in crate::retrieval) struct Proposal {
    mixture: Mixture,
    flow: Option<ProposalFlow>,
    was_hard: bool,
}

/// One job's draws, with what the emulator makes of them.
pub(in crate::retrieval) struct Draws {
    pub points: Array2<f64>,
    /// The log of the prior's density over the proposal's.
    pub ln_ratios: Vec<f64>,
    pub ln_l: Vec<f64>,
    /// The component that gave each, with `None` for the flow.
    sources: Vec<Option<usize>>,
}

impl Draws {
    pub(in crate::retrieval) fn ln_weights(&self) -> impl Iterator<Item = f64> + Clone {
        self.ln_ratios.iter().zip(&self.ln_l).map(|(ln_ratio, ln_l)| ln_ratio + ln_l)
    }
}

impl Proposal {
    pub(in crate::retrieval) fn of(mixture: Mixture) -> Self {
        Self { mixture, flow: None, was_hard: false }
    }

    /// A posterior that was hard to learn is likely to have thin branches.
    pub(in crate::retrieval) fn build(
        was_hard: bool,
        land: Landscape<'_>,
        stream: &mut Stream,
    ) -> Result<Self> {
        Self::in_passes(MIXTURE_PASSES + FLOW_PASSES, was_hard, land, stream)
    }

    /// The first fit counts as a pass.
    fn in_passes(
        passes: usize,
        was_hard: bool,
        land: Landscape<'_>,
        stream: &mut Stream,
    ) -> Result<Self> {
        let dim = land.task.dim;
        let (mut fitted, defence) = first_fits(was_hard, land, stream)?;
        let defended = |fitted: &Mixture| {
            let tails = Tails::Student((LEAST_FREEDOM + dim) as u32);
            fitted.with_tails(tails).blended_with(defence.clone(), DEFENCE_SHARE)
        };

        let mut proposal = Self { was_hard, ..Self::of(defended(&fitted)) };
        let mut last_efficiency = 0.0;
        for pass in 1..passes {
            let draws =
                proposal.draw(land, JOBS_PER_PASS * pass.min(MIXTURE_PASSES - 1), stream)?;
            let efficiency = usual_efficiency(&draws);
            let is_good = efficiency > GOOD_EFFICIENCY;
            if (is_good && (last_efficiency > GOOD_EFFICIENCY || pass == MIXTURE_PASSES))
                || (proposal.flow.is_some() && efficiency > FAIR_EFFICIENCY)
            {
                break;
            }
            last_efficiency = efficiency;

            let wants_flow = pass >= MIXTURE_PASSES;
            let count = if wants_flow { MAX_PARTICLES } else { PARTICLES_PER_DIM * dim * pass };
            let mut particles = resample(&draws, count.min(MAX_PARTICLES), stream)?;
            particles.mix(LEAST_MOVES.max(dim), land, stream)?;
            let z = land.task.chart.to_z(particles.points);
            let components = (z.nrows() / (COMPONENT_PARTICLES_PER_DIM * dim))
                .min(2 * fitted.len() + MAX_FIRST_COMPONENTS);
            fitted = grown(&fitted, z.view(), components, stream);
            proposal.mixture = defended(&fitted);
            if wants_flow {
                proposal.flow = ProposalFlow::train(z.view(), land.task.threads, stream.random())?;
            }
        }
        Ok(proposal)
    }

    /// Whether heavy draws may be so rare that only a large pool meets them.
    pub(in crate::retrieval) fn may_have_holes(&self) -> bool {
        self.was_hard || self.flow.is_some()
    }

    pub(in crate::retrieval) fn draw(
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
        let from_mixture = JOB_DRAWS - self.flow.as_ref().map_or(0, |_| FLOW_DRAWS);
        let (mut z, sources) = self.mixture.draw_rows(from_mixture, stream)?;
        let mut sources: Vec<_> = sources.into_iter().map(Some).collect();
        sources.resize(JOB_DRAWS, None);

        let mut flow_ln_densities = Vec::new();
        if let Some(flow) = &self.flow {
            flow_ln_densities = flow.extend(&mut z, FLOW_DRAWS, stream)?;
        }
        let mut ln_densities = self.mixture.ln_densities(z.view());
        let ln_shares =
            [from_mixture, FLOW_DRAWS].map(|count| (count as f64 / JOB_DRAWS as f64).ln());
        for (ln_density, of_flow) in ln_densities.iter_mut().zip(flow_ln_densities) {
            *ln_density =
                WeightSums::of([*ln_density + ln_shares[0], of_flow + ln_shares[1]].into_iter())
                    .ln_sum();
        }

        let pairs = z.rows().into_iter().zip(ln_densities);
        let ln_ratios =
            pairs.map(|(point, ln_density)| normal::ln_density(point) - ln_density).collect();
        let points = land.task.chart.of_z(z);
        Ok(Draws { ln_l: land.ln_l(points.view())?, points, ln_ratios, sources })
    }
}

/// Draws from the emulated posterior that give thin branches their share, as cooling alone does
/// not.
pub(in crate::retrieval) fn fair_particles(
    count: usize,
    land: Landscape<'_>,
    stream: &mut Stream,
) -> Result<Particles> {
    let proposal = Proposal::in_passes(QUICK_PASSES, false, land, stream)?;
    let mut particles = resample(&proposal.draw(land, JOBS_PER_PASS, stream)?, count, stream)?;
    particles.mix(LEAST_MOVES.max(land.task.dim), land, stream)?;
    Ok(particles)
}

/// The ESS per draw without the few heaviest, which are often the emulator's own spikes.
fn usual_efficiency(draws: &[Draws]) -> f64 {
    const SPIKES: usize = 3;
    let mut ln_weights: Vec<f64> = draws.iter().flat_map(Draws::ln_weights).collect();
    let (_, _, rest) = ln_weights.select_nth_unstable_by(SPIKES - 1, |a, b| b.total_cmp(a));
    WeightSums::of(rest.iter().copied()).efficiency()
}

/// A fit to the emulated posterior, and the defence.
fn first_fits(
    was_hard: bool,
    land: Landscape<'_>,
    stream: &mut Stream,
) -> Result<(Mixture, Mixture)> {
    let dim = land.task.dim;
    let mut plan = EXPLORATION;
    if was_hard {
        plan.particles = (THOROUGH_COORDINATES / dim).clamp(plan.particles, MAX_THOROUGH_PARTICLES);
        plan.quenched = THOROUGH_QUENCHED;
    }
    let most_components = MAX_FIRST_COMPONENTS * plan.particles / EXPLORATION.particles;
    let found = plan.run(land, stream)?;
    let [warm, cold] =
        [found.warm, found.cold].map(|particles| land.task.chart.to_z(particles.points));
    let prior = Mixture::standard(dim, Tails::Normal);
    let components = (warm.nrows() / (COMPONENT_PARTICLES_PER_DIM * dim)).min(most_components);
    let whole = grown(&prior, warm.view(), 1, stream);
    let warm_fit = grown(&whole, warm.view(), components, stream);

    let mut defence = warm_fit
        .with_tails(DEFENCE_TAILS)
        .blended_with(prior, PRIOR_SHARE / (PRIOR_SHARE + WARM_SHARE));
    if let Some(peaks) = laplace_mixture(found.quenched.iter(), DEFENCE_TAILS) {
        defence = defence.blended_with(peaks, QUENCHED_SHARE / DEFENCE_SHARE);
    }
    let mut fitted = grown(&warm_fit, cold.view(), components, stream);
    if let Some(peaks) = land.peak_mixture(1.0) {
        fitted = fitted.blended_with(peaks, PEAKS_SHARE);
    }
    Ok((fitted, defence))
}

/// The mixture, with new components up to this count, fitted to the points.
fn grown(
    mixture: &Mixture,
    z: ArrayView2<'_, f64>,
    components: usize,
    stream: &mut Stream,
) -> Mixture {
    let seeds = index::sample(stream, z.nrows(), components.saturating_sub(mixture.len()));
    let seeds = z.select(Axis(0), &seeds.into_vec());
    mixture.grown(z, seeds.view(), FIT_ITERATIONS).unwrap_or_else(|| mixture.clone())
}

/// Equally weighted particles, with those from one component next to each other.
fn resample(draws: &[Draws], count: usize, stream: &mut Stream) -> Result<Particles> {
    let ln_weights: Vec<f64> = draws.iter().flat_map(Draws::ln_weights).collect();
    let efficiency = (count / MAX_COPIES) as f64 / ln_weights.len() as f64;
    let power = bearable_power(ln_weights.iter().copied(), efficiency);
    let weights = tempered(ln_weights.into_iter(), power)?;
    let picks = systematic_picks(&weights, count, stream.random());
    let mut picks: Vec<_> =
        picks.map(|pick| (&draws[pick / JOB_DRAWS], pick % JOB_DRAWS)).collect();
    picks.sort_by_key(|(job, row)| job.sources[*row]);
    let rows: Vec<_> = picks.iter().map(|(job, row)| job.points.row(*row)).collect();
    let ln_l = picks.iter().map(|(job, row)| job.ln_l[*row]).collect();
    Ok(Particles::of_posterior(ndarray::stack(Axis(0), &rows)?, ln_l))
}
