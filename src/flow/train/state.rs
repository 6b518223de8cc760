//! What a training run has reached.

use std::sync::Arc;

use super::learner::Learner;
use super::progress::Progress;
use crate::flow::description::Description;
use crate::flow::subnet::Subnet;

/// All that a checkpoint holds.
pub(super) struct State {
    pub description: Description,
    /// Of the training set's columns.
    pub signatures: Vec<f64>,
    pub learner: Learner,
    /// The weights of the best epoch, once there is one.
    pub best: Option<Vec<Arc<Subnet>>>,
    /// One for each finished epoch.
    pub history: Vec<Progress>,
    /// In the unfinished epoch: the rows that were trained on, and the sum of their losses.
    pub rows_done: usize,
    pub loss_sum: f64,
}

impl State {
    pub(super) fn new(description: Description, signatures: Vec<f64>, learner: Learner) -> Self {
        Self {
            description,
            signatures,
            learner,
            best: None,
            history: Vec::new(),
            rows_done: 0,
            loss_sum: 0.0,
        }
    }

    pub(super) fn best_epoch(&self) -> Option<Progress> {
        let finite = self.history.iter().filter(|epoch| epoch.validation_loss.is_finite());
        finite.min_by(|one, other| one.validation_loss.total_cmp(&other.validation_loss)).copied()
    }
}
