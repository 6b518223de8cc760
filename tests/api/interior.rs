use std::fmt::Write;

use exoflow::interior::{Interior, InteriorSettings, Solver};
use exoflow::{Error, Model, Threads};
use ndarray::{Array2, array};

use crate::common::*;

const PLANETS: &str = include_str!("../data/planets.csv");

fn with_surface(pressure_pa: f64, temperature_k: f64) -> InteriorSettings {
    InteriorSettings {
        surface_pressure_pa: pressure_pa,
        surface_temperature_k: temperature_k,
        ..Default::default()
    }
}

#[test]
fn both_solvers_match_an_independent_code() {
    check_planets(PLANETS, Solver::Accurate);
    check_planets(PLANETS, Solver::Tabulated);
}

#[test]
fn profiles_match_an_independent_code() {
    for row in rows(PLANETS).iter().step_by(3) {
        let model = Interior::new(&row.settings(Solver::Accurate)).unwrap();
        let mut levels = Array2::zeros((601, 6));
        model.profile(&row.theta(), levels.view_mut()).unwrap();
        let (centre, surface) = (levels.row(0), levels.row(600));
        assert_eq!([centre[0], centre[1]], [0.0; 2]);

        let mut inertia = 0.0;
        for pair in levels.axis_windows(ndarray::Axis(0), 2) {
            let (inner, outer) = (pair.row(0), pair.row(1));
            assert!(inner[0] <= outer[0] && inner[2] >= outer[2]);
            inertia += (outer[1] - inner[1]) * (inner[0].powi(2) + outer[0].powi(2)) / 3.0;
        }
        let mut checks = vec![
            (surface[0], "r_tot"),
            (surface[1], "m_tot"),
            (centre[2], "p_centre_pa"),
            (centre[3], "t_centre_k"),
            (inertia / (surface[1] * surface[0].powi(2)), "moi"),
        ];
        let above_core = levels.rows().into_iter().find(|level| level[5] > 0.0);
        if let Some(level) = above_core.filter(|_| centre[5] == 0.0) {
            checks.extend([(level[0], "r_core"), (level[2], "p_cmb_pa"), (level[3], "t_cmb_k")]);
        }
        for (got, name) in checks {
            assert!(relative_error(got, row.number(name)) < 1e-3, "{name} of {:?}", row.theta());
        }
    }
}

#[test]
fn the_solvers_agree_on_awkward_planets() {
    let [total, mantle, core] =
        worst_solver_errors(&Default::default(), awkward_planets(150, 1).view());
    assert!(total < 2e-4 && mantle < 2e-3 && core < 2e-3, "{total} {mantle} {core}");
}

#[test]
fn planets_beyond_the_prior_are_solved_too() {
    let theta = array![
        [0.001, 0.3, 0.3, 0.1, 0.4, 0.5],
        [0.107, 0.25, 0.0, 0.3, 0.4, 0.45],
        [3.0, 0.0, 1.0, 0.0, 0.4, 0.5],
        [40.0, 0.3, 0.2, 0.1, 0.4, 0.5],
        [100.0, 1.0, 0.0, 0.0, 0.4, 0.5],
        [100.0, 0.0, 0.0, 0.0, 0.4, 0.5],
        [100.0, 0.0, 1.0, 0.0, 0.4, 0.5],
    ];
    let [total, mantle, core] = worst_solver_errors(&Default::default(), theta.view());
    assert!(total < 2e-4 && mantle < 2e-3 && core < 2e-3, "{total} {mantle} {core}");
}

