#include "tests/ops/gradient_cases.h"

namespace sluice::testing {
namespace {

using List = std::vector<int64_t>;

Tensor Sizes(const Shape& shape) {
  return Tensor::Vector<int64_t>(shape.dims()).Cast(DType::kInt32).value();
}

void AddConvolutionCases(GradientCases& cases) {
  const auto add = [&](const std::string& op, const char* by_sizes, const char* by_tensor,
                       const Shape& x, const Shape& w, const Shape& y, const Attrs& attrs) {
    cases.push_back({op, {Any(x), Any(w)}, attrs});
    cases.push_back({op + "BackpropInput" + by_sizes, {Sizes(x), Any(w), Any(y)}, attrs});
    cases.push_back({op + "BackpropFilter" + by_sizes, {Any(x), Sizes(w), Any(y)}, attrs});
    if (by_tensor == nullptr) return;
    for (const char* backprop : {"BackpropInput", "BackpropFilter"}) {
      cases.push_back({op + backprop + by_tensor, {Any(x), Any(w), Any(y)}, attrs});
    }
  };
  add("Conv2D", "", "V2", {1, 4, 3, 3}, {2, 2, 2, 2}, {1, 2, 2, 2},
      {{"strides", List{1, 1, 2, 1}},
       {"dilations", List{1, 1, 1, 2}},
       {"data_format", "NCHW"},
       {"padding", "EXPLICIT"},
       {"explicit_paddings", List{0, 0, 0, 0, 1, 0, 0, 1}}});
  add("Conv3D", "V2", "", {1, 2, 3, 2, 2}, {2, 2, 1, 2, 1}, {1, 2, 2, 2, 1},
      {{"strides", List{1, 1, 2, 1, 1}}, {"padding", "SAME"}});
  add("DepthwiseConv2dNative", "", nullptr, {1, 3, 3, 2}, {2, 2, 2, 2}, {1, 2, 2, 4},
      {{"strides", List{1, 2, 2, 1}}, {"padding", "SAME"}});
}

void AddPoolCases(GradientCases& cases, const std::string& rank, const Shape& x, const Shape& y,
                  const Attrs& attrs) {
  cases.insert(cases.end(), {{"MaxPool" + rank, {Any(x)}, attrs},
                             {"MaxPool" + rank + "Grad", {Any(x), Any(y), Any(y)}, attrs},
                             {"MaxPool" + rank + "GradGrad", {Any(x), Any(y), Any(x)}, attrs},
                             {"AvgPool" + rank, {Any(x)}, attrs},
                             {"AvgPool" + rank + "Grad", {Sizes(x), Any(y)}, attrs}});
}

// Around zero, float32 resolves the small steps of the check, and a linear op needs no other point.
void AddLinearFloatCase(GradientCases& cases, const char* op, const Shape& shape,
                        const std::vector<Operand>& other_inputs, const Attrs& attrs) {
  const auto apply = [=](absl::Span<const Output> xs) {
    std::vector<Operand> inputs = other_inputs;
    inputs.insert(inputs.begin(), Cast(xs[0], DType::kFloat));
    return Cast(AddOp(op, inputs, attrs).output(), DType::kDouble);
  };
  cases.push_back({op, {Tensor::Zeros(DType::kDouble, shape).value()}, {}, apply});
}

void AddWindowCases(GradientCases& cases) {
  AddConvolutionCases(cases);
  const Shape x = {2, 3, 3, 2};
  const Shape y = {2, 2, 3, 2};
  const Attrs same = {{"padding", "SAME"}};
  const Attrs window = {
      {"ksize", List{1, 2, 2, 1}}, {"strides", List{1, 2, 1, 1}}, {"padding", "SAME"}};
  AddPoolCases(cases, "", x, y, window);
  AddPoolCases(cases, "3D", {1, 2, 3, 2, 2}, {1, 2, 2, 1, 2},
               {{"ksize", List{1, 1, 2, 2, 1}},
                {"strides", List{1, 1, 1, 1, 1}},
                {"padding", "VALID"},
                {"data_format", "NCDHW"}});
  const Tensor size = IntVector({1, 2, 2, 1});
  const Tensor strides = IntVector({1, 2, 1, 1});
  const Tensor argmax = Random<int64_t>(y, 0, 18);
  cases.insert(cases.end(), {{"MaxPoolV2", {Any(x), size, strides}, same},
                             {"MaxPoolGradV2", {Any(x), Any(y), Any(y), size, strides}, same},
                             {"MaxPoolGradGradV2", {Any(x), Any(y), Any(x), size, strides}, same},
                             {"MaxPoolWithArgmax", {Any(x)}, window},
                             {"MaxPoolGradWithArgmax", {Any(x), Any(y), argmax}, window},
                             {"MaxPoolGradGradWithArgmax", {Any(x), Any(x), argmax}, window},
                             {"ExtractImagePatches",
                              {Any(x)},
                              {{"ksizes", List{1, 2, 2, 1}},
                               {"strides", List{1, 2, 1, 1}},
                               {"rates", List{1, 1, 2, 1}},
                               {"padding", "SAME"}}}});
}

void AddNormalizationCases(GradientCases& cases) {
  const Tensor mean = Any({2});
  const Tensor variance = Positive({2});
  for (const auto& [version, format] : {std::pair{"", "NHWC"}, {"V2", "NCHW"}, {"V3", "NCDHW"}}) {
    for (const bool is_training : {false, true}) {
      const std::string op = std::string("FusedBatchNorm") + version;
      const Attrs attrs = {{"data_format", format}, {"is_training", is_training}, {"epsilon", 0.1}};
      const auto normalize = [=](absl::Span<const Output> xs) {
        return AddOp(op, {xs[0], xs[1], xs[2], mean, variance}, attrs).output();
      };
      const auto differentiate = [=](absl::Span<const Output> xs) {
        const Gradients first = AddGradients(normalize(xs) * xs[3], xs.first(3));
        return first[0].values + Sum(Square(first[1].values)) + Sum(Square(first[2].values));
      };
      const Shape shape = op.ends_with("V3") ? Shape{2, 2, 1, 3, 1} : Shape{3, 2, 1, 2};
      cases.push_back({op, {Any(shape), Any({2}), Any({2})}, {}, normalize});
      cases.push_back({std::string("FusedBatchNormGrad") + version,
                       {Any(shape), Any({2}), Any({2}), Any(shape)},
                       {},
                       differentiate});
    }
  }
  for (const bool is_scaled : {false, true}) {
    cases.push_back({"BatchNormWithGlobalNormalization",
                     {Any({2, 1, 2, 2}), mean, variance, Any({2}), Any({2})},
                     {{"variance_epsilon", 0.1}, {"scale_after_normalization", is_scaled}}});
  }
  cases.push_back(
      {"LRN", {Any({1, 1, 2, 5})}, {{"depth_radius", 1}, {"alpha", 0.5}, {"beta", 0.75}}});
  cases.push_back({"BiasAddV1", {Any({2, 3}), Any({3})}});
}

void AddResamplingCases(GradientCases& cases) {
  const Shape x = {1, 2, 3, 2};
  const Shape y = {1, 5, 2, 2};
  const Attrs aligned = {{"align_corners", true}};
  const Attrs centred = {{"half_pixel_centers", true}};
  for (const auto& [op, grad_op, attrs] : {std::tuple{"ResizeArea", "_ResizeAreaGrad", Attrs()},
                                           {"ResizeBicubic", "ResizeBicubicGrad", centred},
                                           {"ResizeBilinear", "ResizeBilinearGrad", aligned}}) {
    AddLinearFloatCase(cases, op, x, {IntVector({5, 2})}, attrs);
    AddLinearFloatCase(cases, grad_op, y, {Random<float>(x)}, attrs);
  }
  for (const char* method : {"bilinear", "nearest"}) {
    AddLinearFloatCase(cases, "CropAndResize", {2, 3, 3, 1},
                       {Random<float>({3, 4}, -0.2, 1.2), IntVector({1, 0, 1}), IntVector({2, 3})},
                       {{"method", method}});
  }
  const Tensor margins = Ints({2, 2}, {0, 0, 1, 0});
  const Attrs block = {{"block_size", 2}};
  cases.insert(cases.end(), {{"ResizeNearestNeighbor", {Any(x), IntVector({5, 2})}, centred},
                             {"ResizeNearestNeighborGrad", {Any(y), IntVector({2, 3})}, aligned},
                             {"SpaceToDepth", {Any({1, 2, 4, 1})}, block},
                             {"DepthToSpace", {Any({1, 1, 2, 4})}, block},
                             {"SpaceToBatch", {Any(x), margins}, block},
                             {"BatchToSpace", {Any({4, 1, 2, 1}), margins}, block},
                             {"SpaceToBatchND", {Any(x), IntVector({1, 2}), margins}},
                             {"BatchToSpaceND", {Any({2, 1, 2}), IntVector({1, 2}), margins}}});
}

void AddEditingCases(GradientCases& cases) {
  const Shape x = {1, 3, 4, 3};
  AddLinearFloatCase(cases, "ScaleAndTranslate", x,
                     {IntVector({2, 5}), Floats({2}, {0.6, 1.3}), Floats({2}, {0.2, 0})}, {});
  // The gradient is the derivative only for a shift.
  const Tensor shift = Floats({1, 8}, {1, 0, 0.25, 0, 1, -1, 0, 0});
  const Attrs bilinear = {{"interpolation", "BILINEAR"}};
  AddLinearFloatCase(cases, "ImageProjectiveTransformV2", x, {shift, IntVector({3, 4})}, bilinear);
  AddLinearFloatCase(cases, "ImageProjectiveTransformV3", x, {shift, IntVector({3, 4}), 0},
                     bilinear);
  for (const char* op : {"FractionalMaxPool", "FractionalAvgPool"}) {
    cases.push_back({op,
                     {Any(x)},
                     {{"pooling_ratio", std::vector{1.0F, 1.5F, 1.3F, 1.0F}},
                      {"overlapping", true},
                      {"deterministic", true},
                      {"seed", 1}}});
  }
  cases.insert(
      cases.end(),
      {{"RGBToHSV", {Positive(x)}},
       {"AdjustContrastv2", {Random<float>(x), Floats({}, {1.5})}},
       {"Dilation2D",
        {Any(x), Any({2, 2, 3})},
        {{"strides", List{1, 2, 1, 1}}, {"rates", List{1, 1, 2, 1}}, {"padding", "SAME"}}},
       {"ExtractVolumePatches",
        {Any({1, 3, 2, 3, 1})},
        {{"ksizes", List{1, 1, 2, 2, 1}}, {"strides", List{1, 3, 1, 2, 1}}, {"padding", "SAME"}}}});
}

}  // namespace

void AddImageGradientCases(GradientCases& cases) {
  AddWindowCases(cases);
  AddNormalizationCases(cases);
  AddResamplingCases(cases);
  AddEditingCases(cases);
}

}  // namespace sluice::testing
