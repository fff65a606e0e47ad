find_package(benchmark REQUIRED)

foreach(name value IN ZIP_LISTS BENCHMARK_TUNE_PARAM_NAMES BENCHMARK_TUNE_PARAMS)
  set(${name} "${value}")
endforeach()

function(add_sort kind ValueType)
  set(target benchmark_device_segmented_radix_sort_${kind})
  configure_file(sort.cpp.in ${target}.parallel/sort.cpp @ONLY)
  add_executable(${target} ${CMAKE_CURRENT_BINARY_DIR}/${target}.parallel/sort.cpp)
  target_compile_features(${target} PRIVATE cxx_std_17)
  target_compile_options(${target} PRIVATE -O1)
  target_link_libraries(${target} benchmark::benchmark)
endfunction()

add_sort(keys empty_type)
add_sort(pairs "${ValueType}")
