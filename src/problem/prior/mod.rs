//! Priors, as data that a file can hold.
//!
//! Each is the image of the unit cube under a smooth, invertible map. A flow works behind that
//! map, which keeps all of its draws inside the prior.

use ndarray::{Array2, ArrayViewMut2};
use rand::Rng;
use rand::distr::Open01;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, ensure, ensure_shape};
use crate::numerics::memory;
use crate::numerics::random::{self, Purpose, Stream};

/// The distribution of one or two parameters, which are named by their index.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Factor {
    /// Flat on an interval.
    Uniform {
        /// The parameter.
        index: usize,
        /// Its least value.
        lower: f64,
        /// Its greatest value.
        upper: f64,
    },
    /// Two of three fractions that add up to one, flat on their triangle, with the first bounded.
    Simplex {
        /// The bounded fraction.
        first: usize,
        /// The other fraction.
        second: usize,
        /// The least value of the first.
        lower: f64,
        /// The greatest value of the first.
        upper: f64,
    },
}

/// A product of independent [`Factor`]s that covers each parameter once.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Factor>", into = "Vec<Factor>")]
pub struct Prior {
    factors: Vec<Factor>,
    dim: usize,
}

impl Prior {
    /// Checks the factors' bounds, and that they cover the indices from 0 up exactly once.
    pub fn new(factors: Vec<Factor>) -> Result<Self> {
        let mut indices = Vec::new();
        for factor in &factors {
            let is_valid = match *factor {
                Factor::Uniform { index, lower, upper } => {
                    indices.push(index);
                    lower < upper && (upper - lower).is_finite()
                }
                Factor::Simplex { first, second, lower, upper } => {
                    indices.extend([first, second]);
                    0.0 <= lower && lower < upper && upper <= 1.0
                }
            };
            ensure!(
                is_valid,
                Argument,
                "the prior has {factor:?}; bounds must be finite and rising, and those of a \
                 fraction within [0, 1]"
            );
        }
        indices.sort_unstable();
        let dim = indices.len();
        ensure!(
            dim > 0 && indices.iter().copied().eq(0..dim),
            Argument,
            "the prior covers parameters {indices:?}; it must cover each once, counting from 0"
        );
        Ok(Self { factors, dim })
    }

    /// The number of parameters.
    pub fn dim(&self) -> usize {
        self.dim
    }

    /// The least and greatest value of each parameter.
    pub fn bounds(&self) -> Vec<[f64; 2]> {
        let mut bounds = vec![[0.0; 2]; self.dim];
        for factor in &self.factors {
            match *factor {
                Factor::Uniform { index, lower, upper } => bounds[index] = [lower, upper],
                Factor::Simplex { first, second, lower, upper } => {
                    bounds[first] = [lower, upper];
                    bounds[second] = [0.0, 1.0 - lower];
                }
            }
        }
        bounds
    }

    /// `count` draws, one a row.
    pub fn sample(&self, count: usize, seed: u64) -> Result<Array2<f64>> {
        let mut theta = memory::zeros(count, self.dim, "prior draws")?;
        self.sample_into(seed, theta.view_mut())?;
        Ok(theta)
    }

    /// As [`Self::sample`], into the caller's array.
    pub fn sample_into(&self, seed: u64, theta: ArrayViewMut2<'_, f64>) -> Result<()> {
        ensure_shape("theta", theta.dim(), (theta.nrows(), self.dim))?;
        self.draw_rows(&mut random::stream(seed, Purpose::PriorDraws, 0), theta);
        Ok(())
    }

    pub(crate) fn draw_rows(&self, stream: &mut Stream, mut theta: ArrayViewMut2<'_, f64>) {
        let mut point = vec![0.0; self.dim];
        for mut row in theta.rows_mut() {
            point.fill_with(|| stream.sample(Open01));
            self.map_from_cube(&mut point);
            row.assign(&ndarray::aview1(&point));
        }
    }

    /// The log of the density, which is the same everywhere on the support.
    pub(crate) fn ln_density_inside(&self) -> f64 {
        let volume = |factor: &Factor| match *factor {
            Factor::Uniform { lower, upper, .. } => upper - lower,
            Factor::Simplex { lower, upper, .. } => area_beyond(lower) - area_beyond(upper),
        };
        self.factors.iter().map(|factor| -volume(factor).ln()).sum()
    }

