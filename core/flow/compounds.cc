#include "core/flow/compounds.h"

#include <algorithm>
#include <array>

#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

#include "core/typed/typed_graph.h"
#include "core/words.h"

namespace sluice::internal {
namespace {

using Tensors = std::vector<TensorName>;

// Collects the nodes that replace one node. Each gets those attrs of that node which its op has
// too.
class Chain {
 public:
  static absl::StatusOr<Chain> For(const CallSite& site) {
    const OpDef* op = site.ops.Find(site.node.op);
    if (op == nullptr) return NotFound("no such op is registered");
    if (const auto unknown = UnknownAttrs(*op, site.node.attrs); !unknown.empty()) {
      return InvalidArgument("the op has no attr %s", Quoted(unknown.front()));
    }
    SLUICE_ASSIGN_OR_RETURN(TypedNode typed, TypedNode::Bind(site.node, *op));
    if (std::ssize(site.node.inputs) != typed.num_inputs()) {
      return InvalidArgument("the node has %s, but needs %d",
                             CountOf(std::ssize(site.node.inputs), "input"), typed.num_inputs());
    }
    return Chain(site, std::move(typed.attrs));
  }

  template <typename T>
  T attr(const char* name) const {
    return attrs_.get<T>(name);
  }
  // For the nodes that are added from now on.
  void SetAttr(const char* name, AttrValue value) { attrs_.Set(name, std::move(value)); }
  int num_inputs() const { return static_cast<int>(site_.node.inputs.size()); }
  TensorName input(int index) const { return index == 0 ? first_input_ : site_.node.inputs[index]; }

  TensorName Add(const std::string& op, Tensors inputs, Attrs attrs = {}) {
    const OpDef* const def = site_.ops.Find(op);
    for (const auto& [name, value] : attrs_) {
      if (def != nullptr && def->FindAttr(name) != nullptr && attrs.Find(name) == nullptr) {
        attrs.Set(name, value);
      }
    }
    nodes_.push_back({.name = absl::StrCat(site_.scope, "/", op, "_", nodes_.size()),
                      .op = op,
                      .inputs = std::move(inputs),
                      .attrs = std::move(attrs)});
    return {nodes_.back().name};
  }

  TensorName IntegerList(const Dims& values) {
    return Constant(Tensor::Vector<int64_t>(values).Cast(DType::kInt32).value());
  }
  // It waits for the first input, which puts it into the right frame and branch.
  TensorName Constant(const Tensor& value) {
    TensorName constant = Add("Const", {}, {{"dtype", value.dtype()}, {"value", value}});
    nodes_.back().control_inputs = {first_input_.node};
    return constant;
  }

  // The last node stands for the one that is replaced.
  std::vector<Node> Finish() && {
    nodes_.back().name = site_.node.name;
    return std::move(nodes_);
  }

 private:
  Chain(const CallSite& site, Attrs attrs) : site_(site), attrs_(std::move(attrs)) {
    first_input_ = Add("Identity", {site.node.inputs[0]});
    nodes_.back().control_inputs = site.node.control_inputs;
  }

