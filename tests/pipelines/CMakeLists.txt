sluice_add_test(
  pipelines
  SOURCES
    datasets_test.cc
    files_test.cc
    positions_test.cc
    queues_test.cc
    stopping_test.cc
    summaries_test.cc
    words_test.cc)

if(TARGET sluice_loops_avx2)
  foreach(isa baseline avx2)
    add_test(NAME NegTrain.On_${isa} COMMAND pipelines_test --gtest_filter=NegTrain.*)
    set_tests_properties(NegTrain.On_${isa} PROPERTIES ENVIRONMENT SLUICE_MAX_ISA=${isa}
                         FAIL_REGULAR_EXPRESSION "${SLUICE_RAN_NO_TEST}")
  endforeach()
endif()
