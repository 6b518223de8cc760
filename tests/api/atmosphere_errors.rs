//! What the atmosphere models refuse, reject and warn of.

use exoflow::{Config, Error, Rejection, Threads};
use ndarray::{Array2, array};
use rand::Rng;

use crate::atmosphere::{PLANET, write_cross_sections};
use crate::common::atmosphere::*;
use crate::common::seeded;

#[test]
fn a_bad_config_is_refused_with_its_cause_and_remedy() {
    let cases = [
        ("", "vmr_NH3 = 1e-4", "NH3", "model.without_table"),
        ("", "vmr_h2o = 1e-4", "vmr_h2o", "capitals"),
        ("", "vmr_H2 = 0.8", "vmr_H2", "he_h2"),
        ("", "vmr_CO = -4", "vmr_CO is -4", "log10_vmr_CO"),
        ("", "log10_vmr_CO = [-4, 1]", "[-4.0, 1.0]", "from 0 to 1"),
        ("", "log10_vmr_CO = [-2, -4]", "[-2.0, -4.0]", "the lower first"),
        ("", "vmr_CO = nan", "NaN", "from 0 to 1"),
        ("", "vmr_CO = 'free'", "vmr_CO", "[lower, upper]"),
        ("", "log10_vmr_H2O = -3", "both vmr_H2O and log10_vmr_H2O", "keep one"),
        ("", "he_h = 0.1", "he_h is unknown", "`he_h2`"),
        ("", "offset_wfc3_ppm = 1", "offset_wfc3_ppm", "`offset_ppm`"),
        ("", "mie_radius_um = 1", "lacks mie_q0, mie_mixing_ratio", "a number"),
        ("", "temperature_1_k = 900", "temperature_k and temperature_1_k", "keep"),
        ("layers = 100000", "", "layers is 100000", "from 2 to 1000"),
        ("layer = 3", "", "layer", "`layers`"),
        ("top_pressure_pa = 1e7", "", "top_pressure_pa", "below bottom_pressure_pa"),
        ("cia = ['H2-Ar']", "", "H2-Ar", "H2, He, H2O"),
        ("cia = ['H2-He', 'He-H2']", "", "twice", "keep one"),
        ("opacities = ['/no/such/folder']", "", "/no/such/folder", "path"),
        (
            "wavelengths_um = [1.4, 2.5]\nfull_widths_um = [0.1, 0.1]",
            "",
            "bin 1, at 2.5 um",
            "gaps",
        ),
        (
            "wavelengths_um = [1.1]\nfull_widths_um = [0.1]",
            "",
            "bin 0, at 1.1 um",
            "1.1250 to 5.0000 um",
        ),
        ("wavelengths_um = [1.4]\nfull_widths_um = [-0.1]", "", "-0.1 um wide", "positive"),
        ("wavelengths_um = [1.4]\nfull_widths_um = [0.1, 0.1]", "", "2 values", "one for each"),
        ("wavelengths_um = [nan, 1.4]", "", "NaN um", "finite"),
        ("wavelengths_um = [1.4]", "", "no width", "give it a width"),
    ];
    for (settings, parameters, cause, remedy) in cases {
        let parameters = format!("{PLANET}temperature_k = 1000\nvmr_H2O = 1e-4\n{parameters}");
        let Err(error) = try_atmosphere("transit", settings, &parameters) else {
            panic!("{cause} was accepted")
        };
        let message = error.to_string();
        assert!(matches!(error, Error::Config(_) | Error::Io(_)), "{message}");
        assert!(message.contains(cause) && message.contains(remedy), "{message}");
    }
}

#[test]
fn a_truncated_table_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let settings = write_cross_sections(folder.path(), "H2O", 50);
    let path = folder.path().join("opacH2O.dat");
    let bytes = std::fs::read(&path).unwrap();
    std::fs::write(&path, &bytes[..bytes.len() - 60]).unwrap();
    let parameters = format!("{PLANET}temperature_k = 1000\nvmr_H2O = 1e-4");
    // The second model has no use for the row that is cut.
    for depth in ["", "bottom_pressure_pa = 1e3"] {
        let outcome = try_atmosphere("transit", &format!("{settings}{depth}"), &parameters);
        assert!(matches!(outcome, Err(Error::Format(message)) if message.contains("opacH2O.dat")));
    }
}

