//! The accurate solver: adaptive Cash-Karp steps in mass, over the equations of state themselves.
//! Error control alone finds the phase changes.

use std::f64::consts::PI;

use super::constants::{G, UNIT_SPHERE_VOLUME};
use super::phase::{Layer, Matter, SolidPhase};
use super::planet::{Planet, Shell};
use super::shooting::{Boundary, Guess, Miss, Radii, Shot};
use crate::numerics::cash_karp::{Integrator, Stall};
use crate::problem::Rejection;

/// The fewest levels of a profile, which are the boundaries of three layers, and the most.
pub(super) const PROFILE_LEVELS: [usize; 2] = [6, 100_000];

const STEP_TOLERANCE: f64 = 1e-10;
/// Well above the noise that the choice of steps leaves in a shot.
const LN_RADIUS_TOLERANCE: f64 = 5e-8;
const FIRST_STEP_OF_MASS: f64 = 1e-9;
const MAX_STEPS: usize = 20_000;
/// Inside this share of the mass, pressure and temperature are taken as constant.
const CENTRE_OF_MASS: f64 = 1e-6;
/// No solution has an interior this many times denser than iron or the matter above it.
const COLLAPSE_RATIO: f64 = 30.0;
const IRON_VOLUME_M3_KG: f64 = 1.2e-4;
/// Above this, a solid fails only by being compressed past the end of its law.
const ALWAYS_SOLID_PA: f64 = 1e12;

/// The planet at one depth.
#[derive(Debug, Clone, Copy)]
pub(super) struct Level {
    pub layer: Layer,
    pub radius_cubed_m3: f64,
    pub mass_kg: f64,
    pub pressure_pa: f64,
    pub temperature_k: f64,
    pub density_kg_m3: f64,
}

/// Why an integration ended early.
#[derive(Clone, Copy, thiserror::Error, Debug)]
enum Failure {
    #[error("the planet collapses")]
    Collapse,
    #[error("the water's equation of state ends at {0:.3e} Pa")]
    WaterEnds(f64),
    #[error("{name} has no stable solid at {pressure_pa:.3e} Pa and {temperature_k:.0} K")]
    NoSolid { name: &'static str, pressure_pa: f64, temperature_k: f64 },
    #[error("the water layer is not bound")]
    Unbound,
}

impl From<Failure> for Rejection {
    fn from(failure: Failure) -> Self {
        Self::Unsolved(format!("no radius gives an equilibrium: {failure}"))
    }
}

pub(super) fn solve(planet: &Planet, boundary: &Boundary) -> Result<Radii, Rejection> {
    let mut last_failure = Failure::Unbound;
    let radii = Guess::rough(planet).refine(LN_RADIUS_TOLERANCE, |radius_m| {
        shoot(planet, boundary, radius_m).map_err(|failure| {
            last_failure = failure;
            match failure {
                Failure::NoSolid { pressure_pa, .. } if pressure_pa < ALWAYS_SOLID_PA => {
                    Miss::TooLarge
                }
                _ => Miss::TooSmall,
            }
        })
    });
    Ok(radii.ok_or(last_failure)?)
}

/// `count` levels from the surface down, evenly spaced in each layer's cube root of mass.
pub(super) fn profile(
    planet: &Planet,
    boundary: &Boundary,
    count: usize,
) -> Result<Vec<Level>, Rejection> {
    let mut descent = Descent::new(planet, boundary, solve(planet, boundary)?.total_m);
    let mut levels = Vec::with_capacity(count);
    let mut shells_left = planet.shells().count();
    for shell in planet.shells() {
        let intervals = (count - levels.len()) / shells_left - 1;
        shells_left -= 1;
        descent.enter(shell);
        levels.push(descent.level()?);
        let [inner, outer] = [shell.inner_mass_kg, shell.outer_mass_kg].map(f64::cbrt);
        for above_bottom in (0..intervals).rev() {
            let share = above_bottom as f64 / intervals as f64;
            descent.fall_to(match above_bottom {
                0 => shell.inner_mass_kg,
                _ => (inner + share * (outer - inner)).powi(3),
            })?;
            levels.push(descent.level()?);
        }
    }
    let [left_over_m3, ..] = descent.integrator.y;
    for level in &mut levels {
        level.radius_cubed_m3 -= left_over_m3;
    }
    Ok(levels)
}

fn shoot(planet: &Planet, boundary: &Boundary, radius_m: f64) -> Result<Shot, Failure> {
    let mut shot = Shot::from_radius(radius_m);
    let mut descent = Descent::new(planet, boundary, radius_m);
    for shell in planet.shells() {
        descent.enter(shell);
        shot.add(shell.layer, descent.fall_to(shell.inner_mass_kg)?);
    }
    Ok(shot)
}

/// An inward integration of [r^3, P, T]. Its variable is the mass above, which resolves the
/// surface better than the mass below.
struct Descent<'a> {
    material: Material<'a>,
    integrator: Integrator<3>,
    /// Whether the centre or a collapse has been reached. Only r^3 changes from there on.
    is_frozen: bool,
}

