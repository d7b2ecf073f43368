sluice_add_test(cli SOURCES cli_test.cc models_test.cc)
add_dependencies(cli_test sluice_cli embed)
set_property(
  SOURCE cli_test.cc models_test.cc
  PROPERTY COMPILE_DEFINITIONS SLUICE_PROGRAM="$<TARGET_FILE:sluice_cli>"
           EMBED_PROGRAM="$<TARGET_FILE:embed>" OPS_PAGE="${PROJECT_SOURCE_DIR}/docs/ops.md")
