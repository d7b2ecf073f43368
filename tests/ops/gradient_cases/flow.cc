#include "ops/flow/function_builder.h"
#include "tests/ops/gradient_cases.h"

namespace sluice::testing {
namespace {

using Inputs = absl::Span<const Output>;

Attrs OfDoubles() { return {{"element_dtype", DType::kDouble}}; }
Output ListOfRows(const Output& x) { return AddOp("TensorListFromTensor", {x, -1}).output(); }
Output Stacked(const Operation& list) {
  return AddOp("TensorListStack", {list.output(), -1}, OfDoubles()).output();
}

// Each takes a [3,2] and a [2].
void AddListCases(GradientCases& cases) {
  const auto add = [&](const char* op, const GraphFunction& function) {
    cases.push_back(
        {op, {Any({3, 2}), Any({2})}, {}, [=](Inputs xs) { return function(xs) * xs[1]; }});
  };
  const auto changing = [&](const char* op,
                            const std::function<std::vector<Operand>(Inputs)>& inputs) {
    add(op, [=](Inputs xs) { return Stacked(AddOp(op, inputs(xs))); });
  };
  using Operands = std::vector<Operand>;
  add("TensorListStack", [](Inputs xs) { return Stacked(ListOfRows(xs[0]).operation()); });
  changing("TensorListFromTensor", [](Inputs xs) -> Operands { return {xs[0], -1}; });
  changing("TensorListPushBack", [](Inputs xs) -> Operands { return {ListOfRows(xs[0]), xs[1]}; });
  changing("TensorListSetItem",
           [](Inputs xs) -> Operands { return {ListOfRows(xs[0]), 1, xs[1]}; });
  changing("TensorListResize", [](Inputs xs) -> Operands { return {ListOfRows(xs[0]), 2}; });
  changing("TensorListScatterV2", [](Inputs xs) -> Operands { return {xs[0], {3, 0, 1}, -1, 4}; });
  changing("TensorListScatterIntoExistingList", [](Inputs xs) -> Operands {
    return {ListOfRows(xs[0]), ExpandDims(xs[1], 0), Dims{2}};
  });
  add("TensorListPopBack", [](Inputs xs) {
    const Operation pop = AddOp("TensorListPopBack", {ListOfRows(xs[0]), -1}, OfDoubles());
    return Stacked(pop) * pop.output(1);
  });
  add("TensorListGetItem", [](Inputs xs) {
    return AddOp("TensorListGetItem", {ListOfRows(xs[0]), 1, -1}, OfDoubles()).output();
  });
  add("TensorListGather", [](Inputs xs) {
    return AddOp("TensorListGather", {ListOfRows(xs[0]), {2, 0}, -1}, OfDoubles()).output();
  });
  for (const char* op : {"TensorListSplit", "TensorListConcatV2"}) {
    add(op, [](Inputs xs) {
      const Output runs = AddOp("TensorListSplit", {xs[0], -1, {1, 2}}).output();
      return AddOp("TensorListConcatV2", {runs, -1, Dims()}, OfDoubles()).output();
    });
  }
}

// Writes a [2,2] to an array of two, and reads from that.
void AddArrayCase(GradientCases& cases, const std::string& writer, const std::string& reader) {
  const auto through_array = [=](Inputs xs) {
    const Attrs of_doubles = {{"dtype", DType::kDouble}};
    const Operation array = xs[0].graph().AddOp("TensorArrayV3", {2}, of_doubles);
    const Output handle = array.output(0);
    if (writer == "TensorArraySplitV3") {
      const Output flow = AddOp(writer, {handle, xs[0], {1, 1}, array.output(1)}).output();
      return AddOp(reader, {handle, flow}, of_doubles).output();
    }
    const Operand places = writer == "TensorArrayWriteV3" ? Operand(1) : Operand({1, 0});
    const Output flow = AddOp(writer, {handle, places, xs[0], array.output(1)}).output();
    return AddOp(reader, {handle, places, flow}, of_doubles).output();
  };
  for (const std::string& op : {writer, reader})
    cases.push_back({op, {Any({2, 2})}, {}, through_array});
}

// Squares x until it is no less than 20.
Output SquaredInALoop(const char* op, const Output& x) {
  internal::FunctionBuilder cond(x.graph());
  internal::FunctionBuilder body(x.graph());
  return AddOp(op, {x},
               {{"cond", cond.Define("below", {Less(cond.AddArguments({x})[0], 20)})},
                {"body", body.Define("square", {Square(body.AddArguments({x})[0])})}})
      .output();
}

}  // namespace

void AddFlowGradientCases(GradientCases& cases) {
  cases.push_back({"IdentityN", {Any({2}), Any({})}});
  cases.push_back({"Exchange", {Any({2, 3})}, {{"N", 1}}});
  for (const bool condition : {false, true}) {
    const auto branches = [=](Inputs xs) {
      const Operation fork = AddOp("Switch", {xs[0], Tensor::Scalar(condition)});
      return AddOp("Merge", {Exp(fork.output(0)), Square(fork.output(1))}).output();
    };
    for (const char* op : {"Switch", "Merge"}) cases.push_back({op, {Any({2})}, {}, branches});
  }
  for (const char* op : {"While", "StatelessWhile"}) {
    cases.push_back(
        {op, {Tensor::Scalar(1.5)}, {}, [=](Inputs xs) { return SquaredInALoop(op, xs[0]); }});
  }
  AddListCases(cases);
  AddArrayCase(cases, "TensorArrayWriteV3", "TensorArrayReadV3");
  AddArrayCase(cases, "TensorArrayScatterV3", "TensorArrayGatherV3");
  AddArrayCase(cases, "TensorArraySplitV3", "TensorArrayConcatV3");
}

}  // namespace sluice::testing
