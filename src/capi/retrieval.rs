//! The retrieval handle: how it is set up, and what it reports.

use std::mem::MaybeUninit;
use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};

use libc::c_char;

use super::arguments::{Text, as_count, as_index, as_str, give, give_pair, give_text, required};
use super::boundary::{Status, boundary, boundary_without_floats};
use super::config::{ConfigHandle, or_default};
use super::flow::{FlowHandle, boxed};
use super::library::{EXOFLOW_DERIVED, EXOFLOW_OBSERVABLES, EXOFLOW_PARAMETERS};
use super::observation::ObservationHandle;
use super::posterior::{PosteriorHandle, recorded};
use super::prior::PriorHandle;
use crate::error::ensure;
use crate::{
    Config, Error, Estimate, Observation, Quantity, Result, Retrieval, Strides, Tally, Want,
};

/// A kind of model call: it gives y and the derived values.
pub const EXOFLOW_VALUES: i32 = 0;
/// A kind of model call: it also gives the gradient of ln L by theta.
pub const EXOFLOW_GRADIENTS: i32 = 1;
/// A kind of model call: it also gives the Jacobian of y by theta.
pub const EXOFLOW_JACOBIANS: i32 = 2;

/// A run that finds the posterior and the evidence of any model; docs/retrieval.md is its manual.
/// It takes one call at a time: a second, from another thread or from one of its callbacks, is
/// refused. It starts at the first ask, batch or run, and what it is to know of a host's model
/// must be declared before.
pub struct RetrievalHandle {
    retrieval: Mutex<Retrieval>,
    /// For its posteriors to record. It is locked only while `retrieval` is.
    config: Mutex<Config>,
}

fn config_of(handle: Option<&RetrievalHandle>) -> Result<MutexGuard<'_, Config>> {
    Ok(required("retrieval", handle)?.config.lock().unwrap_or_else(PoisonError::into_inner))
}

/// The header must show which calls change a retrieval, but a `&mut` would promise that no callback
/// or other thread holds the handle too. So those calls take a raw pointer.
///
/// # Safety
/// `handle` must be null or live.
pub(super) unsafe fn retrieval_at<'a>(
    handle: *mut RetrievalHandle,
) -> Result<MutexGuard<'a, Retrieval>> {
    // SAFETY: the caller's promise.
    retrieval_of(unsafe { handle.as_ref() })
}

pub(super) fn retrieval_of(handle: Option<&RetrievalHandle>) -> Result<MutexGuard<'_, Retrieval>> {
    match required("retrieval", handle)?.retrieval.try_lock() {
        Ok(retrieval) => Ok(retrieval),
        Err(TryLockError::Poisoned(poisoned)) => Ok(poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => Err(Error::Argument(
            "retrieval is in the middle of another call; use it from one thread at a time, and not \
             from its callbacks"
                .into(),
        )),
    }
}

pub(super) fn kind_of(want: Want) -> i32 {
    match want {
        Want::Values => EXOFLOW_VALUES,
        Want::Gradients => EXOFLOW_GRADIENTS,
        Want::Jacobians => EXOFLOW_JACOBIANS,
    }
}

fn as_want(kind: i32) -> Result<Want> {
    let mut wants = [Want::Values, Want::Gradients, Want::Jacobians].into_iter();
    wants.find(|&want| kind_of(want) == kind).ok_or_else(|| {
        Error::Argument(format!(
            "kind is {kind}; give EXOFLOW_VALUES, EXOFLOW_GRADIENTS or EXOFLOW_JACOBIANS"
        ))
    })
}

/// Makes a retrieval of at most 1024 parameters. `config` gives `[retrieval]` and `threads`, and
/// may be null. With a null `observation`, since 0.3, the host tells ln L itself: a point's y is
/// that one value, which rejects the point if it is NaN or -infinity, and is an
/// EXOFLOW_NUMERICAL_ERROR if it is +infinity. A checkpoint is not touched here. It is resumed at the
/// first ask or run, if its prior, data, model, model_id, seed and method match. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_retrieval_new(
    prior: Option<&PriorHandle>,
    observation: Option<&ObservationHandle>,
    config: Option<&ConfigHandle>,
    out_retrieval: Option<&mut MaybeUninit<Box<RetrievalHandle>>>,
) -> Status {
    let build = || {
        let PriorHandle(prior) = required("prior", prior)?;
        let config = or_default(config);
        let (prior, options, threads) = (prior.clone(), config.retrieval(), config.threads());
        let retrieval = match observation {
            Some(ObservationHandle(data)) => {
                Retrieval::new(prior, Observation::clone(data), options, threads)
            }
            None => Retrieval::of_likelihood(prior, options, threads),
        }?;
        Ok(Box::new(RetrievalHandle {
            retrieval: retrieval.into(),
            config: config.into_owned().into(),
        }))
    };
    boundary(|| give("out_retrieval", out_retrieval, build))
}

