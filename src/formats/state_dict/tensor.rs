//! A tensor where it lies in a file, of any type and with any strides.

use bytemuck::pod_read_unaligned as read;
use safetensors::Dtype;

use crate::error::{Error, Result, ensure};
use crate::numerics::memory;

pub(super) const MAX_RANK: usize = 16;
/// A stride of 0 repeats an element, so that a few bytes could stand for a gigabyte.
const MAX_REPEATED_ELEMENTS: usize = 1 << 16;

pub(crate) struct Tensor<'a> {
    dtype: Dtype,
    pub shape: Vec<usize>,
    /// In elements.
    strides: Vec<usize>,
    /// From its first element on.
    bytes: &'a [u8],
}

impl<'a> Tensor<'a> {
    pub(super) fn element_bytes(dtype: Dtype) -> usize {
        dtype.bitsize().div_ceil(u8::BITS as usize)
    }

    /// `None` unless every element lies within `bytes`.
    pub(super) fn strided(
        dtype: Dtype,
        shape: Vec<usize>,
        strides: Vec<usize>,
        bytes: &'a [u8],
    ) -> Option<Self> {
        let mut last: usize = 0;
        for (len, &stride) in shape.iter().zip(&strides) {
            last = last.checked_add(len.saturating_sub(1).checked_mul(stride)?)?;
        }
        let fits = shape.contains(&0) || last < bytes.len() / Self::element_bytes(dtype);
        (fits && shape.len() == strides.len()).then_some(Self { dtype, shape, strides, bytes })
    }

    pub(super) fn row_major(dtype: Dtype, shape: &[usize], bytes: &'a [u8]) -> Option<Self> {
        (shape.len() <= MAX_RANK).then_some(())?;
        let strides = (1..=shape.len()).map(|axis| product(&shape[axis..])).collect();
        Self::strided(dtype, shape.to_vec(), strides, bytes)
    }

    /// The number of elements.
    pub(crate) fn count(&self) -> usize {
        product(&self.shape)
    }

    /// The elements in row-major order, which must be finite. `name` is for errors.
    pub(crate) fn values(&self, name: &str) -> Result<Vec<f32>> {
        let convert: fn(&[u8]) -> f32 = match self.dtype {
            Dtype::F32 => read,
            Dtype::F64 => |bytes| read::<f64>(bytes) as f32,
            Dtype::I64 => |bytes| read::<i64>(bytes) as f32,
            Dtype::I32 => |bytes| read::<i32>(bytes) as f32,
            Dtype::BOOL | Dtype::U8 => |bytes| bytes[0].into(),
            dtype => {
                return Err(Error::Format(format!(
                    "{name} has the type {dtype:?}, which is not supported; call model.float() \
                     before saving"
                )));
            }
        };
        let size = Self::element_bytes(self.dtype);
        ensure!(
            self.count() <= MAX_REPEATED_ELEMENTS.max(self.bytes.len() / size),
            Format,
            "{name} has the shape {:?}, and far fewer values; call .contiguous() on it before \
             saving",
            self.shape
        );
        let element = |mut index: usize| {
            let mut place = 0;
            for (len, stride) in self.shape.iter().zip(&self.strides).rev() {
                place += index % len * stride;
                index /= len;
            }
            convert(&self.bytes[place * size..][..size])
        };
        let values = memory::collected((0..self.count()).map(element), name)?;
        ensure!(
            values.iter().all(|value| value.is_finite()),
            Format,
            "{name} holds a NaN or an infinity; use a checkpoint from before the training diverged"
        );
        Ok(values)
    }
}

fn product(lens: &[usize]) -> usize {
    lens.iter().fold(1, |product, &len| product.saturating_mul(len))
}
