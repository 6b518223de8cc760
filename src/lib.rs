//! Bayesian exoplanet retrieval with normalising flows.

mod error;
mod formats;
pub mod interior;
mod numerics;
mod panics;
mod problem;

pub use error::{Error, Result};
pub use numerics::Threads;
pub use problem::*;
