//! A chain of layers with their subnets: a flow without its names and preprocessing.

use std::sync::Arc;

use candle_core::{Device, Tensor};
use nalgebra::DMatrix;
use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use super::bend::CONTROLS;
use super::coupling::{Affine, Coupling, Wiring};
use super::layer::{Direction, Layer, Subnets};
use super::ops;
use super::subnet::Subnet;
use crate::error::{Result, ensure};
use crate::numerics::matrix::Matrix;
use crate::numerics::normal;
use crate::numerics::random::{self, Purpose, Stream};

pub(super) const MAX_DIM: usize = 1024;
pub(super) const MAX_OBSERVABLES: usize = 10_000;
pub(super) const MAX_BLOCKS: usize = 64;
/// An imported block can become four layers.
pub(super) const MAX_LAYERS: usize = 4 * MAX_BLOCKS;
pub(super) const MAX_HIDDEN_LAYERS: usize = 16;
pub(super) const MAX_WIDTH: usize = 8192;
pub(super) const CLAMPS: [f32; 2] = [0.01, 20.0];
pub(super) const MAX_WEIGHTS: usize = 1 << 28;

/// From this many elements on, candle starts a global pool of threads that a `fork` would lose.
const CANDLE_POOL_ELEMENTS: usize = 65_536;
/// Points that go through the layers together: their activations stay in the L2 cache.
const CHUNK_POINTS: usize = 256;

/// The `[network]` table: the shape of a new cINN.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Architecture {
    /// The number of GLOW blocks. A random orthogonal matrix follows each.
    pub blocks: usize,
    /// The widths of each subnet's hidden layers.
    pub hidden: Vec<usize>,
    /// The bound on the log of the scale that one coupling applies.
    pub clamp: f32,
}

impl Default for Architecture {
    fn default() -> Self {
        Self { blocks: 8, hidden: vec![128, 128], clamp: 2.0 }
    }
}

impl Architecture {
    pub(crate) fn check(&self) -> Result<()> {
        let Self { blocks, hidden, clamp } = self;
        ensure!(
            (1..=MAX_BLOCKS).contains(blocks),
            Config,
            "network.blocks is {blocks}; it must be from 1 to {MAX_BLOCKS}"
        );
        ensure!(
            (1..=MAX_HIDDEN_LAYERS).contains(&hidden.len())
                && hidden.iter().all(|width| (1..=MAX_WIDTH).contains(width)),
            Config,
            "network.hidden is {hidden:?}; it must list 1 to {MAX_HIDDEN_LAYERS} widths from 1 to \
             {MAX_WIDTH}"
        );
        let [least, most] = CLAMPS;
        ensure!(
            (least..=most).contains(clamp),
            Config,
            "network.clamp is {clamp}; it must be from {least} to {most}"
        );
        Ok(())
    }
}

pub(super) struct Network {
    pub dim: usize,
    pub condition_dim: usize,
    /// The subnet that turns a condition into what the layers see of it.
    pub embedding: Option<usize>,
    pub layers: Vec<Layer>,
    pub subnets: Vec<Arc<Subnet>>,
}

impl Network {
    pub(super) fn empty(dim: usize, condition_dim: usize) -> Self {
        Self { dim, condition_dim, embedding: None, layers: Vec::new(), subnets: Vec::new() }
    }

    /// The number of values that the layers see of a condition.
    pub(super) fn context_dim(&self) -> usize {
        self.embedding.map_or(self.condition_dim, |index| self.subnets[index].outputs())
    }

    pub(super) fn accepts_ranks(&self, ranks: &[usize]) -> bool {
        ranks.len() == self.dim && ranks.iter().all(|&rank| rank < self.dim)
    }

    /// Whether a chunk can hold so many values for even one point.
    pub(super) fn accepts_features(count: usize) -> bool {
        count < CANDLE_POOL_ELEMENTS
    }

    pub(super) fn random(
        architecture: &Architecture,
        dim: usize,
        condition_dim: usize,
        seed: u64,
    ) -> Result<Self> {
        let mut network = Self::empty(dim, condition_dim);
        let split = dim / 2;
        let sizes = network.subnet_sizes(split, &architecture.hidden);
        let pairs = sizes.iter().flat_map(|sizes| sizes.windows(2));
        let weights =
            architecture.blocks * pairs.map(|pair| (pair[0] + 1) * pair[1]).sum::<usize>();
        ensure!(
            weights <= MAX_WEIGHTS,
            Config,
            "[network] describes {weights} weights; the limit is {MAX_WEIGHTS}"
        );

        for block in 0..architecture.blocks {
            let stream = &mut random::stream(seed, Purpose::InitialWeights, block);
            let subnets = [Subnet::random(&sizes[0], stream)?, Subnet::random(&sizes[1], stream)?];
            network.push_glow(split, architecture.clamp, subnets);
            network.layers.push(Layer::Mixing(Arc::new(random_orthogonal(dim, stream))));
        }
        Ok(network)
    }

    /// The layer sizes of a block's two subnets, from their inputs to their outputs.
    fn subnet_sizes(&self, split: usize, hidden: &[usize]) -> Vec<Vec<usize>> {
        let sizes = |[held, outputs]: [usize; 2]| {
            [&[held + self.context_dim()], hidden, &[outputs]].concat()
        };
        Wiring::Glow.subnet_ends(split, self.dim - split).into_iter().map(sizes).collect()
    }

    /// The same for the subnet of an autoregressive layer.
    pub(super) fn autoregressive_sizes(&self, hidden: &[usize]) -> Vec<usize> {
        [&[self.dim + self.condition_dim], hidden, &[CONTROLS * self.dim]].concat()
    }

