//! The tensors of a file, as they are taken one by one to make a flow.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::{Error, Result, ensure};
use crate::flow::Activation;
use crate::flow::limits::{MAX_HIDDEN_LAYERS, MAX_WEIGHTS, MAX_WIDTH};
use crate::flow::network::Network;
use crate::flow::subnet::{Dense, Subnet};
use crate::formats::state_dict::Tensor;
use crate::numerics::matrix::View;

/// The most names that a message lists.
const NAMES_SHOWN: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Library {
    Freia,
    Zuko,
}

pub(super) struct Source<'a> {
    tensors: BTreeMap<String, Tensor<'a>>,
    /// Tensors can share their storage, so the file's size does not bound this.
    values_taken: usize,
    /// Why the names alone do not tell how the model was put together, if they do not.
    pub doubt: Option<String>,
}

/// Where one layer of a subnet came from.
pub(super) struct Origin {
    /// That of its module.
    pub name: String,
    pub has_bias: bool,
    /// zuko's weights count only where this is 1.
    pub mask: Option<Vec<f32>>,
}

impl Library {
    /// What comes before a layer's number.
    pub(super) fn list_name(self) -> &'static str {
        match self {
            Self::Freia => "module_list.",
            Self::Zuko => "transform.transforms.",
        }
    }

    /// The library and the prefix, if the name is one of a flow's.
    fn of(name: &str) -> Option<(&str, Self)> {
        [Self::Freia, Self::Zuko].into_iter().find_map(|library| {
            let (prefix, _) = name.split_once(library.list_name())?;
            (prefix.is_empty() || prefix.ends_with('.')).then_some((prefix, library))
        })
    }
}

impl<'a> Source<'a> {
    pub(super) fn new(tensors: BTreeMap<String, Tensor<'a>>) -> Self {
        Self { tensors, values_taken: 0, doubt: None }
    }

    /// The flow's prefix, which is empty or ends in a dot.
    pub(super) fn find_flow(&self, stated: Option<&str>) -> Result<(String, Library)> {
        let flows: BTreeSet<_> = self.tensors.keys().filter_map(|name| Library::of(name)).collect();
        ensure!(
            !flows.is_empty(),
            Format,
            "no tensor is named as FrEIA or zuko name theirs (module_list.0... or \
             transform.transforms.0...), and only their flows can be imported; it holds {}. A file \
             that exoflow saved is loaded, not imported",
            listed(self.tensors.keys().map(String::as_str))
        );
        let is_stated = |prefix: &str| stated.is_none_or(|stated| bare(stated) == bare(prefix));
        let choices = listed(flows.iter().map(|(prefix, _)| bare(prefix)));
        let matches: Vec<_> = flows.iter().filter(|(prefix, _)| is_stated(prefix)).collect();
        match (&matches[..], stated) {
            ([(prefix, library)], _) => Ok(((*prefix).to_owned(), *library)),
            (_, Some(stated)) => Err(Error::Config(format!(
                "import.prefix is \"{stated}\"; the file has flows at {choices}"
            ))),
            (_, None) => Err(Error::Config(format!(
                "it holds flows at {choices}; choose one in the config:\n[import]\nprefix = \"{}\"",
                bare(matches[0].0)
            ))),
        }
    }

    /// Refuses to overlook a network beside the flow, since it may prepare the conditions.
    pub(super) fn ensure_no_other_network(&self) -> Result<()> {
        let others = self.tensors.keys().filter(|name| Library::of(name).is_none());
        let mut modules = others.filter_map(|name| name.strip_suffix(".weight"));
        let Some(module) = modules.next() else { return Ok(()) };
        let network = module.rsplit_once('.').map_or(module, |(network, _)| network);
        Err(Error::Config(format!(
            "it holds {module}.weight beside the flow; say in the config whether that network \
             prepares the conditions:\n[import]\nembedding = \"{network}\"  # or \"\" if none does"
        )))
    }

    /// The names that start so, without that start.
    pub(super) fn under<'s>(&'s self, start: &'s str) -> impl Iterator<Item = &'s str> {
        let names = self.tensors.range(start.to_owned()..).map(|(name, _)| name);
        names.map_while(move |name| name.strip_prefix(start))
    }

    pub(super) fn has_module(&self, module: &str) -> bool {
        self.under(&format!("{module}.")).next().is_some()
    }

    pub(super) fn shape(&self, name: &str) -> Option<&[usize]> {
        self.tensors.get(name).map(|tensor| &tensor.shape[..])
    }

    pub(super) fn discard(&mut self, name: &str) {
        self.tensors.remove(name);
    }

    /// Removes a tensor, which must have this shape.
    pub(super) fn take(&mut self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let tensor = self.tensors.remove(name).ok_or_else(|| {
            Error::Format(format!("it lacks the tensor {name}; save the whole state_dict"))
        })?;
        ensure!(
            tensor.shape == shape,
            Format,
            "{name} has the shape {:?} where {shape:?} is needed; only a plain chain of layers \
             over vectors is supported",
            tensor.shape
        );
        self.values_taken = self.values_taken.saturating_add(tensor.count());
        ensure!(
            self.values_taken <= MAX_WEIGHTS,
            Format,
            "with {name}, the flow has more than the limit of {MAX_WEIGHTS} weights"
        );
        tensor.values(name)
    }

