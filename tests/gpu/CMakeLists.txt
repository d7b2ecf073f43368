if(NOT SLUICE_VULKAN)
  return()
endif()

add_executable(gpu_test cases.cc device_test.cc kernels_test.cc skip_gram_test.cc training_test.cc)
sluice_configure_test(gpu_test)
target_link_libraries(gpu_test PRIVATE sluice_word2vec sluice_test_kit GTest::gtest_main)
target_precompile_headers(gpu_test REUSE_FROM sluice_test_kit)
set_target_properties(gpu_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# The tests of a suite share a process, and with it the shaders that have been compiled.
set(on_lavapipe ${CMAKE_CURRENT_SOURCE_DIR}/on-lavapipe)
foreach(suite IN ITEMS GpuDevice GpuKernels GpuSkipGram GpuTraining)
  add_test(NAME ${suite} COMMAND ${on_lavapipe} $<TARGET_FILE:gpu_test> --gtest_filter=${suite}.*)
  set_tests_properties(${suite} PROPERTIES FAIL_REGULAR_EXPRESSION "${SLUICE_RAN_NO_TEST}")
endforeach()
