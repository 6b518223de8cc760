//! `exoflow characterise`, run as a user runs it.

use std::collections::HashMap;
use std::fs;
use std::ops::ControlFlow;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use exoflow::{Config, Flow, Observation, Posterior};
use serde_json::Value;

const HEADER: &str = "name,mass_earth,mass_err,radius_earth,radius_err\n";
const SOUND_ROW: &str = "Sound b,5.29,0.765,1.82,0.1\n";
const RESULTS: &str = "planets_interiors.csv";
const JOURNAL: &str = "planets_interiors.csv.unfinished";

type Row = HashMap<String, String>;

fn command(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_exoflow"));
    command.current_dir(folder).arg("characterise").args(arguments.split_whitespace());
    command
}

#[track_caller]
fn run(folder: &Path, arguments: &str, status: i32) -> Output {
    let output = command(folder, arguments).output().unwrap();
    assert_eq!(output.status.code(), Some(status), "{}", told(&output));
    output
}

fn told(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

fn folder_with(rows: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("planets.csv"), format!("{HEADER}{rows}")).unwrap();
    folder
}

fn results(folder: &Path) -> Vec<Row> {
    let mut reader = csv::Reader::from_path(folder.join(RESULTS)).unwrap();
    reader.deserialize().map(Result::unwrap).collect()
}

#[test]
fn one_planet_from_flags_is_the_library_s_posterior() {
    let folder = tempfile::tempdir().unwrap();
    let flags = "--mass 5.29+0.76-0.77 --radius 1.82+-0.1 --si-fe 1.82+-0.43";
    let printed = run(folder.path(), flags, 0).stdout;

    let config = Config::parse("model.kind = 'interior'").unwrap();
    let errors = |mass| [mass, 0.1, 0.43, f64::INFINITY];
    let planet = Observation::asymmetric(&[5.29, 1.82, 1.82, 0.0], &errors(0.77), &errors(0.76));
    let (flow, model) = (Flow::builtin("interior").unwrap(), config.model().unwrap());
    let posterior =
        flow.posterior(&planet.unwrap(), Some(&*model), config.retrieval(), config.threads());
    assert_eq!(String::from_utf8(printed).unwrap(), format!("{}\n", posterior.unwrap()));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);

    assert!(told(&run(folder.path(), "--mass 5 --radius 1.8+-0.1", 1)).contains("no error bar"));
    run(folder.path(), "--mass 100+-5 --radius 1.8+-0.1", 3);
}

#[test]
fn only_a_trusted_row_has_numbers() {
    let others =
        "=1+1,<9,,2,0.1\n72.10,90,9,14,0.4\nNA,0.3,0.01,0.7,0.01\nPuffy b,2,0.1,3,0.05\nCut b,5\n";
    let folder = folder_with(&format!("{SOUND_ROW}{others}"));
    let output = run(folder.path(), "planets.csv --json --set retrieval.seed=7", 3);

    let rows = results(folder.path());
    let column = |name: &str| rows.iter().map(|row| row[name].as_str()).collect::<Vec<_>>();
    assert_eq!(
        column("status"),
        ["trusted", "limit", "giant", "outside_prior", "misfit", "invalid"]
    );
    assert_eq!(column("name"), ["Sound b", "'=1+1", "'72.10", "'NA", "Puffy b", "line 7"]);
    assert_eq!(column("seed"), ["7"; 6]);
    assert!(rows[0]["config"].contains("\"target_ess\":2000"));
    for (index, row) in rows.iter().enumerate() {
        assert_eq!([row["remarks"].is_empty(), !row["w_vol_p50"].is_empty()], [index == 0; 2]);
    }
    let json: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(json["planets"][0]["w_vol_p50"].to_string(), rows[0]["w_vol_p50"]);
    assert_eq!(json["planets"][1]["name"], "=1+1");
}

#[test]
fn a_planet_s_result_depends_on_no_other_row_or_thread() {
    let alone = folder_with(SOUND_ROW);
    run(alone.path(), "planets.csv --threads 1", 0);
    let among =
        folder_with(&format!("../sound B,3,0.3,1.5,0.05\n{SOUND_ROW}Other c,2,0.3,1.3,0.05\n"));
    run(among.path(), "planets.csv --threads 3 --posteriors draws", 0);

    let (expected, found) = (&results(alone.path())[0], &results(among.path())[1]);
    let mut differing: Vec<_> =
        found.keys().filter(|&name| found[name] != expected[name]).collect();
    differing.sort();
    assert_eq!(differing, ["line", "posterior_file"]);
    assert_eq!(found["posterior_file"], "draws/Sound_b.line3.safetensors");
    assert_eq!(fs::read_dir(among.path().join("draws")).unwrap().count(), 3);

    let posterior = Posterior::load(among.path().join(&found["posterior_file"])).unwrap();
    let water = posterior.quantiles(posterior.column("w_vol").unwrap(), &[0.5]).unwrap()[0];
    assert!((water - found["w_vol_p50"].parse::<f64>().unwrap()).abs() < 1e-5);
    assert!(posterior.provenance().unwrap().config.is_some());
}

