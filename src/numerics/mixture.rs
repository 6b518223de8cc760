//! Mixtures of normal and Student-t distributions, as proposals for importance sampling.

use nalgebra::{DMatrix, DVector, DVectorView};
use ndarray::ArrayView2;
use rand::Rng;
use rand::distr::weighted::WeightedIndex;

use super::normal::{self, HALF_LN_TWO_PI};
use super::random::Stream;

const FIT_ITERATIONS: usize = 12;
/// A fit leaves out points below this share of the mean weight.
const NEGLIGIBLE_WEIGHT: f64 = 0.02;
/// A component's covariance is pulled toward the whole sample's, with the weight of this many
/// points. That keeps a component with few points from collapsing onto them.
const PRIOR_POINTS: f64 = 0.5;

/// The shape of a component's tails.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tails {
    Normal,
    /// With this many degrees of freedom.
    Student(u32),
}

#[derive(Debug, Clone)]
struct Component {
    share: f64,
    tails: Tails,
    centre: DVector<f64>,
    /// The Cholesky factor of the scale matrix, and its inverse.
    factor: DMatrix<f64>,
    whitener: DMatrix<f64>,
    ln_peak_density: f64,
}

#[derive(Debug, Clone)]
pub(crate) struct Mixture {
    components: Vec<Component>,
}

impl Mixture {
    /// One component at the origin, with unit scale.
    pub(crate) fn standard(dim: usize, tails: Tails) -> Self {
        let unit = DMatrix::identity(dim, dim);
        Self {
            components: Component::new(1.0, tails, DVector::zeros(dim), unit).into_iter().collect(),
        }
    }

    /// Gives `share` of the mass to `other`, whose components come after these.
    pub(crate) fn blended_with(mut self, other: Self, share: f64) -> Self {
        self.components.iter_mut().for_each(|component| component.share *= 1.0 - share);
        for mut component in other.components {
            component.share *= share;
            self.components.push(component);
        }
        self
    }

    /// Fits at most `count` normals to weighted points by expectation maximisation, and then gives
    /// them `tails`. The weights add up to one. `None` if the points span too few dimensions.
    pub(crate) fn fit(
        points: ArrayView2<'_, f64>,
        weights: &[f64],
        count: usize,
        tails: Tails,
        stream: &mut Stream,
    ) -> Option<Self> {
        let least_weight = NEGLIGIBLE_WEIGHT / weights.len() as f64;
        let kept: Vec<usize> =
            (0..weights.len()).filter(|&index| weights[index] > least_weight).collect();
        let points =
            DMatrix::from_fn(points.ncols(), kept.len(), |axis, point| points[[kept[point], axis]]);
        let weights = &kept.iter().map(|&index| weights[index]).collect::<Vec<_>>();
        let (_, overall) = moments(&points, weights);
        let prior_weight = PRIOR_POINTS * weights.iter().map(|weight| weight * weight).sum::<f64>();

        let picker = WeightedIndex::new(weights).ok()?;
        let seed = |_| {
            let centre = points.column(stream.sample(&picker)).into_owned();
            Component::new(1.0 / count as f64, Tails::Normal, centre, overall.clone())
        };
        let mut mixture = Self { components: (0..count).map(seed).collect::<Option<_>>()? };
        for iteration in 1..=FIT_ITERATIONS {
            let tails = if iteration == FIT_ITERATIONS { tails } else { Tails::Normal };
            let refit = |claims: Vec<f64>| {
                let share: f64 = claims.iter().sum();
                let (centre, covariance) = moments(&points, &claims);
                let pull = prior_weight / (prior_weight + share);
                let scale = covariance * (1.0 - pull) + &overall * pull;
                (share > prior_weight).then(|| Component::new(share, tails, centre, scale))?
            };
            mixture.components =
                mixture.claims(&points, weights).into_iter().filter_map(refit).collect();
            let total: f64 = mixture.components.iter().map(|component| component.share).sum();
            mixture.components.iter_mut().for_each(|component| component.share /= total);
        }
        (!mixture.components.is_empty()).then_some(mixture)
    }

    /// Fills `point` with a draw, and returns the index of the component that gave it.
    pub(crate) fn draw(&self, stream: &mut Stream, point: &mut [f64]) -> usize {
        let mut level: f64 = stream.random();
        let is_reached = |component: &Component| {
            level -= component.share;
            level < 0.0
        };
        let index = self.components.iter().position(is_reached).unwrap_or(0);
        self.components[index].draw(stream, point);
        index
    }

    pub(crate) fn ln_density(&self, point: &[f64]) -> f64 {
        self.ln_sum(self.components.iter().map(|component| component.ln_density(point)))
    }

    /// The mixture's log density, from those of its components.
    fn ln_sum(&self, ln_densities: impl Iterator<Item = f64>) -> f64 {
        let (mut largest, mut sum) = (f64::MIN, 0.0);
        for (component, ln_density) in self.components.iter().zip(ln_densities) {
            if ln_density > largest {
                sum *= (largest - ln_density).exp();
                largest = ln_density;
            }
            sum += component.share * (ln_density - largest).exp();
        }
        largest + sum.ln()
    }

