//! The library against the reference answers in `$EXOFLOW_REFERENCE_DIR`.

mod atmosphere_reference;
mod common;
mod retrieval_reference;
mod spectra_reference;

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use common::*;
use exoflow::interior::{Interior, InteriorSettings, Solver};
use exoflow::{Flow, Marginal, Threads};
use ndarray::{Array2, s};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde_json::{Value, json};

/// A path in the folder, or `None` after saying that the test is skipped.
fn shared(path: &str) -> Option<PathBuf> {
    let Some(folder) = std::env::var_os("EXOFLOW_REFERENCE_DIR") else {
        assert!(std::env::var("CI").as_deref() != Ok("true"), "EXOFLOW_REFERENCE_DIR is not set");
        // Written directly, since the harness hides what a passing test prints.
        let notice = format!("skipped {path}: EXOFLOW_REFERENCE_DIR is not set\n");
        std::io::stderr().write_all(notice.as_bytes()).unwrap();
        return None;
    };
    Some(Path::new(&folder).join(path))
}

fn reference(path: &str) -> Option<PathBuf> {
    shared(&format!("reference/{path}"))
}

fn read(path: &str) -> Option<String> {
    reference(path).map(|path| fs::read_to_string(path).unwrap())
}

#[test]
fn interior_planets_with_the_accurate_solver() {
    let Some(csv) = read("interior/planets.csv") else { return };
    check_planets(&csv, Solver::Accurate);
}

#[test]
fn interior_planets_with_the_default_solver() {
    let Some(csv) = read("interior/planets.csv") else { return };
    check_planets(&csv, Solver::Tabulated);
}

#[test]
fn interior_water_is_close_to_the_aqua_recipe() {
    let Some(csv) = read("interior/aqua_recipe_radii.csv") else { return };
    for row in rows(&csv) {
        let (y, _) = solve(&MODEL, &row.theta());
        assert!(relative_error(y[1], row.number("r_aqua_recipe")) < 1.5e-3);
    }
}

#[test]
fn interior_posterior_of_k2_111b() {
    let Some(quantiles) = read("interior/k2_111b_posterior.csv") else { return };
    let posterior = corrected(&k2_111b(), &to_ess(200_000));
    let worst = worst_quantile_error(&posterior, &quantiles);
    println!("corrected: the worst quantile is off by {worst:.4} sd");
    assert!(worst <= 0.05);

    let samples = read("interior/k2_111b_samples.csv").unwrap();
    let (exact, raw) = (rows(&samples), uncorrected_k2_111b(100_000));
    for (quantity, raw) in posterior.columns().iter().zip(raw.columns()) {
        let exact: Vec<f64> = exact.iter().map(|row| row.number(&quantity.name)).collect();
        let distance = Marginal::new(raw).unwrap().hellinger(&Marginal::new(&exact).unwrap());
        println!("uncorrected: the Hellinger distance of {} is {distance:.4}", quantity.name);
        assert!(distance <= 0.05);
    }
}

#[test]
fn interior_posterior_of_k2_111b_by_metropolis() {
    let Some(quantiles) = read("interior/k2_111b_posterior.csv") else { return };
    let posterior = by_metropolis(&*MODEL, k2_111b(), "target_ess = 10000");
    let worst = worst_quantile_error(&posterior, &quantiles);
    println!("{posterior}\nMetropolis: the worst quantile is off by {worst:.4} sd");
    assert_eq!(posterior.verdict(), exoflow::Verdict::Trusted);
    // The reference's 0.03, and three times the noise of a 2-sigma quantile at this ESS.
    assert!(worst <= 0.03 + 0.08);
}

#[test]
fn formats_aqua_table_gives_the_built_in_radii() {
    let Some(table) = reference("interior/aqua_format_sample.dat") else { return };
    let csv = read("interior/aqua_recipe_radii.csv").unwrap();
    for solver in [Solver::Accurate, Solver::Tabulated] {
        let water_table = Some(table.clone());
        let model =
            Interior::new(&InteriorSettings { solver, water_table, ..Default::default() }).unwrap();
        for row in rows(&csv) {
            let error = relative_error(solve(&model, &row.theta()).0[1], row.number("r_spec"));
            assert!(error < 2e-4, "{solver:?} is off by {error} at {:?}", row.theta());
        }
    }
}

