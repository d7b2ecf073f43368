// Each op of the registry must do what its traits say.
#include <functional>

#include "core/geometry/broadcast.h"
#include "core/registry/cost.h"
#include "core/state/variable.h"
#include "core/tensor/element_types.h"
#include "core/typed/shape_inference.h"
#include "tests/ops/node_search.h"

namespace sluice::testing {
namespace {

using internal::OpDef;

std::vector<PartialShape> ShapesOf(const std::vector<Tensor>& tensors) {
  std::vector<PartialShape> shapes;
  for (const Tensor& tensor : tensors) {
    const internal::Resource* resource = internal::ResourceOf(tensor);
    shapes.push_back(resource != nullptr ? resource->shape() : tensor.shape());
  }
  return shapes;
}

// The element of `x` that goes to place `offset` of its broadcast to `result`.
Tensor ElementAt(const Tensor& x, const Shape& result, int64_t offset) {
  const Tensor place = Tensor::Scalar(internal::BroadcastSource(x.shape(), result, offset));
  return RunOp("Gather", {x.Reshaped({x.size()}).value(), place}).value();
}

class Traits : public ::testing::Test {
 protected:
  using Condition = std::function<bool(const OpDef&)>;
  // It returns false for a call that shows nothing.
  using Check = std::function<bool(const Call&)>;

  // Draws calls of each op until `wanted` of them have been checked.
  void CheckCalls(const Condition& applies, int wanted, const Check& check) {
    constexpr int kMostDraws = 200;
    int num_ops = 0;
    for (const OpDef* op : SearchableOps()) {
      if (!applies(*op)) continue;
      SCOPED_TRACE(op->name);
      int checked = 0;
      for (int draw = 0; draw < kMostDraws && checked < wanted; ++draw) {
        ASSERT_OK_AND_ASSIGN(const Call call,
                             search.Find(*op, HintFor(op->name), NodeSearch::kManyStarts));
        checked += check(call) ? 1 : 0;
      }
      EXPECT_GT(checked, 0);
      ++num_ops;
    }
    EXPECT_GT(num_ops, 0);
  }

  std::vector<Tensor> OutputsFor(Call call, std::vector<Tensor> inputs) {
    call.inputs = std::move(inputs);
    EXPECT_THAT(search.Run(call), IsOk());
    return call.outputs;
  }

