//! A reference case's `config.json`, as a config of ours.

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use exoflow::Model;
use serde_json::Value;

use crate::common::atmosphere::atmosphere;
use crate::common::rows;
use crate::{reference, shared};

/// Each of their keys, as a JSON pointer, with our name for it.
const PARAMETERS: [(&str, &str); 20] = [
    ("/star_T_K", "star_temperature_k"),
    ("/star_radius_Rsun", "star_radius_rsun"),
    ("/planet_mass_MJ", "planet_mass_mjup"),
    ("/planet_radius_RJ", "planet_radius_rjup"),
    ("/He_H2", "he_h2"),
    ("/temperature/T", "temperature_k"),
    ("/temperature/T_surface", "temperature_0_k"),
    ("/temperature/P_surface", "pressure_0_pa"),
    ("/temperature/T_irr", "irradiation_temperature_k"),
    ("/temperature/T_int", "internal_temperature_k"),
    ("/temperature/kappa_ir", "kappa_ir_m2_kg"),
    ("/temperature/kappa_v1", "kappa_v1_m2_kg"),
    ("/temperature/kappa_v2", "kappa_v2_m2_kg"),
    ("/temperature/alpha", "visible_2_fraction"),
    ("/contributions/cloud_deck_Pa", "deck_pressure_pa"),
    ("/contributions/lee_mie/radius_um", "mie_radius_um"),
    ("/contributions/lee_mie/q0", "mie_q0"),
    ("/contributions/lee_mie/mixing_ratio", "mie_mixing_ratio"),
    ("/contributions/lee_mie/P_bottom_Pa", "mie_bottom_pa"),
    ("/contributions/lee_mie/P_top_Pa", "mie_top_pa"),
];
const SETTINGS: [(&str, &str); 5] = [
    ("/layers", "layers"),
    ("/P_min_Pa", "top_pressure_pa"),
    ("/P_max_Pa", "bottom_pressure_pa"),
    ("/ngauss", "angles"),
    ("/temperature/smoothing_percent", "smoothing_percent"),
];

#[derive(Clone)]
pub struct Case {
    pub name: String,
    pub folder: PathBuf,
    pub config: Value,
}

impl Case {
    pub fn named(name: &str) -> Option<Self> {
        let folder = reference("atmosphere")?.join(name);
        let config = serde_json::from_str(&fs::read_to_string(folder.join("config.json")).unwrap());
        Some(Self { name: name.to_owned(), folder, config: config.unwrap() })
    }

    pub fn all() -> Vec<Self> {
        let Some(folder) = reference("atmosphere") else { return Vec::new() };
        let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        let mut folders: Vec<_> = paths.filter(|path| path.join("config.json").exists()).collect();
        assert!(!folders.is_empty());
        folders.sort();
        folders.iter().filter_map(|path| Self::named(path.file_name()?.to_str()?)).collect()
    }

    pub fn kind(&self) -> &'static str {
        if self.config["mode"] == "emission" { "eclipse" } else { "transit" }
    }

    pub fn column(&self, file: &str, name: &str) -> Option<Vec<f64>> {
        let csv = fs::read_to_string(self.folder.join(file)).ok()?;
        Some(rows(&csv).iter().map(|row| row.number(name)).collect())
    }

    /// The line that chooses the conventions with which the case was made.
    pub fn taurex(&self) -> String {
        let is_new = self.config["geometry"] == "taurex_new_path";
        format!("conventions = '{}'\n", if is_new { "taurex_new_path" } else { "taurex" })
    }

    /// The lines that ask for the bins of `binned.csv`.
    pub fn bins(&self) -> Option<String> {
        let centres = self.column("binned.csv", "wavelength_um")?;
        let widths = self.column("binned.csv", "full_width_um")?;
        Some(format!("wavelengths_um = {centres:?}\nfull_widths_um = {widths:?}\n"))
    }

    pub fn settings(&self) -> String {
        let tables = shared("data/opacity").unwrap();
        let set = tables.join(self.config["opacity_set"].as_str().unwrap());
        let mut lines = self.lines(&SETTINGS);
        writeln!(lines, "opacities = [{set:?}, {:?}]", tables.join("cia")).unwrap();
        let contributions = &self.config["contributions"];
        for switch in ["absorption", "rayleigh"] {
            writeln!(lines, "{switch} = {}", contributions[switch] == true).unwrap();
        }
        let pairs = contributions["cia"].as_array().cloned().unwrap_or_default();
        writeln!(lines, "cia = {}", Value::Array(pairs)).unwrap();

        let files: Vec<_> =
            fs::read_dir(set).unwrap().map(|entry| entry.unwrap().file_name()).collect();
        let has_table = |gas: &str| {
            files.iter().any(|file| file.to_string_lossy().split(['.', '_']).next() == Some(gas))
        };
        let gases = self.config["vmr"].as_object().unwrap().keys();
        writeln!(
            lines,
            "without_table = {:?}",
            gases.filter(|gas| !has_table(gas)).collect::<Vec<_>>()
        )
        .unwrap();
        lines
    }

    pub fn parameters(&self) -> String {
        let mut lines = self.lines(&PARAMETERS);
        for (gas, ratio) in self.config["vmr"].as_object().unwrap() {
            writeln!(lines, "vmr_{gas} = {ratio}").unwrap();
        }
        let profile = &self.config["temperature"];
        if profile["type"] == "npoint" {
            for (inner, top, name, unit) in
                [("T_points", "T_top", "temperature", "k"), ("P_points", "P_top", "pressure", "pa")]
            {
                let nodes = profile[inner].as_array().into_iter().flatten().chain([&profile[top]]);
                for (node, value) in (1..).zip(nodes).filter(|(_, value)| value.is_number()) {
                    writeln!(lines, "{name}_{node}_{unit} = {value}").unwrap();
                }
            }
        }
        lines
    }

    /// With these further lines of `[model]`.
    pub fn model(&self, settings: &str) -> Box<dyn Model> {
        atmosphere(self.kind(), &(self.settings() + settings), &self.parameters())
    }

    /// The same, with these parameters free instead of whatever the case has for them.
    pub fn free_model(&self, settings: &str, free: &[(&str, [f64; 2])]) -> Box<dyn Model> {
        let is_freed = |line: &&str| {
            free.iter()
                .any(|(name, _)| line.split(' ').next() == Some(name.trim_start_matches("log10_")))
        };
        let fixed = self.parameters();
        let fixed = fixed.lines().filter(|line| !is_freed(line)).map(String::from);
        let lines: Vec<String> =
            fixed.chain(free.iter().map(|(name, bounds)| format!("{name} = {bounds:?}"))).collect();
        atmosphere(self.kind(), &(self.settings() + settings), &lines.join("\n"))
    }

    fn lines(&self, keys: &[(&str, &str)]) -> String {
        let line = |(pointer, name): &(&str, &str)| {
            Some(format!(
                "{name} = {}\n",
                self.config.pointer(pointer).filter(|value| value.is_number())?
            ))
        };
        keys.iter().filter_map(line).collect()
    }
}
