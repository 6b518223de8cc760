//! What each kind of prior must provide.

use ndarray::ArrayViewMut2;

/// A checked [`Factor`](super::Factor). Each method gets a whole point, and touches only its own
/// parameters.
pub(super) trait Distribution: Send + Sync {
    fn extents(&self) -> Vec<Extent>;

    fn map_from_cube(&self, point: &mut [f64]);

    /// Returns whether the parameters were inside the support.
    fn map_to_cube(&self, point: &mut [f64]) -> bool;

    /// Inside the support.
    fn ln_density(&self, theta: &[f64]) -> f64;

    /// d(theta) / d(cube), as `[parameter][axis]`.
    fn write_jacobian(&self, cube: &[f64], jacobian: &mut ArrayViewMut2<'_, f64>);
}

/// How far one parameter reaches.
pub(super) struct Extent {
    pub index: usize,
    pub bounds: [f64; 2],
    /// Finite, and with all but a negligible part of the prior inside.
    pub range: [f64; 2],
}
