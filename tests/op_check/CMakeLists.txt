sluice_add_test(op_check SOURCES op_check_test.cc)
target_link_libraries(op_check_test PRIVATE sluice_op_check)

if(TARGET sluice_loops_avx2)
  foreach(isa baseline avx2)
    add_test(NAME OpTableRows.On_${isa} COMMAND op_check_test --gtest_filter=OpTableRows*)
    set_tests_properties(OpTableRows.On_${isa} PROPERTIES ENVIRONMENT SLUICE_MAX_ISA=${isa})
  endforeach()
endif()
