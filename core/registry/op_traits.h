// What the passes, the executor, the saver and the reports know of Sluice's own ops, beyond the
// traits that any op may have in its OpSpec.
#pragma once

#include <cstdint>

#include <absl/strings/string_view.h>

#include "core/flow/roles.h"

namespace sluice {

class OpRegistry;

namespace internal {

// What an op has to do with variables, lookup tables and checkpoints.
enum class StateRole : uint8_t {
  kNone,

  kDeclaresReference,  // A reference variable.
  kDeclaresResource,   // A resource variable.
  kReadsWhole,         // It gives a snapshot of a resource variable.
  kReadsPart,
  kIgnoresValue,  // It takes a variable, but neither reads nor writes its elements.
  kAssigns,       // It gives a variable a whole new value.
  kAppliesGradient,
  kUpdates,  // Any other write.

  kDeclaresFixedTable,
  kDeclaresMutableTable,
  kFillsTable,  // It gives a table all of its contents.
  kRemovesKeys,

  kSaves,
  kRestores,
};

// What an op has to do with input pipelines and summaries.
enum class DataRole : uint8_t {
  kNone,
  kTakes,       // It takes elements from an iterator or a queue, and fails at their end.
  kReads,       // It takes elements too, but does not fail at their end.
  kSupplies,    // It starts an iterator anew, or adds to a queue.
  kSummarizes,  // It makes a summary of values, for the caller to write.
  kOther,
};

struct OpTraits {
  bool declares_variable() const {
    return state == StateRole::kDeclaresReference || state == StateRole::kDeclaresResource;
  }
  bool writes_variables() const {
    return state == StateRole::kAssigns || state == StateRole::kAppliesGradient ||
           state == StateRole::kUpdates;
  }
  bool declares_table() const {
    return state == StateRole::kDeclaresFixedTable || state == StateRole::kDeclaresMutableTable;
  }

  FlowRole flow = FlowRole::kNone;
  StateRole state = StateRole::kNone;
  DataRole data = DataRole::kNone;
  // Each output is the value of the input at its place, and the op does nothing else.
  bool is_identity = false;
  // It is there to fail on bad values, so it runs even if nothing takes its result.
  bool is_check = false;
  // Its outputs never share memory with an input that something else holds.
  bool never_aliases = false;
  // A result with as many elements as input 0 has those very elements, in their order.
  bool reshapes_at_equal_size = false;
};

// An op that is not registered has no traits.
OpTraits TraitsOf(const OpRegistry& ops, absl::string_view op);

}  // namespace internal
}  // namespace sluice
