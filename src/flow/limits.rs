//! The bounds on a network, whether it is trained, imported or read from a file.

pub(super) const MAX_DIM: usize = 1024;
pub(super) const MAX_OBSERVABLES: usize = 10_000;
pub(super) const MAX_BLOCKS: usize = 64;
/// An imported block can become four layers.
pub(super) const MAX_LAYERS: usize = 4 * MAX_BLOCKS;
pub(super) const MAX_HIDDEN_LAYERS: usize = 16;
pub(super) const MAX_WIDTH: usize = 8192;
pub(super) const CLAMPS: [f32; 2] = [0.01, 20.0];
pub(super) const MAX_WEIGHTS: usize = 1 << 28;