    fn push_glow(&mut self, split: usize, clamp: f32, subnets: [Subnet; 2]) {
        let (affine, first_subnet) = (Affine::atan(clamp), self.subnets.len());
        self.subnets.extend(subnets.map(Arc::new));
        let coupling = Coupling { wiring: Wiring::Glow, split, affine, first_subnet };
        self.layers.push(Layer::Coupling(coupling));
    }

    /// The most points for one call of [`Self::apply`].
    pub(super) fn chunk_points(&self) -> usize {
        let ends = self.subnets.iter().map(|subnet| subnet.inputs().max(subnet.outputs()));
        chunk_points(self.dim, self.condition_dim).min(points_of(ends.max().unwrap_or(1)))
    }

    /// The output, and terms whose sum over the features is the log-determinant.
    pub(super) fn apply(
        &self,
        direction: Direction,
        input: &Tensor,
        condition: Option<&Tensor>,
        subnets: &mut Subnets<'_>,
    ) -> Result<(Tensor, Tensor)> {
        let embedded = self.embedding.zip(condition).map(|(index, raw)| subnets(index, raw));
        let embedded = embedded.transpose()?;
        let condition = embedded.as_ref().or(condition);
        let mut x = input.clone();
        let mut total = input.zeros_like()?;
        let count = self.layers.len();
        for step in 0..count {
            let index = if direction == Direction::Forward { step } else { count - 1 - step };
            let (y, ln_scales) = self.layers[index].apply(direction, &x, condition, subnets)?;
            x = y;
            if let Some(ln_scales) = ln_scales {
                total = (total + ln_scales)?;
            }
        }
        Ok((x, total))
    }

    /// Transforms a chunk in place, and returns each point's log-determinant.
    pub(super) fn transform(
        &self,
        direction: Direction,
        chunk: &mut Chunk,
        activations: &mut Vec<Matrix>,
    ) -> Result<Vec<f64>> {
        let (input, condition) = chunk.tensors()?;
        let subnets = &mut |index: usize, input: &Tensor| {
            let subnet = &self.subnets[index];
            if self.embedding == Some(index) && chunk.has_one_condition() {
                let output = subnet.apply_to_tensor(&input.narrow(1, 0, 1)?, activations)?;
                return Ok(output.broadcast_as((subnet.outputs(), chunk.points))?.contiguous()?);
            }
            subnet.apply_to_tensor(input, activations)
        };
        let (output, ln_scales) = self.apply(direction, &input, condition.as_ref(), subnets)?;
        ops::with_values(&output, |values| chunk.values.copy_from_slice(values))?;

        let mut ln_dets = vec![0.0; chunk.points];
        ops::with_values(&ln_scales, |values| {
            for feature in values.chunks_exact(chunk.points) {
                for (sum, &term) in ln_dets.iter_mut().zip(feature) {
                    *sum += f64::from(term);
                }
            }
        })?;
        Ok(ln_dets)
    }
}

pub(super) fn chunk_points(dim: usize, condition_dim: usize) -> usize {
    points_of(CONTROLS * dim + condition_dim)
}

fn points_of(features: usize) -> usize {
    CHUNK_POINTS.min((CANDLE_POOL_ELEMENTS - 1) / features)
}

/// A few points and their conditions as the network takes them: `[features][points]`.
pub(super) struct Chunk {
    pub points: usize,
    values: Vec<f32>,
    conditions: Vec<f32>,
}

impl Chunk {
    pub(super) fn new(network: &Network, points: usize) -> Self {
        Self {
            points,
            values: vec![0.0; network.dim * points],
            conditions: vec![0.0; network.condition_dim * points],
        }
    }

    /// From one point a row.
    pub(super) fn of_rows(
        network: &Network,
        values: ArrayView2<'_, f64>,
        conditions: ArrayView2<'_, f64>,
    ) -> Self {
        let mut chunk = Self::new(network, values.nrows());
        for point in 0..chunk.points {
            chunk.set(point, &values.row(point).to_vec(), &conditions.row(point).to_vec());
        }
        chunk
    }

    pub(super) fn set(&mut self, point: usize, values: &[f64], condition: &[f64]) {
        for (target, source) in [(&mut self.values, values), (&mut self.conditions, condition)] {
            for (feature, &value) in source.iter().enumerate() {
                target[feature * self.points + point] = value as f32;
            }
        }
    }

    pub(super) fn get(&self, point: usize, values: &mut [f64]) {
        for (feature, value) in values.iter_mut().enumerate() {
            *value = self.values[feature * self.points + point].into();
        }
    }

    fn has_one_condition(&self) -> bool {
        let mut features = self.conditions.chunks_exact(self.points);
        features.all(|values| values.iter().all(|value| *value == values[0]))
    }

    /// The values, and the conditions if there are any.
    pub(super) fn tensors(&self) -> Result<(Tensor, Option<Tensor>)> {
        let tensor = |values: &[f32]| {
            Tensor::from_slice(values, (values.len() / self.points, self.points), &Device::Cpu)
        };
        let has_conditions = !self.conditions.is_empty();
        let conditions = has_conditions.then(|| tensor(&self.conditions)).transpose()?;
        Ok((tensor(&self.values)?, conditions))
    }
}

fn random_orthogonal(dim: usize, stream: &mut Stream) -> Array2<f32> {
    let q = DMatrix::from_fn(dim, dim, |_, _| normal::draw(stream)).qr().q();
    Array2::from_shape_fn((dim, dim), |index| q[index] as f32)
}
