//! A flow that is trained on particles, for posteriors that are too curved for a mixture.

use std::ops::ControlFlow;

use nalgebra::DMatrix;
use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::defended_flow::Transport;
use crate::error::{Error, Result};
use crate::flow::{Architecture, Flow, Trainer, TrainingOptions, Transformed};
use crate::numerics::random::Stream;
use crate::numerics::{Threads, normal};

const BLOCKS: usize = 5;
/// These serve up to [`USUAL_DIM`] dimensions, and grow in proportion beyond.
const WIDTH: usize = 64;
const STEPS: usize = 1400;
const USUAL_DIM: usize = 16;
const MAX_GROWTH: usize = 4;
const BATCH: usize = 256;
const LEARNING_RATE: f64 = 5e-3;

/// The flow sees the points whitened: less their mean, times `whitener`.
pub(super) struct ProposalFlow {
    flow: Flow,
    mean: Array1<f64>,
    whitener: Array2<f64>,
    colourer: Array2<f64>,
}

impl ProposalFlow {
    /// `None` if no flow can be fitted. The mixture then has to do.
    pub(super) fn train(
        z: ArrayView2<'_, f64>,
        threads: Threads,
        seed: u64,
    ) -> Result<Option<Self>> {
        let (count, dim) = z.dim();
        let mean = z.sum_axis(Axis(0)) / count as f64;
        let centred = &z - &mean;
        let products = centred.t().dot(&centred) / count as f64;
        let covariance = DMatrix::from_fn(dim, dim, |row, column| products[[row, column]]);
        let Some(factor) = covariance.cholesky().map(|it| it.unpack()).filter(|_| dim > 1) else {
            return Ok(None);
        };
        let Some(inverse) = factor.clone().try_inverse() else { return Ok(None) };
        let [colourer, whitener] = [factor, inverse]
            .map(|matrix| Array2::from_shape_fn((dim, dim), |(row, column)| matrix[(column, row)]));

        let growth = dim.div_ceil(USUAL_DIM).min(MAX_GROWTH);
        let trainer = Trainer {
            network: Architecture {
                blocks: BLOCKS,
                hidden: vec![growth * WIDTH; 2],
                ..Default::default()
            },
            options: TrainingOptions {
                // A config's integers are signed.
                seed: seed >> 1,
                epochs: (growth * STEPS * BATCH).div_ceil(count),
                batch_size: BATCH,
                learning_rate: LEARNING_RATE,
                ..Default::default()
            },
            threads,
            ..Default::default()
        };
        let no_conditions = Array2::zeros((count, 0));
        match trainer.train(centred.dot(&whitener).view(), no_conditions.view(), |_| {
            ControlFlow::Continue(())
        }) {
            Ok(flow) => Ok(Some(Self { flow, mean, whitener, colourer })),
            Err(Error::Numerical(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Appends `count` draws to `z`, and returns the log density of every row.
    pub(super) fn extend(
        &self,
        z: &mut Array2<f64>,
        count: usize,
        stream: &mut Stream,
    ) -> Result<Vec<f64>> {
        let pulled = self.forward(z.view())?;
        let of_others = pulled.points.map_axis(Axis(1), normal::ln_density) + pulled.ln_dets;

        let latents = normal::draw_rows(count, z.ncols(), stream)?;
        let drawn = self.inverse(latents.view())?;
        z.append(Axis(0), drawn.points.view())?;
        let of_own = latents.map_axis(Axis(1), normal::ln_density) - drawn.ln_dets;
        Ok(of_others.into_iter().chain(of_own).collect())
    }

    fn whitener_ln_det(&self) -> f64 {
        self.whitener.diag().iter().map(|scale| scale.ln()).sum()
    }
}

impl Transport for ProposalFlow {
    fn inverse(&self, latents: ArrayView2<'_, f64>) -> Result<Transformed> {
        let drawn = self.flow.inverse(latents, Array2::zeros((1, 0)).view(), Threads::ONE)?;
        let points = drawn.points.dot(&self.colourer) + &self.mean;
        Ok(Transformed { points, ln_dets: drawn.ln_dets - self.whitener_ln_det() })
    }

    fn forward(&self, z: ArrayView2<'_, f64>) -> Result<Transformed> {
        let whitened = (&z - &self.mean).dot(&self.whitener);
        let pulled =
            self.flow.forward(whitened.view(), Array2::zeros((1, 0)).view(), Threads::ONE)?;
        Ok(Transformed { ln_dets: pulled.ln_dets + self.whitener_ln_det(), ..pulled })
    }
}
