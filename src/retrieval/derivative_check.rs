//! A host's derivatives against central differences of its values.
//!
//! The steps are shares of the prior, so they suit any unit. Several are tried and the best counts:
//! one may be too coarse for the model or too fine for its rounding, but none agrees with a
//! wrong derivative.

use ndarray::{Array1, Array2, aview1};
use rand::Rng;

use super::Retrieval;
use super::drivers::{ModelCall, Outputs, Response, stopped};
use super::engine::Want;
use crate::error::{Error, Result, ensure, rounded};
use crate::numerics::random::{self, Purpose};

/// In the prior's cube. The first is near the cube root of single precision's epsilon.
const STEPS: [f64; 4] = [5e-3, 3e-2, 5e-4, 5e-5];
/// Differences in single precision are seldom better, and a slip in a formula is seldom smaller.
const TOLERANCE: f64 = 0.02;
/// What rounding does to the values of a model in single precision.
const ROUNDING: f64 = 4.0 * f32::EPSILON as f64;
/// The default point is near the prior's centre. On it, many derivatives vanish by symmetry.
const DEFAULT_LEVELS: std::ops::Range<f64> = 0.3..0.7;

/// How a host's derivatives compare with finite differences.
#[derive(Debug, Clone, PartialEq)]
pub struct DerivativeCheck {
    /// For each parameter, the size of the difference over that of the larger of the two.
    pub errors: Vec<f64>,
    /// An [`Error::Numerical`] that names the worst column, if it is off by more than 2 %.
    pub verdict: Result<()>,
}

impl Retrieval {
    /// Checks the derivatives that the host has offered, at a point of the prior's unit cube or by
    /// default near its centre. It calls the model 2 to 8 times a parameter, and leaves the run as
    /// it was.
    pub fn check_derivatives(
        &self,
        cube: Option<&[f64]>,
        mut model: impl FnMut(ModelCall<'_>) -> Response,
    ) -> Result<DerivativeCheck> {
        self.observation_for("a check of derivatives")?;
        let offered = [Want::Gradients, Want::Jacobians].into_iter();
        let offered: Vec<Want> =
            offered.filter(|&kind| self.interface.slopes_len(kind) > 0).collect();
        ensure!(
            !offered.is_empty(),
            Unavailable,
            "the retrieval knows of no derivatives; offer Jacobians or gradients first"
        );
        let cube = self.point_to_check(cube)?;
        let mut errors = vec![0.0_f64; self.prior.dim()];
        for kind in offered {
            let found = Checker::new(self, &cube, &mut model)?.errors(kind)?;
            errors.iter_mut().zip(found).for_each(|(error, found)| *error = error.max(found));
        }
        Ok(DerivativeCheck { verdict: self.judge_derivatives(&errors), errors })
    }

    fn point_to_check(&self, cube: Option<&[f64]>) -> Result<Vec<f64>> {
        let dim = self.prior.dim();
        let Some(cube) = cube else {
            let mut stream = random::stream(self.options.seed, Purpose::PriorDraws, 0);
            return Ok((0..dim).map(|_| stream.random_range(DEFAULT_LEVELS)).collect());
        };
        ensure!(cube.len() == dim, Argument, "cube has {} values; it must have {dim}", cube.len());
        for (index, &level) in cube.iter().enumerate() {
            ensure!(
                0.0 < level && level < 1.0,
                Argument,
                "cube[{index}] is {level:?}; it must lie between 0 and 1"
            );
        }
        Ok(cube.to_vec())
    }

    fn judge_derivatives(&self, errors: &[f64]) -> Result<()> {
        let worst = errors.iter().enumerate().max_by(|first, second| first.1.total_cmp(second.1));
        match worst {
            Some((column, &error)) if error > TOLERANCE => Err(Error::Numerical(format!(
                "the derivative by {} (column {column}) is {:?} % off its finite difference; check \
                 its formula, its unit and the strides",
                self.interface.parameters[column].name,
                rounded(100.0 * error)
            ))),
            _ => Ok(()),
        }
    }
}

struct Checker<'a, Model> {
    retrieval: &'a Retrieval,
    cube: &'a [f64],
    theta: Vec<f64>,
    /// d(theta) / d(cube).
    stretch: Array2<f64>,
    model: Model,
}

