//! The Rust API, from outside.

#[path = "../common/mod.rs"]
mod common;

mod atmosphere;
mod atmosphere_errors;
mod config;
mod flow;
mod interior;
mod posterior;
mod posterior_file;
mod weight_file;
