use std::fs;
use std::ops::ControlFlow;
use std::path::PathBuf;

use exoflow::{Config, Error, Model, Observation, Prior, Retrieval, Verdict};
use tempfile::TempDir;

use crate::decay::{Decay, SIGMA, retrieval_of};

const TIMES: usize = 12;

struct Place {
    folder: TempDir,
    path: PathBuf,
}

impl Place {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { path: folder.path().join("run.ckpt"), folder }
    }

    /// A config with this checkpoint, and more keys of `[retrieval]`.
    fn toml(&self, keys: &str) -> String {
        format!("[retrieval]\ncheckpoint = {:?}\n{keys}", self.path)
    }

    fn bytes(&self) -> Vec<u8> {
        fs::read(&self.path).unwrap()
    }
}

/// Returns whether the run has finished.
fn run_batches(retrieval: &mut Retrieval, model: &Decay, count: usize) -> bool {
    let mut batches = 0..count;
    let mut watcher =
        |_| batches.next().map_or(ControlFlow::Break(()), |_| ControlFlow::Continue(()));
    match retrieval.run_watched(model, Some(&mut watcher)) {
        Err(Error::Stopped(_)) => false,
        outcome => outcome.map(|()| true).unwrap(),
    }
}

#[test]
fn a_restart_after_every_batch_changes_no_bit_and_the_file_stays_small() {
    let (place, model) = (Place::new(), Decay::new(1000));
    let expected = model.posterior("");
    model.take_calls();

    let mut lens = Vec::new();
    while !run_batches(&mut model.retrieval(&place.toml("")), &model, 1) {
        lens.push(fs::metadata(&place.path).unwrap().len());
    }
    assert_eq!(model.take_calls(), expected.model_calls());
    assert_eq!(model.posterior(&place.toml("")), expected);
    assert_eq!(model.take_calls(), 0);

    assert!(lens.array_windows().any(|[before, after]| after < before), "no rewrite in {lens:?}");
    assert_eq!(fs::read_dir(place.folder.path()).unwrap().count(), 1);
}

#[test]
fn a_run_with_no_measurements_resumes() {
    let (place, model) = (Place::new(), Decay::new(2));
    let unobserved = Observation::new(&[0.0; 2], &[f64::INFINITY; 2]).unwrap();
    let finish = || {
        let toml = place.toml("scouts = 2");
        model.finish(retrieval_of(model.prior().unwrap(), unobserved.clone(), &toml))
    };
    assert_eq!(finish(), finish());
}

#[test]
fn a_finished_run_is_extended_with_no_call_repeated() {
    let (place, model) = (Place::new(), Decay::new(TIMES));
    let mut first = model.retrieval(&place.toml(""));
    first.run(&model).unwrap();
    let short = first.posterior().unwrap();
    let long = model.posterior(&place.toml("target_ess = 1000"));
    assert!(short.ess() < 1000.0 && long.ess() >= 1000.0 && long.verdict() == Verdict::Trusted);
    assert_eq!(model.take_calls(), long.model_calls());

    // The first handle gave up the file when it finished, and must not write over the second's
    // work.
    first.extend(Some(1000), None).unwrap();
    assert!(matches!(first.run(&model), Err(Error::Locked(_))));
    assert_eq!(model.posterior(&place.toml("target_ess = 1000")), long);

    let mut unsaved = model.retrieval("");
    unsaved.run(&model).unwrap();
    unsaved.extend(Some(1000), None).unwrap();
    assert_eq!(model.finish(unsaved), long);
}

#[test]
fn a_changed_problem_is_refused_by_name() {
    let (place, model) = (Place::new(), Decay::new(TIMES));
    run_batches(&mut model.retrieval(&place.toml("")), &model, 2);
    let saved = place.bytes();

    let (prior, data) = (model.prior().unwrap(), model.observation(SIGMA));
    let wider = Prior::uniform(&[0.0, 0.0], &[5.0, 2.1]).unwrap();
    let mut other = Decay::new(TIMES);
    other.settings = "order = 2";
    let with = |keys| model.retrieval(&place.toml(keys)).run(&model);
    for (outcome, words) in [
        (retrieval_of(wider, data, &place.toml("")).run(&model), "the prior has changed;"),
        (retrieval_of(prior, model.observation(0.0), &place.toml("")).run(&model), "the data has"),
        (other.retrieval(&place.toml("")).run(&other), "from `order = 1` to `order = 2`"),
        (model.retrieval(&place.toml("")).ask(1).map(drop), "the model has changed"),
        (with("seed = 2"), "retrieval.seed has changed from `1` to `2`"),
        (with("model_id = 'new'"), "retrieval.model_id"),
        (with("scouts = 3"), "retrieval.scouts"),
        (with("least_batch = 64"), "retrieval.least_batch"),
        (with("derivatives = false"), "the use of derivatives"),
    ] {
        let is_named = matches!(&outcome, Err(Error::Mismatch(text)) if text.contains(words));
        assert!(is_named, "{words}: {outcome:?}");
    }
    assert_eq!(place.bytes(), saved);
}