/// The cases whose layers exoflow has: GLOW blocks with ReLU subnets and the arctangent clamp.
#[test]
fn flows_glow_matches_freia() {
    let Some(folder) = reference("flows") else { return };
    let mut cases = 0;
    for case in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let Ok(spec) = fs::read_to_string(case.join("spec.json")) else { continue };
        let Some(flow) = from_freia(&serde_json::from_str(&spec).unwrap(), &case) else { continue };
        let dim = flow.description().parameters.len();
        let first_output = dim + flow.description().condition_len();
        for file in ["forward.txt", "inverse.txt"] {
            let table = read_table(&case.join(file));
            let direction = if file == "forward.txt" { Flow::forward } else { Flow::inverse };
            let (input, conditions) =
                (table.slice(s![.., ..dim]), table.slice(s![.., dim..first_output]));
            let found = direction(&flow, input, conditions, Threads::ONE).unwrap();
            let got = found.points.iter().chain(&found.ln_dets);
            let (points, ln_dets) =
                (table.slice(s![.., first_output..first_output + dim]), table.slice(s![.., -1]));
            for (got, want) in got.zip(points.iter().chain(&ln_dets)) {
                assert!((got - want).abs() / (1.0 + want.abs()) < 5e-5, "{case:?} {file}");
            }
        }
        cases += 1;
    }
    println!("{cases} cases");
    assert!(cases > 0);
}

fn read_table(path: &Path) -> Array2<f64> {
    let text = fs::read_to_string(path).unwrap();
    let lines: Vec<&str> = text.lines().filter(|line| !line.starts_with('#')).collect();
    let values: Vec<f64> = lines
        .iter()
        .flat_map(|line| line.split_whitespace())
        .map(|word| word.parse().unwrap())
        .collect();
    Array2::from_shape_vec((lines.len(), values.len() / lines.len()), values).unwrap()
}

/// Rewrites FrEIA's weights as docs/weight-file.md describes, or declines other kinds of layer.
fn from_freia(spec: &Value, case: &Path) -> Option<Flow> {
    let bytes = fs::read(case.join("weights.safetensors")).unwrap();
    let freia = SafeTensors::deserialize(&bytes).unwrap();
    let block_arguments = spec["block_args"].as_object()?;
    let is_supported = spec["block"] == "GLOWCouplingBlock"
        && spec["activation"] == "relu"
        && block_arguments.keys().eq(["clamp"])
        && freia.tensor("module_list.0.subnet1.0.weight").is_ok();
    is_supported.then_some(())?;

    let dim = spec["dim"].as_u64()? as usize;
    let conditions =
        spec["cond_dims"].as_array()?.iter().filter_map(Value::as_u64).sum::<u64>() as usize;
    let depth_stride = if spec["dropout"].as_f64()? > 0.0 { 3 } else { 2 };
    let mut tensors: BTreeMap<String, (Vec<usize>, Vec<u8>)> = BTreeMap::new();
    for (name, tensor) in freia.tensors() {
        let (shape, data) = (tensor.shape().to_vec(), tensor.data());
        let matrix = |element: &dyn Fn(usize, usize) -> [u8; 4]| {
            let bytes = ndarray::indices((dim, dim))
                .into_iter()
                .flat_map(|(row, column)| element(row, column));
            (vec![dim, dim], bytes.collect())
        };
        match name.split('.').collect::<Vec<_>>()[1..] {
            [layer, subnet, place, part] => {
                let depth = place.parse::<usize>().unwrap() / depth_stride;
                tensors.insert(
                    format!("layers.{layer}.{subnet}.{depth}.{part}"),
                    (shape, data.to_vec()),
                );
            }
            [layer, "M"] => {
                let transposed = matrix(&|row, column| data.as_chunks().0[column * dim + row]);
                tensors.insert(format!("layers.{layer}.matrix"), transposed);
            }
            [layer, "perm"] => {
                let picks = |row: usize, column| {
                    i64::from_le_bytes(data.as_chunks().0[row]) == column as i64
                };
                let permutation =
                    matrix(&|row, column| f32::from(picks(row, column)).to_le_bytes());
                tensors.insert(format!("layers.{layer}.matrix"), permutation);
            }
            [_, "b"] if data.iter().any(|&byte| byte != 0) => return None,
            _ => {}
        }
    }

    let split = tensors["layers.0.subnet1.0.weight"].0[1] - conditions;
    let (clamp, hidden) = (&block_arguments["clamp"], &spec["hidden"]);
    let glow = json!({"kind": "glow", "split": split, "clamp": clamp, "hidden": hidden});
    let layers = (0..2 * spec["blocks"].as_u64()?)
        .map(|index| if index % 2 == 0 { glow.clone() } else { json!({"kind": "mixing"}) });
    let layers: Vec<Value> = layers.collect();
    let (name, range, unscaled) =
        (json!({"name": "x"}), json!([-1, 1]), json!({"log": false, "mean": 0, "sd": 1}));
    let description = json!({
        "parameters": vec![&name; dim], "parameter_ranges": vec![&range; dim],
        "parameter_map": {"scaled": vec![&unscaled; dim]},
        "observables": vec![&name; conditions], "observable_ranges": vec![&range; conditions],
        "observable_scalings": vec![&unscaled; conditions],
        "noise": null, "model_settings": "", "training": "",
    });
    let header = json!({"version": 1, "description": description, "layers": layers}).to_string();
    let views = tensors.iter().map(|(name, (shape, data))| {
        (name.clone(), TensorView::new(Dtype::F32, shape.clone(), data).unwrap())
    });
    Some(Flow::from_bytes(&weight_file(header, views.collect())).unwrap())
}
