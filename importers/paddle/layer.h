// What the lowering of a layer is written with.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_format.h>

#include "core/geometry/axes.h"
#include "core/graph/annotations.h"
#include "core/words.h"
#include "importers/paddle/batch.h"
#include "ops/builder_rules.h"
#include "proto/sluice_paddle.pb.h"
#include "sluice/ops.h"
#include "sluice/status.h"

namespace sluice::internal::paddle {

namespace schema = proto::paddle;

// What the layers of one config share.
struct Network {
  GraphBuilder graph;
  Output is_training;
  absl::flat_hash_map<std::string, absl::StatusOr<Output>> parameters;
  absl::flat_hash_map<std::string, Batch> layers;  // Those so far.
  // For each layer that is read as ids, a layer that does so.
  absl::flat_hash_map<std::string, std::string> id_readers;
  std::vector<Operation> statistics_updates;
};

// A size from a config. One that no tensor can have stays so.
inline Dim ToDim(uint64_t size) { return static_cast<Dim>(std::min<uint64_t>(size, INT64_MAX)); }
Dim ProductOf(const Dims& sizes);

inline Dim WidthOf(const Output& x) { return x.shape().dim(1); }

using Activation = Output (*)(const Output& x);

// One layer while it is lowered. As the builder does, it notes a fault and goes on: what it returns
// after one is not valid, but safe to use.
class Layer {
 public:
  Layer(const schema::LayerConfig& config, Network& network);

  const schema::LayerConfig& config() const { return config_; }
  Network& network() { return network_; }
  const GraphBuilder& graph() const { return network_.graph; }
  Dim size() const { return ToDim(config_.size()); }

  // Returns `condition`. Only the first fault is kept, since the others may follow from it.
  template <typename... Args>
  bool Require(bool condition, const absl::FormatSpec<Args...>& fault, const Args&... args) {
    if (!condition && faults_.empty()) faults_.push_back(absl::StrFormat(fault, args...));
    return condition;
  }
  // Notes that Sluice has no such `kind` of thing. Each of these is kept.
  void Lack(absl::string_view kind, absl::string_view name);
  const std::vector<std::string>& faults() const { return faults_; }

  int num_inputs() const { return config_.inputs_size(); }
  const schema::LayerInputConfig& input(int index) const { return config_.inputs(index); }

  // These fail a run in which the input has not as many rows as the first: ops would broadcast it.
  Output Floats(int index);
  Output Floats(int index, Dim size);
  Output Ids(int index);
  // For an input that has a number of rows of its own.
  Output FloatsOfAnyLength(int index);

  const Layout& InputLayout(int index) { return Source(index).layout; }
  // The starts or the sub_starts of an input, which must have them.
  Output Starts(int index, bool nested = false);
  // The same, checked against the input's number of rows.
  Runs Sequences(int index, bool nested = false);

  // That of the first input, until it is set.
  const Layout& layout() const { return layout_; }
  void set_layout(Layout layout) { layout_ = std::move(layout); }

  // The values of an input's parameter in this shape, whatever its own.
  Output Parameter(int index, const Dims& shape);
  // The same, but a parameter that is a matrix must be one of this shape.
  Output Matrix(int index, Dim rows, Dim columns);
  // As it is declared.
  Output Variable(const std::string& name);

  // A layer that takes its bias or its activation applies it itself. Without a bias, it gets a
  // vector that is not valid.
  Output TakeBias(Dim size);
  Activation TakeActivation();
  Activation FindActivation(const std::string& name);

  // Takes the layer's sum through what is left of bias, activation and dropout.
  Output Finish(Output sum);

  // What multiplies the gradient, but not the value.
  double gradient_scale = 1;

 private:
  const Batch& Source(int index);
  Output WithRowsOfFirst(int index, const Output& values);
  Output InShape(const std::string& parameter, const Dims& shape);
  Output Biased(const Output& x);
  Output Activated(const Output& x);
  Output Dropped(const Output& x);

  const schema::LayerConfig& config_;
  Network& network_;
  Layout layout_;
  bool is_bias_taken_ = false;
  bool is_activation_taken_ = false;
  std::vector<std::string> faults_;
};

// The terms must be of one shape.
Output SumOfTerms(absl::Span<const Output> terms);
Output SideBySide(absl::Span<const Output> parts);
// Clamps x, and lets the gradient through as if it did not.
Output Saturate(const Output& x, double min, double max);

struct LayerType {
  static constexpr int kMany = INT32_MAX;

  Output (*sum)(Layer& layer);  // float32 [rows, size].
  int min_inputs = 1;
  int max_inputs = min_inputs;
};
using LayerTypes = std::map<std::string, LayerType>;

void AddDenseLayers(LayerTypes& types);
void AddMixedLayers(LayerTypes& types);
void AddCostLayers(LayerTypes& types);
void AddSequenceLayers(LayerTypes& types);
void AddImageLayers(LayerTypes& types);
void AddRecurrentLayers(LayerTypes& types);

// Which input of a cost is its label, if that is ids; otherwise -1.
int IdLabelOf(const schema::LayerConfig& config);

}  // namespace sluice::internal::paddle
