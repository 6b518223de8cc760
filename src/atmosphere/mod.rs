//! Transit and eclipse spectra of a layered atmosphere, with exact derivatives: TauREx's model,
//! which Yip et al. (2024) made differentiable.

mod absorbers;
mod basis;
mod binning;
mod bins;
mod clouds;
mod column;
mod composition;
mod constants;
mod coverage;
mod eclipse;
mod extrapolation;
mod grid;
mod levels;
mod lookup;
mod parameters;
mod paths;
mod planet;
mod rayleigh;
mod scene;
mod settings;
mod spectrum;
mod sweep;
mod table;
mod temperature;
mod transit;
mod warnings;

use ndarray::ArrayViewMut2;

use self::absorbers::{Absorber, Files};
use self::basis::Basis;
use self::binning::Binning;
use self::clouds::WavelengthPowers;
use self::column::Structure;
use self::coverage::Coverage;
use self::eclipse::Eclipse;
use self::lookup::Lookup;
use self::parameters::{Domain, Parameters, Slot};
use self::scene::View;
use crate::error::{Error, Result, ensure, ensure_finite, ensure_shape};
use crate::formats::spectrum::{Geometry, Spectrum};
use crate::problem::{Differentiable, Model, ModelQuantities, Prior, Quantity, Rejection};

pub use settings::{AtmosphereSettings, Conventions, GasOverlap, Parameter, PressureUnit};

const STAR_TEMPERATURE: &str = "star_temperature_k";
const DERIVED: [(&str, &str); 2] = [("mean_mass_amu", "u"), ("gravity_m_s2", "m/s^2")];
const PROFILE: [(&str, &str); 5] = [
    ("pressure", "Pa"),
    ("temperature", "K"),
    ("altitude", "m"),
    ("thickness", "m"),
    ("number_density", "1/m^3"),
];

/// The atmosphere models, `kind = "transit"` and `"eclipse"`.
///
/// ```
/// let config = exoflow::Config::parse(
///     "[model]
///      kind = 'transit'
///      [model.parameters]
///      star_radius_rsun = 1.155
///      planet_mass_mjup = 0.685
///      planet_radius_rjup = 1.359
///      temperature_k = [100, 2500]
///      log10_vmr_H2O = [-12, -2]",
/// )?;
/// let theta = ndarray::array![[1449.0, -4.0]];
/// let depths = config.model()?.evaluate(theta.view(), config.threads())?.y;
/// assert!((depths[[0, 0]] - 0.01569).abs() < 1e-5);
/// # Ok::<(), exoflow::Error>(())
/// ```
pub struct Atmosphere {
    parameters: Parameters,
    structure: Structure,
    /// For each instrument.
    offsets_ppm: Vec<Slot>,
    view: View,
    binning: Binning,
    absorbers: Vec<Absorber>,
    basis: Basis,
    coverage: Coverage,
    noticeable_depths: Vec<f64>,
    wavelength_powers: WavelengthPowers,
    quantities: ModelQuantities,
    settings: String,
    warnings: Vec<String>,
}

impl Atmosphere {
    /// Checks the settings, and loads as much of each opacity table as the bins need. The bins and
    /// instruments are those of `spectrum`, if it is given.
    pub fn new(
        geometry: Geometry,
        settings: &AtmosphereSettings,
        spectrum: Option<&Spectrum>,
    ) -> Result<Self> {
        settings.check()?;
        let kind = |geometry| if geometry == Geometry::Transit { "transit" } else { "eclipse" };
        let observed = spectrum.and_then(|spectrum| spectrum.geometry).unwrap_or(geometry);
        ensure!(
            observed == geometry,
            Config,
            "model.kind is \"{}\", but the spectrum's file says that it is of {} depths; change one",
            kind(geometry),
            kind(observed)
        );

        let mut parameters = Parameters::new(&settings.parameters)?;
        let structure = Structure::new(settings, &mut parameters)?;
        let star_temperature_k = claim_star_temperature(&mut parameters, geometry)?;
        let offsets_ppm = claim_offsets(&mut parameters, spectrum);
        parameters.check()?;

        let bins = bins::requested(settings, spectrum)?;
        let files = Files::open(settings, &structure.composition)?;
        let binning = files.binning(settings, &bins)?;
        let wavenumbers_per_cm = &binning.wavenumbers_per_cm;
        let absorbers = files.load(settings, &structure, wavenumbers_per_cm)?;

        let coverage = Coverage::new(&files, settings.absorption);
        let mut warnings = spectrum.map(|spectrum| spectrum.remarks.clone()).unwrap_or_default();
        warnings.extend(warnings::of_bins(&binning));
        warnings.extend(warnings::of_tables(
            &coverage,
            &structure,
            &parameters,
            wavenumbers_per_cm,
        ));
        if structure.clouds.has_staircase(&parameters) {
            warnings.push("under TauREx's conventions a cloud fills whole layers, so its pressure has no gradient".into());
        }

        let (bins_checksum, tables_checksum) = checksums(&binning, &absorbers);
        Ok(Self {
            view: star_temperature_k.map_or(View::Transit, |slot| {
                View::Eclipse(Eclipse::new(slot, settings.angles, wavenumbers_per_cm))
            }),
            basis: Basis::new(&absorbers, &structure, settings.overlap(), Lookup::Held),
            noticeable_depths: extrapolation::noticeable_depths(spectrum, binning.bins_um.len()),
            wavelength_powers: WavelengthPowers::new(wavenumbers_per_cm),
            quantities: ModelQuantities {
                parameters: parameters.free(),
                observables: (0..binning.bins_um.len())
                    .map(|bin| Quantity::new(&format!("depth_{bin}"), ""))
                    .collect(),
                derived: Quantity::list(&DERIVED),
                profile: Quantity::list(&PROFILE),
            },
            settings: format!(
                "kind = \"{}\"\nbins_checksum = {bins_checksum}\ntables_checksum = {tables_checksum}\n{}",
                kind(geometry),
                settings.physics()
            ),
            parameters,
            structure,
            offsets_ppm,
            binning,
            absorbers,
            coverage,
            warnings,
        })
    }
}

