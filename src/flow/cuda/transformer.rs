//! Takes chunks of points through a trained network.

use std::sync::{Mutex, PoisonError};

use once_cell::sync::OnceCell;

use super::card::{Card, Turn};
use super::machine::Machine;
use super::recording;
use crate::error::{Result, ensure};
use crate::flow::chunk::Chunk;
use crate::flow::direction::Direction;
use crate::flow::network::Network;

/// Enough to fill a card.
const CHUNK_POINTS: usize = 16_000;
/// A large network gets fewer, so that a chunk has at most so many values there, and on a thread.
const MAX_CARD_VALUES: usize = 1 << 27;
const MAX_THREAD_VALUES: usize = 1 << 22;

/// A flow's copies on the card. Each is made when it is first needed.
#[derive(Default)]
pub(in crate::flow) struct Transformers {
    forward: OnceCell<Transformer>,
    inverse: OnceCell<Transformer>,
}

pub(in crate::flow) struct Transformer {
    machine: Mutex<Machine>,
    chunk_points: usize,
}

impl Transformers {
    /// `network` must be the same at each call.
    pub(in crate::flow) fn get(
        &self,
        network: &Network,
        direction: Direction,
    ) -> Result<&Transformer> {
        Card::open()?;
        ensure!(
            network.embedding.is_none(),
            Unavailable,
            "device is \"cuda\", and this flow has an embedding, which the GPU trains and does not \
             sample; set device = \"cpu\""
        );
        let cell = if direction == Direction::Forward { &self.forward } else { &self.inverse };
        cell.get_or_try_init(|| {
            let program = recording::transformation(network, direction)?;
            let features = network.dim + network.condition_dim;
            let most = (MAX_CARD_VALUES / program.slots).min(MAX_THREAD_VALUES / features);
            let machine = Mutex::new(Machine::new(&Turn::take()?, program)?);
            Ok(Transformer { machine, chunk_points: most.clamp(1, CHUNK_POINTS) })
        })
    }
}

impl Transformer {
    pub(in crate::flow) fn chunk_points(&self) -> usize {
        self.chunk_points
    }

    /// As [`Network::transform`].
    pub(in crate::flow) fn transform(&self, chunk: &mut Chunk) -> Result<Vec<f64>> {
        let context = chunk.context(None);
        let inputs = [&chunk.values[..], &context].concat();
        let outputs = {
            let mut machine = self.machine.lock().unwrap_or_else(PoisonError::into_inner);
            let turn = Turn::take()?;
            machine.run(&turn, &inputs, chunk.points)?;
            machine.outputs(&turn)?
        };
        let (values, ln_scales) = outputs.split_at(chunk.values.len());
        chunk.values.copy_from_slice(values);
        Ok(chunk.sum_features(ln_scales))
    }
}
