//! The engines. This is the one place that lists them.

use serde::{Deserialize, Serialize};

use super::emulated::Emulated;
use super::engine::{Engine, Task};
use super::guided::Guided;
use super::metropolis::Metropolis;
use super::scalar::Scalar;
use super::situation::Situation;
use super::variational::Variational;
use crate::retrieval_options::{Method, RetrievalOptions};

/// An engine with its state, as a checkpoint holds it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum AnyEngine {
    Emulated(Emulated),
    Guided(Guided),
    Variational(Variational),
    Metropolis(Metropolis),
    Scalar(Scalar),
}

impl AnyEngine {
    pub(super) fn new(task: &Task, options: &RetrievalOptions) -> Self {
        match options.method {
            Method::Emulated => match &task.guide {
                Some(guide) => Self::Guided(Guided::new(task, guide)),
                None => Self::Emulated(Emulated::new(task)),
            },
            Method::Variational => Self::Variational(Variational::new(task, &options.variational)),
            Method::Metropolis => Self::Metropolis(Metropolis::new(task, options.metropolis)),
            Method::Scalar => Self::Scalar(Scalar::new(task)),
        }
    }

    pub(super) fn get(&self) -> &dyn Engine {
        match self {
            Self::Emulated(engine) => engine,
            Self::Guided(engine) => engine,
            Self::Variational(engine) => engine,
            Self::Metropolis(engine) => engine,
            Self::Scalar(engine) => engine,
        }
    }

    pub(super) fn get_mut(&mut self) -> &mut dyn Engine {
        match self {
            Self::Emulated(engine) => engine,
            Self::Guided(engine) => engine,
            Self::Variational(engine) => engine,
            Self::Metropolis(engine) => engine,
            Self::Scalar(engine) => engine,
        }
    }

    pub(super) fn fits(&self, now: Situation<'_>, options: &RetrievalOptions) -> bool {
        match (self, options.method, &now.task.guide) {
            (Self::Emulated(engine), Method::Emulated, None) => engine.fits(now),
            (Self::Guided(engine), Method::Emulated, Some(_)) => engine.fits(now),
            (Self::Variational(engine), Method::Variational, _) => {
                engine.fits(now, &options.variational)
            }
            (Self::Metropolis(engine), Method::Metropolis, _) => {
                engine.fits(now, options.metropolis)
            }
            (Self::Scalar(engine), Method::Scalar, _) => engine.fits(now),
            _ => false,
        }
    }
}

/// The name of the method, with the options of its own that a resumed run must keep.
pub(super) fn identity(options: &RetrievalOptions, is_guided: bool) -> String {
    match options.method {
        Method::Emulated if is_guided => "emulated, with retrieval.proposal".into(),
        Method::Emulated => "emulated".into(),
        Method::Variational => format!("variational\n{}", options.variational.to_toml()),
        Method::Metropolis => options.metropolis.identity(),
        Method::Scalar => "scalar".into(),
    }
}
