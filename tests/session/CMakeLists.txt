sluice_add_test(
  session
  SOURCES
    accelerator_test.cc
    async_kernel_test.cc balancing_test.cc
    cluster_test.cc
    devices_test.cc
    freeze_test.cc
    limits_test.cc
    model_files_test.cc
    passes/layers_test.cc
    passes/loops_test.cc
    passes/property_test.cc
    passes/rules_test.cc
    quantize_test.cc
    saver_test.cc
    sequences_test.cc
    session_test.cc
    variables_test.cc)

# Alone, the tests of a cluster have threads for tasks.
foreach(ranks 2 3)
  sluice_add_mpi_test(Mpi.Cluster${ranks} ${ranks} $<TARGET_FILE:session_test>
                      --gtest_filter=Cluster.* --gtest_brief=1)
endforeach()
