//! Which way points go through a flow.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    /// From parameters to the latent space.
    Forward,
    Inverse,
}

impl Direction {
    /// That of a layer's log-determinant.
    pub(super) fn sign(self) -> f32 {
        if self == Self::Forward { 1.0 } else { -1.0 }
    }
}
