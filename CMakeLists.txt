# For add_subdirectory and FetchContent: builds oclshim with cargo. docs/install.md has the rest.
cmake_minimum_required(VERSION 3.20...3.25)
project(oclshim LANGUAGES NONE)

set(OCLSHIM_CARGO_PROFILE release CACHE STRING "The cargo profile: release, or dev")
set(OCLSHIM_CARGO_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")
option(OCLSHIM_INSTALL "Install oclshim with the project" ON)

find_program(OCLSHIM_CARGO cargo HINTS "$ENV{CARGO_HOME}/bin" "$ENV{HOME}/.cargo/bin" NO_CMAKE_FIND_ROOT_PATH)
if(NOT OCLSHIM_CARGO)
  message(FATAL_ERROR "Building oclshim needs Rust's cargo. Install Rust, set OCLSHIM_CARGO, "
                      "or use a prebuilt package with find_package(oclshim).")
endif()
find_program(OCLSHIM_MAKE NAMES gmake make REQUIRED NO_CMAKE_FIND_ROOT_PATH)

set(cargo_variables --unset=CARGO_BUILD_TARGET)
if(CMAKE_CROSSCOMPILING)
  include("${PROJECT_SOURCE_DIR}/packaging/cross-compiling.cmake")
endif()

# Laid out as an install is, so that the library finds its command. Cargo knows what is up to date.
set(stage "${PROJECT_BINARY_DIR}/stage")
add_custom_target(oclshim_build ALL
  COMMAND "${CMAKE_COMMAND}" -E env --unset=MAKEFLAGS ${cargo_variables}
          "${OCLSHIM_MAKE}" -s --no-print-directory install DESTDIR= "PREFIX=${stage}" "CARGO=${OCLSHIM_CARGO}"
          "PROFILE=${OCLSHIM_CARGO_PROFILE}" "CARGO_TARGET_DIR=${OCLSHIM_CARGO_TARGET_DIR}"
  BYPRODUCTS "${stage}/bin/oclshim" "${stage}/lib/liboclshim.so.1" "${stage}/lib/liboclshim.a"
             "${stage}/lib/liboclshim-opencl.so.1"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  COMMENT "Building oclshim with cargo"
  USES_TERMINAL VERBATIM)

include("${PROJECT_SOURCE_DIR}/packaging/cmake/oclshimTargets.cmake")
include("${PROJECT_SOURCE_DIR}/packaging/cmake/oclshimCheckKernels.cmake")
include("${PROJECT_SOURCE_DIR}/packaging/cmake/oclshimEmbedKernels.cmake")
include("${PROJECT_SOURCE_DIR}/packaging/cmake/oclshimInstallRuntime.cmake")
_oclshim_import_targets("${stage}" "${PROJECT_SOURCE_DIR}/include" GLOBAL)
foreach(name command oclshim static opencl)
  add_dependencies(oclshim::${name} oclshim_build)
endforeach()

if(OCLSHIM_INSTALL)
  install(DIRECTORY "${stage}/" DESTINATION . USE_SOURCE_PERMISSIONS)
endif()
