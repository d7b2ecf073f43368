#include "ops/random/streams.h"

#include "ops/op_kit.h"

namespace sluice::internal {

void AddSamplerOp(OpRegistry& ops, Stream stream, OpSpec spec, int position) {
  OpTraits traits;
  switch (stream) {
    case Stream::kNode:
      spec.summary += ", new in each run.";
      spec.attrs.insert(spec.attrs.end(), {"seed: int = 0", "seed2: int = 0"});
      spec.is_stateful = true;
      break;
    case Stream::kGenerator:
      spec.summary += ", from the generator in a variable.";
      spec.inputs.insert(spec.inputs.begin(), {"resource: resource", "algorithm: int64"});
      spec.is_stateful = true;
      traits.state = StateRole::kUpdates;
      break;
    case Stream::kSeed:
      spec.summary += ", from a seed.";
      spec.inputs.insert(spec.inputs.begin() + position, "seed: Tseed");
      spec.attrs.emplace_back("Tseed: {index, uint32, uint64} = int64");
      break;
    case Stream::kKey:
      spec.summary += ", from a key and a counter.";
      spec.inputs.insert(spec.inputs.begin() + position,
                         {"key: uint64", "counter: uint64", "alg: int32"});
      break;
  }
  ops.Add(std::move(spec), traits);
}

absl::Status CheckStreamInputs(const ShapeContext& c) {
  for (int i = 0; i < c.num_inputs(); ++i) {
    const std::string name = c.input_name(i);
    if (name == "seed" || name == "counter") {
      SLUICE_RETURN_IF_ERROR(InputLike(c, i, {2}, "two numbers"));
    } else if (name == "key") {
      SLUICE_RETURN_IF_ERROR(InputLike(c, i, {1}, "one number"));
    } else if (name == "resource") {
      SLUICE_RETURN_IF_ERROR(InputLike(c, i, {3}, "a counter of two numbers and a key"));
    } else if (name.starts_with("alg") || name == "minval" || name == "maxval") {
      SLUICE_RETURN_IF_ERROR(RequireScalar(c, i));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<PartialShape> RequestedDraws(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(CheckStreamInputs(c));
  int index = 0;
  while (c.input_name(index) != "shape") ++index;
  return ShapeInput(c, index);
}

}  // namespace sluice::internal
