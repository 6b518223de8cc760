# The MPI driver gives the same bits on 1, 2 and 4 ranks, from C and from Fortran.
needs mpicc mpif90 mpiexec
readonly HANG_SECONDS=300
allow_any_ranks

cd "$WORK"
driver=$ROOT/bindings/mpi
mpicc -std=c99 -O1 -g "${WARNINGS[@]}" -I"$ROOT/include" -c "$driver/exoflow_mpi.c" -o driver.o
for name in ranks likelihood; do
    CC=mpicc build_c "$ROOT/tests/mpi/$name.c" -I"$driver" driver.o
done
mpif90 "$ROOT/bindings/fortran/exoflow_c.f90" "$driver/exoflow_mpi.f90" \
    "$ROOT/tests/mpi/ranks.f90" driver.o -o ranks_fortran "${LINK[@]}"

# agrees_on_any_ranks COMMAND...
agrees_on_any_ranks() {
    for ranks in 1 2 4; do
        rm -f run.ckpt
        timeout "$HANG_SECONDS" mpiexec -n "$ranks" "$@" >"on_$ranks.txt" ||
            fail "$* did not succeed on $ranks ranks"
        (($(wc -l <"on_$ranks.txt") == 1)) || fail "$* had more than one rank 0, or none"
        diff on_1.txt "on_$ranks.txt" || fail "$* differs on $ranks ranks"
    done
}

agrees_on_any_ranks ./ranks
agrees_on_any_ranks ./ranks init
agrees_on_any_ranks ./likelihood
agrees_on_any_ranks ./ranks_fortran
