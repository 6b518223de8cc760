//! The problems of the reference retrievals, with TauREx's conventions as there.

use exoflow::{Config, Model, Observation};
use ndarray::Array2;
use serde_json::json;

use super::case::Case;
use crate::{read, shared};

const GAS: [f64; 2] = [-12.0, -2.0];
const PLANET: [(&str, [f64; 2]); 3] = [
    ("temperature_k", [100.0, 2500.0]),
    ("planet_radius_rjup", [0.5, 2.5]),
    ("log10_vmr_H2O", GAS),
];
const HAZE: [(&str, [f64; 2]); 3] = [
    ("log10_mie_mixing_ratio", [-40.0, -4.0]),
    ("mie_q0", [1.0, 99.0]),
    ("log10_mie_radius_um", [-3.0, 1.0]),
];

pub struct RealRetrieval {
    pub model: Box<dyn Model>,
    pub observation: Observation,
    /// Equally weighted draws from the true posterior, each with its ln L.
    pub draws: Array2<f64>,
}

impl RealRetrieval {
    /// `case1`, `case2_complete` or `wasp43b_dayside`.
    pub fn named(name: &str) -> Option<Self> {
        let gases = |names: [&'static str; 4]| names.map(|name| (name, GAS));
        let (case, file, keys, free) = match name {
            "case1" => (
                Case::named("t06_case1")?,
                "hd209458b/wfc3_transit_iraclis.txt",
                "format = 'taurex'",
                [PLANET, HAZE].concat(),
            ),
            "case2_complete" => (
                Case::named("t07_case2")?,
                "synthetic/case2_ariel_noiseless.txt",
                "format = 'taurex'",
                [
                    &PLANET[..],
                    &gases(["log10_vmr_CH4", "log10_vmr_CO2", "log10_vmr_NH3", "log10_vmr_CO"]),
                ]
                .concat(),
            ),
            "wasp43b_dayside" => {
                let nodes =
                    ["temperature_0_k", "temperature_1_k", "temperature_2_k", "temperature_3_k"];
                let gases =
                    gases(["log10_vmr_H2O", "log10_vmr_CO", "log10_vmr_CO2", "log10_vmr_CH4"]);
                (
                    wasp43b_dayside()?,
                    "wasp43b/wasp43b_kevin_phase_curve.spx",
                    "block = 8\nwavelength_unit = 'um'\ndepth_unit = 'fraction'",
                    [nodes.map(|name| (name, [300.0, 2900.0])), gases].concat(),
                )
            }
            _ => panic!("{name} is no reference retrieval"),
        };

        let file = shared("data/spectra")?.join(file);
        let config = Config::parse(&format!("[[spectrum]]\nfile = {file:?}\n{keys}")).unwrap();
        let points = config.spectrum().unwrap().points;
        let centres: Vec<f64> = points.iter().map(|point| point.wavelength_um).collect();
        let widths: Vec<f64> = points.iter().filter_map(|point| point.full_width_um).collect();
        let bins = format!("wavelengths_um = {centres:?}\nfull_widths_um = {widths:?}\n");

        let csv = read(&format!("atmosphere/retrievals/{name}_samples.csv"))?;
        let cells = csv.lines().skip(1).flat_map(|line| line.split(','));
        let values: Vec<f64> = cells.map(|cell| cell.parse().unwrap()).collect();
        let width = free.len() + 1;
        Some(Self {
            model: case.free_model(&(case.taurex() + &bins), &free),
            observation: config.observation().unwrap(),
            draws: Array2::from_shape_vec((values.len() / width, width), values).unwrap(),
        })
    }
}

fn wasp43b_dayside() -> Option<Case> {
    let mut dayside = Case::named("e04_ktable_wasp43")?;
    let changes = json!({"star_T_K": 4520.0, "star_radius_Rsun": 0.667, "planet_mass_MJ": 2.052,
        "planet_radius_RJ": 1.036, "layers": 30, "P_min_Pa": 1.0, "temperature": {"type": "npoint",
        "P_surface": 1e6, "P_points": [1e5, 1e4], "P_top": 1e2, "smoothing_percent": 0}});
    dayside.config.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    Some(dayside)
}
