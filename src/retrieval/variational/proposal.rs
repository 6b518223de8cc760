//! The fitted flow with its defences, as a density of z.
//!
//! The ELBO favours a flow that is too narrow, and is blind to a mode that the flow has left out.
//! So two defences share the draws: the flow with heavy tails in its latent space, and a Student-t
//! at each further mode that the scouts found.

use ndarray::{Array2, ArrayView2, Axis, concatenate};
use rand::Rng;
use serde::{Deserialize, Serialize};

use super::Peak;
use crate::error::Result;
use crate::flow::Surrogate;
use crate::numerics::mixture::{Mixture, Tails};
use crate::numerics::random::Stream;
use crate::numerics::{memory, normal};
use crate::posterior::WeightSums;

const TAILS: Tails = Tails::Student(4);
/// Of the draws that go through the flow.
const TAILS_SHARE: f64 = 0.2;
/// Of all draws, if there are further peaks.
const PEAKS_SHARE: f64 = 0.12;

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

pub(super) struct Proposal<'a> {
    surrogate: &'a Surrogate,
    dim: usize,
    /// Its first component is the flow's own latent distribution.
    latent: Mixture,
    further_peaks: Option<Mixture>,
}

impl<'a> Proposal<'a> {
    pub(super) fn new(surrogate: &'a Surrogate, peaks: &[Peak], dim: usize) -> Self {
        let tails = Mixture::standard(dim, TAILS);
        let latent = Mixture::standard(dim, Tails::Normal).blended_with(tails, TAILS_SHARE);
        let with_scale =
            |peak: &Peak| Some((peak.centre.clone(), peak.precision.clone().cholesky()?.inverse()));
        let further_peaks = Mixture::of_peaks(peaks.iter().skip(1).filter_map(with_scale), TAILS);
        Self { surrogate, dim, latent, further_peaks }
    }

    fn peaks_share(&self) -> f64 {
        if self.further_peaks.is_some() { PEAKS_SHARE } else { 0.0 }
    }

    /// `count` points in z, which will be the calls from `first_row` on.
    pub(super) fn draw(
        &self,
        first_row: usize,
        count: usize,
        stream: &mut Stream,
    ) -> Result<(Array2<f64>, Vec<Draw>)> {
        let peak_count = (0..count).filter(|_| stream.random_bool(self.peaks_share())).count();
        let (latents, components) = self.draw_rows(&self.latent, count - peak_count, stream)?;
        let (at_peaks, _) = self.draw_rows(
            self.further_peaks.as_ref().unwrap_or(&self.latent),
            peak_count,
            stream,
        )?;

        let pushed = self.surrogate.inverse(latents.view())?;
        let pulled = self.surrogate.forward(at_peaks.view())?;
        let z = concatenate![Axis(0), pushed.points, at_peaks];
        let latents = concatenate![Axis(0), latents, pulled.points];
        let ln_dets = concatenate![Axis(0), -pushed.ln_dets, pulled.ln_dets];

        let ln_latents = self.latent.ln_densities(latents.view());
        let ln_peaks = self.ln_peak_densities(z.view());
        let draw = |index: usize| {
            // The flow overflows only where its density is nothing.
            let in_z = |ln_latent: f64| (ln_latent + ln_dets[index]).max(f64::MIN);
            let ln_flow = in_z(normal::ln_density(latents.row(index)));
            let parts = [(-self.peaks_share()).ln_1p() + in_z(ln_latents[index]), ln_peaks[index]];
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

    /// The draws, and the component that gave each.
    fn draw_rows(
        &self,
        mixture: &Mixture,
        count: usize,
        stream: &mut Stream,
    ) -> Result<(Array2<f64>, Vec<usize>)> {
        let mut values = memory::filled(count * self.dim, 0.0, "draws")?;
        let components = values.chunks_mut(self.dim).map(|point| mixture.draw(stream, point));
        let components = memory::collected(components, "draws")?;
        Ok((Array2::from_shape_vec((count, self.dim), values)?, components))
    }

    /// With their share.
    fn ln_peak_densities(&self, z: ArrayView2<'_, f64>) -> Vec<f64> {
        match &self.further_peaks {
            Some(peaks) => peaks.ln_densities(z).iter().map(|ln| ln + PEAKS_SHARE.ln()).collect(),
            None => vec![f64::NEG_INFINITY; z.nrows()],
        }
    }
}
