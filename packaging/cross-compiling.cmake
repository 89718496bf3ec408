# Hands the toolchain file's compiler to cargo. Sets `cargo_variables`, for the top CMakeLists.txt.

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  message(FATAL_ERROR "oclshim's CMake build cross-compiles only for Linux, not for ${CMAKE_SYSTEM_NAME}. "
                      "Use a prebuilt package with find_package(oclshim).")
endif()

enable_language(C)

string(TOLOWER "${CMAKE_SYSTEM_PROCESSOR}" processor)
set(usual_target "")
if(processor MATCHES "^(aarch64|arm64|armv8)$")
  set(usual_target aarch64-unknown-linux-gnu)
elseif(processor MATCHES "^(x86_64|amd64)$")
  set(usual_target x86_64-unknown-linux-gnu)
endif()
set(OCLSHIM_RUST_TARGET "${usual_target}" CACHE STRING "Rust's name for the system to build for")
if(OCLSHIM_RUST_TARGET STREQUAL "")
  message(FATAL_ERROR "oclshim knows no Rust target for the processor \"${CMAKE_SYSTEM_PROCESSOR}\". "
                      "Set OCLSHIM_RUST_TARGET to one that `rustc --print target-list` shows.")
endif()

# Cargo's linker setting cannot hold arguments, so a script adds them.
set(compiler "\"${CMAKE_C_COMPILER}\" ${CMAKE_C_COMPILER_ARG1}")
if(CMAKE_C_COMPILER_TARGET AND CMAKE_C_COMPILE_OPTIONS_TARGET)
  string(APPEND compiler " ${CMAKE_C_COMPILE_OPTIONS_TARGET}${CMAKE_C_COMPILER_TARGET}")
endif()
if(CMAKE_SYSROOT)
  string(APPEND compiler " \"--sysroot=${CMAKE_SYSROOT}\"")
endif()
set(script "${PROJECT_BINARY_DIR}/target-cc")
file(WRITE "${script}" "#!/bin/sh\nexec ${compiler} ${CMAKE_C_FLAGS} ${CMAKE_SHARED_LINKER_FLAGS} \"$@\"\n")
file(CHMOD "${script}" PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)

string(MAKE_C_IDENTIFIER "${OCLSHIM_RUST_TARGET}" name)
string(TOUPPER "${name}" upper_name)
# The command that is built cannot run here, so the manual page and completions that it prints are left out.
set(cargo_variables "CARGO_BUILD_TARGET=${OCLSHIM_RUST_TARGET}" "CARGO_TARGET_${upper_name}_LINKER=${script}"
    "CC_${name}=${script}" "AR_${name}=${CMAKE_AR}" HOST_OCLSHIM=
    "LD=${CMAKE_LINKER}" "OBJCOPY=${CMAKE_OBJCOPY}" "NM=${CMAKE_NM}" "AR=${CMAKE_AR}")
