// Finding the features of a serialised tf.train.Example where they lie. To parse it into a message
// would copy every key and value into a map, also those that nobody asks for.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "sluice/tensor.h"

namespace sluice::internal {

// An entry of the map of an Example's features, or of a SequenceExample's lists of them.
struct WireEntry {
  absl::string_view key;
  absl::string_view value;  // A Feature, or a FeatureList.
};

// The numbers are those of the fields. An Example has the form of a context.
enum class ExamplePart : uint8_t { kContext = 1, kSequences = 2 };

// These two add to a list, and return false if the bytes are not such a message.
bool FindEntries(absl::string_view example, ExamplePart part, std::vector<WireEntry>& entries);
bool FindSteps(absl::string_view feature_list, std::vector<absl::string_view>& features);

// A vector of float32, int64 or strings. It has no value if the feature has no kind.
absl::StatusOr<Tensor> ValuesOfFeature(absl::string_view feature);

}  // namespace sluice::internal
