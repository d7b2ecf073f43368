#include "core/registry/left_out.h"

#include <algorithm>
#include <initializer_list>

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

namespace sluice::internal {
namespace {

std::string LeavingOut(const char* what, const char* remedy) {
  return absl::StrCat("Sluice leaves out ", what, " on purpose. ", remedy);
}

}  // namespace

std::string WhyLeftOut(absl::string_view op) {
  const auto has = [&](std::initializer_list<const char*> parts) {
    return std::ranges::any_of(parts,
                               [&](const char* part) { return absl::StrContains(op, part); });
  };
  if (has({"SparseMatrix"})) {
    return LeavingOut("CSR matrices", "Use tf.sparse in their place.");
  }
  if (has({"TPU", "Infeed", "Outfeed", "CrossReplicaSum", "XlaSparse"})) {
    return LeavingOut("TPU ops", "Export the model for a CPU.");
  }
  if (has({"Xla"})) {
    return LeavingOut("XLA programs", "Export the model as TensorFlow's own ops.");
  }
  if (has({"PyFunc", "GeneratorDataset"})) {
    return LeavingOut("Python callbacks", "Write the function with TensorFlow's ops.");
  }
  return "";
}

std::string WhyLeftOut(DType dtype) {
  if (!DTypeName(dtype).starts_with("float8")) return "";
  return LeavingOut("float8", "Export the model in float16 or bfloat16.");
}

}  // namespace sluice::internal
