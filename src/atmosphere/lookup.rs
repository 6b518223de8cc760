//! Where a layer that lies beyond a table reads it.

use crate::numerics::real::Real;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Lookup {
    /// At the edge. This is the model.
    Held,
    /// As far inside the edge as the layer is outside. To first order that changes an opacity as
    /// much as extrapolating would, and it cannot make one negative.
    MirroredTemperature,
    MirroredPressure,
}

impl Lookup {
    #[inline(always)]
    pub(super) fn temperature_k<R: Real>(self, nodes_k: &[f64], temperature_k: R) -> R {
        if self != Self::MirroredTemperature {
            return temperature_k;
        }
        let edge_k = temperature_k.value().clamp(nodes_k[0], nodes_k[nodes_k.len() - 1]);
        -temperature_k + 2.0 * edge_k
    }

    pub(super) fn ln_pressure(self, nodes: &[f64], ln_pressure: f64) -> f64 {
        if self != Self::MirroredPressure {
            return ln_pressure;
        }
        let edge = ln_pressure.clamp(nodes[0], nodes[nodes.len() - 1]);
        if ln_pressure < edge {
            // In P itself: lines narrow in proportion to it, and then keep their Doppler width.
            edge + (2.0 - (ln_pressure - edge).exp()).ln()
        } else {
            2.0 * edge - ln_pressure
        }
    }
}
