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
