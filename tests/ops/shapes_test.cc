// Whatever a shape function is told of its inputs, it must admit what the kernel returns.
#include <random>

#include "core/tensor/resource.h"
#include "core/typed/shape_inference.h"
#include "tests/ops/node_search.h"

namespace sluice::testing {
namespace {

constexpr int kCallsPerOp = 4;
constexpr int kViewsPerCall = 12;

PartialShape ShapeSeenOf(const Tensor& tensor) {
  const internal::Resource* resource = internal::ResourceOf(tensor);
  return resource != nullptr ? resource->shape() : tensor.shape();
}

// Hides the value, some of the sizes, or the rank.
internal::TensorFacts PartlyKnown(const Tensor& tensor, std::mt19937& random) {
  const auto hidden = random() % 6;
  Dims dims = ShapeSeenOf(tensor).dims();
  for (Dim& size : dims) size = hidden > 2 && random() % 2 == 0 ? kUnknownDim : size;
  return {
      .shape = hidden == 5 ? PartialShape::Unknown() : PartialShape(dims),
      .value = hidden < 2 && tensor.has_value() ? std::make_shared<const Tensor>(tensor) : nullptr};
}

void ExpectShapesAdmit(const Call& call, std::mt19937& random) {
  std::vector<internal::TensorFacts> inputs;
  std::string told = call.node.op->name;
  for (const Tensor& input : call.inputs) {
    inputs.push_back(PartlyKnown(input, random));
    absl::StrAppendFormat(&told, " %s as %s", ShapeSeenOf(input), inputs.back().shape);
  }
  std::vector<internal::InputFacts> views(inputs.size());
  std::ranges::transform(inputs, views.begin(), internal::InputFacts::Of);
  std::vector<internal::TensorFacts> inferred(call.outputs.size());
  ASSERT_THAT(InferShapes(call.node, absl::MakeSpan(views), absl::MakeSpan(inferred)), IsOk())
      << told;
  for (size_t i = 0; i < inferred.size(); ++i) {
    const Tensor& output = call.outputs[i];
    if (!output.has_value()) continue;  // The branch of a Switch that was not taken.
    EXPECT_TRUE(Merge(inferred[i].shape, ShapeSeenOf(output)))
        << told << " gives " << inferred[i].shape << " for " << output.shape();
    if (inferred[i].value != nullptr) {
      EXPECT_THAT(output, TensorEq(*inferred[i].value)) << told;
    }
  }
}

TEST(ShapeFunction, OfEachOpAdmitsWhatItsKernelReturns) {
  NodeSearch search(1);
  std::mt19937 random(1);
  for (const internal::OpDef* op : SearchableOps()) {
    if (!op->shape || op->outputs.empty()) continue;
    for (int i = 0; i < kCallsPerOp; ++i) {
      const absl::StatusOr<Call> call =
          search.Find(*op, HintFor(op->name), i == 0 ? NodeSearch::kManyStarts : 50);
      if (!call.ok()) {
        EXPECT_GT(i, 0) << op->name << " needs a hint: " << call.status();
        break;
      }
      for (int view = 0; view < kViewsPerCall; ++view) ExpectShapesAdmit(*call, random);
    }
  }
}

}  // namespace
}  // namespace sluice::testing
