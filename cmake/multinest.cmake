# The drop-in for codes that call MultiNest. Each library holds its own copy of exoflow, so it works
# wherever it is copied or linked to. It is installed where no linker looks unless it is told to.
set(multinest_source_dir "${PROJECT_SOURCE_DIR}/bindings/multinest")
set(multinest_dir "${CMAKE_INSTALL_LIBDIR}/exoflow/multinest")

# The further arguments are the sources that deal with ranks.
function(exoflow_add_multinest name)
  set(sources by_name.c dump.c folder.c job.c loglike.c mangled.c messages.c settings.c)
  list(TRANSFORM sources PREPEND "${multinest_source_dir}/src/")
  set(exports "${multinest_source_dir}/src/exports.map")

  add_library(exoflow_${name} SHARED ${sources} ${ARGN})
  set_target_properties(exoflow_${name} PROPERTIES
    OUTPUT_NAME ${name} EXPORT_NAME ${name} C_STANDARD 99 LINK_DEPENDS "${exports}"
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/multinest" INSTALL_RPATH_USE_LINK_PATH ON)
  target_compile_definitions(exoflow_${name} PRIVATE _GNU_SOURCE)
  target_include_directories(exoflow_${name} PUBLIC
    "$<BUILD_INTERFACE:${multinest_source_dir}>" "$<INSTALL_INTERFACE:${multinest_dir}>")
  target_link_libraries(exoflow_${name} PRIVATE exoflow_static)
  # PyMultiNest loads both libraries into one process, and each must call its own entry.
  target_link_options(exoflow_${name} PRIVATE "LINKER:--version-script=${exports}"
    "LINKER:-Bsymbolic,--gc-sections,--as-needed,--no-undefined,-z,noexecstack")
  add_library(exoflow::${name} ALIAS exoflow_${name})
  install(TARGETS exoflow_${name} EXPORT exoflow-targets DESTINATION "${multinest_dir}")
endfunction()

exoflow_add_multinest(multinest "${multinest_source_dir}/src/one_rank.c")
install(FILES "${multinest_source_dir}/multinest.h" "${multinest_source_dir}/nested.f90"
  DESTINATION "${multinest_dir}")

if(EXOFLOW_MULTINEST_MPI)
  find_package(MPI REQUIRED COMPONENTS C)
  set(driver_dir "${PROJECT_SOURCE_DIR}/bindings/mpi")
  exoflow_add_multinest(multinest_mpi
    "${multinest_source_dir}/src/mpi_ranks.c" "${driver_dir}/exoflow_mpi.c")
  target_include_directories(exoflow_multinest_mpi PRIVATE "${driver_dir}")
  target_link_libraries(exoflow_multinest_mpi PRIVATE MPI::MPI_C)
endif()
