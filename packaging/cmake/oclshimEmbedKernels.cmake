# oclshim_embed_kernels(<target> NAME <symbol> [KERNELS <file>...] [FLAGS <flag>...] [DEVICE <selector>]
#                       [RECORDINGS <folder>...] [BUNDLES <file>...] [OPENCV] [STRIP_SOURCE])
#
# Packs the kernels and the RECORDINGS, merged with any BUNDLES, and compiles the bundle into <target>.
# "<symbol>.h" declares <symbol> and <symbol>_size, for oclshim_bundle_open. KERNELS defaults to the target's
# .cl sources. OPENCV packs them for the C++ classes, with the flags that OpenCV adds for each device.
# With OCLSHIM_CHECK_KERNELS off nothing is built, and the bundle has their source alone.

cmake_policy(VERSION 3.20...3.25)

# As a script: writes the bundle as C.
if(CMAKE_SCRIPT_MODE_FILE STREQUAL CMAKE_CURRENT_LIST_FILE)
  file(READ "${BUNDLE}" bytes HEX)
  string(REGEX REPLACE "(................................)" "\\1\n" bytes "${bytes}")
  string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${bytes}")
  file(WRITE "${SOURCE}" "#include \"${NAME}.h\"\nconst unsigned char ${NAME}[] = {\n${bytes}};\n"
                         "const size_t ${NAME}_size = sizeof ${NAME};\n")
  return()
endif()

function(oclshim_embed_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "OPENCV;STRIP_SOURCE" "NAME;DEVICE" "KERNELS;FLAGS;RECORDINGS;BUNDLES")
  if(NOT TARGET "${target}")
    message(FATAL_ERROR "oclshim_embed_kernels: there is no target named \"${target}\"")
  elseif(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "oclshim_embed_kernels: \"${arg_UNPARSED_ARGUMENTS}\" must follow KERNELS, FLAGS, RECORDINGS or BUNDLES")
  elseif(NOT arg_NAME MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    message(FATAL_ERROR "oclshim_embed_kernels: give NAME, and make it a C identifier")
  endif()
  if(NOT DEFINED arg_KERNELS)
    get_target_property(arg_KERNELS "${target}" SOURCES)
    list(FILTER arg_KERNELS INCLUDE REGEX "\\.cl$")
  endif()
  set(inputs "")
  foreach(input IN LISTS arg_KERNELS arg_RECORDINGS arg_BUNDLES)
    get_filename_component(input "${input}" ABSOLUTE)
    list(APPEND inputs "${input}")
  endforeach()
  if(inputs STREQUAL "")
    message(FATAL_ERROR "oclshim_embed_kernels: \"${target}\" has no .cl source; add one, or give KERNELS, RECORDINGS or BUNDLES")
  endif()

  set(options "")
  if(NOT OCLSHIM_CHECK_KERNELS)
    list(APPEND options --source-only)
  elseif(DEFINED arg_DEVICE)
    list(APPEND options --device "${arg_DEVICE}")
  endif()
  if(arg_OPENCV)
    list(APPEND options --opencv)
  endif()
  if(arg_STRIP_SOURCE)
    list(APPEND options --strip-source)
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/oclshim-bundles/${target}")
  set(bundle "${folder}/${arg_NAME}.bundle")
  set(source "${folder}/${arg_NAME}.cpp")
  if(CMAKE_C_COMPILER_LOADED)
    set(source "${folder}/${arg_NAME}.c")
  endif()
  file(CONFIGURE OUTPUT "${folder}/${arg_NAME}.h" @ONLY CONTENT [[
#pragma once
#include <stddef.h>
#ifdef __cplusplus
extern "C" {
#endif
extern const unsigned char @arg_NAME@[];
extern const size_t @arg_NAME@_size;
#ifdef __cplusplus
}
#endif
]])
  set(command oclshim::command)
  if(CMAKE_CROSSCOMPILING)
    # The package's own command is for the other machine.
    find_program(OCLSHIM_HOST_COMMAND oclshim PATHS ENV PATH NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
    if(OCLSHIM_HOST_COMMAND)
      set(command "${OCLSHIM_HOST_COMMAND}")
    endif()
  endif()
  _oclshim_fix_depfile(fix_depfile "${bundle}.d")
  add_custom_command(OUTPUT "${bundle}"
    COMMAND "${command}" pack --quiet ${inputs} -o "${bundle}" --depfile "${bundle}.d" ${options} -- ${arg_FLAGS}
    COMMAND ${fix_depfile}
    DEPENDS ${inputs} "${command}"
    DEPFILE "${bundle}.d"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Packing OpenCL kernels as ${arg_NAME}"
    VERBATIM)
  add_custom_command(OUTPUT "${source}"
    COMMAND "${CMAKE_COMMAND}" "-DBUNDLE=${bundle}" "-DSOURCE=${source}" "-DNAME=${arg_NAME}"
            -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS "${bundle}"
    VERBATIM)
  target_sources("${target}" PRIVATE "${source}")
  target_include_directories("${target}" PRIVATE "${folder}")
endfunction()
