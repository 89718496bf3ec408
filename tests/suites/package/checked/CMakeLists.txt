# A target whose kernels are checked: all of its .cl sources, and one of them with other flags too.
cmake_minimum_required(VERSION 3.20)
project(checked NONE)
find_package(oclshim REQUIRED)

set(TYPE int CACHE STRING "")
set(DEVICE ::0 CACHE STRING "")

add_custom_target(app ALL SOURCES kernels/add.cl kernels/plain.cl kernels/step.h)
oclshim_check_kernels(app FLAGS -I kernels "-DTYPE=${TYPE}")
oclshim_check_kernels(app KERNELS kernels/add.cl FLAGS -I kernels -D TYPE=float DEVICE "${DEVICE}")
