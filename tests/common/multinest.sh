# Installs the drop-in library, with any further options for CMake, and moves it to $MULTINEST.
install_multinest() {
    needs cmake
    install_into "$WORK/prefix" -DEXOFLOW_PROGRAM=OFF -DCMAKE_C_FLAGS="${WARNINGS[*]}" "$@"
    # It must work with no other part of the installation.
    MULTINEST=$WORK/multinest
    mv "$WORK/prefix/lib/exoflow/multinest" "$MULTINEST"
    [[ -z $(find "$WORK/prefix" -name '*multinest*') ]] || fail "the drop-in is on a search path"
    rm -r "$WORK/prefix" "$WORK/build"
}
