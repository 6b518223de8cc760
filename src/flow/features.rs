//! What the layers compute with. They are written once over these operations, which candle's
//! tensors carry out on the CPU, and which a GPU records as its program.

use std::sync::Arc;

use candle_core::{Device, Tensor};
use ndarray::Array2;

use super::ops;
use crate::error::Result;

/// Evaluates the network's subnet of some index. Inference, training and the tests each bring
/// their own way.
pub(super) type Subnets<'a, F = Tensor> = dyn FnMut(usize, &F) -> Result<F> + 'a;

/// Some values for each of many points. No operation mixes points.
pub(super) trait Features: Clone {
    /// The first features, and the rest.
    fn split(&self, first_len: usize) -> Result<[Self; 2]>;
    fn join(&self, rest: &Self) -> Result<Self>;
    fn feature_count(&self) -> Result<usize>;

    /// Of this shape, with one value throughout.
    fn filled(&self, value: f32) -> Result<Self>;
    /// Of this shape, with the same `[features, 1]` for each point.
    fn repeating(&self, column: &Tensor) -> Result<Self>;

    fn plus(&self, other: &Self) -> Result<Self>;
    fn minus(&self, other: &Self) -> Result<Self>;
    fn times(&self, other: &Self) -> Result<Self>;
    fn scaled(&self, factor: f32) -> Result<Self>;
    fn exponential(&self) -> Result<Self>;
    /// `factor * atan(self)`.
    fn scaled_atan(&self, factor: f32) -> Result<Self>;
    /// `factor * tanh(self)`.
    fn scaled_tanh(&self, factor: f32) -> Result<Self>;
    /// `matrix * self`, or with the matrix transposed. It has no gradient by the matrix.
    fn mixed(&self, matrix: &Arc<Array2<f32>>, is_transposed: bool) -> Result<Self>;

    /// Applies an autoregressive layer, which takes its variables in turn, and needs tensors for
    /// that.
    fn in_turn(
        &self,
        condition: Option<&Self>,
        subnets: &mut Subnets<'_, Self>,
        layer: impl FnOnce(&Tensor, Option<&Tensor>, &mut Subnets<'_>) -> Result<(Tensor, Tensor)>,
    ) -> Result<(Self, Self)>;

    /// A subnet's input.
    fn conditioned(&self, condition: Option<&Self>) -> Result<Self> {
        condition.map_or_else(|| Ok(self.clone()), |condition| self.join(condition))
    }
}

/// `[features, points]`.
impl Features for Tensor {
    fn split(&self, first_len: usize) -> Result<[Self; 2]> {
        let rest_len = self.dim(0)? - first_len;
        Ok([self.narrow(0, 0, first_len)?, self.narrow(0, first_len, rest_len)?])
    }

    fn join(&self, rest: &Self) -> Result<Self> {
        Ok(Self::cat(&[self, rest], 0)?)
    }

    fn feature_count(&self) -> Result<usize> {
        Ok(self.dim(0)?)
    }

    fn filled(&self, value: f32) -> Result<Self> {
        Ok(Self::from_vec(vec![value; self.elem_count()], self.shape(), &Device::Cpu)?)
    }

    fn repeating(&self, column: &Tensor) -> Result<Self> {
        Ok(column.broadcast_as(self.shape())?.contiguous()?)
    }

    fn plus(&self, other: &Self) -> Result<Self> {
        Ok((self + other)?)
    }

    fn minus(&self, other: &Self) -> Result<Self> {
        Ok((self - other)?)
    }

    fn times(&self, other: &Self) -> Result<Self> {
        Ok((self * other)?)
    }

    fn scaled(&self, factor: f32) -> Result<Self> {
        Ok((self * f64::from(factor))?)
    }

    fn exponential(&self) -> Result<Self> {
        Ok(ops::exp(self)?)
    }

    fn scaled_atan(&self, factor: f32) -> Result<Self> {
        Ok(ops::scaled_atan(self, factor)?)
    }

    fn scaled_tanh(&self, factor: f32) -> Result<Self> {
        Ok(ops::scaled_tanh(self, factor)?)
    }

    fn mixed(&self, matrix: &Arc<Array2<f32>>, is_transposed: bool) -> Result<Self> {
        Ok(ops::mix(self, matrix, is_transposed)?)
    }

    fn in_turn(
        &self,
        condition: Option<&Self>,
        subnets: &mut Subnets<'_>,
        layer: impl FnOnce(&Tensor, Option<&Tensor>, &mut Subnets<'_>) -> Result<(Tensor, Tensor)>,
    ) -> Result<(Self, Self)> {
        layer(self, condition, subnets)
    }
}
