//! Randomised least-squares fits on the emulator. Each lands on a rough draw from the basin that it
//! starts in, however narrow, so they reach what the particles have lost.

use nalgebra::{DMatrix, DVector};
use ndarray::{Array2, ArrayView1};

use super::Landscape;
use crate::error::Result;
use crate::numerics::normal;
use crate::numerics::random::Stream;
use crate::retrieval::descent::{Descent, cube_of};

const STEPS: usize = 10;

/// From each start, descends on `|root(precision) r + noise|^2 + |z - start|^2`.
pub(super) fn quench(
    starts: Vec<DVector<f64>>,
    precision: f64,
    land: Landscape<'_>,
    stream: &mut Stream,
) -> Result<Vec<Descent>> {
    let dim = land.task.dim;
    let predict = |points: &[DVector<f64>]| land.emulator.residuals(cube_of(points, dim).view());
    let mut descents = Vec::new();
    for start in starts {
        let first = predict(std::slice::from_ref(&start))?;
        let noise = DVector::from_fn(first.ncols(), |_, _| normal::draw(stream));
        let noisy = |residuals: ArrayView1<'_, f32>| {
            noise.map_with_location(|at, _, noise| {
                noise + precision.sqrt() * f64::from(residuals[at])
            })
        };
        let mut residuals = noisy(first.row(0));
        let mut descent = Descent::new(start.clone(), residuals.norm_squared(), start);
        let mut has_moved = true;
        for _ in 0..STEPS {
            if has_moved {
                let nudged: Array2<f32> = predict(&descent.nudged().collect::<Vec<_>>())?;
                let columns: Vec<_> = nudged.rows().into_iter().map(noisy).collect();
                descent.difference(&residuals, DMatrix::from_columns(&columns), 1.0);
            }
            let trial = descent.trial();
            let found = noisy(predict(std::slice::from_ref(&trial))?.row(0));
            let gain = descent.judge(trial, found.norm_squared());
            has_moved = gain.is_some();
            if has_moved {
                residuals = found;
            }
            if gain.is_some_and(|gain| gain < 0.3) {
                break;
            }
        }
        descents.push(descent);
    }
    Ok(descents)
}
