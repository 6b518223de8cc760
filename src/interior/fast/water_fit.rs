//! The water adiabat as a few polynomial segments.
//!
//! A layer's thickness depends on the integral of dP / rho, so each segment is made as long as
//! its fit keeps that integral. Segments then end on the phase changes, wherever those lie.

use nalgebra::DMatrix;

use super::descent::{Material, Point};
use crate::interior::adiabat::Adiabat;
use crate::interior::constants::GPA;
use crate::interior::phase::Matter;
use crate::numerics::{least_squares, polynomial};

const COEFFICIENTS: usize = 5;
const CELLS: usize = 32;
/// The error allowed in that integral, as a share of G M / R. It is the relative error of R.
const TOLERANCE: f64 = 4e-6;
/// G M / R is at least the integral itself, and at least this for a tenth of an Earth mass.
const LEAST_POTENTIAL_J_KG: f64 = 1.5e7;
/// A segment ends at no more than this multiple of its first tau.
const MAX_TAU_RATIO: f64 = 2.0;
/// A step never leaves its segment, so this keeps steps short in steam.
const MAX_DENSITY_RATIO: f64 = 1.5;
const BISECTIONS: usize = 20;
/// Only a noisy table needs as many. Deeper water is left to the accurate solver.
const MAX_SEGMENTS: usize = 200;

pub(super) struct WaterFit(Vec<Segment>);

/// The specific volume, as a polynomial in the way along the segment's range of tau.
pub(super) struct Segment {
    start_tau: f64,
    per_tau: f64,
    end_pa: f64,
    volume_m3_kg: [f64; COEFFICIENTS],
}

impl WaterFit {
    pub(super) fn new(adiabat: &Adiabat) -> Self {
        let mut segments = Vec::new();
        let mut start_pa = adiabat.surface_pressure_pa;
        while segments.len() < MAX_SEGMENTS
            && let Some(segment) = Segment::longest(adiabat, start_pa)
        {
            start_pa = segment.end_pa;
            segments.push(segment);
        }
        Self(segments)
    }

    pub(super) fn segments(&self) -> &[Segment] {
        &self.0
    }

    pub(super) fn segment_at(&self, pressure_pa: f64) -> Option<&Segment> {
        self.0.iter().find(|segment| pressure_pa < segment.end_pa)
    }
}

impl Segment {
    fn longest(adiabat: &Adiabat, start_pa: f64) -> Option<Self> {
        let start_tau = Self::tau(start_pa);
        let (mut fits, mut fails) = (start_tau, MAX_TAU_RATIO * start_tau);
        let mut best = None;
        for _ in 0..BISECTIONS {
            let end_tau = fits.midpoint(fails);
            match Self::fit(adiabat, start_tau, end_tau) {
                Some(segment) => (fits, best) = (end_tau, Some(segment)),
                None => fails = end_tau,
            }
        }
        best
    }

    /// Fits the mean volume of each cell. `None` if the result misses the tolerance.
    fn fit(adiabat: &Adiabat, start_tau: f64, end_tau: f64) -> Option<Self> {
        let edge_pa = |edge: usize| {
            Self::pressure_pa(start_tau + (end_tau - start_tau) * edge as f64 / CELLS as f64)
        };
        let edges: Vec<_> =
            (0..=CELLS).map(|edge| adiabat.at(edge_pa(edge))).collect::<Option<_>>()?;
        if edges[CELLS].density_kg_m3 > MAX_DENSITY_RATIO * edges[0].density_kg_m3 {
            return None;
        }
        let per_tau = (end_tau - start_tau).recip();

        // Simpson's rule gives each power's share of a cell's enthalpy.
        let design = DMatrix::from_fn(CELLS, COEFFICIENTS, |cell, power| {
            let (low_pa, high_pa) = (edge_pa(cell), edge_pa(cell + 1));
            let [low, middle, high] =
                [low_pa, low_pa.midpoint(high_pa), high_pa].map(|pressure_pa| {
                    ((Self::tau(pressure_pa) - start_tau) * per_tau).powi(power as i32)
                });
            (high_pa - low_pa) * (low + 4.0 * middle + high) / 6.0
        });
        let gains_j_kg = DMatrix::from_fn(CELLS, 1, |cell, _| {
            edges[cell + 1].enthalpy_j_kg - edges[cell].enthalpy_j_kg
        });
        let coefficients = least_squares::solve(design.clone(), gains_j_kg.clone())?;

        let allowed_j_kg = TOLERANCE * edges[CELLS].enthalpy_j_kg.max(LEAST_POTENTIAL_J_KG);
        let mut error_j_kg = 0.0;
        let is_accurate = (design * &coefficients - gains_j_kg).iter().all(|miss| {
            error_j_kg += miss;
            error_j_kg.abs() <= allowed_j_kg
        });
        is_accurate.then(|| Self {
            start_tau,
            per_tau,
            end_pa: Self::pressure_pa(end_tau),
            volume_m3_kg: std::array::from_fn(|power| coefficients[power]),
        })
    }
}

impl Material for Segment {
    const PRESSURE_OFFSET_PA: f64 = GPA;

    #[inline(always)]
    fn at(&self, pressure_pa: f64, _temperature_k: f64) -> Option<Matter> {
        let along = (Self::tau(pressure_pa) - self.start_tau) * self.per_tau;
        let volume_m3_kg = polynomial::evaluate(&self.volume_m3_kg, along);
        Some(Matter { volume_m3_kg, kelvin_per_pa: 0.0 })
    }

    #[inline(always)]
    fn end_pa(&self, _point: &Point, _matter: Matter) -> f64 {
        self.end_pa
    }
}
