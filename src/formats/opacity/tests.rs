//! The readers, through the catalogue.

use rand::{Rng, SeedableRng};

use super::fixtures::*;
use super::{Catalogue, CiaTable, GasTable};
use crate::error::{Error, Result};
use crate::numerics::random::Stream;

/// The fixtures' k-table as h5py writes it: f32, gzip, and metadata without checksums.
const H5PY_K_TABLE: &[u8] = include_bytes!("../../../tests/data/opacity/h5py.ktable.h5");
const K_TABLE: Hdf5 = Hdf5 { is_k_table: true, ..EXOMOL };
const F32_TOLERANCE: f64 = 1e-7;

fn assert_close(actual: &[f64], expected: &[f64]) {
    let is_close = |(one, other): (&f64, &f64)| (one - other).abs() <= F32_TOLERANCE * other.abs();
    let agree = actual.len() == expected.len() && actual.iter().zip(expected).all(is_close);
    assert!(agree, "{actual:?} is not {expected:?}");
}

fn water_in_every_format() -> Vec<(&'static str, Vec<u8>)> {
    let si = Hdf5 { pressure_unit: (Some("Pa"), 1.0), value_unit: (Some("m^2"), 1.0), ..EXOMOL };
    let fortran_text = exo_transmit().replace('e', "D").replace('\n', "\r\n\r\n");
    vec![
        ("table.h5", EXOMOL.bytes()),
        ("table.HDF5", si.bytes()),
        ("table.h5", Hdf5 { pressure_unit: (Some("atm"), 101_325.0), ..K_TABLE }.bytes()),
        ("1H2-16O__list.h5", Hdf5 { gas_name: None, is_compressed: true, ..EXOMOL }.bytes()),
        ("h2o.h5", Hdf5 { gas_name: Some("unknown"), descends: true, ..EXOMOL }.bytes()),
        ("table.h5", Hdf5 { is_compressed: true, descends: true, ..K_TABLE }.bytes()),
        ("table.h5", H5PY_K_TABLE.to_vec()),
        ("table.kta", kta(1, false)),
        ("H2O_regular.kta", kta(0, true)),
        ("opacH2O.dat", exo_transmit().into_bytes()),
        ("opacH2O_saved.dat", format!("\u{feff}{fortran_text}").into_bytes()),
    ]
}

/// Opens the file as water and reads all of it.
fn load_water(name: &str, bytes: &[u8]) -> Result<GasTable> {
    let folder = Folder::with(&[(name, bytes)]);
    let table = folder.catalogue()?.gas("H2O")?;
    let rows = rows(&table, 0..table.pressures_pa.len(), 0..table.wavenumbers_per_cm.len())?;
    assert!(rows.values().flatten().all(|value| value.is_finite() && *value >= 0.0));
    Ok(table)
}

fn load_cia(name: &str, bytes: impl AsRef<[u8]>, pair: &str) -> Result<CiaTable> {
    Folder::with(&[(name, bytes.as_ref())]).catalogue()?.cia(pair)
}

#[track_caller]
fn assert_refused<T>(outcome: Result<T>, parts: &[&str]) -> Error {
    let error = outcome.err().expect("it should be refused");
    assert!(parts.iter().all(|part| error.to_string().contains(part)), "{error}");
    error
}

fn with_word(mut bytes: Vec<u8>, index: usize, word: [u8; 4]) -> Vec<u8> {
    bytes.as_chunks_mut().0[index] = word;
    bytes
}

#[test]
fn every_format_unit_and_order_gives_the_same_slices() {
    for (name, bytes) in water_in_every_format() {
        let folder = Folder::with(&[(name, &bytes)]);
        let table = folder.catalogue().unwrap().gas("H2O").unwrap();
        assert_close(&table.pressures_pa, &PRESSURES_PA);
        assert_close(&table.temperatures_k, &TEMPERATURES_K);
        assert_close(&table.wavenumbers_per_cm, &WAVELENGTHS_UM.map(|um| 1e4 / um));
        assert!(table.g_weights.as_ref().is_none_or(|weights| weights == &WEIGHTS));
        let g_count = table.g_weights.as_ref().map_or(1, Vec::len);

        for (pressures, points) in [(0..3, 0..5), (1..3, 1..3), (0..1, 3..5), (1..2, 2..2)] {
            let rows = rows(&table, pressures.clone(), points.clone()).unwrap();
            assert_eq!(rows.len(), pressures.len() * TEMPERATURES_K.len());
            for ((pressure, temperature), values) in rows {
                let at = |point| (0..g_count).map(move |g| (point, g));
                let value = |(point, g)| cross_section_m2(pressure, temperature, point, g);
                assert!(pressures.contains(&pressure));
                assert_close(&values, &Vec::from_iter(points.clone().flat_map(at).map(value)));
            }
        }
    }
}

