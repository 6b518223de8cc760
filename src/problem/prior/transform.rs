//! A host's own map from the unit cube.

use std::fmt;
use std::sync::Arc;

use ndarray::ArrayViewMut2;

use crate::error::{Result, ensure};

/// The step of a central difference, as a share of the way to the cube's nearer face, where a map
/// may be singular. It is long enough for a host in single precision.
const RELATIVE_STEP: f64 = 1e-2;
const PROBES: usize = 2;
/// Its multiples spread evenly over the cube, and avoid the round numbers.
const GOLDEN_FRACTION: f64 = 0.618_033_988_749_895;
/// The digits kept of a probe, which are fewer than two processors could disagree on.
const PROBE_DECIMALS: usize = 4;

type Map = dyn Fn(&[f64], &mut [f64]) -> Result<()> + Send + Sync;

#[derive(Clone)]
pub(super) struct Transform {
    dim: usize,
    map: Arc<Map>,
}

impl Transform {
    pub(super) fn new(
        dim: usize,
        map: impl Fn(&[f64], &mut [f64]) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self { dim, map: Arc::new(map) }
    }

    pub(super) fn dim(&self) -> usize {
        self.dim
    }

    pub(super) fn map_from_cube(&self, point: &mut [f64]) -> Result<()> {
        let cube = point.to_vec();
        // A value that the host forgets to set is then noticed.
        point.fill(f64::NAN);
        (self.map)(&cube, point)?;
        for (index, value) in point.iter().enumerate() {
            ensure!(
                value.is_finite(),
                Argument,
                "the prior's transform left theta[{index}] at {value:?} for the point {cube:?}; it \
                 must set a finite value everywhere inside the unit cube"
            );
        }
        Ok(())
    }

    pub(super) fn write_jacobian(
        &self,
        cube: &[f64],
        mut jacobian: ArrayViewMut2<'_, f64>,
    ) -> Result<()> {
        for (axis, &level) in cube.iter().enumerate() {
            let step = RELATIVE_STEP * level.min(1.0 - level);
            let (mut below, mut above) = (cube.to_vec(), cube.to_vec());
            below[axis] -= step;
            above[axis] += step;
            // Against the upper face, the step can be lost in rounding.
            let width = (above[axis] - below[axis]).max(f64::MIN_POSITIVE);
            self.map_from_cube(&mut below)?;
            self.map_from_cube(&mut above)?;
            for (parameter, slope) in jacobian.column_mut(axis).iter_mut().enumerate() {
                *slope = (above[parameter] - below[parameter]) / width;
            }
        }
        Ok(())
    }

    /// Its values at a few fixed points, as text: all that can be known of the host's code.
    pub(super) fn probes(&self) -> Result<String> {
        let multiples = 1..=PROBES * self.dim;
        let mut points: Vec<f64> =
            multiples.map(|multiple| (multiple as f64 * GOLDEN_FRACTION).fract()).collect();
        for point in points.chunks_mut(self.dim) {
            self.map_from_cube(point)?;
        }
        Ok(points.iter().map(|value| format!("{value:.PROBE_DECIMALS$e} ")).collect())
    }
}

impl fmt::Debug for Transform {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Transform").field("dim", &self.dim).finish_non_exhaustive()
    }
}
