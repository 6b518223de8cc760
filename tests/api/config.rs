use exoflow::{Config, Error};

fn refusal(toml: &str) -> String {
    match Config::parse(toml).and_then(|config| config.model()) {
        Err(Error::Config(message)) => message,
        _ => panic!("{toml} was not refused as a config"),
    }
}

#[test]
fn mistakes_are_named_with_a_suggestion() {
    for (toml, words) in [
        ("[retreival]", &["did you mean `retrieval`?"][..]),
        ("[retrieval]\nTarget_ESS = 5", &["in `retrieval`", "did you mean `target_ess`?"]),
        ("model.kind = 'Interior'", &["model.kind", "did you mean `interior`?"]),
        ("model = { kind = 'interior', surface_temperature = 1 }", &["`surface_temperature_k`?"]),
        ("model = { kind = 'interior', solver = 3 }", &["model.solver"]),
        ("model.solver = 'accurate'", &["missing field `kind`"]),
        ("retrieval.seed = -1", &["retrieval.seed", "-1"]),
        ("retrieval.target_ess = 0", &["retrieval.target_ess is 0"]),
        ("retrieval.scouts = 20000", &["retrieval.scouts is 20000"]),
        ("retrieval.least_batch = 1e9", &["retrieval.least_batch is 1000000000"]),
        ("retrieval.method = 'emulator'", &["did you mean `emulated`?"]),
        ("retrieval.metropolis.chains = 1", &["retrieval.metropolis.chains is 1"]),
        ("retrieval.chains = 4", &["belongs in [retrieval.metropolis]"]),
        ("retrieval.weighting = 'equation31'", &["did you mean `equation_31`?"]),
        ("retrieval.draws_per_condition = 0", &["retrieval.draws_per_condition is 0"]),
        ("calibration.draws = 3", &["calibration.draws is 3"]),
        ("retrieval.target_ess = 2.5", &["retrieval.target_ess", "2.5"]),
        ("training.learning_rate = nan", &["training.learning_rate is NaN"]),
        ("network.hidden = []", &["network.hidden is []"]),
        ("target_ess = 100", &["belongs in [retrieval]"]),
        ("[retrieval]\nthreads = 2", &["belongs in the top level"]),
        ("training.relative_errors = [0.1, 0.1001]", &["factor of at least"]),
        ("threads = 0", &["threads is 0"]),
        ("[model\nkind", &["line 1"]),
        ("", &["no [model] table"]),
    ] {
        let message = refusal(toml);
        assert!(words.iter().all(|words| message.contains(words)), "{toml}: {message}");
    }
}

#[test]
fn size_and_nesting_are_limited() {
    assert!(refusal(&"#".repeat(2 << 20)).contains("the limit is"));
    refusal(&format!("threads = {}", "[".repeat(100_000)));
    refusal(&format!("{}b = 1", "a.".repeat(100_000)));
}

#[test]
fn an_update_changes_only_its_keys_or_nothing() {
    let mut config = Config::parse("[retrieval]\nseed = 3\ntarget_ess = 1e3").unwrap();
    config.update("retrieval.seed = 4").unwrap();
    assert!(config.update("retrieval = { seed = 5, target_ess = 0 }").is_err());
    assert_eq!((config.retrieval().seed, config.retrieval().target_ess), (4, Some(1000)));
}

#[test]
fn a_file_s_paths_start_from_its_folder() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.toml");
    std::fs::write(&path, "\u{feff}[retrieval]\r\ncheckpoint = 'run.ckpt'\r\n").unwrap();
    let checkpoint = Config::load(&path).unwrap().retrieval().checkpoint.clone();
    assert_eq!(checkpoint, Some(folder.path().join("run.ckpt")));
}

#[test]
fn the_documented_defaults_are_the_defaults() {
    let page = include_str!("../../docs/config.md");
    let toml = page.split("```toml").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    let (documented, plain) =
        (Config::parse(toml).unwrap(), Config::parse("model.kind = 'interior'").unwrap());
    assert_eq!(documented.trainer(), plain.trainer());
    assert_eq!(documented.retrieval(), plain.retrieval());
    assert_eq!(documented.calibration(), plain.calibration());
    assert_eq!(documented.model().unwrap().settings(), plain.model().unwrap().settings());
}

#[test]
fn an_error_inflation_reaches_the_observation() {
    let mut config = Config::load("examples/wasp43b.toml").unwrap();
    let expected = config.observation().unwrap().with_inflation(1.0, 5.0).unwrap();
    for bad in ["[5, 1]", "[0, 1]", "[1, 2, 3]"] {
        let error = config.update(&format!("observation.error_inflation = {bad}")).unwrap_err();
        assert!(error.to_string().starts_with("observation.error_inflation is ["), "{error}");
    }
    config.update("observation.error_inflation = [1, 5]").unwrap();
    let y = ndarray::Array2::zeros((1, expected.dim()));
    assert_eq!(
        config.observation().unwrap().ln_likelihoods(y.view()),
        expected.ln_likelihoods(y.view())
    );
}
