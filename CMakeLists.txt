cmake_minimum_required(VERSION 3.25)
project(
  Sluice
  VERSION 0.1.0
  DESCRIPTION "A dataflow-graph executor with device placement"
  LANGUAGES CXX)

option(SLUICE_BUILD_PROGRAMS "Build the programs and examples, and install" ${PROJECT_IS_TOP_LEVEL})
option(SLUICE_BUILD_TESTS "Build the tests" ${SLUICE_BUILD_PROGRAMS})
option(SLUICE_BUILD_BENCHMARKS "Build the benchmarks" ${SLUICE_BUILD_PROGRAMS})
option(SLUICE_BUILD_PYTHON "Build the Python package's native module, as pip does" OFF)
option(SLUICE_WITH_MPI "Run across MPI ranks, if MPI is installed" ON)
option(SLUICE_WITH_VULKAN "Run on GPUs, if Vulkan's headers and glslc are installed" ON)
option(SLUICE_JOIN_FOLDERS "Compile each folder as one unit: quicker whole, slower after an edit" ON)
option(SLUICE_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)
set(SLUICE_SANITIZERS "" CACHE STRING "What to give -fsanitize=, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)
include(cmake/InstructionSets.cmake)
include(cmake/Shaders.cmake)
if(SLUICE_JOIN_FOLDERS)
  include(cmake/JoinFolders.cmake)
endif()

# The layers of the library, lowest first. Each includes only those that it names in DEPENDS.
add_subdirectory(proto)
add_subdirectory(core)
add_subdirectory(storage)
add_subdirectory(ops)
add_subdirectory(kernels)
add_subdirectory(placer)
add_subdirectory(devices)
add_subdirectory(session)
add_subdirectory(importers)
add_subdirectory(inspect)
sluice_add_library_of_layers(sluice)

if(SLUICE_BUILD_PROGRAMS OR SLUICE_BUILD_PYTHON)
  sluice_add_shared_library()
  add_subdirectory(word2vec)
endif()
if(SLUICE_BUILD_PYTHON)
  add_subdirectory(bindings/python)
endif()

if(NOT SLUICE_BUILD_PROGRAMS)
  if(TARGET GTest::gmock)
    add_subdirectory(testing EXCLUDE_FROM_ALL)
  endif()
  return()
endif()

# The part of the library that sluice-word2vec uses, so that `./dev demo` compiles no more.
sluice_add_library_of_layers(sluice_base WITHOUT domain_kernels inspect lists)
target_sources(sluice_base PRIVATE kernels/no_domains.cc)
target_include_directories(sluice_base PRIVATE .)

add_subdirectory(bindings/c)
add_subdirectory(testing)
add_subdirectory(op_check)
add_subdirectory(cli)
add_subdirectory(examples/consumer EXCLUDE_FROM_ALL) # For the linter. tests/package/check builds it.
add_subdirectory(examples/embed)
add_subdirectory(examples/transformer)
add_subdirectory(examples/word2vec)
include(cmake/Install.cmake)

if(SLUICE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(SLUICE_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
