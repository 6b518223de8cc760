//! One step of variational inference, with the path derivative of the ELBO (Roeder et al. 2017):
//!
//! ```text
//! d ELBO / d weights = mean of (d ln p / dx - d ln q / dx) dx / d weights
//! ```
//!
//! for draws x of the flow q. The usual estimator has a further term, whose mean is zero and whose
//! noise never dies away. This one is exact once q is p, so five draws a step are enough.
//!
//! The score d ln q / dx needs each layer's whole Jacobian, which would take candle a backward pass
//! for each variable. So the chain rule is written out here.

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use super::tape::{Record, transpose};
use crate::error::Result;
use crate::flow::adam::{Adam, Stride};
use crate::flow::bend::{CONTROLS, Slopes};
use crate::flow::direction::Direction;
use crate::flow::subnet::{Dense, Subnet};
use crate::flow::surrogate::Surrogate;
use crate::numerics::matrix::Matrix;
use crate::numerics::normal;
use crate::numerics::product::{Start, multiply};

/// A draw's cotangent is cut to this root mean square. A stray draw on a cliff of the likelihood
/// can pull a thousand times harder, and would swamp Adam's averages for the rest of the run.
const LARGEST_PULL: f64 = 5.0;

/// A surrogate with the state that training it needs.
#[derive(Serialize, Deserialize)]
pub(crate) struct VariationalLearner {
    pub surrogate: Surrogate,
    adams: Vec<Adam>,
    #[serde(skip)]
    work: Work,
}

/// Memory that is reused from step to step.
#[derive(Default)]
struct Work {
    /// One for each layer.
    passes: Vec<Pass>,
    /// The latent points of those passes, until the weights change.
    recorded: Array2<f64>,
    tangents: [Matrix; 2],
    transposes: Vec<Matrix>,
    gradients: Vec<Dense>,
}

/// What one layer saw of the last draws.
#[derive(Default)]
struct Pass {
    record: Record,
    /// Those of y and of the log of dy / dx, as `[axis][point]`.
    slopes: Vec<[Slopes; 2]>,
}

/// Draws of the surrogate.
pub(crate) struct Draws {
    pub z: Array2<f64>,
    pub ln_densities: Vec<f64>,
}

impl VariationalLearner {
    pub(crate) fn new(surrogate: Surrogate) -> Result<Self> {
        let adams = surrogate.subnets.iter().map(Adam::new).collect::<Result<_>>()?;
        Ok(Self { surrogate, adams, work: Work::default() })
    }

    /// The draws that come of these latent points, which are at most [`Surrogate::most_points`].
    pub(crate) fn draw(&mut self, latents: ArrayView2<'_, f64>) -> Result<Draws> {
        let Self { surrogate, work, .. } = self;
        let (points, dim) = latents.dim();
        work.passes.resize_with(surrogate.subnets.len(), Pass::default);
        let mut values = by_feature(latents);
        let mut ln_densities: Vec<f64> = latents.outer_iter().map(normal::ln_density).collect();
        for (index, pass) in work.passes.iter_mut().enumerate().rev() {
            let (layer, subnet) = (surrogate.layer(index), &surrogate.subnets[index]);
            pass.record.prepare(subnet, points)?;
            let controls = pass.record.forward(subnet, &values)?;
            let slopes_at = |(place, &x): (usize, &f32)| layer.bend(&controls, place).slopes(x);
            pass.slopes = values.iter().enumerate().map(slopes_at).collect();

            let ln_slopes;
            (values, ln_slopes) = layer.map(Direction::Inverse, &values, &controls);
            for (place, ln_slope) in ln_slopes.into_iter().enumerate() {
                ln_densities[place % points] -= f64::from(ln_slope);
            }
        }
        work.recorded = latents.to_owned();

        let mut z = Vec::new();
        for (point, ln_density) in ln_densities.iter_mut().enumerate() {
            z.extend((0..dim).map(|axis| f64::from(values[axis * points + point])));
            *ln_density -= surrogate.whitening.undo(&mut z[point * dim..]);
        }
        Ok(Draws { z: Array2::from_shape_vec((points, dim), z)?, ln_densities })
    }

    /// Climbs the ELBO. `target_scores` is d ln p / dx at the draws of these latent points, where x
    /// is the whitened z. A point whose row is not finite is left out.
    pub(crate) fn step(
        &mut self,
        latents: ArrayView2<'_, f64>,
        target_scores: ArrayView2<'_, f64>,
        learning_rate: f32,
    ) -> Result<()> {
        let mut cotangents = self.cotangents(latents, target_scores)?;
        for index in 0..self.adams.len() {
            self.pull_back(index, &mut cotangents)?;
            let layer = self.surrogate.layer(index);
            let subnet = &mut self.surrogate.subnets[index];
            layer.mask(&mut self.work.gradients);
            let stride = Stride { learning_rate, weight_decay: 0.0 };
            self.adams[index].step(subnet, &self.work.gradients, stride);
            // Adam moves even a weight with no gradient, by a hair.
            layer.mask(&mut subnet.layers);
        }
        self.work.recorded = Array2::zeros((0, 0));
        Ok(())
    }

