# Runs each language's page as a reader would: it saves the programs, and types the commands.
needs cmake pkg-config "$CXX" gfortran julia
export PREFIX=$WORK/prefix JULIA_DEPOT_PATH=$WORK/depot: JULIA_PKG_OFFLINE=true JULIA_PKG_SERVER=""
export PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig LD_LIBRARY_PATH=$PREFIX/lib
install_into "$PREFIX"

# blocks LANGUAGE PAGE prints the page's code in that language.
blocks() {
    awk -v fence="\`\`\`$1" '/^```/ { inside = ($0 == fence); next } inside' "$2"
}

# follow LANGUAGE FILE saves the program in the text on standard input, and types its commands.
follow() (
    cd "$WORK"
    cat >text.md
    blocks "$1" text.md >"$2"
    blocks sh text.md >commands
    bash -eu commands
)

readonly SPECTRA='/^## Spectra/,$'
for page in c:c cpp:cpp fortran:f90 julia:jl; do
    language=${page%:*} extension=${page#*:}
    sed "${SPECTRA}d" "docs/$language.md" | run_example follow "$language" "planet.$extension"
    sed -n "${SPECTRA}p" "docs/$language.md" | follow "$language" "water.$extension" >"$WORK/output"
    grep -Eq '^ *-6[67]\.[0-9]+ ppm per dex' "$WORK/output" ||
        fail "docs/$language.md gave the wrong derivative"
done

blocks c README.md >"$WORK/readme.c"
build_c "$WORK/readme.c"
run_example "$WORK/readme"
