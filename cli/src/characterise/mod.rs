//! `exoflow characterise`.

mod arguments;
mod files;
mod fit;
mod journal;
mod results;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Mutex, PoisonError};

use anyhow::{Result, bail};
use exoflow::catalogue::{Cause, Entry, Planet};
use exoflow::{Config, Error, Posterior, Threads};
use serde_json::{Value, json};

pub use self::arguments::Arguments;
use self::files::Files;
use self::fit::{Fit, Fitter};
use self::journal::{Fits, Journal};
pub use self::results::Overview;
use self::results::{Results, Row};
use crate::ending::Outcome;
use crate::interrupt::{self, Interrupt};
use crate::shared::{Shared, provenance};
use crate::{output, progress};

/// It gives a median to 0.03 standard deviations, at a fifth of the cost of the library's default.
const TABLE_TARGET_ESS: usize = 2000;

pub fn run(arguments: &Arguments, shared: &Shared) -> Result<Outcome> {
    let config = configure(arguments, shared)?;
    let catalogue = arguments.read()?;
    let entries = &catalogue.entries[..];
    if let (None, [Entry { planet: Err(omission), .. }]) = (&arguments.catalogue, entries)
        && matches!(omission.cause, Cause::Invalid | Cause::Missing | Cause::NoErrorBar)
    {
        bail!("{}", omission.reason);
    }
    for remark in &catalogue.remarks {
        output::tell(format_args!("warning: {remark}"));
    }

    let fitter = Fitter::new(&config)?;
    let (mut fits, mut planets) = triage(entries, &fitter);
    let rows: Vec<usize> = planets.iter().map(|(row, _)| *row).collect();
    let fingerprint = fingerprint(entries, &fitter, &config, arguments)?;
    let (files, finished) = Files::claim(arguments, shared, (entries, &rows), fingerprint)?;
    if !finished.is_empty() {
        let (done, total) = (finished.len(), rows.len());
        output::tell(format_args!("going on, with {done} of {total} planets done"));
    }
    planets.retain(|(row, _)| !finished.contains_key(row));
    let (new_fits, lone_posterior) = fit_all(&planets, &fitter, &files, config.threads())?;
    fits.extend(finished.into_iter().chain(new_fits));

    let rows = fits.iter().map(|(row, fit)| {
        let posterior_file = files.posteriors.get(row).filter(|_| fit.diagnostics.is_some());
        Row { entry: &entries[*row], fit, posterior_file: posterior_file.map(AsRef::as_ref) }
    });
    let results =
        Results { rows: rows.collect(), columns: fitter.columns(), remarks: &catalogue.remarks };
    if let Some((path, destination)) = &files.table {
        destination.write(&results.to_csv(&provenance_columns(&config, arguments.record())?)?)?;
        output::tell(format_args!("wrote \"{}\"", path.display()));
    }
    files.journal.map(Journal::remove).transpose()?;
    let posterior = lone_posterior.filter(|_| arguments.catalogue.is_none());
    report(&results, posterior, arguments, &config, shared)?;

    let is_sound = fits.values().any(Fit::is_trusted) && !fits.values().any(|fit| fit.is_doubtful);
    Ok(if is_sound { Outcome::Done } else { Outcome::Doubtful })
}

fn configure(arguments: &Arguments, shared: &Shared) -> Result<Config> {
    let mut config = arguments.run_file.as_ref().map_or(Ok(Config::default()), Config::load)?;
    if !config.gives("model.kind") {
        config.set(&[("model.kind", "interior")])?;
    }
    if arguments.catalogue.is_some() && !config.gives("retrieval.target_ess") {
        config.set(&[("retrieval.target_ess", TABLE_TARGET_ESS.to_string())])?;
    }
    shared.configure(config)
}