  NodeSearch search{1};
};

TEST_F(Traits, AnInputWhoseValueAShapeFunctionConsultsIsOnTheHost) {
  const auto applies = [](const OpDef& op) { return op.shape && !op.outputs.empty(); };
  CheckCalls(applies, 1, [](const Call& call) {
    const auto shapes = ShapesOf(call.inputs);
    std::vector<internal::InputFacts> inputs;
    inputs.reserve(call.inputs.size());
    for (const Tensor& value : call.inputs) {
      inputs.push_back({&shapes[inputs.size()], value.has_value() ? &value : nullptr});
    }
    std::vector<internal::TensorFacts> outputs(call.outputs.size());
    EXPECT_THAT(InferShapes(call.node, absl::MakeSpan(inputs), absl::MakeSpan(outputs)), IsOk());
    // That has dropped the values that it did not consult.
    for (size_t i = 0; i < inputs.size(); ++i) {
      const internal::ArgDef& arg = *call.node.input_ports[i].arg;
      EXPECT_TRUE(arg.is_on_host || inputs[i].value == nullptr) << arg.name;
    }
    return true;
  });
}

TEST_F(Traits, AnElementwiseOpGivesAnElementWhatItGivesItAlone) {
  CheckCalls(&OpDef::is_elementwise, 1, [&](const Call& call) {
    const Tensor& result = call.outputs.front();
    if (result.size() < 3 || internal::IsHandle(result.dtype())) return false;
    const int64_t offset = result.size() / 2;
    std::vector<Tensor> elements;
    elements.reserve(call.inputs.size());
    for (const Tensor& x : call.inputs) elements.push_back(ElementAt(x, result.shape(), offset));
    EXPECT_THAT(OutputsFor(call, elements),
                ElementsAre(TensorNear(ElementAt(result, result.shape(), offset))));
    return true;
  });
}

TEST_F(Traits, AShapeOnlyOpIgnoresValues) {
  CheckCalls(&OpDef::is_shape_only, 3, [&](const Call& call) {
    std::vector<Tensor> inputs = call.inputs;
    for (Tensor& x : inputs) {
      if (const auto variable = internal::VariableState::Of(x); variable.ok()) {
        const Tensor value = (*variable)->Snapshot().value();
        EXPECT_THAT((*variable)->Assign(Tensor::Zeros(value.dtype(), value.shape()).value()),
                    IsOk());
      } else if (IsFloating(x.dtype())) {
        x = Tensor::Zeros(x.dtype(), x.shape()).value();
      } else {
        return false;
      }
    }
    EXPECT_THAT(OutputsFor(call, inputs).front(), TensorEq(call.outputs.front()));
    return true;
  });
}

TEST_F(Traits, AnIdentityGivesItsInputs) {
  const auto applies = [](const OpDef& op) { return op.traits.is_identity; };
  CheckCalls(applies, 3, [](const Call& call) {
    EXPECT_EQ(call.outputs.size(), call.inputs.size());
    for (size_t i = 0; i < call.outputs.size(); ++i) {
      if (internal::IsHandle(call.outputs[i].dtype())) return false;
      EXPECT_THAT(call.outputs[i], TensorEq(call.inputs.at(i)));
    }
    return true;
  });
}

TEST_F(Traits, AnOpThatReshapesAtEqualSizeKeepsTheElementsInOrder) {
  const auto applies = [](const OpDef& op) { return op.traits.reshapes_at_equal_size; };
  CheckCalls(applies, 3, [](const Call& call) {
    const Tensor& result = call.outputs.front();
    if (result.size() != call.inputs.front().size() || internal::IsHandle(result.dtype())) {
      return false;
    }
    EXPECT_THAT(result, TensorEq(call.inputs.front().Reshaped(result.shape()).value()));
    return true;
  });
}

TEST_F(Traits, AnOpThatNeverAliasesGivesMemoryOfItsOwn) {
  const auto applies = [](const OpDef& op) { return op.traits.never_aliases; };
  CheckCalls(applies, 5, [](const Call& call) {
    EXPECT_FALSE(call.output_shares_memory);
    return call.outputs.front().size() > 0;
  });
  ASSERT_OK_AND_ASSIGN(const Call reshape,
                       search.Find(*GlobalOps().Find("Reshape"), {}, NodeSearch::kManyStarts));
  EXPECT_TRUE(reshape.output_shares_memory);
}

// Variables are the first inputs. Other ops call what they take a handle.
TEST(StateRole, IsSetForEachOpThatTakesAVariable) {
  for (const OpDef* op : SearchableOps()) {
    if (op->inputs.empty() || op->traits.flow != internal::FlowRole::kNone) continue;
    const internal::ArgDef& first = op->inputs.front();
    const bool takes_variable =
        (first.is_reference || first.dtype == DType::kResource) && !first.name.ends_with("handle");
    if (takes_variable && op->name != "RefIdentity") {
      EXPECT_TRUE(op->traits.state != internal::StateRole::kNone || op->is_shape_only) << op->name;
    } else {
      EXPECT_FALSE(op->traits.writes_variables()) << op->name;
    }
  }
}

TEST(Cost, IsALowerBoundWhereNoShapeIsKnown) {
  for (const OpDef* op : SearchableOps()) {
    const std::vector inputs(op->inputs.size(), PartialShape::Unknown());
    const std::vector outputs(op->outputs.size(), PartialShape::Unknown());
    const auto [cost, is_lower_bound] = EstimateCost(*op, {}, inputs, outputs);
    const double arithmetic = cost.multiply_adds + cost.operations;
    EXPECT_TRUE(arithmetic == 0 || (arithmetic == 1 && is_lower_bound)) << op->name;
  }
}

Cost CostOf(const char* op, const std::vector<PartialShape>& inputs, const PartialShape& output) {
  return EstimateCost(*GlobalOps().Find(op), {}, inputs, {output}).cost;
}

TEST(Cost, OfAConvolutionIsThatOfEachOfItsGradients) {
  const PartialShape image = {1, 8, 8, 2};
  const PartialShape filter = {3, 3, 2, 5};
  const PartialShape result = {1, 6, 6, 5};
  constexpr double kExpected = (6 * 6 * 5) * (3 * 3 * 2);
  EXPECT_EQ(CostOf("Conv2D", {image, filter}, result).multiply_adds, kExpected);
  EXPECT_EQ(CostOf("Conv2DBackpropInput", {{4}, filter, result}, image).multiply_adds, kExpected);
  EXPECT_EQ(CostOf("Conv2DBackpropFilter", {image, {4}, result}, filter).multiply_adds, kExpected);
}

TEST(Cost, OfASparseOpFollowsWhatItTouches) {
  const PartialShape table = {1000, 8};
  EXPECT_EQ(CostOf("Gather", {table, {3}}, {3, 8}).elements, 3 * 8);
  EXPECT_EQ(CostOf("ScatterAdd", {table, {3}, {3, 8}}, table).operations, 3 * 8);
  EXPECT_EQ(CostOf("SparseTensorDenseMatMul", {{7, 2}, {7}, {2}, table}, {50, 8}).multiply_adds,
            7 * 8);
}

}  // namespace
}  // namespace sluice::testing
