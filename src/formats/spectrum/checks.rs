//! Whether the numbers bear out what was said of them.
//!
//! A doubt refuses the file. Once the config itself states the thing doubted, it is only a remark.

use std::ops::RangeInclusive;

use super::conversion::Units;
use super::layout::Layout;
use super::source::{Role, SpectrumSource};
use super::units::{DepthUnit, Unit};
use super::vocabulary::Word;
use super::{Geometry, Point, Spectrum, ask, median};
use crate::error::{Result, ensure, rounded};

/// Only planets of the smallest stars go deeper, while depths in percent often do.
const DEEPEST_USUAL_TRANSIT: f64 = 0.1;
const DEEPEST_USUAL_ECLIPSE: f64 = 0.02;
/// A tenth of a ppm: no instrument is as precise.
const SMALLEST_USUAL_ERROR: f64 = 1e-7;
/// As large as the depth of a hot Jupiter's transit.
const LARGEST_USUAL_ERROR: f64 = 0.01;

/// Fewer bins could touch by chance.
const MIN_BINS_COMPARED: usize = 3;
/// These are widths in units of the distance between neighbouring centres.
const TOUCHING: RangeInclusive<f64> = 0.9..=1.1;
const USUAL_COVERAGES: RangeInclusive<f64> = 0.05..=20.0;

pub(super) fn check_depths(
    spectrum: &Spectrum,
    units: &Units,
    source: &SpectrumSource,
    remarks: &mut Vec<String>,
) -> Result<()> {
    let typical = |value: fn(&Point) -> f64| median(spectrum.points.iter().map(value));
    let depth = typical(|point| point.depth).unwrap_or_default();
    let error = typical(|point| point.sigma_plus).unwrap_or_default();
    let deepest = match spectrum.geometry {
        Some(Geometry::Eclipse) => DEEPEST_USUAL_ECLIPSE,
        _ => DEEPEST_USUAL_TRANSIT,
    };
    if depth <= deepest && (SMALLEST_USUAL_ERROR..=LARGEST_USUAL_ERROR).contains(&error) {
        return Ok(());
    }
    let doubt = format!(
        "as fractions, its typical depth is {:e} and its typical error {:e}, which is unusual \
         for a planet; check the columns and their units",
        rounded(depth),
        rounded(error)
    );
    if source.depth_unit.is_none() {
        let line = DepthUnit::config_line(units.depth_unit);
        return Err(ask(&format!("{doubt}. To confirm or change the unit"), &[line]));
    }
    remarks.push(doubt);
    Ok(())
}

/// Files say "width" for half widths too. So a name that says neither "full" nor "half" is taken
/// at its word only if the bins then touch.
pub(super) fn check_widths(
    spectrum: &Spectrum,
    layout: &Layout,
    source: &SpectrumSource,
    remarks: &mut Vec<String>,
) -> Result<()> {
    let Some((role, column)) = layout.first_of(&[Role::FullWidth, Role::HalfWidth]) else {
        return Ok(());
    };
    let is_configured = source.columns.contains_key(&role);
    let is_definite = is_configured
        || layout.label(role).is_some_and(|label| label.has(Word::Full) || label.has(Word::Half));
    let read_as = format!("read as {role}, {}", layout.table.describe(column));
    let question = |doubt: &str, example: Role| {
        let problem = format!("{doubt}. With full_width or half_width, whichever it holds");
        ask(&problem, &[source.columns_line(&[(example, column)])])
    };

    let mut is_confirmed = false;
    let mut unchecked = Vec::new();
    for (name, bins) in spectrum.instruments.iter().zip(bins_by_instrument(spectrum)?) {
        let Some(coverage) = coverage(&bins) else {
            unchecked.extend((!bins.is_empty()).then_some(name.as_str()));
            continue;
        };
        let role_that_touches = match role {
            Role::FullWidth => TOUCHING.contains(&(coverage * 2.0)).then_some(Role::HalfWidth),
            _ => TOUCHING.contains(&(coverage / 2.0)).then_some(Role::FullWidth),
        };
        let is_contradicted = role_that_touches.is_some() || !USUAL_COVERAGES.contains(&coverage);
        if TOUCHING.contains(&coverage) {
            is_confirmed = true;
        } else if is_contradicted || !is_definite {
            let doubt = format!(
                "{read_as} makes bins {} times as wide as their spacing, from {} um on",
                rounded(coverage),
                rounded(bins[0].centre_um)
            );
            if !is_configured {
                return Err(question(&doubt, role_that_touches.unwrap_or(role)));
            }
            remarks.push(doubt);
        }
    }
    if !is_definite && !unchecked.is_empty() {
        let doubt = format!("{read_as} has too few bins to check against their spacing");
        if !is_confirmed {
            return Err(question(&doubt, role));
        }
        remarks.push(format!("{doubt} for: {}", unchecked.join(", ")));
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Bin {
    centre_um: f64,
    width_um: f64,
}

/// In order of wavelength. An instrument has widths for all its points or for none.
fn bins_by_instrument(spectrum: &Spectrum) -> Result<Vec<Vec<Bin>>> {
    let mut groups = vec![Vec::new(); spectrum.instruments.len()];
    for point in &spectrum.points {
        let bin =
            point.full_width_um.map(|width_um| Bin { centre_um: point.wavelength_um, width_um });
        groups[point.instrument].extend(bin);
    }
    for point in &spectrum.points {
        ensure!(
            point.full_width_um.is_some() || groups[point.instrument].is_empty(),
            Format,
            "the row at {} um has no width, though others of its instrument do; fill it in, or \
             leave it out with wavelength_range_um",
            point.wavelength_um
        );
    }
    for bins in &mut groups {
        bins.sort_unstable_by(|one, other| one.centre_um.total_cmp(&other.centre_um));
    }
    Ok(groups)
}

/// The typical width of a bin over the distance to its neighbour: 1 if they touch.
fn coverage(bins: &[Bin]) -> Option<f64> {
    let of_pair = |pair: &[Bin]| {
        pair[0].width_um.midpoint(pair[1].width_um) / (pair[1].centre_um - pair[0].centre_um)
    };
    median(bins.windows(2).map(of_pair)).filter(|_| bins.len() >= MIN_BINS_COMPARED)
}
