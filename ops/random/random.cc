// Ops that draw random numbers.

#include <array>

#include "ops/op_kit.h"

namespace sluice {
namespace internal {
namespace {

using Specs = std::vector<std::string>;

Specs operator+(Specs a, const Specs& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

// Every op here takes the shape first. What follows is told by its name.
absl::Status RandomShape(ShapeContext& c) {
  for (int i = 1; i < c.num_inputs(); ++i) {
    const std::string name = c.input_name(i);
    if (name == "seed" || name == "counter") {
      SLUICE_RETURN_IF_ERROR(InputLike(c, i, {2}, "two numbers"));
    } else if (name == "key") {
      SLUICE_RETURN_IF_ERROR(InputLike(c, i, {1}, "one number"));
    } else {
      SLUICE_RETURN_IF_ERROR(RequireScalar(c, i));
    }
  }
  SLUICE_ASSIGN_OR_RETURN(const PartialShape shape, ShapeInput(c, 0));
  return c.set_output(0, shape);
}

absl::Status KeyCounterShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(InputLike(c, 0, {2}, "two numbers"));
  SLUICE_RETURN_IF_ERROR(c.set_output(0, {1}));
  return c.set_output(1, {2});
}

// Each distribution has three ops: one with a stream of its own, one that is given a seed, and one
// that is given a key and a counter.
struct Distribution {
  const char* stateful_name;
  const char* stateless_name;
  const char* summary;
  bool is_integer = false;
};

constexpr auto kDistributions = std::to_array<Distribution>({
    {"RandomUniform", "StatelessRandomUniform", "Uniform numbers from 0 up to 1"},
    {"RandomStandardNormal", "StatelessRandomNormal", "Standard normal numbers"},
    {"TruncatedNormal", "StatelessTruncatedNormal", "Standard normal numbers between -2 and 2"},
    {"RandomUniformInt", "StatelessRandomUniformInt", "Integers from minval up to maxval", true},
});

void AddDistribution(OpRegistry& ops, const Distribution& d) {
  const auto add = [&](const std::string& name, const char* source, const std::string& dtype,
                       const Specs& inputs, const Specs& attrs, bool is_stateful) {
    ops.Add({
        .name = name,
        .summary = absl::StrFormat("%s, %s.", d.summary, source),
        .inputs = d.is_integer ? inputs + Specs{"minval: " + dtype, "maxval: " + dtype} : inputs,
        .outputs = {"output: " + dtype},
        .attrs = attrs +
                 Specs{dtype + (d.is_integer ? ": {index, uint32, uint64}" : ": floating = float")},
        .shape = RandomShape,
        .is_stateful = is_stateful,
        .on_host = {"shape"},
        .cost = MovingCost,
    });
  };
  add(d.stateful_name, "new in each run", d.is_integer ? "Tout" : "dtype", {"shape: T"},
      {"T: index", "seed: int = 0", "seed2: int = 0"}, true);
  add(d.stateless_name, "from a seed", "dtype", {"shape: T", "seed: Tseed"},
      {"T: index = int32", "Tseed: index = int64"}, false);
  add(std::string(d.stateless_name) + "V2", "from a key and a counter", "dtype",
      {"shape: Tshape", "key: uint64", "counter: uint64", "alg: int32"}, {"Tshape: index = int32"},
      false);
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

void RegisterRandomOps(OpRegistry& ops) {
  for (const Distribution& distribution : kDistributions) AddDistribution(ops, distribution);
  ops.Add({
      .name = "StatelessRandomGetKeyCounter",
      .summary = "The key and the counter that the stateless ops derive from a seed.",
      .inputs = {"seed: Tseed"},
      .outputs = {"key: uint64", "counter: uint64"},
      .attrs = {"Tseed: index = int64"},
      .shape = KeyCounterShape,
  });
  ops.Add({
      .name = "RandomShuffle",
      .summary = "The rows of its input in a random order.",
      .inputs = {"value: T"},
      .outputs = {"output: T"},
      .attrs = {"T: type", "seed: int = 0", "seed2: int = 0"},
      .shape = UnchangedShape,
      .is_stateful = true,
      .cost = MovingCost,
  });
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
