//! The files that make a model: opacities, a water table, and the run file itself.

use std::fs;

use exoflow::{Config, Model, Retrieval};
use ndarray::Array2;

use super::{config, put};
use crate::findings::{Judged, report};

const ATMOSPHERE: &str = "
    [model]
    kind = 'transit'
    layers = 3
    bottom_pressure_pa = 5e5
    top_pressure_pa = 2e4
    cia = []
    [model.parameters]
    star_radius_rsun = 1
    planet_mass_mjup = 1
    planet_radius_rjup = 1
    temperature_k = [400, 1200]";
const WITH_GAS: &str = "model.parameters.log10_vmr_H2O = -3";
const WITH_PAIR: &str = "model = { cia = ['H2-H2'], wavelengths_um = [2], full_widths_um = [1] }";
const WITH_BINS: &str = "model = { wavelengths_um = [1.5, 2.5], full_widths_um = [1, 1] }";

/// The length of the temperatures' record, with which a NEMESIS CIA table starts.
const NEMESIS_CIA_START: [u8; 4] = 200_u32.to_le_bytes();
const NEMESIS_CIA_VALUE_BYTES: usize = 1501 * 25 * 9 * size_of::<f32>();

/// The library goes by a file's name, so the input gets the name that suits its start.
pub fn with_opacity(input: &[u8]) -> Option<()> {
    let mut file = input.to_vec();
    let (name, keys): (_, &[_]) = match input.trim_ascii_start() {
        [0x89, ..] => ("H2O.h5", &[WITH_GAS]),
        _ if input.starts_with(&NEMESIS_CIA_START) => {
            // Its one size is too large to mutate, so the input is only its start.
            let whole = nemesis_cia();
            file.extend(whole.get(input.len()..).unwrap_or_default());
            ("pairs.tab", &[WITH_PAIR])
        }
        _ if input.contains(&0) => ("H2O.kta", &[WITH_GAS]),
        [b'0'..=b'9', ..] => ("opacH2O.dat", &[WITH_GAS]),
        _ => ("H2-H2.cia", &[WITH_PAIR]),
    };
    put(name, &file);
    let path = format!("model.opacities = ['{name}']");
    let with = |bins: &str| {
        let config = config(&[&[ATMOSPHERE, &path], keys, &[bins]].concat());
        evaluate(&*config.model().judged()?)
    };
    with("").or(with(WITH_BINS))
}

/// A k-table with a regular grid, one with a listed grid, and the start of a CIA table.
pub fn nemesis_files() -> Vec<Vec<u8>> {
    let kta = |step_um: f32, centres_um: &[f32]| {
        let (g_points, weights, spare) = ([0.3, 0.8], [0.75, 0.25], [0.0; 2]);
        let (pressures_atm, temperatures_k) = ([0.1, 10.0], [300.0, 1500.0]);
        let axes = [g_points, weights, spare, pressures_atm, temperatures_k].concat();
        let first_value_word = (11 + axes.len() + centres_um.len()) as i32;
        let mut words = [first_value_word, 3].map(i32::to_le_bytes).to_vec();
        words.extend([1.5, step_um, 0.0].map(f32::to_le_bytes));
        words.extend([2, 2, 2, 1, 0].map(i32::to_le_bytes));
        words.extend([&axes, centres_um, &[0.01; 24]].concat().iter().map(|it| it.to_le_bytes()));
        words.concat()
    };
    vec![kta(0.5, &[]), kta(-1.0, &[1.5, 2.0, 2.5]), nemesis_cia()[..1000].to_vec()]
}

fn nemesis_cia() -> Vec<u8> {
    let temperatures = (0..25).flat_map(|step| (200.0 + 150.0 * f64::from(step)).to_le_bytes());
    let records = [temperatures.collect(), vec![0; NEMESIS_CIA_VALUE_BYTES]];
    let framed = records.map(|record: Vec<u8>| {
        let marker = (record.len() as u32).to_le_bytes();
        [&marker[..], &record, &marker].concat()
    });
    framed.concat()
}

pub fn with_water_table(input: &[u8]) -> Option<()> {
    put("water.dat", input);
    let config = config(&["model = { kind = 'interior', water_table = 'water.dat' }"]);
    evaluate(&*config.model().judged()?)
}

pub fn of_run_file(input: &[u8]) -> Option<()> {
    put("run.toml", input);
    let config = Config::load("run.toml").judged()?;
    let record = config.to_toml();
    if let Err(error) = Config::parse(&record) {
        report(format!("a config's record does not load: {error}"));
    }
    // Its paths are followed only if none can lead out of this folder.
    let text = String::from_utf8_lossy(input);
    if !text.contains(['/', '\\']) && !text.contains("..") && !config.gives("retrieval.checkpoint")
    {
        start_retrieval(&config);
    }
    Some(())
}

fn start_retrieval(config: &Config) -> Option<()> {
    fs::write("spectrum.txt", "1.3 1000 50 0.1\n1.4 1100 50 0.1\n1.5 900 50 0.1\n").unwrap();
    let model = config.model().judged_as_job()?;
    evaluate(&*model);
    let observation = config.observation_of(&model.quantities().observables).judged_as_job()?;
    let prior = model.prior().judged_as_job()?;
    let retrieval = Retrieval::new(prior, observation, config.retrieval(), config.threads());
    retrieval.judged_as_job()?.ask(1).judged_as_job().map(drop)
}

fn evaluate(model: &dyn Model) -> Option<()> {
    let quantities = model.quantities();
    let theta = match quantities.parameters.len() {
        0 => Array2::zeros((1, 0)),
        _ => model.prior().judged()?.sample(1, 1).judged()?,
    };
    let point = theta.as_slice()?;
    model.evaluate(theta.view(), exoflow::Threads::ONE).judged();
    model.extrapolation(point);
    if let Some(differentiable) = model.differentiable() {
        let (mut y, mut gradient) = (vec![0.0; quantities.observables.len()], point.to_vec());
        let _ = differentiable.vjp_point(point, &vec![1.0; y.len()], &mut y, &mut gradient);
    }
    Some(())
}
