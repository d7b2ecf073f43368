// Attrs by which a graph says what TensorFlow's ops cannot. They start with "_", so TensorFlow
// loads a graph that has them, and none changes what a node computes. GraphDefs keep them, so the
// names are fixed.
#pragma once

#include "sluice/attrs.h"

namespace sluice::internal {
namespace annotation {

// TensorFlow's own, a list of strings: each is this prefix and a node to share a device with.
inline constexpr const char* kColocations = "_class";
inline constexpr const char* kColocationPrefix = "loc:@";

// On an Identity: its gradient is clamped to [-limit, limit], and then scaled. On a variable, an
// optimizer applies the limit. Both are floats.
inline constexpr const char* kGradientLimit = "_gradient_limit";
inline constexpr const char* kGradientScale = "_gradient_scale";
// On a ClipByValue, a bool: the gradient reaches even the elements that were clipped.
inline constexpr const char* kPassesGradient = "_passes_gradient";

// TensorFlow's own, a string: the node's gradient is not its op's, but the one of this name. That
// is another op's, or a function that was registered in Python.
inline constexpr const char* kGradientOpType = "_gradient_op_type";
// Beside it, if the graph's library has that function: a func.
inline constexpr const char* kGradientFunction = "_gradient_function";
// A list of strings, one for each argument of the function. Each names a tensor, or is empty for
// the upstream gradient of the node's next output.
inline constexpr const char* kGradientArguments = "_gradient_arguments";
// A list of ints, one for each result of the function: the input whose gradient it is. Several
// results for one input are the rows of a sparse gradient, their indices, and a shape.
inline constexpr const char* kGradientTargets = "_gradient_targets";
// A string: why a custom gradient cannot be used, or why a variable cannot be trained.
inline constexpr const char* kGradientFault = "_gradient_fault";

// On a variable, a bool: it is not trainable, so an optimizer leaves it alone unless it is listed.
inline constexpr const char* kIsStatic = "_is_static";
// On a variable, a bool: it belongs to one pass over the data, as a count of epochs or the sum of a
// metric does, and so is restored only with a job's position.
inline constexpr const char* kIsLocal = "_is_local";
// On a variable, a bool: an optimizer keeps its state in it, so a checkpoint may lack it.
inline constexpr const char* kIsOptimizerState = "_is_optimizer_state";
// On a variable, floats that optimizers apply to it alone.
inline constexpr const char* kLearningRateFactor = "_learning_rate_factor";
inline constexpr const char* kMomentum = "_momentum";
inline constexpr const char* kL1Decay = "_l1_decay";
inline constexpr const char* kL2Decay = "_l2_decay";

// On a variable, a bool: it is saved as a PaddlePaddle parameter file.
inline constexpr const char* kHasParameterFile = "_has_parameter_file";

// On a node that stands for what could not be imported, a list of strings: why not.
inline constexpr const char* kImportFaults = "_import_faults";

}  // namespace annotation

inline bool HasCustomGradient(const Attrs& attrs) {
  return attrs.Find(annotation::kGradientOpType) != nullptr;
}

inline Attrs WithoutAnnotations(const Attrs& attrs) {
  Attrs kept;
  for (const auto& [name, value] : attrs) {
    if (!name.starts_with('_')) kept.Set(name, value);
  }
  return kept;
}

// For a node that goes into a graph without functions. It keeps the annotations without which its
// gradient would be wrong, and which name no other node.
inline Attrs WithOnlyGradientAnnotations(const Attrs& attrs) {
  Attrs kept = WithoutAnnotations(attrs);
  for (const char* name : {annotation::kGradientLimit, annotation::kGradientScale,
                           annotation::kPassesGradient, annotation::kGradientOpType}) {
    if (const AttrValue* value = attrs.Find(name)) kept.Set(name, *value);
  }
  return kept;
}

}  // namespace sluice::internal
