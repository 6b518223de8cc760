//! The slopes of the annealed log posterior at a step's draws, from the model's gradients or from
//! finite differences. They are by the whitened x, in which the posterior is about one unit wide.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, s};

use crate::flow::Whitening;
use crate::numerics::normal;
use crate::retrieval::engine::{Calls, Reply, Request, Task, Want};
use crate::retrieval::importance::cube_of;

/// A finite difference in x: far above a model's numerical noise, and still nearly linear.
const NUDGE: f64 = 0.05;

pub(super) fn calls_per_draw(task: &Task) -> usize {
    if task.offer == Want::Values { task.dim + 1 } else { 1 }
}

pub(super) fn want(task: &Task) -> Want {
    task.offer.min(Want::Gradients)
}

/// Each draw, followed by its nudges along the axes of x if there are no gradients.
pub(super) fn request(task: &Task, whitening: &Whitening, z: ArrayView2<'_, f64>) -> Request {
    let calls_each = calls_per_draw(task);
    let mut points = Array2::zeros((z.nrows() * calls_each, task.dim));
    for (row, mut point) in points.outer_iter_mut().enumerate() {
        point.assign(&z.row(row / calls_each));
        if let Some(axis) = (row % calls_each).checked_sub(1) {
            let mut offset = vec![0.0; task.dim];
            offset[axis] = NUDGE;
            whitening.undo_offset(&mut offset);
            point += &Array1::from(offset);
        }
    }
    Request { cube: cube_of(points.view()), want: want(task) }
}

/// d(ln L / beta + ln prior) / dx for each draw. It is NaN for one that the model rejected.
pub(super) fn of_draws(
    task: &Task,
    whitening: &Whitening,
    z: ArrayView2<'_, f64>,
    beta: f64,
    calls: &Calls,
    reply: &Reply<'_>,
) -> Array2<f64> {
    let mut scores = Array2::zeros(z.dim());
    for (draw, z) in z.outer_iter().enumerate() {
        let row = reply.rows.start + draw * calls_per_draw(task);
        let half_chi_squared_slopes = if task.offer == Want::Values {
            differences(calls, row, task.dim)
        } else {
            let by_z = &reply.slopes.row(draw) * &z.mapv(|z| normal::ln_density([&z]).exp());
            by_x(whitening, by_z.view())
        };
        let weight = task.likelihood.precision(calls.chi_squared(row)) / beta;
        scores
            .slice_mut(s![draw, ..])
            .assign(&(-weight * half_chi_squared_slopes - by_x(whitening, z)));
    }
    scores
}

/// Differences of the residuals, which are far nearer to linear than chi squared is.
fn differences(calls: &Calls, row: usize, dim: usize) -> Array1<f64> {
    let residuals = calls.residuals(row);
    Array1::from_shape_fn(dim, |axis| {
        let pairs = residuals.iter().zip(calls.residuals(row + 1 + axis));
        pairs.map(|(&here, &there)| f64::from(here) * f64::from(there - here)).sum::<f64>() / NUDGE
    })
}

fn by_x(whitening: &Whitening, by_z: ArrayView1<'_, f64>) -> Array1<f64> {
    let mut slopes = by_z.to_vec();
    whitening.pull_back(&mut slopes);
    slopes.into()
}
