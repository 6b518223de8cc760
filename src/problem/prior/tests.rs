use nalgebra::DMatrix;
use ndarray::array;

use super::*;

const INFINITY: f64 = f64::INFINITY;

fn every_kind() -> Prior {
    let simplex = Factor::Simplex { first: 1, second: 0, lower: 0.2, upper: 0.7 };
    let covariance = array![[4.0, -1.2], [-1.2, 1.0]];
    let (lower, upper) = ([0.5, -INFINITY, 41.0, -9.0], [INFINITY, -70.0, 41.1, 2.0]);
    let parts = [
        Prior::uniform(&[-1.0], &[3.0]),
        Prior::new(vec![simplex]),
        Prior::log_uniform(&[1e-3], &[1e2]),
        Prior::correlated_gaussian(&[5.0, -2.0], covariance.view()),
        Prior::gaussian(&[1.0], &[0.1]),
        Prior::truncated_gaussian(&[1.0; 4], &[1.0, 0.5, 1.0, 2.0], &lower, &upper),
    ];
    parts.into_iter().map(Result::unwrap).reduce(|all, next| all.join(&next).unwrap()).unwrap()
}

fn product(scale: f64) -> Prior {
    let transform = move |cube: &[f64], theta: &mut [f64]| {
        theta.copy_from_slice(&[scale * cube[0], cube[0] * cube[1].exp()]);
        Ok(())
    };
    Prior::from_transform(2, transform).unwrap()
}

fn cube_points(dim: usize) -> Vec<Vec<f64>> {
    let cube = Prior::uniform(&vec![0.01; dim], &vec![0.99; dim]).unwrap();
    cube.sample(50, 1).unwrap().outer_iter().map(|point| point.to_vec()).collect()
}

fn theta_at(prior: &Prior, cube: &[f64]) -> Vec<f64> {
    let mut theta = cube.to_vec();
    prior.map_from_cube(&mut theta).unwrap();
    theta
}

#[test]
fn the_jacobian_matches_finite_differences() {
    const STEP: f64 = 1e-5;
    let prior = product(3.0).join(&every_kind()).unwrap().join(&product(2.0)).unwrap();
    for cube in cube_points(prior.dim()) {
        for ((parameter, axis), slope) in prior.cube_jacobian(&cube).unwrap().indexed_iter() {
            let [below, above] = [-STEP, STEP].map(|step| {
                let mut moved = cube.clone();
                moved[axis] += step;
                theta_at(&prior, &moved)[parameter]
            });
            let expected = (above - below) / (2.0 * STEP);
            assert!((slope - expected).abs() <= 2e-5 * expected.abs(), "{parameter} by {axis}");
        }
    }
}

#[test]
fn the_density_is_that_of_the_map_and_the_map_inverts() {
    let prior = every_kind();
    let (dim, factors) = (prior.dim(), prior.factors().unwrap());
    for cube in cube_points(dim) {
        let mut point = theta_at(&prior, &cube);
        let jacobian = prior.cube_jacobian(&cube).unwrap();
        let volume = DMatrix::from_fn(dim, dim, |row, axis| jacobian[[row, axis]]).determinant();
        assert!((factors.ln_density(&point) + volume.ln()).abs() < 1e-9);

        assert!(factors.map_to_cube(&mut point));
        assert!(point.iter().zip(&cube).all(|(found, level)| (found - level).abs() < 1e-10));
    }
    for (index, outside) in [(0, 3.1), (1, -0.1), (1, 0.9), (2, 0.1), (3, -1.0), (8, -69.0)] {
        let mut point = theta_at(&prior, &vec![0.5; dim]);
        point[index] = outside;
        assert!(!factors.map_to_cube(&mut point), "parameter {index}");
    }
}

#[test]
fn draws_have_the_stated_moments() {
    let draws = every_kind().sample(100_000, 1).unwrap();
    let mean = |index: usize| draws.column(index).mean().unwrap();
    let covariance = (&draws.column(4) * &draws.column(5)).mean().unwrap() - mean(4) * mean(5);
    assert!((mean(4) - 5.0).abs() < 0.03 && (covariance + 1.2).abs() < 0.03);
    assert!((draws.column(3).mapv(f64::log10).mean().unwrap() + 0.5).abs() < 0.02);
    // Cut at z = -0.5, the mean moves up by phi(z) / (1 - Phi(z)).
    assert!((mean(7) - 1.509_16).abs() < 0.01);
}

