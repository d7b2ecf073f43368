#include "devices/vulkan/kernels/formula.h"

#include <algorithm>
#include <bit>
#include <stdexcept>

#include "core/geometry/broadcast.h"

namespace sluice::internal::vulkan {
namespace {

constexpr std::initializer_list<uint32_t> kMapCode =
#include "devices/vulkan/shaders/map.comp.inc"
    ;
constexpr std::initializer_list<uint32_t> kReduceCode =
#include "devices/vulkan/shaders/reduce.comp.inc"
    ;

constexpr size_t kMostUpdatesPerThread = 4096;
constexpr int64_t kMostValuesPerLane = 64;

uint32_t Step(Primitive primitive, std::array<uint32_t, 3> operands) {
  return static_cast<uint32_t>(primitive) | (operands[0] << 8U) | (operands[1] << 16U) |
         (operands[2] << 24U);
}

// How many threads share an output. Where its values are far apart, a group takes up to 32 outputs
// side by side.
int64_t LanesFor(int64_t outputs, int64_t depth, bool are_neighbours) {
  const auto power_of_two = [](int64_t x) {
    return static_cast<int64_t>(std::bit_ceil<uint64_t>(x));
  };
  const int64_t side_by_side = are_neighbours ? 1 : std::min<int64_t>(power_of_two(outputs), 32);
  return std::min(kThreadsPerGroup / side_by_side, power_of_two(DivideRoundingUp(depth, 4)));
}

}  // namespace

Operand Broadcasting(const Tensor& x, int rank) { return {x, {BroadcastStrides(x.shape(), rank)}}; }

Operand Along(const Tensor& vector, int axis, int rank) {
  Dims strides(rank, 0);
  strides[axis] = 1;
  return {vector, {strides}};
}

// A formula with its operands, over a block of as few axes as will do.
class Formula::Call {
 public:
  Call(const Formula& formula, Dims block, const Operands& outputs, const Operands& inputs)
      : formula_(formula), block_(std::move(block)) {
    for (const Operand& output : outputs) operands_.push_back(&output);
    for (const int input : formula.inputs_read_) operands_.push_back(&inputs[input]);
    for (const Operand* operand : operands_) strides_.push_back(operand->layout.strides);
  }

  void MoveToEnd(const AxisSet& axes) {
    const auto reorder = [&](Dims& values) {
      std::array<Dims, 2> parts;
      for (size_t axis = 0; axis < values.size(); ++axis) {
        parts[axes[axis] ? 1 : 0].push_back(values[axis]);
      }
      values = JoinDims({parts[0], parts[1]});
    };
    reorder(block_);
    std::ranges::for_each(strides_, reorder);
  }

  Launch Start(Gpu& gpu, const Shader& shader, Fold fold = Fold::kSum) {
    uint32_t tables = 0;
    uint32_t bools = 0;
    for (size_t i = 0; i < operands_.size(); ++i) {
      tables |= static_cast<uint32_t>(operands_[i]->is_table) << i;
      bools |= static_cast<uint32_t>(operands_[i]->array.has_bools) << i;
    }
    MergeAxes(block_, absl::MakeSpan(strides_), /*num_fixed=*/tables != 0 ? 1 : 0);
    if (block_.empty()) {
      block_ = {1};
      std::ranges::fill(strides_, Dims{0});
    }
    Constants constants = {static_cast<uint32_t>(block_.size()),
                           static_cast<uint32_t>(formula_.literals_.size()),
                           tables,
                           bools,
                           static_cast<uint32_t>(fold),
                           static_cast<uint32_t>(formula_.num_steps())};
    constants.insert(constants.end(), formula_.steps_.begin(), formula_.steps_.end());
    return {gpu, shader, constants};
  }

  // Passes what formula.glsl calls its words.
  Launch& Complete(Launch& launch) const {
    for (const float literal : formula_.literals_) launch.PassFloat(literal);
    for (const Dim size : block_) launch.Pass(size);
    for (int i = 0; i < std::ssize(operands_); ++i) {
      const Array& array = operands_[i]->array;
      (i < formula_.num_outputs_ ? launch.Write(array) : launch.Read(array))
          .Pass(operands_[i]->layout.offset);
      for (const Dim stride : strides_[i]) launch.Pass(stride);
    }
    return launch;
  }

