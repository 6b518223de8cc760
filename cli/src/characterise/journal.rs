//! The fits that are finished, one line of JSON each, so that a run can go on after it was stopped.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};

use super::fit::Fit;

pub struct Journal {
    path: PathBuf,
    /// It is locked while it is open.
    file: Mutex<File>,
}

/// Fits, by the index of their rows.
pub type Fits = BTreeMap<usize, Fit>;

impl Journal {
    /// The journal of a table of results.
    pub fn path_beside(output: &Path) -> PathBuf {
        output.with_added_extension("unfinished")
    }

    /// Whether the file is the journal of the run with this fingerprint.
    pub fn is_of(path: &Path, fingerprint: u64) -> bool {
        let heading = heading(fingerprint);
        let mut start = vec![0; heading.len()];
        let read = File::open(path).and_then(|mut file| file.read_exact(&mut start));
        read.is_ok() && start == heading.as_bytes()
    }

    /// Whether there is a file, with more in it than a heading.
    pub fn holds_work(path: &Path) -> bool {
        fs::metadata(path).is_ok_and(|file| file.len() > heading(0).len() as u64)
    }

    /// With the fits that it holds. Another run's journal is replaced.
    pub fn open(path: &Path, fingerprint: u64) -> Result<(Self, Fits)> {
        let name = path.display();
        let failed = || format!("cannot write \"{name}\"");
        let mut options = File::options();
        let mut file =
            options.read(true).append(true).create(true).open(path).with_context(failed)?;
        // Some cluster file systems have no locks.
        ensure!(
            !matches!(file.try_lock(), Err(TryLockError::WouldBlock)),
            "\"{name}\" is in use by another run; wait for it, or choose another --output"
        );
        let fits = restore(&mut file, &heading(fingerprint)).with_context(failed)?;
        Ok((Self { path: path.to_owned(), file: Mutex::new(file) }, fits))
    }

    pub fn record(&self, row: usize, fit: &Fit) -> exoflow::Result<()> {
        let append = || -> io::Result<()> {
            let line = serde_json::to_string(&(row, fit))? + "\n";
            self.file.lock().unwrap_or_else(PoisonError::into_inner).write_all(line.as_bytes())
        };
        let name = self.path.display();
        append().map_err(|cause| exoflow::Error::Io(format!("cannot write \"{name}\": {cause}")))
    }

    pub fn remove(self) -> Result<()> {
        fs::remove_file(&self.path)
            .with_context(|| format!("cannot remove \"{}\"", self.path.display()))
    }
}

fn heading(fingerprint: u64) -> String {
    format!("{{\"exoflow characterise\":\"{fingerprint:016x}\"}}\n")
}

/// Reads the lines that are whole, and cuts off the rest.
fn restore(file: &mut File, heading: &str) -> io::Result<Fits> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    let mut fits = Fits::new();
    let Some(lines) = bytes.strip_prefix(heading.as_bytes()) else {
        file.set_len(0)?;
        return file.write_all(heading.as_bytes()).map(|()| fits);
    };
    let mut whole_bytes = heading.len();
    for line in lines.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n")) {
        let Ok((row, fit)) = serde_json::from_slice(line) else { break };
        fits.insert(row, fit);
        whole_bytes += line.len();
    }
    file.set_len(whole_bytes as u64)?;
    Ok(fits)
}
