#include "tests/ops/gradient_cases.h"

namespace sluice::testing {
namespace {

void AddElementwiseCases(GradientCases& cases) {
  for (const char* op : {"Rint", "Round",  "Expm1",    "Sin",  "Cos",   "Tan",       "Asin",
                         "Acos", "Atan",   "Sinh",     "Cosh", "Asinh", "Atanh",     "Erf",
                         "Erfc", "Erfinv", "Softsign", "Elu",  "Selu",  "LeakyRelu", "L2Loss"}) {
    cases.push_back({op, {Random<double>({2, 3}, -0.9, 0.9)}});
  }
  for (const char* op : {"Acosh", "Lgamma", "Digamma", "Relu6"}) {
    cases.push_back({op, {Random<double>({6}, 1.2, 9)}});
  }
  for (const char* op : {"MulNoNan", "DivNoNan", "TruncateDiv", "Mod", "TruncateMod", "Pow",
                         "Atan2", "Xdivy", "Xlogy", "Xlog1py"}) {
    cases.push_back({op, {Positive({2, 1, 3}), Positive({2, 1})}});
  }
  for (const char* op : {"Relu6Grad", "EluGrad", "SeluGrad", "SoftplusGrad", "SoftsignGrad",
                         "LeakyReluGrad", "SqrtGrad", "RsqrtGrad", "ReciprocalGrad", "InvGrad"}) {
    cases.push_back({op, {Positive({6}), Any({6})}});
  }
  cases.push_back({"Ndtri", {Random<double>({4}, 0.1, 0.9)}});
  cases.push_back(
      {"ClipByValue", {Any({8}), Random<double>({}, -0.4, -0.2), Random<double>({8}, 0, 0.3)}});
}

void AddSpecialFunctionCases(GradientCases& cases) {
  for (const std::string order :
       {"I0", "I1", "I0e", "I1e", "J0", "J1", "K0", "K1", "K0e", "K1e", "Y0", "Y1"}) {
    cases.push_back({"Bessel" + order, {Positive({3})}});
  }
  for (const char* op : {"Dawsn", "Expint", "FresnelCos", "FresnelSin", "Spence"}) {
    cases.push_back({op, {Positive({3})}});
  }
  for (const char* op : {"Igamma", "Igammac", "NextAfter"}) {
    cases.push_back({op, {Positive({2, 1}), Positive({3})}});
  }
  // No gradient flows to the first inputs of these.
  const auto by_last = [&](const char* op, const std::vector<Operand>& first) {
    cases.push_back({op, {Random<double>({3}, 0.2, 0.8)}, {}, [=](absl::Span<const Output> xs) {
                       std::vector<Operand> inputs = first;
                       inputs.emplace_back(xs[0]);
                       return AddOp(op, inputs).output();
                     }});
  };
  by_last("Zeta", {2.5});
  by_last("Betainc", {1.5, 3.0});
  const Tensor bound = Tensor::Scalar(0.5);
  cases.push_back(
      {"QuantizeAndDequantizeV4Grad", {Any({6}), Any({6}), Tensor::Scalar(-0.5), bound}});
}

void AddAxisCases(GradientCases& cases) {
  for (const char* op : {"Cumsum", "Cumprod", "CumulativeLogsumexp"}) {
    cases.push_back({op, {Positive({3, 2}), Int(0)}});
    const bool is_exclusive = op != std::string("CumulativeLogsumexp");  // That would give -inf.
    cases.push_back(
        {op, {Positive({2, 3}), Int(-1)}, {{"exclusive", is_exclusive}, {"reverse", true}}});
  }
  cases.push_back({"EuclideanNorm", {Any({2, 3}), Int(1)}});
  cases.push_back({"TopK", {Any({4})}, {{"k", 2}}});
  cases.push_back({"TopKV2", {Any({2, 2, 4}), Int(3)}});
}

}  // namespace

void AddMathGradientCases(GradientCases& cases) {
  AddElementwiseCases(cases);
  AddSpecialFunctionCases(cases);
  AddAxisCases(cases);
  for (const char* op : {"Abs", "Neg", "Sign", "Floor", "Ceil", "Square", "Exp", "Tanh", "Sigmoid",
                         "Softplus", "Relu", "Softmax", "LogSoftmax", "BiasAddGrad"}) {
    cases.push_back({op, {Any({2, 3})}});
  }
  for (const char* op : {"Sqrt", "Rsqrt", "Reciprocal", "Inv", "Log", "Log1p"}) {
    cases.push_back({op, {Positive({2, 3})}});
  }
  for (const char* op : {"Add", "AddV2", "Sub", "Mul", "Div", "RealDiv", "FloorDiv", "FloorMod",
                         "Maximum", "Minimum", "SquaredDifference"}) {
    cases.push_back({op, {Positive({2, 1, 3}), Positive({2, 1})}});
  }
  for (const char* op : {"ReluGrad", "SigmoidGrad", "TanhGrad", "AddN"}) {
    cases.push_back({op, {Any({4}), Any({4})}});
  }
  for (const char* op : {"Sum", "Mean", "Prod", "Max", "Min"}) {
    cases.push_back({op, {Any({2, 3, 2}), IntVector({0, -1})}});
    cases.push_back({op, {Any({2, 3}), Int(1)}, {{"keep_dims", true}}});
  }
  for (const bool ta : {false, true}) {
    for (const bool tb : {false, true}) {
      cases.push_back({"MatMul",
                       {Any(ta ? Shape{3, 2} : Shape{2, 3}), Any(tb ? Shape{4, 3} : Shape{3, 4})},
                       {{"transpose_a", ta}, {"transpose_b", tb}}});
    }
  }
  const Tensor flags = Tensor::Vector<bool>({true, false});
  cases.insert(
      cases.end(),
      {{"Prod", {Tensor::Of<double>({2, 3}, {0, 2, 3, 0, 0, 4}), Int(1)}},
       {"Cast", {Any({2})}, {{"DstT", DType::kDouble}}},
       {"Select", {flags, Any({2, 3}), Any({2, 3})}},
       {"SelectV2", {flags, Any({3, 1}), Any({})}},
       {"SegmentSum", {Any({3, 2}), IntVector({0, 2, 2})}},
       {"UnsortedSegmentSum", {Any({4, 2}), IntVector({2, -1, 0, 2}), Int(3)}},
       {"BiasAdd", {Any({2, 3, 2}), Any({3})}, {{"data_format", "NCHW"}}},
       {"SoftmaxCrossEntropyWithLogits", {Any({2, 2}), Tensor::Of<double>({1, 2}, {0.3, 0.7})}},
       {"SparseSoftmaxCrossEntropyWithLogits", {Any({2, 3}), IntVector({2, 0})}}});
}

}  // namespace sluice::testing
