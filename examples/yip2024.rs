//! The three cases of Yip et al. 2024 (ApJ 961, 30), and its model selection.
//!
//!     cargo run --release --example yip2024 -- OPACITIES HD209458B_SPECTRUM [SETTINGS]
//!
//! `docs/engines.md` says where to get the files. SETTINGS is TOML for every retrieval, such as
//! `retrieval.method = "variational"`.

use std::error::Error;
use std::fmt::Write;

use exoflow::{Config, Observation, Posterior, Retrieval, Threads};
use ndarray::Array2;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

type Outcome<T> = Result<T, Box<dyn Error>>;

const HD_209458: &str = "star_radius_rsun = 1.155\nplanet_mass_mjup = 0.685\n";
const WASP_43: &str =
    "star_temperature_k = 4400\nstar_radius_rsun = 0.6\nplanet_mass_mjup = 1.78\n";
const FREE_PLANET: &str = "temperature_k = [100, 2500]\nplanet_radius_rjup = [0.5, 2.5]\n";
const FREE_HAZE: &str =
    "log10_mie_mixing_ratio = [-40, -4]\nmie_q0 = [1, 99]\nlog10_mie_radius_um = [-3, 1]\n";

const CASE_II_TRUTH: &str = "temperature_k = 1449\nplanet_radius_rjup = 1.359\nvmr_H2O = 1e-5\n\
    vmr_CH4 = 1e-5\nvmr_CO2 = 1e-5\nvmr_NH3 = 1e-8\nvmr_CO = 1e-8\n";
/// The paper's noise file is not public. This is about Ariel's Tier 2.
const CASE_II_SIGMA: f64 = 40e-6;
/// The paper draws its profile, and gives no numbers.
const CASE_III_TRUTH: &str = "planet_radius_rjup = 0.93\nvmr_H2O = 1e-4\nvmr_CH4 = 1e-3\n\
    temperature_0_k = 1806\ntemperature_1_k = 1750\ntemperature_2_k = 1518\n\
    temperature_3_k = 1366\ntemperature_4_k = 1366\n\
    pressure_1_pa = 5e4\npressure_2_pa = 1850\npressure_3_pa = 0.7\n";
const CASE_III_SIGMA: f64 = 100e-6;
const LOG10_PRESSURES_PA: [f64; 2] = [6.0, -5.0];

struct Study {
    opacities: String,
    settings: String,
}

fn main() -> Outcome<()> {
    let mut arguments = std::env::args().skip(1);
    let (Some(opacities), Some(spectrum)) = (arguments.next(), arguments.next()) else {
        return Err("usage: yip2024 OPACITIES HD209458B_SPECTRUM [SETTINGS]".into());
    };
    let study = Study { opacities, settings: arguments.next().unwrap_or_default() };
    study.case_i(&spectrum)?;
    study.case_ii()?;
    study.case_iii()
}

impl Study {
    fn case_i(&self, spectrum: &str) -> Outcome<()> {
        let parameters = format!("{HD_209458}{FREE_PLANET}{}{FREE_HAZE}", free_gases(&["H2O"]));
        let mut config = self.config("kind = 'transit'", &parameters)?;
        config.update(&format!("[[spectrum]]\nfile = {spectrum:?}\nformat = 'taurex'"))?;
        println!("Case I: HD 209458 b with WFC3\n{}\n", retrieve(&config, &config.observation()?)?);
        Ok(())
    }

    fn case_ii(&self) -> Outcome<()> {
        let ariel = [(0.5, 1.1, 4.0), (1.1, 1.95, 10.0), (1.95, 3.9, 50.0), (3.9, 7.8, 15.0)];
        let model = format!("kind = 'transit'\n{}", bins(&ariel));
        let y = self.simulate(&model, &format!("{HD_209458}{CASE_II_TRUTH}"))?;
        let observation = Observation::new(&y, &vec![CASE_II_SIGMA; y.len()])?;
        let fit = |model: &str, parameters: &str| {
            retrieve(&self.config(model, &format!("{HD_209458}{parameters}"))?, &observation)
        };
        let with_gases =
            |gases: &[&str]| fit(&model, &format!("{FREE_PLANET}{}", free_gases(gases)));

        let complete = with_gases(&["H2O", "CH4", "CO2", "NH3", "CO"])?;
        println!("Case II: HD 209458 b with Ariel\n{complete}\n");
        let bare = format!("{model}cia = []\nrayleigh = false");
        let rivals = [
            ("flat line", fit(&bare, FREE_PLANET)?),
            ("no methane", with_gases(&["H2O", "CO2", "NH3", "CO"])?),
            ("complete", complete.clone()),
            ("plus SO2, C2H2", with_gases(&["H2O", "CH4", "CO2", "NH3", "CO", "SO2", "C2H2"])?),
        ];
        println!("Model selection, with ln B for the complete model");
        for (name, rival) in &rivals {
            let ln_b =
                complete.compare(rival, 1.0).map_or(f64::NAN, |it| it.ln_bayes_factor().value);
            println!("{name:15} ln B {ln_b:7.2}  {}", summary(rival));
        }
        Ok(())
    }

