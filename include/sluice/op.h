// What an op means: its signature, shape rule, gradient and traits. See docs/custom-ops.md.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>
#include <absl/types/span.h>

#include "sluice/attrs.h"
#include "sluice/gradients.h"
#include "sluice/graph_builder.h"
#include "sluice/shape.h"
#include "sluice/status.h"

namespace sluice {
namespace internal {
struct OpDef;
struct OpTraits;
}  // namespace internal

// The ranks that an input may have.
struct Rank {
  static constexpr Rank Exactly(int rank) { return {rank, rank}; }
  static constexpr Rank AtLeast(int rank) { return {rank, kMaxRank}; }
  static constexpr Rank AtMost(int rank) { return {0, rank}; }

  int min;
  int max;
};

// A shape function is called with partly known shapes when a graph is loaded or built, and with the
// actual ones before the kernel runs. The kernel can rely on all that it checks.
class ShapeContext {
 public:
  virtual ~ShapeContext() = default;

  virtual const Attrs& attrs() const = 0;
  template <typename T>
  T attr(absl::string_view name) const {
    return attrs().get<T>(name);
  }

  virtual int num_inputs() const = 0;
  // The input's name in the signature, for messages.
  virtual std::string input_name(int index) const = 0;
  // For a variable, this is the shape of its value.
  virtual const PartialShape& input(int index) const = 0;
  absl::StatusOr<PartialShape> input(int index, Rank rank) const;
  // Null while the value is not known. Meant for small inputs, such as axes and sizes.
  virtual const Tensor* input_value(int index) = 0;

  // An output that is not set has an unknown shape.
  virtual int num_outputs() const = 0;
  virtual absl::Status set_output(int index, PartialShape shape) = 0;
  // Also lets the shape functions of consumers see the value.
  virtual absl::Status set_output_value(int index, Tensor value) = 0;
};

// A gradient function adds the nodes that turn the gradients of a node's outputs into those of its
// inputs. It runs in the name scope "gradients/<node>_grad".
class GradientContext {
 public:
  GradientContext(Operation operation, std::vector<Gradient> upstream, std::vector<bool> needed)
      : operation_(std::move(operation)),
        upstream_(std::move(upstream)),
        needed_(std::move(needed)) {}

  GraphBuilder graph() const { return operation_.graph(); }
  const Attrs& attrs() const { return operation_.attrs(); }
  template <typename T>
  T attr(absl::string_view name) const {
    return attrs().get<T>(name);
  }

  int num_inputs() const { return operation_.num_inputs(); }
  Output input(int index) const { return operation_.input(index); }
  int num_outputs() const { return operation_.num_outputs(); }
  Output output(int index = 0) const { return operation_.output(index); }

  // The dense gradient of an output: zeros if nothing depends on it.
  Output upstream(int index = 0) const { return ToDense(upstream_[index], output(index)); }
  // The same as it arrived: dense, sparse or absent.
  const Gradient& upstream_as_is(int index = 0) const { return upstream_[index]; }

  // False for an input whose gradient nobody will use.
  bool needs(int index) const { return needed_[index]; }

 private:
  Operation operation_;
  std::vector<Gradient> upstream_;
  std::vector<bool> needed_;
};

// The work of one call of a kernel. The placer makes a time of it, and a summary FLOPs.
struct Cost {
  double multiply_adds = 0;  // Those of matrix products and convolutions.
  double operations = 0;     // All other arithmetic, however dear.
  // How many elements pass through memory. If it is not set, those of all inputs or those of all
  // outputs, whichever are more.
  std::optional<double> elements = {};
};

// A cost function sees partly known shapes, which may not have passed the shape function.
class CostContext {
 public:
  CostContext(const Attrs& attrs, absl::Span<const PartialShape> inputs,
              absl::Span<const PartialShape> outputs)
      : attrs_(attrs), inputs_(inputs), outputs_(outputs) {}

  const Attrs& attrs() const { return attrs_; }
  template <typename T>
  T attr(absl::string_view name) const {
    return attrs().get<T>(name);
  }

  // The shape of an input or an output that is not there is unknown.
  int num_inputs() const { return static_cast<int>(inputs_.size()); }
  const PartialShape& input(int index) const;
  int num_outputs() const { return static_cast<int>(outputs_.size()); }
  const PartialShape& output(int index) const;

  // A size, or the number of elements of a shape. An unknown size counts as 1, and makes the cost
  // a lower bound.
  double Count(Dim size);
  double Count(const PartialShape& shape, int but_last_axes = 0);
  bool is_lower_bound() const { return is_lower_bound_; }

 private:
  const Attrs& attrs_;
  absl::Span<const PartialShape> inputs_;
  absl::Span<const PartialShape> outputs_;
  bool is_lower_bound_ = false;
};

using ShapeFunction = std::function<absl::Status(ShapeContext&)>;
// Returns a gradient for each input in order. Those at the end that have none may be left out.
using GradientFunction = std::function<Gradients(const GradientContext&)>;
using CostFunction = std::function<Cost(CostContext&)>;

// For an op through which no gradient flows, such as Floor. An op with no gradient function at all
// is an error on the way to a loss.
inline Gradients NoGradient(const GradientContext& /*context*/) { return {}; }

// For an op that copies or sets elements, but does no arithmetic, such as Transpose.
inline Cost MovingCost(CostContext& /*context*/) { return {}; }
// For an op that touches no element, such as Reshape.
inline Cost NoCost(CostContext& /*context*/) { return {.elements = 0}; }

struct OpSpec {
  std::string name;
  std::string summary = {};
  std::vector<std::string> inputs = {};   // "x: T", "ids: int32", "values: N * T", "var: Ref(T)"
  std::vector<std::string> outputs = {};  // Likewise.
  std::vector<std::string> attrs = {};    // "T: floating", "N: int >= 1", "exact: bool = false"
  ShapeFunction shape = {};
  GradientFunction gradient = {};

  // Whether a node remembers something between runs. It then has one kernel and one device for as
  // long as the session lives.
  bool is_stateful = false;
  // The names of the inputs and outputs that stay in the host's memory on any device: sizes, axes
  // and conditions. A shape function sees the values of no others on an accelerator.
  std::vector<std::string> on_host = {};
  // Whether each element of an output follows from the elements at the same place in the inputs,
  // which are broadcast. Such an op needs no shape function.
  bool is_elementwise = false;
  // Whether it only describes its inputs, as Shape does, and reads none of their elements. It then
  // costs nothing, and is placed with its input.
  bool is_shape_only = false;
  // Without one, an op costs an operation for each element of its first input or of its first
  // output, whichever has more.
  CostFunction cost = {};
};

// Ops by name. Safe to use from many threads.
class OpRegistry {
 public:
  OpRegistry();  // Empty.
  OpRegistry(const OpRegistry&) = delete;
  OpRegistry& operator=(const OpRegistry&) = delete;
  ~OpRegistry();

  // A spec that cannot be read, or whose name is taken, is not added. The first such error is kept
  // as status(), and a graph that needs the missing op reports it.
  void Add(OpSpec spec);
  absl::Status status() const;

  // For Sluice's own ops.
  void Add(OpSpec spec, const internal::OpTraits& traits);

  // Null if there is no such op.
  const internal::OpDef* Find(absl::string_view name) const;
  std::vector<std::string> names() const;  // Sorted.

 private:
  struct Table;
  std::unique_ptr<Table> table_;
};

}  // namespace sluice
