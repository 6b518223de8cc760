use std::ops::ControlFlow;

use exoflow::flow::{Progress, Trainer};
use exoflow::{Config, Error, Flow, Model, Threads};
use nalgebra::DMatrix;
use ndarray::{Array2, array, s};
use once_cell::sync::Lazy;

use crate::common::*;

/// A curved density of (a, b) given c, with b positive.
fn curved_set(count: usize) -> (Array2<f64>, Array2<f64>) {
    let stream = &mut seeded(1);
    let mut table = Array2::zeros((count, 3));
    for mut row in table.rows_mut() {
        let c = normal(stream);
        let a = c + 0.5 * normal(stream);
        row.assign(&array![100.0 * a, (0.3 * a * a + 0.2 * normal(stream)).exp(), c]);
    }
    (table.slice(s![.., ..2]).to_owned(), table.slice(s![.., 2..]).to_owned())
}

fn curved_ln_density(a: f64, b: f64, c: f64) -> f64 {
    let (first, second) = ((a / 100.0 - c) / 0.5, (b.ln() - 0.3 * (a / 100.0).powi(2)) / 0.2);
    -0.5 * (first * first + second * second) - (std::f64::consts::TAU * 50.0 * 0.2 * b).ln()
}

fn trainer(changes: &str) -> Trainer {
    let mut config = Config::parse(
        "network = { blocks = 3, hidden = [32, 32] }
         [training]
         epochs = 30
         batch_size = 300
         learning_rate = 5e-3
         parameters = ['a', 'b']
         logarithmic = ['b']
         units = { a = 'km' }",
    )
    .unwrap();
    config.update(changes).unwrap();
    config.trainer()
}

fn quiet(_: Progress) -> ControlFlow<()> {
    ControlFlow::Continue(())
}

static CURVED: Lazy<Flow> = Lazy::new(|| {
    let (theta, y) = curved_set(20_000);
    trainer("").train(theta.view(), y.view(), quiet).unwrap()
});

fn k2_111b_condition() -> Array2<f64> {
    Array2::from_shape_vec((1, 8), [K2_111B, K2_111B_SIGMA].concat()).unwrap()
}

#[test]
fn training_learns_a_known_density() {
    for c in [-1.0, 0.5] {
        let condition = array![[c]];
        let draws = CURVED.sample(20_000, condition.view(), 2, Threads::ONE).unwrap();
        let ln_q = CURVED.ln_density(draws.view(), condition.view(), Threads::ONE).unwrap();
        let pairs = draws.rows().into_iter().zip(ln_q);
        let ln_ratios: Vec<f64> =
            pairs.map(|(draw, ln_q)| curved_ln_density(draw[0], draw[1], c) - ln_q).collect();
        let divergence = -ln_ratios.iter().sum::<f64>() / 20_000.0;
        assert!((0.0..0.02).contains(&divergence), "{divergence}");
        assert!(ln_mean(&ln_ratios).value.abs() < 0.01);
    }
    let description = CURVED.description();
    assert_eq!(
        (&*description.parameters[0].unit, &*description.observables[0].name),
        ("km", "y_0")
    );
}

#[test]
fn each_flow_inverts_with_the_log_determinant_of_its_jacobian() {
    let stream = &mut seeded(3);
    for (flow, condition) in [(&*CURVED, array![[0.3]]), (&*FLOW, k2_111b_condition())] {
        let dim = flow.description().parameters.len();
        let inverse =
            |z: &Array2<f64>| flow.inverse(z.view(), condition.view(), Threads::ONE).unwrap();
        let z = Array2::from_shape_simple_fn((40, dim), || normal(stream));
        let theta = inverse(&z);
        let back = flow.forward(theta.points.view(), condition.view(), Threads::ONE).unwrap();
        assert!((&back.points - &z).iter().all(|error| error.abs() < 1e-3));
        assert!((&back.ln_dets + &theta.ln_dets).iter().all(|error| error.abs() < 1e-3));

        // A difference may straddle the kink of a ReLU, so the median is judged.
        let mut errors = Vec::new();
        for (point, ln_det) in z.rows().into_iter().zip(theta.ln_dets) {
            let nudges = Array2::<f64>::eye(dim) * 2e-3;
            let rises = inverse(&(&point + &nudges)).points - inverse(&(&point - &nudges)).points;
            let jacobian = DMatrix::from_fn(dim, dim, |row, column| rises[[row, column]] / 4e-3);
            errors.push((jacobian.determinant().abs().ln() - ln_det).abs());
        }
        errors.sort_by(f64::total_cmp);
        assert!(errors[20] < 3e-3, "{errors:?}");
    }
}

#[test]
fn draws_stay_inside_the_prior_and_the_density_is_zero_outside() {
    let (stream, condition) = (&mut seeded(4), k2_111b_condition());
    let z = Array2::from_shape_simple_fn((2000, 6), || 30.0 * normal(stream));
    let theta = FLOW.inverse(z.view(), condition.view(), Threads::ONE).unwrap().points;
    let ln_q = FLOW.ln_density(theta.view(), condition.view(), Threads::ONE).unwrap();
    assert!(ln_q.iter().all(|ln_q| ln_q.is_finite()));
    assert!(!MODEL.evaluate(theta.view(), Threads::ONE).unwrap().y.iter().any(|y| y.is_nan()));

    let points = array![[5.0, 0.1, 0.75, 0.2, 0.4, 0.5], [5.0, 0.1, 0.3, 0.2, 0.4, 0.5]];
    let ln_q = FLOW.ln_density(points.view(), condition.view(), Threads::ONE).unwrap();
    assert!(ln_q[0] == f64::NEG_INFINITY && ln_q[1].is_finite());
}

