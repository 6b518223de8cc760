//! Classical Runge-Kutta steps through one phase.
//!
//! A step is taken either in q = m^(1/3) or in tau = (P + P0)^(1/4), whichever binds. The solution
//! is nearly a polynomial in each, and a step can end exactly on a layer's floor or a phase's end.

use std::f64::consts::PI;

use crate::interior::constants::G;
use crate::interior::phase::Matter;
use crate::numerics::roots::cube_root;

/// The most that one step may take off the radius, as a share of it.
const MAX_RADIUS_STEP: f64 = 0.2;
/// The most that one step may add to tau, as a share of it.
const MAX_TAU_STEP: f64 = 0.2;
/// Only a collapsing shot needs as many.
const MAX_STEPS: usize = 200;

/// One smooth phase of matter.
pub(super) trait Material {
    /// P0, about the pressure at which compression starts to tell.
    const PRESSURE_OFFSET_PA: f64;

    /// `None` outside its table.
    fn at(&self, pressure_pa: f64, temperature_k: f64) -> Option<Matter>;

    /// The pressure at which the phase is expected to end, seen from this point.
    fn end_pa(&self, point: &Point, matter: Matter) -> f64;

    #[inline(always)]
    fn tau(pressure_pa: f64) -> f64 {
        (pressure_pa + Self::PRESSURE_OFFSET_PA).sqrt().sqrt()
    }

