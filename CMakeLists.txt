# Cargo builds a static library. This file reduces it to one object that defines only the C API,
# and links both installed libraries from that.
cmake_minimum_required(VERSION 3.19)

file(READ include/exoflow.h header)
foreach(part VERSION_MAJOR VERSION_MINOR VERSION_PATCH ABI_VERSION)
  string(REGEX MATCH "#define EXOFLOW_${part} ([0-9]+)" _ "${header}")
  set(${part} ${CMAKE_MATCH_1})
endforeach()

project(exoflow
  VERSION ${VERSION_MAJOR}.${VERSION_MINOR}.${VERSION_PATCH}
  DESCRIPTION "Bayesian exoplanet retrieval with normalising flows"
  LANGUAGES C)

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  message(FATAL_ERROR "This build needs Linux. Elsewhere, try `cargo build --release`.")
endif()
find_program(EXOFLOW_CARGO cargo HINTS "$ENV{CARGO_HOME}/bin" "$ENV{HOME}/.cargo/bin")
if(NOT EXOFLOW_CARGO)
  message(FATAL_ERROR "cargo was not found. Install Rust, or set EXOFLOW_CARGO to its path.")
endif()
set(EXOFLOW_CARGO_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")

# A project that fetches exoflow to link it has no use for the program.
string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" is_top_level)
option(EXOFLOW_PROGRAM "Build and install the exoflow program" ${is_top_level})
option(EXOFLOW_CUDA "Add training and sampling on an NVIDIA GPU" OFF)
option(EXOFLOW_MULTINEST "Build and install the drop-in libmultinest" ${is_top_level})
option(EXOFLOW_MULTINEST_MPI "Build libmultinest_mpi too, with the MPI that CMake finds" OFF)

# --- The libraries --------------------------------------------------------------------------------

# Cargo knows when it is up to date, so it always runs. It optimises in every build type.
set(archive "${EXOFLOW_CARGO_TARGET_DIR}/release/libexoflow.a")
add_custom_target(exoflow_cargo
  COMMAND "${EXOFLOW_CARGO}" build --release --locked --lib
          --target-dir "${EXOFLOW_CARGO_TARGET_DIR}" "--features=$<$<BOOL:${EXOFLOW_CUDA}>:cuda>"
  BYPRODUCTS "${archive}"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  USES_TERMINAL VERBATIM)

set(version_script "${PROJECT_SOURCE_DIR}/cmake/exoflow.map")
set_property(DIRECTORY APPEND PROPERTY
  CMAKE_CONFIGURE_DEPENDS "${version_script}" include/exoflow.h)
file(READ "${version_script}" symbols)
string(REGEX MATCHALL "exoflow_[a-z0-9_]+" symbols "${symbols}")
list(TRANSFORM symbols PREPEND "--undefined=")

# With its other symbols local and its section groups dissolved, the object cannot clash with a
# second Rust library, or replace one of the host's mathematical functions.
set(object "${PROJECT_BINARY_DIR}/exoflow${CMAKE_C_OUTPUT_EXTENSION}")
find_program(EXOFLOW_LD NAMES ld.bfd ld REQUIRED)
find_program(EXOFLOW_OBJCOPY objcopy REQUIRED)
add_custom_command(OUTPUT "${object}"
  COMMAND "${EXOFLOW_LD}" -r --gc-sections --force-group-allocation --strip-debug ${symbols}
          "${archive}" -o "${object}.whole"
  COMMAND "${EXOFLOW_OBJCOPY}" --wildcard "--keep-global-symbol=exoflow_*"
          --remove-section=.llvmbc --remove-section=.llvmcmd "${object}.whole" "${object}"
  DEPENDS exoflow_cargo "${archive}" "${version_script}"
  COMMENT "Reducing exoflow to its C API"
  VERBATIM)
add_custom_target(exoflow_object DEPENDS "${object}")

set(runtime_libraries pthread m dl rt)
add_library(exoflow_shared SHARED "${object}")
add_library(exoflow_static STATIC "${object}")
foreach(kind shared static)
  add_dependencies(exoflow_${kind} exoflow_object)
  set_target_properties(exoflow_${kind} PROPERTIES OUTPUT_NAME exoflow LINKER_LANGUAGE C)
  target_include_directories(exoflow_${kind} INTERFACE
    "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
    "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/bindings/cpp>"
    "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
  target_link_libraries(exoflow_${kind} PRIVATE ${runtime_libraries})
endforeach()

set_target_properties(exoflow_shared PROPERTIES
  EXPORT_NAME exoflow SOVERSION ${ABI_VERSION} VERSION ${ABI_VERSION}.${PROJECT_VERSION})
target_link_options(exoflow_shared PRIVATE
  "LINKER:--version-script=${version_script}" "LINKER:--as-needed,--no-undefined,-z,noexecstack")
set_target_properties(exoflow_static PROPERTIES EXPORT_NAME static)
add_library(exoflow::exoflow ALIAS exoflow_shared)
add_library(exoflow::static ALIAS exoflow_static)

include(cmake/exoflow-fortran.cmake)
exoflow_add_fortran_targets("${PROJECT_SOURCE_DIR}/bindings/fortran")

if(EXOFLOW_MULTINEST OR EXOFLOW_MULTINEST_MPI)
  include(cmake/multinest.cmake)
endif()

# --- The program. It holds its own copy of the library, which cargo does not compile again. -------

if(EXOFLOW_PROGRAM)
  set(program "${EXOFLOW_CARGO_TARGET_DIR}/release/exoflow")
  add_custom_target(exoflow_program ALL
    COMMAND "${EXOFLOW_CARGO}" build --release --locked --package exoflow-cli
            --target-dir "${EXOFLOW_CARGO_TARGET_DIR}" "--features=$<$<BOOL:${EXOFLOW_CUDA}>:cuda>"
    BYPRODUCTS "${program}"
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    USES_TERMINAL VERBATIM)
  add_dependencies(exoflow_program exoflow_object)
endif()

# --- Installation. Every path in it is relative, so the prefix can be moved. ----------------------

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/exoflow")
set(fortran_dir "${CMAKE_INSTALL_DATADIR}/exoflow/fortran")
set(mpi_dir "${CMAKE_INSTALL_DATADIR}/exoflow/mpi")
set(licence_dir "${CMAKE_INSTALL_DATADIR}/licenses/exoflow")

install(TARGETS exoflow_shared exoflow_static EXPORT exoflow-targets)
if(EXOFLOW_PROGRAM)
  install(PROGRAMS "${program}" TYPE BIN)
  install(FILES plot/fonts/LICENSE DESTINATION "${licence_dir}/fonts")
endif()
install(FILES include/exoflow.h bindings/cpp/exoflow.hpp TYPE INCLUDE)
install(FILES bindings/fortran/exoflow_c.f90 bindings/fortran/exoflow.f90
  DESTINATION "${fortran_dir}")
# As source, since it must be built with the host's own MPI.
install(DIRECTORY bindings/mpi DESTINATION "${CMAKE_INSTALL_DATADIR}/exoflow")
install(DIRECTORY bindings/julia DESTINATION "${CMAKE_INSTALL_DATADIR}/exoflow"
  PATTERN Manifest.toml EXCLUDE)
install(FILES bindings/python/exoflow_export.py
  DESTINATION "${CMAKE_INSTALL_DATADIR}/exoflow/python")
install(FILES LICENSE-APACHE LICENSE-MIT DESTINATION "${licence_dir}")
# The opacity tables are compiled into the libraries, and their licence must go with them.
install(FILES data/opacity/LICENSE data/opacity/README.md DESTINATION "${licence_dir}/opacity")

configure_package_config_file(cmake/exoflow-config.cmake.in exoflow-config.cmake
  INSTALL_DESTINATION "${package_dir}" PATH_VARS fortran_dir mpi_dir)
# The ABI never breaks, so any later release serves.
write_basic_package_version_file(exoflow-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT exoflow-targets NAMESPACE exoflow:: DESTINATION "${package_dir}")
install(FILES cmake/exoflow-fortran.cmake "${PROJECT_BINARY_DIR}/exoflow-config.cmake"
  "${PROJECT_BINARY_DIR}/exoflow-config-version.cmake" DESTINATION "${package_dir}")

set(pkgconfig_dir "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig")
file(RELATIVE_PATH to_prefix "${pkgconfig_dir}" "${CMAKE_INSTALL_PREFIX}")
string(REGEX REPLACE "/$" "" to_prefix "${to_prefix}")
foreach(folder LIBDIR INCLUDEDIR DATADIR)
  file(RELATIVE_PATH to_${folder} "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_${folder}}")
endforeach()
list(JOIN runtime_libraries " -l" runtime_flags)
configure_file(cmake/exoflow.pc.in exoflow.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/exoflow.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
