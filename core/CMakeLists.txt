set(SLUICE_THREAD_POOL threads/thread_pool.cc CACHE STRING "What implements thread_pool.h")
mark_as_advanced(SLUICE_THREAD_POOL)

sluice_add_layer(
  core
  SOURCES
    builder/builder_state.cc
    builder/graph_builder.cc
    builder/operand_types.cc
    builder/operation.cc
    flow/expansions.cc
    flow/inlined_sizes.cc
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
    registry/kernel_registry.cc
    registry/op_def.cc
    registry/op_registry.cc
    registry/signature.cc
    runtime/checked_shapes.cc
    runtime/execution_plan.cc
    runtime/executor.cc
    runtime/kernel_context.cc
    state/readable_files.cc
    state/variable.cc
    state/variable_store.cc
    status.cc
    tensor/copy.cc
    tensor/dtype.cc
    tensor/integers.cc
    tensor/memory_budget.cc
    tensor/memory_pool.cc
    tensor/print.cc
    tensor/shape.cc
    tensor/tensor.cc
    threads/run_limits.cc
    ${SLUICE_THREAD_POOL}
    typed/frames.cc
    typed/prune.cc
    typed/resolve.cc
    typed/shape_inference.cc
    typed/typed_graph.cc
    wire/compact_tensor.cc
    wire/function.cc
    wire/graph_def.cc
    wire/tensor_proto.cc
    words.cc
  DEPENDS proto
  USES Eigen3::Eigen TBB::tbb absl::fixed_array absl::flat_hash_set absl::node_hash_map
  PRECOMPILE <sluice/kernel.h> <sluice/op.h>)
