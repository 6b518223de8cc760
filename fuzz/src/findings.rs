//! Faults that leave the process sound. Each keeps its first input, and the search goes on.

use std::backtrace::Backtrace;
use std::sync::Mutex;
use std::{fs, panic};

use exoflow::{Error, Result};

/// Of a finding's file name.
const MAX_NAME_CHARS: usize = 60;

/// The latest panic, also if the library caught it.
static LAST_PANIC: Mutex<Option<Fault>> = Mutex::new(None);

struct Fault {
    /// The same for all faults of one cause.
    name: String,
    message: String,
    trace: Backtrace,
}

unsafe extern "C" {
    safe fn exoflow_test_panic() -> i32;
}

pub fn watch_panics() {
    // The library installs its hook at its first call, and ours must replace that.
    exoflow_test_panic();
    panic::set_hook(Box::new(|info| {
        let place = info.location().map(|at| format!("{}:{}", at.file(), at.line()));
        let place = place.unwrap_or_default();
        let name = place.rsplit("src/").next().unwrap_or_default().to_owned();
        let (message, trace) = (info.to_string(), Backtrace::capture());
        *LAST_PANIC.lock().unwrap() = Some(Fault { name, message, trace });
    }));
}

pub enum Outcome {
    Accepted,
    Refused,
    /// A panic, or a [`report`].
    Fault,
}

pub fn outcome(input: &[u8], run: fn(&[u8]) -> Option<()>) -> Outcome {
    LAST_PANIC.lock().unwrap().take();
    let payload = match panic::catch_unwind(|| run(input)) {
        Ok(accepted) => return accepted.map_or(Outcome::Refused, |()| Outcome::Accepted),
        Err(payload) => payload,
    };
    let fault = LAST_PANIC.lock().unwrap().take();
    let Fault { name, message, trace } = fault.unwrap_or_else(|| *payload.downcast().unwrap());

    let name = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    let path = format!("findings/{name:.MAX_NAME_CHARS$}");
    if !fs::exists(&path).unwrap() {
        eprintln!("FINDING {path}: {message}\n{trace}");
        fs::write(path, input).unwrap();
    }
    Outcome::Fault
}

/// Ends the input, as a finding.
pub fn report(message: String) -> ! {
    let name = message.replace(|letter: char| letter.is_ascii_digit(), "");
    panic::resume_unwind(Box::new(Fault { name, message, trace: Backtrace::disabled() }))
}

/// How a result is judged. Any error that blames the input is a good answer.
pub trait Judged<T> {
    /// For a file, which is small, and so cannot need much memory.
    fn judged(self) -> Option<T>;

    /// For a job, which a config may make as large as it likes.
    fn judged_as_job(self) -> Option<T>;
}

impl<T> Judged<T> for Result<T> {
    fn judged(self) -> Option<T> {
        match self {
            Err(Error::OutOfMemory(message)) => report(message),
            result => result.judged_as_job(),
        }
    }

    fn judged_as_job(self) -> Option<T> {
        match self {
            Err(Error::Internal(message)) => report(message),
            result => result.ok(),
        }
    }
}
