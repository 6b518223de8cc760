//! What a flow knows besides its weights.

use serde::{Deserialize, Serialize};

use super::limits::{MAX_DIM, MAX_OBSERVABLES};
use super::noise::Noise;
use super::preprocess::{ParameterMap, Scaling};
use crate::error::{Result, ensure};
use crate::numerics::random::Stream;
use crate::problem::Quantity;

/// A flow's names, units, preprocessing, training range and origin.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Description {
    /// What the flow draws.
    pub parameters: Vec<Quantity>,
    /// The least and greatest value of each in training.
    pub parameter_ranges: Vec<[f64; 2]>,
    /// Their preprocessing, which may hold the prior.
    pub parameter_map: ParameterMap,
    /// What the flow is conditioned on.
    pub observables: Vec<Quantity>,
    /// The least and greatest value of each in training, before noise.
    pub observable_ranges: Vec<[f64; 2]>,
    /// Their preprocessing.
    pub observable_scalings: Vec<Scaling>,
    /// With noise, a condition is the observables and then their sigmas. Without, it is the
    /// observables alone.
    pub noise: Option<Noise>,
    /// The settings of the model that made the training set, in that model's words.
    pub model_settings: String,
    /// How it was trained, as TOML.
    pub training: String,
}

impl Description {
    /// The columns of a condition.
    pub fn conditions(&self) -> Vec<Quantity> {
        (0..self.condition_len()).map(|column| self.condition_column(column)).collect()
    }

    /// One of [`Self::conditions`].
    pub(crate) fn condition_column(&self, column: usize) -> Quantity {
        let Some(index) = column.checked_sub(self.observables.len()) else {
            return self.observables[column].clone();
        };
        let Quantity { name, unit } = &self.observables[index];
        Quantity::new(&format!("sigma_{name}"), unit)
    }

    /// Whether it was trained on absolute error bars, as those of a spectrum are.
    pub(crate) fn has_sigmas(&self) -> bool {
        self.noise.as_ref().is_some_and(|noise| !noise.is_relative())
    }

    /// The number of values in one condition.
    pub fn condition_len(&self) -> usize {
        self.observables.len() * if self.noise.is_some() { 2 } else { 1 }
    }

    /// The number of values that the subnets get for one condition.
    pub(super) fn feature_len(&self) -> usize {
        Noise::feature_len(self.noise.as_ref(), self.observables.len())
    }

    /// Refuses a condition that has no features. `offset` is its place in the caller's array.
    pub(super) fn check_condition(&self, condition: &[f64], offset: usize) -> Result<()> {
        let count = self.observables.len();
        for (index, scaling) in self.observable_scalings.iter().enumerate() {
            let (name, value) = (&self.observables[index].name, condition[index]);
            if self.noise.is_some() {
                let sigma = condition[count + index];
                ensure!(
                    sigma > 0.0,
                    Argument,
                    "condition[{}], the sigma of {name}, is {sigma:?}; it must be positive \
                     (+infinity means not observed)",
                    offset + count + index
                );
                if sigma.is_infinite() {
                    continue;
                }
            }
            ensure!(
                value.is_finite() && scaling.accepts(value),
                Argument,
                "condition[{}], {name}, is {value:?}; it must be finite{}",
                offset + index,
                if scaling.log { " and positive" } else { "" }
            );
        }
        Ok(())
    }

    pub(super) fn write_features(&self, condition: &[f64], features: &mut Vec<f64>) {
        features.clear();
        let scalings = &self.observable_scalings;
        match &self.noise {
            Some(noise) => noise.write_features(scalings, condition, features),
            None => features.extend(scalings.iter().zip(condition).map(|(it, &y)| it.apply(y))),
        }
    }

    /// Fills a condition from exact observables, with any noise as in training.
    pub(super) fn measure(&self, y: &[f64], stream: &mut Stream, condition: &mut [f64]) {
        match &self.noise {
            Some(noise) => noise.measure(y, stream, condition),
            None => condition.copy_from_slice(y),
        }
    }

    /// What is wrong with a description that came from a file, if anything.
    pub(super) fn flaw(&self) -> Option<&'static str> {
        let (dim, count) = (self.parameters.len(), self.observables.len());
        let is_valid_map = match &self.parameter_map {
            ParameterMap::Scaled(scalings) => scalings.iter().all(Scaling::is_valid),
            ParameterMap::Whitened { whitening, .. } => whitening.is_valid(dim),
            ParameterMap::Prior(_) => true,
        };
        let are_valid_scalings = is_valid_map
            && self.observable_scalings.iter().all(|it| it.is_valid() && it.bounds.is_none());
        let mut ranges = self.parameter_ranges.iter().chain(&self.observable_ranges);
        let is_valid_noise =
            |noise: &Noise| noise.suits(&self.observable_scalings, &self.observable_ranges);

        if !(1..=MAX_DIM).contains(&dim) || count > MAX_OBSERVABLES {
            Some("it has too few or too many parameters or observables")
        } else if [self.parameter_ranges.len(), self.parameter_map.dim()] != [dim; 2]
            || [self.observable_ranges.len(), self.observable_scalings.len()] != [count; 2]
        {
            Some("its names, ranges and scalings differ in number")
        } else if !are_valid_scalings || !ranges.all(|[least, most]| least <= most) {
            Some("a scaling or a range is impossible")
        } else if !self.noise.iter().all(is_valid_noise) {
            Some("its noise does not suit its observables")
        } else {
            None
        }
    }
}