    fn case_iii(&self) -> Outcome<()> {
        let model = format!("kind = 'eclipse'\nlayers = 50\n{}", bins(&[(0.5, 15.0, 30.0)]));
        let mut y = self.simulate(&model, &format!("{WASP_43}{CASE_III_TRUTH}"))?;
        let noise = ChaCha8Rng::seed_from_u64(1).sample_iter::<f64, _>(StandardNormal);
        y.iter_mut().zip(noise).for_each(|(depth, noise)| *depth += CASE_III_SIGMA * noise);
        let observation = Observation::new(&y, &vec![CASE_III_SIGMA; y.len()])?;

        println!("\nCase III: WASP-43 b in eclipse");
        let [bottom, top] = LOG10_PRESSURES_PA;
        for nodes in [3, 5, 7, 9] {
            let mut parameters = format!("{WASP_43}planet_radius_rjup = [0.5, 2.5]\n");
            parameters += &free_gases(&["H2O", "CH4"]);
            for node in 0..nodes {
                let log10_pressure =
                    bottom + (top - bottom) * f64::from(node) / f64::from(nodes - 1);
                writeln!(parameters, "temperature_{node}_k = [100, 3000]")?;
                writeln!(parameters, "log10_pressure_{node}_pa = {log10_pressure:?}")?;
            }
            let posterior = retrieve(&self.config(&model, &parameters)?, &observation)?;
            println!("{nodes} nodes  {}", summary(&posterior));
        }
        Ok(())
    }

    fn config(&self, model: &str, parameters: &str) -> Outcome<Config> {
        let opacities = &self.opacities;
        let mut config = Config::parse(&format!(
            "[model]\nopacities = [{opacities:?}]\n{model}\n[model.parameters]\n{parameters}"
        ))?;
        config.update(&self.settings)?;
        Ok(config)
    }

    fn simulate(&self, model: &str, truth: &str) -> Outcome<Vec<f64>> {
        let model = self.config(model, truth)?.model()?;
        Ok(model.evaluate(Array2::zeros((1, 0)).view(), Threads::ONE)?.y.row(0).to_vec())
    }
}

fn retrieve(config: &Config, observation: &Observation) -> Outcome<Posterior> {
    let model = config.model()?;
    let mut retrieval =
        Retrieval::new(model.prior()?, observation.clone(), config.retrieval(), config.threads())?;
    retrieval.run(&*model)?;
    Ok(retrieval.posterior()?)
}

fn summary(posterior: &Posterior) -> String {
    let mut line = String::new();
    for (name, estimate) in [("ln Z", posterior.evidence()), ("ELBO", posterior.elbo())] {
        if let Ok(estimate) = estimate {
            line += &format!("{name} {:7.2} +- {:.2}  ", estimate.value, estimate.error);
        }
    }
    format!("{line}{:5} calls  {}", posterior.model_calls(), posterior.verdict())
}

fn free_gases(gases: &[&str]) -> String {
    gases.iter().map(|gas| format!("log10_vmr_{gas} = [-12, -2]\n")).collect()
}

/// The keys for bands of a first and a last wavelength in micrometres, and a resolving power.
fn bins(bands: &[(f64, f64, f64)]) -> String {
    let (mut centres_um, mut widths_um) = (Vec::new(), Vec::new());
    for &(first_um, last_um, resolving_power) in bands {
        let count = (resolving_power * (last_um / first_um).ln()).round();
        let edge_um = |index: u32| first_um * (last_um / first_um).powf(f64::from(index) / count);
        for index in 0..count as u32 {
            centres_um.push(edge_um(index).midpoint(edge_um(index + 1)));
            widths_um.push(edge_um(index + 1) - edge_um(index));
        }
    }
    format!("wavelengths_um = {centres_um:?}\nfull_widths_um = {widths_um:?}\n")
}
