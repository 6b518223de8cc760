//! The atmosphere models against TauREx's spectra, and on the opacity files that people have.

mod case;
pub mod retrievals;

use std::fs;

use exoflow::Model;
use ndarray::Array2;
use serde_json::json;

use self::case::Case;
use self::retrievals::RealRetrieval;
use crate::common::atmosphere::*;
use crate::common::*;
use crate::shared;

const TOLERANCE: f64 = 0.1 * PPM;

/// On the table's own points, in the order of wavenumber.
fn native(model: &dyn Model) -> Vec<f64> {
    depths(model, &[]).into_iter().rev().collect()
}

#[test]
fn atmosphere_cases_match_taurex() {
    for case in Case::all() {
        let model = case.model(&case.taurex());
        let layers = case.column("profile.csv", "P_Pa").unwrap().len();
        let mut profile = Array2::zeros((layers, 5));
        model.profile(&[], profile.view_mut()).unwrap();
        for (name, ours) in
            ["P_Pa", "T_K", "z_bottom_m", "dz_m", "n_m-3"].into_iter().zip(profile.columns())
        {
            let theirs = case.column("profile.csv", name).unwrap();
            let errors =
                ours.iter().zip(theirs).map(|(&ours, theirs)| relative_error(ours, theirs));
            assert!(largest(errors) < 1e-8, "{}: {name}", case.name);
        }

        let mut error =
            largest_difference(&native(&*model), &case.column("native.csv", "depth").unwrap());
        if let Some(bins) = case.bins() {
            let binned = depths(&*case.model(&(case.taurex() + &bins)), &[]);
            error = error
                .max(largest_difference(&binned, &case.column("binned.csv", "depth").unwrap()));
        }
        println!("{}: within {:.4} ppm of TauREx", case.name, error / PPM);
        assert!(error <= TOLERANCE, "{}", case.name);
    }
}

#[test]
fn atmosphere_cases_do_not_rest_on_the_edges_of_their_tables() {
    for case in Case::all() {
        let model = case.model(&case.bins().unwrap_or_default());
        assert_eq!(model.extrapolation(&[]), None, "{}", case.name);
    }
}

/// The mean over exactly each bin's wavelengths, by the definition.
fn tophat(case: &Case, depths: &[f64]) -> Option<Vec<f64>> {
    let points = case.column("native.csv", "wavenumber_cm-1")?;
    let last = points.len() - 1;
    let edge = |at: usize| match at {
        0 => 1.5 * points[0] - 0.5 * points[1],
        at if at > last => 1.5 * points[last] - 0.5 * points[last - 1],
        at => points[at - 1].midpoint(points[at]),
    };
    let mean = |(centre, width): (f64, f64)| {
        let [low, high] = [centre - width / 2.0, centre + width / 2.0];
        let overlap =
            |at: usize| ((1e4 / edge(at)).min(high) - (1e4 / edge(at + 1)).max(low)).max(0.0);
        (0..=last).map(|at| overlap(at) * depths[at]).sum::<f64>()
            / (0..=last).map(overlap).sum::<f64>()
    };
    let centres = case.column("binned.csv", "wavelength_um")?;
    Some(centres.into_iter().zip(case.column("binned.csv", "full_width_um")?).map(mean).collect())
}

#[test]
fn atmosphere_default_bins_are_true_wavelength_intervals() {
    for case in Case::all() {
        let Some(theirs) = tophat(&case, &case.column("native.csv", "depth").unwrap()) else {
            continue;
        };
        let expected = case.column("binned.csv", "depth_wavelength_tophat").unwrap();
        assert!(largest_difference(&theirs, &expected) < 1e-3 * PPM, "{}", case.name);

        let binned = depths(&*case.model(&case.bins().unwrap()), &[]);
        let expected = tophat(&case, &native(&*case.model(""))).unwrap();
        assert!(largest_difference(&binned, &expected) < 0.01 * PPM, "{}", case.name);
    }
}

/// The mean and the peak-to-peak of the difference, in ppm.
fn mean_and_spread(ours: &[f64], converged: &[f64]) -> [f64; 2] {
    let errors: Vec<f64> =
        ours.iter().zip(converged).map(|(ours, theirs)| (ours - theirs) / PPM).collect();
    let spread =
        largest(errors.iter().flat_map(|first| errors.iter().map(move |second| first - second)));
    [errors.iter().sum::<f64>() / errors.len() as f64, spread]
}

