//! A network on an NVIDIA GPU.
//!
//! ```text
//! layers ─> Program ─> Machine, on the Card ─> Transformer, or Learner
//! ```
//!
//! A flow is many small operations between a few large products, and launching each would take far
//! longer than its arithmetic. So the layers are recorded once as a list of instructions. One
//! kernel runs all of those between two large products, forwards or backwards, and cuBLAS does the
//! products.
//!
//! candle's own CUDA back end launches each operation, and links the driver, without which a
//! program would not even start. Here the libraries are opened by the first call that asks for a
//! GPU.

#![allow(unsafe_code)]

mod card;
mod kernels;
mod learner;
mod machine;
mod program;
mod recording;
mod transformer;

pub(super) use learner::Learner;
pub(super) use transformer::{Transformer, Transformers};

pub(super) fn ensure_usable() -> crate::error::Result<()> {
    card::Card::open().map(drop)
}
