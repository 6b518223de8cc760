//! The kinds of invertible layer, and those that have no subnet.

use std::sync::Arc;

use candle_core::{Device, Tensor};
use nalgebra::DMatrix;
use ndarray::Array2;

use super::autoregressive::Autoregressive;
use super::coupling::{Coupling, scale_and_shift};
use super::direction::Direction;
use super::features::{Features, Subnets};
use super::masked::Masked;
use crate::error::Result;

#[derive(Clone)]
pub(super) enum Layer {
    Coupling(Coupling),
    Autoregressive(Autoregressive),
    Masked(Masked),
    /// Multiplies by a fixed orthogonal matrix.
    Mixing(Arc<Array2<f32>>),
    Linear(Linear),
    Rescaling(Rescaling),
}

/// Multiplies by a fixed invertible matrix.
#[derive(Clone)]
pub(super) struct Linear {
    pub matrix: Arc<Array2<f32>>,
    inverse: Arc<Array2<f32>>,
    ln_det: f64,
}

/// `y = x exp(ln_scales) + shifts`. Each is `[features, 1]`.
#[derive(Clone)]
pub(super) struct Rescaling {
    pub ln_scales: Tensor,
    pub shifts: Tensor,
}

impl Layer {
    /// The layer's output, and terms whose sum over the features is its log-determinant.
    pub(super) fn apply<F: Features>(
        &self,
        direction: Direction,
        x: &F,
        condition: Option<&F>,
        subnets: &mut Subnets<'_, F>,
    ) -> Result<(F, Option<F>)> {
        let (y, terms) = match self {
            Self::Coupling(layer) => layer.apply(direction, x, condition, subnets)?,
            Self::Autoregressive(layer) => {
                x.in_turn(condition, subnets, |x, condition, subnets| {
                    layer.apply(direction, x, condition, subnets)
                })?
            }
            Self::Masked(layer) => x.in_turn(condition, subnets, |x, condition, subnets| {
                layer.apply(direction, x, condition, subnets)
            })?,
            Self::Linear(layer) => layer.apply(direction, x)?,
            Self::Rescaling(layer) => layer.apply(direction, x)?,
            Self::Mixing(matrix) => {
                return Ok((x.mixed(matrix, direction == Direction::Inverse)?, None));
            }
        };
        Ok((y, Some(terms)))
    }
}

impl Linear {
    /// `None` if the matrix is singular.
    pub(super) fn new(matrix: Array2<f32>) -> Option<Self> {
        let dim = matrix.nrows();
        let factors =
            DMatrix::from_fn(dim, dim, |row, column| f64::from(matrix[[row, column]])).lu();
        let ln_det = factors.u().diagonal().iter().map(|pivot| pivot.abs().ln()).sum();
        let inverse = factors.try_inverse()?;
        let inverse = Array2::from_shape_fn((dim, dim), |index| inverse[index] as f32);
        let is_finite = inverse.iter().all(|value| value.is_finite());
        is_finite.then(|| Self { matrix: Arc::new(matrix), inverse: Arc::new(inverse), ln_det })
    }

    fn apply<F: Features>(&self, direction: Direction, x: &F) -> Result<(F, F)> {
        let matrix = if direction == Direction::Forward { &self.matrix } else { &self.inverse };
        let share = direction.sign() * (self.ln_det / matrix.nrows() as f64) as f32;
        Ok((x.mixed(matrix, false)?, x.filled(share)?))
    }
}

impl Rescaling {
    pub(super) fn new(ln_scales: &[f32], shifts: &[f32]) -> Result<Self> {
        let column = |values: &[f32]| Tensor::from_slice(values, (values.len(), 1), &Device::Cpu);
        Ok(Self { ln_scales: column(ln_scales)?, shifts: column(shifts)? })
    }

    fn apply<F: Features>(&self, direction: Direction, x: &F) -> Result<(F, F)> {
        let ln_scales = x.repeating(&self.ln_scales.scaled(direction.sign())?)?;
        Ok((scale_and_shift(direction, x, &ln_scales, &x.repeating(&self.shifts)?)?, ln_scales))
    }
}
