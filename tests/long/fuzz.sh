# Fuzzes each parser, and sequences of C calls, for FUZZ_SECONDS of CPU time each. FUZZ_TARGETS
# picks some. A target's corpus stays in target/fuzz/NAME, so a second run goes on from the first.
needs "$CXX"
RUSTC_WORKSPACE_WRAPPER=$ROOT/fuzz/instrument \
    "$CARGO" build --release --locked --package exoflow-fuzz --target-dir target/fuzz

read -ra targets <<<"${FUZZ_TARGETS:-}"
fuzz/run target/fuzz/release/exoflow-fuzz target/fuzz "${FUZZ_SECONDS:-600}" "${targets[@]}" ||
    fail "the inputs that did it are in target/fuzz/*/findings"
