//! The grid of pressures. Layer 0 is the deepest, and layer i lies between levels i and i + 1.

use super::settings::AtmosphereSettings;
use crate::numerics::real::{Real, ramp};

pub(super) struct Levels {
    /// Each layer's own pressure: the geometric mean of its two levels.
    pub pressures_pa: Vec<f64>,
    pub ln_pressures: Vec<f64>,
    /// The fall in ln P across a layer.
    pub ln_step: f64,
}

impl Levels {
    pub(super) fn new(settings: &AtmosphereSettings) -> Self {
        let ln_bottom = settings.bottom_pressure_pa.ln();
        let ln_step = (ln_bottom - settings.top_pressure_pa.ln()) / settings.layers as f64;
        let ln_pressures: Vec<f64> =
            (0..settings.layers).map(|layer| ln_bottom - (layer as f64 + 0.5) * ln_step).collect();
        let pressures_pa = ln_pressures.iter().map(|ln_pressure| ln_pressure.exp()).collect();
        Self { pressures_pa, ln_pressures, ln_step }
    }

    pub(super) fn layers(&self) -> usize {
        self.pressures_pa.len()
    }

    /// The share of each layer that lies deeper than a pressure.
    pub(super) fn shares_below<R: Real>(&self, pressure_pa: R) -> impl Iterator<Item = R> {
        let ln_edge = pressure_pa.ln();
        self.ln_pressures.iter().map(move |&middle| ramp((-ln_edge + middle) / self.ln_step + 0.5))
    }
}
