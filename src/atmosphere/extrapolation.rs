//! Whether holding the tables at their edges matters to a spectrum.
//!
//! The spectrum is computed again with a mirrored [`Lookup`]. The difference estimates the error of
//! holding, and has no part from layers that are hidden, transparent, or barely past an edge.

use super::Atmosphere;
use super::basis::Basis;
use super::constants::PPM;
use super::lookup::Lookup;
use crate::formats::spectrum::{Point, Spectrum};
use crate::numerics::order::range_of;

/// The root of the difference's chi-square. In a linear model, a smaller one moves no parameter by
/// more standard deviations than this.
const NOTICEABLE_SIGMAS: f64 = 0.5;
/// Stands in for the errors of data, as a root mean square over the bins.
const NOTICEABLE_WITHOUT_DATA: f64 = 5.0 * PPM;

/// For each bin, the difference that would be noticed if all others were zero.
pub(super) fn noticeable_depths(spectrum: Option<&Spectrum>, bins: usize) -> Vec<f64> {
    let of_point = |point: &Point| NOTICEABLE_SIGMAS * point.sigma_minus.min(point.sigma_plus);
    match spectrum {
        Some(spectrum) => spectrum.points.iter().map(of_point).collect(),
        None => vec![NOTICEABLE_WITHOUT_DATA * (bins as f64).sqrt(); bins],
    }
}

impl Atmosphere {
    /// `None` as well for a point that is rejected.
    pub(super) fn edge_that_matters(&self, theta: &[f64]) -> Option<String> {
        let values = self.parameters.values(|column| theta[column]).ok()?;
        let temperatures_k = self.structure.column(&values).ok()?.temperatures_k;
        let pressures_pa = &self.structure.levels.pressures_pa;
        let depths = |basis: &Basis| {
            let mut y = vec![0.0; self.noticeable_depths.len()];
            self.spectrum(basis, &values, &mut y).ok().map(|_| y)
        };
        let held = depths(&self.basis)?;

        let axes = [
            (&self.coverage.temperatures_k, &temperatures_k, Lookup::MirroredTemperature),
            (&self.coverage.pressures_pa, pressures_pa, Lookup::MirroredPressure),
        ];
        axes.into_iter().find_map(|(axis, of_layers, lookup)| {
            let ranges = axis.passed_by(range_of(of_layers))?;
            let basis = Basis::new(&self.absorbers, &self.structure, self.basis.overlap, lookup);
            let mirrored = depths(&basis)?;
            let differences = mirrored.iter().zip(&held).map(|(mirrored, held)| mirrored - held);
            let shares = differences.zip(&self.noticeable_depths).map(|(own, limit)| own / limit);
            let is_noticed = shares.map(|share| share * share).sum::<f64>() > 1.0;
            is_noticed.then(|| format!("the layers' {ranges}"))
        })
    }
}
