//! The files of `torch.save`: a pickle that names storages, and their bytes. Since PyTorch 1.6 they
//! are entries of a zip archive, and before that they followed each other.

use std::collections::BTreeMap;

use safetensors::Dtype;

use super::cursor::Cursor;
use super::pickle::{Id, Object, Pickle};
use super::tensor::{MAX_RANK, Tensor};
use super::{MAX_NAME_BYTES, MAX_TENSORS, damaged, zip};
use crate::error::{Result, ensure};

/// The number that an old file starts with, as a pickle holds it.
const LEGACY_MAGIC: &[u8] = b"\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
/// The magic number lies within this many bytes, whatever the protocol.
const LEGACY_MAGIC_END: usize = 32;
/// Its magic number, its version and a note on the machine.
const LEGACY_PREAMBLE_PICKLES: usize = 3;
const MAX_DEPTH: usize = 32;
/// An object that is shared is met once by each way to it.
const MAX_VISITS: usize = 4_000_000;

const STORAGE_TYPES: [(&[u8], Dtype); 11] = [
    (b"FloatStorage", Dtype::F32),
    (b"DoubleStorage", Dtype::F64),
    (b"HalfStorage", Dtype::F16),
    (b"BFloat16Storage", Dtype::BF16),
    (b"LongStorage", Dtype::I64),
    (b"IntStorage", Dtype::I32),
    (b"ShortStorage", Dtype::I16),
    (b"CharStorage", Dtype::I8),
    (b"ByteStorage", Dtype::U8),
    (b"BoolStorage", Dtype::BOOL),
    (b"ComplexFloatStorage", Dtype::C64),
];

type Storages<'a> = BTreeMap<&'a [u8], &'a [u8]>;

pub(super) fn is_torch_file(file: &[u8]) -> bool {
    let start = &file[..file.len().min(LEGACY_MAGIC_END)];
    file.starts_with(zip::ENTRY_SIGNATURE)
        || start.windows(LEGACY_MAGIC.len()).any(|bytes| bytes == LEGACY_MAGIC)
}

/// Every tensor in the dictionaries and lists of a file, by its path with dots.
pub(super) fn tensors(file: &[u8]) -> Result<BTreeMap<String, Tensor<'_>>> {
    let is_zip = file.starts_with(zip::ENTRY_SIGNATURE);
    let (pickle, storages) = if is_zip { open_zip(file)? } else { open_legacy(file)? };
    let mut walk = Walk { pickle: &pickle, storages, tensors: BTreeMap::new(), visits: 0 };
    walk.visit(pickle.root, &mut Vec::new())?;
    ensure!(
        !walk.tensors.is_empty(),
        Format,
        "it holds no tensor in any dictionary; save model.state_dict(), and not the model itself"
    );
    Ok(walk.tensors)
}

fn open_zip(file: &[u8]) -> Result<(Pickle<'_>, Storages<'_>)> {
    let entries = zip::entries(file)?;
    let entry = |name: &str| entries.get(name.as_bytes()).copied();
    ensure!(
        entry("byteorder").is_none_or(|order| order == b"little"),
        Format,
        "it was saved on a big-endian machine; load it in PyTorch on another, and save it again"
    );
    let rest = entry("data.pkl").ok_or_else(|| damaged("its zip archive has no data.pkl"))?;
    let storages =
        entries.iter().filter_map(|(name, bytes)| Some((name.strip_prefix(b"data/")?, *bytes)));
    Ok((Pickle::read(&mut Cursor { rest })?, storages.collect()))
}

fn open_legacy(file: &[u8]) -> Result<(Pickle<'_>, Storages<'_>)> {
    let cursor = &mut Cursor { rest: file };
    for _ in 0..LEGACY_PREAMBLE_PICKLES {
        Pickle::read(cursor)?;
    }
    let (pickle, keys) = (Pickle::read(cursor)?, Pickle::read(cursor)?);
    let mut dtypes = BTreeMap::new();
    for (key, dtype) in (0..pickle.objects.len()).filter_map(|id| storage_of(&pickle, id)) {
        dtypes.insert(key, dtype);
        ensure_few_tensors(dtypes.len())?;
    }

    let unknown = || damaged("it lists a storage of no known type");
    let mut storages = BTreeMap::new();
    for &key in keys.sequence(keys.root).ok_or_else(unknown)? {
        let (key, dtype) =
            keys.text(key).and_then(|key| dtypes.remove_entry(key)).ok_or_else(unknown)?;
        let count = cursor.number(size_of::<i64>())?;
        storages.insert(key, cursor.take(count.saturating_mul(Tensor::element_bytes(dtype)))?);
    }
    Ok((pickle, storages))
}

