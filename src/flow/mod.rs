//! Conditional invertible neural networks (cINNs).
//!
//! A flow maps parameters `theta` to a standard normal `z`, differently for each condition `c`:
//!
//! ```text
//! ln q(theta | c) = ln N(z) + ln |det dz/dtheta|
//! ```

mod activation;
mod adam;
mod autoregressive;
mod bend;
mod bounds;
mod chunk;
mod coupling;
#[cfg_attr(not(feature = "cuda"), path = "cuda/absent.rs")]
mod cuda;
mod description;
mod device;
mod direction;
mod features;
mod import;
mod layer;
mod limits;
mod masked;
mod network;
mod noise;
mod ops;
mod preprocess;
mod subnet;
mod surrogate;
mod train;
mod weight_file;

use std::path::Path;

use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut1, ArrayViewMut2, Axis, aview1, s};

use self::chunk::Chunk;
use self::direction::Direction;
use self::network::Network;
use crate::error::{Error, Result, ensure, ensure_finite, ensure_shape};
use crate::formats::file;
use crate::numerics::matrix::Matrix;
use crate::numerics::random::{self, Purpose};
use crate::numerics::{Threads, memory, normal};

pub use activation::Activation;
pub use description::Description;
pub use device::{Device, Processors};
pub use import::{
    ClampActivation, Column, Generation, GlobalAffine, Gradients, ImportOptions, Logarithm,
};
pub use network::Architecture;
pub use noise::Noise;
pub use preprocess::{ParameterMap, Scaling, Whitening};
pub(crate) use surrogate::Surrogate;
pub use train::{
    Conditions, Function, Progress, Shard, Sigmas, Simulations, Source, Trainer, TrainingOptions,
    TrainingProgress, TrainingWatcher,
};
pub(crate) use train::{PADDING, VariationalLearner};
pub(crate) use weight_file::MAX_BYTES as MAX_WEIGHT_FILE_BYTES;

const BUILT_IN_INTERIOR: &[u8] = include_bytes!("../../data/interior.safetensors");
/// A sharp flow has a few draws that overflow. More are a sign that it does not know the condition.
const DRAWS_PER_OVERFLOW: usize = 100;
const MAX_REDRAWS: usize = 4;

/// A trained network with its [`Description`].
///
/// Every method takes points as rows, in the user's units. `conditions` has one row for each
/// point, or one row for all; see [`Description::noise`] for its columns.
pub struct Flow {
    description: Description,
    network: Network,
    on_gpu: cuda::Transformers,
}

/// Points on the other side of a flow.
#[derive(Debug, Clone, PartialEq)]
pub struct Transformed {
    /// One row for each input.
    pub points: Array2<f64>,
    /// ln |det d(output) / d(input)| for each.
    pub ln_dets: Array1<f64>,
}

impl Transformed {
    fn overflows(&self) -> impl Iterator<Item = usize> {
        self.ln_dets.iter().enumerate().filter_map(|(row, ln_det)| ln_det.is_nan().then_some(row))
    }

    fn without_overflow(self) -> Result<Self> {
        let Some(point) = self.overflows().next() else { return Ok(self) };
        Err(Error::Numerical(format!(
            "the network overflows at point {point}; that point or its condition lies far outside \
             the training range"
        )))
    }
}

impl Flow {
    fn new(description: Description, network: Network) -> Self {
        Self { description, network, on_gpu: cuda::Transformers::default() }
    }

    /// A network that comes with the library. There is one, `"interior"`.
    pub fn builtin(name: &str) -> Result<Self> {
        ensure!(
            name == "interior",
            Argument,
            "name is \"{name}\"; the only built-in flow is \"interior\""
        );
        Self::from_bytes(BUILT_IN_INTERIOR)
    }

