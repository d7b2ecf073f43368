// A graph as C sees it: operations that are checked as they come, and know their neighbours.
#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "core/typed/typed_graph.h"
#include "core/wire/function.h"
#include "sluice/graph.h"
#include "tensorflow/c/c_api.h"

struct TF_Operation {
  // Whether Sluice knows its op and dtypes. If not, it is an error only for a run that needs it.
  bool is_bound() const { return typed.op != nullptr; }

  TF_Graph* graph;
  int id;                      // Its position in the graph.
  sluice::Node node;           // With the defaults of its attrs.
  std::string remainder = {};  // The fields of its NodeDef that a Node does not have.
  sluice::internal::TypedNode typed = {};

  std::vector<TF_Output> inputs = {};
  std::vector<TF_Operation*> control_inputs = {};
  std::vector<std::vector<TF_Input>> consumers = {};  // Of each output.
  std::vector<TF_Operation*> control_outputs = {};
};

// It only grows. Each C function holds `mutex` while it uses the rest.
struct TF_Graph {
 public:
  // What becomes of a new node that is at fault.
  enum class Faults : uint8_t {
    kRefuse,
    kLeaveToRuns,  // For a SavedModel, of which much is for other signatures, or for training.
  };

  // Adds the functions of `more`, and its nodes, each after its inputs. Those may be in either
  // graph. After an error, nothing has been added.
  absl::Status Add(sluice::Graph more, Faults faults = Faults::kRefuse);
  // The nodes from position `first` on, with all functions.
  absl::StatusOr<sluice::Graph> From(size_t first) const;

  size_t size() const { return operations_.size(); }
  TF_Operation& operator[](size_t id) { return operations_[id]; }
  const TF_Operation& operator[](size_t id) const { return operations_[id]; }
  // Null if there is none.
  TF_Operation* Find(absl::string_view name) const;
  // Whether a node has this name, or is under it.
  bool IsTaken(absl::string_view name) const {
    return Find(name) != nullptr || scopes_.contains(name);
  }
  // `name`, or the first of "name_1", "name_2" and so on that is not taken.
  std::string FreeName(const std::string& name) const;

  // These fail for what is null, of another graph, or not there.
  absl::Status Check(const TF_Operation* operation) const;
  absl::StatusOr<sluice::TensorName> NameOf(TF_Output output) const;

  const sluice::internal::FunctionLibrary& functions() const { return functions_; }

  mutable std::mutex mutex;
  std::shared_ptr<TF_Graph> callers_share;  // Until TF_DeleteGraph. Each session has one too.
  std::weak_ptr<TF_Graph> self;
  sluice::proto::VersionDef versions;
  // For the condition of a loop, what TF_NewWhile has made. TF_WhileParams has no room for it.
  std::shared_ptr<const void> loop;

 private:
  absl::Status Append(sluice::Graph more, Faults faults);
  absl::Status LookUpInputs(TF_Operation& operation) const;
  absl::Status Infer(TF_Operation& operation) const;
  void Commit(TF_Operation& operation);

  std::deque<TF_Operation> operations_;
  absl::flat_hash_map<absl::string_view, TF_Operation*> by_name_;
  absl::flat_hash_set<std::string> scopes_;
  sluice::internal::FunctionLibrary functions_;
};

namespace sluice::c_api {

inline DType DTypeOf(TF_Output output) {
  return output.oper->typed.output_ports[output.index].dtype;
}

// Whether an input could name a node of this name.
absl::Status CheckNodeName(const std::string& name);

// Adds to `library`, unless another function has that name.
absl::Status AddFunction(const std::shared_ptr<const internal::Function>& function,
                         internal::FunctionLibrary& library);

}  // namespace sluice::c_api
