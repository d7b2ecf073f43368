// The outline of a SameDiff listing, and those of its faults that show without attrs.

#include <algorithm>
#include <utility>

#include "core/geometry/broadcast.h"
#include "importers/samediff/counterparts.h"
#include "inspect/outline/outline.h"

namespace sluice::internal {
namespace {

void CheckListedTypes(Outline& outline, int id) {
  const Outline::Node& node = outline.nodes[id];
  if (node.outputs.empty() || node.op == "Cast") return;
  const DType result = outline.values[node.outputs.front()].dtype;
  for (auto at = node.inputs.begin(); at != node.inputs.end(); ++at) {
    const Outline::Value& input = outline.values[*at];
    if (!IsFloating(result) || !IsFloating(input.dtype) || input.dtype == result) continue;
    if (std::find(node.inputs.begin(), at, *at) != at) continue;
    outline.faults.push_back({Outline::Fault::kDType, id,
                              absl::StrFormat("it takes %s and gives %s", input.dtype, result),
                              *at});
  }
}

// Either factor may be transposed, which a listing does not show.
bool CanMultiply(const PartialShape& a, const PartialShape& b) {
  if (a.rank() < 2 || b.rank() < 2 || Compatible(a.dim(-1), b.dim(-2))) return true;
  const auto is_in_b = [&](Dim dim) { return dim == b.dim(-1) || dim == b.dim(-2); };
  return is_in_b(a.dim(-1)) || is_in_b(a.dim(-2));
}

void CheckListedShapes(Outline& outline, int id) {
  const Outline::Node& node = outline.nodes[id];
  if (node.inputs.size() != 2) return;
  const PartialShape& a = outline.values[node.inputs[0]].shape;
  const PartialShape& b = outline.values[node.inputs[1]].shape;
  const char* verb = nullptr;
  if (node.op == "Mmul" && !CanMultiply(a, b)) verb = "multiplied";
  if (node.def != nullptr && node.def->is_elementwise && !BroadcastShapes(a, b).ok()) {
    verb = "broadcast";
  }
  if (verb == nullptr) return;
  outline.faults.push_back(
      {Outline::Fault::kShape, id, absl::StrFormat("%s and %s cannot be %s", a, b, verb)});
}

}  // namespace

Outline OutlineOf(Listing listing, const OpRegistry& ops) {
  Outline outline;
  for (const Listing::Variable& row : listing.variables) {
    outline.value_named[row.name] = static_cast<int>(outline.values.size());
    outline.values.push_back({.name = row.name,
                              .kind = row.kind,
                              .dtype = DTypeOfListing(row.dtype),
                              .shape = row.shape,
                              .is_trainable = row.kind == TensorKind::kVariable});
  }
  for (const Listing::Function& row : listing.functions) {
    const int id = static_cast<int>(outline.nodes.size());
    const std::string meaning(CounterpartOf(row.op));
    Outline::Node& node =
        outline.nodes.emplace_back(Outline::Node{.name = row.name,
                                                 .op = row.op,
                                                 .meaning = meaning,
                                                 .def = ops.Find(meaning),
                                                 .traits = TraitsOf(ops, meaning)});
    for (const std::string& name : row.inputs) {
      const int input = outline.FindOrMention(name);
      outline.AddInput(id, input);
      if (outline.values[input].is_trainable) node.reads.push_back(input);
    }
    for (const std::string& name : row.outputs) {
      node.outputs.push_back(outline.FindOrMention(name));
      outline.values[node.outputs.back()].producers.push_back(id);
    }
    CheckListedTypes(outline, id);
    CheckListedShapes(outline, id);
  }
  for (const std::string& name : listing.losses.value_or(std::vector<std::string>())) {
    outline.losses.push_back(outline.FindOrMention(name));
  }
  outline.Sort();
  outline.listing = std::move(listing);
  return outline;
}

}  // namespace sluice::internal
