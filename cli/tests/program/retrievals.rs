//! `retrieve`, `forward`, `compare` and `export`.

use exoflow::Posterior;

use super::*;

const EARTH: &str = "m_tot=1 w_core=0.325 w_vol=0 x_s=0 x_sio2=0.423 x_mgo=0.519";
const METROPOLIS: &str = "retrieve k2_111b.toml -o out --set retrieval.method=metropolis";

#[test]
fn a_retrieval_writes_the_library_s_result_and_can_be_repeated_from_its_record() {
    let folder = Folder::with_example("k2_111b");
    let summary = folder.json(DONE, "retrieve k2_111b.toml --threads 2 --set retrieval.seed=5");
    assert!((number(&summary["ln_z"]["value"]) + 6.02).abs() < 0.02, "{summary}");
    let saved: Value =
        serde_json::from_slice(&folder.read("k2_111b_results/summary.json")).unwrap();
    assert_eq!(saved, summary);
    let record = &summary["provenance"];
    assert!(record["seed"] == 5 && record["library_version"] == exoflow::VERSION);

    folder.write("again.toml", record["config"].as_str().unwrap());
    let printed = folder.run(DONE, "retrieve again.toml --threads 1");
    assert_eq!(printed.err, "The results are in \"again_results\".\n");
    let posterior = Posterior::load(folder.path("again_results/posterior.safetensors")).unwrap();
    assert_eq!(printed.out, format!("{posterior}\n"));

    folder.run(DONE, "export again_results/posterior.safetensors -o export");
    for name in ["summary.json", "weighted.csv", "draws.csv", "getdist.1.txt"] {
        let [first, second] =
            ["k2_111b_results", "export"].map(|it| folder.read(&format!("{it}/{name}")));
        assert!(first == second, "{name}");
    }
    folder.run(DONE, "export again_results -o export --force --draws 7");
    assert_eq!(
        folder.read("export/draws.csv").iter().filter(|byte| **byte == b'\n').count(),
        1 + 7
    );
}

#[test]
fn a_doubtful_result_is_saved_and_has_its_own_status() {
    let folder = Folder::with_example("k2_111b");
    let giant = "retrieve k2_111b.toml -o giant --set observation.measured.r_tot.value=11";
    assert_eq!(folder.json(DOUBTFUL, giant)["verdict"], "misfit");
    assert_eq!(folder.json(DONE, "describe giant")["verdict"], "misfit");
    folder.run(DOUBTFUL, "export giant");
}

#[test]
fn an_interrupted_retrieval_goes_on() {
    for signal in ["INT", "TERM"] {
        let folder = Folder::with_example("k2_111b");
        let endless = format!("{METROPOLIS} --set retrieval.target_ess=1e6");
        let advice = folder.interrupt(&endless, signal, "out/checkpoint.ckpt").err;
        let checkpoint = folder.json(DONE, "describe out");
        let calls = &checkpoint["model_calls"];
        assert!(
            advice.starts_with(&format!("interrupted: {calls} model calls are saved")),
            "{advice}"
        );
        assert_eq!(checkpoint["is_finished"], false);
        assert!(!folder.path("out/posterior.safetensors").exists());
    }
}

#[test]
fn force_resumes_a_checkpoint_of_the_same_problem_and_discards_another() {
    let folder = Folder::with_example("k2_111b");
    let starved = format!(
        "{METROPOLIS} --set retrieval.max_model_calls=1000 --set retrieval.metropolis.chains=100"
    );
    let calls = folder.json(DOUBTFUL, &starved)["model_calls"].clone();
    let resumed = folder.run(DOUBTFUL, &format!("{starved} --force")).err;
    assert!(resumed.starts_with(&format!("Going on from {calls} calls")), "{resumed}");

    let checkpoint = folder.read("out/checkpoint.ckpt");
    fs::remove_dir_all(folder.path("out")).unwrap();
    fs::create_dir(folder.path("out")).unwrap();
    fs::write(folder.path("out/checkpoint.ckpt"), &checkpoint).unwrap();
    let other = format!("{starved} --set retrieval.seed=2");
    folder.refuses(&other, "retrieval.seed has changed");
    let own = "--force --set retrieval.checkpoint=out/checkpoint.ckpt";
    folder.refuses(&format!("{other} {own}"), "retrieval.seed has changed");
    folder.run(DOUBTFUL, &format!("{other} --no-checkpoint"));
    assert_eq!(folder.read("out/checkpoint.ckpt"), checkpoint);
    assert!(!folder.run(DOUBTFUL, &format!("{other} --force")).err.contains("Going on"));
    assert_eq!(folder.json(DONE, "describe out/checkpoint.ckpt")["problem"]["retrieval.seed"], "2");
}

