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
  changing("TensorListScatter", [](Inputs xs) -> Operands { return {xs[0], {3, 0, 1}, -1}; });
  add("TensorListConcat", [](Inputs xs) {
    const Output runs = AddOp("TensorListSplit", {xs[0], -1, {1, 2}}).output();
    return AddOp("TensorListConcat", {runs}, OfDoubles()).output();
  });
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
void AddArrayCase(GradientCases& cases, const std::string& version, const std::string& write,
                  const std::string& read) {
  const std::string writer = "TensorArray" + write + version;
  const std::string reader = "TensorArray" + read + version;
  const auto through_array = [=](Inputs xs) {
    const Attrs of_doubles = {{"dtype", DType::kDouble}};
    const Output handle = xs[0].graph().AddOp("TensorArray" + version, {2}, of_doubles).output();
    std::vector<Operand> written = {handle};
    if (write == "Write") written.emplace_back(1);
    if (write == "Scatter") written.emplace_back(Dims{1, 0});
    std::vector<Operand> asked = written;
    written.emplace_back(xs[0]);
    if (write == "Split") written.emplace_back(Dims{1, 1});
    written.emplace_back(0);
    asked.emplace_back(AddOp(writer, written).output());
    return AddOp(reader, asked, of_doubles).output();
  };
  for (const std::string& op : {writer, reader})
    cases.push_back({op, {Any({2, 2})}, {}, through_array});
}

// The first value is replaced, and the last erased.
Output ThroughMap(Inputs xs) {
  const Attrs of_doubles = {{"value_dtype", DType::kDouble}};
  Output map = xs[0].graph().AddOp("EmptyTensorMap", {}).output();
  for (const auto& [key, value] :
       {std::pair(1, xs[0]), {1, xs[0] * xs[1]}, {2, xs[1]}, {3, xs[0]}}) {
    map = AddOp("TensorMapInsert", {map, Int(key), value}).output();
  }
  map = AddOp("TensorMapErase", {map, Int(3)}, of_doubles).output();
  const auto at = [&](int key) {
    return AddOp("TensorMapLookup", {map, Int(key)}, of_doubles).output();
  };
  return at(1) * at(2) + at(1);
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
  for (const char* version : {"", "V2", "V3"}) {
    AddArrayCase(cases, version, "Write", "Read");
    AddArrayCase(cases, version, "Scatter", "Gather");
    AddArrayCase(cases, version, "Split", "Concat");
  }
  AddArrayCase(cases, "", "Unpack", "Pack");
  for (const char* op : {"TensorMapInsert", "TensorMapErase", "TensorMapLookup"}) {
    cases.push_back({op, {Any({2}), Any({2})}, {}, ThroughMap});
  }
}

}  // namespace sluice::testing
