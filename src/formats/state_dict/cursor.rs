//! Reading bytes in order, where running out is an error.

use super::damaged;
use crate::error::Result;

pub(super) struct Cursor<'a> {
    pub rest: &'a [u8],
}

impl<'a> Cursor<'a> {
    pub(super) fn at(bytes: &'a [u8], offset: usize) -> Result<Self> {
        let mut cursor = Self { rest: bytes };
        cursor.take(offset)?;
        Ok(cursor)
    }

    pub(super) fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..len).ok_or_else(|| damaged("it ends early"))
    }

    /// An unsigned little-endian number of at most eight bytes.
    pub(super) fn number(&mut self, len: usize) -> Result<usize> {
        let digits = self.take(len)?.iter().rev();
        Ok(digits.fold(0, |number, &byte| number << u8::BITS | usize::from(byte)))
    }

    /// Bytes that follow their length, which takes `len_bytes`.
    pub(super) fn counted(&mut self, len_bytes: usize) -> Result<&'a [u8]> {
        let len = self.number(len_bytes)?;
        self.take(len)
    }

    pub(super) fn line(&mut self) -> Result<&'a [u8]> {
        let len = self.rest.iter().position(|&byte| byte == b'\n').unwrap_or(self.rest.len());
        Ok(&self.take(len + 1)?[..len])
    }
}
