// Loops. The caller's two graphs become functions, and the loop is one While node.
#include <memory>
#include <mutex>
#include <utility>

#include <absl/strings/str_cat.h>

#include "bindings/c/graph/function.h"
#include "bindings/c/graph/graph.h"
#include "bindings/c/values/attrs.h"
#include "bindings/c/values/status.h"
#include "core/graph/graph_access.h"

namespace sluice::c_api {
namespace {

using OwnedGraph = std::unique_ptr<TF_Graph, decltype(&TF_DeleteGraph)>;

// The condition or the body, while the caller builds it.
struct LoopPart {
  // Adds a placeholder for each of the loop's values, and the functions that it may call.
  absl::Status Start(const TF_Graph& outer, absl::Span<const TF_Output> values, const char* name) {
    Graph start;
    internal::GraphAccess::Functions(start) = outer.functions();
    for (const TF_Output value : values) {
      SLUICE_RETURN_IF_ERROR(outer.NameOf(value));
      SLUICE_RETURN_IF_ERROR(start.AddNode({.name = absl::StrCat(name, start.nodes().size()),
                                            .op = "Placeholder",
                                            .attrs = {{"dtype", DTypeOf(value)}}}));
    }
    SLUICE_RETURN_IF_ERROR(graph->Add(std::move(start)));
    for (size_t id = 0; id < values.size(); ++id) inputs.push_back({&(*graph)[id], 0});
    return absl::OkStatus();
  }

  absl::StatusOr<internal::FunctionAttr> Finish(const std::string& name,
                                                std::vector<TF_Output> results,
                                                internal::FunctionLibrary& library) const {
    SLUICE_ASSIGN_OR_RETURN(auto def, MakeFunction(*graph, {name, inputs, std::move(results)}));
    for (const auto& [callee, function] : graph->functions()) {
      SLUICE_RETURN_IF_ERROR(AddFunction(function, library));
    }
    SLUICE_RETURN_IF_ERROR(
        AddFunction(std::make_shared<internal::Function>(std::move(def)), library));
    return internal::FunctionAttr{name};
  }

  OwnedGraph graph = {TF_NewGraph(), TF_DeleteGraph};
  std::vector<TF_Output> inputs;
};

struct Loop {
  absl::Status Finish(const TF_WhileParams& params, TF_Output* outputs) const {
    if (params.name == nullptr) return InvalidArgument("the loop has no name");
    const std::scoped_lock lock(outer->mutex);
    Node node = {.name = outer->FreeName(params.name), .op = "While"};
    SLUICE_RETURN_IF_ERROR(CheckNodeName(node.name));
    SLUICE_RETURN_IF_ERROR(cond.graph->NameOf(params.cond_output));
    if (DTypeOf(params.cond_output) != DType::kBool) {
      return InvalidArgument("the loop's condition is %s, but must be bool",
                             DTypeOf(params.cond_output));
    }
    std::vector<DType> dtypes;
    for (size_t i = 0; i < first_values.size(); ++i) {
      SLUICE_ASSIGN_OR_RETURN(node.inputs.emplace_back(), outer->NameOf(first_values[i]));
      SLUICE_RETURN_IF_ERROR(body.graph->NameOf(body_outputs[i]));
      if (DTypeOf(body_outputs[i]) != dtypes.emplace_back(DTypeOf(first_values[i]))) {
        return InvalidArgument("the loop's value %d starts as %s, but its body gives %s", i,
                               dtypes[i], DTypeOf(body_outputs[i]));
      }
    }
    Graph more;
    internal::FunctionLibrary& library = internal::GraphAccess::Functions(more);
    const std::string stem = absl::StrCat("loop_", outer->size());
    SLUICE_ASSIGN_OR_RETURN(auto test, cond.Finish(stem + "_cond", {params.cond_output}, library));
    SLUICE_ASSIGN_OR_RETURN(auto step, body.Finish(stem + "_body", body_outputs, library));
    node.attrs = {{"T", dtypes}, {"cond", std::move(test)}, {"body", std::move(step)}};
    SLUICE_RETURN_IF_ERROR(more.AddNode(std::move(node)));
    SLUICE_RETURN_IF_ERROR(outer->Add(std::move(more)));
    for (int i = 0; i < params.ninputs; ++i) outputs[i] = {&(*outer)[outer->size() - 1], i};
    return absl::OkStatus();
  }

  TF_Graph* outer;
  std::vector<TF_Output> first_values;
  LoopPart cond = {};
  LoopPart body = {};
  std::vector<TF_Output> body_outputs = std::vector<TF_Output>(first_values.size(), {nullptr, -1});
};

// Null for the parameters of a TF_NewWhile that has failed.
std::shared_ptr<const Loop> TakeLoop(const TF_WhileParams& params) {
  if (params.cond_graph == nullptr) return nullptr;
  return std::static_pointer_cast<const Loop>(std::exchange(params.cond_graph->loop, nullptr));
}

}  // namespace

extern "C" {

TF_WhileParams TF_NewWhile(TF_Graph* graph, TF_Output* inputs, int count, TF_Status* status) {
  const auto loop = std::make_shared<Loop>(Loop{graph, ListOf<TF_Output>(inputs, count)});
  Report(status, [&]() -> absl::Status {
    if (count < 1) return InvalidArgument("a loop needs at least one input");
    const std::scoped_lock lock(graph->mutex);
    SLUICE_RETURN_IF_ERROR(loop->cond.Start(*graph, loop->first_values, "cond_input"));
    return loop->body.Start(*graph, loop->first_values, "body_input");
  });
  if (TF_GetCode(status) != TF_OK)
    return {0, nullptr, nullptr, {}, nullptr, nullptr, nullptr, nullptr};
  loop->cond.graph->loop = loop;
  return {.ninputs = count,
          .cond_graph = loop->cond.graph.get(),
          .cond_inputs = loop->cond.inputs.data(),
          .cond_output = {nullptr, -1},
          .body_graph = loop->body.graph.get(),
          .body_inputs = loop->body.inputs.data(),
          .body_outputs = loop->body_outputs.data(),
          .name = nullptr};
}

void TF_FinishWhile(const TF_WhileParams* params, TF_Status* status, TF_Output* outputs) {
  Report(status, [&] {
    const std::shared_ptr<const Loop> loop = TakeLoop(*params);
    if (loop == nullptr) return InvalidArgument("the parameters are not from TF_NewWhile");
    return loop->Finish(*params, outputs);
  });
}

void TF_AbortWhile(const TF_WhileParams* params) { TakeLoop(*params); }

}  // extern "C"
}  // namespace sluice::c_api
