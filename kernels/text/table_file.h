// Reading a table's keys and values from a text file, such as a vocabulary.
#pragma once

#include <string>
#include <utility>

#include "kernels/text/lookup_table.h"

namespace sluice::internal {

// `attrs` are those of InitializeTableFromTextFile.
absl::StatusOr<std::pair<Tensor, Tensor>> ParseTableFile(std::string content, const Attrs& attrs,
                                                         const LookupTable::Declaration& table);

}  // namespace sluice::internal
