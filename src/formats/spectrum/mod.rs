//! Observed spectra, from text files.
//!
//! Every file becomes a table. Its column names, its format and the config then say what each
//! column is (`layout`) and its unit (`units`). Nothing is inferred from the numbers: they serve
//! only to contradict what was said (`checks`), and to word the advice.

mod checks;
mod conversion;
mod format;
mod label;
mod layout;
mod omissions;
mod rows;
mod source;
mod spx;
#[cfg(test)]
mod tests;
mod units;
mod vocabulary;

use std::collections::HashSet;
use std::path::Path;

use indexmap::IndexSet;
pub use source::SpectrumSource;

use super::table::{self, is_missing};
use crate::error::{Error, Result, ensure};
use crate::numerics::memory;
use crate::numerics::order::median;
use conversion::Units;
use layout::Layout;

/// The points of one or more spectrum files.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Spectrum {
    /// In the order of the files, then of their rows. [`Spectrum::read`] gives at least one.
    pub points: Vec<Point>,
    /// Distinct names of ASCII letters, digits and underscores, in order of first appearance.
    pub instruments: Vec<String>,
    /// What a user should know, such as which rows were left out.
    pub remarks: Vec<String>,
    /// What was observed, if the files say.
    pub geometry: Option<Geometry>,
}

/// One measured depth.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Point {
    /// The centre of the bin.
    pub wavelength_um: f64,
    /// The bin's width from edge to edge, if the file gives it.
    pub full_width_um: Option<f64>,
    /// As a fraction of the star's light.
    pub depth: f64,
    /// The depth's uncertainty downwards, a positive fraction.
    pub sigma_minus: f64,
    /// The depth's uncertainty upwards, a positive fraction.
    pub sigma_plus: f64,
    /// An index into [`Spectrum::instruments`].
    pub instrument: usize,
}

/// What a depth is the depth of.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Geometry {
    /// The planet passes before its star.
    Transit,
    /// The planet passes behind its star.
    Eclipse,
}

impl Spectrum {
    /// Reads the files and joins their points. Where a file does not say what a column or a unit
    /// is, the error shows the line to add to its `[[spectrum]]` table.
    pub fn read(sources: &[SpectrumSource]) -> Result<Self> {
        ensure!(
            !sources.is_empty(),
            Config,
            "no spectrum is given; add a [[spectrum]] table with the key `file`"
        );
        let mut whole = Self::default();
        for source in sources {
            let text = table::read_text(&source.file)?;
            let joined =
                Self::parse(&text, source).and_then(|part| whole.append(part, &source.file));
            joined.map_err(|error| error.in_file(&source.file))?;
        }
        Ok(whole)
    }

    /// One file's spectrum, with its instruments named as the file names them.
    fn parse(text: &str, source: &SpectrumSource) -> Result<Self> {
        source.check()?;
        let mut remarks = Vec::new();
        let (table, labels) = format::labelled_table(text, source, &mut remarks)?;
        let layout = Layout::new(&table, labels, source, &mut remarks)?;
        let units = Units::new(&layout, source, &mut remarks)?;
        let mut spectrum = rows::read(&layout, &units, source)?;
        remarks.append(&mut spectrum.remarks);
        checks::check_depths(&spectrum, &units, source, &mut remarks)?;
        checks::check_widths(&spectrum, &layout, source, &mut remarks)?;

        let stem = source.file.file_stem().unwrap_or_default().to_string_lossy();
        let keyword = table.keyword("instrument").filter(|name| !is_missing(name));
        let mut taken = HashSet::new();
        for name in &mut spectrum.instruments {
            let candidates = [source.instrument.as_deref(), Some(name), keyword, Some(&stem)];
            let usable = candidates.into_iter().flatten().find_map(identifier);
            let usable = usable.unwrap_or_else(|| "instrument".into());
            if !taken.insert(usable.clone()) && source.instrument.is_none() {
                remarks.push(format!(
                    "the instrument \"{name:.60}\" becomes {usable}, as another does, so they \
                     share one offset; if they differ, name them in ASCII letters and digits"
                ));
            }
            *name = usable;
        }
        Ok(Self { remarks, ..spectrum })
    }

    fn append(&mut self, part: Self, file: &Path) -> Result<()> {
        if let (Some(before), Some(now)) = (self.geometry, part.geometry) {
            ensure!(
                before == now,
                Config,
                "it holds {} depths, and an earlier file {} depths; fit them in separate runs",
                now.name(),
                before.name()
            );
        }
        self.geometry = self.geometry.or(part.geometry);

        let mut instruments: IndexSet<String> = self.instruments.drain(..).collect();
        let indices: Vec<usize> =
            part.instruments.into_iter().map(|name| instruments.insert_full(name).0).collect();
        self.instruments.extend(instruments);
        memory::reserve(&mut self.points, part.points.len(), "a spectrum's points")?;
        let renumbered = |point: Point| Point { instrument: indices[point.instrument], ..point };
        self.points.extend(part.points.into_iter().map(renumbered));
        let in_file = |remark| format!("\"{}\": {remark}", file.display());
        self.remarks.extend(part.remarks.into_iter().map(in_file));
        Ok(())
    }
}

impl Geometry {
    fn name(self) -> &'static str {
        match self {
            Self::Transit => "transit",
            Self::Eclipse => "eclipse",
        }
    }
}

/// The name as it can stand within a parameter's, if anything is left of it.
fn identifier(name: &str) -> Option<String> {
    let pieces = name.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    let joined = pieces.filter(|piece| !piece.is_empty()).collect::<Vec<_>>().join("_");
    (!joined.is_empty()).then_some(joined)
}

/// An error that ends with lines for the config, each indented on a line of its own.
fn ask(problem: &str, config_lines: &[String]) -> Error {
    let lines = config_lines.join("\n    ");
    Error::Config(format!("{problem}, put in its [[spectrum]] table:\n    {lines}"))
}
