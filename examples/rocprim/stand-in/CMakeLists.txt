# Stands in for rocPRIM where there is no AMD GPU: its variable and target names, and a sort on the CPU.
cmake_minimum_required(VERSION 3.16)
project(rocprim_stand_in CXX)

option(BUILD_BENCHMARK "Build the benchmarks" OFF)
option(BENCHMARK_CONFIG_TUNING "Build the configuration that the next two name" OFF)
set(BENCHMARK_TUNE_PARAM_NAMES "" CACHE STRING "The parameters")
set(BENCHMARK_TUNE_PARAMS "" CACHE STRING "Their values")
set(AMDGPU_TARGETS "" CACHE STRING "The architecture that the benchmarks report")

if(BUILD_BENCHMARK AND BENCHMARK_CONFIG_TUNING)
  add_subdirectory(benchmark)
endif()
