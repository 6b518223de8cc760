//! The model handle.

use std::mem::MaybeUninit;
use std::sync::Arc;

use libc::c_char;

use super::arguments::{Input, Output, give, give_copy, give_text, quantity_at, required};
use super::boundary::{Status, boundary};
use super::config::ConfigHandle;
use super::library::{EXOFLOW_DERIVED, EXOFLOW_OBSERVABLES, EXOFLOW_PARAMETERS, EXOFLOW_PROFILE};
use crate::{Error, Model, Quantity, Result, Threads};

/// A forward model: it maps parameters to observables. The columns of kind = "interior" are
///
///   parameters   m_tot w_core w_vol x_s x_sio2 x_mgo
///   observables  m_tot r_tot si_fe mg_fe
///   derived      r_tot si_fe mg_fe w_mantle x_feo r_core d_mantle d_vol
///   profile      radius mass pressure temperature density layer
///
/// Masses and radii are in Earth units (5.9722e24 kg, 6.371e6 m), and the rest is SI. w is a
/// share of the mass, x a mole fraction, d a thickness, and si_fe and mg_fe are ratios of atoms.
///
/// Those of kind = "transit" and "eclipse" are
///
///   parameters   the free ones of the config's `[model.parameters]`, in its order
///   observables  the depth in each bin, as a fraction
///   derived      mean_mass_amu gravity_m_s2
///   profile      pressure temperature altitude thickness number_density
///
/// A model with no free parameter takes a `theta` of length 0, which counts as one point.
#[derive(Clone)]
pub struct ModelHandle {
    pub(super) model: Arc<dyn Model>,
    pub(super) threads: Threads,
}

fn group_of(model: Option<&ModelHandle>, group: i32) -> Result<&[Quantity]> {
    let quantities = required("model", model)?.model.quantities();
    match group {
        EXOFLOW_PARAMETERS => Ok(&quantities.parameters),
        EXOFLOW_OBSERVABLES => Ok(&quantities.observables),
        EXOFLOW_DERIVED => Ok(&quantities.derived),
        EXOFLOW_PROFILE => Ok(&quantities.profile),
        _ => Err(Error::Argument(format!(
            "group is {group}; a model has EXOFLOW_PARAMETERS, EXOFLOW_OBSERVABLES, \
             EXOFLOW_DERIVED and EXOFLOW_PROFILE"
        ))),
    }
}

/// Builds the model of the config's `[model]` table. Its batches use the config's `threads`.
/// Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_model_new(
    config: Option<&ConfigHandle>,
    out_model: Option<&mut MaybeUninit<Box<ModelHandle>>>,
) -> Status {
    let build = || {
        let ConfigHandle(config) = required("config", config)?;
        Ok(Box::new(ModelHandle { model: config.model()?.into(), threads: config.threads() }))
    };
    boundary(|| give("out_model", out_model, build))
}

/// Gives the number of columns in a group: EXOFLOW_PARAMETERS, EXOFLOW_OBSERVABLES,
/// EXOFLOW_DERIVED or EXOFLOW_PROFILE. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_model_count(
    model: Option<&ModelHandle>,
    group: i32,
    out_count: Option<&mut MaybeUninit<i64>>,
) -> Status {
    boundary(|| give("out_count", out_count, || Ok(group_of(model, group)?.len() as i64)))
}

/// Gives the name of a group's column, as text. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_model_name(
    model: Option<&ModelHandle>,
    group: i32,
    index: i64,
    buffer: *mut c_char,
    buffer_len: i64,
    out_len: Option<&mut MaybeUninit<i64>>,
) -> Status {
    boundary(|| {
        let quantity = quantity_at(group_of(model, group)?, index)?;
        unsafe { give_text(&quantity.name, buffer, buffer_len, out_len) }
    })
}

/// Gives the unit of a group's column, as text. It is empty for a pure number. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_model_unit(
    model: Option<&ModelHandle>,
    group: i32,
    index: i64,
    buffer: *mut c_char,
    buffer_len: i64,
    out_len: Option<&mut MaybeUninit<i64>>,
) -> Status {
    boundary(|| {
        let quantity = quantity_at(group_of(model, group)?, index)?;
        unsafe { give_text(&quantity.unit, buffer, buffer_len, out_len) }
    })
}

/// Fills `bins[observables][2]` with the wavelength and full width of each bin of a spectrum, in
/// micrometres. The width is 0 for a channel whose table does not give one. A model of no spectrum
/// answers EXOFLOW_UNAVAILABLE. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_model_bins(
    model: Option<&ModelHandle>,
    bins: *mut f64,
    bins_len: i64,
) -> Status {
    boundary(|| {
        let bins_um = required("model", model)?.model.bins_um()?;
        let bins = unsafe { Output::new("bins", bins, bins_len)? };
        bins.holding(bins_um.len(), 2)?.fill(bins_um.as_flattened());
        Ok(())
    })
}

/// Gives what a user should know of the model, such as where its prior reaches beyond its opacity
/// tables, as text with one warning a line. It is empty if there is none. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_model_warnings(
    model: Option<&ModelHandle>,
    buffer: *mut c_char,
    buffer_len: i64,
    out_len: Option<&mut MaybeUninit<i64>>,
) -> Status {
    boundary(|| {
        let warnings = required("model", model)?.model.warnings().join("\n");
        unsafe { give_text(&warnings, buffer, buffer_len, out_len) }
    })
}

