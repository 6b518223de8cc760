//! HDF5 datasets, read within limits. The readers reach the HDF5 crate only through here.

use std::fs::File;
use std::ops::Range;
use std::path::Path;

use hdf5_pure::{AttrValue, FormatError, Layout};

use super::damage::{truncated, unreadable};
use crate::error::{Error, Result, ensure};
use crate::panics;

pub(super) const SIGNATURE: &[u8] = b"\x89HDF";

// The crate's own allocations abort when they fail, so these bound what it is asked for.
const VALUES_PER_READ: usize = 1 << 13;
const MAX_CHUNK_VALUES: u64 = 1 << 26;
/// It takes about 4 kB for each chunk that it reads.
const MAX_CHUNKS: u64 = 100_000;
const MAX_NUMBER_BYTES: u64 = 8;
const MAX_STORED_BYTES_PER_VALUE: u64 = 2 * MAX_NUMBER_BYTES;
const FILTER_OVERHEAD_BYTES: u64 = 1 << 10;
const MAX_NAME_BYTES: u64 = 1 << 12;

/// The root group of a file.
pub(super) struct Root {
    file: hdf5_pure::File,
    dataset_names: Vec<String>,
}

/// A dataset of numbers.
pub(super) struct Dataset {
    pub name: String,
    pub shape: Vec<u64>,
    /// All ones if the storage is contiguous.
    pub chunk_shape: Vec<usize>,
    /// The attribute `units`.
    pub unit: Option<String>,
    stored: hdf5_pure::Dataset,
}

impl Root {
    pub(super) fn open(path: &Path) -> Result<Self> {
        Self::of(File::open(path).map_err(|cause| Error::io("read", path, &cause))?)
    }

    pub(super) fn of(handle: File) -> Result<Self> {
        guarded(|| {
            let file = hdf5_pure::File::from_source(hdf5_pure::ReadSeekSource::new(handle)?)?;
            let dataset_names = file.root().datasets()?;
            Ok(Self { file, dataset_names })
        })
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.dataset_names.iter().any(|held| held == name)
    }

    /// The one string in the dataset `name`, or else in the root's attribute of that name.
    pub(super) fn text(&self, name: &str) -> Result<Option<String>> {
        guarded(|| {
            if !self.has(name) {
                return Ok(self.file.root().attrs()?.get(name).and_then(attribute_text));
            }
            let dataset = self.file.dataset(name)?;
            let is_single = dataset.shape()?.iter().all(|&len| len == 1);
            if !is_single || dataset.is_chunked() || dataset.element_size()? > MAX_NAME_BYTES {
                return Ok(None);
            }
            Ok(dataset.read_string().ok().and_then(|mut strings| strings.pop()))
        })
    }

    pub(super) fn dataset_names(&self) -> &[String] {
        &self.dataset_names
    }

    pub(super) fn dataset(&self, name: &str, rank: usize) -> Result<Dataset> {
        ensure!(self.has(name), Format, "the dataset `{name}` is missing");
        let dataset = self.any_dataset(name)?;
        self.ensure_written(&dataset)?;
        ensure!(
            dataset.shape.len() == rank,
            Format,
            "`{name}` has the shape {:?}; it must have {rank} dimension(s)",
            dataset.shape
        );
        Ok(dataset)
    }

    /// One that is read from end to end, of any rank and within any group.
    pub(super) fn whole_dataset(&self, name: &str) -> Result<Dataset> {
        let dataset = self.any_dataset(name)?;
        let chunks = dataset.chunk_count();
        ensure!(
            chunks <= MAX_CHUNKS,
            Format,
            "`{name}` is stored in {chunks} chunks, and the limit is {MAX_CHUNKS}; give it larger \
             ones with h5repack"
        );
        self.ensure_written(&dataset)?;
        Ok(dataset)
    }

    /// HDF5 reads what was never written as zeros, however much of it a shape claims.
    fn ensure_written(&self, dataset: &Dataset) -> Result<()> {
        let Dataset { name, stored, .. } = dataset;
        let is_missing =
            matches!(guarded(|| stored.layout())?, Layout::Contiguous { address: None, size: 1.. });
        ensure!(
            !is_missing,
            Format,
            "`{name}` was made but never written; fill it with its values"
        );
        let (written, chunks) = (self.checked_chunk_count(dataset)?, dataset.chunk_count());
        ensure!(
            written >= chunks,
            Format,
            "only {written} of the {chunks} chunks of `{name}` were ever written; finish it, or \
             cut it to the part that it has"
        );
        Ok(())
    }

