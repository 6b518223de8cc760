//! What the Rust suites share.

#![allow(dead_code, reason = "each suite uses its own part")]

pub mod atmosphere;
pub mod bent;
pub mod classics;
pub mod formula;
pub mod known;
pub mod measuring;

use std::collections::{BTreeMap, HashMap};

use exoflow::interior::{Interior, InteriorSettings, Solver};
use exoflow::{
    Config, Estimate, Flow, Model, Observation, Posterior, Retrieval, RetrievalOptions, Threads,
};
use ndarray::{Array2, ArrayView2};
use once_cell::sync::Lazy;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use safetensors::Dtype;
use safetensors::tensor::TensorView;

pub const K2_111B: [f64; 4] = [5.29, 1.82, 1.82, 2.51];
pub const K2_111B_SIGMA: [f64; 4] = [0.765, 0.10, 0.43, 0.74];
pub const UNSEEN: f64 = f64::INFINITY;

pub static MODEL: Lazy<Interior> = Lazy::new(|| interior(Solver::Tabulated));
pub static FLOW: Lazy<Flow> = Lazy::new(|| Flow::builtin("interior").unwrap());

pub fn interior(solver: Solver) -> Interior {
    Interior::new(&InteriorSettings { solver, ..Default::default() }).unwrap()
}

pub fn threads(count: i64) -> Threads {
    count.try_into().unwrap()
}

pub fn seeded(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

pub fn normal(stream: &mut ChaCha8Rng) -> f64 {
    stream.sample(StandardNormal)
}

pub fn k2_111b() -> Observation {
    Observation::new(&K2_111B, &K2_111B_SIGMA).unwrap()
}

pub fn to_ess(target: usize) -> RetrievalOptions {
    RetrievalOptions { target_ess: Some(target), ..Default::default() }
}

pub fn corrected(observation: &Observation, options: &RetrievalOptions) -> Posterior {
    FLOW.posterior(observation, Some(&*MODEL), options, Threads::ONE).unwrap()
}

/// With more keys of `[retrieval]`.
pub fn by_metropolis(model: &dyn Model, observation: Observation, keys: &str) -> Posterior {
    let config = Config::parse(&format!("[retrieval]\nmethod = 'metropolis'\n{keys}")).unwrap();
    let prior = model.prior().unwrap();
    let mut retrieval =
        Retrieval::new(prior, observation, config.retrieval(), Threads::ONE).unwrap();
    retrieval.run(model).unwrap();
    retrieval.posterior().unwrap()
}

/// One line of a CSV file, by column name.
pub struct Row<'a>(pub HashMap<&'a str, &'a str>);

impl Row<'_> {
    /// NaN for an empty cell.
    pub fn number(&self, column: &str) -> f64 {
        match self.0[column] {
            "" => f64::NAN,
            cell => cell.parse().unwrap(),
        }
    }

    pub fn theta(&self) -> [f64; 6] {
        ["m_tot", "w_core", "w_vol", "x_s", "x_sio2", "x_mgo"].map(|name| self.number(name))
    }

    pub fn settings(&self, solver: Solver) -> InteriorSettings {
        InteriorSettings {
            solver,
            surface_pressure_pa: self.number("p_surf_pa"),
            surface_temperature_k: self.number("t_surf_k"),
            mantle_temperature_step_k: self.number("dt_mantle_k"),
            core_temperature_step_k: self.number("dt_core_k"),
            water_table: None,
        }
    }
}

pub fn rows(csv: &str) -> Vec<Row<'_>> {
    let mut lines = csv.lines().filter(|line| !line.is_empty());
    let header: Vec<&str> = lines.next().unwrap().split(',').collect();
    let rows: Vec<_> =
        lines.map(|line| Row(header.iter().copied().zip(line.split(',')).collect())).collect();
    assert!(!rows.is_empty());
    rows
}