#[test]
fn channel_edges_are_given_only_if_the_file_states_them() {
    let edges = |name, bytes: Vec<u8>| load_water(name, &bytes).unwrap().channel_edges_per_cm;
    for descends in [false, true] {
        let stated = edges("a.h5", Hdf5 { descends, ..K_TABLE }.bytes()).unwrap();
        assert_eq!(stated[..2], [[3000.0, 3600.0], [3600.0, 4400.0]]);
    }
    assert_close(&edges("a.h5", H5PY_K_TABLE.to_vec()).unwrap()[0], &[1e4 / 3.125, 1e4 / 2.875]);
    assert_close(&edges("a.kta", kta(1, true)).unwrap()[0], &[1e4 / 3.25, 1e4 / 2.75]);
    assert_eq!(edges("a.kta", kta(1, false)), None);
    assert_eq!(edges("a.h5", EXOMOL.bytes()), None);
}

#[test]
fn bad_tables_are_refused_with_the_file_and_the_cause() {
    let float = |index, value: f32| with_word(kta(1, true), index, value.to_le_bytes());
    let integer = |index, value: i32| with_word(kta(1, true), index, value.to_le_bytes());
    let text = |from, to| exo_transmit().replacen(from, to, 1).into_bytes();
    let cases = [
        ("H2O.h5", Hdf5 { pressure_unit: (None, 1.0), ..EXOMOL }.bytes(), "`p` states no unit"),
        ("H2O.h5", Hdf5 { value_unit: (Some("cm^2/g"), 1.0), ..EXOMOL }.bytes(), "\"cm^2/g\""),
        ("H2O.h5", Hdf5 { value_unit: (Some("m^2"), -1.0), ..EXOMOL }.bytes(), "is -1e-25 m^2"),
        ("H2O.h5", b"<html>Not found</html>".to_vec(), "cannot be read as HDF5"),
        ("H2O.kta", integer(0, 5), "inside its header"),
        ("H2O.kta", integer(1, i32::MAX), "2147483647 channels"),
        ("H2O.kta", integer(1, 1 << 24), "truncated"),
        ("H2O.kta", integer(6, -4), "rectangular"),
        ("H2O.kta", float(2, 4000.0), "cannot be micrometres"),
        ("H2O.kta", float(12, 0.5), "sum to 0.75"),
        ("H2O.kta", float(16, 0.0), "pressures is 0.0"),
        ("H2O.kta", float(20, 300.0), "repeat or are out of order"),
        ("H2O.kta", float(26, f32::NAN), "300 K and 10000.000 cm^-1 is NaN"),
        ("opacH2O.dat", text("1e-6", "1.0"), "line 3 should hold one wavelength in m"),
        ("opacH2O.dat", text("-1 ", ""), "line 4 should hold a label and 4 values"),
        ("opacH2O.dat", text("3e2", "T"), "line 1 has \"T\""),
    ];
    for (name, bytes, cause) in cases {
        let error = assert_refused(load_water(name, &bytes), &[name, cause]);
        assert!(matches!(error, Error::Format(_)));
    }
}

#[test]
fn a_chunk_that_claims_gigabytes_is_refused_before_it_is_read() {
    // A node of the chunk index: its signature and type, 19 more bytes, then the first size.
    let node = H5PY_K_TABLE.array_windows().position(|bytes| bytes == b"TREE\x01").unwrap();
    let mut bytes = H5PY_K_TABLE.to_vec();
    bytes[node + 24..][..4].copy_from_slice(&4_000_000_000_u32.to_le_bytes());
    assert_refused(load_water("a.h5", &bytes), &["a chunk of `kcoeff` has an impossible size"]);
}

#[test]
fn a_truncated_binary_file_is_always_refused() {
    let mut random = Stream::seed_from_u64(1);
    for (name, bytes) in [("H2O.h5", H5PY_K_TABLE.to_vec()), ("H2O.kta", kta(1, false))] {
        for _ in 0..100 {
            let kept = &bytes[..random.random_range(0..bytes.len())];
            assert!(matches!(assert_refused(load_water(name, kept), &[name]), Error::Format(_)));
        }
    }
}

