//! The prior-predictive density p(y): a flow with no condition, over another flow's observables.

use std::ops::ControlFlow;

use ndarray::{Array1, Array2, ArrayView2, s};

use crate::error::{Result, ensure, ensure_finite};
use crate::flow::{Description, Flow, Progress, Trainer, TrainingOptions};
use crate::numerics::random::{self, Purpose, Stream};
use crate::numerics::{Threads, memory, normal};
use crate::problem::{Model, Quantity, list_names};

/// A flow needs two columns, so a single observable gets independent noise beside it. That is then
/// integrated out, like any observable that was not observed.
const PADDING: &str = "padding";

impl Trainer {
    /// Learns p(y) from the observables of a training table, one row a point, for the posteriors of
    /// a flow that was trained on that table. The options that named its columns serve here too.
    pub fn train_predictive(
        &self,
        y: ArrayView2<'_, f64>,
        progress: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Flow> {
        let (rows, width) = y.dim();
        let mut options = over_observables(&self.options, width)?;
        ensure_finite("y", y)?;
        let padded;
        let table = if width == 1 {
            let stream = &mut random::stream(options.seed, Purpose::Predictive, 0);
            let mut table = normal::draw_rows(rows, 2, stream)?;
            table.slice_mut(s![.., ..1]).assign(&y);
            options.parameters.push(PADDING.into());
            padded = table;
            padded.view()
        } else {
            y.reborrow()
        };
        Self { options, ..self.clone() }.train(table, y.slice(s![.., ..0]), progress)
    }

    /// Learns p(y) by simulating the model over its prior. Points that it rejects are left out.
    pub fn train_predictive_on_model(
        &self,
        model: &dyn Model,
        progress: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Flow> {
        let mut trainer = self.clone();
        let TrainingOptions { observables, units, simulations, seed, .. } = &mut trainer.options;
        let quantities = &model.quantities().observables;
        *observables = quantities.iter().map(|it| it.name.clone()).collect();
        *units = quantities.iter().map(|it| (it.name.clone(), it.unit.clone())).collect();

        let theta = model.prior()?.sample(*simulations, *seed)?;
        let mut y = memory::zeros(*simulations, quantities.len(), "the training set")?;
        model.evaluate_into(theta.view(), y.view_mut(), None, self.threads)?;
        let mut kept = Vec::new();
        memory::reserve(&mut kept, y.len(), "the training set")?;
        let accepted = y.outer_iter().filter(|row| row.iter().all(|value| value.is_finite()));
        let rows = accepted.map(|row| kept.extend(row)).count();
        ensure!(
            rows >= 2,
            Numerical,
            "the model accepts {rows} of {simulations} points of its prior; check its settings"
        );
        trainer.train_predictive(ArrayView2::from_shape((rows, y.ncols()), &kept)?, progress)
    }
}

/// The same options, with the observables in the place of the parameters.
fn over_observables(options: &TrainingOptions, width: usize) -> Result<TrainingOptions> {
    let mut names = options.observables.clone();
    if names.is_empty() {
        names.extend((0..width).map(|index| format!("y_{index}")));
    }
    ensure!(width > 0, Argument, "y is empty; give the observables of the training table");
    ensure!(
        names.len() == width,
        Config,
        "training.observables has {} names, and y has {width} columns; name each column",
        names.len()
    );
    let is_kept = |name: &String| names.contains(name) || !options.parameters.contains(name);
    let mut changed = options.clone();
    changed.logarithmic.retain(is_kept);
    changed.units.retain(|name, _| is_kept(name));
    Ok(TrainingOptions { parameters: names, observables: Vec::new(), ..changed })
}

/// A p(y) that is known to suit a flow. Its points are the observables, and then any padding.
#[derive(Clone, Copy)]
pub(super) struct Predictive<'a>(&'a Flow);

impl<'a> Predictive<'a> {
    pub(super) fn new(predictive: &'a Flow, of: &Description) -> Result<Self> {
        let own = predictive.description();
        let mut expected = of.observables.clone();
        if expected.len() == 1 {
            expected.push(Quantity::new(PADDING, ""));
        }
        ensure!(
            own.condition_len() == 0 && list_names(&own.parameters) == list_names(&expected),
            Argument,
            "predictive draws {} given {} conditions; it must draw {} given none, so fit it with \
             exoflow_flow_train_predictive, and those names in training.observables",
            list_names(&own.parameters),
            own.condition_len(),
            list_names(&of.observables)
        );
        Ok(Self(predictive))
    }

    pub(super) fn dim(self) -> usize {
        self.0.description().parameters.len()
    }

    pub(super) fn draw(self, count: usize, stream: &mut Stream) -> Result<Array2<f64>> {
        let z = normal::draw_rows(count, self.dim(), stream)?;
        Ok(self.0.inverse(z.view(), Array2::zeros((1, 0)).view(), Threads::ONE)?.points)
    }

    pub(super) fn ln_densities(self, points: ArrayView2<'_, f64>) -> Result<Array1<f64>> {
        self.0.ln_density(points, Array2::zeros((1, 0)).view(), Threads::ONE)
    }
}
