//! The wavenumbers at which a spectrum is computed, and which of them fall into a bin.

use std::ops::Range;

use super::bins::Bin;
use super::constants::UM_PER_CM;
use super::settings::AtmosphereSettings;
use crate::formats::opacity::GasTable;

/// With no table to take points from, the continuum is sampled at this resolving power.
const CONTINUUM_RESOLUTION: f64 = 2000.0;
/// And at no other wavelengths than these.
const CONTINUUM_RANGE_UM: [f64; 2] = [0.1, 1000.0];
/// The share of a bin that may lack a table, because an edge was rounded.
const COVERAGE_TOLERANCE: f64 = 1e-3;
/// A bin is a channel if its centre, and its width, are off by no more than these shares of the
/// channel's width.
const CENTRE_TOLERANCE: f64 = 0.05;
const WIDTH_TOLERANCE: f64 = 0.2;
/// For a channel of unknown width, as a share of the wavenumber.
const BARE_CENTRE_TOLERANCE: f64 = 1e-3;
/// Where two detectors overlap, a channel may take in the centre of one other.
const MOST_CENTRES_IN_A_CHANNEL: usize = 2;

pub(super) struct Grid {
    /// For messages.
    pub origin: String,
    /// Rising.
    pub wavenumbers_per_cm: Vec<f64>,
    /// The interval that each point stands for, if that is known.
    cells_per_cm: Option<Vec<[f64; 2]>>,
    has_channels: bool,
    /// Bins are true intervals of wavelength, and means over it. TauREx's are over wavenumber.
    is_by_wavelength: bool,
}

/// The points of a bin. All but the first and last lie wholly inside it.
#[derive(Debug, Clone)]
pub(super) struct Span {
    pub points: Range<usize>,
    /// The shares of the first and last point's cell that lie outside.
    pub outside: [f64; 2],
}

impl Span {
    pub(super) fn of_point(point: usize) -> Self {
        Self { points: point..point + 1, outside: [0.0; 2] }
    }
}

impl Grid {
    pub(super) fn of_table(table: &GasTable, settings: &AtmosphereSettings) -> Self {
        let has_channels = table.g_weights.is_some();
        let adjoins = !has_channels || settings.adjoining_channels;
        let from_midpoints = || adjoins.then(|| cells_around(&table.wavenumbers_per_cm)).flatten();
        Self {
            origin: format!("{} for {}", table.origin, table.gas),
            wavenumbers_per_cm: table.wavenumbers_per_cm.clone(),
            cells_per_cm: table.channel_edges_per_cm.clone().or_else(from_midpoints),
            has_channels,
            is_by_wavelength: settings.is_accurate(),
        }
    }

    pub(super) fn of_continuum(settings: &AtmosphereSettings) -> Self {
        let [shortest_um, longest_um] = CONTINUUM_RANGE_UM;
        let count = ((longest_um / shortest_um).ln() * CONTINUUM_RESOLUTION) as u32;
        let at_step =
            |step: u32| UM_PER_CM / longest_um * (f64::from(step) / CONTINUUM_RESOLUTION).exp();
        let wavenumbers_per_cm: Vec<f64> = (0..=count).map(at_step).collect();
        Self {
            origin: "the continuum's grid".into(),
            cells_per_cm: cells_around(&wavenumbers_per_cm),
            wavenumbers_per_cm,
            has_channels: false,
            is_by_wavelength: settings.is_accurate(),
        }
    }

    /// The weight of a point in a mean.
    pub(super) fn cell_weight(&self, point: usize) -> f64 {
        self.cells_per_cm.as_ref().map_or(1.0, |cells| self.length(cells[point]))
    }

    fn length(&self, edges_per_cm: [f64; 2]) -> f64 {
        if self.is_by_wavelength {
            width_um(edges_per_cm)
        } else {
            edges_per_cm[1] - edges_per_cm[0]
        }
    }

    /// Its wavelength and full width, which is 0 if it is unknown.
    pub(super) fn bin_um(&self, point: usize) -> [f64; 2] {
        let full_width_um = self.cells_per_cm.as_ref().map_or(0.0, |cells| width_um(cells[point]));
        [UM_PER_CM / self.wavenumbers_per_cm[point], full_width_um]
    }

