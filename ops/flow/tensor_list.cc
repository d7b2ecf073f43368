// Ops on lists of tensors, which are values of the dtype variant. The gradient of a list is a list.
//
// An element that was never set reads as zeros. An element_shape input is -1, or sizes that may be.
#include "ops/flow/registration.h"
#include "ops/flow/sequence_rules.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

// Lists, and the inputs that count or index, are scalars. The rest is known only from the list.
absl::Status ListOpShape(ShapeContext& c) {
  for (int i = 0; i < c.num_inputs(); ++i) {
    const std::string name = c.input_name(i);
    if (name == "element_shape") {
      SLUICE_RETURN_IF_ERROR(c.input(i, Rank::AtMost(1)));
    } else if (name == "indices" || name == "lengths" || name == "leading_dims") {
      SLUICE_RETURN_IF_ERROR(c.input(i, Rank::Exactly(1)));
    } else if (name == "rows") {
      SLUICE_RETURN_IF_ERROR(c.input(i, Rank::AtLeast(1)));
    } else if (name != "item") {
      SLUICE_RETURN_IF_ERROR(RequireScalar(c, i));
    }
  }
  return absl::OkStatus();
}

Attrs ElementType(const GradientContext& c) {
  return {{"element_dtype", c.attr<DType>("element_dtype")}};
}
Output LengthOf(const Output& list) { return AddOp("TensorListLength", {list}).output(); }
Output RowShapeOf(const Output& x) { return Slice(ShapeOf(x), {1}, {-1}); }

Output UnsetLike(const GradientContext& c, const Output& list) {
  return AddOp("TensorListReserve", {-1, LengthOf(list)}, ElementType(c)).output();
}

// Writing past the end of a list makes it longer.
Output ResizedLike(const Output& gradient, const Output& list) {
  return AddOp("TensorListResize", {gradient, LengthOf(list)}).output();
}

Gradients PushBackGradient(const GradientContext& c) {
  const Operation pop =
      AddOp("TensorListPopBack", {c.upstream(), ShapeOf(c.input(1))}, ElementType(c));
  return {pop.output(0), pop.output(1)};
}

Gradients PopBackGradient(const GradientContext& c) {
  return {AddOp("TensorListPushBack", {c.upstream(0), c.upstream(1)}).output()};
}

Gradients GetItemGradient(const GradientContext& c) {
  return {
      AddOp("TensorListSetItem", {UnsetLike(c, c.input(0)), c.input(1), c.upstream()}).output()};
}

Gradients SetItemGradient(const GradientContext& c) {
  const Output list = c.upstream();
  const Output cleared =
      AddOp("TensorListSetItem", {list, c.input(1), ZerosLike(c.input(2))}).output();
  return {
      ResizedLike(cleared, c.input(0)),
      {},
      AddOp("TensorListGetItem", {list, c.input(1), ShapeOf(c.input(2))}, ElementType(c)).output()};
}

Gradients ResizeGradient(const GradientContext& c) {
  return {ResizedLike(c.upstream(), c.input(0))};
}

Gradients StackGradient(const GradientContext& c) {
  return {AddOp("TensorListFromTensor", {c.upstream(), -1}).output()};
}

Gradients FromTensorGradient(const GradientContext& c) {
  return {
      AddOp("TensorListStack", {c.upstream(), RowShapeOf(c.input(0))}, ElementType(c)).output()};
}

Gradients GatherItemsGradient(const GradientContext& c) {
  const Operation unique = AddOp("Unique", {c.input(1)});
  const Output sums = UnsortedSegmentSum(c.upstream(), unique.output(1), SizeOf(unique.output(0)));
  return {
      AddOp("TensorListScatterIntoExistingList", {UnsetLike(c, c.input(0)), sums, unique.output(0)})
          .output()};
}

Output GatherItems(const GradientContext& c, const Output& rows, const Output& indices) {
  return AddOp("TensorListGather", {c.upstream(), indices, RowShapeOf(rows)}, ElementType(c))
      .output();
}

Gradients ScatterGradient(const GradientContext& c) {
  return {GatherItems(c, c.input(0), c.input(1))};
}

Gradients ScatterIntoGradient(const GradientContext& c) {
  const Output cleared =
      AddOp("TensorListScatterIntoExistingList", {c.upstream(), ZerosLike(c.input(1)), c.input(2)})
          .output();
  return {ResizedLike(cleared, c.input(0)), GatherItems(c, c.input(1), c.input(2))};
}

Gradients ConcatItemsGradient(const GradientContext& c) {
  return {AddOp("TensorListSplit", {c.upstream(), -1, c.output(1)}).output()};
}

Gradients SplitItemsGradient(const GradientContext& c) {
  const Output shape = Concat({Dims{-1}, RowShapeOf(c.input(0))}, 0);
  return {AddOp("TensorListConcatV2", {c.upstream(), shape, c.input(2)}, ElementType(c)).output()};
}

struct ListOp {
  const char* name;
  const char* summary;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  Gradients (*gradient)(const GradientContext&) = NoGradient;
  std::vector<std::string> attrs = {};
};