#[test]
fn an_unphysical_point_is_rejected_and_the_rest_is_computed() {
    let parameters = "star_radius_rsun = 1\nplanet_radius_rjup = 1.3\nplanet_mass_mjup = [0.01, 1]\n\
        temperature_0_k = [100, 3000]\ntemperature_1_k = 1000\ntemperature_2_k = 900\n\
        pressure_1_pa = [1, 1e7]\nvmr_H2O = [0, 1]\nvmr_CO = 0.3";
    let theta = array![
        [0.7, 1500.0, 1e3, 1e-3],
        [0.003, 1500.0, 1e3, 1e-3],
        [0.7, 1500.0, 1e3, 0.8],
        [0.7, -5.0, 1e3, 1e-3],
        [0.7, 1500.0, 1e7, 1e-3],
        [0.7, 1500.0, 1e3, 0.7],
    ];
    let reasons = ["", "unbound", "add up to 1.1", "temperature_0_k is -5", "must fall", ""];
    for settings in ["", "conventions = 'taurex'"] {
        let model = atmosphere("transit", settings, parameters);
        let values = model.evaluate(theta.view(), Threads::ONE).unwrap().y;
        let (mut y, mut gradient) = (Array2::zeros((6, 17)), Array2::zeros((6, 4)));
        let cotangent = Array2::ones((6, 17));
        let differentiable = model.differentiable().unwrap();
        differentiable
            .vjp_into(
                theta.view(),
                cotangent.view(),
                y.view_mut(),
                gradient.view_mut(),
                Threads::ONE,
            )
            .unwrap();

        for (row, expected) in reasons.into_iter().enumerate() {
            let outputs = [&values, &y, &gradient].map(|array| array.row(row));
            assert!(outputs.iter().flatten().all(|value| value.is_finite() == expected.is_empty()));
            match model.rejection(theta.row(row).as_slice().unwrap()).unwrap() {
                Some(Rejection::Unphysical(reason)) => {
                    assert!(reason.contains(expected), "{reason}")
                }
                other => assert!(other.is_none() && expected.is_empty(), "{other:?}"),
            }
        }
    }
}

#[test]
fn a_transit_by_a_planet_larger_than_its_star_is_rejected() {
    let parameters = "star_radius_rsun = [0.01, 1]\nstar_temperature_k = 5000\nvmr_H2O = 1e-4\n\
                      planet_mass_mjup = 1\nplanet_radius_rjup = 1\ntemperature_k = 1000";
    let rejection =
        |kind, star_rsun| atmosphere(kind, "", parameters).rejection(&[star_rsun]).unwrap();
    assert!(
        matches!(rejection("transit", 0.1), Some(Rejection::Unphysical(why)) if why.contains("star_radius_rsun"))
    );
    assert_eq!([rejection("transit", 0.11), rejection("eclipse", 0.1)], [None, None]);
}

