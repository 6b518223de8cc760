//! What the user, or an exported file, states about a model.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use toml::Table;

use crate::error::{Error, Result, ensure};
use crate::flow::Activation;
use crate::flow::limits::CLAMPS;

/// The `[import]` table: what a state_dict does not record. A setting that a model needs has no
/// default, since a wrong one still gives plausible draws. It is stated, or check rows identify it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ImportOptions {
    /// Where the flow's tensors are, if the file holds several flows.
    pub prefix: Option<String>,
    /// Where those of the perceptron that prepares the conditions are. Empty if there is none.
    pub embedding: Option<String>,
    /// A text file with rows of x, c, z and ln |det dz/dx| from the model, in the network's units.
    pub check_rows: Option<PathBuf>,
    /// The most that |found - expected| / (1 + |expected|) may be in a check row.
    pub tolerance: Option<f64>,

    /// That of every subnet.
    pub activation: Option<Activation>,
    /// That of the embedding.
    pub embedding_activation: Option<Activation>,
    /// FrEIA's `clamp`, or `affine_clamping`.
    pub clamp: Option<f64>,
    /// FrEIA's `clamp_activation`.
    pub clamp_activation: Option<ClampActivation>,
    /// Whether the blocks are GIN blocks, which are not supported but have the same tensors.
    pub gin: Option<bool>,
    /// Which FrEIA built the AllInOne blocks.
    pub generation: Option<Generation>,
    /// That of the AllInOne blocks.
    pub global_affine_type: Option<GlobalAffine>,
    /// That of the AllInOne blocks.
    pub reverse_permutation: Option<bool>,
    /// Old FrEIA saved no permutations. These follow the blocks, from the first on.
    pub permutations: Option<Vec<Vec<usize>>>,
    /// The same, by their seeds.
    pub permutation_seeds: Option<Vec<u32>>,
    /// zuko's `slope`.
    pub slope: Option<f64>,

    /// The names and preprocessing of x. Without them, the flow works in the network's units.
    pub parameters: Option<Vec<Column>>,
    /// The same for the conditions.
    pub observables: Option<Vec<Column>>,
}

/// What bounds the log scale of a GLOW or RNVP block.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClampActivation {
    /// 0.636 atan(u).
    #[serde(alias = "ATAN")]
    Atan,
    /// tanh(u).
    #[serde(alias = "TANH")]
    Tanh,
    /// 2 sigmoid(u) - 1.
    #[serde(alias = "SIGMOID")]
    Sigmoid,
}

/// The two versions of FrEIA with AllInOne blocks. Both call themselves 0.2.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Generation {
    /// From PyPI: the log scale is clamp tanh(0.1 u).
    Release,
    /// From git since August 2023: it is clamp tanh(0.1 u / clamp).
    Git,
}

/// How an AllInOne block makes a scale of its `global_scale`, G.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GlobalAffine {
    /// 0.2 ln(1 + exp(G / 2)).
    #[serde(alias = "SOFTPLUS")]
    Softplus,
    /// exp(G).
    #[serde(alias = "EXP")]
    Exp,
    /// 10 sigmoid(G - 2).
    #[serde(alias = "SIGMOID")]
    Sigmoid,
}

/// A parameter or an observable. The network saw (v - mean) / sd, where v is the value or its
/// logarithm.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Column {
    /// The name by which it is asked for.
    pub name: String,
    /// Empty for a pure number.
    #[serde(default)]
    pub unit: String,
    /// Which logarithm was taken, if any.
    pub log: Option<Logarithm>,
    /// By default 0.
    pub mean: Option<f64>,
    /// By default 1.
    pub sd: Option<f64>,
    /// The least and greatest value in training, in its own unit.
    pub range: Option<[f64; 2]>,
}

/// The base of a [`Column`]'s logarithm.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Logarithm {
    /// To the base e.
    Ln,
    /// To the base 10.
    Log10,
}

impl ImportOptions {
    pub(crate) fn check(&self) -> Result<()> {
        let clamps = CLAMPS.map(f64::from);
        let slopes = [clamps[1], clamps[0]].map(|clamp| (-clamp).exp());
        for (key, value, [least, most]) in [
            ("clamp", self.clamp, clamps),
            ("slope", self.slope, slopes),
            ("tolerance", self.tolerance, [f32::EPSILON.into(), 1.0]),
        ] {
            let Some(value) = value else { continue };
            ensure!(
                (least..=most).contains(&value),
                Config,
                "import.{key} is {value:?}; it must be from {least:.1e} to {most:.1e}"
            );
        }
        for (key, activation) in
            [("activation", self.activation), ("embedding_activation", self.embedding_activation)]
        {
            let Some(activation) = activation else { continue };
            ensure!(
                activation.is_valid(),
                Config,
                "import.{key} is \"{activation}\"; the slope must be at least 0 and below 1"
            );
        }
        ensure!(
            self.gin != Some(true),
            Config,
            "import.gin is true; GIN blocks are not supported, so train with GLOW blocks, or with \
             gin_block=False"
        );
        ensure!(
            self.permutations.is_none() || self.permutation_seeds.is_none(),
            Config,
            "import.permutations and import.permutation_seeds are both given; remove one"
        );
        Ok(())
    }

    /// These, and those of `others` that are not stated here.
    pub(super) fn or(&self, mut others: Table) -> Result<Self> {
        others.extend(Table::try_from(self).map_err(|cause| Error::Config(cause.to_string()))?);
        others.try_into().map_err(|cause: toml::de::Error| Error::Config(cause.message().into()))
    }
}
