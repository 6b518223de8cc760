//! The weight file: safetensors, with one JSON header. `docs/weight-file.md` is its specification.

use std::sync::Arc;

use candle_core::{Device, Tensor};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::activation::Activation;
use super::autoregressive::Autoregressive;
use super::coupling::{Affine, Coupling, Wiring};
use super::description::Description;
use super::layer::{Layer, Linear, Rescaling};
use super::limits::{MAX_HIDDEN_LAYERS, MAX_LAYERS, MAX_OBSERVABLES, MAX_WIDTH};
use super::masked::{Masked, Univariate};
use super::network::Network;
use super::ops;
use super::preprocess::ParameterMap;
use super::subnet::Subnet;
use crate::error::{Error, Result};
use crate::formats::header_keys;
use crate::formats::tensor_file::{Format, Reader, Writer};

pub(crate) const MAX_BYTES: usize = 2 << 30;
const FORMAT: Format = Format { name: "weight file", header_key: header_keys::WEIGHTS, version: 2 };
const LONE_SUBNET: &str = "subnet";
const EMBEDDING: &str = "embedding";
const MATRIX: &str = "matrix";
const RESCALING_TENSORS: [&str; 2] = ["ln_scales", "shifts"];
/// How far the product of a mixing matrix and its transpose may be from the identity.
const ORTHOGONALITY_TOLERANCE: f32 = 1e-5;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Header {
    version: u64,
    description: Description,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    embedding: Option<EmbeddingHeader>,
    layers: Vec<LayerHeader>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct EmbeddingHeader {
    outputs: usize,
    subnet: SubnetHeader,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SubnetHeader {
    hidden: Vec<usize>,
    activation: Activation,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
enum LayerHeader {
    /// Short for the coupling that exoflow trains.
    Glow {
        split: usize,
        clamp: f32,
        hidden: Vec<usize>,
    },
    Coupling {
        wiring: Wiring,
        split: usize,
        affine: Affine,
        subnets: Vec<SubnetHeader>,
    },
    InverseAutoregressive {
        ranks: Vec<usize>,
        clamp: f32,
        hidden: Vec<usize>,
    },
    MaskedAutoregressive {
        ranks: Vec<usize>,
        map: Univariate,
        subnet: SubnetHeader,
    },
    Mixing,
    Linear,
    Rescaling,
}

impl SubnetHeader {
    fn relu(hidden: &[usize]) -> Self {
        Self { hidden: hidden.to_vec(), activation: Activation::Relu }
    }

    fn is_possible(&self) -> bool {
        self.activation.is_valid()
            && self.hidden.len() <= MAX_HIDDEN_LAYERS
            && self.hidden.iter().all(|width| (1..=MAX_WIDTH).contains(width))
    }
}

pub(super) fn encode(description: &Description, network: &Network) -> Result<Vec<u8>> {
    let mut stored = Writer::default();
    let mut embedding = None;
    if let Some(subnet) = network.embedding.map(|index| &network.subnets[index]) {
        let header = store_subnet(&mut stored, EMBEDDING, subnet)?;
        embedding = Some(EmbeddingHeader { outputs: subnet.outputs(), subnet: header });
    }
    let layers = (0..network.layers.len()).map(|index| store_layer(&mut stored, network, index));
    let layers = layers.collect::<Result<_>>()?;
    let description = description.clone();
    // A file that needs nothing of version 2 stays open to the releases that read only 1.
    let has_bounds = match &description.parameter_map {
        ParameterMap::Scaled(scalings) => scalings.iter().any(|it| it.bounds.is_some()),
        _ => false,
    };
    let version = if description.has_sigmas() || has_bounds { FORMAT.version } else { 1 };
    stored.finish(FORMAT, &Header { version, description, embedding, layers })
}

fn store_layer(stored: &mut Writer<'_>, network: &Network, index: usize) -> Result<LayerHeader> {
    let mut store = |name: &str, subnet: usize| {
        store_subnet(stored, &in_layer(index, name), &network.subnets[subnet])
    };
    Ok(match network.layers[index] {
        Layer::Coupling(Coupling { wiring, split, affine, first_subnet }) => {
            let named = wiring.subnet_names().iter().zip(first_subnet..);
            let subnets = named.map(|(name, subnet)| store(name, subnet));
            let subnets = subnets.collect::<Result<Vec<_>>>()?;
            let (clamp, hidden) = (affine.clamp, subnets[0].hidden.clone());
            let are_plain = subnets.iter().all(|subnet| *subnet == SubnetHeader::relu(&hidden));
            if wiring == Wiring::Glow && affine == Affine::atan(clamp) && are_plain {
                LayerHeader::Glow { split, clamp, hidden }
            } else {
                LayerHeader::Coupling { wiring, split, affine, subnets }
            }
        }
        Layer::Autoregressive(Autoregressive { ref ranks, clamp, subnet }) => {
            let hidden = store(LONE_SUBNET, subnet)?.hidden;
            LayerHeader::InverseAutoregressive { ranks: ranks.clone(), clamp, hidden }
        }
        Layer::Masked(Masked { ref ranks, map, subnet, .. }) => {
            let subnet = store(LONE_SUBNET, subnet)?;
            LayerHeader::MaskedAutoregressive { ranks: ranks.clone(), map, subnet }
        }
        Layer::Mixing(ref matrix) => {
            stored.add(&in_layer(index, MATRIX), matrix.shape(), &**matrix)?;
            LayerHeader::Mixing
        }
        Layer::Linear(Linear { ref matrix, .. }) => {
            stored.add(&in_layer(index, MATRIX), matrix.shape(), &**matrix)?;
            LayerHeader::Linear
        }
        Layer::Rescaling(Rescaling { ref ln_scales, ref shifts }) => {
            for (name, tensor) in RESCALING_TENSORS.into_iter().zip([ln_scales, shifts]) {
                let name = in_layer(index, name);
                ops::with_values(tensor, |values| stored.add(&name, &[values.len()], values))??;
            }
            LayerHeader::Rescaling
        }
    })
}

fn store_subnet(stored: &mut Writer<'_>, name: &str, subnet: &Subnet) -> Result<SubnetHeader> {
    for (depth, linear) in subnet.to_linears()?.iter().enumerate() {
        let tensors = std::iter::once(linear.weight()).chain(linear.bias());
        for (name, tensor) in linear_names(name, depth).into_iter().zip(tensors) {
            ops::with_values(tensor, |values| stored.add(&name, tensor.dims(), values))??;
        }
    }
    let hidden = subnet.layers[1..].iter().map(|layer| layer.inputs()).collect();
    Ok(SubnetHeader { hidden, activation: subnet.activation })
}

pub(super) fn decode(bytes: &[u8]) -> Result<(Description, Network)> {
    let (header, tensors) = Reader::open::<Header>(FORMAT, bytes)?;
    let Header { description, embedding, layers, .. } = header;
    if let Some(flaw) = description.flaw() {
        return Err(FORMAT.damaged(flaw));
    }
    if layers.len() > MAX_LAYERS {
        return Err(FORMAT.damaged(format!("it has more than {MAX_LAYERS} layers")));
    }
    let network = Network::empty(description.parameters.len(), description.feature_len());
    let mut decoder = Decoder { tensors, network };
    if let Some(embedding) = embedding {
        decoder.embedding(&embedding)?;
    }
    for layer in &layers {
        decoder.layer(layer)?;
    }
    decoder.tensors.finish()?;
    Ok((description, decoder.network))
}

/// Moves a file's tensors into a network.
struct Decoder<'a> {
    tensors: Reader<'a>,
    network: Network,
}

impl Decoder<'_> {
    fn embedding(&mut self, header: &EmbeddingHeader) -> Result<()> {
        let ends = [self.network.condition_dim, header.outputs];
        if !header.subnet.is_possible() || ends.contains(&0) || header.outputs > MAX_OBSERVABLES {
            return Err(FORMAT.damaged("its embedding has an impossible shape"));
        }
        self.network.embedding = Some(self.subnet(EMBEDDING, ends, &header.subnet)?);
        Ok(())
    }

    fn layer(&mut self, header: &LayerHeader) -> Result<()> {
        let (dim, index) = (self.network.dim, self.network.layers.len());
        let layer = match *header {
            LayerHeader::Glow { split, clamp, ref hidden } => {
                let subnets = [SubnetHeader::relu(hidden), SubnetHeader::relu(hidden)];
                self.coupling(Wiring::Glow, split, Affine::atan(clamp), &subnets)?
            }
            LayerHeader::Coupling { wiring, split, affine, ref subnets } => {
                self.coupling(wiring, split, affine, subnets)?
            }
            LayerHeader::InverseAutoregressive { ref ranks, clamp, ref hidden } => {
                self.ensure_possible(
                    self.network.accepts_ranks(ranks) && Affine::atan(clamp).is_valid(),
                )?;
                let ends = [dim, super::bend::CONTROLS * dim];
                let subnet = self.layer_subnet(LONE_SUBNET, ends, &SubnetHeader::relu(hidden))?;
                let layer = Autoregressive { ranks: ranks.clone(), clamp, subnet };
                let is_ordered = layer.is_respected_by(&self.network.subnets[subnet]);
                self.ordered(is_ordered.then_some(Layer::Autoregressive(layer)))?
            }
            LayerHeader::MaskedAutoregressive { ref ranks, map, ref subnet } => {
                self.ensure_possible(self.network.accepts_ranks(ranks) && map.is_valid())?;
                let subnet = self.layer_subnet(LONE_SUBNET, [dim, map.controls() * dim], subnet)?;
                let layer = Masked::new(ranks, map, subnet, &self.network.subnets[subnet])?;
                self.ordered(layer.map(Layer::Masked))?
            }
            LayerHeader::Mixing => {
                let matrix = self.matrix()?;
                let excess = matrix.dot(&matrix.t()) - Array2::<f32>::eye(dim);
                if !excess.iter().all(|value| value.abs() <= ORTHOGONALITY_TOLERANCE) {
                    return Err(self.damaged("has a matrix that is not orthogonal"));
                }
                Layer::Mixing(Arc::new(matrix))
            }
            LayerHeader::Linear => {
                let layer = Linear::new(self.matrix()?);
                Layer::Linear(layer.ok_or_else(|| self.damaged("has a singular matrix"))?)
            }
            LayerHeader::Rescaling => {
                let [ln_scales, shifts] =
                    RESCALING_TENSORS.map(|name| self.take(&in_layer(index, name), &[dim]));
                Layer::Rescaling(Rescaling::new(&ln_scales?, &shifts?)?)
            }
        };
        self.network.layers.push(layer);
        Ok(())
    }

    fn coupling(
        &mut self,
        wiring: Wiring,
        split: usize,
        affine: Affine,
        subnets: &[SubnetHeader],
    ) -> Result<Layer> {
        let (dim, names) = (self.network.dim, wiring.subnet_names());
        let is_possible = (1..dim).contains(&split) && affine.is_valid();
        self.ensure_possible(is_possible && subnets.len() == names.len())?;
        let first_subnet = self.network.subnets.len();
        let all_ends = wiring.subnet_ends(split, dim - split);
        for ((name, ends), header) in names.iter().zip(all_ends).zip(subnets) {
            self.layer_subnet(name, ends, header)?;
        }
        Ok(Layer::Coupling(Coupling { wiring, split, affine, first_subnet }))
    }

    /// A subnet that sees some variables and the condition.
    fn layer_subnet(
        &mut self,
        name: &str,
        [variables, outputs]: [usize; 2],
        header: &SubnetHeader,
    ) -> Result<usize> {
        self.ensure_possible(header.is_possible() && Network::accepts_features(outputs))?;
        let ends = [variables + self.network.context_dim(), outputs];
        self.subnet(&in_layer(self.network.layers.len(), name), ends, header)
    }

    /// Adds a subnet to the network, and returns its index.
    fn subnet(
        &mut self,
        name: &str,
        [inputs, outputs]: [usize; 2],
        header: &SubnetHeader,
    ) -> Result<usize> {
        let sizes = [&[inputs], &header.hidden[..], &[outputs]].concat();
        let mut linears = Vec::new();
        for (depth, pair) in sizes.windows(2).enumerate() {
            let mut tensor = |name: &str, shape: &[usize]| -> Result<Tensor> {
                Ok(Tensor::from_vec(self.take(name, shape)?, shape, &Device::Cpu)?)
            };
            let [weight, bias] = linear_names(name, depth);
            linears.push(candle_nn::Linear::new(
                tensor(&weight, &[pair[1], pair[0]])?,
                Some(tensor(&bias, &[pair[1]])?),
            ));
        }
        self.network.subnets.push(Arc::new(Subnet::from_linears(&linears, header.activation)?));
        Ok(self.network.subnets.len() - 1)
    }

    fn matrix(&mut self) -> Result<Array2<f32>> {
        let dim = self.network.dim;
        let values = self.take(&in_layer(self.network.layers.len(), MATRIX), &[dim, dim])?;
        Ok(Array2::from_shape_vec((dim, dim), values)?)
    }

    /// Removes a tensor, which must be finite `f32` of this shape.
    fn take(&mut self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let values: Vec<f32> = self.tensors.take(name, shape)?;
        if values.iter().all(|value| value.is_finite()) {
            Ok(values)
        } else {
            Err(FORMAT.damaged(format!("{name} holds a NaN or an infinity")))
        }
    }

    fn ensure_possible(&self, is_possible: bool) -> Result<()> {
        if is_possible { Ok(()) } else { Err(self.damaged("has an impossible shape or clamp")) }
    }

    fn ordered(&self, layer: Option<Layer>) -> Result<Layer> {
        layer.ok_or_else(|| self.damaged("breaks its own order"))
    }

    /// Blames the layer that is being read.
    fn damaged(&self, flaw: &str) -> Error {
        FORMAT.damaged(format!("layer {} {flaw}", self.network.layers.len()))
    }
}

fn in_layer(index: usize, name: &str) -> String {
    format!("layers.{index}.{name}")
}

fn linear_names(subnet: &str, depth: usize) -> [String; 2] {
    ["weight", "bias"].map(|part| format!("{subnet}.{depth}.{part}"))
}
