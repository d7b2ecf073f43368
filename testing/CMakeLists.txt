add_library(sluice_testing STATIC each_device.cc gradient_check.cc placement_matcher.cc run.cc
                                  tensor_matchers.cc)
add_library(Sluice::testing ALIAS sluice_testing)
sluice_configure(sluice_testing)
sluice_link_internals(sluice_testing)
target_link_libraries(sluice_testing PUBLIC Sluice::sluice GTest::gmock)