  const CallSite& site_;
  Attrs attrs_;
  TensorName first_input_;
  std::vector<Node> nodes_;
};

// What an entry of fused_ops does to the result so far.
struct FusedStep {
  absl::string_view name;
  const char* op;
  int num_args = 0;
};

constexpr auto kFusedSteps = std::to_array<FusedStep>({
    {"BiasAdd", "BiasAdd", 1},
    {"FusedBatchNorm", "FusedBatchNormV3", 4},
    {"Add", "AddV2", 1},
    {"Mul", "Mul", 1},
    {"Identity", "Identity"},
    {"Elu", "Elu"},
    {"GeluApproximate", "Gelu"},
    {"GeluExact", "GeluErf"},
    {"LeakyRelu", "LeakyRelu"},
    {"Relu", "Relu"},
    {"Relu6", "Relu6"},
    {"Sigmoid", "Sigmoid"},
    {"Softplus", "Softplus"},
    {"Tanh", "Tanh"},
    {"_FusedHardSwish", "HardSwish"},
    {"_MklSwish", "Silu"},
});

// The inputs from `next` on are the arguments of the steps.
absl::StatusOr<TensorName> AddFusedSteps(Chain& chain, const std::vector<std::string>& steps,
                                         TensorName result, int next) {
  for (const std::string& name : steps) {
    const auto* const step = std::ranges::find(kFusedSteps, name, &FusedStep::name);
    if (step == kFusedSteps.end()) return Unimplemented("%s is not implemented", Quoted(name));
    if (next + step->num_args > chain.num_inputs()) {
      return InvalidArgument("too few args are left for %s", name);
    }
    Tensors inputs = {result};
    for (int i = 0; i < step->num_args; ++i) inputs.push_back(chain.input(next++));
    result = chain.Add(step->op, std::move(inputs));
  }
  if (next < chain.num_inputs()) return InvalidArgument("its steps leave args unused");
  return result;
}

// _FusedConv2D starts with a Conv2D, and so on.
absl::StatusOr<std::vector<Node>> ExpandFusedProduct(const CallSite& site) {
  SLUICE_ASSIGN_OR_RETURN(Chain chain, Chain::For(site));
  const auto steps = chain.attr<std::vector<std::string>>("fused_ops");
  if (steps.empty()) return InvalidArgument("it is empty");
  if (!chain.attr<std::vector<int64_t>>("padding_list").empty()) {
    return Unimplemented("a padding_list is not implemented");
  }
  const TensorName product = chain.Add(std::string(absl::StripPrefix(site.node.op, "_Fused")),
                                       {chain.input(0), chain.input(1)});
  chain.SetAttr("data_format",
                chain.attr<std::string>("data_format").starts_with("NC") ? "NCHW" : "NHWC");
  chain.SetAttr("alpha", chain.attr<float>("leakyrelu_alpha"));
  chain.SetAttr("U", chain.attr<DType>("T"));
  chain.SetAttr("is_training", false);
  SLUICE_ASSIGN_OR_RETURN(const TensorName result, AddFusedSteps(chain, steps, product, 2));
  chain.Add("Identity", {result});  // A batch norm has further outputs.
  return std::move(chain).Finish();
}

absl::StatusOr<std::vector<Node>> ExpandFusedBatchNorm(const CallSite& site) {
  constexpr int kInputs = 5;
  constexpr int kOutputs = 6;
  SLUICE_ASSIGN_OR_RETURN(Chain chain, Chain::For(site));
  Tensors inputs(kInputs);
  for (int i = 0; i < kInputs; ++i) inputs[i] = chain.input(i);
  Tensors results(kOutputs, chain.Add("FusedBatchNormV3", std::move(inputs)));
  for (int i = 0; i < kOutputs; ++i) results[i].index = i;
  std::vector<std::string> steps(chain.num_inputs() - kInputs, "Add");
  steps.push_back(chain.attr<std::string>("activation_mode"));
  SLUICE_ASSIGN_OR_RETURN(results[0], AddFusedSteps(chain, steps, results[0], kInputs));
  std::vector<DType> types(kOutputs, chain.attr<DType>("U"));
  types[0] = chain.attr<DType>("T");
  chain.Add("IdentityN", std::move(results), {{"T", std::move(types)}});
  return std::move(chain).Finish();
}

// The last two inputs are the paddings and the filter. A size may come before them.
absl::StatusOr<std::vector<Node>> ExpandPaddedConvolution(const CallSite& site) {
  SLUICE_ASSIGN_OR_RETURN(Chain chain, Chain::For(site));
  const int filter = chain.num_inputs() - 1;
  TensorName images = chain.input(0);
  if (filter > 2) {
    images = chain.Add("ResizeBilinear", {images, chain.input(1)},
                       {{"align_corners", chain.attr<bool>("resize_align_corners")}});
    images =
        chain.Add("Cast", {images}, {{"SrcT", DType::kFloat}, {"DstT", chain.attr<DType>("T")}});
  }
  images = chain.Add("MirrorPad", {images, chain.input(filter - 1)});
  chain.Add("Conv2D", {images, chain.input(filter)});
  return std::move(chain).Finish();
}

// The sizes of `x` along the axes from `begin` to `end`.
TensorName SizesOf(Chain& chain, const TensorName& x, int64_t begin, int64_t end = kMaxRank) {
  return chain.Add("StridedSlice",
                   {chain.Add("Shape", {x}), chain.IntegerList({begin}), chain.IntegerList({end}),
                    chain.IntegerList({1})},
                   {{"T", DType::kInt32}, {"Index", DType::kInt32}});
}

TensorName ReshapedTo(Chain& chain, const TensorName& x, const TensorName& front,
                      const TensorName& back) {
  const TensorName axis = chain.Constant(Tensor::Scalar(0));
  return chain.Add(
      "Reshape", {x, chain.Add("ConcatV2", {front, back, axis}, {{"T", DType::kInt32}, {"N", 2}})});
}

// The batch axes are folded into one for a Conv2D or a Conv3D. The filter says how many groups
// there are.
absl::StatusOr<std::vector<Node>> ExpandConv(const CallSite& site) {
  SLUICE_ASSIGN_OR_RETURN(Chain chain, Chain::For(site));
  const size_t rank = chain.attr<std::vector<int64_t>>("strides").size();
  if (rank != 4 && rank != 5)
    return InvalidArgument("it has %d entries, but must have 4 or 5", rank);
  const std::string spatial = rank == 4 ? "HW" : "DHW";
  const bool channels_first = chain.attr<std::string>("data_format") == "CHANNELS_FIRST";
  chain.SetAttr("data_format", channels_first ? "NC" + spatial : "N" + spatial + "C");
  if (chain.attr<std::vector<int64_t>>("dilations").empty()) {
    chain.SetAttr("dilations", std::vector<int64_t>(rank, 1));
  }
  const char* const op = rank == 4 ? "Conv2D" : "Conv3D";
  const auto batch_axes = chain.attr<int64_t>("batch_dims");
  const TensorName x = chain.input(0);
  if (batch_axes == 1) {
    chain.Add(op, {x, chain.input(1)});
    return std::move(chain).Finish();
  }
  const TensorName batch = SizesOf(chain, x, 0, batch_axes);
  const TensorName count = chain.Add("Prod", {batch, chain.IntegerList({0})},
                                     {{"T", DType::kInt32}, {"keep_dims", true}});
  const TensorName y =
      chain.Add(op, {ReshapedTo(chain, x, count, SizesOf(chain, x, batch_axes)), chain.input(1)});
  ReshapedTo(chain, y, batch, SizesOf(chain, y, 1));
  return std::move(chain).Finish();
}

}  // namespace

const Expansion* FindCompound(absl::string_view op) {
  static constexpr Expansion kProduct = {ExpandFusedProduct, "fused_ops"};
  static constexpr Expansion kBatchNorm = {ExpandFusedBatchNorm, "activation_mode"};
  static constexpr Expansion kPadded = {ExpandPaddedConvolution, "strides"};
  static constexpr Expansion kConv = {ExpandConv, "strides"};
  if (op == "_FusedConv2D" || op == "_FusedConv3D" || op == "_FusedMatMul" ||
      op == "_FusedDepthwiseConv2dNative") {
    return &kProduct;
  }
  if (op == "FusedPadConv2D" || op == "FusedResizeAndPadConv2D") return &kPadded;
  if (op == "_FusedBatchNormEx") return &kBatchNorm;
  return op == "Conv" ? &kConv : nullptr;
}

}  // namespace sluice::internal
