sluice_add_layer(
  kernels
  SOURCES
    array/concat.cc
    array/dynamic.cc
    array/gather.cc
    array/identity.cc
    array/metadata.cc
    array/nd_index.cc
    array/ranges.cc
    array/rearrange.cc
    array/reverse.cc
    array/slice.cc
    array/sources.cc
    block_formats/codec.cc
    block_formats/rows.cc
    block_formats/search.cc
    blocks.cc
    flow/dataflow.cc
    flow/sequence.cc
    flow/tensor_array.cc
    flow/tensor_list.cc
    flow/tensor_map.cc
    flow/tensor_tree.cc
    flow/variant.cc
    image_format.cc
    indices.cc
    kernel_kit.cc
    linalg/batch_product.cc
    linalg/cross.cc
    linalg/diagonal.cc
    linalg/einsum.cc
    loops/loops.cc
    math/clip.cc
    math/combine.cc
    math/elementwise.cc
    math/fused.cc
    math/matmul.cc
    math/order.cc
    math/reducer.cc
    math/reduction.cc
    math/scan.cc
    math/segment.cc
    math/segments.cc
    math/select.cc
    nn/batch_norm.cc
    nn/bias.cc
    nn/gated.cc
    nn/local_response.cc
    nn/norm.cc
    nn/planes.cc
    nn/softmax.cc
    parameters.cc
    product/attention.cc
    product/block_matmul.cc
    product/fusion.cc
    product/multiplier.cc
    product/packed_weights.cc
    random/candidates.cc
    random/class_distribution.cc
    random/distributions.cc
    random/index_shuffle.cc
    random/philox.cc
    random/random.cc
    random/sampler.cc
    random/truncated_normal.cc
    registration.cc
    rows.cc
    state/apply.cc
    state/assign.cc
    state/saver.cc
    state/variable.cc
    via_float.cc
    window/stencil.cc
  DEPENDS core storage
  USES absl::int128
  PRECOMPILE <kernels/kernel_kit.h>)

# See domains.h.
sluice_add_layer(
  domain_kernels
  SOURCES
    alignment/ctc_decoders.cc
    alignment/ctc_loss.cc
    alignment/edit_distance.cc
    data/dataset.cc
    data/dataset_kernels.cc
    data/files.cc
    data/iterator.cc
    data/iterator_kernels.cc
    data/iterator_resource.cc
    data/saved_tensors.cc
    data/seeds.cc
    data/stages/batches.cc
    data/stages/combinations.cc
    data/stages/epochs.cc
    data/stages/examples.cc
    data/stages/functions.cc
    data/stages/nested.cc
    data/stages/read_ahead.cc
    data/stages/records.cc
    data/stages/selections.cc
    data/stages/sources.cc
    data/tuples.cc
    domains.cc
    image/codecs/bmp.cc
    image/codecs/codecs.cc
    image/codecs/files.cc
    image/codecs/gif.cc
    image/codecs/jpeg.cc
    image/codecs/png.cc
    image/color.cc
    image/crop.cc
    image/dilation.cc
    image/draw.cc
    image/fractional_pool.cc
    image/glimpse.cc
    image/random_crop.cc
    image/resampling.cc
    image/resize.cc
    image/space.cc
    image/suppression.cc
    image/warp.cc
    quantized/quantize.cc
    quantized/round_trip.cc
    queues/queue.cc
    queues/queue_kernels.cc
    queues/readers.cc
    ragged/ragged.cc
    ragged/ragged_tensor.cc
    ragged/variants.cc
    recurrent/block_gru.cc
    recurrent/block_lstm.cc
    recurrent/cudnn.cc
    recurrent/state_space.cc
    signal/fourier.cc
    signal/spectrogram.cc
    signal/wav.cc
    solvers/banded.cc
    solvers/decompose.cc
    solvers/dense.cc
    solvers/schur.cc
    solvers/singular_values.cc
    solvers/solve.cc
    sparse/arithmetic.cc
    sparse/counts.cc
    sparse/cross.cc
    sparse/packing.cc
    sparse/sets.cc
    sparse/slices.cc
    sparse/sparse.cc
    sparse/sparse_segment.cc
    sparse/sparse_tensor.cc
    special/functions.cc
    special/integrals.cc
    summary/event_file.cc
    summary/value_kernels.cc
    summary/values.cc
    summary/writer_kernels.cc
    text/convert.cc
    text/edit.cc
    text/hashes.cc
    text/join.cc
    text/print.cc
    text/records/csv.cc
    text/records/example_wire.cc
    text/records/examples.cc
    text/records/features.cc
    text/records/payloads.cc
    text/regex.cc
    text/split.cc
    text/tables/bucket_table.cc
    text/tables/compact_table.cc
    text/tables/lookup_table.cc
    text/tables/remapping.cc
    text/tables/table_file.cc
    text/tables/tables.cc
    text/unicode.cc
    window/convolution.cc
    window/dense_convolver.cc
    window/depthwise_convolver.cc
    window/line_convolver.cc
    window/pooling.cc
    window/separable.cc
    window/winograd/convolver.cc
    window/winograd/filter_gradient.cc
    window/winograd/tiling.cc
    words/neg_train.cc
    words/skipgram.cc
  DEPENDS kernels
  USES Sluice::farmhash Sluice::gif Sluice::icuuc Sluice::isal Sluice::jpeg Sluice::png Sluice::re2
       Sluice::sodium Sluice::unistring)
target_precompile_headers(sluice_domain_kernels REUSE_FROM sluice_kernels)

foreach(target sluice_kernels sluice_domain_kernels)
  # At -O2, GCC leaves scalar any loop that needs a check for overlap or a remainder, or that
  # chooses between two results.
  target_compile_options(${target} PRIVATE -fno-math-errno -fno-trapping-math
                                           $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic>)
  sluice_announce_isas(${target})
endforeach()

foreach(isa IN LISTS SLUICE_ISAS)
  sluice_add_layer(
    loops_${isa}
    SOURCES loops/isa/activation.cc loops/isa/binary.cc loops/isa/byte_panel.cc
            loops/isa/codecs/decode.cc loops/isa/codecs/encode.cc loops/isa/codecs/narrow.cc
            loops/isa/depthwise.cc loops/isa/isa.cc loops/isa/panel.cc loops/isa/rows.cc
            loops/isa/stencil.cc loops/isa/transpose.cc loops/isa/unary.cc loops/isa/winograd.cc
            loops/isa/words.cc
    DEPENDS core storage)
  set(target sluice_loops_${isa})
  sluice_compile_for_isa(${target} ${isa})
  if(isa STREQUAL "baseline")
    target_sources(${target} PRIVATE loops/isa/scalar.cc)
    target_compile_definitions(${target} PRIVATE SLUICE_ISA_IS_BASELINE=true)
  else()
    target_compile_definitions(${target} PRIVATE SLUICE_ISA_IS_BASELINE=false Eigen=Eigen_${isa})
  endif()
endforeach()
# An optimizer's rule may depend on an attr, which would keep its loop scalar. A precompiled header
# would override the option.
set_source_files_properties(
  state/apply.cc PROPERTIES COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-funswitch-loops>
                            SKIP_PRECOMPILE_HEADERS ON)
set_source_files_properties(loops/isa/codecs/encode.cc PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
