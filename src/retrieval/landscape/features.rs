//! What an emulator's prediction is linear in, for the least-squares fits of its head.

use ndarray::Array2;

use crate::error::Result;
use crate::numerics::matrix::Matrix;
use crate::numerics::memory;
use crate::numerics::perceptron::Perceptron;

/// One example a row, times the root of its weight: the units, and then its first `kept_inputs`.
pub(in crate::retrieval) fn weighted_features(
    network: &Perceptron,
    inputs: &Matrix,
    kept_inputs: usize,
    weights: &[f64],
) -> Result<Array2<f64>> {
    let [mut units, mut scratch] = Default::default();
    network.apply(inputs, &mut units, &mut scratch)?;
    let len = network.width() + kept_inputs;
    let mut features = memory::zeros(weights.len(), len, "the emulator's fit")?;
    for (example, mut row) in features.rows_mut().into_iter().enumerate() {
        let root = weights[example].sqrt();
        let values = units.row(example).iter().chain(inputs.row(example));
        row.iter_mut().zip(values).for_each(|(to, &value)| *to = root * f64::from(value));
    }
    Ok(features)
}
