sluice_add_test(releases SOURCES releases_test.cc)
add_dependencies(releases_test sluice_cli sluice-word2vec)
set_property(
  SOURCE releases_test.cc
  PROPERTY COMPILE_DEFINITIONS PROGRAMS="$<TARGET_FILE_DIR:sluice_cli>"
           RELEASES="${CMAKE_CURRENT_SOURCE_DIR}")
