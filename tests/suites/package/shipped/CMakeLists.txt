# An application that carries its compiled kernels, and installs all that it needs.
cmake_minimum_required(VERSION 3.20)
project(shipped C)
find_package(oclshim 1.2 REQUIRED)

add_executable(app app.c)
oclshim_install_runtime(app ${RUNTIME_OPTIONS})
target_link_libraries(app PRIVATE ${LIBRARIES})
install(TARGETS app DESTINATION "${APP_FOLDER}")

if(EXISTS "${PROJECT_SOURCE_DIR}/recording")
  oclshim_embed_kernels(app NAME app_kernels RECORDINGS recording)
else()
  oclshim_embed_kernels(app NAME app_kernels KERNELS kernels/scale.cl FLAGS -I kernels)
endif()
