source tests/common/imports.sh
imports_run_one_way src
imports_run_one_way plot/src

"$CARGO" test --release --locked --lib --test api --test config --test training
"$CARGO" test --release --locked --doc
