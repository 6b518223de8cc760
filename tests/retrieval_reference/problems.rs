//! The problems that the reference folder has answers for, and harder ones made from them.

use exoflow::{Config, Model, Observation, Threads};
use ndarray::{Array1, Axis, s};
use serde_json::Value;

use super::synthetic::{Channel, predict};
use crate::atmosphere_reference::retrievals::RealRetrieval;
use crate::common::bent::Bent;
use crate::common::formula::Formula;
use crate::common::known::{Known, quantiles_of};
use crate::common::rows;
use crate::{read, shared};

const CLEAR7_SIGMA: f64 = 30.0;

pub fn named(name: &str) -> Option<Known> {
    match name {
        "wasp43b_dayside" | "case1" | "case2_complete" => real(name),
        "k2_18b_grid" => on_the_k2_18b_grid(),
        "bent30" => Some(Bent::even(30, 120, 1).into()),
        "noisy" => synthetic("clear7", |model| model.with_noise(0.02 * CLEAR7_SIGMA)),

        // As when a layer crosses a node of a table, every 25 K.
        "jumpy" => synthetic("clear7", |model| {
            model.with_errors(0.02 * CLEAR7_SIGMA, |theta| (theta[0] / 25.0) as i64)
        }),
        "half_rejected" => half_rejected(),
        _ => synthetic(name, |model| model),
    }
}

fn synthetic(name: &str, spoil: impl FnOnce(Formula) -> Formula) -> Option<Known> {
    let truth: Value = serde_json::from_str(&read("inference/truth.json")?).unwrap();
    let truth = &truth[name];
    let list = |key: &str| -> Vec<f64> { serde_json::from_value(truth[key].clone()).unwrap() };
    let column = |file: &str, column: &str| -> Vec<f64> {
        let csv = read(&format!("inference/{name}{file}.csv")).unwrap();
        rows(&csv).iter().map(|row| row.number(column)).collect()
    };

    let bounds: Vec<[f64; 2]> = list("lo").into_iter().zip(list("hi")).map(Into::into).collect();
    let channels: Vec<Channel> = column("", "x").into_iter().map(Channel::at).collect();
    let problem = name.to_owned();
    let model = Formula::new(&bounds, channels.len(), move |theta, y| {
        predict(&problem, theta, &channels, y)
    });
    let observation = Observation::new(&column("", "y"), &column("", "sigma")).unwrap();

    let check_point = Array1::from(list("check_point")).insert_axis(Axis(0));
    let y = model.evaluate(check_point.view(), Threads::ONE).unwrap().y;
    let ln_l = observation.ln_likelihoods(y.view()).unwrap()[0];
    assert!((ln_l - truth["check_lnl"].as_f64().unwrap()).abs() < 1e-3, "{name}: {ln_l}");

    let names = truth["names"].as_array().unwrap().iter();
    Some(Known {
        model: Box::new(spoil(model)),
        observation,
        ln_z: truth["lnz"].as_f64().unwrap(),
        quantiles: names.map(|name| column("_quantiles", name.as_str().unwrap())).collect(),
        divide: truth["mass_centre_below_2"].as_f64().map(|mass| (5, 2.0, mass)),
    })
}

fn real(name: &str) -> Option<Known> {
    let RealRetrieval { model, observation, draws } = RealRetrieval::named(name)?;
    let summary: Value =
        serde_json::from_str(&read("atmosphere/retrievals/summary.json")?).unwrap();
    Some(Known {
        model,
        observation,
        ln_z: summary[name]["lnZ"].as_f64().unwrap(),
        quantiles: quantiles_of(draws.slice(s![.., ..-1])),
        divide: (name == "wasp43b_dayside").then_some((1, 1750.0, 0.64)),
    })
}

/// The 4,411 wavelengths and errors of the real spectrum, with a model whose answer is exact.
fn on_the_k2_18b_grid() -> Option<Known> {
    let file = shared("data/spectra/k2-18b/niriss_nirspec_native.txt")?;
    let config = Config::parse(&format!("[[spectrum]]\nfile = {file:?}\nformat = 'taurex'"));
    let points = config.unwrap().spectrum().unwrap().points;
    let places: Vec<f64> = points.iter().map(|point| (point.wavelength_um - 0.85) / 4.33).collect();
    let sigma: Vec<f64> = points.iter().map(|point| point.sigma_plus).collect();
    Some(Bent::new(8, &places, &sigma, 1).into())
}

/// A slanted plane through the middle of the posterior, with NaN on one side.
fn half_rejected() -> Option<Known> {
    let is_rejected = |theta: &[f64]| theta[0] + theta[4] + theta[5] > -1.15;
    let Bent { model, observation, ln_z, draws } = Bent::even(7, 40, 1);
    let kept: Vec<usize> =
        (0..draws.nrows()).filter(|&row| !is_rejected(&draws.row(row).to_vec())).collect();
    let share = kept.len() as f64 / draws.nrows() as f64;
    assert!((0.2..0.7).contains(&share), "{share}");
    let (ln_z, draws) = (ln_z + share.ln(), draws.select(Axis(0), &kept));
    Some(Bent { model: model.rejecting(is_rejected), observation, ln_z, draws }.into())
}
