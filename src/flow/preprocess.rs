//! Between the user's numbers and the network's, which are near a standard normal.

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use crate::numerics::normal;
use crate::problem::Factors;

/// The edges of the unit cube are moved in by this much, so that they map to finite values.
const CUBE_MARGIN: f64 = f64::EPSILON;
/// A spread below this share of the mean is rounding.
const CONSTANT_SPREAD: f64 = 1e-13;

/// Standardises one value, or its logarithm.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scaling {
    /// Whether the natural logarithm is taken first.
    pub log: bool,
    /// If it has them, the value's place between these goes through the normal quantile function.
    /// No draw can then leave them, and the network has no sharp edge to learn.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bounds: Option<[f64; 2]>,
    /// What is then subtracted.
    pub mean: f64,
    /// What the result is divided by.
    pub sd: f64,
}

/// x = matrix (z - centre), which makes some Gaussian standard. It is in double precision, since a
/// posterior can be narrower than a network's last digit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Whitening {
    pub(super) centre: Vec<f64>,
    /// The matrix is upper triangular, and each row starts at its diagonal.
    rows: Vec<Vec<f64>>,
}

/// How parameters reach the network.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ParameterMap {
    /// To the prior's unit cube, and through the normal quantile function. The prior becomes a
    /// standard normal, and no draw can leave it.
    Prior(Factors),
    /// As [`Self::Prior`], and then to where one posterior is near a standard normal.
    Whitened {
        /// It comes first.
        prior: Factors,
        /// It acts on the normal quantiles.
        whitening: Whitening,
    },
    /// Each parameter on its own.
    Scaled(Vec<Scaling>),
}

/// The range of a column, and its mean and spread for a scaling, gathered value by value (Welford
/// 1962).
pub(super) struct Tally {
    unscaled: Scaling,
    count: f64,
    mean: f64,
    squares: f64,
    signed_sum: f64,
    pub range: [f64; 2],
}

impl Tally {
    pub(super) fn new(unscaled: Scaling) -> Self {
        let range = [f64::INFINITY, f64::NEG_INFINITY];
        Self { unscaled, count: 0.0, mean: 0.0, squares: 0.0, signed_sum: 0.0, range }
    }

    /// False, unless the value is finite and the scaling accepts it. `sign` is random for each row.
    pub(super) fn add(&mut self, value: f64, sign: f64) -> bool {
        self.range = [self.range[0].min(value), self.range[1].max(value)];
        let unscaled = self.unscaled.apply(value);
        let offset = unscaled - self.mean;
        self.count += 1.0;
        self.mean += offset / self.count;
        self.squares += offset * (unscaled - self.mean);
        self.signed_sum += sign * (unscaled - self.mean);
        value.is_finite() && self.unscaled.accepts(value)
    }

    /// A number near 1 in size, which changes as much if the values change places, and hardly with
    /// their last digits.
    pub(super) fn signature(&self) -> f64 {
        self.signed_sum / (self.scaling(0.0).sd * self.count.sqrt())
    }

    /// For the values with noise of this sigma. A constant column is only centred.
    pub(super) fn scaling(&self, sigma: f64) -> Scaling {
        let Self { unscaled, count, mean, squares, .. } = *self;
        let sd = (squares / count).sqrt().hypot(sigma);
        let is_constant = sd <= mean.abs() * CONSTANT_SPREAD;
        Scaling { mean, sd: if is_constant { mean.abs().max(1.0) } else { sd }, ..unscaled }
    }
}

impl Scaling {
    pub(super) fn unscaled(log: bool, bounds: Option<[f64; 2]>) -> Self {
        Self { log, bounds, mean: 0.0, sd: 1.0 }
    }

    pub(super) fn is_valid(&self) -> bool {
        let has_room = self.edges().is_none_or(|(_, width)| width.is_finite() && width > 0.0);
        self.mean.is_finite() && self.sd.is_finite() && self.sd > 0.0 && has_room
    }

    pub(super) fn accepts(&self, value: f64) -> bool {
        (!self.log || value > 0.0)
            && self.bounds.is_none_or(|[lower, upper]| (lower..=upper).contains(&value))
    }

    pub(super) fn apply(&self, value: f64) -> f64 {
        let flat = self.flattened(value);
        let free =
            self.edges().map_or(flat, |(lower, width)| normal::probit((flat - lower) / width));
        (free - self.mean) / self.sd
    }

    pub(crate) fn undo(&self, scaled: f64) -> f64 {
        let flat = self.undo_to_flat(scaled);
        let value = if self.log { flat.exp() } else { flat };
        self.bounds.map_or(value, |[lower, upper]| value.clamp(lower, upper))
    }

    fn ln_slope_of_undoing(&self, scaled: f64) -> f64 {
        let free = self.mean + self.sd * scaled;
        let of_bounds =
            self.edges().map_or(0.0, |(_, width)| width.ln() + normal::ln_density(&[free]));
        self.sd.ln() + of_bounds + if self.log { self.undo_to_flat(scaled) } else { 0.0 }
    }

    fn flattened(&self, value: f64) -> f64 {
        if self.log { value.ln() } else { value }
    }

    fn undo_to_flat(&self, scaled: f64) -> f64 {
        let free = self.mean + self.sd * scaled;
        self.edges().map_or(free, |(lower, width)| lower + width * normal::cdf(free))
    }

    /// The lower bound and the distance to the upper one, after any logarithm.
    fn edges(&self) -> Option<(f64, f64)> {
        let [lower, upper] = self.bounds?.map(|bound| self.flattened(bound));
        Some((lower, upper - lower))
    }
}

