# A user's project. It finds an installed exoflow, or fetches one if EXOFLOW_GIT_URL is set.
cmake_minimum_required(VERSION 3.19)
project(downstream LANGUAGES C CXX Fortran)
set(CMAKE_CXX_STANDARD 17)

if(EXOFLOW_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(exoflow GIT_REPOSITORY "${EXOFLOW_GIT_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(exoflow)
else()
  find_package(exoflow 0.1 REQUIRED)
endif()

function(add_program name source library)
  add_executable(${name} examples/${source})
  target_link_libraries(${name} PRIVATE ${library})
endfunction()

add_program(c_shared c/k2_111b.c exoflow::exoflow)
add_program(c_static c/k2_111b.c exoflow::static)
add_program(cpp_shared cpp/k2_111b.cpp exoflow::exoflow)
add_program(cpp_static cpp/k2_111b.cpp exoflow::static)
add_program(fortran_shared fortran/k2_111b.f90 exoflow::fortran)
add_program(fortran_static fortran/k2_111b.f90 exoflow::fortran_static)
