// Ops that stand for a chain of plainer ones. They are spelled out when a graph is lowered, by
// core/flow/compounds.cc, so they have no shape function, gradient or kernel.

#include <array>

#include "ops/nn/registration.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

void AddFusedProduct(OpRegistry& ops, const std::string& product, std::vector<std::string> attrs,
                     const std::array<std::string, 3>& arguments = {"input", "filter", "output"}) {
  attrs.insert(attrs.begin(), {"T: floating", "num_args: int >= 0", "fused_ops: list(string) = []",
                               "epsilon: float = 0.0001", "leakyrelu_alpha: float = 0.2"});
  ops.Add({
      .name = "_Fused" + product,
      .summary = product + ", and then a bias or a batch norm, an addend and an activation.",
      .inputs = {arguments[0] + ": T", arguments[1] + ": T", "args: num_args * T"},
      .outputs = {arguments[2] + ": T"},
      .attrs = std::move(attrs),
  });
}

}  // namespace

void RegisterCompoundOps(OpRegistry& ops) {
  const std::string strides = "strides: list(int)";
  const std::string implicit = "padding: {SAME, VALID}";
  const std::string any_padding = "padding: {SAME, VALID, EXPLICIT}";
  const std::string paddings = "explicit_paddings: list(int) = []";
  const std::string format = "data_format: {NHWC, NCHW} = NHWC";
  const std::string dilations = "dilations: list(int) = [1, 1, 1, 1]";
  AddFusedProduct(
      ops, "Conv2D",
      {strides, any_padding, paddings, format, dilations, "use_cudnn_on_gpu: bool = true",
       "filter_format: {HWIO} = HWIO", "TArgs: list(floating) = []", "num_host_args: int = 0"});
  AddFusedProduct(ops, "Conv3D",
                  {strides, implicit, "data_format: {NDHWC, NCDHW} = NDHWC",
                   "dilations: list(int) = [1, 1, 1, 1, 1]", "padding_list: list(int) = []"});
  AddFusedProduct(ops, "DepthwiseConv2dNative",
                  {strides, any_padding, paddings, format, dilations});
  AddFusedProduct(ops, "MatMul", {"transpose_a: bool = false", "transpose_b: bool = false"},
                  {"a", "b", "product"});
  ops.Add({
      .name = "_FusedBatchNormEx",
      .summary = "FusedBatchNormV3, and then addends and an activation.",
      .inputs = {"x: T", "scale: U", "offset: U", "mean: U", "variance: U",
                 "side_input: num_side_inputs * T"},
      .outputs = {"y: T", "batch_mean: U", "batch_variance: U", "reserve_space_1: U",
                  "reserve_space_2: U", "reserve_space_3: U"},
      .attrs = {"T: floating", "U: floating", "epsilon: float = 0.0001",
                "exponential_avg_factor: float = 1", "num_side_inputs: int >= 0 = 0",
                "activation_mode: {Identity, Relu} = Identity", format, "is_training: bool = true"},
  });
  const std::string mirror = "mode: {REFLECT, SYMMETRIC}";
  ops.Add({
      .name = "FusedPadConv2D",
      .summary = "MirrorPad, and then Conv2D.",
      .inputs = {"input: T", "paddings: int32", "filter: T"},
      .outputs = {"output: T"},
      .attrs = {"T: floating", mirror, strides, implicit},
  });
  ops.Add({
      .name = "FusedResizeAndPadConv2D",
      .summary = "ResizeBilinear, MirrorPad, and then Conv2D.",
      .inputs = {"input: T", "size: int32", "paddings: int32", "filter: T"},
      .outputs = {"output: T"},
      .attrs = {"T: floating", mirror, strides, implicit, "resize_align_corners: bool = false"},
  });
  ops.Add({
      .name = "Conv",
      .summary = "Conv2D or Conv3D, with any number of batch axes.",
      .inputs = {"input: T", "filter: T"},
      .outputs = {"output: T"},
      .attrs = {"T: {floating, int32}", strides, any_padding, paddings,
                "data_format: {CHANNELS_FIRST, CHANNELS_LAST} = CHANNELS_LAST",
                "dilations: list(int) = []", "batch_dims: int >= 0 = 1", "groups: int >= 1 = 1"},
  });
}

}  // namespace sluice::internal
