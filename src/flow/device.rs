//! Where a network runs.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::numerics::Threads;

/// The top-level key `device`: where a flow trains, and where it transforms batches.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Device {
    /// The default.
    #[default]
    Cpu,
    /// The first NVIDIA GPU that the process may use. It needs the cargo feature `cuda`.
    Cuda,
}

/// What a call may compute with. [`Threads`] alone convert to it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Processors {
    /// It runs the network.
    pub device: Device,
    /// Beside a GPU, they convert the points and conditions.
    pub threads: Threads,
}

impl Device {
    /// Whether this build has it. Whether the machine does shows at its first use.
    pub(crate) fn check(self) -> Result<()> {
        if self == Self::Cpu || cfg!(feature = "cuda") { Ok(()) } else { Err(not_built()) }
    }
}

pub(super) fn not_built() -> Error {
    Error::Unavailable(
        "device is \"cuda\", and this exoflow was built without GPU support; build it with \
         `--features cuda` for cargo or -DEXOFLOW_CUDA=ON for CMake, or set device = \"cpu\""
            .into(),
    )
}

impl From<Threads> for Processors {
    fn from(threads: Threads) -> Self {
        Self { device: Device::Cpu, threads }
    }
}
