//! The atmosphere at one point, in hydrostatic equilibrium. Across an isothermal layer,
//!
//! ```text
//! 1 / r_floor - 1 / r_ceiling = (k T / (mu G M)) ln(P_floor / P_ceiling)
//! ```

use super::clouds::Clouds;
use super::composition::{Composition, Mixture};
use super::constants::{ATOMIC_MASS_KG, BOLTZMANN_J_K};
use super::levels::Levels;
use super::parameters::{Parameters, Values};
use super::planet::Planet;
use super::settings::{AtmosphereSettings, Conventions};
use super::temperature::Profile;
use crate::error::{Result, rounded};
use crate::numerics::real::Real;
use crate::problem::Rejection;

/// What a [`Column`] is made from.
pub(super) struct Structure {
    pub conventions: Conventions,
    pub levels: Levels,
    pub planet: Planet,
    pub profile: Profile,
    pub composition: Composition,
    pub clouds: Clouds,
}

pub(super) struct Column<R> {
    pub mixture: Mixture<R>,
    pub temperatures_k: Vec<R>,
    pub densities_per_m3: Vec<R>,
    /// Of the levels, so one more than the layers.
    pub radii_m: Vec<R>,
}

impl<R: Real> Column<R> {
    #[inline(always)]
    pub(super) fn thickness_m(&self, layer: usize) -> R {
        self.radii_m[layer + 1] - self.radii_m[layer]
    }
}

impl Structure {
    pub(super) fn new(settings: &AtmosphereSettings, parameters: &mut Parameters) -> Result<Self> {
        let levels = Levels::new(settings);
        Ok(Self {
            conventions: settings.conventions,
            planet: Planet::new(parameters),
            profile: Profile::new(parameters, &levels, settings.smoothing_percent)?,
            composition: Composition::new(parameters)?,
            clouds: Clouds::new(parameters, settings),
            levels,
        })
    }

    pub(super) fn column<R: Real>(&self, values: &Values<R>) -> Result<Column<R>, Rejection> {
        let mixture = self.composition.mixture(values)?;
        let temperatures_k = self.profile.temperatures_k(values, &self.levels, &self.planet)?;
        let states = temperatures_k.iter().zip(&self.levels.pressures_pa);
        let densities_per_m3 = states
            .map(|(temperature_k, pressure_pa)| {
                temperature_k.recip() * (pressure_pa / BOLTZMANN_J_K)
            })
            .collect();
        let radii_m = self.radii_m(values, &temperatures_k, mixture.mean_mass_amu)?;
        Ok(Column { mixture, temperatures_k, densities_per_m3, radii_m })
    }

    fn radii_m<R: Real>(
        &self,
        values: &Values<R>,
        temperatures_k: &[R],
        mean_mass_amu: R,
    ) -> Result<Vec<R>, Rejection> {
        let binding = mean_mass_amu * ATOMIC_MASS_KG * self.planet.gm_m3_s2(values);
        let step_per_kelvin = binding.recip() * (BOLTZMANN_J_K * self.levels.ln_step);
        let mut radius_m = self.planet.radius_m(values);
        let mut inverse_radius = radius_m.recip();
        let mut radii_m = Vec::with_capacity(temperatures_k.len() + 1);
        radii_m.push(radius_m);
        for (&temperature_k, &pressure_pa) in temperatures_k.iter().zip(&self.levels.pressures_pa) {
            let step = step_per_kelvin * temperature_k;
            inverse_radius = inverse_radius - step;
            if inverse_radius.value() <= 0.0 {
                return Err(Rejection::Unphysical(format!(
                    "the atmosphere is unbound: it has no finite radius at {:e} Pa",
                    rounded(pressure_pa)
                )));
            }
            radius_m = match self.conventions {
                Conventions::Accurate => inverse_radius.recip(),
                // Gravity is taken at the floor of the layer.
                Conventions::Taurex | Conventions::TaurexNewPath => {
                    radius_m + step * radius_m * radius_m
                }
            };
            radii_m.push(radius_m);
        }
        Ok(radii_m)
    }
}
