//! What the files and folders of a config hold, judged by names and headers alone.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::hdf5::{self, Contents};
use super::location::Location;
use super::{hitran, kta, names, nemesis_cia};
use crate::error::{Error, Result, ensure};

const EXO_TRANSMIT_PREFIX: &str = "opac";
/// Exo_Transmit keeps this beside its gases, in another layout.
const EXO_TRANSMIT_CIA: &str = "opaccia.dat";
/// What some writers store when they were not told the gas.
const PLACEHOLDER_GASES: [&str; 3] = ["", "none", "unknown"];
const KINDS: &str = "HDF5 with `xsecarr` or `kcoeff` (.h5, .hdf5), NEMESIS (.kta, .tab), HITRAN \
                     (.cia) or Exo_Transmit (opac*.dat)";

#[derive(Clone, Copy)]
pub(super) enum GasFormat {
    Hdf5,
    Kta,
    ExoTransmit,
}

#[derive(Clone, Copy)]
pub(super) enum CiaFormat {
    Hitran,
    Nemesis { pair: usize },
}

/// The table of one gas or pair.
pub(super) struct Entry<Format> {
    pub path: PathBuf,
    pub format: Format,
    /// The gas or pair, from the header or else the file's name.
    pub name: String,
    /// What is wrong with the header.
    pub damage: Option<Error>,
}

#[derive(Default)]
pub(super) struct Survey {
    pub gases: Vec<Entry<GasFormat>>,
    pub pairs: Vec<Entry<CiaFormat>>,
    /// Canonical paths, so that a file that is reached twice counts once.
    added: HashSet<PathBuf>,
}

impl Survey {
    /// Adds a file, or the files directly inside a folder.
    pub(super) fn add(&mut self, path: &Path) -> Result<()> {
        let failed = |cause| Error::io("read", path, &cause);
        if !fs::metadata(path).map_err(failed)?.is_dir() {
            ensure!(
                self.add_file(path),
                Format,
                "\"{}\" is not an opacity file; it must be {KINDS}",
                path.display()
            );
            return Ok(());
        }

        let listing = fs::read_dir(path).map_err(failed)?.map(|entry| Ok(entry?.path()));
        let mut files: Vec<_> = listing.collect::<Result<_, _>>().map_err(failed)?;
        files.sort();
        let mut holds_tables = false;
        for file in files.iter().filter(|file| !file_name(file).starts_with('.')) {
            holds_tables |= self.add_file(file);
        }
        // Falling back on the built-in set would hide a wrong folder.
        ensure!(
            holds_tables,
            Config,
            "the folder \"{}\" holds no opacity file, and sub-folders are not searched; a file \
             must be {KINDS}",
            path.display()
        );
        Ok(())
    }

    /// Whether it is an opacity file, sound or damaged.
    fn add_file(&mut self, path: &Path) -> bool {
        // Opening a pipe would wait for ever. A broken link goes on, to be reported as damaged.
        if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
            return false;
        }
        let canonical = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let is_table = self.added.contains(&canonical) || self.add_by_extension(path);
        if is_table {
            self.added.insert(canonical);
        }
        is_table
    }

    fn add_by_extension(&mut self, path: &Path) -> bool {
        let location = Location::File(path.to_owned());
        let name = file_name(path);
        let lower_name = name.to_ascii_lowercase();
        match lower_name.rsplit_once('.').map(|(_, extension)| extension) {
            Some("h5" | "hdf5") => match hdf5::contents(path) {
                Ok(Contents::Unrelated) => return false,
                Ok(Contents::Table { gas_name }) => {
                    self.add_gas(path, GasFormat::Hdf5, Ok(gas_name.as_deref()));
                }
                Err(damage) => self.add_gas(path, GasFormat::Hdf5, Err(damage)),
            },
            Some("kta") => self.add_gas(path, GasFormat::Kta, kta::gas(&location)),
            Some("dat")
                if lower_name.starts_with(EXO_TRANSMIT_PREFIX)
                    && lower_name != EXO_TRANSMIT_CIA =>
            {
                let gas_name = name[EXO_TRANSMIT_PREFIX.len()..].trim_start_matches('_');
                self.add_gas(path, GasFormat::ExoTransmit, Ok(Some(gas_name)));
            }
            Some("cia") => {
                let stated = hitran::pair(&location);
                let damage = stated.as_ref().err().cloned();
                let pair = stated.unwrap_or_else(|_| names::pair(&name).to_owned());
                self.pairs.push(Entry::new(path, CiaFormat::Hitran, pair, damage));
            }
            Some("tab") => {
                for (pair, name) in nemesis_cia::PAIRS.into_iter().enumerate() {
                    let format = CiaFormat::Nemesis { pair };
                    self.pairs.push(Entry::new(path, format, name.to_owned(), None));
                }
            }
            _ => return false,
        }
        true
    }

    fn add_gas(&mut self, path: &Path, format: GasFormat, stated: Result<Option<&str>>) {
        let is_known = |gas: &String| !PLACEHOLDER_GASES.contains(&gas.to_lowercase().as_str());
        let stated_gas = stated.clone().ok().flatten().map(names::formula).filter(is_known);
        let gas = stated_gas.unwrap_or_else(|| names::formula(&file_name(path)));
        self.gases.push(Entry::new(path, format, gas, stated.err()));
    }
}

impl<Format> Entry<Format> {
    fn new(path: &Path, format: Format, name: String, damage: Option<Error>) -> Self {
        let damage = damage.map(|error| error.in_file(path));
        Self { path: path.to_owned(), format, name, damage }
    }

    pub(super) fn location(&self) -> Location {
        Location::File(self.path.clone())
    }
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
