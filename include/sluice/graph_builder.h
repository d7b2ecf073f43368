// Building graphs in C++. The functions that add ops are in <sluice/ops.h>.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "sluice/attrs.h"
#include "sluice/graph.h"
#include "sluice/tensor.h"

namespace sluice {
namespace internal {
class BuilderState;
struct TypedNode;
}  // namespace internal

class GraphBuilder;
class OpRegistry;
class Output;

// The built-in ops, and those that the program has added.
OpRegistry& GlobalOps();

// A node of a graph that is being built. One that could not be added is not valid; it is safe to
// use, and the builder's status() says what went wrong.
class Operation {
 public:
  Operation() = default;

  bool is_valid() const { return id_ >= 0; }
  GraphBuilder graph() const;
  const std::string& name() const;
  const std::string& op() const;
  const Attrs& attrs() const;

  int num_inputs() const;
  Output input(int index) const;
  int num_outputs() const;
  Output output(int index = 0) const;
  std::vector<Output> outputs() const;

  friend bool operator==(const Operation&, const Operation&) = default;

 private:
  friend class GraphBuilder;
  friend class Output;
  friend class internal::BuilderState;

  Operation(std::shared_ptr<internal::BuilderState> state, int id)
      : state_(std::move(state)), id_(id) {}
  const internal::TypedNode& node() const;

  std::shared_ptr<internal::BuilderState> state_;
  int id_ = -1;
};

// A tensor of a graph that is being built: one output of an Operation.
class Output {
 public:
  Output() = default;

  bool is_valid() const { return index_ >= 0 && index_ < operation_.num_outputs(); }
  GraphBuilder graph() const;
  const Operation& operation() const { return operation_; }
  int index() const { return index_; }
  std::string name() const;

  DType dtype() const;
  // What shape inference knows. For a variable's handle, it is the shape of the variable.
  const PartialShape& shape() const;
  // The value, if it is known before the graph runs; otherwise null.
  const Tensor* constant_value() const;

  friend bool operator==(const Output&, const Output&) = default;

 private:
  friend class Operation;

  Output(Operation operation, int index) : operation_(std::move(operation)), index_(index) {}

  Operation operation_;
  int index_ = -1;
};

// An argument of an op: an Output, or a value that becomes a Const. Numbers take the dtype that
// the op needs there, so `x * 0.5` and `Reshape(x, {-1, 10})` mean what they say.
class Operand {
 public:
  // NOLINTBEGIN(*-explicit-constructor)
  Operand(Output output) : value_(std::move(output)) {}
  Operand(Tensor constant) : value_(std::move(constant)) {}
  Operand(double number) : value_(Tensor::Scalar(number)), is_literal_(true) {}
  template <std::integral T>
  Operand(T number) : value_(Tensor::Scalar<int64_t>(number)), is_literal_(true) {}
  Operand(std::initializer_list<int64_t> numbers) : Operand(Dims(numbers)) {}
  Operand(const Dims& numbers) : value_(Tensor::Vector<int64_t>(numbers)), is_literal_(true) {}
  // NOLINTEND(*-explicit-constructor)

 private:
  friend class GraphBuilder;
  friend class internal::BuilderState;

  std::variant<Output, Tensor> value_;
  bool is_literal_ = false;
};

// Adds nodes to a graph, checking each as it comes. It keeps the first error, so there is one
// place to check: Build, or Session::Create. Copies are handles to the same graph, which one
// thread at a time may use.
class GraphBuilder {
 public:
  // Keeps a setting in force for the nodes that are added while it lives.
  class [[nodiscard]] Scope {
   public:
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { restore_(); }

   private:
    friend class GraphBuilder;
    explicit Scope(std::function<void()> restore) : restore_(std::move(restore)) {}

    std::function<void()> restore_;
  };

  GraphBuilder() : GraphBuilder(Graph()) {}
  // Goes on from an existing graph, whose function calls and conditionals it spells out so that
  // gradients can pass through them. `ops` must outlive the builder.
  explicit GraphBuilder(Graph graph, const OpRegistry& ops = GlobalOps());

  // The graph that the operands belong to.
  static GraphBuilder Of(absl::Span<const Operand> operands);

  // A handle that gives `name` to the node that is added through it. As with scopes, a name that
  // is taken gets a suffix: "w_1".
  GraphBuilder Named(absl::string_view name) const;
  // The name that this handle gives, or `otherwise` if it gives none.
  std::string NameOr(absl::string_view otherwise) const;

  Scope NameScope(absl::string_view name) const;  // Puts "name/" before names.
  Scope DeviceScope(absl::string_view device) const;
  Scope ColocateWith(const Operation& operation) const;
  Scope ControlDependencies(absl::Span<const Operation> operations) const;

  // Adds a node of any registered op. Attrs that follow from the inputs may be left out.
  Operation AddOp(absl::string_view op, absl::Span<const Operand> inputs, Attrs attrs = {}) const;

  Output FindOutput(absl::string_view tensor_name) const;
  Operation FindOperation(absl::string_view node_name) const;

  // The operations that give variables their first values, in the order in which they were added.
  void AddInitializer(const Operation& initializer) const;
  std::vector<Operation> initializers() const;

  // Records an error, unless there is one already.
  void Fail(const absl::Status& error) const;
  const absl::Status& status() const;
  const OpRegistry& ops() const;

  absl::StatusOr<Graph> Build() const;

 private:
  friend class Operation;
  friend class internal::BuilderState;

  explicit GraphBuilder(std::shared_ptr<internal::BuilderState> state);

  std::shared_ptr<internal::BuilderState> state_;
  std::string name_;
};

// Adds a node to the graph that its inputs belong to.
inline Operation AddOp(absl::string_view op, absl::Span<const Operand> inputs, Attrs attrs = {}) {
  return GraphBuilder::Of(inputs).AddOp(op, inputs, std::move(attrs));
}

inline GraphBuilder Output::graph() const { return operation_.graph(); }

}  // namespace sluice