    #[inline(always)]
    fn pressure_pa(tau: f64) -> f64 {
        tau.powi(4) - Self::PRESSURE_OFFSET_PA
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Point {
    pub radius_m: f64,
    pub mass_kg: f64,
    pub pressure_pa: f64,
    pub temperature_k: f64,
}

#[derive(PartialEq, Eq)]
pub(super) enum Arrival {
    Floor,
    PhaseEnd,
}

impl Point {
    /// Moves down to the enclosed mass `floor_kg`, or to the end of the phase if that comes first.
    /// `step_scale` shortens every step.
    pub(super) fn descend<M: Material>(
        &mut self,
        material: &M,
        floor_kg: f64,
        step_scale: f64,
    ) -> Option<Arrival> {
        let floor_q = cube_root(floor_kg);
        for _ in 0..MAX_STEPS {
            let matter = material.at(self.pressure_pa, self.temperature_k)?;
            let end_pa = material.end_pa(self, matter);
            if end_pa <= self.pressure_pa {
                return Some(Arrival::PhaseEnd);
            }
            let (next, arrival) = self.step(material, matter, floor_q, end_pa, step_scale)?;
            if !(next.radius_m > 0.0 && next.radius_m <= self.radius_m) {
                return None;
            }
            *self = next;
            if let Some(arrival) = arrival {
                return Some(arrival);
            }
        }
        None
    }

    /// Tries the variable that is expected to bind, and the other if the step went too far.
    #[inline(always)]
    fn step<M: Material>(
        &self,
        material: &M,
        matter: Matter,
        floor_q: f64,
        end_pa: f64,
        scale: f64,
    ) -> Option<(Self, Option<Arrival>)> {
        let q = cube_root(self.mass_kg);
        let [radius_per_q, pa_per_q, _] = slopes_by_q(q, self.radius_m, matter);
        let (next_q, is_floor) =
            even_step(q, floor_q, scale * MAX_RADIUS_STEP * self.radius_m / radius_per_q);
        let tau = M::tau(self.pressure_pa);
        let (next_tau, is_end) = even_step(tau, M::tau(end_pa), scale * MAX_TAU_STEP * tau);

        let by_mass = || {
            let next = self.step_in_mass(material, matter, [q, next_q])?;
            Some((next, is_floor.then_some(Arrival::Floor)))
        };
        let by_pressure = || {
            let next = self.step_in_pressure(material, matter, [tau, next_tau])?;
            Some((next, is_end.then_some(Arrival::PhaseEnd)))
        };
        if self.pressure_pa + pa_per_q * (next_q - q) < M::pressure_pa(next_tau) {
            by_mass().filter(|(next, _)| next.pressure_pa <= end_pa).or_else(by_pressure)
        } else {
            by_pressure().filter(|(next, _)| next.mass_kg >= floor_q.powi(3)).or_else(by_mass)
        }
    }

    #[inline(always)]
    fn step_in_mass<M: Material>(&self, material: &M, matter: Matter, q: [f64; 2]) -> Option<Self> {
        let start = [self.radius_m, self.pressure_pa, self.temperature_k];
        let first = slopes_by_q(q[0], self.radius_m, matter);
        let [radius_m, pressure_pa, temperature_k] = runge_kutta(
            q,
            start,
            first,
            #[inline(always)]
            |q, [r, p, t]| Some(slopes_by_q(q, r, material.at(p, t)?)),
        )?;
        Some(Self { radius_m, mass_kg: q[1].powi(3), pressure_pa, temperature_k })
    }

    #[inline(always)]
    fn step_in_pressure<M: Material>(
        &self,
        material: &M,
        matter: Matter,
        tau: [f64; 2],
    ) -> Option<Self> {
        let start = [self.radius_m, self.mass_kg, self.temperature_k];
        let first = slopes_by_tau(tau[0], self.radius_m, self.mass_kg, matter);
        let [radius_m, mass_kg, temperature_k] = runge_kutta(
            tau,
            start,
            first,
            #[inline(always)]
            |tau, [r, m, t]| Some(slopes_by_tau(tau, r, m, material.at(M::pressure_pa(tau), t)?)),
        )?;
        Some(Self { radius_m, mass_kg, pressure_pa: M::pressure_pa(tau[1]), temperature_k })
    }
}

/// The derivatives of [r, P, T].
#[inline(always)]
fn slopes_by_q(q: f64, radius_m: f64, matter: Matter) -> [f64; 3] {
    let inverse_square = radius_m.powi(2).recip();
    let column_kg_m2 = 3.0 / (4.0 * PI) * q.powi(2) * inverse_square;
    let pressure = -column_kg_m2 * (G * q.powi(3) * inverse_square);
    [column_kg_m2 * matter.volume_m3_kg, pressure, pressure * matter.kelvin_per_pa]
}

/// The derivatives of [r, m, T].
#[inline(always)]
fn slopes_by_tau(tau: f64, radius_m: f64, mass_kg: f64, matter: Matter) -> [f64; 3] {
    let pressure = 4.0 * tau.powi(3);
    let column_kg_m2 = -pressure * radius_m.powi(2) / (G * mass_kg);
    let mass = 4.0 * PI * radius_m.powi(2) * column_kg_m2;
    [column_kg_m2 * matter.volume_m3_kg, mass, pressure * matter.kelvin_per_pa]
}

/// The end of a step of at most `longest` toward `end`, and whether it is `end`. Two equal steps
/// are preferred to a long one and a stub.
#[inline(always)]
fn even_step(start: f64, end: f64, longest: f64) -> (f64, bool) {
    let distance = (end - start).abs();
    if distance <= longest {
        (end, true)
    } else {
        (start + longest.min(0.5 * distance).copysign(end - start), false)
    }
}

#[inline(always)]
fn runge_kutta(
    [start, end]: [f64; 2],
    y: [f64; 3],
    k1: [f64; 3],
    slopes: impl Fn(f64, [f64; 3]) -> Option<[f64; 3]>,
) -> Option<[f64; 3]> {
    let step = end - start;
    let along = |step: f64, slope: [f64; 3]| std::array::from_fn(|i| y[i] + step * slope[i]);
    let k2 = slopes(start + 0.5 * step, along(0.5 * step, k1))?;
    let k3 = slopes(start + 0.5 * step, along(0.5 * step, k2))?;
    let k4 = slopes(end, along(step, k3))?;
    let sum = std::array::from_fn(|i| k1[i] + 2.0 * (k2[i] + k3[i]) + k4[i]);
    Some(along(step / 6.0, sum))
}
