//! The posterior handle.

use std::mem::MaybeUninit;
use std::sync::Arc;

use libc::c_char;

use super::arguments::{
    Input, Output, Text, as_index, as_path, as_str, give, give_copy, give_pair, give_text,
    quantity_at, required,
};
use super::boundary::{Status, boundary};
use super::library::{EXOFLOW_COLUMNS, EXOFLOW_DERIVED, EXOFLOW_PARAMETERS};
use crate::{Comparison, Config, Error, Posterior, Quantity, Result, Verdict};

/// A verdict: the model corrected the posterior, and it passed every check. Any other verdict,
/// including those that later releases add, is a reason not to publish it as it is.
pub const EXOFLOW_TRUSTED: i32 = 0;
/// A verdict: the posterior is a network's approximation, which no model has checked.
pub const EXOFLOW_UNVERIFIED: i32 = 1;
/// A verdict: the budget of model calls ended before there were enough draws.
pub const EXOFLOW_NOT_CONVERGED: i32 = 2;
/// A verdict: the model cannot make this observation anywhere in its prior.
pub const EXOFLOW_MISFIT: i32 = 3;
/// A verdict: the observation lies outside the prior's range or, with no model, the network's.
pub const EXOFLOW_OUT_OF_RANGE: i32 = 4;
/// A verdict: the model could not solve a part of the posterior, which is therefore missing.
pub const EXOFLOW_INCOMPLETE: i32 = 5;

/// Weighted draws, with the evidence and a verdict. Its columns are the parameters in order, and
/// then the model's derived values if it was drawn with a model.
#[derive(Clone)]
pub struct PosteriorHandle(pub(super) Arc<Posterior>);

/// A handle to a new result, which records the config that gave it.
pub(super) fn recorded(posterior: Posterior, config: &Config) -> Box<PosteriorHandle> {
    Box::new(PosteriorHandle(posterior.with_config(config).into()))
}

pub(super) fn posterior_of(handle: Option<&PosteriorHandle>) -> Result<&Posterior> {
    Ok(&required("posterior", handle)?.0)
}

fn code_of(verdict: Verdict) -> i32 {
    match verdict {
        Verdict::Trusted => EXOFLOW_TRUSTED,
        Verdict::Unverified => EXOFLOW_UNVERIFIED,
        Verdict::NotConverged => EXOFLOW_NOT_CONVERGED,
        Verdict::Misfit => EXOFLOW_MISFIT,
        Verdict::OutOfRange => EXOFLOW_OUT_OF_RANGE,
        Verdict::Incomplete => EXOFLOW_INCOMPLETE,
    }
}

fn compare(
    posterior: Option<&PosteriorHandle>,
    other: Option<&PosteriorHandle>,
    prior_odds: f64,
) -> Result<Comparison> {
    posterior_of(posterior)?.compare(&required("other", other)?.0, prior_odds)
}

fn group_of(posterior: Option<&PosteriorHandle>, group: i32) -> Result<&[Quantity]> {
    let posterior = posterior_of(posterior)?;
    match group {
        EXOFLOW_COLUMNS => Ok(posterior.columns()),
        EXOFLOW_PARAMETERS => Ok(&posterior.columns()[..posterior.dim()]),
        EXOFLOW_DERIVED => Ok(&posterior.columns()[posterior.dim()..]),
        _ => Err(Error::Argument(format!(
            "group is {group}; a posterior has EXOFLOW_COLUMNS, EXOFLOW_PARAMETERS and \
             EXOFLOW_DERIVED"
        ))),
    }
}

/// Gives the number of draws and of columns. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_posterior_shape(
    posterior: Option<&PosteriorHandle>,
    out_draws: Option<&mut MaybeUninit<i64>>,
    out_columns: Option<&mut MaybeUninit<i64>>,
) -> Status {
    boundary(|| {
        let (draws, columns) = posterior_of(posterior)?.samples().dim();
        give_pair(
            ["out_draws", "out_columns"],
            [out_draws, out_columns],
            [draws as i64, columns as i64],
        )
    })
}

