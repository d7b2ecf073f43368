sluice_add_layer(
  session
  SOURCES
    cluster/cluster.cc
    cluster/extract_task.cc
    cluster/local_transport.cc
    cluster/mailroom.cc
    cluster/mpi_transport.cc
    cluster/replicas.cc
    cluster/task_graph.cc
    compiled_run.cc
    export/freeze.cc
    export/frozen_tables.cc
    export/quantize.cc
    kernel_maker.cc
    partition.cc
    passes/algebra.cc
    passes/constants.cc
    passes/duplicates.cc
    passes/fuse_elementwise.cc
    passes/fuse_products.cc
    passes/graph_editor.cc
    passes/identities.cc
    passes/normalize_products.cc
    passes/order.cc
    passes/passes.cc
    passes/variables.cc
    saving/holdings.cc
    saving/saver.cc
    saving/tables.cc
    session.cc
    session_state.cc
    version.cc
  DEPENDS core storage ops kernels placer
  USES Sluice::farmhash ${SLUICE_MPI})
set_property(SOURCE version.cc PROPERTY COMPILE_DEFINITIONS SLUICE_VERSION="${PROJECT_VERSION}")
if(SLUICE_MPI)
  set_source_files_properties(cluster/mpi_transport.cc PROPERTIES COMPILE_DEFINITIONS
                              SLUICE_HAS_MPI)
endif()