#[test]
fn a_point_does_not_depend_on_its_batch_or_on_threads() {
    let (theta, y) = curved_set(700);
    let all = CURVED.ln_density(theta.view(), y.view(), threads(3)).unwrap();
    for index in [0, 255, 256, 699] {
        let row = s![index..=index, ..];
        assert_eq!(
            CURVED.ln_density(theta.slice(row), y.slice(row), Threads::ONE).unwrap()[0],
            all[index]
        );
    }
}

#[test]
fn one_seed_gives_one_file_at_any_thread_count() {
    let file = |changes: &str| {
        let mut config = Config::parse(
            "network.blocks = 2\ntraining = { simulations = 3000, epochs = 2, batch_size = 700 }",
        )
        .unwrap();
        config.update(changes).unwrap();
        config.trainer().train_on_model(&*MODEL, quiet).unwrap().to_bytes().unwrap()
    };
    assert!(file("") == file("threads = 3"));
    assert!(file("") != file("training.seed = 2"));
}

#[test]
fn overfitting_stops_early_with_the_best_weights() {
    let (theta, y) = curved_set(60);
    let trainer = trainer(
        "[training]\nepochs = 5000\npatience = 5\nvalidation_fraction = 0.5\nlearning_rate = 0.05",
    );
    let mut losses = Vec::new();
    let record = |progress: Progress| {
        losses.push(progress.validation_loss);
        ControlFlow::Continue(())
    };
    let stopped = trainer.train(theta.view(), y.view(), record).unwrap();
    let best_epoch = losses.len() - 5;
    assert!(losses.len() < 1000 && losses.iter().all(|&loss| loss >= losses[best_epoch - 1]));

    let until_best = |progress: Progress| {
        if progress.epoch < best_epoch { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let at_best = trainer.train(theta.view(), y.view(), until_best).unwrap();
    let densities = |flow: Flow| flow.ln_density(theta.view(), y.view(), Threads::ONE).unwrap();
    assert_eq!(densities(stopped), densities(at_best));
}

#[test]
fn a_flow_may_have_no_condition() {
    let (theta, _) = curved_set(500);
    let nothing = |rows| Array2::zeros((rows, 0));
    let flow = trainer("").train(theta.view(), nothing(500).view(), quiet).unwrap();
    let draws = flow.sample(4000, nothing(1).view(), 1, Threads::ONE).unwrap();
    assert!((draws.column(0).std(1.0) / theta.column(0).std(1.0) - 1.0).abs() < 0.15);
}

#[test]
fn bad_training_sets_are_refused_by_name() {
    let (theta, y) = curved_set(50);
    let refusal = |changes: &str, theta: &Array2<f64>| {
        trainer(changes).train(theta.view(), y.view(), quiet).err().unwrap().to_string()
    };
    assert!(refusal("", &-&theta).contains("theta[1], b, is -"));
    assert!(refusal("", &(&theta * f64::NAN)).contains("theta[0] is NaN"));
    assert!(refusal("training.logarithmic = ['B']", &theta).contains("the choices are a, b, y_0"));
    assert!(refusal("training.parameters = ['a']", &theta).contains("has 1 names"));
    assert!(refusal("", &theta.slice(s![..49, ..]).to_owned()).contains("y holds 50 points"));
    let observation = exoflow::Observation::new(&[1.0], &[0.1]).unwrap();
    let exact = CURVED.posterior(&observation, None, &to_ess(10), Threads::ONE);
    assert!(matches!(exact, Err(Error::Unavailable(_))));
}

/// The logarithm of b spreads over 800 e-folds, so the flow's tail reaches past the largest double.
#[test]
fn a_few_draws_that_overflow_are_drawn_again() {
    const DRAWS: usize = 20_000;
    let (mut theta, y) = curved_set(1000);
    theta.column_mut(1).assign(&ndarray::Array1::linspace(-400.0, 400.0, 1000).mapv(f64::exp));
    let untrained = trainer("training = { epochs = 1, learning_rate = 1e-9 }");
    let flow = untrained.train(theta.view(), y.view(), quiet).unwrap();
    let stream = &mut seeded(2);
    let z = Array2::from_shape_simple_fn((DRAWS, 2), || normal(stream));
    let failure = flow.inverse(z.view(), array![[0.0]].view(), Threads::ONE).unwrap_err();
    assert!(failure.to_string().contains("overflows"));

    for rows in [1, DRAWS] {
        let conditions = Array2::zeros((rows, 1));
        let draws = flow.sample(DRAWS, conditions.view(), 1, Threads::ONE).unwrap();
        assert!(draws.iter().all(|value| value.is_finite()));
    }
    let failure = flow.sample(DRAWS, array![[1e300]].view(), 1, Threads::ONE).unwrap_err();
    assert!(failure.to_string().contains("overflows at point 0"));
}

#[test]
#[cfg(not(feature = "cuda"))]
fn a_build_without_the_gpu_names_the_remedy() {
    use exoflow::flow::{Device, Processors};

    let (theta, y) = curved_set(10);
    let on_gpu = Processors { device: Device::Cuda, threads: Threads::ONE };
    let gpu_trainer = Trainer { device: Device::Cuda, ..trainer("") };
    for failure in [
        Config::parse("device = 'cuda'").err(),
        Flow::builtin("interior").unwrap().sample(1, k2_111b_condition().view(), 1, on_gpu).err(),
        gpu_trainer.train(theta.view(), y.view(), quiet).err(),
    ] {
        assert!(matches!(failure, Some(Error::Unavailable(it)) if it.contains("--features cuda")));
    }
}
