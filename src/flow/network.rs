//! A chain of layers with their subnets: a flow without its names and preprocessing.

use std::sync::Arc;

use candle_core::Tensor;
use nalgebra::DMatrix;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::bend::CONTROLS;
use super::chunk::Chunk;
use super::coupling::{Affine, Coupling, Wiring};
use super::direction::Direction;
use super::features::{Features, Subnets};
use super::layer::Layer;
use super::limits::{CLAMPS, MAX_BLOCKS, MAX_HIDDEN_LAYERS, MAX_WEIGHTS, MAX_WIDTH};
use super::ops;
use super::subnet::Subnet;
use crate::error::{Result, ensure};
use crate::numerics::matrix::Matrix;
use crate::numerics::normal;
use crate::numerics::random::{self, Purpose, Stream};

/// From this many elements on, candle starts a global pool of threads that a `fork` would lose.
const CANDLE_POOL_ELEMENTS: usize = 65_536;
/// Points that go through the layers together: their activations stay in the L2 cache.
const CHUNK_POINTS: usize = 256;

/// Beyond this many values, blocks learn faster from one shared summary than each from its own.
const LONGEST_BARE_CONDITION: usize = 16;
const EMBEDDING_WIDTH: usize = 256;
const SUMMARIES_PER_PARAMETER: usize = 4;
const LEAST_SUMMARIES: usize = 32;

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
    /// The widths of a perceptron that sums up the condition for all blocks; the last is its
    /// output. Empty for none. By default a long condition gets one.
    pub embedding: Option<Vec<usize>>,
}

impl Default for Architecture {
    fn default() -> Self {
        Self { blocks: 8, hidden: vec![128, 128], clamp: 2.0, embedding: None }
    }
}

impl Architecture {
    pub(crate) fn check(&self) -> Result<()> {
        let Self { blocks, hidden, clamp, embedding } = self;
        ensure!(
            (1..=MAX_BLOCKS).contains(blocks),
            Config,
            "network.blocks is {blocks}; it must be from 1 to {MAX_BLOCKS}"
        );
        let embedding = embedding.as_deref().unwrap_or_default();
        for (key, widths, least) in [("hidden", &hidden[..], 1), ("embedding", embedding, 0)] {
            ensure!(
                (least..=MAX_HIDDEN_LAYERS).contains(&widths.len())
                    && widths.iter().all(|width| (1..=MAX_WIDTH).contains(width)),
                Config,
                "network.{key} is {widths:?}; it must list {least} to {MAX_HIDDEN_LAYERS} widths from \
                 1 to {MAX_WIDTH}"
            );
        }
        let [least, most] = CLAMPS;
        ensure!(
            (least..=most).contains(clamp),
            Config,
            "network.clamp is {clamp}; it must be from {least} to {most}"
        );
        Ok(())
    }

    /// From the condition to the embedding's output, or empty if there is to be none.
    fn embedding_sizes(&self, dim: usize, condition_dim: usize) -> Vec<usize> {
        let outputs = (SUMMARIES_PER_PARAMETER * dim).max(LEAST_SUMMARIES);
        let usual = [EMBEDDING_WIDTH, EMBEDDING_WIDTH, outputs];
        let widths = match &self.embedding {
            Some(widths) if condition_dim > 0 => &widths[..],
            None if condition_dim > LONGEST_BARE_CONDITION => &usual,
            _ => &[],
        };
        if widths.is_empty() { Vec::new() } else { [&[condition_dim], widths].concat() }
    }
}

