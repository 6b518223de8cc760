//! What a retrieval knows of its model: its columns, and the derivatives that it can give.

use std::collections::HashSet;

use ndarray::{ArrayView2, ShapeBuilder};

use super::engine::Want;
use crate::error::{Result, ensure};
use crate::problem::{Model, Quantity};

const MAX_DERIVED: usize = 100_000;
/// Two gigabytes for one point.
const MAX_JACOBIAN_LEN: usize = 1 << 28;

/// Where a Jacobian keeps d y[i] / d theta[j]: at `i * observable + j * parameter`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Strides {
    /// The distance from one observable to the next.
    pub observable: usize,
    /// The distance from one parameter to the next.
    pub parameter: usize,
}

impl Strides {
    /// C's `jacobian[observables][parameters]`.
    pub fn row_major(parameters: usize) -> Self {
        Self { observable: parameters, parameter: 1 }
    }

    /// Fortran's `jacobian(leading_dimension, parameters)`.
    pub fn column_major(leading_dimension: usize) -> Self {
        Self { observable: 1, parameter: leading_dimension }
    }
}

#[derive(Debug, Clone)]
pub(super) struct Interface {
    pub parameters: Vec<Quantity>,
    pub derived: Vec<Quantity>,
    pub observables: usize,
    pub has_gradients: bool,
    pub jacobian: Option<Strides>,
    /// Those of a [`Model`]. A host's own code has none.
    pub settings: Option<String>,
}

impl Interface {
    /// That of a host which has declared nothing.
    pub(super) fn plain(dim: usize, observables: usize) -> Self {
        Self {
            parameters: numbered("theta", dim),
            derived: Vec::new(),
            observables,
            has_gradients: false,
            jacobian: None,
            settings: None,
        }
    }

    /// That of `model`, if it has the shape of this one.
    pub(super) fn of_model(&self, model: &dyn Model) -> Result<Self> {
        let quantities = model.quantities();
        let dim = quantities.parameters.len();
        ensure!(
            dim == self.parameters.len(),
            Argument,
            "model has {dim} parameters and the prior has {}; give the model's own prior, or one \
             with a range for each",
            self.parameters.len()
        );
        ensure!(
            quantities.observables.len() == self.observables,
            Argument,
            "model has {} observables and the observation has {}; give a value for each, with an \
             error of +infinity where none was measured",
            quantities.observables.len(),
            self.observables
        );
        let is_differentiable = model.differentiable().is_some();
        Ok(Self {
            parameters: quantities.parameters.clone(),
            derived: quantities.derived.clone(),
            observables: self.observables,
            has_gradients: is_differentiable,
            jacobian: is_differentiable.then_some(Strides::row_major(dim)),
            settings: Some(model.settings()),
        })
    }

    pub(super) fn set_derived_count(&mut self, count: usize) -> Result<()> {
        ensure!(count <= MAX_DERIVED, Argument, "count is {count}; the limit is {MAX_DERIVED}");
        self.derived = numbered("derived", count);
        Ok(())
    }

    pub(super) fn set_jacobian(&mut self, strides: Strides) -> Result<()> {
        let Strides { observable, parameter } = strides;
        let [column_span, row_span] = self.spans(strides);
        let is_apart = observable >= row_span || parameter >= column_span;
        ensure!(
            observable > 0 && parameter > 0 && is_apart,
            Argument,
            "observable_stride is {observable} and parameter_stride is {parameter}, so elements \
             would overlap; give {} and 1 for rows, or 1 and at least {} for columns",
            self.parameters.len(),
            self.observables
        );
        ensure!(
            column_span.max(row_span) <= MAX_JACOBIAN_LEN,
            Argument,
            "observable_stride is {observable} and parameter_stride is {parameter}, which makes a \
             Jacobian longer than the limit of {MAX_JACOBIAN_LEN} elements"
        );
        self.jacobian = Some(strides);
        Ok(())
    }

    /// The most that the model can give.
    pub(super) fn offer(&self) -> Want {
        match (self.jacobian, self.has_gradients) {
            (Some(_), _) => Want::Jacobians,
            (None, true) => Want::Gradients,
            (None, false) => Want::Values,
        }
    }

    /// The kind of call that serves an engine's wish.
    pub(super) fn call_for(&self, wish: Want) -> Want {
        if wish == Want::Gradients && !self.has_gradients { Want::Jacobians } else { wish }
    }

    /// The elements that one point's slopes take up.
    pub(super) fn slopes_len(&self, want: Want) -> usize {
        match (want, self.jacobian) {
            (Want::Gradients, _) if self.has_gradients => self.parameters.len(),
            (Want::Jacobians, Some(strides)) => {
                let [column_span, row_span] = self.spans(strides);
                column_span.max(row_span)
            }
            _ => 0,
        }
    }

    /// One point's slopes, as `[observable][parameter]`.
    pub(super) fn view_jacobian<'a>(&self, slopes: &'a [f64]) -> Result<ArrayView2<'a, f64>> {
        let dim = self.parameters.len();
        let Strides { observable, parameter } = self.jacobian.unwrap_or(Strides::row_major(dim));
        let shape = (self.observables, dim).strides((observable, parameter));
        Ok(ArrayView2::from_shape(shape, slopes)?)
    }

    fn spans(&self, strides: Strides) -> [usize; 2] {
        [
            strides.observable.saturating_mul(self.observables),
            strides.parameter.saturating_mul(self.parameters.len()),
        ]
    }
}

/// A column is asked for by its name, so each needs its own.
pub(super) fn ensure_distinct(columns: &[Quantity]) -> Result<()> {
    let mut seen = HashSet::new();
    for Quantity { name, .. } in columns {
        ensure!(seen.insert(name), Argument, "two columns are named \"{name}\"; rename one");
    }
    Ok(())
}

fn numbered(stem: &str, count: usize) -> Vec<Quantity> {
    (0..count).map(|index| Quantity::new(&format!("{stem}_{index}"), "")).collect()
}
