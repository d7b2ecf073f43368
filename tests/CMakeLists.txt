include(GoogleTest)

# GoogleTest succeeds when its filter matches nothing.
set(SLUICE_RAN_NO_TEST "PASSED  . 0 tests")

# Tests are not optimised: that would take longer than they take to run.
function(sluice_configure_test target)
  sluice_configure(${target})
  sluice_link_internals(${target})
  target_compile_options(${target} PRIVATE -O0)
  target_link_libraries(${target} PRIVATE Sluice::testing GTest::gmock)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
endfunction()

add_library(sluice_test_kit STATIC test_kit.cc)
sluice_configure_test(sluice_test_kit)
target_precompile_headers(sluice_test_kit PRIVATE <tests/test_kit.h>)

# sluice_add_test(name SOURCES file...) makes the program name_test.
function(sluice_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES")
  set(target ${name}_test)
  add_executable(${target} ${ARG_SOURCES})
  sluice_configure_test(${target})
  target_link_libraries(${target} PRIVATE sluice_test_kit GTest::gtest_main)
  target_precompile_headers(${target} REUSE_FROM sluice_test_kit)
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  gtest_discover_tests(${target} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
endfunction()

# sluice_add_mpi_test(name ranks command...). Open MPI leaks, so the sanitizers leave these out.
function(sluice_add_mpi_test name ranks)
  if(SLUICE_MPI AND NOT SLUICE_SANITIZERS)
    add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} -n ${ranks} ${ARGN})
    set(environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
                    OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader)
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" RESOURCE_LOCK mpi
                                            FAIL_REGULAR_EXPRESSION "${SLUICE_RAN_NO_TEST}")
  endif()
endfunction()

# Each folder tests the folder of the same name.
file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
