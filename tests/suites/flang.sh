# The second Fortran compiler.
installed=$(compgen -c flang | grep -E '^flang(-new)?(-[0-9]+)?$' | sort -V | tail -n 1 || true)
flang=${FLANG:-$installed}
needs "${flang:-flang}"
build_fortran "$flang" -O1 -w
source tests/common/fortran.sh
