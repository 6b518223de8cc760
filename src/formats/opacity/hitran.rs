//! HITRAN's collision-induced absorption (`.cia`).
//!
//! The file is a series of blocks. A header gives the pair, the lowest and highest wavenumber, the
//! number of points and the temperature. Each point is a line with a wavenumber in cm⁻¹ and the
//! absorption in cm⁵ per molecule².

use std::ops::Range;

use super::cia::{Band, Spectrum, WHAT};
use super::location::Location;
use super::names::pair_key;
use super::text::Lines;
use crate::error::{Result, ensure};
use crate::formats::fortran_number;
use crate::numerics::memory;

const MAX_BLOCKS: usize = 4096;
const MAX_BANDS: usize = 256;
const MAX_BLOCK_POINTS: usize = 1 << 22;

// The header's fixed columns, for when its numbers touch.
const PAIR_COLUMNS: Range<usize> = 0..20;
const COUNT_COLUMNS: Range<usize> = 40..47;
const TEMPERATURE_COLUMNS: Range<usize> = 47..54;

struct Header {
    pair: String,
    point_count: usize,
    temperature_k: f64,
}

impl Header {
    fn read(lines: &Lines) -> Result<Self> {
        let header = Self::from_words(lines.text()).or_else(|| Self::from_columns(lines.text()));
        header.ok_or_else(|| {
            lines.fault(format_args!(
                "should be a HITRAN header: a pair, two wavenumbers, a number of points from 1 to \
                 {MAX_BLOCK_POINTS} and a temperature"
            ))
        })
    }

    fn from_words(line: &str) -> Option<Self> {
        let (pair, numbers) = line.match_indices([' ', '\t']).find_map(|(index, _)| {
            let (pair, rest) = line.split_at(index + 1);
            rest.starts_with(|first: char| first.is_ascii_digit()).then_some((pair, rest))
        })?;
        let words: Vec<_> = numbers.split_ascii_whitespace().collect();
        let [_lowest, _highest, count, temperature, ..] = words[..] else { return None };
        Self::from_fields(pair, count, temperature)
    }

    fn from_columns(line: &str) -> Option<Self> {
        let (pair, count) = (line.get(PAIR_COLUMNS)?, line.get(COUNT_COLUMNS)?);
        Self::from_fields(pair, count, line.get(TEMPERATURE_COLUMNS)?)
    }

    fn from_fields(pair: &str, count: &str, temperature: &str) -> Option<Self> {
        let header = Self {
            pair: pair.trim().to_owned(),
            point_count: count.trim().parse().ok()?,
            temperature_k: fortran_number::parse_printed(temperature.trim())?,
        };
        let is_sound =
            header.pair.contains('-') && (1..=MAX_BLOCK_POINTS).contains(&header.point_count);
        is_sound.then_some(header)
    }
}

/// The pair that the first header names.
pub(super) fn pair(location: &Location) -> Result<String> {
    let mut lines = Lines::open(location)?;
    lines.advance_to("a header")?;
    Ok(Header::read(&lines)?.pair)
}

/// The blocks of a file for `pair`, gathered by their wavenumbers.
pub(super) fn read(location: &Location, pair: &str) -> Result<Vec<Band>> {
    let mut lines = Lines::open(location)?;
    let mut bands: Vec<Band> = Vec::new();
    lines.advance_to("a header")?;
    for block_count in 1.. {
        let header = Header::read(&lines)?;
        if pair_key(&header.pair) != pair_key(pair) {
            let fault =
                format!("starts a block of {}; keep each pair in its own file", header.pair);
            return Err(lines.fault(fault));
        }
        let (wavenumbers_per_cm, spectrum) = read_block(&mut lines, &header)?;
        match bands.iter_mut().find(|band| band.wavenumbers_per_cm == wavenumbers_per_cm) {
            Some(band) => band.spectra.push(spectrum),
            None => bands.push(Band { wavenumbers_per_cm, spectra: vec![spectrum] }),
        }
        ensure!(
            block_count <= MAX_BLOCKS && bands.len() <= MAX_BANDS,
            Format,
            "it has over {MAX_BLOCKS} blocks or {MAX_BANDS} grids; remove those that are not needed"
        );
        if !lines.advance()? {
            break;
        }
    }
    Ok(bands)
}

fn read_block(lines: &mut Lines, header: &Header) -> Result<(Vec<f64>, Spectrum)> {
    let (mut wavenumbers_per_cm, mut values_cm5) = (Vec::new(), Vec::new());
    memory::reserve(&mut wavenumbers_per_cm, header.point_count, WHAT)?;
    memory::reserve(&mut values_cm5, header.point_count, WHAT)?;
    let mut numbers = Vec::new();
    for _ in 0..header.point_count {
        lines.advance_to("the rest of a block")?;
        lines.read_numbers(&mut numbers)?;
        let [wavenumber, value, ..] = numbers[..] else {
            return Err(lines.fault("should hold a wavenumber and its absorption"));
        };
        let previous = wavenumbers_per_cm.last().copied();
        if !(previous.unwrap_or(0.0)..f64::MAX).contains(&wavenumber) {
            return Err(lines.fault(format_args!("has the wavenumber {wavenumber:?} out of order")));
        }
        // Rounding can make neighbours equal.
        if previous != Some(wavenumber) {
            wavenumbers_per_cm.push(wavenumber);
            values_cm5.push(value);
        }
    }
    Ok((wavenumbers_per_cm, Spectrum { temperature_k: header.temperature_k, values_cm5 }))
}
