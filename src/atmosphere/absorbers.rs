//! Everything that takes light out of a ray, loaded for the bins at hand.

use super::binning::Binning;
use super::bins::Bin;
use super::clouds::HAZE_ROWS;
use super::column::Structure;
use super::composition::Composition;
use super::grid::Grid;
use super::rayleigh;
use super::settings::{AtmosphereSettings, GasOverlap};
use super::table::Table;
use crate::error::{Error, Result, ensure};
use crate::formats::opacity::{Catalogue, CiaTable, GasTable};

/// Quadrature weights that differ by less are the same rule in another precision.
const SAME_WEIGHT: f64 = 1e-5;

/// A gas is named by its index in the composition.
pub(super) enum Absorber {
    Lines {
        gas: usize,
        table: Table,
    },
    Collisions {
        pair: [usize; 2],
        table: Table,
    },
    Rayleigh {
        gas: usize,
        table: Table,
    },
    /// One of the rows that the haze makes anew at each point.
    Haze {
        row: usize,
    },
}

impl Absorber {
    #[inline(always)]
    pub(super) fn table(&self) -> Option<&Table> {
        match self {
            Self::Lines { table, .. }
            | Self::Collisions { table, .. }
            | Self::Rayleigh { table, .. } => Some(table),
            Self::Haze { .. } => None,
        }
    }
}

/// The opacity files of a model, of which only the gases' axes have been read.
pub(super) struct Files {
    pub gases: Vec<(usize, GasTable)>,
    pub pairs: Vec<(String, [usize; 2], CiaTable)>,
}

impl Files {
    pub(super) fn open(settings: &AtmosphereSettings, composition: &Composition) -> Result<Self> {
        let catalogue = Catalogue::open(&settings.opacities, settings.kta_pressure_unit_pa())?;
        let mut gases = Vec::new();
        for (index, gas) in composition.trace_gases() {
            if !settings.without_table.contains(gas) {
                gases.push((index, catalogue.gas(gas)?));
            }
        }
        let mut pairs: Vec<(String, [usize; 2], CiaTable)> = Vec::new();
        for name in &settings.cia {
            let pair = partners(name, composition)?;
            let is_new = pairs.iter().all(|(_, other, _)| *other != pair);
            ensure!(is_new, Config, "model.cia has {name} twice; keep one");
            pairs.push((name.clone(), pair, catalogue.cia(name)?));
        }
        let files = Self { gases, pairs };
        files.check_kinds(settings.overlap())?;
        Ok(files)
    }

    fn check_kinds(&self, overlap: GasOverlap) -> Result<()> {
        for [(_, first), (_, second)] in self.gases.array_windows() {
            let both =
                format!("{} ({}) and {} ({})", first.gas, first.origin, second.gas, second.origin);
            ensure!(
                first.g_weights.is_some() == second.g_weights.is_some(),
                Config,
                "of {both}, one is a k-table and one has cross-sections; give all gases in one kind"
            );
            if let (Some(first), Some(second)) = (&first.g_weights, &second.g_weights) {
                let agree = |(first, second): (&f64, &f64)| (first - second).abs() <= SAME_WEIGHT;
                let is_same_rule =
                    first.len() == second.len() && first.iter().zip(second).all(agree);
                ensure!(
                    is_same_rule || overlap == GasOverlap::Random,
                    Config,
                    "{both} have different quadrature points; set model.gas_overlap = \"random\""
                );
            }
        }
        Ok(())
    }

    /// Bins the grid of the gas with the most points, among those that serve every bin.
    pub(super) fn binning(&self, settings: &AtmosphereSettings, bins: &[Bin]) -> Result<Binning> {
        let of_grid = |grid: Grid| Binning::new(&grid, bins);
        let of_gas = |(_, table): &(usize, GasTable)| of_grid(Grid::of_table(table, settings));
        let Some((first, others)) = self.gases.split_first() else {
            ensure!(
                !bins.is_empty(),
                Config,
                "the model has no gas with a table to take its wavelengths from; add a \
                 [[spectrum]], or model.wavelengths_um"
            );
            return of_grid(Grid::of_continuum(settings));
        };
        let points = |binning: &Result<Binning>| {
            binning.as_ref().map_or(0, |binning| binning.wavenumbers_per_cm.len())
        };
        let finer = |best, next| if points(&next) > points(&best) { next } else { best };
        others.iter().map(of_gas).fold(of_gas(first), finer)
    }

    pub(super) fn load(
        &self,
        settings: &AtmosphereSettings,
        structure: &Structure,
        wavenumbers_per_cm: &[f64],
    ) -> Result<Vec<Absorber>> {
        let mut absorbers = Vec::new();
        for (gas, file) in self.gases.iter().filter(|_| settings.absorption) {
            let table = Table::of_gas(file, wavenumbers_per_cm, &structure.levels)?;
            absorbers.push(Absorber::Lines { gas: *gas, table });
        }
        for (_, pair, file) in &self.pairs {
            let table = Table::of_cia(file, wavenumbers_per_cm)?;
            absorbers.push(Absorber::Collisions { pair: *pair, table });
        }
        for (gas, name) in
            structure.composition.gases.iter().enumerate().filter(|_| settings.rayleigh)
        {
            let values = wavenumbers_per_cm.iter().map(|&at| rayleigh::cross_section_m2(name, at));
            if let Some(values_m2) = values.collect::<Option<Vec<f64>>>() {
                absorbers.push(Absorber::Rayleigh { gas, table: Table::of_constant(&values_m2)? });
            }
        }
        if structure.clouds.haze.is_some() {
            absorbers.extend((0..HAZE_ROWS).map(|row| Absorber::Haze { row }));
        }
        Ok(absorbers)
    }
}

fn partners(pair: &str, composition: &Composition) -> Result<[usize; 2]> {
    let index_of = |name: &str| composition.gases.iter().position(|gas| gas == name);
    let found =
        pair.split_once('-').and_then(|(first, second)| index_of(first).zip(index_of(second)));
    let (first, second) = found.ok_or_else(|| {
        Error::Config(format!(
            "model.cia has \"{pair}\"; give two of the model's gases ({}), as in \"H2-He\"",
            composition.gases.join(", ")
        ))
    })?;
    Ok([first.min(second), first.max(second)])
}
