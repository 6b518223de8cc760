//! A flow with its defences, as a density of z.
//!
//! A flow may be too narrow, or leave out a mode. So two defences share the draws: the flow with
//! heavy tails in its latent space, and a mixture for whatever else is known of the posterior.

use ndarray::{Array2, ArrayView2, Axis, concatenate};
use rand::Rng;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::flow::{Surrogate, Transformed};
use crate::numerics::mixture::{Mixture, Tails};
use crate::numerics::random::Stream;
use crate::numerics::{memory, normal};
use crate::posterior::WeightSums;

pub(super) const DEFENCE_TAILS: Tails = Tails::Student(4);
/// Of the draws that go through the flow.
const TAILS_SHARE: f64 = 0.2;
/// Of all draws, if there is a mixture.
const MIXTURE_SHARE: f64 = 0.12;
/// A flow that was fitted to the ELBO, and has less ESS per draw, can miss the ends of a thin,
/// curved ridge altogether, and no draw would show it.
pub(super) const LEAST_FITTED_EFFICIENCY: f64 = 0.4;

/// A flow between its latent space and z. A point that has no image is not finite.
pub(super) trait Transport {
    fn inverse(&self, latents: ArrayView2<'_, f64>) -> Result<Transformed>;

    fn forward(&self, z: ArrayView2<'_, f64>) -> Result<Transformed>;
}

impl Transport for Surrogate {
    fn inverse(&self, latents: ArrayView2<'_, f64>) -> Result<Transformed> {
        Self::inverse(self, latents)
    }

    fn forward(&self, z: ArrayView2<'_, f64>) -> Result<Transformed> {
        Self::forward(self, z)
    }
}

/// All of a draw's weight but the likelihood.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Draw {
    /// Its call.
    pub row: usize,
    /// The log of the prior's density over that of the whole proposal.
    pub ln_measure: f64,
    /// The same over that of the flow alone.
    pub ln_flow_measure: f64,
    /// Whether it came from the flow, and not from a defence.
    pub is_flows_own: bool,
}

pub(super) struct DefendedFlow<'a> {
    flow: &'a dyn Transport,
    /// Its first component is the flow's own latent distribution.
    latent: Mixture,
    mixture: Option<Mixture>,
}

impl<'a> DefendedFlow<'a> {
    pub(super) fn new(flow: &'a dyn Transport, mixture: Option<Mixture>, dim: usize) -> Self {
        let tails = Mixture::standard(dim, DEFENCE_TAILS);
        let latent = Mixture::standard(dim, Tails::Normal).blended_with(tails, TAILS_SHARE);
        Self { flow, latent, mixture }
    }

    /// Those of the flow with its heavy tails, and without the mixture.
    pub(super) fn ln_flow_densities(&self, z: ArrayView2<'_, f64>) -> Result<Vec<f64>> {
        let pulled = self.flow.forward(z)?;
        let ln_latents = self.latent.ln_densities(pulled.points.view());
        Ok(ln_latents
            .into_iter()
            .zip(pulled.ln_dets)
            .map(|(ln, ln_det)| in_z(ln, ln_det))
            .collect())
    }

    fn mixture_share(&self) -> f64 {
        if self.mixture.is_some() { MIXTURE_SHARE } else { 0.0 }
    }

    /// `count` points in z, which will be the calls from `first_row` on.
    pub(super) fn draw(
        &self,
        first_row: usize,
        count: usize,
        stream: &mut Stream,
    ) -> Result<(Array2<f64>, Vec<Draw>)> {
        let mixture_count = (0..count).filter(|_| stream.random_bool(self.mixture_share())).count();
        let (latents, components) = self.latent.draw_rows(count - mixture_count, stream)?;
        let (of_mixture, _) =
            self.mixture.as_ref().unwrap_or(&self.latent).draw_rows(mixture_count, stream)?;

        let pushed = self.flow.inverse(latents.view())?;
        let pulled = self.flow.forward(of_mixture.view())?;
        let z = concatenate![Axis(0), pushed.points, of_mixture];
        let latents = concatenate![Axis(0), latents, pulled.points];
        let ln_dets = concatenate![Axis(0), -pushed.ln_dets, pulled.ln_dets];

        let ln_latents = self.latent.ln_densities(latents.view());
        let ln_mixtures = self.ln_mixture_densities(z.view());
        let draw = |index: usize| {
            let ln_flow = in_z(normal::ln_density(latents.row(index)), ln_dets[index]);
            let ln_tailed = in_z(ln_latents[index], ln_dets[index]);
            let parts = [(-self.mixture_share()).ln_1p() + ln_tailed, ln_mixtures[index]];
            let ln_prior = normal::ln_density(z.row(index));
            let over =
                |ln_q: f64| if ln_prior.is_finite() { ln_prior - ln_q } else { f64::NEG_INFINITY };
            Draw {
                row: first_row + index,
                ln_measure: over(WeightSums::of(parts.into_iter()).ln_sum()),
                ln_flow_measure: over(ln_flow),
                is_flows_own: components.get(index) == Some(&0),
            }
        };
        let draws = memory::collected((0..count).map(draw), "draws")?;
        Ok((z, draws))
    }

    /// With its share.
    fn ln_mixture_densities(&self, z: ArrayView2<'_, f64>) -> Vec<f64> {
        match &self.mixture {
            Some(mixture) => {
                mixture.ln_densities(z).iter().map(|ln| ln + MIXTURE_SHARE.ln()).collect()
            }
            None => vec![f64::NEG_INFINITY; z.nrows()],
        }
    }
}

/// From a log density in the latent space. A point has no image only where the density is nothing.
fn in_z(ln_latent: f64, ln_det: f64) -> f64 {
    (ln_latent + ln_det).max(f64::MIN)
}
