//! What every picture has: its files, its title and its warnings.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::{Args, value_parser};
use exoflow_plot::Figure;
use serde::Serialize;
use serde_json::{Value, json};

use crate::ending::Outcome;
use crate::output;
use crate::shared::Shared;

#[derive(Args)]
pub struct Picture<Own: Args> {
    #[command(flatten)]
    own: Own,
    /// A .png or .svg file; repeat it for both [default: the picture's name, as in corner.png]
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// Words to stand above the picture
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// A PNG's pixels to the inch
    #[arg(long, value_name = "N", default_value_t = 200)]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    dpi: u32,
}

/// What a reader must know. It goes with the picture, which travels without its log.
#[derive(Default)]
pub struct Notes {
    /// Reasons not to trust what is shown.
    pub doubts: Vec<String>,
    /// What is not shown, or could be misread.
    pub caveats: Vec<String>,
    /// The model's warnings, which are too many for the picture's face. Its file's record has them.
    pub of_model: Vec<String>,
    sources: Vec<Value>,
}

impl Notes {
    /// Records what is drawn, with the version, seed and config that made it.
    pub fn add_source(&mut self, name: impl Display, provenance: impl Serialize) {
        self.sources.push(json!({ "name": name.to_string(), "provenance": provenance }));
    }
}

impl<Own: Args> Picture<Own> {
    pub fn make(
        &self,
        name: &str,
        draw: fn(&Own, &Shared, &mut Notes) -> Result<Figure>,
        shared: &Shared,
    ) -> Result<Outcome> {
        let by_default = [PathBuf::from(format!("{name}.png"))];
        let paths = if self.output.is_empty() { &by_default[..] } else { &self.output };
        let files = paths.iter().map(|path| Ok((Format::of(path)?, shared.claim(path)?)));
        let files = files.collect::<Result<Vec<_>>>()?;

        let mut notes = Notes::default();
        let mut figure = draw(&self.own, shared, &mut notes)?;
        let mut warnings = [&notes.doubts[..], &notes.caveats].concat();
        figure = warnings.iter().rev().fold(figure, |figure, warning| figure.warning(warning));
        if let Some(title) = &self.title {
            figure = figure.titled(title);
        }
        warnings.extend(notes.of_model);
        let record = json!({
            "picture": name,
            "library_version": exoflow::VERSION,
            "sources": notes.sources,
            "warnings": warnings,
        });
        let figure = figure.recording(&record.to_string());
        // A PNG can still be refused, and then no file is written.
        let contents = files.iter().map(|(format, _)| match format {
            Format::Png => figure.png(self.dpi),
            Format::Svg => Ok(figure.svg().into_bytes()),
        });
        let contents = contents.collect::<Result<Vec<_>, _>>()?;
        files.iter().zip(contents).try_for_each(|((_, file), bytes)| file.write(&bytes))?;

        warnings.iter().for_each(|warning| output::tell(format_args!("warning: {warning}")));
        let names: Vec<String> = paths.iter().map(|path| path.display().to_string()).collect();
        let words = format!("Wrote {}.", names.join(", "));
        shared.report(words, &json!({ "files": names, "warnings": warnings }))?;
        Ok(if notes.doubts.is_empty() { Outcome::Done } else { Outcome::Doubtful })
    }
}

enum Format {
    Png,
    Svg,
}

impl Format {
    fn of(path: &Path) -> Result<Self> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("png") => Ok(Self::Png),
            Some("svg") => Ok(Self::Svg),
            _ => bail!("--output is \"{}\"; its name must end in .png or .svg", path.display()),
        }
    }
}
