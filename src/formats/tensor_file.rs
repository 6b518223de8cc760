//! The container of exoflow's own files: safetensors with one JSON header, a version and a
//! checksum.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::path::Path;

use bytemuck::Pod;
use safetensors::tensor::{Metadata, TensorInfo, TensorView};
use safetensors::{Dtype, SafeTensors};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::file::Draft;
use crate::error::{Error, Result, ensure};
use crate::numerics::memory;

const CHECKSUM_KEY: &str = "checksum";
pub(super) const CHECKSUM_BYTES: usize = 4;
const _: () = assert!(cfg!(target_endian = "little"), "tensors are stored as they lie in memory");

/// One kind of file.
#[derive(Clone, Copy)]
pub(crate) struct Format {
    /// What messages call it.
    pub name: &'static str,
    pub header_key: &'static str,
    /// The header must hold it as `version`. Any addition to the format raises it, so that an
    /// older release names the cause.
    pub version: u64,
}

/// What a tensor may hold.
pub(crate) trait Element: Pod {
    const DTYPE: Dtype;
}

impl Element for u8 {
    const DTYPE: Dtype = Dtype::U8;
}

impl Element for f32 {
    const DTYPE: Dtype = Dtype::F32;
}

impl Element for f64 {
    const DTYPE: Dtype = Dtype::F64;
}

/// The tensors of a file that is to be written. Their names' order is that of the checksum.
#[derive(Default)]
pub(crate) struct Writer<'a>(BTreeMap<String, Stored<'a>>);

struct Stored<'a> {
    dtype: Dtype,
    shape: Vec<usize>,
    bytes: Cow<'a, [u8]>,
}

impl<'a> Writer<'a> {
    pub(crate) fn add<'b, T: Element>(
        &mut self,
        name: &str,
        shape: &[usize],
        values: impl IntoIterator<Item = &'b T>,
    ) -> Result<()> {
        let mut bytes = Vec::new();
        memory::reserve(&mut bytes, shape.iter().product::<usize>() * size_of::<T>(), name)?;
        values.into_iter().for_each(|value| bytes.extend_from_slice(bytemuck::bytes_of(value)));
        self.insert::<T>(name, shape, bytes.into());
        Ok(())
    }

    /// As [`Self::add`], with no copy.
    pub(crate) fn lend<T: Element>(&mut self, name: &str, shape: &[usize], values: &'a [T]) {
        self.insert::<T>(name, shape, bytemuck::cast_slice(values).into());
    }

    fn insert<T: Element>(&mut self, name: &str, shape: &[usize], bytes: Cow<'a, [u8]>) {
        self.0.insert(name.to_owned(), Stored { dtype: T::DTYPE, shape: shape.to_vec(), bytes });
    }

    /// The whole file.
    pub(crate) fn finish(self, format: Format, header: &impl Serialize) -> Result<Vec<u8>> {
        let pieces = self.into_pieces(format, header)?;
        let mut file = Vec::new();
        memory::reserve(&mut file, pieces.iter().map(|piece| piece.len()).sum(), format.name)?;
        pieces.iter().for_each(|piece| file.extend_from_slice(piece));
        Ok(file)
    }

    /// Writes the file atomically, and never holds it whole.
    pub(crate) fn save(self, format: Format, header: &impl Serialize, path: &Path) -> Result<()> {
        let pieces = self.into_pieces(format, header)?;
        Draft::new(path, |out| pieces.iter().try_for_each(|piece| out.write_all(piece)))?.commit()
    }

    fn into_pieces(self, format: Format, header: &impl Serialize) -> Result<Vec<Cow<'a, [u8]>>> {
        let header = serde_json::to_string(header).map_err(internal)?;
        let sum = checksum(&header, self.0.values().map(|stored| &*stored.bytes));
        let tensors = self.0.iter().map(|(name, it)| (name.as_str(), it.dtype, &it.shape[..]));
        let mut pieces = vec![format.head(header, tensors)?.into()];
        pieces.extend(self.0.into_values().map(|stored| stored.bytes));
        pieces.push(sum.to_vec().into());
        Ok(pieces)
    }
}

/// The tensors of a file that have not yet been taken.
pub(crate) struct Reader<'a> {
    format: Format,
    tensors: BTreeMap<String, TensorView<'a>>,
}

