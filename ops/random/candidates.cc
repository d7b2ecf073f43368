// Ops that draw a few classes out of many.

#include "ops/random/candidates.h"

#include "ops/op_kit.h"
#include "ops/random/registration.h"

namespace sluice {
namespace internal {
namespace {

absl::StatusOr<PartialShape> TrueClasses(const ShapeContext& c) {
  return InputLike(c, 0, {kUnknownDim, c.attr<int64_t>("num_true")}, "as num_true says");
}

absl::Status SamplerShape(ShapeContext& c) {
  const auto num_sampled = c.attr<int64_t>("num_sampled");
  SLUICE_ASSIGN_OR_RETURN(const PartialShape true_classes, TrueClasses(c));
  SLUICE_RETURN_IF_ERROR(SetAllOutputs(c, {num_sampled}));
  return c.set_output(1, true_classes);
}

absl::Status AccidentalHitsShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(TrueClasses(c));
  SLUICE_RETURN_IF_ERROR(c.input(1, Rank::Exactly(1)));
  return SetAllOutputs(c, {kUnknownDim});
}

void AddSampler(OpRegistry& ops, const char* name, const char* distribution,
                std::vector<std::string> attrs = {"range_max: int >= 1"}) {
  attrs.insert(attrs.end(), {"num_true: int >= 1", "num_sampled: int >= 1", "unique: bool",
                             "seed: int = 0", "seed2: int = 0"});
  ops.Add({
      .name = name,
      .summary = absl::StrFormat("Classes drawn %s, with their expected counts.", distribution),
      .inputs = {"true_classes: int64"},
      .outputs = {"sampled_candidates: int64", "true_expected_count: float",
                  "sampled_expected_count: float"},
      .attrs = std::move(attrs),
      .shape = SamplerShape,
      .is_stateful = true,
  });
}

Candidates Sample(const char* op, const Output& true_classes, const SamplerOptions& options,
                  Attrs attrs = {}) {
  attrs.Set("num_true", NumTrue(true_classes));
  attrs.Set("num_sampled", options.num_sampled);
  attrs.Set("range_max", options.num_classes);
  attrs.Set("unique", options.unique);
  attrs.Set("seed", options.seed);
  const Operation sampler = AddOp(op, {Cast(true_classes, DType::kInt64)}, std::move(attrs));
  return {sampler.output(0), sampler.output(1), sampler.output(2)};
}

}  // namespace

int64_t NumTrue(const Output& true_classes) {
  const PartialShape& shape = true_classes.shape();
  if (shape.rank() == 2 && shape.dim(1) > 0) return shape.dim(1);
  true_classes.graph().Fail(
      InvalidArgument("the labels '%s' have shape %s, but must be [batch, num_true] with num_true "
                      "known",
                      true_classes.name(), shape));
  return 1;
}

void RegisterCandidateOps(OpRegistry& ops) {
  AddSampler(ops, "LogUniformCandidateSampler", "by Zipf's law");
  AddSampler(ops, "UniformCandidateSampler", "uniformly");
  for (const char* name :
       {"LearnedUnigramCandidateSampler", "ThreadUnsafeUnigramCandidateSampler"}) {
    AddSampler(ops, name, "by how often each has been a true class");
  }
  AddSampler(ops, "AllCandidateSampler", "one after the other, from 0", {});
  AddSampler(ops, "FixedUnigramCandidateSampler", "by given weights",
             {"range_max: int >= 1", "unigrams: list(float) = []", "vocab_file: string = ''",
              "distortion: float = 1", "num_reserved_ids: int >= 0 = 0", "num_shards: int >= 1 = 1",
              "shard: int >= 0 = 0"});
  ops.Add({
      .name = "ComputeAccidentalHits",
      .summary = "The sampled classes that are true ones too, with weights that cancel them.",
      .inputs = {"true_classes: int64", "sampled_candidates: int64"},
      .outputs = {"indices: int32", "ids: int64", "weights: float"},
      .attrs = {"num_true: int >= 0", "seed: int = 0", "seed2: int = 0"},
      .shape = AccidentalHitsShape,
  });
}

}  // namespace internal

Candidates LogUniformCandidateSampler(const Output& true_classes, const SamplerOptions& options) {
  return internal::Sample("LogUniformCandidateSampler", true_classes, options);
}

Candidates UniformCandidateSampler(const Output& true_classes, const SamplerOptions& options) {
  return internal::Sample("UniformCandidateSampler", true_classes, options);
}

Candidates UnigramCandidateSampler(const Output& true_classes, std::vector<float> counts,
                                   float distortion, const SamplerOptions& options) {
  return internal::Sample("FixedUnigramCandidateSampler", true_classes, options,
                          {{"unigrams", std::move(counts)}, {"distortion", distortion}});
}

}  // namespace sluice
