//! The calls as this engine sees them: ln L, on a cube that is turned along its periodic axes.

use nalgebra::DVector;
use ndarray::Array2;

use crate::error::Result;
use crate::numerics::memory;
use crate::numerics::normal::{LARGEST_Z, cube_level, probit};
use crate::retrieval::engine::{Calls, Task};

#[derive(Clone, Copy)]
pub(super) struct Ledger<'a> {
    pub task: &'a Task,
    pub calls: &'a Calls,
    /// For each axis, the level of the host's cube at which ours begins.
    pub seams: &'a [f64],
}

impl Ledger<'_> {
    pub(super) fn len(self) -> usize {
        self.calls.len()
    }

    /// Minus infinity for a rejected call.
    pub(super) fn ln_l(self, row: usize) -> f64 {
        self.task.likelihood.ln_l(self.calls.chi_squared(row))
    }

    pub(super) fn accepts(self, row: usize) -> bool {
        self.calls.chi_squared(row).is_finite()
    }

    pub(super) fn best_ln_l(self) -> f64 {
        (0..self.len()).map(|row| self.ln_l(row)).fold(f64::MIN, f64::max)
    }

    /// In the task's chart.
    pub(super) fn points(self, rows: &[usize]) -> Result<Array2<f64>> {
        let mut cube = memory::zeros(rows.len(), self.task.dim, "the emulator's examples")?;
        cube.indexed_iter_mut().for_each(|((at, axis), level)| *level = self.level(rows[at], axis));
        Ok(self.task.chart.of_cube(cube))
    }

    pub(super) fn z(self, row: usize) -> DVector<f64> {
        DVector::from_fn(self.task.dim, |axis, _| probit(self.level(row, axis)))
    }

    /// From our cube.
    pub(super) fn to_hosts_cube(self, mut cube: Array2<f64>) -> Array2<f64> {
        for (mut levels, &seam) in cube.columns_mut().into_iter().zip(self.seams) {
            levels.mapv_inplace(|level| turned(level, seam));
        }
        cube
    }

    fn level(self, row: usize, axis: usize) -> f64 {
        turned(self.calls.cube(row)[axis], -self.seams[axis])
    }
}

/// Puts the seam of each periodic axis in the widest gap between these calls, so that it cuts no
/// peak.
pub(super) fn seams_between(rows: &[usize], task: &Task, calls: &Calls) -> Vec<f64> {
    let seam = |axis: usize| {
        let mut levels: Vec<f64> = rows.iter().map(|&row| calls.cube(row)[axis]).collect();
        levels.sort_by(f64::total_cmp);
        levels.push(levels.first()? + 1.0);
        let widest = levels.windows(2).max_by(|a, b| (a[1] - a[0]).total_cmp(&(b[1] - b[0])))?;
        task.periodic[axis].then(|| widest[0].midpoint(widest[1]).fract())
    };
    (0..task.dim).map(|axis| seam(axis).unwrap_or(0.0)).collect()
}

fn turned(level: f64, turn: f64) -> f64 {
    if turn == 0.0 {
        return level;
    }
    (level + turn).rem_euclid(1.0).clamp(cube_level(-LARGEST_Z), cube_level(LARGEST_Z))
}
