//! One round's calls: where they go, and how they compare with the emulator's predictions.

use ndarray::{Array2, ArrayView2, Axis, concatenate, s};
use rand::Rng;
use serde::{Deserialize, Serialize};

use super::schedule::Schedule;
use super::syllabus::Syllabus;
use crate::error::Result;
use crate::numerics::order::{quantile, spread};
use crate::numerics::random::Stream;
use crate::posterior::bearable_power;
use crate::retrieval::landscape::{
    Exploration, Findings, LETDOWN, Landscape, Misses, WALL, fair_particles, lenient_picks, quench,
};
use crate::retrieval::situation::Situation;

const LEAST_PARTICLES: usize = 600;
const WARM_LEVEL: f64 = 1.0 / 3.0;
/// This share of a batch goes near the climbs' peaks, and more while the emulator is lost.
const PEAKS_SHARE: f64 = 0.05;
const LOST_PEAKS_SHARE: f64 = 0.4;
/// The shares of the rest that follow L^beta, the warm level and the frontier. The others are hot.
const COLD_SHARE: f64 = 0.32;
const WARM_SHARE: f64 = 0.26;
const FRONTIER_SHARE: f64 = 0.32;
/// An anchor is pushed up to this share of the distance between two others, and then quenched.
const LONGEST_PUSH: f64 = 0.7;
/// It is held near there, lest it slide back along its ridge to what is known.
const TETHER: f64 = 30.0;
/// The appeal of a point on the frontier falls at this rate with its deficit.
const APPEAL_FALL: f64 = 1.5;
/// To measure noise, so many cold draws get a twin, this share of the way to the next.
const TWINS: usize = 40;
const TWIN_OFFSET: f64 = 1e-6;
/// A prediction is close within this much, or this share of its way below the usual beta ln L.
const CLOSE: f64 = 0.3;
const CLOSE_SHARE: f64 = 0.05;
/// Weights that keep this share of the ESS still give a fair sample.
const SAFE_EFFICIENCY: f64 = 0.5;

/// It starts with the cold draws, and ends with their twins.
#[derive(Serialize, Deserialize)]
pub(super) struct Batch {
    beta: f64,
    predictions: Vec<f64>,
    cold_len: usize,
    twins: usize,
}

/// What the answers to a batch show. Errors are in beta ln L.
pub(super) struct Review {
    pub spread: f64,
    pub upset_share: f64,
    /// Whether every call was close to its prediction.
    pub is_exact: bool,
    /// The median of the cold draws.
    pub usual_ln_l: Option<f64>,
    pub safe_beta: f64,
    pub noise: Option<f64>,
}

impl Batch {
    /// Also returns the points, which start with draws from the emulated L^beta.
    pub(super) fn new(
        len: usize,
        schedule: &Schedule,
        syllabus: &Syllabus,
        land: Landscape<'_>,
        stream: &mut Stream,
    ) -> Result<(Self, Array2<f64>, Findings)> {
        let beta = schedule.beta;
        let peaks_share = if schedule.is_lost() && !land.peaks.is_empty() {
            LOST_PEAKS_SHARE
        } else {
            PEAKS_SHARE
        };
        let near_peaks = land.near_peaks((peaks_share * len as f64) as usize, beta, stream)?;
        let len = len - near_peaks.nrows();
        let [cold_len, warm_len, frontier_len] =
            [COLD_SHARE, WARM_SHARE, FRONTIER_SHARE].map(|share| (share * len as f64) as usize);
        let particles = LEAST_PARTICLES.max(len / 2);
        let plan = Exploration { beta, warm_level: WARM_LEVEL, particles, quenched: frontier_len };
        let mut found = plan.run(land, stream)?;
        if beta == 1.0 {
            found.cold = fair_particles(particles, land, stream)?;
        }

        let frontier = frontier(&found, frontier_len, beta, syllabus, land, stream)?;

        let hot = found.hot.some(len - cold_len - warm_len - frontier.nrows(), stream);
        let cold = found.cold.some(cold_len, stream);
        let twins = if beta == 1.0 && schedule.noise.is_none() { TWINS } else { 0 };
        let parts = [cold.clone(), found.warm.some(warm_len, stream), hot, frontier, near_peaks];
        let mut points = concatenate(Axis(0), &parts.each_ref().map(|part| part.view()))?;
        points.append(Axis(0), twins_of(cold.slice(s![..=twins, ..])).view())?;

        let predictions = land.ln_l(points.view())?;
        Ok((Self { beta, predictions, cold_len, twins }, points, found))
    }

