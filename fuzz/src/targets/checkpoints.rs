//! The checkpoints of retrievals and of training.

use std::collections::HashSet;
use std::fs;
use std::ops::ControlFlow::{Break, Continue};
use std::sync::LazyLock;

use ciborium::Value;
use exoflow::flow::{Source, Trainer};
use exoflow::{
    CheckpointSummary, Config, Error, Method, Model, ModelCall, Rejected, Response, Result,
    Retrieval, RetrievalProgress, Watcher,
};

use super::decay::{Decay, SIGMA};
use super::{TEST_DATA, TINY_TRAINING, config, put, stop_after};
use crate::containers::{pack_journal, unpack_journal};
use crate::findings::Judged;

const FILE: &str = "checkpoint";
const TIMES: usize = 6;
/// A resumed run reports once before it starts, and then after each batch.
const REPORTS: usize = 2;
const MAX_SEED_CALLS: usize = 1500;
/// A look for a seed reads the whole file, so they thin out as it grows.
const LOOKS_PER_DOUBLING: usize = 50;
/// A pool of a seed keeps so many candidates that are not yet handed out. Thousands of them would
/// take most of the changes, and most of the time.
const SPARE_CANDIDATES: usize = 24;
/// Where ln L rejects, it does so below this amplitude. The accepted share then has to be gauged.
const LEAST_ACCEPTED: f64 = 1.5;

static ENGINES: LazyLock<[Config; 7]> = LazyLock::new(|| {
    let common = format!("retrieval = {{ checkpoint = '{FILE}', target_ess = 100, scouts = 2 }}");
    let engines = [
        "",
        "derivatives = false",
        "method = 'scalar'",
        "method = 'scalar'\nrejected = 'outside_prior'",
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
        let rejects = options.rejected == Rejected::OutsidePrior;
        (retrieval.run_callback(|call| tell_ln_l(call, rejects), Some(watcher)), retrieval)
    } else {
        let mut retrieval = Retrieval::new(prior, observation, options, threads)?;
        let outcome = if options.derivatives {
            retrieval.run_watched(&model, Some(watcher))
        } else {
            retrieval.run_callback(tell_line, Some(watcher))
        };
        (outcome, retrieval)
    };
    match outcome {
        Ok(()) | Err(Error::Stopped(_)) => Ok(retrieval),
        Err(error) => Err(error),
    }
}

/// It is so wide that no round is hot.
fn tell_ln_l(call: ModelCall<'_>, rejects: bool) -> Response {
    call.y[0] = -call.theta.iter().map(|value| (value - 1.0).powi(2)).sum::<f64>();
    if rejects && call.theta[0] < LEAST_ACCEPTED { Response::Reject } else { Response::Fine }
}

/// The emulator of a linear model needs no training, so its rounds are quick.
fn tell_line(call: ModelCall<'_>) -> Response {
    for (time, y) in call.y.iter_mut().enumerate() {
        *y = call.theta[0] - call.theta[1] * time as f64;
    }
    Response::Fine
}

/// Each engine whenever its state has a part that it has not had before, as long as its file is
/// small.
pub fn of_retrievals() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for engine in &*ENGINES {
        put(FILE, &[]);
        let (mut known_parts, mut next_look) = (HashSet::new(), 0);
        let mut watcher = |now: RetrievalProgress| {
            if now.calls >= next_look {
                next_look = now.calls + now.calls / LOOKS_PER_DOUBLING;
                seeds.extend(seed_if_new(&mut known_parts));
            }
            if now.calls < MAX_SEED_CALLS { Continue(()) } else { Break(()) }
        };
        run(engine, &mut watcher).unwrap();
    }
    seeds
}

fn seed_if_new(known_parts: &mut HashSet<String>) -> Option<Vec<u8>> {
    let (mut records, known) = (compacted(&fs::read(FILE).unwrap())?, known_parts.len());
    records.iter_mut().for_each(|record| prune(record, "", known_parts));
    pack_journal(&Value::Array(records)).filter(|_| known_parts.len() > known)
}

/// Cuts the pools short, and notes the path of each part.
fn prune(node: &mut Value, path: &str, parts: &mut HashSet<String>) {
    match node {
        Value::Map(fields) => {
            for (key, field) in fields {
                prune(field, &format!("{path}.{}", key.as_text().unwrap()), parts);
            }
        }
        Value::Array(items) => {
            if path.ends_with(".candidates") {
                let is_handed_out = |it: &&Value| it.as_map().unwrap()[0].1 == Value::Array(vec![]);
                items.truncate(items.iter().take_while(is_handed_out).count() + SPARE_CANDIDATES);
            }
            items.iter_mut().for_each(|item| prune(item, path, parts));
        }
        Value::Null => {}
        _ => drop(parts.insert(path.into())),
    }
}

/// Without the states that a later one replaces, as the library rewrites it.
fn compacted(file: &[u8]) -> Option<Vec<Value>> {
    let mut records = unpack_journal(file)?.into_array().ok()?;
    let is = |record: &Value, kind: &str| record.as_map().unwrap()[0].0.as_text() == Some(kind);
    let latest = records.split_off(records.iter().rposition(|record| is(record, "state"))?);
    records.retain(|record| is(record, "problem") || is(record, "evaluated"));
    Some([records, latest].concat())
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
