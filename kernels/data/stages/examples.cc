// The dataset that parses batches of tf.train.Example messages: a parallel map of ParseExampleV2.
#include <map>

#include "kernels/data/stages/function_graph.h"
#include "kernels/data/stages/stages.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

// Each feature is one tensor of an element, in the order of the keys.
absl::Status PrepareExampleParser(Dataset& dataset, const Site& site) {
  const Attrs& attrs = dataset.node->attrs;
  const auto keys = [&](const char* name) { return attrs.get<std::vector<std::string>>(name); };
  const auto types = [&](const char* name) { return attrs.get<std::vector<DType>>(name); };
  const std::vector<DType> sparse = types("sparse_types");
  const std::vector<DType> dense = types("Tdense");
  const std::vector<DType> ragged = types("ragged_value_types");
  const std::vector<DType> splits = types("ragged_split_types");
  if (keys("sparse_keys").size() != sparse.size() || keys("dense_keys").size() != dense.size() ||
      keys("ragged_keys").size() != ragged.size() || splits.size() != ragged.size()) {
    return InvalidArgument("its attrs disagree on how many features there are");
  }

  FunctionGraph function(dataset.node->name);
  std::vector<TensorName> inputs = {function.AddArgument(DType::kString)};
  for (const char* name : {"names", "sparse_keys", "dense_keys", "ragged_keys"}) {
    inputs.push_back(function.AddConstant(Tensor::Vector<std::string>(keys(name))));
  }
  for (const Tensor& fallback : dataset.List("dense_defaults")) {
    inputs.push_back(function.AddConstant(fallback));
  }
  const std::string parser = function.Add("ParseExampleV2", std::move(inputs),
                                          {{"Tdense", dense},
                                           {"num_sparse", std::ssize(sparse)},
                                           {"sparse_types", sparse},
                                           {"ragged_value_types", ragged},
                                           {"ragged_split_types", splits},
                                           {"dense_shapes", *attrs.Find("dense_shapes")}});

  std::map<std::string, TensorName> features;
  const auto num_sparse = static_cast<int>(sparse.size());
  for (int i = 0; const std::string& key : keys("sparse_keys")) {
    features[key] = {function.Add(
        "SerializeSparse", {{parser, i}, {parser, num_sparse + i}, {parser, (2 * num_sparse) + i}},
        {{"T", sparse[i]}, {"out_type", DType::kVariant}})};
    ++i;
  }
  int output = 3 * num_sparse;
  for (const std::string& key : keys("dense_keys")) features[key] = {parser, output++};
  for (int i = 0; const std::string& key : keys("ragged_keys")) {
    features[key] = {
        function.Add("RaggedTensorToVariant",
                     {{parser, output + static_cast<int>(ragged.size()) + i}, {parser, output + i}},
                     {{"RAGGED_RANK", 1},
                      {"Tvalues", ragged[i]},
                      {"Tsplits", splits[i]},
                      {"batched_input", false}})};
    ++i;
  }
  for (const auto& [key, tensor] : features) function.AddResult(tensor);
  return std::move(function).AddTo(dataset, site);
}

}  // namespace

const Stage kParseExampleStage = {
    [](const Dataset& dataset) { return kParallelMapStage.open(dataset); }, PrepareExampleParser,
    CountOfInput, /*passes_shards=*/true};

}  // namespace sluice::internal
