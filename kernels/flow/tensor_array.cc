// Kernels on the arrays and stacks of TensorFlow 1's loops.
#include <map>
#include <mutex>

#include "kernels/flow/sequence.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

// A stack uses only the mutex and the contents.
struct TensorArray final : Resource {
  TensorArray(DType dtype, PartialShape shape) : contents(dtype, std::move(shape)) {}

  absl::Status Write(const KernelContext& c, int64_t index, Tensor value) {
    if (can_grow && index >= contents.size()) SLUICE_RETURN_IF_ERROR(contents.Resize(index + 1));
    SLUICE_RETURN_IF_ERROR(contents.CheckIndex(index));
    if (contents.items[index].has_value() && !sums_writes) {
      return InvalidArgument("element %d has been written already", index);
    }
    if (has_one_shape && contents.element_shape.Admits(value.shape())) {
      contents.element_shape = value.shape();
    }
    SLUICE_ASSIGN_OR_RETURN(value, AddValues(c, std::move(value), contents.items[index]));
    return contents.Set(index, std::move(value));
  }

  std::mutex mutex;
  Sequence contents;
  bool can_grow = false;
  bool has_one_shape = false;
  bool sums_writes = false;
  std::map<std::string, std::shared_ptr<TensorArray>> gradients;  // By source.
};

// Makes a kernel of a function that has the array of input 0 to itself.
template <absl::Status (*kUse)(KernelContext&, TensorArray&)>
absl::Status WithArray(KernelContext& c) {
  auto* array = dynamic_cast<TensorArray*>(ResourceOf(c.input(0)));
  if (array == nullptr)
    return InvalidArgument("its input is not the handle of an array or a stack");
  const std::scoped_lock lock(array->mutex);
  return kUse(c, *array);
}

absl::Status PassFlowOn(KernelContext& c) {
  return SetOutput(c, c.num_outputs() - 1, c.TakeInput(c.num_inputs() - 1));
}

// Elements are kept even under clear_after_read, which only turns a second read into an error.
absl::Status MakeArray(KernelContext& c) {
  auto array = std::make_shared<TensorArray>(AttrOf<DType>(c, "dtype"),
                                             AttrOf<PartialShape>(c, "element_shape"));
  array->can_grow = AttrOf<bool>(c, "dynamic_size");
  array->has_one_shape = AttrOf<bool>(c, "identical_element_shapes");
  SLUICE_RETURN_IF_ERROR(array->contents.Resize(ToInteger(c.input(0))));
  c.SetOutput(1, Tensor::Scalar(0.0F));
  return SetOutput(c, 0, MakeHandle(std::move(array)));
}

absl::Status FindGradientArray(KernelContext& c, TensorArray& array) {
  std::shared_ptr<TensorArray>& gradient = array.gradients[AttrOf<std::string>(c, "source")];
  if (gradient == nullptr) {
    gradient = std::make_shared<TensorArray>(array.contents.dtype, array.contents.element_shape);
    gradient->sums_writes = true;
    // An element that gets no gradient must read as zeros of its own shape.
    for (const Tensor& item : array.contents.items) {
      SLUICE_ASSIGN_OR_RETURN(gradient->contents.items.emplace_back(), ZerosLikeValue(item));
    }
    gradient->can_grow = array.can_grow;
  }
  SLUICE_RETURN_IF_ERROR(SetOutput(c, 0, MakeHandle(gradient)));
  return PassFlowOn(c);
}

absl::Status WriteOne(KernelContext& c, TensorArray& array) {
  SLUICE_RETURN_IF_ERROR(array.Write(c, ToInteger(c.input(1)), c.TakeInput(2)));
  return PassFlowOn(c);
}

absl::Status WriteRows(KernelContext& c, TensorArray& array) {
  const Dims indices = ToDims(c.input(1));
  SLUICE_ASSIGN_OR_RETURN(std::vector<Tensor> rows, SplitIntoRows(c.input(2)));
  if (rows.size() != indices.size()) {
    return InvalidArgument("there are %d indices for %d rows", indices.size(), rows.size());
  }
  for (size_t i = 0; i < rows.size(); ++i)
    SLUICE_RETURN_IF_ERROR(array.Write(c, indices[i], std::move(rows[i])));
  return PassFlowOn(c);
}

