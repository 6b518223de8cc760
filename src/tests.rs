//! Whole computations, forced onto each vector path that the processor has.

use ndarray::{Array2, array};

use crate::numerics::processor::on_each_path;
use crate::{Config, Flow, Model, Threads};

/// Only the plain path rounds a product before it adds it.
const PLAIN_TOLERANCE: f64 = 1e-4;

fn assert_paths_agree(work: impl FnMut() -> Array2<f64>) {
    let results = on_each_path(work);
    let (plain, vectorised) = results.split_first().unwrap();
    for result in vectorised {
        assert_eq!(result, vectorised[0]);
        let size = result.abs().fold(0.0, |size: f64, &value| size.max(value));
        assert!(size > 0.0);
        assert!((result - plain).iter().all(|error| error.abs() <= PLAIN_TOLERANCE * size));
    }
}

fn atmosphere(kind: &str) -> Box<dyn Model> {
    let toml = format!(
        "[model]
         kind = '{kind}'
         layers = 23
         [model.parameters]
         star_radius_rsun = 0.7
         star_temperature_k = 4500
         planet_mass_mjup = [1, 2]
         planet_radius_rjup = 1.1
         temperature_0_k = [1500, 2000]
         temperature_1_k = [700, 1200]
         log10_vmr_H2O = [-5, -2]
         log10_vmr_CH4 = [-5, -2]"
    );
    Config::parse(&toml).unwrap().model().unwrap()
}

#[test]
fn spectra_and_their_derivatives_are_the_same_on_each_path() {
    for model in ["transit", "eclipse"].map(atmosphere) {
        let theta = model.prior().unwrap().sample(1, 1).unwrap();
        let (point, slopes) = (theta.as_slice().unwrap(), model.differentiable().unwrap());
        let mut y = vec![0.0; model.quantities().observables.len()];
        let cotangent = vec![1.0; y.len()];
        assert_paths_agree(|| model.evaluate(theta.view(), Threads::ONE).unwrap().y);
        assert_paths_agree(|| {
            let mut gradient = Array2::zeros(theta.dim());
            slopes.vjp_point(point, &cotangent, &mut y, gradient.as_slice_mut().unwrap()).unwrap();
            gradient
        });
        assert_paths_agree(|| {
            let mut jacobian = Array2::zeros((y.len(), point.len()));
            slopes.jacobian_point(point, &mut y, jacobian.as_slice_mut().unwrap()).unwrap();
            jacobian
        });
    }
}

#[test]
fn draws_are_the_same_on_each_path() {
    let flow = Flow::builtin("interior").unwrap();
    let condition = array![[5.29, 1.82, 1.82, 2.51, 0.765, 0.10, 0.43, 0.74]];
    assert_paths_agree(|| flow.sample(37, condition.view(), 1, Threads::ONE).unwrap());
}

#[test]
fn training_is_the_same_on_each_path() {
    let config = "network = { blocks = 2, hidden = [21, 130] }\ntraining.epochs = 3";
    let trainer = Config::parse(config).unwrap().trainer();
    let theta = Array2::from_shape_fn((100, 3), |(row, axis)| ((row * (axis + 2)) as f64).sin());
    let y = &theta * &theta;
    assert_paths_agree(|| {
        let flow = trainer.train(theta.view(), y.view(), |_| std::ops::ControlFlow::Continue(()));
        flow.unwrap().sample(100, y.view(), 1, Threads::ONE).unwrap()
    });
}