#[derive(Clone)]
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
        let embedding = architecture.embedding_sizes(dim, condition_dim);
        let context_dim = embedding.last().copied().unwrap_or(condition_dim);
        let sizes = subnet_sizes([split, dim - split], context_dim, &architecture.hidden);
        let count =
            |sizes: &Vec<usize>| sizes.windows(2).map(|it| (it[0] + 1) * it[1]).sum::<usize>();
        let weights =
            architecture.blocks * sizes.iter().map(count).sum::<usize>() + count(&embedding);
        ensure!(
            weights <= MAX_WEIGHTS,
            Config,
            "[network] describes {weights} weights; the limit is {MAX_WEIGHTS}"
        );

        if !embedding.is_empty() {
            let stream = &mut random::stream(seed, Purpose::InitialWeights, MAX_BLOCKS);
            network.subnets.push(Arc::new(Subnet::random_throughout(&embedding, stream)?));
            network.embedding = Some(0);
        }
        for block in 0..architecture.blocks {
            let stream = &mut random::stream(seed, Purpose::InitialWeights, block);
            let subnets = [Subnet::random(&sizes[0], stream)?, Subnet::random(&sizes[1], stream)?];
            network.push_glow(split, architecture.clamp, subnets);
            network.layers.push(Layer::Mixing(Arc::new(random_orthogonal(dim, stream))));
        }
        Ok(network)
    }

    /// The layer sizes of an autoregressive layer's subnet, from its inputs to its outputs.
    pub(super) fn autoregressive_sizes(&self, hidden: &[usize]) -> Vec<usize> {
        [&[self.dim + self.condition_dim], hidden, &[CONTROLS * self.dim]].concat()
    }

    fn push_glow(&mut self, split: usize, clamp: f32, subnets: [Subnet; 2]) {
        let (affine, first_subnet) = (Affine::atan(clamp), self.subnets.len());
        self.subnets.extend(subnets.map(Arc::new));
        let coupling = Coupling { wiring: Wiring::Glow, split, affine, first_subnet };
        self.layers.push(Layer::Coupling(coupling));
    }

    /// Room for so many points, each with its own condition.
    pub(super) fn chunk(&self, points: usize) -> Chunk {
        Chunk::new([self.dim, self.condition_dim], points, points)
    }

    /// The most points for one call of [`Self::apply`].
    pub(super) fn chunk_points(&self) -> usize {
        let subnets = self.subnets.iter().enumerate();
        let in_layers = subnets.filter(|(index, _)| self.embedding != Some(*index));
        let ends = in_layers.map(|(_, subnet)| subnet.inputs().max(subnet.outputs()));
        chunk_points(self.dim, self.context_dim()).min(points_of(ends.max().unwrap_or(1)))
    }

    /// The output, and terms whose sum over the features is the log-determinant. `context` is the
    /// condition, after any embedding. That runs outside candle, which would cut a spectrum's
    /// chunks to a few points.
    pub(super) fn apply<F: Features>(
        &self,
        direction: Direction,
        input: &F,
        context: Option<&F>,
        subnets: &mut Subnets<'_, F>,
    ) -> Result<(F, F)> {
        let mut x = input.clone();
        let mut total = input.filled(0.0)?;
        let count = self.layers.len();
        for step in 0..count {
            let index = if direction == Direction::Forward { step } else { count - 1 - step };
            let (y, ln_scales) = self.layers[index].apply(direction, &x, context, subnets)?;
            x = y;
            if let Some(ln_scales) = ln_scales {
                total = total.plus(&ln_scales)?;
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
        let (input, context) = chunk.tensors(self.embed(chunk, activations)?.as_deref())?;
        let subnets = &mut |index: usize, input: &Tensor| {
            self.subnets[index].apply_to_tensor(input, activations)
        };
        let (output, ln_scales) = self.apply(direction, &input, context.as_ref(), subnets)?;
        ops::with_values(&output, |values| chunk.values.copy_from_slice(values))?;
        Ok(ops::with_values(&ln_scales, |terms| chunk.sum_features(terms))?)
    }

    /// What the embedding makes of a chunk's conditions, if there is one.
    pub(super) fn embed(
        &self,
        chunk: &Chunk,
        activations: &mut Vec<Matrix>,
    ) -> Result<Option<Vec<f32>>> {
        let embedding = self.embedding.map(|index| &self.subnets[index]);
        embedding.map(|it| it.apply(&chunk.conditions, activations)).transpose()
    }
}

/// Their sum over the features is a point's loss, |z|^2 / 2 - ln |det dz/dx|.
pub(super) fn loss_terms<F: Features>(z: &F, ln_scales: &F) -> Result<F> {
    z.times(z)?.scaled(0.5)?.minus(ln_scales)
}

/// The layer sizes of a block's two subnets, from their inputs to their outputs.
fn subnet_sizes(
    [first, second]: [usize; 2],
    context_dim: usize,
    hidden: &[usize],
) -> Vec<Vec<usize>> {
    let sizes = |[held, outputs]: [usize; 2]| [&[held + context_dim], hidden, &[outputs]].concat();
    Wiring::Glow.subnet_ends(first, second).into_iter().map(sizes).collect()
}

pub(super) fn chunk_points(dim: usize, condition_dim: usize) -> usize {
    points_of(CONTROLS * dim + condition_dim)
}

fn points_of(features: usize) -> usize {
    CHUNK_POINTS.min((CANDLE_POOL_ELEMENTS - 1) / features)
}

fn random_orthogonal(dim: usize, stream: &mut Stream) -> Array2<f32> {
    let q = DMatrix::from_fn(dim, dim, |_, _| normal::draw(stream)).qr().q();
    Array2::from_shape_fn((dim, dim), |index| q[index] as f32)
}
