//! The Rust API, from outside.

#[path = "../common/mod.rs"]
mod common;
#[allow(dead_code)]
#[path = "../../fuzz/src/containers.rs"]
mod containers;

mod atmosphere;
mod atmosphere_errors;
mod calibration;
mod checkpoint;
mod decay;
mod engine;
mod exact_flow;
mod flow;
mod forged;
mod forged_states;
mod guided;
mod import;
mod interior;
mod metropolis;
mod posterior;
mod posterior_file;
mod released_checkpoints;
mod retrieval;
mod scalar;
mod variational;
mod weight_file;
