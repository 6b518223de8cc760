//! The config: one TOML schema that carries every option, composed of each module's own.

mod keys;
mod observation;
mod paths;
mod record;
mod suggestion;
mod syntax;

use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::{Table, Value};

use self::observation::ObservationOptions;
use crate::atmosphere::{Atmosphere, AtmosphereSettings};
use crate::calibration::CalibrationOptions;
use crate::error::{Error, Result, ensure};
use crate::flow::{
    Architecture, Device, Flow, ImportOptions, Processors, Trainer, TrainingOptions,
};
use crate::formats::file;
use crate::formats::spectrum::{Geometry, Point, Spectrum, SpectrumSource};
use crate::interior::{Interior, InteriorSettings};
use crate::numerics::Threads;
use crate::posterior::MultinestOptions;
use crate::problem::{Model, Observation, Quantity};
use crate::retrieval_options::{MetropolisOptions, RetrievalOptions, VariationalOptions};

const MAX_BYTES: usize = 1 << 20;

/// A checked config. Every key has a default, except `model.kind`.
///
/// ```
/// let config = exoflow::Config::parse("[model]\nkind = \"interior\"\n[retrieval]\nseed = 7")?;
/// assert_eq!(config.retrieval().seed, 7);
/// # Ok::<(), exoflow::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Config {
    /// What was given, with its paths made absolute.
    table: Table,
    schema: Schema,
    model: Option<ModelSettings>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Schema {
    threads: Threads,
    device: Device,
    model: Option<ModelKind>,
    spectrum: Vec<SpectrumSource>,
    observation: ObservationOptions,
    retrieval: RetrievalOptions,
    network: Architecture,
    training: TrainingOptions,
    calibration: CalibrationOptions,
    import: ImportOptions,
    multinest: MultinestOptions,
}

/// The rest of `[model]` is read once its kind is known. A tagged enum would do both at once, but
/// its errors do not name their key.
#[derive(Debug, Clone, Deserialize)]
struct ModelKind {
    kind: Kind,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Interior,
    Transit,
    Eclipse,
}

#[derive(Debug, Clone)]
enum ModelSettings {
    Interior(InteriorSettings),
    Atmosphere(Geometry, AtmosphereSettings),
}

impl Config {
    /// From TOML text. Relative paths start from the working directory of this moment.
    pub fn parse(toml: &str) -> Result<Self> {
        Self::default().merged(toml, Path::new(""))
    }

