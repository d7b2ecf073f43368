// Kernels that pack a ragged tensor, or each of its rows, into a variant, so that it can go through
// a list or a loop; and those that unpack them.
#include "kernels/kernel_kit.h"
#include "kernels/ragged/ragged_variant.h"
#include "kernels/ragged/registration.h"

namespace sluice::internal {
namespace {

absl::StatusOr<Ragged> FromVariant(const Tensor& variants, int64_t place, DType dtype) {
  const auto* variant =
      dynamic_cast<const RaggedVariant*>(Elements<ResourcePtr>(variants)[place].get());
  if (variant == nullptr) return InvalidArgument("variant %d holds no ragged tensor", place);
  const DType held = variant->ragged.values.dtype();
  if (held != dtype) return InvalidArgument("variant %d holds %s, not %s", place, held, dtype);
  return variant->ragged;
}

absl::StatusOr<Ragged> RowOf(const Ragged& ragged, int64_t row) {
  if (!ragged.levels.empty()) {
    const RowSplits& outer = ragged.levels.front();
    SLUICE_RETURN_IF_ERROR(CheckRoomFor(outer.length(row), "rows", {sizeof(int64_t)}));
    return ragged.Take(PlacesBetween(outer.start(row), outer.start(row + 1)), /*outermost=*/1);
  }
  SLUICE_ASSIGN_OR_RETURN(Ragged one, ragged.Take({row}));
  SLUICE_ASSIGN_OR_RETURN(one.values,
                          one.values.Reshaped(Shape(SubDims(one.values.shape().dims(), 1))));
  return one;
}

absl::Status PackRagged(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(Ragged ragged, Ragged::FromInputs(c, c.num_inputs() - 1));
  SLUICE_ASSIGN_OR_RETURN(Tensor* const packed, c.AllocateOutput(0));
  auto* const variants = MutableElements<ResourcePtr>(*packed);
  if (packed->rank() == 0) {
    SLUICE_ASSIGN_OR_RETURN(ragged.values, ragged.values.Clone());  // A feed may be borrowed.
    *variants = std::make_shared<RaggedVariant>(std::move(ragged));
    return absl::OkStatus();
  }
  SLUICE_RETURN_IF_ERROR(CheckRoomFor(packed->size(), "rows", {8, sizeof(Tensor)}));
  for (int64_t row = 0; row < packed->size(); ++row) {
    SLUICE_ASSIGN_OR_RETURN(Ragged own, RowOf(ragged, row));
    variants[row] = std::make_shared<RaggedVariant>(std::move(own));
  }
  return absl::OkStatus();
}

// The values of all parts, which have equal shapes from axis `first_equal` on.
absl::StatusOr<Tensor> JoinValues(DType dtype, absl::Span<const Ragged> parts, int first_equal) {
  Dims inner;
  Dim rows = 0;
  std::vector<Tensor> values;
  for (const Ragged& part : parts) {
    const Dims& dims = part.values.shape().dims();
    if (std::ssize(dims) < first_equal) return InvalidArgument("a variant holds a scalar");
    if (values.empty()) inner = SubDims(dims, first_equal);
    if (inner != SubDims(dims, first_equal)) {
      return InvalidArgument("the values of the variants have the shapes %s and %s",
                             values.front().shape(), part.values.shape());
    }
    rows = AddDims(rows, first_equal == 0 ? 1 : dims.front());
    values.push_back(part.values);
  }
  return JoinedAs(dtype, Shape(JoinDims({{rows}, inner})), values);
}

// A ragged tensor that has `parts` as its rows.
absl::StatusOr<Ragged> StackRagged(DType dtype, absl::Span<const Ragged> parts, size_t depth) {
  Ragged stack = {.levels = std::vector<RowSplits>(depth + 1), .values = {}};
  SLUICE_ASSIGN_OR_RETURN(stack.values, JoinValues(dtype, parts, /*first_equal=*/1));
  for (const Ragged& part : parts) {
    stack.levels[0].AddRow(depth == 0 ? part.values.dim(0) : part.levels[0].rows());
    for (size_t level = 0; level < depth; ++level) {
      const RowSplits& own = part.levels[level];
      for (int64_t row = 0; row < own.rows(); ++row)
        stack.levels[level + 1].AddRow(own.length(row));
    }
  }
  return stack;
}

absl::Status UnpackRagged(KernelContext& c) {
  const Tensor& packed = c.input(0);
  const int num_levels = c.num_outputs() - 1;
  const DType dtype = OutputType(c, num_levels);
  const size_t depth = std::max(num_levels - packed.rank(), 0);
  std::vector<Ragged> parts(packed.size());
  for (int64_t i = 0; i < packed.size(); ++i) {
    SLUICE_ASSIGN_OR_RETURN(parts[i], FromVariant(packed, i, dtype));
    if (parts[i].levels.size() == depth) continue;
    return InvalidArgument("variant %d has ragged rank %d, not %d", i, parts[i].levels.size(),
                           depth);
  }
  if (packed.rank() == 0) return parts.front().SetOutputs(c);
  if (num_levels == 0) return SetOutput(c, 0, JoinValues(dtype, parts, /*first_equal=*/0));
  SLUICE_ASSIGN_OR_RETURN(Ragged stack, StackRagged(dtype, parts, depth));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<RowSplits> outer,
                          Ragged::UniformLevels(packed.shape().dims()));
  stack.levels.insert(stack.levels.begin(), outer.begin(), outer.end());
  return stack.SetOutputs(c);
}

// How many elements the row had whose gradient is variant `place`.
int64_t SizeOfRow(const KernelContext& c, const Places& splits, int64_t place) {
  const Shape& whole = c.output_shape(0);
  if (std::ssize(splits) != c.input(0).size() + 1 || whole.rank() == 0) {
    return whole.num_elements() / c.input(0).size();
  }
  const int64_t first = std::clamp<int64_t>(splits[place], 0, whole.dim(0));
  const int64_t end = std::clamp<int64_t>(splits[place + 1], first, whole.dim(0));
  return (end - first) * whole.num_elements(1, whole.rank());
}

// A variant that holds nothing is a gradient of zeros.
absl::Status PackRaggedGrad(KernelContext& c) {
  const Tensor& packed = c.input(0);
  const DType dtype = OutputType(c, 0);
  const Places splits = ToPlaces(c.input(1));
  std::vector<Tensor> values(packed.size());
  int64_t size = 0;
  for (int64_t i = 0; i < packed.size(); ++i) {
    if (Elements<ResourcePtr>(packed)[i] == nullptr) {
      SLUICE_ASSIGN_OR_RETURN(values[i], Tensor::Zeros(dtype, {SizeOfRow(c, splits, i)}));
    } else {
      SLUICE_ASSIGN_OR_RETURN(const Ragged row, FromVariant(packed, i, dtype));
      values[i] = row.values;
    }
    size += values[i].size();
  }
  if (size != c.output_shape(0).num_elements()) {
    return InvalidArgument("the variants hold %d elements, but dense_values_shape is %s", size,
                           c.output_shape(0));
  }
  return SetOutput(c, 0, JoinedAs(dtype, c.output_shape(0), values));
}

}  // namespace

void RegisterRaggedVariantKernels(KernelRegistry& kernels) {
  kernels.Add("RaggedTensorToVariant", PackRagged);
  kernels.Add("RaggedTensorFromVariant", UnpackRagged);
  kernels.Add("RaggedTensorToVariantGradient", PackRaggedGrad);
}

}  // namespace sluice::internal
