# Runs each language's page as a reader would: it saves the program, and types the commands.
needs cmake pkg-config "$CXX" gfortran julia
export PREFIX=$WORK/prefix JULIA_DEPOT_PATH=$WORK/depot: JULIA_PKG_OFFLINE=true JULIA_PKG_SERVER=""
export PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig LD_LIBRARY_PATH=$PREFIX/lib
install_into "$PREFIX"

# blocks LANGUAGE PAGE prints the page's code in that language.
blocks() {
    awk -v fence="\`\`\`$1" '/^```/ { inside = ($0 == fence); next } inside' "$2"
}

for page in c:c cpp:cpp fortran:f90 julia:jl; do
    language=${page%:*}
    mkdir "$WORK/$language"
    blocks "$language" "docs/$language.md" >"$WORK/$language/planet.${page#*:}"
    blocks sh "docs/$language.md" >"$WORK/$language/commands"
    (cd "$WORK/$language" && run_example bash -eu commands)
done

blocks c README.md >"$WORK/readme.c"
build_c "$WORK/readme.c"
run_example "$WORK/readme"
