//! A gas's table: checked, in ascending order and in SI units, whatever its file's format.

use std::ops::Range;

use super::location::Location;
use crate::error::{Error, Result, ensure, rounded};

/// The most pressures, temperatures or g-points. Real tables have tens.
pub(super) const MAX_NODES: usize = 1024;
/// A line-by-line table at R = 1,000,000 has about five million points.
pub(super) const MAX_POINTS: usize = 1 << 25;
/// For a message about memory.
pub(super) const AXIS: &str = "an axis of an opacity table";
/// Far above the centre of any resonance line.
const MAX_CROSS_SECTION_M2: f64 = 1e-10;
const WEIGHT_SUM_TOLERANCE: f64 = 1e-3;

/// Takes the index of a pressure, that of a temperature, and their values as `[point][g]`.
pub(super) type RowVisitor<'a> = dyn FnMut(usize, usize, &mut [f64]) -> Result<()> + 'a;

/// The values of a file, by its own indices and in its own unit.
pub(super) trait Values: Send + Sync {
    /// Visits each of `pressures` at every temperature. Neither range is empty.
    fn read(
        &self,
        pressures: Range<usize>,
        points: Range<usize>,
        visit: &mut RowVisitor,
    ) -> Result<()>;
}

/// What a reader found: unchecked, and in the file's order.
pub(super) struct StoredTable {
    pub pressures_pa: Vec<f64>,
    pub temperatures_k: Vec<f64>,
    pub wavenumbers_per_cm: Vec<f64>,
    pub g_weights: Option<Vec<f64>>,
    pub channel_edges_per_cm: Option<Vec<[f64; 2]>>,
    pub unit_m2: f64,
    pub values: Box<dyn Values>,
}

/// A gas's table, with its axes read and its values still in the file.
///
/// Each axis is positive, finite, strictly ascending and not empty.
pub(crate) struct GasTable {
    /// A plain formula, such as `H2O`.
    pub gas: String,
    /// For messages: the quoted path, or `the built-in table`.
    pub origin: String,
    pub pressures_pa: Vec<f64>,
    pub temperatures_k: Vec<f64>,
    /// The sample points, or the centres of the channels.
    pub wavenumbers_per_cm: Vec<f64>,
    /// A k-table's quadrature weights, which sum to 1.
    pub g_weights: Option<Vec<f64>>,
    /// The low and high edge of each channel, if the file states them.
    pub channel_edges_per_cm: Option<Vec<[f64; 2]>>,
    source: Source,
}

struct Source {
    location: Location,
    pressure_order: Order,
    temperature_order: Order,
    point_order: Order,
    unit_m2: f64,
    values: Box<dyn Values>,
}

impl GasTable {
    /// Opens the table at `location` with the reader of its format.
    pub(super) fn open(
        gas: &str,
        location: &Location,
        reader: impl FnOnce() -> Result<StoredTable>,
    ) -> Result<Self> {
        location.blamed(|| Self::checked(gas, location, reader()?))
    }

    fn checked(gas: &str, location: &Location, mut stored: StoredTable) -> Result<Self> {
        let source = Source {
            location: location.clone(),
            pressure_order: make_ascending("pressures", &mut stored.pressures_pa)?,
            temperature_order: make_ascending("temperatures", &mut stored.temperatures_k)?,
            point_order: make_ascending("wavenumbers", &mut stored.wavenumbers_per_cm)?,
            unit_m2: stored.unit_m2,
            values: stored.values,
        };
        if let Some(weights) = &mut stored.g_weights {
            normalise(weights)?;
        }
        if let Some(edges) = &mut stored.channel_edges_per_cm {
            source.point_order.arrange(edges, 1);
            check_channels(&stored.wavenumbers_per_cm, edges)?;
        }
        Ok(Self {
            gas: gas.to_owned(),
            origin: location.to_string(),
            pressures_pa: stored.pressures_pa,
            temperatures_k: stored.temperatures_k,
            wavenumbers_per_cm: stored.wavenumbers_per_cm,
            g_weights: stored.g_weights,
            channel_edges_per_cm: stored.channel_edges_per_cm,
            source,
        })
    }

