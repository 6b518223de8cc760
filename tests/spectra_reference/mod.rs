//! The spectrum reader on real files, against `tests/data/spectra/real_files.toml`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use exoflow::{Point, Spectrum, SpectrumSource};
use serde::Deserialize;
use toml::Table;

const RELATIVE_TOLERANCE: f64 = 1e-11;
const NETCDF_FILE: &str = "wasp43b/miri_phase_fiducial_combined.h5";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Expected {
    #[serde(default)]
    keys: Table,
    points: usize,
    instruments: usize,
    geometry: Option<String>,
    /// A part of each remark.
    #[serde(default)]
    remarks: Vec<String>,
    sums: [f64; 5],
}

fn real_files() -> BTreeMap<String, Expected> {
    toml::from_str(include_str!("../data/spectra/real_files.toml")).unwrap()
}

fn source(path: &Path, mut keys: Table) -> SpectrumSource {
    keys.insert("file".into(), path.to_str().unwrap().into());
    keys.try_into().unwrap()
}

fn assert_matches(name: &str, spectrum: &Spectrum, expected: &Expected) {
    assert_eq!(spectrum.points.len(), expected.points, "{name}");
    assert_eq!(spectrum.instruments.len(), expected.instruments, "{name}");
    assert_eq!(spectrum.geometry.map(|known| format!("{known:?}")), expected.geometry, "{name}");
    assert_eq!(spectrum.remarks.len(), expected.remarks.len(), "{name}: {:?}", spectrum.remarks);
    for (remark, part) in spectrum.remarks.iter().zip(&expected.remarks) {
        assert!(remark.contains(part), "{name}: {remark}");
    }
    let fields: [fn(&Point) -> f64; 5] = [
        |point| point.wavelength_um,
        |point| point.full_width_um.unwrap_or(0.0),
        |point| point.depth,
        |point| point.sigma_minus,
        |point| point.sigma_plus,
    ];
    for (field, right) in fields.into_iter().zip(expected.sums) {
        let sum: f64 = spectrum.points.iter().map(field).sum();
        assert!((sum - right).abs() <= RELATIVE_TOLERANCE * right, "{name}: {sum}, not {right}");
    }
}

#[test]
fn formats_every_real_spectrum_is_listed() {
    let Some(folder) = super::shared("data/spectra") else { return };
    let entries = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = entries(&folder).filter(|path| path.is_dir()).flat_map(|planet| entries(&planet));
    let names = real_files().into_keys().chain([NETCDF_FILE.into()]);
    let listed: BTreeSet<_> = names.map(|name| folder.join(name)).collect();
    assert_eq!(files.collect::<BTreeSet<_>>(), listed);
}

#[test]
fn formats_real_spectra_load_with_their_keys() {
    let Some(folder) = super::shared("data/spectra") else { return };
    for (name, expected) in real_files() {
        let spectrum = Spectrum::read(&[source(&folder.join(&name), expected.keys.clone())]);
        assert_matches(&name, &spectrum.unwrap(), &expected);
    }
}

#[test]
fn formats_no_real_spectrum_is_misread_with_keys_left_out() {
    let Some(folder) = super::shared("data/spectra") else { return };
    for (name, expected) in real_files() {
        let path = folder.join(&name);
        let all_but_one = expected.keys.keys().map(|key| {
            let mut keys = expected.keys.clone();
            keys.remove(key);
            keys
        });
        for keys in all_but_one.chain([Table::new()]) {
            let is_complete = keys == expected.keys;
            match Spectrum::read(&[source(&path, keys)]) {
                Ok(spectrum) => {
                    assert_matches(&name, &spectrum, &expected);
                    assert!(is_complete, "{name} is listed with a key that it does not need");
                }
                Err(error) => {
                    let message = error.to_string();
                    assert!(!is_complete && message.contains(&name), "{message}");
                    let advice = message.split_once('\n').map_or("", |(_, lines)| lines);
                    assert_eq!(source(&path, advice.parse().unwrap()).file, path);
                }
            }
        }
    }
}

#[test]
fn formats_a_netcdf_spectrum_is_refused() {
    let Some(folder) = super::shared("data/spectra") else { return };
    let error = Spectrum::read(&[source(&folder.join(NETCDF_FILE), Table::new())]).unwrap_err();
    assert!(error.to_string().contains("netCDF"), "{error}");
}
