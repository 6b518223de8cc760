//! The JSON header of exoflow's safetensors files, without their tensors.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// As the safetensors format has it.
const MAX_BYTES: u64 = 100_000_000;

pub fn read(path: &Path, key: &str) -> Result<Value> {
    let read = || -> Result<Value> {
        let mut file = File::open(path)?;
        let mut len = [0; size_of::<u64>()];
        file.read_exact(&mut len)?;
        let mut bytes = Vec::new();
        (&mut file).take(u64::from_le_bytes(len).min(MAX_BYTES)).read_to_end(&mut bytes)?;
        let contents: Value = serde_json::from_slice(&bytes)?;
        let tensors = contents.as_object().into_iter().flat_map(|entries| entries.values());
        let end = tensors.filter_map(|tensor| tensor["data_offsets"][1].as_u64()).max();
        let data_len = file.metadata()?.len().checked_sub(file.stream_position()?);
        ensure!(end == data_len, "the file is not whole; copy it again, or make it anew");
        let text = contents["__metadata__"][key].as_str().context("it is of another kind")?;
        Ok(Value::Object(serde_json::from_str(text)?))
    };
    read().with_context(|| format!("cannot read \"{}\"", path.display()))
}
