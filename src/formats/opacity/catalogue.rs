//! Finds the table of a gas or a pair, among a config's files or in the built-in set.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::builtin::{self, Embedded};
use super::cia::CiaTable;
use super::names::{gas_key, pair_key};
use super::survey::{CiaFormat, Entry, GasFormat, Survey};
use super::table::GasTable;
use super::{exo_transmit, hdf5, hitran, kta, nemesis_cia};
use crate::error::{Error, Result};

const BUILTIN_SET: &str = "the built-in set";

/// The files that a config names.
pub(crate) struct Catalogue {
    paths: Vec<PathBuf>,
    survey: Survey,
    kta_pressure_unit_pa: f64,
}

impl Catalogue {
    /// Each path is a file, or a folder whose sub-folders are ignored. Only headers are read.
    ///
    /// NEMESIS takes the pressures of a `.kta` file as atm and TauREx as bar, so the caller gives
    /// their unit. It does not apply to the built-in set.
    pub(crate) fn open(paths: &[PathBuf], kta_pressure_unit_pa: f64) -> Result<Self> {
        let mut survey = Survey::default();
        paths.iter().try_for_each(|path| survey.add(path))?;
        Ok(Self { paths: paths.to_vec(), survey, kta_pressure_unit_pa })
    }

    /// The gases come from the built-in set only if the paths hold no gas at all.
    pub(crate) fn gas(&self, gas: &str) -> Result<GasTable> {
        let entries = &self.survey.gases;
        if entries.is_empty() {
            let embedded = find_embedded(&builtin::GASES, gas, gas_key);
            let held = || builtin::GASES.iter().map(|&(gas, _)| gas);
            return builtin::gas(embedded.ok_or_else(|| no_table(gas, BUILTIN_SET, held(), &[]))?);
        }
        let Some(entry) = find_entry(entries, gas, gas_key)? else {
            let damage: Vec<_> = entries.iter().filter_map(|entry| entry.damage.as_ref()).collect();
            return Err(no_table(gas, &self.quoted_paths(), sound_names(entries), &damage));
        };
        let location = entry.location();
        GasTable::open(gas, &location, || match entry.format {
            GasFormat::Hdf5 => hdf5::open(&entry.path),
            GasFormat::Kta => kta::open(&location, self.kta_pressure_unit_pa),
            GasFormat::ExoTransmit => exo_transmit::open(&location),
        })
    }

    /// A pair, such as `H2-He` or `He-H2`, comes from the paths or else from the built-in set.
    pub(crate) fn cia(&self, pair: &str) -> Result<CiaTable> {
        let entries = &self.survey.pairs;
        if let Some(entry) = find_entry(entries, pair, pair_key)? {
            let location = entry.location();
            return CiaTable::read(&location, || match entry.format {
                CiaFormat::Hitran => hitran::read(&location, pair),
                CiaFormat::Nemesis { pair } => nemesis_cia::read(&entry.path, pair),
            });
        }
        // A damaged file may be the one that was meant, unless it is named for another pair.
        let mut unidentified = entries.iter().filter(|entry| !entry.name.contains('-'));
        if let Some(damage) = unidentified.find_map(|entry| entry.damage.clone()) {
            return Err(damage);
        }
        let Some(embedded) = find_embedded(&builtin::PAIRS, pair, pair_key) else {
            let held = sound_names(entries).chain(builtin::PAIRS.iter().map(|&(pair, _)| pair));
            return Err(Error::Config(format!(
                "there is no collision-induced absorption for {pair}, only for {}; add its HITRAN \
                 .cia file to `model.opacities`",
                listed(held)
            )));
        };
        builtin::cia(embedded)
    }

    fn quoted_paths(&self) -> String {
        let quoted = self.paths.iter().map(|path| format!("\"{}\"", path.display()));
        quoted.collect::<Vec<_>>().join(", ")
    }
}

fn find_embedded<'a>(
    set: &'a [Embedded],
    wanted: &str,
    key: fn(&str) -> String,
) -> Option<&'a Embedded> {
    set.iter().find(|(name, _)| key(name) == key(wanted))
}

/// The one entry for `wanted`, if there is any.
fn find_entry<'a, Format>(
    entries: &'a [Entry<Format>],
    wanted: &str,
    key: fn(&str) -> String,
) -> Result<Option<&'a Entry<Format>>> {
    let mut found = entries.iter().filter(|entry| key(&entry.name) == key(wanted));
    match (found.next(), found.next()) {
        (Some(one), Some(other)) => Err(Error::Config(format!(
            "both {} and {} hold {wanted}; list the files that you want in `model.opacities`, one \
             for each gas or pair",
            one.location(),
            other.location()
        ))),
        (only, _) => Ok(only),
    }
}

fn sound_names<Format>(entries: &[Entry<Format>]) -> impl Iterator<Item = &str> {
    entries.iter().filter(|entry| entry.damage.is_none()).map(|entry| entry.name.as_str())
}

fn listed<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let names = Vec::from_iter(names.collect::<BTreeSet<_>>());
    if names.is_empty() { "none".to_owned() } else { names.join(", ") }
}

fn no_table<'a>(
    gas: &str,
    place: &str,
    held: impl Iterator<Item = &'a str>,
    damage: &[&Error],
) -> Error {
    let notes = damage.iter().map(|error| format!(". A file could not be read: {error}"));
    Error::Config(format!(
        "there is no table for {gas} in {place} (gases there: {}); add its file to \
         `model.opacities`, or list it in `model.without_table` if it absorbs nothing{}",
        listed(held),
        notes.collect::<String>()
    ))
}
