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
