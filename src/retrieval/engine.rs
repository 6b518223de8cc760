//! What passes between a retrieval and its engine.
//!
//! An engine works in the prior's unit cube and on whitened residuals. It knows nothing of units,
//! hosts or files, and its whole state can be serialised between any two batches.

use std::ops::Range;
use std::sync::Arc;

use ndarray::{Array2, ArrayView1, ArrayView2};
use serde::{Deserialize, Serialize};

use super::chart::Chart;
use super::guide::Guide;
use crate::error::Result;
use crate::numerics::{Threads, memory};
use crate::posterior::{Chains, Estimate, Verdict, WeightSums};
use crate::problem::Likelihood;

/// Whatever the target, this gives ln Z to 0.05.
const LEAST_ESS: usize = 500;
/// No draw of a trusted posterior has more of the weight.
pub(super) const MAX_WEIGHT: f64 = 0.05;

/// The problem, as an engine sees it. Only the last three fields may change when a run resumes.
pub(super) struct Task {
    pub dim: usize,
    pub chart: Chart,
    pub likelihood: Likelihood,
    /// Without them, only ln L is known of a call.
    pub has_residuals: bool,
    /// For each axis, whether its two faces meet.
    pub periodic: Vec<bool>,
    /// Whether ln Z is that of the prior renormalised over the points that are not rejected.
    pub renormalises: bool,
    /// The user's own flow, if there is one.
    pub guide: Option<Arc<Guide>>,
    /// The most that the model can give.
    pub offer: Want,
    pub seed: u64,
    /// The number of searches for modes, if the user chose it.
    pub scouts: Option<usize>,
    /// A batch should have this many points where it can use them.
    pub least_batch: usize,
    pub target_ess: usize,
    pub max_calls: usize,
    pub threads: Threads,
}

impl Task {
    /// The ESS at which an engine that gives ln Z may stop.
    pub(super) fn wanted_ess(&self) -> usize {
        self.target_ess.max(LEAST_ESS)
    }
}

/// What a batch needs from the model besides its values.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Want {
    /// Nothing.
    Values,
    /// A gradient. An engine gets d(chi^2 / 2) / d(cube) for each point.
    Gradients,
    /// A Jacobian. An engine gets d(residual) / d(cube) for each point, as `[residual][axis]`.
    Jacobians,
}

/// A batch of at least one point, strictly inside the cube.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Request {
    pub cube: Array2<f64>,
    pub want: Want,
}

/// The answers to the last request, in its order. It has no rows at the start of a run, and when
/// a finished run is asked to go on.
pub(super) struct Reply<'a> {
    /// Where they are in [`Calls`].
    pub rows: Range<usize>,
    /// One row a point, with no columns for [`Want::Values`]. They may be NaN.
    pub slopes: ArrayView2<'a, f64>,
}

/// Every evaluation so far, in the order of the requests.
pub(super) struct Calls {
    dim: usize,
    residual_len: usize,
    cube: Vec<f64>,
    residuals: Vec<f32>,
    chi_squared: Vec<f64>,
}

impl Calls {
    pub(super) fn new(dim: usize, residual_len: usize) -> Self {
        Self { dim, residual_len, cube: Vec::new(), residuals: Vec::new(), chi_squared: Vec::new() }
    }

    /// Makes room, so that so many points can be pushed.
    pub(super) fn reserve(&mut self, points: usize) -> Result<()> {
        memory::grow(&mut self.cube, points * self.dim, "the model's calls")?;
        memory::grow(&mut self.residuals, points * self.residual_len, "the model's calls")?;
        memory::grow(&mut self.chi_squared, points, "the model's calls")
    }

    /// Records a point with its whitened residuals, of which a rejected one has none.
    pub(super) fn push(&mut self, cube: &[f64], residuals: &[f32], chi_squared: f64) {
        self.cube.extend(cube);
        self.chi_squared.push(chi_squared);
        self.residuals.extend(residuals);
        self.residuals.resize(self.len() * self.residual_len, f32::NAN);
    }

    pub(super) fn len(&self) -> usize {
        self.chi_squared.len()
    }

    pub(super) fn residual_len(&self) -> usize {
        self.residual_len
    }

    pub(super) fn cube(&self, row: usize) -> &[f64] {
        &self.cube[row * self.dim..][..self.dim]
    }

    /// NaN for a rejected point.
    pub(super) fn residuals(&self, row: usize) -> ArrayView1<'_, f32> {
        ndarray::aview1(&self.residuals[row * self.residual_len..][..self.residual_len])
    }

    /// Infinite for a rejected point, and for no other. Without an observation it is -2 ln L, of
    /// either sign and at most 2e300 in size.
    pub(super) fn chi_squared(&self, row: usize) -> f64 {
        self.chi_squared[row]
    }
}

/// What an engine has found so far.
pub(super) struct Outcome {
    /// Rows of [`Calls`], each with the log of its weight, up to a constant.
    pub draws: Vec<(usize, f64)>,
    pub evidence: Option<Estimate>,
    pub elbo: Option<Estimate>,
    /// The share of the prior that the model does not reject.
    pub accepted_share: Option<Estimate>,
    /// Trusted or not converged.
    pub verdict: Verdict,
    /// The reason for the verdict, and then anything else that the user should know.
    pub remarks: Vec<String>,
}

impl Outcome {
    /// With no draws.
    pub(super) fn unfinished(reason: &str) -> Self {
        let (verdict, remarks) = (Verdict::NotConverged, vec![reason.into()]);
        Self {
            draws: Vec::new(),
            evidence: None,
            elbo: None,
            accepted_share: None,
            verdict,
            remarks,
        }
    }

    /// It is trusted, for the reason that `passed` gives, unless there is a doubt.
    pub(super) fn judged(draws: Vec<(usize, f64)>, doubt: Option<String>, passed: &str) -> Self {
        let verdict = if doubt.is_some() { Verdict::NotConverged } else { Verdict::Trusted };
        Self { draws, verdict, ..Self::unfinished(doubt.as_deref().unwrap_or(passed)) }
    }
}

/// Objects if one draw has more than this share of the weight.
pub(super) fn heavy_draw(sums: &WeightSums, limit: f64) -> Option<String> {
    let share = sums.largest_share();
    (share > limit).then(|| format!("one draw has {:.0} % of the weight", 100.0 * share))
}

/// What a search for modes has to say.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Survey {
    pub remark: Option<String>,
    /// It stands, however well the sampling goes.
    pub doubt: Option<String>,
}

/// A way from model calls to a posterior.
pub(super) trait Engine {
    /// Takes in a reply, and returns the next request, or `None` when it has finished.
    fn advance(&mut self, task: &Task, calls: &Calls, reply: &Reply<'_>)
    -> Result<Option<Request>>;

    /// It answers at any stage, since a budget can end at any.
    fn outcome(&self, task: &Task, calls: &Calls) -> Result<Outcome>;

    /// A few words on what it is doing, and the ESS that it has reached.
    fn progress(&self, task: &Task, calls: &Calls) -> (&'static str, f64);

    /// What its scouts had to say, once they have ended. The run adds that to the outcome.
    fn survey(&self) -> Survey {
        Survey::default()
    }

    /// If the outcome's draws are Markov chains: their shape, and the ESS that they are worth.
    fn chains(&self) -> Option<(Chains, f64)> {
        None
    }
}
