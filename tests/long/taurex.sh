# The unmodified taurex program retrieves WASP-43 b through PyMultiNest and our libmultinest. It
# then resumes the finished run in the two other layouts, which its model need not pay for again.
source tests/common/multinest.sh
tables=${EXOFLOW_REFERENCE_DIR:-}/data/opacity/ktable_wfc3_spitzer
[[ -d $tables ]] || skip "EXOFLOW_REFERENCE_DIR does not name a folder with the k-tables"
# Without numba, TauREx 3.4 fails on an eclipse with k-tables.
needs_python numba pymultinest taurex
install_multinest
cd "$WORK"
ln -s "$tables" ktables
ln -s "$ROOT/data/opacity" cia
# The eighth block of 17 channels. Narrow bins make TauREx take each channel as it is.
awk 'NF == 3 && ++row > 7 * 17 && row <= 8 * 17 { print $0, 0.001 }' \
    examples/data/*.spx >dayside.dat

# retrieve LAYOUT OPTION
retrieve() {
    cat "$ROOT/tests/multinest/wasp43b.par" - <<<"$2" >"$1.par"
    LD_LIBRARY_PATH=$MULTINEST EXOFLOW_MULTINEST='retrieval.seed = 1' \
        "$python" -m taurex.taurex -i "$1.par" -o "$1.h5" --retrieval >"$1.log" 2>&1 ||
        { tail -n 30 "$1.log"; fail "TauREx did not succeed in the layout \"$1\""; }
    grep '^trusted' -A1 chains/1-verdict.txt || fail "$(<chains/1-verdict.txt)"
    "$python" "$ROOT/tests/multinest/check_taurex.py" "$1"
}

retrieve modes "search_multi_modes = True"
retrieve plain "search_multi_modes = False"
retrieve importance "importance_sampling = True"
