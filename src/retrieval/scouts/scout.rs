//! One scout, and how it gets its slopes.

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use crate::numerics::normal;
use crate::retrieval::descent::Descent;
use crate::retrieval::engine::{Calls, Reply, Task};
use crate::retrieval::situation::{Situation, are_counts};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) enum Scout {
    Starting(DVector<f64>),
    Nudging(Walker),
    Trying(Walker, DVector<f64>),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Walker {
    pub descent: Descent,
    /// The call at its point.
    pub row: usize,
    pub trials: usize,
}

impl Scout {
    /// The points that it waits for.
    pub(super) fn points(&self) -> Vec<DVector<f64>> {
        match self {
            Self::Starting(point) | Self::Trying(_, point) => vec![point.clone()],
            Self::Nudging(walker) => walker.descent.nudged().collect(),
        }
    }

    pub(super) fn point_count(&self) -> usize {
        match self {
            Self::Starting(_) | Self::Trying(..) => 1,
            Self::Nudging(walker) => walker.descent.z.len(),
        }
    }

    pub(super) fn fits(&self, now: Situation<'_>) -> bool {
        match self {
            Self::Starting(point) => now.has_points([point]),
            Self::Nudging(walker) => walker.fits(now),
            Self::Trying(walker, trial) => walker.fits(now) && now.has_points([trial]),
        }
    }
}

impl Walker {
    pub(super) fn try_a_step(mut self) -> Scout {
        self.trials += 1;
        let trial = self.descent.trial();
        Scout::Trying(self, trial)
    }

    pub(super) fn difference(&mut self, first_row: usize, task: &Task, calls: &Calls) {
        let columns: Vec<_> =
            (0..task.dim).map(|axis| residuals(calls, first_row + axis)).collect();
        let precision = task.likelihood.precision(calls.chi_squared(self.row));
        let nudged = DMatrix::from_columns(&columns);
        self.descent.difference(&residuals(calls, self.row), nudged, precision);
    }

    pub(super) fn take_jacobian(&mut self, task: &Task, calls: &Calls, reply: &Reply<'_>) {
        let slopes = reply.slopes.row(self.row - reply.rows.start);
        let cube_by_z = self.descent.z.map(|z| normal::ln_density([&z]).exp());
        let jacobian = DMatrix::from_fn(calls.residual_len(), task.dim, |residual, axis| {
            slopes[residual * task.dim + axis] * cube_by_z[axis]
        });
        let precision = task.likelihood.precision(calls.chi_squared(self.row));
        self.descent.linearise(&residuals(calls, self.row), jacobian, precision);
    }

    fn fits(&self, now: Situation<'_>) -> bool {
        self.descent.has_dim(now.task.dim)
            && now.has_rows([&self.row])
            && are_counts(&[self.trials])
    }
}

fn residuals(calls: &Calls, row: usize) -> DVector<f64> {
    DVector::from_iterator(calls.residual_len(), calls.residuals(row).iter().map(|&r| r.into()))
}
