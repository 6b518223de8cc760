# Hosts of MultiNest's three faces, relinked, and unmodified PyMultiNest.
source tests/common/multinest.sh
needs gfortran "$CXX" mpicc mpiexec nm
needs_flang
needs_python anesthetic getdist mpi4py pymultinest
install_multinest -DEXOFLOW_MULTINEST_MPI=ON
readonly HANG_SECONDS=300
hosts=$ROOT/tests/multinest
link=(-I"$MULTINEST" -L"$MULTINEST" -Wl,-rpath,"$MULTINEST")
cd "$WORK"

for library in "$MULTINEST"/libmultinest{,_mpi}.so; do
    symbols=$(LC_ALL=C nm -D --defined-only -j "$library" | xargs)
    [[ $symbols == "__nested_MOD_nestrun exoflow_multinest_run run" ]] ||
        fail "$library has other symbols"
done

echo "Fortran and C++"
gfortran -std=f2018 -Wall -Wextra -Werror -c "$MULTINEST/nested.f90"
for source in fixed_form.f modern.f90; do
    gfortran -O1 -fcheck=all -ffpe-trap=invalid,zero,overflow -ffpe-summary=none \
        -c "$hosts/$source" -o host.o
    # Without nested.o, it is as an object that was compiled with MultiNest's own module.
    for objects in "host.o nested.o" host.o; do
        rm -rf "fixed form"
        gfortran $objects "${link[@]}" -lmultinest -o "${source%.*}"
        run_silently "./${source%.*}"
    done
done
rm ./*.mod
"$flang" -Werror "$MULTINEST/nested.f90" "$hosts/modern.f90" "${link[@]}" -lmultinest -o modern
run_silently ./modern
[[ ! -e unused ]] || fail "outfile = .false. made a folder"
"$CXX" -std=c++11 "${WARNINGS[@]}" "$hosts/object.cpp" "${link[@]}" -lmultinest -o object_host
./object_host 2>output || { cat output; fail "the C++ host did not succeed"; }

echo "C, interrupted"
for library in multinest multinest_mpi; do
    "$CC" -std=c99 -O1 "${WARNINGS[@]}" "$hosts/mortal.c" "${link[@]}" -l$library -lm \
        -o $library.exe
done

# says WORDS ROOT: the last run gave them on standard error, and in its verdict's file.
says() {
    grep -q "$1" errors && grep -q "$1" "$2verdict.txt" || { cat errors; fail "no word of $1"; }
}

# A seed from the clock is on record, and a resumed run takes it up.
! ./multinest.exe killed/ -1 700 >fatal_point || fail "the host did not die"
grep -q '^unfinished' killed/verdict.txt || fail "a killed run has another verdict"
seed=$(<killed/seed.txt)
cp -r killed cursed
cp -r killed truncated

(trap '' XFSZ && ulimit -f 40 && ./multinest.exe killed/ -1 >output 2>errors)
says EXOFLOW_IO_ERROR killed/
./multinest.exe killed/ -1 >resumed.txt

truncate --size=40 truncated/resume.dat
./multinest.exe truncated/ -1 >output 2>errors
says EXOFLOW_INVALID_FILE truncated/

mv fatal_point fatal
! ./multinest.exe cursed/ -1 >output || fail "the host did not die again"
! ./multinest.exe cursed/ -1 10 >output 2>errors || fail "the host did not die in a later call"
! cmp --silent output fatal || fail "a fatal point was not skipped"
says '2 processes ended in call 700' cursed/
./multinest.exe cursed/ -1 >output
grep -q 'call 700' cursed/verdict.txt || fail "a later process forgot a skipped point"
rm cursed/resume.dat
! ./multinest.exe cursed/ -1 10 >output || fail "the new run did not die"
! grep 'call 700' cursed/verdict.txt || fail "a new run kept another's skipped point"
rm fatal

echo "MPI"
allow_any_ranks
for ranks in 1 4; do
    timeout "$HANG_SECONDS" mpiexec -n "$ranks" ./multinest_mpi.exe "on_$ranks/" "$seed" >output ||
        fail "the host did not succeed on $ranks ranks"
    diff resumed.txt output || fail "$ranks ranks gave another dump, or more than one"
    for name in .txt {stats,post_equal_weights,post_separate}.dat {summary,verdict}.txt; do
        cmp "killed/$name" "on_$ranks/$name" || fail "$ranks ranks differ from the resumed run"
    done
done
timeout "$HANG_SECONDS" mpiexec -n 3 ./multinest_mpi.exe truncated/ -1 >output 2>errors ||
    fail "a refusal did not reach every rank"
says EXOFLOW_INVALID_FILE truncated/

echo "PyMultiNest"
export LD_LIBRARY_PATH=$MULTINEST
# mpi4py's wheel asks for MPICH by a name that Debian's lacks.
mpich=$(ldd "$MULTINEST/libmultinest_mpi.so" | awk '/libmpich\.so\.12/ { print $3 }')
[[ -z $mpich ]] || ln -s "$mpich" "$MULTINEST/libmpi.so.12"
timeout "$HANG_SECONDS" mpiexec -n 2 "$python" "$hosts/ranks.py" >output ||
    fail "PyMultiNest did not succeed under MPI"
"$python" -m unittest discover --buffer -s "$hosts"
