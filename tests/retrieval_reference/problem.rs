//! Problems with known answers, and how near a run comes to them.

use std::fmt;

use exoflow::{Model, Observation, Posterior, Retrieval, RetrievalOptions, Threads, Verdict};
use serde_json::Value;

use super::synthetic::{Channel, predict};
use crate::atmosphere_reference::retrievals::RealRetrieval;
use crate::common::formula::Formula;
use crate::common::rows;
use crate::read;

pub const SYNTHETIC: [&str; 5] = ["linear12", "clear7", "cloudy6", "bimodal7", "emission16"];
pub const REAL: [&str; 3] = ["wasp43b_dayside", "case1", "case2_complete"];
const QUANTILES: usize = 199;

pub struct Problem {
    pub model: Box<dyn Model>,
    pub observation: Observation,
    pub ln_z: f64,
    /// For each parameter, at the levels 0.005 to 0.995.
    quantiles: Vec<Vec<f64>>,
    /// A parameter, a value of it between two modes, and the mass below that.
    divide: Option<(usize, f64, f64)>,
}

pub struct Score {
    pub posterior: Posterior,
    pub ln_z_error: f64,
    /// The largest gap between a marginal's distribution function and the true one.
    ks: f64,
    mass_error: f64,
    cpu_seconds: f64,
}

impl Problem {
    pub fn named(name: &str) -> Option<Self> {
        if REAL.contains(&name) { Self::real(name) } else { Self::synthetic(name) }
    }

    fn synthetic(name: &str) -> Option<Self> {
        let truth: Value = serde_json::from_str(&read("inference/truth.json")?).unwrap();
        let truth = &truth[name];
        let list = |key: &str| -> Vec<f64> { serde_json::from_value(truth[key].clone()).unwrap() };
        let column = |file: &str, column: &str| -> Vec<f64> {
            let csv = read(&format!("inference/{name}{file}.csv")).unwrap();
            rows(&csv).iter().map(|row| row.number(column)).collect()
        };

        let bounds: Vec<[f64; 2]> =
            list("lo").into_iter().zip(list("hi")).map(Into::into).collect();
        let channels: Vec<Channel> = column("", "x").into_iter().map(Channel::at).collect();
        let problem = name.to_owned();
        let model = Formula::new(&bounds, channels.len(), move |theta, y| {
            predict(&problem, theta, &channels, y)
        });
        let observation = Observation::new(&column("", "y"), &column("", "sigma")).unwrap();

        let check_point = ndarray::Array1::from(list("check_point")).insert_axis(ndarray::Axis(0));
        let y = model.evaluate(check_point.view(), Threads::ONE).unwrap().y;
        let ln_l = observation.ln_likelihoods(y.view()).unwrap()[0];
        assert!((ln_l - truth["check_lnl"].as_f64().unwrap()).abs() < 1e-3, "{name}: {ln_l}");

        let names = truth["names"].as_array().unwrap().iter();
        Some(Self {
            model: Box::new(model),
            observation,
            ln_z: truth["lnz"].as_f64().unwrap(),
            quantiles: names.map(|name| column("_quantiles", name.as_str().unwrap())).collect(),
            divide: truth["mass_centre_below_2"].as_f64().map(|mass| (5, 2.0, mass)),
        })
    }

    fn real(name: &str) -> Option<Self> {
        let RealRetrieval { model, observation, draws } = RealRetrieval::named(name)?;
        let summary: Value =
            serde_json::from_str(&read("atmosphere/retrievals/summary.json")?).unwrap();
        let quantiles_of = |axis: usize| {
            let mut values = draws.column(axis).to_vec();
            values.sort_by(f64::total_cmp);
            (1..=QUANTILES).map(|rank| values[rank * values.len() / (QUANTILES + 1)]).collect()
        };
        Some(Self {
            model,
            observation,
            ln_z: summary[name]["lnZ"].as_f64().unwrap(),
            quantiles: (0..draws.ncols() - 1).map(quantiles_of).collect(),
            divide: (name == "wasp43b_dayside").then_some((1, 1750.0, 0.64)),
        })
    }

    pub fn solve(&self, options: &RetrievalOptions) -> Score {
        let start = cpu_seconds();
        let prior = self.model.prior().unwrap();
        let mut retrieval =
            Retrieval::new(prior, self.observation.clone(), options, Threads::ONE).unwrap();
        retrieval.run(&*self.model).unwrap();
        let posterior = retrieval.posterior().unwrap();
        let cpu_seconds = cpu_seconds() - start;

        let mass_below = |axis: usize, limit: f64| -> f64 {
            let pairs =
                posterior.samples().column(axis).to_vec().into_iter().zip(posterior.weights());
            pairs.filter(|(value, _)| *value < limit).map(|(_, weight)| weight).sum()
        };
        let mut ks = 0.0_f64;
        for (axis, quantiles) in self.quantiles.iter().enumerate() {
            for (rank, &quantile) in (1..).zip(quantiles) {
                ks = ks.max(
                    (mass_below(axis, quantile) - f64::from(rank) / (QUANTILES + 1) as f64).abs(),
                );
            }
        }
        Score {
            ln_z_error: posterior.evidence().map_or(f64::NAN, |found| found.value - self.ln_z),
            mass_error: self
                .divide
                .map_or(0.0, |(axis, limit, mass)| mass_below(axis, limit) - mass),
            ks,
            cpu_seconds,
            posterior,
        }
    }
}

impl Score {
    pub fn is_right(&self) -> bool {
        self.ln_z_error.abs() <= 0.1
            && self.ks <= 0.07
            && self.mass_error.abs() <= 0.05
            && self.posterior.ess() >= 1000.0
            && self.posterior.verdict() != Verdict::NotConverged
    }
}

impl fmt::Display for Score {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { posterior, ln_z_error, ks, mass_error, cpu_seconds } = self;
        write!(
            out,
            "{:5} calls, ln Z {ln_z_error:+.3}, KS {ks:.3}, mass {mass_error:+.3}, ESS {:.0}, \
             {cpu_seconds:.2} s, {}{}",
            posterior.model_calls(),
            posterior.ess(),
            posterior.verdict(),
            if self.is_right() { "" } else { ": WRONG" }
        )
    }
}

fn cpu_seconds() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live value.
    #[allow(unsafe_code)]
    unsafe {
        libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time)
    };
    time.tv_sec as f64 + 1e-9 * time.tv_nsec as f64
}
