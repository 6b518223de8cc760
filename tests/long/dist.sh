# The source archive builds with no registry, installs, and serves projects once it is gone.
needs cmake pkg-config "$CXX" gfortran
source tests/common/clean_build.sh

git clone --quiet "$GIT_URL" "$WORK/clone"
make -C "$WORK/clone" dist >/dev/null 2>"$WORK/log" || { cat "$WORK/log"; fail "make dist"; }
mkdir "$WORK/source"
tar -xzf "$WORK"/clone/target/exoflow-*.tar.gz -C "$WORK/source" --strip-components 1
rm -rf "$WORK/clone"
(
    cd "$WORK/source"
    export CARGO_HOME=$WORK/empty_cargo_home CARGO_NET_OFFLINE=true
    cmake -S . -B build -DCMAKE_INSTALL_LIBDIR=lib
    cmake --build build
    cmake --install build --prefix "$WORK/first"
) >"$WORK/log" 2>&1 || { cat "$WORK/log"; fail "the archive did not build offline"; }
rm -rf "$WORK/source"
mv "$WORK/first" "$WORK/moved"

copy_downstream
check_downstream "$WORK/moved"
