//! A [`Model`] as a re-entrant callback.

use ndarray::aview1;

use super::Retrieval;
use super::drivers::{ModelCall, Response, Watcher};
use super::engine::Want;
use crate::error::{Result, ensure};
use crate::inference::extrapolation;
use crate::problem::{Model, Observation, Rejection};

impl Retrieval {
    /// Calls the model until the run has finished or spent its budget. The model names the
    /// columns, and its derivatives are used if it has any.
    pub fn run(&mut self, model: &dyn Model) -> Result<()> {
        self.run_watched(model, None)
    }

    /// As [`Self::run`], with a watcher.
    pub fn run_watched(&mut self, model: &dyn Model, watcher: Option<Watcher<'_>>) -> Result<()> {
        let observation = self.observation_for("a built-in model")?.clone();
        let interface = self.interface.of_model(model)?;
        if self.task.is_some() {
            // A host that has asked and told may hand over to a model, if it declared nothing else.
            let started = &self.interface;
            let is_plain = started.derived.is_empty() && started.offer() == Want::Values;
            ensure!(
                started.settings == interface.settings || (started.settings.is_none() && is_plain),
                Argument,
                "model is not the one that this retrieval started with; make a new retrieval for it"
            );
        }
        self.start(Some(interface))?;

        let respond = |call: ModelCall<'_>| match evaluate(model, &observation, call) {
            Ok(()) => Response::Fine,
            Err(Rejection::Unphysical(_)) => Response::Reject,
            Err(Rejection::Unsolved(reason)) => Response::Unsolved(reason),
        };
        (self.extrapolation, self.warnings) = (None, model.warnings().to_vec());
        self.run_reentrant(respond, watcher)?;
        if let Ok(posterior) = self.posterior() {
            self.extrapolation = extrapolation(model, &posterior)?;
        }
        Ok(())
    }
}

fn evaluate(
    model: &dyn Model,
    observation: &Observation,
    call: ModelCall<'_>,
) -> Result<(), Rejection> {
    let ModelCall { want, theta, y, derived, slopes } = call;
    let mut own_derived = vec![f64::NAN; model.quantities().derived.len()];
    match (want, model.differentiable()) {
        (Want::Values, _) | (_, None) => model.evaluate_point(theta, y, &mut own_derived)?,
        (Want::Gradients, Some(model)) => {
            // The cotangent depends on all of y, so a first run must end before the adjoint begins.
            // A Jacobian needs no such run, but costs about as much as the two together.
            model.evaluate_point(theta, y, &mut own_derived)?;
            let cotangent = observation
                .ln_likelihood_gradient(aview1(y))
                .map_err(|error| Rejection::Unsolved(error.to_string()))?;
            model.vjp_point(theta, &cotangent, y, slopes)?;
        }
        (Want::Jacobians, Some(model)) => {
            model.jacobian_point(theta, y, slopes)?;
            model.derived_point(theta, &mut own_derived)?;
        }
    }
    derived.iter_mut().zip(own_derived).for_each(|(slot, value)| *slot = value);
    Ok(())
}
