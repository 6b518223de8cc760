//! Mixtures of normal and Student-t distributions, as proposals for importance sampling.

mod density;
mod fit;

use nalgebra::{DMatrix, DVector};
use ndarray::Array2;
use rand::Rng;
use rand_distr::ChiSquared;

use super::memory;
use super::normal::{self, HALF_LN_TWO_PI};
use super::random::Stream;
use crate::error::Result;

/// The shape of a component's tails.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tails {
    Normal,
    /// With this many degrees of freedom.
    Student(u32),
}

impl Tails {
    fn ln_factor(self, dim: usize) -> f64 {
        let Self::Student(freedom) = self else { return 0.0 };
        let (half, half_dim) = (0.5 * f64::from(freedom), 0.5 * dim as f64);
        libm::lgamma(half + half_dim) - libm::lgamma(half) - half_dim * half.ln()
    }
}

#[derive(Debug, Clone)]
struct Component {
    share: f64,
    ln_share: f64,
    tails: Tails,
    /// What the tails add to the log of the peak density.
    ln_tail_factor: f64,
    centre: DVector<f64>,
    /// The Cholesky factor of the scale matrix.
    factor: DMatrix<f64>,
    /// The lower triangle of its inverse, row by row.
    whitener: Vec<f32>,
    /// With normal tails.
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

    /// Equal components, each from a centre and a scale matrix. `None` if no matrix is positive.
    pub(crate) fn of_peaks(
        peaks: impl Iterator<Item = (DVector<f64>, DMatrix<f64>)>,
        tails: Tails,
    ) -> Option<Self> {
        Self::of(
            peaks.filter_map(|(centre, scale)| Component::new(1.0, tails, centre, scale)).collect(),
        )
    }

    /// Scales the shares to add up to one.
    fn of(mut components: Vec<Component>) -> Option<Self> {
        let total: f64 = components.iter().map(|component| component.share).sum();
        components.iter_mut().for_each(|component| component.scale_share(total.recip()));
        (!components.is_empty()).then_some(Self { components })
    }

    pub(crate) fn len(&self) -> usize {
        self.components.len()
    }

    pub(crate) fn with_tails(&self, tails: Tails) -> Self {
        let mut mixture = self.clone();
        for component in &mut mixture.components {
            component.tails = tails;
            component.ln_tail_factor = tails.ln_factor(component.centre.len());
        }
        mixture
    }

    /// Gives `share` of the mass to `other`, whose components come after these.
    pub(crate) fn blended_with(mut self, mut other: Self, share: f64) -> Self {
        self.components.iter_mut().for_each(|component| component.scale_share(1.0 - share));
        other.components.iter_mut().for_each(|component| component.scale_share(share));
        self.components.extend(other.components);
        self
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

    /// So many draws, one a row, and the index of the component that gave each.
    pub(crate) fn draw_rows(
        &self,
        count: usize,
        stream: &mut Stream,
    ) -> Result<(Array2<f64>, Vec<usize>)> {
        let dim = self.components[0].centre.len();
        let mut values = memory::filled(count.saturating_mul(dim), 0.0, "draws")?;
        let sources = values.chunks_exact_mut(dim).map(|point| self.draw(stream, point));
        let sources = memory::collected(sources, "draws")?;
        Ok((Array2::from_shape_vec((count, dim), values)?, sources))
    }
}

impl Component {
    fn new(share: f64, tails: Tails, centre: DVector<f64>, scale: DMatrix<f64>) -> Option<Self> {
        let dim = centre.len();
        let cholesky = scale.cholesky()?;
        let ln_peak_density = -0.5 * cholesky.ln_determinant() - dim as f64 * HALF_LN_TWO_PI;
        let factor = cholesky.unpack();
        let inverse = factor.solve_lower_triangular(&DMatrix::identity(dim, dim))?;
        let triangle = (0..dim).flat_map(|row| (0..=row).map(move |column| (row, column)));
        ln_peak_density.is_finite().then(|| Self {
            share,
            ln_share: share.ln(),
            tails,
            ln_tail_factor: tails.ln_factor(dim),
            centre,
            factor,
            whitener: triangle.map(|at| inverse[at] as f32).collect(),
            ln_peak_density,
        })
    }

    fn scale(&self) -> DMatrix<f64> {
        &self.factor * self.factor.transpose()
    }

    fn scale_share(&mut self, factor: f64) {
        self.share *= factor;
        self.ln_share = self.share.ln();
    }

    fn draw(&self, stream: &mut Stream, point: &mut [f64]) {
        let stretch = match self.tails {
            Tails::Normal => 1.0,
            Tails::Student(freedom) => {
                let chi_squared = ChiSquared::new(freedom.into()).expect("tails have some freedom");
                (f64::from(freedom) / stream.sample::<f64, _>(chi_squared)).sqrt()
            }
        };
        point.copy_from_slice(self.centre.as_slice());
        for (axis, column) in self.factor.as_slice().chunks_exact(point.len()).enumerate() {
            let deviate = stretch * normal::draw(stream);
            for (value, weight) in point[axis..].iter_mut().zip(&column[axis..]) {
                *value += weight * deviate;
            }
        }
    }
}

#[cfg(test)]
mod tests {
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
            let (points, _) = proposal.draw_rows(20_000, stream).unwrap();
            let mut weights = proposal.ln_densities(points.view());
            for (weight, point) in weights.iter_mut().zip(points.rows()) {
                *weight = target(point.as_slice().unwrap()) / weight.exp() / 20_000.0;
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
