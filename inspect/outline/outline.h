// A model as summary and lint see it: tensors, and the nodes between them. Graphs and SameDiff
// listings both have this form, which holds what a TypedGraph would refuse: unknown ops, inputs
// that name nothing, cycles, and types and shapes that do not agree.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/string_view.h>
#include <absl/types/span.h>

#include "core/registry/op_def.h"
#include "importers/samediff/listing.h"
#include "sluice/graph.h"

namespace sluice::internal {

// Positions among the tensors, or among the nodes, of an Outline.
using Ids = std::vector<int>;

struct Outline {
  struct Value {
    std::string name;
    bool is_defined = true;  // False for a name that is only referred to.
    TensorKind kind = TensorKind::kUnknown;
    DType dtype = DType::kInvalid;  // For the handle of a variable, that of the variable.
    PartialShape shape = PartialShape::Unknown();
    bool is_trainable = false;
    Ids producers = {};  // Only a faulty listing has more than one.
    Ids readers = {};    // Each once.
  };

  struct Node {
    bool is_shape_only() const { return def != nullptr && def->is_shape_only; }

    std::string name;
    std::string op;              // As the file has it.
    std::string meaning;         // The same, or for a listing its counterpart.
    const OpDef* def = nullptr;  // Null if Sluice lacks it.
    std::string lack = {};       // A sentence, if Sluice has the op but not this use of it.
    OpTraits traits = {};        // Guessed from the name, if Sluice lacks it.
    Attrs attrs = {};
    Ids inputs = {};
    Ids outputs = {};
    Ids after = {};              // Nodes.
    bool is_function = true;     // False if it declares a variable, a constant or a placeholder.
    bool is_inlined = false;     // From the body of a call or a loop.
    bool is_waited_for = false;  // By a control edge.

    Ids reads = {};  // Variables.
    Ids writes = {};
    bool is_conditional = false;  // It gets a variable through a Switch.
    bool is_gradient = false;     // It computes a gradient, or uses one.
    bool is_upkeep = false;       // The same, or it saves, restores or logs.
  };

  // Why a node cannot run.
  struct Fault {
    enum Kind : uint8_t { kImport, kDType, kShape, kOther };
    Kind kind;
    int node;
    std::string message;
    int input = -1;  // The tensor of a kDType.
  };

  // A signature.
  struct Entrance {
    std::string name;
    Ids inputs = {};
    Ids outputs = {};
    Ids targets = {};  // Nodes that it names as outputs, but which have none.
  };

  std::optional<int> Find(absl::string_view tensor) const;
  // Adds one that is not defined, if there is none.
  int FindOrMention(const std::string& tensor);
  void AddInput(int node, int value);
  // The nodes that must run before this one, in its own iteration of a loop.
  Ids DependenciesOf(int node) const;
  bool HasImportFaults() const;
  // Fills `order`, once all edges are there.
  void Sort();

  std::vector<Value> values;
  absl::flat_hash_map<std::string, int> value_named;
  std::vector<Node> nodes;
  Ids order;  // Each node after its inputs. It lacks those in or after a cycle that is no loop.
  std::vector<Fault> faults;

  std::vector<Entrance> signatures;
  Ids initializers;  // The nodes that a session of the model runs first.
  Ids outputs;       // Those that the model or the user has named.
  Ids losses;
  bool losses_are_guessed = false;
  std::optional<Listing> listing;  // Its rows are the first values, and the nodes.
};

// With a `batch`, that is the first size of each placeholder that leaves it open.
Outline OutlineOf(const Graph& graph, const OpRegistry& ops, Dim batch = kUnknownDim);
Outline OutlineOf(Listing listing, const OpRegistry& ops);

// What a walk has come to.
struct Reach {
  std::vector<bool> values;
  std::vector<bool> nodes;
};
// Whether a walk goes on past a tensor that it has come to. With none, it always does.
using Passable = std::function<bool(int value)>;

// Along data edges. Both include the tensors that they start from.
Reach Upstream(const Outline& outline, const Ids& values, const Passable& passable = {});
Reach Downstream(const Outline& outline, const Ids& values, const Passable& passable = {});
// All that would run for these tensors and nodes.
Reach Needed(const Outline& outline, const Ids& values, const Ids& nodes = {},
             const Passable& passable = {});

Ids ValuesWhere(const Outline& outline, const std::function<bool(int value)>& holds);
Ids NodesWhere(const Outline& outline, const std::function<bool(int node)>& holds);
std::vector<std::string> ValueNames(const Outline& outline, const Ids& values);
std::vector<std::string> NodeNames(const Outline& outline, const Ids& nodes);

// Tensors of unknown shape count for nothing, and a sum that overflows stays at the most.
struct Amount {
  int64_t elements = 0;
  int64_t bytes = 0;
};
Amount AmountOf(const Outline& outline, const Ids& values);

}  // namespace sluice::internal
