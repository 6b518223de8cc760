//! The checkpoints of retrievals and of training.

use std::fs;
use std::sync::LazyLock;

use ciborium::Value;
use exoflow::flow::{Source, Trainer};
use exoflow::{CheckpointSummary, Config, Error, Model, Result, Retrieval};

use super::decay::{Decay, SIGMA};
use super::{TEST_DATA, TINY_TRAINING, config, put, stop_after};
use crate::containers::{pack_journal, unpack_journal};
use crate::findings::Judged;

const FILE: &str = "checkpoint";
const TIMES: usize = 6;
/// A resumed run reports once before it starts, and then after each batch.
const REPORTS: usize = 3;
const MAX_SEED_BYTES: usize = 400_000;

static ENGINES: LazyLock<[Config; 5]> = LazyLock::new(|| {
    let common = format!("retrieval = {{ checkpoint = '{FILE}', target_ess = 100, scouts = 2 }}");
    let engines = [
        "",
        "derivatives = false",
        "method = 'metropolis'\nmetropolis.chains = 2",
        "method = 'variational'\nvariational = { layers = 1, hidden = [4], max_steps = 200 }",
        &format!("proposal = '{TEST_DATA}/checkpoints/guided_v1.safetensors'"),
    ];
    engines.map(|keys| config(&[&common, &format!("[retrieval]\n{keys}")]))
});

static TRAINER: LazyLock<Trainer> =
    LazyLock::new(|| config(&[TINY_TRAINING, &format!("training.checkpoint = '{FILE}'")]).trainer());

pub fn retrieve(input: &[u8]) -> Option<()> {
    put(FILE, input);
    CheckpointSummary::read(FILE).judged();
    let mut attempts = ENGINES.iter().map(|engine| run(engine, REPORTS));
    let retrieval = attempts.find(|it| !matches!(it, Err(Error::Mismatch(_))))?.judged()?;
    retrieval.progress();
    retrieval.flow().judged();
    retrieval.posterior().judged().map(drop)
}

fn run(engine: &Config, reports: usize) -> Result<Retrieval> {
    let model = Decay::new(TIMES);
    let (prior, observation) = (model.prior()?, model.observation(SIGMA));
    let mut retrieval = Retrieval::new(prior, observation, engine.retrieval(), engine.threads())?;
    match retrieval.run_watched(&model, Some(&mut stop_after(reports))) {
        Ok(()) | Err(Error::Stopped(_)) => Ok(retrieval),
        Err(error) => Err(error),
    }
}

/// Each engine at the start of each of its stages, as long as its file is small.
pub fn of_retrievals() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for engine in &*ENGINES {
        put(FILE, &[]);
        let (model, mut last_stage) = (Decay::new(TIMES), "");
        let mut watcher = |now: exoflow::RetrievalProgress| {
            if std::mem::replace(&mut last_stage, now.stage) != now.stage {
                seeds.extend(compacted(&fs::read(FILE).unwrap()));
            }
            std::ops::ControlFlow::Continue(())
        };
        let (prior, observation) = (model.prior().unwrap(), model.observation(SIGMA));
        let retrieval = Retrieval::new(prior, observation, engine.retrieval(), engine.threads());
        retrieval.unwrap().run_watched(&model, Some(&mut watcher)).unwrap();
        seeds.extend(compacted(&fs::read(FILE).unwrap()));
    }
    seeds.retain(|seed| seed.len() <= MAX_SEED_BYTES);
    seeds
}

/// Without the states that a later one replaces, as the library rewrites it.
fn compacted(file: &[u8]) -> Option<Vec<u8>> {
    let mut records = unpack_journal(file)?.into_array().ok()?;
    let is = |record: &Value, kind: &str| record.as_map().unwrap()[0].0.as_text() == Some(kind);
    let latest = records.split_off(records.iter().rposition(|record| is(record, "state"))?);
    records.retain(|record| is(record, "problem") || is(record, "evaluated"));
    pack_journal(&Value::Array([records, latest].concat()))
}

pub fn train(input: &[u8]) -> Option<()> {
    put(FILE, input);
    let flow = TRAINER.train_from(Source::Model(&Decay::new(2)), &mut stop_after(usize::MAX));
    super::flows::load(&flow.judged()?.to_bytes().judged()?)
}

/// One run, stopped at each of its reports.
pub fn of_training() -> Vec<Vec<u8>> {
    let stopped_at = |reports| {
        let _ = fs::remove_file(FILE);
        let _ = TRAINER.train_from(Source::Model(&Decay::new(2)), &mut stop_after(reports));
        fs::read(FILE).ok()
    };
    (1..10).filter_map(stopped_at).collect()
}
