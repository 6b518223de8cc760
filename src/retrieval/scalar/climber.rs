//! One quasi-Newton climb of the posterior in z, from ln L alone.
//!
//! Central differences along the axes of the local Gaussian give the gradient, and the curvature
//! along each; the secant of the last step mends the rest. The differences span a good part of a
//! width, so a model's numerical noise does no harm.

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use super::ledger::Ledger;
use crate::numerics::least_squares::damped_step;
use crate::numerics::normal::LARGEST_Z;
use crate::retrieval::situation::{Situation, are_counts};

/// A difference spans this many widths, or this share of the way to the summit if that is more.
const PROBE_WIDTHS: f64 = 0.5;
const PROBE_SHARE: f64 = 0.03;
const LONGEST_PROBE: f64 = 0.1;
const FIRST_PROBE: f64 = 0.02;
/// No step is longer than the reach, which starts here and never grows beyond.
const LONGEST_STEP: f64 = 1.5;
const LEAST_DAMPING: f64 = 0.1;
/// A step that fails is cut to no less than this share, so many times.
const LEAST_RETREAT: f64 = 0.2;
const MAX_FAILURES: usize = 4;
/// A secant counts for at least this share of the curvature that was expected (Powell 1978).
const LEAST_SECANT_SHARE: f64 = 0.2;
/// A step that gains this much more than was foreseen is tried again, further.
const UNDERSHOT: f64 = 1.15;
const MAX_STRETCH: f64 = 4.0;
/// Far from a summit the ground flattens, so a parabola falls short by about this factor.
const OVERSTRETCH: f64 = 1.3;
/// Far beyond any real likelihood, and far from overflow.
const LARGEST_CURVATURE: f64 = 1e30;

#[derive(Serialize, Deserialize)]
pub(super) struct Climber {
    /// The call at its point.
    pub row: usize,
    pub z: DVector<f64>,
    /// Minus the log posterior in z.
    pub depth: f64,
    pub curvature: DMatrix<f64>,
    pub steps: usize,
    gradient: DVector<f64>,
    /// Since the gradient was measured.
    shift: DVector<f64>,
    reach: f64,
    /// By a step that is being stretched.
    gained: f64,
    next: Next,
}

#[derive(Serialize, Deserialize)]
enum Next {
    /// One offset a column, to be tried on both sides.
    Probes(DMatrix<f64>),
    Step {
        step: DVector<f64>,
        failures: usize,
    },
    Stretch(DVector<f64>),
}

pub(super) enum Progress {
    Underway,
    /// It has taken a step, and this much off its depth.
    Gained(f64),
}

impl Climber {
    pub(super) fn new(row: usize, ledger: Ledger<'_>) -> Self {
        let dim = ledger.task.dim;
        let z = ledger.z(row);
        Self {
            row,
            depth: depth_at(row, &z, ledger),
            z,
            curvature: DMatrix::identity(dim, dim),
            steps: 0,
            gradient: DVector::zeros(dim),
            shift: DVector::zeros(dim),
            reach: LONGEST_STEP,
            gained: 0.0,
            next: Next::Probes(DMatrix::identity(dim, dim) * FIRST_PROBE),
        }
    }

    /// The points that it waits for.
    pub(super) fn points(&self) -> Vec<DVector<f64>> {
        let offsets: Vec<DVector<f64>> = match &self.next {
            Next::Probes(probes) => probes.column_iter().flat_map(|it| [it.into(), -it]).collect(),
            Next::Step { step, .. } | Next::Stretch(step) => vec![step.clone()],
        };
        offsets
            .into_iter()
            .map(|it| (it + &self.z).map(|z| z.clamp(-LARGEST_Z, LARGEST_Z)))
            .collect()
    }

    pub(super) fn point_count(&self) -> usize {
        match &self.next {
            Next::Probes(probes) => 2 * probes.ncols(),
            Next::Step { .. } | Next::Stretch(_) => 1,
        }
    }

    /// Takes in the calls at [`Self::points`], which begin at `row`.
    pub(super) fn absorb(&mut self, row: usize, ledger: Ledger<'_>) -> Progress {
        let points = self.points();
        let depths: Vec<f64> =
            (row..).zip(&points).map(|(row, z)| depth_at(row, z, ledger)).collect();
        let gain = self.depth - depths[0];
        let before = self.depth;
        match &self.next {
            Next::Probes(probes) => {
                self.measure(&probes.clone(), &depths);
                self.next = Next::Step { step: self.step(), failures: 0 };
                return Progress::Underway;
            }
            Next::Step { step, failures } if gain <= 0.0 && *failures < MAX_FAILURES => {
                let failures = failures + 1;
                self.reach =
                    step.norm() * parabolas_low(self.gradient.dot(step), gain).max(LEAST_RETREAT);
                self.next = Next::Step { step: self.step(), failures };
                return Progress::Underway;
            }
            Next::Step { step, .. } if gain > 0.0 => {
                let (step, slope) = (step.clone(), self.gradient.dot(step));
                self.move_to(row, &points[0], depths[0]);
                self.reach = (2.0 * self.reach).min(LONGEST_STEP);
                if gain > UNDERSHOT * -0.5 * slope {
                    let stretch = parabolas_low(slope, gain).min(LONGEST_STEP / step.norm());
                    if stretch > 1.0 / (2.0 - UNDERSHOT) {
                        self.next = Next::Stretch(step * (stretch * OVERSTRETCH - 1.0));
                        self.gained = gain;
                        return Progress::Underway;
                    }
                }
            }
            Next::Stretch(_) if gain > 0.0 => self.move_to(row, &points[0], depths[0]),
            Next::Step { .. } | Next::Stretch(_) => {}
        }
        self.steps += 1;
        self.plan_probes();
        Progress::Gained(before - self.depth + std::mem::take(&mut self.gained))
    }

