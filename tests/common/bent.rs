//! A problem of any size with a curved posterior and an exact answer. The model is linear in
//! `g[i] = theta[i] + BEND * sin(theta[i - 1])`, and that map keeps volumes.

use std::f64::consts::{PI, TAU};

use exoflow::Observation;
use nalgebra::{DMatrix, DVector};
use ndarray::Array2;

use super::formula::Formula;
use super::{normal, seeded};

const BEND: f64 = 0.8;
/// Far enough out to cut nothing off the posterior.
const HALF_BOX: f64 = 6.0;
/// The posterior's widths in g rise from the first to the second.
const WIDTHS: [f64; 2] = [0.02, 0.6];

pub struct Bent {
    pub model: Formula,
    pub observation: Observation,
    pub ln_z: f64,
    pub draws: Array2<f64>,
}

impl Bent {
    /// Measurements at `places` from 0 to 1, with these errors.
    pub fn new(dim: usize, places: &[f64], sigma: &[f64], seed: u64) -> Self {
        let stream = &mut seeded(seed);
        let waves = DMatrix::from_fn(places.len(), dim, |row, order| {
            (PI * order as f64 * places[row]).cos() / sigma[row]
        });
        let width = |axis: usize| WIDTHS[0] * (WIDTHS[1] / WIDTHS[0]).powf((axis % 4) as f64 / 3.0);
        let widths = DVector::from_fn(dim, |axis, _| width(dim - 1 - axis));
        let basis = waves.qr().q();
        let design = &basis * DMatrix::from_diagonal(&widths.map(f64::recip));

        let truth = DVector::from_fn(dim, |axis, _| (axis as f64).sin());
        let whitened = &design * truth + DVector::from_fn(places.len(), |_, _| normal(stream));
        let best = basis.tr_mul(&whitened).component_mul(&widths);
        let chi_squared = (&whitened - &design * &best).norm_squared();
        let ln_peak: f64 = sigma.iter().map(|sigma| -(sigma * TAU.sqrt()).ln()).sum();
        let ln_volume: f64 =
            widths.iter().map(|width| (width * TAU.sqrt() / (2.0 * HALF_BOX)).ln()).sum();

        let mut draws = Array2::<f64>::zeros((40_000, dim));
        for mut draw in draws.rows_mut() {
            let mut last = 0.0_f64;
            for axis in 0..dim {
                last = best[axis] + widths[axis] * normal(stream) - BEND * last.sin();
                draw[axis] = last;
            }
        }

        let y: Vec<f64> = whitened.iter().zip(sigma).map(|(value, sigma)| value * sigma).collect();
        let observation = Observation::new(&y, sigma).unwrap();
        let sigma = DVector::from_column_slice(sigma);
        let model = Formula::new(&vec![[-HALF_BOX, HALF_BOX]; dim], y.len(), move |theta, y| {
            let bend =
                |axis: usize| axis.checked_sub(1).map_or(0.0, |last| BEND * theta[last].sin());
            let g = DVector::from_fn(dim, |axis, _| theta[axis] + bend(axis));
            y.copy_from_slice((&design * g).component_mul(&sigma).as_slice());
        });
        Self { model, observation, ln_z: ln_peak - 0.5 * chi_squared + ln_volume, draws }
    }

    /// With `len` evenly placed measurements.
    pub fn even(dim: usize, len: usize, seed: u64) -> Self {
        let places: Vec<f64> = (0..len).map(|row| (row as f64 + 0.5) / len as f64).collect();
        Self::new(dim, &places, &vec![0.1; len], seed)
    }
}
