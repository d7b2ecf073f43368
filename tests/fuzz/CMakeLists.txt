add_library(sluice_fuzz_targets STATIC exercise_model.cc mutate_graph.cc mutator.cc targets.cc
                                       word_targets.cc)
sluice_configure_test(sluice_fuzz_targets)
target_link_libraries(sluice_fuzz_targets PRIVATE sluice_op_check sluice_test_kit sluice_word2vec ZLIB::ZLIB)

sluice_add_test(fuzz SOURCES findings_test.cc)
target_link_libraries(fuzz_test PRIVATE sluice_fuzz_targets sluice_word2vec)
set_property(SOURCE findings_test.cc PROPERTY COMPILE_DEFINITIONS
                                              FINDINGS="${CMAKE_CURRENT_SOURCE_DIR}/findings")

# tools/fuzz builds these two.
add_executable(fuzzer EXCLUDE_FROM_ALL fuzzer.cc)
sluice_configure_test(fuzzer)
target_link_libraries(fuzzer PRIVATE sluice_fuzz_targets sluice_word2vec -fsanitize=fuzzer)

add_executable(graph_seeds EXCLUDE_FROM_ALL graph_seeds.cc)
sluice_configure_test(graph_seeds)
target_link_libraries(graph_seeds PRIVATE sluice_node_search sluice_test_kit)
