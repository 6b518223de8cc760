//! The training checkpoint. `docs/training.md` is its specification.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::data::TrainingSet;
use super::state::State;
use super::{Architecture, Learner, Progress, Trainer, TrainingOptions};
use crate::error::{Error, Result};
use crate::flow::adam::Counters;
use crate::flow::network::Network;
use crate::flow::preprocess::{ParameterMap, Scaling};
use crate::flow::subnet::Dense;
use crate::flow::weight_file;
use crate::formats::tensor_file::{Format, Reader, Writer, internal};
use crate::formats::{file, header_keys};

const FORMAT: Format = Format {
    name: "training checkpoint",
    header_key: header_keys::TRAINING_CHECKPOINT,
    version: 1,
};
/// Two sets of weights, and Adam's two averages.
const MAX_BYTES: usize = 4 * weight_file::MAX_BYTES;
/// Simulated again on another processor, a set differs in its last digits. So a set is known by its
/// columns' means, spreads and signatures, which may move by this share of the spread.
const SAME_DATA_TOLERANCE: f64 = 1e-3;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Header {
    version: u64,
    exoflow_version: String,
    recipe: Recipe,
    signatures: Vec<f64>,
    epochs_done: usize,
    rows_done: usize,
    /// For each subnet.
    adam: Vec<Counters>,
    /// The lengths of the weight files within.
    latest_bytes: usize,
    best_bytes: Option<usize>,
}

/// The settings that decide the weights.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Recipe {
    network: Architecture,
    training: TrainingOptions,
}

impl Recipe {
    fn of(trainer: &Trainer) -> Self {
        let training =
            TrainingOptions { tables: Vec::new(), ..trainer.options.without_work_files() };
        Self { network: trainer.network.clone(), training }
    }

    /// The first key that differs, with both values.
    fn change_from(&self, stored: &Self) -> Result<Option<String>> {
        let [now, then] = [self, stored].map(|it| serde_json::to_value(it).map_err(internal));
        let (now, then) = (now?, then?);
        for table in ["network", "training"] {
            for (key, value) in now[table].as_object().into_iter().flatten() {
                let old = &then[table][key];
                if value != old {
                    return Ok(Some(format!("{table}.{key} was {old}, and is now {value}")));
                }
            }
        }
        Ok(None)
    }
}

/// Does nothing unless the options name a checkpoint.
pub(super) fn save(trainer: &Trainer, state: &State) -> Result<()> {
    let Some(path) = &trainer.options.checkpoint else { return Ok(()) };
    let (network, mut tensors) = (&state.learner.network, Writer::default());
    let mut add_weights = |name: &str, network: &Network| -> Result<usize> {
        let bytes = weight_file::encode(&state.description, network)?;
        tensors.add(name, &[bytes.len()], &bytes)?;
        Ok(bytes.len())
    };
    let latest_bytes = add_weights("weights.latest", network)?;
    let best = state.best.clone().map(|subnets| Network { subnets, ..network.clone() });
    let best_bytes = best.map(|best| add_weights("weights.best", &best)).transpose()?;

    let losses = state.history.iter().flat_map(|it| [&it.training_loss, &it.validation_loss]);
    // These are tensors because JSON has no NaN.
    tensors.add("losses", &[state.history.len(), 2], losses)?;
    tensors.add("loss_sum", &[1], &[state.loss_sum])?;
    for (index, adam) in state.learner.optimisers().enumerate() {
        tensors.add(&averages_name(index), &[adam.averages().count()], adam.averages())?;
    }
    let header = Header {
        version: FORMAT.version,
        exoflow_version: env!("CARGO_PKG_VERSION").into(),
        recipe: Recipe::of(trainer),
        signatures: state.signatures.clone(),
        epochs_done: state.history.len(),
        rows_done: state.rows_done,
        adam: state.learner.optimisers().map(|adam| adam.counters()).collect(),
        latest_bytes,
        best_bytes,
    };
    file::write(path, &tensors.finish(FORMAT, &header)?)
}