    fn move_to(&mut self, row: usize, z: &DVector<f64>, depth: f64) {
        self.shift += z - &self.z;
        (self.row, self.z, self.depth) = (row, z.clone(), depth);
    }

    fn plan_probes(&mut self) {
        let way = damped_step(&self.curvature, &self.gradient, 1.0);
        let widths_to_go = way.map_or(0.0, |way| way.dot(&self.gradient).sqrt());
        let widths = PROBE_WIDTHS.max(PROBE_SHARE * widths_to_go);
        let axes = self.curvature.clone().symmetric_eigen();
        let mut probes = axes.eigenvectors;
        for (mut probe, curvature) in probes.column_iter_mut().zip(&axes.eigenvalues) {
            probe *= (widths / curvature.max(1.0).sqrt()).min(LONGEST_PROBE);
        }
        self.next = Next::Probes(probes);
    }

    fn measure(&mut self, probes: &DMatrix<f64>, depths: &[f64]) {
        let dim = self.z.len();
        let (mut gradient, mut curvature) = (DVector::zeros(dim), DMatrix::zeros(dim, dim));
        for (probe, sides) in probes.column_iter().zip(depths.chunks_exact(2)) {
            let length = probe.norm();
            let axis = probe / length;
            let [ahead, behind] = [sides[0], sides[1]].map(|depth| depth - self.depth);
            let bend = (ahead + behind) / length.powi(2);
            let (slope, bend) = if bend.abs() < LARGEST_CURVATURE {
                ((ahead - behind) / (2.0 * length), bend.abs())
            } else {
                // Beside a wall, it may only move away, and by a probe's length at a time.
                let slope = (ahead.min(0.0) - behind.min(0.0)) / length;
                let known = axis.dot(&(&self.curvature * &axis));
                (slope, known.max(slope.abs() / length).min(LARGEST_CURVATURE))
            };
            let slope = slope.clamp(-LARGEST_CURVATURE, LARGEST_CURVATURE);
            gradient.axpy(slope, &axis, 1.0);
            curvature.ger(bend.max(1.0), &axis, &axis, 1.0);
        }

        let expected = &curvature * &self.shift;
        let expected_rise = expected.dot(&self.shift);
        if expected_rise > 0.0 {
            let mut secant = &gradient - &self.gradient;
            let share = secant.dot(&self.shift) / expected_rise;
            if share < LEAST_SECANT_SHARE {
                let kept = (1.0 - LEAST_SECANT_SHARE) / (1.0 - share);
                secant = secant * kept + &expected * (1.0 - kept);
            }
            curvature.ger(secant.dot(&self.shift).recip(), &secant, &secant, 1.0);
            curvature.ger(-expected_rise.recip(), &expected, &expected, 1.0);
        }
        (self.gradient, self.curvature) = (gradient, curvature);
        self.shift.fill(0.0);
    }

    /// Newton's step, damped until it is within reach.
    fn step(&self) -> DVector<f64> {
        let dampings = std::iter::successors(Some(LEAST_DAMPING), |damping| Some(2.0 * damping));
        let mut steps = dampings
            .take_while(|damping: &f64| damping.is_finite())
            .filter_map(|damping| damped_step(&self.curvature, &self.gradient, damping));
        let step = steps.find(|step| step.norm() <= self.reach);
        -step.unwrap_or_else(|| DVector::zeros(self.z.len()))
    }

    pub(super) fn fits(&self, now: Situation<'_>) -> bool {
        let does_next_fit = match &self.next {
            Next::Probes(probes) => now.has_square(probes),
            Next::Step { step, .. } | Next::Stretch(step) => now.has_points([step]),
        };
        does_next_fit
            && now.has_points([&self.z, &self.gradient, &self.shift])
            && now.has_square(&self.curvature)
            && now.has_rows([&self.row])
            && are_counts(&[self.steps])
    }
}

fn depth_at(row: usize, z: &DVector<f64>, ledger: Ledger<'_>) -> f64 {
    0.5 * z.norm_squared() - ledger.ln_l(row)
}

/// Where the depth is least, in steps, given its slope over a step and what the step gained.
fn parabolas_low(slope: f64, gain: f64) -> f64 {
    let bend = -gain - slope;
    if bend > 0.0 { (-0.5 * slope / bend).min(MAX_STRETCH) } else { MAX_STRETCH }
}