#[test]
fn atmosphere_default_geometry_is_as_close_to_converged_as_specified() {
    /// The figures are rounded to 0.1 ppm, and the converged spectra have errors of their own.
    const ROUNDING_PPM: f64 = 0.1;
    let Some(case_2) = Case::named("t07_case2") else { return };
    let mut puffy = case_2.clone();
    let changes = json!({"planet_mass_MJ": 0.28, "planet_radius_RJ": 1.2, "star_radius_Rsun": 0.93,
        "temperature": {"T": 1100.0}, "vmr": {"H2O": 3e-3, "CO2": 1e-5}});
    puffy.config.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    let with_layers = |case: &Case, layers: usize| {
        let mut case = case.clone();
        case.config["layers"] = layers.into();
        depths(&*case.model(&case.bins().unwrap()), &[])
    };

    let converged_2 =
        tophat(&case_2, &case_2.column("native_converged.csv", "depth").unwrap()).unwrap();
    let limits_2 = [[13.9, 2.9], [6.5, 1.6], [3.8, 1.0], [2.2, 0.6], [0.7, 0.2]];
    let limits_puffy = [[32.6, 11.8], [15.0, 5.3], [8.9, 2.4], [5.1, 1.5], [1.7, 0.6]];
    for (case, converged, limits) in
        [(&case_2, converged_2, limits_2), (&puffy, with_layers(&puffy, 1000), limits_puffy)]
    {
        for (layers, limits) in [30, 50, 70, 100, 200].into_iter().zip(limits) {
            let errors = mean_and_spread(&with_layers(case, layers), &converged);
            println!("{layers} layers: {errors:.2?} ppm from converged, against {limits:?}");
            assert!(
                errors.iter().zip(limits).all(|(error, limit)| error.abs() <= limit + ROUNDING_PPM)
            );
        }
    }
}

#[test]
fn atmosphere_exact_shells_converge_in_every_case() {
    for mut case in Case::all() {
        let Some(converged) = case.column("native_converged.csv", "depth") else { continue };
        case.config["layers"] = 1000.into();
        let model = case.model("gas_overlap = 'same_g'\nkta_pressure_unit = 'bar'");
        let error = largest_difference(&native(&*model), &converged) / PPM;
        println!("{}: 1000 layers are within {error:.3} ppm of converged", case.name);
        assert!(error < 0.3, "{}", case.name);
    }
}

#[test]
fn atmosphere_likelihoods_match_the_reference_retrievals() {
    for name in ["case1", "case2_complete", "wasp43b_dayside"] {
        let Some(RealRetrieval { model, observation, draws }) = RealRetrieval::named(name) else {
            return;
        };
        let (theta, expected) = draws.view().split_at(ndarray::Axis(1), draws.ncols() - 1);
        let y = model.evaluate(theta, threads(2)).unwrap().y;
        let ours = observation.ln_likelihoods(y.view()).unwrap();
        let error = largest(ours.iter().zip(expected).map(|(ours, theirs)| ours - theirs));
        println!("{name}: ln L is within {error:.1e} on {} draws", ours.len());
        assert!(error < 1e-3, "{name}");
    }
}

#[test]
fn atmosphere_derivatives_hold_in_every_case() {
    for case in Case::all() {
        // Off the case's own values, many of which lie on a table's node or a level.
        let mut theta = Vec::new();
        let mut free = Vec::new();
        let fixed = case.parameters();
        for (name, value) in fixed.lines().filter_map(|line| line.split_once(" = ")) {
            if name != "star_temperature_k" || case.kind() == "eclipse" {
                let value = value.parse::<f64>().unwrap() * 0.987;
                theta.push(value);
                free.push((name, [0.0, 2.0 * value]));
            }
        }
        for settings in [case.bins().unwrap_or_default(), case.taurex()] {
            let unseen = check_derivatives(&*case.free_model(&settings, &free), &theta);
            println!("{}: too weak for finite differences: {unseen:?}", case.name);
            assert!(
                unseen
                    .iter()
                    .all(|name| !name.starts_with("planet_r") && !name.starts_with("star_"))
            );
        }
    }
}

