//! The checkpoints of retrievals and of training.

use std::fs;
use std::ops::ControlFlow::{Break, Continue};
use std::sync::LazyLock;

use ciborium::Value;
use exoflow::flow::{Source, Trainer};
use exoflow::{
    CheckpointSummary, Config, Error, Method, Model, ModelCall, Response, Result, Retrieval,
    RetrievalProgress, Watcher,
};

use super::decay::{Decay, SIGMA};
use super::{TEST_DATA, TINY_TRAINING, config, put, stop_after};
use crate::containers::{pack_journal, unpack_journal};
use crate::findings::Judged;

const FILE: &str = "checkpoint";
const TIMES: usize = 6;
/// A resumed run reports once before it starts, and then after each batch.
const REPORTS: usize = 3;
const MAX_SEED_CALLS: usize = 1500;

static ENGINES: LazyLock<[Config; 6]> = LazyLock::new(|| {
    let common = format!("retrieval = {{ checkpoint = '{FILE}', target_ess = 100, scouts = 2 }}");
    let engines = [
        "",
        "derivatives = false",
        "method = 'scalar'",
        "method = 'metropolis'\nmetropolis.chains = 2",
        "method = 'variational'\nvariational = { layers = 1, hidden = [4], max_steps = 200 }",
        &format!("proposal = '{TEST_DATA}/checkpoints/guided_v1.safetensors'"),
    ];
    engines.map(|keys| config(&[&common, &format!("[retrieval]\n{keys}")]))
});

static TRAINER: LazyLock<Trainer> = LazyLock::new(|| {
    config(&[TINY_TRAINING, &format!("training.checkpoint = '{FILE}'")]).trainer()
});

pub fn retrieve(input: &[u8]) -> Option<()> {
    put(FILE, input);
    CheckpointSummary::read(FILE).judged();
    let mut attempts = ENGINES.iter().map(|engine| run(engine, &mut stop_after(REPORTS)));
    let retrieval = attempts.find(|it| !matches!(it, Err(Error::Mismatch(_))))?.judged()?;
    retrieval.progress();
    retrieval.flow().judged();
    retrieval.posterior().judged();
    Some(())
}

fn run(engine: &Config, watcher: Watcher<'_>) -> Result<Retrieval> {
    let model = Decay::new(TIMES);
    let (prior, observation) = (model.prior()?, model.observation(SIGMA));
    let (options, threads) = (engine.retrieval(), engine.threads());
    let (outcome, retrieval) = if options.method == Method::Scalar {
        let mut retrieval = Retrieval::of_likelihood(prior, options, threads)?;
        (retrieval.run_callback(tell_ln_l, Some(watcher)), retrieval)
    } else {
        let mut retrieval = Retrieval::new(prior, observation, options, threads)?;
        (retrieval.run_watched(&model, Some(watcher)), retrieval)
    };
    match outcome {
        Ok(()) | Err(Error::Stopped(_)) => Ok(retrieval),
        Err(error) => Err(error),
    }
}

fn tell_ln_l(call: ModelCall<'_>) -> Response {
    call.y[0] = -call.theta.iter().map(|value| (value - 1.0).powi(2)).sum::<f64>();
    Response::Fine
}

/// Each engine at the start of each of its stages, and at its end, as long as its file is small.
pub fn of_retrievals() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for engine in &*ENGINES {
        put(FILE, &[]);
        let mut last_stage = "";
        let mut watcher = |now: RetrievalProgress| {
            if std::mem::replace(&mut last_stage, now.stage) != now.stage {
                seeds.extend(compacted(&fs::read(FILE).unwrap()));
            }
            if now.calls < MAX_SEED_CALLS { Continue(()) } else { Break(()) }
        };
        run(engine, &mut watcher).unwrap();
        seeds.extend(compacted(&fs::read(FILE).unwrap()));
    }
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
