# The committed header, raw bindings and symbol versions are what src/capi gives.
"$CARGO" run --quiet --locked -p exoflow-generator -- --check