#[test]
fn a_damaged_file_loads_or_is_refused_as_such() {
    let mut random = Stream::seed_from_u64(2);
    let blocks = [200.0, 300.0].map(|kelvin| hitran("H2-H2", kelvin, &[(10.0, 1.0), (20.0, 2.0)]));
    let mut files = water_in_every_format();
    files.push(("H2-H2.cia", blocks.concat().into_bytes()));
    for (name, bytes) in files {
        for _ in 0..60 {
            let mut damaged = bytes.clone();
            damaged[random.random_range(0..bytes.len())] = random.random();
            if random.random_bool(0.2) {
                damaged.truncate(random.random_range(0..bytes.len()));
            }
            let error = match name {
                "H2-H2.cia" => load_cia(name, &damaged, "H2-H2").err(),
                _ => load_water(name, &damaged).err(),
            };
            assert!(matches!(error, None | Some(Error::Format(_) | Error::Config(_))), "{error:?}");
        }
    }
}

#[test]
fn the_built_in_set_has_its_channels_and_pressures_in_atm() {
    let catalogue = Catalogue::open(&[], PA_PER_BAR).unwrap();
    for gas in ["H2O", "CO", "CO2", "CH4"] {
        let table = catalogue.gas(gas).unwrap();
        assert_eq!((table.gas.as_str(), table.origin.as_str()), (gas, "the built-in table"));
        assert!((table.pressures_pa[19] / 101_325e2 - 1.0).abs() < 1e-5);
        let edges = table.channel_edges_per_cm.as_ref().unwrap();
        let middles = edges.iter().map(|[low, high]| 2.0 / (1.0 / low + 1.0 / high));
        assert_close(&Vec::from_iter(middles), &table.wavenumbers_per_cm);
        assert_eq!(rows(&table, 0..20, 0..17).unwrap().len(), 400);
    }
    for &(gas, bytes) in &super::builtin::GASES {
        let location = super::location::Location::Builtin(bytes);
        assert_eq!(super::kta::gas(&location), Ok(Some(gas)));
    }

    // HITRAN's own file has 3.243e-45 cm⁵ at 200 K and 4300 cm⁻¹.
    let hydrogen = catalogue.cia("H2-H2").unwrap();
    assert_eq!((hydrogen.temperatures_k[0], hydrogen.wavenumbers_per_cm[428]), (200.0, 4300.0));
    assert!((hydrogen.values_m5[[0, 428]] / 3.243e-55 - 1.0).abs() < 1e-3);
    assert_eq!(catalogue.cia("He-H2").unwrap().values_m5.dim(), (25, 1499));
    assert_refused(catalogue.gas("NH3"), &["NH3", "built-in set", "CH4, CO, CO2, H2O"]);
    assert_refused(catalogue.cia("N2-N2"), &["N2-N2", "H2-H2, H2-He", "`model.opacities`"]);
}

#[test]
fn files_replace_all_the_built_in_gases_but_only_their_own_pairs() {
    let helium = hitran("He-H2", 200.0, &[(10.0, 1.0)]);
    let pairs = Folder::with(&[("a.cia", helium.as_bytes()), ("README.md", b"notes")]);
    let catalogue = pairs.catalogue().unwrap();
    assert_eq!(catalogue.gas("CO").unwrap().origin, "the built-in table");
    assert_eq!(catalogue.cia("H2-H2").unwrap().temperatures_k.len(), 25);
    assert_eq!(catalogue.cia("H2-He").unwrap().temperatures_k, [200.0]);

    let gases = Folder::with(&[("a.kta", &kta(60, true)), ("b.kta", &kta(62, true))]);
    let place = gases.path().display().to_string();
    let parts = ["table for CO", &place, "Na, TiO", "`model.opacities`", "`model.without_table`"];
    let error = assert_refused(gases.catalogue().unwrap().gas("CO"), &parts);
    assert!(matches!(error, Error::Config(_)));
}

#[test]
fn a_damaged_file_matters_only_if_it_may_be_the_one_wanted() {
    let water = kta(1, true);
    let folder =
        Folder::with(&[("a.kta", &water), ("._a.kta", &water), ("b.h5", b""), ("N2-N2.cia", b"")]);
    let catalogue = folder.catalogue().unwrap();
    assert!(catalogue.gas("H2O").is_ok() && catalogue.cia("H2-H2").is_ok());
    assert_refused(catalogue.gas("CO"), &["no table for CO", "b.h5"]);
    assert_refused(catalogue.cia("N2-N2"), &["N2-N2.cia", "truncated"]);
    assert_refused(load_cia("mine.cia", "", "H2-H2"), &["mine.cia", "truncated"]);
    assert_refused(load_water("mine.kta", b""), &["mine.kta", "truncated"]);
}

