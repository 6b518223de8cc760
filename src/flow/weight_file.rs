//! The weight file: safetensors, with one JSON header. `docs/weight-file.md` is its specification.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::sync::Arc;

use candle_core::{Device, Tensor};
use candle_nn::Linear;
use ndarray::Array2;
use safetensors::tensor::{Metadata, TensorInfo, TensorView};
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

use super::description::Description;
use super::layer::Layer;
use super::network::{CLAMPS, MAX_BLOCKS, MAX_HIDDEN_LAYERS, MAX_WIDTH, Network};
use super::ops;
use super::subnet::Subnet;
use crate::error::{Error, Result, ensure};
use crate::numerics::memory;

pub(super) const MAX_BYTES: usize = 2 << 30;
/// Any addition to the format raises it, so that an older release names the cause.
const VERSION: u64 = 1;
const HEADER_KEY: &str = "exoflow.flow";
const CHECKSUM_KEY: &str = "checksum";
/// How far the product of a mixing matrix and its transpose may be from the identity.
const ORTHOGONALITY_TOLERANCE: f32 = 1e-5;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Header {
    version: u64,
    description: Description,
    layers: Vec<LayerHeader>,
}

/// Read first, since a later version's header need not parse as this one's.
#[derive(Deserialize)]
struct Versioned {
    version: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
enum LayerHeader {
    Glow { split: usize, clamp: f32, hidden: Vec<usize> },
    Mixing,
}

/// By name, which is the order of the checksum.
type Tensors<'a> = BTreeMap<String, TensorView<'a>>;

pub(super) fn encode(description: &Description, network: &Network) -> Result<Vec<u8>> {
    let mut stored = Vec::new();
    let mut store = |name: String, shape: &[usize], values: &[f32]| -> Result<()> {
        let bytes = memory::collected(values.iter().map(|value| value.to_le_bytes()), "weights")?;
        stored.push((name, shape.to_vec(), bytes.into_flattened()));
        Ok(())
    };
    let mut layers = Vec::new();
    for (index, layer) in network.layers.iter().enumerate() {
        layers.push(match layer {
            Layer::Mixing(matrix) => {
                store(mixing_name(index), matrix.shape(), &matrix.flatten().to_vec())?;
                LayerHeader::Mixing
            }
            Layer::Glow(glow) => {
                for (side, subnet) in glow.subnets.into_iter().enumerate() {
                    for (depth, linear) in network.subnets[subnet].to_linears()?.iter().enumerate()
                    {
                        let tensors = std::iter::once(linear.weight()).chain(linear.bias());
                        for (name, tensor) in
                            linear_names(index, side, depth).into_iter().zip(tensors)
                        {
                            ops::with_values(tensor, |values| store(name, tensor.dims(), values))??;
                        }
                    }
                }
                let inner_layers = &network.subnets[glow.subnets[0]].layers[1..];
                let hidden = inner_layers.iter().map(|layer| layer.inputs()).collect();
                LayerHeader::Glow { split: glow.split, clamp: glow.clamp, hidden }
            }
        });
    }
    let header = Header { version: VERSION, description: description.clone(), layers };
    serialise(&serde_json::to_string(&header).map_err(internal)?, stored)
}

/// Lays the file out here, because the safetensors crate would abort if its buffer did not fit.
fn serialise(header: &str, mut stored: Vec<(String, Vec<usize>, Vec<u8>)>) -> Result<Vec<u8>> {
    stored.sort_by(|first, second| first.0.cmp(&second.0));
    let sum = checksum(header, stored.iter().map(|(.., bytes)| bytes.as_slice()));
    stored.push((CHECKSUM_KEY.into(), vec![sum.len()], sum.into()));

    let (mut places, mut data_len) = (Vec::new(), 0);
    for (name, shape, bytes) in &stored {
        let dtype = if name == CHECKSUM_KEY { Dtype::U8 } else { Dtype::F32 };
        let data_offsets = (data_len, data_len + bytes.len());
        places.push((name.clone(), TensorInfo { dtype, shape: shape.clone(), data_offsets }));
        data_len += bytes.len();
    }
    let metadata = HashMap::from([(HEADER_KEY.to_owned(), header.to_owned())]);
    let contents = Metadata::new(Some(metadata), places).map_err(internal)?;
    let mut contents = serde_json::to_vec(&contents).map_err(internal)?;
    contents.resize(contents.len().next_multiple_of(size_of::<u64>()), b' ');

    let mut file = (contents.len() as u64).to_le_bytes().to_vec();
    memory::reserve(&mut file, contents.len() + data_len, "the weight file")?;
    file.extend(contents);
    file.extend(stored.iter().flat_map(|(.., bytes)| bytes));
    Ok(file)
}

pub(super) fn decode(bytes: &[u8]) -> Result<(Description, Network)> {
    let unreadable = |cause| {
        Error::Format(format!(
            "not a whole safetensors file ({cause}); check that it is a weight file and was copied \
             completely"
        ))
    };
    let (_, contents) = SafeTensors::read_metadata(bytes).map_err(unreadable)?;
    let text = contents.metadata().as_ref().and_then(|metadata| metadata.get(HEADER_KEY));
    let text = text.ok_or_else(|| {
        Error::Format(format!(
            "a safetensors file without the \"{HEADER_KEY}\" header; load a file that exoflow saved"
        ))
    })?;
    let Versioned { version } = serde_json::from_str(text).map_err(damaged)?;
    ensure!(
        version == VERSION,
        Format,
        "the weight file has format version {version}, and this exoflow reads version {VERSION}; \
         use the release that wrote it, or a later one"
    );

    let mut tensors: Tensors<'_> =
        SafeTensors::deserialize(bytes).map_err(unreadable)?.tensors().into_iter().collect();
    let stated_sum = tensors.remove(CHECKSUM_KEY);
    if stated_sum
        .is_none_or(|sum| sum.data() != checksum(text, tensors.values().map(TensorView::data)))
    {
        return Err(damaged("its checksum does not match"));
    }
    let header: Header = serde_json::from_str(text).map_err(damaged)?;
    if let Some(flaw) = header.description.flaw() {
        return Err(damaged(flaw));
    }
    let network = read_network(&header, &mut tensors)?;
    match tensors.keys().next() {
        Some(name) => Err(damaged(format!("no layer uses the tensor {name}"))),
        None => Ok((header.description, network)),
    }
}

fn read_network(header: &Header, tensors: &mut Tensors<'_>) -> Result<Network> {
    if header.layers.len() > 2 * MAX_BLOCKS {
        return Err(damaged(format!("it has more than {} layers", 2 * MAX_BLOCKS)));
    }
    let dim = header.description.parameters.len();
    let mut network = Network::empty(dim, header.description.feature_len());
    for (index, layer) in header.layers.iter().enumerate() {
        let &LayerHeader::Glow { split, clamp, ref hidden } = layer else {
            let matrix = read_mixing(tensors, index, dim)?;
            network.layers.push(Layer::Mixing(Arc::new(matrix)));
            continue;
        };
        let is_valid = (1..dim).contains(&split)
            && (CLAMPS[0]..=CLAMPS[1]).contains(&clamp)
            && hidden.len() <= MAX_HIDDEN_LAYERS
            && hidden.iter().all(|width| (1..=MAX_WIDTH).contains(width));
        if !is_valid {
            return Err(damaged(format!("layer {index} has an impossible shape or clamp")));
        }
        let [first, second] = network.subnet_sizes(split, hidden);
        let subnets =
            [read_subnet(tensors, index, 0, &first)?, read_subnet(tensors, index, 1, &second)?];
        network.push_glow(split, clamp, subnets);
    }
    Ok(network)
}

fn read_mixing(tensors: &mut Tensors<'_>, index: usize, dim: usize) -> Result<Array2<f32>> {
    let name = mixing_name(index);
    let matrix = Array2::from_shape_vec((dim, dim), take(tensors, &name, &[dim, dim])?)?;
    let excess = matrix.dot(&matrix.t()) - Array2::<f32>::eye(dim);
    if excess.iter().all(|value| value.abs() <= ORTHOGONALITY_TOLERANCE) {
        Ok(matrix)
    } else {
        Err(damaged(format!("{name} is not orthogonal")))
    }
}

fn read_subnet(
    tensors: &mut Tensors<'_>,
    index: usize,
    side: usize,
    sizes: &[usize],
) -> Result<Subnet> {
    let mut linears = Vec::new();
    for (depth, pair) in sizes.windows(2).enumerate() {
        let mut tensor = |name: &str, shape: &[usize]| -> Result<Tensor> {
            Ok(Tensor::from_vec(take(tensors, name, shape)?, shape, &Device::Cpu)?)
        };
        let [weight, bias] = linear_names(index, side, depth);
        linears.push(Linear::new(
            tensor(&weight, &[pair[1], pair[0]])?,
            Some(tensor(&bias, &[pair[1]])?),
        ));
    }
    Subnet::from_linears(&linears)
}

/// Removes a tensor, which must be finite `f32` of this shape.
fn take(tensors: &mut Tensors<'_>, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
    let tensor = tensors
        .remove(name)
        .filter(|tensor| tensor.dtype() == Dtype::F32 && tensor.shape() == shape)
        .ok_or_else(|| damaged(format!("it lacks the F32 tensor {name} of shape {shape:?}")))?;
    let (words, _) = tensor.data().as_chunks();
    let values = memory::collected(words.iter().map(|&word| f32::from_le_bytes(word)), "weights")?;
    if values.iter().all(|value| value.is_finite()) {
        Ok(values)
    } else {
        Err(damaged(format!("{name} holds a NaN or an infinity")))
    }
}

fn checksum<'a>(header: &str, tensors: impl Iterator<Item = &'a [u8]>) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(header.as_bytes());
    tensors.for_each(|bytes| hasher.update(bytes));
    hasher.finalize().to_le_bytes()
}

fn mixing_name(index: usize) -> String {
    format!("layers.{index}.matrix")
}

fn linear_names(index: usize, side: usize, depth: usize) -> [String; 2] {
    ["weight", "bias"].map(|part| format!("layers.{index}.subnet{}.{depth}.{part}", side + 1))
}

fn damaged(cause: impl Display) -> Error {
    Error::Format(format!("the weight file is damaged: {cause}; copy it again, or save it anew"))
}

fn internal(cause: impl Display) -> Error {
    Error::Internal(cause.to_string())
}
