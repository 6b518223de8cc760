needs gfortran
build_fortran gfortran -std=f2008 -O2 -fopenmp -fcheck=bounds,pointer -Wall -Werror \
    -ffpe-trap=invalid,zero,overflow
source tests/common/fortran.sh
retrieves_wasp43b ./wasp43b
