//! Random choices of where to call the model.

use ndarray::Array2;
use rand::Rng;
use rand::distr::Open01;
use rand::seq::{SliceRandom, index};

use crate::numerics::random::Stream;

pub(in crate::retrieval) fn latin_hypercube(
    count: usize,
    dim: usize,
    stream: &mut Stream,
) -> Array2<f64> {
    let mut cube = Array2::zeros((count, dim));
    let mut strata: Vec<usize> = (0..count).collect();
    for mut levels in cube.columns_mut() {
        strata.shuffle(stream);
        for (level, &stratum) in levels.iter_mut().zip(&strata) {
            *level = (stratum as f64 + stream.sample::<f64, _>(Open01)) / count as f64;
        }
    }
    cube
}

/// At most `count` distinct indices below `len`. There are none if a weight is NaN.
pub(super) fn weighted_picks(
    len: usize,
    weight: impl Fn(usize) -> f64,
    count: usize,
    stream: &mut Stream,
) -> Vec<usize> {
    let picks = index::sample_weighted(stream, len, weight, count.min(len));
    picks.map(|picks| picks.into_vec()).unwrap_or_default()
}

/// As [`weighted_picks`], and even a weight of zero or NaN has some chance.
pub(in crate::retrieval) fn lenient_picks(
    len: usize,
    weight: impl Fn(usize) -> f64,
    count: usize,
    stream: &mut Stream,
) -> Vec<usize> {
    weighted_picks(len, |at| weight(at).max(f64::MIN_POSITIVE.sqrt()), count, stream)
}