    fn any_dataset(&self, name: &str) -> Result<Dataset> {
        let stored = guarded(|| self.file.dataset(name))?;
        let shape = guarded(|| stored.shape())?;
        let chunk_shape = guarded(|| stored.chunk_shape())?.unwrap_or_else(|| vec![1; shape.len()]);
        if chunk_shape.len() != shape.len() {
            return Err(truncated(format_args!("the chunks of `{name}` do not suit its shape")));
        }
        ensure!(
            guarded(|| stored.element_size())? <= MAX_NUMBER_BYTES,
            Format,
            "`{name}` must hold numbers of at most {MAX_NUMBER_BYTES} bytes"
        );
        let chunk_values = chunk_shape.iter().copied().fold(1, u64::saturating_mul);
        ensure!(
            (1..=MAX_CHUNK_VALUES).contains(&chunk_values),
            Format,
            "`{name}` has chunks of {chunk_values} values; store it in chunks of 1 to \
             {MAX_CHUNK_VALUES}"
        );

        let chunk_shape = chunk_shape.iter().map(|&len| len as usize).collect();
        let unit = guarded(|| stored.attrs())?.get("units").and_then(attribute_text);
        Ok(Dataset { name: name.to_owned(), shape, chunk_shape, unit, stored })
    }

    /// The crate allocates a chunk's stated size before it finds whether the file has that much.
    fn checked_chunk_count(&self, dataset: &Dataset) -> Result<u64> {
        let Dataset { name, chunk_shape, stored, .. } = dataset;
        if !stored.is_chunked() {
            return Ok(0);
        }
        let chunk_values = chunk_shape.iter().product::<usize>() as u64;
        let max_bytes = MAX_STORED_BYTES_PER_VALUE * chunk_values + FILTER_OVERHEAD_BYTES;
        let max_bytes = max_bytes.min(self.file.file_size());
        let chunks = guarded(|| stored.chunks())?;
        if chunks.iter().any(|chunk| chunk.storage_size > max_bytes) {
            return Err(truncated(format_args!("a chunk of `{name}` has an impossible size")));
        }
        Ok(chunks.len() as u64)
    }
}

impl Dataset {
    /// As many as its shape needs, or none if it is contiguous.
    fn chunk_count(&self) -> u64 {
        let axes = self.shape.iter().zip(&self.chunk_shape);
        let counts = axes.map(|(len, &step)| len.div_ceil(step as u64));
        counts.fold(self.stored.is_chunked().into(), u64::saturating_mul)
    }

    /// Fills `values` with a region, a few whole chunks at a time along `long_axis`.
    pub(super) fn read_region(
        &self,
        region: &[Range<usize>],
        long_axis: usize,
        values: &mut [f64],
    ) -> Result<()> {
        let span = &region[long_axis];
        let row_count: usize = region[..long_axis].iter().map(Range::len).product();
        let row_len = values.len() / row_count;
        let width = row_len / span.len();
        let step = VALUES_PER_READ.div_ceil(row_count * width);

        let mut piece = region.to_vec();
        for run in aligned_runs(span, step.next_multiple_of(self.chunk_shape[long_axis])) {
            let columns = (run.start - span.start) * width..(run.end - span.start) * width;
            piece[long_axis] = run;
            let starts: Vec<_> = piece.iter().map(|range| range.start as u64).collect();
            let counts: Vec<_> = piece.iter().map(|range| range.len() as u64).collect();
            let numbers = guarded(|| self.stored.read_f64_region(&starts, &counts))?;
            if numbers.len() != row_count * columns.len() {
                return Err(truncated(format_args!("`{}` is not of its stated size", self.name)));
            }
            let parts = numbers.chunks_exact(columns.len());
            for (row, part) in values.chunks_exact_mut(row_len).zip(parts) {
                row[columns.clone()].copy_from_slice(part);
            }
        }
        Ok(())
    }
}

/// Cuts `range` at the multiples of `step`.
pub(super) fn aligned_runs(
    range: &Range<usize>,
    step: usize,
) -> impl Iterator<Item = Range<usize>> + use<> {
    let &Range { start, end } = range;
    let cuts = (start - start % step..end).step_by(step);
    cuts.map(move |cut| cut.max(start)..(cut + step).min(end))
}

fn attribute_text(attribute: &AttrValue) -> Option<String> {
    attribute.as_str().map(str::to_owned)
}

/// Makes a call into the crate, where a failure or a panic is the fault of the file.
fn guarded<T>(call: impl FnOnce() -> Result<T, hdf5_pure::Error>) -> Result<T> {
    let outcome = panics::catch(|| Ok(call()));
    let outcome = outcome.map_err(|_| truncated("its HDF5 structure is inconsistent"))?;
    outcome.map_err(|cause| match cause {
        hdf5_pure::Error::Io(cause) => unreadable(cause),
        hdf5_pure::Error::Format(FormatError::InvalidLayoutVersion(version)) => {
            Error::Format(format!(
                "HDF5 layout version {version} cannot be read; if the file was compressed by HDF5 \
                 2 with libver=\"latest\", write it again with h5py's defaults"
            ))
        }
        cause => Error::Format(format!(
            "it cannot be read as HDF5 ({cause}); check that it is the right file, and whole"
        )),
    })
}
