//! The flow handle.

use std::mem::MaybeUninit;
use std::sync::Arc;

use libc::{c_char, c_void};
use ndarray::ArrayView2;

use super::arguments::{
    Input, Output, Text, as_index, as_path, as_str, give, give_copy, give_pair, give_text, required,
};
use super::boundary::{Status, boundary};
use super::config::{ConfigHandle, or_default};
use super::library::{EXOFLOW_CONDITIONS, EXOFLOW_OBSERVABLES, EXOFLOW_PARAMETERS};
use super::model::ModelHandle;
use super::observation::ObservationHandle;
use super::posterior::{PosteriorHandle, recorded};
use crate::flow::{Processors, Transformed};
use crate::{Error, Flow, Quantity, Result};

/// A trained conditional invertible network, with its names, units, preprocessing and training
/// range. It takes and gives values in the user's units.
///
/// A `condition` holds one condition for all points, or one for each. For a flow that was trained
/// on a model, such as "interior", a condition is the measured observables and then their sigmas.
/// For one that was trained on arrays, it is a row of y.
#[derive(Clone)]
pub struct FlowHandle(pub(super) Arc<Flow>);

pub(super) fn boxed(flow: Result<Flow>) -> Result<Box<FlowHandle>> {
    Ok(Box::new(FlowHandle(flow?.into())))
}

fn flow_of(handle: Option<&FlowHandle>) -> Result<&Flow> {
    Ok(&required("flow", handle)?.0)
}

fn count_of(flow: Option<&FlowHandle>, group: i32) -> Result<usize> {
    let description = flow_of(flow)?.description();
    match group {
        EXOFLOW_PARAMETERS => Ok(description.parameters.len()),
        EXOFLOW_OBSERVABLES => Ok(description.observables.len()),
        EXOFLOW_CONDITIONS => Ok(description.condition_len()),
        _ => Err(Error::Argument(format!(
            "group is {group}; a flow has EXOFLOW_PARAMETERS, EXOFLOW_OBSERVABLES and \
             EXOFLOW_CONDITIONS"
        ))),
    }
}

fn column_of(flow: Option<&FlowHandle>, group: i32, index: i64) -> Result<Quantity> {
    let index = as_index("index", index, count_of(flow, group)?)?;
    let description = flow_of(flow)?.description();
    Ok(match group {
        EXOFLOW_PARAMETERS => description.parameters[index].clone(),
        // A condition starts with the observables.
        _ => description.condition_column(index),
    })
}

/// Loads a network that comes with the library. There is one, "interior". Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_flow_builtin(
    name: Text<'_>,
    out_flow: Option<&mut MaybeUninit<Box<FlowHandle>>>,
) -> Status {
    boundary(|| give("out_flow", out_flow, || boxed(Flow::builtin(as_str("name", name)?))))
}

/// Loads a weight file. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_flow_load(
    path: Text<'_>,
    out_flow: Option<&mut MaybeUninit<Box<FlowHandle>>>,
) -> Status {
    boundary(|| give("out_flow", out_flow, || boxed(Flow::load(as_path("path", path)?))))
}

/// Loads the contents of a weight file from memory, as after one rank has read and broadcast it.
/// The bytes are copied. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_flow_from_bytes(
    bytes: *const c_void,
    bytes_len: i64,
    out_flow: Option<&mut MaybeUninit<Box<FlowHandle>>>,
) -> Status {
    let load = || {
        let bytes = unsafe { Input::new("bytes", bytes.cast::<u8>(), bytes_len)? };
        boxed(Flow::from_bytes(bytes.slice()))
    };
    boundary(|| give("out_flow", out_flow, load))
}