    /// From a TOML file. Relative paths start from its folder.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let bytes = file::read(path, MAX_BYTES)?;
        let folder = path.parent().unwrap_or(path);
        let config = syntax::text(&bytes).and_then(|toml| Self::default().merged(&toml, folder));
        config.map_err(|error| error.in_file(path))
    }

    /// Sets the keys that `toml` gives, and keeps the others. On an error nothing changes.
    pub fn update(&mut self, toml: &str) -> Result<()> {
        *self = self.merged(toml, Path::new(""))?;
        Ok(())
    }

    /// Sets keys by their dotted names, all at once. A value is TOML or else a string, and
    /// `spectrum.2.file` is that of the second `[[spectrum]]`. On an error nothing changes.
    ///
    /// ```
    /// let mut config = exoflow::Config::default();
    /// config.set(&[("retrieval.seed", "7"), ("retrieval.method", "variational")])?;
    /// assert_eq!(config.to_toml(), "[retrieval]\nseed = 7\nmethod = \"variational\"\n");
    /// # Ok::<(), exoflow::Error>(())
    /// ```
    pub fn set(&mut self, assignments: &[(impl AsRef<str>, impl AsRef<str>)]) -> Result<()> {
        let mut table = self.table.clone();
        for (key, value) in assignments {
            keys::assign(&mut table, key.as_ref(), value.as_ref())?;
        }
        *self = Self::checked(table)?;
        Ok(())
    }

    /// Whether a key or a table was given, by its dotted name.
    pub fn gives(&self, key: &str) -> bool {
        keys::find(&self.table, key).is_some()
    }

    /// The keys that were given, with absolute paths, as TOML for a result to record. It leaves
    /// out `threads`, so that the count changes no bit of a result's file.
    pub fn to_toml(&self) -> String {
        let mut table = self.table.clone();
        table.remove("threads");
        table.to_string()
    }

    /// The top-level key `threads`.
    pub fn threads(&self) -> Threads {
        self.schema.threads
    }

    /// The top-level keys `device` and `threads`.
    pub fn processors(&self) -> Processors {
        Processors { device: self.schema.device, threads: self.schema.threads }
    }

    /// The `[retrieval]` table.
    pub fn retrieval(&self) -> &RetrievalOptions {
        &self.schema.retrieval
    }

    /// The `[calibration]` table.
    pub fn calibration(&self) -> &CalibrationOptions {
        &self.schema.calibration
    }

    /// The `[import]` table.
    pub fn import(&self) -> &ImportOptions {
        &self.schema.import
    }

    /// The `[multinest]` table.
    pub fn multinest(&self) -> &MultinestOptions {
        &self.schema.multinest
    }

    /// A trainer with the `[network]` and `[training]` tables.
    pub fn trainer(&self) -> Trainer {
        let Schema { threads, device, network, training, spectrum, .. } = self.schema.clone();
        Trainer {
            network,
            options: TrainingOptions { spectra: spectrum, ..training },
            threads,
            device,
        }
    }

    /// Builds the model that `[model]` describes.
    pub fn model(&self) -> Result<Box<dyn Model>> {
        match &self.model {
            Some(ModelSettings::Interior(settings)) => Ok(Box::new(Interior::new(settings)?)),
            Some(ModelSettings::Atmosphere(geometry, settings)) => {
                let has_spectrum = !self.schema.spectrum.is_empty();
                let spectrum = has_spectrum.then(|| self.spectrum()).transpose()?;
                Ok(Box::new(Atmosphere::new(*geometry, settings, spectrum.as_ref())?))
            }
            None => {
                let remedy = "add one with kind = \"interior\", \"transit\" or \"eclipse\"";
                Err(Error::Config(format!("the config has no [model] table; {remedy}")))
            }
        }
    }

    /// The trained flow of `retrieval.proposal`, or else the built-in one if the model has one.
    pub fn flow(&self) -> Result<Option<Flow>> {
        match (&self.schema.retrieval.proposal, &self.model) {
            (Some(path), _) => Flow::load(path).map(Some),
            (None, Some(ModelSettings::Interior(_))) => Flow::builtin("interior").map(Some),
            (None, _) => Ok(None),
        }
    }

    /// Reads the files of the `[[spectrum]]` tables.
    pub fn spectrum(&self) -> Result<Spectrum> {
        ensure!(
            !self.schema.spectrum.is_empty(),
            Config,
            "the config has no [[spectrum]] table; add one with file = \"...\""
        );
        Spectrum::read(&self.schema.spectrum)
    }

    /// The values of `[observation.measured]`, or the depths of [`Self::spectrum`], in the order of
    /// the model's observables and with any inflation that `[observation]` asks for.
    pub fn observation(&self) -> Result<Observation> {
        if self.schema.observation.measured.is_empty() {
            return self.observation_of(&[]);
        }
        self.observation_of(&self.model()?.quantities().observables)
    }

    /// As [`Self::observation`], for the observables of a model or a flow that is at hand.
    pub fn observation_of(&self, observables: &[Quantity]) -> Result<Observation> {
        let options = &self.schema.observation;
        ensure!(
            !(options.measured.is_empty() && self.schema.spectrum.is_empty()),
            Config,
            "the config has no [[spectrum]] table and no [observation.measured]; add the first \
             with file = \"...\", or the second with NAME = {{ value = 5.3, sigma = 0.8 }}"
        );
        options.inflate(match options.measured.is_empty() {
            true => depths(&self.spectrum()?.points)?,
            false => options.by_name(observables)?,
        })
    }

    fn merged(&self, toml: &str, folder: &Path) -> Result<Self> {
        ensure!(
            toml.len() <= MAX_BYTES,
            Config,
            "the config has {} bytes; the limit is {MAX_BYTES}",
            toml.len()
        );
        let mut changes = syntax::parse(toml)?;
        paths::anchor(&mut changes, folder)?;
        let mut table = self.table.clone();
        keys::merge(&mut table, changes);
        Self::checked(table)
    }

    fn checked(table: Table) -> Result<Self> {
        let schema: Schema = table.clone().try_into().map_err(|cause| explain(&cause))?;
        schema.device.check()?;
        schema.observation.check()?;
        schema.retrieval.check()?;
        schema.network.check()?;
        schema.training.check()?;
        schema.calibration.check()?;
        schema.import.check()?;
        ensure!(
            schema.spectrum.is_empty() || schema.observation.measured.is_empty(),
            Config,
            "the config has both [[spectrum]] and [observation.measured]; keep one"
        );
        let model = schema.model.as_ref().map(|model| ModelSettings::new(model.kind, &table));
        Ok(Self { model: model.transpose()?, table, schema })
    }
}

