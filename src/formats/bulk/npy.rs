//! NumPy's `.npy` format, versions 1 to 3: plain arrays in either order, and record arrays.

use std::fs::File;
use std::io::{Read, Seek};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use serde::Deserialize;

use super::array::StoredArray;
use super::{MAX_COLUMNS, Part, numbered_columns, table_shape};
use crate::error::{Error, Result, ensure};
use crate::formats::damage::{truncated, unreadable};
use crate::formats::table::Column;
use crate::numerics::memory;

pub(super) const SIGNATURE: &[u8] = b"\x93NUMPY";
const MAX_HEADER_BYTES: u32 = 1 << 20;
const BYTES_PER_UNICODE_CHARACTER: usize = 4;

#[derive(Deserialize)]
struct Header {
    descr: Description,
    fortran_order: bool,
    shape: Vec<u64>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Description {
    Plain(String),
    Record(Vec<Field>),
}

/// Its name, its type and, if it is an array itself, its shape.
#[derive(Deserialize)]
struct Field(String, String, #[serde(default)] Vec<u64>);

/// One type of number.
#[derive(Clone, Copy)]
struct Element {
    bytes: usize,
    is_big_endian: bool,
    /// From little-endian bytes. Text and the like have none.
    convert: Option<fn(&[u8]) -> f64>,
}

/// Where an array's numbers lie, counted from the end of its header.
pub(super) struct Layout {
    pub columns: Vec<Column>,
    len: usize,
    /// Each column's type, and its offset within a row.
    cells: Vec<(Element, usize)>,
    row_bytes: usize,
    is_column_major: bool,
}

pub(super) fn open(mut file: File) -> Result<Part> {
    let layout = Layout::read("", &mut file)?;
    let start = file.stream_position().map_err(unreadable)?;
    layout.ensure_fits(file.metadata().map_err(unreadable)?.len().saturating_sub(start))?;
    Ok(layout.into_part("", move |layout, rows, values| layout.fetch(&file, start, rows, values)))
}

impl Layout {
    /// Reads a header, and nothing more.
    pub(super) fn read(name: &str, input: &mut impl Read) -> Result<Self> {
        let Header { descr, fortran_order, shape } = read_header(input)?;
        let (len, width) = table_shape(name, &shape)?;
        let mut layout = Self {
            columns: Vec::new(),
            len,
            cells: Vec::new(),
            row_bytes: 0,
            is_column_major: fortran_order && width.is_some(),
        };
        match descr {
            Description::Plain(code) => layout.push(name, &code, width)?,
            Description::Record(fields) => {
                ensure!(width.is_none(), Format, "a record array must have one axis, not two");
                for Field(name, code, shape) in fields {
                    let (_, width) = table_shape(&name, &[&[1], &shape[..]].concat())?;
                    layout.push(&name, &code, width)?;
                }
            }
        }
        ensure!(
            !layout.cells.is_empty(),
            Format,
            "the array {name} holds no numbers that can be read; save it as float32 or float64"
        );
        Ok(layout)
    }

    fn push(&mut self, name: &str, code: &str, width: Option<usize>) -> Result<()> {
        let element = Element::parse(code).ok_or_else(|| {
            Error::Format(format!(
                "the array {name} has the type {code:.40}; save it as float32 or float64"
            ))
        })?;
        if element.convert.is_some() {
            for (index, column) in numbered_columns(name, width).into_iter().enumerate() {
                self.columns.push(column);
                self.cells.push((element, self.row_bytes + index * element.bytes));
            }
        }
        self.row_bytes += width.unwrap_or(1) * element.bytes;
        ensure!(self.cells.len() <= MAX_COLUMNS, Format, "it has over {MAX_COLUMNS} columns");
        Ok(())
    }

    pub(super) fn ensure_fits(&self, data_bytes: u64) -> Result<()> {
        let needed = self.len.saturating_mul(self.row_bytes) as u64;
        if needed > data_bytes {
            return Err(truncated(format_args!(
                "{data_bytes} bytes stand for an array of {needed}"
            )));
        }
        Ok(())
    }

    pub(super) fn into_part(
        mut self,
        name: &str,
        mut fetch: impl FnMut(&Self, Range<usize>, &mut [f64]) -> Result<()> + 'static,
    ) -> Part {
        let columns = std::mem::take(&mut self.columns);
        let array = StoredArray::new(self.len, columns.len(), 1, move |rows, values| {
            fetch(&self, rows, values)
        });
        Part { name: name.to_owned(), columns, rows: Box::new(array) }
    }

    /// The numbers start at the byte `start` of the file.
    pub(super) fn fetch(
        &self,
        file: &File,
        start: u64,
        rows: Range<usize>,
        values: &mut [f64],
    ) -> Result<()> {
        let read = |offset: usize, len: usize| -> Result<Vec<u8>> {
            let mut bytes = memory::filled(len, 0, "rows of an array")?;
            file.read_exact_at(&mut bytes, start + offset as u64).map_err(unreadable)?;
            Ok(bytes)
        };
        let width = self.cells.len();
        if self.is_column_major {
            for (column, (element, offset)) in self.cells.iter().enumerate() {
                let size = element.bytes;
                let bytes = read(offset * self.len + rows.start * size, rows.len() * size)?;
                let targets = values[column..].iter_mut().step_by(width);
                targets.zip(bytes.chunks(size)).for_each(|(value, it)| *value = element.read(it));
            }
            return Ok(());
        }
        let bytes = read(rows.start * self.row_bytes, rows.len() * self.row_bytes)?;
        for (row, bytes) in values.chunks_mut(width).zip(bytes.chunks(self.row_bytes)) {
            for (value, (element, offset)) in row.iter_mut().zip(&self.cells) {
                *value = element.read(&bytes[*offset..][..element.bytes]);
            }
        }
        Ok(())
    }
}

impl Element {
    /// From a code such as `<f8`. Python objects have no size, and are never unpickled.
    fn parse(code: &str) -> Option<Self> {
        use bytemuck::pod_read_unaligned as read;

        let (order, kind, count) = (code.get(..1)?, code.get(1..2)?, code.get(2..)?);
        let count = usize::from(count.parse::<u16>().ok()?);
        let convert: Option<fn(&[u8]) -> f64> = match (kind, count) {
            ("f", 8) => Some(read),
            ("f", 4) => Some(|bytes| read::<f32>(bytes).into()),
            ("i", 8) => Some(|bytes| read::<i64>(bytes) as f64),
            ("i", 4) => Some(|bytes| read::<i32>(bytes).into()),
            ("u", 8) => Some(|bytes| read::<u64>(bytes) as f64),
            ("u", 4) => Some(|bytes| read::<u32>(bytes).into()),
            ("f" | "i" | "u" | "c", _) => return None,
            _ => None,
        };
        let bytes = if kind == "U" { count * BYTES_PER_UNICODE_CHARACTER } else { count };
        Some(Self { bytes, is_big_endian: order == ">", convert })
    }

    fn read(&self, stored: &[u8]) -> f64 {
        let mut buffer = [0; size_of::<f64>()];
        let bytes = &mut buffer[..stored.len()];
        bytes.copy_from_slice(stored);
        if self.is_big_endian {
            bytes.reverse();
        }
        self.convert.map_or(f64::NAN, |convert| convert(bytes))
    }
}

fn read_header(input: &mut impl Read) -> Result<Header> {
    let mut lead = [0; SIGNATURE.len() + 2];
    input.read_exact(&mut lead).map_err(unreadable)?;
    let mut len = [0; size_of::<u32>()];
    let is_version_1 = lead[SIGNATURE.len()] == 1;
    let len_bytes = if is_version_1 { size_of::<u16>() } else { size_of::<u32>() };
    input.read_exact(&mut len[..len_bytes]).map_err(unreadable)?;
    let len = u32::from_le_bytes(len);
    if !lead.starts_with(SIGNATURE) {
        return Err(truncated("it does not start as a NumPy array does"));
    }
    ensure!(
        len <= MAX_HEADER_BYTES,
        Format,
        "its NumPy header has {len} bytes, and the limit is {MAX_HEADER_BYTES}; save a plain array \
         of floats"
    );
    let mut text = vec![0; len as usize];
    input.read_exact(&mut text).map_err(unreadable)?;

    let header = as_toml(&String::from_utf8_lossy(&text)).parse::<toml::Value>();
    header.ok().and_then(|header| header.try_into().ok()).ok_or_else(|| {
        Error::Format("its NumPy header cannot be read; save a plain array of floats".into())
    })
}

/// The header is a Python dictionary, which differs from a TOML table only between its strings.
fn as_toml(header: &str) -> String {
    let spellings = [(":", "="), ("(", "["), (")", "]"), ("True", "true"), ("False", "false")];
    let mut pieces: Vec<String> = header.trim().split('\'').map(String::from).collect();
    for piece in pieces.iter_mut().step_by(2) {
        for (python, toml) in spellings {
            *piece = piece.replace(python, toml);
        }
    }
    pieces.join("'")
}
