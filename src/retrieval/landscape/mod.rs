//! Inference on an emulator, and its correction by the model. Two engines train one, each in its
//! own way. All points here are in the task's chart, unless they are named z.

mod correction;
mod emulator;
mod exploration;
mod features;
mod particles;
mod picks;
mod pool;
mod proposal;
mod quench;
mod tempering;

use nalgebra::{DMatrix, DVector};
use ndarray::{Array2, ArrayView2};

pub(super) use self::correction::{Correction, Tally, best_fits};
pub(super) use self::emulator::{Emulator, Frame, Gate};
pub(super) use self::exploration::{Exploration, Findings};
pub(super) use self::features::weighted_features;
pub(super) use self::particles::Particles;
pub(super) use self::picks::{latin_hypercube, lenient_picks};
pub(super) use self::proposal::fair_particles;
pub(super) use self::quench::{laplace_mixture, quench};
pub(super) use self::tempering::{LEAST_BETA, LETDOWN, Misses, SURPRISE, WALL, first_beta};
use super::descent::rows_of;
use super::engine::Task;
use super::peak::Peak;
use crate::error::Result;
use crate::numerics::least_squares::covariance_of;
use crate::numerics::mixture::{Mixture, Tails};
use crate::numerics::random::Stream;
use crate::problem::Likelihood;

const PEAK_TAILS: Tails = Tails::Student(8);

/// The emulated likelihood.
#[derive(Clone, Copy)]
pub(super) struct Landscape<'a> {
    pub task: &'a Task,
    pub emulator: &'a Emulator,
    /// It turns the emulator's residuals into ln L.
    pub likelihood: &'a Likelihood,
    /// Known points of its modes, in z, which particles may not find.
    pub anchors: &'a [DVector<f64>],
    /// Modes whose shape is known without the emulator.
    pub peaks: &'a [Peak],
    /// The share of a pool's candidates that follow the root of the emulated likelihood. They bound
    /// the weights where the emulator is too low.
    pub warm_share: f64,
}

impl Landscape<'_> {
    pub(super) fn ln_l(self, points: ArrayView2<'_, f64>) -> Result<Vec<f64>> {
        self.emulator.ln_l(self.likelihood, points)
    }

    /// So many draws from the peaks at this beta, or none if there are no peaks.
    pub(super) fn near_peaks(
        self,
        count: usize,
        beta: f64,
        stream: &mut Stream,
    ) -> Result<Array2<f64>> {
        let Some(peaks) = self.peak_mixture(beta) else { return Ok(self.points_at(&[])) };
        let (z, _) = peaks.draw_rows(count, stream)?;
        Ok(self.task.chart.of_z(z))
    }

    fn peak_mixture(self, beta: f64) -> Option<Mixture> {
        let of_prior = DMatrix::identity(self.task.dim, self.task.dim) * (1.0 - beta);
        let tempered = |peak: &Peak| {
            Some((peak.centre.clone(), covariance_of(&(&peak.precision * beta + &of_prior))?))
        };
        Mixture::of_peaks(self.peaks.iter().filter_map(tempered), PEAK_TAILS)
    }

    pub(super) fn points_at(self, z: &[DVector<f64>]) -> Array2<f64> {
        self.task.chart.of_z(rows_of(z, self.task.dim))
    }
}
