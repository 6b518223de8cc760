//! Imported flows against FrEIA and zuko: every folder of `reference/flows`, from every file in it.

use std::fs;
use std::path::{Path, PathBuf};

use exoflow::flow::ImportOptions;
use exoflow::{Flow, Threads};
use ndarray::{Array2, ArrayView2, s};
use safetensors::SafeTensors;
use serde_json::{Value, json};

use crate::common::{largest_error, number_table};
use crate::reference;

const TOLERANCE: f64 = 5e-5;
const GRADIENT_ROWS: usize = 16;
const GRADIENTS: &str = "gradients.safetensors";

struct Case {
    folder: PathBuf,
    spec: Value,
}

fn cases() -> Vec<Case> {
    let Some(root) = reference("flows") else { return Vec::new() };
    let case = |folder: PathBuf| {
        let spec = serde_json::from_slice(&fs::read(folder.join("spec.json")).unwrap()).unwrap();
        Case { folder, spec }
    };
    let cases: Vec<Case> = entries(&root).filter(|path| path.is_dir()).map(case).collect();
    assert!(!cases.is_empty());
    cases
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    paths.into_iter()
}

impl Case {
    /// What the spec states. What it leaves out has the library's default.
    fn options(&self) -> ImportOptions {
        let Self { spec, .. } = self;
        let argument =
            |key: &str, default: Value| spec["block_args"].get(key).cloned().unwrap_or(default);
        let is_git = spec["written_by"].as_str().unwrap().contains("git commit");
        let activation = spec["activation"].as_str().unwrap();
        let options = json!({
            "activation": activation.replace("leaky_relu", "leaky_relu(0.01)"),
            "clamp": argument("clamp", argument("affine_clamping", json!(2.0))),
            "clamp_activation": argument("clamp_activation", json!("ATAN")),
            "gin": argument("gin_block", json!(false)),
            "generation": if is_git { "git" } else { "release" },
            "global_affine_type": argument("global_affine_type", json!("SOFTPLUS")),
            "reverse_permutation": argument("reverse_permutation", json!(false)),
            "permutations": spec["permutations"],
            "slope": argument("slope", json!(1e-3)),
        });
        serde_json::from_value(options).unwrap()
    }

    fn weight_files(&self) -> Vec<PathBuf> {
        let is_weights = |path: &PathBuf| {
            let extension = path.extension().unwrap();
            (extension == "pt" || extension == "safetensors") && !path.ends_with(GRADIENTS)
        };
        entries(&self.folder).filter(is_weights).collect()
    }

    fn table(&self, name: &str) -> Array2<f64> {
        number_table(&fs::read_to_string(self.folder.join(name)).unwrap())
    }

    /// The input and the conditions of a table.
    fn inputs<'a>(&self, table: ArrayView2<'a, f64>) -> [ArrayView2<'a, f64>; 2] {
        let dim = self.spec["dim"].as_u64().unwrap() as usize;
        [table.slice_move(s![.., ..dim]), table.slice_move(s![.., dim..table.ncols() - dim - 1])]
    }

    /// Forward and inverse.
    fn errors(&self, flow: &Flow) -> [f64; 2] {
        ["forward.txt", "inverse.txt"].map(|name| {
            let table = self.table(name);
            let [input, conditions] = self.inputs(table.view());
            let direction = if name == "forward.txt" { Flow::forward } else { Flow::inverse };
            let found = direction(flow, input, conditions, Threads::ONE).unwrap();
            let expected = table.slice(s![.., input.ncols() + conditions.ncols()..]);
            let points = largest_error(&found.points, expected.slice(s![.., ..-1]));
            points.max(largest_error(&found.ln_dets, expected.slice(s![.., -1])))
        })
    }
}

#[test]
fn flows_match_forward_and_inverse_from_every_file() {
    for case in cases() {
        let files = case.weight_files();
        let saved = |path| Flow::import(path, &case.options()).unwrap().to_bytes().unwrap();
        let first = saved(&files[0]);
        assert!(files.iter().all(|path| saved(path) == first), "{:?}", case.folder);

        let [forward, inverse] = case.errors(&Flow::from_bytes(&first).unwrap());
        println!("{:?}: {} files, {forward:.1e} and {inverse:.1e}", case.folder, files.len());
        assert!(forward.max(inverse) < TOLERANCE);
    }
}

#[test]
fn flows_match_in_their_gradients() {
    for case in cases() {
        let table = case.table("forward.txt");
        let [x, conditions] = case.inputs(table.slice(s![..GRADIENT_ROWS, ..]));
        let path = case.folder.join("weights.safetensors");
        let found = Flow::import_gradients(path, &case.options(), x, conditions).unwrap();

        let bytes = fs::read(case.folder.join(GRADIENTS)).unwrap();
        let expected = SafeTensors::deserialize(&bytes).unwrap();
        assert_eq!(found.len(), expected.len(), "{:?}", case.folder);
        let mut worst: f64 = 0.0;
        for (name, tensor) in expected.iter() {
            let words = tensor.data().as_chunks().0.iter();
            let expected: Vec<f64> = words.map(|word| f32::from_le_bytes(*word).into()).collect();
            let found: Vec<f64> = found[name].iter().copied().map(f64::from).collect();
            worst = worst.max(largest_error(&found, &expected));
        }
        println!("{:?}: {worst:.1e} in {} gradients", case.folder, found.len());
        assert!(worst < TOLERANCE);
    }
}

#[test]
fn flows_are_identified_by_their_rows_and_never_assumed() {
    for case in cases() {
        let path = &case.weight_files()[0];
        let refusal = Flow::import(path, &ImportOptions::default()).err().unwrap();
        assert!(refusal.to_string().contains("[import]\nactivation = "), "{refusal}");

        let check_rows = Some(case.folder.join("forward.txt"));
        let flow = Flow::import(path, &ImportOptions { check_rows, ..Default::default() }).unwrap();
        assert!(case.errors(&flow).iter().all(|error| *error < TOLERANCE), "{:?}", case.folder);
    }
}
