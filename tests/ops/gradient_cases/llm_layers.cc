#include "tests/ops/gradient_cases.h"

namespace sluice::testing {
namespace {

using List = std::vector<int64_t>;

void AddGatedCases(GradientCases& cases) {
  for (const char* op : {"Silu", "Gelu", "GeluErf", "GeluQuick", "HardSigmoid", "HardSwish"}) {
    cases.push_back({op, {Tensor::Vector<double>({-3.5, -1.2, 0.3, 2.5, 4})}});
  }
  cases.push_back({"SiluGrad", {Any({3}), Any({3})}});
  cases.push_back({"Scale", {Any({3})}, {{"scale", -2.0}, {"bias", 1.0}}});
  cases.push_back({"Glu", {Any({2, 4})}, {{"activation", "relu"}}});
  cases.push_back({"Glu", {Any({2, 3})}, {{"activation", "gelu"}, {"swapped", true}}});
  cases.push_back({"GluSplit", {Any({3}), Any({3})}, {{"activation", "silu"}}});
}

void AddNormCases(GradientCases& cases) {
  for (const char* op : {"LayerNorm", "RmsNorm", "L2Norm"}) {
    cases.push_back({op, {Any({2, 3})}, {{"epsilon", 0.1}}});
  }
  cases.push_back({"L2Norm", {Any({3})}, {{"epsilon", 5.0}}});
  cases.push_back({"RmsNormGrad", {Any({2, 3}), Any({2, 3})}, {{"epsilon", 0.1}}});
  cases.push_back({"RmsNormMulAdd", {Any({2, 4}), Any({2}), Any({2, 1})}});
}

void AddPlaneCases(GradientCases& cases) {
  Attrs window = {{"ksize", List{2, 3}}, {"strides", List{1, 2}}, {"pads", List{1, 1}}};
  for (const char* mode : {"avg", "max"}) {
    cases.push_back({"Pool2D", {Any({1, 2, 2, 3})}, window});
    cases.back().attrs.Set("mode", mode);
  }
  window.Set("dilations", List{2, 1});
  window.Set("out_type", DType::kDouble);
  cases.push_back({"Im2Col", {Any({1, 2, 2, 3})}, window});
}

}  // namespace

void AddLlmLayerGradientCases(GradientCases& cases) {
  AddGatedCases(cases);
  AddNormCases(cases);
  AddPlaneCases(cases);
  cases.push_back({"RepeatBack", {Any({2, 4})}, {{"multiples", List{2, 2}}}});
  cases.push_back({"SetRange", {Any({2, 3}), Any({2})}, {{"offset", 2}}});
  cases.push_back({"SsmConv", {Any({2, 2, 3}), Any({2, 2})}});
  // Mamba, with two sequences from one state; and Mamba-2, with a group of two heads.
  cases.push_back({"SsmScan",
                   {Any({2, 1, 1, 2}), Any({2, 2, 1, 1}), Any({2, 2, 1}), Any({1, 2}),
                    Any({2, 2, 1, 2}), Any({2, 2, 1, 2}), IntVector({1, 1})}});
  cases.push_back({"SsmScan",
                   {Any({1, 2, 2, 2}), Any({1, 2, 2, 2}), Any({1, 2, 2}), Any({2, 1}),
                    Any({1, 2, 1, 2}), Any({1, 2, 1, 2}), IntVector({0})}});
}

}  // namespace sluice::testing
