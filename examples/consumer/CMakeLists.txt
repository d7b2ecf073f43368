# A project of its own, with a custom op and a test of it. Copy the folder to start one.
cmake_minimum_required(VERSION 3.25)
project(SoftClip LANGUAGES CXX)

set(SLUICE_GIT_URL "" CACHE STRING "Build Sluice from here, instead of finding it installed")
if(SLUICE_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(Sluice GIT_REPOSITORY ${SLUICE_GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(Sluice)
elseif(NOT TARGET Sluice::sluice)
  find_package(Sluice 0.1 REQUIRED)
endif()
find_package(GTest REQUIRED)

add_library(soft_clip_op STATIC soft_clip.cc)
target_link_libraries(soft_clip_op PUBLIC Sluice::sluice)

add_executable(soft_clip main.cc)
target_link_libraries(soft_clip PRIVATE soft_clip_op)

add_executable(soft_clip_test soft_clip_test.cc)
target_link_libraries(soft_clip_test PRIVATE soft_clip_op Sluice::testing GTest::gtest_main)
