add_executable(basic_step_benchmark basic_step_benchmark.cc)
sluice_configure(basic_step_benchmark)
target_link_libraries(basic_step_benchmark PRIVATE sluice_word2vec benchmark::benchmark_main)
set_target_properties(basic_step_benchmark PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                      ${PROJECT_BINARY_DIR}/bench)