const HOT_JUPITER: &str = "star_radius_rsun = 1.155\nplanet_mass_mjup = 0.685\n\
                           planet_radius_rjup = 1.359\ntemperature_k = 1449\n";

#[test]
fn formats_every_opacity_file_gives_a_spectrum_with_features() {
    let Some(root) = shared("data/opacity") else { return };
    let (mut folders, mut count) = (vec![root], 0);
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let name = path.file_name().unwrap().to_str().unwrap().to_uppercase();
            if path.is_dir() {
                folders.push(path);
            } else if name.ends_with(".CIA") || name.ends_with(".TAB") {
                let pair = if name.contains("H2-HE") { "H2-He" } else { "H2-H2" };
                let settings = format!(
                    "opacities = [{path:?}]\ncia = ['{pair}']\nrayleigh = false\nwavelengths_um = [2.3, 2.31]"
                );
                let with_pair = depths(&*atmosphere("transit", &settings, HOT_JUPITER), &[]);
                let without = depths(
                    &*atmosphere(
                        "transit",
                        &settings.replace(&format!("'{pair}'"), ""),
                        HOT_JUPITER,
                    ),
                    &[],
                );
                assert!(with_pair[0] > without[0] + 50.0 * PPM, "{name}");
                count += 1;
            } else if !name.starts_with("README") && !name.starts_with("LICENSE") {
                let gases = ["C2H2", "H2O", "CH4", "CO2", "NH3", "SO2", "CO", "Na"];
                let stem = name.trim_start_matches("OPAC");
                let gas = gases.iter().find(|gas| stem.starts_with(&gas.to_uppercase())).unwrap();
                let settings = format!("opacities = [{path:?}]\ncia = []\nrayleigh = false");
                let y = depths(
                    &*atmosphere("transit", &settings, &format!("{HOT_JUPITER}vmr_{gas} = 1e-3")),
                    &[],
                );
                assert!(largest(y.iter().map(|depth| depth - y[0])) > 10.0 * PPM, "{name}");
                assert!(y.iter().all(|depth| (0.0146..0.02).contains(depth)), "{name}");
                count += 1;
            }
        }
    }
    assert!(count > 0);
}

#[test]
fn formats_one_table_gives_one_spectrum_in_every_layout_and_unit() {
    let Some(root) = shared("data/opacity") else { return };
    let spectrum = |file: &str, bins: &str| {
        let settings =
            format!("opacities = [{:?}]\nkta_pressure_unit = 'bar'\n{bins}", root.join(file));
        let model = atmosphere("transit", &settings, &format!("{HOT_JUPITER}vmr_H2O = 1e-4"));
        (depths(&*model, &[]), model)
    };
    let bins = "wavelengths_um = [1.35, 1.4, 1.45]";
    let (expected, _) = spectrum("xsec/H2O.xsec.h5", bins);
    for file in ["formats/H2O_exok_gzip.xsec.h5", "formats/H2O_exok_gzip_SI.xsec.h5"] {
        assert!(largest_difference(&spectrum(file, bins).0, &expected) < 0.01 * PPM, "{file}");
    }
    for file in ["formats/H2O_exok_gzip.ktable.h5", "formats/H2O_layout.ktable.petitRADTRANS.h5"] {
        let (y, model) = spectrum(file, "");
        let centres: Vec<f64> = model.bins_um().unwrap().iter().map(|bin| bin[0]).collect();
        let (expected, _) = spectrum("ktable_ariel", &format!("wavelengths_um = {centres:?}"));
        assert!(largest_difference(&y, &expected) < 0.01 * PPM, "{file}");
    }

    let gases =
        format!("{HOT_JUPITER}vmr_H2O = 1e-4\nvmr_CO = 1e-3\nvmr_CO2 = 1e-5\nvmr_CH4 = 1e-4");
    let files =
        format!("opacities = [{:?}, {:?}]", root.join("ktable_wfc3_spitzer"), root.join("cia"));
    let [built_in, from_files] =
        ["", &files].map(|settings| depths(&*atmosphere("transit", settings, &gases), &[]));
    assert!(largest_difference(&built_in, &from_files) < 0.01 * PPM);
}
