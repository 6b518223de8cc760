needs cmake "$CXX" gfortran
source tests/common/clean_build.sh
copy_downstream
check_cmake_project fetched -DEXOFLOW_GIT_URL="$GIT_URL"