/// Declares that the host's model gives `count` derived values with each point, at most 100000.
/// The posterior carries them after the parameters. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_retrieval_set_derived_count(
    retrieval: *mut RetrievalHandle,
    count: i64,
) -> Status {
    boundary(|| unsafe { retrieval_at(retrieval)? }.set_derived_count(as_count("count", count)?))
}

/// Names a column of EXOFLOW_PARAMETERS or EXOFLOW_DERIVED. They are otherwise theta_0, theta_1,
/// ... and derived_0, derived_1, ... `unit` may be null. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_retrieval_set_name(
    retrieval: *mut RetrievalHandle,
    group: i32,
    index: i64,
    name: Text<'_>,
    unit: Text<'_>,
) -> Status {
    boundary(|| {
        let mut retrieval = unsafe { retrieval_at(retrieval)? };
        let columns = match group {
            EXOFLOW_PARAMETERS => retrieval.parameters_mut(),
            EXOFLOW_DERIVED => retrieval.derived_mut(),
            _ => Err(Error::Argument(format!(
                "group is {group}; give EXOFLOW_PARAMETERS or EXOFLOW_DERIVED"
            ))),
        }?;
        let name = as_str("name", name)?;
        ensure!(!name.is_empty(), Argument, "name is empty; give one");
        let unit = if unit.is_some() { as_str("unit", unit)? } else { "" };
        columns[as_index("index", index, columns.len())?] = Quantity::new(name, unit);
        Ok(())
    })
}

/// Declares that the host can give Jacobians, with d `y[i]` / d `theta[j]` at
/// `slopes[i * observable_stride + j * parameter_stride]`. For C's `k[observables][parameters]`, as
/// exoflow_model_jacobian fills it, the strides are (parameters, 1). For Fortran's k(my, mx), they
/// are (1, my). An approximate Jacobian costs calls, and not correctness. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_retrieval_offer_jacobians(
    retrieval: *mut RetrievalHandle,
    observable_stride: i64,
    parameter_stride: i64,
) -> Status {
    boundary(|| {
        let observable = as_count("observable_stride", observable_stride)?;
        let parameter = as_count("parameter_stride", parameter_stride)?;
        unsafe { retrieval_at(retrieval)? }.offer_jacobians(Strides { observable, parameter })
    })
}

/// Declares that the host can give `slopes[parameters]`, the gradient of ln L by theta. That is
/// its model's vector-Jacobian product with what exoflow_observation_ln_likelihood_gradient gives
/// for y. A host that offers only Jacobians is never asked for gradients. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_retrieval_offer_gradients(
    retrieval: *mut RetrievalHandle,
) -> Status {
    boundary(|| unsafe { retrieval_at(retrieval)? }.offer_gradients())
}

/// Raises retrieval.target_ess and retrieval.max_model_calls; 0 keeps one. The next ask or run
/// goes on, even if the run had finished, and repeats no evaluation. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_retrieval_extend(
    retrieval: *mut RetrievalHandle,
    target_ess: i64,
    max_model_calls: i64,
) -> Status {
    boundary(|| {
        let unless_zero = |name, value| as_count(name, value).map(|n| (n > 0).then_some(n));
        let target_ess = unless_zero("target_ess", target_ess)?;
        let max_model_calls = unless_zero("max_model_calls", max_model_calls)?;
        let handle = unsafe { retrieval.as_ref() };
        let mut retrieval = retrieval_of(handle)?;
        retrieval.extend(target_ess, max_model_calls)?;
        for (key, limit) in [("target_ess", target_ess), ("max_model_calls", max_model_calls)] {
            if let Some(limit) = limit {
                config_of(handle)?.update(&format!("retrieval.{key} = {limit}"))?;
            }
        }
        Ok(())
    })
}

/// Gives the number of values that one point has in a group: EXOFLOW_PARAMETERS,
/// EXOFLOW_OBSERVABLES or EXOFLOW_DERIVED. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_retrieval_count(
    retrieval: Option<&RetrievalHandle>,
    group: i32,
    out_count: Option<&mut MaybeUninit<i64>>,
) -> Status {
    let count = || {
        let retrieval = retrieval_of(retrieval)?;
        match group {
            EXOFLOW_PARAMETERS => Ok(retrieval.parameters().len() as i64),
            EXOFLOW_OBSERVABLES => Ok(retrieval.observables() as i64),
            EXOFLOW_DERIVED => Ok(retrieval.derived().len() as i64),
            _ => Err(Error::Argument(format!(
                "group is {group}; a retrieval has EXOFLOW_PARAMETERS, EXOFLOW_OBSERVABLES and \
                 EXOFLOW_DERIVED"
            ))),
        }
    };
    boundary_without_floats(|| give("out_count", out_count, count))
}

