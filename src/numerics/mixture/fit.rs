//! Fits of normals to points, by expectation maximisation.

use nalgebra::{DMatrix, DVector};
use ndarray::{ArrayView2, Axis, s};
use rand::Rng;
use rand::distr::weighted::WeightedIndex;

use super::density::Claims;
use super::{Component, Mixture, Tails};
use crate::numerics::lanes::TILE_LANES;
use crate::numerics::random::Stream;

const ITERATIONS: usize = 12;
/// A fit leaves out points below this share of the mean weight.
const NEGLIGIBLE_WEIGHT: f64 = 0.02;
/// A component ignores a point whose density it gives less of.
const NEGLIGIBLE_PART: f32 = 0.01;
/// A component's covariance is pulled toward the whole sample's, with the weight of this many
/// points. That keeps a component with few points from collapsing onto them.
const PRIOR_POINTS: f64 = 0.5;

impl Mixture {
    /// Fits at most `count` normals to weighted points, and then gives them `tails`. The weights
    /// add up to one. `None` if the points span too few dimensions.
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
        let points = points.select(Axis(0), &kept);
        let weights = &kept.iter().map(|&index| weights[index]).collect::<Vec<_>>();
        let whole = Self::standard(points.ncols(), Tails::Normal);
        let overall = whole.moments(points.view(), weights).pop()?.covariance();
        let prior_weight = PRIOR_POINTS * weights.iter().map(|weight| weight * weight).sum::<f64>();

        let picker = WeightedIndex::new(weights).ok()?;
        let seed = |_| {
            let centre = points.row(stream.sample(&picker)).to_vec().into();
            Component::new(1.0, Tails::Normal, centre, overall.clone())
        };
        let mut mixture = Self::of((0..count).filter_map(seed).collect())?;
        for _ in 0..ITERATIONS {
            mixture =
                mixture.refitted(points.view(), weights, prior_weight, |_| overall.clone())?;
        }
        Some(mixture.with_tails(tails))
    }

    /// Adds a normal at each of `seeds`, and fits all to equally weighted points. Each component is
    /// pulled only toward what it was, so it can be far thinner than the whole sample.
    pub(crate) fn grown(
        &self,
        points: ArrayView2<'_, f64>,
        seeds: ArrayView2<'_, f64>,
        iterations: usize,
    ) -> Option<Self> {
        let mut components = self.components.clone();
        let share = ((components.len() + seeds.nrows()) as f64).recip();
        let mut claims = Claims::default();
        for row in 0..seeds.nrows() {
            self.claim(seeds.slice(s![row..=row, ..]), &mut claims);
            let owners = self.components.iter().zip(&claims.parts);
            let (owner, _) =
                owners.max_by(|first, second| first.1.0[0].total_cmp(&second.1.0[0]))?;
            let centre = seeds.row(row).to_vec().into();
            components.extend(Component::new(share, Tails::Normal, centre, owner.scale()));
        }

        let weights = vec![1.0; points.nrows()];
        let prior_weight = (points.ncols() + 1) as f64;
        let mut mixture = Self::of(components)?;
        for _ in 0..iterations {
            mixture = mixture.refitted(points, &weights, prior_weight, Component::scale)?;
        }
        Some(mixture)
    }

    /// One iteration. A component that claims less than `prior_weight` is dropped.
    fn refitted(
        &self,
        points: ArrayView2<'_, f64>,
        weights: &[f64],
        prior_weight: f64,
        prior_scale: impl Fn(&Component) -> DMatrix<f64>,
    ) -> Option<Self> {
        let refit = |(component, moments): (&Component, Moments)| {
            let pull = prior_weight / (prior_weight + moments.weight);
            let scale = moments.covariance() * (1.0 - pull) + prior_scale(component) * pull;
            let centre = &component.centre + moments.mean();
            (moments.weight > prior_weight)
                .then(|| Component::new(moments.weight, Tails::Normal, centre, scale))?
        };
        let pairs = self.components.iter().zip(self.moments(points, weights));
        Self::of(pairs.filter_map(refit).collect())
    }

    /// Of each component's part of the points, about its centre.
    fn moments(&self, points: ArrayView2<'_, f64>, weights: &[f64]) -> Vec<Moments> {
        let mut moments = vec![Moments::new(points.ncols()); self.components.len()];
        let mut claims = Claims::default();
        let tiles = points.axis_chunks_iter(Axis(0), TILE_LANES);
        for (tile, weights) in tiles.zip(weights.chunks(TILE_LANES)) {
            self.claim(tile, &mut claims);
            for ((moments, component), parts) in
                moments.iter_mut().zip(&self.components).zip(&claims.parts)
            {
                for (lane, (&part, weight)) in parts.0.iter().zip(weights).enumerate() {
                    if part > NEGLIGIBLE_PART {
                        let pairs = tile.row(lane).into_iter().zip(component.centre.as_slice());
                        let deviation = pairs.map(|(value, centre)| value - centre);
                        moments.add(deviation, weight * f64::from(part));
                    }
                }
            }
        }
        moments
    }
}

/// Weighted deviations, whose products are summed in one matrix product.
#[derive(Clone)]
struct Moments {
    weight: f64,
    dim: usize,
    /// For each point, the root of its weight times one and its deviation.
    terms: Vec<f64>,
}

impl Moments {
    fn new(dim: usize) -> Self {
        Self { weight: 0.0, dim, terms: Vec::new() }
    }

    fn add(&mut self, deviation: impl Iterator<Item = f64>, weight: f64) {
        let root = weight.sqrt();
        self.weight += weight;
        self.terms.push(root);
        self.terms.extend(deviation.map(|value| root * value));
    }

    fn mean(&self) -> DVector<f64> {
        let mut sum = DVector::zeros(self.dim);
        for terms in self.terms.chunks_exact(self.dim + 1) {
            sum.iter_mut().zip(&terms[1..]).for_each(|(sum, term)| *sum += terms[0] * term);
        }
        sum / self.weight
    }

    fn covariance(&self) -> DMatrix<f64> {
        let shape = (self.terms.len() / (self.dim + 1), self.dim + 1);
        let terms = ArrayView2::from_shape(shape, &self.terms).expect("whole rows were added");
        let products = terms.t().dot(&terms) / self.weight;
        DMatrix::from_fn(self.dim, self.dim, |row, column| {
            products[[row + 1, column + 1]] - products[[0, row + 1]] * products[[0, column + 1]]
        })
    }
}
