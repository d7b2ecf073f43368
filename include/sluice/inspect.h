// What is in a model, and what is wrong with it. See docs/inspecting.md.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <absl/status/statusor.h>

#include "sluice/graph.h"
#include "sluice/graph_io.h"
#include "sluice/shape.h"
#include "sluice/status.h"

namespace sluice {
namespace internal {
struct Inspected;
}  // namespace internal

class OpRegistry;

struct Summary {
  struct Entry {
    std::string name;
    DType dtype;  // kInvalid if it is not known.
    PartialShape shape;
  };

  // Those of the signatures, or else the likely ones.
  std::vector<Entry> inputs;
  std::vector<Entry> outputs;
  // Of the trainable variables. In a graph with no variables, of the arrays of constant floats.
  int64_t parameter_count = 0;
  int64_t parameter_bytes = 0;
  // Of computing the outputs once, for a batch of 1 where the batch is open.
  double flops = 0;
  bool flops_are_lower_bound = false;  // There are loops, unknown sizes or unknown ops.
  std::map<std::string, int64_t> functions_by_op;
  std::vector<std::string> missing_ops;
  std::string run_command;  // Empty for a SameDiff listing.
};

// One cause of trouble.
struct Finding {
  bool is_error = false;  // Otherwise it is a warning.
  std::string rule;
  std::string title;
  std::string detail = {};
  std::vector<std::string> nodes = {};
  std::string remedy = {};
};

struct InspectOptions {
  std::vector<std::string> losses = {};   // Tensors. They take the place of the model's own.
  std::vector<std::string> outputs = {};  // Tensors that are wanted, besides the signatures'.
  LoadOptions load = {};
  const OpRegistry* ops = nullptr;  // If null, the global one. It must outlive the inspection.
};

// It looks inside function calls, and takes graphs that could not run.
class Inspection {
 public:
  // Both fail if the options name a tensor that is not there.
  static absl::StatusOr<Inspection> Of(const Graph& graph, const InspectOptions& options = {});
  // Takes what LoadGraph does, and SameDiff listings.
  static absl::StatusOr<Inspection> Load(const std::filesystem::path& path,
                                         const InspectOptions& options = {});

  Summary Summarize() const;
  std::vector<Finding> Lint() const;  // The worst first.

  // What `sluice summary` and `sluice lint` print.
  struct Form {
    bool json = false;
    bool full = false;
  };
  std::string PrintSummary(const Form& form) const;
  std::string PrintLint(const Form& form) const;

 private:
  explicit Inspection(std::shared_ptr<const internal::Inspected> model)
      : model_(std::move(model)) {}

  std::shared_ptr<const internal::Inspected> model_;
};

}  // namespace sluice
