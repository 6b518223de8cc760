use exoflow::calibration::CalibrationOptions;
use exoflow::flow::Source;
use exoflow::{Flow, Model, Observation, Threads, Verdict};
use ndarray::{Array2, array};

use crate::common::formula::Formula;
use crate::common::*;
use crate::{assert_refused, small_model, train, trainer};

/// Written by release 0.2. It must open, and mean the same, in every later one.
const VERSION_2: &[u8] = include_bytes!("../data/flow_v2.safetensors");
const BINS: usize = 120;
const SIGMA: f64 = 0.5;

/// An offset and a wave, which are orthogonal. With errors of sigma, each is known to sigma /
/// √BINS.
fn long_model() -> Formula {
    Formula::new(&[[-1.0, 1.0]; 2], BINS, |x, y| {
        for (bin, value) in y.iter_mut().enumerate() {
            *value = x[0] + if bin % 2 == 0 { x[1] } else { -x[1] };
        }
    })
}

#[test]
fn one_network_serves_long_spectra_with_other_error_bars() {
    let model = long_model();
    let keys = format!(
        "network = {{ blocks = 3, hidden = [32], embedding = [32, 8] }}
         [training]
         sigmas = {SIGMA}\nsimulations = 30000\nepochs = 8\nlearning_rate = 4e-3"
    );
    let flow = Flow::from_bytes(&train(&keys, Source::Model(&model)).unwrap().to_bytes().unwrap());
    let flow = flow.unwrap();

    let held_out = trainer("training.seed = 2").read(Source::Model(&model)).unwrap();
    let conditions = flow.measure(held_out.y.view(), 1).unwrap();
    let options = CalibrationOptions { draws: 50, ..Default::default() };
    let found =
        flow.calibrate(held_out.theta.view(), conditions.view(), None, &options, Threads::ONE);
    assert!(found.unwrap().calibration_error.iter().all(|&error| error < 0.04));

    let truth = model.evaluate(array![[0.3, -0.2]].view(), Threads::ONE).unwrap().y;
    let stream = &mut seeded(1);
    let mut posterior = |sigma: f64, model: Option<&dyn Model>| {
        let y: Vec<f64> = truth.iter().map(|value| value + sigma * normal(stream)).collect();
        let observation = Observation::new(&y, &[sigma; BINS]).unwrap();
        let posterior = flow.posterior(&observation, model, &to_ess(2000), Threads::ONE).unwrap();
        let (mean, sd) = posterior.moments(0).unwrap();
        let exact_sd = sigma / (BINS as f64).sqrt();
        ((mean - y.iter().sum::<f64>() / BINS as f64) / exact_sd, sd / exact_sd, posterior)
    };
    for sigma in [0.6 * SIGMA, 1.7 * SIGMA] {
        let (shift, width, raw) = posterior(sigma, None);
        assert!(shift.abs() < 0.7 && (width - 1.0).abs() < 0.3, "{shift} {width}");
        assert_eq!(raw.verdict(), Verdict::Unverified);
    }
    let strange = posterior(0.1 * SIGMA, None).2;
    assert!(strange.verdict() == Verdict::OutOfRange && strange.explanation().contains("116 more"));
    for sigma in [0.1 * SIGMA, SIGMA, 4.0 * SIGMA] {
        let (shift, width, corrected) = posterior(sigma, Some(&model));
        assert!(shift.abs() < 0.1 && (width - 1.0).abs() < 0.06, "{shift} {width}");
        assert_eq!(corrected.verdict(), Verdict::Trusted, "{}", corrected.explanation());
    }
}

