source tests/common/imports.sh
imports_run_one_way src
imports_run_one_way plot/src
a_cycle_is_seen
for crate in src cli/src plot/src fuzz/src bindings/generator/src; do
    siblings_have_no_cycle "$crate" || fail "these modules of $crate import each other"
done

"$CARGO" test --release --locked --lib --test api --test config --test training
"$CARGO" test --release --locked --doc