    /// For each component, the part of each point's weight that it accounts for.
    fn claims(&self, points: &DMatrix<f64>, weights: &[f64]) -> Vec<Vec<f64>> {
        let mut claims = vec![weights.to_vec(); self.components.len()];
        for (index, point) in points.as_slice().chunks_exact(points.nrows()).enumerate() {
            let ln_densities: Vec<f64> =
                self.components.iter().map(|component| component.ln_density(point)).collect();
            let ln_total = self.ln_sum(ln_densities.iter().copied());
            for ((component, claims), ln_density) in
                self.components.iter().zip(&mut claims).zip(ln_densities)
            {
                claims[index] *= component.share * (ln_density - ln_total).exp();
            }
        }
        claims
    }
}

impl Component {
    fn new(share: f64, tails: Tails, centre: DVector<f64>, scale: DMatrix<f64>) -> Option<Self> {
        let dim = centre.len();
        let cholesky = scale.cholesky()?;
        let half_dim = 0.5 * dim as f64;
        let mut ln_peak_density = -0.5 * cholesky.ln_determinant() - dim as f64 * HALF_LN_TWO_PI;
        if let Tails::Student(freedom) = tails {
            let half = 0.5 * f64::from(freedom);
            ln_peak_density +=
                libm::lgamma(half + half_dim) - libm::lgamma(half) - half_dim * half.ln();
        }
        let factor = cholesky.unpack();
        let whitener = factor.solve_lower_triangular(&DMatrix::identity(dim, dim))?;
        ln_peak_density.is_finite().then_some(Self {
            share,
            tails,
            centre,
            factor,
            whitener,
            ln_peak_density,
        })
    }

    fn draw(&self, stream: &mut Stream, point: &mut [f64]) {
        let stretch = match self.tails {
            Tails::Normal => 1.0,
            Tails::Student(freedom) => {
                let chi_squared: f64 = (0..freedom).map(|_| normal::draw(stream).powi(2)).sum();
                (f64::from(freedom) / chi_squared).sqrt()
            }
        };
        point.copy_from_slice(self.centre.as_slice());
        for column in self.factor.column_iter() {
            let deviate = stretch * normal::draw(stream);
            point.iter_mut().zip(column).for_each(|(value, weight)| *value += weight * deviate);
        }
    }

    fn ln_density(&self, point: &[f64]) -> f64 {
        let mut distance_squared = 0.0;
        for row in 0..point.len() {
            let terms = (0..=row)
                .map(|column| self.whitener[(row, column)] * (point[column] - self.centre[column]));
            distance_squared += terms.sum::<f64>().powi(2);
        }
        let fall = match self.tails {
            Tails::Normal => distance_squared,
            Tails::Student(freedom) => {
                let freedom = f64::from(freedom);
                (freedom + point.len() as f64) * (distance_squared / freedom).ln_1p()
            }
        };
        self.ln_peak_density - 0.5 * fall
    }
}

/// The weighted mean and covariance of the columns.
fn moments(points: &DMatrix<f64>, weights: &[f64]) -> (DVector<f64>, DMatrix<f64>) {
    let total: f64 = weights.iter().sum();
    let mean = points * DVectorView::from(weights) / total;
    let deviations = DMatrix::from_fn(points.nrows(), points.ncols(), |row, column| {
        (points[(row, column)] - mean[row]) * (weights[column] / total).sqrt()
    });
    let covariance = &deviations * deviations.transpose();
    (mean, covariance)
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;
    use rand::SeedableRng;

    use super::*;

    /// A normalised density's importance weights average one only if the mixture's draws and its
    /// density agree, and vary little only if the fit is good.
    #[test]
    fn a_fitted_mixture_is_a_good_proposal_for_two_clusters() {
        let stream = &mut Stream::seed_from_u64(1);
        let target = |point: &[f64]| {
            let cluster =
                |x: f64| normal::ln_density(&[point[0] - x, (point[1] - point[0]) / 0.3]).exp();
            (0.7 * cluster(2.0) + 0.3 * cluster(-3.0)) / 0.3
        };
        let mut proposal = Mixture::standard(2, Tails::Normal)
            .blended_with(Mixture::standard(2, Tails::Student(3)), 0.8);
        let mut efficiency = 0.0;
        for _ in 0..3 {
            let mut points = Array2::zeros((20_000, 2));
            let mut weights = Vec::new();
            for mut row in points.rows_mut() {
                let point = row.as_slice_mut().unwrap();
                proposal.draw(stream, point);
                weights.push(target(point) / proposal.ln_density(point).exp() / 20_000.0);
            }
            let total: f64 = weights.iter().sum();
            let error = weights.iter().map(|weight| weight * weight).sum::<f64>().sqrt();
            assert!((total - 1.0).abs() < 3.0 * error, "{total} +- {error}");
            efficiency = (total / error).powi(2) / 20_000.0;
            weights.iter_mut().for_each(|weight| *weight /= total);
            proposal =
                Mixture::fit(points.view(), &weights, 4, Tails::Student(10), stream).unwrap();
        }
        assert!(efficiency > 0.9, "{efficiency}");
    }
}