#[test]
fn paths_must_be_unambiguous_and_hold_opacities() {
    let folder =
        Folder::with(&[("a.kta", &kta(1, true)), ("b.h5", &EXOMOL.bytes()), ("c.pickle", b"")]);
    let open = |names: &[&str]| {
        let paths = Vec::from_iter(names.iter().map(|name| folder.path().join(name)));
        Catalogue::open(&paths, PA_PER_BAR)
    };
    assert_refused(open(&["."]).unwrap().gas("H2O"), &["both", "a.kta", "b.h5"]);
    assert!(open(&["a.kta", "./a.kta"]).unwrap().gas("H2O").is_ok());
    assert_refused(open(&["c.pickle"]), &["c.pickle", "not an opacity file"]);
    assert!(matches!(assert_refused(open(&["d.h5"]), &["d.h5"]), Error::Io(_)));
    assert_refused(Folder::with(&[("LICENSE", b"")]).catalogue(), &["holds no opacity file"]);
}

#[test]
fn one_band_is_kept_as_it_is() {
    // At these wavenumbers the header's numbers touch.
    let block = |kelvin, value| hitran("eq-H2 -- eq-H2", kelvin, &[(1e4, value), (2e4, -1.0)]);
    let text = block(300.0, 3.0) + &block(200.0, 2.0);
    for text in [text.clone(), text.replace('E', "D").replace('\n', "\r\n\r\n")] {
        let table = load_cia("a.cia", text, "H2-H2").unwrap();
        assert_eq!(table.temperatures_k, [200.0, 300.0]);
        assert_eq!(table.wavenumbers_per_cm, [1e4, 2e4]);
        assert_close(table.values_m5.as_slice().unwrap(), &[2e-55, 0.0, 3e-55, 0.0]);
    }
}

#[test]
fn a_band_is_zero_outside_its_own_range() {
    let blocks = [
        hitran("N2-N2", 100.0, &[(10.0, 1.0), (20.0, 2.0)]),
        hitran("N2-N2", 300.0, &[(10.0, 3.0), (20.0, 6.0)]),
        hitran("N2-N2", 200.0, &[(50.0, 7.0), (60.0, 8.0)]),
        hitran("N2-N2", 100.0, &[(15.0, 9.0)]),
    ];
    let table = load_cia("a.cia", blocks.concat(), "N2-N2").unwrap();
    assert_eq!(table.temperatures_k, [100.0, 200.0, 300.0]);
    assert!(table.wavenumbers_per_cm.is_sorted_by(|before, after| before < after));
    assert_close(&table.wavenumbers_per_cm, &[10., 15., 15., 15., 20., 20., 50., 50., 60.]);
    let expected = ndarray::array![
        [1.0, 1.5, 1.5, 1.5, 2.0, 0.0, 0.0, 0.0, 0.0],
        [2.0, 3.0, 3.0, 3.0, 4.0, 0.0, 0.0, 7.0, 8.0],
        [3.0, 4.5, 4.5, 4.5, 6.0, 0.0, 0.0, 0.0, 0.0],
    ] * 1e-55;
    assert_close(table.values_m5.as_slice().unwrap(), expected.as_slice().unwrap());
}

#[test]
fn bad_cia_files_are_refused_with_the_cause() {
    let clean = hitran("H2-H2", 200.0, &[(10.0, 1.0), (20.0, 2.0)]);
    let cases = [
        (clean.replace("2.000E-45\n", "2.000E-4"), "20 cm^-1 is 2e-4"),
        (clean.replace("2.000E-45", "NaN"), "is NaN"),
        (clean.replace("      2 ", "      3 "), "truncated"),
        (clean.replace("      2 ", "      1 "), "line 3 should be a HITRAN header"),
        (clean.replace("20.0000  2", " 5.0000  2"), "line 3 has the wavenumber 5.0"),
        (clean.clone() + &clean.replace("H2-H2", "H2-He"), "line 4 starts a block of H2-He"),
    ];
    for (text, cause) in cases {
        assert_refused(load_cia("a.cia", text, "H2-H2"), &["a.cia", cause]);
    }
}

#[test]
fn only_the_known_nemesis_cia_table_is_read() {
    let table = load_cia("a.tab", nemesis_cia(200.0), "He-H2").unwrap();
    assert_eq!((table.temperatures_k[3], table.wavenumbers_per_cm[2]), (650.0, 20.0));
    let index = f64::from((2 * 25 + 3) * 9 + 1);
    assert_close(&[table.values_m5[[3, 2]]], &[index * 1e-22 / 2.68675e19_f64.powi(2)]);
    assert_refused(load_cia("a.tab", nemesis_cia(40.0), "H2-H2"), &["a.tab", "wavenumbers"]);
    assert_refused(load_cia("a.tab", &nemesis_cia(200.0)[..999], "H2-H2"), &["truncated"]);
}
