add_library(sluice_node_search STATIC node_hints.cc node_search.cc numeric_hints.cc
                                      sparse_hints.cc)
sluice_configure_test(sluice_node_search)
target_precompile_headers(sluice_node_search REUSE_FROM sluice_test_kit)

sluice_add_test(
  ops
  SOURCES
    embedding_test.cc
    gradient_cases/array.cc
    gradient_cases/flow.cc
    gradient_cases/llm_layers.cc
    gradient_cases/image.cc
    gradient_cases/linalg.cc
    gradient_cases/math.cc
    gradient_cases/recurrent.cc
    gradient_cases/solvers.cc
    gradient_cases/sparse.cc
    gradients_test.cc
    layers_test.cc
    optimizers_test.cc
    shapes_test.cc
    traits_test.cc)
target_link_libraries(ops_test PRIVATE sluice_node_search)
