# The engine that needs only ln L, over many seeds and on the classic problems.
[[ -d ${EXOFLOW_REFERENCE_DIR:-} ]] || skip "EXOFLOW_REFERENCE_DIR does not name a folder"
"$CARGO" test --release --locked --test reference scalar_study -- --ignored --nocapture
