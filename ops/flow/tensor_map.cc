// Ops on maps from tensors to tensors, which are values of the dtype variant. The gradient of a map
// is a map, in which a key that is absent stands for zeros.

#include "ops/flow/registration.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

absl::Status OfMapShape(ShapeContext& c) { return RequireScalar(c, 0); }

absl::Status ScalarOfMapShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(OfMapShape(c));
  return ScalarShape(c);
}

// A map with one entry, under the node's key.
Output MapOfOne(const GradientContext& c, const Output& value) {
  return Apply("TensorMapInsert",
               {c.graph().AddOp("EmptyTensorMap", {}).output(), c.input(1), value});
}

Gradients MapLookupGradient(const GradientContext& c) { return {MapOfOne(c, c.upstream())}; }

Gradients MapInsertGradient(const GradientContext& c) {
  const Output with_key = AddN({c.upstream(), MapOfOne(c, ZerosLike(c.input(2)))});
  const Attrs attrs = {{"value_dtype", c.input(2).dtype()}};
  return {Apply("TensorMapErase", {with_key, c.input(1)}, attrs),
          {},
          Apply("TensorMapLookup", {with_key, c.input(1)}, attrs)};
}

}  // namespace

void RegisterTensorMapOps(OpRegistry& ops) {
  const std::string map = "input_handle: variant";
  const std::string new_map = "output_handle: variant";
  const std::string key = "key: key_dtype";
  const std::string value = "value: value_dtype";
  const std::string key_type = "key_dtype: type";
  const std::string value_type = "value_dtype: {type, variant}";
  // clang-format off
  for (OpSpec spec : std::initializer_list<OpSpec>{
      {"EmptyTensorMap", "A map with no keys.", {}, {"handle: variant"}, {}, ScalarShape},
      {"TensorMapInsert", "The map with a value for one more key, or another value for a key.",
       {map, key, value}, {new_map}, {key_type, value_type}, ScalarOfMapShape, MapInsertGradient},
      {"TensorMapErase", "The map without one of its keys.",
       {map, key}, {new_map}, {key_type, value_type}, ScalarOfMapShape, PassThroughGradient},
      {"TensorMapLookup", "The value of one of a map's keys.",
       {map, key}, {value}, {key_type, value_type}, OfMapShape, MapLookupGradient},
      {"TensorMapHasKey", "Whether a map has a key.",
       {map, key}, {"has_key: bool"}, {key_type}, ScalarOfMapShape},
      {"TensorMapSize", "The number of keys of a map.", {map}, {"size: int32"}, {}, ScalarOfMapShape},
      {"TensorMapStackKeys", "The keys of a map, stacked in no particular order.",
       {map}, {"keys: key_dtype"}, {key_type}, OfMapShape, NoGradient},
  }) {
    // clang-format on
    spec.cost = MovingCost;
    ops.Add(std::move(spec));
  }
}

}  // namespace sluice::internal