    pub(super) fn take_if_present(
        &mut self,
        name: &str,
        shape: &[usize],
    ) -> Result<Option<Vec<f32>>> {
        self.tensors.contains_key(name).then(|| self.take(name, shape)).transpose()
    }

    /// Refuses what is left of a module.
    pub(super) fn ensure_used(&self, module: &str, supported: &str) -> Result<()> {
        ensure!(
            !self.has_module(module),
            Format,
            "{module} has {}, which is not supported; {supported}",
            listed(self.under(&format!("{module}.")))
        );
        Ok(())
    }

    /// Removes a multilayer perceptron. Its activation is still to be set.
    pub(super) fn take_perceptron(&mut self, module: &str) -> Result<(Subnet, Vec<Origin>)> {
        const SUPPORTED: &str = "a subnet must be linear layers with an activation between them";
        let start = format!("{module}.");
        let weights = self.under(&start).filter_map(|name| name.strip_suffix("weight"));
        let mut places: Vec<String> = weights.map(|place| bare(place).to_owned()).collect();
        ensure!(
            (1..=MAX_HIDDEN_LAYERS + 1).contains(&places.len()),
            Format,
            "{module} has {} layers with weights; it must have 1 to {}",
            places.len(),
            MAX_HIDDEN_LAYERS + 1
        );
        places.sort_by_cached_key(|place| with_numbers_aligned(place));
        if !is_sequential(&places) {
            let places = listed(places.iter().map(String::as_str));
            self.doubt =
                Some(format!("{module}, with the layers {places}, is no plain nn.Sequential"));
        }

        let (mut layers, mut origins) = (Vec::new(), Vec::new());
        for place in places {
            let name = bare(&format!("{module}.{place}")).to_owned();
            let (layer, origin) = self.take_linear(name, layers.last().map(Dense::outputs))?;
            layers.push(layer);
            origins.push(origin);
        }
        self.ensure_used(module, SUPPORTED)?;
        Ok((Subnet { layers, activation: Activation::Relu }, origins))
    }

    /// `earlier_outputs` are those of the layer before, which was then a hidden one.
    fn take_linear(
        &mut self,
        name: String,
        earlier_outputs: Option<usize>,
    ) -> Result<(Dense, Origin)> {
        let weight = format!("{name}.weight");
        let shape = self.shape(&weight).unwrap_or_default();
        let &[outputs, inputs] = shape else {
            return Err(Error::Format(format!(
                "{weight} has the shape {shape:?}, so it is no nn.Linear; convolutions, \
                 normalisation layers and PReLU are not supported"
            )));
        };
        let is_narrow = |len: usize| len > 0 && Network::accepts_features(len);
        ensure!(
            is_narrow(inputs)
                && is_narrow(outputs)
                && earlier_outputs.is_none_or(|it| it <= MAX_WIDTH),
            Format,
            "{weight} has the shape {shape:?}; a hidden layer must have 1 to {MAX_WIDTH} units"
        );

        let shape = [outputs, earlier_outputs.unwrap_or(inputs)];
        let mut weights = self.take(&weight, &shape)?;
        let mask = self.take_if_present(&format!("{name}.mask"), &shape)?;
        ensure!(
            mask.iter().flatten().all(|kept| [0.0, 1.0].contains(kept)),
            Format,
            "{name}.mask holds more than zeros and ones; check that it is the right file"
        );
        weights.iter_mut().zip(mask.iter().flatten()).for_each(|(weight, kept)| *weight *= kept);
        let bias = self.take_if_present(&format!("{name}.bias"), &[outputs])?;

        let mut layer = Dense::zeros(inputs, outputs)?;
        layer.weights.assign(View::of(&weights, inputs).transposed())?;
        if let Some(bias) = &bias {
            layer.bias.assign(View::of(bias, outputs))?;
        }
        Ok((layer, Origin { name, has_bias: bias.is_some(), mask }))
    }
}

/// The values as whole numbers, if each is one and is below their count.
pub(super) fn indices(values: &[f32]) -> Option<Vec<usize>> {
    let index =
        |&value: &f32| Some(value as usize).filter(|&it| it as f32 == value && it < values.len());
    values.iter().map(index).collect()
}

/// Whether the places are numbers from 0, with a gap for an activation after each.
fn is_sequential(places: &[String]) -> bool {
    let numbers: Option<Vec<usize>> = places.iter().map(|place| place.parse().ok()).collect();
    let has_gaps = |numbers: &[usize]| numbers.is_sorted_by(|a, b| a.saturating_add(1) < *b);
    numbers.is_some_and(|numbers| numbers[0] == 0 && has_gaps(&numbers))
}

/// A key by which "fc10" comes after "fc9".
fn with_numbers_aligned(name: &str) -> Vec<(usize, Vec<u8>)> {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { 0 }, run.to_vec())).collect()
}

pub(super) fn bare(prefix: &str) -> &str {
    prefix.trim_end_matches('.')
}

fn listed<'a>(mut names: impl Iterator<Item = &'a str>) -> String {
    let shown: Vec<String> =
        names.by_ref().take(NAMES_SHOWN).map(|name| format!("\"{name}\"")).collect();
    shown.join(", ") + if names.next().is_some() { " and more" } else { "" }
}
