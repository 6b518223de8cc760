needs cmake pkg-config "$CXX" gfortran readelf nm rustc
install_into "$WORK/first"
mv "$WORK/first" "$WORK/moved"
rm -r "$WORK/build"
prefix=$WORK/moved

! grep -rIl "$ROOT" "$prefix" || fail "an installed file names the checkout"
for file in share/licenses/exoflow/{LICENSE-{MIT,APACHE},opacity/{LICENSE,README.md}} \
    share/exoflow/julia/Project.toml share/exoflow/mpi/exoflow_mpi.{c,h,f90} \
    share/exoflow/python/exoflow_export.py; do
    [[ -f $prefix/$file ]] || fail "$file is not installed"
done

(cd "$WORK" && run_example "$prefix/bin/exoflow" retrieve examples/k2_111b.toml)

dynamic=$(readelf -d "$prefix/lib/libexoflow.so")
grep -q 'SONAME.*\[libexoflow\.so\.1\]' <<<"$dynamic" || fail "the SONAME is wrong"
! grep NEEDED <<<"$dynamic" | grep -Ev '\[(lib(c|m|dl|rt|pthread|gcc_s)\.so|ld-linux)' ||
    fail "the library needs more than the C runtime"

declared=$(grep -oE '\bexoflow_[a-z0-9_]+\(' include/exoflow.h | tr -d '(' | sort -u)
shared=$(nm -D --defined-only "$prefix/lib/libexoflow.so" | awk '$2 != "A" { print $3 }')
shared=$(sed 's/@@EXOFLOW_[0-9.]*$//; t; s/$/ has no version/' <<<"$shared")
static=$(nm -g --defined-only "$prefix/lib/libexoflow.a" | awk 'NF == 3 { print $3 }')
for kind in shared static; do
    diff <(echo "$declared") <(sort <<<"${!kind}") || fail "the $kind library has other symbols"
done

multinest=$(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --variable=multinest_dir exoflow)
[[ -f $multinest/libmultinest.so ]] || fail "pkg-config does not lead to the drop-in"

copy_downstream
check_downstream "$prefix"

rustc --edition 2024 --crate-type staticlib tests/downstream/neighbour.rs -o "$WORK/libneighbour.a"
libraries=("$prefix/lib/libexoflow.a" "$WORK/libneighbour.a")
for first in 0 1; do
    "$CC" -I"$prefix/include" tests/downstream/neighbours.c "${libraries[first]}" \
        "${libraries[1 - first]}" -lpthread -lm -ldl -lrt -o "$WORK/neighbours"
    run_silently ./neighbours
done