/// Imports a flow that FrEIA or zuko trained, from a .pt or safetensors file. Reading executes
/// nothing. A file that export_flow wrote needs no settings, and is checked against the rows in it.
/// For a bare state_dict, `[import]` in `config` states what the weights do not record, and the
/// error shows any lines that are missing. `config` may be null. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_flow_import(
    path: Text<'_>,
    config: Option<&ConfigHandle>,
    out_flow: Option<&mut MaybeUninit<Box<FlowHandle>>>,
) -> Status {
    let import = || boxed(Flow::import(as_path("path", path)?, or_default(config).import()));
    boundary(|| give("out_flow", out_flow, import))
}

/// Writes a weight file. A file at `path` is replaced whole, or not at all. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_flow_save(flow: Option<&FlowHandle>, path: Text<'_>) -> Status {
    boundary(|| flow_of(flow)?.save(as_path("path", path)?))
}

/// Gives the number of columns in a group: EXOFLOW_PARAMETERS, EXOFLOW_OBSERVABLES or
/// EXOFLOW_CONDITIONS. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_flow_count(
    flow: Option<&FlowHandle>,
    group: i32,
    out_count: Option<&mut MaybeUninit<i64>>,
) -> Status {
    boundary(|| give("out_count", out_count, || Ok(count_of(flow, group)? as i64)))
}

/// Gives the name of a group's column, as text. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_flow_name(
    flow: Option<&FlowHandle>,
    group: i32,
    index: i64,
    buffer: *mut c_char,
    buffer_len: i64,
    out_len: Option<&mut MaybeUninit<i64>>,
) -> Status {
    boundary(|| {
        let quantity = column_of(flow, group, index)?;
        unsafe { give_text(&quantity.name, buffer, buffer_len, out_len) }
    })
}

/// Gives the unit of a group's column, as text. It is empty for a pure number. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_flow_unit(
    flow: Option<&FlowHandle>,
    group: i32,
    index: i64,
    buffer: *mut c_char,
    buffer_len: i64,
    out_len: Option<&mut MaybeUninit<i64>>,
) -> Status {
    boundary(|| {
        let quantity = column_of(flow, group, index)?;
        unsafe { give_text(&quantity.unit, buffer, buffer_len, out_len) }
    })
}

/// Gives the training range of a column of EXOFLOW_PARAMETERS or EXOFLOW_OBSERVABLES. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_flow_range(
    flow: Option<&FlowHandle>,
    group: i32,
    index: i64,
    out_lower: Option<&mut MaybeUninit<f64>>,
    out_upper: Option<&mut MaybeUninit<f64>>,
) -> Status {
    boundary(|| {
        let description = flow_of(flow)?.description();
        let ranges = match group {
            EXOFLOW_PARAMETERS => &description.parameter_ranges,
            EXOFLOW_OBSERVABLES => &description.observable_ranges,
            _ => {
                return Err(Error::Argument(format!(
                    "group is {group}; only EXOFLOW_PARAMETERS and EXOFLOW_OBSERVABLES have ranges"
                )));
            }
        };
        let range = ranges[as_index("index", index, ranges.len())?];
        give_pair(["out_lower", "out_upper"], [out_lower, out_upper], range)
    })
}

/// Gives all that the weight file says of the flow, as JSON text: its prior, its noise, the model
/// settings that it was trained for, and how it was trained. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_flow_description(
    flow: Option<&FlowHandle>,
    buffer: *mut c_char,
    buffer_len: i64,
    out_len: Option<&mut MaybeUninit<i64>>,
) -> Status {
    boundary(|| {
        let json = serde_json::to_string_pretty(flow_of(flow)?.description());
        let json = json.map_err(|cause| Error::Internal(cause.to_string()))?;
        unsafe { give_text(&json, buffer, buffer_len, out_len) }
    })
}

