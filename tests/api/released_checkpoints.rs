//! Checkpoints of format version 1, one for each kind of state. Every release must finish them, on
//! any processor. The files are never written again.

use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use exoflow::{Retrieval, RetrievalProgress, Verdict};

use crate::decay::Decay;

const TIMES: usize = 6;
const SMALL_FLOW: &str = "method = 'variational'\nvariational = { layers = 2, hidden = [8] }";

/// A name, the keys of `[retrieval]`, and when the run was stopped.
type Fixture = (&'static str, &'static str, fn(RetrievalProgress) -> bool);

const FIXTURES: [Fixture; 4] = [
    ("scouting", "scouts = 16", |now| now.calls > 50),
    ("emulated", "scouts = 4", |now| now.ess > 0.0),
    ("variational", SMALL_FLOW, |now| now.calls > 500),
    ("metropolis", "method = 'metropolis'", |now| now.calls > 300),
];

fn path_of(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/data/checkpoints/{name}_v1.ckpt"))
}

fn retrieval(model: &Decay, path: &Path, keys: &str) -> Retrieval {
    model.retrieval(&format!("[retrieval]\ncheckpoint = {path:?}\n{keys}"))
}

#[test]
fn each_keeps_its_calls_and_resumes_to_the_right_posterior() {
    let (folder, model) = (tempfile::tempdir().unwrap(), Decay::new(TIMES));
    let (expected_rate, sd) = model.posterior("").moments(1).unwrap();
    for (name, keys, _) in FIXTURES {
        let copy = folder.path().join(name);
        fs::copy(path_of(name), &copy).unwrap();
        let mut resumed = retrieval(&model, &copy, keys);
        resumed.run_watched(&model, Some(&mut |_| ControlFlow::Break(()))).unwrap_err();
        assert!(resumed.tally().calls > 50, "{name}");
        let posterior = model.finish(resumed);
        assert_eq!(posterior.verdict(), Verdict::Trusted, "{name}");
        assert!((posterior.moments(1).unwrap().0 - expected_rate).abs() < 0.3 * sd, "{name}");
    }
}

#[test]
#[ignore = "it writes the file of a new fixture"]
fn write_those_that_are_missing() {
    let model = Decay::new(TIMES);
    for (name, keys, is_time) in FIXTURES.into_iter().filter(|(name, ..)| !path_of(name).exists()) {
        let mut watcher =
            |now| if is_time(now) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        retrieval(&model, &path_of(name), keys)
            .run_watched(&model, Some(&mut watcher))
            .unwrap_err();
    }
}