#[test]
fn another_flow_may_propose_and_no_engine_may() {
    let folder = folder_with(SOUND_ROW);
    let config =
        Config::parse("model.kind = 'interior'\ntraining = { simulations = 2000, epochs = 1 }");
    let config = config.unwrap();
    let poor =
        config.trainer().train_on_model(&*config.model().unwrap(), |_| ControlFlow::Continue(()));
    poor.unwrap().save(folder.path().join("poor")).unwrap();

    let [built_in, own] = ["", "--set retrieval.proposal=poor"].map(|option| {
        run(folder.path(), &format!("planets.csv --force {option}"), 0);
        let row = &results(folder.path())[0];
        ["ln_z", "model_calls"].map(|name| row[name].parse::<f64>().unwrap())
    });
    assert!((own[0] - built_in[0]).abs() < 0.1 && own[1] > 2.0 * built_in[1], "{own:?}");

    for (key, value) in [("retrieval.method", "metropolis"), ("retrieval.checkpoint", "run.ckpt")] {
        let refusal = run(folder.path(), &format!("planets.csv --force --set {key}={value}"), 1);
        assert!(told(&refusal).contains(&format!("{key} is given")));
    }
}

#[test]
fn nothing_is_overwritten_unasked() {
    let folder = folder_with(SOUND_ROW);
    fs::write(folder.path().join(RESULTS), "mine").unwrap();
    assert!(told(&run(folder.path(), "planets.csv", 1)).contains("--force"));
    assert_eq!(fs::read(folder.path().join(RESULTS)).unwrap(), b"mine");
    assert!(
        told(&run(folder.path(), "planets.csv -o ./planets.csv --force", 1)).contains("itself")
    );
    run(folder.path(), "planets.csv --force", 0);
    assert_eq!(results(folder.path()).len(), 1);
}

#[test]
fn after_an_interruption_the_same_command_goes_on() {
    let rows: String = (0..30).map(|at| format!("Planet {at},4.{at},0.5,1.7,0.1\n")).collect();
    let (folder, unbroken) = (folder_with(&rows), folder_with(&rows));
    let arguments = "planets.csv --threads 1 --posteriors draws";
    let journal = folder.path().join(JOURNAL);

    let mut child = command(folder.path(), arguments).stderr(Stdio::null()).spawn().unwrap();
    while fs::read_to_string(&journal).unwrap_or_default().lines().count() < 3 {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(2));
    }
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));

    // As if the power had failed within the next line.
    let saved = fs::read_to_string(&journal).unwrap();
    fs::write(&journal, format!("{saved}[29,{{\"sta")).unwrap();
    let other_seed = run(folder.path(), &format!("{arguments} --set retrieval.seed=2"), 1);
    assert!(told(&other_seed).contains("unfinished run"));
    let done = format!("with {} of 30", saved.lines().count() - 1);
    assert!(told(&run(folder.path(), arguments, 0)).contains(&done));
    assert!(!journal.exists());

    run(unbroken.path(), arguments, 0);
    assert_eq!(results(folder.path()), results(unbroken.path()));
}

#[test]
fn a_table_records_how_it_was_read_and_what_was_not() {
    let folder = tempfile::tempdir().unwrap();
    let text = "name,heft,err,radius,err,mass_type,Mg/Si\nb,5.29,0.765,1.82,0.1,minimum mass,1\n";
    fs::write(folder.path().join("planets.csv"), text).unwrap();
    let reading = "--column heft=mass_earth --radius-unit earth-equatorial --accept minimum_mass";
    run(folder.path(), &format!("planets.csv {reading}"), 0);

    let row = &results(folder.path())[0];
    assert!(row["remarks"].contains("M sin i") && row["remarks"].contains("Mg/Si"), "{row:?}");
    let config: Value = serde_json::from_str(&row["config"]).unwrap();
    let options = &config["characterise"];
    assert!(options["catalogue"] == "planets.csv" && options["accept"][0] == "minimum_mass");
    assert!(options["radius-unit"] == "earth-equatorial" && options["column"][0][0] == "heft");
}

#[test]
fn a_trusted_row_that_misses_its_data_says_so() {
    let folder = folder_with("Strained d,4.78,0.43,2.135,0.058\n");
    run(folder.path(), "planets.csv", 0);
    let remarks = &results(folder.path())[0]["remarks"];
    assert!(remarks.starts_with("the medians miss the data by 2."), "{remarks}");
}
