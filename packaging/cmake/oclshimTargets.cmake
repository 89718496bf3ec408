# The targets, the same for find_package and for add_subdirectory.

cmake_policy(VERSION 3.20...3.25)

# Further arguments, such as GLOBAL, apply to each imported target.
function(_oclshim_import_targets prefix include_dir)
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

  # Without --exclude-libs, a shared object that holds it would export the Rust runtime.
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

  # A plain -I is searched before Boost::headers' -isystem, in whichever order the two are linked.
  add_library(oclshim::boost INTERFACE IMPORTED ${ARGN})
  add_library(oclshim::boost_static INTERFACE IMPORTED ${ARGN})
  set_target_properties(oclshim::boost oclshim::boost_static PROPERTIES
    INTERFACE_COMPILE_OPTIONS "-I${include_dir}/oclshim/boost-overlay")
  target_link_libraries(oclshim::boost INTERFACE oclshim::oclshim)
  target_link_libraries(oclshim::boost_static INTERFACE oclshim::static)
endfunction()
