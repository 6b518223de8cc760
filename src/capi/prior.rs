//! The prior handle.

use std::mem::MaybeUninit;

use libc::c_void;

use super::arguments::{Input, Output, give, give_copy, required};
use super::boundary::{Status, boundary};
use super::floating_point;
use super::model::ModelHandle;
use crate::error::ensure;
use crate::{Error, Prior, Result};

/// What is known of the parameters before the observation. It has from 1 to 1024 of them.
#[derive(Clone)]
pub struct PriorHandle(pub(super) Prior);

/// Maps `cube[dim]`, each strictly between 0 and 1, to the parameters `theta[dim]`, and returns 0.
/// Any other reply, or a value that is not finite, makes the call that needed it fail. It runs only
/// on the thread that made that call, under that thread's floating-point settings. It must give the
/// same answer each time, and it must return: no longjmp, and no exception.
pub type PriorCallback = Option<
    unsafe extern "C" fn(
        user_data: *mut c_void,
        cube: *const f64,
        dim: i64,
        theta: *mut f64,
    ) -> i32,
>;

fn give_prior(
    out_prior: Option<&mut MaybeUninit<Box<PriorHandle>>>,
    build: impl FnOnce() -> Result<Prior>,
) -> Status {
    boundary(|| give("out_prior", out_prior, || Ok(Box::new(PriorHandle(build()?)))))
}

/// Makes a prior that is flat from `lower[dim]` to `upper[dim]`. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_prior_uniform(
    lower: *const f64,
    upper: *const f64,
    dim: i64,
    out_prior: Option<&mut MaybeUninit<Box<PriorHandle>>>,
) -> Status {
    give_prior(out_prior, || {
        let lower = unsafe { Input::new("lower", lower, dim)? };
        let upper = unsafe { Input::new("upper", upper, dim)? };
        Prior::uniform(lower.slice(), upper.slice())
    })
}

/// Makes a prior that is flat in the logarithm of each parameter. `lower[dim]` and `upper[dim]` are
/// positive: they, the model and the posterior have the parameter itself, not its logarithm.
/// Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_prior_log_uniform(
    lower: *const f64,
    upper: *const f64,
    dim: i64,
    out_prior: Option<&mut MaybeUninit<Box<PriorHandle>>>,
) -> Status {
    give_prior(out_prior, || {
        let lower = unsafe { Input::new("lower", lower, dim)? };
        let upper = unsafe { Input::new("upper", upper, dim)? };
        Prior::log_uniform(lower.slice(), upper.slice())
    })
}

/// Makes independent Gaussians, with `mean[dim]` and the standard deviations `sd[dim]`. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_prior_gaussian(
    mean: *const f64,
    sd: *const f64,
    dim: i64,
    out_prior: Option<&mut MaybeUninit<Box<PriorHandle>>>,
) -> Status {
    give_prior(out_prior, || {
        let mean = unsafe { Input::new("mean", mean, dim)? };
        let sd = unsafe { Input::new("sd", sd, dim)? };
        Prior::gaussian(mean.slice(), sd.slice())
    })
}

/// As exoflow_prior_gaussian, cut at `lower[dim]` and `upper[dim]` and normalised again. A bound
/// may be infinite, and an interval may lie up to 10000 sd from its mean. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_prior_truncated_gaussian(
    mean: *const f64,
    sd: *const f64,
    lower: *const f64,
    upper: *const f64,
    dim: i64,
    out_prior: Option<&mut MaybeUninit<Box<PriorHandle>>>,
) -> Status {
    give_prior(out_prior, || {
        let mean = unsafe { Input::new("mean", mean, dim)? };
        let sd = unsafe { Input::new("sd", sd, dim)? };
        let lower = unsafe { Input::new("lower", lower, dim)? };
        let upper = unsafe { Input::new("upper", upper, dim)? };
        Prior::truncated_gaussian(mean.slice(), sd.slice(), lower.slice(), upper.slice())
    })
}