#[test]
fn any_finite_point_gives_finite_numbers_or_a_rejection() {
    let names = [
        "star_radius_rsun",
        "star_temperature_k",
        "planet_mass_mjup",
        "planet_radius_rjup",
        "irradiation_temperature_k",
        "internal_temperature_k",
        "kappa_ir_m2_kg",
        "kappa_v1_m2_kg",
        "vmr_H2O",
        "mie_radius_um",
        "mie_q0",
        "mie_mixing_ratio",
        "deck_pressure_pa",
    ];
    let usual = [1.0, 5e3, 1.0, 1.0, 1e3, 1e2, 1e-3, 1e-3, 1e-3, 1.0, 10.0, 1e-14, 1e3];
    let mut stream = seeded(5);
    for kind in ["transit", "eclipse"] {
        let is_used = |name: &&&str| kind == "eclipse" || **name != "star_temperature_k";
        let lines: Vec<String> =
            names.iter().filter(is_used).map(|name| format!("{name} = [0, 1]")).collect();
        let model = atmosphere(kind, "layers = 9", &lines.join("\n"));
        let usual: Vec<f64> = names
            .iter()
            .zip(usual)
            .filter(|(name, _)| is_used(name))
            .map(|(_, value)| value)
            .collect();
        let mut accepted = 0;
        for _ in 0..2000 {
            let mut theta = usual.clone();
            let decades = [3.0, 30.0, 300.0][stream.random_range(0..3)];
            for _ in 0..2 {
                theta[stream.random_range(0..usual.len())] =
                    10.0_f64.powf(stream.random_range(-decades..decades));
            }
            let (mut y, mut jacobian) = (vec![0.0; 17], vec![0.0; 17 * theta.len()]);
            if model.evaluate_point(&theta, &mut y, &mut [0.0; 2]).is_ok() {
                assert!(
                    y.iter()
                        .all(|depth| depth.is_finite()
                            && *depth >= -1e-9 * largest(y.clone()).max(1.0)),
                    "{theta:?} {y:?}"
                );
                accepted += 1;
            }
            if model.differentiable().unwrap().jacobian_point(&theta, &mut y, &mut jacobian).is_ok()
            {
                assert!(jacobian.iter().all(|slope| slope.is_finite()), "{theta:?}");
            }
        }
        assert!(accepted > 500);
    }
}

#[test]
fn a_prior_beyond_the_tables_is_listed_with_both_ranges_and_held_at_the_edge() {
    let inside = "bottom_pressure_pa = 1e6\ntop_pressure_pa = 1\nwavelengths_um = [1.1425, 3.6]";
    let warnings = |settings: &str, profile: &str| {
        let parameters = format!("{PLANET}vmr_H2O = 1e-4\nvmr_CO = 1e-4\n{profile}");
        atmosphere("transit", settings, &parameters).warnings().join("\n")
    };
    assert_eq!(warnings(inside, "temperature_k = [200, 2950]"), "");
    let too_hot = warnings(inside, "temperature_0_k = [300, 3500]\ntemperature_1_k = 800");
    assert!(
        too_hot.contains("300 to 3500 K") && too_hot.contains("H2O, CO from 100 to 2950 K"),
        "{too_hot}"
    );
    let guillot = "irradiation_temperature_k = [1000, 3000]\ninternal_temperature_k = 100\n\
                   kappa_ir_m2_kg = 1e-3\nkappa_v1_m2_kg = [1e-4, 1e-2]";
    assert!(warnings(inside, guillot).contains("100 to 2950 K"));
    let too_deep = warnings(&inside.replace("1e6", "1e9"), "temperature_k = 1000");
    assert!(too_deep.contains("e8 Pa") && too_deep.contains("1.013e7 Pa"), "{too_deep}");
    assert!(
        warnings("wavelengths_um = [1.3, 1.31]", "temperature_k = 1000")
            .contains("2 bins, the first at 1.3 um, are narrower")
    );

    // At a fixed T / M the scale height is fixed, and with no collisions so is each column of gas
    // times T. What is left is the cross-section.
    let parameters = "star_radius_rsun = 1\nplanet_radius_rjup = 1\nplanet_mass_mjup = [1, 9]\n\
                      temperature_k = [100, 9000]\nvmr_H2O = [0, 1]";
    let model = atmosphere("transit", "cia = []\nrayleigh = false", parameters);
    let at = |scale: f64| depths(&*model, &[3.0 * scale, 3000.0 * scale, 1e-7 * scale]);
    assert!(largest_difference(&at(1.0), &at(2.0)) < 0.01 * PPM);
    assert!(largest_difference(&at(1.0), &at(0.5)) > 1.0 * PPM);
}

