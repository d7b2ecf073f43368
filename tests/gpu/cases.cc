#include "tests/gpu/cases.h"

#include <limits>
#include <random>

#include "core/registry/op_def.h"
#include "devices/vulkan/kernels/functions.h"

namespace sluice::testing {
namespace {

Tensor Any(const Shape& shape) { return Random<float>(shape); }
Tensor Positive(const Shape& shape) { return Random<float>(shape, 0.1, 0.9); }
Tensor Below(int limit, const Shape& shape) { return Random<int32_t>(shape, 0, limit); }
Tensor Flags(const Shape& shape) { return *Below(2, shape).Cast(DType::kBool); }
Tensor Int32s(const Dims& values) { return *Tensor::Vector<int64_t>(values).Cast(DType::kInt32); }

// Around the size of a group and of a tile too.
Dims RandomDims(std::mt19937& random, int rank) {
  constexpr std::array kSizes = {1, 2, 3, 5, 8, 17, 33, 67};
  Dims dims(rank);
  for (Dim& size : dims) size = kSizes[random() % (rank > 3 ? 5 : kSizes.size())];
  return dims;
}

// The edges of each function's range, and numbers of every size between them.
Tensor HardFloats() {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  std::vector<float> values = {std::numeric_limits<float>::quiet_NaN()};
  for (const float size :
       {0.0F, 1e-10F, 1e-4F, 0.01F, 0.24F, 0.33F, 0.41F, 0.5F,   0.8F,     1.0F,  1.0001F,  1.5F,
        2.0F, 2.5F,   3.0F,  4.7F,  6.0F,  9.0F,  40.0F, 100.0F, 12345.0F, 1e10F, kInfinity}) {
    values.insert(values.end(), {size, -size});
  }
  return Tensor::Vector<float>(values);
}

// The op's output for a random input, as the gradient that comes back to it.
Tensor LikeOutputOf(const GpuCase& forward) {
  return Any(RunOp(forward.op, forward.inputs, forward.attrs).value().shape());
}

void AddConvolution(GpuCases& cases, const std::string& op, const Shape& images,
                    const Shape& filter, const Attrs& attrs) {
  const GpuCase forward = {op, {Any(images), Any(filter)}, attrs, 0, 1e-4};
  const Tensor dy = LikeOutputOf(forward);
  cases.push_back(forward);
  // Some forms of a gradient take the tensor itself, and some only its sizes.
  for (const char* version : {"", "V2"}) {
    const bool takes_sizes = (op == "Conv3D") == (*version != 0);
    if (op == "DepthwiseConv2dNative" && !takes_sizes) continue;
    const auto given = [&](int i) {
      return takes_sizes ? Int32s(forward.inputs[i].shape().dims()) : forward.inputs[i];
    };
    cases.push_back(
        {op + "BackpropInput" + version, {given(0), forward.inputs[1], dy}, attrs, 0, 1e-4});
    cases.push_back(
        {op + "BackpropFilter" + version, {forward.inputs[0], given(1), dy}, attrs, 0, 1e-4});
  }
}

void AddPools(GpuCases& cases, const std::string& rank, const Shape& shape, const Attrs& attrs) {
  // Few values, so that windows have ties.
  const Tensor images = *Below(9, shape).Cast(DType::kFloat);
  const GpuCase max = {"MaxPool" + rank, {images}, attrs};
  const Tensor dy = LikeOutputOf(max);
  cases.insert(cases.end(), {max,
                             {"MaxPool" + rank + "Grad", {images, dy, dy}, attrs},
                             {"AvgPool" + rank, {images}, attrs},
                             {"AvgPool" + rank + "Grad", {Int32s(shape.dims()), dy}, attrs}});
}

void AddBatchNorms(GpuCases& cases, const std::string& version) {
  for (const bool is_training : {false, true}) {
    const bool is_first = is_training == version.empty();
    const Shape shape = is_first ? Shape{3, 5, 9, 7} : Shape{3, 9, 7, 5};
    Attrs attrs = {{"is_training", is_training}, {"data_format", is_first ? "NCHW" : "NHWC"}};
    if (!version.empty()) attrs.Set("U", DType::kFloat);
    std::vector<Tensor> backward = {Any(shape), Any(shape), Any({5}), Any({5}), Positive({5})};
    if (version == "V3") backward.push_back(Any({5}));
    cases.push_back({"FusedBatchNormGrad" + version, backward, attrs, 0, 2e-5});
    if (version == "V3") attrs.Set("exponential_avg_factor", 0.3);
    cases.push_back({"FusedBatchNorm" + version,
                     {Any(shape), Any({5}), Any({5}), Any({5}), Positive({5})},
                     attrs});
  }
}

// From the op's signature.
GpuCase OptimizerCase(const internal::OpDef& op) {
  const bool is_sparse = op.name.find("Sparse") != std::string::npos;
  GpuCase call = {op.name, {}};
  for (const internal::ArgDef& input : op.inputs) {
    if (input.is_reference || input.dtype == DType::kResource) {
      ++call.num_variables;
      // A mean must stay below the root of the mean square.
      call.inputs.push_back(input.name == "mg" ? Random<float>({7, 41}, 0, 0.1)
                                               : Positive({7, 41}));
    } else if (input.name == "grad" || input.name == "delta") {
      call.inputs.push_back(Any({is_sparse ? 12 : 7, 41}));
    } else {
      call.inputs.push_back(input.name == "indices" ? Below(7, {12}) : Positive({}));
    }
  }
  if (op.FindAttr("use_nesterov") != nullptr)
    call.attrs.Set("use_nesterov", is_sparse || op.outputs.empty());
  return call;
}

}  // namespace

GpuCases ElementwiseCases() {
  std::mt19937 random(1);
  const Tensor hard = HardFloats();
  GpuCases cases;
  for (const auto& [op, function] : internal::vulkan::Functions()) {
    GpuCase call = {.op = op, .inputs = {hard}, .absolute = 1e-30};
    if (function.arity == 2) call.inputs.push_back(*hard.Reshaped({hard.size(), 1}));
    if (op.starts_with("Logical")) call.inputs.assign({Flags({300}), Flags({3, 1})});
    // The gradients do not broadcast, and some subtract numbers that are nearly equal.
    if (op.ends_with("Grad")) call = {op, {Any({300}), Random<float>({300}, -7, 7)}};
    call.inputs.resize(function.arity);
    cases.push_back(call);
  }
  for (int rank = 0; rank <= 6; ++rank) {
    Dims x = RandomDims(random, rank);
    Dims y = x;
    for (int axis = 0; axis < rank; ++axis) (random() % 2 == 0 ? x : y)[axis] = 1;
    cases.push_back({"Sub", {Any(Shape(x)), Any(Shape(y))}});
    cases.push_back({"SelectV2", {Flags(Shape(y)), Any(Shape(x)), Any(Shape(y))}});
  }
  std::vector<Tensor> many(40);
  std::ranges::generate(many, [] { return Any({3, 5}); });
  cases.insert(cases.end(),
               {{"Mul", {Any({0, 3}), Any({3})}},
                {"AddN", many, {}, 0, 1e-5},
                {"AccumulateNV2", {Any({4}), Any({4})}, {{"shape", PartialShape{4}}}},
                {"NotEqual", {Any({2}), Any({3})}, {{"incompatible_shape_error", false}}},
                {"BiasAdd", {Any({2, 3, 5, 7}), Any({3})}, {{"data_format", "NCHW"}}},
                {"BiasAddV1", {Any({9, 33}), Any({33})}},
                {"LeakyRelu", {Any({99})}, {{"alpha", 0.3}}},
                {"LeakyReluGrad", {Any({99}), Any({99})}},
                {"ClipByValue", {Any({99}), Tensor::Scalar(-0.5F), Tensor::Scalar(0.25F)}},
                {"Select", {Flags({5}), Any({5, 5}), Any({5, 5})}},
                {"Select", {Flags({7}), Flags({7}), Flags({7})}},
                {"Cast", {hard}, {{"DstT", DType::kBool}}},
                {"Cast", {Flags({1001})}, {{"DstT", DType::kFloat}}}});
  return cases;
}

GpuCases MovingCases() {
  std::mt19937 random(2);
  GpuCases cases;
  for (int rank = 1; rank <= 7; ++rank) {
    Dims order(rank);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random);
    cases.push_back({"Transpose", {Any(Shape(RandomDims(random, rank))), Int32s(order)}});
  }
  const Tensor pads = Ints({2, 2}, {1, 2, 0, 3});
  const std::array slice = {IntVector({7, 1}), IntVector({0, 9}), IntVector({-2, 3})};
  for (const Tensor& x : {Any({9, 10}), Flags({9, 10})}) {
    const Tensor one = *Tensor::Scalar(1).Cast(x.dtype());
    const Tensor part = *Any({4, 3}).Cast(x.dtype());
    cases.insert(cases.end(),
                 {{"BroadcastTo", {x, IntVector({3, 9, 10})}},
                  {"Concat", {Int(0), x, x}},
                  {"ConcatV2", {x, x, x, Int(1)}},
                  {"DeepCopy", {x}},
                  {"Fill", {IntVector({3, 101}), one}},
                  {"OnesLike", {x}},
                  {"Pack", {x, x}, {{"axis", 2}}},
                  {"Pad", {x, pads}},
                  {"PadV2", {x, pads, one}},
                  {"ReverseV2", {x, IntVector({0, 1})}},
                  {"Slice", {x, IntVector({2, 3}), IntVector({5, -1})}},
                  {"Snapshot", {x}},
                  {"Split", {Int(1), x}, {{"num_split", 5}}},
                  {"SplitV", {x, IntVector({0, 2, 7}), Int(0)}, {{"num_split", 3}}},
                  {"StridedSlice", {x, slice[0], slice[1], slice[2]}},
                  {"StridedSliceGrad", {IntVector({9, 10}), slice[0], slice[1], slice[2], part}},
                  {"Tile", {x, IntVector({2, 3})}},
                  {"Transpose", {x, IntVector({1, 0})}},
                  {"Unpack", {x}, {{"num", 9}}},
                  {"ZerosLike", {x}}});
  }
  // The second is larger than a batch of the stream.
  cases.push_back({"Transpose", {Any({3, 70, 45}), IntVector({0, 2, 1})}});
  cases.push_back({"Snapshot", {Any({2'200'001})}});
  return cases;
}

