//! Priors. Each is the image of the unit cube, where the engines work, under a smooth map.

mod distribution;
mod factors;
mod flat;
mod gaussian;
#[cfg(test)]
mod tests;
mod transform;

use std::ops::Range;

use ndarray::{Array2, ArrayView2, ArrayViewMut2, aview1, s};
use rand::Rng;
use rand::distr::Open01;

use self::transform::Transform;
use super::identity::Identity;
use crate::error::{Error, Result, ensure, ensure_shape};
use crate::numerics::memory;
use crate::numerics::random::{self, Purpose, Stream};

pub use factors::{Factor, Factors};

/// As many as a flow can have.
const MAX_DIM: usize = 1024;

/// What is known of the parameters before the observation. A clone shares its data.
///
/// ```
/// use exoflow::Prior;
///
/// let temperature_k = Prior::uniform(&[300.0], &[3000.0])?;
/// let mass_mjup = Prior::truncated_gaussian(&[0.7], &[0.3], &[0.0], &[f64::INFINITY])?;
/// let prior = temperature_k.join(&mass_mjup)?;
/// assert_eq!(prior.sample(100, 1)?.dim(), (100, 2));
/// # Ok::<(), exoflow::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Prior {
    /// Each takes the parameters after those of the one before. No two neighbours are factors.
    blocks: Vec<Block>,
}

#[derive(Debug, Clone)]
enum Block {
    Factors(Factors),
    Transform(Transform),
}

impl Block {
    fn dim(&self) -> usize {
        match self {
            Self::Factors(factors) => factors.dim(),
            Self::Transform(transform) => transform.dim(),
        }
    }
}

impl Prior {
    /// The product of factors that cover the indices from 0 up exactly once.
    pub fn new(factors: Vec<Factor>) -> Result<Self> {
        Factors::new(factors).map(Self::from)
    }

    /// Flat on a box.
    pub fn uniform(lower: &[f64], upper: &[f64]) -> Result<Self> {
        Self::independent([("lower", lower), ("upper", upper)], |index, [lower, upper]| {
            Factor::Uniform { index, lower, upper }
        })
    }

    /// Flat in the logarithm of each parameter. The bounds are of the parameter itself.
    pub fn log_uniform(lower: &[f64], upper: &[f64]) -> Result<Self> {
        Self::independent([("lower", lower), ("upper", upper)], |index, [lower, upper]| {
            Factor::LogUniform { index, lower, upper }
        })
    }

    /// Independent Gaussians.
    pub fn gaussian(mean: &[f64], sd: &[f64]) -> Result<Self> {
        Self::independent([("mean", mean), ("sd", sd)], |index, [mean, sd]| Factor::Gaussian {
            index,
            mean,
            sd,
            lower: None,
            upper: None,
        })
    }

    /// Independent Gaussians, cut at bounds that may be infinite. `mean` and `sd` are those before
    /// the cut.
    pub fn truncated_gaussian(
        mean: &[f64],
        sd: &[f64],
        lower: &[f64],
        upper: &[f64],
    ) -> Result<Self> {
        let columns = [("mean", mean), ("sd", sd), ("lower", lower), ("upper", upper)];
        Self::independent(columns, |index, [mean, sd, lower, upper]| Factor::Gaussian {
            index,
            mean,
            sd,
            lower: (lower != f64::NEG_INFINITY).then_some(lower),
            upper: (upper != f64::INFINITY).then_some(upper),
        })
    }

    /// A Gaussian with a symmetric, positive definite covariance.
    pub fn correlated_gaussian(mean: &[f64], covariance: ArrayView2<'_, f64>) -> Result<Self> {
        ensure_dim(mean.len())?;
        ensure_shape("covariance", covariance.dim(), (mean.len(), mean.len()))?;
        let covariance = memory::collected(covariance.iter().copied(), "the covariance")?;
        Self::new(vec![Factor::CorrelatedGaussian { first: 0, mean: mean.to_vec(), covariance }])
    }

    /// The caller's own map from a point of the open unit cube, its first argument, to the
    /// parameters, its second. It runs only on a thread that called exoflow, and an error or a
    /// result that is not finite ends that call. No weight file can hold such a prior.
    pub fn from_transform(
        dim: usize,
        transform: impl Fn(&[f64], &mut [f64]) -> Result<()> + Send + Sync + 'static,
    ) -> Result<Self> {
        ensure_dim(dim)?;
        Ok(Self { blocks: vec![Block::Transform(Transform::new(dim, transform))] })
    }

    /// The independent product: this prior's parameters, and then those of `next`.
    pub fn join(&self, next: &Self) -> Result<Self> {
        ensure_dim(self.dim() + next.dim())?;
        let mut blocks = self.blocks.clone();
        for block in &next.blocks {
            match (blocks.last_mut(), block) {
                (Some(Block::Factors(last)), Block::Factors(next)) => *last = last.join(next)?,
                _ => blocks.push(block.clone()),
            }
        }
        Ok(Self { blocks })
    }

