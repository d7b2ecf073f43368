// A dataset is a value: a recipe for a series of elements, which each iterator follows anew.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "core/state/kernel_services.h"
#include "core/state/readable_files.h"
#include "core/tensor/resource.h"
#include "kernels/data/tuples.h"

namespace sluice::internal {

class Iterator;
struct Dataset;
using DatasetPtr = std::shared_ptr<const Dataset>;

// TensorFlow's numbers for a count of elements that is no count.
inline constexpr int64_t kEndless = -1;
inline constexpr int64_t kUnknownCount = -2;

// A function of the graph, with the tensors that it has captured.
struct BoundFunction {
  absl::StatusOr<Tuple> operator()(const Tuple& arguments, const Tuple& more = {}) const;

  CallablePtr callable;
  Tuple captured;
};

// What is the same for all datasets that one node makes.
struct DatasetNode {
  std::string name;
  std::string op;
  Attrs attrs;
  std::vector<std::string> argument_names;  // For each input, from the op's signature.
  ReadableFiles files;
  std::shared_ptr<Background> background;
};

// What changes from one iterator of a dataset to the next. Safe to use from many threads.
class DatasetState : public Resource {
 public:
  virtual void Keep(Archive& archive) = 0;
};

// The session and the device that a dataset is being made on.
struct Site {
  KernelServices& services;
  const ThreadPool& device;
};

// One kind of dataset. An op stands for one stage, or for a few in a row.
struct Stage {
  std::unique_ptr<Iterator> (*open)(const Dataset&);
  // Checks the arguments of a new dataset, and adds what follows from them.
  absl::Status (*prepare)(Dataset&, const Site&) = nullptr;
  // From the counts of the inputs. Without it, the count is unknown.
  int64_t (*count)(const Dataset&, absl::Span<const int64_t> inputs) = nullptr;
  // Whether shards of its input that are equally long give shards of it that are.
  bool passes_shards = false;
};

// The versions of an op differ in which arguments they have, so those are found by name.
struct Dataset final : Resource {
  // The one that a variant holds.
  static absl::StatusOr<DatasetPtr> In(const Tensor& variant);

  // All tensors of an argument.
  absl::Span<const Tensor> List(absl::string_view name) const;
  // It has no value if the op lacks the argument.
  Tensor Argument(absl::string_view name) const;
  int64_t Integer(absl::string_view name, int64_t otherwise = 0) const;
  bool Flag(absl::string_view name) const { return Argument(name).scalar<bool>(); }
  std::string Text(absl::string_view name) const { return Argument(name).scalar<std::string>(); }
  absl::Status RequireAtLeast(absl::string_view name, int64_t least) const;

  const DatasetPtr& input() const { return inputs.front(); }
  const BoundFunction& function() const { return functions.front(); }

  // An error of its own, with its node's name.
  absl::Status Blamed(const absl::Status& error) const;

  const Stage* stage = nullptr;
  std::shared_ptr<const DatasetNode> node;  // Null for a window.
  Tuple arguments;
  std::vector<DatasetPtr> inputs;
  std::vector<BoundFunction> functions;  // In the order of the op's attrs.
  std::shared_ptr<DatasetState> state;
  int64_t list_width = 0;  // For kListStage: how many of the arguments make an element.
  int depth = 0;           // How many inputs lie below it in a row.
};

// A dataset whose elements are these tensors, `width` at a time.
std::shared_ptr<Dataset> ListDatasetOf(Tuple tensors, int64_t width);

// `dataset` and all below it, each once, and after its inputs.
std::vector<const Dataset*> DatasetsWithin(const Dataset& dataset);

int64_t CountElements(const Dataset& dataset);
// Equal for datasets of the same ops and arguments.
uint64_t FingerprintOf(const Dataset& dataset);
// Makes the seeded random ops of its functions start again.
void RewindFunctions(const Dataset& dataset);

// The part of the elements that is this replica's. The parts are equally long, and are cut as early
// as that allows, so that replicas do not repeat one another's work.
DatasetPtr ShardFor(Replica replica, const DatasetPtr& dataset);

}  // namespace sluice::internal
