//! The bins that a spectrum is asked for in.

use super::constants::UM_PER_CM;
use super::settings::AtmosphereSettings;
use crate::error::{Result, ensure};
use crate::formats::spectrum::Spectrum;

/// A step to a neighbour that is this many times the step on the other side is a gap in the data.
const GAP_RATIO: f64 = 3.0;

#[derive(Debug, Clone, Copy)]
pub(super) struct Bin {
    pub wavelength_um: f64,
    /// `None` for a point that was given no width, and has no near neighbour.
    pub full_width_um: Option<f64>,
    pub is_width_stated: bool,
    pub instrument: usize,
}

impl Bin {
    fn new(wavelength_um: f64, full_width_um: Option<f64>, instrument: usize) -> Self {
        Self { wavelength_um, full_width_um, is_width_stated: full_width_um.is_some(), instrument }
    }

    pub(super) fn wavenumber_per_cm(&self) -> f64 {
        UM_PER_CM / self.wavelength_um
    }

    /// TauREx centres the interval on the wavenumber, which moves both of its edges.
    pub(super) fn edges_per_cm(&self, is_true_interval: bool) -> Option<[f64; 2]> {
        let reach = 0.5 * self.full_width_um? / self.wavelength_um;
        let centre = self.wavenumber_per_cm();
        Some(if is_true_interval {
            [centre / (1.0 + reach), centre / (1.0 - reach)]
        } else {
            [centre * (1.0 - reach), centre * (1.0 + reach)]
        })
    }
}

/// The bins of the spectrum or of the settings. There are none if neither has any.
pub(super) fn requested(
    settings: &AtmosphereSettings,
    spectrum: Option<&Spectrum>,
) -> Result<Vec<Bin>> {
    let AtmosphereSettings { wavelengths_um, full_widths_um, .. } = settings;
    ensure!(
        spectrum.is_none() || wavelengths_um.is_empty(),
        Config,
        "model.wavelengths_um and [[spectrum]] both give the bins; keep one"
    );
    ensure!(
        full_widths_um.is_empty() || full_widths_um.len() == wavelengths_um.len(),
        Config,
        "model.full_widths_um has {} values and wavelengths_um has {}; give one for each",
        full_widths_um.len(),
        wavelengths_um.len()
    );
    let points = spectrum.iter().flat_map(|spectrum| &spectrum.points);
    let observed =
        points.map(|point| Bin::new(point.wavelength_um, point.full_width_um, point.instrument));
    let listed = wavelengths_um.iter().enumerate();
    let listed =
        listed.map(|(index, &centre)| Bin::new(centre, full_widths_um.get(index).copied(), 0));
    let mut bins: Vec<Bin> = observed.chain(listed).collect();

    check(&bins)?;
    infer_widths(&mut bins);
    Ok(bins)
}

fn check(bins: &[Bin]) -> Result<()> {
    for (index, &Bin { wavelength_um, full_width_um, .. }) in bins.iter().enumerate() {
        ensure!(
            wavelength_um > 0.0 && wavelength_um.is_finite(),
            Config,
            "bin {index} is at {wavelength_um:?} um; a wavelength must be finite and positive"
        );
        let width_um = full_width_um.unwrap_or(wavelength_um);
        ensure!(
            width_um > 0.0 && width_um < 2.0 * wavelength_um,
            Config,
            "bin {index} at {wavelength_um:?} um is {width_um:?} um wide; give a full width that is \
             positive, and less than twice the wavelength"
        );
    }
    Ok(())
}

/// A bin with no width gets the distance between the midpoints to its instrument's neighbours.
fn infer_widths(bins: &mut [Bin]) {
    let key = |bin: &Bin| (bin.instrument, bin.wavelength_um);
    let mut sorted: Vec<(usize, f64)> = bins.iter().map(key).collect();
    sorted.sort_by(|first, second| first.0.cmp(&second.0).then(first.1.total_cmp(&second.1)));
    sorted.dedup();

    for bin in bins.iter_mut().filter(|bin| !bin.is_width_stated) {
        let at = sorted.partition_point(|other| *other < key(bin));
        let step_to = |index: Option<usize>| {
            let &(instrument, wavelength_um) = sorted.get(index?)?;
            (instrument == bin.instrument).then_some((wavelength_um - bin.wavelength_um).abs())
        };
        let width_um = match (step_to(at.checked_sub(1)), step_to(Some(at + 1))) {
            (Some(down), Some(up)) if down.max(up) > GAP_RATIO * down.min(up) => Some(down.min(up)),
            (Some(down), Some(up)) => Some(down.midpoint(up)),
            (down, up) => down.or(up),
        };
        bin.full_width_um = width_um.filter(|&width_um| width_um < bin.wavelength_um);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inferred_widths_span_no_gap_and_no_other_instrument() {
        let points = [(9.0, 0), (1.0, 0), (2.5, 0), (1.5, 0), (9.25, 0), (2.0, 1), (1.5, 0)];
        let mut bins =
            points.map(|(wavelength_um, instrument)| Bin::new(wavelength_um, None, instrument));
        infer_widths(&mut bins);
        let widths = bins.map(|bin| bin.full_width_um.unwrap_or_default());
        assert_eq!(widths, [0.25, 0.5, 1.0, 0.75, 0.25, 0.0, 0.75]);
    }
}
