//! Training sets, from arrays or from a model.

use ndarray::{Array2, ArrayView1, ArrayView2, ArrayViewMut2, Axis, aview1};

use super::options::{MAX_ROWS, TrainingOptions};
use crate::error::{Error, Result, ensure, ensure_finite, ensure_shape};
use crate::flow::description::Description;
use crate::flow::network::{Chunk, MAX_DIM, MAX_OBSERVABLES, Network};
use crate::flow::noise::Noise;
use crate::flow::preprocess::{ParameterMap, Scaling};
use crate::numerics::random::{self, Purpose, Stream};
use crate::numerics::{Threads, memory};
use crate::problem::{Model, Quantity, list_names};

const SIMULATIONS_PER_JOB: usize = 1024;
const WHAT: &str = "the training set";

pub(super) struct TrainingSet {
    pub description: Description,
    /// The parameters as the network sees them.
    targets: Array2<f32>,
    /// With noise, the true observables, to be measured anew at each use. Without, their features.
    observables: Array2<f32>,
    /// The rows that may be used.
    pub rows: Vec<u32>,
}

impl TrainingSet {
    pub(super) fn from_arrays(
        theta: ArrayView2<'_, f64>,
        y: ArrayView2<'_, f64>,
        options: &TrainingOptions,
    ) -> Result<Self> {
        let count = theta.nrows();
        ensure_shape("y", y.dim(), (count, y.ncols()))?;
        ensure_size(count, theta.ncols(), y.ncols())?;
        let parameters = Columns::of("theta", theta, ("parameters", &options.parameters), options)?;
        let observables = Columns::of("y", y, ("observables", &options.observables), options)?;
        let known = [&parameters.quantities[..], &observables.quantities].concat();
        ensure_known("logarithmic", &options.logarithmic, &known)?;
        ensure_known("units", options.units.keys(), &known)?;

        let description = Description {
            parameters: parameters.quantities,
            parameter_ranges: ranges(theta),
            parameter_map: ParameterMap::Scaled(parameters.scalings),
            observables: observables.quantities,
            observable_ranges: ranges(y),
            observable_scalings: observables.scalings,
            noise: None,
            model_settings: String::new(),
            training: String::new(),
        };
        let rows = memory::collected(0..count as u32, WHAT)?;
        Ok(Self { description, targets: parameters.scaled, observables: observables.scaled, rows })
    }

    /// Points that the model rejects are left out, as a posterior leaves them out.
    pub(super) fn simulate(
        model: &dyn Model,
        options: &TrainingOptions,
        threads: Threads,
    ) -> Result<Self> {
        let (quantities, prior) = (model.quantities(), model.prior()?);
        let count = options.simulations;
        ensure_size(count, prior.dim(), quantities.observables.len())?;
        ensure_known("missing", options.missing.keys(), &quantities.observables)?;

        let parameter_map = ParameterMap::Prior(prior.factors()?.clone());
        let mut targets = memory::zeros(count, prior.dim(), WHAT)?;
        let mut truths = memory::zeros(count, quantities.observables.len(), WHAT)?;
        let jobs = targets
            .axis_chunks_iter_mut(Axis(0), SIMULATIONS_PER_JOB)
            .zip(truths.axis_chunks_iter_mut(Axis(0), SIMULATIONS_PER_JOB))
            .enumerate();
        threads.for_each(jobs, |(index, (targets, truths))| {
            let mut theta = Array2::zeros(targets.dim());
            prior.draw_rows(
                &mut random::stream(options.seed, Purpose::Simulation, index),
                theta.view_mut(),
            )?;
            simulate_rows(model, &parameter_map, theta, targets, truths)
        })?;
        let kept = keep_finite_rows(&mut targets, &mut truths);
        ensure!(
            kept >= 2,
            Numerical,
            "the model rejects {} of {count} points of its prior; check its settings",
            count - kept
        );

        let missing =
            |quantity: &Quantity| options.missing.get(&quantity.name).copied().unwrap_or(0.0);
        let description = Description {
            parameters: quantities.parameters.clone(),
            parameter_ranges: prior.factors()?.ranges(),
            parameter_map,
            observables: quantities.observables.clone(),
            observable_ranges: ranges(truths.view()),
            observable_scalings: truths
                .columns()
                .into_iter()
                .map(|column| Scaling::fit(column, true))
                .collect(),
            noise: Some(Noise {
                relative_errors: options.relative_errors,
                missing: quantities.observables.iter().map(missing).collect(),
            }),
            model_settings: model.settings(),
            training: String::new(),
        };
        let rows = memory::collected(0..kept as u32, WHAT)?;
        Ok(Self { description, targets, observables: truths, rows })
    }

    /// These rows as the network takes them. `stream` gives their noise.
    pub(super) fn chunk(&self, network: &Network, rows: &[u32], stream: &mut Stream) -> Chunk {
        let mut chunk = Chunk::new(network, rows.len());
        let (mut target, mut features) = (Vec::new(), Vec::new());
        for (point, &row) in rows.iter().enumerate() {
            target.clear();
            target.extend(self.targets.row(row as usize).iter().map(|&value| f64::from(value)));
            features.clear();
            for (index, &value) in self.observables.row(row as usize).iter().enumerate() {
                let Some(noise) = &self.description.noise else {
                    features.push(value.into());
                    continue;
                };
                let (value, sigma) = noise.measure(index, value.into(), stream);
                features.extend(noise.features(
                    &self.description.observable_scalings[index],
                    value,
                    sigma,
                ));
            }
            chunk.set(point, &target, &features);
        }
        chunk
    }
}

