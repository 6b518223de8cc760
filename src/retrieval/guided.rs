//! The engine for a user's own trained flow. Scouts look for what the flow leaves out, the flow
//! proposes, and the model weighs its draws. At any doubt the default engine takes over, with the
//! calls so far.

use std::ops::ControlFlow::{self, Break, Continue};

use serde::{Deserialize, Serialize};

use super::emulated::Emulated;
use super::engine::{Calls, Engine, Outcome, Reply, Request, Survey, Task};
use super::guide::{Aim, Guide};
use super::importance::Sample;
use super::peak::Peak;
use super::scouts::Scouts;
use super::situation::Situation;
use crate::error::{Error, Result};
use crate::numerics::normal::HALF_LN_TWO_PI;
use crate::posterior::Estimate;

/// The flow is first judged on so many draws. A later batch is at most a multiple of those before.
const PILOT_DRAWS: usize = 250;
const MAX_BATCH_GROWTH: usize = 4;
/// The flow misses a scout's mode if the posterior there is this many times as dense as the flow,
/// and the mode may hold this share of the mass.
const MISSED_RATIO: f64 = 30.0;
const NOTABLE_MASS: f64 = 0.01;
/// The emulator learns from at most so many of the flow's draws.
const MAX_INHERITED_DRAWS: usize = 1000;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Guided {
    Following(Following),
    HandedOver { reason: String, engine: Emulated },
}

#[derive(Serialize, Deserialize)]
pub(super) struct Following {
    scouts: Scouts,
    /// It is empty until the scouts have ended.
    sample: Sample,
}

impl Guided {
    pub(super) fn new(task: &Task, guide: &Guide) -> Self {
        let is_familiar = guide.aim.as_ref().is_ok_and(|aim| aim.is_familiar);
        let scouts = if is_familiar { Scouts::brief(task) } else { Scouts::new(task) };
        Self::Following(Following { scouts, sample: Sample::default() })
    }

    pub(super) fn fits(&self, now: Situation<'_>) -> bool {
        match self {
            Self::Following(Following { scouts, sample }) => scouts.fits(now) && sample.fits(now),
            Self::HandedOver { engine, .. } => engine.fits(now),
        }
    }
}

impl Engine for Guided {
    fn advance(
        &mut self,
        task: &Task,
        calls: &Calls,
        reply: &Reply<'_>,
    ) -> Result<Option<Request>> {
        let following = match self {
            Self::Following(following) => following,
            Self::HandedOver { engine, .. } => return engine.advance(task, calls, reply),
        };
        match following.advance(task, calls, reply)? {
            Continue(request) => Ok(request),
            Break(reason) => {
                let draws = following.sample.rows().take(MAX_INHERITED_DRAWS);
                let engine = Emulated::after(following.scouts.widened(task, draws));
                *self = Self::HandedOver { reason, engine };
                self.advance(task, calls, reply)
            }
        }
    }

    fn outcome(&self, task: &Task, calls: &Calls) -> Result<Outcome> {
        match self {
            Self::Following(following) => following.outcome(task, calls),
            Self::HandedOver { reason, engine } => {
                let mut outcome = engine.outcome(task, calls)?;
                let remark = format!("the default engine took over from the flow, as {reason}");
                outcome.remarks.push(remark);
                Ok(outcome)
            }
        }
    }

    fn progress(&self, task: &Task, calls: &Calls) -> (&'static str, f64) {
        match self {
            Self::Following(following) if following.is_scouting() => ("searching for modes", 0.0),
            Self::Following(Following { sample, .. }) => {
                ("importance sampling", sample.sums(task, calls).ess())
            }
            Self::HandedOver { engine, .. } => engine.progress(task, calls),
        }
    }

    fn survey(&self) -> Survey {
        match self {
            Self::Following(following) if following.is_scouting() => Survey::default(),
            Self::Following(following) => following.scouts.survey(),
            Self::HandedOver { engine, .. } => engine.survey(),
        }
    }
}

impl Following {
    fn is_scouting(&self) -> bool {
        self.sample.len() == 0
    }

    /// It breaks with the reason to give the flow up.
    fn advance(
        &mut self,
        task: &Task,
        calls: &Calls,
        reply: &Reply<'_>,
    ) -> Result<ControlFlow<String, Option<Request>>> {
        let guide =
            task.guide.as_ref().ok_or(Error::Internal("the run has lost its flow".into()))?;
        let aim = match &guide.aim {
            Ok(aim) => aim,
            Err(reason) => return Ok(Break(reason.clone())),
        };
        if self.is_scouting() {
            if let Some(request) = self.scouts.advance(task, calls, reply) {
                return Ok(Continue(Some(request)));
            }
        } else if let Some(fault) = self.fault(aim, task, calls)? {
            return Ok(Break(fault));
        }
        let Some(len) = self.sample.next_batch_len(task, calls) else {
            return Ok(self.sample.shortfall(task, calls).map_or(Continue(None), Break));
        };

        let most = PILOT_DRAWS.max(MAX_BATCH_GROWTH * self.sample.len()).max(task.least_batch);
        let peaks: Vec<Peak> = self.scouts.modes().into_iter().filter_map(Peak::of).collect();
        let (z, draws) =
            aim.draw(&peaks, calls.len(), len.min(most), &mut self.sample.stream(task))?;
        Ok(Continue(Some(self.sample.request(z.view(), draws)?)))
    }

    /// What shows that the flow is not to be followed.
    fn fault(&self, aim: &Aim, task: &Task, calls: &Calls) -> Result<Option<String>> {
        let sums = self.sample.sums(task, calls);
        if self.misses_a_mode(aim, sums.ln_evidence().value)? {
            return Ok(Some("the scouts found a good fit that the flow does not cover".into()));
        }
        let looseness = (sums.efficiency() < aim.least_efficiency)
            .then(|| format!("{} of its draws were worth only {:.0}", sums.count(), sums.ess()));
        Ok(looseness.or_else(|| self.sample.gap(task, calls)))
    }

    fn misses_a_mode(&self, aim: &Aim, ln_z: f64) -> Result<bool> {
        for (mode, least_objective) in self.scouts.modes_and_floors() {
            let Some(peak) = Peak::of(mode) else { continue };
            // A scout that stopped early may be far below its mode's peak.
            let ln_mass = peak.ln_mass + 0.5 * (mode.objective - least_objective) - ln_z;
            let ln_density = -0.5 * mode.objective - mode.z.len() as f64 * HALF_LN_TWO_PI - ln_z;
            if ln_mass > NOTABLE_MASS.ln()
                && ln_density > aim.ln_flow_density(&mode.z)? + MISSED_RATIO.ln()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn outcome(&self, task: &Task, calls: &Calls) -> Result<Outcome> {
        let sums = self.sample.sums(task, calls);
        if sums.ess() == 0.0 {
            return Ok(Outcome::unfinished("sampling has not begun"));
        }
        // This bound also holds the error of the share of the draws that lie inside the prior.
        let evidence = Estimate { error: sums.ess().sqrt().recip(), ..sums.ln_evidence() };
        self.sample.outcome(task, calls, evidence, self.sample.shortfall(task, calls))
    }
}