/// Evaluates `theta[n][parameters]` into `y[n][observables]`, for any n. Input that is not finite
/// is an error. An unphysical point gives a row of NaN and EXOFLOW_OK, and
/// exoflow_model_rejection says why. The arrays must not overlap. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_model_evaluate(
    model: Option<&ModelHandle>,
    theta: *const f64,
    theta_len: i64,
    y: *mut f64,
    y_len: i64,
) -> Status {
    boundary(|| {
        let theta = unsafe { Input::new("theta", theta, theta_len)? };
        let y = unsafe { Output::new("y", y, y_len)? };
        required("model", model)?.evaluate(&theta, y, None)
    })
}

/// As exoflow_model_evaluate, and also fills `derived[n][derived columns]`. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_model_evaluate_derived(
    model: Option<&ModelHandle>,
    theta: *const f64,
    theta_len: i64,
    y: *mut f64,
    y_len: i64,
    derived: *mut f64,
    derived_len: i64,
) -> Status {
    boundary(|| {
        let theta = unsafe { Input::new("theta", theta, theta_len)? };
        let y = unsafe { Output::new("y", y, y_len)? };
        let derived = unsafe { Output::new("derived", derived, derived_len)? };
        required("model", model)?.evaluate(&theta, y, Some(derived))
    })
}

impl ModelHandle {
    fn evaluate(
        &self,
        theta: &Input<f64>,
        y: Output<f64>,
        derived: Option<Output<f64>>,
    ) -> Result<()> {
        let quantities = self.model.quantities();
        let (y_width, derived_width) = (quantities.observables.len(), quantities.derived.len());
        let points = theta.rows(quantities.parameters.len())?;
        let mut y = y.holding(points.nrows(), y_width)?;
        let mut derived =
            derived.map(|derived| derived.holding(points.nrows(), derived_width)).transpose()?;

        // An empty array cannot tell its number of rows.
        derived = derived.filter(|_| derived_width > 0);
        let taken = [theta.addresses(), y.addresses()];
        let derived =
            derived.as_mut().map(|derived| derived.rows_mut(derived_width, &taken)).transpose()?;
        let y = y.rows_mut(y_width, &[theta.addresses()])?;
        self.model.evaluate_into(points, y, derived, self.threads)
    }
}

/// Gives the reason why the one point `theta[parameters]` is unphysical, as text. It is empty if
/// the point is fine. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_model_rejection(
    model: Option<&ModelHandle>,
    theta: *const f64,
    theta_len: i64,
    buffer: *mut c_char,
    buffer_len: i64,
    out_len: Option<&mut MaybeUninit<i64>>,
) -> Status {
    boundary(|| {
        let theta = unsafe { Input::new("theta", theta, theta_len)? };
        let rejection = required("model", model)?.model.rejection(theta.slice())?;
        let reason = rejection.map(|rejection| rejection.to_string()).unwrap_or_default();
        unsafe { give_text(&reason, buffer, buffer_len, out_len) }
    })
}

/// Gives the number of levels to allocate for exoflow_model_profile. For an atmosphere it is its
/// `layers`, and no other will do. For an interior it is 100, as a suggestion. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_model_profile_levels(
    model: Option<&ModelHandle>,
    out_levels: Option<&mut MaybeUninit<i64>>,
) -> Status {
    let levels = || Ok(required("model", model)?.model.profile_levels()? as i64);
    boundary(|| give("out_levels", out_levels, levels))
}

/// Fills `profile[levels][profile columns]` for the one point `theta[parameters]`. An unphysical
/// point is an error. An interior gives as many levels as fit, from 6 to 100000, always by the
/// accurate solver. They run from the centre out, and each layer has one on both of its boundaries.
/// The column `layer` is 0 in the core, 1 in the mantle and 2 in water. An atmosphere gives one
/// row for each of its `layers`, from the bottom up: see exoflow_model_profile_levels. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_model_profile(
    model: Option<&ModelHandle>,
    theta: *const f64,
    theta_len: i64,
    profile: *mut f64,
    profile_len: i64,
) -> Status {
    boundary(|| {
        let model = &required("model", model)?.model;
        let theta = unsafe { Input::new("theta", theta, theta_len)? };
        let mut profile = unsafe { Output::new("profile", profile, profile_len)? };
        let levels = profile.rows_mut(model.quantities().profile.len(), &[theta.addresses()])?;
        model.profile(theta.slice(), levels)
    })
}

/// Fills `theta[n][parameters]` with draws from the model's own prior. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_model_sample_prior(
    model: Option<&ModelHandle>,
    seed: i64,
    theta: *mut f64,
    theta_len: i64,
) -> Status {
    boundary(|| {
        let prior = required("model", model)?.model.prior()?;
        let mut theta = unsafe { Output::new("theta", theta, theta_len)? };
        prior.sample_into(seed.cast_unsigned(), theta.rows_mut(prior.dim(), &[])?)
    })
}

/// Makes a second handle to the same model, to be freed on its own. No data is copied. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_model_copy(
    model: Option<&ModelHandle>,
    out_model: Option<&mut MaybeUninit<Box<ModelHandle>>>,
) -> Status {
    boundary(|| give_copy("model", model, out_model))
}

/// Frees a model. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_model_free(model: Option<Box<ModelHandle>>) {
    drop(model);
}
