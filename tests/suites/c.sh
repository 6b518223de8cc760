for name in errors problem threads traps memory retrieval checkpoints; do
    build_c "tests/c/$name.c" -pthread -ldl
    run_silently "./$name"
done
build_c examples/c/train.c
build_c examples/c/k2_111b.c
run_example "$WORK/k2_111b"
run_example "$WORK/k2_111b" data/interior.safetensors

# The other languages' suites compare their output with this program's.
build_c examples/c/wasp43b.c
"$WORK/wasp43b" >"$WORK/output"
grep -q '^ln L 139\.' "$WORK/output" || fail "the dayside example gave the wrong ln L"
# Finite differences of ln L give -18.2.
grep -Eq '^log10_vmr_H2O +-1\.8.E\+01' "$WORK/output" || fail "its gradient is wrong"

# The command behind `make retrain`, on a recipe that is cut down to a moment.
sed -e 's/^simulations.*/simulations = 2000/' -e 's/^epochs.*/epochs = 1/' data/interior.toml \
    >"$WORK/short.toml"
"$WORK/train" "$WORK/short.toml" "$WORK/short.safetensors"
[[ -s $WORK/short.safetensors ]] || fail "training saved no weights"
