//! Training sets that are simulated or kept in files, and flows from them.

use std::mem::MaybeUninit;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use libc::c_void;

use super::arguments::{Input, Output, Text, as_count, as_path, give, required};
use super::boundary::{Status, boundary};
use super::config::{ConfigHandle, or_default};
use super::flow::{FlowHandle, boxed};
use super::model::ModelHandle;
use super::prior::PriorHandle;
use super::retrieval_drivers::{ModelCallback, model_of, report};
use crate::flow::{Progress, Shard, Source, TrainingProgress};
use crate::numerics::memory;
use crate::{Error, ModelCall, Response, Result, Want};

const REPORT_INTERVAL: Duration = Duration::from_secs(1);

/// Called early in each stage, after each epoch, and about once a second in between: on the caller's
/// thread, and under its floating-point settings. `stage` is "simulating", "reading" or "training",
/// and `share_done` runs from 0 to 1 within it. The losses are those of the last finished `epoch`,
/// and 0 before the first. It returns 0 to go on. Anything else writes any checkpoint, and ends the
/// call with the best weights so far, or with EXOFLOW_STOPPED if there are none. It must return: no
/// longjmp, and no exception.
pub type TrainingCallback = Option<
    unsafe extern "C" fn(
        user_data: *mut c_void,
        stage: Text<'_>,
        share_done: f64,
        epoch: i64,
        training_loss: f64,
        validation_loss: f64,
    ) -> i32,
>;

/// Simulates part `shard`, from 0, of the `shards` equal parts of a training set, and writes it to
/// `path` atomically. The set is `training.simulations` points of the model's prior. It depends on
/// `training.seed`, and not on the number of parts or `threads`. `config`, `progress` and
/// `user_data` may be null. Since 0.2.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_model_simulate(
    model: Option<&ModelHandle>,
    config: Option<&ConfigHandle>,
    shard: i64,
    shards: i64,
    path: Text<'_>,
    progress: TrainingCallback,
    user_data: *mut c_void,
) -> Status {
    boundary(|| {
        let source = Source::Model(&*required("model", model)?.model);
        let (shard, path) = (shard_of(shard, shards)?, as_path("path", path)?);
        let watcher = &mut unsafe { watcher_of(progress, user_data) };
        or_default(config).trainer().simulate(source, shard, path, watcher)
    })
}

/// As exoflow_model_simulate, for a host's model over any prior. It is called as in
/// exoflow_retrieval_run_callback, for EXOFLOW_VALUES only, and with room for `observables` and
/// `derived` values. The latter are dropped. `[training]` names the columns. Both callbacks get
/// `user_data`. Since 0.2.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_prior_simulate(
    prior: Option<&PriorHandle>,
    model: ModelCallback,
    observables: i64,
    derived: i64,
    config: Option<&ConfigHandle>,
    shard: i64,
    shards: i64,
    path: Text<'_>,
    progress: TrainingCallback,
    user_data: *mut c_void,
) -> Status {
    boundary(|| {
        let model = &mut unsafe { function_of(model, derived, user_data)? };
        let source = source_of(prior, observables, model)?;
        let (shard, path) = (shard_of(shard, shards)?, as_path("path", path)?);
        let watcher = &mut unsafe { watcher_of(progress, user_data) };
        or_default(config).trainer().simulate(source, shard, path, watcher)
    })
}

/// Trains a flow on the files of `training.tables`: shards, text, NumPy or HDF5. They need not fit
/// in memory. `config` also gives `[network]` and `threads`. `progress` and `user_data` may be null.
/// Since 0.2.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_flow_train_on_tables(
    config: Option<&ConfigHandle>,
    progress: TrainingCallback,
    user_data: *mut c_void,
    out_flow: Option<&mut MaybeUninit<Box<FlowHandle>>>,
) -> Status {
    let train = || {
        let watcher = &mut unsafe { watcher_of(progress, user_data) };
        boxed(or_default(config).trainer().train_from(Source::Tables, watcher))
    };
    boundary(|| give("out_flow", out_flow, train))
}

/// As exoflow_flow_train_predictive, on the files of `training.tables`. Since 0.2.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_flow_train_predictive_on_tables(
    config: Option<&ConfigHandle>,
    progress: TrainingCallback,
    user_data: *mut c_void,
    out_flow: Option<&mut MaybeUninit<Box<FlowHandle>>>,
) -> Status {
    let train = || {
        let watcher = &mut unsafe { watcher_of(progress, user_data) };
        boxed(or_default(config).trainer().train_predictive_from(Source::Tables, watcher))
    };
    boundary(|| give("out_flow", out_flow, train))
}