/// One of the user's arrays, named and standardised.
struct Columns {
    quantities: Vec<Quantity>,
    scalings: Vec<Scaling>,
    scaled: Array2<f32>,
}

impl Columns {
    fn of(
        argument: &str,
        values: ArrayView2<'_, f64>,
        (key, names): (&str, &[String]),
        options: &TrainingOptions,
    ) -> Result<Self> {
        let width = values.ncols();
        ensure!(
            names.is_empty() || names.len() == width,
            Config,
            "training.{key} has {} names, and {argument} has {width} columns; name each column",
            names.len()
        );
        let mut scaled = memory::zeros(values.nrows(), width, WHAT)?;
        ensure_finite(argument, values)?;

        let (mut quantities, mut scalings) = (Vec::new(), Vec::new());
        for (index, column) in values.columns().into_iter().enumerate() {
            let name = names.get(index).cloned().unwrap_or_else(|| format!("{argument}_{index}"));
            let scaling = Scaling::fit(column, options.logarithmic.contains(&name));
            if let Some(row) = column.iter().position(|&value| !scaling.accepts(value)) {
                return Err(Error::Argument(format!(
                    "{argument}[{}], {name}, is {}; a column in training.logarithmic must be \
                     positive",
                    row * width + index,
                    column[row]
                )));
            }
            ensure!(scaling.is_valid(), Argument, "the values of {name} overflow; rescale them");
            scaled
                .column_mut(index)
                .zip_mut_with(&column, |scaled, &value| *scaled = scaling.apply(value) as f32);
            quantities
                .push(Quantity::new(&name, options.units.get(&name).map_or("", String::as_str)));
            scalings.push(scaling);
        }
        Ok(Self { quantities, scalings, scaled })
    }
}

fn simulate_rows(
    model: &dyn Model,
    parameter_map: &ParameterMap,
    theta: Array2<f64>,
    mut targets: ArrayViewMut2<'_, f32>,
    mut truths: ArrayViewMut2<'_, f32>,
) -> Result<()> {
    let y = model.evaluate(theta.view(), Threads::ONE)?.y;
    for ((_, index), &value) in y.indexed_iter() {
        ensure!(
            value.is_nan() || value as f32 > 0.0,
            Unavailable,
            "the model gives {} = {value}; relative errors need positive observables",
            model.quantities().observables[index].name
        );
    }
    truths.zip_mut_with(&y, |truth, &value| *truth = value as f32);
    for (mut target, point) in targets.rows_mut().into_iter().zip(theta.rows()) {
        let mut point = point.to_vec();
        if parameter_map.apply(&mut point).is_none() {
            point.fill(f64::NAN);
        }
        target.zip_mut_with(&aview1(&point), |target, &value| *target = value as f32);
    }
    Ok(())
}

/// Drops every row that is not finite in both arrays, and returns how many are left.
fn keep_finite_rows(first: &mut Array2<f32>, second: &mut Array2<f32>) -> usize {
    let mut kept = 0;
    for row in 0..first.nrows() {
        if first.row(row).iter().chain(second.row(row)).all(|value| value.is_finite()) {
            for array in [&mut *first, &mut *second] {
                for column in 0..array.ncols() {
                    array[[kept, column]] = array[[row, column]];
                }
            }
            kept += 1;
        }
    }
    for array in [first, second] {
        array.slice_axis_inplace(Axis(0), (..kept).into());
    }
    kept
}

fn ranges<T: Copy + Into<f64>>(values: ArrayView2<'_, T>) -> Vec<[f64; 2]> {
    let range = |column: ArrayView1<'_, T>| {
        column.fold([f64::INFINITY, f64::NEG_INFINITY], |[least, most], &value| {
            [least.min(value.into()), most.max(value.into())]
        })
    };
    values.columns().into_iter().map(range).collect()
}

fn ensure_size(rows: usize, dim: usize, observables: usize) -> Result<()> {
    ensure!(
        (2..=MAX_ROWS).contains(&rows)
            && (2..=MAX_DIM).contains(&dim)
            && observables <= MAX_OBSERVABLES,
        Argument,
        "the training set has {rows} rows, {dim} parameters and {observables} observables; a flow \
         needs 2 to {MAX_ROWS} rows, 2 to {MAX_DIM} parameters and at most {MAX_OBSERVABLES} \
         observables"
    );
    Ok(())
}

fn ensure_known<'a>(
    key: &str,
    names: impl IntoIterator<Item = &'a String>,
    known: &[Quantity],
) -> Result<()> {
    for name in names {
        ensure!(
            known.iter().any(|quantity| quantity.name == *name),
            Config,
            "training.{key} names \"{name}\"; the choices are {}",
            list_names(known)
        );
    }
    Ok(())
}