void AddListOp(OpRegistry& ops, ListOp op) {
  const auto mentions = [&](const char* attr) {
    const auto has_it = [&](const std::string& arg) { return arg.ends_with(attr); };
    return std::ranges::any_of(op.inputs, has_it) || std::ranges::any_of(op.outputs, has_it);
  };
  const bool starts_a_list = !op.inputs.front().ends_with("variant");
  if (starts_a_list || mentions("element_dtype")) op.attrs.emplace_back("element_dtype: any");
  if (mentions("shape_type")) op.attrs.emplace_back("shape_type: index");
  OpSpec spec = {op.name, op.summary, op.inputs, op.outputs, op.attrs, ListOpShape, op.gradient};
  spec.on_host = IntegerArgsOf(spec);
  spec.cost = MovingCost;
  ops.Add(std::move(spec));
}

void RegisterOptionalOps(OpRegistry& ops) {
  const std::vector<std::string> optional = {"optional: variant"};
  ops.Add(
      {.name = "OptionalNone", .summary = "An optional with nothing in it.", .outputs = optional});
  ops.Add({.name = "OptionalFromValue",
           .summary = "An optional that holds its inputs.",
           .inputs = {"components: Toutput_types"},
           .outputs = optional,
           .attrs = {"Toutput_types: list(any) >= 1"},
           .cost = NoCost});
  ops.Add({.name = "OptionalHasValue",
           .summary = "Whether an optional holds anything.",
           .inputs = optional,
           .outputs = {"has_value: bool"},
           .shape = ScalarShape,
           .on_host = {"has_value"}});
  ops.Add({.name = "OptionalGetValue",
           .summary = "What an optional holds.",
           .inputs = optional,
           .outputs = {"components: output_types"},
           .attrs = {"output_types: list(any) >= 1", "output_shapes: list(shape)"},
           .cost = NoCost});
}

}  // namespace

void RegisterTensorListOps(OpRegistry& ops) {
  const std::string list = "input_handle: variant";
  const std::string new_list = "output_handle: variant";
  const std::string item = "item: element_dtype";
  const std::string rows = "rows: element_dtype";
  const std::string shape = "element_shape: shape_type";
  const std::string narrow_shape = "element_shape: int32";
  const std::string index = "index: int32";
  const std::string indices = "indices: int32";
  // clang-format off
  for (const ListOp& op : std::initializer_list<ListOp>{
      {"EmptyTensorList", "A list with no elements.",
       {shape, "max_num_elements: int32"}, {new_list}},
      {"TensorListReserve", "A list of elements that are not set.",
       {shape, "num_elements: int32"}, {new_list}},
      {"TensorListFromTensor", "A list of the rows of a tensor.",
       {rows, shape}, {new_list}, FromTensorGradient},
      {"TensorListSplit", "A list of runs of the rows of a tensor.",
       {rows, shape, "lengths: int64"}, {new_list}, SplitItemsGradient},
      {"TensorListScatter", "A list with the rows of a tensor at some indices.",
       {rows, indices, shape}, {new_list}, ScatterGradient},
      {"TensorListScatterV2", "A list with the rows of a tensor at some indices.",
       {rows, indices, shape, "num_elements: int32"}, {new_list}, ScatterGradient},
      {"TensorListScatterIntoExistingList", "The list with the rows of a tensor at some indices.",
       {list, rows, indices}, {new_list}, ScatterIntoGradient},
      {"TensorListPushBack", "The list with one more element.",
       {list, item}, {new_list}, PushBackGradient},
      {"TensorListPopBack", "The list without its last element, and that element.",
       {list, narrow_shape}, {new_list, "tensor: element_dtype"}, PopBackGradient},
      {"TensorListSetItem", "The list with one element replaced.",
       {list, index, item}, {new_list}, SetItemGradient,
       {"resize_if_index_out_of_bounds: bool = false"}},
      {"TensorListResize", "The list, cut short or made longer.",
       {list, "size: int32"}, {new_list}, ResizeGradient},
      {"TensorListGetItem", "One element of a list.",
       {list, index, narrow_shape}, {item}, GetItemGradient},
      {"TensorListGather", "Some elements of a list, stacked.",
       {list, indices, narrow_shape}, {rows}, GatherItemsGradient},
      {"TensorListStack", "The elements of a list, stacked.",
       {list, narrow_shape}, {rows}, StackGradient, {"num_elements: int = -1"}},
      {"TensorListConcat", "The rows of all elements of a list, and how many each has.",
       {list}, {"tensor: element_dtype", "lengths: int64"}, ConcatItemsGradient,
       {"element_shape: shape = unknown"}},
      {"TensorListConcatV2", "The rows of all elements of a list, and how many each has.",
       {list, shape, "leading_dims: int64"}, {"tensor: element_dtype", "lengths: int64"},
       ConcatItemsGradient},
      {"TensorListLength", "The number of elements of a list.", {list}, {"length: int32"}},
      {"TensorListElementShape", "What is known of the shape of a list's elements.", {list}, {shape}},
  }) AddListOp(ops, op);
  // clang-format on
  RegisterOptionalOps(ops);
}

}  // namespace sluice::internal
