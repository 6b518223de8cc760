//! Tensor operations that candle lacks, or that it runs slowly or on threads of its own.
//!
//! A tensor here is `[features, points]`, so that splitting and joining features moves whole rows.

use std::sync::Arc;

use candle_core::{CpuStorage, CustomOp1, Layout, Result, Shape, Storage, Tensor, bail};
use ndarray::Array2;

use crate::numerics::lanes::vectorised;
use crate::numerics::vector_math;

/// The elements of a contiguous `f32` tensor, as a custom operation receives it.
pub(super) fn values<'a>(storage: &'a CpuStorage, layout: &Layout) -> Result<&'a [f32]> {
    match layout.contiguous_offsets() {
        Some((start, end)) => Ok(&storage.as_slice()?[start..end]),
        None => bail!("the tensor is not contiguous"),
    }
}

/// Lends a tensor's elements, in row-major order.
pub(super) fn with_values<T>(tensor: &Tensor, read: impl FnOnce(&[f32]) -> T) -> Result<T> {
    let tensor = tensor.contiguous()?;
    let (storage, layout) = tensor.storage_and_layout();
    match &*storage {
        Storage::Cpu(storage) => Ok(read(values(storage, layout)?)),
        _ => bail!("the tensor is not on the CPU"),
    }
}

pub(super) fn exp(tensor: &Tensor) -> Result<Tensor> {
    tensor.apply_op1(Exp)
}

/// `factor * atan(tensor)`.
pub(super) fn scaled_atan(tensor: &Tensor, factor: f32) -> Result<Tensor> {
    tensor.apply_op1(ScaledAtan(factor))
}

/// `factor * tanh(tensor)`.
pub(super) fn scaled_tanh(tensor: &Tensor, factor: f32) -> Result<Tensor> {
    tensor.apply_op1(ScaledTanh(factor))
}

/// `matrix * tensor`, or with the matrix transposed. It has no gradient by the matrix.
pub(super) fn mix(
    tensor: &Tensor,
    matrix: &Arc<Array2<f32>>,
    is_transposed: bool,
) -> Result<Tensor> {
    tensor.apply_op1(Mix { matrix: Arc::clone(matrix), is_transposed })
}

struct Exp;

impl CustomOp1 for Exp {
    fn name(&self) -> &'static str {
        "exp"
    }

    fn cpu_fwd(&self, storage: &CpuStorage, layout: &Layout) -> Result<(CpuStorage, Shape)> {
        let results = vector_math::map(values(storage, layout)?, vector_math::exp);
        Ok((CpuStorage::F32(results), layout.shape().clone()))
    }

    fn bwd(&self, _input: &Tensor, output: &Tensor, gradient: &Tensor) -> Result<Option<Tensor>> {
        (gradient * output.detach()).map(Some)
    }
}

struct ScaledAtan(f32);

impl CustomOp1 for ScaledAtan {
    fn name(&self) -> &'static str {
        "scaled_atan"
    }

    fn cpu_fwd(&self, storage: &CpuStorage, layout: &Layout) -> Result<(CpuStorage, Shape)> {
        let results = vector_math::map(
            values(storage, layout)?,
            #[inline(always)]
            |value| self.0 * vector_math::atan(value),
        );
        Ok((CpuStorage::F32(results), layout.shape().clone()))
    }

    fn bwd(&self, input: &Tensor, _output: &Tensor, gradient: &Tensor) -> Result<Option<Tensor>> {
        let per_factor = f64::from(self.0).recip();
        (gradient / input.detach().sqr()?.affine(per_factor, per_factor)?).map(Some)
    }
}

struct ScaledTanh(f32);

impl CustomOp1 for ScaledTanh {
    fn name(&self) -> &'static str {
        "scaled_tanh"
    }

    fn cpu_fwd(&self, storage: &CpuStorage, layout: &Layout) -> Result<(CpuStorage, Shape)> {
        let results = vector_math::map(
            values(storage, layout)?,
            #[inline(always)]
            |value| self.0 * vector_math::tanh(value),
        );
        Ok((CpuStorage::F32(results), layout.shape().clone()))
    }

    fn bwd(&self, _input: &Tensor, output: &Tensor, gradient: &Tensor) -> Result<Option<Tensor>> {
        let factor = f64::from(self.0);
        (gradient * output.detach().sqr()?.affine(-factor.recip(), factor)?).map(Some)
    }
}

struct Mix {
    matrix: Arc<Array2<f32>>,
    is_transposed: bool,
}

impl CustomOp1 for Mix {
    fn name(&self) -> &'static str {
        "mix"
    }

    fn cpu_fwd(&self, storage: &CpuStorage, layout: &Layout) -> Result<(CpuStorage, Shape)> {
        let (_, points) = layout.shape().dims2()?;
        let input = values(storage, layout)?;
        let matrix = if self.is_transposed { self.matrix.t() } else { self.matrix.view() };
        let mut output = vec![0.0; input.len()];
        vectorised(
            #[inline(always)]
            || {
                for (row, sums) in output.chunks_exact_mut(points).enumerate() {
                    for (column, feature) in input.chunks_exact(points).enumerate() {
                        let weight = matrix[[row, column]];
                        for (sum, value) in sums.iter_mut().zip(feature) {
                            *sum += weight * value;
                        }
                    }
                }
            },
        );
        Ok((CpuStorage::F32(output), layout.shape().clone()))
    }

    fn bwd(&self, _input: &Tensor, _output: &Tensor, gradient: &Tensor) -> Result<Option<Tensor>> {
        mix(&gradient.contiguous()?, &self.matrix, !self.is_transposed).map(Some)
    }
}
