//! The default engine.

use serde::{Deserialize, Serialize};

use super::engine::{Calls, Engine, Outcome, Reply, Request, Task};
use crate::error::Result;

#[derive(Serialize, Deserialize)]
pub(super) struct Emulated;

impl Emulated {
    pub(super) fn new(_task: &Task) -> Self {
        Self
    }
}

impl Engine for Emulated {
    fn advance(&mut self, _: &Task, _: &Calls, _: &Reply<'_>) -> Result<Option<Request>> {
        todo!()
    }

    fn outcome(&self, _: &Task, _: &Calls) -> Result<Outcome> {
        todo!()
    }

    fn progress(&self, _: &Task, _: &Calls) -> (&'static str, f64) {
        todo!()
    }
}
