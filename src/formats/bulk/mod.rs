//! Tables of numbers that may not fit in memory, read a few rows at a time: text, NumPy and HDF5.

mod array;
mod npy;
mod npz;

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;

use ndarray::Array2;

use self::array::StoredArray;
use super::hdf5::Root;
use super::table::{Column, TextRows};
use crate::error::{Error, Result, ensure};

/// Of one array.
const MAX_COLUMNS: usize = 100_000;
/// Of all arrays in a file. An array with no rows can claim its columns in a few bytes.
const MAX_FILE_COLUMNS: usize = 250_000;
const MAX_LABEL_BYTES: usize = 256;
/// In the rows of one chunk of an HDF5 dataset, which are in memory together.
const MAX_BAND_VALUES: usize = 1 << 25;
/// A name that ends in it stands for every name that starts so.
pub(crate) const WILDCARD: char = '*';
/// The longest signature that tells the formats apart.
const SIGNATURE_BYTES: u64 = 8;

/// Columns that are stored together: a whole text table, or one array of a file.
pub(crate) struct Part {
    /// The array's name, or empty if it is all that the file holds.
    pub name: String,
    /// Their names are empty if the file gives none.
    pub columns: Vec<Column>,
    pub rows: Box<dyn Rows>,
}

/// The rows of a part, in their order.
pub(crate) trait Rows {
    /// These columns of the next rows, or no rows at the end. An array gives `count` rows while it
    /// has so many. Text, which is alone in its file, gives any number.
    fn next(&mut self, columns: &[usize], count: usize) -> Result<Array2<f64>>;

    /// From 0 to 1.
    fn share_read(&self) -> f64;
}

/// The parts of a file, whose format is told by its contents. `wanted` may name HDF5 datasets
/// within groups. A compressed NumPy array is inflated into the folder `scratch`.
pub(crate) fn open(path: &Path, wanted: &[String], scratch: &Path) -> Result<Vec<Part>> {
    let failed = |cause| Error::io("read", path, &cause);
    let mut signature = Vec::new();
    let mut file = File::open(path).map_err(failed)?;
    file.by_ref().take(SIGNATURE_BYTES).read_to_end(&mut signature).map_err(failed)?;
    file.rewind().map_err(failed)?;
    if signature.starts_with(npy::SIGNATURE) {
        Ok(vec![npy::open(file)?])
    } else if signature.starts_with(npz::SIGNATURE) {
        npz::open(file, wanted, scratch)
    } else if signature.starts_with(super::hdf5::SIGNATURE) {
        let root = Root::of(file)?;
        let nested = wanted.iter().filter(|name| name.contains('/') && !name.ends_with(WILDCARD));
        let names = root.dataset_names().iter().chain(nested);
        usable(names.map(|name| (name.clone(), dataset_part(&root, name))), wanted)
    } else {
        let rows = TextRows::open(file)?;
        Ok(vec![Part {
            name: String::new(),
            columns: rows.columns().to_vec(),
            rows: Box::new(rows),
        }])
    }
}

/// Whether a name is the one wanted, in any letter case, or one that its wildcard stands for.
pub(crate) fn matches(pattern: &str, name: &str) -> bool {
    let (pattern, name) = (pattern.to_lowercase(), name.to_lowercase());
    let starts_so = |prefix: &str| !name.is_empty() && name.starts_with(prefix);
    pattern.strip_suffix(WILDCARD).map_or(pattern == name, starts_so)
}

/// A file may hold other things beside its tables. Their faults count only if they are wanted.
fn usable(
    parts: impl Iterator<Item = (String, Result<Part>)>,
    wanted: &[String],
) -> Result<Vec<Part>> {
    let is_wanted = |name: &str| wanted.iter().any(|pattern| matches(pattern, name));
    let (mut usable, mut columns) = (Vec::<Part>::new(), 0);
    for (_, part) in parts.filter(|(name, part)| part.is_ok() || is_wanted(name)) {
        columns += usable.push_mut(part?).columns.len();
        ensure!(
            columns <= MAX_FILE_COLUMNS,
            Format,
            "its arrays have over {MAX_FILE_COLUMNS} columns in all; save those to train on alone"
        );
    }
    Ok(usable)
}

fn dataset_part(root: &Root, name: &str) -> Result<Part> {
    let dataset = root.whole_dataset(name)?;
    let (len, width) = table_shape(name, &dataset.shape)?;
    let unit = dataset.unit.clone().unwrap_or_default();
    ensure_short("unit", &unit)?;
    let mut columns = numbered_columns(name, width);
    columns.iter_mut().for_each(|column| column.unit.clone_from(&unit));
    let chunk_rows = dataset.chunk_shape[0];
    let band_values = chunk_rows.min(len) * columns.len();
    ensure!(
        band_values <= MAX_BAND_VALUES,
        Format,
        "`{name}` has chunks of {chunk_rows} rows, too many to hold for all its columns; give it \
         chunks of at most {} rows with h5repack",
        MAX_BAND_VALUES / columns.len()
    );
    // Tall chunks are read one beside the other, so that no read is larger than a chunk.
    let long_axis = usize::from(width.is_some() && chunk_rows > 1);
    let array = StoredArray::new(len, columns.len(), chunk_rows, move |rows, values| {
        let region: Vec<_> = [rows].into_iter().chain(width.map(|width| 0..width)).collect();
        dataset.read_region(&region, long_axis, values)
    });
    Ok(Part { name: name.to_owned(), columns, rows: Box::new(array) })
}

/// The number of rows, and of columns if there is a second axis.
fn table_shape(name: &str, shape: &[u64]) -> Result<(usize, Option<usize>)> {
    ensure_short("name", name)?;
    let name = if name.is_empty() { "the array".into() } else { format!("`{name}`") };
    let width = shape.get(1).map(|&width| width as usize);
    ensure!(
        matches!(shape.len(), 1 | 2) && width.is_none_or(|it| (1..=MAX_COLUMNS).contains(&it)),
        Format,
        "{name} has the shape {shape:?}; it must have one row for each simulation, and 1 to \
         {MAX_COLUMNS} columns"
    );
    Ok((shape[0] as usize, width))
}

/// Each column of an array gets its own copy of the array's name and unit.
fn ensure_short(what: &str, text: &str) -> Result<()> {
    ensure!(
        text.len() <= MAX_LABEL_BYTES,
        Format,
        "the {what} `{text:.40}...` has over {MAX_LABEL_BYTES} bytes; shorten it"
    );
    Ok(())
}

/// An array of one axis is a column of its own name.
fn numbered_columns(name: &str, width: Option<usize>) -> Vec<Column> {
    match width {
        None => vec![Column::named(name)],
        Some(width) if name.is_empty() => vec![Column::default(); width],
        Some(width) => (0..width).map(|index| Column::named(&format!("{name}_{index}"))).collect(),
    }
}

impl Rows for TextRows {
    fn next(&mut self, columns: &[usize], _count: usize) -> Result<Array2<f64>> {
        self.next_numbers(columns)
    }

    fn share_read(&self) -> f64 {
        self.share_of_bytes()
    }
}
