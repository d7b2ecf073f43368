sluice_add_test(importers SOURCES graph_io_test.cc)
