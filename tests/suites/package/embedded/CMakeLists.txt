cmake_minimum_required(VERSION 3.20)
project(embedded C)
find_package(oclshim REQUIRED)

add_executable(app app.c kernels/scale.cl)
target_include_directories(app PRIVATE "${EXAMPLES}")
target_link_libraries(app PRIVATE oclshim::oclshim OpenCL)
oclshim_embed_kernels(app NAME app_kernels FLAGS -I kernels)
