sluice_add_test(transformer SOURCES transformer_test.cc)
target_link_libraries(transformer_test PRIVATE sluice_transformer)

# It takes seconds, and minutes if it is not optimised.
if(NOT SLUICE_SANITIZERS AND CMAKE_BUILD_TYPE STREQUAL "Release")
  add_test(NAME TransformerProgram.Learns COMMAND transformer --time 2 --steps 1000)
  set_tests_properties(TransformerProgram.Learns PROPERTIES PASS_REGULAR_EXPRESSION
                                                            "step 1000: [^,]*, 0\\.0[0-9]* of")
endif()
