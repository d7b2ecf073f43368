// Terms as the program of one shader. Elementwise ops, copies, reductions, gathers, scatters and
// optimizers are all formulas.
#pragma once

#include <utility>
#include <vector>

#include "devices/vulkan/kernels/term.h"
#include "devices/vulkan/launch.h"

namespace sluice::internal::vulkan {

// An array, and where it has each position of a block.
struct Operand {
  Array array;
  Layout layout;
  bool is_table = false;  // See Formula::MapRows.
};
using Operands = absl::InlinedVector<Operand, 4>;

// As NumPy broadcasts it to a block of `rank` axes.
Operand Broadcasting(const Tensor& x, int rank);
// A vector that runs along one axis of the block.
Operand Along(const Tensor& vector, int axis, int rank);

// A row of the tables, and the row of the other operands that goes with it.
struct RowPair {
  uint32_t table_row;
  uint32_t source;
};

enum class Fold : uint8_t { kSum, kProduct, kMaximum, kMinimum };  // In the order of reduce.comp.

class Formula {
 public:
  static constexpr int kMostSteps = 48;  // Each load, literal, operation and store is one.

  explicit Formula(absl::Span<const Term> results);
  explicit Formula(const Term& result) : Formula(absl::MakeConstSpan(&result, 1)) {}
  // It gives its input.
  static const Formula& Identity();

  int num_steps() const { return static_cast<int>(steps_.size()); }

  // An output may be one of the inputs, with the same layout.
  void Map(Gpu& gpu, const Dims& block, const Operands& outputs, const Operands& inputs) const;
  // A new tensor of floats.
  Tensor Map(Gpu& gpu, const Shape& shape, const Operands& inputs) const;

  // Maps once for each pair. The first stride of each operand is that of its rows, and the others
  // are those of `row`. Pairs with the same row of the tables take effect in their order.
  void MapRows(Gpu& gpu, std::vector<RowPair> pairs, const Dims& row, const Operands& outputs,
               const Operands& inputs) const;

  // Folds the one result over `axes`, which the tensor keeps with a size of 1.
  Tensor Reduce(Gpu& gpu, Fold fold, const Shape& block, const AxisSet& axes,
                const Operands& inputs, float divisor = 1) const;
  Tensor Mean(Gpu& gpu, const Shape& block, const AxisSet& axes, const Operands& inputs) const;

 private:
  class Call;

  uint32_t Compile(const Term::Node& node, std::vector<const Term::Node*>& compiled);

  int num_outputs_;
  std::vector<int> inputs_read_;
  std::vector<float> literals_;
  std::vector<uint32_t> steps_;
};

// Sets an output to a tensor that has its elements.
inline absl::Status SetReshaped(KernelContext& c, int index, const Tensor& value) {
  return SetOutput(c, index, value.Reshaped(c.output_shape(index)));
}

}  // namespace sluice::internal::vulkan
