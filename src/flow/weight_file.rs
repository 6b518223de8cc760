//! The weight file: safetensors, with one JSON header. `docs/weight-file.md` is its specification.

use std::sync::Arc;

use candle_core::{Device, Tensor};
use candle_nn::Linear;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::autoregressive::Autoregressive;
use super::description::Description;
use super::layer::Layer;
use super::network::{CLAMPS, MAX_BLOCKS, MAX_HIDDEN_LAYERS, MAX_WIDTH, Network};
use super::ops;
use super::subnet::Subnet;
use crate::error::Result;
use crate::formats::tensor_file::{Format, Reader, Writer};

pub(super) const MAX_BYTES: usize = 2 << 30;
const FORMAT: Format = Format { name: "weight file", header_key: "exoflow.flow", version: 1 };
const GLOW_SUBNETS: [&str; 2] = ["subnet1", "subnet2"];
const LONE_SUBNET: &str = "subnet";
/// How far the product of a mixing matrix and its transpose may be from the identity.
const ORTHOGONALITY_TOLERANCE: f32 = 1e-5;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Header {
    version: u64,
    description: Description,
    layers: Vec<LayerHeader>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
enum LayerHeader {
    Glow { split: usize, clamp: f32, hidden: Vec<usize> },
    InverseAutoregressive { ranks: Vec<usize>, clamp: f32, hidden: Vec<usize> },
    Mixing,
}

pub(super) fn encode(description: &Description, network: &Network) -> Result<Vec<u8>> {
    let mut stored = Writer::default();
    let mut layers = Vec::new();
    for (index, layer) in network.layers.iter().enumerate() {
        layers.push(match layer {
            Layer::Mixing(matrix) => {
                stored.add(&mixing_name(index), matrix.shape(), &**matrix)?;
                LayerHeader::Mixing
            }
            Layer::Glow(glow) => {
                for (name, subnet) in GLOW_SUBNETS.into_iter().zip(glow.subnets) {
                    store_subnet(&mut stored, index, name, &network.subnets[subnet])?;
                }
                let hidden = hidden_widths(&network.subnets[glow.subnets[0]]);
                LayerHeader::Glow { split: glow.split, clamp: glow.clamp, hidden }
            }
            Layer::Autoregressive(Autoregressive { ranks, clamp, subnet }) => {
                store_subnet(&mut stored, index, LONE_SUBNET, &network.subnets[*subnet])?;
                let hidden = hidden_widths(&network.subnets[*subnet]);
                LayerHeader::InverseAutoregressive { ranks: ranks.clone(), clamp: *clamp, hidden }
            }
        });
    }
    let header = Header { version: FORMAT.version, description: description.clone(), layers };
    stored.finish(FORMAT, &header)
}

fn store_subnet(stored: &mut Writer, index: usize, name: &str, subnet: &Subnet) -> Result<()> {
    for (depth, linear) in subnet.to_linears()?.iter().enumerate() {
        let tensors = std::iter::once(linear.weight()).chain(linear.bias());
        for (name, tensor) in linear_names(index, name, depth).into_iter().zip(tensors) {
            ops::with_values(tensor, |values| stored.add(&name, tensor.dims(), values))??;
        }
    }
    Ok(())
}

fn hidden_widths(subnet: &Subnet) -> Vec<usize> {
    subnet.layers[1..].iter().map(|layer| layer.inputs()).collect()
}

pub(super) fn decode(bytes: &[u8]) -> Result<(Description, Network)> {
    let (header, mut tensors) = Reader::open::<Header>(FORMAT, bytes)?;
    if let Some(flaw) = header.description.flaw() {
        return Err(FORMAT.damaged(flaw));
    }
    let network = read_network(&header, &mut tensors)?;
    tensors.finish()?;
    Ok((header.description, network))
}

fn read_network(header: &Header, tensors: &mut Reader<'_>) -> Result<Network> {
    if header.layers.len() > 2 * MAX_BLOCKS {
        return Err(FORMAT.damaged(format!("it has more than {} layers", 2 * MAX_BLOCKS)));
    }
    let dim = header.description.parameters.len();
    let mut network = Network::empty(dim, header.description.feature_len());
    for (index, layer) in header.layers.iter().enumerate() {
        if !layer.is_possible(dim) {
            return Err(FORMAT.damaged(format!("layer {index} has an impossible shape or clamp")));
        }
        match *layer {
            LayerHeader::Mixing => {
                network.layers.push(Layer::Mixing(Arc::new(read_mixing(tensors, index, dim)?)));
            }
            LayerHeader::Glow { split, clamp, ref hidden } => {
                let sizes = network.subnet_sizes(split, hidden);
                let mut read =
                    |side: usize| read_subnet(tensors, index, GLOW_SUBNETS[side], &sizes[side]);
                network.push_glow(split, clamp, [read(0)?, read(1)?]);
            }
            LayerHeader::InverseAutoregressive { ref ranks, clamp, ref hidden } => {
                let sizes = network.autoregressive_sizes(hidden);
                let subnet = read_subnet(tensors, index, LONE_SUBNET, &sizes)?;
                let layer =
                    Autoregressive { ranks: ranks.clone(), clamp, subnet: network.subnets.len() };
                if !layer.is_respected_by(&subnet) {
                    return Err(FORMAT.damaged(format!("layer {index} breaks its own order")));
                }
                network.subnets.push(Arc::new(subnet));
                network.layers.push(Layer::Autoregressive(layer));
            }
        }
    }
    Ok(network)
}

impl LayerHeader {
    fn is_possible(&self, dim: usize) -> bool {
        let (fits_dim, clamp, hidden) = match self {
            Self::Mixing => return true,
            Self::Glow { split, clamp, hidden } => ((1..dim).contains(split), clamp, hidden),
            Self::InverseAutoregressive { ranks, clamp, hidden } => {
                (ranks.len() == dim && ranks.iter().all(|&rank| rank < dim), clamp, hidden)
            }
        };
        fits_dim
            && (CLAMPS[0]..=CLAMPS[1]).contains(clamp)
            && hidden.len() <= MAX_HIDDEN_LAYERS
            && hidden.iter().all(|width| (1..=MAX_WIDTH).contains(width))
    }
}

fn read_mixing(tensors: &mut Reader<'_>, index: usize, dim: usize) -> Result<Array2<f32>> {
    let name = mixing_name(index);
    let matrix = Array2::from_shape_vec((dim, dim), take(tensors, &name, &[dim, dim])?)?;
    let excess = matrix.dot(&matrix.t()) - Array2::<f32>::eye(dim);
    if excess.iter().all(|value| value.abs() <= ORTHOGONALITY_TOLERANCE) {
        Ok(matrix)
    } else {
        Err(FORMAT.damaged(format!("{name} is not orthogonal")))
    }
}

fn read_subnet(
    tensors: &mut Reader<'_>,
    index: usize,
    name: &str,
    sizes: &[usize],
) -> Result<Subnet> {
    let mut linears = Vec::new();
    for (depth, pair) in sizes.windows(2).enumerate() {
        let mut tensor = |name: &str, shape: &[usize]| -> Result<Tensor> {
            Ok(Tensor::from_vec(take(tensors, name, shape)?, shape, &Device::Cpu)?)
        };
        let [weight, bias] = linear_names(index, name, depth);
        linears.push(Linear::new(
            tensor(&weight, &[pair[1], pair[0]])?,
            Some(tensor(&bias, &[pair[1]])?),
        ));
    }
    Subnet::from_linears(&linears)
}

/// Removes a tensor, which must be finite `f32` of this shape.
fn take(tensors: &mut Reader<'_>, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
    let values: Vec<f32> = tensors.take(name, shape)?;
    if values.iter().all(|value| value.is_finite()) {
        Ok(values)
    } else {
        Err(FORMAT.damaged(format!("{name} holds a NaN or an infinity")))
    }
}

fn mixing_name(index: usize) -> String {
    format!("layers.{index}.matrix")
}

fn linear_names(index: usize, subnet: &str, depth: usize) -> [String; 2] {
    ["weight", "bias"].map(|part| format!("layers.{index}.{subnet}.{depth}.{part}"))
}