#[test]
fn a_far_tail_is_exponential_on_either_side() {
    let bound = 1000.0;
    let (lower, upper) = ([bound, -INFINITY], [INFINITY, -bound]);
    let prior = Prior::truncated_gaussian(&[0.0; 2], &[1.0; 2], &lower, &upper).unwrap();
    for level in [1e-3_f64, 0.5, 0.999] {
        let theta = theta_at(&prior, &[level, 1.0 - level]);
        let excess = -(-level).ln_1p() / bound;
        assert!(((theta[0] - bound) / excess - 1.0).abs() < 1e-5, "{theta:?}");
        assert!((theta[0] + theta[1]).abs() < 1e-10);
    }
}

#[test]
fn the_faces_of_the_cube_map_within_the_bounds() {
    let prior = every_kind();
    assert!(prior.factors().unwrap().ranges().as_flattened().iter().all(|end| end.is_finite()));
    for level in [0.0, 1.0] {
        let theta = theta_at(&prior, &vec![level; prior.dim()]);
        for (value, [lower, upper]) in theta.into_iter().zip(prior.bounds()) {
            assert!(value.is_finite() && (lower..=upper).contains(&value), "{value}");
        }
    }
}

#[test]
fn factors_survive_json() {
    let prior = every_kind();
    let factors = prior.factors().unwrap();
    assert_eq!(&serde_json::from_str::<Factors>(&factors.to_json().unwrap()).unwrap(), factors);
    assert!(matches!(prior.join(&product(1.0)).unwrap().factors(), Err(Error::Unavailable(_))));
}

#[test]
fn the_identity_follows_the_prior_and_not_its_last_digits() {
    let identity = |prior: Result<Prior>| prior.unwrap().identity().unwrap();
    let side = Prior::uniform(&[1.0], &[2.0]).unwrap();
    let square = identity(Prior::uniform(&[1.0; 2], &[2.0; 2]));
    assert_eq!(square, identity(side.join(&side)));
    assert_ne!(square, identity(Prior::log_uniform(&[1.0; 2], &[2.0; 2])));
    assert_ne!(square, identity(Prior::uniform(&[1.0; 2], &[2.0, 2.000_000_1])));
    assert_eq!(identity(Ok(product(2.0))), identity(Ok(product(2.0 + 1e-12))));
    assert_ne!(identity(Ok(product(2.0))), identity(Ok(product(2.01))));
}

#[test]
fn refusals_name_the_element() {
    let gap = Factor::Uniform { index: 1, lower: 0.0, upper: 1.0 };
    let cut = |lower, upper| Prior::truncated_gaussian(&[0.0], &[1.0], &[lower], &[upper]);
    let correlated = |matrix: Array2<f64>| Prior::correlated_gaussian(&[0.0; 2], matrix.view());
    for (outcome, words) in [
        (Prior::new(vec![gap]), "cover each once"),
        (Prior::uniform(&[], &[]), "dim is 0"),
        (Prior::uniform(&[0.0], &[1.0, 2.0]), "upper has 2 values"),
        (Prior::uniform(&[0.0, 1.0], &[1.0, 1.0]), "lower[1] is 1.0"),
        (Prior::log_uniform(&[-12.0], &[-2.0]), "not their logarithms"),
        (Prior::gaussian(&[f64::NAN], &[1.0]), "mean[0] is NaN"),
        (Prior::gaussian(&[0.0], &[0.0]), "sd[0] is 0.0"),
        (cut(f64::NAN, 1.0), "lower[0] is NaN"),
        (cut(INFINITY, INFINITY), "lower[0] is inf"),
        (cut(-INFINITY, -1e5), "within 10000 sd"),
        (correlated(array![[1.0, 2.0], [2.0, 1.0]]), "positive definite"),
        (correlated(array![[1.0, 0.0], [0.0, INFINITY]]), "covariance[1][1] is inf"),
    ] {
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
    let message = product(INFINITY).sample(1, 1).unwrap_err().to_string();
    assert!(message.contains("theta[0] at inf"), "{message}");
}
