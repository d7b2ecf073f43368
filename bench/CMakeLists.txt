function(sluice_add_benchmark name)
  set(target ${name}_benchmark)
  add_executable(${target} ${target}.cc)
  sluice_configure(${target})
  target_link_libraries(${target} PRIVATE ${ARGN})
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
endfunction()

sluice_add_benchmark(basic_step sluice_word2vec Sluice::sluice benchmark::benchmark_main)
foreach(name balance cluster growth towers)
  sluice_add_benchmark(${name} Sluice::sluice)
endforeach()

sluice_add_benchmark(placement benchmark::benchmark_main)
sluice_link_internals(placement_benchmark)

sluice_add_benchmark(kernels Sluice::sluice benchmark::benchmark)
# Its measure of the core's peak needs the optimiser in every build.
target_compile_options(kernels_benchmark PRIVATE -O2)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_library(hide_avx512 MODULE hide_avx512.cc)
  sluice_configure(hide_avx512)
endif()
