# find_package(oclshim), for an installed tree wherever it now is.

if(CMAKE_VERSION VERSION_LESS 3.20)
  set(oclshim_FOUND FALSE)
  set(oclshim_NOT_FOUND_MESSAGE "oclshim needs CMake 3.20 or later.")
  return()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/oclshimTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/oclshimCheckKernels.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/oclshimEmbedKernels.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/oclshimInstallRuntime.cmake")

if(NOT TARGET oclshim::oclshim)
  # The real path, since /lib may be a link to /usr/lib.
  file(REAL_PATH "${CMAKE_CURRENT_LIST_DIR}" _oclshim_prefix)
  get_filename_component(_oclshim_prefix "${_oclshim_prefix}/../../.." ABSOLUTE)
  _oclshim_import_targets("${_oclshim_prefix}" "${_oclshim_prefix}/include")
  unset(_oclshim_prefix)
endif()