/// Of the bins with their instruments, and of the opacities. A file's name says too little of
/// either.
fn checksums(binning: &Binning, absorbers: &[Absorber]) -> (u32, u32) {
    let mut bins = crc32fast::Hasher::new();
    bins.update(bytemuck::cast_slice(&binning.bins_um));
    bins.update(bytemuck::cast_slice(&binning.instruments));
    let mut tables = crc32fast::Hasher::new();
    absorbers.iter().filter_map(Absorber::table).for_each(|table| table.add_to(&mut tables));
    (bins.finalize(), tables.finalize())
}

/// An eclipse needs it. A transit lets it stand, so that one table of parameters serves both.
fn claim_star_temperature(parameters: &mut Parameters, geometry: Geometry) -> Result<Option<Slot>> {
    if geometry == Geometry::Eclipse {
        return Ok(Some(parameters.required(STAR_TEMPERATURE, "K", Domain::Positive)));
    }
    let unused = parameters.optional(STAR_TEMPERATURE, "K", Domain::Positive);
    ensure!(
        !unused.is_some_and(|slot| parameters.is_free(slot)),
        Config,
        "model.parameters.{STAR_TEMPERATURE} is free, but a transit does not depend on it; fix it"
    );
    Ok(None)
}

fn claim_offsets(parameters: &mut Parameters, spectrum: Option<&Spectrum>) -> Vec<Slot> {
    let names = match spectrum {
        Some(spectrum) => {
            spectrum.instruments.iter().map(|name| format!("offset_{name}_ppm")).collect()
        }
        None => vec!["offset_ppm".to_owned()],
    };
    names.iter().map(|name| parameters.or(0.0, name, "ppm", Domain::Any)).collect()
}

impl Model for Atmosphere {
    fn quantities(&self) -> &ModelQuantities {
        &self.quantities
    }

    fn evaluate_point(
        &self,
        theta: &[f64],
        y: &mut [f64],
        derived: &mut [f64],
    ) -> Result<(), Rejection> {
        let values = self.parameters.values(|column| theta[column])?;
        self.spectrum(&self.basis, &values, y)?;
        self.derive(&values, derived)
    }

    fn prior(&self) -> Result<Prior> {
        self.parameters.prior()
    }

    fn settings(&self) -> String {
        self.settings.clone()
    }

    fn warnings(&self) -> &[String] {
        &self.warnings
    }

    fn extrapolation(&self, theta: &[f64]) -> Option<String> {
        self.edge_that_matters(theta)
    }

    fn bins_um(&self) -> Result<&[[f64; 2]]> {
        Ok(&self.binning.bins_um)
    }

    fn differentiable(&self) -> Option<&dyn Differentiable> {
        Some(self)
    }

    fn profile_levels(&self) -> Result<usize> {
        Ok(self.structure.levels.layers())
    }

    /// One row for each layer, from the bottom up. The altitude is that of the layer's floor.
    fn profile(&self, theta: &[f64], mut levels: ArrayViewMut2<'_, f64>) -> Result<()> {
        ensure_shape("theta", (1, theta.len()), (1, self.quantities.parameters.len()))?;
        ensure_finite("theta", theta)?;
        let pressures_pa = &self.structure.levels.pressures_pa;
        let (count, layers) = (levels.nrows(), pressures_pa.len());
        ensure!(
            count == layers,
            Argument,
            "profile has room for {count} levels, and model.layers is {layers}; give it one for each"
        );
        ensure_shape("profile", levels.dim(), (layers, PROFILE.len()))?;
        let column = (self.parameters.values(|column| theta[column]))
            .and_then(|values| self.structure.column(&values))
            .map_err(|reason| Error::Argument(format!("theta has no profile: {reason}")))?;
        for (layer, mut row) in levels.outer_iter_mut().enumerate() {
            row.assign(&ndarray::aview1(&[
                pressures_pa[layer],
                column.temperatures_k[layer],
                column.radii_m[layer] - column.radii_m[0],
                column.thickness_m(layer),
                column.densities_per_m3[layer],
            ]));
        }
        Ok(())
    }
}
