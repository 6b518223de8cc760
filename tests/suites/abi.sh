# Compares today's ABI with that of each release in tests/abi.
needs abidiff cmake
install_into "$WORK/prefix"

# Whether a header keeps every function of a release. New functions are allowed.
keeps_functions() {
    tests/abi/describe "$1" "$WORK/current.abi" || return
    abidiff --no-added-syms --no-architecture "$2/exoflow.abi" "$WORK/current.abi"
}

# symbols_of_version ABI_FILE VERSION
symbols_of_version() {
    grep -o "elf-symbol name='[a-z_]*' version='EXOFLOW_$2'" "$1"
}

constants() {
    "$CC" -dM -E "$1" | grep '^#define EXOFLOW_' | grep -v 'EXOFLOW_VERSION_' | sort
}

for release in tests/abi/*/; do
    keeps_functions include/exoflow.h "$release" || fail "a function of $release has changed"
    version=$(basename "$release")
    diff <(symbols_of_version "$release/exoflow.abi" "$version") \
        <(symbols_of_version "$WORK/current.abi" "$version") ||
        fail "a new function claims to exist since $version"
    changed=$(comm -23 <(constants "$release/exoflow.h") <(constants include/exoflow.h))
    [[ -z $changed ]] || fail "a constant of $release has changed: $changed"

    "$CC" -std=c99 -I"$release" "$release/client.c" -o "$WORK/client" \
        -L"$WORK/prefix/lib" -Wl,-rpath,"$WORK/prefix/lib" -lexoflow -lm
    run_silently ./client "$ROOT/$release"

    # The comparison must be able to fail.
    for change in 's/int64_t theta_len/int32_t theta_len/' 's/double \*out_ess/float *out_ess/' \
        's/exoflow_flow_free(exoflow_flow/exoflow_flow_free(exoflow_model/'; do
        sed "$change" include/exoflow.h >"$WORK/changed.h"
        keeps_functions "$WORK/changed.h" "$release" >"$WORK/report" || true
        grep -Eq 'summary: 0 Removed, [1-9][0-9]* Changed' "$WORK/report" ||
            fail "abidiff missed the change $change"
    done
done
