# oclshim_check_kernels(<target> [KERNELS <file>...] [FLAGS <flag>...] [DEVICE <selector>])
#
# Builds each kernel before <target>, and again when it, a header that it includes or its flags
# change. KERNELS defaults to the target's .cl sources. Relative paths, in FLAGS too, start at the
# current source folder.

cmake_policy(VERSION 3.20...3.25)

# As a script: drops the empty rule that each header gets in a depfile.
if(CMAKE_SCRIPT_MODE_FILE STREQUAL CMAKE_CURRENT_LIST_FILE)
  file(READ "${DEPFILE}" rules)
  string(REGEX REPLACE "[^\n]*:\n" "" rules "${rules}")
  file(WRITE "${DEPFILE}" "${rules}")
  return()
endif()

# CMake 3.22 and earlier misread those rules, and none needs them.
function(_oclshim_fix_depfile command depfile)
  set("${command}" "${CMAKE_COMMAND}" "-DDEPFILE=${depfile}" -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}" PARENT_SCOPE)
endfunction()

# A cross build's command cannot run here.
string(COMPARE NOTEQUAL "${CMAKE_CROSSCOMPILING}" TRUE _oclshim_is_native)
option(OCLSHIM_CHECK_KERNELS "Run oclshim_check_kernels, which needs an OpenCL driver" ${_oclshim_is_native})
unset(_oclshim_is_native)

function(oclshim_check_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" DEVICE "KERNELS;FLAGS")
  if(NOT TARGET "${target}")
    message(FATAL_ERROR "oclshim_check_kernels: there is no target named \"${target}\"")
  elseif(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "oclshim_check_kernels: \"${arg_UNPARSED_ARGUMENTS}\" must follow KERNELS or FLAGS")
  endif()

  set(base "${CMAKE_CURRENT_SOURCE_DIR}")
  if(NOT DEFINED arg_KERNELS)
    get_target_property(base "${target}" SOURCE_DIR)
    get_target_property(arg_KERNELS "${target}" SOURCES)
    list(FILTER arg_KERNELS INCLUDE REGEX "\\.cl$")
    if(arg_KERNELS STREQUAL "")
      message(FATAL_ERROR "oclshim_check_kernels: \"${target}\" has no .cl source; add one, or give KERNELS")
    endif()
  endif()
  if(NOT OCLSHIM_CHECK_KERNELS)
    return()
  endif()

  set(options "")
  if(DEFINED arg_DEVICE)
    list(APPEND options --device "${arg_DEVICE}")
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/oclshim-checks")
  set(stamps "")
  foreach(kernel IN LISTS arg_KERNELS)
    get_filename_component(kernel "${kernel}" ABSOLUTE BASE_DIR "${base}")
    # One kernel may be checked for several targets, devices and sets of flags.
    string(MD5 id "${target}\n${kernel}\n${arg_DEVICE}\n${arg_FLAGS}")
    set(stamp "${folder}/${id}")
    file(RELATIVE_PATH shown "${base}" "${kernel}")
    _oclshim_fix_depfile(fix_depfile "${stamp}.d")
    add_custom_command(OUTPUT "${stamp}"
      COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
      COMMAND oclshim::command build "${kernel}" --depfile "${stamp}.d" --depfile-target "${stamp}"
              ${options} -- ${arg_FLAGS}
      COMMAND ${fix_depfile}
      COMMAND "${CMAKE_COMMAND}" -E touch "${stamp}"
      DEPENDS "${kernel}" oclshim::command
      DEPFILE "${stamp}.d"
      WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
      COMMENT "Checking OpenCL kernel ${shown}"
      VERBATIM)
    list(APPEND stamps "${stamp}")
  endforeach()

  string(MD5 id "${stamps}")
  string(SUBSTRING "${id}" 0 8 id)
  add_custom_target("${target}_kernels_${id}" DEPENDS ${stamps})
  add_dependencies("${target}" "${target}_kernels_${id}")
endfunction()
