//! Simulation-based calibration (Talts et al. 2018). Planets are drawn from the prior, observed
//! with noise, and retrieved by two samplers. Ranks show a fault that is common; the second sampler
//! shows one that spoils a single answer.

mod trial;

use std::sync::Mutex;

use exoflow::calibration::coverage_errors;
use exoflow::{Config, Model, Observation, Posterior, Retrieval, RetrievalOptions, Threads};
use rand_chacha::ChaCha8Rng;

use self::trial::{Finding, Trial};
use crate::common::atmosphere::{PPM, atmosphere};
use crate::common::known::without_derivatives;
use crate::common::measuring::measured_planet;
use crate::common::*;

const PLANETS: usize = 200;
/// Their thin, curved posteriors take longer.
const CLOUDY_PLANETS: usize = 50;
const TRANSIT_SIGMA: f64 = 30.0 * PPM;
const PERCENTS: [usize; 4] = [50, 68, 90, 95];
/// Uniform ranks pass this Kolmogorov-Smirnov distance, times the root of their number, once in
/// 1,000.
const MAX_SCALED_DISTANCE: f64 = 1.95;
const LEAST_TRUSTED_SHARE: f64 = 0.9;

type Sampler<'a> = &'a (dyn Fn(&Observation, u64) -> Posterior + Sync);

struct Study<'a> {
    model: &'a dyn Model,
    planets: usize,
    observe: &'a (dyn Fn(&[f64], &mut ChaCha8Rng) -> Observation + Sync),
    samplers: [(&'a str, Sampler<'a>); 2],
}

#[test]
#[ignore = "long"]
fn interiors_are_calibrated() {
    let observe = |truths: &[f64], stream: &mut ChaCha8Rng| {
        let [y, sigma] = measured_planet(truths, stream);
        Observation::new(&y, &sigma).unwrap()
    };
    let network: Sampler<'_> = &|observation, seed| corrected(observation, &seeded_options(seed));
    let engine: Sampler<'_> =
        &|observation, seed| retrieved(&*MODEL, observation, &seeded_options(seed));
    let samplers = [("the network", network), ("the default engine", engine)];
    Study { model: &*MODEL, planets: PLANETS, observe: &observe, samplers }.run();
}

#[test]
#[ignore = "long"]
fn eclipses_are_calibrated() {
    let config = Config::load("examples/wasp43b.toml").unwrap();
    let (model, real) = (config.model().unwrap(), config.observation().unwrap());
    let sigma: Vec<f64> = real.values().unwrap().iter().map(|[_, sigma, _]| *sigma).collect();
    study_spectra(&*model, &sigma, PLANETS);
}

#[test]
#[ignore = "long"]
fn cloudy_transits_are_calibrated() {
    let parameters = "star_radius_rsun = 1.155\nplanet_mass_mjup = 0.685
        planet_radius_rjup = [1.1, 1.5]\ntemperature_k = [500, 2000]
        log10_vmr_H2O = [-8, -1]\nlog10_vmr_CH4 = [-10, -2]\nlog10_deck_pressure_pa = [1, 6]";
    let model = atmosphere("transit", "layers = 30\ntop_pressure_pa = 0.1", parameters);
    let sigma = vec![TRANSIT_SIGMA; model.quantities().observables.len()];
    study_spectra(&*model, &sigma, CLOUDY_PLANETS);
}

fn study_spectra(model: &dyn Model, sigma: &[f64], planets: usize) {
    let observe = |truths: &[f64], stream: &mut ChaCha8Rng| {
        let noisy = truths.iter().zip(sigma).map(|(truth, sigma)| truth + sigma * normal(stream));
        Observation::new(&Vec::from_iter(noisy), sigma).unwrap()
    };
    let sloped: Sampler<'_> =
        &|observation, seed| retrieved(model, observation, &seeded_options(seed));
    let plain: Sampler<'_> =
        &|observation, seed| retrieved(model, observation, &without_derivatives(seed));
    let samplers = [("with Jacobians", sloped), ("without", plain)];
    Study { model, planets, observe: &observe, samplers }.run();
}

fn seeded_options(seed: u64) -> RetrievalOptions {
    RetrievalOptions { seed, ..Default::default() }
}

fn retrieved(model: &dyn Model, data: &Observation, options: &RetrievalOptions) -> Posterior {
    let prior = model.prior().unwrap();
    let mut retrieval = Retrieval::new(prior, data.clone(), options, Threads::ONE).unwrap();
    retrieval.run(model).unwrap();
    retrieval.posterior().unwrap()
}

impl Study<'_> {
    fn run(&self) {
        let first: usize = std::env::var("FIRST_PLANET").map_or(0, |text| text.parse().unwrap());
        let findings = Mutex::new(Vec::new());
        let judge = |planet: usize| {
            let found = Trial::new(self, planet as u64).findings();
            findings.lock().unwrap().push(found);
            Ok(())
        };
        threads(2).for_each(first..first + self.planets, judge).unwrap();

        let findings = findings.into_inner().unwrap();
        let are_sound = [0, 1].map(|sampler| {
            let findings: Vec<&Finding> = findings.iter().map(|both| &both[sampler]).collect();
            self.report(self.samplers[sampler].0, &findings)
        });
        assert_eq!(are_sound, [true; 2]);
    }

    /// Prints the figures of one sampler, and says whether they are sound.
    fn report(&self, sampler: &str, findings: &[&Finding]) -> bool {
        let trusted: Vec<_> = findings.iter().filter(|finding| finding.is_trusted).collect();
        let wrong = trusted.iter().filter(|finding| finding.is_wrong).count();
        println!(
            "{sampler}: {} of {} are trusted, and {wrong} of those wrong",
            trusted.len(),
            self.planets
        );
        println!("{:20} coverage of {PERCENTS:?} %, and the ranks' distance", "");

        let parameters = self.model.quantities().parameters.iter();
        let names = parameters.map(|parameter| parameter.name.as_str()).chain(["ln L"]);
        let mut worst_distance = 0.0_f64;
        for (column, name) in names.enumerate() {
            let ranks: Vec<f64> = trusted.iter().map(|finding| finding.ranks[column]).collect();
            let distance = distance_from_uniform(ranks.clone());
            println!("{name:20} {:.1?} {distance:.3}", coverage_percents(&ranks));
            worst_distance = worst_distance.max(distance);
        }
        let pooled = trusted.iter().flat_map(|finding| finding.ranks.split_last().unwrap().1);
        println!("{:20} {:.1?}", "all parameters", coverage_percents(pooled));

        let count = trusted.len() as f64;
        wrong == 0
            && count >= LEAST_TRUSTED_SHARE * self.planets as f64
            && worst_distance * count.sqrt() <= MAX_SCALED_DISTANCE
    }
}

fn coverage_percents<'a>(ranks: impl IntoIterator<Item = &'a f64>) -> [f64; PERCENTS.len()] {
    let errors = coverage_errors(ranks).unwrap();
    PERCENTS.map(|percent| percent as f64 + 100.0 * errors[percent - 1])
}

fn distance_from_uniform(mut ranks: Vec<f64>) -> f64 {
    ranks.sort_by(f64::total_cmp);
    let step = (ranks.len() as f64).recip();
    let gap = |(index, rank): (usize, &f64)| (rank - (index as f64 + 0.5) * step).abs();
    ranks.iter().enumerate().map(gap).fold(0.0, f64::max) + 0.5 * step
}