GpuCases IntegerCases() {
  GpuCases cases = {{"Cast", {Below(100, {9})}, {{"DstT", DType::kFloat}}},
                    {"Cast", {Below(100, {9})}, {{"DstT", DType::kInt64}}},
                    {"ConcatV2", {IntVector({1}), IntVector({2, 3}), Int(0)}},
                    {"DynamicStitch", {IntVector({1, 0}), IntVector({5, 6})}, {{"N", 1}}},
                    {"Prod", {IntVector({2, 3}), Int(0)}},
                    {"Range", {Tensor::Scalar(1.0F), Tensor::Scalar(4.0F), Tensor::Scalar(0.5F)}}};
  for (const char* op : {"Add", "Div", "FloorDiv", "FloorMod", "Maximum", "Mul"}) {
    cases.push_back({op, {Below(100, {9}), Int(7)}});
  }
  return cases;
}

GpuCases ReductionCases() {
  std::mt19937 random(3);
  GpuCases cases;
  for (int n = 0; n < 30; ++n) {
    const int rank = n % 5;
    Dims axes;
    for (int axis = 0; axis < rank; ++axis) {
      if (random() % 2 == 0) axes.push_back(axis);
    }
    const char* const op = std::array{"Sum", "Mean", "Max"}[n % 3];
    cases.push_back({op, {Any(Shape(RandomDims(random, rank))), Int32s(axes)}, {}, 0, 1e-4});
  }
  const Tensor logits = Random<float>({37, 300}, -9, 9);
  cases.insert(cases.end(), {{"Sum", {Positive({100'003}), Int(0)}},
                             {"Mean", {Positive({3000, 40}), Int(0)}},
                             {"Min", {HardFloats(), Int(0)}},
                             {"Prod", {Any({9, 7}), Int(1)}},
                             {"Max", {Any({3, 0}), Int(1)}},
                             {"Mean", {Any({0, 3}), Int(0)}},
                             {"CheckNumerics", {Any({50, 9})}, {{"message", "m"}}},
                             {"L2Loss", {Any({50, 9})}},
                             {"BiasAddGrad", {Any({2, 3, 5, 7})}, {{"data_format", "NCHW"}}},
                             {"Softmax", {Random<float>({2, 3, 5}, 900, 1000)}},
                             {"LogSoftmax", {logits}},
                             {"SoftmaxCrossEntropyWithLogits", {logits, Positive({1, 300})}},
                             {"SparseSoftmaxCrossEntropyWithLogits", {logits, Below(300, {37})}},
                             {"LayerNorm", {logits}},
                             {"RmsNorm", {logits}}});
  for (const char* version : {"", "V2", "V3"}) AddBatchNorms(cases, version);
  return cases;
}

GpuCases ProductCases() {
  std::mt19937 random(4);
  GpuCases cases;
  for (int n = 0; n < 16; ++n) {
    const Dims sizes = RandomDims(random, 3);
    const auto matrix = [&](Dim rows, Dim columns, bool is_transposed) {
      return Any(is_transposed ? Shape{columns, rows} : Shape{rows, columns});
    };
    const bool flips_a = n % 2 == 1;
    const bool flips_b = n % 4 > 1;
    cases.push_back(
        {"MatMul",
         {matrix(2 * sizes[0], sizes[1], flips_a), matrix(sizes[1], 3 * sizes[2], flips_b)},
         {{"transpose_a", flips_a}, {"transpose_b", flips_b}},
         0,
         1e-5});
  }
  const auto einsum = [](const char* equation, std::vector<Tensor> inputs) {
    return GpuCase{"Einsum", std::move(inputs), {{"equation", equation}}, 0, 1e-5};
  };
  cases.insert(
      cases.end(),
      {{"MatMul", {Any({9, 0}), Any({0, 9})}},
       {"MatMul", {Any({9, 3000}), Any({3000, 10})}, {}, 0, 2e-4},
       {"MatMul", {Positive({1, 70'000}), Positive({70'000, 1})}},
       {"BatchMatMul", {Any({3, 4, 5}), Any({3, 6, 5})}, {{"adj_y", true}}},
       {"BatchMatMulV2", {Any({2, 1, 19, 9}), Any({3, 9, 70})}},
       {"BatchMatMulV3", {Any({2, 5, 9}), Any({5, 9})}, {{"adj_x", true}, {"Tout", DType::kFloat}}},
       einsum("aecd,abcd->acbe", {Any({2, 9, 3, 5}), Any({2, 11, 3, 5})}),
       einsum("abc,dcb->ad", {Any({9, 4, 5}), Any({10, 5, 4})}),
       einsum("ab,cd->ac", {Any({9, 2}), Any({9, 3})}),
       einsum("aab->b", {Any({4, 4, 3})}),
       einsum("a->aa", {Any({4})})});
  return cases;
}

GpuCases WindowCases() {
  GpuCases cases;
  const auto window = [](Sizes strides, const char* padding, Attrs more = {}) {
    more.Set("strides", std::move(strides));
    more.Set("padding", padding);
    return more;
  };
  AddConvolution(cases, "Conv2D", {2, 13, 11, 9}, {3, 3, 9, 10}, window({1, 1, 1, 1}, "SAME"));
  AddConvolution(
      cases, "Conv2D", {2, 8, 12, 11}, {3, 2, 4, 18},
      window({1, 1, 2, 3}, "EXPLICIT",
             {{"data_format", "NCHW"}, {"explicit_paddings", Sizes{0, 0, 0, 0, 2, 1, 0, 1}}}));
  AddConvolution(cases, "Conv2D", {1, 12, 12, 2}, {3, 3, 2, 3},
                 window({1, 1, 1, 1}, "VALID", {{"dilations", Sizes{1, 2, 3, 1}}}));
  AddConvolution(cases, "Conv3D", {1, 5, 6, 7, 8}, {2, 3, 2, 8, 8},
                 window({1, 1, 2, 2, 1}, "SAME"));
  AddConvolution(cases, "DepthwiseConv2dNative", {3, 21, 20, 5}, {3, 3, 5, 2},
                 window({1, 2, 2, 1}, "SAME"));

  AddPools(cases, "", {2, 9, 10, 3}, window({1, 2, 2, 1}, "SAME", {{"ksize", Sizes{1, 3, 3, 1}}}));
  AddPools(cases, "", {2, 3, 9, 10},
           window({1, 1, 1, 3}, "VALID", {{"ksize", Sizes{1, 1, 2, 2}}, {"data_format", "NCHW"}}));
  AddPools(cases, "", {1, 20, 20, 2},
           window({1, 1, 1, 1}, "VALID", {{"ksize", Sizes{1, 19, 20, 1}}}));
  AddPools(cases, "3D", {1, 4, 5, 6, 2},
           window({1, 2, 2, 2, 1}, "SAME", {{"ksize", Sizes{1, 2, 2, 3, 1}}}));
  const Tensor images = Any({2, 4, 4, 6});
  const Tensor across = IntVector({1, 1, 1, 3});
  const Tensor dy = Any({2, 4, 4, 2});
  cases.push_back({"MaxPoolV2", {images, across, across}, {{"padding", "VALID"}}});
  cases.push_back({"MaxPoolGradV2", {images, dy, dy, across, across}, {{"padding", "VALID"}}});
  return cases;
}

GpuCases RowCases() {
  GpuCases cases = {
      {"Gather", {Any({50, 33}), Below(50, {7, 9})}},
      {"Gather", {Any({50}), Below(50, {40'000})}},
      {"GatherV2", {Any({3, 5, 7}), Below(7, {}), Int(2)}},
      {"GatherV2", {Any({3, 4, 5, 6}), Below(5, {3, 9}), Int(2)}, {{"batch_dims", 1}}},
      {"ResourceGather", {Any({9, 5}), Below(9, {4})}, {{"dtype", DType::kFloat}}, 1},
      {"OneHot", {Ints({2, 2}, {0, -1, 2, 9}), Int(3), Any({}), Any({})}, {{"axis", 1}}},
      // Lavapipe would cut short a loop over this many rows of one segment.
      {"UnsortedSegmentSum", {Positive({70'000}), Below(1, {70'000}), Int(2)}}};
  for (const std::string fold : {"Sum", "Prod", "Max", "Min"}) {
    cases.push_back(
        {"UnsortedSegment" + fold, {Any({4, 5, 9}), Random<int64_t>({4, 5}, -1, 6), Int(8)}});
    if (fold[0] != 'M') cases.push_back({"Segment" + fold, {Any({4, 9}), IntVector({0, 0, 3, 3})}});
  }
  return cases;
}

GpuCases UpdateCases() {
  GpuCases cases;
  for (const std::string& op : GlobalOps().names()) {
    if (GpuKernels().Find(op, {{"T", DType::kFloat}, {"dtype", DType::kFloat}}) == nullptr)
      continue;
    const internal::OpDef& def = *GlobalOps().Find(op);
    if (op.find("Apply") != std::string::npos) {
      cases.push_back(OptimizerCase(def));
    } else if (op.find("Scatter") != std::string::npos) {
      cases.push_back({op, {Any({7, 41}), Below(7, {3, 4}), Positive({3, 4, 41})}, {}, 1});
    } else if (def.traits.writes_variables()) {
      cases.push_back({op, {Any({7, 41}), Any({7, 41})}, {}, 1});
    }
  }
  cases.push_back({"ScatterAdd", {Any({7, 3}), Below(7, {20}), Any({})}, {}, 1});
  return cases;
}

GpuCases RandomCases() {
  const Tensor shape = IntVector({7, 143});
  const Attrs seeded = {{"dtype", DType::kFloat}, {"seed", 7}, {"seed2", 11}};
  GpuCases cases = {{"RandomUniform", {shape}, seeded},
                    {"RandomStandardNormal", {shape}, seeded, 0, 5e-6},
                    {"TruncatedNormal", {shape}, seeded, 0, 5e-6}};
  // The counter carries into its upper half on the way.
  const Tensor counter = Tensor::Vector<uint64_t>({UINT64_MAX - 9, 5});
  for (const std::string op :
       {"StatelessRandomUniform", "StatelessRandomNormal", "StatelessTruncatedNormal"}) {
    cases.push_back({op, {shape, IntVector({3, 4})}, {}, 0, 5e-6});
    cases.push_back(
        {op + "V2", {shape, Tensor::Vector<uint64_t>({9}), counter, Int(1)}, {}, 0, 5e-6});
  }
  return cases;
}

}  // namespace sluice::testing
