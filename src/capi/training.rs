//! Training new flows.

use std::mem::MaybeUninit;
use std::ops::ControlFlow;

use libc::c_void;
use ndarray::ArrayView2;

use super::arguments::{Input, give, required};
use super::boundary::{Status, boundary};
use super::config::{ConfigHandle, or_default};
use super::floating_point;
use super::flow::{FlowHandle, boxed};
use super::model::ModelHandle;
use crate::error::{Result, ensure};
use crate::flow::Progress;

/// Called after each epoch of training, on the caller's thread and under its floating-point
/// settings. It returns 0 to go on, or anything else to end with the best weights so far. It must
/// return: no longjmp, and no exception.
pub type EpochCallback = Option<
    unsafe extern "C" fn(
        user_data: *mut c_void,
        epoch: i64,
        training_loss: f64,
        validation_loss: f64,
    ) -> i32,
>;

/// Trains a flow on `theta[count][parameters]`, conditioned on `y[count][observables]`: as it is,
/// unless `[training]` asks for noise. A `y_len` of 0 gives a flow with no condition. `config`
/// gives `[network]`, `[training]` and `threads`. `config`, `progress` and `user_data` may be null.
/// Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_flow_train(
    config: Option<&ConfigHandle>,
    theta: *const f64,
    theta_len: i64,
    y: *const f64,
    y_len: i64,
    count: i64,
    progress: EpochCallback,
    user_data: *mut c_void,
    out_flow: Option<&mut MaybeUninit<Box<FlowHandle>>>,
) -> Status {
    let train = || {
        let theta = unsafe { Input::new("theta", theta, theta_len)? };
        let y = unsafe { Input::new("y", y, y_len)? };
        let (theta, y) = (split_rows("theta", &theta, count)?, split_rows("y", &y, count)?);
        let progress = unsafe { reporter(progress, user_data) };
        boxed(or_default(config).trainer().train(theta, y, progress))
    };
    boundary(|| give("out_flow", out_flow, train))
}

/// Simulates a model over its prior, and trains a flow on noisy measurements of the results, for
/// exoflow_flow_posterior, or on the results themselves if `training.conditions` is "exact".
/// `config` gives `[network]`, `[training]` and `threads`. `config`, `progress` and `user_data` may
/// be null. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_flow_train_on_model(
    model: Option<&ModelHandle>,
    config: Option<&ConfigHandle>,
    progress: EpochCallback,
    user_data: *mut c_void,
    out_flow: Option<&mut MaybeUninit<Box<FlowHandle>>>,
) -> Status {
    let train = || {
        let model = &*required("model", model)?.model;
        let progress = unsafe { reporter(progress, user_data) };
        boxed(or_default(config).trainer().train_on_model(model, progress))
    };
    boundary(|| give("out_flow", out_flow, train))
}

pub(super) fn split_rows<'a>(
    name: &str,
    array: &'a Input<f64>,
    count: i64,
) -> Result<ArrayView2<'a, f64>> {
    let (len, rows) = (array.len(), usize::try_from(count).unwrap_or(0));
    ensure!(
        rows > 0 && len.is_multiple_of(rows),
        Argument,
        "count is {count} and {name} has {len} elements; count must be the number of rows"
    );
    Ok(ArrayView2::from_shape((rows, len / rows), array.slice())?)
}

/// # Safety
/// `callback` must be safe to call with `user_data`.
pub(super) unsafe fn reporter(
    callback: EpochCallback,
    user_data: *mut c_void,
) -> impl FnMut(Progress) -> ControlFlow<()> {
    move |progress| {
        let Progress { epoch, training_loss, validation_loss } = progress;
        let reply = callback.map_or(0, |callback| {
            floating_point::call_back(|| unsafe {
                callback(user_data, epoch as i64, training_loss, validation_loss)
            })
        });
        if reply == 0 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }
}