    /// Calls `visit(pressure_index, temperature_index, values)` once for each of `pressures` at
    /// every temperature, in any order.
    ///
    /// The values are `[point][g]` over `points`, in m² per molecule, finite and not negative.
    pub(crate) fn read(
        &self,
        pressures: Range<usize>,
        points: Range<usize>,
        visit: &mut dyn FnMut(usize, usize, &[f64]),
    ) -> Result<()> {
        let source = &self.source;
        let stored_pressures = source.pressure_order.range(&pressures)?;
        let stored_points = source.point_order.range(&points)?;
        if pressures.is_empty() || points.is_empty() {
            for pressure in pressures {
                (0..self.temperatures_k.len()).for_each(|index| visit(pressure, index, &[]));
            }
            return Ok(());
        }

        let g_count = self.g_weights.as_ref().map_or(1, Vec::len);
        let mut convert = |pressure, temperature, values: &mut [f64]| {
            let pressure = source.pressure_order.index(pressure);
            let temperature = source.temperature_order.index(temperature);
            source.point_order.arrange(values, g_count);
            let is_impossible = |value: &f64| !(0.0..=MAX_CROSS_SECTION_M2).contains(value);
            // A loop that cannot end early is vectorised.
            let mut is_spoiled = false;
            for value in values.iter_mut() {
                *value *= source.unit_m2;
                is_spoiled |= is_impossible(value);
            }
            if is_spoiled && let Some(index) = values.iter().position(is_impossible) {
                return Err(Error::Format(format!(
                    "the cross-section at {:e} Pa, {} K and {:.3} cm^-1 is {:e} m^2, outside 0 to \
                     {MAX_CROSS_SECTION_M2:e}; the table is damaged or in another unit",
                    rounded(self.pressures_pa[pressure]),
                    self.temperatures_k[temperature],
                    self.wavenumbers_per_cm[points.start + index / g_count],
                    rounded(values[index])
                )));
            }
            visit(pressure, temperature, values);
            Ok(())
        };
        source.location.blamed(|| source.values.read(stored_pressures, stored_points, &mut convert))
    }
}

/// How a file stores an axis. It maps indices either way between the file and ascending order.
struct Order {
    len: usize,
    descends: bool,
}

impl Order {
    fn index(&self, index: usize) -> usize {
        if self.descends { self.len - 1 - index } else { index }
    }

    fn range(&self, range: &Range<usize>) -> Result<Range<usize>> {
        let &Range { start, end } = range;
        let len = self.len;
        ensure!(start <= end && end <= len, Internal, "{range:?} is outside an axis of {len}");
        Ok(if self.descends { len - end..len - start } else { start..end })
    }

    /// Reorders groups of `width` items, and leaves the inside of each as it was.
    fn arrange<T>(&self, items: &mut [T], width: usize) {
        if self.descends {
            items.reverse();
            items.chunks_exact_mut(width).for_each(<[T]>::reverse);
        }
    }
}

fn make_ascending(name: &str, axis: &mut [f64]) -> Result<Order> {
    ensure!(!axis.is_empty(), Format, "the table has no {name}");
    for value in axis.iter() {
        ensure!(
            value.is_finite() && *value > 0.0,
            Format,
            "one of the {name} is {value:?}; they must be positive and finite"
        );
    }
    let order = Order { len: axis.len(), descends: axis.first() > axis.last() };
    order.arrange(axis, 1);
    for &[before, after] in axis.array_windows() {
        ensure!(
            before < after,
            Format,
            "the {name} {before:?} and {after:?} repeat or are out of order; they must rise or \
             fall throughout"
        );
    }
    Ok(order)
}

fn normalise(weights: &mut [f64]) -> Result<()> {
    let sum: f64 = weights.iter().sum();
    ensure!(
        (sum - 1.0).abs() <= WEIGHT_SUM_TOLERANCE,
        Format,
        "the weights of the g-points sum to {sum:?}; they must sum to 1"
    );
    ensure!(weights.iter().all(|&weight| weight >= 0.0), Format, "a g-point's weight is negative");
    weights.iter_mut().for_each(|weight| *weight /= sum);
    Ok(())
}

fn check_channels(centres_per_cm: &[f64], edges_per_cm: &[[f64; 2]]) -> Result<()> {
    for (centre, &[low, high]) in centres_per_cm.iter().zip(edges_per_cm) {
        // Loose, because some writers put the centre of an outer channel on its edge.
        let is_near = (centre - low.midpoint(high)).abs() < high - low;
        ensure!(
            low >= 0.0 && is_near,
            Format,
            "the channel at {centre:?} cm^-1 has the edges {low:?} and {high:?}, which do not \
             enclose it"
        );
    }
    Ok(())
}

/// A count that a file states, if it is from 1 to `limit`.
pub(super) fn checked_count(what: &str, stated: impl Into<i128>, limit: usize) -> Result<usize> {
    let stated = stated.into();
    let count = usize::try_from(stated).ok().filter(|count| (1..=limit).contains(count));
    count.ok_or_else(|| {
        Error::Format(format!(
            "it has {stated} {what}, where 1 to {limit} can be read; check that it is the right \
             file, and whole"
        ))
    })
}

/// Visits a block of values laid out as `[pressure][temperature][point][g]`.
pub(super) fn visit_block(
    pressures: Range<usize>,
    temperatures: Range<usize>,
    block: &mut [f64],
    visit: &mut RowVisitor,
) -> Result<()> {
    let width = temperatures.len();
    let row_len = block.len() / (pressures.len() * width);
    for (index, row) in block.chunks_exact_mut(row_len).enumerate() {
        visit(pressures.start + index / width, temperatures.start + index % width, row)?;
    }
    Ok(())
}