#[derive(Clone, Copy)]
struct Material<'a> {
    planet: &'a Planet,
    boundary: &'a Boundary,
    layer: Layer,
}

impl<'a> Descent<'a> {
    fn new(planet: &'a Planet, boundary: &'a Boundary, radius_m: f64) -> Self {
        let water = &boundary.water;
        Self {
            material: Material { planet, boundary, layer: Layer::Water },
            integrator: Integrator {
                x: 0.0,
                y: [radius_m.powi(3), water.surface_pressure_pa, water.surface_temperature_k],
                step: FIRST_STEP_OF_MASS * planet.mass_kg,
                tolerance: STEP_TOLERANCE,
            },
            is_frozen: false,
        }
    }

    fn enter(&mut self, shell: Shell) {
        let [_, _, temperature_k] = &mut self.integrator.y;
        *temperature_k += self.material.boundary.step_k(shell.layer);
        self.material.layer = shell.layer;
    }

    /// Integrates down to an enclosed mass, and returns by how much r^3 fell.
    fn fall_to(&mut self, mass_kg: f64) -> Result<f64, Failure> {
        let material = self.material;
        let total_kg = material.planet.mass_kg;
        let [start_m3, ..] = self.integrator.y;
        let centre = total_kg - CENTRE_OF_MASS * total_kg;
        let end = total_kg - mass_kg;

        let mut steps_left = MAX_STEPS;
        while !self.is_frozen && self.integrator.x < end {
            let outcome = self
                .integrator
                .step_toward(end.min(centre), |above_kg, y| material.slopes(above_kg, y));
            steps_left -= 1;
            match outcome {
                Err(Stall::Derivative(cause)) => return Err(cause),
                Ok(()) if steps_left > 0 => {}
                _ => return Err(Failure::Collapse),
            }
            self.is_frozen = self.integrator.x >= centre || self.has_collapsed()?;
        }

        let level = self.level()?;
        let rest_m3 = (end - self.integrator.x) / (level.density_kg_m3 * UNIT_SPHERE_VOLUME);
        self.integrator.x = end;
        self.integrator.y =
            [level.radius_cubed_m3 - rest_m3, level.pressure_pa, level.temperature_k];
        Ok(start_m3 - level.radius_cubed_m3 + rest_m3)
    }

    fn has_collapsed(&self) -> Result<bool, Failure> {
        let [radius_cubed_m3, ..] = self.integrator.y;
        let mass_kg = self.material.planet.mass_kg - self.integrator.x;
        let limit_m3_kg = COLLAPSE_RATIO * UNIT_SPHERE_VOLUME * radius_cubed_m3 / mass_kg;
        Ok(limit_m3_kg < IRON_VOLUME_M3_KG && limit_m3_kg < self.level()?.density_kg_m3.recip())
    }

    fn level(&self) -> Result<Level, Failure> {
        let [radius_cubed_m3, pressure_pa, temperature_k] = self.integrator.y;
        let (matter, temperature_k) = self.material.at(pressure_pa, temperature_k)?;
        Ok(Level {
            layer: self.material.layer,
            radius_cubed_m3,
            mass_kg: self.material.planet.mass_kg - self.integrator.x,
            pressure_pa,
            temperature_k,
            density_kg_m3: matter.volume_m3_kg.recip(),
        })
    }
}

impl Material<'_> {
    fn slopes(&self, mass_above_kg: f64, y: [f64; 3]) -> Result<[f64; 3], Failure> {
        let [radius_cubed_m3, pressure_pa, temperature_k] = y;
        if radius_cubed_m3 <= 0.0 {
            return Err(Failure::Collapse);
        }
        let (matter, _) = self.at(pressure_pa, temperature_k)?;
        let mass_kg = self.planet.mass_kg - mass_above_kg;
        let pa_per_kg = G * mass_kg / (4.0 * PI * radius_cubed_m3 * radius_cubed_m3.cbrt());
        Ok([-matter.volume_m3_kg / UNIT_SPHERE_VOLUME, pa_per_kg, pa_per_kg * matter.kelvin_per_pa])
    }

    /// The matter and its temperature. Water takes that from its adiabat, and needs no dT/dP.
    fn at(&self, pressure_pa: f64, temperature_k: f64) -> Result<(Matter, f64), Failure> {
        let Some(phase) = SolidPhase::at(self.layer, pressure_pa, temperature_k) else {
            let water = &self.boundary.water;
            let point =
                water.at(pressure_pa).ok_or_else(|| Failure::WaterEnds(water.max_pressure_pa()))?;
            let matter = Matter { volume_m3_kg: point.density_kg_m3.recip(), kelvin_per_pa: 0.0 };
            return Ok((matter, point.temperature_k));
        };
        match phase.mix(self.planet.amounts(phase), pressure_pa, temperature_k) {
            Ok(matter) => Ok((matter, temperature_k)),
            Err(solid) => Err(Failure::NoSolid { name: solid.name, pressure_pa, temperature_k }),
        }
    }
}
