//! The variational retrieval of Yip et al. 2024. Scouts find the modes, a flow starts as the
//! Gaussian of the heaviest and climbs the ELBO, and importance sampling corrects it.

mod sampling;
mod schedule;
mod score;
mod training;

use serde::{Deserialize, Serialize};

use self::sampling::Sampling;
use self::training::Training;
use super::engine::{Calls, Engine, Outcome, Reply, Request, Survey, Task};
use super::peak::Peak;
use super::scouts::Scouts;
use super::situation::{Situation, is_shaped_like};
use crate::error::Result;
use crate::flow::{Surrogate, Whitening};
use crate::retrieval_options::VariationalOptions;

#[derive(Serialize, Deserialize)]
pub(super) struct Variational {
    options: VariationalOptions,
    stage: Stage,
    /// What the scouts found, the heaviest first.
    peaks: Vec<Peak>,
    #[serde(default)]
    survey: Survey,
    /// What the training had to say.
    remarks: Vec<String>,
}

#[derive(Serialize, Deserialize)]
enum Stage {
    Scouting(Scouts),
    Training(Box<Training>),
    Sampling(Sampling),
}

impl Variational {
    pub(super) fn new(task: &Task, options: &VariationalOptions) -> Self {
        let stage = Stage::Scouting(Scouts::new(task));
        Self {
            options: options.clone(),
            stage,
            peaks: Vec::new(),
            survey: Survey::default(),
            remarks: Vec::new(),
        }
    }

    /// The flow, once it is fitted.
    pub(super) fn surrogate(&self) -> Option<&Surrogate> {
        match &self.stage {
            Stage::Sampling(sampling) => Some(&sampling.surrogate),
            Stage::Scouting(_) | Stage::Training(_) => None,
        }
    }

    pub(super) fn fits(&self, now: Situation<'_>, options: &VariationalOptions) -> bool {
        // A lack of memory for it says nothing against the checkpoint.
        let untrained = || Training::new(now.task, options, Whitening::identity(now.task.dim)).ok();
        let does_stage_fit = match &self.stage {
            Stage::Scouting(scouts) => scouts.fits(now),
            Stage::Training(training) => untrained().is_none_or(|new| training.fits(now, &new)),
            Stage::Sampling(Sampling { surrogate, draws }) => {
                draws.fits(now)
                    && untrained().is_none_or(|new| is_shaped_like(surrogate, new.best()))
            }
        };
        does_stage_fit
            && self.options == *options
            && self.peaks.iter().all(|peak| peak.has_dim(now.task.dim))
    }
}

impl Engine for Variational {
    fn advance(
        &mut self,
        task: &Task,
        calls: &Calls,
        reply: &Reply<'_>,
    ) -> Result<Option<Request>> {
        match &mut self.stage {
            Stage::Scouting(scouts) => {
                if let Some(request) = scouts.advance(task, calls, reply) {
                    return Ok(Some(request));
                }
                self.peaks = peaks_of(scouts);
                self.survey = scouts.survey();
                let mut training =
                    Training::new(task, &self.options, start(&self.peaks, task.dim))?;
                let request = training.request(task, &self.options)?;
                self.stage = Stage::Training(Box::new(training));
                Ok(Some(request))
            }
            Stage::Training(training) => {
                training.absorb(task, &self.options, calls, reply)?;
                let Some(ending) = training.ending(task, &self.options, calls) else {
                    return training.request(task, &self.options).map(Some);
                };
                self.remarks.push(ending);
                let mut sampling = Sampling::new(training.best().try_clone()?);
                let request = sampling.request(task, calls, &self.peaks)?;
                self.stage = Stage::Sampling(sampling);
                Ok(request)
            }
            Stage::Sampling(sampling) => sampling.request(task, calls, &self.peaks),
        }
    }

    fn outcome(&self, task: &Task, calls: &Calls) -> Result<Outcome> {
        let mut outcome = match &self.stage {
            Stage::Sampling(sampling) => sampling.outcome(task, calls)?,
            Stage::Scouting(_) | Stage::Training(_) => {
                Outcome::unfinished("the flow is not yet fitted")
            }
        };
        outcome.remarks.extend(self.remarks.iter().cloned());
        Ok(outcome)
    }

    fn progress(&self, task: &Task, calls: &Calls) -> (&'static str, f64) {
        match &self.stage {
            Stage::Scouting(_) => ("searching for modes", 0.0),
            Stage::Training(_) => ("fitting the flow", 0.0),
            Stage::Sampling(sampling) => {
                ("importance sampling", sampling.draws.sums(task, calls).ess())
            }
        }
    }

    fn survey(&self) -> Survey {
        self.survey.clone()
    }
}

fn peaks_of(scouts: &Scouts) -> Vec<Peak> {
    let mut peaks: Vec<Peak> = scouts.modes().into_iter().filter_map(Peak::of).collect();
    peaks.sort_by(|first, second| second.ln_mass.total_cmp(&first.ln_mass));
    peaks
}

/// The heaviest peak, or else the prior.
fn start(peaks: &[Peak], dim: usize) -> Whitening {
    let whiten = |peak: &Peak| Whitening::of_gaussian(&peak.centre, peak.precision.clone());
    peaks.iter().find_map(whiten).unwrap_or_else(|| Whitening::identity(dim))
}