    /// The slopes of the loss, which is minus the ELBO, by the draws, as `[axis][point]`.
    fn cotangents(
        &mut self,
        latents: ArrayView2<'_, f64>,
        target_scores: ArrayView2<'_, f64>,
    ) -> Result<Vec<f32>> {
        // A run that has just resumed has no records.
        if self.work.recorded != latents {
            self.draw(latents)?;
        }
        let mut slopes = Array2::zeros(latents.dim());
        for (point, mut slope) in slopes.outer_iter_mut().enumerate() {
            let mut score: Vec<f32> = latents.row(point).iter().map(|&x| -x as f32).collect();
            for index in (0..self.adams.len()).rev() {
                score = self.push_score(index, point, &score)?;
            }
            slope.assign(&(ndarray::aview1(&score).mapv(f64::from) - target_scores.row(point)));
            let norm = slope.dot(&slope).sqrt();
            if norm.is_finite() {
                let most = LARGEST_PULL * (slope.len() as f64).sqrt();
                slope *= (most / norm).min(1.0) / latents.nrows() as f64;
            } else {
                slope.fill(0.0);
            }
        }
        Ok(by_feature(slopes.view()))
    }

    /// From the score at a layer's input x to that at its output y, for one point. It solves
    ///
    /// ```text
    /// transpose(dy / dx) score(y) = score(x) - d ln det(dy / dx) / dx
    /// ```
    ///
    /// whose matrix is triangular in the layer's order.
    fn push_score(&mut self, index: usize, point: usize, before: &[f32]) -> Result<Vec<f32>> {
        let Work { passes, tangents, .. } = &mut self.work;
        let (Pass { record, slopes }, dim) = (&passes[index], before.len());
        let points = slopes.len() / dim;
        let jacobian = subnet_jacobian(&self.surrogate.subnets[index], record, point, tangents)?;

        let ranks = self.surrogate.layer(index).ranks;
        let mut axes: Vec<usize> = (0..dim).collect();
        axes.sort_unstable_by_key(|&axis| ranks[axis]);
        let mut after = vec![0.0; dim];
        // The weight of each of the subnet's outputs in the rows before its variable's.
        let mut by_controls = vec![0.0; CONTROLS * dim];
        for &axis in axes.iter().rev() {
            let [y, ln_slope] = slopes[axis * points + point];
            let terms = jacobian.row(axis).iter().zip(&by_controls);
            let through_later: f32 = terms.map(|(slope, weight)| slope * weight).sum();
            after[axis] = (before[axis] - ln_slope.by_x - through_later) / y.by_x;
            for control in 0..CONTROLS {
                by_controls[control * dim + axis] =
                    ln_slope.by_controls[control] + y.by_controls[control] * after[axis];
            }
        }
        Ok(after)
    }

    /// Carries cotangents from a layer's output to its input, and leaves its weights' gradients.
    fn pull_back(&mut self, index: usize, cotangents: &mut [f32]) -> Result<()> {
        let Work { passes, transposes, gradients, .. } = &mut self.work;
        let (Pass { record, slopes }, subnet) =
            (&mut passes[index], &self.surrogate.subnets[index]);
        let mut by_controls = vec![0.0; CONTROLS * slopes.len()];
        for (place, (cotangent, [y, _])) in cotangents.iter_mut().zip(&*slopes).enumerate() {
            for (control, slope) in y.by_controls.into_iter().enumerate() {
                by_controls[control * slopes.len() + place] = *cotangent * slope;
            }
            *cotangent *= y.by_x;
        }
        transpose(subnet, transposes)?;
        let through_subnet = record.backward(subnet, transposes, &by_controls)?;
        cotangents.iter_mut().zip(through_subnet).for_each(|(sum, term)| *sum += term);

        subnet.lend_shape(gradients)?;
        record.add_gradients(Start::Zero, gradients);
        Ok(())
    }
}

/// d(output) / d(input) at one recorded point, as `[input][output]`.
fn subnet_jacobian<'a>(
    subnet: &Subnet,
    record: &Record,
    point: usize,
    [tangents, spare]: &'a mut [Matrix; 2],
) -> Result<&'a Matrix> {
    tangents.assign(subnet.layers[0].weights.view())?;
    for (layer, hidden) in subnet.layers[1..].iter().zip(&record.activations) {
        for row in tangents.iter_rows_mut() {
            for (tangent, &activation) in row.iter_mut().zip(hidden.row(point)) {
                *tangent = if activation > 0.0 { *tangent } else { 0.0 };
            }
        }
        multiply(tangents.view(), &layer.weights, spare)?;
        std::mem::swap(tangents, spare);
    }
    Ok(tangents)
}

