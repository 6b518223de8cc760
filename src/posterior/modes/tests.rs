use std::f64::consts::TAU;

use ndarray::Array2;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Cauchy, StandardNormal};

use super::Cloud;

const DRAWS: usize = 1500;
const SEEDS: u64 = 5;

/// A point, its ln L up to a constant, and the mode that it was drawn from.
type Labelled = (Vec<f64>, f64, usize);

fn normal(stream: &mut ChaCha8Rng) -> f64 {
    stream.sample(StandardNormal)
}

/// From Gaussians, each with its share, its width, and its centre's leading coordinates.
fn peaks(stream: &mut ChaCha8Rng, dim: usize, peaks: &[(f64, f64, Vec<f64>)]) -> Labelled {
    let centre = |peak: usize, axis: usize| peaks[peak].2.get(axis).copied().unwrap_or(0.0);
    let mut left = stream.random::<f64>();
    let is_reached = |&(share, ..): &(f64, f64, _)| {
        left -= share;
        left < 0.0
    };
    let label = peaks.iter().position(is_reached).unwrap_or(0);
    let point: Vec<f64> =
        (0..dim).map(|axis| centre(label, axis) + peaks[label].1 * normal(stream)).collect();
    let density = peaks.iter().enumerate().map(|(peak, (share, width, _))| {
        let offsets = (0..dim).map(|axis| (point[axis] - centre(peak, axis)) / width);
        share * offsets.map(|offset| (-0.5 * offset * offset).exp() / width).product::<f64>()
    });
    let ln_l = density.sum::<f64>().ln();
    (point, ln_l, label)
}

/// With uneven weights, as from importance sampling, nearly all must be in the mode of their label.
fn assert_modes(
    name: &str,
    expected: usize,
    periodic: bool,
    draw: impl Fn(&mut ChaCha8Rng) -> Labelled,
) {
    for seed in 0..SEEDS {
        let stream = &mut ChaCha8Rng::seed_from_u64(seed);
        let draws: Vec<Labelled> = (0..DRAWS).map(|_| draw(stream)).collect();
        let dim = draws[0].0.len();
        let points = Array2::from_shape_fn((DRAWS, dim), |(row, axis)| draws[row].0[axis]);
        let mut weights: Vec<f64> = (0..DRAWS).map(|_| (0.6 * normal(stream)).exp()).collect();
        let total: f64 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight /= total);
        let ln_likelihoods: Vec<f64> = draws.iter().map(|draw| draw.1).collect();
        let periods = vec![periodic.then_some([0.0, 1.0]); dim];
        let cloud = Cloud {
            points: points.view(),
            weights: &weights,
            ln_likelihoods: &ln_likelihoods,
            periods: &periods,
        };

        let modes = cloud.modes().unwrap();
        assert_eq!(modes.len(), expected, "{name}, seed {seed}");
        assert_eq!(modes.iter().map(Vec::len).sum::<usize>(), DRAWS);
        assert!(modes.is_sorted_by_key(|rows| -cloud.weight_of(rows)));
        let at_home = modes.iter().filter_map(|rows| {
            let with_label = |label| rows.iter().filter(|&&row| draws[row].2 == label).count();
            (0..expected).map(with_label).max()
        });
        assert!(at_home.sum::<usize>() > DRAWS * 98 / 100, "{name}, seed {seed}");
    }
}

/// A thin ridge of even height around a curve.
fn ridge(stream: &mut ChaCha8Rng, curve: fn(f64) -> f64) -> Labelled {
    let (along, across) = (stream.random_range(-1.0..1.0), normal(stream));
    (vec![along, curve(along) + 0.01 * across], -0.5 * across * across, 0)
}

fn ring(stream: &mut ChaCha8Rng, centre: f64, label: usize) -> Labelled {
    let (angle, across) = (stream.random_range(0.0..TAU), normal(stream));
    let radius = 2.0 + 0.1 * across;
    (vec![centre + radius * angle.cos(), radius * angle.sin()], -0.5 * across * across, label)
}

