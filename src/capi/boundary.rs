//! The guard around every call from a host: no floating-point trap, no unwinding, and a message
//! for each failure.

use std::cell::RefCell;

use super::floating_point::HostEnvironment;
use crate::error::{Error, Result};
use crate::panics;

/// What a call that can fail returns: EXOFLOW_OK, or a code with a message in exoflow_last_error.
/// Later releases may add codes.
pub type Status = i32;

/// Success.
pub const EXOFLOW_OK: Status = 0;
/// A null, a wrong length, or a value that is not finite or out of range.
pub const EXOFLOW_INVALID_ARGUMENT: Status = 1;
/// The config is not TOML, has an unknown key, or has an impossible setting.
pub const EXOFLOW_INVALID_CONFIG: Status = 2;
/// A file could not be read or written.
pub const EXOFLOW_IO_ERROR: Status = 3;
/// A file is damaged, or is not of the expected format.
pub const EXOFLOW_INVALID_FILE: Status = 4;
/// The job needs more memory than can be had.
pub const EXOFLOW_OUT_OF_MEMORY: Status = 5;
/// The handle does not hold what was asked for.
pub const EXOFLOW_UNAVAILABLE: Status = 6;
/// A computation on valid input found no answer.
pub const EXOFLOW_NUMERICAL_ERROR: Status = 7;
/// A bug in exoflow, such as a caught panic.
pub const EXOFLOW_INTERNAL_ERROR: Status = 8;
/// No failure: a retrieval has no point to hand out until it is told those that are owed.
pub const EXOFLOW_PENDING: Status = 9;
/// A callback asked to stop. Nothing is lost, and the same call goes on from there.
pub const EXOFLOW_STOPPED: Status = 10;
/// The checkpoint is of another problem, and the message says what has changed.
pub const EXOFLOW_CHECKPOINT_MISMATCH: Status = 11;
/// The checkpoint has another writer.
pub const EXOFLOW_CHECKPOINT_LOCKED: Status = 12;

thread_local! {
    static LAST_MESSAGE: RefCell<String> = const { RefCell::new(String::new()) };
}

pub(super) fn boundary(body: impl FnOnce() -> Result<()>) -> Status {
    let host = HostEnvironment::held();
    let status = run(body);
    host.restore();
    status
}

/// For a body with no floating-point operation. Masking the traps would be most of its cost, and a
/// binding asks for sizes at every point.
pub(super) fn boundary_without_floats(body: impl FnOnce() -> Result<()>) -> Status {
    run(body)
}

/// Not inlined, so that no arithmetic can be moved out from under the mask.
#[inline(never)]
fn run(body: impl FnOnce() -> Result<()>) -> Status {
    let Err(error) = panics::catch(body) else {
        return EXOFLOW_OK;
    };
    set_last_message(&error.to_string());
    match error {
        Error::Argument(_) => EXOFLOW_INVALID_ARGUMENT,
        Error::Config(_) => EXOFLOW_INVALID_CONFIG,
        Error::Io(_) => EXOFLOW_IO_ERROR,
        Error::Format(_) => EXOFLOW_INVALID_FILE,
        Error::OutOfMemory(_) => EXOFLOW_OUT_OF_MEMORY,
        Error::Unavailable(_) => EXOFLOW_UNAVAILABLE,
        Error::Numerical(_) => EXOFLOW_NUMERICAL_ERROR,
        Error::Internal(_) => EXOFLOW_INTERNAL_ERROR,
        Error::Pending(_) => EXOFLOW_PENDING,
        Error::Stopped(_) => EXOFLOW_STOPPED,
        Error::Mismatch(_) => EXOFLOW_CHECKPOINT_MISMATCH,
        Error::Locked(_) => EXOFLOW_CHECKPOINT_LOCKED,
    }
}

pub(super) fn set_last_message(text: &str) {
    // A thread that is exiting may have lost its storage; it still gets the status.
    let _ = LAST_MESSAGE.try_with(|message| message.replace(text.replace('\0', "\\0")));
}

pub(super) fn last_message() -> String {
    LAST_MESSAGE.try_with(|message| message.borrow().clone()).unwrap_or_default()
}
