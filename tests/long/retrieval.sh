# The default engine over many seeds, and on hard models.
[[ -d ${EXOFLOW_REFERENCE_DIR:-} ]] || skip "EXOFLOW_REFERENCE_DIR does not name a folder"
"$CARGO" test --release --locked --test reference retrieval_study -- --ignored --nocapture