#[test]
fn one_mode_stays_whole_whatever_its_shape() {
    for dim in [1, 2, 12] {
        assert_modes("Gaussian", 1, false, |stream| peaks(stream, dim, &[(1.0, 1.0, vec![])]));
    }
    assert_modes("flat", 1, false, |stream| ((0..4).map(|_| stream.random()).collect(), 0.0, 0));
    assert_modes("ring", 1, false, |stream| ring(stream, 0.0, 0));
    assert_modes("U", 1, false, |stream| ridge(stream, |along| along.powi(8)));
    assert_modes("S", 1, false, |stream| ridge(stream, |along| (8.0 * along).tanh()));
    assert_modes("wave", 1, false, |stream| ridge(stream, |along| (9.0 * along).sin()));
    assert_modes("banana", 1, false, |stream| {
        let [along, across] = [normal(stream), normal(stream)];
        (vec![along, along * along + 0.02 * across], -0.5 * (along * along + across * across), 0)
    });
    assert_modes("funnel", 1, false, |stream| {
        let [ln_width, across] = [2.0 * normal(stream), normal(stream)];
        let ln_l = -0.5 * (0.25 * ln_width * ln_width + across * across) - ln_width;
        (vec![ln_width, ln_width.exp() * across], ln_l, 0)
    });
    assert_modes("Cauchy", 1, false, |stream| {
        let point: Vec<f64> =
            (0..3).map(|_| stream.sample(Cauchy::new(0.0, 1.0).unwrap())).collect();
        let ln_l = point.iter().map(|value| -(value * value).ln_1p()).sum();
        (point, ln_l, 0)
    });
}

#[test]
fn peaks_are_told_apart_however_unequal() {
    for (name, dim, share, width, centre) in [
        ("near", 2, 0.5, 1.0, vec![6.5]),
        ("light", 2, 0.03, 1.0, vec![9.0, 9.0]),
        ("narrow", 3, 0.2, 0.02, vec![5.0]),
        ("broad", 3, 0.1, 10.0, vec![70.0]),
        ("in one of many axes", 16, 0.3, 1.0, vec![9.0]),
        ("apart along no axis", 9, 0.5, 1.0, vec![3.0; 9]),
        ("light, and apart along no axis", 9, 0.15, 1.0, vec![3.5; 9]),
    ] {
        let two = [(1.0 - share, 1.0, vec![]), (share, width, centre)];
        assert_modes(name, 2, false, |stream| peaks(stream, dim, &two));
    }
    let row = [(0.48, 1.0, vec![]), (0.04, 0.3, vec![15.0]), (0.48, 1.0, vec![30.0])];
    assert_modes("a light one between two", 3, false, |stream| peaks(stream, 2, &row));
    let cells = (0..25).step_by(2).map(|cell| vec![f64::from(cell / 5), f64::from(cell % 5)]);
    let egg_box: Vec<_> = cells.map(|centre| (1.0 / 13.0, 0.03, centre)).collect();
    assert_modes("egg box", 13, false, |stream| peaks(stream, 2, &egg_box));
}

#[test]
fn modes_need_not_be_peaks() {
    assert_modes("rings", 2, false, |stream| {
        let label = stream.random_range(0..2);
        ring(stream, 7.0 * label as f64, label)
    });
    assert_modes("plateaus", 2, false, |stream| {
        let label = stream.random_range(0..2);
        (vec![stream.random::<f64>() + 1.3 * label as f64, stream.random()], 0.0, label)
    });
    assert_modes("parallel ridges", 2, false, |stream| {
        let (label, (point, ln_l, _)) = (stream.random_range(0..2), ridge(stream, |along| along));
        (vec![point[0], point[1] + 0.1 * label as f64], ln_l, label)
    });
}

#[test]
fn a_periodic_axis_has_no_ends() {
    let wrapped = |(point, ln_l, label): Labelled| {
        (point.iter().map(|value| value.rem_euclid(1.0)).collect(), ln_l, label)
    };
    let (corner, middle) = ((0.7, 0.03, vec![]), (0.3, 0.03, vec![0.5, 0.5]));
    let one = [(1.0, 0.03, vec![])];
    assert_modes("corner", 1, true, |stream| wrapped(peaks(stream, 2, &one)));
    assert_modes("corner and middle", 2, true, |stream| {
        wrapped(peaks(stream, 2, &[corner.clone(), middle.clone()]))
    });
    assert_modes("helix", 1, true, |stream| wrapped(ridge(stream, |along| along + 0.3)));
}
