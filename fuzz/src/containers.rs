//! Files as trees, and back with their lengths and checksums mended, so that a change reaches the
//! parser behind those.

use std::collections::{BTreeMap, HashMap};
use std::io::{Cursor, Read, Write};

use ciborium::Value;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

const CHECKSUM: &str = "checksum";
const MAX_TENSOR_BYTES: usize = 1 << 18;
/// With the version.
const JOURNAL_START: &[u8] = b"exoflow-checkpt\n\x01\0\0\0";
/// A length and a checksum.
const FRAME_BYTES: usize = 12;

pub struct Container {
    pub unpack: fn(&[u8]) -> Option<Value>,
    pub pack: fn(&Value) -> Option<Vec<u8>>,
}

pub const CONTAINERS: [Container; 5] = [
    Container { unpack: unpack_journal, pack: pack_journal },
    Container { unpack: unpack_tensors, pack: pack_tensors },
    Container { unpack: unpack_zip, pack: pack_zip },
    Container {
        unpack: |bytes| serde_json::from_slice(bytes).ok().filter(Value::is_map),
        pack: |tree| serde_json::to_vec(tree).ok(),
    },
    Container {
        unpack: |bytes| toml::from_slice(bytes).ok(),
        pack: |tree| toml::to_string(tree).ok().map(String::into_bytes),
    },
];

/// The records of a retrieval's checkpoint.
pub fn unpack_journal(bytes: &[u8]) -> Option<Value> {
    let mut rest = bytes.strip_prefix(JOURNAL_START)?.get(FRAME_BYTES..)?;
    let mut records = Vec::new();
    while !rest.is_empty() {
        rest = rest.get(FRAME_BYTES..)?;
        records.push(ciborium::from_reader(&mut rest).ok()?);
    }
    Some(Value::Array(records))
}

pub fn pack_journal(tree: &Value) -> Option<Vec<u8>> {
    let mut records = Vec::new();
    for record in tree.as_array()? {
        let mut contents = Vec::new();
        ciborium::into_writer(record, &mut contents).ok()?;
        let len = (contents.len() as u64).to_le_bytes();
        records.extend([&len[..], &checksum([&len[..], &contents]), &contents].concat());
    }
    let len = ((JOURNAL_START.len() + FRAME_BYTES + records.len()) as u64).to_le_bytes();
    Some([JOURNAL_START, &len, &checksum([JOURNAL_START, &len]), &records].concat())
}

/// The metadata and the tensors of a safetensors file, each by name.
pub fn unpack_tensors(bytes: &[u8]) -> Option<Value> {
    let (_, contents) = SafeTensors::read_metadata(bytes).ok()?;
    let texts: BTreeMap<_, _> = contents.metadata().iter().flatten().collect();
    let views: BTreeMap<_, _> =
        SafeTensors::deserialize(bytes).ok()?.tensors().into_iter().collect();
    let tensors = views.into_iter().map(|(name, view)| {
        let layout = Value::serialized(&(view.dtype(), view.shape())).ok()?;
        Some((name.into(), Value::Array(vec![layout, view.data().into()])))
    });
    let tensors = Value::Map(tensors.collect::<Option<_>>()?);
    Some(Value::Array(vec![Value::serialized(&texts).ok()?, tensors]))
}

/// A tensor's bytes are cut or repeated to suit its shape.
pub fn pack_tensors(tree: &Value) -> Option<Vec<u8>> {
    let [texts, tensors] = &tree.as_array()?[..] else { return None };
    let texts: HashMap<String, String> = texts.deserialized().ok()?;
    let mut stored = BTreeMap::new();
    for (name, tensor) in tensors.as_map()? {
        let [layout, Value::Bytes(bytes)] = &tensor.as_array()?[..] else { return None };
        let (dtype, shape): (Dtype, Vec<usize>) = layout.deserialized().ok()?;
        let element_bytes = dtype.bitsize() / u8::BITS as usize;
        let len = shape.iter().copied().try_fold(element_bytes, usize::checked_mul)?;
        let bytes: Vec<u8> =
            bytes.iter().copied().cycle().take(len.min(MAX_TENSOR_BYTES)).collect();
        stored.insert(name.as_text()?, (dtype, shape, bytes));
    }
    if stored.remove(CHECKSUM).is_some() {
        let header = texts.values().map(String::as_bytes);
        let sum = checksum(header.chain(stored.values().map(|(_, _, bytes)| &bytes[..])));
        stored.insert(CHECKSUM, (Dtype::U8, vec![sum.len()], sum.to_vec()));
    }
    let views = stored.iter().map(|(name, (dtype, shape, bytes))| {
        Some((*name, TensorView::new(*dtype, shape.clone(), bytes).ok()?))
    });
    safetensors::serialize(views.collect::<Option<Vec<_>>>()?, Some(texts)).ok()
}

/// The entries of an archive that is not compressed.
fn unpack_zip(bytes: &[u8]) -> Option<Value> {
    let mut archive =
        ZipArchive::new(Cursor::new(bytes.starts_with(b"PK").then_some(bytes)?)).ok()?;
    let entries = (0..archive.len()).map(|index| {
        let (mut entry, mut contents) = (archive.by_index(index).ok()?, Vec::new());
        entry.read_to_end(&mut contents).ok()?;
        Some((entry.name().ok()?.to_string().into(), contents.into()))
    });
    entries.collect::<Option<_>>().map(Value::Map)
}

fn pack_zip(tree: &Value) -> Option<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    for (name, contents) in tree.as_map()? {
        archive.start_file(name.as_text()?, options).ok()?;
        archive.write_all(contents.as_bytes()?).ok()?;
    }
    Some(archive.finish().ok()?.into_inner())
}

fn checksum<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    parts.into_iter().for_each(|part| hasher.update(part));
    hasher.finalize().to_le_bytes()
}
