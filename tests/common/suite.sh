# What every suite starts with. A suite runs from the checkout's root, and writes under $WORK.

ROOT=$PWD
WORK=$ROOT/target/suites/$SUITE
LIB_DIR=$ROOT/target/release
CC=${CC:-cc}
CXX=${CXX:-c++}
CARGO=${CARGO:-cargo}
export CARGO_TARGET_DIR=$ROOT/target

LINK=(-L"$LIB_DIR" -Wl,-rpath,"$LIB_DIR" -lexoflow -lm)
WARNINGS=(-Wall -Wextra -pedantic -Werror)
FORTRAN_MODULES=("$ROOT"/bindings/fortran/exoflow{_c,}.f90)

rm -rf "$WORK"
mkdir -p "$WORK"
# The files that the programs read.
cp -r "$ROOT"/{examples,tests/c/one_bin.toml,tests/data/{import,posterior_v1.safetensors}} "$WORK"

skip() {
    echo "skipped: $*"
    exit "$SKIPPED_STATUS"
}

fail() {
    echo "failed: $*" >&2
    exit 1
}

needs() {
    for tool in "$@"; do
        command -v "$tool" >/dev/null || skip "$tool is not installed"
    done
}

# Sets $flang to the newest one, or to $FLANG.
needs_flang() {
    flang=$(compgen -c flang | grep -E '^flang(-new)?(-[0-9]+)?$' | sort -V | tail -n 1 || true)
    flang=${FLANG:-$flang}
    needs "${flang:-flang}"
}

# needs_python MODULE... sets $python to an interpreter that has them.
needs_python() {
    python=${PYTHON:-python3}
    "$python" -c "import importlib.util as it, sys
sys.exit(not all(map(it.find_spec, sys.argv[1:])))" "$@" ||
        skip "$python lacks one of $*; set PYTHON"
    python=$(realpath --no-symlinks "$(command -v "$python")")
    export XDG_CACHE_HOME=$WORK PYTHONDONTWRITEBYTECODE=1 OMP_NUM_THREADS=1
}

# Open MPI would otherwise refuse more ranks than cores, and a container's root.
allow_any_ranks() {
    export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
}

# blocks LANGUAGE PAGE prints the page's code in that language.
blocks() {
    awk -v fence="\`\`\`$1" '/^```/ { inside = ($0 == fence); next } inside' "$2"
}

# build_c SOURCE [FLAG...] builds $WORK/NAME, and so does build_cpp.
build_c() {
    "$CC" -std=c99 -O1 -g "${WARNINGS[@]}" -I"$ROOT/include" "$@" \
        -o "$WORK/$(basename "$1" .c)" "${LINK[@]}"
}

build_cpp() {
    "$CXX" -std=c++17 -O1 -g "${WARNINGS[@]}" -I"$ROOT/include" -I"$ROOT/bindings/cpp" "$@" \
        -o "$WORK/$(basename "$1" .cpp)" "${LINK[@]}"
}