/// Gives the length of one point's `slopes` in a kind of call, with the gaps that its strides
/// leave. It is 0 for EXOFLOW_VALUES, and for a kind that was not offered. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_retrieval_slopes_len(
    retrieval: Option<&RetrievalHandle>,
    kind: i32,
    out_len: Option<&mut MaybeUninit<i64>>,
) -> Status {
    let len = || Ok(retrieval_of(retrieval)?.slopes_len(as_want(kind)?) as i64);
    boundary_without_floats(|| give("out_len", out_len, len))
}

/// Gives the number of answered calls of one kind, with those from before a restart. Each call is
/// of just one kind, so the three add up to all. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_retrieval_calls(
    retrieval: Option<&RetrievalHandle>,
    kind: i32,
    out_count: Option<&mut MaybeUninit<i64>>,
) -> Status {
    let count = || {
        let Tally { calls, gradients, jacobians, .. } = retrieval_of(retrieval)?.tally();
        let count = match as_want(kind)? {
            Want::Values => calls - gradients - jacobians,
            Want::Gradients => gradients,
            Want::Jacobians => jacobians,
        };
        Ok(count as i64)
    };
    boundary(|| give("out_count", out_count, count))
}

/// Gives the number of calls whose point was rejected or skipped. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_retrieval_rejected(
    retrieval: Option<&RetrievalHandle>,
    out_count: Option<&mut MaybeUninit<i64>>,
) -> Status {
    let count = || Ok(retrieval_of(retrieval)?.tally().rejected as i64);
    boundary(|| give("out_count", out_count, count))
}

/// Gives the share of the prior that the model does not reject, and its standard error. Only the
/// scalar method estimates it; the others answer EXOFLOW_UNAVAILABLE. Since 0.3.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_retrieval_accepted_share(
    retrieval: Option<&RetrievalHandle>,
    out_share: Option<&mut MaybeUninit<f64>>,
    out_error: Option<&mut MaybeUninit<f64>>,
) -> Status {
    boundary(|| {
        let Estimate { value, error } = retrieval_of(retrieval)?.accepted_share()?;
        give_pair(["out_share", "out_error"], [out_share, out_error], [value, error])
    })
}

/// Gives the calls, the effective sample size and the least chi squared after the last whole
/// batch. Before the first, they are 0, 0 and +infinity. Without an observation, chi squared is
/// -2 ln L. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_retrieval_progress(
    retrieval: Option<&RetrievalHandle>,
    out_calls: Option<&mut MaybeUninit<i64>>,
    out_ess: Option<&mut MaybeUninit<f64>>,
    out_chi_squared: Option<&mut MaybeUninit<f64>>,
) -> Status {
    boundary(|| {
        give("out_calls", out_calls, || {
            let progress = retrieval_of(retrieval)?.progress();
            let values = [progress.ess, progress.chi_squared];
            give_pair(["out_ess", "out_chi_squared"], [out_ess, out_chi_squared], values)?;
            Ok(progress.calls as i64)
        })
    })
}

/// Gives a few words on what the engine is doing, as text for people. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_retrieval_stage(
    retrieval: Option<&RetrievalHandle>,
    buffer: *mut c_char,
    buffer_len: i64,
    out_len: Option<&mut MaybeUninit<i64>>,
) -> Status {
    boundary(|| {
        let stage = retrieval_of(retrieval)?.progress().stage;
        unsafe { give_text(stage, buffer, buffer_len, out_len) }
    })
}

/// Gives the result so far. Its verdict is EXOFLOW_NOT_CONVERGED if the run has not finished, or
/// has spent its budget. Before the first whole batch, it answers EXOFLOW_UNAVAILABLE. With a
/// fitted error inflation, the last column is error_inflation. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_retrieval_posterior(
    retrieval: Option<&RetrievalHandle>,
    out_posterior: Option<&mut MaybeUninit<Box<PosteriorHandle>>>,
) -> Status {
    let posterior = || {
        let locked = retrieval_of(retrieval)?;
        Ok(recorded(locked.posterior()?, &*config_of(retrieval)?))
    };
    boundary(|| give("out_posterior", out_posterior, posterior))
}

/// Gives the flow that a retrieval with method = "variational" has fitted, to sample, save, or ask
/// for its bounds. It has no condition. Its draws are the approximation, without the weights that
/// correct the posterior. EXOFLOW_UNAVAILABLE for another method, before the fit has ended, and for
/// a prior with a host's transform. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_retrieval_flow(
    retrieval: Option<&RetrievalHandle>,
    out_flow: Option<&mut MaybeUninit<Box<FlowHandle>>>,
) -> Status {
    boundary(|| give("out_flow", out_flow, || boxed(retrieval_of(retrieval)?.flow())))
}

/// Frees a retrieval, and lets go of its checkpoint. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_retrieval_free(retrieval: Option<Box<RetrievalHandle>>) {
    drop(retrieval);
}
