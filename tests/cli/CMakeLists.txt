sluice_add_test(cli SOURCES cli_test.cc models_test.cc)
add_dependencies(cli_test sluice_cli embed)
set_source_files_properties(
  cli_test.cc models_test.cc
  PROPERTIES COMPILE_DEFINITIONS
             "SLUICE_PROGRAM=\"$<TARGET_FILE:sluice_cli>\";EMBED_PROGRAM=\"$<TARGET_FILE:embed>\"")
