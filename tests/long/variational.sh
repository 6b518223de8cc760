# The variational retrieval on the paper's Case II and on harder problems, over many seeds.
[[ -d ${EXOFLOW_REFERENCE_DIR:-} ]] || skip "EXOFLOW_REFERENCE_DIR does not name a folder"
"$CARGO" test --release --locked --test reference -- variational:: --ignored --nocapture \
    --test-threads 1
