//! Atmosphere models from text, and the checker of their derivatives.

use exoflow::{Config, Model};
use rand::Rng;

use super::seeded;

pub const PPM: f64 = 1e-6;

/// `settings` are lines of `[model]`, and `parameters` lines of `[model.parameters]`.
pub fn try_atmosphere(
    kind: &str,
    settings: &str,
    parameters: &str,
) -> exoflow::Result<Box<dyn Model>> {
    let toml = format!("[model]\nkind = '{kind}'\n{settings}\n[model.parameters]\n{parameters}");
    Config::parse(&toml)?.model()
}

pub fn atmosphere(kind: &str, settings: &str, parameters: &str) -> Box<dyn Model> {
    try_atmosphere(kind, settings, parameters).unwrap_or_else(|error| panic!("{error}"))
}

pub fn depths(model: &dyn Model, theta: &[f64]) -> Vec<f64> {
    let quantities = model.quantities();
    let mut y = vec![0.0; quantities.observables.len()];
    let mut derived = vec![0.0; quantities.derived.len()];
    model
        .evaluate_point(theta, &mut y, &mut derived)
        .unwrap_or_else(|why| panic!("{theta:?}: {why}"));
    y
}

/// Infinite if there is a NaN.
pub fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    let sizes =
        values.into_iter().map(|value| if value.is_nan() { f64::INFINITY } else { value.abs() });
    sizes.reduce(f64::max).unwrap()
}

pub fn largest_difference(first: &[f64], second: &[f64]) -> f64 {
    assert_eq!(first.len(), second.len());
    largest(first.iter().zip(second).map(|(first, second)| first - second))
}

/// Compares each column of the Jacobian with finite differences that stay inside the prior, and
/// the vector-Jacobian product with the Jacobian.
///
/// A column is judged against its own size. The model has kinks and rounds to single precision, so
/// no one step suits all columns: one of several must agree. Returns the parameters whose effect
/// is too small to be seen above the rounding; those are checked to be that small.
pub fn check_derivatives(model: &dyn Model, theta: &[f64]) -> Vec<String> {
    const TOLERANCE: f64 = 2e-3;
    const STEPS_OF_PRIOR: [f64; 7] = [1e-2, 3e-3, 1e-3, 3e-4, 1e-4, 3e-5, 1e-5];
    /// Offsets and weights, of second order: central, and from either side of a kink.
    const STENCILS: [&[(f64, f64)]; 3] = [
        &[(-1.0, -0.5), (1.0, 0.5)],
        &[(0.0, -1.5), (1.0, 2.0), (2.0, -0.5)],
        &[(0.0, 1.5), (-1.0, -2.0), (-2.0, 0.5)],
    ];
    const ROUNDING: f64 = 1e-6;

    let (y, dim) = (depths(model, theta), theta.len());
    let differentiable = model.differentiable().unwrap();
    let (mut own_y, mut jacobian) = (y.clone(), vec![0.0; y.len() * dim]);
    differentiable.jacobian_point(theta, &mut own_y, &mut jacobian).unwrap();
    let noise = ROUNDING * largest(y.iter().copied());
    assert!(largest_difference(&own_y, &y) <= noise);

    let mut stream = seeded(1);
    let cotangent: Vec<f64> = y.iter().map(|_| stream.random_range(-1e9..1e9)).collect();
    let mut gradient = vec![0.0; dim];
    differentiable.vjp_point(theta, &cotangent, &mut own_y, &mut gradient).unwrap();
    assert!(largest_difference(&own_y, &y) <= noise);

    let mut unseen = Vec::new();
    for (index, [lower, upper]) in model.prior().unwrap().bounds().into_iter().enumerate() {
        let name = &model.quantities().parameters[index].name;
        let column: Vec<f64> = jacobian[index..].iter().step_by(dim).copied().collect();
        let size = largest(column.iter().copied());
        let mut best = f64::INFINITY;
        for (share, stencil) in
            STEPS_OF_PRIOR.into_iter().flat_map(|share| STENCILS.map(|stencil| (share, stencil)))
        {
            let step = share * (upper - lower);
            let is_inside = |(offset, _): &(f64, f64)| {
                (lower..=upper).contains(&(theta[index] + offset * step))
            };
            if best > TOLERANCE * size && stencil.iter().all(is_inside) {
                let slopes = finite_difference(model, theta, index, step, stencil);
                best = best.min(largest_difference(&slopes, &column));
            }
        }
        let is_seen = size * STEPS_OF_PRIOR[0] * (upper - lower) * TOLERANCE > noise;
        let floor = if is_seen { 0.0 } else { noise / (STEPS_OF_PRIOR[0] * (upper - lower)) };
        assert!(best <= TOLERANCE * size + floor, "{name} at {theta:?}: off by {best} in {size}");
        if best > TOLERANCE * size || size == 0.0 {
            unseen.push(name.clone());
        }

        let terms = || column.iter().zip(&cotangent).map(|(slope, weight)| slope * weight);
        let allowed = 1e-4 * terms().map(f64::abs).sum::<f64>() + 1e9 * floor * TOLERANCE;
        assert!((terms().sum::<f64>() - gradient[index]).abs() <= allowed, "{name} at {theta:?}");
    }
    unseen
}

fn finite_difference(
    model: &dyn Model,
    theta: &[f64],
    index: usize,
    step: f64,
    stencil: &[(f64, f64)],
) -> Vec<f64> {
    let mut slopes = vec![0.0; model.quantities().observables.len()];
    for &(offset, weight) in stencil {
        let mut moved = theta.to_vec();
        moved[index] += offset * step;
        for (slope, depth) in slopes.iter_mut().zip(depths(model, &moved)) {
            *slope += weight * depth / step;
        }
    }
    slopes
}
