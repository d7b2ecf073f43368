# It has Sluice's headers, and leaves each program to choose the library.
add_library(sluice_examples_common STATIC progress.cc)
sluice_configure(sluice_examples_common)
target_include_directories(sluice_examples_common PUBLIC .. ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(sluice_examples_common PUBLIC ${SLUICE_PUBLIC_DEPENDENCIES})
