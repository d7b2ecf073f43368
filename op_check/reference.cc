#include "op_check/reference.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include <absl/functional/function_ref.h>

#include "core/registry/gates.h"
#include "core/tensor/element_types.h"
#include "op_check/plain_blocks.h"
#include "sluice/status.h"

namespace sluice::internal {
namespace {

using Position = absl::Span<const Dim>;
using Numbers = absl::Span<const double>;

// With sizes of 1 stretched and others repeated, as broadcasting and tiling do.
int64_t OffsetOf(const Shape& shape, Position at) {
  int64_t offset = 0;
  const Dim* index = at.end() - shape.rank();
  for (const Dim size : shape.dims()) {
    offset = (offset * size) + (*index < size ? *index : *index % size);
    ++index;
  }
  return offset;
}

double At(const Expected& x, Position at) { return x.elements[OffsetOf(x.shape, at)]; }
Dim IndexAt(const Expected& x, Position at) { return static_cast<Dim>(At(x, at)); }

Numbers RowOf(const Expected& x, int64_t row) {
  return Numbers(x.elements).subspan(row * x.shape.dim(-1), x.shape.dim(-1));
}

void ForEachPosition(const Shape& shape, absl::FunctionRef<void(Position, int64_t)> visit) {
  std::vector<Dim> at(shape.rank());
  for (int64_t offset = 0; offset < shape.num_elements(); ++offset) {
    visit(at, offset);
    for (int axis = shape.rank() - 1; axis >= 0 && ++at[axis] == shape.dim(axis); --axis)
      at[axis] = 0;
  }
}

// One node. Its outputs start as zeros.
struct Call {
  void Fill(absl::FunctionRef<double(Position)> element) {
    ForEachPosition(y.shape,
                    [&](Position at, int64_t offset) { y.elements[offset] = element(at); });
  }
  std::vector<int64_t> List(const char* name) const {
    return attrs.get<std::vector<int64_t>>(name);
  }

