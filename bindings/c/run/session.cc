// Sessions over a TF_Graph.
#include <algorithm>
#include <utility>

#include "bindings/c/graph/graph.h"
#include "bindings/c/run/options.h"
#include "bindings/c/run/runner.h"
#include "bindings/c/values/attrs.h"
#include "bindings/c/values/buffer.h"
#include "bindings/c/values/status.h"
#include "bindings/c/values/tensor.h"
#include "core/flow/lower.h"
#include "importers/meta_graph.h"
#include "sluice/graph_io.h"

struct TF_Session {
  // The graph's mutex must be held.
  absl::Status TakeNewNodes() {
    if (num_nodes == graph->size()) return absl::OkStatus();
    SLUICE_ASSIGN_OR_RETURN(sluice::Graph more, graph->From(num_nodes));
    SLUICE_RETURN_IF_ERROR(runner.Extend(std::move(more)));
    num_nodes = graph->size();
    return absl::OkStatus();
  }

  std::shared_ptr<TF_Graph> graph;
  sluice::c_api::Runner runner;
  // The graph's mutex guards these two.
  size_t num_nodes = 0;  // That the runner has.
  bool is_closed = false;
};

namespace sluice::c_api {
namespace {

absl::StatusOr<std::vector<std::string>> NamesOf(const TF_Graph& graph, const TF_Output* outputs,
                                                 int count) {
  std::vector<std::string> names;
  for (int i = 0; i < count; ++i) {
    SLUICE_ASSIGN_OR_RETURN(const TensorName name, graph.NameOf(outputs[i]));
    names.push_back(name.ToString());
  }
  return names;
}

absl::StatusOr<std::chrono::milliseconds> TimeoutIn(const TF_Buffer* run_options) {
  if (run_options == nullptr) return std::chrono::milliseconds(0);
  SLUICE_ASSIGN_OR_RETURN(const auto options,
                          Parse<proto::RunOptions>(run_options->data, run_options->length));
  return std::chrono::milliseconds(options.timeout_in_ms());
}

absl::Status HandOut(std::vector<Tensor> values, TF_Tensor** out) {
  std::vector<std::unique_ptr<TF_Tensor>> tensors;
  for (Tensor& value : values) {
    SLUICE_ASSIGN_OR_RETURN(TF_Tensor tensor, ToWritable(std::move(value)));
    tensors.push_back(std::make_unique<TF_Tensor>(std::move(tensor)));
  }
  for (std::unique_ptr<TF_Tensor>& tensor : tensors) *out++ = tensor.release();
  return absl::OkStatus();
}

// No value if it depends on a feed or on state.
absl::StatusOr<Tensor> EvaluateIfConstant(const TF_Graph& graph, TF_Output output) {
  SLUICE_ASSIGN_OR_RETURN(const TensorName name, graph.NameOf(output));
  if (const auto& known = output.oper->typed.outputs[output.index].value) return *known;
  SLUICE_ASSIGN_OR_RETURN(Graph all, graph.From(0));
  all = internal::Lower(std::move(all), GlobalOps(), internal::Loops::kLower);
  SLUICE_ASSIGN_OR_RETURN(const auto needed, internal::Prune(all, {*all.IndexOf(name.node)}));
  for (const internal::LinkedNode& linked : needed) {
    const internal::OpDef* const op = GlobalOps().Find(all.nodes()[linked.index].op);
    if (op == nullptr || op->is_stateful || op->name.starts_with("Placeholder")) return Tensor();
  }
  SLUICE_ASSIGN_OR_RETURN(const Session session,
                          Session::Create(std::move(all), {.threads = 1, .clear_devices = true}));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Tensor> values, session.Run({}, {name.ToString()}));
  return values.front();
}

}  // namespace

