//! `exoflow plot`.

use std::f64::consts::{PI, TAU};
use std::fs;

use exoflow::{
    Factor, Model, ModelQuantities, Observation, Posterior, Prior, Quantity, Rejection, Retrieval,
    RetrievalOptions, Threads,
};
use ndarray::Array2;
use roxmltree::Document;

use crate::{DONE, DOUBTFUL, FAILED, Folder};

const INNER_SHADE: &str = "#7ab5d7";

impl Folder {
    /// Draws both formats, and gives the SVG, which must show each of the `texts`.
    #[track_caller]
    fn shows(&self, words: &str, status: i32, texts: &[&str]) -> String {
        self.run(status, &format!("plot {words} -o a.svg -o a.png --dpi 30 --force"));
        assert!(self.read("a.png").starts_with(b"\x89PNG"));
        let svg = String::from_utf8(self.read("a.svg")).unwrap();
        let document = Document::parse(&svg).unwrap();
        let lines = document.descendants().filter(|node| node.has_tag_name("text"));
        let shown = Vec::from_iter(lines.filter_map(|node| Some(node.text()?.trim()))).join(" ");
        for text in texts {
            assert!(shown.contains(text), "{words}: no {text} in {shown}");
        }
        svg
    }

    /// Saves equally weighted draws, each made from a pair of standard normals.
    fn save<const LEN: usize>(
        &self,
        file: &str,
        names: [&str; LEN],
        draw: impl Fn(f64, f64) -> [f64; LEN],
    ) {
        const DRAWS: usize = 50_000;
        let rows = (0..DRAWS).map(|index| {
            let radius = (-2.0 * ((index as f64 + 0.5) / DRAWS as f64).ln()).sqrt();
            let (sin, cos) = (TAU * index as f64 * 5_f64.sqrt() / 2.0).sin_cos();
            draw(radius * cos, radius * sin)
        });
        let samples = Array2::from(rows.collect::<Vec<_>>());
        let columns = names.map(|name| Quantity::new(name, "")).to_vec();
        let posterior = Posterior::from_draws(columns, samples, vec![1.0; DRAWS], DRAWS as f64);
        posterior.unwrap().save(self.path(file)).unwrap();
    }
}

/// The area within a path of straight steps.
fn area(path: &str) -> f64 {
    let ring_area = |ring: &str| {
        let steps = ring.trim_end_matches('z').split('l').skip(1);
        let (mut x, mut sum) = (0.0, 0.0);
        for (dx, dy) in steps.filter_map(|step| step.split_once(' ')) {
            let (dx, dy): (f64, f64) = (dx.parse().unwrap(), dy.parse().unwrap());
            sum += (x + 0.5 * dx) * dy;
            x += dx;
        }
        sum
    };
    path.split('M').map(ring_area).sum::<f64>().abs()
}

/// The share of its frame that the 68 % region fills, in a corner plot of two quantities.
fn inner_share(svg: &str) -> f64 {
    let document = Document::parse(svg).unwrap();
    let clipped = document.descendants().filter(|node| node.has_attribute("clip-path"));
    let pair = clipped.take(2).last().unwrap();
    let region = pair.children().find(|node| node.attribute("fill") == Some(INNER_SHADE));
    let frame = document.descendants().find(|node| node.has_tag_name("clipPath")).unwrap();
    let [region, frame] = [region, frame.first_element_child()].map(Option::unwrap);
    area(region.attribute("d").unwrap()) / area(frame.attribute("d").unwrap())
}

#[test]
fn regions_have_their_closed_form_area() {
    // An axis spans the central 99.8 %, a tenth more, and its margins.
    let span = |reach: f64| 2.0 * reach * 1.1 * 1.04;
    let ellipse = PI * -2.0 * 0.32_f64.ln();
    let round = ellipse / span(3.09).powi(2);
    let twins = 2.0 * ellipse / (span(10.0 + 2.88) * span(3.09));
    type Draw = fn(f64, f64) -> [f64; 2];
    let cases: [(&str, Draw, f64); 4] = [
        ("round", |x, y| [x, y], round),
        ("extreme", |x, y| [1e200 * x, 1e-200 * y], round),
        ("ridge", |x, y| [x, 0.9998 * x + 0.02 * y], 0.02 * round),
        ("twins", |x, y| [x + 10.0 * (1e6 * y).sin().signum(), y], twins),
    ];
    let folder = Folder(tempfile::tempdir().unwrap());
    for (name, draw, expected) in cases {
        folder.save(name, ["x", "y"], draw);
        let share = inner_share(&folder.shows(&format!("corner {name}"), DOUBTFUL, &[]));
        assert!((share / expected - 1.0).abs() < 0.06, "{name}: {share}, and not {expected}");
    }
}

