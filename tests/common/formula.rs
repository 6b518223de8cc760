//! A model from a closure and a box, with derivatives by central differences.

use std::hash::{DefaultHasher, Hash, Hasher};

use exoflow::{Differentiable, Model, ModelQuantities, Prior, Quantity, Rejection};

use super::{normal, seeded};

/// As a share of the box.
const DIFFERENCE_STEP: f64 = 1e-6;

type Function = Box<dyn Fn(&[f64], &mut [f64]) + Send + Sync>;

pub struct Formula {
    quantities: ModelQuantities,
    bounds: Vec<[f64; 2]>,
    function: Function,
}

impl Formula {
    pub fn new(
        bounds: &[[f64; 2]],
        len: usize,
        function: impl Fn(&[f64], &mut [f64]) + Send + Sync + 'static,
    ) -> Self {
        let names = |prefix: &str, count: usize| {
            (0..count).map(|index| Quantity::new(&format!("{prefix}{index}"), "")).collect()
        };
        let quantities = ModelQuantities {
            parameters: names("x", bounds.len()),
            observables: names("y", len),
            ..Default::default()
        };
        Self { quantities, bounds: bounds.to_vec(), function: Box::new(function) }
    }

    /// The same model, with `change` applied to each prediction.
    pub fn then(self, change: impl Fn(&[f64], &mut [f64]) + Send + Sync + 'static) -> Self {
        let function = move |theta: &[f64], y: &mut [f64]| {
            (self.function)(theta, y);
            change(theta, y);
        };
        Self { function: Box::new(function), ..self }
    }

    /// With normal errors of this size, which follow from `key` of the point.
    pub fn with_errors<Key: Hash>(
        self,
        size: f64,
        key: impl Fn(&[f64]) -> Key + Send + Sync + 'static,
    ) -> Self {
        self.then(move |theta, y| {
            let mut hasher = DefaultHasher::new();
            key(theta).hash(&mut hasher);
            let stream = &mut seeded(hasher.finish());
            y.iter_mut().for_each(|value| *value += size * normal(stream));
        })
    }

    pub fn with_noise(self, size: f64) -> Self {
        self.with_errors(size, |theta| {
            theta.iter().map(|value| value.to_bits()).collect::<Vec<_>>()
        })
    }

    pub fn rejecting(self, is_rejected: impl Fn(&[f64]) -> bool + Send + Sync + 'static) -> Self {
        self.then(move |theta, y| {
            if is_rejected(theta) {
                y.fill(f64::NAN);
            }
        })
    }
}

impl Model for Formula {
    fn quantities(&self) -> &ModelQuantities {
        &self.quantities
    }

    fn evaluate_point(&self, theta: &[f64], y: &mut [f64], _: &mut [f64]) -> Result<(), Rejection> {
        (self.function)(theta, y);
        Ok(())
    }

    fn prior(&self) -> exoflow::Result<Prior> {
        let (lower, upper): (Vec<f64>, Vec<f64>) = self.bounds.iter().map(|&it| it.into()).unzip();
        Prior::uniform(&lower, &upper)
    }

    fn differentiable(&self) -> Option<&dyn Differentiable> {
        Some(self)
    }
}

impl Differentiable for Formula {
    fn vjp_point(
        &self,
        theta: &[f64],
        cotangent: &[f64],
        y: &mut [f64],
        gradient: &mut [f64],
    ) -> Result<(), Rejection> {
        let mut jacobian = vec![0.0; y.len() * theta.len()];
        self.jacobian_point(theta, y, &mut jacobian)?;
        for (axis, slope) in gradient.iter_mut().enumerate() {
            *slope = jacobian
                .chunks(theta.len())
                .zip(cotangent)
                .map(|(row, weight)| row[axis] * weight)
                .sum();
        }
        Ok(())
    }

    fn jacobian_point(
        &self,
        theta: &[f64],
        y: &mut [f64],
        jacobian: &mut [f64],
    ) -> Result<(), Rejection> {
        for (axis, [lower, upper]) in self.bounds.iter().enumerate() {
            let step = DIFFERENCE_STEP * (upper - lower);
            let [below, above] = [-step, step].map(|shift| {
                let mut point = theta.to_vec();
                point[axis] += shift;
                (self.function)(&point, y);
                y.to_vec()
            });
            for (row, (below, above)) in
                jacobian.chunks_mut(theta.len()).zip(below.iter().zip(above))
            {
                row[axis] = (above - below) / (2.0 * step);
            }
        }
        self.evaluate_point(theta, y, &mut [])
    }

    fn derived_point(&self, _: &[f64], _: &mut [f64]) -> Result<(), Rejection> {
        Ok(())
    }
}
