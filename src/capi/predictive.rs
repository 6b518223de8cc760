//! Noisy observations for a flow that was trained on exact observables.

use std::mem::MaybeUninit;

use libc::c_void;

use super::arguments::{Input, give, give_pair, required};
use super::boundary::{Status, boundary};
use super::config::{ConfigHandle, or_default};
use super::flow::{FlowHandle, boxed};
use super::model::ModelHandle;
use super::observation::ObservationHandle;
use super::posterior::{PosteriorHandle, posterior_of, recorded};
use super::training::{EpochCallback, reporter, split_rows};

/// Fits p(y), the density of the observables under the prior, to the `y[count][observables]` of a
/// training table. A flow that was trained on that table needs it for a noisy observation: save it
/// and name its file in `retrieval.predictive`, or see exoflow_flow_posterior_with_predictive.
/// `config` gives `[network]`, `[training]` and `threads`, and may be the one that trained that
/// flow. `config`, `progress` and `user_data` may be null. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_flow_train_predictive(
    config: Option<&ConfigHandle>,
    y: *const f64,
    y_len: i64,
    count: i64,
    progress: EpochCallback,
    user_data: *mut c_void,
    out_flow: Option<&mut MaybeUninit<Box<FlowHandle>>>,
) -> Status {
    let train = || {
        let y = unsafe { Input::new("y", y, y_len)? };
        let y = split_rows("y", &y, count)?;
        let progress = unsafe { reporter(progress, user_data) };
        boxed(or_default(config).trainer().train_predictive(y, progress))
    };
    boundary(|| give("out_flow", out_flow, train))
}

/// As exoflow_flow_train_predictive, on `training.simulations` points of a model's prior, less
/// those that it rejects. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_flow_train_predictive_on_model(
    model: Option<&ModelHandle>,
    config: Option<&ConfigHandle>,
    progress: EpochCallback,
    user_data: *mut c_void,
    out_flow: Option<&mut MaybeUninit<Box<FlowHandle>>>,
) -> Status {
    let train = || {
        let model = &*required("model", model)?.model;
        let progress = unsafe { reporter(progress, user_data) };
        boxed(or_default(config).trainer().train_predictive_on_model(model, progress))
    };
    boundary(|| give("out_flow", out_flow, train))
}

/// As exoflow_flow_posterior for a flow that was trained on exact observables, with its p(y) given
/// as `predictive` and not as a file. `model` and `config` may be null. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_flow_posterior_with_predictive(
    flow: Option<&FlowHandle>,
    predictive: Option<&FlowHandle>,
    observation: Option<&ObservationHandle>,
    model: Option<&ModelHandle>,
    config: Option<&ConfigHandle>,
    out_posterior: Option<&mut MaybeUninit<Box<PosteriorHandle>>>,
) -> Status {
    let draw = || {
        let config = or_default(config);
        let posterior = required("flow", flow)?.0.posterior_with_predictive(
            &required("predictive", predictive)?.0,
            &required("observation", observation)?.0,
            model.map(|handle| &*handle.model),
            config.retrieval(),
            config.threads(),
        )?;
        Ok(recorded(posterior, &config))
    };
    boundary(|| give("out_posterior", out_posterior, draw))
}

/// Gives two shares from 0 to 1: of the observables that were drawn from the error bars, those
/// outside the training range; and of the network's draws for the rest, by weight, those outside
/// the prior or that range. EXOFLOW_UNAVAILABLE unless the posterior came from a flow that was
/// trained on exact observables. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_posterior_leakage(
    posterior: Option<&PosteriorHandle>,
    out_observables: Option<&mut MaybeUninit<f64>>,
    out_parameters: Option<&mut MaybeUninit<f64>>,
) -> Status {
    boundary(|| {
        let leakage = posterior_of(posterior)?.leakage()?;
        give_pair(
            ["out_observables", "out_parameters"],
            [out_observables, out_parameters],
            [leakage.observables, leakage.parameters],
        )
    })
}