/// Makes a Gaussian with `mean[dim]` and the symmetric, positive definite `covariance[dim][dim]`.
/// Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_prior_correlated_gaussian(
    mean: *const f64,
    dim: i64,
    covariance: *const f64,
    covariance_len: i64,
    out_prior: Option<&mut MaybeUninit<Box<PriorHandle>>>,
) -> Status {
    give_prior(out_prior, || {
        let mean = unsafe { Input::new("mean", mean, dim)? };
        let covariance = unsafe { Input::new("covariance", covariance, covariance_len)? };
        let covariance = covariance.holding(mean.len(), mean.len())?;
        Prior::correlated_gaussian(mean.slice(), covariance.rows(mean.len())?)
    })
}

/// Gives a model's own prior: the interior's, or the ranges of an atmosphere's
/// `[model.parameters]`. EXOFLOW_UNAVAILABLE if it has no free parameter. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_prior_of_model(
    model: Option<&ModelHandle>,
    out_prior: Option<&mut MaybeUninit<Box<PriorHandle>>>,
) -> Status {
    give_prior(out_prior, || required("model", model)?.model.prior())
}

/// Makes a prior from the host's own map of the unit cube. `user_data` may be null. It and
/// `transform` must stay valid while this prior, or anything made from it, is in use. Threads that
/// share the prior may call `transform` at once. No weight file can hold such a prior. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_prior_from_transform(
    transform: PriorCallback,
    user_data: *mut c_void,
    dim: i64,
    out_prior: Option<&mut MaybeUninit<Box<PriorHandle>>>,
) -> Status {
    give_prior(out_prior, || {
        let transform = required("transform", transform)?;
        let len = usize::try_from(dim)
            .map_err(|_| Error::Argument(format!("dim is {dim}; it must be positive")))?;
        // A pointer is not `Send`. The library only ever hands it back.
        let address = user_data.expose_provenance();
        Prior::from_transform(len, move |cube, theta| {
            let user_data = std::ptr::with_exposed_provenance_mut(address);
            let reply = floating_point::call_back(|| unsafe {
                transform(user_data, cube.as_ptr(), dim, theta.as_mut_ptr())
            });
            ensure!(
                reply == 0,
                Argument,
                "the prior's transform returned {reply} for the point {cube:?}; it must return 0"
            );
            Ok(())
        })
    })
}

/// Makes the product of two independent priors: the parameters of `prior`, and then those of
/// `next`. Both may be freed afterwards. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_prior_join(
    prior: Option<&PriorHandle>,
    next: Option<&PriorHandle>,
    out_prior: Option<&mut MaybeUninit<Box<PriorHandle>>>,
) -> Status {
    give_prior(out_prior, || required("prior", prior)?.0.join(&required("next", next)?.0))
}

/// Gives the number of parameters. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_prior_count(
    prior: Option<&PriorHandle>,
    out_count: Option<&mut MaybeUninit<i64>>,
) -> Status {
    boundary(|| give("out_count", out_count, || Ok(required("prior", prior)?.0.dim() as i64)))
}

/// Fills `bounds[parameters][2]` with the least and greatest value of each parameter. They are
/// infinite where there is none, and for a host's transform. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_prior_bounds(
    prior: Option<&PriorHandle>,
    bounds: *mut f64,
    bounds_len: i64,
) -> Status {
    boundary(|| {
        let found = required("prior", prior)?.0.bounds();
        let bounds = unsafe { Output::new("bounds", bounds, bounds_len)? };
        bounds.holding(found.len(), 2)?.fill(found.as_flattened());
        Ok(())
    })
}

/// Fills `theta[n][parameters]` with draws from the prior, for any n. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_prior_sample(
    prior: Option<&PriorHandle>,
    seed: i64,
    theta: *mut f64,
    theta_len: i64,
) -> Status {
    boundary(|| {
        let PriorHandle(prior) = required("prior", prior)?;
        let mut theta = unsafe { Output::new("theta", theta, theta_len)? };
        prior.sample_into(seed.cast_unsigned(), theta.rows_mut(prior.dim(), &[])?)
    })
}

/// Makes a second handle to the same prior, to be freed on its own. No data is copied. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_prior_copy(
    prior: Option<&PriorHandle>,
    out_prior: Option<&mut MaybeUninit<Box<PriorHandle>>>,
) -> Status {
    boundary(|| give_copy("prior", prior, out_prior))
}

/// Frees a prior. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_prior_free(prior: Option<Box<PriorHandle>>) {
    drop(prior);
}