impl ModelSettings {
    fn new(kind: Kind, table: &Table) -> Result<Self> {
        Ok(match kind {
            Kind::Interior => Self::Interior(without_kind(table)?),
            Kind::Transit => Self::Atmosphere(Geometry::Transit, without_kind(table)?),
            Kind::Eclipse => Self::Atmosphere(Geometry::Eclipse, without_kind(table)?),
        })
    }
}

/// The rest of `[model]`.
fn without_kind<Settings: DeserializeOwned>(table: &Table) -> Result<Settings> {
    #[derive(Deserialize)]
    struct Wrapper<Settings> {
        model: Settings,
    }

    let mut table = table.clone();
    if let Some(Value::Table(model)) = table.get_mut("model") {
        model.remove("kind");
    }
    let wrapper: Wrapper<Settings> = table.try_into().map_err(|cause| explain(&cause))?;
    Ok(wrapper.model)
}

fn depths(points: &[Point]) -> Result<Observation> {
    let column = |of: fn(&Point) -> f64| points.iter().map(of).collect::<Vec<f64>>();
    Observation::asymmetric(
        &column(|point| point.depth),
        &column(|point| point.sigma_minus),
        &column(|point| point.sigma_plus),
    )
}

fn explain(cause: &toml::de::Error) -> Error {
    suggestion::explain(cause, homes_of)
}

/// The tables that know this key, found by trying it in each.
fn homes_of(key: &str) -> Vec<&'static str> {
    fn knows<Options: DeserializeOwned>(key: &str) -> bool {
        let probe = Table::from_iter([(key.to_owned(), Value::Boolean(true))]);
        probe.try_into::<Options>().is_err_and(|cause| !suggestion::is_unknown_key(&cause))
    }

    let homes = [
        ("the top level, before any table", knows::<Schema>(key)),
        ("[model]", key == "kind"),
        ("[model], for an interior", knows::<InteriorSettings>(key)),
        ("[model], for a transit or eclipse", knows::<AtmosphereSettings>(key)),
        ("[[spectrum]]", knows::<SpectrumSource>(key)),
        ("[observation]", knows::<ObservationOptions>(key)),
        ("[retrieval]", knows::<RetrievalOptions>(key)),
        ("[retrieval.metropolis]", knows::<MetropolisOptions>(key)),
        ("[network]", knows::<Architecture>(key)),
        ("[training]", knows::<TrainingOptions>(key)),
        ("[import]", knows::<ImportOptions>(key)),
        ("[retrieval.variational]", knows::<VariationalOptions>(key)),
        ("[calibration]", knows::<CalibrationOptions>(key)),
        ("[multinest]", knows::<MultinestOptions>(key)),
    ];
    homes.into_iter().filter_map(|(home, is_known)| is_known.then_some(home)).collect()
}
