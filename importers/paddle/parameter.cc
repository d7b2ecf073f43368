#include "importers/paddle/parameter.h"

#include <cmath>

#include "importers/paddle/layer.h"

namespace sluice::internal::paddle {
namespace {

enum InitialStrategy : uint8_t { kNormal, kUniform };

absl::StatusOr<Shape> DeclaredShapeOf(const schema::ParameterConfig& config) {
  Dims dims(config.dims_size());
  std::ranges::transform(config.dims(), dims.begin(), ToDim);
  if (dims.empty()) dims = {ToDim(config.size())};
  Shape shape(dims);
  if (!shape.is_valid() || std::ranges::max(dims) == INT64_MAX) {
    return InvalidArgument("no tensor has the shape %s", shape);
  }
  if (shape.num_elements() != ToDim(config.size())) {
    return InvalidArgument("its size is %d, but its dims are %s", config.size(), shape);
  }
  return shape;
}

Attrs SettingsOf(const schema::ParameterConfig& config) {
  Attrs attrs = {{annotation::kHasParameterFile, true}};
  if (config.is_static()) attrs.Set(annotation::kIsStatic, true);
  if (config.learning_rate() != 1)
    attrs.Set(annotation::kLearningRateFactor, config.learning_rate());
  for (const auto& [name, value] :
       {std::pair{annotation::kMomentum, config.momentum()},
        {annotation::kL1Decay, config.decay_rate_l1()},
        {annotation::kL2Decay, config.decay_rate()},
        {annotation::kGradientLimit, config.gradient_clipping_threshold()}}) {
    if (value > 0) attrs.Set(name, value);
  }
  if (!config.update_hooks().empty()) {
    attrs.Set(annotation::kGradientFault, "Sluice has no update_hooks");
  } else if (config.num_batches_regularization() != 1) {
    attrs.Set(annotation::kGradientFault, "Sluice has no num_batches_regularization but 1");
  }
  return attrs;
}

Output InitialValue(const GraphBuilder& graph, const schema::ParameterConfig& config,
                    const Shape& shape) {
  const double mean = config.initial_mean();
  // Paddle's config tool has worked this out already, but a person who writes a config may not.
  const double spread = config.initial_smart() && !config.has_initial_std()
                            ? 1 / std::sqrt(shape.dim(0))
                            : config.initial_std();
  if (spread == 0) return Fill(graph, shape.dims(), mean);
  return config.initial_strategy() == kNormal
             ? RandomNormal(graph, shape.dims(), {.mean = mean, .stddev = spread})
             : RandomUniform(graph, shape.dims(), {.min = mean - spread, .max = mean + spread});
}

absl::StatusOr<Output> DeclareParameter(const GraphBuilder& graph,
                                        const schema::ParameterConfig& config) {
  if (config.name().empty()) return InvalidArgument("it has no name");
  if (config.is_sparse()) return Unimplemented("Sluice has no sparse parameters");
  if (config.initial_strategy() != kNormal && config.initial_strategy() != kUniform) {
    return Unimplemented("Sluice has no initial_strategy %d", config.initial_strategy());
  }
  SLUICE_ASSIGN_OR_RETURN(const Shape shape, DeclaredShapeOf(config));
  Attrs attrs = SettingsOf(config);
  attrs.Set("dtype", DType::kFloat);
  attrs.Set("shape", PartialShape(shape));
  const Operation variable = graph.Named(config.name()).AddOp("VariableV2", {}, std::move(attrs));
  if (variable.name() != config.name()) return InvalidArgument("its name is taken");
  const auto scope = graph.NameScope(config.name());
  graph.AddInitializer(Assign(variable.output(), InitialValue(graph, config, shape)));
  return variable.output();
}

}  // namespace

absl::StatusOr<Output> AddParameter(const GraphBuilder& graph,
                                    const schema::ParameterConfig& config) {
  return WithContext("parameter " + Quoted(config.name()), DeclareParameter(graph, config));
}

}  // namespace sluice::internal::paddle
