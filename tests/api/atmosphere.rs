//! The atmosphere models' physics and derivatives, on the built-in tables and on ones made here.

use std::fmt::Write;
use std::path::Path;

use exoflow::{Config, Model, Threads};
use ndarray::Array2;
use rand::Rng;

use crate::common::atmosphere::*;
use crate::common::*;

pub const PLANET: &str = "star_radius_rsun = 0.667\nstar_temperature_k = 4520\n\
                          planet_mass_mjup = 1.0\nplanet_radius_rjup = 1.036\n";
const COOLING: &str =
    "temperature_0_k = 1900\ntemperature_1_k = 1500\ntemperature_2_k = 900\npressure_1_pa = 1e4\n";
const KINDS: [&str; 2] = ["transit", "eclipse"];

/// Cross-sections with lines that change with pressure and temperature, in Exo_Transmit's layout.
pub fn write_cross_sections(folder: &Path, gas: &str, points: u32) -> String {
    let mut stream = seeded(points.into());
    let mut text = String::from("300 1200 2100 3000\n1e-2 1e1 1e4 1e7\n");
    for point in 0..points {
        writeln!(text, "{:e}", 1e-6 * 5.0_f64.powf(f64::from(point) / f64::from(points - 1)))
            .unwrap();
        let strength_m2 = 10.0_f64.powf(stream.random_range(-29.0..-24.0));
        for label in [-2, 1, 4, 7] {
            let cells =
                [(); 4].map(|()| format!("{:e}", strength_m2 * stream.random_range(0.3..3.0)));
            writeln!(text, "{label} {}", cells.join(" ")).unwrap();
        }
    }
    std::fs::write(folder.join(format!("opac{gas}.dat")), text).unwrap();
    format!("opacities = [{folder:?}]\n")
}

/// Heavy enough that each gas shows in the mean mass too. No bound lies on a level or on an inner
/// node of a table, where the model has a kink.
const EVERY_TERM: &str = "star_radius_rsun = [0.6, 1.2]\nplanet_mass_mjup = [0.4, 2]\n\
    planet_radius_rjup = [0.8, 1.4]\nhe_h2 = [0, 1]\nlog10_vmr_H2O = [-6, -1]\nvmr_CH4 = [1e-3, 0.1]\n\
    vmr_N2 = [0, 0.3]\nlog10_deck_pressure_pa = [2.1, 5.3]\ndeck_fraction = [0, 1]\n\
    log10_mie_radius_um = [-1, 0.3]\nmie_q0 = [1, 99]\nlog10_mie_mixing_ratio = [-18, -14.5]\n\
    log10_mie_bottom_pa = [1.6, 3.2]\nlog10_mie_top_pa = [0.1, 1.4]\noffset_ppm = [-100, 100]\n";
const PROFILES: [&str; 3] = [
    "temperature_k = [310, 2950]",
    "temperature_0_k = [1020, 2900]\ntemperature_1_k = [600, 2000]\ntemperature_2_k = [420, 2450]\n\
     log10_pressure_0_pa = [4.6, 5.5]\nlog10_pressure_1_pa = [3, 4.4]\npressure_2_pa = [10, 500]",
    "irradiation_temperature_k = [900, 1900]\ninternal_temperature_k = [200, 700]\n\
     log10_kappa_ir_m2_kg = [-3.5, -2.5]\nlog10_kappa_v1_m2_kg = [-4, -3]\n\
     kappa_v2_m2_kg = [1e-3, 1e-2]\nvisible_2_fraction = [0, 1]",
];

/// The checker must see each parameter's effect at some point, so none passes for being too weak.
#[test]
fn derivatives_match_finite_differences_for_every_term() {
    let folder = tempfile::tempdir().unwrap();
    write_cross_sections(folder.path(), "CH4", 300);
    let sampled = write_cross_sections(folder.path(), "H2O", 700)
        + "wavelengths_um = [4.1, 1.3, 2.0, 2.1, 3.0]\nfull_widths_um = [1.5, 0.5, 0.4, 0.01, 0.002]\n";
    let variants = ["layers = 31", "layers = 22\ngas_overlap = 'same_g'\nangles = 3", &sampled];

    for (kind, profile, settings) in combinations(&KINDS, &PROFILES, &variants) {
        let star = if kind == "eclipse" { "star_temperature_k = [3000, 7000]\n" } else { "" };
        let model = atmosphere(kind, settings, &format!("{EVERY_TERM}{star}{profile}"));
        let prior = model.prior().unwrap();
        let mut points: Vec<Vec<f64>> =
            prior.sample(4, 7).unwrap().outer_iter().map(|row| row.to_vec()).collect();
        for side in [0, 1] {
            let edges = prior.bounds().into_iter().enumerate();
            points.push(edges.map(|(index, bounds)| bounds[(index + side) % 2]).collect());
        }

        let mut never_seen = check_derivatives(&*model, &points[0]);
        for theta in &points[1..] {
            let unseen = check_derivatives(&*model, theta);
            never_seen.retain(|name| unseen.contains(name));
        }
        // An isothermal atmosphere shines as a black body, whatever is in it.
        let is_black_body = kind == "eclipse" && profile == PROFILES[0];
        never_seen.retain(|name| {
            !is_black_body || name.contains("temperature") || name.contains("radius_r")
        });
        assert!(never_seen.is_empty(), "{kind} with {settings} and {profile}: {never_seen:?}");
    }
}

