//! Limits on memory and on time. Time is that of the CPU, so a busy machine makes no false hang.

use std::sync::LazyLock;
use std::{env, mem, ptr};

const MAX_DATA_BYTES: u64 = 512 << 20;
/// An input that takes longer is a hang.
const SECONDS_PER_INPUT: i64 = 20;

static TOTAL_SECONDS: LazyLock<i64> = LazyLock::new(|| {
    let seconds = env::var("EXOFLOW_FUZZ_SECONDS").ok();
    seconds.map_or(i64::MAX, |seconds| seconds.parse().expect("a whole number of seconds"))
});

pub fn impose() {
    let limit = libc::rlimit { rlim_cur: MAX_DATA_BYTES, rlim_max: MAX_DATA_BYTES };
    // SAFETY: `limit` outlives the call, and the handler makes only calls that a handler may.
    unsafe {
        assert_eq!(libc::setrlimit(libc::RLIMIT_DATA, &limit), 0);
        libc::signal(libc::SIGPROF, report_hang as *const () as libc::sighandler_t);
    }
}

/// Restarts the watch for a hang, and asks libFuzzer to finish if its time is up. Gives the share
/// of that time which is spent.
pub fn start_input() -> f64 {
    // SAFETY: zeros are valid in both structures, which outlive the calls.
    unsafe {
        let (mut timer, mut used): (libc::itimerval, libc::timespec) = mem::zeroed();
        timer.it_value.tv_sec = SECONDS_PER_INPUT;
        libc::setitimer(libc::ITIMER_PROF, &timer, ptr::null_mut());
        libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut used);
        if used.tv_sec >= *TOTAL_SECONDS {
            libc::raise(libc::SIGUSR1);
        }
        used.tv_sec as f64 / *TOTAL_SECONDS as f64
    }
}

/// libFuzzer keeps the input of an abort.
extern "C" fn report_hang(_signal: libc::c_int) {
    let message = "FINDING a hang\n";
    // SAFETY: the length is the message's.
    unsafe { libc::write(libc::STDERR_FILENO, message.as_ptr().cast(), message.len()) };
    std::process::abort();
}
