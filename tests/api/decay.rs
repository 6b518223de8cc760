//! A small model for the tests of retrievals: y = a exp(-b t).

use std::sync::atomic::{AtomicUsize, Ordering};

use exoflow::{
    Config, Differentiable, Model, ModelQuantities, Observation, Posterior, Prior, Quantity,
    Rejection, Retrieval,
};

const TRUTH: [f64; 2] = [2.0, 0.5];
const LAST_TIME: f64 = 4.0;
pub const SIGMA: f64 = 0.05;

pub struct Decay {
    quantities: ModelQuantities,
    pub settings: &'static str,
    pub refusal: fn(&[f64]) -> Option<Rejection>,
    calls: AtomicUsize,
}

impl Decay {
    pub fn new(times: usize) -> Self {
        let named = |name: &str| Quantity::new(name, "");
        let quantities = ModelQuantities {
            parameters: vec![named("amplitude"), named("rate")],
            observables: (0..times).map(|index| named(&format!("y_{index}"))).collect(),
            derived: vec![named("lifetime")],
            profile: Vec::new(),
        };
        Self { quantities, settings: "order = 1", refusal: |_| None, calls: AtomicUsize::new(0) }
    }

    /// Since the last time that this was asked.
    pub fn take_calls(&self) -> usize {
        self.calls.swap(0, Ordering::Relaxed)
    }

    fn times(&self) -> impl Iterator<Item = f64> {
        let len = self.quantities.observables.len();
        (0..len).map(move |index| LAST_TIME * index as f64 / (len - 1) as f64)
    }

    /// The truth, with every other value above it by `scatter` and the rest below.
    pub fn observation(&self, scatter: f64) -> Observation {
        let signs = [1.0, -1.0].into_iter().cycle();
        let value = |(time, sign): (f64, f64)| TRUTH[0] * (-TRUTH[1] * time).exp() + sign * scatter;
        let y: Vec<f64> = self.times().zip(signs).map(value).collect();
        Observation::new(&y, &vec![SIGMA; y.len()]).unwrap()
    }

    pub fn retrieval(&self, toml: &str) -> Retrieval {
        retrieval_of(self.prior().unwrap(), self.observation(SIGMA), toml)
    }

    pub fn finish(&self, mut retrieval: Retrieval) -> Posterior {
        retrieval.run(self).unwrap();
        retrieval.posterior().unwrap()
    }

    pub fn posterior(&self, toml: &str) -> Posterior {
        self.finish(self.retrieval(toml))
    }
}

pub fn retrieval_of(prior: Prior, observation: Observation, toml: &str) -> Retrieval {
    let mut config = Config::parse("retrieval.target_ess = 200").unwrap();
    config.update(toml).unwrap();
    Retrieval::new(prior, observation, config.retrieval(), config.threads()).unwrap()
}

impl Model for Decay {
    fn quantities(&self) -> &ModelQuantities {
        &self.quantities
    }

    fn evaluate_point(
        &self,
        theta: &[f64],
        y: &mut [f64],
        derived: &mut [f64],
    ) -> Result<(), Rejection> {
        self.calls.fetch_add(1, Ordering::Relaxed);
        (self.refusal)(theta).map_or(Ok(()), Err)?;
        for (value, time) in y.iter_mut().zip(self.times()) {
            *value = theta[0] * (-theta[1] * time).exp();
        }
        self.derived_point(theta, derived)
    }

    fn prior(&self) -> exoflow::Result<Prior> {
        Prior::uniform(&[0.0, 0.0], &[5.0, 2.0])
    }

    fn settings(&self) -> String {
        self.settings.into()
    }

    fn differentiable(&self) -> Option<&dyn Differentiable> {
        Some(self)
    }
}

impl Differentiable for Decay {
    fn vjp_point(
        &self,
        theta: &[f64],
        cotangent: &[f64],
        y: &mut [f64],
        gradient: &mut [f64],
    ) -> Result<(), Rejection> {
        let mut jacobian = vec![0.0; 2 * y.len()];
        self.jacobian_point(theta, y, &mut jacobian)?;
        for (column, slope) in gradient.iter_mut().enumerate() {
            *slope =
                jacobian.chunks(2).zip(cotangent).map(|(row, weight)| row[column] * weight).sum();
        }
        Ok(())
    }

    fn jacobian_point(
        &self,
        theta: &[f64],
        y: &mut [f64],
        jacobian: &mut [f64],
    ) -> Result<(), Rejection> {
        self.evaluate_point(theta, y, &mut [0.0])?;
        for ((row, time), value) in jacobian.chunks_mut(2).zip(self.times()).zip(y) {
            row.copy_from_slice(&[(-theta[1] * time).exp(), -time * *value]);
        }
        Ok(())
    }

    fn derived_point(&self, theta: &[f64], derived: &mut [f64]) -> Result<(), Rejection> {
        derived[0] = theta[1].recip();
        Ok(())
    }
}