/// Draws the posterior of an observation.
///
/// With a model, the draws are corrected by importance sampling, and carry ln Z, the ELBO and the
/// derived columns. With a null model they are the network's own, are marked as unverified, and
/// need independent, symmetric errors. A doubtful result is not an error: read its verdict.
///
/// A flow that was trained on exact observables takes errors of any kind, and needs their density
/// p(y): see exoflow_flow_train_predictive. It then gives ln Z even with a null model, and no ELBO.
///
/// `config` gives `[retrieval]` and `threads`, and may be null. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_flow_posterior(
    flow: Option<&FlowHandle>,
    observation: Option<&ObservationHandle>,
    model: Option<&ModelHandle>,
    config: Option<&ConfigHandle>,
    out_posterior: Option<&mut MaybeUninit<Box<PosteriorHandle>>>,
) -> Status {
    let draw = || {
        let flow = flow_of(flow)?;
        let ObservationHandle(observation) = required("observation", observation)?;
        let model = model.map(|handle| &*handle.model);
        let config = or_default(config);
        let posterior = flow.posterior(observation, model, config.retrieval(), config.threads())?;
        Ok(recorded(posterior, &config))
    };
    boundary(|| give("out_posterior", out_posterior, draw))
}

/// Fills `theta[n][parameters]` with the network's own draws, for any n. Nothing checks them or
/// their condition's range; exoflow_flow_posterior does. `config` gives `device` and `threads`, and
/// may be null. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_flow_sample(
    flow: Option<&FlowHandle>,
    config: Option<&ConfigHandle>,
    condition: *const f64,
    condition_len: i64,
    seed: i64,
    theta: *mut f64,
    theta_len: i64,
) -> Status {
    boundary(|| {
        let call = unsafe { Call::new(flow, config, condition, condition_len)? };
        let theta = unsafe { Output::new("theta", theta, theta_len)? };
        let count = theta.count_rows(call.dim())?;
        theta.fill(&call.flow.sample(
            count,
            call.conditions()?,
            seed.cast_unsigned(),
            call.processors,
        )?);
        Ok(())
    })
}

/// Fills `lower[dim]` and `upper[dim]` with a box around the flow's draws, as a narrower prior for
/// another sampler or for exoflow_prior_uniform. Each side holds the central 99.8 % of the draws,
/// is widened at both ends by `margin` times its width, and is cut to the flow's prior. A margin of
/// 0.5 allows for a flow that is too narrow, and none for a mode that it lacks. `condition` is one
/// condition, which is empty for the flow of a variational retrieval. `config` gives `device` and
/// `threads`, and may be null. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_flow_bounds(
    flow: Option<&FlowHandle>,
    config: Option<&ConfigHandle>,
    condition: *const f64,
    condition_len: i64,
    margin: f64,
    lower: *mut f64,
    upper: *mut f64,
    dim: i64,
) -> Status {
    boundary(|| {
        let call = unsafe { Call::new(flow, config, condition, condition_len)? };
        let lower = unsafe { Output::new("lower", lower, dim)? }.holding(1, call.dim())?;
        let upper = unsafe { Output::new("upper", upper, dim)? };
        let bounds = call.flow.bounds(call.conditions()?, margin, call.processors)?;
        lower.fill(bounds.iter().map(|[lower, _]| lower));
        upper.fill(bounds.iter().map(|[_, upper]| upper));
        Ok(())
    })
}

/// Fills `ln_density[n]` with the log density of each point in `theta[n][parameters]`. It is
/// -infinity outside the prior. `config` gives `device` and `threads`, and may be null. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_flow_ln_density(
    flow: Option<&FlowHandle>,
    config: Option<&ConfigHandle>,
    condition: *const f64,
    condition_len: i64,
    theta: *const f64,
    theta_len: i64,
    ln_density: *mut f64,
    ln_density_len: i64,
) -> Status {
    boundary(|| {
        let call = unsafe { Call::new(flow, config, condition, condition_len)? };
        let theta = unsafe { Input::new("theta", theta, theta_len)? };
        let output = unsafe { Output::new("ln_density", ln_density, ln_density_len)? };
        let points = theta.rows(call.dim())?;
        let output = output.holding(points.nrows(), 1)?;
        output.fill(&call.flow.ln_density(points, call.conditions()?, call.processors)?);
        Ok(())
    })
}

