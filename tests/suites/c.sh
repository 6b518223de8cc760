for name in errors problem threads traps memory retrieval likelihood checkpoints simulation \
    variational yardsticks; do
    build_c "tests/c/$name.c" -pthread -ldl
    run_silently "./$name"
done
build_c examples/c/train.c
build_c examples/c/k2_111b.c
run_example "$WORK/k2_111b"
run_example "$WORK/k2_111b" data/interior.safetensors

build_c examples/c/wasp43b.c
build_c examples/c/phase_curve.c
retrieves_wasp43b ./wasp43b
retrieves_phase_curve ./phase_curve

# The command behind `make retrain`, on a recipe that is cut down to a moment.
sed -e 's/^simulations.*/simulations = 2000/' -e 's/^epochs.*/epochs = 1/' data/interior.toml \
    >"$WORK/short.toml"
"$WORK/train" "$WORK/short.toml" "$WORK/short.safetensors"
[[ -s $WORK/short.safetensors ]] || fail "training saved no weights"
