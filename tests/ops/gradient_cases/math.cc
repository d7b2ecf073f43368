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

void AddAxisCases(GradientCases& cases) {
  for (const char* op : {"Cumsum", "Cumprod"}) {
    cases.push_back({op, {Positive({3, 2}), Int(0)}});
    cases.push_back({op, {Positive({2, 3}), Int(-1)}, {{"exclusive", true}, {"reverse", true}}});
  }
  cases.push_back({"EuclideanNorm", {Any({2, 3}), Int(1)}});
  cases.push_back({"TopK", {Any({4})}, {{"k", 2}}});
  cases.push_back({"TopKV2", {Any({2, 2, 4}), Int(3)}});
}

}  // namespace

void AddMathGradientCases(GradientCases& cases) {
  AddElementwiseCases(cases);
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
