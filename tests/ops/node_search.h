// Finding attrs and inputs on which an op runs, from its signature and its complaints alone.
#pragma once

#include <map>
#include <random>
#include <vector>

#include "core/state/variable_store.h"
#include "core/typed/typed_graph.h"
#include "tests/test_kit.h"

namespace sluice::testing {

// One call of a kernel that succeeded.
struct Call {
  internal::TypedNode node;
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
  bool output_shares_memory = false;  // With an input, as the kernel gave it.
};

// What the search would take too long to stumble on. An input with no value is left to it.
struct Hint {
  Attrs attrs = {};
  std::vector<Tensor> inputs = {};
};

using HintMap = std::map<std::string, Hint>;
void AddGeneratorHints(HintMap& hints);
void AddImageHints(HintMap& hints);
void AddRaggedHints(HintMap& hints);
void AddRecordHints(HintMap& hints);
void AddRecurrentHints(HintMap& hints);
void AddSparseHints(HintMap& hints);

// The handle of a new variable.
Tensor VariableWith(const Tensor& value);

Hint HintFor(const std::string& op);
// In an order in which the search has the handles that each needs.
std::vector<const internal::OpDef*> SearchableOps();

class NodeSearch {
 public:
  explicit NodeSearch(int seed) : random_(seed) {}

  // Enough for any op with a fitting hint, and few enough to tell soon of one without.
  static constexpr int kManyStarts = 2'000;

  // It draws at random, and then draws again whatever the last error speaks of.
  absl::StatusOr<Call> Find(const internal::OpDef& op, const Hint& hint, int most_starts);
  // Sets the outputs.
  absl::Status Run(Call& call);

 private:
  int Below(size_t limit) { return static_cast<int>(random_() % limit); }
  template <typename T>
  T OneOf(const std::vector<T>& choices) {
    return choices[Below(choices.size())];
  }

  AttrValue DrawAttr(const internal::AttrDef& def);
  Shape DrawShape();
  Tensor DrawInput(const internal::Port& port);
  absl::StatusOr<Call> Try(internal::TypedNode node, const Hint& hint);

  std::mt19937 random_;
  Dims base_;                    // The inputs of one try have shapes that are related to this.
  std::vector<Tensor> handles_;  // That earlier calls gave.
  internal::VariableStore variables_{internal::ReadableFiles()};
  int num_nodes_ = 0;
};

}  // namespace sluice::testing
