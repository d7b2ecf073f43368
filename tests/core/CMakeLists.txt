sluice_add_test(core SOURCES builder_test.cc cgroup_test.cc custom_op_test.cc custom_traits_test.cc
                             derived_test.cc executor_test.cc resolve_test.cc tensor_test.cc)
