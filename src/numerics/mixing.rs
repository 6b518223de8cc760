//! How well Markov chains have mixed. A trace is one quantity, as `[chain][step]`.

use nalgebra::Complex;
use ndarray::{Array1, ArrayView2, s};
use serde::{Deserialize, Serialize};

use super::fourier::Fourier;
use super::memory;
use crate::error::Result;

/// The best step of a random walk on a normal, in its widths, times the root of its dimension.
pub(crate) const BEST_STEP: f64 = 2.38;
/// Each half of a chain needs a variance.
pub(crate) const LEAST_STEPS: usize = 4;
/// Sokal's window: further than this many autocorrelation times, the lags add only noise.
const WINDOW_TIMES: f64 = 5.0;

/// The diagnostics of one quantity in a set of Markov chains.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Mixing {
    /// The steps that are worth one independent draw: 1 + 2 times the sum of the autocorrelations.
    pub autocorrelation_time: f64,
    /// The spread of all steps over that within each half of a chain. Mixed chains bring it to 1.
    pub split_r_hat: f64,
}

impl Mixing {
    /// As for independent draws.
    pub(crate) const PERFECT: Self = Self { autocorrelation_time: 1.0, split_r_hat: 1.0 };

    pub(crate) fn of(trace: ArrayView2<'_, f64>) -> Result<Self> {
        if is_constant(trace) {
            return Ok(Self::PERFECT);
        }
        let (mut sum, mut time) = (1.0, 1.0_f64);
        for (lag, correlation) in autocorrelation(trace)?.into_iter().enumerate().skip(1) {
            sum += 2.0 * correlation;
            // The sum over a drifting chain falls back to zero, which must not pass for mixing.
            time = time.max(sum);
            if lag as f64 >= WINDOW_TIMES * time {
                break;
            }
        }
        Ok(Self { autocorrelation_time: time, split_r_hat: split_r_hat(trace) })
    }

    pub(crate) fn worst(self, other: Self) -> Self {
        Self {
            autocorrelation_time: self.autocorrelation_time.max(other.autocorrelation_time),
            split_r_hat: self.split_r_hat.max(other.split_r_hat),
        }
    }
}

/// At every lag. It is about the mean of all chains, so that it stays high if they keep apart.
pub(crate) fn autocorrelation(trace: ArrayView2<'_, f64>) -> Result<Vec<f64>> {
    const WHAT: &str = "an autocorrelation";
    let steps = trace.ncols();
    if is_constant(trace) {
        return memory::collected((0..steps).map(|lag| f64::from(lag == 0)), WHAT);
    }
    // The padding keeps the end of a chain from wrapping round to its start.
    let fourier = Fourier::covering(2 * steps)?;
    let mut signal = memory::filled(fourier.len(), Complex::ZERO, WHAT)?;
    let mut power = memory::filled(fourier.len(), Complex::ZERO, WHAT)?;
    let mean = trace.sum() / trace.len() as f64;
    for chain in trace.rows() {
        signal.fill(Complex::ZERO);
        signal.iter_mut().zip(chain).for_each(|(slot, value)| slot.re = value - mean);
        fourier.transform(&mut signal);
        power.iter_mut().zip(&signal).for_each(|(sum, wave)| sum.re += wave.norm_sqr());
    }
    // The power is real and even, so the forward transform is also the inverse.
    fourier.transform(&mut power);
    memory::collected(power[..steps].iter().map(|sum| sum.re / power[0].re), WHAT)
}

/// Gelman et al. 2013, section 11.4.
fn split_r_hat(trace: ArrayView2<'_, f64>) -> f64 {
    let len = trace.ncols() / 2;
    let (early, late) = (trace.slice(s![.., ..len]), trace.slice(s![.., len..2 * len]));
    let halves = || early.rows().into_iter().chain(late.rows());
    let means: Array1<f64> = halves().map(|half| half.sum() / len as f64).collect();
    let within = halves().map(|half| half.var(1.0)).sum::<f64>() / means.len() as f64;
    (1.0 - (len as f64).recip() + means.var(1.0) / within).sqrt()
}

fn is_constant(trace: ArrayView2<'_, f64>) -> bool {
    trace.iter().all(|&value| value == trace[[0, 0]])
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;
    use rand::SeedableRng;

    use super::*;
    use crate::numerics::normal;
    use crate::numerics::random::Stream;

    const MEMORY: f64 = 0.8;

    /// Unit variance, and an autocorrelation of `MEMORY` to the power of the lag.
    fn autoregression() -> Array2<f64> {
        let (stream, mut value) = (&mut Stream::seed_from_u64(1), 0.0);
        Array2::from_shape_simple_fn((4, 50_000), || {
            value = MEMORY * value + (1.0 - MEMORY * MEMORY).sqrt() * normal::draw(stream);
            value
        })
    }

    #[test]
    fn an_autoregression_has_its_closed_forms() {
        let trace = autoregression();
        for (lag, correlation) in (0..20).zip(autocorrelation(trace.view()).unwrap()) {
            assert!((correlation - MEMORY.powi(lag)).abs() < 0.015, "lag {lag}");
        }
        let mixing = Mixing::of(trace.view()).unwrap();
        assert!((mixing.autocorrelation_time - (1.0 + MEMORY) / (1.0 - MEMORY)).abs() < 0.6);
        assert!((mixing.split_r_hat - 1.0).abs() < 1e-3);
    }

    #[test]
    fn a_drift_that_all_chains_share_is_seen() {
        let mut trace = autoregression();
        trace.slice_mut(s![.., 25_000..]).mapv_inplace(|value| value + 2.0);
        let mixing = Mixing::of(trace.view()).unwrap();
        // The means of the eight halves have a variance of 8 / 7.
        assert!((mixing.split_r_hat - (15.0_f64 / 7.0).sqrt()).abs() < 0.02);
        assert!(mixing.autocorrelation_time > 1000.0);
    }
}
