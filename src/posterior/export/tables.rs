//! CSV files.

use std::io::{self, Write};
use std::iter;
use std::path::Path;

use super::{distinct, write_row};
use crate::error::{Result, ensure};
use crate::formats::file::Draft;
use crate::formats::table::spreadsheet_text;
use crate::posterior::Posterior;

const WEIGHT_COLUMN: &str = "weight";
/// Their order takes 16 bytes a draw in memory.
const MAX_DRAWS: usize = 100_000_000;

impl Posterior {
    /// Writes every draw as CSV, atomically: its `weight`, and then the columns.
    pub fn write_csv(&self, path: impl AsRef<Path>) -> Result<()> {
        let draft = Draft::new(path.as_ref(), |out| {
            write_header(out, iter::once(WEIGHT_COLUMN).chain(self.names()))?;
            for (&weight, draw) in self.weights.iter().zip(self.samples.rows()) {
                write_row(out, ",", iter::once(weight).chain(draw.iter().copied()))?;
            }
            Ok(())
        });
        draft?.commit()
    }

    /// Writes the equally weighted draws of [`Self::resample`] as CSV, atomically.
    pub fn write_draws(&self, path: impl AsRef<Path>, count: usize, seed: u64) -> Result<()> {
        ensure!(
            (1..=MAX_DRAWS).contains(&count),
            Argument,
            "count is {count}; it must be from 1 to {MAX_DRAWS} draws"
        );
        let rows = self.resampled_rows(count, seed)?;
        let draft = Draft::new(path.as_ref(), |out| {
            write_header(out, self.names())?;
            let mut draws = rows.iter().map(|&row| self.samples.row(row));
            draws.try_for_each(|draw| write_row(out, ",", draw.iter().copied()))
        });
        draft?.commit()
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|column| column.name.as_str())
    }
}

fn write_header<'a>(out: &mut dyn Write, names: impl Iterator<Item = &'a str>) -> io::Result<()> {
    let mut header = csv::Writer::from_writer(out);
    header.write_record(distinct(names.map(spreadsheet_text)))?;
    header.flush()
}
