//! From C's pointers and lengths to checked Rust values, and back.

use std::ffi::OsStr;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use libc::c_char;
use ndarray::{ArrayView2, ArrayViewMut2};
use safer_ffi::char_p;

use crate::error::{Error, Result, ensure};
use crate::problem::Quantity;

/// The header spells it `const char *`.
pub(super) type Text<'a> = Option<char_p::char_p_ref<'a>>;

/// Half a terabyte of doubles. A longer length is taken for a mistake, and is never followed.
const MAX_LEN: i64 = 1 << 36;

pub(super) fn required<T>(name: &str, pointer: Option<T>) -> Result<T> {
    pointer.ok_or_else(|| {
        Error::Argument(format!("{name} is null; check that it was made, and has not been freed"))
    })
}

pub(super) fn as_str<'a>(name: &str, text: Text<'a>) -> Result<&'a str> {
    str::from_utf8(required(name, text)?.to_bytes())
        .map_err(|cause| Error::Argument(format!("{name} is not UTF-8 text: {cause}")))
}

pub(super) fn as_path<'a>(name: &str, text: Text<'a>) -> Result<&'a Path> {
    Ok(Path::new(OsStr::from_bytes(required(name, text)?.to_bytes())))
}

pub(super) fn as_index(name: &str, index: i64, count: usize) -> Result<usize> {
    usize::try_from(index).ok().filter(|&index| index < count).ok_or_else(|| {
        Error::Argument(format!("{name} is {index}; there are {count}, counted from 0"))
    })
}

pub(super) fn as_count(name: &str, count: i64) -> Result<usize> {
    usize::try_from(count)
        .map_err(|_| Error::Argument(format!("{name} is {count}; it must not be negative")))
}

pub(super) fn quantity_at(quantities: &[Quantity], index: i64) -> Result<&Quantity> {
    Ok(&quantities[as_index("index", index, quantities.len())?])
}

/// Checks the output before it does the work, and writes it only on success.
pub(super) fn give<T>(
    name: &str,
    out: Option<&mut MaybeUninit<T>>,
    make: impl FnOnce() -> Result<T>,
) -> Result<()> {
    required(name, out)?.write(make()?);
    Ok(())
}

/// Gives a new handle that is a clone of the one called `name`.
pub(super) fn give_copy<T: Clone>(
    name: &str,
    handle: Option<&T>,
    out: Option<&mut MaybeUninit<Box<T>>>,
) -> Result<()> {
    give(&format!("out_{name}"), out, || Ok(Box::new(required(name, handle)?.clone())))
}

/// As [`give`], for two outputs.
pub(super) fn give_pair<T>(
    names: [&str; 2],
    [first, second]: [Option<&mut MaybeUninit<T>>; 2],
    values: [T; 2],
) -> Result<()> {
    let outputs = [required(names[0], first)?, required(names[1], second)?];
    for (out, value) in outputs.into_iter().zip(values) {
        out.write(value);
    }
    Ok(())
}

/// A caller's array. It stays a raw pointer until it is used, because arrays may overlap.
pub(super) struct Array<Pointer> {
    name: &'static str,
    pointer: Pointer,
    len: usize,
    addresses: Range<usize>,
}

pub(super) type Input<T> = Array<*const T>;
pub(super) type Output<T> = Array<*mut T>;

impl<T> Input<T> {
    /// # Safety
    /// Unless it is null, `pointer` must be readable for `len` elements while the result lives.
    pub(super) unsafe fn new(name: &'static str, pointer: *const T, len: i64) -> Result<Self> {
        ensure!(
            (0..=MAX_LEN).contains(&len),
            Argument,
            "the length of {name} is {len}; it must be from 0 to {MAX_LEN} elements"
        );
        let pointer = if len == 0 { std::ptr::dangling() } else { pointer };
        ensure!(!pointer.is_null(), Argument, "{name} is null; give an array of {len} elements");
        ensure!(pointer.is_aligned(), Argument, "{name} is not aligned for its type");
        let len = len as usize;
        let addresses = pointer.addr()..pointer.addr().saturating_add(len * size_of::<T>());
        Ok(Self { name, pointer, len, addresses })
    }

