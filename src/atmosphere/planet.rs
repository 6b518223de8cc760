//! The sizes of the planet and its star.

use super::constants::{JUPITER_GM_M3_S2, JUPITER_RADIUS_M, SUN_RADIUS_M};
use super::parameters::Domain::Positive;
use super::parameters::{Parameters, Slot, Values};
use crate::numerics::real::Real;

pub(super) struct Planet {
    pub mass_mjup: Slot,
    /// At the bottom level.
    pub radius_rjup: Slot,
    star_radius_rsun: Slot,
}

impl Planet {
    pub(super) fn new(parameters: &mut Parameters) -> Self {
        Self {
            mass_mjup: parameters.required("planet_mass_mjup", "M_Jup", Positive),
            radius_rjup: parameters.required("planet_radius_rjup", "R_Jup", Positive),
            star_radius_rsun: parameters.required("star_radius_rsun", "R_Sun", Positive),
        }
    }

    pub(super) fn gm_m3_s2<R: Real>(&self, values: &Values<R>) -> R {
        values[self.mass_mjup] * JUPITER_GM_M3_S2
    }

    pub(super) fn radius_m<R: Real>(&self, values: &Values<R>) -> R {
        values[self.radius_rjup] * JUPITER_RADIUS_M
    }

    pub(super) fn star_radius_m<R: Real>(&self, values: &Values<R>) -> R {
        values[self.star_radius_rsun] * SUN_RADIUS_M
    }

    pub(super) fn gravity_m_s2<R: Real>(&self, values: &Values<R>) -> R {
        let radius_m = self.radius_m(values);
        self.gm_m3_s2(values) / (radius_m * radius_m)
    }
}