#[test]
fn names_stay_text_and_a_doubt_is_shown() {
    let folder = Folder(tempfile::tempdir().unwrap());
    folder.save("<&>.safetensors", ["<&>", "$\"'$", "a\nb", "fixed"], |x, y| [x, y, x + y, 2.5]);
    let texts =
        ["The verdict on <&> is unverified", "$\"'$ = 0.00+0.99−0.99", r"a\nb", "fixed = 2.5"];
    folder.shows("corner <&>.safetensors --truth <&>=0.5", DOUBTFUL, &texts);
    folder.refuses("plot corner <&>.safetensors --columns z", r"the choices are <&>, $");
    folder.refuses("plot ternary <&>.safetensors", "has no w_vol");
    folder.refuses("plot spectrum <&>.safetensors", "give its run file with --run");
}

/// It observes x, and derives values that are often or always NaN.
struct Roots(ModelQuantities);

impl Model for Roots {
    fn quantities(&self) -> &ModelQuantities {
        &self.0
    }

    fn evaluate_point(
        &self,
        theta: &[f64],
        y: &mut [f64],
        derived: &mut [f64],
    ) -> Result<(), Rejection> {
        y[0] = theta[0];
        derived.copy_from_slice(&[theta[0].sqrt(), f64::NAN]);
        Ok(())
    }
}

#[test]
fn draws_that_are_not_finite_are_left_out_in_plain_view() {
    let list = |names: &[&str]| names.iter().map(|name| Quantity::new(name, "")).collect();
    let (parameters, observables, derived) = (list(&["x"]), list(&["y"]), list(&["root", "never"]));
    let model = Roots(ModelQuantities { parameters, observables, derived, profile: Vec::new() });
    let prior = Prior::new(vec![Factor::Uniform { index: 0, lower: -5.0, upper: 5.0 }]).unwrap();
    let observation = Observation::new(&[0.0], &[1.0]).unwrap();
    let options = RetrievalOptions::default();
    let mut retrieval = Retrieval::new(prior, observation, &options, Threads::ONE).unwrap();
    retrieval.run(&model).unwrap();

    let folder = Folder(tempfile::tempdir().unwrap());
    retrieval.posterior().unwrap().save(folder.path("roots")).unwrap();
    let texts = ["root is not finite in", "never is not finite in 100.00 %", "root = 0.8"];
    folder.shows("corner roots --columns x,root,never", DONE, &texts);
}

#[test]
fn an_interior_has_its_pictures() {
    let folder = Folder::with_example("k2_111b");
    folder.run(DONE, "retrieve k2_111b.toml -o flow --set retrieval.target_ess=1200");
    let brief = "--set retrieval.method=metropolis --set retrieval.max_model_calls=12000";
    folder.run(DOUBTFUL, &format!("retrieve k2_111b.toml -o chains {brief}"));

    folder.shows("corner flow --title K2-111", DONE, &["K2-111", "Mtot [M⊕]", "Mtot = 5."]);
    let overlay = "corner flow chains --columns r_tot,w_vol --label first --label second";
    folder.shows(overlay, DOUBTFUL, &["Rtot [R⊕]", "first", "second is not converged"]);
    folder.shows("ternary flow", DONE, &["wmantle", "xFeO"]);
    folder.shows("autocorrelation chains", DOUBTFUL, &["wvol, τ = "]);
    folder.refuses("plot autocorrelation flow", "no Markov chains");
    folder.refuses("plot temperature flow", "not of an atmosphere");

    let planets = "name,mass_earth,mass_err,radius_earth,radius_err\n\
                   Small,5,0.5,1.7,0.1\nGiant,300,10,11,0.5\n";
    folder.write("planets.csv", planets);
    folder.run(DONE, "characterise planets.csv -o table.csv");
    let texts = ["Small", "flow", "Earth-like", "1 of 3 planets are left out"];
    folder.shows("mass-radius table.csv flow", DONE, &texts);
    for file in ["a.svg", "a.png"] {
        let sources = &folder.json(DONE, &format!("describe {file}"))["sources"];
        assert_eq!(sources[0]["provenance"]["config"]["characterise"]["catalogue"], "planets.csv");
        assert!(sources[1]["name"] == "flow" && sources[1]["provenance"]["seed"] == 1);
    }
    assert_eq!(folder.json(DONE, "describe table.csv")["counts"]["giant"], 1);
    for file in fs::read_dir(folder.path("flow")).unwrap() {
        let line = format!("describe flow/{}", file.unwrap().file_name().display());
        assert!(folder.run(DONE, &line).out.contains("seed 1"), "{line}");
    }
    assert!(!folder.run(FAILED, "describe planets.csv").err.contains("import"));
    folder.refuses("plot mass-radius planets.csv", "no table from `exoflow characterise`");

    folder.refuses("plot corner flow -o a.png", "add --force");
    folder.refuses("plot corner flow -o b.pdf", "must end in .png or .svg");
    folder.refuses("plot corner flow -o b.svg -o b.png --dpi 99999", "dpi is 99999");
    assert!(!folder.path("b.svg").exists());
}

