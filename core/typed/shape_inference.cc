#include "core/typed/shape_inference.h"

#include <algorithm>
#include <limits>

#include <absl/strings/str_cat.h>

#include "core/guard.h"

namespace sluice {
namespace internal {
namespace {

class NodeShapeContext final : public ShapeContext {
 public:
  NodeShapeContext(const TypedNode& node, absl::Span<const InputFacts> inputs,
                   absl::Span<TensorFacts> outputs)
      : node_(node), inputs_(inputs), outputs_(outputs), consulted_(inputs.size(), false) {}

  const Attrs& attrs() const override { return node_.attrs; }
  int num_inputs() const override { return node_.num_inputs(); }
  int num_outputs() const override { return node_.num_outputs(); }
  std::string input_name(int index) const override { return PortName(node_.input_ports, index); }
  const PartialShape& input(int index) const override { return *inputs_[index].shape; }

  const Tensor* input_value(int index) override {
    consulted_[index] = true;
    return inputs_[index].value;
  }

  absl::Status set_output(int index, PartialShape shape) override {
    if (shape.rank() > kMaxRank) {
      return InvalidArgument("the result would have %d axes, and the most is %d", shape.rank(),
                             kMaxRank);
    }
    Dims known = shape.dims();
    std::ranges::replace(known, kUnknownDim, 1);
    if (!Shape(known).is_valid() ||
        std::ranges::count(known, std::numeric_limits<Dim>::max()) > 0) {
      return InvalidArgument("the result would have the shape %s, which no tensor can have", shape);
    }
    outputs_[index].shape = std::move(shape);
    return absl::OkStatus();
  }

  absl::Status set_output_value(int index, Tensor value) override {
    if (const DType dtype = node_.output_ports[index].dtype; value.dtype() != dtype) {
      return InvalidArgument("its value is %s, but its output is %s", value.dtype(), dtype);
    }
    outputs_[index] = {.shape = value.shape(),
                       .value = std::make_shared<const Tensor>(std::move(value))};
    return absl::OkStatus();
  }

  bool consulted(int index) const { return consulted_[index]; }

 private:
  const TypedNode& node_;
  absl::Span<const InputFacts> inputs_;
  absl::Span<TensorFacts> outputs_;
  absl::InlinedVector<bool, 16> consulted_;
};

std::string DescribeRank(Rank rank) {
  if (rank.min == rank.max)
    return rank.min == 0 ? "be a scalar" : absl::StrCat("have rank ", rank.min);
  if (rank.max == kMaxRank) return absl::StrCat("have at least rank ", rank.min);
  if (rank.min == 0) return absl::StrCat("have at most rank ", rank.max);
  return absl::StrCat("have a rank from ", rank.min, " to ", rank.max);
}

}  // namespace

InputFacts InputFacts::Unknown() {
  static const TensorFacts& nothing = *new TensorFacts;
  return Of(nothing);
}

absl::Status InferShapes(const TypedNode& node, absl::Span<InputFacts> inputs,
                         absl::Span<TensorFacts> outputs) {
  std::ranges::fill(outputs, TensorFacts());
  NodeShapeContext context(node, inputs, outputs);
  if (node.op->shape) {
    SLUICE_RETURN_IF_ERROR(CatchExceptions([&] { return node.op->shape(context); }));
  }
  for (int i = 0; i < std::ssize(inputs); ++i) {
    if (!context.consulted(i)) inputs[i].value = nullptr;
  }
  return absl::OkStatus();
}

}  // namespace internal

absl::StatusOr<PartialShape> ShapeContext::input(int index, Rank rank) const {
  const PartialShape& shape = input(index);
  if (!shape.has_rank()) return rank.min == rank.max ? PartialShape::OfRank(rank.min) : shape;
  if (shape.rank() < rank.min || shape.rank() > rank.max) {
    return InvalidArgument("%s has shape %s, but must %s", input_name(index), shape,
                           internal::DescribeRank(rank));
  }
  return shape;
}

}  // namespace sluice
