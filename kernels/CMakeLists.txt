sluice_add_layer(
  kernels
  SOURCES
    array/concat.cc
    array/dynamic.cc
    array/gather.cc
    array/identity.cc
    array/metadata.cc
    array/nd_index.cc
    array/rearrange.cc
    array/reverse.cc
    array/slice.cc
    array/sources.cc
    blocks.cc
    flow/dataflow.cc
    flow/sequence.cc
    flow/tensor_array.cc
    flow/tensor_list.cc
    ggml/codec.cc
    ggml/gated.cc
    ggml/norm.cc
    ggml/planes.cc
    ggml/ranges.cc
    ggml/rows.cc
    ggml/search.cc
    ggml/state_space.cc
    image/crop.cc
    image/resampling.cc
    image/resize.cc
    image/space.cc
    image/suppression.cc
    image_format.cc
    indices.cc
    kernel_kit.cc
    linalg/batch_product.cc
    linalg/diagonal.cc
    linalg/einsum.cc
    linalg/solve.cc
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
    nn/local_response.cc
    nn/softmax.cc
    product/fusion.cc
    product/multiplier.cc
    product/packed_weights.cc
    random/candidates.cc
    random/class_distribution.cc
    random/philox.cc
    random/random.cc
    registration.cc
    signal/fourier.cc
    signal/spectrogram.cc
    signal/wav.cc
    sparse/sparse_segment.cc
    sparse/sparse_tensor.cc
    state/apply.cc
    state/assign.cc
    state/saver.cc
    state/variable.cc
    text/convert.cc
    text/edit.cc
    text/examples.cc
    text/join.cc
    text/lookup_table.cc
    text/regex.cc
    text/split.cc
    text/table_file.cc
    text/tables.cc
    via_float.cc
    window/convolution.cc
    window/dense_convolver.cc
    window/depthwise_convolver.cc
    window/pooling.cc
    window/stencil.cc
    window/winograd.cc
  DEPENDS core storage
  USES absl::int128 Sluice::farmhash Sluice::re2 Sluice::unistring
  PRECOMPILE <kernels/kernel_kit.h>)
# At -O2, GCC leaves scalar any loop that needs a check for overlap or a remainder.
target_compile_options(sluice_kernels PRIVATE -fno-math-errno
                       $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic>)

# The loops, once for each instruction set; see loops/isa/isa.h. They are optimised even in a debug
# build, since a function that is not inlined could be shared between the sets.
function(sluice_add_loops isa)
  sluice_add_layer(
    loops_${isa}
    SOURCES loops/isa/activation.cc loops/isa/binary.cc loops/isa/codecs/decode.cc
            loops/isa/codecs/encode.cc loops/isa/codecs/narrow.cc loops/isa/isa.cc
            loops/isa/panel.cc loops/isa/rows.cc loops/isa/stencil.cc loops/isa/transpose.cc
            loops/isa/unary.cc loops/isa/winograd.cc
    DEPENDS core storage)
  set(target sluice_loops_${isa})
  if(NOT SLUICE_SANITIZERS)
    target_compile_options(${target} PRIVATE -O2)
  endif()
  target_compile_options(${target} PRIVATE -fopenmp-simd -fwrapv -fno-math-errno
                                           -fno-trapping-math ${ARGN})
  # Clang warns of each loop that it does not vectorise, as under a sanitizer.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)
  target_compile_definitions(${target} PRIVATE NDEBUG SLUICE_ISA=${isa})
  if(isa STREQUAL "baseline")
    target_sources(${target} PRIVATE loops/isa/scalar.cc)
    target_compile_definitions(${target} PRIVATE SLUICE_ISA_IS_BASELINE=true)
  else()
    target_compile_definitions(${target} PRIVATE SLUICE_ISA_IS_BASELINE=false Eigen=Eigen_${isa})
  endif()
endfunction()

set_source_files_properties(loops/isa/codecs/encode.cc PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
sluice_add_loops(baseline)

# sluice_add_x86_loops(isa feature flag...). Under a sanitizer the loops are not optimised, which
# would take many minutes. Shared functions then do no harm only if this machine has the set.
function(sluice_add_x86_loops isa feature)
  if(SLUICE_SANITIZERS)
    check_source_runs(CXX "int main() { return !__builtin_cpu_supports(\"${feature}\"); }"
                      SLUICE_RUNS_${isa})
    if(NOT SLUICE_RUNS_${isa})
      message(WARNING "This machine cannot run the ${isa} loops, so they are not sanitized.")
      return()
    endif()
  endif()
  sluice_add_loops(${isa} ${ARGN})
  string(TOUPPER ${isa} name)
  target_compile_definitions(sluice_kernels PRIVATE SLUICE_HAS_${name}_LOOPS)
endfunction()

# The loops share nothing between threads, so one set is enough for ThreadSanitizer.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND NOT SLUICE_SANITIZERS STREQUAL "thread")
  include(CheckSourceRuns)
  sluice_add_x86_loops(avx2 avx2 -mavx2 -mfma -mf16c)
  # GCC 12 takes the registers that its own intrinsics leave undefined for mistakes.
  sluice_add_x86_loops(avx512 avx512vl -mavx512f -mavx512dq -mavx512bw -mavx512vl -mfma -mf16c
                       -Wno-uninitialized)
endif()