absl::Status WriteRuns(KernelContext& c, TensorArray& array) {
  SLUICE_ASSIGN_OR_RETURN(std::vector<Tensor> runs, SplitIntoRuns(c.input(1), ToDims(c.input(2))));
  if (std::ssize(runs) < array.contents.size()) {
    return InvalidArgument("there are %d lengths for %d elements", runs.size(),
                           array.contents.size());
  }
  for (int64_t i = 0; i < std::ssize(runs); ++i)
    SLUICE_RETURN_IF_ERROR(array.Write(c, i, std::move(runs[i])));
  return PassFlowOn(c);
}

absl::Status CheckReadType(const KernelContext& c, const TensorArray& array) {
  if (array.contents.dtype == OutputType(c, 0)) return absl::OkStatus();
  return InvalidArgument("it holds %s, not %s", array.contents.dtype, OutputType(c, 0));
}

absl::Status ReadOne(KernelContext& c, TensorArray& array) {
  SLUICE_RETURN_IF_ERROR(CheckReadType(c, array));
  return SetOutput(c, 0, array.contents.Get(ToInteger(c.input(1)), PartialShape::Unknown()));
}

absl::Status ReadStacked(KernelContext& c, TensorArray& array) {
  SLUICE_RETURN_IF_ERROR(CheckReadType(c, array));
  return SetOutput(
      c, 0, array.contents.Stack(ToDims(c.input(1)), AttrOf<PartialShape>(c, "element_shape")));
}

absl::Status ReadConcatenated(KernelContext& c, TensorArray& array) {
  SLUICE_RETURN_IF_ERROR(CheckReadType(c, array));
  const auto row = AttrOf<PartialShape>(c, "element_shape_except0");
  return array.contents.Concatenate(
      c, row.has_rank() ? PartialShape(JoinDims({{kUnknownDim}, row.dims()})) : row, {});
}

absl::Status TellArraySize(KernelContext& c, TensorArray& array) {
  return SetOutput(c, 0, IntegerTensor(DType::kInt32, {}, {array.contents.size()}));
}

absl::Status Clear(KernelContext& /*c*/, TensorArray& array) { return array.contents.Resize(0); }

absl::Status MakeStack(KernelContext& c) {
  auto stack =
      std::make_shared<TensorArray>(AttrOf<DType>(c, "elem_type"), PartialShape::Unknown());
  if (c.num_inputs() > 0) stack->contents.most_items = ToInteger(c.input(0));
  return SetOutput(c, 0, MakeHandle(std::move(stack)));
}

absl::Status Push(KernelContext& c, TensorArray& stack) {
  SLUICE_RETURN_IF_ERROR(stack.contents.Resize(stack.contents.size() + 1));
  SLUICE_RETURN_IF_ERROR(stack.contents.Set(stack.contents.size() - 1, c.input(1)));
  return SetOutput(c, 0, c.TakeInput(1));
}

absl::Status Pop(KernelContext& c, TensorArray& stack) {
  SLUICE_RETURN_IF_ERROR(CheckReadType(c, stack));
  if (stack.contents.items.empty()) return InvalidArgument("the stack is empty");
  const int64_t last = stack.contents.size() - 1;
  SLUICE_RETURN_IF_ERROR(SetOutput(c, 0, stack.contents.Get(last, PartialShape::Unknown())));
  return stack.contents.Resize(last);
}

}  // namespace

void RegisterTensorArrayKernels(KernelRegistry& kernels) {
  kernels.Add("TensorArrayV3", MakeArray);
  kernels.Add("TensorArrayGradV3", WithArray<FindGradientArray>);
  kernels.Add("TensorArrayWriteV3", WithArray<WriteOne>);
  kernels.Add("TensorArrayScatterV3", WithArray<WriteRows>);
  kernels.Add("TensorArraySplitV3", WithArray<WriteRuns>);
  kernels.Add("TensorArrayReadV3", WithArray<ReadOne>);
  kernels.Add("TensorArrayGatherV3", WithArray<ReadStacked>);
  kernels.Add("TensorArrayConcatV3", WithArray<ReadConcatenated>);
  kernels.Add("TensorArraySizeV3", WithArray<TellArraySize>);
  kernels.Add("TensorArrayCloseV3", WithArray<Clear>);
  for (const std::string version : {"", "V2"}) {
    kernels.Add("Stack" + version, MakeStack);
    kernels.Add("StackPush" + version, WithArray<Push>);
    kernels.Add("StackPop" + version, WithArray<Pop>);
    kernels.Add("StackClose" + version, WithArray<Clear>);
  }
}

}  // namespace sluice::internal
