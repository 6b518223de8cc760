//! All that a state_dict tells of a flow: its weights, and the kind and size of each layer.

use std::sync::Arc;

use ndarray::Array2;

use super::options::Generation;
use super::source::{Origin, Source};
use crate::error::{Error, Result, ensure};
use crate::flow::coupling::Wiring;
use crate::flow::layer::{Layer, Linear};
use crate::flow::limits::MAX_DIM;
use crate::flow::subnet::Subnet;

#[derive(Default)]
pub(super) struct Blueprint {
    dim: Option<usize>,
    /// The number of values that the layers see of a condition.
    pub context_dim: Option<usize>,
    pub steps: Vec<Step>,
    pub subnets: Vec<Arc<Subnet>>,
    /// For each layer of each subnet.
    pub origins: Vec<Vec<Origin>>,
    pub embedding: Option<usize>,
    /// What the way that AllInOne blocks saved a hard permutation shows.
    pub generation: Option<Generation>,
    /// How many of old FrEIA's blocks the numbering shows to have a permutation after them.
    pub least_permutations: usize,
}

/// What becomes one layer, once the settings are known.
pub(super) enum Step {
    Coupling {
        wiring: Wiring,
        split: usize,
        first_subnet: usize,
        is_old: bool,
    },
    Masked {
        name: String,
        ranks: Vec<usize>,
        controls: usize,
        subnet: usize,
    },
    Mixing(Mixer),
    /// It is there only with `reverse_permutation`.
    Unmixing(Mixer),
    Shift(Vec<f32>),
    /// An AllInOne block's `global_scale` and `global_offset`.
    Global {
        name: String,
        raw_scales: Vec<f32>,
        shifts: Vec<f32>,
    },
    /// The place after the block of this number, where old FrEIA may have permuted.
    Unsaved(usize),
}

pub(super) enum Mixer {
    Permutation(Arc<Array2<f32>>),
    Matrix(Linear),
}

impl Blueprint {
    pub(super) fn dim(&self) -> usize {
        self.dim.unwrap_or_default()
    }

    pub(super) fn condition_dim(&self) -> usize {
        let embedded = self.embedding.map(|index| self.subnets[index].inputs());
        embedded.or(self.context_dim).unwrap_or_default()
    }

    /// Whether the embedding, or else any other subnet, has a hidden layer.
    pub(super) fn has_activation(&self, in_embedding: bool) -> bool {
        let is_meant = |index: &usize| (self.embedding == Some(*index)) == in_embedding;
        (0..self.subnets.len()).filter(is_meant).any(|index| self.subnets[index].layers.len() > 1)
    }

    pub(super) fn old_blocks(&self) -> usize {
        self.steps.iter().filter(|step| matches!(step, Step::Unsaved(_))).count()
    }

    /// Returns its index.
    pub(super) fn take_subnet(&mut self, source: &mut Source<'_>, name: &str) -> Result<usize> {
        let (subnet, origins) = source.take_perceptron(name)?;
        self.subnets.push(Arc::new(subnet));
        self.origins.push(origins);
        Ok(self.subnets.len() - 1)
    }

    /// Notes how many variables a layer has.
    pub(super) fn agree_on_dim(&mut self, name: &str, dim: usize) -> Result<()> {
        ensure!(
            (1..=MAX_DIM).contains(&dim),
            Format,
            "{name} has {dim} variables; a flow must have 1 to {MAX_DIM}"
        );
        let earlier = *self.dim.get_or_insert(dim);
        ensure!(
            dim == earlier,
            Format,
            "{name} has {dim} variables, and the layers before it {earlier}; only a plain chain is \
             supported, with no Split or Concat"
        );
        Ok(())
    }

    /// Checks that a subnet sees so many variables and the condition, and gives so many values.
    pub(super) fn agree_on_ends(
        &mut self,
        subnet: usize,
        [variables, outputs]: [usize; 2],
    ) -> Result<()> {
        let found = [self.subnets[subnet].inputs(), self.subnets[subnet].outputs()];
        let context_dim = *self.context_dim.get_or_insert(found[0].saturating_sub(variables));
        let needed = [variables + context_dim, outputs];
        ensure!(
            found == needed,
            Format,
            "the subnet of {} has {found:?} inputs and outputs where {needed:?} are needed; all \
             blocks must take the same conditions",
            self.origins[subnet][0].name
        );
        Ok(())
    }
}

impl Mixer {
    /// y[i] = x[picks[i]]. `None` unless it picks each variable once.
    pub(super) fn permutation(picks: &[usize]) -> Option<Self> {
        let dim = picks.len();
        let matrix =
            Array2::from_shape_fn((dim, dim), |(row, column)| f32::from(picks[row] == column));
        let is_whole = (0..dim).all(|variable| picks.contains(&variable));
        is_whole.then(|| Self::Permutation(Arc::new(matrix)))
    }

    /// y = matrix x.
    pub(super) fn matrix(name: &str, matrix: Array2<f32>) -> Result<Self> {
        let linear = Linear::new(matrix).ok_or_else(|| {
            Error::Format(format!("{name} is a singular matrix; check that it is the right file"))
        })?;
        Ok(Self::Matrix(linear))
    }

    pub(super) fn layer(&self) -> Layer {
        match self {
            Self::Permutation(matrix) => Layer::Mixing(Arc::clone(matrix)),
            Self::Matrix(linear) => Layer::Linear(linear.clone()),
        }
    }
}
