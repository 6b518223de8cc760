//! Where the climbs have ended, and what that says of the modes that none has reached.

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use super::climber::Climber;
use super::ledger::Ledger;
use crate::numerics::normal;
use crate::retrieval::peak::Peak;
use crate::retrieval::situation::{Situation, are_counts};

/// A climb has reached a known summit if it is about this far below it, and within this many
/// squared widths of it for each dimension and for each nat that it lacks.
const ARRIVAL_EXCESS: std::ops::Range<f64> = -1.0..20.0;
const ARRIVAL_REACH: f64 = 4.0;
/// Summits are of one massif, such as a curved ridge, unless some parameter alone tells them apart
/// by this many of its variances.
const MASSIF_REACH: f64 = 100.0;
/// A summit may hold mass if its own is within this much of the largest, in the log.
const NOTABLE_LN_MASS: f64 = 5.0;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Summits {
    /// By falling mass.
    all: Vec<Summit>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Summit {
    pub row: usize,
    z: DVector<f64>,
    depth: f64,
    curvature: DMatrix<f64>,
    variances: DVector<f64>,
    /// Its part of ln Z by Laplace's approximation, which is rough.
    ln_mass: f64,
    arrivals: usize,
    /// Summits of one family have no valley between them.
    family: usize,
}

impl Summits {
    pub(super) fn all(&self) -> &[Summit] {
        &self.all
    }

    pub(super) fn notable(&self) -> impl Iterator<Item = &Summit> {
        self.all.iter().take_while(|summit| summit.ln_mass > self.all[0].ln_mass - NOTABLE_LN_MASS)
    }

    pub(super) fn least_depth(&self) -> f64 {
        self.all.iter().map(|summit| summit.depth).fold(f64::INFINITY, f64::min)
    }

    /// `kin` is the row of a known summit that no valley parts it from.
    pub(super) fn add(&mut self, climber: &Climber, kin: Option<usize>) {
        let kin = self.all.iter().find(|summit| Some(summit.row) == kin);
        let summit = Summit::of(climber, kin.map_or(climber.row, |kin| kin.family));
        self.all.insert(self.all.partition_point(|other| other.ln_mass >= summit.ln_mass), summit);
    }

    /// Counts the climber as an arrival, if it has reached a known summit.
    pub(super) fn welcome(&mut self, climber: &Climber) -> bool {
        let reached = self.all.iter_mut().find(|summit| summit.is_reached_by(climber));
        reached.map(|summit| summit.arrivals += 1).is_some()
    }

    /// The mass of each separate massif that may hold some, as a share, and the climbs that reached
    /// it.
    pub(super) fn massifs(&self) -> Vec<(f64, usize)> {
        let mut massifs: Vec<(&Summit, usize)> = Vec::new();
        let notable_count = self.notable().count();
        for (rank, summit) in self.all.iter().enumerate() {
            match massifs.iter_mut().find(|(first, _)| first.shares_a_massif_with(summit)) {
                Some((_, arrivals)) => *arrivals += summit.arrivals,
                None if rank < notable_count => massifs.push((summit, summit.arrivals)),
                None => {}
            }
        }
        let mass = |summit: &Summit| (summit.ln_mass - self.all[0].ln_mass).exp();
        let total: f64 = massifs.iter().map(|(first, _)| mass(first)).sum();
        massifs.into_iter().map(|(first, arrivals)| (mass(first) / total, arrivals)).collect()
    }

    /// How many summits stand apart from the heaviest, and are far too low to matter.
    pub(super) fn lesser_count(&self) -> usize {
        let Some(first) = self.all.first() else { return 0 };
        let others = self.all.iter().filter(|summit| summit.family != first.family);
        others.filter(|summit| summit.ln_mass < first.ln_mass - NOTABLE_LN_MASS).count()
    }
}

impl Summit {
    fn of(climber: &Climber, family: usize) -> Self {
        let axes = climber.curvature.clone().symmetric_eigen();
        // Along no axis is the posterior wider than the prior.
        let own_variances = axes.eigenvalues.map(|curvature| curvature.max(1.0).recip());
        Self {
            row: climber.row,
            z: climber.z.clone(),
            depth: climber.depth,
            curvature: climber.curvature.clone(),
            variances: axes.eigenvectors.map(|cosine| cosine * cosine) * &own_variances,
            ln_mass: 0.5 * own_variances.map(f64::ln).sum() - climber.depth,
            arrivals: 1,
            family,
        }
    }

    /// In the z of a ledger that may have other seams than that of its climb.
    pub(super) fn peak(&self, ledger: Ledger<'_>) -> Peak {
        let centre = ledger.z(self.row);
        let stretch =
            |old: f64, new: f64| (normal::ln_density([&new]) - normal::ln_density([&old])).exp();
        let stretches = self.z.zip_map(&centre, stretch);
        let precision = self.curvature.component_mul(&(&stretches * stretches.transpose()));
        Peak { centre, precision, ln_mass: self.ln_mass }
    }

    fn is_reached_by(&self, climber: &Climber) -> bool {
        let excess = climber.depth - self.depth;
        let is_near = || {
            let offset = &self.z - &climber.z;
            offset.dot(&(&self.curvature * &offset))
                < ARRIVAL_REACH * (offset.len() as f64 + excess)
        };
        ARRIVAL_EXCESS.contains(&excess) && is_near()
    }

    /// `other` has less mass. If it is far lower, its own widths say nothing of this one's massif.
    fn shares_a_massif_with(&self, other: &Self) -> bool {
        let is_alike = other.ln_mass > self.ln_mass - NOTABLE_LN_MASS;
        self.family == other.family
            || (0..self.z.len()).all(|axis| {
                let variance =
                    self.variances[axis].max(if is_alike { other.variances[axis] } else { 0.0 });
                (self.z[axis] - other.z[axis]).powi(2) < MASSIF_REACH * variance
            })
    }

    pub(super) fn fits(&self, now: Situation<'_>) -> bool {
        now.has_points([&self.z, &self.variances])
            && now.has_square(&self.curvature)
            && now.has_rows([&self.row])
            && are_counts(&[self.arrivals])
    }
}
