// Ops that draw random numbers.

#include <array>

#include "ops/op_kit.h"
#include "ops/random/registration.h"
#include "ops/random/streams.h"

namespace sluice {
namespace internal {
namespace {

absl::Status RandomShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape shape, RequestedDraws(c));
  return c.set_output(0, shape);
}

absl::Status KeyCounterShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(CheckStreamInputs(c));
  SLUICE_RETURN_IF_ERROR(SetAllOutputs(c, {}));
  SLUICE_RETURN_IF_ERROR(c.set_output(0, {1}));
  return c.set_output(1, {2});
}

absl::Status ShuffledShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(CheckStreamInputs(c));
  return UnchangedShape(c);
}

absl::Status SkipShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(CheckStreamInputs(c));
  SLUICE_RETURN_IF_ERROR(RequireScalar(c, 2));
  return SetAllOutputs(c, {3});
}

// Each distribution has four ops: one with a stream of its own, one with a generator in a
// variable, one that is given a seed, and one that is given a key and a counter.
struct Distribution {
  const char* of_node;
  const char* of_generator;
  const char* of_seed;
  const char* summary;
  const char* types = "floating = float";
  bool has_bounds = false;
};

constexpr auto kDistributions = std::to_array<Distribution>({
    {"RandomUniform", "StatefulUniform", "StatelessRandomUniform",
     "Uniform numbers from 0 up to 1"},
    {"RandomStandardNormal", "StatefulStandardNormalV2", "StatelessRandomNormal",
     "Standard normal numbers"},
    {"TruncatedNormal", "StatefulTruncatedNormal", "StatelessTruncatedNormal",
     "Standard normal numbers between -2 and 2"},
    {"RandomUniformInt", "StatefulUniformInt", "StatelessRandomUniformInt",
     "Integers from minval up to maxval", "{index, uint32, uint64} = int64", true},
    {nullptr, "StatefulUniformFullInt", "StatelessRandomUniformFullInt", "Integers of random bits",
     "{index, uint32, uint64} = uint64"},
});

void AddDistribution(OpRegistry& ops, const Distribution& d) {
  const auto add = [&](const std::string& name, Stream stream, const std::string& shape_type,
                       const std::string& dtype = "dtype") {
    OpSpec spec = {
        .name = name,
        .summary = d.summary,
        .inputs = {"shape: " + shape_type},
        .outputs = {"output: " + dtype},
        .attrs = {shape_type + ": index = " + (stream == Stream::kGenerator ? "int64" : "int32"),
                  dtype + ": " + d.types},
        .shape = RandomShape,
        .on_host = {"shape"},
        .cost = MovingCost};
    if (d.has_bounds)
      spec.inputs.insert(spec.inputs.end(), {"minval: " + dtype, "maxval: " + dtype});
    AddSamplerOp(ops, stream, std::move(spec));
  };
  if (d.of_node != nullptr) add(d.of_node, Stream::kNode, "T", d.has_bounds ? "Tout" : "dtype");
  add(d.of_generator, Stream::kGenerator, "shape_dtype");
  add(d.of_seed, Stream::kSeed, "T");
  add(std::string(d.of_seed) + "V2", Stream::kKey, "Tshape");
}

void AddGeneratorOps(OpRegistry& ops) {
  const OpTraits updates = {.state = StateRole::kUpdates};
  ops.Add({.name = "RngSkip",
           .summary = "Moves the generator in a variable past that many draws.",
           .inputs = {"resource: resource", "algorithm: int64", "delta: int64"},
           .shape = SkipShape,
           .is_stateful = true},
          updates);
  ops.Add({.name = "RngReadAndSkip",
           .summary = "RngSkip, which also gives the state that the generator had.",
           .inputs = {"resource: resource", "alg: int32", "delta: uint64"},
           .outputs = {"value: int64"},
           .shape = SkipShape,
           .is_stateful = true},
          updates);
  ops.Add({
      .name = "NonDeterministicInts",
      .summary = "Integers of random bits, which no seed repeats.",
      .inputs = {"shape: shape_dtype"},
      .outputs = {"output: dtype"},
      .attrs = {"dtype: {index, uint32, uint64} = int64", "shape_dtype: index = int64"},
      .shape = RandomShape,
      .is_stateful = true,
      .on_host = {"shape"},
      .cost = MovingCost,
  });
}

void AddKeyOps(OpRegistry& ops) {
  OpSpec spec = {
      .name = "StatelessRandomGetKeyCounter",
      .summary = "The key and the counter that the stateless ops derive from a seed.",
      .inputs = {"seed: Tseed"},
      .outputs = {"key: uint64", "counter: uint64"},
      .attrs = {"Tseed: index = int64"},
      .shape = KeyCounterShape,
  };
  ops.Add(spec);
  spec.name += "Alg";
  spec.outputs.emplace_back("alg: int32");
  ops.Add(std::move(spec));
  ops.Add({
      .name = "StatelessRandomGetAlg",
      .summary = "The number of the algorithm that the stateless ops use, which is Philox.",
      .outputs = {"alg: int32"},
      .shape = ScalarShape,
  });
}

// offset + scale * draws, under the name and in the scope that TensorFlow uses.
Output Scaled(const GraphBuilder& graph, const std::string& name, const char* op,
              const Operand& shape, const NormalOptions& options) {
  const Output scaled = [&] {
    const auto scope = graph.NameScope(name);
    const Attrs attrs = {{"dtype", options.dtype}, {"seed", options.seed}};
    return graph.Named(op).AddOp(op, {shape}, attrs).output() * options.stddev;
  }();
  return graph.Named(name).AddOp("AddV2", {scaled, options.mean}).output();
}

}  // namespace

void RegisterBasicRandomOps(OpRegistry& ops) {
  for (const Distribution& distribution : kDistributions) AddDistribution(ops, distribution);
  AddGeneratorOps(ops);
  AddKeyOps(ops);
  for (const auto& [name, stream] :
       {std::pair{"RandomShuffle", Stream::kNode}, {"StatelessShuffle", Stream::kKey}}) {
    AddSamplerOp(ops, stream,
                 {.name = name,
                  .summary = "The rows of its input in a random order",
                  .inputs = {"value: T"},
                  .outputs = {"output: T"},
                  .attrs = {"T: type"},
                  .shape = ShuffledShape,
                  .cost = MovingCost});
  }
}

}  // namespace internal

Output RandomUniform(const GraphBuilder& graph, const Operand& shape,
                     const UniformOptions& options) {
  const std::string name = graph.NameOr("random_uniform");
  if (IsInteger(options.dtype)) {
    return graph.Named(name)
        .AddOp("RandomUniformInt", {shape, options.min, options.max},
               {{"Tout", options.dtype}, {"seed", options.seed}})
        .output();
  }
  return internal::Scaled(graph, name, "RandomUniform", shape,
                          {.mean = options.min,
                           .stddev = options.max - options.min,
                           .dtype = options.dtype,
                           .seed = options.seed});
}

Output RandomNormal(const GraphBuilder& graph, const Operand& shape, const NormalOptions& options) {
  return internal::Scaled(graph, graph.NameOr("random_normal"), "RandomStandardNormal", shape,
                          options);
}

Output TruncatedNormal(const GraphBuilder& graph, const Operand& shape,
                       const NormalOptions& options) {
  return internal::Scaled(graph, graph.NameOr("truncated_normal"), "TruncatedNormal", shape,
                          options);
}

}  // namespace sluice
