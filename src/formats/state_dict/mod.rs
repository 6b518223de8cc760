//! A PyTorch model's tensors, from a `.pt` or safetensors file. Reading executes nothing.

mod cursor;
mod pickle;
mod tensor;
#[cfg(test)]
mod tests;
mod torch;
mod zip;

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;

use safetensors::SafeTensors;

use crate::error::{Error, Result};

pub(crate) use tensor::Tensor;

pub(crate) const MAX_BYTES: usize = 2 << 30;
const MAX_TENSORS: usize = 50_000;
const MAX_NAME_BYTES: usize = 512;

pub(crate) struct StateDict<'a> {
    /// The keys of nested dictionaries are joined with dots.
    pub tensors: BTreeMap<String, Tensor<'a>>,
    /// Only safetensors has any.
    pub metadata: HashMap<String, String>,
}

impl<'a> StateDict<'a> {
    /// The contents tell the format.
    pub(crate) fn parse(file: &'a [u8]) -> Result<Self> {
        if torch::is_torch_file(file) {
            return Ok(Self { tensors: torch::tensors(file)?, metadata: HashMap::new() });
        }
        let (header_len, contents) = SafeTensors::read_metadata(file).map_err(|cause| {
            Error::Format(format!(
                "neither a file of torch.save nor a whole safetensors file ({cause}); check that \
                 it is the right file and was copied completely"
            ))
        })?;
        let data = &file[size_of::<u64>() + header_len..];
        let mut tensors = BTreeMap::new();
        for (name, place) in contents.tensors() {
            let bytes = data.get(place.data_offsets.0..place.data_offsets.1);
            let tensor =
                bytes.and_then(|bytes| Tensor::row_major(place.dtype, &place.shape, bytes));
            let tensor =
                tensor.ok_or_else(|| damaged(format!("{name} has an impossible shape")))?;
            tensors.insert(name, tensor);
        }
        Ok(Self { tensors, metadata: contents.metadata().clone().unwrap_or_default() })
    }
}

fn damaged(cause: impl Display) -> Error {
    Error::Format(format!("the PyTorch file is damaged: {cause}; copy it again, or save it anew"))
}
