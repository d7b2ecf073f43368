#include <cmath>
#include <numbers>
#include <numeric>

#include "tests/kernels/reference.h"

namespace sluice::testing {
namespace {

constexpr int kDraws = 10'000;

Tensor Real(double value) { return Tensor::Scalar(value); }

TEST(Distribution, HasItsMeanAndVariance) {
  struct Case {
    const char* op;
    std::vector<Tensor> parameters;
    double mean;
    double variance;
  };
  const double half_normal = std::sqrt(2 / std::numbers::pi);
  // Each takes another method.
  for (const Case& c :
       std::initializer_list<Case>{{"StatelessRandomGammaV2", {Real(0.5)}, 0.5, 0.5},
                                   {"StatelessRandomGammaV2", {Real(1)}, 1, 1},
                                   {"StatelessRandomGammaV2", {Real(7)}, 7, 7},
                                   {"StatelessRandomPoisson", {Real(3)}, 3, 3},
                                   {"StatelessRandomPoisson", {Real(300)}, 300, 300},
                                   {"StatelessRandomBinomial", {Real(10), Real(0.8)}, 8, 1.6},
                                   {"StatelessRandomBinomial", {Real(1000), Real(0.3)}, 300, 210},
                                   {"StatelessParameterizedTruncatedNormal",
                                    {Real(0), Real(1), Real(0), Real(9)},
                                    half_normal,
                                    1 - (half_normal * half_normal)},
                                   {"StatelessParameterizedTruncatedNormal",
                                    {Real(0), Real(99), Real(0), Real(1)},
                                    0.5,
                                    1.0 / 12},
                                   {"StatelessParameterizedTruncatedNormal",
                                    {Real(0), Real(1), Real(3), Real(99)},
                                    3.2831,
                                    0.0706}}) {
    std::vector<Tensor> inputs = {IntVector({kDraws}), Longs({1, 2})};
    inputs.insert(inputs.end(), c.parameters.begin(), c.parameters.end());
    ASSERT_OK_AND_ASSIGN(const Tensor drawn, RunOp(c.op, inputs, {{"dtype", DType::kDouble}}));
    const absl::Span<const double> x = drawn.values<double>();
    const double mean = std::reduce(x.begin(), x.end()) / kDraws;
    const double square = std::inner_product(x.begin(), x.end(), x.begin(), 0.0) / kDraws;
    // Four standard errors, at a kurtosis of up to 15.
    EXPECT_NEAR(mean, c.mean, 4 * std::sqrt(c.variance / kDraws)) << c.op;
    EXPECT_NEAR(square - (mean * mean), c.variance, 4 * c.variance * std::sqrt(14.0 / kDraws))
        << c.op;
  }
}

TEST(Distribution, GivesTensorFlowsNumbersForASeed) {
  const Tensor four = IntVector({4});
  const Tensor seed = Longs({1, 2});
  EXPECT_THAT(RunOp("StatelessRandomPoisson", {four, seed, Floats({}, {20})}),
              Gives(Longs({25, 23, 27, 25})));
  EXPECT_THAT(RunOp("StatelessRandomGammaV2", {four, seed, Floats({}, {2})}),
              GivesNear(Floats({4}, {2.8172736, 1.9241365, 3.3360066, 2.2182806})));
  EXPECT_THAT(RunOp("StatelessMultinomial", {Floats({1, 3}, {0, 1, 0}), Int(4), seed}),
              Gives(Longs({1, 4}, {1, 2, 0, 2})));
  EXPECT_THAT(RunOp("RandomIndexShuffle", {Longs({0, 1, 2, 3, 4}), Longs({1, 2, 3}), Long(4)}),
              Gives(Longs({2, 0, 3, 4, 1})));
}

TEST(Generator, GoesOnFromWhereItsVariableSays) {
  const GraphBuilder graph;
  const Output state = ResourceVariable(graph, Const(graph, Longs({5, 0, 77})));
  const Output drawn = AddOp("StatefulUniform", {state, Long(1), Longs({3})}).output();
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph));
  for (const uint64_t counter : {5, 5 + (3 * 256)}) {
    ASSERT_OK_AND_ASSIGN(const auto fetched, session.Run({}, {drawn}));
    EXPECT_THAT(RunOp("StatelessRandomUniformV2", {IntVector({3}), Tensor::Vector<uint64_t>({77}),
                                                   Tensor::Vector<uint64_t>({counter, 0}), Int(1)}),
                Gives(fetched[0]));
  }
}

TEST(Distribution, RefusesBoundsThatAreOutOfOrder) {
  EXPECT_THAT(
      RunOp("ParameterizedTruncatedNormal", {IntVector({2}), Real(0), Real(1), Real(2), Real(1)}),
      FailsWith("nothing can be drawn from 2 to 1"));
}

}  // namespace
}  // namespace sluice::testing
