# The released checkpoints were written with AVX2 and FMA. They must finish on an emulated processor
# that has neither. The one that is still scouting would spend minutes on an emulator.
[[ $(uname -m) == x86_64 ]] || skip "the tests are not built for x86-64"
needs qemu-x86_64
CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER="qemu-x86_64 -cpu Nehalem" \
    "$CARGO" test --release --locked --test api released_checkpoints::later_stages |
    tee "$WORK/output"
grep -q ' 1 passed' "$WORK/output" || fail "the checkpoints' test did not run"
