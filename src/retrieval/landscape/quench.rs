//! Randomised least-squares fits on the emulator. Each lands on a rough draw from the basin that it
//! starts in, however narrow, so they reach what the particles have lost.

use nalgebra::{DMatrix, DVector};
use ndarray::{ArrayView1, ArrayView2, Axis};

use super::Landscape;
use super::particles::Particles;
use crate::error::Result;
use crate::numerics::mixture::{Mixture, Tails};
use crate::numerics::normal;
use crate::numerics::order::quantile;
use crate::numerics::random::Stream;
use crate::retrieval::descent::Descent;

const STEPS: usize = 10;
const LEAST_GAIN: f64 = 0.3;
/// A point's distance from the particles counts up to this multiple of the usual one.
const MOST_NOVELTY: f64 = 4.0;
/// A point is hopeless this far below the median of beta ln L, and this much for each dimension.
const HOPELESS_DEFICIT: f64 = 10.0;
const HOPELESS_DEFICIT_PER_DIM: f64 = 3.0;

/// From each start, descends on `|root(beta) r + noise|^2 + tether |z - start|^2`.
pub(in crate::retrieval) fn quench(
    starts: Vec<DVector<f64>>,
    beta: f64,
    tether: f64,
    land: Landscape<'_>,
    stream: &mut Stream,
) -> Result<Vec<Descent>> {
    let scale = (beta * land.emulator.precision).sqrt();
    let noise_len = land.emulator.from_units.columns();
    let mut descents = Vec::new();
    for start in starts {
        let noise = DVector::from_fn(noise_len, |_, _| normal::draw(stream));
        let predict = |points: &[DVector<f64>]| -> Result<DMatrix<f64>> {
            let residuals = land.emulator.residuals(land.points_at(points).view())?;
            Ok(DMatrix::from_fn(noise_len, points.len(), |at, point| {
                (noise[at] + scale * f64::from(residuals[[point, at]])) / tether.sqrt()
            }))
        };
        descents.push(descend(start, LEAST_GAIN / tether, predict)?);
    }
    Ok(descents)
}

fn descend(
    start: DVector<f64>,
    least_gain: f64,
    predict: impl Fn(&[DVector<f64>]) -> Result<DMatrix<f64>>,
) -> Result<Descent> {
    let predict_one =
        |z: &DVector<f64>| predict(std::slice::from_ref(z)).map(|it| it.column(0).into_owned());
    let first = predict_one(&start)?;
    let mut descent = Descent::new(start.clone(), first.norm_squared(), start);
    let mut new_residuals = Some(first);
    for _ in 0..STEPS {
        if let Some(residuals) = new_residuals.take() {
            let nudged = predict(&descent.nudged().collect::<Vec<_>>())?;
            descent.difference(&residuals, nudged, 1.0);
        }
        let trial = descent.trial();
        let residuals = predict_one(&trial)?;
        match descent.judge(trial, residuals.norm_squared()) {
            Some(gain) if gain < least_gain => break,
            Some(_) => new_residuals = Some(residuals),
            None => {}
        }
    }
    Ok(descent)
}

/// How much each quenched point is worth a call: more if its likelihood is high, and if no
/// particle is near it.
pub(in crate::retrieval) fn appeals(
    quenched: ArrayView2<'_, f64>,
    cold: &Particles,
    beta: f64,
    land: Landscape<'_>,
) -> Result<Vec<f64>> {
    let scales =
        cold.points.var_axis(Axis(0), 0.0).mapv(|variance| variance.max(f64::EPSILON).recip());
    let least_distance = |point: ArrayView1<'_, f64>| {
        let distance = |particle: ArrayView1<'_, f64>| {
            (0..point.len()).map(|axis| scales[axis] * (point[axis] - particle[axis]).powi(2)).sum()
        };
        cold.points.rows().into_iter().map(distance).fold(f64::MAX, f64::min)
    };
    let distances: Vec<f64> = quenched.rows().into_iter().map(least_distance).collect();
    let (usual_distance, usual_ln_l) =
        (quantile(distances.iter().copied(), 0.5), quantile(cold.ln_l.iter().copied(), 0.5));

    let dim = land.task.dim as f64;
    let appeal = |(ln_l, distance): (f64, f64)| {
        let deficit = (beta * (usual_ln_l - ln_l)).max(0.0);
        let is_hopeless = deficit > HOPELESS_DEFICIT + HOPELESS_DEFICIT_PER_DIM * dim;
        let novelty = (distance / usual_distance).min(MOST_NOVELTY);
        if is_hopeless { 0.0 } else { novelty * (-deficit / dim).exp() }
    };
    Ok(land.ln_l(quenched)?.into_iter().zip(distances).map(appeal).collect())
}

/// One component for each descent's local Gaussian.
pub(in crate::retrieval) fn laplace_mixture<'a>(
    descents: impl Iterator<Item = &'a Descent>,
    tails: Tails,
) -> Option<Mixture> {
    let peak = |descent: &Descent| Some((descent.z.clone(), descent.covariance()?));
    Mixture::of_peaks(descents.filter_map(peak), tails)
}
