needs julia
export EXOFLOW_LIBRARY=$LIB_DIR/libexoflow.so JULIA_PKG_OFFLINE=true JULIA_PKG_SERVER=""
export JULIA_DEPOT_PATH=$WORK/depot:
# With no registry at all, Pkg would try to download one.
mkdir -p "$WORK/depot/registries/Empty"
printf '%s\n' 'name = "Empty"' 'uuid = "00000000-0000-4000-8000-000000000000"' '[packages]' \
    >"$WORK/depot/registries/Empty/Registry.toml"

cp -r bindings/julia "$WORK/package"
julia=(julia --startup-file=no --project="$WORK/package")
"${julia[@]}" -e 'using Pkg; Pkg.test(julia_args = ["--threads=2"])'
matches_c_fixtures "${julia[@]}" "$ROOT/tests/julia/fixtures.jl"
run_example "${julia[@]}" examples/julia/k2_111b.jl
retrieves_wasp43b "${julia[@]}" examples/julia/wasp43b.jl
