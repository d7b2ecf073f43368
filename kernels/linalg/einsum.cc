// Sums of products in Einstein's notation. Each operand is laid out as a stack of matrices, and the
// stacks are multiplied.
#include "core/geometry/einsum.h"

#include "kernels/blocks.h"
#include "kernels/kernel_kit.h"
#include "kernels/linalg/batch_product.h"
#include "kernels/math/reducer.h"
#include "kernels/via_float.h"

namespace sluice::internal {
namespace {

using Term = EinsumLabels::Term;

Term Joined(std::initializer_list<Term> parts) {
  Term whole;
  for (const Term& part : parts) whole.insert(whole.end(), part.begin(), part.end());
  return whole;
}

// The axes of a row-major tensor, by label. Those of size 1 are left out, so that broadcasting is
// the same as lacking a label. Axes that share a label are one axis: their diagonal.
class LabelledAxes {
 public:
  LabelledAxes(const Term& term, const Shape& shape) {
    const Dims strides = RowMajorStrides(shape.dims());
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (shape.dim(axis) == 1) continue;
      if (!Has(term[axis])) {
        labels_.push_back(term[axis]);
        sizes_.push_back(shape.dim(axis));
        strides_.push_back(0);
      }
      strides_[PlaceOf(term[axis])] += strides[axis];
    }
  }

  bool Has(int label) const { return PlaceOf(label) < std::ssize(labels_); }
  // The labels that `other` and `output` have or lack, as asked.
  Term Select(const LabelledAxes& other, bool in_other, const LabelledAxes& output,
              bool in_output) const {
    Term selected = labels_;
    std::erase_if(selected, [&](int label) {
      return other.Has(label) != in_other || output.Has(label) != in_output;
    });
    return selected;
  }

  Dims SizesOf(const Term& labels) const { return Pick(sizes_, labels); }
  Dim CountOf(const Term& labels) const { return Shape(SizesOf(labels)).num_elements(); }
  Layout LayoutOf(const Term& labels) const { return {Pick(strides_, labels)}; }
  // Whether the elements already lie in the order of `labels`, which are all that it has.
  bool IsLaidOutAs(const Term& labels) const {
    return LayoutOf(labels).strides == RowMajorStrides(SizesOf(labels));
  }

 private:
  int64_t PlaceOf(int label) const { return std::ranges::find(labels_, label) - labels_.begin(); }
  Dims Pick(const Dims& values, const Term& labels) const {
    Dims picked;
    for (const int label : labels) picked.push_back(values[PlaceOf(label)]);
    return picked;
  }

  Term labels_;
  Dims sizes_;
  Dims strides_;
};

class EinsumKernel final : public Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(const KernelSetup& setup) {
    SLUICE_ASSIGN_OR_RETURN(EinsumEquation equation,
                            EinsumEquation::Parse(setup.attrs.get<std::string>("equation")));
    return std::make_unique<EinsumKernel>(std::move(equation), setup.attrs);
  }

  EinsumKernel(EinsumEquation equation, const Attrs& attrs)
      : equation_(std::move(equation)),
        multiplier_(attrs.get<DType>("T")),
        sum_("Add", attrs.get<DType>("T")) {}

  absl::Status Compute(KernelContext& c) const override {
    const bool is_binary = c.num_inputs() == 2;
    const Tensor& x = c.input(0);
    const Tensor& y = c.input(is_binary ? 1 : 0);
    const Shape& shape = c.output_shape(0);
    if (x.size() == 0 || y.size() == 0) return SetOutput(c, 0, Tensor::Zeros(x.dtype(), shape));

    std::vector<int> ranks = {x.rank(), y.rank()};
    ranks.resize(c.num_inputs());
    SLUICE_ASSIGN_OR_RETURN(const EinsumLabels labels, EinsumLabels::Of(equation_, ranks));
    const LabelledAxes a(labels.inputs.front(), x.shape());
    const LabelledAxes b(labels.inputs.back(), is_binary ? y.shape() : Shape());
    const LabelledAxes out(labels.output, shape);
    const Term batch = a.Select(b, true, out, true);
    const Term depth = a.Select(b, true, out, false);
    const Term rows = a.Select(b, false, out, true);
    const Term columns = b.Select(a, false, out, true);

    SLUICE_ASSIGN_OR_RETURN(Stack left,
                            Arrange(c, x, a, {batch, rows, depth, a.Select(b, false, out, false)}));
    if (is_binary) {
      SLUICE_ASSIGN_OR_RETURN(
          const Stack right,
          Arrange(c, y, b, {batch, depth, columns, b.Select(a, false, out, false)}));
      SLUICE_ASSIGN_OR_RETURN(
          left.tensor, BatchProduct(c, multiplier_, {left.tensor, left.is_transposed},
                                    {right.tensor, right.is_transposed},
                                    {a.CountOf(batch), a.CountOf(rows), b.CountOf(columns)}));
    }

    const Term order = Joined({batch, rows, columns});
    if (out.IsLaidOutAs(order)) return SetOutput(c, 0, left.tensor.Reshaped(shape));
    SLUICE_ASSIGN_OR_RETURN(Tensor result, Tensor::Zeros(x.dtype(), shape));
    const Dims block = out.SizesOf(order);
    CopyBlock(c, block, left.tensor, BlockOf(block), result, out.LayoutOf(order));
    return SetOutput(c, 0, std::move(result));
  }

 private:
  struct Roles {
    Term batch;
    Term rows;
    Term columns;
    Term summed;
  };
  struct Stack {
    Tensor tensor;
    bool is_transposed = false;
  };

  // Copies the operand only if the matrix product cannot read it as it lies.
  absl::StatusOr<Stack> Arrange(const KernelContext& c, Tensor x, const LabelledAxes& axes,
                                Roles roles) const {
    const auto order = [&] {
      return Joined({roles.batch, roles.rows, roles.columns, roles.summed});
    };
    const bool is_transposed =
        !axes.IsLaidOutAs(order()) &&
        axes.IsLaidOutAs(Joined({roles.batch, roles.columns, roles.rows, roles.summed}));
    if (is_transposed) std::swap(roles.rows, roles.columns);

    const Shape matrices = {axes.CountOf(roles.batch), axes.CountOf(roles.rows),
                            axes.CountOf(roles.columns)};
    const Shape terms = {matrices.num_elements(), axes.CountOf(roles.summed)};
    SLUICE_ASSIGN_OR_RETURN(
        x, axes.IsLaidOutAs(order())
               ? x.Reshaped(terms)
               : ReadBlock(c, axes.SizesOf(order()), x, axes.LayoutOf(order()), terms));
    SLUICE_ASSIGN_OR_RETURN(x, sum_.Reduce(c, std::move(x), AxisSet().set(1), matrices));
    return Stack{std::move(x), is_transposed};
  }

  EinsumEquation equation_;
  Multiplier multiplier_;
  Reducer sum_;
};

}  // namespace

void RegisterEinsumKernels(KernelRegistry& kernels) {
  kernels.Add("Einsum", {}, ViaFloat(EinsumKernel::Create));
}

}  // namespace sluice::internal
