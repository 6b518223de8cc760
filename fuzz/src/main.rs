//! One libFuzzer program for every target. `tests/long/fuzz.sh` builds and runs it.
//!
//! `EXOFLOW_FUZZ_TARGET` names the target, and `EXOFLOW_FUZZ_SECONDS` its CPU time. It works in the
//! current folder: it adds the seeds that it makes to `corpus/`, and what it finds to `findings/`.
#![no_main]

mod containers;
mod findings;
mod limits;
mod mutation;
mod targets;

use std::sync::LazyLock;
use std::{env, fs};

use libfuzzer_sys::{Corpus, fuzz_mutator, fuzz_target};
use rand::SeedableRng;
use rand::rngs::SmallRng;

use findings::Outcome;
use targets::{TARGETS, Target};

/// For this share of the time, only inputs that are accepted breed. The many ways to be refused
/// would crowd out the few files that reach the code behind a parser.
const ACCEPTED_ONLY_SHARE: f64 = 0.5;

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("EXOFLOW_FUZZ_TARGET").unwrap_or_default();
    let names: Vec<_> = TARGETS.iter().map(|target| target.name).collect();
    let target = TARGETS.iter().find(|target| target.name == name);
    target.unwrap_or_else(|| panic!("set EXOFLOW_FUZZ_TARGET to one of {names:?}"))
});

fn set_up() {
    for folder in ["corpus", "findings"] {
        fs::create_dir_all(folder).unwrap();
    }
    if !fs::exists("corpus/made_0").unwrap() {
        for (index, seed) in (TARGET.seeds)().iter().enumerate() {
            fs::write(format!("corpus/made_{index}"), seed).unwrap();
        }
    }
    findings::watch_panics();
    limits::impose();
}

fuzz_target!(init: set_up(), |input: &[u8]| -> Corpus {
    let share_spent = limits::start_input();
    match findings::outcome(input, TARGET.run) {
        Outcome::Accepted => Corpus::Keep,
        Outcome::Refused if share_spent >= ACCEPTED_ONLY_SHARE => Corpus::Keep,
        Outcome::Refused | Outcome::Fault => Corpus::Reject,
    }
});

fuzz_mutator!(|buffer: &mut [u8], len: usize, max_len: usize, seed: u32| {
    let mutant = mutation::of_file(&buffer[..len], &mut SmallRng::seed_from_u64(seed.into()));
    let len = mutant.len().min(max_len);
    buffer[..len].copy_from_slice(&mutant[..len]);
    len
});
