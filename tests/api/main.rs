//! The Rust API, from outside.

#[path = "../common/mod.rs"]
mod common;

mod config;
mod flow;
mod interior;
mod posterior;
mod weight_file;
