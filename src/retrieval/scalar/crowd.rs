//! How new a point is: how far it lies from the good calls that have been made.

use ndarray::{Array2, ArrayView2, Axis};

use crate::error::Result;
use crate::numerics::matrix::Matrix;
use crate::numerics::order::quantile;
use crate::numerics::product::multiply;
use crate::retrieval::landscape::Frame;

const NEIGHBOURS: usize = 4;
const CHUNK_POINTS: usize = 48;
const NOVELTY_LIMITS: [f64; 2] = [0.2, 30.0];
/// In fewer dimensions, distances are weighed as in this many.
const LEAST_DIM: usize = 4;

pub(super) struct Crowd {
    frame: Frame,
    /// One member a column: minus twice its coordinates, and then their squared length.
    members: Matrix,
    usual_gap: f64,
}

impl Crowd {
    pub(super) fn new(points: &Array2<f64>) -> Result<Self> {
        let frame = Frame::around(points, &vec![1.0; points.nrows()]);
        let (inputs, dim) = (frame.inputs(points.view())?, points.ncols());
        let term = |axis: usize, member: usize| match &inputs.row(member)[..dim] {
            point if axis < dim => -2.0 * point[axis],
            point => squared_length(point),
        };
        let members = Matrix::from_fn(dim + 1, inputs.rows(), term)?;
        let mut crowd = Self { frame, members, usual_gap: 1.0 };
        crowd.usual_gap = quantile(crowd.gaps(points.view())?, 0.5);
        Ok(crowd)
    }

    /// For each point, the root of how much thinner the crowd is there than usual.
    pub(super) fn novelties(&self, points: ArrayView2<'_, f64>) -> Result<Vec<f64>> {
        let power = 0.25 * points.ncols().max(LEAST_DIM) as f64;
        let [least, most] = NOVELTY_LIMITS;
        // Unlike `clamp`, these leave no NaN.
        let novelty = |gap: f64| (gap / self.usual_gap).powf(power).max(least).min(most);
        Ok(self.gaps(points)?.into_iter().map(novelty).collect())
    }

    /// The squared distance from each point to the farthest of its neighbours.
    fn gaps(&self, points: ArrayView2<'_, f64>) -> Result<Vec<f64>> {
        let mut gaps = Vec::with_capacity(points.nrows());
        let mut products = Matrix::default();
        for chunk in points.axis_chunks_iter(Axis(0), CHUNK_POINTS) {
            let inputs = self.frame.inputs(chunk)?;
            multiply(inputs.view(), &self.members, &mut products)?;
            for (point, products) in inputs.iter_rows().zip(products.iter_rows()) {
                let own_square = squared_length(&point[..points.ncols()]);
                gaps.push(f64::from(last_of_the_least(products) + own_square));
            }
        }
        Ok(gaps)
    }
}

/// The largest of the [`NEIGHBOURS`] least values.
fn last_of_the_least(values: &[f32]) -> f32 {
    const RUN: usize = 32;
    let mut least = [f32::INFINITY; NEIGHBOURS];
    for run in values.chunks(RUN) {
        // Most runs hold none, which SIMD can tell.
        let limit = least[NEIGHBOURS - 1];
        if run.iter().fold(false, |any, &value| any | (value < limit)) {
            for &value in run {
                if value < least[NEIGHBOURS - 1] {
                    least[NEIGHBOURS - 1] = value;
                    least.sort_unstable_by(f32::total_cmp);
                }
            }
        }
    }
    least[NEIGHBOURS.min(values.len()) - 1]
}

fn squared_length(point: &[f32]) -> f32 {
    point.iter().map(|value| value * value).sum()
}
