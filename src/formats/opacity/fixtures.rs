//! One small table, written in each format.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;

use hdf5_pure::{AttrValue, DeflateLevel, FileBuilder};
use tempfile::TempDir;

use super::{Catalogue, GasTable};
use crate::error::Result;

pub(super) const PA_PER_BAR: f64 = 1e5;
pub(super) const PRESSURES_PA: [f64; 3] = [12_500.0, 1e5, 8e5];
pub(super) const TEMPERATURES_K: [f64; 4] = [300.0, 600.0, 900.0, 1500.0];
pub(super) const WAVELENGTHS_UM: [f64; 5] = [3.0, 2.5, 2.0, 1.5, 1.0];
pub(super) const WEIGHTS: [f64; 2] = [0.75, 0.25];

/// Different at every index, with points counted by ascending wavenumber.
pub(super) fn cross_section_m2(pressure: usize, temperature: usize, point: usize, g: usize) -> f64 {
    (1000 * (pressure + 1) + 100 * temperature + 10 * point + g) as f64 * 1e-28
}

pub(super) struct Folder(TempDir);

impl Folder {
    pub(super) fn with(files: &[(&str, &[u8])]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for (name, bytes) in files {
            std::fs::write(folder.path().join(name), bytes).unwrap();
        }
        folder
    }

    pub(super) fn path(&self) -> PathBuf {
        self.0.path().to_owned()
    }

    pub(super) fn catalogue(&self) -> Result<Catalogue> {
        Catalogue::open(&[self.path()], PA_PER_BAR)
    }
}

/// The rows of a slice by pressure and temperature, each of which must be visited once.
pub(super) fn rows(
    table: &GasTable,
    pressures: Range<usize>,
    points: Range<usize>,
) -> Result<BTreeMap<(usize, usize), Vec<f64>>> {
    let mut rows = BTreeMap::new();
    table.read(pressures, points, &mut |pressure, temperature, values| {
        assert!(rows.insert((pressure, temperature), values.to_vec()).is_none());
    })?;
    Ok(rows)
}

