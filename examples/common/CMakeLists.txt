add_library(sluice_examples_common STATIC progress.cc)
sluice_configure(sluice_examples_common)
target_include_directories(sluice_examples_common PUBLIC ..)
target_link_libraries(sluice_examples_common PUBLIC Sluice::sluice)