/// The rows that need no fit, and the planets of the others.
fn triage<'a>(entries: &'a [Entry], fitter: &Fitter) -> (Fits, Vec<(usize, &'a Planet)>) {
    let (mut fits, mut planets) = (Fits::new(), Vec::new());
    for (row, entry) in entries.iter().enumerate() {
        match entry.planet.as_ref().map(|planet| (planet, fitter.screen(planet))) {
            Ok((planet, None)) => planets.push((row, planet)),
            Ok((_, Some(fit))) => fits.extend([(row, fit)]),
            Err(omission) => fits.extend([(row, Fit::omitted(omission))]),
        }
    }
    (fits, planets)
}

/// It changes with anything that changes a fit, or the place of its file.
fn fingerprint(
    entries: &[Entry],
    fitter: &Fitter,
    config: &Config,
    arguments: &Arguments,
) -> Result<u64> {
    let mut hasher = DefaultHasher::new();
    for entry in entries {
        (entry.line, &entry.name, format!("{:?}", entry.planet)).hash(&mut hasher);
    }
    // The entries stand for the catalogue's path and the options that read it.
    (provenance_columns(config, Value::Null)?, fitter.model.settings(), fitter.flow.to_bytes()?)
        .hash(&mut hasher);
    arguments.posteriors.hash(&mut hasher);
    Ok(hasher.finish())
}

/// Each planet has the same seed and a thread of its own. A lone one has all the threads, and its
/// posterior is given back.
fn fit_all(
    planets: &[(usize, &Planet)],
    fitter: &Fitter,
    files: &Files,
    threads: Threads,
) -> Result<(Fits, Option<Posterior>)> {
    let is_lone = planets.len() == 1;
    let interrupt = (!is_lone).then(Interrupt::catch).transpose()?;
    let bar = progress::bar(planets.len() as u64);
    let results = Mutex::new((Fits::new(), None));
    let ending = threads.for_each(planets.iter(), |&(row, planet)| {
        if interrupt.as_ref().is_some_and(|interrupt| interrupt.check().is_break()) {
            return Err(Error::Stopped(String::new()));
        }
        let (fit, posterior) = fitter.fit(planet, if is_lone { threads } else { Threads::ONE })?;
        if let (Some(posterior), Some(path)) = (&posterior, files.posteriors.get(&row)) {
            posterior.save(path)?;
        }
        files.journal.iter().try_for_each(|journal| journal.record(row, &fit))?;
        let mut results = results.lock().unwrap_or_else(PoisonError::into_inner);
        results.0.insert(row, fit);
        results.1 = posterior.filter(|_| is_lone);
        bar.inc(1);
        Ok(())
    });
    let results = results.into_inner().unwrap_or_else(PoisonError::into_inner);
    if let Err(Error::Stopped(_)) = ending {
        let left = planets.len() - results.0.len();
        return Err(interrupt::stopped(format!(
            "{left} planets are left; the same command goes on"
        )));
    }
    ending?;
    Ok(results)
}

/// The config is on one line, as JSON, with the command's own options under `characterise`.
fn provenance_columns(config: &Config, options: Value) -> Result<[(&'static str, String); 3]> {
    let mut keys = json!(config.to_toml().parse::<toml::Table>()?);
    keys["characterise"] = options;
    Ok([
        ("seed", config.retrieval().seed.to_string()),
        ("library_version", exoflow::VERSION.to_owned()),
        ("config", keys.to_string()),
    ])
}

/// One planet from flags is shown whole, if it can be trusted.
fn report(
    results: &Results,
    posterior: Option<Posterior>,
    arguments: &Arguments,
    config: &Config,
    shared: &Shared,
) -> Result<()> {
    let json = || {
        let mut provenance = provenance(config, config.retrieval().seed);
        provenance["characterise"] = arguments.record();
        json!({
            "planets": results.to_json(),
            "counts": results.counts(),
            "remarks": results.remarks,
            "provenance": provenance,
        })
    };
    // A long table is large as JSON, so that is made only if it is wanted.
    let json = if shared.json { json() } else { json!(null) };
    match (posterior, &results.rows[..]) {
        (Some(posterior), [row]) if row.fit.is_trusted() => {
            let notes: String =
                row.entry.notes.iter().map(|note| format!("\nnote     {note}")).collect();
            shared.report(format_args!("{posterior}{notes}"), &json)
        }
        _ => shared.report(results, &json),
    }
}
