// Kernels on lists and optionals. A list that nothing else holds is changed in place.
#include <algorithm>
#include <numeric>

#include "kernels/flow/registration.h"
#include "kernels/flow/sequence.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

DType ItemType(const KernelContext& c) { return AttrsOf(c).get<DType>("element_dtype"); }

absl::StatusOr<PartialShape> ItemShape(const Tensor& spelled) {
  const Dims dims = ToDims(spelled);
  if (spelled.rank() == 0 && dims.front() == kUnknownDim) return PartialShape::Unknown();
  if (spelled.rank() == 0 || dims.size() >= kMaxRank ||
      std::ranges::any_of(dims, [](Dim dim) { return dim < kUnknownDim; })) {
    return InvalidArgument("element_shape is %s, which is not a shape", spelled.ToString());
  }
  return PartialShape(dims);
}

// Each of these three makes a kernel from a function of the list.

using Change = absl::Status (*)(KernelContext& c, Sequence& list);

template <int kShapeInput, Change kFill>
absl::Status MakeList(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(PartialShape shape, ItemShape(c.input(kShapeInput)));
  Sequence list(ItemType(c), std::move(shape));
  SLUICE_RETURN_IF_ERROR(kFill(c, list));
  return SetOutput(c, 0, std::move(list).IntoVariant());
}

template <Change kChange>
absl::Status ChangeList(KernelContext& c) {
  Tensor variant = c.TakeInput(0);
  SLUICE_ASSIGN_OR_RETURN(Sequence* const list, Sequence::ToChangeIn(variant, ItemType(c)));
  SLUICE_RETURN_IF_ERROR(kChange(c, *list));
  return SetOutput(c, 0, std::move(variant));
}

template <absl::Status (*kRead)(KernelContext&, const Sequence&)>
absl::Status ReadList(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const Sequence* const list, Sequence::In(c.input(0), ItemType(c)));
  return kRead(c, *list);
}

absl::Status LimitLength(KernelContext& c, Sequence& list) {
  list.most_items = ToInteger(c.input(1));
  return absl::OkStatus();
}

absl::Status SetLength(KernelContext& c, Sequence& list) {
  return list.Resize(ToInteger(c.input(1)));
}

absl::Status AppendRowsOrRuns(KernelContext& c, Sequence& list) {
  SLUICE_ASSIGN_OR_RETURN(std::vector<Tensor> parts,
                          c.num_inputs() > 2 ? SplitIntoRuns(c.input(0), ToDims(c.input(2)))
                                             : SplitIntoRows(c.input(0)));
  for (Tensor& part : parts) SLUICE_RETURN_IF_ERROR(list.Append(std::move(part)));
  return absl::OkStatus();
}

absl::Status SetOrGrow(Sequence& list, int64_t index, Tensor item) {
  if (index >= list.size()) SLUICE_RETURN_IF_ERROR(list.Resize(index + 1));
  return list.Set(index, std::move(item));
}

// The rows and their indices are inputs `kRows` and the next.
template <int kRows>
absl::Status ScatterRows(KernelContext& c, Sequence& list) {
  const Dims indices = ToDims(c.input(kRows + 1));
  SLUICE_ASSIGN_OR_RETURN(std::vector<Tensor> rows, SplitIntoRows(c.input(kRows)));
  if (rows.size() != indices.size()) {
    return InvalidArgument("there are %d indices for %d rows", indices.size(), rows.size());
  }
  const int64_t length = c.num_inputs() > 3 ? ToInteger(c.input(3)) : -1;
  if (length != -1) SLUICE_RETURN_IF_ERROR(list.Resize(length));
  for (size_t i = 0; i < rows.size(); ++i) {
    if (length != -1) SLUICE_RETURN_IF_ERROR(list.CheckIndex(indices[i]));
    SLUICE_RETURN_IF_ERROR(SetOrGrow(list, indices[i], std::move(rows[i])));
  }
  return absl::OkStatus();
}

absl::Status PushBack(KernelContext& c, Sequence& list) { return list.Append(c.TakeInput(1)); }

absl::Status PopBack(KernelContext& c, Sequence& list) {
  if (list.size() == 0) return InvalidArgument("the list is empty");
  SLUICE_ASSIGN_OR_RETURN(const PartialShape hint, ItemShape(c.input(1)));
  SLUICE_RETURN_IF_ERROR(SetOutput(c, 1, list.Get(list.size() - 1, hint)));
  return list.Resize(list.size() - 1);
}

absl::Status SetItem(KernelContext& c, Sequence& list) {
  const int64_t index = ToInteger(c.input(1));
  return AttrsOf(c).get<bool>("resize_if_index_out_of_bounds")
             ? SetOrGrow(list, index, c.TakeInput(2))
             : list.Set(index, c.TakeInput(2));
}

