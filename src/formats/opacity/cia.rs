//! Collision-induced absorption on one grid, merged from the bands that a file holds.

use ndarray::Array2;

use super::location::Location;
use crate::error::{Result, ensure};
use crate::numerics::memory;

const M5_PER_CM5: f64 = 1e-10;
/// Far above any pair's absorption. It catches other units, and a number cut short.
const MAX_ABSORPTION_CM5: f64 = 1e-30;
const MAX_VALUES: usize = 1 << 25;
pub(super) const WHAT: &str = "a table of collision-induced absorption";

/// The absorption of one pair. Both axes are strictly ascending.
pub(crate) struct CiaTable {
    pub temperatures_k: Vec<f64>,
    pub wavenumbers_per_cm: Vec<f64>,
    /// Indexed by temperature and then wavenumber; never negative.
    pub values_m5: Array2<f64>,
}

/// Spectra on the same ascending wavenumbers. Neither list is empty.
pub(super) struct Band {
    pub wavenumbers_per_cm: Vec<f64>,
    pub spectra: Vec<Spectrum>,
}

pub(super) struct Spectrum {
    pub temperature_k: f64,
    pub values_cm5: Vec<f64>,
}

impl CiaTable {
    /// Reads the table at `location` with the reader of its format.
    pub(super) fn read(
        location: &Location,
        reader: impl FnOnce() -> Result<Vec<Band>>,
    ) -> Result<Self> {
        location.blamed(|| Self::merged(reader()?))
    }

    /// A band is zero outside its own temperatures and wavenumbers. Where two overlap, the first
    /// counts, since both measure the same absorption.
    fn merged(mut bands: Vec<Band>) -> Result<Self> {
        bands.iter_mut().try_for_each(Band::tidy)?;
        let temperatures_k = sorted_union(bands.iter().flat_map(Band::temperatures_k).collect());
        let wavenumbers_per_cm = merged_wavenumbers(&bands)?;
        let (rows, columns) = (temperatures_k.len(), wavenumbers_per_cm.len());
        ensure!(
            rows * columns <= MAX_VALUES,
            Format,
            "its {rows} temperatures and {columns} wavenumbers exceed the limit of {MAX_VALUES} \
             values; remove the blocks that are not needed"
        );

        let mut values_m5 = memory::zeros(rows, columns, WHAT)?;
        for band in bands.iter().rev() {
            band.write_into(&mut values_m5, &temperatures_k, &wavenumbers_per_cm);
        }
        Ok(Self { temperatures_k, wavenumbers_per_cm, values_m5 })
    }
}

impl Band {
    /// Checks the values, raises negative ones to zero and sorts the spectra.
    fn tidy(&mut self) -> Result<()> {
        for Spectrum { temperature_k, values_cm5 } in &mut self.spectra {
            ensure!(
                temperature_k.is_finite() && *temperature_k > 0.0,
                Format,
                "a temperature is {temperature_k:?}; it must be positive and finite"
            );
            for (value, wavenumber) in values_cm5.iter_mut().zip(&self.wavenumbers_per_cm) {
                ensure!(
                    value.abs() <= MAX_ABSORPTION_CM5,
                    Format,
                    "the absorption at {temperature_k} K and {wavenumber} cm^-1 is {value:e} cm^5; \
                     the table is damaged or in another unit"
                );
                *value = value.max(0.0);
            }
        }
        self.spectra.sort_by(|one, other| one.temperature_k.total_cmp(&other.temperature_k));
        self.spectra.dedup_by_key(|spectrum| spectrum.temperature_k);
        Ok(())
    }

    fn temperatures_k(&self) -> Vec<f64> {
        self.spectra.iter().map(|spectrum| spectrum.temperature_k).collect()
    }

    /// Interpolates the band onto the part of a finer grid that it covers.
    fn write_into(&self, values_m5: &mut Array2<f64>, temperatures_k: &[f64], grid_per_cm: &[f64]) {
        let own_temperatures_k = self.temperatures_k();
        for (row, temperature) in places(&own_temperatures_k, temperatures_k) {
            for (column, wavenumber) in places(&self.wavenumbers_per_cm, grid_per_cm) {
                let in_spectrum = |spectrum: &Spectrum| {
                    wavenumber.interpolate(&spectrum.values_cm5, |&value| value)
                };
                let value_cm5 = temperature.interpolate(&self.spectra, in_spectrum);
                values_m5[[row, column]] = value_cm5 * M5_PER_CM5;
            }
        }
    }
}

/// A place on an axis: `fraction` of the way from one node to the next.
struct Place {
    node: usize,
    fraction: f64,
}

impl Place {
    fn interpolate<T>(&self, nodes: &[T], value: impl Fn(&T) -> f64) -> f64 {
        let below = value(&nodes[self.node]);
        let above = nodes.get(self.node + 1).map_or(below, value);
        below + self.fraction * (above - below)
    }
}

/// The index and the place on `axis` of each of the ascending `targets` that it covers.
fn places(axis: &[f64], targets: &[f64]) -> impl Iterator<Item = (usize, Place)> {
    let start = targets.partition_point(|target| Some(target) < axis.first());
    let end = targets.partition_point(|target| Some(target) <= axis.last());
    let mut node = 0;
    (start..end).map(move |index| {
        let target = targets[index];
        while axis.get(node + 1).is_some_and(|&next| next <= target) {
            node += 1;
        }
        let fraction_of = |next: &f64| (target - axis[node]) / (next - axis[node]);
        (index, Place { node, fraction: axis.get(node + 1).map_or(0.0, fraction_of) })
    })
}

/// Every band's wavenumbers, and a point just beyond each inner end, so that the absorption falls
/// to zero there and is not interpolated across a gap.
fn merged_wavenumbers(bands: &[Band]) -> Result<Vec<f64>> {
    let mut all = Vec::new();
    for Band { wavenumbers_per_cm: own, .. } in bands {
        let beyond = [own[0].next_down(), own[own.len() - 1].next_up()];
        memory::reserve(&mut all, own.len() + beyond.len(), WHAT)?;
        all.extend(own.iter().chain(&beyond));
    }
    let mut all = sorted_union(all);
    all.pop();
    all.remove(0);
    Ok(all)
}

fn sorted_union(mut values: Vec<f64>) -> Vec<f64> {
    values.sort_unstable_by(f64::total_cmp);
    values.dedup();
    values
}