#[test]
fn models_are_ranked_by_their_odds() {
    let folder = Folder::with_example("k2_111b");
    let ln_z = |line: &str| number(&folder.json(DONE, line)["ln_z"]["value"]);
    let cold = ln_z("retrieve k2_111b.toml -o cold");
    let hot = ln_z("retrieve k2_111b.toml -o hot --set model.surface_temperature_k=350");
    let models = &folder.json(DONE, "compare cold hot --prior-weights 1,30")["models"];
    assert!(models[0]["name"] == "hot" && models[0]["against_best"].is_null());
    let against = &models[1]["against_best"];
    assert_eq!(number(&against["ln_bayes_factor"]["value"]), hot - cold);
    assert_eq!(number(&against["ln_odds"]), hot - cold + 30_f64.ln());
    assert_eq!(against["strength"], "strong");

    folder.run(DOUBTFUL, "retrieve k2_111b.toml -o starved --set retrieval.max_model_calls=1000");
    assert!(folder.run(DOUBTFUL, "compare cold hot starved").out.contains("do not rely on it"));
    folder.run(DONE, "retrieve k2_111b.toml -o other --set observation.measured.m_tot.value=5");
    folder.refuses("compare cold other", "different measured values");
    folder.refuses("compare cold hot --prior-weights 1", "for each of the 2");
}

#[test]
fn forward_takes_parameters_by_name() {
    let folder = Folder::with_example("k2_111b");
    let reversed: Vec<&str> = EARTH.split(' ').rev().collect();
    let line = format!("forward k2_111b.toml {} --profile profile.csv", reversed.join(" "));
    let radius = &folder.json(DONE, &line)["observables"][1];
    assert!(radius["name"] == "r_tot" && (number(&radius["values"][0]) - 0.9833).abs() < 1e-4);
    let profile = String::from_utf8(folder.read("profile.csv")).unwrap();
    assert!(profile.lines().last().unwrap().starts_with("0.983"), "{profile}");

    folder.refuses("forward k2_111b.toml m_tot=1", "w_core is missing");
    folder.refuses(&format!("forward k2_111b.toml {EARTH} m_tot=2"), "m_tot is given twice");
    folder.refuses(&format!("forward k2_111b.toml {EARTH} mass=2"), "\"mass\" is not a free");
    let impossible = EARTH.replace("w_vol=0", "w_vol=0.7");
    folder.refuses(&format!("forward k2_111b.toml {impossible}"), "w_mantle");
}

#[test]
fn an_isothermal_planet_gives_the_ratio_of_two_blackbodies() {
    let folder = Folder::with_example("wasp43b");
    let gases = ["H2O", "CO", "CO2", "CH4"].map(|gas| format!("log10_vmr_{gas}=-4")).join(" ");
    let as_hot_as_its_star =
        [0, 1, 2, 3].map(|node| format!("temperature_{node}_k=2000")).join(" ");
    let line = format!(
        "forward wasp43b.toml {gases} {as_hot_as_its_star} -o spectrum.csv \
         --set model.parameters.star_temperature_k=2000"
    );
    folder.run(DONE, &line);
    let text = String::from_utf8(folder.read("spectrum.csv")).unwrap();
    assert!(text.contains("# star_temperature_k = 2000\n"), "{text}");
    let rows: Vec<&str> = text.lines().filter(|line| !line.starts_with('#')).collect();
    assert_eq!((rows[0], rows.len()), ("wavelength (um),full_width (um),depth (fraction)", 1 + 17));
    let area_ratio = (1.036_f64 * 71_492.0 / (0.667 * 695_700.0)).powi(2);
    for row in &rows[1..] {
        let depth: f64 = row.rsplit(',').next().unwrap().parse().unwrap();
        assert!((depth / area_ratio - 1.0).abs() < 0.03, "{row}");
    }
}
