sluice_add_test(flow SOURCES dataflow_test.cc functional_test.cc sequence_test.cc)
