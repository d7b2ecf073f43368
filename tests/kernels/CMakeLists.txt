sluice_add_test(
  kernels
  SOURCES
    array_test.cc
    blocks_test.cc
    convolution_test.cc
    elementwise_test.cc
    llm_layers_test.cc
    image/edits_test.cc
    image/files_test.cc
    image/resize_test.cc
    indexing_test.cc
    linalg_test.cc
    math_test.cc
    nn_test.cc
    order_test.cc
    pooling_test.cc
    product_test.cc
    quantized/quantized_test.cc
    random/distributions_test.cc
    random/random_test.cc
    recurrent/recurrent_test.cc
    signal_test.cc
    solvers/solvers_test.cc
    sparse/alignment_test.cc
    sparse/ragged_test.cc
    sparse/sparse_test.cc
    sparse/sparse_ops_test.cc
    special/special_test.cc
    state_test.cc
    text/records_test.cc
    text/tables_test.cc
    text/text_test.cc
    text/unicode_test.cc)
target_link_libraries(kernels_test PRIVATE sluice_op_check)

if(TARGET sluice_loops_avx2)
  # The suites that reach the loops, again on each narrower instruction set.
  foreach(isa baseline avx2)
    add_test(NAME Loops.On_${isa}
             COMMAND kernels_test
                     --gtest_filter=Unary*:Binary*:Reduction*:MatMul*:Softmax*:Convolution*:Pooling*:Product*:Transpose*:Llm*:BlockFormat*)
    set_tests_properties(Loops.On_${isa} PROPERTIES ENVIRONMENT SLUICE_MAX_ISA=${isa}
                         FAIL_REGULAR_EXPRESSION "${SLUICE_RAN_NO_TEST}")
  endforeach()
endif()
if(TARGET sluice_loops_avx2 AND NOT SLUICE_SANITIZERS)
  foreach(isa avx2 avx512)
    add_test(NAME Loops.KeepTheirCodeToThemselves_${isa}
             COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DISA=${isa}
                     "-DOBJECTS=$<TARGET_OBJECTS:sluice_loops_${isa}>;$<TARGET_OBJECTS:sluice_word2vec_${isa}>"
                     -P ${CMAKE_CURRENT_SOURCE_DIR}/check_isa_symbols.cmake)
  endforeach()
endif()
