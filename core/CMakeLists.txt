set(SLUICE_THREAD_POOL runtime/thread_pool.cc CACHE STRING "What implements thread_pool.h")
mark_as_advanced(SLUICE_THREAD_POOL)

sluice_add_layer(
  core
  SOURCES
    builder/builder_state.cc
    builder/graph_builder.cc
    builder/operand_types.cc
    builder/operation.cc
    flow/expansions.cc
    flow/frames.cc
    flow/function.cc
    flow/lower.cc
    geometry/axes.cc
    geometry/broadcast.cc
    geometry/einsum.cc
    geometry/gather.cc
    geometry/strided_slice.cc
    geometry/strided_walk.cc
    geometry/window.cc
    graph/attrs.cc
    graph/graph.cc
    graph/graph_def.cc
    graph/prune.cc
    graph/resolve.cc
    graph/shape_inference.cc
    graph/tensor_proto.cc
    graph/typed_graph.cc
    registry/kernel_registry.cc
    registry/op_def.cc
    registry/op_registry.cc
    registry/signature.cc
    runtime/checked_shapes.cc
    runtime/execution_plan.cc
    runtime/executor.cc
    runtime/kernel_context.cc
    runtime/readable_files.cc
    runtime/run_limits.cc
    ${SLUICE_THREAD_POOL}
    runtime/variable.cc
    runtime/variable_store.cc
    status.cc
    tensor/copy.cc
    tensor/dtype.cc
    tensor/integers.cc
    tensor/memory_pool.cc
    tensor/print.cc
    tensor/shape.cc
    tensor/tensor.cc
    words.cc
  DEPENDS proto
  USES Eigen3::Eigen TBB::tbb absl::fixed_array absl::flat_hash_set absl::node_hash_map
  PRECOMPILE <sluice/kernel.h> <sluice/op.h>)