pub fn relative_error(got: f64, want: f64) -> f64 {
    match got / want - 1.0 {
        _ if got == want => 0.0,
        error if error.is_nan() => f64::INFINITY,
        error => error.abs(),
    }
}

/// The observables, and the outer radii of the planet, its mantle and its core.
pub fn solve(model: &Interior, theta: &[f64]) -> ([f64; 4], [f64; 3]) {
    let (mut y, mut derived) = ([0.0; 4], [0.0; 8]);
    model
        .evaluate_point(theta, &mut y, &mut derived)
        .unwrap_or_else(|why| panic!("{theta:?}: {why}"));
    (y, [derived[0], derived[5] + derived[6], derived[5]])
}

/// Checks a table of planets, each radius relative to itself.
pub fn check_planets(csv: &str, solver: Solver) {
    let tolerances = match solver {
        Solver::Accurate => [1e-5; 3],
        Solver::Tabulated => [2e-4, 2e-3, 2e-3],
    };
    let mut models: Vec<(InteriorSettings, Interior)> = Vec::new();
    for row in rows(csv) {
        let (settings, theta) = (row.settings(solver), row.theta());
        if models.last().is_none_or(|(last, _)| *last != settings) {
            models.push((settings.clone(), Interior::new(&settings).unwrap()));
        }
        let (y, radii) = solve(&models.last().unwrap().1, &theta);
        for (index, name) in ["r_tot", "r_mantle_top", "r_core"].into_iter().enumerate() {
            let error = relative_error(radii[index], row.number(name));
            assert!(error <= tolerances[index], "{name} of {theta:?} is off by {error:e}");
        }
        for (got, name) in [(y[2], "si_fe"), (y[3], "mg_fe")] {
            assert!(relative_error(got, row.number(name)) <= 1e-7, "{name} of {theta:?} is {got}");
        }
    }
}

/// The largest relative differences in the three radii between the two solvers.
pub fn worst_solver_errors(settings: &InteriorSettings, theta: ArrayView2<'_, f64>) -> [f64; 3] {
    let [fast, accurate] = [Solver::Tabulated, Solver::Accurate].map(|solver| {
        let model = Interior::new(&InteriorSettings { solver, ..settings.clone() }).unwrap();
        model.evaluate(theta, threads(2)).unwrap().derived
    });
    let mut worst = [0.0_f64; 3];
    for (fast, accurate) in fast.rows().into_iter().zip(accurate.rows()) {
        let [fast, accurate] = [fast, accurate].map(|row| [row[0], row[5] + row[6], row[5]]);
        for index in 0..3 {
            worst[index] = worst[index].max(relative_error(fast[index], accurate[index]));
        }
    }
    worst
}

/// Draws from the prior, with many pushed toward low mass, thin water and small cores.
pub fn awkward_planets(count: usize, seed: u64) -> Array2<f64> {
    let stream = &mut seeded(seed);
    let mut theta = MODEL.prior().unwrap().sample(count, seed).unwrap();
    for mut planet in theta.rows_mut() {
        if stream.random_bool(0.5) {
            planet[0] = 0.5 * 30.0_f64.powf(stream.random());
        }
        for fraction in [1, 2] {
            if stream.random_bool(0.3) {
                planet[fraction] *= 1e-4_f64.powf(stream.random());
            }
        }
    }
    theta
}

/// The largest miss of the exact quantiles of K2-111 b, in standard deviations.
pub fn worst_quantile_error(posterior: &Posterior, csv: &str) -> f64 {
    let levels = [0.02275, 0.15865, 0.5, 0.84135, 0.97725];
    let mut worst = 0.0_f64;
    for row in rows(csv) {
        let column = posterior.column(row.0["quantity"]).unwrap();
        let found = posterior.quantiles(column, &levels).unwrap();
        for (got, name) in found.into_iter().zip(["q02275", "q15865", "q50", "q84135", "q97725"]) {
            worst = worst.max((got - row.number(name)).abs() / row.number("sd"));
        }
    }
    worst
}

