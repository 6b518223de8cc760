//! Runs that call a model: a built-in one, or the host's.

use std::ffi::CString;
use std::ops::ControlFlow;

use libc::c_void;

use super::arguments::{Input, Output, Text, required};
use super::boundary::{Status, boundary};
use super::floating_point::{self, CallerEnvironment};
use super::model::ModelHandle;
use super::retrieval::{RetrievalHandle, kind_of, retrieval_at, retrieval_of};
use crate::{ModelCall, Response, Result, RetrievalProgress, Watcher};

/// A model's reply: it has filled its arrays.
pub const EXOFLOW_FINE: i32 = 0;
/// A model's reply: this point is unphysical, and has zero likelihood.
pub const EXOFLOW_REJECT: i32 = 1;
/// A model's reply: end the run with EXOFLOW_STOPPED. Any unknown reply means the same.
#[allow(dead_code, reason = "it is only for the header")]
pub const EXOFLOW_STOP: i32 = 2;

/// A host's model. For the point `theta[parameters]`, it fills `y[observables]`, the declared
/// `derived` values and, unless `kind` is EXOFLOW_VALUES, `slopes`. The first two arrive as NaN and
/// `slopes` as zeros. Without an observation, `y[0]` is ln L. It returns EXOFLOW_FINE,
/// EXOFLOW_REJECT or EXOFLOW_STOP. It runs under the caller's floating-point settings, and must
/// return: no longjmp, and no exception.
pub type ModelCallback = Option<
    unsafe extern "C" fn(
        user_data: *mut c_void,
        kind: i32,
        theta: *const f64,
        y: *mut f64,
        derived: *mut f64,
        slopes: *mut f64,
    ) -> i32,
>;

/// Called before each batch and at the end of a run, on the caller's thread and under its
/// floating-point settings, with what exoflow_retrieval_stage and exoflow_retrieval_progress would
/// give. It returns 0 to go on, or anything else to end the run with EXOFLOW_STOPPED. It must
/// return: no longjmp, and no exception.
pub type ProgressCallback = Option<
    unsafe extern "C" fn(
        user_data: *mut c_void,
        stage: Text<'_>,
        calls: i64,
        ess: f64,
        chi_squared: f64,
    ) -> i32,
>;

/// Calls a built-in model until the run has finished or spent its budget, on the `threads` of the
/// retrieval's config. The model names the columns and gives the derived values, and its
/// derivatives are used unless retrieval.derivatives is false. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_retrieval_run(
    retrieval: *mut RetrievalHandle,
    model: Option<&ModelHandle>,
) -> Status {
    unsafe { exoflow_retrieval_run_with_progress(retrieval, model, None, std::ptr::null_mut()) }
}