fn combinations<'a>(
    first: &[&'a str],
    second: &[&'a str],
    third: &[&'a str],
) -> Vec<(&'a str, &'a str, &'a str)> {
    let pairs = first.iter().flat_map(|&a| second.iter().map(move |&b| (a, b)));
    pairs.flat_map(|(a, b)| third.iter().map(move |&c| (a, b, c))).collect()
}

/// In thin layers, a ray's chord in its own shell is the root of a small difference.
#[test]
fn derivatives_hold_for_grazing_rays_and_each_geometry() {
    let parameters = "star_radius_rsun = 0.2\nplanet_mass_mjup = [1, 13]\nplanet_radius_rjup = [0.5, 1]\n\
                      temperature_k = [100, 3000]\nlog10_vmr_H2O = [-5, -0.5]";
    for conventions in ["accurate", "taurex", "taurex_new_path"] {
        let model = atmosphere(
            "transit",
            &format!("conventions = '{conventions}'\nlayers = 400"),
            parameters,
        );
        check_derivatives(&*model, &[13.0, 0.5, 100.0, -0.5]);
        assert_eq!(check_derivatives(&*model, &[1.0, 1.0, 1700.0, -3.0]), [""; 0]);
    }
}

#[test]
fn an_isothermal_eclipse_is_a_ratio_of_planck_functions() {
    let model = atmosphere(
        "eclipse",
        "",
        &format!(
            "{PLANET}temperature_k = 1500\nvmr_H2O = 1e-3\nvmr_CO = 1e-3\ndeck_pressure_pa = 3e3"
        ),
    );
    let planck = |wavelength_um: f64, kelvin: f64| {
        (14_387.768_775 / (wavelength_um * kelvin)).exp_m1().recip()
    };
    let area = (1.036 * 7.1492e7 / (0.667 * 6.957e8_f64)).powi(2);
    let expected: Vec<f64> = model
        .bins_um()
        .unwrap()
        .iter()
        .map(|bin| area * planck(bin[0], 1500.0) / planck(bin[0], 4520.0))
        .collect();
    assert!(largest_difference(&depths(&*model, &[]), &expected) < 0.01 * PPM);
}

/// A NEMESIS k-table of two channels and one state, so that its values are exactly those given.
fn write_k_table(path: &Path, gas_id: i32, weights: &[f32], values: &[f32]) {
    let count = weights.len() as i32;
    let first = 10 + 2 * count + 2 + 2 + 2 + 1;
    let mut words = vec![first, 2];
    words.extend([2.0_f32, 1.0, 0.0].map(|value| value.to_bits() as i32));
    words.extend([2, 2, count, gas_id, 0]);
    let abscissae = (0..count).map(|g| (g as f32 + 0.5) / count as f32);
    let axes =
        abscissae.chain(weights.iter().copied()).chain([0.0, 0.0, 1e-12, 1e3, 100.0, 3000.0]);
    let coefficients = [1.0, 30.0]
        .into_iter()
        .flat_map(|scale| values.repeat(4).into_iter().map(move |value| value * scale));
    words.extend(axes.chain(coefficients).map(|value| value.to_bits() as i32));
    std::fs::write(path, words.into_iter().flat_map(i32::to_le_bytes).collect::<Vec<u8>>())
        .unwrap();
}

/// The brute-force mix has a quadrature point for every pair of the two gases' points.
#[test]
fn random_overlap_is_the_mix_of_every_pair_of_quadrature_points() {
    let (water, water_weights) = ([1e-5, 1e-3, 0.1], [0.5, 0.3, 0.2]);
    let (methane, methane_weights) = ([3e-6, 1e-4, 1e-2, 1.0], [0.4, 0.3, 0.2, 0.1]);
    let pairs = || (0..3).flat_map(|first| (0..4).map(move |second| (first, second)));
    let weights: Vec<f32> =
        pairs().map(|(first, second)| water_weights[first] * methane_weights[second]).collect();

    let [apart, paired] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    write_k_table(&apart.path().join("h2o.kta"), 1, &water_weights, &water);
    write_k_table(&apart.path().join("ch4.kta"), 6, &methane_weights, &methane);
    write_k_table(
        &paired.path().join("h2o.kta"),
        1,
        &weights,
        &pairs().map(|(first, _)| water[first]).collect::<Vec<_>>(),
    );
    write_k_table(
        &paired.path().join("ch4.kta"),
        6,
        &weights,
        &pairs().map(|(_, second)| methane[second]).collect::<Vec<_>>(),
    );

    for kind in KINDS {
        let spectrum = |folder: &Path, settings: &str| {
            let parameters = format!("{PLANET}{COOLING}vmr_H2O = 1e-3\nvmr_CH4 = 3e-4");
            depths(
                &*atmosphere(kind, &format!("opacities = [{folder:?}]\n{settings}"), &parameters),
                &[],
            )
        };
        let brute_force = spectrum(paired.path(), "gas_overlap = 'same_g'");
        assert!(
            largest_difference(&spectrum(apart.path(), ""), &brute_force) < 0.01 * PPM,
            "{kind}"
        );
        let built_in = |settings| {
            depths(
                &*atmosphere(
                    kind,
                    settings,
                    &format!("{PLANET}{COOLING}vmr_H2O = 1e-3\nvmr_CH4 = 3e-4"),
                ),
                &[],
            )
        };
        assert!(
            largest_difference(&built_in(""), &built_in("gas_overlap = 'same_g'")) > 5.0 * PPM,
            "{kind}"
        );
    }
}

/// The isothermal model folds its layers into a few spectra, and the others do not.
#[test]
fn a_flat_n_point_profile_is_the_isothermal_one() {
    let folder = tempfile::tempdir().unwrap();
    let haze = "vmr_H2O = 1e-3\nmie_radius_um = 0.3\nmie_q0 = 20\nmie_mixing_ratio = 1e-14\nmie_top_pa = 50\n";
    for settings in [String::new(), write_cross_sections(folder.path(), "H2O", 100)] {
        let [folded, layered] =
            ["temperature_k = 1234", "temperature_0_k = 1234\ntemperature_1_k = 1234"].map(
                |profile| {
                    depths(
                        &*atmosphere("transit", &settings, &format!("{PLANET}{haze}{profile}")),
                        &[],
                    )
                },
            );
        assert!(largest_difference(&folded, &layered) < 0.01 * PPM);
    }
}

#[test]
fn a_deck_is_continuous_and_a_patchy_one_is_a_mean() {
    for kind in KINDS {
        let gases = format!("{PLANET}{COOLING}vmr_H2O = 1e-4\n");
        let deck = format!("{gases}log10_deck_pressure_pa = [-5, 6]\ndeck_fraction = [0, 1]");
        let model = atmosphere(kind, "layers = 22", &deck);
        let clear = depths(&*atmosphere(kind, "layers = 22", &gases), &[]);
        let cloudy = depths(&*model, &[2.7, 1.0]);
        let mean: Vec<f64> =
            clear.iter().zip(&cloudy).map(|(clear, cloudy)| 0.7 * clear + 0.3 * cloudy).collect();
        assert!(largest_difference(&clear, &cloudy) > 100.0 * PPM);
        assert!(largest_difference(&depths(&*model, &[2.7, 0.3]), &mean) < 0.01 * PPM);

        // Levels lie at every half decade. There, the deck is TauREx's.
        let stepped = atmosphere(kind, "layers = 22\nconventions = 'taurex'", &deck);
        let on_level = depths(&*model, &[3.0, 1.0]);
        for beside in [3.0 - 1e-6, 3.0 + 1e-6] {
            assert!(largest_difference(&depths(&*model, &[beside, 1.0]), &on_level) < 0.01 * PPM);
        }
        assert_eq!(depths(&*stepped, &[2.9, 1.0]), depths(&*stepped, &[3.1, 1.0]));
        assert!(stepped.warnings().iter().any(|warning| warning.contains("no gradient")));
    }
}

#[test]
fn an_opaque_deck_in_eclipse_is_a_black_floor_at_its_layer_s_temperature() {
    let clear =
        "layers = 22\ncia = []\nrayleigh = false\nwavelengths_um = [3.0]\nfull_widths_um = [0.01]";
    let model = atmosphere("eclipse", clear, &format!("{PLANET}{COOLING}deck_pressure_pa = 1e3"));
    let refusal = model.profile(&[], Array2::zeros((100, 5)).view_mut()).unwrap_err().to_string();
    assert!(refusal.contains("100 levels, and model.layers is 22"), "{refusal}");
    let mut profile = Array2::zeros((model.profile_levels().unwrap(), 5));
    model.profile(&[], profile.view_mut()).unwrap();
    let black =
        atmosphere("eclipse", clear, &format!("{PLANET}temperature_k = {}", profile[[5, 1]]));
    assert!(largest_difference(&depths(&*model, &[]), &depths(&*black, &[])) < 0.01 * PPM);
}

#[test]
fn bins_may_be_in_any_order_and_overlap() {
    let folder = tempfile::tempdir().unwrap();
    let tables = write_cross_sections(folder.path(), "H2O", 900);
    let mut stream = seeded(3);
    let bins: Vec<[f64; 2]> = (0..40)
        .map(|_| [stream.random_range(1.5..4.4), 10.0_f64.powf(stream.random_range(-3.5..0.0))])
        .collect();
    let spectrum = |bins: &[[f64; 2]]| {
        let [centres, widths] =
            [0, 1].map(|part| bins.iter().map(|bin| bin[part]).collect::<Vec<_>>());
        let settings = format!(
            "{tables}layers = 20\nwavelengths_um = {centres:?}\nfull_widths_um = {widths:?}"
        );
        let model = atmosphere("transit", &settings, &format!("{PLANET}{COOLING}vmr_H2O = 1e-3"));
        assert_eq!(model.bins_um().unwrap(), bins);
        depths(&*model, &[])
    };
    let alone: Vec<f64> = bins.iter().map(|&bin| spectrum(&[bin])[0]).collect();
    assert!(largest_difference(&spectrum(&bins), &alone) < 0.01 * PPM);

    let [whole, short, long] = spectrum(&[[3.0, 1.0], [2.7, 0.4], [3.2, 0.6]])[..] else {
        panic!()
    };
    assert!((whole - 0.4 * short - 0.6 * long).abs() < 0.01 * PPM);
}

#[test]
fn spectrum_files_give_the_bins_the_data_and_an_offset_for_each_instrument() {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        ("irac.csv", "wavelength_um,depth_ppm,error_ppm\n4.5,25600,80\n3.6,25500,70\n"),
        ("wfc3.txt", "1.3875 0.0257 5e-5 0.035\n1.1425 0.0256 6e-5 0.035\n"),
        (
            "run.toml",
            &format!(
                "[[spectrum]]\nfile = 'irac.csv'\n[[spectrum]]\nfile = 'wfc3.txt'\nformat = 'taurex'\n\
             [model]\nkind = 'transit'\n[model.parameters]\n{PLANET}temperature_k = 1400\n\
             vmr_H2O = 1e-4\noffset_wfc3_ppm = [-99, 99]\noffset_irac_ppm = 5"
            ),
        ),
    ];
    for (name, text) in files {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let config = Config::load(folder.path().join("run.toml")).unwrap();
    let observed: Vec<f64> =
        config.observation().unwrap().values().unwrap().iter().map(|point| point[0]).collect();
    assert!(largest_difference(&observed, &[0.0256, 0.0255, 0.0257, 0.0256]) < 1e-15);

    let channels = depths(
        &*atmosphere("transit", "", &format!("{PLANET}temperature_k = 1400\nvmr_H2O = 1e-4")),
        &[],
    );
    let expected = [(16, 5.0), (15, 5.0), (7, -40.0), (0, -40.0)]
        .map(|(channel, ppm)| channels[channel] + ppm * PPM);
    let model = config.model().unwrap();
    assert!(largest_difference(&depths(&*model, &[-40.0]), &expected) < 1e-3 * PPM);
    assert_eq!(check_derivatives(&*model, &[3.0]), [""; 0]);
}

#[test]
fn threads_change_no_bit() {
    let model: Box<dyn Model> = atmosphere(
        "eclipse",
        "layers = 20",
        &format!("star_temperature_k = 5000\n{EVERY_TERM}{}", PROFILES[1]),
    );
    let theta = model.prior().unwrap().sample(19, 1).unwrap();
    let run = |threads: Threads| {
        let (mut y, mut jacobian) =
            (Array2::zeros((19, 17)), Array2::zeros((19, 17 * theta.ncols())));
        model
            .differentiable()
            .unwrap()
            .jacobian_into(theta.view(), y.view_mut(), jacobian.view_mut(), threads)
            .unwrap();
        (model.evaluate(theta.view(), threads).unwrap(), jacobian)
    };
    assert_eq!(run(Threads::ONE), run(threads(3)));
}