/// ln of the mean of these weights, which are given as logarithms.
pub fn ln_mean(ln_weights: &[f64]) -> Estimate {
    let count = ln_weights.len() as f64;
    let moment = |power: f64| ln_weights.iter().map(|ln| (power * ln).exp()).sum::<f64>() / count;
    let error = ((moment(2.0) / moment(1.0).powi(2) - 1.0) / count).sqrt();
    Estimate { value: moment(1.0).ln(), error }
}

/// How many combined standard errors apart two estimates are.
pub fn tension(first: Estimate, second: Estimate) -> f64 {
    (first.value - second.value).abs() / first.error.hypot(second.error)
}

/// The network's own draws for K2-111 b, with the model's derived values beside them.
pub fn uncorrected_k2_111b(count: usize) -> Array2<f64> {
    let posterior = FLOW.posterior(&k2_111b(), None, &to_ess(count), Threads::ONE).unwrap();
    let derived = MODEL.evaluate(posterior.samples(), Threads::ONE).unwrap().derived;
    ndarray::concatenate![ndarray::Axis(1), posterior.samples(), derived]
}

/// A file with a changed header, and a checksum that is right for it.
pub fn with_changed_header(file: &[u8], from: &str, to: &str) -> Vec<u8> {
    let (_, contents) = safetensors::SafeTensors::read_metadata(file).unwrap();
    let (key, header) = contents.metadata().iter().flatten().next().unwrap();
    assert!(header.contains(from), "{from} is not in {header}");

    let mut tensors: BTreeMap<_, _> =
        safetensors::SafeTensors::deserialize(file).unwrap().tensors().into_iter().collect();
    tensors.remove("checksum");
    tensor_file(key, header.replacen(from, to, 1), tensors)
}

/// Copies of a file, each cut short or with one byte changed.
pub fn damaged_copies(file: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let mut stream = seeded(1);
    (0..3000).map(move |trial| {
        let mut bytes = file.to_vec();
        let place = stream.random_range(0..bytes.len());
        match trial % 3 {
            0 => bytes.truncate(place),
            1 => bytes[place] ^= 1 << stream.random_range(0..8),
            _ => bytes[place] = stream.random_range(b'0'..=b'9'),
        }
        bytes
    })
}

fn tensor_file(key: &str, header: String, tensors: BTreeMap<String, TensorView<'_>>) -> Vec<u8> {
    let mut summed = header.clone().into_bytes();
    tensors.values().for_each(|tensor| summed.extend(tensor.data()));
    let sum = crc32fast::hash(&summed).to_le_bytes();
    let checksum = ("checksum".into(), TensorView::new(Dtype::U8, vec![4], &sum).unwrap());
    let metadata = HashMap::from([(key.into(), header)]);
    safetensors::serialize(tensors.into_iter().chain([checksum]), Some(metadata)).unwrap()
}

/// Lines of numbers with spaces between them, after any that start with `#`.
pub fn number_table(text: &str) -> ndarray::Array2<f64> {
    let lines: Vec<&str> = text.lines().filter(|line| !line.starts_with('#')).collect();
    let words = lines.iter().flat_map(|line| line.split_whitespace());
    let values: Vec<f64> = words.map(|word| word.parse().unwrap()).collect();
    ndarray::Array2::from_shape_vec((lines.len(), values.len() / lines.len()), values).unwrap()
}

/// Of |found - expected| / (1 + |expected|), over as many finite values on each side.
pub fn largest_error<'a>(
    found: impl IntoIterator<Item = &'a f64>,
    expected: impl IntoIterator<Item = &'a f64>,
) -> f64 {
    let (found, expected) = (Vec::from_iter(found), Vec::from_iter(expected));
    assert!(found.len() == expected.len() && found.iter().all(|value| value.is_finite()));
    let error = |(found, expected): (&f64, &f64)| (found - expected).abs() / (1.0 + expected.abs());
    found.into_iter().zip(expected).map(error).fold(0.0, f64::max)
}
