// Each kernel of a GPU against the CPU's.
#include <set>

#include "core/registry/built_in_kernels.h"
#include "core/registry/op_def.h"
#include "tests/gpu/cases.h"

namespace sluice::testing {
namespace {

// The outputs of the op, and then its variables.
absl::StatusOr<std::vector<Tensor>> RunCaseOn(const char* device, const GpuCase& call) {
  const GraphBuilder graph;
  const bool takes_handles = GlobalOps().Find(call.op)->inputs.front().dtype == DType::kResource;
  std::vector<std::pair<Name, Tensor>> feeds;
  std::vector<Output> variables;
  std::vector<Operand> operands;
  for (const Tensor& input : call.inputs) {
    if (std::ssize(variables) < call.num_variables) {
      const auto there = graph.DeviceScope(device);
      const Output value = Const(graph, input);
      variables.push_back(takes_handles ? ResourceVariable(graph, value) : Variable(graph, value));
      operands.emplace_back(variables.back());
    } else {
      const Output fed = Placeholder(graph, input.dtype(), input.shape());
      feeds.emplace_back(fed, input);
      operands.emplace_back(fed);
    }
  }
  const auto there = graph.DeviceScope(device);
  const Operation op = graph.AddOp(call.op, operands, call.attrs);
  const std::vector<Output> outputs = op.outputs();
  SLUICE_ASSIGN_OR_RETURN(
      const Session session,
      Session::Create(graph, {.threads = 1, .optimize = false, .gpu_devices = 1}));
  SLUICE_ASSIGN_OR_RETURN(std::vector<Tensor> results,
                          session.Run(feeds, {outputs.begin(), outputs.end()}, {op}));
  for (const Output& variable : variables) {
    SLUICE_ASSIGN_OR_RETURN(results.emplace_back(), session.ValueOf(variable));
  }
  return results;
}

void ExpectAgreement(const GpuCases& cases) {
  ASSERT_THAT(cases, Not(IsEmpty()));
  for (const GpuCase& call : cases) {
    std::string described = call.op;
    for (const Tensor& input : call.inputs) described += absl::StrFormat(" %s", input.shape());
    SCOPED_TRACE(described);
    const auto expected = RunCaseOn("/cpu:0", call);
    const auto actual = RunCaseOn("/gpu:0", call);
    EXPECT_THAT(expected.status(), IsOk());
    EXPECT_THAT(actual.status(), IsOk());
    for (size_t i = 0; expected.ok() && actual.ok() && i < expected->size(); ++i) {
      EXPECT_THAT((*actual)[i], TensorNear((*expected)[i], {.absolute = call.absolute})) << i;
    }
  }
}

TEST(GpuKernels, ElementwiseOpsAgreeWithTheCpu) { ExpectAgreement(ElementwiseCases()); }
TEST(GpuKernels, MovesAgreeWithTheCpu) { ExpectAgreement(MovingCases()); }
TEST(GpuKernels, IntegerOpsAgreeWithTheCpu) { ExpectAgreement(IntegerCases()); }
TEST(GpuKernels, ReductionsAndNormsAgreeWithTheCpu) { ExpectAgreement(ReductionCases()); }
TEST(GpuKernels, ProductsAgreeWithTheCpu) { ExpectAgreement(ProductCases()); }
TEST(GpuKernels, ConvolutionsAndPoolsAgreeWithTheCpu) { ExpectAgreement(WindowCases()); }
TEST(GpuKernels, GathersAndSegmentsAgreeWithTheCpu) { ExpectAgreement(RowCases()); }
TEST(GpuKernels, UpdatesAgreeWithTheCpu) { ExpectAgreement(UpdateCases()); }
TEST(GpuKernels, RandomNumbersAreThoseOfTheCpu) { ExpectAgreement(RandomCases()); }

TEST(GpuKernels, EachThatTouchesElementsHasACase) {
  std::set<std::string> covered = {"BroadcastArgs",         "BroadcastGradientArgs", "ConcatOffset",
                                   "DisableCopyOnRead",     "EnsureShape",           "TrainWindows",
                                   "PlaceholderWithDefault"};
  for (const auto list : {ElementwiseCases, MovingCases, IntegerCases, ReductionCases, ProductCases,
                          WindowCases, RowCases, UpdateCases, RandomCases}) {
    for (const GpuCase& call : list()) covered.insert(call.op);
  }
  KernelRegistry independent;
  AddDeviceIndependentKernels(independent);
  for (const std::string& op : GlobalOps().names()) {
    if (op.starts_with('_') || covered.contains(op) || independent.Find(op, {}) != nullptr)
      continue;
    EXPECT_THAT(internal::KernelRegistryAccess::ConstraintsOf(GpuKernels(), op), IsEmpty()) << op;
  }
}

TEST(GpuKernels, AFusedTreeOfAnySizeAgreesWithTheCpu) {
  const GraphBuilder graph;
  const Output x = Placeholder(graph, DType::kFloat, {5, 67});
  const Output row = Placeholder(graph, DType::kFloat, {67});
  const auto tree = [&](const char* one, const char* other) {
    Output y = x;
    for (int depth = 1; depth < 4; ++depth) {
      y = AddOp(one, {y * row}).output() + AddOp(other, {x - depth}).output();
    }
    return y;
  };
  const Output y = tree("Gelu", "Erf") * tree("Tanh", "Softplus");
  const std::vector<std::pair<Name, Tensor>> feeds = {{x, Random<float>({5, 67})},
                                                      {row, Random<float>({67})}};
  ASSERT_OK_AND_ASSIGN(const Session on_cpu, Session::Create(graph));
  ASSERT_OK_AND_ASSIGN(const Session on_gpu, Session::Create(graph, {.gpu_devices = 1}));
  ASSERT_OK_AND_ASSIGN(const std::vector<Tensor> expected, on_cpu.Run(feeds, {y}));
  EXPECT_THAT(on_gpu.Run(feeds, {y}), IsOkAndHolds(ElementsAre(TensorNear(expected[0]))));
}

TEST(GpuKernels, CheckNumericsNamesTheElementAsTheCpuDoes) {
  const Tensor x = Floats({3}, {1, std::numeric_limits<float>::infinity(), 3});
  EXPECT_THAT(RunCaseOn("/gpu:0", {"CheckNumerics", {x}, {{"message", "logits"}}}),
              FailsWith("logits: element [1] is inf"));
}

TEST(GpuKernels, AnIndexOutOfRangeIsTheErrorOfTheCpu) {
  const Tensor table = Random<float>({4, 3});
  const Tensor ids = IntVector({1, 4});
  for (const GpuCase& call :
       GpuCases{{"Gather", {table, ids}},
                {"ScatterAdd", {table, ids, Random<float>({2, 3})}, {}, 1},
                {"UnsortedSegmentSum", {Random<float>({2}), ids, Int(3)}},
                {"SparseSoftmaxCrossEntropyWithLogits", {Random<float>({2, 3}), ids}}}) {
    const absl::Status on_cpu = RunCaseOn("/cpu:0", call).status();
    EXPECT_THAT(on_cpu, FailsWith("[1] is 4, but must be in"));
    EXPECT_EQ(RunCaseOn("/gpu:0", call).status(), on_cpu);
  }
}

}  // namespace
}  // namespace sluice::testing
