//! The hidden file in which an atomic write is prepared.
//!
//! A path's drafts have numbered names, and a writer takes the first that is free. So it finds
//! those that a kill left behind without listing their folder, which may be large.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A draft with no lock is spared for so long after its last change: its writer may be about to
/// lock it.
const GRACE: Duration = Duration::from_secs(60);
/// So many names are always looked at, since a writer that finishes leaves a gap in them.
const LEAST_NAMES: usize = 4;
/// It names the running kernel. The locks of some cluster file systems are not seen from other
/// nodes, so each has names of its own, and leaves the others' drafts alone.
const BOOT_ID: &str = "/proc/sys/kernel/random/boot_id";

/// It is locked while it lives, and dropping it removes it.
pub(super) struct DraftFile {
    pub file: File,
    name: PathBuf,
}

impl DraftFile {
    /// A new one, in the folder of `target`. The abandoned drafts of that path are removed.
    pub(super) fn beside(target: &Path) -> io::Result<Self> {
        let name_of = names_beside(target);
        let is_wanted = |&number: &usize| number < LEAST_NAMES || name_of(number).exists();
        (0..).take_while(is_wanted).for_each(|number| remove_if_abandoned(&name_of(number)));
        let mut number = 0;
        loop {
            let name = name_of(number);
            match File::create_new(&name) {
                Ok(file) => {
                    // Where there are no locks, no draft counts as abandoned.
                    let _ = file.try_lock();
                    return Ok(Self { file, name });
                }
                Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => number += 1,
                Err(cause) => return Err(cause),
            }
        }
    }

    pub(super) fn replace(self, target: &Path) -> io::Result<()> {
        if !self.has_its_name()? {
            return Err(io::Error::other("another process is writing it too"));
        }
        fs::rename(&self.name, target)
    }

    /// Once it is renamed or removed, the name may be another writer's.
    fn has_its_name(&self) -> io::Result<bool> {
        Ok(self.name.symlink_metadata()?.ino() == self.file.metadata()?.ino())
    }
}

impl Drop for DraftFile {
    fn drop(&mut self) {
        if self.has_its_name().unwrap_or(false) {
            let _ = fs::remove_file(&self.name);
        }
    }
}

/// A checksum stands for the target's name, which may be too long to add to.
fn names_beside(target: &Path) -> impl Fn(usize) -> PathBuf {
    let checksum = crc32fast::hash(target.file_name().unwrap_or_default().as_encoded_bytes());
    let node = crc32fast::hash(&fs::read(BOOT_ID).unwrap_or_default());
    move |number| {
        target.with_file_name(format!(".exoflow-draft-{checksum:08x}-{node:08x}-{number}"))
    }
}

/// One that cannot be removed does no harm, so that is no error.
fn remove_if_abandoned(name: &Path) {
    let is_idle = || {
        let found = name.symlink_metadata().ok().filter(fs::Metadata::is_file);
        let age = found.and_then(|found| found.modified().ok()?.elapsed().ok());
        age.is_some_and(|age| age > GRACE)
    };
    // It is looked at again under the lock, since a rival may have replaced it by then.
    if is_idle()
        && let Ok(file) = File::options().write(true).open(name)
        && file.try_lock().is_ok()
        && is_idle()
    {
        let _ = fs::remove_file(name);
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::time::SystemTime;

    use super::*;

    fn make_idle(file: &File) {
        file.set_modified(SystemTime::now() - 2 * GRACE).unwrap();
    }

    #[test]
    fn only_idle_drafts_without_a_writer_are_removed() {
        let folder = tempfile::tempdir().unwrap();
        let target = folder.path().join("n".repeat(255));
        let slow = DraftFile::beside(&target).unwrap();
        make_idle(&slow.file);
        let name_of = names_beside(&target);
        for number in 2..=4 {
            let killed = File::create_new(name_of(number)).unwrap();
            if number != 2 {
                make_idle(&killed);
            }
        }

        DraftFile::beside(&target).unwrap().replace(&target).unwrap();
        let left = [0, 1, 2, 3, 4].map(|number| name_of(number).exists());
        assert_eq!(left, [true, false, true, false, false]);
        slow.replace(&target).unwrap();
    }

    #[test]
    fn a_draft_that_lost_its_name_leaves_the_new_owner_alone() {
        let folder = tempfile::tempdir().unwrap();
        let target = folder.path().join("weights");
        let first = DraftFile::beside(&target).unwrap();
        fs::remove_file(&first.name).unwrap();
        let second = DraftFile::beside(&target).unwrap();
        assert!(first.replace(&target).is_err() && !target.exists());
        second.replace(&target).unwrap();
    }

    #[test]
    fn writers_of_one_path_never_mix() {
        let folder = tempfile::tempdir().unwrap();
        let target = folder.path().join("weights");
        let write = |byte: u8| {
            for _ in 0..200 {
                let mut draft = DraftFile::beside(&target).unwrap();
                draft.file.write_all(&[byte; 100]).unwrap();
                draft.replace(&target).unwrap();
                let found = fs::read(&target).unwrap();
                assert_eq!(found, [found[0]; 100]);
            }
        };
        std::thread::scope(|scope| (0..4).for_each(|byte| drop(scope.spawn(move || write(byte)))));
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