    /// The points of a bin, or why it has none, as the end of a sentence about the bin.
    pub(super) fn span(&self, bin: &Bin) -> Result<Span, String> {
        let nearest = nearest(&self.wavenumbers_per_cm, bin.wavenumber_per_cm());
        if self.has_channels && self.is_channel(bin, nearest) {
            return Ok(Span::of_point(nearest));
        }
        let Some(cells) = &self.cells_per_cm else {
            return Err(format!(
                "is no channel of {}, whose nearest is at {:.4} um. The file does not give its \
                 channels' edges; use the channels as bins or, if they meet without gaps, set \
                 model.adjoining_channels = true",
                self.origin,
                self.bin_um(nearest)[0]
            ));
        };
        let edges = bin
            .edges_per_cm(self.is_by_wavelength)
            .ok_or("has no width and no near neighbour; give it a width")?;
        self.covering(cells, edges).ok_or_else(|| {
            let [longest_um, shortest_um] =
                [cells[0][0], cells[cells.len() - 1][1]].map(|edge| UM_PER_CM / edge);
            let gaps =
                if self.has_channels { ", and may have gaps between its channels" } else { "" };
            format!(
                "is not wholly inside {}, which runs from {shortest_um:.4} to {longest_um:.4} um{gaps}; \
                 leave the bin out, or give other tables in model.opacities",
                self.origin
            )
        })
    }

    /// The cells that an interval meets, if they cover it once.
    fn covering(&self, cells: &[[f64; 2]], [low, high]: [f64; 2]) -> Option<Span> {
        let points = cells.partition_point(|cell| cell[1] <= low)
            ..cells.partition_point(|cell| cell[0] < high);
        let met = cells.get(points.clone())?;
        let (first, last) = (*met.first()?, *met.last()?);
        let outside = [
            1.0 - self.length([low.max(first[0]), first[1]]) / self.length(first),
            1.0 - self.length([last[0], high.min(last[1])]) / self.length(last),
        ];
        let covered: f64 = met.iter().map(|cell| cell[1].min(high) - cell[0].max(low)).sum();
        ((covered / (high - low) - 1.0).abs() <= COVERAGE_TOLERANCE)
            .then_some(Span { points, outside })
    }

    /// Published bins and the channels that were made for them differ by rounding.
    fn is_channel(&self, bin: &Bin, channel: usize) -> bool {
        let [centre_um, width_um] = self.bin_um(channel);
        let offset_um = (bin.wavelength_um - centre_um).abs();
        let stated_width_um = bin.full_width_um.filter(|_| bin.is_width_stated);
        if self.cells_per_cm.is_some() {
            let fits = |stated_um: f64| (stated_um - width_um).abs() <= WIDTH_TOLERANCE * width_um;
            // A width from the neighbours is too large beside a gap, but one that takes in other
            // channels is meant.
            let fits = stated_width_um.map_or_else(|| self.holds_few_centres(bin), fits);
            offset_um <= CENTRE_TOLERANCE * width_um && fits
        } else {
            offset_um <= BARE_CENTRE_TOLERANCE * centre_um && self.holds_few_centres(bin)
        }
    }

    fn holds_few_centres(&self, bin: &Bin) -> bool {
        bin.edges_per_cm(true).is_none_or(|edges| {
            let below =
                |edge: f64| self.wavenumbers_per_cm.partition_point(|&centre| centre < edge);
            below(edges[1]) - below(edges[0]) <= MOST_CENTRES_IN_A_CHANNEL
        })
    }
}

/// The index of the value closest to `target`, among rising values.
pub(super) fn nearest(values: &[f64], target: f64) -> usize {
    let above = values.partition_point(|&value| value < target).min(values.len() - 1);
    let below = above.saturating_sub(1);
    if target - values[below] < values[above] - target { below } else { above }
}

/// Cells that meet at the midpoints. The two at the ends are symmetric.
fn cells_around(points: &[f64]) -> Option<Vec<[f64; 2]>> {
    let mut edges: Vec<f64> = points.windows(2).map(|pair| pair[0].midpoint(pair[1])).collect();
    let lowest = 2.0 * points.first()? - edges.first()?;
    let highest = 2.0 * points.last()? - edges.last()?;
    edges.insert(0, lowest);
    edges.push(highest);
    Some(edges.windows(2).map(|pair| [pair[0], pair[1]]).collect())
}

/// A table may start at a wavenumber of zero, which has no wavelength.
fn width_um([low, high]: [f64; 2]) -> f64 {
    const WIDEST_RATIO: f64 = 1e3;
    UM_PER_CM / low.max(high / WIDEST_RATIO) - UM_PER_CM / high
}
