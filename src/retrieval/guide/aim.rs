//! A trained flow, turned on one observation and one prior. None of this calls the model.

use std::sync::Arc;

use nalgebra::DVector;
use ndarray::{Array2, ArrayView1, ArrayView2, Axis};
use rand::Rng;
use rand::seq::index;

use super::conditioned::{Conditioned, map_rows};
use crate::error::{Error, Result, ensure};
use crate::flow::{Description, Flow, ParameterMap, Transformed};
use crate::inference::Hint;
use crate::numerics::mixture::{Mixture, Tails};
use crate::numerics::random::{self, Purpose, Stream};
use crate::numerics::{Threads, normal};
use crate::problem::{Factors, Observation};
use crate::retrieval::defended_flow::{
    DEFENCE_TAILS, DefendedFlow, Draw, LEAST_FITTED_EFFICIENCY, Transport,
};
use crate::retrieval::peak::Peak;
use crate::retrieval::proposal_flow::ProposalFlow;
use crate::retrieval_options::RetrievalOptions;

/// With less ESS per draw, the default engine costs about as much, and is safer.
const LEAST_EFFICIENCY: f64 = 0.15;
/// So many draws measure each of the shares below.
const SURVEY_DRAWS: usize = 4096;
/// Of the flow's draws, inside the prior.
const LEAST_INSIDE_SHARE: f64 = 0.05;
/// Of the prior, or of the outline, beyond the flow's training.
const MAX_UNTRAINED_SHARE: f64 = 0.02;
const OUTLINE_COMPONENTS: usize = 4;
/// The shares of the defence that go to the scouts' modes and to the prior. The outline has the
/// rest.
const PEAKS_SHARE: f64 = 0.3;
const PRIOR_SHARE: f64 = 0.05;
/// A batch is picked from twice the draws that it is expected to need, within these limits.
const ATTEMPT_LIMITS: [usize; 2] = [SURVEY_DRAWS, 250_000];

pub(in crate::retrieval) struct Aim {
    flow: Box<dyn Transport + Send + Sync>,
    dim: usize,
    /// A few Gaussians, fitted to the flow's draws. They reach past the edges of its training.
    outline: Mixture,
    inside_share: f64,
    /// Whether it was trained over this prior and on observations like this one. Such training
    /// punishes a flow for each mode that it leaves out, which the ELBO does not.
    pub is_familiar: bool,
    pub least_efficiency: f64,
}

impl Aim {
    /// [`Error::Numerical`] says why the flow is of no use here.
    pub(super) fn new(
        trained: Arc<Flow>,
        prior: &Factors,
        observation: &Observation,
        options: &RetrievalOptions,
        threads: Threads,
    ) -> Result<Self> {
        let (dim, prior) = (prior.dim(), ParameterMap::Prior(prior.clone()));
        let stream = &mut random::stream(options.seed, Purpose::MixtureFit, 0);
        let (hint, knows_the_observation) = trained.hint(observation, options, threads)?;
        let flow: Box<dyn Transport + Send + Sync> = match hint {
            Hint::Condition(condition) => {
                Box::new(Conditioned { flow: trained.clone(), condition, prior: prior.clone() })
            }
            Hint::Draws(theta) => Box::new(fitted_to(theta, &prior, threads, stream)?),
        };

        let latents = normal::draw_rows(SURVEY_DRAWS, dim, stream)?;
        let z = inside(flow.inverse(latents.view())?.points)?;
        let weights = vec![(z.nrows() as f64).recip(); z.nrows()];
        let outline = Mixture::fit(z.view(), &weights, OUTLINE_COMPONENTS, Tails::Normal, stream)
            .ok_or_else(|| Error::Numerical("its draws have no width".into()))?;

        let description = trained.description();
        let mut is_trained_on = |region: &Mixture| {
            untrained_share(description, &prior, region, stream) <= MAX_UNTRAINED_SHARE
        };
        ensure!(
            is_trained_on(&outline),
            Numerical,
            "its draws press against an edge of its training, and the prior goes on beyond that"
        );
        // An imported flow may not know its training range.
        let has_ranges =
            description.parameter_ranges.iter().all(|[least, most]| (most - least).is_finite());
        let is_amortised = !description.observables.is_empty();
        Ok(Self {
            flow,
            dim,
            outline,
            inside_share: z.nrows() as f64 / SURVEY_DRAWS as f64,
            is_familiar: knows_the_observation
                && has_ranges
                && is_trained_on(&Mixture::standard(dim, Tails::Normal)),
            least_efficiency: if is_amortised { LEAST_EFFICIENCY } else { LEAST_FITTED_EFFICIENCY },
        })
    }

