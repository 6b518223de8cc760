//! Priors as data that a file can hold.
//!
//! Their map from the unit cube has an inverse and a density. A flow works behind that map, which
//! keeps all of its draws inside the prior.

use std::fmt;
use std::sync::Arc;

use ndarray::ArrayViewMut2;
use serde::{Deserialize, Serialize};

use super::distribution::{Distribution, Extent};
use super::flat::{LogUniform, Simplex, Uniform};
use super::gaussian::{CorrelatedGaussian, Gaussian};
use crate::error::{Error, Result, ensure};

/// The distribution of some parameters, which are named by their index.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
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
    /// Flat in the logarithm.
    LogUniform {
        /// The parameter.
        index: usize,
        /// Its least value, which is positive.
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
    /// A Gaussian, which may be cut on either side.
    Gaussian {
        /// The parameter.
        index: usize,
        /// The mean before the cut.
        mean: f64,
        /// The standard deviation before the cut.
        sd: f64,
        /// The parameter's least value.
        lower: Option<f64>,
        /// Its greatest value.
        upper: Option<f64>,
    },
    /// A Gaussian in consecutive parameters.
    CorrelatedGaussian {
        /// The first of them.
        first: usize,
        /// The mean of each.
        mean: Vec<f64>,
        /// Their covariance matrix, row by row.
        covariance: Vec<f64>,
    },
}

impl Factor {
    fn distribution(&self) -> Result<Box<dyn Distribution>> {
        Ok(match *self {
            Self::Uniform { index, lower, upper } => Box::new(Uniform::new(index, lower, upper)?),
            Self::LogUniform { index, lower, upper } => {
                Box::new(LogUniform::new(index, lower, upper)?)
            }
            Self::Simplex { first, second, lower, upper } => {
                Box::new(Simplex::new([first, second], lower, upper)?)
            }
            Self::Gaussian { index, mean, sd, lower, upper } => {
                let bounds = [lower.unwrap_or(f64::NEG_INFINITY), upper.unwrap_or(f64::INFINITY)];
                Box::new(Gaussian::new(index, mean, sd, bounds)?)
            }
            Self::CorrelatedGaussian { first, ref mean, ref covariance } => {
                Box::new(CorrelatedGaussian::new(first, mean, covariance)?)
            }
        })
    }

    fn shifted(mut self, offset: usize) -> Self {
        match &mut self {
            Self::Uniform { index, .. }
            | Self::LogUniform { index, .. }
            | Self::Gaussian { index, .. }
            | Self::CorrelatedGaussian { first: index, .. } => *index += offset,
            Self::Simplex { first, second, .. } => {
                *first += offset;
                *second += offset;
            }
        }
        self
    }
}

/// A product of independent [`Factor`]s that covers each parameter once.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "Vec<Factor>", into = "Vec<Factor>")]
pub struct Factors {
    listed: Arc<[Factor]>,
    distributions: Arc<[Box<dyn Distribution>]>,
    /// In the parameters' order.
    extents: Arc<[Extent]>,
}

impl Factors {
    pub(super) fn new(listed: Vec<Factor>) -> Result<Self> {
        let distributions: Arc<[_]> =
            listed.iter().map(Factor::distribution).collect::<Result<_>>()?;
        let mut extents: Vec<_> = distributions.iter().flat_map(|each| each.extents()).collect();
        super::ensure_dim(extents.len())?;
        extents.sort_by_key(|extent| extent.index);
        let indices: Vec<usize> = extents.iter().map(|extent| extent.index).collect();
        ensure!(
            indices.iter().copied().eq(0..indices.len()),
            Argument,
            "the prior covers parameters {indices:?}; it must cover each once, counting from 0"
        );
        Ok(Self { listed: listed.into(), distributions, extents: extents.into() })
    }

    pub(super) fn join(&self, next: &Self) -> Result<Self> {
        let shifted = next.listed.iter().map(|factor| factor.clone().shifted(self.dim()));
        Self::new(self.listed.iter().cloned().chain(shifted).collect())
    }

    /// The number of parameters.
    pub fn dim(&self) -> usize {
        self.extents.len()
    }

    pub(crate) fn bounds(&self) -> Vec<[f64; 2]> {
        self.extents.iter().map(|extent| extent.bounds).collect()
    }

    /// The bounds, made finite by leaving out a Gaussian's negligible tails.
    pub(crate) fn ranges(&self) -> Vec<[f64; 2]> {
        self.extents.iter().map(|extent| extent.range).collect()
    }

    /// The log of the density, at a point inside the support.
    pub(crate) fn ln_density(&self, theta: &[f64]) -> f64 {
        self.distributions.iter().map(|each| each.ln_density(theta)).sum()
    }

    /// Turns a point of the unit cube into parameters.
    pub(crate) fn map_from_cube(&self, point: &mut [f64]) {
        self.distributions.iter().for_each(|each| each.map_from_cube(point));
    }

    /// Undoes [`Self::map_from_cube`]. Returns whether the parameters were inside the support.
    pub(crate) fn map_to_cube(&self, point: &mut [f64]) -> bool {
        let mut is_inside = true;
        for each in self.distributions.iter() {
            is_inside &= each.map_to_cube(point);
        }
        is_inside
    }

    pub(super) fn write_jacobian(&self, cube: &[f64], mut jacobian: ArrayViewMut2<'_, f64>) {
        self.distributions.iter().for_each(|each| each.write_jacobian(cube, &mut jacobian));
    }

    pub(super) fn to_json(&self) -> Result<String> {
        serde_json::to_string(&self.listed[..]).map_err(|cause| Error::Internal(cause.to_string()))
    }
}

impl PartialEq for Factors {
    fn eq(&self, other: &Self) -> bool {
        self.listed == other.listed
    }
}

impl fmt::Debug for Factors {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.listed.fmt(out)
    }
}

impl TryFrom<Vec<Factor>> for Factors {
    type Error = Error;

    fn try_from(listed: Vec<Factor>) -> Result<Self> {
        Self::new(listed)
    }
}

impl From<Factors> for Vec<Factor> {
    fn from(factors: Factors) -> Self {
        factors.listed.to_vec()
    }
}
