//! The observation handle.

use std::mem::MaybeUninit;
use std::sync::Arc;

use super::arguments::{Input, Output, give, give_copy, required};
use super::boundary::{Status, boundary};
use super::config::ConfigHandle;
use crate::Observation;

/// Measured values with Gaussian errors, in the order and units of a model's observables. An
/// error of +infinity means "not observed", and the value beside it is then ignored.
#[derive(Clone)]
pub struct ObservationHandle(pub(super) Arc<Observation>);

/// Makes an observation `y[len]` with independent errors `sigma[len]`. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_observation_new(
    y: *const f64,
    sigma: *const f64,
    len: i64,
    out_observation: Option<&mut MaybeUninit<Box<ObservationHandle>>>,
) -> Status {
    let build = || {
        let y = unsafe { Input::new("y", y, len)? };
        let sigma = unsafe { Input::new("sigma", sigma, len)? };
        Ok(Box::new(ObservationHandle(Observation::new(y.slice(), sigma.slice())?.into())))
    };
    boundary(|| give("out_observation", out_observation, build))
}

/// Makes an observation with asymmetric errors, both positive: y - sigma_minus and y + sigma_plus
/// are each one sigma from y. The likelihood is the continuous, normalised split normal. Each
/// array has `len` elements. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_observation_asymmetric(
    y: *const f64,
    sigma_minus: *const f64,
    sigma_plus: *const f64,
    len: i64,
    out_observation: Option<&mut MaybeUninit<Box<ObservationHandle>>>,
) -> Status {
    let build = || {
        let y = unsafe { Input::new("y", y, len)? };
        let minus = unsafe { Input::new("sigma_minus", sigma_minus, len)? };
        let plus = unsafe { Input::new("sigma_plus", sigma_plus, len)? };
        let observation = Observation::asymmetric(y.slice(), minus.slice(), plus.slice())?;
        Ok(Box::new(ObservationHandle(observation.into())))
    };
    boundary(|| give("out_observation", out_observation, build))
}

/// Makes an observation `y[y_len]` with the symmetric, positive definite
/// `covariance[y_len][y_len]`. The row and column of an infinite variance are ignored. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_observation_correlated(
    y: *const f64,
    y_len: i64,
    covariance: *const f64,
    covariance_len: i64,
    out_observation: Option<&mut MaybeUninit<Box<ObservationHandle>>>,
) -> Status {
    let build = || {
        let y = unsafe { Input::new("y", y, y_len)? };
        let covariance = unsafe { Input::new("covariance", covariance, covariance_len)? };
        let covariance = covariance.holding(y.len(), y.len())?;
        let observation = Observation::correlated(y.slice(), covariance.rows(y.len())?)?;
        Ok(Box::new(ObservationHandle(observation.into())))
    };
    boundary(|| give("out_observation", out_observation, build))
}

/// Reads the config's data, in the order of the observables of a model from the same config: the
/// depths, as fractions, in the files of its `[[spectrum]]` tables, or else its
/// `[observation.measured]`. `observation.error_inflation` acts as
/// exoflow_observation_with_inflation does. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_observation_load(
    config: Option<&ConfigHandle>,
    out_observation: Option<&mut MaybeUninit<Box<ObservationHandle>>>,
) -> Status {
    let load =
        || Ok(Box::new(ObservationHandle(required("config", config)?.0.observation()?.into())));
    boundary(|| give("out_observation", out_observation, load))
}

/// Makes the same observation with an unknown factor on all of its error bars. The factor's prior is
/// log-uniform from `lower` to `upper`, within 1e-6 to 1e6. It is integrated out of the likelihood,
/// so it is no parameter: a retrieval's posterior has it as the column `error_inflation`.
/// exoflow_flow_posterior refuses such an observation. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_observation_with_inflation(
    observation: Option<&ObservationHandle>,
    lower: f64,
    upper: f64,
    out_observation: Option<&mut MaybeUninit<Box<ObservationHandle>>>,
) -> Status {
    let build = || {
        let inflated = required("observation", observation)?.0.with_inflation(lower, upper)?;
        Ok(Box::new(ObservationHandle(inflated.into())))
    };
    boundary(|| give("out_observation", out_observation, build))
}

/// Fills `values[observables][3]` with each measured value, its error below and its error above.
/// One that was not observed is NaN, with errors of +infinity. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_observation_values(
    observation: Option<&ObservationHandle>,
    values: *mut f64,
    values_len: i64,
) -> Status {
    boundary(|| {
        let found = required("observation", observation)?.0.values()?;
        let values = unsafe { Output::new("values", values, values_len)? };
        values.holding(found.len(), 3)?.fill(found.as_flattened());
        Ok(())
    })
}

/// Gives the number of values in the observation, observed or not. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_observation_count(
    observation: Option<&ObservationHandle>,
    out_count: Option<&mut MaybeUninit<i64>>,
) -> Status {
    let count = || Ok(required("observation", observation)?.0.dim() as i64);
    boundary(|| give("out_count", out_count, count))
}

/// Fills `ln_likelihood[n]` with the normalised log likelihood of each prediction in
/// `y[n][observables]`. A row with a NaN gives -infinity. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_observation_ln_likelihood(
    observation: Option<&ObservationHandle>,
    y: *const f64,
    y_len: i64,
    ln_likelihood: *mut f64,
    ln_likelihood_len: i64,
) -> Status {
    boundary(|| {
        let ObservationHandle(observation) = required("observation", observation)?;
        let y = unsafe { Input::new("y", y, y_len)? };
        let output = unsafe { Output::new("ln_likelihood", ln_likelihood, ln_likelihood_len)? };
        let predictions = y.rows(observation.dim())?;
        let output = output.holding(predictions.nrows(), 1)?;
        output.fill(&observation.ln_likelihoods(predictions)?);
        Ok(())
    })
}

/// Fills `gradient[n][observables]` with d ln L / d y for each prediction in `y[n][observables]`.
/// As the cotangent of a vector-Jacobian product, it gives the gradient of ln L by the parameters.
/// It is 0 for what was not observed, and NaN throughout a row with a NaN. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_observation_ln_likelihood_gradient(
    observation: Option<&ObservationHandle>,
    y: *const f64,
    y_len: i64,
    gradient: *mut f64,
    gradient_len: i64,
) -> Status {
    boundary(|| {
        let ObservationHandle(observation) = required("observation", observation)?;
        let y = unsafe { Input::new("y", y, y_len)? };
        let gradient = unsafe { Output::new("gradient", gradient, gradient_len)? };
        let predictions = y.rows(observation.dim())?;
        let gradient = gradient.holding(predictions.nrows(), observation.dim())?;
        gradient.fill(&observation.ln_likelihood_gradients(predictions)?);
        Ok(())
    })
}

/// Makes a second handle to the same observation, to be freed on its own. No data is copied.
/// Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_observation_copy(
    observation: Option<&ObservationHandle>,
    out_observation: Option<&mut MaybeUninit<Box<ObservationHandle>>>,
) -> Status {
    boundary(|| give_copy("observation", observation, out_observation))
}

/// Frees an observation. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_observation_free(observation: Option<Box<ObservationHandle>>) {
    drop(observation);
}
