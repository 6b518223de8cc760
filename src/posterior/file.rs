//! The posterior file. `docs/posteriors.md` is its specification.

use std::path::Path;

use ndarray::{Array2, ArrayView1};
use serde::{Deserialize, Serialize};

use super::{Chains, Estimate, Leakage, Posterior, Provenance, Verdict, padded_bounds};
use crate::error::Result;
use crate::formats::tensor_file::{Format, Reader, Writer};
use crate::formats::{file, header_keys};
use crate::problem::Quantity;

const FORMAT: Format =
    Format { name: "posterior file", header_key: header_keys::POSTERIOR, version: 2 };
/// It has no provenance, bounds or densities.
const FIRST_VERSION: u64 = 1;
/// A billion draws of a hundred columns fit.
const MAX_BYTES: usize = 1 << 40;
/// How far from one the weights may add up, since negligible draws are left out.
const WEIGHT_TOLERANCE: f64 = 1e-6;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Header {
    version: u64,
    columns: Vec<Quantity>,
    parameters: usize,
    draws: usize,
    ess: f64,
    model_calls: usize,
    verdict: Verdict,
    remarks: Vec<String>,
    data_identity: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    chains: Option<Chains>,
    #[serde(skip_serializing_if = "Option::is_none")]
    leakage: Option<Leakage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    provenance: Option<Provenance>,
}

impl Posterior {
    /// Writes a posterior file, atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.tensors()?.save(FORMAT, &self.header(), path.as_ref())
    }

    /// Reads a posterior file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::from_bytes(&file::read(path, MAX_BYTES)?).map_err(|error| error.in_file(path))
    }

    /// A posterior file's contents.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.tensors()?.finish(FORMAT, &self.header())
    }

    /// What came from a file of the first version goes back as one.
    fn version(&self) -> u64 {
        if self.provenance.is_some() { FORMAT.version } else { FIRST_VERSION }
    }

    fn tensors(&self) -> Result<Writer<'_>> {
        let mut tensors = Writer::default();
        match self.samples.as_slice() {
            Some(values) => tensors.lend("samples", self.samples.shape(), values),
            None => tensors.add("samples", self.samples.shape(), &self.samples)?,
        }
        tensors.lend("weights", &[self.weights.len()], &self.weights);
        // These are tensors because JSON has no infinity.
        for (name, estimate) in [("ln_z", self.evidence), ("elbo", self.elbo)] {
            if let Some(Estimate { value, error }) = estimate {
                tensors.add(name, &[2], &[value, error])?;
            }
        }
        if let Some(ln_posteriors) = &self.ln_posteriors {
            tensors.lend("ln_posteriors", &[ln_posteriors.len()], ln_posteriors);
        }
        if self.version() > FIRST_VERSION {
            tensors.lend("bounds", &[self.bounds.len(), 2], self.bounds.as_flattened());
        }
        Ok(tensors)
    }

    fn header(&self) -> Header {
        Header {
            version: self.version(),
            columns: self.columns.clone(),
            parameters: self.dim,
            draws: self.weights.len(),
            ess: self.ess,
            model_calls: self.model_calls,
            verdict: self.verdict,
            remarks: self.remarks.clone(),
            data_identity: self.data_identity,
            chains: self.chains,
            leakage: self.leakage,
            provenance: self.provenance.clone(),
        }
    }

    /// Reads a posterior file's contents.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (header, mut tensors) = Reader::open::<Header>(FORMAT, bytes)?;
        let shape = [header.draws, header.columns.len()];
        let bounds = take_optional(&mut tensors, "bounds", &[shape[1], 2])?.unwrap_or_default();
        let posterior = Self {
            columns: header.columns,
            dim: header.parameters,
            samples: Array2::from_shape_vec(shape, tensors.take("samples", &shape)?)
                .map_err(|cause| FORMAT.damaged(cause))?,
            weights: tensors.take("weights", &[header.draws])?,
            ess: header.ess,
            evidence: take_estimate(&mut tensors, "ln_z")?,
            elbo: take_estimate(&mut tensors, "elbo")?,
            model_calls: header.model_calls,
            verdict: header.verdict,
            remarks: header.remarks,
            data_identity: header.data_identity,
            chains: header.chains,
            leakage: header.leakage,
            bounds: padded_bounds(bounds.as_chunks().0.to_vec(), shape[1]),
            ln_posteriors: take_optional(&mut tensors, "ln_posteriors", &[header.draws])?,
            provenance: header.provenance,
        };
        tensors.finish()?;
        match posterior.flaw() {
            Some(flaw) => Err(FORMAT.damaged(flaw)),
            None => Ok(posterior),
        }
    }

    fn flaw(&self) -> Option<&'static str> {
        let is_normalised = (self.weights.iter().sum::<f64>() - 1.0).abs() <= WEIGHT_TOLERANCE;
        let is_finite =
            |draw: ArrayView1<'_, f64>| draw.iter().take(self.dim).all(|x| x.is_finite());
        if !(1..=self.columns.len()).contains(&self.dim) {
            Some("it has no parameters, or more than it has columns")
        } else if !is_normalised || self.weights.iter().any(|&weight| weight < 0.0) {
            Some("its weights are negative, or do not add up to one")
        } else if !self.samples.rows().into_iter().all(is_finite) {
            Some("a parameter is NaN or infinite")
        } else if !self.chains.is_none_or(Chains::is_possible) {
            Some("it has no chain, or chains that are too short")
        } else if self.chains.is_some_and(|it| it.count.saturating_mul(it.steps) > self.model_calls)
        {
            Some("its chains have more steps than the model had calls")
        } else if !self.leakage.is_none_or(Leakage::is_possible) {
            Some("its leakage is not a share from 0 to 1")
        } else if !self.bounds.iter().all(|[lower, upper]| lower <= upper) {
            Some("a column's bounds do not rise")
        } else {
            None
        }
    }
}

fn take_optional(
    tensors: &mut Reader<'_>,
    name: &str,
    shape: &[usize],
) -> Result<Option<Vec<f64>>> {
    tensors.has(name).then(|| tensors.take(name, shape)).transpose()
}

fn take_estimate(tensors: &mut Reader<'_>, name: &str) -> Result<Option<Estimate>> {
    let pair = take_optional(tensors, name, &[2])?;
    Ok(pair.map(|pair| Estimate { value: pair[0], error: pair[1] }))
}