    fn independent<const COLUMNS: usize>(
        columns: [(&str, &[f64]); COLUMNS],
        factor: impl Fn(usize, [f64; COLUMNS]) -> Factor,
    ) -> Result<Self> {
        let (first_name, dim) = (columns[0].0, columns[0].1.len());
        ensure_dim(dim)?;
        for (name, values) in columns {
            ensure!(
                values.len() == dim,
                Argument,
                "{name} has {} values and {first_name} has {dim}; give one for each parameter",
                values.len()
            );
        }
        let row = |index: usize| columns.map(|(_, values)| values[index]);
        Self::new((0..dim).map(|index| factor(index, row(index))).collect())
    }

    /// The number of parameters.
    pub fn dim(&self) -> usize {
        self.blocks.iter().map(Block::dim).sum()
    }

    /// The prior as data, unless a part of it is the caller's own transform.
    pub fn factors(&self) -> Result<&Factors> {
        match &self.blocks[..] {
            [Block::Factors(factors)] => Ok(factors),
            _ => Err(Error::Unavailable(
                "the prior has a transform of the host's own, which no flow or weight file can \
                 hold; build it from exoflow's kinds of prior"
                    .into(),
            )),
        }
    }

    /// The least and greatest value of each parameter: infinite if there is none, or if a transform
    /// hides it.
    pub fn bounds(&self) -> Vec<[f64; 2]> {
        let bounds_of = |block: &Block| match block {
            Block::Factors(factors) => factors.bounds(),
            Block::Transform(_) => vec![[f64::NEG_INFINITY, f64::INFINITY]; block.dim()],
        };
        self.blocks.iter().flat_map(bounds_of).collect()
    }

    /// The log of the density inside the support. A transform hides its own, and counts as flat.
    pub(crate) fn ln_density(&self, theta: &[f64]) -> f64 {
        let ln_density_of = |(own, block): (Range<usize>, &Block)| match block {
            Block::Factors(factors) => factors.ln_density(&theta[own]),
            Block::Transform(_) => 0.0,
        };
        self.placed_blocks().map(ln_density_of).sum()
    }

    /// `count` draws, one a row.
    pub fn sample(&self, count: usize, seed: u64) -> Result<Array2<f64>> {
        let mut theta = memory::zeros(count, self.dim(), "prior draws")?;
        self.sample_into(seed, theta.view_mut())?;
        Ok(theta)
    }

    /// As [`Self::sample`], into the caller's array.
    pub fn sample_into(&self, seed: u64, theta: ArrayViewMut2<'_, f64>) -> Result<()> {
        ensure_shape("theta", theta.dim(), (theta.nrows(), self.dim()))?;
        self.draw_rows(&mut random::stream(seed, Purpose::PriorDraws, 0), theta)
    }

    pub(crate) fn draw_rows(
        &self,
        stream: &mut Stream,
        mut theta: ArrayViewMut2<'_, f64>,
    ) -> Result<()> {
        let mut point = vec![0.0; self.dim()];
        for mut row in theta.rows_mut() {
            point.fill_with(|| stream.sample(Open01));
            self.map_from_cube(&mut point)?;
            row.assign(&aview1(&point));
        }
        Ok(())
    }

    /// Turns a point of the unit cube into parameters. A transform is the host's code, so this
    /// must stay on the calling thread.
    pub(crate) fn map_from_cube(&self, point: &mut [f64]) -> Result<()> {
        for (own, block) in self.placed_blocks() {
            match block {
                Block::Factors(factors) => factors.map_from_cube(&mut point[own]),
                Block::Transform(transform) => transform.map_from_cube(&mut point[own])?,
            }
        }
        Ok(())
    }

    /// d(theta) / d(cube) inside the cube, as `[parameter][axis]`. It too may run the host's code.
    pub(crate) fn cube_jacobian(&self, cube: &[f64]) -> Result<Array2<f64>> {
        let mut jacobian = memory::zeros(cube.len(), cube.len(), "the prior's Jacobian")?;
        for (own, block) in self.placed_blocks() {
            let square = jacobian.slice_mut(s![own.clone(), own.clone()]);
            match block {
                Block::Factors(factors) => factors.write_jacobian(&cube[own], square),
                Block::Transform(transform) => transform.write_jacobian(&cube[own], square)?,
            }
        }
        Ok(jacobian)
    }

    /// A number that changes with the prior, and not with the processor. It too may run the host's
    /// code.
    pub(crate) fn identity(&self) -> Result<u64> {
        let mut identity = Identity::EMPTY;
        for block in &self.blocks {
            identity = identity.with_text(&match block {
                Block::Factors(factors) => factors.to_json()?,
                Block::Transform(transform) => transform.probes()?,
            });
        }
        Ok(identity.0)
    }

    fn placed_blocks(&self) -> impl Iterator<Item = (Range<usize>, &Block)> {
        self.blocks.iter().scan(0, |end, block| {
            *end += block.dim();
            Some((*end - block.dim()..*end, block))
        })
    }
}

impl From<Factors> for Prior {
    fn from(factors: Factors) -> Self {
        Self { blocks: vec![Block::Factors(factors)] }
    }
}

fn ensure_dim(dim: usize) -> Result<()> {
    ensure!(
        (1..=MAX_DIM).contains(&dim),
        Argument,
        "the prior's dim is {dim}; it must have from 1 to {MAX_DIM} parameters"
    );
    Ok(())
}
