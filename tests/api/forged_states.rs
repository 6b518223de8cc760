//! Checkpoints whose checksums are right, and whose engine's state does not fit its problem.

use ciborium::{Value, cbor};
use exoflow::{Error, Result};

use crate::containers::{pack_journal, unpack_journal};
use crate::released_checkpoints::resume_changed;

const SCOUTS: &str = "engine emulated stage Scouting";
const ROUNDS: &str = "engine emulated stage Learning rounds";
const POOL: &str = "engine emulated stage Learning correction pools 0";
const SEARCH: &str = "engine scalar stage Search";
const SCALAR_ROUNDS: &str = "engine scalar stage Learning rounds";
const TRAINING: &str = "engine variational stage Training";
const CHAINS: &str = "engine metropolis";

/// `path` has keys and indices between spaces.
fn member<'a>(tree: &'a mut Value, path: &str) -> Option<&'a mut Value> {
    path.split(' ').try_fold(tree, |node, step| match node {
        Value::Array(items) => items.get_mut(step.parse::<usize>().ok()?),
        Value::Map(fields) => {
            fields.iter_mut().find(|(key, _)| key.as_text() == Some(step)).map(|(_, value)| value)
        }
        _ => None,
    })
}

/// Changes the last record that has the path.
fn resume_forged(fixture: &str, path: &str, change: impl FnOnce(&mut Value)) -> Result<()> {
    resume_changed(fixture, |file| {
        let mut tree = unpack_journal(file).unwrap();
        let mut records = tree.as_array_mut().unwrap().iter_mut().rev();
        change(records.find_map(|record| member(record, path)).expect(path));
        pack_journal(&tree).unwrap()
    })
}

#[track_caller]
fn assert_refused(fixture: &str, path: &str, change: impl FnOnce(&mut Value)) {
    let outcome = resume_forged(fixture, path, change);
    let is_refusal = matches!(&outcome, Err(Error::Format(text)) if text.contains("contradict"));
    assert!(is_refusal, "{path}: {outcome:?}");
}

#[test]
fn a_row_or_count_that_is_too_large_is_refused() {
    for (fixture, part, field) in [
        ("scouting", SCOUTS, "visited 0"),
        ("scouting", SCOUTS, "ends 0 basin"),
        ("scouting", SCOUTS, "spent_calls"),
        ("emulated", ROUNDS, "rows 0"),
        ("emulated", POOL, "rows 0"),
        ("scalar_climbs", SEARCH, "first_row"),
        ("scalar_rounds", SCALAR_ROUNDS, "climbs end"),
        ("scalar_rounds", SCALAR_ROUNDS, "effort"),
        ("scalar_rounds", SCALAR_ROUNDS, "batch twins"),
        ("metropolis", CHAINS, "walk rows 0"),
        ("metropolis", CHAINS, "mark steps"),
        ("guided", "engine guided following", "sample 0 row"),
    ] {
        assert_refused(fixture, &format!("state {part} {field}"), |it| *it = u64::MAX.into());
    }
}

#[test]
fn a_list_that_is_too_short_is_refused() {
    let shorten = |list: &mut Value| drop(list.as_array_mut().unwrap().pop());
    for (fixture, part, field) in [
        ("scouting", SCOUTS, "active"),
        ("emulated", ROUNDS, "emulator network layers"),
        ("emulated", POOL, "candidates 1000 points"),
        ("scalar_rounds", SCALAR_ROUNDS, "batch predictions"),
        ("scalar_rounds", SCALAR_ROUNDS, "emulators 0 frame widths"),
        ("variational", TRAINING, "learner adams 0 means"),
        ("variational", TRAINING, "learner surrogate whitening rows 0"),
        ("metropolis", CHAINS, "proposal recent means"),
    ] {
        assert_refused(fixture, &format!("state {part} {field}"), shorten);
    }
}

#[test]
fn a_part_of_another_problem_is_refused() {
    let long_point = cbor!([[0.5, 0.5, 0.5], 3, null]).unwrap();
    for (fixture, path, value) in [
        ("emulated", format!("state {ROUNDS} modes 0"), long_point.clone()),
        ("scalar_climbs", format!("state {SEARCH} active 0 climber z"), long_point),
        ("scouting", format!("state {SCOUTS} draws"), 0.into()),
        ("scalar_rounds", format!("state {SCALAR_ROUNDS} schedule beta"), f64::NAN.into()),
        ("variational", "state request want".into(), "values".into()),
        ("scalar_rounds", "state request want".into(), "jacobians".into()),
        ("metropolis", "state request cube data 0".into(), 2.0.into()),
        ("metropolis", "evaluated finding chi_squared".into(), f64::NAN.into()),
    ] {
        assert_refused(fixture, &path, |it| *it = value);
    }
}

#[test]
fn the_state_of_another_engine_is_refused() {
    assert_refused("scouting", "state engine", |engine| {
        let scouts = member(engine, "emulated stage Scouting").unwrap().clone();
        *engine = cbor!({ "guided" => { "following" => { "scouts" => scouts, "sample" => [] } } })
            .unwrap();
    });
}

#[test]
fn an_emulator_with_no_finite_value_is_an_ordinary_error() {
    let outcome = resume_forged("emulated", "state engine emulated stage Learning", |learning| {
        *member(learning, "rounds emulator ln_l_offset").unwrap() = f64::NAN.into();
        *member(learning, "correction pools").unwrap() = Value::Array(Vec::new());
    });
    assert!(matches!(outcome, Err(Error::Numerical(_))), "{outcome:?}");
}
