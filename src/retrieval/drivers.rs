//! Loops over ask and tell, for a host that would rather be called.

use std::ops::ControlFlow;
use std::sync::{Mutex, PoisonError};

use super::answer::{Answer, Finding};
use super::ask_tell::not_started;
use super::engine::Want;
use super::interface::Interface;
use super::run::Run;
use super::{Retrieval, RetrievalProgress};
use crate::error::{Error, Result};
use crate::numerics::memory;
use crate::problem::Observation;

/// One point, with room for its [`Answer`].
#[derive(Debug)]
#[non_exhaustive]
pub struct ModelCall<'a> {
    /// What `slopes` is for.
    pub want: Want,
    /// The parameters.
    pub theta: &'a [f64],
    /// For the observables or, without an observation, ln L. It arrives as NaN.
    pub y: &'a mut [f64],
    /// For the derived values. It arrives as NaN.
    pub derived: &'a mut [f64],
    /// For the gradient of ln L, or the Jacobian of `y`. It arrives as zeros.
    pub slopes: &'a mut [f64],
}

/// What a model says of a [`ModelCall`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Response {
    /// It has filled the arrays.
    Fine,
    /// The point is unphysical, and has zero likelihood.
    Reject,
    /// As `Reject`, but the point may be physical, so many such make a posterior incomplete.
    Unsolved(String),
    /// The run must end with [`Error::Stopped`]. The point is asked for again if it goes on.
    Stop,
}

/// It is called on the caller's thread before each batch and at the end, and can stop the run.
pub type Watcher<'a> = &'a mut dyn FnMut(RetrievalProgress) -> ControlFlow<()>;

impl Retrieval {
    /// Calls a host's model on this thread, one point at a time, until the run has finished.
    pub fn run_callback(
        &mut self,
        mut model: impl FnMut(ModelCall<'_>) -> Response,
        watcher: Option<Watcher<'_>>,
    ) -> Result<()> {
        self.drive(watcher, |desk, count| (0..count).try_for_each(|_| desk.serve(&mut model)))
    }

    /// As [`Self::run_callback`], on all of the retrieval's threads at once.
    pub fn run_reentrant(
        &mut self,
        model: impl Fn(ModelCall<'_>) -> Response + Sync,
        watcher: Option<Watcher<'_>>,
    ) -> Result<()> {
        let threads = self.threads;
        self.drive(watcher, |desk, count| threads.for_each(0..count, |_| desk.serve(&model)))
    }

    fn drive(
        &mut self,
        mut watcher: Option<Watcher<'_>>,
        mut serve_batch: impl FnMut(&Desk<'_>, usize) -> Result<()>,
    ) -> Result<()> {
        self.recall()?;
        loop {
            let (want, waiting) = self.batch()?;
            let is_cancelled =
                watcher.as_mut().is_some_and(|watch| watch(self.progress()).is_break());
            if waiting == 0 {
                return Ok(());
            }
            if is_cancelled {
                return Err(stopped("the progress callback"));
            }
            let Self { run, observation, interface, .. } = self;
            let run = Mutex::new(run.as_mut().ok_or_else(not_started)?);
            let observation = observation.as_ref();
            let served = serve_batch(&Desk { run, want, observation, interface }, waiting);
            self.recall()?;
            served?;
        }
    }
}

/// The batch in flight, as the threads that serve it share it.
struct Desk<'a> {
    run: Mutex<&'a mut Run>,
    want: Want,
    observation: Option<&'a Observation>,
    interface: &'a Interface,
}

impl Desk<'_> {
    /// Evaluates the next point. It alone is handed out, so a checkpoint knows where a host died.
    fn serve(&self, model: impl FnOnce(ModelCall<'_>) -> Response) -> Result<()> {
        let run = || self.run.lock().unwrap_or_else(PoisonError::into_inner);
        let id = run().hand_out(1)?[0];
        let theta = run().batch.theta[&id].clone();
        let outputs = Outputs::of(model, self.want, &theta, self.interface)?;
        let finding = match outputs.response {
            Response::Fine => {
                let answer = outputs.answer();
                Finding::new(self.want, &theta, answer, self.observation, self.interface)?
            }
            Response::Reject => Finding::rejected(self.want, None),
            Response::Unsolved(reason) => Finding::rejected(self.want, Some(reason)),
            Response::Stop => return Err(stopped("the model")),
        };
        run().answer(id, finding)
    }
}

/// All that comes of one [`ModelCall`].
pub(super) struct Outputs {
    pub response: Response,
    pub y: Vec<f64>,
    pub derived: Vec<f64>,
    pub slopes: Vec<f64>,
}

impl Outputs {
    pub(super) fn of(
        model: impl FnOnce(ModelCall<'_>) -> Response,
        want: Want,
        theta: &[f64],
        interface: &Interface,
    ) -> Result<Self> {
        let mut y = memory::filled(interface.observables, f64::NAN, "y")?;
        let mut derived = memory::filled(interface.derived.len(), f64::NAN, "derived values")?;
        let mut slopes = memory::filled(interface.slopes_len(want), 0.0, "derivatives")?;
        let call = ModelCall { want, theta, y: &mut y, derived: &mut derived, slopes: &mut slopes };
        Ok(Self { response: model(call), y, derived, slopes })
    }

    fn answer(&self) -> Answer<'_> {
        Answer { y: &self.y, derived: &self.derived, slopes: &self.slopes }
    }
}

pub(super) fn stopped(by: &str) -> Error {
    Error::Stopped(format!("{by} asked to stop; call again to go on"))
}