#[test]
fn conditions_are_exact_or_noisy_as_asked() {
    let model = small_model();
    let rows = trainer("").read(Source::Model(&model)).unwrap();
    let arrays = || Source::Arrays { theta: rows.theta.view(), y: rows.y.view() };
    let is_relative = |keys: &str, source: Source<'_>| {
        train(keys, source).unwrap().description().noise.as_ref().map(|noise| noise.is_relative())
    };
    assert_eq!(is_relative("", arrays()), None);
    assert_eq!(is_relative("training.conditions = 'noisy'", arrays()), Some(true));
    assert_eq!(is_relative("training.sigmas = [1, 2, 0.5]", arrays()), Some(false));
    assert_eq!(is_relative("", Source::Model(&model)), Some(true));
    assert_eq!(is_relative("training.conditions = 'exact'", Source::Model(&model)), None);

    assert_refused(train("training.sigmas = [1, 2]", arrays()), "2 values for 3 observables");
    assert_refused(train("training.sigmas = 'spectrum'", arrays()), "no [[spectrum]]");
    assert_refused(train("", Source::Model(&long_model())), "give training.sigmas");
    for (keys, cause) in [
        ("sigmas = 0", "positive"),
        ("sigmas = 'wide'", "one number"),
        ("sigma_factors = [2, 1]", "[least, most]"),
        ("sigmas = 1\nconditions = 'exact'", "leave one"),
    ] {
        assert_refused(exoflow::Config::parse(&format!("[training]\n{keys}")), cause);
    }
}

#[test]
fn a_flow_from_noisy_arrays_is_corrected_by_a_model() {
    let model = small_model();
    let rows = trainer("training.simulations = 20000").read(Source::Model(&model)).unwrap();
    let keys =
        "[training]\nsigmas = 0.2\nparameters = ['x0', 'x1']\nobservables = ['y0', 'y1', 'y2']";
    let flow = train(keys, Source::Arrays { theta: rows.theta.view(), y: rows.y.view() }).unwrap();
    let observation = Observation::new(&[4.3, 3.6, 1.1], &[0.2; 3]).unwrap();
    let found = flow.posterior(&observation, Some(&model), &to_ess(3000), Threads::ONE).unwrap();

    let theta = model.prior().unwrap().sample(200_000, 1).unwrap();
    let y = model.evaluate(theta.view(), Threads::ONE).unwrap().y;
    let expected = ln_mean(&observation.ln_likelihoods(y.view()).unwrap());
    assert!(tension(found.evidence().unwrap(), expected) < 3.5, "{found} {expected:?}");
    assert_eq!(found.verdict(), Verdict::Trusted);

    let narrow = format!("{keys}\nbounds = {{ x1 = [3, 3.9] }}");
    let flow =
        train(&narrow, Source::Arrays { theta: rows.theta.view(), y: rows.y.view() }).unwrap();
    assert_refused(
        flow.posterior(&observation, Some(&model), &to_ess(10), Threads::ONE),
        "x1 only within",
    );
}

#[test]
fn measured_rows_have_the_stated_noise() {
    let keys = "[training]\nsigmas = [1, 2, 3]\nmissing = { y1 = 0.25 }";
    let flow = train(keys, Source::Model(&small_model())).unwrap();
    let conditions = flow.measure(Array2::zeros((20_000, 3)).view(), 1).unwrap();
    let (values, sigmas) = (conditions.column(2), conditions.column(5));
    assert!(sigmas.iter().all(|sigma| (1.5..=6.0).contains(sigma)));
    assert!(((&values / &sigmas).std(0.0) - 1.0).abs() < 0.02);
    let unseen = conditions.column(4).iter().filter(|sigma| sigma.is_infinite()).count();
    assert!((4800..5200).contains(&unseen));
    assert_refused(FLOW.measure(Array2::zeros((1, 4)).view(), 1), "y[0] is 0.0");
}

#[test]
fn weight_file_version_2_opens_whole() {
    let flow = Flow::from_bytes(VERSION_2).unwrap();
    assert!(flow.to_bytes().unwrap() == VERSION_2);
    let (theta, condition) = (array![[1.5, 3.5]], array![[5.0, 5.2, 1.5, 0.1, 0.15, 0.08]]);
    let ln_q = flow.ln_density(theta.view(), condition.view(), Threads::ONE).unwrap()[0];
    assert!((ln_q - 0.011556).abs() < 1e-5, "{ln_q}");
    assert_refused(Flow::from_bytes(&with_changed_header(VERSION_2, "[0.1,", "[")), "noise");
}
