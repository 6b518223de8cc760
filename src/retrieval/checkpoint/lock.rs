//! A file that only one handle of one process may write.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use crate::error::{Error, Result};

/// The lock is the operating system's, so it dies with its process.
pub(super) struct LockedFile {
    pub file: File,
    /// A forked child shares the lock, but must neither use nor undo it.
    process: u32,
}

impl LockedFile {
    /// Makes the file if there is none.
    pub(super) fn open(path: &Path) -> Result<Self> {
        let failed = |cause: io::Error| Error::io("open the checkpoint", path, &cause);
        if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
            return Err(failed(io::Error::other("it is not a regular file")));
        }
        let mut options = File::options();
        let file = options.read(true).write(true).create(true).open(path).map_err(failed)?;
        // Some cluster file systems have no locks. There, a journal's length betrays a rival.
        let is_taken = matches!(file.try_lock(), Err(TryLockError::WouldBlock));
        // The holder may have renamed a new file over this one, and so let go of it.
        let is_replaced =
            fs::metadata(path).map_err(failed)?.ino() != file.metadata().map_err(failed)?.ino();
        if is_taken || is_replaced {
            return Err(Error::Locked(format!(
                "the checkpoint \"{}\" is in use by another retrieval; wait for it or free it, or \
                 give this one its own retrieval.checkpoint",
                path.display()
            )));
        }
        Ok(Self { file, process: std::process::id() })
    }

    pub(super) fn is_inherited(&self) -> bool {
        self.process != std::process::id()
    }
}

impl Drop for LockedFile {
    fn drop(&mut self) {
        // Closing would not be enough while a forked child has the file open.
        if !self.is_inherited() {
            let _ = self.file.unlock();
        }
    }
}