#[test]
fn an_atmosphere_is_drawn_from_its_posterior_alone() {
    let folder = Folder::with_example("wasp43b");
    // The free temperature passes the opacity tables, of which the model warns.
    let fixed = ["0_k=1900", "1_k=1500", "2_k=[300,3500]", "3_k=1400"];
    let fixed = fixed.map(|it| format!("--set model.parameters.temperature_{it}")).join(" ");
    folder.run(DONE, &format!("retrieve wasp43b.toml -o fit {fixed}"));

    let of_model = folder.json(DONE, &format!("describe wasp43b.toml {fixed}"))["warnings"].clone();
    let remarks = folder.json(DONE, "describe fit/summary.json")["remarks"].clone();
    assert!(of_model[0].is_string());
    assert!(remarks.as_array().unwrap().ends_with(of_model.as_array().unwrap()));
    assert_eq!(folder.json(DONE, "plot spectrum fit -o b.svg")["warnings"], of_model);

    folder.shows("spectrum fit", DONE, &["Eclipse depth [ppm]", "Residual [σ]"]);
    folder.shows("temperature fit", DONE, &["Temperature [K]", "Pressure [Pa]"]);
    folder.shows("spectrum fit --set spectrum.block=2", DOUBTFUL, &["The data are not those"]);
    folder.shows("temperature fit --set model.layers=12", DOUBTFUL, &["The model's settings"]);
    folder.refuses("plot spectrum fit --run wasp43b.toml", "give the run file that made it");
}

#[test]
fn a_network_has_its_pictures() {
    let folder = Folder::with_example("training");
    let brief = "--set training.simulations=1000 --set training.epochs=2";
    folder.run(DONE, &format!("train training.toml -o net.safetensors {brief}"));
    folder.shows("training net.safetensors", DONE, &["Validation", "Best: "]);
    let provenance = &folder.json(DONE, "describe a.png")["sources"][0]["provenance"];
    assert!(
        provenance["seed"].is_u64() && provenance["library_version"].is_string(),
        "{provenance}"
    );

    let calibrate = "calibrate training.toml net.safetensors --rows 200 --set calibration.draws=20";
    let report = folder.run(DONE, &format!("{calibrate} --tolerance 100 -o all.json")).out;
    assert!(report.contains("includes the noise"), "{report}");
    folder.shows("recalculation all.json", DONE, &["includes the noise"]);
    folder.shows("calibration all.json", DONE, &["wvol: error", "Coverage error [%]"]);
    folder.shows("ranks all.json --columns x_s", DONE, &["xS", "Rank of the truth"]);
    folder.shows("estimates all.json", DONE, &["MAP Mtot [M⊕]", "NRMSE"]);
    folder.shows("recalculation all.json --up w_vol", DONE, &["Si/Fe: ", "wvol", "Error ε [%]"]);
    folder.run(DONE, &format!("{calibrate} --no-recalculation --tolerance 100 -o some.json"));
    folder.refuses("plot recalculation some.json", "no recalculation errors");
}

#[test]
fn a_calibration_of_release_0_2_is_drawn() {
    let folder = Folder(tempfile::tempdir().unwrap());
    folder.write("old.json", include_str!("../../../tests/data/calibration_v1.json"));
    folder.shows("calibration old.json", DONE, &["wvol: error"]);
    folder.shows("ranks old.json", DONE, &["Rank of the truth"]);
    folder.shows("estimates old.json", DONE, &["NRMSE"]);
    folder.shows("recalculation old.json", DONE, &["Si/Fe: "]);
}