/// The key and the type of the storage that an object stands for.
fn storage_of<'a>(pickle: &Pickle<'a>, id: Id) -> Option<(&'a [u8], Dtype)> {
    let Object::Persistent(fields) = pickle.objects[id] else { return None };
    let [_, class, key, ..] = *pickle.sequence(fields)? else { return None };
    let Object::Global(_, class) = pickle.objects[class] else { return None };
    let (_, dtype) = STORAGE_TYPES.into_iter().find(|(name, _)| *name == class)?;
    Some((pickle.text(key).filter(|key| key.len() <= MAX_NAME_BYTES)?, dtype))
}

fn ensure_few_tensors(count: usize) -> Result<()> {
    ensure!(
        count <= MAX_TENSORS,
        Format,
        "it holds more than {MAX_TENSORS} tensors; save the flow's state_dict alone"
    );
    Ok(())
}

struct Walk<'p, 'a> {
    pickle: &'p Pickle<'a>,
    storages: Storages<'a>,
    tensors: BTreeMap<String, Tensor<'a>>,
    visits: usize,
}

/// One step of a path.
#[derive(Clone, Copy)]
enum Key<'a> {
    Text(&'a [u8]),
    Number(i64),
}

impl<'a> Walk<'_, 'a> {
    fn visit(&mut self, id: Id, path: &mut Vec<Key<'a>>) -> Result<()> {
        self.visits += 1;
        ensure!(
            path.len() <= MAX_DEPTH && self.visits <= MAX_VISITS,
            Format,
            "it is nested more than {MAX_DEPTH} deep, or holds more than {MAX_VISITS} objects; \
             save the flow's state_dict alone"
        );
        let objects = &self.pickle.objects;
        if let Some(arguments) = self.arguments_of(id, b"_rebuild_parameter") {
            return self.add(arguments.first().copied().unwrap_or(id), path);
        }
        if self.arguments_of(id, b"_rebuild_tensor").is_some() {
            return self.add(id, path);
        }
        match &objects[id] {
            Object::Dictionary(items) | Object::Call { items, .. } => {
                for &[key, value] in items.as_chunks().0 {
                    let key = match objects[key] {
                        Object::Text(text) => Key::Text(text),
                        Object::Integer(number) => Key::Number(number),
                        _ => Key::Text(b"?"),
                    };
                    self.descend(key, value, path)?;
                }
            }
            Object::Sequence(items) => {
                for (index, &item) in (0..).zip(items) {
                    self.descend(Key::Number(index), item, path)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn descend(&mut self, key: Key<'a>, id: Id, path: &mut Vec<Key<'a>>) -> Result<()> {
        path.push(key);
        self.visit(id, path)?;
        path.pop();
        Ok(())
    }

    /// The arguments, if the object is a call of one of PyTorch's functions with such a name.
    fn arguments_of(&self, id: Id, name_start: &[u8]) -> Option<&[Id]> {
        let objects = &self.pickle.objects;
        let Object::Call { function, arguments, .. } = objects[id] else { return None };
        let Object::Global(b"torch._utils", name) = objects[function] else { return None };
        self.pickle.sequence(arguments).filter(|_| name.starts_with(name_start))
    }

    fn add(&mut self, id: Id, path: &[Key<'a>]) -> Result<()> {
        let mut name = String::new();
        for key in path {
            let text = match *key {
                Key::Text(text) => {
                    String::from_utf8_lossy(&text[..text.len().min(MAX_NAME_BYTES + 1)])
                }
                Key::Number(number) => number.to_string().into(),
            };
            name = if name.is_empty() { text.into() } else { format!("{name}.{text}") };
        }
        ensure!(
            name.len() <= MAX_NAME_BYTES,
            Format,
            "a tensor's name has more than {MAX_NAME_BYTES} bytes; save the flow's state_dict alone"
        );
        let tensor = self.tensor(id).ok_or_else(|| {
            damaged(format!("the tensor {name} is of no known type, or lies outside its storage"))
        })?;
        if self.tensors.insert(name.clone(), tensor).is_some() {
            return Err(damaged(format!("two tensors have the name {name}")));
        }
        ensure_few_tensors(self.tensors.len())
    }

    fn tensor(&self, id: Id) -> Option<Tensor<'a>> {
        let pickle = self.pickle;
        let [storage, offset, shape, strides, ..] = *self.arguments_of(id, b"_rebuild_tensor")?
        else {
            return None;
        };
        let sizes = |id: Id| -> Option<Vec<usize>> {
            let items = pickle.sequence(id).filter(|items| items.len() <= MAX_RANK)?;
            items.iter().map(|&item| pickle.size(item)).collect()
        };
        let (key, dtype) = storage_of(pickle, storage)?;
        let first_byte = pickle.size(offset)?.checked_mul(Tensor::element_bytes(dtype))?;
        let bytes = self.storages.get(key)?.get(first_byte..)?;
        Tensor::strided(dtype, sizes(shape)?, sizes(strides)?, bytes)
    }
}
