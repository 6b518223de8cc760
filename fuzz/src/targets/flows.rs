//! Weight files, and the files of PyTorch.

use std::fs;
use std::sync::LazyLock;

use exoflow::flow::Source;
use exoflow::{Config, Flow, Observation, Threads};
use ndarray::Array2;

use super::decay::Decay;
use super::{TEST_DATA, TINY_TRAINING, config, stop_after, test_data};
use crate::findings::{Judged, report};

const POINTS: usize = 3;
const FREIA: &str = "import = { activation = 'elu', clamp = 1.9, gin = false }";

/// Together they answer what each kind of seed leaves open.
static IMPORTS: LazyLock<[Config; 8]> = LazyLock::new(|| {
    let atan = "import.clamp_activation = 'atan'";
    let embedded = "import = { embedding = 'cond_net', embedding_activation = 'silu' }";
    let all_in_one = "import = { global_affine_type = 'softplus', reverse_permutation = true }";
    [
        config(&[]),
        config(&[FREIA, atan]),
        config(&[FREIA, atan, embedded]),
        config(&[FREIA, all_in_one]),
        config(&[FREIA, all_in_one, "import.generation = 'release'"]),
        config(&[FREIA, "import.permutation_seeds = [0, 1, 2]"]),
        config(&["import = { activation = 'relu', slope = 0.001 }"]),
        config(&[
            FREIA,
            embedded,
            &format!("import.check_rows = '{TEST_DATA}/import/glow_rows.txt'"),
        ]),
    ]
});

pub fn load(input: &[u8]) -> Option<()> {
    exercise(&Flow::from_bytes(input).judged()?)
}

pub fn import(input: &[u8]) -> Option<()> {
    exercise(&imported(input)?)
}

fn imported(file: &[u8]) -> Option<Flow> {
    IMPORTS.iter().find_map(|config| Flow::import_bytes(file, config.import()).judged())
}

fn exercise(flow: &Flow) -> Option<()> {
    static FEW_DRAWS: LazyLock<Config> = LazyLock::new(|| config(&["retrieval.target_ess = 100"]));

    if let Err(error) = Flow::from_bytes(&flow.to_bytes().judged()?) {
        report(format!("a saved flow does not load: {error}"));
    }
    let description = flow.description();
    let observables = description.observables.len();
    let condition = Array2::from_elem((1, description.condition_len()), 0.5);
    let theta = Array2::from_elem((POINTS, description.parameters.len()), 0.4);
    description.conditions();
    flow.measure(Array2::from_elem((POINTS, observables), 1.5).view(), 1).judged();
    flow.sample(POINTS, condition.view(), 1, Threads::ONE).judged();
    flow.ln_density(theta.view(), condition.view(), Threads::ONE).judged();
    flow.inverse(theta.view(), condition.view(), Threads::ONE).judged();

    let observation = Observation::new(&vec![1.5; observables], &vec![0.1; observables]).ok()?;
    flow.posterior(&observation, None, FEW_DRAWS.retrieval(), Threads::ONE).judged();
    Some(())
}

/// One of each kind of layer and noise. The suite leaves the files to import in `imports/`.
pub fn weight_files() -> Vec<Vec<u8>> {
    let trained =
        ["", "training.conditions = 'exact'", "network.embedding = [3]\ntraining.sigmas = 1"];
    let trained = trained.map(|keys| {
        let trainer = config(&[TINY_TRAINING, keys]).trainer();
        trainer.train_from(Source::Model(&Decay::new(2)), &mut stop_after(usize::MAX)).unwrap()
    });
    let others = fs::read_dir("imports").into_iter().flatten();
    let others = others.map(|entry| fs::read(entry.unwrap().path()).unwrap());
    let files =
        ["import/glow.pt", "import/nsf.safetensors"].map(test_data).into_iter().chain(others);
    let flows = trained.into_iter().chain(files.filter_map(|file| imported(&file)));
    flows.map(|flow| flow.to_bytes().unwrap()).collect()
}
