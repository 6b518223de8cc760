# A compiled module belongs to one compiler, so each project compiles its own from the source.
function(exoflow_add_fortran_targets source_dir)
  if(NOT CMAKE_Fortran_COMPILER_LOADED OR TARGET exoflow_fortran_module)
    return()
  endif()

  set(module_dir "${CMAKE_CURRENT_BINARY_DIR}/exoflow_modules")
  add_library(exoflow_fortran_module STATIC EXCLUDE_FROM_ALL
    "${source_dir}/exoflow_c.f90" "${source_dir}/exoflow.f90")
  set_target_properties(exoflow_fortran_module PROPERTIES
    Fortran_FORMAT FREE Fortran_MODULE_DIRECTORY "${module_dir}" POSITION_INDEPENDENT_CODE ON)
  target_include_directories(exoflow_fortran_module PUBLIC "${module_dir}")

  add_library(exoflow_fortran INTERFACE)
  target_link_libraries(exoflow_fortran INTERFACE exoflow_fortran_module exoflow::exoflow)
  add_library(exoflow::fortran ALIAS exoflow_fortran)

  add_library(exoflow_fortran_static INTERFACE)
  target_link_libraries(exoflow_fortran_static INTERFACE exoflow_fortran_module exoflow::static)
  add_library(exoflow::fortran_static ALIAS exoflow_fortran_static)
endfunction()