#[test]
fn damage_is_refused_and_left_alone_until_it_is_salvaged() {
    let (place, model) = (Place::new(), Decay::new(TIMES));
    let expected = model.posterior("");
    run_batches(&mut model.retrieval(&place.toml("")), &model, 3);
    let good = place.bytes();
    let calls_saved = model.take_calls() - expected.model_calls();

    let sampled = (1..40).chain((40..good.len()).step_by(good.len() / 50)).chain([good.len() - 1]);
    for at in sampled {
        let mut flipped = good.clone();
        flipped[at] ^= 0x10;
        for damaged in [&good[..at], &flipped] {
            fs::write(&place.path, damaged).unwrap();
            let outcome = model.retrieval(&place.toml("")).run(&model);
            assert!(matches!(outcome, Err(Error::Format(_))), "byte {at}: {outcome:?}");
            assert_eq!(place.bytes(), damaged);
        }
    }

    fs::write(&place.path, &good[..good.len() - 1]).unwrap();
    assert_eq!(model.posterior(&place.toml("salvage = true")), expected);
    assert_eq!(model.take_calls(), expected.model_calls() - calls_saved);
    assert_eq!(model.posterior(&place.toml("")), expected);
}

#[test]
fn a_record_that_a_kill_has_cut_short_is_dropped() {
    let (place, model) = (Place::new(), Decay::new(TIMES));
    let mut retrieval = model.retrieval(&place.toml(""));
    let first = retrieval.ask(1).unwrap().unwrap();
    let len_with_one = place.bytes().len();
    retrieval.ask(1).unwrap();
    drop(retrieval);

    let bytes = place.bytes();
    for len in len_with_one..bytes.len() {
        fs::write(&place.path, &bytes[..len]).unwrap();
        for deaths in 1..3 {
            let mut resumed = model.retrieval(&place.toml(""));
            let found = resumed.interruptions().unwrap();
            assert_eq!((found.len(), found[0].id, found[0].count), (1, first.ids[0], deaths));
            assert_eq!(resumed.ask(1).unwrap().as_ref(), Some(&first));
        }
    }
}

#[test]
fn a_recalled_point_is_no_interruption() {
    let (place, model) = (Place::new(), Decay::new(TIMES));
    let mut retrieval = model.retrieval(&place.toml(""));
    retrieval.ask(3).unwrap();
    retrieval.recall().unwrap();
    drop(retrieval);
    assert_eq!(model.retrieval(&place.toml("")).interruptions(), Ok(Vec::new()));
}

#[test]
fn another_file_is_never_written_over() {
    let (place, model) = (Place::new(), Decay::new(TIMES));
    fs::write(&place.path, "wavelength depth\n").unwrap();
    let refusal = model.retrieval(&place.toml("salvage = true")).run(&model).unwrap_err();
    assert!(refusal.to_string().contains("not a checkpoint"), "{refusal}");
    assert_eq!(place.bytes(), b"wavelength depth\n");

    fs::remove_file(&place.path).unwrap();
    fs::create_dir(&place.path).unwrap();
    assert!(matches!(model.retrieval(&place.toml("")).run(&model), Err(Error::Io(_))));
}

#[test]
fn an_atmosphere_is_known_by_the_contents_of_its_tables() {
    let folder = tempfile::tempdir().unwrap();
    let toml = format!(
        "[model]\nkind = 'transit'\nopacities = [{:?}]\ncia = ['H2-H2']\nwavelengths_um = [2.0, 2.2]
         [model.parameters]
         star_radius_rsun = 1\nplanet_mass_mjup = 1\nplanet_radius_rjup = 1\ntemperature_k = 1000",
        folder.path()
    );
    let settings_with = |table: &str| {
        fs::write(folder.path().join("H2-H2_2011.cia"), table).unwrap();
        Config::parse(&toml).unwrap().model().unwrap().settings()
    };
    let table = fs::read_to_string("data/opacity/H2-H2_2011.cia").unwrap();
    assert_eq!(settings_with(&table), settings_with(&table));
    assert_ne!(settings_with(&table), settings_with(&table.replace("E-45", "E-44")));
}

#[test]
fn an_interior_is_known_by_the_contents_of_its_water_table() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let toml =
        format!("[model]\nkind = 'interior'\nsolver = 'accurate'\nwater_table = {:?}", file.path());
    let settings_with = |density: &str| {
        let rows = ["1e3 150", "1e3 1000", "1e12 150", "1e12 1000"];
        fs::write(&file, rows.map(|row| format!("{row} {density} 0\n")).concat()).unwrap();
        Config::parse(&toml).unwrap().model().unwrap().settings()
    };
    assert_eq!(settings_with("2000"), settings_with("2e3"));
    assert_ne!(settings_with("2000"), settings_with("2001"));
}