#[test]
fn unphysical_points_are_nan_with_a_reason() {
    for (theta, cause) in [
        ([0.0, 0.3, 0.1, 0.1, 0.4, 0.5], "m_tot"),
        ([1.0, -0.1, 0.1, 0.1, 0.4, 0.5], "w_core"),
        ([1.0, 0.6, 0.5, 0.1, 0.4, 0.5], "w_mantle"),
        ([1.0, 0.3, 0.1, 0.6, 0.4, 0.5], "x_s"),
        ([1.0, 0.3, 0.1, 0.1, 0.6, 0.3], "x_sio2"),
        ([1.0, 0.3, 0.1, 0.1, 0.4, 0.7], "x_feo"),
    ] {
        let batch = array![[1.0, 0.3, 0.1, 0.1, 0.4, 0.5], theta];
        let evaluation = MODEL.evaluate(batch.view(), Threads::ONE).unwrap();
        for output in [evaluation.y, evaluation.derived] {
            assert!(output.row(0).iter().all(|value| value.is_finite()));
            assert!(output.row(1).iter().all(|value| value.is_nan()));
        }
        assert!(MODEL.rejection(&theta).unwrap().unwrap().to_string().starts_with(cause));
    }
}

#[test]
fn rock_too_hot_to_exist_is_rejected_and_not_clamped() {
    let settings = InteriorSettings { core_temperature_step_k: 9000.0, ..Default::default() };
    let rejection = Interior::new(&settings).unwrap().rejection(&[1.0, 1.0, 0.0, 0.0, 0.4, 0.5]);
    assert!(rejection.unwrap().unwrap().to_string().contains("no stable solid"));
}

#[test]
fn a_point_does_not_depend_on_its_batch_or_on_threads() {
    let theta = MODEL.prior().unwrap().sample(500, 2).unwrap();
    let serial = MODEL.evaluate(theta.view(), Threads::ONE).unwrap();
    assert_eq!(MODEL.evaluate(theta.view(), threads(3)).unwrap(), serial);
    let backward =
        interior(Solver::Tabulated).evaluate(theta.slice(ndarray::s![..;-7, ..]), Threads::ONE);
    assert_eq!(backward.unwrap().y, serial.y.slice(ndarray::s![..;-7, ..]));
}

#[test]
fn surfaces_that_the_built_in_water_cannot_treat_are_refused() {
    for (pressure_pa, temperature_k, reason) in [
        (1e5, 250.0, "ice"),
        (1e5, 400.0, "steam"),
        (1e5, 1309.0, "steam"),
        (1e7, 1000.0, "steam"),
        (1e9, 2500.0, "this hot"),
        (-1.0, 300.0, "surface_pressure_pa is -1"),
        (1e5, f64::NAN, "surface_temperature_k is NaN"),
    ] {
        let refusal = Interior::new(&with_surface(pressure_pa, temperature_k)).err();
        assert!(
            matches!(&refusal, Some(Error::Config(text)) if text.contains(reason)),
            "{refusal:?}"
        );
    }
    for (pressure_pa, temperature_k) in [(1e5, 273.16), (1e6, 400.0), (1e7, 500.0), (1e8, 1500.0)] {
        assert!(Interior::new(&with_surface(pressure_pa, temperature_k)).is_ok());
    }
}

#[test]
fn a_water_table_replaces_the_built_in_water() {
    const DENSITY_KG_M3: f64 = 2000.0;
    let mut text = String::from("P T rho grad\n");
    for pressure_pa in [1e3, 1e8, 1e12] {
        for temperature_k in [150, 1000] {
            writeln!(text, "{pressure_pa:e} {temperature_k} {DENSITY_KG_M3} 0").unwrap();
        }
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let with_table = |pressure_pa, solver| {
        let water_table = Some(file.path().to_owned());
        Interior::new(&InteriorSettings { solver, water_table, ..with_surface(pressure_pa, 200.0) })
    };

    let uniform_radius =
        (5.9722e24 / DENSITY_KG_M3 / (4.0 / 3.0 * std::f64::consts::PI)).cbrt() / 6.371e6;
    for solver in [Solver::Accurate, Solver::Tabulated] {
        let model = with_table(1e5, solver).unwrap();
        let (y, _) = solve(&model, &[1.0, 0.0, 1.0, 0.0, 0.4, 0.5]);
        assert!(relative_error(y[1], uniform_radius) < 1e-4);
        let too_deep = model.rejection(&[100.0, 0.3, 0.7, 0.0, 0.4, 0.5]).unwrap().unwrap();
        assert!(too_deep.to_string().contains("equation of state ends"), "{too_deep}");
    }
    assert!(matches!(with_table(1.0, Solver::Accurate), Err(Error::Config(_))));
}