/// Gives the number of columns in a group: EXOFLOW_COLUMNS, which is all of them,
/// EXOFLOW_PARAMETERS or EXOFLOW_DERIVED. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_posterior_count(
    posterior: Option<&PosteriorHandle>,
    group: i32,
    out_count: Option<&mut MaybeUninit<i64>>,
) -> Status {
    boundary(|| give("out_count", out_count, || Ok(group_of(posterior, group)?.len() as i64)))
}

/// Finds the column with this name. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_posterior_column(
    posterior: Option<&PosteriorHandle>,
    name: Text<'_>,
    out_column: Option<&mut MaybeUninit<i64>>,
) -> Status {
    let find = || Ok(posterior_of(posterior)?.column(as_str("name", name)?)? as i64);
    boundary(|| give("out_column", out_column, find))
}

/// Gives the name of a group's column, as text. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_posterior_name(
    posterior: Option<&PosteriorHandle>,
    group: i32,
    index: i64,
    buffer: *mut c_char,
    buffer_len: i64,
    out_len: Option<&mut MaybeUninit<i64>>,
) -> Status {
    boundary(|| {
        let quantity = quantity_at(group_of(posterior, group)?, index)?;
        unsafe { give_text(&quantity.name, buffer, buffer_len, out_len) }
    })
}

/// Gives the unit of a group's column, as text. It is empty for a pure number. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_posterior_unit(
    posterior: Option<&PosteriorHandle>,
    group: i32,
    index: i64,
    buffer: *mut c_char,
    buffer_len: i64,
    out_len: Option<&mut MaybeUninit<i64>>,
) -> Status {
    boundary(|| {
        let quantity = quantity_at(group_of(posterior, group)?, index)?;
        unsafe { give_text(&quantity.unit, buffer, buffer_len, out_len) }
    })
}

/// Writes the weighted quantiles of one column at `levels[len]`, each from 0 to 1, to
/// `values[len]`. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_posterior_quantiles(
    posterior: Option<&PosteriorHandle>,
    column: i64,
    levels: *const f64,
    len: i64,
    values: *mut f64,
) -> Status {
    boundary(|| {
        let posterior = posterior_of(posterior)?;
        let column = as_index("column", column, posterior.columns().len())?;
        let levels = unsafe { Input::new("levels", levels, len)? };
        let values = unsafe { Output::new("values", values, len)? };
        values.fill(&posterior.quantiles(column, levels.slice())?);
        Ok(())
    })
}

/// Gives the weighted mean and standard deviation of one column. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_posterior_moments(
    posterior: Option<&PosteriorHandle>,
    column: i64,
    out_mean: Option<&mut MaybeUninit<f64>>,
    out_sd: Option<&mut MaybeUninit<f64>>,
) -> Status {
    boundary(|| {
        let posterior = posterior_of(posterior)?;
        let moments = posterior.moments(as_index("column", column, posterior.columns().len())?)?;
        give_pair(["out_mean", "out_sd"], [out_mean, out_sd], moments.into())
    })
}

/// Copies all draws to `samples[draws][columns]`. They mean nothing without their weights; for
/// equally weighted draws, use exoflow_posterior_resample. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_posterior_samples(
    posterior: Option<&PosteriorHandle>,
    samples: *mut f64,
    samples_len: i64,
) -> Status {
    boundary(|| {
        let values = posterior_of(posterior)?.samples();
        let samples = unsafe { Output::new("samples", samples, samples_len)? };
        samples.holding(values.nrows(), values.ncols())?.fill(values);
        Ok(())
    })
}

/// Copies the weights, which add up to 1, to `weights[draws]`. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_posterior_weights(
    posterior: Option<&PosteriorHandle>,
    weights: *mut f64,
    weights_len: i64,
) -> Status {
    boundary(|| {
        let values = posterior_of(posterior)?.weights();
        let weights = unsafe { Output::new("weights", weights, weights_len)? };
        weights.holding(values.len(), 1)?.fill(values);
        Ok(())
    })
}

