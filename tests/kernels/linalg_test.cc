#include <cmath>
#include <map>

#include "tests/kernels/reference.h"

namespace sluice::testing {
namespace {

// Sums over every value of every label, for operands that have no ellipsis.
Tensor PlainEinsum(const std::string& a_labels, const Tensor& a, const std::string& b_labels,
                   const Tensor& b, const std::string& output, const Shape& sizes) {
  const auto pick = [](const Dims& all, const std::string& labels) {
    Dims picked;
    for (const char label : labels) picked.push_back(all[label - 'a']);
    return picked;
  };
  std::map<Dims, double> sums;
  ForEachPosition(sizes, [&](const Dims& at) {
    sums[pick(at, output)] += At(a, pick(at, a_labels)) * At(b, pick(at, b_labels));
  });
  return Tabulate(Shape(pick(sizes.dims(), output)), [&](const Dims& at) { return sums[at]; });
}

TEST(Einsum, MatchesThePlainSumForAnyEquation) {
  Dice dice(6);
  for (int trial = 0; trial < 150; ++trial) {
    const Shape sizes = {dice.Between(1, 3), dice.Between(1, 3), dice.Between(1, 3),
                         dice.Between(1, 3)};
    const auto draw = [&](std::string& labels) {
      Dims dims;
      while (labels.size() < 4 && dice.Between(0, 4) > 0) {
        labels += static_cast<char>('a' + dice.Between(0, 3));
        dims.push_back(sizes.dim(labels.back() - 'a'));
      }
      return Random<double>(Shape(dims));
    };
    std::string left;
    std::string right;
    const Tensor a = draw(left);
    const Tensor b = draw(right);
    // A label that no operand has must not multiply the sum.
    Dims used(4, 1);
    std::string output;
    for (const char label : left + right) {
      used[label - 'a'] = sizes.dim(label - 'a');
      if (dice.Flip()) output.insert(dice.Between(0, std::ssize(output)), 1, label);
    }
    const std::string equation = absl::StrFormat("%s,%s->%s", left, right, output);
    EXPECT_THAT(RunOp("Einsum", {a, b}, {{"equation", equation}}),
                GivesNear(PlainEinsum(left, a, right, b, output, Shape(used))))
        << equation;
  }
}

TEST(Einsum, SaysWhatIsWrongWithAnEquation) {
  const auto run = [](const char* equation) {
    return RunOp("Einsum", {Random<float>({2, 3})}, {{"equation", equation}});
  };
  EXPECT_THAT(run("ij"), FailsWith("must have one '->'"));
  EXPECT_THAT(run("i..->i"), FailsWith("at most one '...'"));
  EXPECT_THAT(run("ij->k"), FailsWith("'k' in its output"));
  EXPECT_THAT(run("i->i"), FailsWith("has rank 2"));
  EXPECT_THAT(run("ii->i"), FailsWith("with one of size 2"));
  EXPECT_THAT(run("ij,jk->ik"), FailsWith("it has 1 inputs"));
}

TEST(BatchMatMul, BroadcastsBothOperandsAcrossTiles) {
  const Tensor a = Random<double>({2, 1, 2, 260});
  for (const Tensor& b : {Random<double>({3, 2, 2}), Random<double>({1, 2, 2})}) {
    const Tensor expected = Tabulate({2, b.dim(0), 260, 2}, [&](const Dims& at) {
      const auto term = [&](Dim k) {
        return At(a, {at[0], 0, k, at[2]}) * At(b, {at[1], k, at[3]});
      };
      return term(0) + term(1);
    });
    EXPECT_THAT(RunOp("BatchMatMulV2", {a, b}, {{"adj_x", true}}), GivesNear(expected));
    const Tensor upright = RunOp("Transpose", {a, IntVector({0, 1, 3, 2})}).value();
    EXPECT_THAT(RunOp("BatchMatMulV2", {upright, b}), GivesNear(expected));
    EXPECT_THAT(RunOp("BatchMatMul", {upright, b}), FailsWith("BatchMatMulV2 broadcasts"));
  }
}

TEST(MatrixDiag, PacksShortDiagonalsAsAlignSays) {
  const Tensor matrix = Ints({3, 3}, {1, 2, 3, 4, 5, 6, 7, 8, 9});
  const Tensor band = IntVector({-1, 1});
  const Tensor packed = Ints({3, 3}, {0, 2, 6, 1, 5, 9, 4, 8, 0});
  const Tensor tridiagonal = Ints({3, 3}, {1, 2, 0, 4, 5, 6, 0, 8, 9});
  EXPECT_THAT(RunOp("MatrixDiagPartV3", {matrix, band, Int(0)}), Gives(packed));
  EXPECT_THAT(RunOp("MatrixDiagPartV3", {matrix, band, Int(-1)}, {{"align", "LEFT_RIGHT"}}),
              Gives(Ints({3, 3}, {2, 6, -1, 1, 5, 9, -1, 4, 8})));
  EXPECT_THAT(RunOp("MatrixDiagV3", {packed, band, Int(-1), Int(-1), Int(0)}), Gives(tridiagonal));
  EXPECT_THAT(RunOp("MatrixBandPart", {matrix, Int(1), Int(1)}), Gives(tridiagonal));
  EXPECT_THAT(RunOp("MatrixSetDiag", {matrix, IntVector({0, 0, 0})}),
              Gives(Ints({3, 3}, {0, 2, 3, 4, 0, 6, 7, 8, 0})));
  EXPECT_THAT(RunOp("MatrixDiagPartV3", {matrix, Int(3), Int(0)}), FailsWith("does not have"));
  EXPECT_THAT(RunOp("MatrixDiagV3", {packed, band, Int(2), Int(3), Int(0)}), FailsWith("2 by 3"));
}

TEST(Solve, UndoesAProduct) {
  const Tensor a = Floats({2, 2}, {4, 2, 2, 10});
  EXPECT_THAT(RunOp("Cholesky", {a}), GivesNear(Floats({2, 2}, {2, 0, 1, 3})));
  EXPECT_THAT(RunOp("MatrixDeterminant", {a}), GivesNear(Floats({}, {36})));
  EXPECT_THAT(RunOp("MatrixSolve", {a, Floats({2, 1}, {8, 22})}),
              GivesNear(Floats({2, 1}, {1, 2})));
  EXPECT_THAT(RunOp("MatrixTriangularSolve", {a, Floats({2, 1}, {4, 22})}),
              GivesNear(Floats({2, 1}, {1, 2})));
  EXPECT_THAT(RunOp("MatrixInverse", {Floats({2, 2}, {1, 2, 0, 1})}, {{"adjoint", true}}),
              GivesNear(Floats({2, 2}, {1, 0, -2, 1})));
}

TEST(Solve, TellsOfAMatrixThatHasNoInverseOrFactor) {
  EXPECT_THAT(RunOp("MatrixInverse", {Floats({2, 2}, {1, 2, 2, 4})}), FailsWith("singular"));
  EXPECT_THAT(RunOp("Cholesky", {Floats({2, 2}, {1, 2, 2, 1})}),
              Gives(Floats({2, 2}, {NAN, 0, NAN, NAN})));
  EXPECT_THAT(RunOp("Cholesky", {Floats({1, 2}, {1, 2})}), FailsWith("must be square"));
}

}  // namespace
}  // namespace sluice::testing
