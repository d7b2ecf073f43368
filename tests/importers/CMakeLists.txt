sluice_add_test(importers SOURCES graph_io_test.cc samediff_test.cc)
sluice_add_test(paddle SOURCES paddle/config_test.cc paddle/images_test.cc paddle/layers_test.cc
                               paddle/training_test.cc)