    pub(super) fn slice(&self) -> &[T] {
        // SAFETY: the promise of `new`, and its checks.
        unsafe { std::slice::from_raw_parts(self.pointer, self.len) }
    }

    /// Points of `width` values each. Points of no values count as one.
    pub(super) fn rows(&self, width: usize) -> Result<ArrayView2<'_, T>> {
        Ok(ArrayView2::from_shape((self.count_rows(width)?, width), self.slice())?)
    }
}

impl<T: Copy> Output<T> {
    /// # Safety
    /// Unless it is null, `pointer` must be writable for `len` elements while the result lives.
    pub(super) unsafe fn new(name: &'static str, pointer: *mut T, len: i64) -> Result<Self> {
        // SAFETY: only the checks are used.
        let Array { pointer, len, addresses, .. } =
            unsafe { Input::new(name, pointer.cast_const(), len)? };
        Ok(Self { name, pointer: pointer.cast_mut(), len, addresses })
    }

    /// Copies a finished result, so the array may overlap the inputs that gave it.
    pub(super) fn fill<'a>(self, values: impl IntoIterator<Item = &'a T>)
    where
        T: 'a,
    {
        for (index, &value) in values.into_iter().take(self.len).enumerate() {
            // SAFETY: the promise of `new`; the index is below the length.
            unsafe { self.pointer.add(index).write(value) };
        }
    }

    /// Points of `width` values each, to be written while the arrays at `others` are in use.
    pub(super) fn rows_mut(
        &mut self,
        width: usize,
        others: &[Range<usize>],
    ) -> Result<ArrayViewMut2<'_, T>> {
        let own = self.addresses();
        ensure!(
            others.iter().all(|other| other.end.min(own.end) <= other.start.max(own.start)),
            Argument,
            "{} overlaps another argument; give it its own memory",
            self.name
        );
        let rows = self.count_rows(width)?;
        // SAFETY: the promise of `new`, and no other array is in the way.
        let values = unsafe { std::slice::from_raw_parts_mut(self.pointer, self.len) };
        Ok(ArrayViewMut2::from_shape((rows, width), values)?)
    }
}

impl<Pointer> Array<Pointer> {
    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn addresses(&self) -> Range<usize> {
        self.addresses.clone()
    }

    /// Refuses any length but `rows` points of `width` values.
    pub(super) fn holding(self, rows: usize, width: usize) -> Result<Self> {
        let expected = rows.saturating_mul(width);
        ensure!(
            self.len == expected,
            Argument,
            "{} has {} elements; it must have {expected} ({rows} x {width})",
            self.name,
            self.len
        );
        Ok(self)
    }

    pub(super) fn count_rows(&self, width: usize) -> Result<usize> {
        ensure!(
            self.len.is_multiple_of(width),
            Argument,
            "{} has {} elements; it must hold whole points of {width} values",
            self.name,
            self.len
        );
        Ok(self.len.checked_div(width).unwrap_or(1))
    }
}

/// Copies as much of `text` as fits, with a NUL after it, and reports its full length.
///
/// # Safety
/// Unless it is null, `buffer` must be writable for `buffer_len` bytes.
pub(super) unsafe fn give_text(
    text: &str,
    buffer: *mut c_char,
    buffer_len: i64,
    out_len: Option<&mut MaybeUninit<i64>>,
) -> Result<()> {
    // SAFETY: the caller's promise.
    let buffer = unsafe { Output::new("buffer", buffer.cast::<u8>(), buffer_len)? };
    if let Some(room) = buffer.len().checked_sub(1) {
        let kept = &text.as_bytes()[..text.floor_char_boundary(room)];
        buffer.fill(kept.iter().chain(&[0]));
    }
    if let Some(out_len) = out_len {
        out_len.write(text.len() as i64);
    }
    Ok(())
}