absl::Status GetItem(KernelContext& c, const Sequence& list) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape hint, ItemShape(c.input(2)));
  return SetOutput(c, 0, list.Get(ToInteger(c.input(1)), hint));
}

absl::Status GatherItems(KernelContext& c, const Sequence& list) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape hint, ItemShape(c.input(2)));
  return SetOutput(c, 0, list.Stack(ToDims(c.input(1)), hint));
}

absl::Status StackItems(KernelContext& c, const Sequence& list) {
  if (const auto wanted = AttrsOf(c).get<int64_t>("num_elements");
      wanted != -1 && wanted != list.size()) {
    return InvalidArgument("num_elements is %d, but the list has %d", wanted, list.size());
  }
  SLUICE_ASSIGN_OR_RETURN(const PartialShape hint, ItemShape(c.input(1)));
  std::vector<int64_t> all(list.size());
  std::iota(all.begin(), all.end(), 0);
  return SetOutput(c, 0, list.Stack(all, hint));
}

absl::Status ConcatItems(KernelContext& c, const Sequence& list) {
  if (c.num_inputs() == 1) return list.Concatenate(c, AttrOf<PartialShape>(c, "element_shape"), {});
  SLUICE_ASSIGN_OR_RETURN(const PartialShape hint, ItemShape(c.input(1)));
  return list.Concatenate(c, hint, ToDims(c.input(2)));
}

absl::Status TellLength(KernelContext& c, const Sequence& list) {
  return SetOutput(c, 0, IntegerTensor(DType::kInt32, {}, {list.size()}));
}

absl::Status TellItemShape(KernelContext& c, const Sequence& list) {
  const PartialShape& shape = list.element_shape;
  return SetOutput(c, 0,
                   shape.has_rank() ? IntegerVector(OutputType(c, 0), shape.dims())
                                    : IntegerTensor(OutputType(c, 0), {}, {kUnknownDim}));
}

// An optional is a sequence of no one dtype, and empty if it has no value.
absl::Status MakeOptional(KernelContext& c) {
  Sequence optional(DType::kInvalid, PartialShape::Unknown());
  for (int i = 0; i < c.num_inputs(); ++i) SLUICE_RETURN_IF_ERROR(optional.Append(c.TakeInput(i)));
  return SetOutput(c, 0, std::move(optional).IntoVariant());
}

absl::Status TellIfHeld(KernelContext& c, const Sequence& optional) {
  return SetOutput(c, 0, Tensor::Scalar(optional.size() > 0));
}

absl::Status TakeHeld(KernelContext& c, const Sequence& optional) {
  if (optional.size() != c.num_outputs()) {
    return InvalidArgument("the optional holds %d tensors, not %d", optional.size(),
                           c.num_outputs());
  }
  for (int i = 0; i < c.num_outputs(); ++i) {
    SLUICE_RETURN_IF_ERROR(SetOutput(c, i, optional.Get(i, PartialShape::Unknown())));
  }
  return absl::OkStatus();
}

}  // namespace

void RegisterTensorListKernels(KernelRegistry& kernels) {
  kernels.Add("EmptyTensorList", MakeList<0, LimitLength>);
  kernels.Add("TensorListReserve", MakeList<0, SetLength>);
  kernels.Add("TensorListFromTensor", MakeList<1, AppendRowsOrRuns>);
  kernels.Add("TensorListSplit", MakeList<1, AppendRowsOrRuns>);
  kernels.Add("TensorListScatter", MakeList<2, ScatterRows<0>>);
  kernels.Add("TensorListScatterV2", MakeList<2, ScatterRows<0>>);
  kernels.Add("TensorListScatterIntoExistingList", ChangeList<ScatterRows<1>>);
  kernels.Add("TensorListPushBack", ChangeList<PushBack>);
  kernels.Add("TensorListPopBack", ChangeList<PopBack>);
  kernels.Add("TensorListSetItem", ChangeList<SetItem>);
  kernels.Add("TensorListResize", ChangeList<SetLength>);
  kernels.Add("TensorListGetItem", ReadList<GetItem>);
  kernels.Add("TensorListGather", ReadList<GatherItems>);
  kernels.Add("TensorListStack", ReadList<StackItems>);
  kernels.Add("TensorListConcat", ReadList<ConcatItems>);
  kernels.Add("TensorListConcatV2", ReadList<ConcatItems>);
  kernels.Add("TensorListLength", ReadList<TellLength>);
  kernels.Add("TensorListElementShape", ReadList<TellItemShape>);
  kernels.Add("OptionalNone", MakeOptional);
  kernels.Add("OptionalFromValue", MakeOptional);
  kernels.Add("OptionalHasValue", ReadList<TellIfHeld>);
  kernels.Add("OptionalGetValue", ReadList<TakeHeld>);
}

}  // namespace sluice::internal
