//! The Rust API, from outside.

#[path = "../common/mod.rs"]
mod common;

mod atmosphere;
mod atmosphere_errors;
mod checkpoint;
mod config;
mod decay;
mod engine;
mod flow;
mod interior;
mod posterior;
mod posterior_file;
mod retrieval;
mod variational;
mod weight_file;
