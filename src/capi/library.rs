//! The library as a whole: its version, its messages, and constants that several handles share.

#![allow(dead_code, reason = "some constants are only for the header")]

use libc::c_char;

use super::arguments::{Text, as_str, give_text};
use super::boundary::{Status, boundary, last_message, set_last_message};
use crate::error::ensure;

/// The release that this header belongs to.
pub const EXOFLOW_VERSION_MAJOR: i32 = 0;
/// Rises when functions are added.
pub const EXOFLOW_VERSION_MINOR: i32 = 3;
/// Rises with fixes.
pub const EXOFLOW_VERSION_PATCH: i32 = 1;
/// The same as one number: 1000000 * major + 1000 * minor + patch.
pub const EXOFLOW_VERSION_NUMBER: i32 = 3001;
/// The number in the shared library's SONAME. It would rise only if a released function changed.
pub const EXOFLOW_ABI_VERSION: i32 = 1;

/// A group of named columns: the inputs of a model, or what a flow draws.
pub const EXOFLOW_PARAMETERS: i32 = 0;
/// A group of named columns: what a model predicts and an observation measures.
pub const EXOFLOW_OBSERVABLES: i32 = 1;
/// A group of named columns: a model's further outputs.
pub const EXOFLOW_DERIVED: i32 = 2;
/// A group of named columns: those of exoflow_model_profile.
pub const EXOFLOW_PROFILE: i32 = 3;
/// A group of named columns: one condition of a flow.
pub const EXOFLOW_CONDITIONS: i32 = 4;
/// A group of named columns: all those of a posterior.
pub const EXOFLOW_COLUMNS: i32 = 5;

/// Returns the EXOFLOW_VERSION_NUMBER of the library that is running. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_version() -> i32 {
    EXOFLOW_VERSION_NUMBER
}

/// Copies the message of this thread's last failure, NUL-terminated and cut to fit, and returns
/// its full length without the NUL. A call that succeeds leaves the message as it was. `buffer`
/// may be null. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_last_error(buffer: *mut c_char, buffer_len: i64) -> i64 {
    let message = last_message();
    // A bad buffer gets nothing: reporting it would replace the message.
    let _ = unsafe { give_text(&message, buffer, buffer_len, None) };
    message.len() as i64
}

/// For layers over this API, such as the MPI driver: makes `message` this thread's last one.
/// Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_set_last_error(message: Text<'_>) -> Status {
    boundary(|| as_str("message", message).map(set_last_message))
}

/// For bindings whose arrays have a shape, which a length alone does not check: fails unless the
/// first dimension of the array called `name` has the `expected` extent. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_check_extent(name: Text<'_>, extent: i64, expected: i64) -> Status {
    boundary(|| {
        let name = as_str("name", name)?;
        ensure!(
            extent == expected,
            Argument,
            "{name} has {extent} values along its first dimension; it must have {expected}"
        );
        Ok(())
    })
}

/// Panics inside the library on purpose, and so returns EXOFLOW_INTERNAL_ERROR. It lets a host
/// check that it was linked so that a bug in exoflow cannot end it. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_test_panic() -> Status {
    boundary(|| panic!("exoflow_test_panic was called"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_is_the_crate_s() {
        let parts = [EXOFLOW_VERSION_MAJOR, EXOFLOW_VERSION_MINOR, EXOFLOW_VERSION_PATCH];
        assert_eq!(parts.map(|part| part.to_string()).join("."), env!("CARGO_PKG_VERSION"));
        assert_eq!(parts.into_iter().fold(0, |sum, part| 1000 * sum + part), exoflow_version());
    }
}