# build_fortran COMPILER [FLAG...] builds each Fortran test and example as $WORK/NAME.
build_fortran() (
    cd "$WORK"
    "$@" -c "${FORTRAN_MODULES[@]}"
    for source in "$ROOT"/{tests,examples}/fortran/*.f*; do
        "$@" "$source" exoflow_c.o exoflow.o -o "$(basename "${source%.*}")" "${LINK[@]}"
    done
)

# Runs a program in $WORK. It must succeed, and print nothing.
run_silently() (
    cd "$WORK"
    "$@" >output 2>&1 || { cat output; fail "$* did not succeed"; }
    [[ ! -s output ]] || { cat output; fail "$* printed something"; }
)

# Runs a program that must print a trusted posterior.
run_example() {
    "$@" >"$WORK/output" || fail "$* did not succeed"
    grep -q '^verdict  trusted' "$WORK/output" || fail "$* printed no trusted verdict"
}

# finds_ln_z VALUE TOLERANCE COMMAND...: in $WORK, it must print a trusted posterior with that ln Z.
finds_ln_z() (
    cd "$WORK"
    run_example "${@:3}"
    awk -v truth="$1" -v tolerance="$2" '/^ln Z/ { near = ($3 - truth)^2 < tolerance^2 }
        END { exit !near }' output || { cat output; fail "${*:3} did not find ln Z = $1"; }
)

# With TauREx's conventions the reference is 125.53, and the default ones add about 0.2.
retrieves_wasp43b() {
    finds_ln_z 125.7 0.2 "$@"
}

# This ln Z is by quadrature.
retrieves_phase_curve() {
    finds_ln_z -56.823 0.1 "$@"
}

# In $WORK, the command must print exactly what the C fixtures print.
matches_c_fixtures() (
    mkdir -p "$WORK/from_c"
    WORK=$WORK/from_c build_c "$ROOT/tests/c/fixtures.c"
    cd "$WORK"
    from_c/fixtures >expected.txt
    "$@" >found.txt
    diff expected.txt found.txt || fail "$* differs from C"
)

# install_into PREFIX [OPTION...] installs with cargo's work shared with the checkout.
install_into() {
    cmake -S "$ROOT" -B "$WORK/build" -DEXOFLOW_CARGO_TARGET_DIR="$ROOT/target" \
        -DCMAKE_INSTALL_LIBDIR=lib "${@:2}" >/dev/null
    cmake --build "$WORK/build" >/dev/null
    cmake --install "$WORK/build" --prefix "$1" >/dev/null
}

# check_downstream PREFIX: builds and runs separate projects against an installation.
check_downstream() (
    prefix=$1
    examples=$WORK/downstream/examples
    export PKG_CONFIG_PATH=$prefix/lib/pkgconfig
    cd "$WORK/downstream"

    check_cmake_project found -DCMAKE_PREFIX_PATH="$prefix"

    read -ra shared_flags <<<"$(pkg-config --cflags --libs exoflow)"
    read -ra fortran_sources <<<"$(pkg-config --variable=fortran_sources exoflow)"
    read -ra static_flags <<<"$(pkg-config --cflags --libs --static exoflow)"
    "$CC" "$examples/c/k2_111b.c" "${shared_flags[@]}" -o pkg_config_shared
    gfortran "${fortran_sources[@]}" "$examples/fortran/k2_111b.f90" "${shared_flags[@]}" \
        -o pkg_config_fortran
    "$CC" "$examples/c/k2_111b.c" "${static_flags[@]/#-lexoflow/-l:libexoflow.a}" \
        -o pkg_config_static
    "$CC" -I"$prefix/include" "$examples/c/k2_111b.c" -L"$prefix/lib" -lexoflow -o bare_shared
    "$CC" -I"$prefix/include" "$examples/c/k2_111b.c" "$prefix/lib/libexoflow.a" \
        -lpthread -lm -ldl -lrt -o bare_static

    for program in pkg_config_shared pkg_config_fortran bare_shared; do
        LD_LIBRARY_PATH=$prefix/lib run_example "./$program"
    done
    run_example ./pkg_config_static
    run_example ./bare_static
)

# Copies the downstream project and the examples, so that they no longer need the checkout.
copy_downstream() {
    cp -r "$ROOT/tests/downstream" "$WORK/"
    cp -r "$ROOT/examples" "$WORK/downstream/"
}

# check_cmake_project BUILD_NAME [OPTION...]: builds the downstream project and runs its programs.
check_cmake_project() {
    local build=$WORK/downstream/$1
    shift
    cmake -S "$WORK/downstream" -B "$build" "$@" >/dev/null
    cmake --build "$build" >"$build.log" 2>&1 ||
        { cat "$build.log"; fail "the project did not build"; }
    for program in {c,cpp,fortran}_{shared,static}; do
        run_example "$build/$program"
    done
}
