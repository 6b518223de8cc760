//! What must be the same for a run to go on from a checkpoint.

use std::path::Path;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::error::{Result, ensure};

/// A longer line would bury the message.
const LONGEST_QUOTE: usize = 80;
/// It starts a part that would tell a user nothing.
const FINGERPRINT_MARK: char = '#';

/// The parts of a problem, each as text under the name that a user knows it by.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(in crate::retrieval) struct Identity(IndexMap<String, String>);

impl Identity {
    pub(in crate::retrieval) fn with(mut self, name: &str, text: impl ToString) -> Self {
        self.0.insert(name.into(), text.to_string());
        self
    }

    pub(in crate::retrieval) fn with_fingerprint(self, name: &str, fingerprint: u64) -> Self {
        self.with(name, format_args!("{FINGERPRINT_MARK}{fingerprint:016x}"))
    }

    /// Compares the parts that both have, so that a later release can add one.
    pub(super) fn ensure_same(&self, now: &Self, path: &Path) -> Result<()> {
        let changes: Vec<String> = (now.0.iter())
            .filter_map(|(name, text)| describe_change(name, self.0.get(name)?, text))
            .collect();
        ensure!(
            changes.is_empty(),
            Mismatch,
            "the checkpoint \"{}\" is of another problem: {}; undo the change, or give \
             retrieval.checkpoint a new path",
            path.display(),
            changes.join(", and ")
        );
        Ok(())
    }
}

fn describe_change(name: &str, before: &str, now: &str) -> Option<String> {
    if before == now {
        return None;
    }
    let is_quotable =
        |line: &str| line.len() <= LONGEST_QUOTE && !line.starts_with(FINGERPRINT_MARK);
    let mut lines = before.lines().zip(now.lines());
    Some(match lines.find(|(before, now)| before != now) {
        Some((before, now)) if is_quotable(before) && is_quotable(now) => {
            format!("{name} has changed from `{before}` to `{now}`")
        }
        _ => format!("{name} has changed"),
    })
}
