//! The modes that a search has found, and what a user should know of them.

use nalgebra::DVector;

use super::{BRIEF_COUNT, Basin, DEFAULT_COUNT, End, SAME_BASIN, Scouts};
use crate::retrieval::descent::Descent;
use crate::retrieval::engine::Survey;

/// An end point within this much of the best objective may hold mass, if its mode is wide.
const MODE_DEFICIT: f64 = 40.0;
/// One within this much is a good fit.
const GOOD_DEFICIT: f64 = 10.0;
/// Modes are further apart than this, per dimension, in squared Gaussian widths.
const MODE_SEPARATION: f64 = 4.0;
const MAX_MODES: usize = 32;
/// Ends this far apart, in squared total widths, share no peak and no ridge.
const PEAK_SEPARATION: f64 = 200.0;

impl Scouts {
    /// The distinct end points that may hold mass, the best first.
    pub(in crate::retrieval) fn modes(&self) -> Vec<&Descent> {
        self.modes_and_floors().into_iter().map(|(mode, _)| mode).collect()
    }

    /// Each of [`Self::modes`], with the least objective that any scout reached in its basin.
    pub(in crate::retrieval) fn modes_and_floors(&self) -> Vec<(&Descent, f64)> {
        let mut ends: Vec<&End> = self
            .ends
            .iter()
            .filter(|end| self.deficit(&self.basins[end.basin]) < MODE_DEFICIT)
            .collect();
        ends.sort_by(|first, second| first.descent.objective.total_cmp(&second.descent.objective));

        let mut modes = Vec::new();
        for End { descent, basin } in ends {
            // A scout that stopped early is as far from its own mode as it is above it.
            let is_apart = |(mode, _): &(&Descent, f64)| {
                let slack = 2.0 * (descent.objective - mode.objective).min(SAME_BASIN);
                mode.distance_squared(&descent.z) > MODE_SEPARATION * mode.z.len() as f64 + slack
            };
            if modes.len() < MAX_MODES && modes.iter().all(is_apart) {
                modes.push((descent, self.basins[*basin].objective));
            }
        }
        modes
    }

    pub(in crate::retrieval) fn survey(&self) -> Survey {
        Survey { remark: self.remark(), doubt: self.doubt() }
    }

    /// Objects if there are more peaks than [`Self::modes`] can give.
    fn doubt(&self) -> Option<String> {
        let count = self.arrivals_by_peak().len();
        (count > MAX_MODES).then(|| {
            format!(
                "the scouts found {count} separate peaks, and only {MAX_MODES} can be followed; \
                 narrow the prior, as by ordering parameters that can be swapped"
            )
        })
    }

    /// What a user should know of the search.
    fn remark(&self) -> Option<String> {
        let is_lone = |basin: &Basin| basin.arrivals == 1 && self.deficit(basin) < GOOD_DEFICIT;
        if self.count == 0 {
            Some("no search for modes was made".into())
        } else if self.is_brief {
            Some(format!(
                "{BRIEF_COUNT} scouts looked for modes that the flow lacks; for a narrow one that \
                 its training may have missed, set retrieval.scouts = {DEFAULT_COUNT}"
            ))
        } else if self.basins.iter().any(is_lone) || self.arrivals_by_peak().contains(&1) {
            let count = self.ends.len();
            Some(format!(
                "only one of {count} scouts reached one of the good fits, so there may be further \
                 modes: try retrieval.scouts = {}",
                2 * count
            ))
        } else {
            None
        }
    }

    /// The scouts that reached each good fit. Unlike basins, peaks may have the same prediction.
    pub(super) fn arrivals_by_peak(&self) -> Vec<usize> {
        let is_good = |end: &&End| self.deficit(&self.basins[end.basin]) < GOOD_DEFICIT;
        let mut peaks: Vec<(&DVector<f64>, f64, usize)> = Vec::new();
        for End { descent, .. } in self.ends.iter().filter(is_good) {
            let Some(covariance) = descent.covariance() else { continue };
            let reach = PEAK_SEPARATION * covariance.trace();
            let known = peaks.iter_mut().find(|(centre, its_reach, _)| {
                (*centre - &descent.z).norm_squared() < reach.max(*its_reach)
            });
            match known {
                Some((.., arrivals)) => *arrivals += 1,
                None => peaks.push((&descent.z, reach, 1)),
            }
        }
        peaks.into_iter().map(|(.., arrivals)| arrivals).collect()
    }

    fn deficit(&self, basin: &Basin) -> f64 {
        basin.objective - self.best_objective()
    }
}
