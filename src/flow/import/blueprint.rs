//! All that a state_dict tells of a flow: its weights, and the kind and size of each layer.

use std::collections::BTreeSet;
use std::sync::Arc;

use ndarray::Array2;

use super::options::{Generation, ImportOptions};
use super::source::{Library, Origin, Source, bare};
use super::{freia, zuko};
use crate::error::{Error, Result, ensure};
use crate::flow::coupling::Wiring;
use crate::flow::layer::{Layer, Linear};
use crate::flow::network::{MAX_DIM, MAX_LAYERS, MAX_OBSERVABLES};
use crate::flow::subnet::Subnet;

#[derive(Default)]
pub(super) struct Blueprint {
    dim: Option<usize>,
    /// The number of values that the layers see of a condition.
    context_dim: Option<usize>,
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
    pub(super) fn read(source: &mut Source<'_>, options: &ImportOptions) -> Result<Self> {
        let (prefix, library) = source.find_flow(options.prefix.as_deref())?;
        let list = format!("{prefix}{}", library.list_name());
        let number = |name: &str| name.split('.').next()?.parse::<usize>().ok();
        let numbers: BTreeSet<usize> = source.under(&list).filter_map(number).collect();

        let mut blueprint = Self::default();
        // Old FrEIA gave the first numbers to the nodes of the input and the conditions.
        let first = numbers.first().copied().unwrap_or(0);
        let mut expected =
            if freia::is_old_block(source, &format!("{list}{first}")) { first } else { 0 };
        for &number in &numbers {
            if number != expected && !blueprint.explains_gap(number - expected) {
                source.doubt =
                    Some(format!("{list}{expected} saved nothing, so what it does is unknown"));
            }
            expected = number.saturating_add(1);
            let name = format!("{list}{number}");
            match library {
                Library::Freia => freia::read_layer(&mut blueprint, source, &name)?,
                Library::Zuko => zuko::read_layer(&mut blueprint, source, &name)?,
            }
            ensure!(
                blueprint.steps.len() <= MAX_LAYERS,
                Format,
                "with {name}, the flow has more than the limit of {MAX_LAYERS} layers"
            );
        }
        source.ensure_used(bare(&list), "the layers must be numbered")?;
        ensure!(
            blueprint.context_dim.is_some(),
            Format,
            "{} has no coupling block; check that it is the right file",
            bare(&list)
        );
        if library == Library::Zuko {
            zuko::read_base(source, &prefix, blueprint.dim())?;
        }

        blueprint.read_embedding(source, options.embedding.as_deref())?;
        Ok(blueprint)
    }

    /// Whether so many unsaved layers after the last one can be a permutation of old FrEIA.
    fn explains_gap(&mut self, len: usize) -> bool {
        let (Some(Step::Unsaved(block)), 1) = (self.steps.last(), len) else { return false };
        self.least_permutations = block + 1;
        true
    }

    fn read_embedding(&mut self, source: &mut Source<'_>, stated: Option<&str>) -> Result<()> {
        let context_dim = self.condition_dim();
        match stated.map(bare) {
            None if context_dim > 0 => source.ensure_no_other_network()?,
            None | Some("") => {}
            Some(name) => {
                ensure!(
                    source.has_module(name),
                    Config,
                    "import.embedding is \"{name}\", and no tensor's name starts so; remove it to \
                     be shown a name that does"
                );
                let index = self.take_subnet(source, name)?;
                let outputs = self.subnets[index].outputs();
                ensure!(
                    outputs == context_dim,
                    Config,
                    "import.embedding is \"{name}\", which gives {outputs} values; the flow takes \
                     {context_dim}, and all of them must come from it"
                );
                self.embedding = Some(index);
            }
        }
        let widest = context_dim.max(self.condition_dim());
        ensure!(
            widest <= MAX_OBSERVABLES,
            Format,
            "the flow has {widest} conditions; the limit is {MAX_OBSERVABLES}"
        );
        Ok(())
    }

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
