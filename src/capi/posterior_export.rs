//! Files for other tools, and what a posterior was made with.

use std::mem::MaybeUninit;

use libc::c_char;

use super::arguments::{Text, as_count, as_path, give, give_text};
use super::boundary::{Status, boundary};
use super::config::{ConfigHandle, or_default};
use super::posterior::{PosteriorHandle, posterior_of};
use crate::Error;

/// Writes every draw as CSV: a column "weight", and then the posterior's, with all of their digits.
/// The file at `path` is replaced whole, or left as it was. Since 0.2.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_posterior_write_csv(
    posterior: Option<&PosteriorHandle>,
    path: Text<'_>,
) -> Status {
    boundary(|| posterior_of(posterior)?.write_csv(as_path("path", path)?))
}

/// Writes `count` equally weighted draws as CSV, from 1 to 100000000. They are those that
/// exoflow_posterior_resample gives for `seed`. The file at `path` is replaced whole, or left as it
/// was. Since 0.2.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_posterior_write_draws(
    posterior: Option<&PosteriorHandle>,
    path: Text<'_>,
    count: i64,
    seed: i64,
) -> Status {
    boundary(|| {
        let (posterior, path) = (posterior_of(posterior)?, as_path("path", path)?);
        posterior.write_draws(path, as_count("count", count)?, seed.cast_unsigned())
    })
}

/// Writes what GetDist's loadMCSamples(root) reads: `root` with ".1.txt", ".paramnames", ".ranges"
/// and ".properties.ini". None is replaced before all are written. A derived column with a NaN or
/// an infinity is left out. A folder with another chain of this root is refused. Since 0.2.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_posterior_write_getdist(
    posterior: Option<&PosteriorHandle>,
    root: Text<'_>,
) -> Status {
    boundary(|| posterior_of(posterior)?.write_getdist(as_path("root", root)?))
}

/// Writes what MultiNest's readers parse: `root` with ".txt", "post_equal_weights.dat", "stats.dat",
/// "summary.txt" and, in the layout of modes, "post_separate.dat", which any other layout removes.
/// None is replaced before all are written. Their ln L is that of exoflow_posterior_ln_posteriors,
/// and a missing ln Z is NaN. `config` gives `[multinest]` and retrieval.periodic, and may be null.
/// Since 0.3.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_posterior_write_multinest(
    posterior: Option<&PosteriorHandle>,
    root: Text<'_>,
    config: Option<&ConfigHandle>,
) -> Status {
    boundary(|| {
        let (posterior, config) = (posterior_of(posterior)?, or_default(config));
        let periodic = &config.retrieval().periodic;
        posterior.write_multinest(as_path("root", root)?, config.multinest(), periodic)
    })
}

/// Writes each column's mean and quantiles, the diagnostics, and the version, seed and config, as
/// JSON. The file at `path` is replaced whole, or left as it was. Since 0.2.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_posterior_write_summary(
    posterior: Option<&PosteriorHandle>,
    path: Text<'_>,
) -> Status {
    boundary(|| posterior_of(posterior)?.write_summary(as_path("path", path)?))
}

/// Gives the release of exoflow that made a posterior, as text such as "0.2.0".
/// EXOFLOW_UNAVAILABLE if release 0.1 saved it. Since 0.2.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_posterior_library_version(
    posterior: Option<&PosteriorHandle>,
    buffer: *mut c_char,
    buffer_len: i64,
    out_len: Option<&mut MaybeUninit<i64>>,
) -> Status {
    boundary(|| {
        let version = &posterior_of(posterior)?.provenance()?.library_version;
        unsafe { give_text(version, buffer, buffer_len, out_len) }
    })
}

/// Gives the retrieval.seed that made a posterior. EXOFLOW_UNAVAILABLE if release 0.1 saved it.
/// Since 0.2.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_posterior_seed(
    posterior: Option<&PosteriorHandle>,
    out_seed: Option<&mut MaybeUninit<i64>>,
) -> Status {
    let seed = || Ok(posterior_of(posterior)?.provenance()?.seed.cast_signed());
    boundary(|| give("out_seed", out_seed, seed))
}

/// Gives the config that made a posterior, as TOML text for exoflow_config_new: the keys that were
/// set, with the limits of any exoflow_retrieval_extend, and without `threads`, which changes no
/// result. EXOFLOW_UNAVAILABLE if release 0.1 saved it, or a Rust program recorded none. Since 0.2.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_posterior_config(
    posterior: Option<&PosteriorHandle>,
    buffer: *mut c_char,
    buffer_len: i64,
    out_len: Option<&mut MaybeUninit<i64>>,
) -> Status {
    boundary(|| {
        let config = posterior_of(posterior)?.provenance()?.config.as_ref().ok_or_else(|| {
            Error::Unavailable(
                "this posterior has no config; the Rust program that saved it must call \
                 Posterior::with_config"
                    .into(),
            )
        })?;
        unsafe { give_text(config, buffer, buffer_len, out_len) }
    })
}
