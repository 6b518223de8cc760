//! What a checkpoint holds of a run after each batch, besides its calls.

use serde::{Deserialize, Serialize};

use super::batch::Batch;
use super::engine::Request;
use super::method::AnyEngine;

/// An engine between two batches.
#[derive(Serialize, Deserialize)]
pub(super) struct State {
    pub engine: AnyEngine,
    /// The calls that it has seen, which is also the id of the request's first point.
    pub calls: usize,
    pub request: Option<Request>,
    /// The target that it last worked towards, and its budget then.
    pub target_ess: usize,
    pub max_calls: usize,
}

impl State {
    /// It counts as finished with no target, so that any target starts it.
    pub(super) fn new(engine: AnyEngine) -> Self {
        Self { engine, calls: 0, request: None, target_ess: 0, max_calls: 0 }
    }

    pub(super) fn request_len(&self) -> usize {
        self.request.as_ref().map_or(0, |request| request.cube.nrows())
    }

    pub(super) fn new_batch(&self) -> Batch {
        Batch::new(self.calls..self.calls + self.request_len())
    }
}
