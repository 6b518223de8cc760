//! The host's floating-point environment, put aside for the length of a call.

use std::cell::Cell;

use libc::c_int;

/// Room for any platform's `fenv_t`, which the `libc` crate does not declare.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub(super) struct HostEnvironment([u64; 16]);

unsafe extern "C" {
    safe fn feholdexcept(environment: &mut HostEnvironment) -> c_int;
    safe fn fesetround(mode: c_int) -> c_int;
    fn fesetenv(environment: &HostEnvironment) -> c_int;
}

/// `FE_TONEAREST` on every platform.
const ROUND_TO_NEAREST: c_int = 0;

thread_local! {
    /// A copy of what this thread has put aside, if anything.
    static HELD: Cell<Option<HostEnvironment>> = const { Cell::new(None) };
}

/// Runs the host's own code, under its own traps.
pub(super) fn call_back<T>(callback: impl FnOnce() -> T) -> T {
    let Some(host) = HELD.get() else { return callback() };
    host.restore();
    let result = callback();
    HostEnvironment::held();
    result
}

/// The settings of the thread that called, for a callback that other threads may run too.
pub(super) struct CallerEnvironment(Option<HostEnvironment>);

impl CallerEnvironment {
    pub(super) fn now() -> Self {
        Self(HELD.get())
    }

    pub(super) fn call_back<T>(&self, callback: impl FnOnce() -> T) -> T {
        let is_our_thread = HELD.get().is_none();
        let Some(caller) = self.0.as_ref().filter(|_| is_our_thread) else {
            return call_back(callback);
        };
        let own = HostEnvironment::held();
        caller.restore();
        let result = callback();
        own.restore();
        result
    }
}

impl HostEnvironment {
    /// Saves the host's flags and modes, and masks all traps: optimised code may evaluate both
    /// sides of a branch, so even correct code raises exceptions.
    pub(super) fn held() -> Self {
        let mut environment = Self(Default::default());
        feholdexcept(&mut environment);
        fesetround(ROUND_TO_NEAREST);
        HELD.set(Some(environment));
        environment
    }

    pub(super) fn restore(&self) {
        HELD.set(None);
        // SAFETY: every environment was filled by `feholdexcept`.
        unsafe { fesetenv(self) };
    }
}