    /// Turns a point of the unit cube into parameters.
    pub(crate) fn map_from_cube(&self, point: &mut [f64]) {
        for factor in &self.factors {
            match *factor {
                Factor::Uniform { index, lower, upper } => {
                    point[index] = (lower + point[index] * (upper - lower)).min(upper);
                }
                Factor::Simplex { first, second, lower, upper } => {
                    let level = point[first];
                    let area = (1.0 - level) * area_beyond(lower) + level * area_beyond(upper);
                    point[first] = (1.0 - (2.0 * area).sqrt()).clamp(lower, upper);
                    point[second] *= 1.0 - point[first];
                }
            }
        }
    }

    /// Undoes [`Self::map_from_cube`]. Returns whether the parameters were inside the support.
    pub(crate) fn map_to_cube(&self, point: &mut [f64]) -> bool {
        let mut is_inside = true;
        for factor in &self.factors {
            match *factor {
                Factor::Uniform { index, lower, upper } => {
                    is_inside &= (lower..=upper).contains(&point[index]);
                    point[index] = (point[index] - lower) / (upper - lower);
                }
                Factor::Simplex { first, second, lower, upper } => {
                    let room = 1.0 - point[first];
                    is_inside &= (lower..=upper).contains(&point[first]);
                    is_inside &= point[second] >= 0.0 && point[first] + point[second] <= 1.0;
                    point[second] /= room.max(f64::MIN_POSITIVE);
                    point[first] = (area_beyond(lower) - area_beyond(point[first]))
                        / (area_beyond(lower) - area_beyond(upper));
                }
            }
        }
        is_inside
    }
}

/// The area of the part of the triangle where the first fraction exceeds this one.
fn area_beyond(fraction: f64) -> f64 {
    0.5 * (1.0 - fraction).powi(2)
}

impl TryFrom<Vec<Factor>> for Prior {
    type Error = Error;

    fn try_from(factors: Vec<Factor>) -> Result<Self> {
        Self::new(factors)
    }
}

impl From<Prior> for Vec<Factor> {
    fn from(prior: Prior) -> Self {
        prior.factors
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn example() -> Prior {
        let simplex = Factor::Simplex { first: 2, second: 0, lower: 0.2, upper: 0.7 };
        let uniform = Factor::Uniform { index: 1, lower: -1.0, upper: 3.0 };
        Prior::new(vec![simplex, uniform]).unwrap()
    }

    #[test]
    fn draws_are_flat_at_the_stated_density() {
        let prior = example();
        let draws = prior.sample(200_000, 1).unwrap();
        let corners: [[f64; 3]; 2] = [[0.0, -1.0, 0.5], [0.4, 1.0, 0.2]];
        let sides = [0.2, 2.0, 0.2];
        for corner in corners {
            let in_box = |point: &ndarray::ArrayView1<f64>| {
                (0..3).all(|axis| (0.0..sides[axis]).contains(&(point[axis] - corner[axis])))
            };
            let share = draws.rows().into_iter().filter(in_box).count() as f64 / 200_000.0;
            let expected = sides.iter().product::<f64>() * prior.ln_density_inside().exp();
            assert!((share / expected - 1.0).abs() < 0.03, "{share} against {expected}");
        }
    }

    #[test]
    fn the_cube_map_inverts_and_knows_the_support() {
        let prior = example();
        for row in prior.sample(100, 2).unwrap().rows() {
            let mut point = row.to_vec();
            assert!(prior.map_to_cube(&mut point));
            prior.map_from_cube(&mut point);
            assert!(point.iter().zip(row).all(|(a, b)| (a - b).abs() < 1e-14));
        }
        for mut outside in [[0.6, 0.0, 0.5], [0.1, 3.1, 0.5], [0.1, 0.0, 1.5], [-0.1, 0.0, 0.5]] {
            assert!(!prior.map_to_cube(&mut outside));
        }
    }

    #[test]
    fn gaps_and_empty_intervals_are_refused() {
        assert!(Prior::new(vec![Factor::Uniform { index: 1, lower: 0.0, upper: 1.0 }]).is_err());
        assert!(Prior::new(vec![Factor::Uniform { index: 0, lower: 1.0, upper: 1.0 }]).is_err());
    }
}
