//! Bayesian exoplanet retrieval with normalising flows.
//!
//! This is the safe Rust API. C, C++, Fortran and Julia reach the same functions through
//! `include/exoflow.h`.
//!
//! ```
//! use exoflow::{Config, Flow, Observation, Verdict};
//!
//! let config = Config::parse("model.kind = 'interior'")?;
//! let model = config.model()?;
//! let flow = Flow::builtin("interior")?;
//!
//! // K2-111 b: mass, radius, Si/Fe and Mg/Fe.
//! let planet = Observation::new(&[5.29, 1.82, 1.82, 2.51], &[0.765, 0.10, 0.43, 0.74])?;
//! let posterior = flow.posterior(&planet, Some(&*model), config.retrieval(), config.threads())?;
//!
//! assert_eq!(posterior.verdict(), Verdict::Trusted);
//! let water = posterior.quantiles(posterior.column("w_vol")?, &[0.5])?;
//! assert!((water[0] - 0.26).abs() < 0.01);
//! println!("{posterior}");
//! # Ok::<(), exoflow::Error>(())
//! ```

// Each module imports only those above it.
mod error;

mod panics;

mod bodies;

mod numerics;

mod formats;

mod problem;

pub mod interior;

pub mod atmosphere;

pub mod flow;

mod posterior;

pub mod calibration;

mod retrieval_options;

mod inference;

mod retrieval;

mod config;

mod capi;

pub use config::Config;
pub use error::{Error, Result};
pub use flow::Flow;
pub use formats::catalogue;
pub use formats::file::write as write_atomically;
pub use formats::header_keys;
pub use formats::spectrum::{Geometry, Point, Spectrum, SpectrumSource};
pub use formats::table::spreadsheet_text;
pub use numerics::Threads;
pub use numerics::mixing::Mixing;
pub use posterior::{
    Chains, Comparison, Estimate, Leakage, Marginal, MultinestLayout, MultinestOptions, Posterior,
    Provenance, Strength, Verdict,
};
pub use problem::{
    Differentiable, Evaluation, Factor, Factors, Model, ModelQuantities, Observation, Prior,
    Quantity, Rejection,
};
pub use retrieval::{
    Answer, CheckpointSummary, DerivativeCheck, Interruption, ModelCall, Points, Response,
    Retrieval, RetrievalProgress, Strides, Tally, Want, Watcher,
};
pub use retrieval_options::{
    Method, MetropolisOptions, Rejected, RetrievalOptions, VariationalOptions, Weighting,
};

/// The release of this library, as its files record it.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
