//! The invertible layers. Those here are written in tensor operations, with FrEIA's conventions.

use std::sync::Arc;

use candle_core::Tensor;
use ndarray::Array2;

use super::autoregressive::Autoregressive;
use super::ops;
use crate::error::Result;

/// FrEIA's rounding of 2 / pi.
pub(super) const ATAN_NORMALISATION: f32 = 0.636;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    /// From parameters to the latent space.
    Forward,
    Inverse,
}

/// Evaluates the network's subnet of some index. Inference, training and the tests each bring
/// their own way.
pub(super) type Subnets<'a> = dyn FnMut(usize, &Tensor) -> Result<Tensor> + 'a;

pub(super) enum Layer {
    Glow(Glow),
    Autoregressive(Autoregressive),
    /// Multiplies by a fixed orthogonal matrix.
    Mixing(Arc<Array2<f32>>),
}

/// A GLOW coupling block (Haldemann et al. 2023, Eqs. 1 to 4). For x = [x1, x2] and a condition c:
///
/// ```text
/// [u, t] = subnet2([x2, c])    y1 = x1 exp(s(u)) + t
/// [u, t] = subnet1([y1, c])    y2 = x2 exp(s(u)) + t      s(u) = clamp * 0.636 atan(u)
/// ```
pub(super) struct Glow {
    /// The size of x1.
    pub split: usize,
    pub clamp: f32,
    /// The indices of subnet1 and subnet2.
    pub subnets: [usize; 2],
}

impl Layer {
    /// The layer's output, and terms whose sum over the features is its log-determinant.
    pub(super) fn apply(
        &self,
        direction: Direction,
        x: &Tensor,
        condition: Option<&Tensor>,
        subnets: &mut Subnets<'_>,
    ) -> Result<(Tensor, Option<Tensor>)> {
        match self {
            Self::Glow(glow) => {
                let (y, ln_scales) = glow.apply(direction, x, condition, subnets)?;
                Ok((y, Some(ln_scales)))
            }
            Self::Autoregressive(layer) => {
                let (y, ln_slopes) = layer.apply(direction, x, condition, subnets)?;
                Ok((y, Some(ln_slopes)))
            }
            Self::Mixing(matrix) => {
                Ok((ops::mix(x, matrix, direction == Direction::Inverse)?, None))
            }
        }
    }
}

impl Glow {
    fn apply(
        &self,
        direction: Direction,
        x: &Tensor,
        condition: Option<&Tensor>,
        subnets: &mut Subnets<'_>,
    ) -> Result<(Tensor, Tensor)> {
        let mut couple = |moved: &Tensor, held: &Tensor, subnet: usize| {
            let output = subnets(subnet, &conditioned(held, condition)?)?;
            self.affine(direction, moved, &output)
        };
        let [x1, x2] = split(x, self.split)?;
        let [subnet1, subnet2] = self.subnets;
        let ((y1, s1), (y2, s2)) = match direction {
            Direction::Forward => {
                let first = couple(&x1, &x2, subnet2)?;
                let second = couple(&x2, &first.0, subnet1)?;
                (first, second)
            }
            Direction::Inverse => {
                let second = couple(&x2, &x1, subnet1)?;
                (couple(&x1, &second.0, subnet2)?, second)
            }
        };
        Ok((Tensor::cat(&[y1, y2], 0)?, Tensor::cat(&[s1, s2], 0)?))
    }

    /// Scales and shifts `x` by a subnet's output, or undoes that. Also returns the log scales.
    fn affine(
        &self,
        direction: Direction,
        x: &Tensor,
        output: &Tensor,
    ) -> Result<(Tensor, Tensor)> {
        let [u, shift] = split(output, x.dim(0)?)?;
        let factor = self.clamp * ATAN_NORMALISATION;
        Ok(match direction {
            Direction::Forward => {
                let ln_scale = ops::scaled_atan(&u, factor)?;
                (((x * ops::exp(&ln_scale)?)? + shift)?, ln_scale)
            }
            Direction::Inverse => {
                let ln_scale = ops::scaled_atan(&u, -factor)?;
                (((x - shift)? * ops::exp(&ln_scale)?)?, ln_scale)
            }
        })
    }
}

/// A subnet's input.
pub(super) fn conditioned(x: &Tensor, condition: Option<&Tensor>) -> Result<Tensor> {
    match condition {
        Some(condition) => Ok(Tensor::cat(&[x, condition], 0)?),
        None => Ok(x.clone()),
    }
}

fn split(tensor: &Tensor, first_len: usize) -> Result<[Tensor; 2]> {
    let rest_len = tensor.dim(0)? - first_len;
    Ok([tensor.narrow(0, 0, first_len)?, tensor.narrow(0, first_len, rest_len)?])
}
