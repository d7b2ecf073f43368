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

// On a variable, for optimizers. The first is a bool, and the rest are floats.
inline constexpr const char* kIsStatic = "_is_static";
inline constexpr const char* kLearningRateFactor = "_learning_rate_factor";
inline constexpr const char* kMomentum = "_momentum";
inline constexpr const char* kL1Decay = "_l1_decay";
inline constexpr const char* kL2Decay = "_l2_decay";

// On a variable, a bool: it is saved as a PaddlePaddle parameter file.
inline constexpr const char* kHasParameterFile = "_has_parameter_file";

// On a node that stands for what could not be imported, a list of strings: why not.
inline constexpr const char* kImportFaults = "_import_faults";

}  // namespace annotation

inline Attrs WithoutAnnotations(const Attrs& attrs) {
  Attrs kept;
  for (const auto& [name, value] : attrs) {
    if (!name.starts_with('_')) kept.Set(name, value);
  }
  return kept;
}

}  // namespace sluice::internal