impl Whitening {
    pub(crate) fn identity(dim: usize) -> Self {
        let unit_row = |row: usize| (row..dim).map(|column| f64::from(column == row)).collect();
        Self { centre: vec![0.0; dim], rows: (0..dim).map(unit_row).collect() }
    }

    /// `None` unless the precision matrix is positive definite.
    pub(crate) fn of_gaussian(mean: &DVector<f64>, precision: DMatrix<f64>) -> Option<Self> {
        let lower = precision.cholesky()?.unpack();
        let row = |index: usize| lower.column(index).as_slice()[index..].to_vec();
        Some(Self { centre: mean.as_slice().to_vec(), rows: (0..mean.len()).map(row).collect() })
    }

    pub(super) fn is_valid(&self, dim: usize) -> bool {
        let is_valid_row =
            |(index, row): (usize, &Vec<f64>)| row.len() == dim - index && row[0] > 0.0;
        [self.centre.len(), self.rows.len()] == [dim; 2]
            && self.rows.iter().enumerate().all(is_valid_row)
    }

    /// From z to x in place. Returns the log-determinant.
    pub(super) fn apply(&self, point: &mut [f64]) -> f64 {
        point.iter_mut().zip(&self.centre).for_each(|(value, centre)| *value -= centre);
        for (index, row) in self.rows.iter().enumerate() {
            point[index] = dot(row, &point[index..]);
        }
        self.ln_det()
    }

    /// Undoes [`Self::apply`], and returns the log-determinant of that.
    pub(super) fn undo(&self, point: &mut [f64]) -> f64 {
        self.undo_offset(point);
        point.iter_mut().zip(&self.centre).for_each(|(value, centre)| *value += centre);
        -self.ln_det()
    }

    /// From a step in x to one in z.
    pub(crate) fn undo_offset(&self, offset: &mut [f64]) {
        for (index, row) in self.rows.iter().enumerate().rev() {
            offset[index] = (offset[index] - dot(&row[1..], &offset[index + 1..])) / row[0];
        }
    }

    /// From a gradient by z to one by x.
    pub(crate) fn pull_back(&self, gradient: &mut [f64]) {
        for (index, row) in self.rows.iter().enumerate() {
            let slope = gradient[index] / row[0];
            gradient[index..]
                .iter_mut()
                .zip(row)
                .for_each(|(later, entry)| *later -= slope * entry);
            gradient[index] = slope;
        }
    }

    fn ln_det(&self) -> f64 {
        self.rows.iter().map(|row| row[0].ln()).sum()
    }
}

fn dot(first: &[f64], second: &[f64]) -> f64 {
    first.iter().zip(second).map(|(first, second)| first * second).sum()
}

impl ParameterMap {
    pub(super) fn dim(&self) -> usize {
        match self {
            Self::Prior(prior) | Self::Whitened { prior, .. } => prior.dim(),
            Self::Scaled(scalings) => scalings.len(),
        }
    }

    /// The least and greatest value that each parameter can take.
    pub(crate) fn bounds(&self) -> Vec<[f64; 2]> {
        let least = |scaling: &Scaling| if scaling.log { 0.0 } else { f64::NEG_INFINITY };
        match self {
            Self::Prior(prior) | Self::Whitened { prior, .. } => prior.bounds(),
            Self::Scaled(scalings) => {
                scalings.iter().map(|it| it.bounds.unwrap_or([least(it), f64::INFINITY])).collect()
            }
        }
    }

    /// Maps a point in place, and returns the log-determinant. `None` outside the map's domain.
    pub(crate) fn apply(&self, point: &mut [f64]) -> Option<f64> {
        match self {
            Self::Prior(prior) => to_normal(prior, point),
            Self::Whitened { prior, whitening } => {
                Some(to_normal(prior, point)? + whitening.apply(point))
            }
            Self::Scaled(scalings) => {
                let mut ln_det = 0.0;
                for (value, scaling) in point.iter_mut().zip(scalings) {
                    *value = scaling.accepts(*value).then(|| scaling.apply(*value))?;
                    ln_det -= scaling.ln_slope_of_undoing(*value);
                }
                Some(ln_det)
            }
        }
    }

    /// Undoes [`Self::apply`], and returns the log-determinant of that.
    pub(crate) fn undo(&self, point: &mut [f64]) -> f64 {
        match self {
            Self::Prior(prior) => from_normal(prior, point),
            Self::Whitened { prior, whitening } => {
                whitening.undo(point) + from_normal(prior, point)
            }
            Self::Scaled(scalings) => {
                let mut ln_det = 0.0;
                for (value, scaling) in point.iter_mut().zip(scalings) {
                    ln_det += scaling.ln_slope_of_undoing(*value);
                    *value = scaling.undo(*value);
                }
                ln_det
            }
        }
    }
}

/// To where the prior is a standard normal. Returns the log-determinant, or `None` outside it.
fn to_normal(prior: &Factors, point: &mut [f64]) -> Option<f64> {
    let ln_prior = prior.ln_density(point);
    prior.map_to_cube(point).then_some(())?;
    for level in point.iter_mut() {
        *level = normal::quantile(level.clamp(CUBE_MARGIN, 1.0 - CUBE_MARGIN));
    }
    Some(ln_prior - normal::ln_density(&*point))
}

fn from_normal(prior: &Factors, point: &mut [f64]) -> f64 {
    let ln_normal = normal::ln_density(&*point);
    for value in point.iter_mut() {
        *value = normal::cdf(*value);
    }
    prior.map_from_cube(point);
    ln_normal - prior.ln_density(point)
}