    /// Reads a weight file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let bytes = file::read(path, weight_file::MAX_BYTES)?;
        Self::from_bytes(&bytes).map_err(|error| error.in_file(path))
    }

    /// Reads a weight file's contents.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (description, network) = weight_file::decode(bytes)?;
        Ok(Self::new(description, network))
    }

    /// Writes a weight file, atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        file::write(path.as_ref(), &self.to_bytes()?)
    }

    /// A weight file's contents.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        weight_file::encode(&self.description, &self.network)
    }

    /// Names, units, preprocessing, training range and origin.
    pub fn description(&self) -> &Description {
        &self.description
    }

    /// From parameters to the latent space. A point outside the prior gives a row of NaN and a
    /// log-determinant of minus infinity.
    pub fn forward(
        &self,
        theta: ArrayView2<'_, f64>,
        conditions: ArrayView2<'_, f64>,
        processors: impl Into<Processors>,
    ) -> Result<Transformed> {
        self.transform(
            Direction::Forward,
            self.checked_copy("theta", theta)?,
            conditions,
            processors.into(),
        )
    }

    /// From the latent space to parameters.
    pub fn inverse(
        &self,
        z: ArrayView2<'_, f64>,
        conditions: ArrayView2<'_, f64>,
        processors: impl Into<Processors>,
    ) -> Result<Transformed> {
        self.transform(
            Direction::Inverse,
            self.checked_copy("z", z)?,
            conditions,
            processors.into(),
        )
    }

    /// As [`Self::inverse`] on one thread, where a draw that overflows is NaN, as is its
    /// log-determinant. A sharp flow has a few, near the edges of its training set.
    pub(crate) fn inverse_or_nan(
        &self,
        z: ArrayView2<'_, f64>,
        conditions: ArrayView2<'_, f64>,
    ) -> Result<Transformed> {
        let z = self.checked_copy("z", z)?;
        self.transform_any(Direction::Inverse, z, conditions, Threads::ONE.into(), |_| ())
    }

    /// The same for [`Self::forward`].
    pub(crate) fn forward_or_nan(
        &self,
        theta: ArrayView2<'_, f64>,
        conditions: ArrayView2<'_, f64>,
    ) -> Result<Transformed> {
        let theta = self.checked_copy("theta", theta)?;
        self.transform_any(Direction::Forward, theta, conditions, Threads::ONE.into(), |_| ())
    }

    /// ln q(theta | c), which is minus infinity outside the prior.
    pub fn ln_density(
        &self,
        theta: ArrayView2<'_, f64>,
        conditions: ArrayView2<'_, f64>,
        processors: impl Into<Processors>,
    ) -> Result<Array1<f64>> {
        let Transformed { points, mut ln_dets } = self.forward(theta, conditions, processors)?;
        for (ln_det, z) in ln_dets.iter_mut().zip(points.rows()) {
            if ln_det.is_finite() {
                *ln_det += normal::ln_density(z);
            }
        }
        Ok(ln_dets)
    }

    /// `count` draws from q(theta | c), as the network gives them. [`Flow::posterior`] corrects
    /// and judges them. A draw that overflows is drawn again, unless more than one in a hundred do.
    pub fn sample(
        &self,
        count: usize,
        conditions: ArrayView2<'_, f64>,
        seed: u64,
        processors: impl Into<Processors>,
    ) -> Result<Array2<f64>> {
        let processors = processors.into();
        let draw = |count: usize, conditions: ArrayView2<'_, f64>, round: usize| {
            let mut stream = random::stream(seed, Purpose::FlowDraws, round);
            let fill = move |z: &mut ArrayViewMut2<'_, f64>| {
                z.map_inplace(|value| *value = normal::draw(&mut stream));
            };
            let z = memory::zeros(count, self.network.dim, "draws")?;
            self.transform_any(Direction::Inverse, z, conditions, processors, fill)
        };
        let mut draws = draw(count, conditions, 0)?;
        for round in 1..=MAX_REDRAWS {
            let most = count.div_ceil(DRAWS_PER_OVERFLOW);
            let rows: Vec<usize> = draws.overflows().take(most + 1).collect();
            if rows.is_empty() || rows.len() > most {
                break;
            }
            let own_conditions =
                conditions.select(Axis(0), if conditions.nrows() == 1 { &[0] } else { &rows });
            let again = draw(rows.len(), own_conditions.view(), round)?;
            for (index, row) in rows.into_iter().enumerate() {
                draws.points.row_mut(row).assign(&again.points.row(index));
                draws.ln_dets[row] = again.ln_dets[index];
            }
        }
        Ok(draws.without_overflow()?.points)
    }

    /// A condition for each row of exact observables, with error bars and noise drawn as in training.
    /// For a flow of exact observables, it is the row itself.
    pub fn measure(&self, y: ArrayView2<'_, f64>, seed: u64) -> Result<Array2<f64>> {
        let description = &self.description;
        ensure_shape("y", y.dim(), (y.nrows(), description.observables.len()))?;
        ensure_finite("y", y)?;
        if description.noise.as_ref().is_some_and(Noise::is_relative) {
            for (index, value) in y.iter().enumerate() {
                ensure!(
                    *value > 0.0,
                    Argument,
                    "y[{index}] is {value:?}; relative errors need positive observables"
                );
            }
        }
        let stream = &mut random::stream(seed, Purpose::Measuring, 0);
        let mut conditions = memory::zeros(y.nrows(), description.condition_len(), "conditions")?;
        let mut condition = vec![0.0; conditions.ncols()];
        for (truths, mut row) in y.rows().into_iter().zip(conditions.rows_mut()) {
            description.measure(&truths.to_vec(), stream, &mut condition);
            row.assign(&aview1(&condition));
        }
        Ok(conditions)
    }

    fn checked_copy(&self, name: &str, points: ArrayView2<'_, f64>) -> Result<Array2<f64>> {
        ensure_shape(name, points.dim(), (points.nrows(), self.network.dim))?;
        ensure_finite(name, points)?;
        let mut copy = memory::zeros(points.nrows(), points.ncols(), name)?;
        copy.assign(&points);
        Ok(copy)
    }

    fn transform(
        &self,
        direction: Direction,
        points: Array2<f64>,
        conditions: ArrayView2<'_, f64>,
        processors: Processors,
    ) -> Result<Transformed> {
        self.transform_any(direction, points, conditions, processors, |_| ())?.without_overflow()
    }

    /// A point that overflows is NaN, and so is its log-determinant. `fill` gets the chunks of
    /// `points` in their order, while other threads transform the earlier ones.
    fn transform_any(
        &self,
        direction: Direction,
        mut points: Array2<f64>,
        conditions: ArrayView2<'_, f64>,
        Processors { device, threads }: Processors,
        mut fill: impl FnMut(&mut ArrayViewMut2<'_, f64>) + Send,
    ) -> Result<Transformed> {
        let rows = if conditions.nrows() == 1 { 1 } else { points.nrows() };
        ensure_shape("condition", conditions.dim(), (rows, self.description.condition_len()))?;
        let gpu = match device {
            Device::Cpu => None,
            Device::Cuda => Some(self.on_gpu.get(&self.network, direction)?),
        };

        let mut ln_dets = Array1::from(memory::filled(points.nrows(), 0.0, "log-determinants")?);
        let chunk_points = gpu.map_or_else(|| self.network.chunk_points(), |it| it.chunk_points());
        let chunks = points
            .axis_chunks_iter_mut(Axis(0), chunk_points)
            .zip(ln_dets.axis_chunks_iter_mut(Axis(0), chunk_points));
        let jobs = chunks.enumerate().map(|(index, (mut points, ln_dets))| {
            fill(&mut points);
            Job { flow: self, gpu, direction, first: index * chunk_points, points, ln_dets }
        });
        threads
            .for_each_with(jobs, Vec::new, |activations, job| job.run(conditions, activations))?;
        Ok(Transformed { points, ln_dets })
    }
}

