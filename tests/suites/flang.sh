# The second Fortran compiler.
needs_flang
build_fortran "$flang" -O1 -w
source tests/common/fortran.sh
