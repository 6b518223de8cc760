//! A model from a closure and a box.

use exoflow::{Factor, Model, ModelQuantities, Prior, Quantity, Rejection};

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
        let uniform =
            |(index, &[lower, upper]): (usize, &[f64; 2])| Factor::Uniform { index, lower, upper };
        Prior::new(self.bounds.iter().enumerate().map(uniform).collect())
    }
}
