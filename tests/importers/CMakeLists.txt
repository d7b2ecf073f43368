sluice_add_test(importers SOURCES graph_io_test.cc lists_test.cc samediff_test.cc
                                  tensorflow/gradients_test.cc tensorflow/saved_model_test.cc
                                  tensorflow/variables_test.cc)
target_compile_definitions(importers_test
                           PRIVATE MODELS="${CMAKE_CURRENT_SOURCE_DIR}/tensorflow/models")
sluice_add_test(paddle SOURCES paddle/config_test.cc paddle/images_test.cc paddle/layers_test.cc
                               paddle/training_test.cc)