/// From one point a row to `[axis][point]`.
fn by_feature(points: ArrayView2<'_, f64>) -> Vec<f32> {
    points.t().iter().map(|&value| value as f32).collect()
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector};

    use super::*;
    use crate::flow::Whitening;
    use crate::numerics::random::{self, Purpose};

    const POINTS: usize = 9;

    fn bent_learner(dim: usize) -> (VariationalLearner, Array2<f64>) {
        let stream = &mut random::stream(dim as u64, Purpose::Variational, 0);
        let root = DMatrix::from_fn(dim, dim, |_, _| 0.5 * normal::draw(stream));
        let precision = &root * root.transpose() + DMatrix::identity(dim, dim);
        let whitening = Whitening::of_gaussian(&DVector::repeat(dim, 0.3), precision).unwrap();
        let mut surrogate = Surrogate::new(whitening, 3, &[20, 12], stream).unwrap();
        for index in 0..3 {
            let layer = surrogate.layer(index);
            let subnet = &mut surrogate.subnets[index];
            let last = subnet.layers[2].rows_mut().flatten();
            last.for_each(|weight| *weight = 0.07 * normal::draw(stream) as f32);
            assert!(dim == 1 || !layer.is_respected_by(subnet));
            layer.mask(&mut subnet.layers);
            assert!(layer.is_respected_by(subnet));
        }
        let latents = Array2::from_shape_fn((POINTS, dim), |_| normal::draw(stream));
        (VariationalLearner::new(surrogate).unwrap(), latents)
    }

    fn ln_densities(surrogate: &Surrogate, z: ArrayView2<'_, f64>) -> Vec<f64> {
        let latent = surrogate.forward(z).unwrap();
        let pairs = latent.points.outer_iter().zip(&latent.ln_dets);
        pairs.map(|(point, ln_det)| normal::ln_density(point) + ln_det).collect()
    }

    #[test]
    fn the_layers_invert_and_state_their_log_determinant() {
        const STEP: f64 = 1e-3;
        for dim in [1, 2, 5, 30] {
            let (mut learner, latents) = bent_learner(dim);
            let draws = learner.draw(latents.view()).unwrap();
            let surrogate = &learner.surrogate;
            let back = surrogate.forward(draws.z.view()).unwrap();
            assert!((&back.points - &latents).iter().all(|error| error.abs() < 1e-4), "{dim}");
            let densities = ln_densities(surrogate, draws.z.view());
            assert!(densities.iter().zip(&draws.ln_densities).all(|(a, b)| (a - b).abs() < 1e-3));

            let [below, above] = [-STEP, STEP].map(|step| {
                let nudged = Array2::eye(dim) * step + latents.row(0);
                surrogate.inverse(nudged.view()).unwrap().points
            });
            let jacobian = DMatrix::from_fn(dim, dim, |axis, output| {
                (above[[axis, output]] - below[[axis, output]]) / (2.0 * STEP)
            });
            assert!((jacobian.determinant().ln() + back.ln_dets[0]).abs() < 1e-2, "{dim}");
        }
    }

    /// The path derivative is the slope of ln q - ln p at the moving draws, with q held still.
    #[test]
    fn the_gradient_matches_finite_differences() {
        const STEP: f32 = 1e-3;
        let (mut learner, latents) = bent_learner(4);
        let still = learner.surrogate.try_clone().unwrap();
        // In the whitened x, ln p is the sum of the coordinates.
        let loss = |moved: &Surrogate| {
            let z = moved.inverse(latents.view()).unwrap().points;
            let ln_p = |z: ndarray::ArrayView1<'_, f64>| {
                let mut x = z.to_vec();
                still.whitening.apply(&mut x);
                x.iter().sum::<f64>()
            };
            let ln_q: f64 = ln_densities(&still, z.view()).iter().sum();
            (ln_q - z.outer_iter().map(ln_p).sum::<f64>()) / POINTS as f64
        };

        let scores = Array2::ones(latents.dim());
        let mut cotangents = learner.cotangents(latents.view(), scores.view()).unwrap();
        let mut errors = Vec::new();
        for index in 0..3 {
            learner.pull_back(index, &mut cotangents).unwrap();
            still.layer(index).mask(&mut learner.work.gradients);
            for (depth, gradients) in learner.work.gradients.iter().enumerate() {
                let free = gradients.rows().flatten().enumerate().filter(|(_, it)| it.abs() > 0.01);
                for (place, &gradient) in free {
                    let [below, above] = [-STEP, STEP].map(|step| {
                        let mut moved = still.try_clone().unwrap();
                        let mut weights = moved.subnets[index].layers[depth].rows_mut().flatten();
                        *weights.nth(place).unwrap() += step;
                        drop(weights);
                        loss(&moved)
                    });
                    errors.push(((above - below) / f64::from(2.0 * STEP * gradient) - 1.0).abs());
                }
            }
        }
        // A few steps cross the kink of a ReLU.
        let wrong = errors.iter().filter(|&&error| error > 0.03).count();
        assert!(errors.len() > 300 && wrong * 50 < errors.len(), "{wrong} of {}", errors.len());
    }
}