/// Trains a flow on the set that exoflow_prior_simulate would write, and keeps none of it. So for a
/// slow model, write shards instead. `config`, `progress` and `user_data` may be null. Since 0.2.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_flow_train_on_callback(
    prior: Option<&PriorHandle>,
    model: ModelCallback,
    observables: i64,
    derived: i64,
    config: Option<&ConfigHandle>,
    progress: TrainingCallback,
    user_data: *mut c_void,
    out_flow: Option<&mut MaybeUninit<Box<FlowHandle>>>,
) -> Status {
    let train = || {
        let model = &mut unsafe { function_of(model, derived, user_data)? };
        let source = source_of(prior, observables, model)?;
        let watcher = &mut unsafe { watcher_of(progress, user_data) };
        boxed(or_default(config).trainer().train_from(source, watcher))
    };
    boundary(|| give("out_flow", out_flow, train))
}

/// Turns exact `y[n][observables]` into `condition[n][conditions]`, with error bars and noise drawn
/// as in the flow's training: held-out rows for exoflow_flow_calibrate. For a flow of exact
/// observables it copies them. Since 0.2.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_flow_measure(
    flow: Option<&FlowHandle>,
    y: *const f64,
    y_len: i64,
    seed: i64,
    condition: *mut f64,
    condition_len: i64,
) -> Status {
    boundary(|| {
        let flow = &required("flow", flow)?.0;
        let y = unsafe { Input::new("y", y, y_len)? };
        let y = y.rows(flow.description().observables.len())?;
        let condition = unsafe { Output::new("condition", condition, condition_len)? };
        let condition = condition.holding(y.nrows(), flow.description().condition_len())?;
        condition.fill(&flow.measure(y, seed.cast_unsigned())?);
        Ok(())
    })
}

fn shard_of(shard: i64, shards: i64) -> Result<Shard> {
    Ok(Shard { index: as_count("shard", shard)?, count: as_count("shards", shards)? })
}

fn source_of<'a>(
    prior: Option<&'a PriorHandle>,
    observables: i64,
    model: crate::flow::Function<'a>,
) -> Result<Source<'a>> {
    let prior = &required("prior", prior)?.0;
    Ok(Source::Function { prior, observables: as_count("observables", observables)?, model })
}

/// # Safety
/// `callback` must be safe to call with `user_data`.
unsafe fn function_of(
    callback: ModelCallback,
    derived: i64,
    user_data: *mut c_void,
) -> Result<impl FnMut(&[f64], &mut [f64]) -> Result<()>> {
    let model = unsafe { model_of(callback, user_data)? };
    let mut derived = memory::filled(as_count("derived", derived)?, f64::NAN, "derived values")?;
    Ok(move |theta: &[f64], y: &mut [f64]| {
        let (want, derived) = (Want::Values, &mut derived[..]);
        match model(ModelCall { want, theta, y: &mut *y, derived, slopes: &mut [] }) {
            Response::Fine => {}
            Response::Reject | Response::Unsolved(_) => y.fill(f64::NAN),
            Response::Stop => return Err(Error::Stopped("the model asked to stop".into())),
        }
        Ok(())
    })
}

/// # Safety
/// `callback` must be safe to call with `user_data`.
unsafe fn watcher_of(
    callback: TrainingCallback,
    user_data: *mut c_void,
) -> impl FnMut(TrainingProgress) -> ControlFlow<()> {
    let mut last = ("", Instant::now());
    move |now| {
        let is_due = now.ends_epoch || now.stage != last.0 || last.1.elapsed() >= REPORT_INTERVAL;
        let Some(callback) = callback.filter(|_| is_due) else { return ControlFlow::Continue(()) };
        last = (now.stage, Instant::now());
        // NaN would trap in a host that compares it.
        let none = Progress { epoch: 0, training_loss: 0.0, validation_loss: 0.0 };
        let Progress { epoch, training_loss, validation_loss } = now.last_epoch.unwrap_or(none);
        report(now.stage, |stage| unsafe {
            callback(user_data, stage, now.share_done, epoch as i64, training_loss, validation_loss)
        })
    }
}
