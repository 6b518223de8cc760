//! A look at the emulated posterior at one temperature, which costs no call of the model.

use nalgebra::DVector;
use ndarray::{Array2, Axis};

use super::Landscape;
use super::particles::Particles;
use super::picks::weighted_picks;
use super::quench::{appeals, quench};
use crate::error::Result;
use crate::numerics::random::Stream;
use crate::retrieval::descent::Descent;

/// Quenches start from the particles at these shares of beta, and from the anchors.
const HOT_LEVELS: [f64; 2] = [1.0 / 30.0, 1.0 / 10.0];

/// How closely to look.
pub(in crate::retrieval) struct Exploration {
    pub beta: f64,
    /// As a share of beta.
    pub warm_level: f64,
    pub particles: usize,
    pub quenched: usize,
}

pub(in crate::retrieval) struct Findings {
    /// At the last of the hot levels.
    pub hot: Particles,
    pub warm: Particles,
    pub cold: Particles,
    pub quenched: Vec<Descent>,
}

impl Exploration {
    /// Cools particles from the prior to beta, and quenches some on the way.
    pub(in crate::retrieval) fn run(
        &self,
        land: Landscape<'_>,
        stream: &mut Stream,
    ) -> Result<Findings> {
        let Self { beta, warm_level, .. } = *self;
        let starts_each = self.quenched / (HOT_LEVELS.len() + 1);
        let anchors = land.anchors.iter().cycle().take(land.anchors.len().max(starts_each));
        let mut starts: Vec<DVector<f64>> = anchors.cloned().collect();
        let mut particles = Particles::from_prior(self.particles, land, stream)?;
        for level in HOT_LEVELS {
            particles.cool_to(level * beta, land, stream)?;
            let z = land.task.chart.to_z(particles.some(starts_each, stream));
            starts.extend(z.rows().into_iter().map(|z| DVector::from(z.to_vec())));
        }
        let hot = particles.clone();
        particles.cool_to(warm_level * beta, land, stream)?;
        let warm = particles.clone();
        particles.cool_to(beta, land, stream)?;
        Ok(Findings {
            hot,
            warm,
            cold: particles,
            quenched: quench(starts, beta, 1.0, land, stream)?,
        })
    }
}

impl Findings {
    /// At most `count` of the quenched points, chosen by how much each is worth a call.
    pub(in crate::retrieval) fn worthy_quenched(
        &self,
        count: usize,
        beta: f64,
        land: Landscape<'_>,
        stream: &mut Stream,
    ) -> Result<Array2<f64>> {
        let z: Vec<_> = self.quenched.iter().map(|descent| descent.z.clone()).collect();
        let points = land.points_at(&z);
        let appeals = appeals(points.view(), &self.cold, beta, land)?;
        let picks = weighted_picks(appeals.len(), |at| appeals[at], count, stream);
        Ok(points.select(Axis(0), &picks))
    }
}