 private:
  const Formula& formula_;
  Dims block_;
  absl::InlinedVector<const Operand*, 8> operands_;
  absl::InlinedVector<Dims, 8> strides_;
};

// The stores come last, so that an output may take the place of any input.
Formula::Formula(absl::Span<const Term> results) : num_outputs_(static_cast<int>(results.size())) {
  std::vector<const Term::Node*> compiled;
  std::vector<uint32_t> stores;
  for (const Term& result : results) {
    const auto output = static_cast<uint32_t>(stores.size());
    stores.push_back(Step(Primitive::kStore, {output, Compile(result.node(), compiled)}));
  }
  steps_.insert(steps_.end(), stores.begin(), stores.end());
  if (num_steps() > kMostSteps) throw std::length_error("a formula has too many steps");
}

// NOLINTNEXTLINE(misc-no-recursion): a formula is short.
uint32_t Formula::Compile(const Term::Node& node, std::vector<const Term::Node*>& compiled) {
  const auto known = std::ranges::find(compiled, &node);
  if (known != compiled.end()) return known - compiled.begin();
  std::array<uint32_t, 3> operands = {};
  if (node.primitive == Primitive::kLoad) {
    operands[0] = num_outputs_ + inputs_read_.size();
    inputs_read_.push_back(node.input);
  } else if (node.primitive == Primitive::kLiteral) {
    operands[0] = literals_.size();
    literals_.push_back(node.literal);
  }
  for (size_t i = 0; i < operands.size() && node.operands[i] != nullptr; ++i) {
    operands[i] = Compile(*node.operands[i], compiled);
  }
  compiled.push_back(&node);
  steps_.push_back(Step(node.primitive, operands));
  return steps_.size() - 1;
}

const Formula& Formula::Identity() {
  static const Formula& identity = *new Formula(Term::Input(0));
  return identity;
}

void Formula::Map(Gpu& gpu, const Dims& block, const Operands& outputs,
                  const Operands& inputs) const {
  const int64_t count = Shape(block).num_elements();
  if (count == 0) return;
  Call call(*this, block, outputs, inputs);
  Launch launch = call.Start(gpu, {kMapCode});
  call.Complete(launch.Pass(/*groups=*/0, 0, /*sources=*/0, 0, count)).RunThreads(count);
}

Tensor Formula::Map(Gpu& gpu, const Shape& shape, const Operands& inputs) const {
  Tensor result = gpu.NewTensor(shape);
  Map(gpu, shape.dims(), {{result, BlockOf(shape.dims())}}, inputs);
  return result;
}

void Formula::MapRows(Gpu& gpu, std::vector<RowPair> pairs, const Dims& row,
                      const Operands& outputs, const Operands& inputs) const {
  const int64_t row_size = Shape(row).num_elements();
  if (row_size == 0) return;
  // If no table is written, each pair can have threads of its own.
  const bool needs_order = std::ranges::any_of(outputs, &Operand::is_table);
  if (needs_order) std::ranges::stable_sort(pairs, {}, &RowPair::table_row);
  std::vector<uint32_t> sources(pairs.size());
  std::ranges::transform(pairs, sources.begin(), &RowPair::source);

  // A row with very many updates takes several rounds.
  std::vector<std::vector<uint32_t>> rounds;
  for (uint32_t first = 0, end = 0, round = 0; first < pairs.size(); first = end) {
    const uint32_t table_row = pairs[first].table_row;
    const auto is_alike = [&](size_t i) {
      return needs_order && i < pairs.size() && pairs[i].table_row == table_row;
    };
    for (++end; is_alike(end) && end - first < kMostUpdatesPerThread;) ++end;
    if (round == rounds.size()) rounds.emplace_back();
    rounds[round].insert(rounds[round].end(), {table_row, first, end});
    round = is_alike(end) ? round + 1 : 0;
  }
  if (rounds.empty()) return;

  const Tensor stored =
      rounds.size() > 1 ? gpu.Store(sources.data(), Array(sources).bytes) : Tensor();
  for (const std::vector<uint32_t>& groups : rounds) {
    const int64_t num_groups = std::ssize(groups) / 3;
    Call call(*this, JoinDims({{num_groups}, row}), outputs, inputs);
    Launch launch = call.Start(gpu, {kMapCode});
    launch.Read(groups).Read(stored.has_value() ? Array(stored) : Array(sources));
    call.Complete(launch.Pass(num_groups * row_size)).RunThreads(num_groups * row_size);
  }
}

// NOLINTNEXTLINE(misc-no-recursion): each level leaves at most a 64th of its values.
Tensor Formula::Reduce(Gpu& gpu, Fold fold, const Shape& block, const AxisSet& axes,
                       const Operands& inputs, float divisor) const {
  Dims kept = block.dims();
  bool are_neighbours = true;
  for (int axis = 0; axis < block.rank(); ++axis) {
    if (block.dim(axis) != 1) are_neighbours = axes[axis];
    if (axes[axis]) kept[axis] = 1;
  }
  const Shape shape(kept);
  const int64_t outputs = shape.num_elements();
  if (outputs == 0) return gpu.NewTensor(shape);
  const int64_t depth = block.num_elements() / outputs;
  const int64_t lanes = LanesFor(outputs, depth, are_neighbours);
  const int64_t depth_per_part = lanes * kMostValuesPerLane;
  const int64_t parts = std::max<int64_t>(DivideRoundingUp(depth, depth_per_part), 1);

  Tensor result = gpu.NewTensor(parts == 1 ? shape : Shape{parts, outputs});
  const Operands into = {{result, {Dims(block.rank(), 0)}}};
  Call call(*this, block.dims(), into, inputs);
  call.MoveToEnd(axes);
  Launch launch = call.Start(gpu, {kReduceCode}, fold);
  launch.Pass(outputs, depth, depth_per_part, parts, lanes)
      .Pass(are_neighbours ? 1 : kThreadsPerGroup / lanes)
      .PassFloat(parts == 1 ? divisor : 1);
  call.Complete(launch).RunThreads(parts * outputs * lanes);
  if (parts == 1) return result;
  return *Identity()
              .Reduce(gpu, fold, result.shape(), AxisSet().set(0), {Broadcasting(result, 2)},
                      divisor)
              .Reshaped(shape);
}

Tensor Formula::Mean(Gpu& gpu, const Shape& block, const AxisSet& axes,
                     const Operands& inputs) const {
  double count = 1;
  for (int axis = 0; axis < block.rank(); ++axis) count *= axes[axis] ? block.dim(axis) : 1;
  return Reduce(gpu, Fold::kSum, block, axes, inputs, static_cast<float>(count));
}

}  // namespace sluice::internal::vulkan
