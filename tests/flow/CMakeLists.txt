sluice_add_test(flow SOURCES builder_test.cc compounds_test.cc dataflow_test.cc functional_test.cc
                             loop_gradient_test.cc sequence_test.cc)
