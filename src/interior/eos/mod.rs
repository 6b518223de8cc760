//! Equations of state. Each formula is written once, over dual numbers, which supply its
//! derivatives.

mod debye;
mod fermi;
mod ice;
pub(super) mod minerals;
pub(super) mod solid;
pub(super) mod water;
mod water_fluid;
mod water_table;

use num_dual::{Dual2SVec64, DualNum};

/// A value with its first and second derivatives by density and temperature.
type Jet = Dual2SVec64<2>;

#[derive(Debug, Clone, Copy)]
pub(super) struct WaterState {
    pub density_kg_m3: f64,
    /// d ln T / d ln P along an adiabat.
    pub nabla_ad: f64,
}

/// f(x) for a dual number x, from f and its first two derivatives at the value of x.
fn lift<D: DualNum<Primitive = f64> + Copy>(x: D, [value, slope, curvature]: [f64; 3]) -> D {
    let offset = x - x.re();
    offset * (offset * (0.5 * curvature) + slope) + value
}
