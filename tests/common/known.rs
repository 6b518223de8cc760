//! A problem with a known answer, and how near a retrieval comes to it.

use std::fmt;

use exoflow::{Model, Observation, Posterior, Retrieval, RetrievalOptions, Threads, Verdict};
use ndarray::ArrayView2;

use super::bent::Bent;

pub const QUANTILES: usize = 199;
/// The limits of a right answer.
pub const MAX_LN_Z_ERROR: f64 = 0.1;
pub const MAX_KS: f64 = 0.07;

pub struct Known {
    pub model: Box<dyn Model>,
    pub observation: Observation,
    pub ln_z: f64,
    /// For each parameter, at the levels 0.005 to 0.995.
    pub quantiles: Vec<Vec<f64>>,
    /// A parameter, a value of it between two modes, and the mass below that.
    pub divide: Option<(usize, f64, f64)>,
}

pub struct Score {
    pub posterior: Posterior,
    pub ln_z_error: f64,
    /// The largest gap between a marginal's distribution function and the true one.
    pub ks: f64,
    pub mass_error: f64,
    /// With a Jacobian as three calls.
    pub price: usize,
    pub cpu_seconds: f64,
}

pub fn quantiles_of(draws: ArrayView2<'_, f64>) -> Vec<Vec<f64>> {
    let of_column = |mut values: Vec<f64>| {
        values.sort_by(f64::total_cmp);
        (1..=QUANTILES).map(|rank| values[rank * values.len() / (QUANTILES + 1)]).collect()
    };
    draws.columns().into_iter().map(|column| of_column(column.to_vec())).collect()
}

/// The largest gap between a marginal's distribution function and the one with these quantiles.
pub fn ks_distance(posterior: &Posterior, quantiles: &[Vec<f64>]) -> f64 {
    let mut ks = 0.0_f64;
    for (axis, quantiles) in quantiles.iter().enumerate() {
        for (rank, &quantile) in (1..).zip(quantiles) {
            let level = f64::from(rank) / (QUANTILES + 1) as f64;
            ks = ks.max((mass_below(posterior, axis, quantile) - level).abs());
        }
    }
    ks
}

fn mass_below(posterior: &Posterior, axis: usize, limit: f64) -> f64 {
    let samples = posterior.samples();
    let pairs = samples.column(axis).into_iter().zip(posterior.weights());
    pairs.filter(|(value, _)| **value < limit).map(|(_, weight)| weight).sum()
}

pub fn without_derivatives(seed: u64) -> RetrievalOptions {
    RetrievalOptions { seed, derivatives: false, ..Default::default() }
}

impl From<Bent> for Known {
    fn from(Bent { model, observation, ln_z, draws }: Bent) -> Self {
        let quantiles = quantiles_of(draws.view());
        Self { model: Box::new(model), observation, ln_z, quantiles, divide: None }
    }
}

impl Known {
    pub fn solve(&self, options: &RetrievalOptions) -> Score {
        Score::of(self.ln_z, &self.quantiles, self.divide, || {
            let (prior, observation) = (self.model.prior().unwrap(), self.observation.clone());
            let mut retrieval = Retrieval::new(prior, observation, options, Threads::ONE).unwrap();
            retrieval.run(&*self.model).unwrap();
            retrieval
        })
    }
}

impl Score {
    /// Of the retrieval that `run` finishes, given the truth as [`Known`] has it.
    pub fn of(
        ln_z: f64,
        quantiles: &[Vec<f64>],
        divide: Option<(usize, f64, f64)>,
        run: impl FnOnce() -> Retrieval,
    ) -> Self {
        let start = cpu_seconds();
        let retrieval = run();
        let posterior = retrieval.posterior().unwrap();
        let cpu_seconds = cpu_seconds() - start;

        let mass_error = |(axis, limit, mass)| mass_below(&posterior, axis, limit) - mass;
        Self {
            ln_z_error: posterior.evidence().map_or(f64::NAN, |found| found.value - ln_z),
            mass_error: divide.map_or(0.0, mass_error),
            price: retrieval.tally().calls + 2 * retrieval.tally().jacobians,
            ks: ks_distance(&posterior, quantiles),
            cpu_seconds,
            posterior,
        }
    }

    pub fn is_right(&self) -> bool {
        self.ln_z_error.abs() <= MAX_LN_Z_ERROR
            && self.ks <= MAX_KS
            && self.mass_error.abs() <= 0.05
            && self.posterior.ess() >= 1000.0
            && self.posterior.verdict() == Verdict::Trusted
    }
}

impl fmt::Display for Score {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { posterior, ln_z_error, ks, mass_error, price, cpu_seconds } = self;
        write!(out, "{price:5} calls, ln Z {ln_z_error:+.3}, KS {ks:.3}, mass {mass_error:+.3}, ")?;
        write!(out, "ESS {:.0}, {cpu_seconds:.2} s", posterior.ess())?;
        if !self.is_right() {
            write!(out, ", NOT RIGHT, {}", posterior.explanation())?;
        }
        Ok(())
    }
}

#[allow(unsafe_code)]
fn cpu_seconds() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live value.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 + 1e-9 * time.tv_nsec as f64
}
