#include <cmath>

#include "sluice/export.h"
#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

// `rows` looks up rows 2 and 0 of the table, and `whole` reads all of it.
Graph LookupOf(const Tensor& values) {
  const GraphBuilder graph;
  // As a frozen call has them.
  const Operation arguments = AddOp("IdentityN", {Int(1), Const(graph.Named("table"), values)});
  const Output table = AddOp("Identity", {arguments.output(1)}).output();
  graph.Named("rows").AddOp("GatherV2", {table, IntVector({2, 0}), 0});
  graph.Named("whole").AddOp("Neg", {table});
  return graph.Build().value();
}

Tensor Fetched(const Graph& graph, const char* name) {
  return Session::Create(graph).value().Run({}, {name}).value().front();
}

TEST(QuantizeTables, KeepsEachNodesNameTypeAndShapeAndNearlyItsValue) {
  for (const Tensor& table : {Random<float>({3, 64}), Random<double>({3, 40})}) {
    const Graph graph = LookupOf(table);
    ASSERT_OK_AND_ASSIGN(const QuantizedGraph quantized, QuantizeTables(graph, "q8_0"));
    ASSERT_EQ(quantized.tables.size(), 1);
    const QuantizedTable& report = quantized.tables.front();
    EXPECT_EQ(report.bytes_after, 3 * 2 * 34);
    // The levels are about 1/127 apart.
    EXPECT_NEAR(report.greatest_error, 0.5 / 127, 0.0005);
    EXPECT_NEAR(report.rms_error, 1 / std::sqrt(12.0) / 127, 0.0005);
    for (const char* name : {"rows", "whole"}) {
      EXPECT_THAT(Fetched(quantized.graph, name),
                  TensorNear(Fetched(graph, name), {1e-6, report.greatest_error}));
    }
    EXPECT_EQ(quantized.graph.Find("rows/blocks")->inputs.front().node, "table/blocks");
  }
}

TEST(QuantizeTables, MultipliesWeightsAsTheyAreStored) {
  const GraphBuilder graph;
  const Output x = Placeholder(graph.Named("x"), DType::kFloat, {kUnknownDim, 3, 40});
  const auto weights = [&](const Shape& shape) { return Const(graph, Random<float>(shape)); };
  const Output rows = Reshape(x, {-1, 40});
  const std::vector<Name> products = {MatMul(rows, weights({40, 50})),
                                      MatMul(rows, weights({50, 40}), {.transpose_b = true}),
                                      BatchMatMul(x, Reshape(weights({40, 2, 25}), {40, -1})),
                                      Einsum("abc,cde->abde", {x, weights({40, 2, 25})}),
                                      Einsum("abc,bcd->ad", {x, weights({3, 40, 50})})};
  const Tensor fed = Random<float>({2, 3, 40});
  const auto run = [&](const Graph& model) {
    return Session::Create(model).value().Run({{"x", fed}}, products).value();
  };
  const std::vector<Tensor> exact = run(graph.Build().value());
  ASSERT_OK_AND_ASSIGN(const QuantizedGraph quantized,
                       QuantizeTables(graph.Build().value(), "q8_0"));
  EXPECT_EQ(std::ranges::count(quantized.graph.nodes(), "BlockMatMul", &Node::op), products.size());
  const std::vector<Tensor> near = run(quantized.graph);
  // Each factor is off by 0.002 or so, and a sum has up to 120 terms.
  for (size_t i = 0; i < exact.size(); ++i) {
    EXPECT_THAT(near[i], TensorNear(exact[i], {.absolute = 0.08})) << i;
  }
}

TEST(QuantizeTables, LeavesATableThatWouldGrow) {
  ASSERT_OK_AND_ASSIGN(const QuantizedGraph quantized,
                       QuantizeTables(LookupOf(Random<float>({3, 4})), "q4_K"));
  EXPECT_EQ(quantized.graph.Find("table")->op, "Const");
}

TEST(QuantizeTables, RefusesWhatItWouldRuinAndAGraphWithNoTable) {
  EXPECT_THAT(QuantizeTables(LookupOf(Random<float>({3, 32}, 1e9, 2e9)), "q8_0"),
              FailsWith("node 'table' (Const): it has values that are not finite, or too large"));
  EXPECT_THAT(QuantizeTables(LookupOf(Random<int32_t>({3, 32})), "q8_0"),
              FailsWith("it has no lookup table"));
}

}  // namespace
}  // namespace sluice::testing
