// An op that changes variables comes in two forms. One takes references, and passes the first on;
// the other takes resource handles, and has no output.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include <absl/types/span.h>

#include "core/registry/op_traits.h"
#include "sluice/op.h"

namespace sluice::internal {

struct UpdateOp {
  std::string reference_name = {};  // Empty if there is no such form.
  std::string resource_name = {};
  std::string summary;
  std::vector<std::string> variables;    // Names alone. They are the first inputs.
  std::vector<std::string> inputs = {};  // The rest, in which T is the variables' dtype.
  std::string types = "numeric";         // What T may be.
  std::vector<std::string> attrs = {};
  std::vector<std::string> reference_attrs = {};  // Those that one form alone has.
  std::vector<std::string> resource_attrs = {};
  std::string resource_type_attr = "T";  // What the resource form calls T.
  // Checks the inputs, and returns the shape that the first variable will have.
  std::function<absl::StatusOr<PartialShape>(ShapeContext&)> shape = {};
  std::vector<std::string> on_host = {};
  bool only_replaces = false;  // Whether it sets elements, with no arithmetic.
  StateRole role = StateRole::kUpdates;
};

void AddUpdateOp(OpRegistry& ops, const UpdateOp& op);

// Checks that input `updates` has a row of input `variable` for each element of input `indices`.
absl::Status CheckRowUpdates(const ShapeContext& c, int variable, int indices, int updates);

// Adds the form that suits the first operand, which is `variable`.
Operation AddUpdate(const char* reference_name, const char* resource_name, const Output& variable,
                    absl::Span<const Operand> more_operands);

}  // namespace sluice::internal
