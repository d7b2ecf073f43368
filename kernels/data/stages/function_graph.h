// The function of a dataset that parses its records with the ops which do that in a graph.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include <absl/strings/str_cat.h>

#include "kernels/data/dataset.h"
#include "sluice/status.h"

namespace sluice::internal {

class FunctionGraph {
 public:
  explicit FunctionGraph(std::string scope) : scope_(std::move(scope)) {}

  // Returns the node's name.
  std::string Add(const char* op, std::vector<TensorName> inputs, Attrs attrs) {
    std::string name = absl::StrCat(scope_, "/", graph_.nodes().size());
    graph_.AddNode({name, op, std::move(inputs), {}, "", std::move(attrs)}).IgnoreError();
    return name;
  }
  TensorName AddConstant(const Tensor& value) {
    return {Add("Const", {}, {{"dtype", value.dtype()}, {"value", value}})};
  }
  TensorName AddArgument(DType dtype) {
    return {request_.feeds.emplace_back(
        Add("Placeholder", {}, {{"dtype", dtype}, {"shape", PartialShape::Unknown()}}))};
  }
  void AddResult(const TensorName& tensor) { request_.fetches.push_back(tensor.ToString()); }

  absl::Status AddTo(Dataset& dataset, const Site& site) && {
    SLUICE_ASSIGN_OR_RETURN(dataset.functions.emplace_back().callable,
                            site.services.Compile(std::move(graph_), request_, site.device));
    return absl::OkStatus();
  }

 private:
  std::string scope_;
  Graph graph_;
  Request request_;
};

}  // namespace sluice::internal