  const std::string& op;
  const Attrs& attrs;
  std::vector<Expected> x;
  std::vector<Expected>& ys;
  Expected& y = ys.front();
};

double Logistic(double x) { return 1 / (1 + std::exp(-x)); }

using PlainFunction = double (*)(double x, double y);

// Null for an op that is not elementwise.
PlainFunction FunctionOf(const std::string& op) {
  using std::numbers::pi, std::numbers::sqrt2;
  // clang-format off
#define SLUICE_FORMULA(...) [](double x, [[maybe_unused]] double y) -> double { return __VA_ARGS__; }
  static const auto& functions = *new std::map<std::string, PlainFunction>{
      {"Abs", SLUICE_FORMULA(std::abs(x))},
      {"Sign", SLUICE_FORMULA(x == 0 ? 0 : x / std::abs(x))},
      {"Neg", SLUICE_FORMULA(-x)},
      {"Step", SLUICE_FORMULA(x > 0 ? 1 : 0)},
      {"Tanh", SLUICE_FORMULA(std::tanh(x))},
      {"Elu", SLUICE_FORMULA(x > 0 ? x : std::expm1(x))},
      {"Relu", SLUICE_FORMULA(std::max(x, 0.0))},
      {"Sigmoid", SLUICE_FORMULA(Logistic(x))},
      {"Exp", SLUICE_FORMULA(std::exp(x))},
      {"Silu", SLUICE_FORMULA(x * Logistic(x))},
      {"Gelu", SLUICE_FORMULA(x / 2 * (1 + std::tanh(std::sqrt(2 / pi) * (x + 0.044715 * x * x * x))))},
      {"GeluErf", SLUICE_FORMULA(x / 2 * (1 + std::erf(x / sqrt2)))},
      {"GeluQuick", SLUICE_FORMULA(x * Logistic(1.702 * x))},
      {"HardSigmoid", SLUICE_FORMULA(std::clamp((x + 3) / 6, 0.0, 1.0))},
      {"HardSwish", SLUICE_FORMULA(x * std::clamp((x + 3) / 6, 0.0, 1.0))},
      {"SiluGrad", SLUICE_FORMULA(x * Logistic(y) * (1 + y * (1 - Logistic(y))))},
      {"AddV2", SLUICE_FORMULA(x + y)},
      {"Sub", SLUICE_FORMULA(x - y)},
      {"Mul", SLUICE_FORMULA(x * y)},
      {"RealDiv", SLUICE_FORMULA(x / y)},
  };
#undef SLUICE_FORMULA
  // clang-format on
  return functions.contains(op) ? functions.at(op) : nullptr;
}

void PlainElementwise(Call& c) {
  const PlainFunction f = FunctionOf(c.op);
  c.Fill([&](Position at) { return f(At(c.x.front(), at), At(c.x.back(), at)); });
}

void PlainScale(Call& c) {
  const double scale = c.attrs.get<float>("scale");
  const double bias = c.attrs.get<float>("bias");
  c.Fill([&](Position at) { return (At(c.x[0], at) * scale) + bias; });
}

void PlainGlu(Call& c) {
  const PlainFunction f = FunctionOf(OpOfActivation(c.attrs));
  const bool is_swapped = c.attrs.get<bool>("swapped");
  c.Fill([&](Position at) {
    const double a = At(c.x[0], at);
    const double b = c.op == "GluSplit"
                         ? At(c.x[1], at)
                         : c.x[0].elements[OffsetOf(c.x[0].shape, at) + c.y.shape.dim(-1)];
    return is_swapped ? f(b, 0) * a : f(a, 0) * b;
  });
}

void PlainReshape(Call& c) {
  c.y.elements = std::move(c.x[0].elements);
  c.y.format = std::move(c.x[0].format);
  c.y.searched = std::move(c.x[0].searched);
}

// Slice, which the graphs take from the origin, is that too.
void PlainTile(Call& c) {
  c.Fill([&](Position at) { return At(c.x[0], at); });
}

void PlainRepeatBack(Call& c) {
  ForEachPosition(c.x[0].shape, [&](Position at, int64_t offset) {
    c.y.elements[OffsetOf(c.y.shape, at)] += c.x[0].elements[offset];
  });
}

void PlainTranspose(Call& c) {
  std::vector<Dim> from(c.y.shape.rank());
  c.Fill([&](Position at) {
    for (size_t axis = 0; axis < at.size(); ++axis)
      from[static_cast<size_t>(c.x[1].elements[axis])] = at[axis];
    return At(c.x[0], from);
  });
}

void PlainSetRange(Call& c) {
  c.y.elements = c.x[0].elements;
  std::ranges::copy(c.x[1].elements, c.y.elements.begin() + c.attrs.get<int64_t>("offset"));
}

// These two append to `y`, by the node's format if it has one.
void AppendDecoded(Call& c, Numbers stored) {
  if (c.x[0].dtype != DType::kUInt8) {
    c.y.elements.insert(c.y.elements.end(), stored.begin(), stored.end());
    return;
  }
  const BlockFormat format = FindBlockFormat(c.attrs.get<std::string>("format")).value();
  const std::vector<float> values =
      DecodePlainly(format, std::vector<uint8_t>(stored.begin(), stored.end()));
  c.y.elements.insert(c.y.elements.end(), values.begin(), values.end());
}

void AppendEncoded(Call& c, Numbers values) {
  std::vector<double>& stored = c.y.elements;
  if (c.y.dtype != DType::kUInt8) {
    stored.insert(stored.end(), values.begin(), values.end());
    return;
  }
  const BlockFormat format = FindBlockFormat(c.attrs.get<std::string>("format")).value();
  if (const auto bytes = EncodePlainly(format, std::vector<float>(values.begin(), values.end()))) {
    stored.insert(stored.end(), bytes->begin(), bytes->end());
    return;
  }
  stored.resize(stored.size() + format.BytesOf(std::ssize(values)), std::nan(""));
  c.y.format = format.name;
  c.y.searched.insert(c.y.searched.end(), values.begin(), values.end());
}

void PlainRecode(Call& c) {
  c.y.elements.clear();
  (c.op == "BlockQuantize" ? AppendEncoded : AppendDecoded)(c, c.x[0].elements);
}

void PlainGetRows(Call& c) {
  c.y.elements.clear();
  ForEachPosition(c.x[1].shape, [&](Position at, int64_t /*offset*/) {
    AppendDecoded(c, RowOf(c.x[0], (at[0] * c.x[0].shape.dim(1)) + IndexAt(c.x[1], at)));
  });
}

void PlainSetRows(Call& c) {
  c.y.elements.clear();
  const Dims& dims = c.y.shape.dims();
  const Dim count = c.x[2].shape.dim(2);
  ForEachPosition({dims[0], dims[1], dims[2]}, [&](Position at, int64_t row) {
    for (Dim k = 0; k < count; ++k) {
      if (IndexAt(c.x[2], {at[0], at[1], k}) != at[2]) continue;
      AppendEncoded(c, RowOf(c.x[1], (row / dims[2] * count) + k));
      return;
    }
    std::ranges::copy(RowOf(c.x[0], row), std::back_inserter(c.y.elements));
  });
}

void PlainSegmentSum(Call& c) {
  ForEachPosition(c.x[0].shape, [&](Position at, int64_t offset) {
    c.y.elements[OffsetOf(c.y.shape, {IndexAt(c.x[1], {at[0]}), at[1]})] += c.x[0].elements[offset];
  });
}

void PlainArgMax(Call& c) {
  c.Fill([&](Position at) {
    const Numbers row = RowOf(c.x[0], at[0]);
    return static_cast<double>(std::ranges::max_element(row) - row.begin());
  });
}

void PlainCountEqual(Call& c) {
  for (size_t i = 0; i < c.x[0].elements.size(); ++i) {
    c.y.elements[0] += c.x[0].elements[i] == c.x[1].elements[i] ? 1 : 0;
  }
}

bool IsInside(Dim index, Dim size) { return index >= 0 && index < size; }

void PlainPool(Call& c) {
  const auto size = c.List("ksize");
  const auto stride = c.List("strides");
  const auto pad = c.List("pads");
  const bool is_maximum = c.attrs.get<std::string>("mode") == "max";
  const Shape& shape = c.x[0].shape;
  c.Fill([&](Position at) {
    double sum = 0;
    double greatest = std::numeric_limits<float>::lowest();
    const Dim top = (at[2] * stride[0]) - pad[0];
    const Dim left = (at[3] * stride[1]) - pad[1];
    for (Dim y = std::max<Dim>(top, 0); y < std::min(top + size[0], shape.dim(2)); ++y) {
      for (Dim x = std::max<Dim>(left, 0); x < std::min(left + size[1], shape.dim(3)); ++x) {
        sum += At(c.x[0], {at[0], at[1], y, x});
        greatest = std::max(greatest, At(c.x[0], {at[0], at[1], y, x}));
      }
    }
    return is_maximum ? greatest : sum / static_cast<double>(size[0] * size[1]);
  });
}

void PlainIm2Col(Call& c) {
  const auto size = c.List("ksize");
  const auto stride = c.List("strides");
  const auto pad = c.List("pads");
  const auto dilation = c.List("dilations");
  std::vector<Dim> from(size.size() + 2);
  c.Fill([&](Position at) {
    Dim rest = at.back();
    for (int axis = static_cast<int>(size.size()) - 1; axis >= 0; rest /= size[axis--]) {
      from[axis + 2] =
          (at[axis + 1] * stride[axis]) + (rest % size[axis] * dilation[axis]) - pad[axis];
      if (!IsInside(from[axis + 2], c.x[0].shape.dim(axis + 2))) return 0.0;
    }
    from[0] = at[0];
    from[1] = rest;
    return At(c.x[0], from);
  });
}

// Conv2D, its depthwise form and its transpose all pair the same elements of the three tensors.
void PlainConvolution(Call& c) {
  const bool is_transposed = c.op == "Conv2DBackpropInput";
  const bool is_depthwise = c.op == "DepthwiseConv2dNative";
  Expected& in = is_transposed ? c.y : c.x[0];
  Expected& out = is_transposed ? c.x[2] : c.y;
  const int down = c.attrs.get<std::string>("data_format") == "NCHW" ? 2 : 1;
  const auto stride = c.List("strides");
  const auto dilation = c.List("dilations");
  const auto pad = is_transposed ? std::vector<int64_t>(8) : c.List("explicit_paddings");
  const auto pixel_of = [&](Expected& images, Dim image, Dim y, Dim x) {
    const Dims at = down == 2 ? Dims{image, 0, y, x} : Dims{image, y, x, 0};
    return &images.elements[OffsetOf(images.shape, at)];
  };
  const int64_t in_step = down == 2 ? in.shape.num_elements(2, 4) : 1;
  const int64_t out_step = down == 2 ? out.shape.num_elements(2, 4) : 1;
  const Dims& filter = c.x[1].shape.dims();
  const Shape pairs = {out.shape.dim(0), out.shape.dim(down), out.shape.dim(down + 1), filter[0],
                       filter[1]};
  ForEachPosition(pairs, [&](Position at, int64_t /*offset*/) {
    const Dim y = (at[1] * stride[down]) + (at[3] * dilation[down]) - pad[2 * down];
    const Dim x = (at[2] * stride[down + 1]) + (at[4] * dilation[down + 1]) - pad[(2 * down) + 2];
    if (!IsInside(y, in.shape.dim(down)) || !IsInside(x, in.shape.dim(down + 1))) return;
    double* const source = pixel_of(in, at[0], y, x);
    double* const result = pixel_of(out, at[0], at[1], at[2]);
    const double* weight = &c.x[1].elements[OffsetOf(c.x[1].shape, {at[3], at[4], 0, 0})];
    for (Dim i = 0, outs = filter[3]; i < filter[2]; ++i) {
      for (Dim o = is_depthwise ? i * outs : 0, end = o + outs; o < end; ++o, ++weight) {
        if (is_transposed) {
          source[i * in_step] += result[o * out_step] * *weight;
        } else {
          result[o * out_step] += source[i * in_step] * *weight;
        }
      }
    }
  });
}

double MeanOfProducts(Numbers a, Numbers b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0) / static_cast<double>(a.size());
}

void PlainNorm(Call& c) {
  const double epsilon = c.attrs.get<float>("epsilon");
  const bool is_gradient = c.op == "RmsNormGrad";
  const int64_t width = c.y.shape.dim(-1);
  const std::vector<double> ones(width, 1);
  for (int64_t row = 0; row * width < c.y.shape.num_elements(); ++row) {
    const Numbers first = RowOf(c.x[0], row);
    const Numbers given = RowOf(c.x[is_gradient ? 1 : 0], row);
    const double mean = c.op == "LayerNorm" ? MeanOfProducts(given, ones) : 0;
    std::vector<double> x;
    for (const double value : given) x.push_back(value - mean);
    const double m = MeanOfProducts(x, x) + epsilon;
    const double length = std::sqrt(MeanOfProducts(x, x) * static_cast<double>(width));
    const double divisor = c.op == "L2Norm" ? std::max(length, epsilon) : std::sqrt(m);
    const double along = MeanOfProducts(first, x) / m;
    for (int64_t i = 0; i < width; ++i) {
      c.y.elements[(row * width) + i] = (is_gradient ? first[i] - (x[i] * along) : x[i]) / divisor;
    }
  }
  if (c.op != "RmsNormMulAdd") return;
  c.Fill([&](Position at) { return (At(c.y, at) * At(c.x[1], at)) + At(c.x[2], at); });
}

void PlainSsmConv(Call& c) {
  c.Fill([&](Position at) {
    double sum = 0;
    for (Dim k = 0; k < c.x[1].shape.dim(1); ++k) {
      sum += At(c.x[0], {at[0], at[2], at[1] + k}) * At(c.x[1], {at[2], k});
    }
    return sum;
  });
}

void PlainSsmScan(Call& c) {
  const Dim heads_per_group = c.y.shape.dim(2) / c.x[4].shape.dim(2);
  ForEachPosition(c.ys[1].shape, [&](Position at, int64_t offset) {
    const Dim s = at[0];
    const Dim h = at[1];
    const Dim p = at[2];
    const Dim n = at[3];
    const Dim g = h / heads_per_group;
    double z = At(c.x[0], {IndexAt(c.x[6], {s}), h, p, n});
    for (Dim t = 0; t < c.y.shape.dim(1); ++t) {
      const double step = std::log1p(std::exp(At(c.x[2], {s, t, h})));
      z = (z * std::exp(step * At(c.x[3], {h, n}))) +
          (step * At(c.x[1], {s, t, h, p}) * At(c.x[4], {s, t, g, n}));
      c.y.elements[OffsetOf(c.y.shape, {s, t, h, p})] += z * At(c.x[5], {s, t, g, n});
    }
    c.ys[1].elements[offset] = z;
  });
}

struct PlainOp {
  void (*compute)(Call&) = nullptr;
  bool is_exact = false;
};

PlainOp FindPlainOp(const std::string& op) {
  // clang-format off
  static const auto& ops = *new std::map<std::string, PlainOp>{
      {"Identity", {PlainReshape, true}}, {"Reshape", {PlainReshape, true}},
      {"Cast", {PlainReshape, true}}, {"Slice", {PlainTile, true}}, {"Tile", {PlainTile, true}},
      {"Transpose", {PlainTranspose, true}}, {"SetRange", {PlainSetRange, true}},
      {"BlockQuantize", {PlainRecode, true}}, {"BlockDequantize", {PlainRecode, true}},
      {"GetRows", {PlainGetRows, true}}, {"GatherV2", {PlainGetRows, true}},
      {"SetRows", {PlainSetRows, true}}, {"ArgMax", {PlainArgMax, true}},
      {"CountEqual", {PlainCountEqual, true}}, {"Im2Col", {PlainIm2Col, true}},
      {"Scale", {PlainScale}}, {"Glu", {PlainGlu}}, {"GluSplit", {PlainGlu}},
      {"RepeatBack", {PlainRepeatBack}}, {"UnsortedSegmentSum", {PlainSegmentSum}},
      {"Pool2D", {PlainPool}}, {"Conv2D", {PlainConvolution}},
      {"DepthwiseConv2dNative", {PlainConvolution}}, {"Conv2DBackpropInput", {PlainConvolution}},
      {"LayerNorm", {PlainNorm}}, {"RmsNorm", {PlainNorm}}, {"L2Norm", {PlainNorm}},
      {"RmsNormGrad", {PlainNorm}}, {"RmsNormMulAdd", {PlainNorm}},
      {"SsmConv", {PlainSsmConv}}, {"SsmScan", {PlainSsmScan}}};
  // clang-format on
  if (FunctionOf(op) != nullptr) return {PlainElementwise};
  return ops.contains(op) ? ops.at(op) : PlainOp();
}

void RoundToItsType(Expected& y) {
  for (double& element : y.elements) {
    if (y.dtype == DType::kHalf)
      element = static_cast<float>(Eigen::half(static_cast<float>(element)));
    if (y.dtype == DType::kFloat) element = static_cast<float>(element);
    if (IsInteger(y.dtype)) element = std::trunc(element);
  }
}

absl::StatusOr<std::vector<double>> ElementsOf(const Tensor& tensor) {
  SLUICE_ASSIGN_OR_RETURN(const Tensor doubles, tensor.Cast(DType::kDouble));
  return std::vector(doubles.values<double>().begin(), doubles.values<double>().end());
}

absl::Status CheckSearchedBlocks(const std::vector<uint8_t>& blocks, const Expected& expected) {
  // A few hundred values may be this much harder to fit than the many that ggml was measured on.
  constexpr double kLeeway = 1.15;
  const BlockFormat format = FindBlockFormat(expected.format).value();
  const std::vector<float> values = DecodePlainly(format, blocks);
  std::vector<double> errors(values.size());
  std::ranges::transform(values, expected.searched, errors.begin(), std::minus());
  const double error = std::sqrt(MeanOfProducts(errors, errors) /
                                 MeanOfProducts(expected.searched, expected.searched));
  if (error <= kLeeway * ErrorOfGgml(format)) return absl::OkStatus();
  return absl::InternalError(absl::StrFormat(
      "its blocks have an RMS error of %g, where ggml's have %g", error, ErrorOfGgml(format)));
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): the graph of a row is shallow.
absl::StatusOr<std::vector<Expected>> EvaluatePlainly(const Operation& operation,
                                                      const std::map<std::string, Tensor>& feeds) {
  std::vector<Expected> ys;
  for (const Output& y : operation.outputs()) ys.push_back({*y.shape().known(), y.dtype(), {}});
  if (operation.num_inputs() == 0) {
    const Tensor* constant = operation.output().constant_value();
    SLUICE_ASSIGN_OR_RETURN(
        ys[0].elements, ElementsOf(constant != nullptr ? *constant : feeds.at(operation.name())));
    return ys;
  }
  const PlainOp op = FindPlainOp(operation.op());
  if (op.compute == nullptr) return Unimplemented("there is no reference for %s", operation.op());
  Call call = {operation.op(), operation.attrs(), {}, ys};
  for (int i = 0; i < operation.num_inputs(); ++i) {
    SLUICE_ASSIGN_OR_RETURN(auto outputs, EvaluatePlainly(operation.input(i).operation(), feeds));
    call.x.push_back(std::move(outputs[operation.input(i).index()]));
  }
  for (Expected& y : ys) {
    y.elements.resize(y.shape.num_elements());
    y.is_exact = op.is_exact && std::ranges::all_of(call.x, &Expected::is_exact);
  }
  op.compute(call);
  std::ranges::for_each(ys, RoundToItsType);
  return ys;
}

absl::Status CheckAgreement(const Tensor& actual, const Expected& expected) {
  if (actual.dtype() != expected.dtype || actual.shape() != expected.shape) {
    return absl::InternalError(absl::StrFormat("it gives %s%s, not %s%s", actual.dtype(),
                                               actual.shape(), expected.dtype, expected.shape));
  }
  SLUICE_ASSIGN_OR_RETURN(const std::vector<double> elements, ElementsOf(actual));
  // A sum of floats is off by a share of its terms, however small it comes out. A half may then
  // round to its neighbour.
  double largest = 1;
  for (const double x : expected.elements)
    largest = std::abs(x) < 1e30 ? std::max(largest, std::abs(x)) : largest;
  const bool is_exact = expected.is_exact || !IsFloating(expected.dtype);
  const double relative = expected.dtype == DType::kHalf ? 0x1p-10 : 1e-6;
  std::vector<uint8_t> searched;
  for (size_t i = 0; i < elements.size(); ++i) {
    const double wanted = expected.elements[i];
    const double tolerance = is_exact ? 0 : (relative * std::abs(wanted)) + (4e-6 * largest);
    if (std::isnan(wanted) && !expected.format.empty()) {
      searched.push_back(static_cast<uint8_t>(elements[i]));
    } else if (elements[i] != wanted && !(std::abs(elements[i] - wanted) <= tolerance) &&
               !(std::isnan(elements[i]) && std::isnan(wanted))) {
      return absl::InternalError(
          absl::StrFormat("element %d is %.9g, not %.9g", i, elements[i], wanted));
    }
  }
  return searched.empty() ? absl::OkStatus() : CheckSearchedBlocks(searched, expected);
}

}  // namespace sluice::internal