/// Maps `theta[n][parameters]` to the latent `z[n][parameters]`, and fills `ln_det[n]` with
/// ln |det dz/dtheta|. A point outside the prior gives a row of NaN and -infinity. `config` gives
/// `device` and `threads`, and may be null. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_flow_forward(
    flow: Option<&FlowHandle>,
    config: Option<&ConfigHandle>,
    condition: *const f64,
    condition_len: i64,
    theta: *const f64,
    theta_len: i64,
    z: *mut f64,
    z_len: i64,
    ln_det: *mut f64,
    ln_det_len: i64,
) -> Status {
    boundary(|| {
        let call = unsafe { Call::new(flow, config, condition, condition_len)? };
        let theta = unsafe { Input::new("theta", theta, theta_len)? };
        let z = unsafe { Output::new("z", z, z_len)? };
        let ln_det = unsafe { Output::new("ln_det", ln_det, ln_det_len)? };
        call.transform(Flow::forward, &theta, z, ln_det)
    })
}

/// Maps the latent `z[n][parameters]` to `theta[n][parameters]`, and fills `ln_det[n]` with
/// ln |det dtheta/dz|. `config` gives `device` and `threads`, and may be null. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_flow_inverse(
    flow: Option<&FlowHandle>,
    config: Option<&ConfigHandle>,
    condition: *const f64,
    condition_len: i64,
    z: *const f64,
    z_len: i64,
    theta: *mut f64,
    theta_len: i64,
    ln_det: *mut f64,
    ln_det_len: i64,
) -> Status {
    boundary(|| {
        let call = unsafe { Call::new(flow, config, condition, condition_len)? };
        let z = unsafe { Input::new("z", z, z_len)? };
        let theta = unsafe { Output::new("theta", theta, theta_len)? };
        let ln_det = unsafe { Output::new("ln_det", ln_det, ln_det_len)? };
        call.transform(Flow::inverse, &z, theta, ln_det)
    })
}

/// Makes a second handle to the same flow, to be freed on its own. No data is copied. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_flow_copy(
    flow: Option<&FlowHandle>,
    out_flow: Option<&mut MaybeUninit<Box<FlowHandle>>>,
) -> Status {
    boundary(|| give_copy("flow", flow, out_flow))
}

/// Frees a flow. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_flow_free(flow: Option<Box<FlowHandle>>) {
    drop(flow);
}

/// The arguments that every evaluation of the network starts with.
struct Call<'a> {
    flow: &'a Flow,
    processors: Processors,
    condition: Input<f64>,
}

impl<'a> Call<'a> {
    unsafe fn new(
        flow: Option<&'a FlowHandle>,
        config: Option<&ConfigHandle>,
        condition: *const f64,
        condition_len: i64,
    ) -> Result<Self> {
        Ok(Self {
            flow: flow_of(flow)?,
            processors: config.map(|handle| handle.0.processors()).unwrap_or_default(),
            condition: unsafe { Input::new("condition", condition, condition_len)? },
        })
    }

    fn dim(&self) -> usize {
        self.flow.description().parameters.len()
    }

    fn conditions(&self) -> Result<ArrayView2<'_, f64>> {
        self.condition.rows(self.flow.description().condition_len())
    }

    fn transform(
        &self,
        direction: impl Fn(
            &Flow,
            ArrayView2<'_, f64>,
            ArrayView2<'_, f64>,
            Processors,
        ) -> Result<Transformed>,
        input: &Input<f64>,
        output: Output<f64>,
        ln_det: Output<f64>,
    ) -> Result<()> {
        let points = input.rows(self.dim())?;
        let output = output.holding(points.nrows(), self.dim())?;
        let ln_det = ln_det.holding(points.nrows(), 1)?;
        let transformed = direction(self.flow, points, self.conditions()?, self.processors)?;
        output.fill(&transformed.points);
        ln_det.fill(&transformed.ln_dets);
        Ok(())
    }
}