/// Copies each draw's ln(L x prior density) to `values[draws]`. That is ln L itself on the unit
/// cube, and behind a host's transform. EXOFLOW_UNAVAILABLE if no model weighed the draws, or
/// release 0.1 saved them. Since 0.3.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_posterior_ln_posteriors(
    posterior: Option<&PosteriorHandle>,
    values: *mut f64,
    values_len: i64,
) -> Status {
    boundary(|| {
        let known = posterior_of(posterior)?.known_ln_posteriors()?;
        let values = unsafe { Output::new("values", values, values_len)? };
        values.holding(known.len(), 1)?.fill(known);
        Ok(())
    })
}

/// Fills `draws[n][columns]` with equally weighted draws in random order, for any n. Some repeat,
/// and more so as n passes the ESS. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_posterior_resample(
    posterior: Option<&PosteriorHandle>,
    seed: i64,
    draws: *mut f64,
    draws_len: i64,
) -> Status {
    boundary(|| {
        let posterior = posterior_of(posterior)?;
        let mut draws = unsafe { Output::new("draws", draws, draws_len)? };
        posterior
            .resample_into(seed.cast_unsigned(), draws.rows_mut(posterior.columns().len(), &[])?)
    })
}

/// Gives ln Z, the log of the prior's mean of the normalised likelihood, and its standard error.
/// EXOFLOW_UNAVAILABLE if the posterior was drawn with neither a model nor p(y), by Eq. 31 or by
/// Metropolis, or if its retrieval ended too early. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_posterior_evidence(
    posterior: Option<&PosteriorHandle>,
    out_ln_z: Option<&mut MaybeUninit<f64>>,
    out_error: Option<&mut MaybeUninit<f64>>,
) -> Status {
    boundary(|| {
        let ln_z = posterior_of(posterior)?.evidence()?;
        give_pair(["out_ln_z", "out_error"], [out_ln_z, out_error], [ln_z.value, ln_z.error])
    })
}

/// Gives the ELBO, the mean log weight of the flow's own draws, and its standard error. It is a
/// lower bound on ln Z that measures the flow: compare models by ln Z. It is -infinity if the
/// model rejected one of those draws. EXOFLOW_UNAVAILABLE if the posterior was drawn without a
/// model, from a flow that was trained on exact observables, or by a retrieval that is not
/// variational or ended too early. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_posterior_elbo(
    posterior: Option<&PosteriorHandle>,
    out_elbo: Option<&mut MaybeUninit<f64>>,
    out_error: Option<&mut MaybeUninit<f64>>,
) -> Status {
    boundary(|| {
        let elbo = posterior_of(posterior)?.elbo()?;
        give_pair(["out_elbo", "out_error"], [out_elbo, out_error], [elbo.value, elbo.error])
    })
}

/// Gives the effective sample size, 1 / sum of squared weights. Where the draws are not
/// independent it is less: from Metropolis, the steps over the longest autocorrelation time.
/// Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_posterior_ess(
    posterior: Option<&PosteriorHandle>,
    out_ess: Option<&mut MaybeUninit<f64>>,
) -> Status {
    boundary(|| give("out_ess", out_ess, || Ok(posterior_of(posterior)?.ess())))
}

/// Gives the number of points that the model evaluated. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_posterior_model_calls(
    posterior: Option<&PosteriorHandle>,
    out_calls: Option<&mut MaybeUninit<i64>>,
) -> Status {
    boundary(|| give("out_calls", out_calls, || Ok(posterior_of(posterior)?.model_calls() as i64)))
}

/// Gives the verdict: EXOFLOW_TRUSTED (0), or a reason for doubt. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_posterior_verdict(
    posterior: Option<&PosteriorHandle>,
    out_verdict: Option<&mut MaybeUninit<i32>>,
) -> Status {
    boundary(|| {
        give("out_verdict", out_verdict, || Ok(code_of(posterior_of(posterior)?.verdict())))
    })
}