impl<'a> Reader<'a> {
    /// Checks the version and the checksum, and parses the header.
    pub(crate) fn open<Header: DeserializeOwned>(
        format: Format,
        bytes: &'a [u8],
    ) -> Result<(Header, Self)> {
        let name = format.name;
        let unreadable = |cause| {
            Error::Format(format!(
                "not a whole safetensors file ({cause}); check that it is a {name} and was copied \
                 completely"
            ))
        };
        let (_, contents) = SafeTensors::read_metadata(bytes).map_err(unreadable)?;
        let text = format.header_text(&contents)?;
        let file = SafeTensors::deserialize(bytes).map_err(unreadable)?;
        let mut tensors: BTreeMap<_, _> = file.tensors().into_iter().collect();
        let stated_sum = tensors.remove(CHECKSUM_KEY);
        let sum = checksum(text, tensors.values().map(TensorView::data));
        if stated_sum.is_none_or(|stated| stated.data() != sum) {
            return Err(format.damaged("its checksum does not match"));
        }
        let header = serde_json::from_str(text).map_err(|cause| format.damaged(cause))?;
        Ok((header, Self { format, tensors }))
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.tensors.contains_key(name)
    }

    /// Removes a tensor, which must have this type and shape.
    pub(crate) fn take<T: Element>(&mut self, name: &str, shape: &[usize]) -> Result<Vec<T>> {
        let is_expected =
            |tensor: &TensorView<'_>| (tensor.dtype(), tensor.shape()) == (T::DTYPE, shape);
        let tensor = self.tensors.remove(name).filter(is_expected).ok_or_else(|| {
            let dtype = T::DTYPE;
            self.format.damaged(format!("it lacks the {dtype:?} tensor {name} of shape {shape:?}"))
        })?;
        let words = tensor.data().chunks_exact(size_of::<T>());
        memory::collected(words.map(bytemuck::pod_read_unaligned), name)
    }

    /// Refuses a file with a tensor that was not taken.
    pub(crate) fn finish(self) -> Result<()> {
        match self.tensors.keys().next() {
            Some(name) => Err(self.format.damaged(format!("nothing uses the tensor {name}"))),
            None => Ok(()),
        }
    }
}

impl Format {
    /// What comes before the bytes of these tensors and of the checksum. It is laid out here,
    /// because the safetensors crate would abort if its buffer did not fit.
    pub(super) fn head<'a>(
        &self,
        header: String,
        tensors: impl IntoIterator<Item = (&'a str, Dtype, &'a [usize])>,
    ) -> Result<Vec<u8>> {
        let sum = (CHECKSUM_KEY, Dtype::U8, &[CHECKSUM_BYTES][..]);
        let (mut places, mut end) = (Vec::new(), 0);
        for (name, dtype, shape) in tensors.into_iter().chain([sum]) {
            let start = end;
            end += shape.iter().product::<usize>() * (dtype.bitsize() / u8::BITS as usize);
            let place = TensorInfo { dtype, shape: shape.to_vec(), data_offsets: (start, end) };
            places.push((name.to_owned(), place));
        }
        let metadata = HashMap::from([(self.header_key.to_owned(), header)]);
        let contents = Metadata::new(Some(metadata), places).map_err(internal)?;
        let mut contents = serde_json::to_vec(&contents).map_err(internal)?;
        contents.resize(contents.len().next_multiple_of(size_of::<u64>()), b' ');
        Ok([&(contents.len() as u64).to_le_bytes()[..], &contents].concat())
    }

    /// The header, if it is of a version that this release reads.
    pub(super) fn header_text<'a>(&self, contents: &'a Metadata) -> Result<&'a str> {
        /// Read first, since a later version's header need not parse as this one's.
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }

        let Self { name, header_key, version: known } = *self;
        let text = contents.metadata().as_ref().and_then(|metadata| metadata.get(header_key));
        let text = text.ok_or_else(|| {
            Error::Format(format!(
                "a safetensors file without the \"{header_key}\" header; load a {name} that \
                 exoflow saved"
            ))
        })?;
        let Versioned { version } =
            serde_json::from_str(text).map_err(|cause| self.damaged(cause))?;
        ensure!(
            (1..=known).contains(&version),
            Format,
            "the {name} has format version {version}, and this exoflow reads up to version \
             {known}; use the release that wrote it, or a later one"
        );
        Ok(text)
    }

    pub(crate) fn damaged(&self, cause: impl Display) -> Error {
        let name = self.name;
        Error::Format(format!("the {name} is damaged: {cause}; copy it again, or save it anew"))
    }
}

fn checksum<'a>(header: &str, tensors: impl Iterator<Item = &'a [u8]>) -> [u8; CHECKSUM_BYTES] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(header.as_bytes());
    tensors.for_each(|bytes| hasher.update(bytes));
    hasher.finalize().to_le_bytes()
}

pub(crate) fn internal(cause: impl Display) -> Error {
    Error::Internal(cause.to_string())
}
