//! A trained flow at one condition, as a map to the z of a prior that need not be its own.

use std::sync::Arc;

use ndarray::{Array2, ArrayView2, aview1};

use crate::error::Result;
use crate::flow::{Flow, ParameterMap, Transformed};
use crate::retrieval::defended_flow::Transport;

pub(super) struct Conditioned {
    pub flow: Arc<Flow>,
    pub condition: Array2<f64>,
    /// From the parameters to z.
    pub prior: ParameterMap,
}

impl Transport for Conditioned {
    fn inverse(&self, latents: ArrayView2<'_, f64>) -> Result<Transformed> {
        let mut drawn = self.flow.inverse_or_nan(latents, self.condition.view())?;
        map_rows(&mut drawn, |theta| self.prior.apply(theta));
        Ok(drawn)
    }

    fn forward(&self, z: ArrayView2<'_, f64>) -> Result<Transformed> {
        let mut theta = Transformed { points: z.to_owned(), ln_dets: vec![0.0; z.nrows()].into() };
        map_rows(&mut theta, |z| Some(self.prior.undo(z)));
        let mut latents = self.flow.forward_or_nan(theta.points.view(), self.condition.view())?;
        latents.ln_dets += &theta.ln_dets;
        Ok(latents)
    }
}

/// `map` changes a point and gives the log-determinant. A point that it refuses becomes NaN.
pub(super) fn map_rows(rows: &mut Transformed, map: impl Fn(&mut [f64]) -> Option<f64>) {
    let mut point = vec![0.0; rows.points.ncols()];
    for (mut row, ln_det) in rows.points.outer_iter_mut().zip(&mut rows.ln_dets) {
        row.assign_to(&mut point[..]);
        *ln_det += map(&mut point).unwrap_or(f64::NAN);
        if ln_det.is_nan() {
            point.fill(f64::NAN);
        }
        row.assign(&aview1(&point));
    }
}