/// Gives the verdict with its reason and any remedy, as one line of text. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_posterior_explanation(
    posterior: Option<&PosteriorHandle>,
    buffer: *mut c_char,
    buffer_len: i64,
    out_len: Option<&mut MaybeUninit<i64>>,
) -> Status {
    boundary(|| {
        let explanation = posterior_of(posterior)?.explanation();
        unsafe { give_text(&explanation, buffer, buffer_len, out_len) }
    })
}

/// Gives a table of each column's quantiles, with ln Z, the ELBO, the ESS and the verdict, as
/// lines of text for people to read. Its layout may change. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_posterior_report(
    posterior: Option<&PosteriorHandle>,
    buffer: *mut c_char,
    buffer_len: i64,
    out_len: Option<&mut MaybeUninit<i64>>,
) -> Status {
    boundary(|| {
        let report = posterior_of(posterior)?.to_string();
        unsafe { give_text(&report, buffer, buffer_len, out_len) }
    })
}

/// Compares the models of two posteriors. Gives the natural log of the Bayes factor, which is the
/// ln Z of `posterior` less that of `other`, and its standard error. `out_verdict` is
/// EXOFLOW_TRUSTED, or the first verdict that doubts its ln Z; EXOFLOW_MISFIT is no such doubt.
/// Posteriors that are known to be of different measured values are refused. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_posterior_bayes_factor(
    posterior: Option<&PosteriorHandle>,
    other: Option<&PosteriorHandle>,
    out_ln_factor: Option<&mut MaybeUninit<f64>>,
    out_error: Option<&mut MaybeUninit<f64>>,
    out_verdict: Option<&mut MaybeUninit<i32>>,
) -> Status {
    boundary(|| {
        give("out_verdict", out_verdict, || {
            let comparison = compare(posterior, other, 1.0)?;
            let factor = comparison.ln_bayes_factor();
            let outputs = [out_ln_factor, out_error];
            give_pair(["out_ln_factor", "out_error"], outputs, [factor.value, factor.error])?;
            Ok(code_of(comparison.verdict()))
        })
    })
}

/// As exoflow_posterior_bayes_factor, but gives one line of text: the factor, the posterior odds,
/// their strength on Jeffreys' scale, and any doubt. `prior_odds` is how much likelier the model of
/// `posterior` was beforehand: 1 for no preference. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_posterior_comparison(
    posterior: Option<&PosteriorHandle>,
    other: Option<&PosteriorHandle>,
    prior_odds: f64,
    buffer: *mut c_char,
    buffer_len: i64,
    out_len: Option<&mut MaybeUninit<i64>>,
) -> Status {
    boundary(|| {
        let words = compare(posterior, other, prior_odds)?.to_string();
        unsafe { give_text(&words, buffer, buffer_len, out_len) }
    })
}

/// Writes all of a posterior to a file. The file at `path` is replaced whole, or left as it was.
/// Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_posterior_save(
    posterior: Option<&PosteriorHandle>,
    path: Text<'_>,
) -> Status {
    boundary(|| posterior_of(posterior)?.save(as_path("path", path)?))
}

/// Reads a file that exoflow_posterior_save wrote. A damaged one is EXOFLOW_INVALID_FILE. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_posterior_load(
    path: Text<'_>,
    out_posterior: Option<&mut MaybeUninit<Box<PosteriorHandle>>>,
) -> Status {
    let load = || Ok(Box::new(PosteriorHandle(Posterior::load(as_path("path", path)?)?.into())));
    boundary(|| give("out_posterior", out_posterior, load))
}

/// Makes a second handle to the same posterior, to be freed on its own. No data is copied.
/// Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_posterior_copy(
    posterior: Option<&PosteriorHandle>,
    out_posterior: Option<&mut MaybeUninit<Box<PosteriorHandle>>>,
) -> Status {
    boundary(|| give_copy("posterior", posterior, out_posterior))
}

/// Frees a posterior. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_posterior_free(posterior: Option<Box<PosteriorHandle>>) {
    drop(posterior);
}
