//! The map of one variable in an autoregressive layer. With a subnet's outputs u, t and v,
//!
//! ```text
//! y = (x + a (sqrt(1 + x^2) - 1)) exp(s) + t      s = clamp * 0.636 atan(u)     a = 0.5 atan(v)
//! ```
//!
//! With a = 0 it is the usual affine map. The bend gives the two sides different slopes, 1 - a and
//! 1 + a. That is the shape of an upper limit, which affine maps learn only slowly.

use super::coupling::ATAN_NORMALISATION;
use crate::numerics::vector_math::{atan, exp, ln};

/// u, t and v.
pub(super) const CONTROLS: usize = 3;
/// It keeps the size of a below 0.8, and so the map rising.
const BEND_FACTOR: f32 = 0.5;

#[derive(Clone, Copy)]
pub(super) struct Bend {
    s: f32,
    t: f32,
    a: f32,
    s_by_u: f32,
    a_by_v: f32,
}

/// The derivatives of y, or of the log of dy / dx.
#[derive(Clone, Copy)]
pub(super) struct Slopes {
    pub by_x: f32,
    pub by_controls: [f32; CONTROLS],
}

impl Bend {
    pub(super) fn new(clamp: f32, [u, t, v]: [f32; CONTROLS]) -> Self {
        let factor = clamp * ATAN_NORMALISATION;
        Self {
            s: factor * atan(u),
            t,
            a: BEND_FACTOR * atan(v),
            s_by_u: factor / (1.0 + u * u),
            a_by_v: BEND_FACTOR / (1.0 + v * v),
        }
    }

    /// y, and the log of dy / dx.
    pub(super) fn apply(self, x: f32) -> (f32, f32) {
        (self.bent(x) * exp(self.s) + self.t, self.ln_slope(x))
    }

    /// x, and the log of dx / dy.
    pub(super) fn undo(self, y: f32) -> (f32, f32) {
        let Self { s, t, a, .. } = self;
        let (sum, squeeze) = ((y - t) * exp(-s) + a, 1.0 - a * a);
        let x = (sum - a * (sum * sum + squeeze).sqrt()) / squeeze;
        (x, -self.ln_slope(x))
    }

    /// Those of y, and those of the log of dy / dx.
    pub(super) fn slopes(self, x: f32) -> [Slopes; 2] {
        let Self { s, a, s_by_u, a_by_v, .. } = self;
        let (scale, root) = (exp(s), hyperbola(x));
        let tilt = 1.0 + a * x / root;
        let y_by_controls = [self.bent(x) * scale * s_by_u, 1.0, (root - 1.0) * scale * a_by_v];
        [
            Slopes { by_x: tilt * scale, by_controls: y_by_controls },
            Slopes {
                by_x: a / (root.powi(3) * tilt),
                by_controls: [s_by_u, 0.0, x * a_by_v / (root * tilt)],
            },
        ]
    }

    fn bent(self, x: f32) -> f32 {
        x + self.a * (hyperbola(x) - 1.0)
    }

    fn ln_slope(self, x: f32) -> f32 {
        self.s + ln(1.0 + self.a * x / hyperbola(x))
    }
}

fn hyperbola(x: f32) -> f32 {
    (1.0 + x * x).sqrt()
}
