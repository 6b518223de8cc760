//! Whether a flow's draws, put through the model, give back their condition (Eq. 39).

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, ArrayViewMut1, aview1};

use crate::error::{Error, Result, ensure};
use crate::flow::Description;
use crate::numerics::{Threads, memory};
use crate::posterior::Marginal;
use crate::problem::{Model, Quantity, list_names};

const LEVELS: [f64; 3] = [0.16, 0.5, 0.84];

/// 100 (f(theta) - y) / y, averaged over the draws of each row that the model accepts. For a flow
/// that was trained on noisy observables, y is the measured value, so this includes the noise.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Recalculation {
    /// The flow's observables.
    pub observables: Vec<Quantity>,
    /// As `[row][observable]`. It is NaN if y is unobserved or zero, or every draw was rejected.
    pub errors_percent: Array2<f64>,
    /// Each observable's 16th, 50th and 84th percentile over the rows.
    pub percentiles_percent: Array2<f64>,
    /// For each row, the share of its draws that the model rejected.
    pub rejected: Array1<f64>,
}

impl Recalculation {
    pub(super) fn of(
        observables: &[Quantity],
        errors_percent: Array2<f64>,
        rejected: Array1<f64>,
    ) -> Result<Self> {
        let mut percentiles_percent =
            Array2::from_elem((observables.len(), LEVELS.len()), f64::NAN);
        for (mut row, errors) in percentiles_percent.outer_iter_mut().zip(errors_percent.columns())
        {
            let mut errors = memory::collected(errors.iter().copied(), "recalculation errors")?;
            errors.retain(|error| error.is_finite());
            if !errors.is_empty() {
                row.assign(&aview1(&Marginal::new(&errors)?.quantiles(&LEVELS)?));
            }
        }
        Ok(Self {
            observables: observables.to_vec(),
            errors_percent,
            percentiles_percent,
            rejected,
        })
    }
}

/// A model, with the place of each of its parameters in a flow.
pub(super) struct Recalculator<'a> {
    model: &'a dyn Model,
    /// Columns of the flow's parameters and then its observables. The paper's network is given the
    /// mass, and does not draw it.
    sources: Vec<usize>,
}

impl<'a> Recalculator<'a> {
    pub(super) fn new(model: &'a dyn Model, flow: &Description) -> Result<Self> {
        let quantities = model.quantities();
        let [of_model, of_flow] =
            [&quantities.observables, &flow.observables].map(|it| list_names(it));
        ensure!(
            of_model == of_flow,
            Argument,
            "model has the observables {of_model}, and the flow has {of_flow}; give the model that \
             the flow was trained on, or none"
        );
        let source_of = |parameter: &Quantity| {
            let mut columns = flow.parameters.iter().chain(&flow.observables);
            columns.position(|column| column.name == parameter.name).ok_or_else(|| {
                Error::Argument(format!(
                    "model needs {}, and the flow draws only {}; give the model that the flow was \
                     trained on, or none",
                    parameter.name,
                    list_names(&flow.parameters)
                ))
            })
        };
        Ok(Self {
            model,
            sources: quantities.parameters.iter().map(source_of).collect::<Result<_>>()?,
        })
    }

    /// Fills one row's errors, and returns the share of its draws that the model rejected.
    pub(super) fn fill(
        &self,
        draws: ArrayView2<'_, f64>,
        condition: ArrayView1<'_, f64>,
        mut errors_percent: ArrayViewMut1<'_, f64>,
    ) -> Result<f64> {
        let mut theta = memory::zeros(draws.nrows(), self.sources.len(), "draws")?;
        for (mut column, &source) in theta.columns_mut().into_iter().zip(&self.sources) {
            match source.checked_sub(draws.ncols()) {
                Some(observable) => column.fill(condition[observable]),
                None => column.assign(&draws.column(source)),
            }
        }
        let y = self.model.evaluate(theta.view(), Threads::ONE)?.y;
        let accepted =
            || y.rows().into_iter().filter(|row| !row.iter().any(|value| value.is_nan()));
        let (count, len) = (accepted().count() as f64, errors_percent.len());
        for (index, error) in errors_percent.iter_mut().enumerate() {
            let mean = accepted().map(|row| row[index]).sum::<f64>() / count;
            let is_observed = condition.get(len + index).is_none_or(|sigma| sigma.is_finite());
            let given = condition[index];
            *error =
                if is_observed && given != 0.0 { 100.0 * (mean - given) / given } else { f64::NAN };
        }
        Ok(1.0 - count / draws.nrows() as f64)
    }
}