/// One chunk of a transformation, done in place.
struct Job<'a> {
    flow: &'a Flow,
    gpu: Option<&'a cuda::Transformer>,
    direction: Direction,
    /// The index of its first point in the whole batch.
    first: usize,
    points: ArrayViewMut2<'a, f64>,
    ln_dets: ArrayViewMut1<'a, f64>,
}

impl Job<'_> {
    fn run(mut self, conditions: ArrayView2<'_, f64>, activations: &mut Vec<Matrix>) -> Result<()> {
        let mut chunk = self.preprocess(conditions)?;
        let network = &self.flow.network;
        let network_ln_dets = match self.gpu {
            None => network.transform(self.direction, &mut chunk, activations)?,
            Some(gpu) => gpu.transform(&mut chunk)?,
        };

        let mut point = vec![0.0; self.points.ncols()];
        for (index, mut row) in self.points.rows_mut().into_iter().enumerate() {
            let ln_det = &mut self.ln_dets[index];
            if *ln_det == f64::NEG_INFINITY {
                row.fill(f64::NAN);
                continue;
            }
            chunk.get(index, &mut point);
            *ln_det += network_ln_dets[index];
            if self.direction == Direction::Inverse {
                *ln_det += self.flow.description.parameter_map.undo(&mut point);
            }
            if !(ln_det.is_finite() && point.iter().all(|value| value.is_finite())) {
                point.fill(f64::NAN);
                *ln_det = f64::NAN;
            }
            row.assign(&aview1(&point));
        }
        Ok(())
    }

    fn preprocess(&mut self, conditions: ArrayView2<'_, f64>) -> Result<Chunk> {
        let Flow { description, network, .. } = self.flow;
        let points = self.points.nrows();
        let condition_count = conditions.nrows().min(points);
        let mut chunk = Chunk::new([network.dim, network.condition_dim], points, condition_count);
        let mut point = vec![0.0; network.dim];
        let mut condition = vec![0.0; conditions.ncols()];
        let mut features = Vec::new();
        for (index, row) in self.points.rows().into_iter().enumerate() {
            if index == 0 || conditions.nrows() > 1 {
                let condition_row = (self.first + index).min(conditions.nrows() - 1);
                conditions.slice(s![condition_row, ..]).assign_to(&mut condition[..]);
                description.check_condition(&condition, condition_row * condition.len())?;
                description.write_features(&condition, &mut features);
            }
            row.assign_to(&mut point[..]);
            if self.direction == Direction::Forward {
                self.ln_dets[index] =
                    description.parameter_map.apply(&mut point).unwrap_or(f64::NEG_INFINITY);
            }
            chunk.set(index, &point, &features);
        }
        Ok(chunk)
    }
}
