//! The innermost ball, where inward steps are unstable.
//!
//! Its pressure varies by a fifth at most. So each of its layers is given a uniform density, first
//! at the ball's outer pressure, and then at the layer's own mean pressure.

use super::descent::Point;
use crate::interior::constants::{G, GPA, UNIT_SPHERE_VOLUME};
use crate::interior::phase::{Layer, Matter};
use crate::interior::planet::Planet;
use crate::interior::shooting::{Boundary, Shot};
use crate::numerics::roots::cube_root;

/// Every large jump in density lies below this pressure, and a uniform layer would miss it.
pub(super) const MIN_PRESSURE_PA: f64 = 27.0 * GPA;

/// A uniform layer of the ball.
#[derive(Clone, Copy)]
struct Piece {
    layer: Layer,
    inner_mass_kg: f64,
    mass_kg: f64,
    temperature_k: f64,
    matter: Matter,
}

/// Adds the layers inside `top` to the shot.
pub(super) fn fill(
    shot: &mut Shot,
    planet: &Planet,
    boundary: &Boundary,
    top: &Point,
    matter_at: impl Fn(Layer, f64, f64) -> Option<Matter>,
) -> Option<()> {
    let centre_kg = super::CENTRE_OF_MASS * planet.mass_kg;
    let mut pieces = [None; 3];
    let mut temperature_k = top.temperature_k;
    let shells = planet.shells().filter(|shell| shell.inner_mass_kg < centre_kg);
    for (piece, shell) in pieces.iter_mut().zip(shells) {
        if shell.outer_mass_kg <= centre_kg {
            temperature_k += boundary.step_k(shell.layer);
        }
        *piece = Some(Piece {
            layer: shell.layer,
            inner_mass_kg: shell.inner_mass_kg,
            mass_kg: shell.outer_mass_kg.min(centre_kg) - shell.inner_mass_kg,
            temperature_k,
            matter: matter_at(shell.layer, top.pressure_pa, temperature_k)?,
        });
    }

    let mut rise_pa = 0.0;
    for (index, piece) in pieces.iter().flatten().enumerate() {
        let inner_m3: f64 = pieces[index + 1..].iter().flatten().map(Piece::cube_m3).sum();
        let [to_mean_pa, to_bottom_pa] = piece.pressure_rises_pa(inner_m3);
        let mean_k = piece.temperature_k + piece.matter.kelvin_per_pa * (rise_pa + to_mean_pa);
        let matter = matter_at(piece.layer, top.pressure_pa + rise_pa + to_mean_pa, mean_k)?;
        shot.add(piece.layer, Piece { matter, ..*piece }.cube_m3());
        rise_pa += to_bottom_pa;
    }
    shot.mismatch().is_finite().then_some(())
}

impl Piece {
    /// By how much it raises r^3.
    fn cube_m3(&self) -> f64 {
        self.mass_kg * self.matter.volume_m3_kg / UNIT_SPHERE_VOLUME
    }

    /// From its top to its mean r^2, and to its bottom. `inner_m3` is r^3 at its bottom.
    fn pressure_rises_pa(&self, inner_m3: f64) -> [f64; 2] {
        let inner = if inner_m3 > 0.0 { cube_root(inner_m3) } else { 0.0 };
        let outer = cube_root(inner_m3 + self.cube_m3());
        let mean_square = 3.0 / 5.0 * (outer.powi(5) - inner.powi(5)) / self.cube_m3();
        let density_kg_m3 = self.matter.volume_m3_kg.recip();
        // Gravity is that of a uniform ball, plus that of the excess mass inside this layer.
        let excess_kg = self.inner_mass_kg - UNIT_SPHERE_VOLUME * density_kg_m3 * inner_m3;
        [mean_square.sqrt().max(inner).min(outer), inner].map(|radius| {
            let uniform =
                0.5 * UNIT_SPHERE_VOLUME * density_kg_m3 * (outer.powi(2) - radius.powi(2));
            let excess =
                if inner > 0.0 { excess_kg * (radius.recip() - outer.recip()) } else { 0.0 };
            G * density_kg_m3 * (uniform + excess)
        })
    }
}
