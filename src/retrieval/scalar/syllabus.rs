//! The calls that a round learns from, and how much each matters.

use std::ops::Range;

use ndarray::{Array2, Axis};

use super::census::Census;
use super::crowd::Crowd;
use super::ledger::Ledger;
use crate::error::Result;
use crate::numerics::random::Stream;
use crate::retrieval::landscape::lenient_picks;

/// The unit of deficit is this much of beta ln L, and one more for each dimension.
const LEAST_UNIT: f64 = 4.0;
/// Or this many times what the posterior's usual draw lacks, as under a narrow spike.
const UNITS_PER_USUAL_DEFICIT: f64 = 1.5;
/// That stretches it only so far, since a batch may have missed the posterior.
const MAX_STRETCH: f64 = 4.0;
/// The ceiling is this much of beta ln L above the best call.
const HEADROOM: f64 = 1.0;
/// The calls of the climbs lie close together, so each counts for little, and so many are enough.
const CLIMBS_WEIGHT: f64 = 0.15;
const MAX_CLIMBS_CALLS: usize = 40_000;
/// The crowd has as many members as there are calls within this deficit, up to these limits.
const CROWD_DEFICIT: f64 = 1.5;
const CROWD_LIMITS: [usize; 2] = [20, 1500];
/// Novelty counts for half at this deficit.
const NOVEL_DEFICIT: f64 = 2.0;
/// The chance of a call to be an anchor falls at this rate with its deficit.
const ANCHOR_FALL: f64 = 3.0;

/// Turns ln L into a deficit, which is under one for nearly all of the tempered posterior.
#[derive(Clone, Copy)]
pub(super) struct Scale {
    pub ceiling: f64,
    /// In ln L.
    pub unit: f64,
}

pub(super) struct Syllabus {
    pub scale: Scale,
    pub points: Array2<f64>,
    /// Infinite for a rejected call.
    pub deficits: Vec<f64>,
    /// They favour calls that are alone in a good place, as on a branch that has just been found.
    pub weights: Vec<f64>,
    pub crowd: Crowd,
    rows: Vec<usize>,
    novelties: Vec<f64>,
}

impl Scale {
    pub(super) fn new(beta: f64, usual_ln_l: Option<f64>, ledger: Ledger<'_>) -> Self {
        let best = ledger.best_ln_l();
        let least_unit = (LEAST_UNIT + ledger.task.dim as f64) / beta;
        let usual_deficit = usual_ln_l.map_or(0.0, |usual| best - usual);
        let unit =
            (UNITS_PER_USUAL_DEFICIT * usual_deficit).clamp(least_unit, MAX_STRETCH * least_unit);
        Self { ceiling: best + HEADROOM / beta, unit }
    }

    pub(super) fn deficit(self, ln_l: f64) -> f64 {
        ((self.ceiling - ln_l) / self.unit).max(0.0)
    }
}

impl Syllabus {
    pub(super) fn new(
        census: &Census,
        climbs: &Range<usize>,
        scale: Scale,
        ledger: Ledger<'_>,
        stream: &mut Stream,
    ) -> Result<Self> {
        let some_climbs = climbs.clone().step_by(climbs.len() / MAX_CLIMBS_CALLS + 1);
        let early = census.lessons(climbs.start, ledger).chain(some_climbs);
        let rows: Vec<usize> = early.chain(climbs.end..ledger.len()).collect();
        let points = ledger.points(&rows)?;
        let deficits: Vec<f64> = rows.iter().map(|&row| scale.deficit(ledger.ln_l(row))).collect();
        let mut weights: Vec<f64> =
            rows.iter().map(|row| if climbs.contains(row) { CLIMBS_WEIGHT } else { 1.0 }).collect();

        let [few, many] = CROWD_LIMITS;
        let good = deficits.iter().filter(|&&deficit| deficit < CROWD_DEFICIT).count();
        let chance = |at: usize| weights[at] * (1.0 + deficits[at]).powi(-3);
        let members = lenient_picks(rows.len(), chance, good.clamp(few, many), stream);
        let crowd = Crowd::new(&points.select(Axis(0), &members))?;
        let novelties = crowd.novelties(points.view())?;
        for ((weight, novelty), deficit) in weights.iter_mut().zip(&novelties).zip(&deficits) {
            *weight *= 1.0 + (novelty.sqrt() - 1.0) / (1.0 + (deficit / NOVEL_DEFICIT).powi(2));
        }
        Ok(Self { scale, points, deficits, weights, crowd, rows, novelties })
    }

    /// The rows of good calls, and most of all of those at the edge of what is known.
    pub(super) fn anchors(&self, count: usize, stream: &mut Stream) -> Vec<usize> {
        let chance = |at: usize| {
            self.weights[at] * self.novelties[at].sqrt() * (-ANCHOR_FALL * self.deficits[at]).exp()
        };
        let picks = lenient_picks(self.rows.len(), chance, count, stream);
        picks.into_iter().map(|at| self.rows[at]).collect()
    }
}