/// The state in the options' checkpoint, if there is one. It must be of this recipe.
pub(super) fn load(trainer: &Trainer) -> Result<Option<State>> {
    let Some(path) = &trainer.options.checkpoint else { return Ok(None) };
    if !path.try_exists().map_err(|cause| Error::io("read", path, &cause))? {
        // A path that cannot be written should show now, and not after the simulations.
        file::scratch(path.parent().unwrap_or(path))?;
        return Ok(None);
    }
    let (recipe, state) = decode(&file::read(path, MAX_BYTES)?).map_err(|it| it.in_file(path))?;
    match Recipe::of(trainer).change_from(&recipe)? {
        Some(change) => Err(mismatch(path, &change)),
        None => Ok(Some(state)),
    }
}

/// Refuses to go on with other data than the stored state was trained on.
pub(super) fn ensure_same_data(
    trainer: &Trainer,
    stored: &State,
    data: &TrainingSet,
) -> Result<()> {
    let (now, then) = (&data.description, &stored.description);
    let are_same_rows = (data.signatures.iter().zip(&stored.signatures))
        .all(|(now, then)| (now - then).abs() <= SAME_DATA_TOLERANCE);
    let are_close = |now: &[Scaling], then: &[Scaling]| {
        now.iter().zip(then).all(|(now, then)| {
            let shift = (now.mean - then.mean).abs().max((now.sd - then.sd).abs());
            shift <= SAME_DATA_TOLERANCE * then.sd
        })
    };
    let is_same_map = match (&now.parameter_map, &then.parameter_map) {
        (ParameterMap::Scaled(now), ParameterMap::Scaled(then)) => are_close(now, then),
        (now, then) => now == then,
    };
    let change = if (&now.parameters, &now.observables) != (&then.parameters, &then.observables) {
        "the columns have changed"
    } else if (&now.noise, &now.model_settings) != (&then.noise, &then.model_settings) {
        "the model's settings or the error bars have changed"
    } else if !is_same_map
        || !are_same_rows
        || !are_close(&now.observable_scalings, &then.observable_scalings)
    {
        "the prior or the rows have changed"
    } else {
        return Ok(());
    };
    Err(mismatch(trainer.options.checkpoint.as_deref().unwrap_or(Path::new("")), change))
}

fn decode(bytes: &[u8]) -> Result<(Recipe, State)> {
    let (header, mut tensors) = Reader::open::<Header>(FORMAT, bytes)?;
    let mut take_weights =
        |name: &str, len: usize| weight_file::decode(&tensors.take::<u8>(name, &[len])?);
    let (description, network) = take_weights("weights.latest", header.latest_bytes)?;
    let best = header.best_bytes.map(|len| take_weights("weights.best", len)).transpose()?;
    if best.as_ref().is_some_and(|(_, best)| widths(best) != widths(&network)) {
        return Err(FORMAT.damaged("its best and its latest weights are of two networks"));
    }
    if u32::try_from(header.rows_done).is_err() {
        return Err(FORMAT.damaged("it has done more rows than a set can have"));
    }
    let mut state = State::new(description, header.signatures, Learner::new(network)?);
    state.best = best.map(|(_, network)| network.subnets);

    let losses = tensors.take::<f64>("losses", &[header.epochs_done, 2])?;
    for (epoch, &[training_loss, validation_loss]) in (1..).zip(losses.as_chunks().0) {
        state.history.push(Progress { epoch, training_loss, validation_loss });
    }
    state.rows_done = header.rows_done;
    state.loss_sum = tensors.take("loss_sum", &[1])?[0];
    for (index, (adam, counters)) in state.learner.optimisers_mut().zip(header.adam).enumerate() {
        adam.restore(counters, tensors.take(&averages_name(index), &[adam.averages().count()])?);
    }
    tensors.finish()?;
    Ok((header.recipe, state))
}

/// The inputs and outputs of each layer of each subnet.
fn widths(network: &Network) -> Vec<Vec<[usize; 2]>> {
    let ends = |layer: &Dense| [layer.inputs(), layer.outputs()];
    network.subnets.iter().map(|subnet| subnet.layers.iter().map(ends).collect()).collect()
}

fn averages_name(subnet: usize) -> String {
    format!("adam.{subnet}")
}

fn mismatch(path: &Path, change: &str) -> Error {
    Error::Mismatch(format!(
        "the checkpoint {path:?} is of another training run: {change}; undo that, or give this run \
         its own training.checkpoint"
    ))
}
