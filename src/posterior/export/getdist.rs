//! A chain for GetDist, with its names, hard edges and properties.

use std::ffi::OsStr;
use std::fs;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::{distinct, suffixed, write_row};
use crate::error::{Error, Result, ensure};
use crate::formats::file::Draft;
use crate::posterior::Posterior;
use crate::problem::Quantity;

/// GetDist also takes `ROOT.txt`, but would then pool the chains of the roots `run` and `run_2`.
const CHAIN_SUFFIX: &str = ".1.txt";
/// It stands for an open side of a range.
const NO_BOUND: &str = "N";

/// A column that GetDist can use, under a name that it accepts.
struct Column {
    index: usize,
    name: String,
}

impl Posterior {
    /// The files of [`Self::write_getdist`]: the chain, the names, the ranges and the properties.
    pub fn getdist_files(root: impl AsRef<Path>) -> [PathBuf; 4] {
        [CHAIN_SUFFIX, ".paramnames", ".ranges", ".properties.ini"]
            .map(|suffix| suffixed(root.as_ref(), suffix))
    }

    /// Writes the files that `getdist.loadMCSamples(root)` reads. None is replaced before all are
    /// written. A derived column with a NaN or an infinity is left out, since GetDist fails on it.
    pub fn write_getdist(&self, root: impl AsRef<Path>) -> Result<()> {
        let [chain, names, ranges, properties] = Self::getdist_files(&root);
        ensure_only_chain(root.as_ref(), &chain)?;
        let (kept, left_out): (Vec<usize>, Vec<usize>) =
            (0..self.columns.len()).partition(|&column| self.finite_values(column).is_ok());
        let tags = distinct(kept.iter().map(|&column| tag(&self.columns[column].name)));
        let columns: Vec<_> =
            kept.into_iter().zip(tags).map(|(index, name)| Column { index, name }).collect();

        let drafts = [
            Draft::new(&chain, |out| self.write_chain(out, &columns))?,
            Draft::new(&names, |out| self.write_names(out, &columns))?,
            Draft::new(&ranges, |out| self.write_ranges(out, &columns))?,
            Draft::new(&properties, |out| self.write_properties(out, &left_out))?,
        ];
        drafts.into_iter().try_for_each(Draft::commit)
    }

    fn write_chain(&self, out: &mut dyn Write, columns: &[Column]) -> io::Result<()> {
        let steps = self.chains.map(|chains| chains.count as f64 * chains.steps as f64);
        for (row, draw) in self.samples.rows().into_iter().enumerate() {
            // GetDist thins a Markov chain only if its weights are whole numbers of steps.
            let weight = self.weights[row];
            let weight = steps.map_or(weight, |steps| (weight * steps).round());
            let minus_ln_posterior = self.ln_posteriors().map_or(0.0, |values| -values[row]);
            let values = columns.iter().map(|column| draw[column.index]);
            write_row(out, " ", [weight, minus_ln_posterior].into_iter().chain(values))?;
        }
        Ok(())
    }

    fn write_names(&self, out: &mut dyn Write, columns: &[Column]) -> io::Result<()> {
        for Column { index, name } in columns {
            let derived_mark = if *index < self.dim { "" } else { "*" };
            writeln!(out, "{name}{derived_mark}\t{}", label(&self.columns[*index]))?;
        }
        Ok(())
    }

    fn write_ranges(&self, out: &mut dyn Write, columns: &[Column]) -> io::Result<()> {
        let spell = |bound: f64| {
            if bound.is_finite() { format!("{bound:?}") } else { NO_BOUND.to_owned() }
        };
        for Column { index, name } in columns {
            let [lower, upper] = self.bounds[*index].map(spell);
            writeln!(out, "{name} {lower} {upper}")?;
        }
        Ok(())
    }

    fn write_properties(&self, out: &mut dyn Write, left_out: &[usize]) -> io::Result<()> {
        if let Some(provenance) = &self.provenance {
            let version = provenance.library_version.escape_debug();
            writeln!(out, "# exoflow {version}, seed {}", provenance.seed)?;
        }
        writeln!(out, "# verdict: {}", self.verdict)?;
        for &column in left_out {
            writeln!(out, "# left out, since it is not finite: {:?}", self.columns[column].name)?;
        }
        writeln!(out, "sampler = {}", if self.chains.is_some() { "mcmc" } else { "uncorrelated" })?;
        writeln!(out, "burn_removed = T")
    }
}

/// Refuses a folder with another file that GetDist would read with this chain, or in its place.
fn ensure_only_chain(root: &Path, chain: &Path) -> Result<()> {
    let chain_name = chain.file_name().unwrap_or_default();
    let stem = chain_name.as_bytes().strip_suffix(CHAIN_SUFFIX.as_bytes()).unwrap_or_default();
    ensure!(
        !stem.is_empty(),
        Argument,
        "root is \"{}\"; end it with the start of the files' names, as in \"chains/planet\"",
        root.display()
    );
    let failed = |cause: io::Error| Error::io("write", chain, &cause);
    for entry in fs::read_dir(Path::new(".").join(chain).with_file_name("")).map_err(failed)? {
        let name = entry.map_err(failed)?.file_name();
        ensure!(
            name == chain_name || !is_chain_of(stem, &name),
            Argument,
            "root is \"{}\", and GetDist would take \"{}\" beside it for one of its chains; choose \
             another root, or move that file",
            root.display(),
            name.display()
        );
    }
    Ok(())
}

/// `STEM.txt`, `STEM_N.txt` or `STEM.N.txt`.
fn is_chain_of(stem: &[u8], name: &OsStr) -> bool {
    match name.as_bytes().strip_prefix(stem).and_then(|rest| rest.strip_suffix(b".txt")) {
        Some([]) => true,
        Some([b'_' | b'.', number @ ..]) => {
            !number.is_empty() && number.iter().all(u8::is_ascii_digit)
        }
        _ => false,
    }
}

/// GetDist ends a name at white space, and takes `*` and `?` for wildcards.
fn tag(name: &str) -> String {
    let is_refused = |it: char| it.is_whitespace() || it.is_control() || "*?".contains(it);
    if name.is_empty() { "_".into() } else { name.replace(is_refused, "_") }
}

/// The name and unit as upright LaTeX, in which none of their characters is a command.
fn label(quantity: &Quantity) -> String {
    let text = match quantity.unit.as_str() {
        "" => quantity.name.clone(),
        unit => format!("{} [{unit}]", quantity.name),
    };
    let escape = |character: char| match character {
        '_' | '%' | '{' | '}' | ' ' => format!("\\{character}"),
        '^' => "{\\wedge}".into(),
        _ if character.is_alphanumeric() || "()[]<>/|+-*=.,:;".contains(character) => {
            character.into()
        }
        // Among these are `#`, which would start a comment, and `!`, which becomes a backslash.
        _ => "?".into(),
    };
    format!("\\mathrm{{{}}}", text.chars().map(escape).collect::<String>())
}
