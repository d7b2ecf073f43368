set(sources cli_test.cc completion_test.cc finished_work_test.cc models_test.cc training_test.cc)
sluice_add_test(cli SOURCES ${sources})
add_dependencies(cli_test sluice_cli sluice-word2vec embed)
set_property(
  SOURCE ${sources}
  PROPERTY COMPILE_DEFINITIONS SLUICE_PROGRAM="$<TARGET_FILE:sluice_cli>"
           WORD2VEC_PROGRAM="$<TARGET_FILE:sluice-word2vec>"
           COMPLETION="${PROJECT_SOURCE_DIR}/cli/completion.bash"
           EXAMPLES="${PROJECT_SOURCE_DIR}/examples"
           EMBED_PROGRAM="$<TARGET_FILE:embed>" OPS_PAGE="${PROJECT_SOURCE_DIR}/docs/ops.md")
