//! The kernels' source, and Rust's side of each type and constant in it.

use bytemuck::{Pod, Zeroable};

use crate::flow::adam;

/// In each block of every kernel.
pub(super) const THREADS: usize = 128;
/// The points of a block: one for each warp.
pub(super) const TILE: usize = 4;
/// The most inputs or outputs of [`Operation::Product`], which keeps them in shared memory.
pub(super) const MAX_STAGED: usize = 512;
/// The partial sums of a gradient's norm.
pub(super) const NORM_PARTS: usize = 64;
/// Stands for a slot that an instruction does without.
pub(super) const NO_SLOT: u32 = u32::MAX;

/// An enum that the kernels get under the same names.
macro_rules! shared_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident,)+ }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, bytemuck::NoUninit)]
        #[repr(u32)]
        pub(super) enum $name { $($(#[$variant_doc])* $variant,)+ }

        impl $name {
            const DEFINITION: &str = concat!(
                "enum class ", stringify!($name), " { ", $(stringify!($variant), ", ",)+ "};\n"
            );
        }
    };
}

shared_enum! {
    /// What an [`Instruction`] writes to its target.
    Operation {
        /// The input features from `first` on.
        Load,
        /// `first`, and the target is among the output features.
        Store,
        /// The weights themselves.
        Constant,
        /// `factor * first`.
        Scale,
        Add,
        Subtract,
        Multiply,
        Exp,
        /// `factor * atan(first)`.
        Atan,
        /// `factor * tanh(first)`.
        Tanh,
        /// `first` times the weights, finished.
        Product,
        /// The finish of what cuBLAS left there, which is multiplied by any slot `second` before.
        Finish,
        /// `first` in half precision: its low parts, and then its high ones twice. They are scaled
        /// into that range, and the slot `second` gets the factor that undoes this.
        Halve,
    }
}

shared_enum! {
    /// What follows a product. All but the first add the bias, which follows the weights.
    Finish {
        Nothing,
        Bias,
        Relu,
        /// Its slope is the instruction's `factor`.
        LeakyRelu,
        Elu,
        Tanh,
        Silu,
        Gelu,
    }
}

/// One operation on each point's own row of slots.
#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
pub(super) struct Instruction {
    pub operation: Operation,
    pub finish: Finish,
    /// The number of values that it writes.
    pub len: u32,
    /// The first slots of its result and of its operands.
    pub target: u32,
    pub first: u32,
    pub second: u32,
    /// A product's weights start here, and have a row for each of its inputs.
    pub weights: u32,
    pub inputs: u32,
    pub factor: f32,
}

/// The argument of the kernels that run instructions. Its 64-bit fields are addresses.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Pass {
    pub instructions: u64,
    pub weights: u64,
    /// `[features][points]`.
    pub inputs: u64,
    pub outputs: u64,
    /// `[points][slots]`, for whole tiles.
    pub values: u64,
    /// The loss's gradient by each value, and by each weight.
    pub slopes: u64,
    pub gradients: u64,
    /// The range of the instructions to run.
    pub start: u32,
    pub end: u32,
    pub points: u32,
    pub slots: u32,
}

/// Adam's state for one subnet, besides its averages.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Optimiser {
    /// The range of the subnet's weights.
    pub start: u32,
    pub end: u32,
    pub steps: i32,
    /// Zero until there is one.
    pub usual_norm: f32,
    /// What the kernels pass to each other within a step.
    pub factors: [f32; 3],
    pub sums_of_squares: [f32; NORM_PARTS],
}

/// The argument of Adam's kernels. Its 64-bit fields are addresses.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Update {
    pub optimisers: u64,
    pub weights: u64,
    pub gradients: u64,
    pub means: u64,
    pub squares: u64,
    pub learning_rate: f32,
    pub weight_decay: f32,
}

/// CUDA C++ that needs no header.
pub(super) fn source() -> String {
    let mut source = [Operation::DEFINITION, Finish::DEFINITION].concat();
    for (name, value) in [
        ("THREADS", THREADS),
        ("TILE", TILE),
        ("MAX_STAGED", MAX_STAGED),
        ("NORM_PARTS", NORM_PARTS),
        ("NO_SLOT", NO_SLOT as usize),
    ] {
        source += &format!("constexpr unsigned {name} = {value};\n");
    }
    for (name, value) in adam::CONSTANTS {
        source += &format!("constexpr float {name} = {value:e}f;\n");
    }
    source + include_str!("instructions.cu") + include_str!("adam.cu")
}
