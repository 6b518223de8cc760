//! Where training rows come from. Each source hands them over in blocks, and keeps none.

mod choice;
mod shard;
mod simulator;
mod tables;

use std::path::Path;

use ndarray::{ArrayView1, ArrayView2, Axis, concatenate};
use serde::{Deserialize, Serialize};

use super::TrainingOptions;
use crate::error::{Error, Result, ensure, ensure_finite, ensure_shape};
use crate::numerics::Threads;
use crate::problem::{Factors, Model, Prior, Quantity};

pub use shard::Shard;

/// About this many values make a block: milliseconds of a fast model, and a moment of a slow one.
const BLOCK_VALUES: usize = 1 << 14;
/// The stage of a source that is not simulated now.
const READING: &str = "reading";

/// The caller's own model. It fills `y`, its second argument, for one `theta`. It leaves a NaN
/// there to reject the point, and an error ends the call.
pub type Function<'a> = &'a mut dyn FnMut(&[f64], &mut [f64]) -> Result<()>;

/// Pairs of parameters and exact observables. A row with an observable that is not finite stands
/// for a point that the model rejected, and is left out.
pub enum Source<'a> {
    /// One row a point, all finite.
    Arrays {
        /// The parameters.
        theta: ArrayView2<'a, f64>,
        /// The observables. There may be none.
        y: ArrayView2<'a, f64>,
    },
    /// The files that [`TrainingOptions::tables`] names: shards, text, NumPy or HDF5.
    Tables,
    /// [`TrainingOptions::simulations`] points of the model's prior.
    Model(&'a dyn Model),
    /// The same for a model that runs only on the calling thread.
    Function {
        /// What `theta` is drawn from.
        prior: &'a Prior,
        /// The length of `y`.
        observables: usize,
        /// The model.
        model: Function<'a>,
    },
}

/// What the rows mean.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Columns {
    pub parameters: Vec<Quantity>,
    pub observables: Vec<Quantity>,
    /// What the parameters were drawn from, if that is known.
    pub prior: Option<Factors>,
    pub model_settings: String,
}

/// The parameters and then the observables of some rows.
pub(super) struct Block<'a> {
    pub rows: ArrayView2<'a, f64>,
    /// Of all rows, with these.
    pub share_done: f64,
    /// Where the user finds the value at a row and column of this block.
    pub place: &'a dyn Fn(usize, usize) -> String,
}

pub(super) type Sink<'a> = &'a mut dyn FnMut(Block<'_>) -> Result<()>;
type Pour<'a> = Box<dyn FnOnce(Sink<'_>) -> Result<()> + 'a>;

/// A source that has been checked, and not yet read.
pub(super) struct Feed<'a> {
    pub columns: Columns,
    /// The number of rows, if it is known beforehand.
    pub len: Option<usize>,
    /// Whether exoflow drew the rows from a prior.
    pub is_simulated: bool,
    /// What progress calls the pouring.
    pub stage: &'static str,
    pub pour: Pour<'a>,
}

impl<'a> Source<'a> {
    pub(super) fn open(self, options: &TrainingOptions, threads: Threads) -> Result<Feed<'a>> {
        match self {
            Self::Arrays { theta, y } => of_arrays(theta, y, options),
            Self::Tables => tables::open(options),
            simulated => simulator::open(simulated, 0..options.simulations, options, threads),
        }
    }
}

/// Whether a row of `dim` parameters is left out: the model rejected it, or rounding put it just
/// outside its own prior. `scratch` only lends its memory.
pub(super) fn is_rejected(
    row: ArrayView1<'_, f64>,
    dim: usize,
    prior: Option<&Factors>,
    scratch: &mut Vec<f64>,
) -> bool {
    let (theta, y) = row.split_at(Axis(0), dim);
    let is_outside = |prior: &Factors| {
        scratch.clear();
        scratch.extend(theta);
        !prior.map_to_cube(scratch)
    };
    !y.iter().all(|value| value.is_finite()) || prior.is_some_and(is_outside)
}

impl Columns {
    /// Columns that only the options can name.
    fn named([dim, observables]: [usize; 2], options: &TrainingOptions) -> Result<Self> {
        let parameters = if dim == 0 { &[][..] } else { &options.parameters };
        Ok(Self {
            parameters: named(PARAMETERS, parameters, dim, options)?,
            observables: named(OBSERVABLES, &options.observables, observables, options)?,
            prior: None,
            model_settings: String::new(),
        })
    }

    pub(super) fn width(&self) -> usize {
        self.parameters.len() + self.observables.len()
    }

    fn block_rows(&self) -> usize {
        BLOCK_VALUES.div_ceil(self.width().max(1))
    }
}

/// The parameters or the observables: their key in `[training]`, and their array.
#[derive(Clone, Copy)]
struct Role {
    key: &'static str,
    array: &'static str,
}

const PARAMETERS: Role = Role { key: "parameters", array: "theta" };
const OBSERVABLES: Role = Role { key: "observables", array: "y" };

fn named(
    Role { key, array }: Role,
    names: &[String],
    width: usize,
    options: &TrainingOptions,
) -> Result<Vec<Quantity>> {
    ensure!(
        names.is_empty() || names.len() == width,
        Config,
        "training.{key} has {} names, and {array} has {width} columns; name each column",
        names.len()
    );
    let quantity = |index: usize| {
        let name = names.get(index).cloned().unwrap_or_else(|| format!("{array}_{index}"));
        Quantity::new(&name, options.units.get(&name).map_or("", String::as_str))
    };
    Ok((0..width).map(quantity).collect())
}

fn of_arrays<'a>(
    theta: ArrayView2<'a, f64>,
    y: ArrayView2<'a, f64>,
    options: &TrainingOptions,
) -> Result<Feed<'a>> {
    let (len, dim) = theta.dim();
    ensure_shape("y", y.dim(), (len, y.ncols()))?;
    let columns = Columns::named([dim, y.ncols()], options)?;
    ensure_finite("theta", theta)?;
    ensure_finite("y", y)?;
    let block_rows = columns.block_rows();
    let pour = move |sink: Sink<'_>| {
        let [thetas, ys] = [&theta, &y].map(|array| array.axis_chunks_iter(Axis(0), block_rows));
        for (first, (theta, y)) in (0..).step_by(block_rows).zip(thetas.zip(ys)) {
            let place = |row: usize, column: usize| match column.checked_sub(dim) {
                None => format!("theta[{}]", (first + row) * dim + column),
                Some(column) => format!("y[{}]", (first + row) * y.ncols() + column),
            };
            let rows = concatenate(Axis(1), &[theta, y])?;
            let share_done = (first + rows.nrows()) as f64 / len as f64;
            sink(Block { rows: rows.view(), share_done, place: &place })?;
        }
        Ok(())
    };
    let pour = Box::new(pour);
    Ok(Feed { columns, len: Some(len), is_simulated: false, stage: READING, pour })
}

fn changed(path: &Path) -> Error {
    Error::Format(format!("{path:?} changed while it was read; wait for the job that writes it"))
}
