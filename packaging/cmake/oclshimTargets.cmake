# The targets, the same for find_package and for add_subdirectory.

cmake_policy(VERSION 3.20...3.25)

# A target's own include folders come before those of what it links, and one of them may be Boost's. So every
# target gets a first one, which is empty unless the target links the overlay.
function(_oclshim_put_overlay_first directory)
  get_property(targets DIRECTORY "${directory}" PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type "${target}" TYPE)
    if(NOT type MATCHES "^(INTERFACE_LIBRARY|UTILITY)$")
      target_include_directories("${target}" BEFORE PRIVATE "$<TARGET_PROPERTY:OCLSHIM_BOOST_OVERLAY>")
    endif()
  endforeach()
  get_property(children DIRECTORY "${directory}" PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    _oclshim_put_overlay_first("${child}")
  endforeach()
endfunction()

# Further arguments, such as GLOBAL, apply to each imported target.
function(_oclshim_import_targets prefix include_dir)
  get_property(is_imported_elsewhere GLOBAL PROPERTY OCLSHIM_PREFIX SET)
  if(NOT is_imported_elsewhere)
    cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _oclshim_put_overlay_first "${CMAKE_SOURCE_DIR}")
  endif()
  set_property(GLOBAL PROPERTY OCLSHIM_PREFIX "${prefix}")

  add_executable(oclshim::command IMPORTED ${ARGN})
  set_target_properties(oclshim::command PROPERTIES IMPORTED_LOCATION "${prefix}/bin/oclshim")

  add_library(oclshim::oclshim SHARED IMPORTED ${ARGN})
  set_target_properties(oclshim::oclshim PROPERTIES
    IMPORTED_LOCATION "${prefix}/lib/liboclshim.so.1"
    IMPORTED_SONAME liboclshim.so.1
    INTERFACE_INCLUDE_DIRECTORIES "${include_dir}")

  # In place of OpenCL::OpenCL.
  add_library(oclshim::opencl SHARED IMPORTED ${ARGN})
  set_target_properties(oclshim::opencl PROPERTIES
    IMPORTED_LOCATION "${prefix}/lib/liboclshim-opencl.so.1"
    IMPORTED_SONAME liboclshim-opencl.so.1)

  # Without --exclude-libs, a shared object that holds it would export oclshim's functions.
  add_library(oclshim::static STATIC IMPORTED ${ARGN})
  set_target_properties(oclshim::static PROPERTIES
    IMPORTED_LOCATION "${prefix}/lib/liboclshim.a"
    INTERFACE_INCLUDE_DIRECTORIES "${include_dir}"
    INTERFACE_LINK_LIBRARIES "pthread;dl;m"
    INTERFACE_LINK_OPTIONS "LINKER:--exclude-libs,liboclshim.a")

  if(WIN32)
    set_target_properties(oclshim::command PROPERTIES IMPORTED_LOCATION "${prefix}/bin/oclshim.exe")
    set_target_properties(oclshim::oclshim PROPERTIES
      IMPORTED_LOCATION "${prefix}/bin/oclshim.dll"
      IMPORTED_IMPLIB "${prefix}/lib/liboclshim.dll.a")
    # It has no import library: link to OpenCL as usual, and copy this file beside the executable.
    set_target_properties(oclshim::opencl PROPERTIES IMPORTED_LOCATION "${prefix}/lib/oclshim/OpenCL.dll")
    set_target_properties(oclshim::static PROPERTIES INTERFACE_LINK_LIBRARIES "ntdll;userenv;ws2_32" INTERFACE_LINK_OPTIONS "")
  endif()

  # The definitions empty Boost's own two headers, so that a file which still finds them first fails to compile.
  add_library(oclshim::boost INTERFACE IMPORTED ${ARGN})
  add_library(oclshim::boost_static INTERFACE IMPORTED ${ARGN})
  set_target_properties(oclshim::boost oclshim::boost_static PROPERTIES
    INTERFACE_OCLSHIM_BOOST_OVERLAY "${include_dir}/oclshim/boost-overlay"
    COMPATIBLE_INTERFACE_STRING OCLSHIM_BOOST_OVERLAY
    INTERFACE_COMPILE_OPTIONS "-I${include_dir}/oclshim/boost-overlay"
    INTERFACE_COMPILE_DEFINITIONS "BOOST_COMPUTE_PROGRAM_HPP;BOOST_COMPUTE_PLATFORM_HPP")
  target_link_libraries(oclshim::boost INTERFACE oclshim::oclshim)
  target_link_libraries(oclshim::boost_static INTERFACE oclshim::static)
endfunction()
