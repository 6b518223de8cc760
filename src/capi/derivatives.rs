//! The derivatives of a model.

use super::arguments::{Input, Output, required};
use super::boundary::{Status, boundary};
use super::model::ModelHandle;
use crate::{Differentiable, Error, Result};

/// The model with its numbers of parameters and observables.
fn differentiable(handle: &ModelHandle) -> Result<(&dyn Differentiable, usize, usize)> {
    let model = handle.model.differentiable().ok_or_else(|| {
        Error::Unavailable("this model has no derivatives; transit and eclipse models do".into())
    })?;
    let quantities = model.quantities();
    Ok((model, quantities.parameters.len(), quantities.observables.len()))
}

/// The vector-Jacobian product. For each point of `theta[n][parameters]`, fills `y[n][observables]`
/// as exoflow_model_evaluate does, and `gradient[n][parameters]` with the exact gradient of the sum
/// of y times that point's `cotangent[n][observables]`. The rows of an unphysical point are NaN. A
/// model without derivatives answers EXOFLOW_UNAVAILABLE. The outputs must not overlap another
/// array. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_model_vjp(
    model: Option<&ModelHandle>,
    theta: *const f64,
    theta_len: i64,
    cotangent: *const f64,
    cotangent_len: i64,
    y: *mut f64,
    y_len: i64,
    gradient: *mut f64,
    gradient_len: i64,
) -> Status {
    boundary(|| {
        let handle = required("model", model)?;
        let (model, dim, len) = differentiable(handle)?;
        let theta = unsafe { Input::new("theta", theta, theta_len)? };
        let points = theta.count_rows(dim)?;
        let cotangent =
            unsafe { Input::new("cotangent", cotangent, cotangent_len)? }.holding(points, len)?;
        let mut y = unsafe { Output::new("y", y, y_len)? }.holding(points, len)?;
        let mut gradient =
            unsafe { Output::new("gradient", gradient, gradient_len)? }.holding(points, dim)?;

        let gradient =
            gradient.rows_mut(dim, &[theta.addresses(), cotangent.addresses(), y.addresses()])?;
        let y = y.rows_mut(len, &[theta.addresses(), cotangent.addresses()])?;
        model.vjp_into(theta.rows(dim)?, cotangent.rows(len)?, y, gradient, handle.threads)
    })
}

/// As exoflow_model_vjp, but fills `jacobian[n][observables][parameters]` with every derivative.
/// Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_model_jacobian(
    model: Option<&ModelHandle>,
    theta: *const f64,
    theta_len: i64,
    y: *mut f64,
    y_len: i64,
    jacobian: *mut f64,
    jacobian_len: i64,
) -> Status {
    boundary(|| {
        let handle = required("model", model)?;
        let (model, dim, len) = differentiable(handle)?;
        let theta = unsafe { Input::new("theta", theta, theta_len)? };
        let points = theta.count_rows(dim)?;
        let mut y = unsafe { Output::new("y", y, y_len)? }.holding(points, len)?;
        let mut jacobian = unsafe { Output::new("jacobian", jacobian, jacobian_len)? }
            .holding(points, len * dim)?;

        let jacobian = jacobian.rows_mut(len * dim, &[theta.addresses(), y.addresses()])?;
        let y = y.rows_mut(len, &[theta.addresses()])?;
        model.jacobian_into(theta.rows(dim)?, y, jacobian, handle.threads)
    })
}