    /// At most `count` points inside the prior, which will be the calls from `first_row` on.
    pub(in crate::retrieval) fn draw(
        &self,
        peaks: &[Peak],
        first_row: usize,
        count: usize,
        stream: &mut Stream,
    ) -> Result<(Array2<f64>, Vec<Draw>)> {
        let mut defence = self.outline.with_tails(DEFENCE_TAILS);
        if let Some(peaks) = Peak::mixture(peaks.iter(), DEFENCE_TAILS) {
            defence = defence.blended_with(peaks, PEAKS_SHARE);
        }
        let defence = defence.blended_with(Mixture::standard(self.dim, Tails::Normal), PRIOR_SHARE);

        let [least, most] = ATTEMPT_LIMITS;
        let attempts = ((2.0 * count as f64 / self.inside_share) as usize).clamp(least, most);
        let proposal = DefendedFlow::new(&*self.flow, Some(defence), self.dim);
        let (z, draws) = proposal.draw(0, attempts, stream)?;
        let inside: Vec<&Draw> = draws.iter().filter(|draw| draw.ln_measure.is_finite()).collect();

        // The draws outside the prior need no call, but they count in ln Z as zeros.
        let ln_inside_share = (inside.len() as f64 / attempts as f64).ln();
        let picks = index::sample(stream, inside.len(), count.min(inside.len()));
        let picked: Vec<&Draw> = picks.into_iter().map(|pick| inside[pick]).collect();
        let z = z.select(Axis(0), &picked.iter().map(|draw| draw.row).collect::<Vec<_>>());
        let renumbered = picked.into_iter().zip(first_row..).map(|(draw, row)| Draw {
            row,
            ln_measure: draw.ln_measure + ln_inside_share,
            ln_flow_measure: draw.ln_flow_measure + ln_inside_share,
            ..*draw
        });
        Ok((z, renumbered.collect()))
    }

    /// That of its draws inside the prior, with heavy tails in its latent space.
    pub(in crate::retrieval) fn ln_flow_density(&self, z: &DVector<f64>) -> Result<f64> {
        let z = ArrayView2::from_shape((1, self.dim), z.as_slice())?;
        let ln_densities = DefendedFlow::new(&*self.flow, None, self.dim).ln_flow_densities(z)?;
        Ok(ln_densities[0] - self.inside_share.ln())
    }
}

/// A small flow for draws that have no density of their own.
fn fitted_to(
    theta: Array2<f64>,
    prior: &ParameterMap,
    threads: Threads,
    stream: &mut Stream,
) -> Result<ProposalFlow> {
    let mut draws = Transformed { ln_dets: vec![0.0; theta.nrows()].into(), points: theta };
    map_rows(&mut draws, |theta| prior.apply(theta));
    ProposalFlow::train(inside(draws.points)?.view(), threads, stream.random())?
        .ok_or_else(|| Error::Numerical("no density could be fitted to its draws".into()))
}

/// The rows that are not NaN, which marks those outside the prior.
fn inside(z: Array2<f64>) -> Result<Array2<f64>> {
    let is_inside = |point: ArrayView1<'_, f64>| point.iter().all(|value| value.is_finite());
    let rows: Vec<usize> = (0..z.nrows()).filter(|&row| is_inside(z.row(row))).collect();
    let share = rows.len() as f64 / z.nrows() as f64;
    ensure!(
        share >= LEAST_INSIDE_SHARE,
        Numerical,
        "only {:.1} % of its draws lie inside the prior",
        100.0 * share
    );
    Ok(z.select(Axis(0), &rows))
}

/// The share of a density in z that lies where the flow saw no parameters in training.
fn untrained_share(
    description: &Description,
    prior: &ParameterMap,
    region: &Mixture,
    stream: &mut Stream,
) -> f64 {
    let mut point = vec![0.0; description.parameters.len()];
    let is_untrained = |_: &usize| {
        region.draw(stream, &mut point);
        prior.undo(&mut point);
        let mut ranges = point.iter().zip(&description.parameter_ranges);
        ranges.any(|(value, [least, most])| value < least || value > most)
            || description.parameter_map.apply(&mut point).is_none()
    };
    (0..SURVEY_DRAWS).filter(is_untrained).count() as f64 / SURVEY_DRAWS as f64
}