#[derive(Clone, Copy)]
pub(super) struct Hdf5 {
    pub gas_name: Option<&'static str>,
    pub pressure_unit: (Option<&'static str>, f64),
    pub value_unit: (Option<&'static str>, f64),
    pub is_k_table: bool,
    pub is_compressed: bool,
    pub descends: bool,
}

pub(super) const EXOMOL: Hdf5 = Hdf5 {
    gas_name: Some("H2O"),
    pressure_unit: (Some("bar"), PA_PER_BAR),
    value_unit: (Some("cm^2/molecule"), 1e-4),
    is_k_table: false,
    is_compressed: false,
    descends: false,
};

impl Hdf5 {
    pub(super) fn bytes(self) -> Vec<u8> {
        let order = |len: usize| -> Vec<_> {
            (0..len).map(|index| if self.descends { len - 1 - index } else { index }).collect()
        };
        let stored =
            |axis: &[f64]| Vec::from_iter(order(axis.len()).iter().map(|&index| axis[index]));
        let mut file = FileBuilder::new();
        let mut add = |name, values: &[f64], unit: Option<&str>| {
            let dataset = file.create_dataset(name).with_f64_data(values);
            if let Some(unit) = unit {
                dataset.set_attr("units", AttrValue::String(unit.to_owned()));
            }
        };
        let wavenumbers = stored(&WAVELENGTHS_UM.map(|wavelength| 1e4 / wavelength));
        add("p", &stored(&PRESSURES_PA.map(|pa| pa / self.pressure_unit.1)), self.pressure_unit.0);
        add("t", &stored(&TEMPERATURES_K), None);
        if self.is_k_table {
            add("bin_centers", &wavenumbers, Some("cm^-1"));
            add("bin_edges", &[3000.0, 3600.0, 4400.0, 5700.0, 8000.0, 13_000.0], None);
            add("weights", &WEIGHTS, None);
        } else {
            add("bin_edges", &wavenumbers, Some("wavenumbers"));
        }

        let (name, rank, g_count) =
            if self.is_k_table { ("kcoeff", 4, WEIGHTS.len()) } else { ("xsecarr", 3, 1) };
        let mut values = Vec::new();
        for pressure in order(PRESSURES_PA.len()) {
            for temperature in order(TEMPERATURES_K.len()) {
                for point in order(WAVELENGTHS_UM.len()) {
                    let value_m2 = |g| cross_section_m2(pressure, temperature, point, g);
                    values.extend((0..g_count).map(|g| value_m2(g) / self.value_unit.1));
                }
            }
        }
        let shape = [PRESSURES_PA.len(), TEMPERATURES_K.len(), WAVELENGTHS_UM.len(), g_count];
        let dataset = file.create_dataset(name).with_f64_data(&values);
        dataset.with_shape(&shape.map(|len| len as u64)[..rank]);
        if let Some(unit) = self.value_unit.0 {
            dataset.set_attr("units", AttrValue::String(unit.to_owned()));
        }
        if self.is_compressed {
            dataset.with_chunks(&[2, 3, 2, 1][..rank]).with_deflate(DeflateLevel::Four);
        }
        if let Some(gas_name) = self.gas_name {
            file.create_dataset("mol_name").with_vlen_strings(&[gas_name]);
        }
        file.finish().unwrap()
    }
}

/// Pressures in bar. A regular grid has padding before its values, too.
pub(super) fn kta(gas_id: i32, is_regular: bool) -> Vec<u8> {
    let mut floats = [[0.3, 0.8], WEIGHTS, [0.0; 2]].concat();
    floats.extend(PRESSURES_PA.map(|pa| pa / PA_PER_BAR));
    floats.extend(TEMPERATURES_K);
    floats.extend(if is_regular { &[0.0; 3][..] } else { &[1.0, 1.5, 2.0, 2.5, 3.0] });
    let first_value_word = 11 + floats.len() as i32;
    for point in (0..WAVELENGTHS_UM.len()).rev() {
        for pressure in 0..PRESSURES_PA.len() {
            for temperature in 0..TEMPERATURES_K.len() {
                let value_m2 = |g| cross_section_m2(pressure, temperature, point, g);
                floats.extend((0..WEIGHTS.len()).map(|g| value_m2(g) / 1e-24));
            }
        }
    }
    let mut words = [first_value_word, 5].map(i32::to_le_bytes).to_vec();
    words.extend([1.0, if is_regular { 0.5 } else { -1.0 }, 0.0].map(f32::to_le_bytes));
    words.extend([3, 4, 2, gas_id, 0].map(i32::to_le_bytes));
    words.extend(floats.iter().map(|&value| (value as f32).to_le_bytes()));
    words.concat()
}

pub(super) fn exo_transmit() -> String {
    let line = |numbers: &[f64]| {
        numbers.iter().map(|number| format!("{number:e} ")).collect::<String>() + "\n"
    };
    let mut text = line(&TEMPERATURES_K) + &line(&PRESSURES_PA);
    for (point, wavelength_um) in WAVELENGTHS_UM.iter().enumerate().rev() {
        text += &line(&[wavelength_um * 1e-6]);
        for pressure in 0..PRESSURES_PA.len() {
            let value_m2 = |temperature| cross_section_m2(pressure, temperature, point, 0);
            text += "-1 ";
            text += &line(&Vec::from_iter((0..TEMPERATURES_K.len()).map(value_m2)));
        }
    }
    text
}

/// One block, with absorption given in 1e-45 cm⁵.
pub(super) fn hitran(pair: &str, temperature_k: f64, points: &[(f64, f64)]) -> String {
    let (low, high, count) = (points[0].0, points[points.len() - 1].0, points.len());
    let mut text = format!("{pair:>20}{low:10.4}{high:10.4}{count:7}{temperature_k:7.1} -.999\n");
    for (wavenumber, value) in points {
        text += &format!("{wavenumber:10.4} {:10.3E}\n", value * 1e-45);
    }
    text
}

/// Each value, in cm⁻¹ amagat⁻², is its own index times 1e-12.
pub(super) fn nemesis_cia(lowest_k: f64) -> Vec<u8> {
    let record = |bytes: Vec<u8>| {
        let marker = (bytes.len() as u32).to_le_bytes();
        [&marker[..], &bytes, &marker].concat()
    };
    let temperatures = (0..25).flat_map(|step| (lowest_k + 150.0 * f64::from(step)).to_le_bytes());
    let values = (0..1501 * 25 * 9).flat_map(|index| (index as f32 * 1e-12).to_le_bytes());
    [record(temperatures.collect()), record(values.collect())].concat()
}
