//! The bytes of a checkpoint. All numbers are little-endian.
//!
//! ```text
//! header   "exoflow-checkpt\n"   version: u32   committed length: u64   CRC-32 of these: u32
//! record   length: u64   CRC-32 of the length and the contents: u32   contents, in CBOR
//! ```

use std::io::{self, Read, Write};

use serde::Serialize;

use crate::error::{Error, Result, ensure};
use crate::numerics::memory;

const MAGIC: &[u8; 16] = b"exoflow-checkpt\n";
const VERSION: u32 = 1;
pub(super) const HEADER_LEN: usize = MAGIC.len() + size_of::<u32>() + FRAME_LEN;
/// A length and a checksum.
pub(super) const FRAME_LEN: usize = size_of::<u64>() + size_of::<u32>();

pub(super) fn header(committed_len: u64) -> Vec<u8> {
    let mut bytes = [&MAGIC[..], &VERSION.to_le_bytes(), &committed_len.to_le_bytes()].concat();
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

/// The committed length in the first bytes of a file.
pub(super) fn parse_header(bytes: &[u8]) -> Result<u64> {
    ensure!(
        bytes.starts_with(MAGIC) || MAGIC.starts_with(bytes),
        Format,
        "it is not a checkpoint of exoflow; give retrieval.checkpoint another path"
    );
    let damaged = || {
        Error::Format(
            "its header is cut short or damaged; restore it, or remove it to start again".into(),
        )
    };
    let fields = bytes.get(MAGIC.len()..).unwrap_or_default();
    let (version, fields) = fields.split_first_chunk().ok_or_else(damaged)?;
    let version = u32::from_le_bytes(*version);
    ensure!(
        version <= VERSION,
        Format,
        "its format is version {version}, and this release reads up to {VERSION}; use a later one"
    );
    let committed_len = u64::from_le_bytes(*fields.first_chunk().ok_or_else(damaged)?);
    if bytes == header(committed_len) { Ok(committed_len) } else { Err(damaged()) }
}

/// Adds a record to `bytes`, or leaves them as they were.
pub(super) fn append_record(bytes: &mut Vec<u8>, record: &impl Serialize) -> Result<()> {
    let start = bytes.len();
    bytes.extend([0; FRAME_LEN]);
    if let Err(cause) = ciborium::into_writer(record, Growing(bytes)) {
        bytes.truncate(start);
        return Err(match cause {
            ciborium::ser::Error::Io(cause) => Error::OutOfMemory(cause.to_string()),
            ciborium::ser::Error::Value(cause) => Error::Internal(cause),
        });
    }
    let (frame, contents) = bytes[start..].split_at_mut(FRAME_LEN);
    frame.copy_from_slice(&frame_of(contents));
    Ok(())
}

/// The contents of the next record, or `None` if the `bytes_left` do not start with a whole one.
pub(super) fn read_record(reader: &mut impl Read, bytes_left: u64) -> io::Result<Option<Vec<u8>>> {
    let Some(room) = bytes_left.checked_sub(FRAME_LEN as u64) else {
        return Ok(None);
    };
    let mut frame = [0; FRAME_LEN];
    reader.read_exact(&mut frame)?;
    let len = frame.first_chunk().map_or(u64::MAX, |len| u64::from_le_bytes(*len));
    if len > room {
        return Ok(None);
    }
    let mut contents = memory::filled(len as usize, 0, "a checkpoint").map_err(io::Error::other)?;
    reader.read_exact(&mut contents)?;
    Ok((frame_of(&contents) == frame).then_some(contents))
}

fn frame_of(contents: &[u8]) -> Vec<u8> {
    let len = (contents.len() as u64).to_le_bytes();
    let mut checksum = crc32fast::Hasher::new();
    checksum.update(&len);
    checksum.update(contents);
    [&len[..], &checksum.finalize().to_le_bytes()].concat()
}

/// A vector that reports a lack of memory, where a plain one would abort.
struct Growing<'a>(&'a mut Vec<u8>);

impl Write for Growing<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        memory::grow(self.0, bytes.len(), "a checkpoint").map_err(io::Error::other)?;
        self.0.extend_from_slice(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