#[test]
fn only_bins_that_are_no_channel_are_said_to_lack_a_width() {
    let example = Config::load("examples/wasp43b.toml").unwrap().model().unwrap();
    assert!(!example.warnings().join("\n").contains("no width"), "{:?}", example.warnings());

    let parameters = format!("{PLANET}temperature_k = 1000\nvmr_H2O = 1e-4");
    let between_channels = atmosphere("transit", "wavelengths_um = [1.3, 1.4, 1.5]", &parameters);
    assert!(between_channels.warnings().join("\n").contains("3 bins were given no width"));
}

#[test]
fn an_edge_is_reported_only_where_it_shapes_the_spectrum() {
    let edge = |kind: &str, settings: &str, nodes_k: [f64; 4], more: &str| {
        let mut parameters = format!(
            "{PLANET}vmr_H2O = 1e-3\nvmr_CO = 1e-3\npressure_1_pa = 1e5\npressure_2_pa = 1e-2\n{more}"
        );
        for (node, temperature_k) in nodes_k.iter().enumerate() {
            parameters += &format!("\ntemperature_{node}_k = {temperature_k}");
        }
        let model = atmosphere(kind, &format!("smoothing_percent = 0\n{settings}"), &parameters);
        assert!(model.warnings().join("\n").contains("held at the edge"));
        model.extrapolation(&[])
    };
    for kind in ["transit", "eclipse"] {
        // The top of the default grid is beyond the tables' pressures.
        assert_eq!(edge(kind, "", [2000.0, 1800.0, 1000.0, 1000.0], ""), None, "{kind}");

        let too_hot = edge(kind, "", [4000.0, 4000.0, 3200.0, 3200.0], "").unwrap();
        assert!(too_hot.contains("3200 to 4000 K"), "{too_hot}");
        assert!(too_hot.contains("H2O, CO from 100 to 2950 K"), "{too_hot}");

        let barely = [2951.0, 2951.0, 2000.0, 2000.0];
        assert_eq!(edge(kind, "", barely, ""), None, "{kind}");
        let transparent = [2000.0, 1800.0, 1000.0, 4000.0];
        assert_eq!(edge(kind, "", transparent, ""), None, "{kind}");
        let hidden = [5000.0, 2000.0, 1000.0, 1000.0];
        assert_eq!(edge(kind, "", hidden, "deck_pressure_pa = 1e4"), None, "{kind}");
        let unseen_depths = [2000.0, 1800.0, 1000.0, 1000.0];
        assert_eq!(edge(kind, "bottom_pressure_pa = 1e9", unseen_depths, ""), None, "{kind}");
    }
}

#[test]
fn a_pressure_edge_is_reported_where_rays_reach_it() {
    let parameters = format!("{PLANET}temperature_k = 1500\nvmr_H2O = [0, 1]");
    let settings = "bottom_pressure_pa = 1e10\ncia = []\nrayleigh = false";
    let model = atmosphere("transit", settings, &parameters);
    let clear = model.extrapolation(&[1e-10]).unwrap();
    assert!(clear.contains("e9 Pa") && clear.contains("1.013e7 Pa"), "{clear}");
    assert_eq!(model.extrapolation(&[1e-3]), None);
    assert_eq!(model.extrapolation(&[2.0]), None);
}

#[test]
fn an_edge_is_judged_by_the_errors_of_the_data() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("depths.txt");
    let edge = |error: f64| {
        std::fs::write(&path, format!("1.4 0.015 {error} 0.1\n1.5 0.015 {error} 0.1\n")).unwrap();
        let toml = format!(
            "[[spectrum]]\nfile = {path:?}\nformat = 'taurex'\n[model]\nkind = 'transit'\n\
             [model.parameters]\n{PLANET}temperature_k = 3300\nvmr_H2O = 1e-3"
        );
        Config::parse(&toml).unwrap().model().unwrap().extrapolation(&[])
    };
    assert!(edge(10.0 * PPM).is_some());
    assert_eq!(edge(1000.0 * PPM), None);
}
