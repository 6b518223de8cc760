//! Whole files, read within a limit and written atomically.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use super::draft_file::DraftFile;
use crate::error::{Error, Result, ensure};
use crate::numerics::memory;

/// Reads a file of at most `max_bytes`. A device or pipe is cut off there too.
pub(crate) fn read(path: &Path, max_bytes: usize) -> Result<Vec<u8>> {
    let failed = |cause: io::Error| Error::io("read", path, &cause);
    let ensure_within_limit = |len: u64| {
        ensure!(
            len <= max_bytes as u64,
            Format,
            "\"{}\" is larger than the limit of {max_bytes} bytes; check that it is the right file",
            path.display()
        );
        Ok(())
    };

    let file = File::open(path).map_err(failed)?;
    let len = file.metadata().map_err(failed)?.len();
    ensure_within_limit(len)?;
    let mut bytes = Vec::new();
    memory::reserve(&mut bytes, len as usize, "a file's contents")?;
    let mut limited = file.take(max_bytes as u64 + 1);
    limited.read_to_end(&mut bytes).map_err(failed)?;
    ensure_within_limit(bytes.len() as u64)?;
    Ok(bytes)
}

/// Replaces the file at `path`, or leaves it as it was.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    Draft::new(path, |out| out.write_all(bytes))?.commit()
}

/// A whole file on the disk, beside the one that it is to replace. Dropping it removes it.
pub(crate) struct Draft<'a> {
    path: &'a Path,
    target: PathBuf,
    written: DraftFile,
}

impl<'a> Draft<'a> {
    /// Streams what `fill` writes to the disk. It may wrap an [`Error`] in an [`io::Error`].
    pub(crate) fn new(
        path: &'a Path,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Self> {
        let draft = || -> io::Result<Self> {
            // A link is followed, so that the file behind it is the one replaced.
            let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
            let old = fs::metadata(&target).ok();
            if old.as_ref().is_some_and(|old| !old.is_file()) {
                return Err(io::Error::other("it is not a regular file"));
            }
            let written = DraftFile::beside(&target)?;
            if let Some(old) = old {
                written.file.set_permissions(old.permissions())?;
            }
            let mut out = BufWriter::new(&written.file);
            fill(&mut out)?;
            out.into_inner().map_err(io::IntoInnerError::into_error)?.sync_all()?;
            Ok(Self { path, target, written })
        };
        draft().map_err(|cause| {
            cause.downcast().unwrap_or_else(|cause| Error::io("write", path, &cause))
        })
    }

    /// Puts it in its place.
    pub(crate) fn commit(self) -> Result<()> {
        let Self { path, target, written } = self;
        written.replace(&target).map_err(|cause| Error::io("write", path, &cause))
    }
}

/// A file with no name, which is gone once it is closed, however its process ends.
pub(crate) fn scratch(folder: &Path) -> Result<File> {
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    tempfile::tempfile_in(folder).map_err(|cause| Error::io("make a file in", folder, &cause))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_replaces_the_file_and_leaves_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("weights");
        write(&path, b"old").unwrap();
        write(&path, b"newer").unwrap();
        assert_eq!(read(&path, 5).unwrap(), b"newer");
        assert!(matches!(write(folder.path(), b""), Err(Error::Io(_))));
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn an_endless_file_is_refused() {
        assert!(matches!(read(Path::new("/dev/zero"), 1000), Err(Error::Format(_))));
    }
}
