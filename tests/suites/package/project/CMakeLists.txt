# A user's project, which gets oclshim in one of three ways.
cmake_minimum_required(VERSION 3.20)
project(user C)

if(DEFINED OCLSHIM_URL)
  include(FetchContent)
  FetchContent_Declare(oclshim GIT_REPOSITORY "${OCLSHIM_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(oclshim)
elseif(DEFINED OCLSHIM_SOURCE)
  add_subdirectory("${OCLSHIM_SOURCE}" _deps/oclshim-build)
else()
  find_package(oclshim 1.0 REQUIRED)
  # As a second part of a project would.
  find_package(oclshim REQUIRED)
endif()
link_libraries(OpenCL)

add_executable(shared app.c)
target_link_libraries(shared PRIVATE oclshim::oclshim)
oclshim_install_runtime(shared)
oclshim_check_kernels(shared KERNELS scale.cl FLAGS -D FACTOR=6)

add_executable(static app.c)
target_link_libraries(static PRIVATE oclshim::static)
install(TARGETS shared static)

add_library(plugin MODULE app.c)
target_link_libraries(plugin PRIVATE oclshim::static)

if(WITH_BOOST)
  enable_language(CXX)
  # A Boost outside the system's folders, named ahead of the overlay.
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/own")
  file(CREATE_LINK /usr/include/boost "${PROJECT_BINARY_DIR}/own/boost" SYMBOLIC)
  include_directories("${PROJECT_BINARY_DIR}/own")

  add_executable(boost boost.cpp)
  target_link_libraries(boost PRIVATE oclshim::boost)

  add_library(between INTERFACE)
  target_link_libraries(between INTERFACE oclshim::boost_static)
  add_executable(boost_static boost.cpp)
  target_link_libraries(boost_static PRIVATE between)
  target_include_directories(boost_static BEFORE PRIVATE "${PROJECT_BINARY_DIR}/own")
endif()