impl<'a, Model: FnMut(ModelCall<'_>) -> Response> Checker<'a, Model> {
    fn new(retrieval: &'a Retrieval, cube: &'a [f64], model: Model) -> Result<Self> {
        let mut theta = cube.to_vec();
        retrieval.prior.map_from_cube(&mut theta)?;
        let stretch = retrieval.prior.cube_jacobian(cube)?;
        Ok(Self { retrieval, cube, theta, stretch, model })
    }

    fn errors(mut self, kind: Want) -> Result<Vec<f64>> {
        let interface = &self.retrieval.interface;
        let observation = self.retrieval.observation_for("a check of derivatives")?;
        let centre = self.call(kind, &self.theta.clone())?.ok_or_else(|| {
            Error::Argument("the model rejects the point to be checked; give another cube".into())
        })?;
        // A Jacobian is compared in units of the error bars, and a gradient as the sum that it is.
        let weights: Array1<f64> = match kind {
            Want::Gradients => observation.ln_likelihood_gradient(aview1(&centre.y))?.into(),
            _ => observation.values()?.iter().map(|[_, _, sigma]| sigma.recip()).collect(),
        };
        let project = |y: Array1<f64>| {
            let weighted = weights.iter().zip(y).filter(|(weight, _)| **weight != 0.0);
            let terms = weighted.map(|(weight, value)| weight * value);
            if kind == Want::Gradients { Array1::from(vec![terms.sum()]) } else { terms.collect() }
        };
        let sizes = aview1(&centre.y).abs() * weights.signum();
        let noise = ROUNDING * norm(&project(sizes));

        let mut errors = Vec::new();
        for column in 0..self.theta.len() {
            let claimed = match kind {
                Want::Gradients => Array1::from(vec![centre.slopes[column]]),
                _ => project(interface.view_jacobian(&centre.slopes)?.column(column).to_owned()),
            };
            errors.push(self.least_error(column, &claimed, noise, project)?);
        }
        Ok(errors)
    }

    fn least_error(
        &mut self,
        column: usize,
        claimed: &Array1<f64>,
        noise: f64,
        project: impl Fn(Array1<f64>) -> Array1<f64>,
    ) -> Result<f64> {
        let mut least = f64::INFINITY;
        let mut has_effect = false;
        for step in STEPS {
            let Some((width, change)) = self.difference(column, step)? else {
                has_effect = true;
                continue;
            };
            let (found, expected) = (project(change), claimed * width);
            let size = norm(&found).max(norm(&expected));
            let gap = norm(&(found - expected));
            has_effect |= size > noise || gap.is_nan();
            // `min` passes over the NaN of a broken derivative.
            least = least.min(gap / size);
            if least <= TOLERANCE {
                break;
            }
        }
        Ok(if has_effect { least } else { 0.0 })
    }

    /// The width of a step across the point in one parameter, and the change in `y` over it.
    fn difference(&mut self, column: usize, step: f64) -> Result<Option<(f64, Array1<f64>)>> {
        let half_width = self.half_width(column, step);
        let [below, above] = [-half_width, half_width].map(|shift| {
            let mut theta = self.theta.clone();
            theta[column] += shift;
            theta
        });
        let ends = self.call(Want::Values, &below)?.zip(self.call(Want::Values, &above)?);
        let width = above[column] - below[column];
        Ok(ends.map(|(low, high)| (width, Array1::from(high.y) - Array1::from(low.y))))
    }

    /// How far the parameter moves for a step along the axis of the cube that moves it most.
    fn half_width(&self, column: usize, step: f64) -> f64 {
        let along = |(stretch, &level): (&f64, &f64)| {
            let half_way_to_a_face = 0.5 * level.min(1.0 - level);
            stretch.abs() * step.min(half_way_to_a_face)
        };
        self.stretch.row(column).iter().zip(self.cube).map(along).fold(0.0, f64::max)
    }

    /// `None` if the point is rejected.
    fn call(&mut self, want: Want, theta: &[f64]) -> Result<Option<Outputs>> {
        let outputs = Outputs::of(&mut self.model, want, theta, &self.retrieval.interface)?;
        match outputs.response {
            Response::Stop => Err(stopped("the model")),
            Response::Fine if !outputs.y.iter().any(|value| value.is_nan()) => Ok(Some(outputs)),
            _ => Ok(None),
        }
    }
}

fn norm(values: &Array1<f64>) -> f64 {
    values.iter().map(|value| value * value).sum::<f64>().sqrt()
}
