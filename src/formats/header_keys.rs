//! Each of exoflow's safetensors files has its JSON header under one key of the metadata, which so
//! tells its kind.

/// Of a weight file.
pub const WEIGHTS: &str = "exoflow.flow";
/// Of a posterior file.
pub const POSTERIOR: &str = "exoflow.posterior";
/// Of a shard of simulations.
pub const SHARD: &str = "exoflow.simulations";
/// Of a training checkpoint.
pub const TRAINING_CHECKPOINT: &str = "exoflow.training";
