sluice_add_test(inspect SOURCES lint_test.cc op_check_test.cc page_test.cc placement_test.cc
                                report_test.cc summary_test.cc support_test.cc timing_test.cc)

if(TARGET sluice_loops_avx2)
  foreach(isa baseline avx2)
    add_test(NAME OpTableRows.On_${isa} COMMAND inspect_test --gtest_filter=OpTableRows*)
    set_tests_properties(OpTableRows.On_${isa} PROPERTIES ENVIRONMENT SLUICE_MAX_ISA=${isa})
  endforeach()
endif()