/// As exoflow_retrieval_run. `progress` and `user_data` may be null. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_retrieval_run_with_progress(
    retrieval: *mut RetrievalHandle,
    model: Option<&ModelHandle>,
    progress: ProgressCallback,
    user_data: *mut c_void,
) -> Status {
    boundary(|| {
        let mut retrieval = unsafe { retrieval_at(retrieval)? };
        let model = &*required("model", model)?.model;
        let mut watcher = unsafe { watcher_of(progress, user_data) };
        retrieval.run_watched(model, watcher.as_mut().map(|watch| watch as Watcher<'_>))
    })
}

/// Calls a host's model until the run has finished or spent its budget: on this thread, and one
/// point at a time, whatever `threads` is. Both callbacks get `user_data`. It and `progress` may be
/// null. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_retrieval_run_callback(
    retrieval: *mut RetrievalHandle,
    model: ModelCallback,
    progress: ProgressCallback,
    user_data: *mut c_void,
) -> Status {
    boundary(|| {
        let mut retrieval = unsafe { retrieval_at(retrieval)? };
        let model = unsafe { model_of(model, user_data)? };
        let mut watcher = unsafe { watcher_of(progress, user_data) };
        retrieval.run_callback(model, watcher.as_mut().map(|watch| watch as Watcher<'_>))
    })
}

/// As exoflow_retrieval_run_callback, for a model that is re-entrant: the config's `threads` call
/// it at once. Each but the caller's has a stack of 8 MiB. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_retrieval_run_reentrant(
    retrieval: *mut RetrievalHandle,
    model: ModelCallback,
    progress: ProgressCallback,
    user_data: *mut c_void,
) -> Status {
    boundary(|| {
        let mut retrieval = unsafe { retrieval_at(retrieval)? };
        let model = unsafe { model_of(model, user_data)? };
        let mut watcher = unsafe { watcher_of(progress, user_data) };
        retrieval.run_reentrant(model, watcher.as_mut().map(|watch| watch as Watcher<'_>))
    })
}

/// Checks the derivatives that were offered against central differences of `model`, with steps fit
/// for single precision. It answers EXOFLOW_NUMERICAL_ERROR, and names the worst column, if one is
/// off by more than 2 %. Either way it fills `errors[parameters]` with each column's relative
/// error. The point is `cube[parameters]` in the prior's unit cube. Either array may have a length
/// of 0, and the point is then near the centre. It calls the model 2 to 8 times a parameter, and
/// changes nothing in the run. `user_data` may be null. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_retrieval_check_derivatives(
    retrieval: Option<&RetrievalHandle>,
    model: ModelCallback,
    user_data: *mut c_void,
    cube: *const f64,
    cube_len: i64,
    errors: *mut f64,
    errors_len: i64,
) -> Status {
    boundary(|| {
        let retrieval = retrieval_of(retrieval)?;
        let model = unsafe { model_of(model, user_data)? };
        let cube = unsafe { Input::new("cube", cube, cube_len)? };
        let mut errors = unsafe { Output::new("errors", errors, errors_len)? };
        if errors.len() > 0 {
            errors = errors.holding(1, retrieval.parameters().len())?;
        }
        let check = retrieval.check_derivatives((cube.len() > 0).then(|| cube.slice()), model)?;
        errors.fill(&check.errors);
        check.verdict
    })
}

/// # Safety
/// `callback` must be safe to call with `user_data`, from every thread that uses the result.
pub(super) unsafe fn model_of(
    callback: ModelCallback,
    user_data: *mut c_void,
) -> Result<impl Fn(ModelCall<'_>) -> Response + Sync> {
    let callback = required("model", callback)?;
    // A pointer is not `Sync`. The library only ever hands it back.
    let address = user_data.expose_provenance();
    let host = CallerEnvironment::now();
    Ok(move |call: ModelCall<'_>| {
        let ModelCall { want, theta, y, derived, slopes } = call;
        let user_data = std::ptr::with_exposed_provenance_mut(address);
        let [y, derived, slopes] = [y, derived, slopes].map(<[f64]>::as_mut_ptr);
        let reply = host.call_back(|| unsafe {
            callback(user_data, kind_of(want), theta.as_ptr(), y, derived, slopes)
        });
        match reply {
            EXOFLOW_FINE => Response::Fine,
            EXOFLOW_REJECT => Response::Reject,
            _ => Response::Stop,
        }
    })
}

/// # Safety
/// `callback` must be safe to call with `user_data`.
unsafe fn watcher_of(
    callback: ProgressCallback,
    user_data: *mut c_void,
) -> Option<impl FnMut(RetrievalProgress) -> ControlFlow<()>> {
    let callback = callback?;
    Some(move |progress| {
        let RetrievalProgress { stage, calls, ess, chi_squared, .. } = progress;
        report(stage, |stage| unsafe { callback(user_data, stage, calls as i64, ess, chi_squared) })
    })
}

/// Calls a host's progress callback with the stage as C text. Any reply but 0 asks to stop.
pub(super) fn report(stage: &str, callback: impl FnOnce(Text<'_>) -> i32) -> ControlFlow<()> {
    let stage = CString::new(stage).unwrap_or_default();
    let reply = floating_point::call_back(|| callback(Some(stage.as_c_str().into())));
    if reply == 0 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
}
