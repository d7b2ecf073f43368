function(sluice_add_benchmark name)
  set(target ${name}_benchmark)
  add_executable(${target} ${target}.cc)
  sluice_configure(${target})
  target_link_libraries(${target} PRIVATE benchmark::benchmark_main)
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
endfunction()

sluice_add_benchmark(basic_step)
target_link_libraries(basic_step_benchmark PRIVATE sluice_word2vec)

sluice_add_benchmark(placement)
sluice_link_internals(placement_benchmark)

add_executable(kernels_benchmark kernels_benchmark.cc)
sluice_configure(kernels_benchmark)
# Its measure of the core's peak needs the optimiser in every build.
target_compile_options(kernels_benchmark PRIVATE -O2)
target_link_libraries(kernels_benchmark PRIVATE Sluice::sluice benchmark::benchmark)
set_target_properties(kernels_benchmark PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                   ${PROJECT_BINARY_DIR}/bench)
