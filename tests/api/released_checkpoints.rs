//! Checkpoints of format version 1, one for each kind of state. Every release must finish them, on
//! any processor, which `tests/long/old_processor.sh` tries. The files are never written again.

use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use exoflow::{Result, Retrieval, RetrievalProgress, Verdict};

use crate::decay::Decay;

const TIMES: usize = 6;
/// The posterior's mean and standard deviation, by quadrature.
const RATE: (f64, f64) = (0.5155, 0.0218);
const SMALL_FLOW: &str = "method = 'variational'\nvariational = { layers = 2, hidden = [8] }";
const SCALAR: &str = "method = 'scalar'\nscouts = 4";
const GUIDING_FLOW: &str = "guided_v1.safetensors";

struct Fixture {
    name: &'static str,
    /// Those of `[retrieval]`.
    keys: &'static str,
    stop: fn(RetrievalProgress) -> bool,
}

const SCOUTING: Fixture =
    Fixture { name: "scouting", keys: "scouts = 16", stop: |now| now.calls > 50 };

const LATER_STAGES: [Fixture; 6] = [
    Fixture { name: "emulated", keys: "scouts = 4", stop: |now| now.ess > 0.0 },
    Fixture { name: "variational", keys: SMALL_FLOW, stop: |now| now.calls > 500 },
    Fixture { name: "metropolis", keys: "method = 'metropolis'", stop: |now| now.calls > 300 },
    Fixture { name: "guided", keys: "scouts = 4", stop: |now| now.ess > 0.0 },
    Fixture { name: "scalar_climbs", keys: SCALAR, stop: |now| now.calls > 570 },
    Fixture { name: "scalar_rounds", keys: SCALAR, stop: |now| now.calls > 900 },
];

fn in_folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/checkpoints").join(name)
}

impl Fixture {
    fn path(&self) -> PathBuf {
        in_folder(&format!("{}_v1.ckpt", self.name))
    }

    fn retrieval(&self, model: &Decay, checkpoint: &Path) -> Retrieval {
        let mut toml = format!("[retrieval]\ncheckpoint = {checkpoint:?}\n{}\n", self.keys);
        if self.name == "guided" {
            toml += &format!("proposal = {:?}", in_folder(GUIDING_FLOW));
        }
        model.retrieval(&toml)
    }

    fn assert_resumes(&self) {
        let (folder, model, name) = (tempfile::tempdir().unwrap(), Decay::new(TIMES), self.name);
        let copy = folder.path().join(name);
        fs::copy(self.path(), &copy).unwrap();
        let mut resumed = self.retrieval(&model, &copy);
        resumed.run_watched(&model, Some(&mut |_| ControlFlow::Break(()))).unwrap_err();
        assert!(resumed.tally().calls > 50, "{name}");
        let posterior = model.finish(resumed);
        assert_eq!(posterior.verdict(), Verdict::Trusted, "{name}");
        assert!((posterior.moments(1).unwrap().0 - RATE.0).abs() < 0.3 * RATE.1, "{name}");
    }
}

/// Runs a changed copy of a fixture for one batch.
pub fn resume_changed(name: &str, change: impl FnOnce(&[u8]) -> Vec<u8>) -> Result<()> {
    let fixture = LATER_STAGES.iter().chain([&SCOUTING]).find(|it| it.name == name).unwrap();
    let (copy, model) = (tempfile::NamedTempFile::new().unwrap(), Decay::new(TIMES));
    fs::write(&copy, change(&fs::read(fixture.path()).unwrap())).unwrap();
    let mut batches = 0..1;
    let mut watcher =
        |_| batches.next().map_or(ControlFlow::Break(()), |_| ControlFlow::Continue(()));
    fixture.retrieval(&model, copy.path()).run_watched(&model, Some(&mut watcher))
}

#[test]
fn a_search_keeps_its_calls_and_resumes_to_the_right_posterior() {
    SCOUTING.assert_resumes();
}

#[test]
fn later_stages_keep_their_calls_and_resume_to_the_right_posterior() {
    LATER_STAGES.iter().for_each(Fixture::assert_resumes);
}

#[test]
#[ignore = "it writes the files of a new fixture"]
fn write_those_that_are_missing() {
    let model = Decay::new(TIMES);
    if !in_folder(GUIDING_FLOW).exists() {
        let mut fit = model.retrieval(&format!("[retrieval]\n{SMALL_FLOW}"));
        fit.run(&model).unwrap();
        fit.flow().unwrap().save(in_folder(GUIDING_FLOW)).unwrap();
    }
    for fixture in LATER_STAGES.iter().chain([&SCOUTING]).filter(|it| !it.path().exists()) {
        let mut watcher = |now| {
            if (fixture.stop)(now) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let mut retrieval = fixture.retrieval(&model, &fixture.path());
        retrieval.run_watched(&model, Some(&mut watcher)).unwrap_err();
    }
}
