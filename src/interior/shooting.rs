//! What both solvers share. Each integrates inward from a trial radius, and the right radius is
//! the one that leaves no volume over at the centre.

use super::adiabat::Adiabat;
use super::constants::{EARTH_MASS_KG, EARTH_RADIUS_M};
use super::phase::Layer;
use super::planet::Planet;
use crate::numerics::roots::{self, Secant, Tangent};

/// The search covers these multiples of the first guess. Steam makes the upper one large.
const SEARCH_RANGE: [f64; 2] = [0.3, 10.0];
/// In ln R.
const STEP_AFTER_MISS: f64 = 0.1;

/// The conditions at the surface and between the layers.
pub(super) struct Boundary {
    pub water: Adiabat,
    pub mantle_step_k: f64,
    pub core_step_k: f64,
}

impl Boundary {
    /// The rise in temperature on entering a layer from above.
    pub(super) fn step_k(&self, layer: Layer) -> f64 {
        match layer {
            Layer::Water => 0.0,
            Layer::Mantle => self.mantle_step_k,
            Layer::Core => self.core_step_k,
        }
    }
}

/// The outer radius of each layer.
#[derive(Debug, Clone, Copy)]
pub(super) struct Radii {
    pub total_m: f64,
    pub mantle_m: f64,
    pub core_m: f64,
}

/// The result of one inward integration.
#[derive(Debug, Clone, Copy)]
pub(super) struct Shot {
    radius_cubed_m3: f64,
    /// By how much each [`Layer`] lowers r^3.
    layer_cubes_m3: [f64; 3],
}

impl Shot {
    pub(super) fn from_radius(radius_m: f64) -> Self {
        Self { radius_cubed_m3: radius_m.powi(3), layer_cubes_m3: [0.0; 3] }
    }

    pub(super) fn add(&mut self, layer: Layer, cube_m3: f64) {
        self.layer_cubes_m3[layer as usize] += cube_m3;
    }

    /// ln of the trial radius over the radius that the layers fill. It rises with the former.
    pub(super) fn mismatch(&self) -> f64 {
        (self.radius_cubed_m3 / self.layer_cubes_m3.iter().sum::<f64>()).ln() / 3.0
    }

    /// Stacks the layers from the centre, where the trial radius has left its whole error.
    fn radii(&self, total_m: f64) -> Radii {
        let [core, mantle, water] = self.layer_cubes_m3;
        let enclosing = |cube: f64| total_m * (cube / (core + mantle + water)).cbrt();
        Radii { total_m, mantle_m: enclosing(core + mantle), core_m: enclosing(core) }
    }
}

/// What a shot that failed says of its radius.
#[derive(Debug, Clone, Copy)]
pub(super) enum Miss {
    /// The pressure ran away.
    TooSmall,
    /// The pressure was too low to hold a hot solid together.
    TooLarge,
}

/// Where to start, and the slope of [`Shot::mismatch`] by ln R that is expected there.
#[derive(Debug, Clone, Copy)]
pub(super) struct Guess {
    pub ln_radius_m: f64,
    pub slope: f64,
}

impl Guess {
    /// Adds the volumes of pure planets. It errs on the large side, where a shot cannot collapse.
    pub(super) fn rough(planet: &Planet) -> Self {
        const MASS_EXPONENT: f64 = 0.26;
        /// Of one Earth mass of iron, rock and water, in Earth radii.
        const PURE_RADII: [f64; 3] = [0.84, 1.11, 1.46];
        const TYPICAL_SLOPE: f64 = 0.6;

        let fractions = [planet.w_core, planet.w_mantle, planet.w_vol];
        let volumes = fractions.into_iter().zip(PURE_RADII);
        let volume: f64 = volumes.map(|(fraction, radius)| fraction * radius.powi(3)).sum();
        let ln_mass = (planet.mass_kg / EARTH_MASS_KG).ln();
        Self {
            ln_radius_m: EARTH_RADIUS_M.ln() + MASS_EXPONENT * ln_mass + volume.ln() / 3.0,
            slope: TYPICAL_SLOPE,
        }
    }

    /// The secant method on ln R. Its last step, at most `tolerance`, is taken without a shot.
    pub(super) fn refine(
        self,
        tolerance: f64,
        mut shoot: impl FnMut(f64) -> Result<Shot, Miss>,
    ) -> Option<Radii> {
        let bracket = SEARCH_RANGE.map(|factor| self.ln_radius_m + factor.ln());
        let mut secant = Secant::new(self.slope);
        let (ln_radius_m, (tangent, shot)) =
            roots::newton(bracket, self.ln_radius_m, tolerance, |ln_radius_m| {
                let shot = shoot(ln_radius_m.exp());
                let tangent = match shot {
                    Ok(shot) => secant.tangent(ln_radius_m, shot.mismatch()),
                    Err(Miss::TooSmall) => Tangent { value: -STEP_AFTER_MISS, slope: 1.0 },
                    Err(Miss::TooLarge) => Tangent { value: STEP_AFTER_MISS, slope: 1.0 },
                };
                (tangent, (tangent, shot.ok()))
            })?;
        Some(shot?.radii((ln_radius_m - tangent.value / tangent.slope).exp()))
    }
}
