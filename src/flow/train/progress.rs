//! What a training run tells its caller.

use std::ops::ControlFlow;

use crate::error::{Error, Result};

/// In ln L of all held-out rows. By luck, the worse of two networks seldom leads by more: a lead of
/// z standard errors over the true density is at most z^2 / 2.
const TIE_LN_LIKELIHOOD: f64 = 2.0;

/// The state of a training run after an epoch. A loss is the mean of |z|^2 / 2 - ln |det| for the
/// preprocessed parameters.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Progress {
    /// Epochs done.
    pub epoch: usize,
    /// The mean over the epoch's steps.
    pub training_loss: f64,
    /// On the held-out rows, at the epoch's end.
    pub validation_loss: f64,
}

/// The state of a run after a block of rows, a step or an epoch.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct TrainingProgress {
    /// "simulating" or "reading", and then "training".
    pub stage: &'static str,
    /// Of the stage, from 0 to 1. Training may end before 1, once it stops improving.
    pub share_done: f64,
    /// The last epoch that was finished, if any.
    pub last_epoch: Option<Progress>,
    /// Whether that epoch has just ended.
    pub ends_epoch: bool,
}

/// It is called often, on the calling thread. If it breaks, the run writes any checkpoint and ends:
/// with the best epoch's weights or, before the first epoch's end, with [`Error::Stopped`].
pub type TrainingWatcher<'a> = &'a mut dyn FnMut(TrainingProgress) -> ControlFlow<()>;

impl Progress {
    /// Whether so many held-out rows cannot tell it from the best epoch.
    pub(super) fn ties_with(self, best: Self, held_out_rows: usize) -> bool {
        let shortfall = (self.validation_loss - best.validation_loss) * held_out_rows as f64;
        (0.0..=TIE_LN_LIKELIHOOD).contains(&shortfall)
    }
}

impl TrainingProgress {
    pub(super) fn report_rows(
        stage: &'static str,
        share_done: f64,
        watcher: TrainingWatcher<'_>,
    ) -> Result<()> {
        match watcher(Self { stage, share_done, last_epoch: None, ends_epoch: false }) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(Error::Stopped(format!("stopped while {stage}"))),
        }
    }
}

/// A watcher that passes on only the ends of epochs.
pub(super) fn by_epoch(
    mut progress: impl FnMut(Progress) -> ControlFlow<()>,
) -> impl FnMut(TrainingProgress) -> ControlFlow<()> {
    move |now| match now.last_epoch {
        Some(epoch) if now.ends_epoch => progress(epoch),
        _ => ControlFlow::Continue(()),
    }
}
