//! The zip archives that `torch.save` writes, whose entries are not compressed.
//!
//! The `zip` crate cannot be told a limit on the entries, and aborts if it finds no memory for as
//! many as a file claims. Here a count of 16 bits bounds them.

use std::collections::BTreeMap;

use super::cursor::Cursor;
use super::damaged;
use crate::error::{Result, ensure};

pub(super) const ENTRY_SIGNATURE: &[u8] = b"PK\x03\x04";
const DIRECTORY_SIGNATURE: &[u8] = b"PK\x01\x02";
const END_SIGNATURE: &[u8] = b"PK\x05\x06";
/// The end record, with the longest comment.
const MAX_END_BYTES: usize = 22 + u16::MAX as usize;
const STORED: usize = 0;

/// The place and size of a field, from the start of its record.
type Field = (usize, usize);
const END_ENTRY_COUNT: Field = (10, 2);
const END_DIRECTORY_OFFSET: Field = (16, 4);
const METHOD: Field = (10, 2);
const CHECKSUM: Field = (16, 4);
const STORED_LEN: Field = (20, 4);
const NAME_LEN: Field = (28, 2);
const EXTRA_LEN: Field = (30, 2);
const COMMENT_LEN: Field = (32, 2);
const ENTRY_OFFSET: Field = (42, 4);
const DIRECTORY_RECORD_BYTES: usize = 46;
const ENTRY_NAME_LEN: Field = (26, 2);
const ENTRY_EXTRA_LEN: Field = (28, 2);
const ENTRY_RECORD_BYTES: usize = 30;

/// The contents of each entry, by its name below the archive's one folder.
pub(super) fn entries(file: &[u8]) -> Result<BTreeMap<&[u8], &[u8]>> {
    let tail = &file[file.len().saturating_sub(MAX_END_BYTES)..];
    let end = tail.windows(END_SIGNATURE.len()).rposition(|bytes| bytes == END_SIGNATURE);
    let end = &tail[end.ok_or_else(|| damaged("its zip archive has no end"))?..];

    let mut directory = Cursor::at(file, read(end, END_DIRECTORY_OFFSET)?)?;
    let (mut entries, mut total_len) = (BTreeMap::new(), 0);
    for _ in 0..read(end, END_ENTRY_COUNT)? {
        let record = take_record(&mut directory, DIRECTORY_SIGNATURE, DIRECTORY_RECORD_BYTES)?;
        let name = directory.take(read(record, NAME_LEN)?)?;
        directory.take(read(record, EXTRA_LEN)? + read(record, COMMENT_LEN)?)?;
        ensure!(
            read(record, METHOD)? == STORED,
            Format,
            "a compressed zip archive, which torch.save does not write; unzip it, and import the \
             .pt file inside"
        );

        let mut entry = Cursor::at(file, read(record, ENTRY_OFFSET)?)?;
        let header = take_record(&mut entry, ENTRY_SIGNATURE, ENTRY_RECORD_BYTES)?;
        entry.take(read(header, ENTRY_NAME_LEN)? + read(header, ENTRY_EXTRA_LEN)?)?;
        let contents = entry.take(read(record, STORED_LEN)?)?;
        total_len += contents.len();
        if total_len > file.len() {
            return Err(damaged("its zip entries overlap"));
        }
        // PyTorch can be told to leave the checksums at zero.
        if ![0, crc32fast::hash(contents) as usize].contains(&read(record, CHECKSUM)?) {
            return Err(damaged("a checksum does not match"));
        }
        let folder_len = name.iter().position(|&byte| byte == b'/').map_or(0, |slash| slash + 1);
        entries.insert(&name[folder_len..], contents);
    }
    Ok(entries)
}

fn take_record<'a>(cursor: &mut Cursor<'a>, signature: &[u8], len: usize) -> Result<&'a [u8]> {
    let record = Some(cursor.take(len)?).filter(|record| record.starts_with(signature));
    record.ok_or_else(|| damaged("a zip record is not where it should be"))
}

fn read(record: &[u8], (offset, len): Field) -> Result<usize> {
    Cursor::at(record, offset)?.number(len)
}
