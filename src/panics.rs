//! Turns a panic into an [`Error`] without printing it.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::{Error, Result};

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
}

/// Runs `body`, and returns a panic in it as [`Error::Internal`].
pub(crate) fn catch<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    silence_caught_panics();
    let was_catching = CATCHING.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(body));
    CATCHING.set(was_catching);

    outcome.unwrap_or_else(|payload| {
        let literal = payload.downcast_ref::<&str>().copied();
        let formatted = payload.downcast_ref::<String>().map(String::as_str);
        let message = literal.or(formatted).unwrap_or("no message");
        Err(Error::Internal(format!("panic: {message}")))
    })
}

/// A Rust host shares the hook with us, so its own panics still reach the hook that it had.
fn silence_caught_panics() {
    // Not `Once`: a child forked while another thread held it would wait for ever.
    static INSTALLED: AtomicBool = AtomicBool::new(false);
    if INSTALLED.load(Ordering::Relaxed) || std::thread::panicking() {
        return;
    }
    if INSTALLED.swap(true, Ordering::Relaxed) {
        return;
    }
    let previous_hook = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if !CATCHING.get() {
            previous_hook(info);
        }
    }));
}
