//! NEMESIS `.spx` files, perhaps several end to end.
//!
//! A file starts with a line of FWHM, latitude, longitude and the number of geometries. Each
//! geometry has a number of channels, a number of disc-averaging rows, those rows, and then a row
//! of wavelength, value and error for each channel. The units are set elsewhere in a NEMESIS run.

use super::ask;
use crate::error::{Error, Result, ensure};
use crate::formats::table::{self, Column, DecimalMark, Line, LineKind, Table, words};

const CHANNEL_COLUMNS: [&str; 3] = ["wavelength", "depth", "error"];
const MAX_BLOCKS_LISTED: usize = 50;

/// The channels of one geometry.
struct Block<'a> {
    fwhm: f64,
    latitude_deg: f64,
    longitude_deg: f64,
    channels: &'a [Line<'a>],
}

/// The table of the block with this number, counted from 1.
pub(super) fn parse(text: &str, number: Option<usize>, remarks: &mut Vec<String>) -> Result<Table> {
    let mut lines = table::lines(text)?;
    lines.retain(|line| line.kind == LineKind::Content);
    let blocks = read_blocks(&lines)?;
    let number = number.or((blocks.len() == 1).then_some(1));
    let Some(block) = number.and_then(|number| blocks.get(number.checked_sub(1)?)) else {
        return Err(ask_for_block(&blocks));
    };

    // Zero means that the channels are those of the k-tables, and less that a .fil file has them.
    let width = (block.fwhm > 0.0).then(|| block.fwhm.to_string());
    let mut columns = CHANNEL_COLUMNS.map(Column::named).to_vec();
    if width.is_some() {
        columns.push(Column::named("full width"));
        remarks.push("its FWHM is taken as the full width of a square bin".into());
    } else if block.fwhm < 0.0 {
        remarks.push("its filter shapes are in a .fil file, which is not read".into());
    }
    let mut table = Table::with_room(columns, block.channels)?;
    for line in block.channels {
        let cells: Vec<&str> = words(line.text).chain(width.as_deref()).collect();
        table.push_row(line.number, &cells);
    }
    Ok(table)
}

fn read_blocks<'a>(mut lines: &'a [Line<'a>]) -> Result<Vec<Block<'a>>> {
    let mut blocks = Vec::new();
    while blocks.is_empty() || !lines.is_empty() {
        let what = "FWHM, latitude, longitude and the number of geometries";
        let [fwhm, latitude_deg, longitude_deg, geometries] = take_numbers(&mut lines, what)?;
        for _ in 0..geometries as usize {
            let [channels] = take_numbers(&mut lines, "the number of channels")?;
            let [averaging_rows] = take_numbers(&mut lines, "the number of averaging rows")?;
            take(&mut lines, averaging_rows as usize, "the averaging rows")?;
            let channels = take(&mut lines, channels as usize, "a row for each channel")?;
            blocks.push(Block { fwhm, latitude_deg, longitude_deg, channels });
        }
    }
    Ok(blocks)
}

fn take<'a>(lines: &mut &'a [Line<'a>], count: usize, what: &str) -> Result<&'a [Line<'a>]> {
    lines.split_off(..count).ok_or_else(|| {
        Error::Format(format!("it ends where it should give {what}; check that the file is whole"))
    })
}

/// A line of `N` numbers, of which the last is a count.
fn take_numbers<'a, const N: usize>(lines: &mut &'a [Line<'a>], what: &str) -> Result<[f64; N]> {
    let line = take(lines, 1, what)?[0];
    let parse = |word| DecimalMark::Point.parse(word).unwrap_or(f64::NAN);
    let numbers: Vec<f64> = words(line.text).map(parse).collect();
    let numbers: [f64; N] = numbers.try_into().unwrap_or([f64::NAN; N]);
    let count = numbers[N - 1];
    ensure!(
        numbers.iter().all(|number| number.is_finite()) && count >= 1.0 && count.fract() == 0.0,
        Format,
        "line {} is \"{:.60}\", where an .spx file gives {what}; check the counts above it",
        line.number,
        line.text.trim()
    );
    Ok(numbers)
}

fn ask_for_block(blocks: &[Block]) -> Error {
    let describe = |(number, block): (usize, &Block)| {
        format!("{number} ({}, {})", block.latitude_deg, block.longitude_deg)
    };
    let listed: Vec<String> = (1..=MAX_BLOCKS_LISTED).zip(blocks).map(describe).collect();
    let problem = format!(
        "`block` must choose one of its {} spectra, here with latitude and longitude: {}. With the \
         number that you choose",
        blocks.len(),
        listed.join(", ")
    );
    ask(&problem, &["block = 1".into()])
}
