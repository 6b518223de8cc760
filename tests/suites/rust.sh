"$CARGO" test --release --locked --lib --test api
"$CARGO" test --release --locked --doc
