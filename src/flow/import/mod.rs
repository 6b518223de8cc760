//! Flows that FrEIA or zuko trained. `docs/import.md` is the manual.
//!
//! ```text
//! tensors ─> Blueprint ─┬─> Network
//!   stated settings ────┤
//!   check rows ─────────┘   which verify the settings, and identify those left open
//! ```

mod assembly;
mod blueprint;
mod check_rows;
mod columns;
mod freia;
mod gradients;
mod numpy_random;
mod options;
mod questions;
mod reading;
mod source;
mod zuko;

use std::path::Path;

use ndarray::ArrayView2;

use self::blueprint::Blueprint;
use self::check_rows::CheckRows;
use self::source::Source;
use super::Flow;
use super::chunk::Chunk;
use super::network::Network;
use crate::error::{Error, Result, ensure, ensure_finite, ensure_shape, rounded};
use crate::formats::file;
use crate::formats::state_dict::{self, StateDict};
use crate::numerics::memory;

pub use gradients::Gradients;
pub use options::{ClampActivation, Column, Generation, GlobalAffine, ImportOptions, Logarithm};

/// What `export_flow` adds to a state_dict: the `[import]` table as JSON, and a tensor.
const EXPORTED_OPTIONS: &str = "exoflow.import";
const EXPORTED_CHECK_ROWS: &str = "exoflow.check_rows";

impl Flow {
    /// Imports a flow of FrEIA or zuko from a `.pt` or safetensors file, and executes nothing.
    ///
    /// A file from `export_flow` needs no options, and is checked against the rows in it. For a
    /// bare state_dict, the error shows the lines that `[import]` lacks.
    pub fn import(path: impl AsRef<Path>, options: &ImportOptions) -> Result<Self> {
        Imported::load(path.as_ref(), options)?.into_flow()
    }

    /// [`Self::import`] on a file's contents.
    pub fn import_bytes(bytes: &[u8], options: &ImportOptions) -> Result<Self> {
        Imported::read(bytes, options)?.into_flow()
    }

    /// For comparing an import with PyTorch's `backward`: the gradient of the mean of
    /// |z|^2 / 2 - ln |det dz/dx| over a few rows, which are in the network's units.
    pub fn import_gradients(
        path: impl AsRef<Path>,
        options: &ImportOptions,
        x: ArrayView2<'_, f64>,
        conditions: ArrayView2<'_, f64>,
    ) -> Result<Gradients> {
        let imported = Imported::load(path.as_ref(), options)?;
        let network = &imported.network;
        let (rows, most) = (x.nrows(), network.chunk_points());
        ensure!((1..=most).contains(&rows), Argument, "x holds {rows} points; give 1 to {most}");
        for (name, values, columns) in
            [("x", x.view(), network.dim), ("conditions", conditions.view(), network.condition_dim)]
        {
            ensure_shape(name, values.dim(), (rows, columns))?;
            ensure_finite(name, values)?;
        }
        let chunk = Chunk::of_rows(x, conditions);
        imported.gradients(&chunk)
    }
}

struct Imported {
    blueprint: Blueprint,
    /// With every setting that the flow needs.
    options: ImportOptions,
    network: Network,
    /// The number of check rows and their largest error, if there were any.
    verification: Option<(usize, f64)>,
}

impl Imported {
    fn load(path: &Path, options: &ImportOptions) -> Result<Self> {
        let bytes = file::read(path, state_dict::MAX_BYTES)?;
        Self::read(&bytes, options).map_err(|error| error.in_file(path))
    }

    fn read(bytes: &[u8], given: &ImportOptions) -> Result<Self> {
        given.check()?;
        let StateDict { tensors, metadata } = StateDict::parse(bytes)?;
        let stated = match metadata.get(EXPORTED_OPTIONS) {
            Some(exported) => with_exported(given, exported)?,
            None => given.clone(),
        };
        let mut source = Source::new(tensors);
        let mut blueprint = Blueprint::read(&mut source, &stated)?;
        let questions = questions::open_questions(&blueprint, &stated);

        let (options, verification) = if let Some(rows) =
            check_rows(&mut source, &blueprint, &stated)?
        {
            questions::check_permutation_count(&blueprint, &stated, 0)?;
            let (options, error) = rows.identify(&mut blueprint, &stated, &questions)?;
            (options, Some((rows.len(), error)))
        } else if let Some(doubt) = source.doubt {
            return Err(Error::Config(format!(
                "{doubt}; give rows from your model that can confirm the \
                 import:\n[import]\ncheck_rows = \"rows.txt\""
            )));
        } else if questions.is_empty() {
            questions::check_permutation_count(&blueprint, &stated, blueprint.least_permutations)?;
            (stated, None)
        } else {
            return Err(questions::asking(&questions));
        };
        let network = blueprint.assemble(&options)?;
        Ok(Self { blueprint, options, network, verification })
    }

    fn into_flow(self) -> Result<Flow> {
        let description = columns::describe(&self.network, &self.options, self.record()?)?;
        Ok(Flow::new(description, self.network))
    }

    /// The settings and their verification, as TOML.
    fn record(&self) -> Result<String> {
        let settings = ImportOptions {
            check_rows: None,
            parameters: None,
            observables: None,
            ..self.options.clone()
        };
        let settings =
            toml::to_string(&settings).map_err(|cause| Error::Internal(cause.to_string()))?;
        let verification = match self.verification {
            Some((rows, error)) => {
                format!("check_rows = {rows}\nlargest_error = {:e}", rounded(error))
            }
            None => "check_rows = 0".to_owned(),
        };
        let version = env!("CARGO_PKG_VERSION");
        Ok(format!(
            "exoflow_version = \"{version}\"\n\n[import]\n{settings}\n\
             [verification]\n{verification}\n"
        ))
    }
}

/// What the user gives comes before what the file states.
fn with_exported(given: &ImportOptions, json: &str) -> Result<ImportOptions> {
    let unreadable = |cause: String| {
        Error::Format(format!(
            "its settings are unreadable: {cause}; export it again, with this exoflow's export_flow"
        ))
    };
    let mut exported: toml::Table =
        serde_json::from_str(json).map_err(|cause| unreadable(cause.to_string()))?;
    // A file must not choose another file to be read.
    exported.remove("check_rows");
    let options = given.or(exported).map_err(|cause| unreadable(cause.to_string()))?;
    options.check()?;
    Ok(options)
}

fn check_rows(
    source: &mut Source<'_>,
    blueprint: &Blueprint,
    options: &ImportOptions,
) -> Result<Option<CheckRows>> {
    if let Some(path) = &options.check_rows {
        return CheckRows::load(path, blueprint).map(Some);
    }
    let Some(shape) = source.shape(EXPORTED_CHECK_ROWS).map(<[usize]>::to_vec) else {
        return Ok(None);
    };
    let values = source.take(EXPORTED_CHECK_ROWS, &shape)?;
    let values = memory::collected(values.into_iter().map(f64::from), "check rows")?;
    CheckRows::new(values, shape.last().copied().unwrap_or(0), blueprint).map(Some)
}
