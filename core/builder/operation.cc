#include "core/builder/builder_state.h"
#include "sluice/graph_builder.h"

namespace sluice {
namespace {

// What an operation that is not valid looks like: nameless, with no inputs or outputs.
const internal::TypedNode& NoNode() {
  static const internal::TypedNode& node = *new internal::TypedNode;
  return node;
}

}  // namespace

const internal::TypedNode& Operation::node() const {
  return is_valid() ? state_->node(id_) : NoNode();
}

GraphBuilder Operation::graph() const { return GraphBuilder(state_); }
const std::string& Operation::name() const { return node().name; }
const std::string& Operation::op() const { return is_valid() ? node().op->name : NoNode().name; }
const Attrs& Operation::attrs() const { return node().attrs; }
int Operation::num_inputs() const { return node().num_inputs(); }
int Operation::num_outputs() const { return node().num_outputs(); }

Output Operation::input(int index) const {
  if (index < 0 || index >= num_inputs()) return output(-1);
  const internal::Endpoint source = node().inputs[index];
  return Operation(state_, source.node).output(source.index);
}

Output Operation::output(int index) const { return {*this, index}; }

std::vector<Output> Operation::outputs() const {
  std::vector<Output> all;
  all.reserve(num_outputs());
  for (int i = 0; i < num_outputs(); ++i) all.push_back(output(i));
  return all;
}

std::string Output::name() const { return TensorName{operation_.name(), index_}.ToString(); }

DType Output::dtype() const {
  return is_valid() ? operation_.node().output_ports[index_].dtype : DType::kInvalid;
}

const PartialShape& Output::shape() const {
  static const PartialShape& unknown = *new PartialShape(PartialShape::Unknown());
  return is_valid() ? operation_.node().outputs[index_].shape : unknown;
}

const Tensor* Output::constant_value() const {
  return is_valid() ? operation_.node().outputs[index_].value.get() : nullptr;
}

}  // namespace sluice
