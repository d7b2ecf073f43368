sluice_add_test(flow SOURCES builder_test.cc dataflow_test.cc functional_test.cc sequence_test.cc)
