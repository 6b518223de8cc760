//! Sequences of C calls. `c_calls.c` makes them, so that the header checks each.

use std::ffi::{CStr, c_char};

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::findings::report;

const SEEDS: usize = 300;
const SEED_BYTES: usize = 48;

unsafe extern "C" {
    /// Null, or the message of a fault, which lasts until the next call.
    fn make_calls(input: *const u8, len: usize) -> *const c_char;
}

pub fn run(input: &[u8]) -> Option<()> {
    // SAFETY: it reads `len` bytes.
    let fault = unsafe { make_calls(input.as_ptr(), input.len()) };
    if !fault.is_null() {
        // SAFETY: the message ends in a zero.
        report(unsafe { CStr::from_ptr(fault) }.to_string_lossy().into());
    }
    Some(())
}

/// Any bytes are a sequence.
pub fn sequences() -> Vec<Vec<u8>> {
    let mut random = SmallRng::seed_from_u64(1);
    (0..SEEDS).map(|_| random.random::<[u8; SEED_BYTES]>().into()).collect()
}
