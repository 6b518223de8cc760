//! What an engine's state must fit, if it comes from a checkpoint.
//!
//! A checksum shows only that a file is as it was written. So each part of a state has a method
//! `fits`, for the shapes, rows and counts that its code relies on. They are called once, at the
//! start. Other numbers cannot be checked: wrong ones give a wrong result or an ordinary error.

use ciborium::Value;
use nalgebra::{DMatrix, DVector};
use serde::Serialize;

use super::engine::{Task, Want};

/// No run counts so far, and no sum of such counts overflows.
const MAX_COUNT: usize = 1 << 40;

#[derive(Clone, Copy)]
pub(super) struct Situation<'a> {
    pub task: &'a Task,
    /// Those that the engine has seen.
    pub calls: usize,
    /// The size of the batch in flight, and what it wants.
    pub batch_len: usize,
    pub want: Want,
}

impl Situation<'_> {
    /// For a part that has not asked for the batch in flight.
    pub(super) fn without_batch(self) -> Self {
        Self { batch_len: 0, ..self }
    }

    pub(super) fn has_rows<'a>(self, rows: impl IntoIterator<Item = &'a usize>) -> bool {
        rows.into_iter().all(|&row| row < self.calls)
    }

    pub(super) fn has_points<'a>(self, points: impl IntoIterator<Item = &'a DVector<f64>>) -> bool {
        points.into_iter().all(|point| point.len() == self.task.dim)
    }

    pub(super) fn has_square(self, matrix: &DMatrix<f64>) -> bool {
        matrix.shape() == (self.task.dim, self.task.dim)
    }
}

pub(super) fn are_counts(counts: &[usize]) -> bool {
    counts.iter().all(|&count| count <= MAX_COUNT)
}

/// Whether a network from a checkpoint has the layers and shapes of a new one.
pub(super) fn is_shaped_like<T: Serialize>(saved: &T, new: &T) -> bool {
    let [saved, new] = [saved, new].map(|it| Value::serialized(it).ok().map(|tree| sizes(&tree)));
    saved.is_some() && saved == new
}

/// The length of each list in a tree, and the whole numbers in lists, which are matrices' sides.
fn sizes(tree: &Value) -> Vec<i128> {
    match tree {
        Value::Map(fields) => fields.iter().flat_map(|(_, field)| sizes(field)).collect(),
        Value::Array(items) => {
            let sides = items.iter().filter_map(Value::as_integer).map(i128::from);
            sides.chain(items.iter().flat_map(sizes)).chain([items.len() as i128]).collect()
        }
        _ => Vec::new(),
    }
}