extern "C" {

TF_Session* TF_NewSession(TF_Graph* graph, const TF_SessionOptions* options, TF_Status* status) {
  return ReportNew<TF_Session>(status, [&]() -> absl::StatusOr<TF_Session> {
    SLUICE_ASSIGN_OR_RETURN(const SessionOptions own, FromC(*options));
    SLUICE_ASSIGN_OR_RETURN(Runner runner, Runner::Start({}, own));
    return TF_Session{graph->self.lock(), std::move(runner)};
  });
}

TF_Session* TF_LoadSessionFromSavedModel(const TF_SessionOptions* options,
                                         const TF_Buffer* run_options, const char* folder,
                                         const char* const* tags, int num_tags, TF_Graph* graph,
                                         TF_Buffer* meta_graph_def, TF_Status* status) {
  return ReportNew<TF_Session>(status, [&]() -> absl::StatusOr<TF_Session> {
    SLUICE_RETURN_IF_ERROR(TimeoutIn(run_options));
    SLUICE_ASSIGN_OR_RETURN(const SessionOptions own, FromC(*options));
    SLUICE_ASSIGN_OR_RETURN(Graph model,
                            LoadGraph(folder, {.tags = ListOf<std::string>(tags, num_tags)}));
    SLUICE_ASSIGN_OR_RETURN(Runner runner, Runner::Start(model, own));
    if (meta_graph_def != nullptr) {
      SLUICE_RETURN_IF_ERROR(Serialize(internal::EncodeMetaGraph(model), *meta_graph_def));
    }
    const std::scoped_lock lock(graph->mutex);
    TF_Session session = {graph->self.lock(), std::move(runner)};
    SLUICE_RETURN_IF_ERROR(session.TakeNewNodes());
    SLUICE_RETURN_IF_ERROR(graph->Add(std::move(model), TF_Graph::Faults::kLeaveToRuns));
    session.num_nodes = graph->size();
    return session;
  });
}

void TF_CloseSession(TF_Session* session, TF_Status* status) {
  const std::scoped_lock lock(session->graph->mutex);
  session->is_closed = true;
  session->runner.Cancel();
  status->Set(absl::OkStatus());
}

void TF_DeleteSession(TF_Session* session, TF_Status* status) {
  delete session;
  status->Set(absl::OkStatus());
}

void TF_ExtendSession(TF_Session* session, TF_Status* status) {
  const std::scoped_lock lock(session->graph->mutex);
  Report(status, [&] { return session->TakeNewNodes(); });
}

void TF_SessionRun(TF_Session* session, const TF_Buffer* run_options, const TF_Output* inputs,
                   TF_Tensor* const* input_values, int num_inputs, const TF_Output* outputs,
                   TF_Tensor** output_values, int num_outputs, const TF_Operation* const* targets,
                   int num_targets, TF_Buffer* /*run_metadata*/, TF_Status* status) {
  std::fill_n(output_values, num_outputs, nullptr);
  Report(status, [&]() -> absl::Status {
    SLUICE_ASSIGN_OR_RETURN(const std::chrono::milliseconds timeout, TimeoutIn(run_options));
    internal::Request request;
    {
      const TF_Graph& graph = *session->graph;
      const std::scoped_lock lock(graph.mutex);
      if (session->is_closed) return absl::CancelledError("the session has been closed");
      SLUICE_RETURN_IF_ERROR(session->TakeNewNodes());
      SLUICE_ASSIGN_OR_RETURN(request.feeds, NamesOf(graph, inputs, num_inputs));
      SLUICE_ASSIGN_OR_RETURN(request.fetches, NamesOf(graph, outputs, num_outputs));
      for (int i = 0; i < num_targets; ++i) {
        SLUICE_RETURN_IF_ERROR(graph.Check(targets[i]));
        request.targets.push_back(targets[i]->node.name);
      }
    }
    if (request.fetches.empty() && request.targets.empty()) {
      return InvalidArgument("the run has no output and no target");
    }
    std::vector<Tensor> feeds;
    for (int i = 0; i < num_inputs; ++i) {
      SLUICE_ASSIGN_OR_RETURN(feeds.emplace_back(), FromC(input_values[i], Use::kBorrow));
    }
    SLUICE_ASSIGN_OR_RETURN(std::vector<Tensor> fetches,
                            session->runner.Run(request, feeds, timeout));
    return HandOut(std::move(fetches), output_values);
  });
}

TF_DeviceList* TF_SessionListDevices(TF_Session* session, TF_Status* status) {
  return ReportNew<TF_DeviceList>(status, [&] { return session->runner.devices(); });
}

unsigned char TF_TryEvaluateConstant(TF_Graph* graph, TF_Output output, TF_Tensor** result,
                                     TF_Status* status) {
  *result = nullptr;
  Report(status, [&]() -> absl::Status {
    const std::scoped_lock lock(graph->mutex);
    SLUICE_ASSIGN_OR_RETURN(const Tensor value, EvaluateIfConstant(*graph, output));
    return value.has_value() ? HandOut({value}, result) : absl::OkStatus();
  });
  return *result != nullptr ? 1 : 0;
}

}  // extern "C"
}  // namespace sluice::c_api