    pub(super) fn review(&self, ln_l: &[f64], dim: usize) -> Review {
        let Self { beta, cold_len, .. } = *self;
        let Misses { errors, usual_ln_l, surprises } =
            Misses::of(ln_l, &self.predictions, cold_len, beta, dim);
        let cold = ln_l[..cold_len].iter().copied().filter(|ln_l| ln_l.is_finite());
        let is_letdown = |error: &&f64| (WALL..LETDOWN).contains(*error);
        let letdowns = errors[..cold_len].iter().filter(is_letdown).count();

        let is_close = |(error, ln_l): (&f64, &f64)| {
            error.is_finite() && error.abs() < CLOSE.max(CLOSE_SHARE * beta * (usual_ln_l - ln_l))
        };

        let twin_pairs = ln_l.iter().zip(&ln_l[ln_l.len() - self.twins..]);
        let gaps: Vec<f64> =
            twin_pairs.map(|(first, second)| first - second).filter(|it| it.is_finite()).collect();
        let squares: f64 = gaps.iter().map(|gap| gap * gap).sum();
        Review {
            spread: spread(errors[..cold_len].iter().copied().filter(|&error| error > WALL)),
            upset_share: (surprises + letdowns) as f64 / ln_l.len() as f64,
            is_exact: errors.iter().zip(ln_l).all(is_close),
            usual_ln_l: usual_ln_l.is_finite().then_some(usual_ln_l),
            safe_beta: bearable_power(cold, SAFE_EFFICIENCY),
            noise: (!gaps.is_empty()).then(|| (0.5 * squares / gaps.len() as f64).sqrt()),
        }
    }

    pub(super) fn fits(&self, now: Situation<'_>) -> bool {
        self.predictions.len() == now.batch_len && self.cold_len.max(self.twins) <= now.batch_len
    }
}

/// Points that the emulator rates well, and that lie far from the calls so far. A branch that it
/// knows only the root of grows through them, round by round.
fn frontier(
    found: &Findings,
    count: usize,
    beta: f64,
    syllabus: &Syllabus,
    land: Landscape<'_>,
    stream: &mut Stream,
) -> Result<Array2<f64>> {
    let pushed = |_| {
        let [anchor, first, second] =
            [(); 3].map(|()| &land.anchors[stream.random_range(0..land.anchors.len())]);
        let away = if stream.random() { anchor - first } else { first - second };
        anchor + away * stream.random_range(0.0..LONGEST_PUSH)
    };
    let pushed = quench((0..2 * count).map(pushed).collect(), beta, TETHER, land, stream)?;
    let z: Vec<_> = pushed.iter().chain(&found.quenched).map(|end| end.z.clone()).collect();
    let candidates = concatenate![Axis(0), land.points_at(&z), found.cold.points];

    let usual = syllabus.scale.deficit(quantile(found.cold.ln_l.iter().copied(), 0.5));
    let ln_l = land.ln_l(candidates.view())?;
    let novelties = syllabus.crowd.novelties(candidates.view())?;
    let appeal = |at: usize| {
        let excess = (syllabus.scale.deficit(ln_l[at]) - usual).max(0.0);
        novelties[at] * (-APPEAL_FALL * excess).exp()
    };
    Ok(candidates.select(Axis(0), &lenient_picks(ln_l.len(), appeal, count, stream)))
}

/// One for each point but the last. They are not the same points, since noise may follow from the
/// point's own digits.
fn twins_of(points: ArrayView2<'_, f64>) -> Array2<f64> {
    let (firsts, nexts) = (points.slice(s![..-1, ..]), points.slice(s![1.., ..]));
    &firsts + (&nexts - &firsts) * TWIN_OFFSET
}
